//! `assert` and `print`, through the C library.

use super::worker::Worker;
use crate::emit::{
    code::{Kind, Scalar},
    format::{self, Field},
};
use tilec_dialect::{
    Error,
    tile_gpu::{Shaped, ops},
};

impl<'c> Worker<'_, 'c> {
    fn printf(&self, format: &str, arguments: &[Scalar<'c>]) {
        self.code.call_variadic("printf", &[self.code.string(format)], arguments);
    }

    /// What `print` writes stays together, and is out when it ends.
    fn with_output(&self, print: impl FnOnce()) {
        let code = &self.code;
        code.symbols.import("stdout");
        let stream = code.load(code.address_of("stdout", Kind::GENERIC), Kind::GENERIC, 1, "");
        code.call("flockfile", &[stream], None);
        print();
        code.call("fflush", &[stream], Some(Kind::I32));
        code.call("funlockfile", &[stream], None);
    }

    pub fn assert(&self, op: ops::Assert<'c>) {
        let (code, tile) = (&self.code, op.condition());
        let (fails, passes) = (code.label([]), code.label([]));
        self.each_vector(tile, &self.lanes(tile, &[], &self.sources(tile)), |index| {
            let holds = code.label([]);
            code.fork(code.likely(code.in_all_lanes(self.evaluate(tile, index))), (&holds, &[]), (&fails, &[]));
            code.enter(&holds);
        });
        code.jump(&passes, &[]);
        code.arm(&fails, || {
            self.with_output(|| {
                self.each_element(tile, |index| {
                    code.when(code.not(self.evaluate(tile, index)), || {
                        let (text, arguments) = format::failure(code, op, self.block, index.first(code));
                        self.printf(&text, &arguments);
                    })
                })
            });
            self.stop_launch();
            let mut failures = self.failures.borrow_mut();
            failures.push(format!("{}assertion failed: {}", format::place(op), op.message()));
            code.effect("llvm.return", "", &[Scalar::int(failures.len() as u32)], None);
        });
        code.enter(&passes);
    }

    pub fn print(&self, op: ops::Print<'c>) -> Result<(), Error> {
        let (operands, end) = format::fields(op)?;
        self.with_output(|| {
            operands.iter().for_each(|operand| self.print_field(operand));
            self.printf(end, &[]);
        });
        Ok(())
    }

    fn print_field(&self, field: &Field<'c>) {
        let (code, tile) = (&self.code, Shaped::of(field.tile));
        let [opening, closing] = ["[", "]"].map(|bracket| bracket.repeat(tile.shape.len()));
        self.printf(&(field.before.to_owned() + &opening), &[]);
        self.each_element(field.tile, |index| {
            let separator = format::varying_separator(code, tile, index.first(code));
            let (conversion, argument) = field.argument(code, self.evaluate(field.tile, index), tile.element());
            self.printf(&format!("%s{conversion}"), &[separator, argument]);
        });
        self.printf(&closing, &[]);
    }
}

//! `assert` and `print`, through the C library.

use super::worker::Worker;
use crate::emit::{
    code::{Kind, Scalar},
    format,
};
use tilec_dialect::{
    Error, Position,
    cuda_tile::Signedness::Unsigned,
    tile_gpu::{Shaped, ops},
};

const STANDARD_ERROR: u32 = 2;

impl<'c> Worker<'_, 'c> {
    pub fn assert(&self, op: ops::Assert<'c>) {
        let (code, tile) = (&self.code, op.condition());
        let place = Position::of(op.location()).map(|position| format!("{}:{}: ", position.file, position.line));
        let texts = [&place.unwrap_or_default(), self.entry.sym_name(), op.message()];
        self.each_vector(tile, &self.lanes(tile, &[], &self.sources(tile)), |index| {
            let (fails, holds) = (code.label([]), code.label([]));
            code.fork(code.likely(code.in_all_lanes(self.evaluate(tile, index))), (&holds, &[]), (&fails, &[]));
            code.arm(&fails, || {
                let ([place, kernel, message], [x, y, z]) = (texts.map(|text| code.string(text)), self.block);
                let format = code.string("%sassertion failed in '%s', block (%d, %d, %d): %s\n");
                code.call_variadic(
                    "dprintf",
                    &[Scalar::int(STANDARD_ERROR), format],
                    &[place, kernel, x, y, z, message],
                );
                code.effect("llvm.return", "", &[Scalar::int(1)], None);
            });
            code.enter(&holds);
        });
    }

    pub fn print(&self, op: ops::Print<'c>) -> Result<(), Error> {
        let (code, (operands, end)) = (&self.code, format::fields(op)?);
        let printf =
            |format: &str, arguments: &[Scalar<'c>]| code.call_variadic("printf", &[code.string(format)], arguments);
        code.symbols.import("stdout");
        let stream = code.load(code.address_of("stdout", Kind::GENERIC), Kind::GENERIC, 1, "");
        // What one op prints stays together.
        code.call("flockfile", &[stream], None);
        for operand in operands {
            let tile = Shaped::of(operand.tile);
            let [opening, closing] = ["[", "]"].map(|bracket| bracket.repeat(tile.shape.len()));
            printf(&(operand.before.to_owned() + &opening), &[]);
            self.each_element(operand.tile, |index| {
                let position = index.first(code);
                let starts = |axis: usize| {
                    code.equals(code.masked(position, tile.shape[axis..].iter().product::<i64>() as u64 - 1), 0)
                };
                let count = |sum, axis| code.add(sum, code.resize(starts(axis), Kind::I32, Unsigned));
                let closed = (0..tile.shape.len()).fold(Scalar::int(0), count);
                code.when(code.not(code.equals(position, 0)), || {
                    printf("%.*s, %.*s", &[closed, code.string(&closing), closed, code.string(&opening)])
                });
                let (conversion, argument) = operand.argument(code, self.evaluate(operand.tile, index), tile.element());
                printf(&conversion, &[argument]);
            });
            printf(&closing, &[]);
        }
        printf(end, &[]);
        code.call("fflush", &[stream], Some(Kind::I32));
        code.call("funlockfile", &[stream], None);
        Ok(())
    }
}

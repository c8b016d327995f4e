//! The two functions that a library has for each kernel: one with C's types, and one in TVM FFI's convention.

use super::{
    Device,
    checks::GRID_LIMITS,
    signature::{Argument, Kind, Signature},
    source::{ERROR_BYTES, Failure, Source, escape},
};
use crate::entry::Assumed;
use tilec_dialect::cuda_tile::Number;

/// The size of a `TVMFFIAny`.
const ANY_BYTES: usize = 16;

impl Source {
    /// Defines `tilec_NAME`. `launch` runs the grid in `%grid` on the parameters in `%slots`.
    pub fn define_call(&mut self, signature: &Signature, device: Device, launch: impl FnOnce(&mut Self)) {
        let grid = ["%grid_x", "%grid_y", "%grid_z"];
        let values: Vec<_> = (0..signature.arguments.len()).map(|index| format!("%argument{index}")).collect();
        let function = format!("@tilec.call.{}", signature.name);
        self.global(format_args!("@tilec_{} = alias i32 (), ptr {function}", signature.name));
        self.begin(&function, &typed(signature, &grid, &values, (device == Device::Cuda).then_some("%stream")));
        self.line(format_args!("%slots = alloca [{} x i64]", signature.parameter_count));
        self.line("%grid = alloca [4 x i32]\nstore [4 x i32] zeroinitializer, ptr %grid");
        let first_tensor = first_tensor(signature, &values);
        self.line(format_args!("%device = call i32 @tilec.device_of(ptr {first_tensor})"));

        self.name_subject(signature, None);
        for (axis, (extent, highest)) in grid.into_iter().zip(GRID_LIMITS).enumerate() {
            self.check_assumed(&format!("grid[{axis}] "), extent, Assumed { divisor: 1, lowest: 0, highest });
            let (narrow, place) =
                (self.value(format_args!("trunc i64 {extent} to i32")), self.offset("%grid", 4 * axis));
            self.line(format_args!("store i32 {narrow}, ptr {place}"));
        }
        for (index, (argument, value)) in signature.arguments.iter().zip(&values).enumerate() {
            self.name_subject(signature, Some(index));
            self.check_argument(argument, value, device);
        }

        self.name_subject(signature, None);
        self.line("%layer = mul i64 %grid_x, %grid_y\n%blocks = mul i64 %layer, %grid_z");
        self.line("%has_blocks = icmp ne i64 %blocks, 0\nbr i1 %has_blocks, label %launch, label %empty");
        self.line("empty:\nret i32 0\nlaunch:");
        launch(self);
        self.end("0");
    }

    /// Defines `__tvm_ffi_NAME` for each of `names`.
    pub fn define_packed_call(&mut self, signature: &Signature, device: Device, names: &[&str]) {
        let (name, count) = (&signature.name, signature.arguments.len());
        self.begin(&format!("@tilec.unpack.{name}"), &["ptr %values, i32 %count".to_owned()]);
        self.line("%grid = alloca [3 x i64]\n%number = alloca i64");
        self.name_subject(signature, None);
        let used = self.value("call i32 @tilec.read_grid(ptr %values, i32 %count, ptr %grid)");
        let has_grid = self.value(format_args!("icmp ne i32 {used}, 0"));
        self.require(&has_grid, Failure::Type, "the grid comes first: three integers, or a tuple of one to three", &[]);
        let given = self.value(format_args!("sub i32 %count, {used}"));
        let is_right = self.is_among(&given, [count as u32]);
        let list = signature.arguments.iter().map(|argument| argument.name.as_str()).collect::<Vec<_>>().join(", ");
        let message = format!("expected {count} arguments after the grid, not %d: {name}({list})");
        self.require(&is_right, Failure::Type, &message, &[format!("i32 {given}")]);

        let first = self.value(format_args!("getelementptr [{ANY_BYTES} x i8], ptr %values, i32 {used}"));
        let mut values = Vec::new();
        for (index, argument) in signature.arguments.iter().enumerate() {
            self.name_subject(signature, Some(index));
            let any = self.offset(&first, ANY_BYTES * index);
            values.push(self.unpack(argument, &any));
        }
        let grid = [0, 8, 16].map(|offset| self.load("i64", "%grid", offset));
        let stream = (device == Device::Cuda).then(|| {
            let tensor = first_tensor(signature, &values);
            let id = self.value(format_args!("call i32 @tilec.device_of(ptr {tensor})"));
            self.value(format_args!("call ptr @tilec.current_stream(i32 {id})"))
        });
        let operands = typed(signature, &grid.each_ref().map(String::as_str), &values, stream.as_deref()).join(", ");
        let status = self.value(format_args!("call i32 @tilec.call.{name}({operands}, ptr %error)"));
        self.end(&status);

        self.line(format_args!(
            "define internal i32 @tilec.packed.{name}(ptr %self, ptr %values, i32 %count, ptr %result) nounwind {{
               %error = alloca [{ERROR_BYTES} x i8]
               %status = call i32 @tilec.unpack.{name}(ptr %values, i32 %count, ptr %error)
               %outcome = call i32 @tilec.raise(i32 %status, ptr %error)
               ret i32 %outcome
             }}"
        ));
        for symbol in names.iter().map(|name| escape(name.as_bytes())) {
            self.global(format_args!("@\"__tvm_ffi_{symbol}\" = alias i32 (), ptr @tilec.packed.{name}"));
        }
    }

    fn unpack(&mut self, argument: &Argument, any: &str) -> String {
        let (is_right, wanted) = match (&argument.kind, argument.element.number) {
            (Kind::Scalar, number) if number.is_float() => {
                (self.value(format_args!("call i1 @tilec.read_float(ptr {any}, ptr %number)")), "a number")
            }
            (Kind::Scalar, number) => {
                let is_wide = number == Number::I64;
                let is_right =
                    self.value(format_args!("call i1 @tilec.read_integer(ptr {any}, i1 {is_wide}, ptr %number)"));
                (is_right, &*format!("an integer that fits {number}"))
            }
            _ => return self.value(format_args!("call ptr @tilec.read_tensor(ptr {any})")),
        };
        self.require(&is_right, Failure::Type, &format!("must be {wanted}"), &[]);
        self.load(llvm_type(argument), "%number", 0)
    }

    /// Long names are cut, to leave room for the reason.
    fn name_subject(&mut self, signature: &Signature, argument: Option<usize>) {
        let argument =
            argument.map(|index| format!("argument {} ({:.64}): ", index + 1, signature.arguments[index].name));
        self.subject = format!("{:.200}: {}", signature.name, argument.unwrap_or_default());
    }
}

fn llvm_type(argument: &Argument) -> &'static str {
    match argument.kind {
        Kind::Scalar if argument.element.number.is_float() => "double",
        Kind::Scalar => "i64",
        Kind::Pointer | Kind::Tensor(_) => "ptr",
    }
}

/// The operands of `tilec_NAME`, but for the last.
fn typed(signature: &Signature, grid: &[&str; 3], values: &[String], stream: Option<&str>) -> Vec<String> {
    let arguments =
        signature.arguments.iter().zip(values).map(|(argument, value)| format!("{} {value}", llvm_type(argument)));
    let grid = grid.iter().map(|extent| format!("i64 {extent}"));
    grid.chain(arguments).chain(stream.map(|stream| format!("ptr {stream}"))).collect()
}

fn first_tensor<'a>(signature: &Signature, values: &'a [String]) -> &'a str {
    signature
        .arguments
        .iter()
        .position(|argument| !matches!(argument.kind, Kind::Scalar))
        .map_or("null", |index| &values[index])
}

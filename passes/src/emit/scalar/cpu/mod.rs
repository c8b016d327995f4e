//! What a GPU has an instruction or a library function for, and a CPU does not.

mod exponential;
mod integer;
mod real;
mod rounding;
mod series;
mod trigonometric;

pub use integer::{division, high_product};
pub use rounding::{arithmetic, flushing, from_integer, fused_to_odd, narrowed};

use crate::emit::code::{Code, Kind, Scalar};
use itertools::Itertools;
use real::Real;

/// The function that C's math library calls `name`, on `f32` or `f64`.
pub fn function<'c>(code: &Code<'_, 'c>, name: &str, arguments: &[Scalar<'c>]) -> Scalar<'c> {
    let [x, y] = [0, arguments.len() - 1].map(|position| Real::new(code, arguments[position]));
    // Rare arguments that would need much more work give NaN here, and go to the library.
    let or_library = |usual: Real<'_, 'c>| {
        let (is_usual, width) = (code.in_all_lanes(usual.is_number()), usual.value.width());
        let repaired = || code.select(usual.is_number(), usual.value, library(code, name, arguments));
        code.choose(code.likely(is_usual), width, || usual.value, repaired)
    };
    match name {
        "exp" => x.exp().value,
        "exp2" => x.exp2().value,
        "sinh" => x.sinh().value,
        "cosh" => x.cosh().value,
        "tanh" => x.tanh().value,
        "log" => x.log().value,
        "log2" => x.log2().value,
        "rsqrt" => (x.constant(1.0) / x.unary("llvm.intr.sqrt")).value,
        "sin" => or_library(x.sin()),
        "cos" => or_library(x.cos()),
        "tan" => or_library(x.tan()),
        "atan2" => or_library(x.atan2(y)),
        "fmod" => or_library(x.fmod(y)),
        "pow" if x.value.kind == Kind::F32 => or_library(x.pow(y)),
        _ => library(code, name, arguments),
    }
}

/// Calls the library for one lane after another.
fn library<'c>(code: &Code<'_, 'c>, name: &str, arguments: &[Scalar<'c>]) -> Scalar<'c> {
    let kind = arguments[0].kind;
    let name = format!("{name}{}", if kind == Kind::F32 { "f" } else { "" });
    code.outlined(&name, arguments, kind, |code, arguments| {
        code.repeat(arguments[0].width() as u64, &arguments[..1], |lane, results| {
            let elements = arguments.iter().map(|&argument| code.lane(argument, lane)).collect_vec();
            let result = code.pure("llvm.call", &code.callee(&name, &elements, Some(kind)), &elements, kind);
            vec![code.with_lane(results[0], lane, result)]
        })[0]
    })
}

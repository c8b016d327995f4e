//! The loop over a range of blocks, and their order.

use crate::{
    analysis::Guess,
    emit::{
        code::{Code, Kind, Order, Scalar},
        symbols::Symbols,
    },
};
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::{Signedness::Unsigned, ops::GetTileBlockId},
    ir::prelude::*,
    tile_gpu::{Access, Shaped},
};

/// A longer block gains nothing from being inside the loop, and LLVM would hoist more out of it than it can schedule.
const MAX_INLINED_OPS: usize = 200;

/// A kernel may form an address as an offset from null.
const FUNCTION: &str = r#", no_unwind, passthrough = ["null_pointer_is_valid"]"#;

pub struct BlockParameters<'c> {
    pub arguments: Scalar<'c>,
    pub scratch: Scalar<'c>,
    /// The address of an `i32` that is zero until a block fails.
    pub stop: Scalar<'c>,
    pub grid: [Scalar<'c>; 3],
    pub block: [Scalar<'c>; 3],
}

/// Writes the function for a range of blocks, and starts the one for a single block that it calls.
pub fn functions<'a, 'c>(
    symbols: &'a Symbols<'c>,
    [for_range, for_block]: [&str; 2],
    ops: &[OpRef],
    location: Location<'c>,
) -> (Code<'a, 'c>, BlockParameters<'c>) {
    let start = |name, kinds: &[Kind], attributes: &str| {
        let function = symbols.function(name, &kinds.iter().join(", "), Some(Kind::I32), attributes, location);
        let code = Code::in_function(symbols, function);
        let parameters = kinds.iter().map(|&kind| code.parameter(kind)).collect_vec();
        (code, parameters)
    };
    let (code, given) =
        start(for_range, &[Kind::GENERIC, Kind::GENERIC, Kind::I64, Kind::I64, Kind::GENERIC], FUNCTION);
    let [arguments, grid, first, end, scratch] = given[..] else { unreachable!("there are five kinds") };
    let (stop, grid) = (grid.plus(12), [0, 4, 8].map(|offset| code.load(grid.plus(offset), Kind::I32, 1, "")));
    let (top, run, done) = (code.label([Kind::I64]), code.label([]), code.label([Kind::I32]));
    let number = top.parameters[0];
    code.jump(&top, &[first]);
    code.enter(&top);
    code.fork(code.compare(Order::Less(Unsigned), number, end), (&run, &[]), (&done, &[Scalar::int(0)]));
    code.enter(&run);
    let passed = [&[arguments, scratch, stop][..], &grid, &coordinates(&code, ops, number, grid)].concat();
    let status = code.call_defined(for_block, &passed, Kind::I32);
    code.fork(code.equals(status, 0), (&top, &[number.plus(1)]), (&done, &[status]));
    code.enter(&done);
    code.effect("llvm.return", "", &done.parameters, None);
    code.finish();

    let inlining = if ops.len() <= MAX_INLINED_OPS { "always_inline" } else { "no_inline" };
    let pointers = "{llvm.noalias}, {llvm.noalias, llvm.align = 64}";
    let attributes = format!(
        "{FUNCTION}, {inlining}, linkage = #llvm.linkage<internal>, arg_attrs = [{pointers}{}]",
        ", {}".repeat(7)
    );
    let (code, given) = start(for_block, &passed.iter().map(|value| value.kind).collect_vec(), &attributes);
    let [grid, block] = [3, 6].map(|first| [0, 1, 2].map(|axis| given[first + axis].within(i32::MAX as u64)));
    (code, BlockParameters { arguments: given[0], scratch: given[1], stop: given[2], grid, block })
}

/// `x` counts fastest, unless another axis leads along the rows of the last store and no block can wait for another.
fn fastest_axis(ops: &[OpRef]) -> Option<usize> {
    let accesses = ops.iter().copied().filter_map(Access::of).collect_vec();
    let store =
        accesses.iter().rfind(|access| access.writes).filter(|_| accesses.iter().all(|access| access.is_weak))?;
    let start = Guess::default().element(store.pointer, 0);
    let is_near = |coordinate: Value| {
        let distance = Guess::after_raising(coordinate).element(store.pointer, 0).wrapping_sub(start);
        (1..=Shaped::of(store.data).bytes().into()).contains(&distance)
    };
    ops.iter().copied().find_map(GetTileBlockId::of)?.operation().outputs().into_iter().position(is_near)
}

/// The place in `grid` of the block that runs as `number`.
fn coordinates<'c>(
    code: &Code<'_, 'c>,
    ops: &[OpRef],
    mut number: Scalar<'c>,
    grid: [Scalar<'c>; 3],
) -> [Scalar<'c>; 3] {
    let mut block = grid;
    for axis in fastest_axis(ops).into_iter().chain(0..3).unique() {
        let extent = code.resize(grid[axis], Kind::I64, Unsigned);
        block[axis] = code.resize(code.binary("llvm.urem", number, extent), Kind::I32, Unsigned);
        number = code.binary("llvm.udiv", number, extent);
    }
    block
}

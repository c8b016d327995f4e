//! Host code's `tile_gpu.launch` becomes `gpu.launch_func`, once each kernel's block size is known.

use crate::{Target, kernel::Kernel};
use melior::ir::{
    Identifier,
    attribute::{DenseI32ArrayAttribute, IntegerAttribute},
    operation::OperationBuilder,
    r#type::IntegerType,
};
use tilec_dialect::{
    Error,
    cuda_tile::{self, Number},
    ir::prelude::*,
    tile_gpu::ops::Launch,
};

pub fn with_block_sizes<'c>(context: &'c Context, root: OpRef<'c>, target: Target) -> Result<(), Error> {
    check_root(root)?;
    for launch in launches(root) {
        let entry = launch.entry().ok_or_else(|| Error::at(launch.location(), "this launch names no entry"))?;
        replace(
            Cursor::before(context, launch.operation()),
            launch,
            Kernel::new(context, entry, target).block()?.threads(),
        );
    }
    Ok(())
}

pub fn refuse_on_cpu(root: OpRef) -> Result<(), Error> {
    check_root(root)?;
    let message = "a launch can be lowered only for a GPU; call a CPU kernel through `tilec --emit=object`";
    launches(root).next().map_or(Ok(()), |launch| Err(Error::at(launch.location(), message)))
}

/// Launches stand beside a module, and a pass cannot replace the op that it runs on.
fn check_root(root: OpRef) -> Result<(), Error> {
    if root.full_name() == cuda_tile::ops::Module::NAME {
        return Err(Error::at(root.location(), "run this pass on the builtin.module around the cuda_tile.module"));
    }
    Ok(())
}

fn launches(root: OpRef<'_>) -> impl Iterator<Item = Launch<'_>> {
    let members = root.bodies().into_iter().flat_map(BlockExt::ops);
    let host_code = members.filter(|member| member.full_name() != cuda_tile::ops::Module::NAME);
    host_code.flat_map(|op| [vec![op], op.descendants()].concat()).filter_map(Launch::of)
}

fn replace<'c>(at: Cursor<'c>, launch: Launch<'c>, threads: u32) {
    let context = at.context;
    context.get_or_load_dialect("arith");
    let insert = |op: OperationBuilder<'c>| at.insert(op.build().expect("no result type is inferred"));
    let named = |name, attribute| (Identifier::new(context, name), attribute);
    let constant = |value: i64| {
        let value = named("value", IntegerAttribute::new(Type::index(context), value).into());
        let op = OperationBuilder::new("arith.constant", at.location).add_attributes(&[value]);
        insert(op.add_results(&[Type::index(context)])).output()
    };
    let as_passed = |value: Value<'c>| match Number::of(value.r#type()) {
        Some(Number::I1) => {
            let op = OperationBuilder::new("arith.extui", at.location).add_operands(&[value]);
            insert(op.add_results(&[IntegerType::new(context, 8).into()])).output()
        }
        _ => value,
    };
    let (threads, one) = (constant(threads.into()), constant(1));
    let values: Vec<_> = launch.values().into_iter().map(as_passed).collect();
    // No dependencies, a grid, a block, no cluster, no dynamic shared memory, the arguments and no stream.
    let segments = DenseI32ArrayAttribute::new(context, &[0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, values.len() as i32, 0]);
    insert(
        OperationBuilder::new("gpu.launch_func", at.location)
            .add_operands(&[launch.x(), launch.y(), launch.z(), threads, one, one])
            .add_operands(&values)
            .add_attributes(&[named("kernel", launch.kernel()), named("operandSegmentSizes", segments.into())]),
    );
    launch.operation().erase();
}

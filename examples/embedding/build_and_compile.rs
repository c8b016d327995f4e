// Builds a kernel that stores its second parameter through its first, compiles it, and lowers it with a pass manager.

use tilec_api::{
    Emit, Options,
    cuda_tile::{MemoryOrderingSemantics::Weak, Number, ops, types},
    ir::prelude::*,
    melior::{
        ir::{Block, Module, Region, r#type::FunctionType},
        pass::PassManager,
        utility::parse_pass_pipeline,
    },
};

fn build(context: &Context) -> Module<'_> {
    let here = Location::new(context, file!(), line!() as usize, 1);
    let (float, token) = (Number::F32.to_type(context), types::Token::new(context).into());
    let pointer = types::Pointer::new(context, float, None).into();
    let parameters = [pointer, float].map(|element| Type::from(types::Tile::new(context, &[], element)));

    let body = Region::new();
    let block = body.append_block(Block::new(&parameters.map(|parameter| (parameter, here))));
    let values = block.parameters();
    block.append_operation(ops::StorePtrTko::build(here, token, Weak, None, values[0], values[1], None, None, None));
    block.append_operation(ops::Return::build(here, &[]));

    let (members, signature) = (Region::new(), FunctionType::new(context, &parameters, &[]));
    let entry = ops::Entry::build(here, "put", signature, None, None, None, body);
    members.append_block(Block::new(&[])).append_operation(entry);
    let module = Module::new(here);
    module.body().append_operation(ops::Module::build(here, "kernels", None, members));
    module
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = tilec_api::context();
    let mut module = build(&context);

    let options = Options { target: "sm_90".parse()?, emit: Emit::Ptx, ..Options::default() };
    let compiled = tilec_api::compile(&context, tilec_api::root(&module), &options)?;
    let (ptx, kernel) = (String::from_utf8(compiled.bytes)?, &compiled.kernels[0]);
    println!("{} takes blocks of {} threads, and is {} bytes of PTX", kernel.name, kernel.block_size, ptx.len());
    assert!(ptx.contains(&format!(".reqntid {}", kernel.block_size)));

    tilec_api::register_passes();
    let passes = PassManager::new(&context);
    parse_pass_pipeline(passes.as_operation_pass_manager(), "builtin.module(lower-to-nvvm{gpu-name=sm_90})")?;
    passes.run(&mut module)?;
    assert!(module.as_operation().to_string().contains("gpu.module @kernels"));
    Ok(())
}

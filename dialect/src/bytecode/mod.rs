use crate::ir::prelude::*;
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fTileIR")
}
pub fn read<'c>(_: &'c Context, _: &[u8]) -> Result<melior::ir::Operation<'c>, String> {
    Err("bytecode is not read yet".into())
}

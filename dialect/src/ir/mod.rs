//! Walking and rewriting IR, on melior's handles.
//!
//! The handles are copies of pointers into a module: a pass must not use one after it has erased
//! what it points to.

mod cursor;
mod navigation;
mod raw;

pub use cursor::Cursor;
pub use navigation::{BlockExt, OperationExt, ValueExt, ValueMap};
pub use raw::{Id, Identified};

pub type Value<'c> = melior::ir::Value<'c, 'c>;
pub type OpRef<'c> = melior::ir::OperationRef<'c, 'c>;
pub type BlockRef<'c> = melior::ir::BlockRef<'c, 'c>;
pub type RegionRef<'c> = melior::ir::RegionRef<'c, 'c>;

/// The traits whose methods every pass uses.
pub mod prelude {
    pub use super::{
        BlockExt, BlockRef, Cursor, Id, Identified, OpRef, OperationExt, RegionRef, Value, ValueExt, ValueMap,
    };
    pub use melior::{
        Context,
        ir::{Attribute, BlockLike, Location, RegionLike, Type, ValueLike, operation::OperationLike},
    };
}

//! What `build/` makes from `tablegen/`.

#![allow(clippy::too_many_arguments, clippy::unnecessary_cast, unused_imports)]

use crate::{
    cuda_tile::Dense,
    ffi::{Definition, Encode},
    ir::prelude::*,
    ods::*,
};
use melior::ir::{
    Operation, Region,
    attribute::{DictionaryAttribute, StringAttribute},
    r#type::FunctionType,
};

pub mod cuda_tile {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/cuda_tile.rs"));
}

pub mod tile_gpu {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/tile_gpu.rs"));
}

//! tilec as a library: read or build Tile IR, run passes on it, and compile it for a GPU.
//!
//! The IR is MLIR's, held by [`melior`]'s handles. [`cuda_tile`] has a builder and a typed view for each op, type and
//! attribute, and [`ir`] walks and edits them.
//!
//! ```no_run
#![doc = include_str!("../../examples/embedding/build_and_compile.rs")]
//! ```

#![warn(missing_docs)]

mod compile;

pub use compile::{Compiled, Emit, Kernel, Options, compile};
pub use melior;
pub use tilec_codegen::Error;
pub use tilec_dialect::{
    Error as IrError, Position, Printing, bytecode, context, cuda_tile, ir, load_dialects, print, read, root, tile_gpu,
    verify,
};
pub use tilec_passes::{TARGETS, Target};

use std::sync::Once;

/// Lets pass pipelines name tilec's passes, such as `builtin.module(lower-to-nvvm{gpu-name=sm_90})`.
///
/// It may be called more than once. The first call looks for the libdevice that the passes link by default.
pub fn register_passes() {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let libdevice = tilec_codegen::toolkit::find_libdevice().unwrap_or_default().to_string_lossy().into_owned();
        tilec_dialect::pass::register(tilec_passes::PASSES, &[("libdevice", libdevice.leak())]);
    });
}

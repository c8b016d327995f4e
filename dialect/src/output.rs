//! From an op to text.

use crate::{Error, ir::prelude::*, stage};
use melior::ir::{Operation, operation::OperationPrintingFlags};

#[derive(Clone, Copy, Default)]
pub struct Printing {
    pub locations: bool,
    pub generic: bool,
}

/// The text of a file that holds `op` alone.
pub fn print(op: OpRef, printing: Printing) -> Result<String, Error> {
    stage::enter("print");
    let flags = OperationPrintingFlags::new().enable_debug_info(printing.locations, false);
    let flags = if printing.generic { flags.print_generic_operation_form() } else { flags };
    // MLIR defines the aliases of locations only when it prints an op without a parent.
    Operation::clone(&op).to_string_with_flags(flags).map_err(|error| Error::new(error.to_string()))
}

//! Lets glue that g++ compiled meet an MLIR that clang compiled, as Debian's is.
//!
//! Between shared libraries MLIR knows a trait by the name that the compiler prints for it. clang prints
//! `IsTerminator<Empty>`, and g++ `IsTerminator<mlir::TypeID::get<IsTerminator>()::Empty>`. Left so, they would be two
//! traits. `build/main.rs` has the linker send the glue's names through here.

use crate::border::{string_ref, text};
use mlir_sys::{MlirStringRef, MlirTypeID};
use std::sync::Mutex;

unsafe extern "C" {
    #[link_name = concat!("__real_", env!("REGISTER_TYPE_ID"))]
    fn register(name: MlirStringRef) -> MlirTypeID;
}

#[unsafe(export_name = concat!("__wrap_", env!("REGISTER_TYPE_ID")))]
unsafe extern "C" fn register_as_clang_would(name: MlirStringRef) -> MlirTypeID {
    /// MLIR does not copy a name.
    static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());

    let given = text(name);
    let Some((template, _)) = given.split_once("<mlir::TypeID::get<") else { return register(name) };
    let short = format!("{template}<Empty>");
    let id = register(string_ref(short.as_bytes()));
    NAMES.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(short);
    id
}

//! The calls that melior and inkwell do not wrap.

use inkwell::{
    context::{Context, ContextRef},
    llvm_sys::{
        LLVMDiagnosticSeverity,
        bit_reader::LLVMGetBitcodeModuleInContext2,
        core,
        linker::LLVMLinkModules2,
        prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef},
    },
    memory_buffer::MemoryBuffer,
    module::Module,
    support::error_handling::install_fatal_error_handler,
    targets::Target,
};
use melior::{ir::OperationRef, pass::PassManager};
use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, CString, c_char, c_void},
    mem::ManuallyDrop,
    ptr,
    sync::{Mutex, Once, OnceLock},
};

/// In the warning that `warn-stack-size` asks for, which counts as an error.
pub const FRAME_TOO_LARGE: &str = "stack frame size";

thread_local! {
    static FIRST_ERROR: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Has `report` end the process on a failure that LLVM cannot return from, such as an instruction that the GPU lacks.
pub fn on_llvm_failure(report: fn(&str) -> !) {
    static REPORT: OnceLock<fn(&str) -> !> = OnceLock::new();
    extern "C" fn forward(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        REPORT.wait()(unsafe { CStr::from_ptr(reason) }.to_string_lossy().trim_end())
    }
    if REPORT.set(report).is_ok() {
        // SAFETY: the handler does not return into LLVM.
        unsafe { install_fatal_error_handler(forward) }
    }
}

/// A context that keeps its errors for `take_error`. By default LLVM would exit on them.
pub fn llvm_context() -> Context {
    extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic, and the description is ours to free.
        unsafe {
            let description = core::LLVMGetDiagInfoDescription(diagnostic);
            let message = CStr::from_ptr(description).to_string_lossy().trim_end().to_owned();
            core::LLVMDisposeMessage(description);
            let is_error = core::LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError;
            if is_error || message.contains(FRAME_TOO_LARGE) {
                FIRST_ERROR.with_borrow_mut(|first| _ = first.get_or_insert(message));
            }
        }
    }
    let context = Context::create();
    // SAFETY: the handler does not use its data pointer.
    unsafe { core::LLVMContextSetDiagnosticHandler(context.raw(), Some(keep), ptr::null_mut()) };
    context
}

/// The first error that a context of this thread has reported since the last call.
pub fn take_error() -> Result<(), String> {
    FIRST_ERROR.take().map_or(Ok(()), Err)
}

// See `glue/Convergence.cpp` and `glue/Settings.cpp`.
unsafe extern "C" {
    fn tilec_keep_warps_together(module: LLVMModuleRef);
    fn tilec_skip_passes(context: LLVMContextRef, skips: extern "C" fn(*const u8, usize) -> bool);
    fn tilec_swap_llvm_flag(name: *const c_char, value: bool) -> bool;
    fn tilec_affirm_reflection(module: LLVMModuleRef, name: *const c_char);
}

/// Keeps these passes from running on modules of `context`, on this thread and until the next call.
pub fn skip_passes(context: ContextRef, passes: &'static [&'static str]) {
    thread_local!(static SKIPPED: Cell<&[&str]> = const { Cell::new(&[]) });
    extern "C" fn skips(name: *const u8, length: usize) -> bool {
        // SAFETY: LLVM passes a string of that length.
        let name = unsafe { std::slice::from_raw_parts(name, length) };
        SKIPPED.get().iter().any(|skipped| skipped.as_bytes() == name)
    }
    SKIPPED.set(passes);
    // SAFETY: the context is live.
    unsafe { tilec_skip_passes(context.raw(), skips) }
}

/// Sets one of LLVM's boolean options, only while `work` runs.
pub fn with_llvm_flag<T>(name: &CStr, work: impl FnOnce() -> T) -> T {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock();
    // SAFETY: `name` is a C string.
    let swap = |value| unsafe { tilec_swap_llvm_flag(name.as_ptr(), value) };
    let (old, result) = (swap(true), work());
    swap(old);
    result
}

/// Keeps LLVM from moving or copying an instruction of a whole warp into the arms of a branch.
pub fn keep_warps_together(module: &Module) {
    // SAFETY: the module is live.
    unsafe { tilec_keep_warps_together(module.as_mut_ptr()) }
}

/// Answers yes wherever libdevice asks `question` of `__nvvm_reflect`.
pub fn affirm_reflection(module: &Module, question: &CStr) {
    // SAFETY: the module is live.
    unsafe { tilec_affirm_reflection(module.as_mut_ptr(), question.as_ptr()) }
}

#[derive(PartialEq)]
pub enum Listed {
    Cpus,
    Features,
}

/// The names of a target's CPUs or features, each with whether `cpu` and `features` select it.
pub fn list(target: &Target, triple: &str, cpu: &str, features: &str, listed: Listed) -> Vec<(String, bool)> {
    type Names = Vec<(String, bool)>;
    unsafe extern "C" {
        fn tilecVisitProcessors(
            target: *const c_void,
            triple: *const c_char,
            cpu: *const c_char,
            features: *const c_char,
            wants_features: bool,
            visit: extern "C" fn(*mut c_void, *const c_char, bool),
            data: *mut c_void,
        );
    }
    extern "C" fn keep(names: *mut c_void, name: *const c_char, is_selected: bool) {
        // SAFETY: `names` is the vector below, and LLVM's tables hold C strings.
        unsafe { (*names.cast::<Names>()).push((CStr::from_ptr(name).to_string_lossy().into_owned(), is_selected)) }
    }
    let [triple, cpu, features] = [triple, cpu, features].map(|text| CString::new(text).unwrap_or_default());
    let (mut names, target) = (Names::new(), target.as_mut_ptr().cast());
    let (wants_features, data) = (listed == Listed::Features, (&raw mut names).cast());
    // SAFETY: the strings and `names` outlive the call.
    unsafe {
        tilecVisitProcessors(target, triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), wants_features, keep, data)
    };
    names
}

/// Translates an op that holds `llvm` functions. MLIR's diagnostics say why it could not.
pub fn translate<'l>(operation: OperationRef, context: &'l Context) -> Option<Module<'l>> {
    // SAFETY: both handles are live, and the caller of the C function owns the module.
    unsafe {
        let module = mlir_sys::mlirTranslateModuleToLLVMIR(operation.to_raw(), context.raw().cast());
        (!module.is_null()).then(|| Module::new(module.cast()))
    }
}

/// Reads a module's symbols, and leaves each function's body until it is needed.
pub fn load_lazily<'l>(bitcode: MemoryBuffer<'static>, context: &'l Context) -> Result<Module<'l>, String> {
    let mut module = ptr::null_mut();
    // SAFETY: the module takes over the buffer, and is set unless the call fails.
    unsafe {
        if LLVMGetBitcodeModuleInContext2(context.raw(), ManuallyDrop::new(bitcode).as_mut_ptr(), &mut module) != 0 {
            return Err(take_error().err().unwrap_or_default());
        }
        Ok(Module::new(module))
    }
}

/// inkwell's `link_in_module` would leave the context with a diagnostic handler that points into a dead stack frame.
pub fn link<'l>(into: &Module<'l>, from: Module<'l>) -> Result<(), String> {
    // SAFETY: the linker destroys `from`.
    match unsafe { LLVMLinkModules2(into.as_mut_ptr(), ManuallyDrop::new(from).as_mut_ptr()) } {
        0 => Ok(()),
        _ => Err(take_error().err().unwrap_or_default()),
    }
}

pub fn register_debug_scope_pass() {
    // MLIR's registry has no lock.
    static REGISTER: Once = Once::new();
    // SAFETY: the program may have registered this pass too, which is allowed.
    REGISTER.call_once(|| unsafe { mlir_sys::mlirRegisterLLVMDIScopeForLLVMFuncOpPass() });
}

/// melior runs passes only on a module that is not shared.
pub fn run_passes(passes: &PassManager, operation: OperationRef) -> bool {
    // SAFETY: both handles are live.
    unsafe { mlir_sys::mlirPassManagerRunOnOp(passes.to_raw(), operation.to_raw()).value != 0 }
}

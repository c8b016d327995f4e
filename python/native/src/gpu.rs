//! Stands between cuTile and NVIDIA's driver.
//!
//! cuTile launches every kernel with a block of (1,1,1) and leaves the real size to the cubin, which a driver need not
//! allow for one from ptxas. Such a launch gets the size that the cubin requires. All else goes straight through.

use crate::GetProcAddress;
use cudarc::driver::sys::{CUDA_KERNEL_NODE_PARAMS, CUlaunchConfig, CUresult, CUresult::CUDA_SUCCESS};
use object::{LittleEndian, Object, ObjectSection, elf, read::elf::ElfFile64};
use std::{
    collections::BTreeMap,
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    mem, slice,
    sync::{OnceLock, RwLock},
};

type Handle = usize;
type Opaque = *mut c_void;
type Block = [u32; 3];

static GET_PROC_ADDRESS: OnceLock<GetProcAddress> = OnceLock::new();
/// For each library, the block sizes of its entries.
static LIBRARIES: RwLock<BTreeMap<Handle, BTreeMap<String, Block>>> = RwLock::new(BTreeMap::new());
/// Each kernel's library and block size.
static KERNELS: RwLock<BTreeMap<Handle, (Handle, Block)>> = RwLock::new(BTreeMap::new());

/// Takes the driver's `cuGetProcAddress_v2`, and gives the one to use instead.
#[unsafe(no_mangle)]
extern "C" fn tilec_gpu_driver(original: GetProcAddress) -> GetProcAddress {
    GET_PROC_ADDRESS.get_or_init(|| original);
    get_proc_address
}

/// Each function takes the place of its namesake in `cuda.h`, which it calls as `$original`.
macro_rules! interpose {
    ($original:ident; $(fn $name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {
        unsafe extern "C" fn get_proc_address(
            name: *const c_char,
            function: *mut *const c_void,
            version: c_int,
            flags: u64,
            status: Opaque,
        ) -> CUresult {
            // SAFETY: the caller keeps to `cuda.h`, and so does the driver in what it returns.
            unsafe {
                let result = GET_PROC_ADDRESS.wait()(name, function, version, flags, status);
                if result != CUDA_SUCCESS || (*function).is_null() {
                    return result;
                }
                $(if CStr::from_ptr(name).to_bytes() == stringify!($name).as_bytes() {
                    type Function = unsafe extern "C" fn($($type),*) -> CUresult;
                    static ORIGINAL: OnceLock<Function> = OnceLock::new();
                    unsafe extern "C" fn interposed($($parameter: $type),*) -> CUresult {
                        let $original = ORIGINAL.wait();
                        unsafe { $body }
                    }
                    ORIGINAL.get_or_init(|| mem::transmute::<*const c_void, Function>(*function));
                    *function = interposed as *const c_void;
                })*
                result
            }
        }
    };
}

interpose! {
    original;

    fn cuLibraryLoadData(
        library: *mut Handle, image: *const u8, a: Opaque, b: Opaque, c: c_uint, d: Opaque, e: Opaque, f: c_uint
    ) {
        let result = original(library, image, a, b, c, d, e, f);
        if result == CUDA_SUCCESS && let Some(cubin) = cubin_at(image) {
            LIBRARIES.write().unwrap().insert(*library, required_blocks(&cubin));
        }
        result
    }

    fn cuLibraryGetKernel(kernel: *mut Handle, library: Handle, name: *const c_char) {
        let result = original(kernel, library, name);
        if result == CUDA_SUCCESS
            && let Some(blocks) = LIBRARIES.read().unwrap().get(&library)
            && let Some(&block) = blocks.get(&*CStr::from_ptr(name).to_string_lossy())
        {
            KERNELS.write().unwrap().insert(*kernel, (library, block));
        }
        result
    }

    fn cuLibraryUnload(library: Handle) {
        // The driver may use these handles again.
        LIBRARIES.write().unwrap().remove(&library);
        KERNELS.write().unwrap().retain(|_, &mut (owner, _)| owner != library);
        original(library)
    }

    fn cuLaunchKernelEx(config: *const CUlaunchConfig, kernel: Handle, parameters: Opaque, extra: Opaque) {
        let mut config = *config;
        complete_block(kernel, [&mut config.blockDimX, &mut config.blockDimY, &mut config.blockDimZ]);
        original(&config, kernel, parameters, extra)
    }

    // The autotuner times a graph.
    fn cuGraphAddKernelNode(
        node: Opaque, graph: Opaque, after: Opaque, after_count: usize, launch: *const CUDA_KERNEL_NODE_PARAMS
    ) {
        let mut launch = *launch;
        let kernel = if launch.func.is_null() { launch.kern.addr() } else { launch.func.addr() };
        complete_block(kernel, [&mut launch.blockDimX, &mut launch.blockDimY, &mut launch.blockDimZ]);
        original(node, graph, after, after_count, &launch)
    }
}

fn complete_block(kernel: Handle, [x, y, z]: [&mut u32; 3]) {
    if [*x, *y, *z] == [1; 3]
        && let Some(&(_, required)) = KERNELS.read().unwrap().get(&kernel)
    {
        [*x, *y, *z] = required;
    }
}

/// The driver is not told an image's size. A cubin ends with its program headers or its section headers.
///
/// # Safety
/// The driver has accepted `image`, which outlives the result.
unsafe fn cubin_at<'i>(image: *const u8) -> Option<ElfFile64<'i, LittleEndian>> {
    let end = |start: u64, count: u16, size: u16| start as usize + usize::from(count) * usize::from(size);
    // SAFETY: every kind of image is longer than the magic number, and a cubin holds the tables that its header names.
    unsafe {
        if !slice::from_raw_parts(image, 4).eq(b"\x7fELF") {
            return None;
        }
        let (header, order) = (&*image.cast::<elf::FileHeader64<LittleEndian>>(), LittleEndian);
        let programs = end(header.e_phoff.get(order), header.e_phnum.get(order), header.e_phentsize.get(order));
        let sections = end(header.e_shoff.get(order), header.e_shnum.get(order), header.e_shentsize.get(order));
        ElfFile64::parse(slice::from_raw_parts(image, programs.max(sections))).ok()
    }
}

fn required_blocks(cubin: &ElfFile64<LittleEndian>) -> BTreeMap<String, Block> {
    let entries = cubin.sections().filter_map(|section| {
        Some((section.name().ok()?.strip_prefix(".nv.info.")?.to_owned(), required_block(section.data().ok()?)?))
    });
    entries.collect()
}

/// An entry's attributes, which `cuobjdump -elf` lists, are records of a format, a code and 16 bits. In one format those
/// bits are the length of what follows.
fn required_block(mut attributes: &[u8]) -> Option<Block> {
    const SIZED: u8 = 4;
    const REQNTID: u8 = 0x10;
    loop {
        let (&[format, code, low, high], rest) = attributes.split_first_chunk()?;
        let value;
        (value, attributes) =
            rest.split_at_checked(if format == SIZED { u16::from_le_bytes([low, high]).into() } else { 0 })?;
        if let (REQNTID, &[x, y, z]) = (code, value.as_chunks().0) {
            return Some([x, y, z].map(u32::from_le_bytes));
        }
    }
}

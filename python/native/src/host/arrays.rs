//! Passes arrays in the CPU's memory off as a GPU's.

use super::{PENDING, Pending};
use crate::outcome::{Outcome, outcome};
use anyhow::ensure;
use std::{
    ffi::{CStr, c_char, c_void},
    mem,
    ops::Range,
    ptr::{self, NonNull},
    slice,
    sync::LazyLock,
};
use tilec_simulator::{Buffer, buffer_address};

/// DLPack's `DLTensor`.
#[repr(C)]
struct Tensor {
    data: u64,
    device_type: i32,
    device_id: i32,
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null stands for C order.
    strides: *const i64,
    byte_offset: u64,
}

const ON_CPU: i32 = 1;
const ON_GPU: i32 = 2;
const PINNED: i32 = 3;

/// A Python capsule that holds a `Tensor`.
type Capsule = *mut c_void;

impl Tensor {
    /// # Safety
    /// The caller holds the GIL, and `capsule` outlives the result.
    unsafe fn in_capsule<'t>(capsule: Capsule) -> Option<&'t mut Self> {
        type GetPointer = unsafe extern "C" fn(Capsule, *const c_char) -> *mut Tensor;
        // The tools load this library too, and have no Python to link it to.
        // SAFETY: this is the function's type.
        static GET_POINTER: LazyLock<Option<GetPointer>> = LazyLock::new(|| unsafe {
            mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"PyCapsule_GetPointer".as_ptr()))
        });
        // SAFETY: a capsule with this name starts with a `Tensor`.
        unsafe { (*GET_POINTER)?(capsule, c"dltensor".as_ptr()).as_mut() }
    }

    fn axes(&self, numbers: *const i64) -> &[i64] {
        // SAFETY: `numbers` is the shape or the strides, which have a number for each axis.
        if numbers.is_null() { &[] } else { unsafe { slice::from_raw_parts(numbers, self.rank as usize) } }
    }

    fn element_bytes(&self) -> u64 {
        (u64::from(self.bits) * u64::from(self.lanes)).div_ceil(8)
    }

    /// From the first element to the end of the last.
    fn span(&self) -> Range<u64> {
        let (shape, start) = (self.axes(self.shape), self.data + self.byte_offset);
        let elements: i64 = if self.strides.is_null() || shape.contains(&0) {
            shape.iter().product()
        } else {
            1 + shape.iter().zip(self.axes(self.strides)).map(|(extent, stride)| (extent - 1) * stride).sum::<i64>()
        };
        start..start + elements as u64 * self.element_bytes()
    }
}

/// Moves an array to the pretended GPU. A `type_code` other than 0 replaces the array's.
///
/// # Safety
/// The caller holds the GIL.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_adopt(capsule: Capsule, type_code: u8) -> Outcome {
    // SAFETY: the caller's promise.
    let tensor = unsafe { Tensor::in_capsule(capsule) };
    outcome(|| {
        let tensor = tensor.ok_or_else(|| anyhow::anyhow!("it gives no DLPack capsule"))?;
        ensure!([ON_CPU, PINNED].contains(&tensor.device_type), "it is not in the CPU's memory");
        ensure!(tensor.axes(tensor.strides).iter().all(|&stride| stride >= 0), "cuTile takes no negative strides");
        ensure!(tensor.span().start.is_multiple_of(tensor.element_bytes()), "its elements are not aligned");
        (tensor.device_type, tensor.device_id) = (ON_GPU, 0);
        if type_code != 0 {
            tensor.type_code = type_code;
        }
        Ok(())
    })
}

/// Memory that the simulator sees as one buffer.
pub struct Region {
    name: String,
    span: Range<u64>,
    element_bytes: u64,
}

impl Region {
    pub fn of_lists(words: &mut [u64]) -> Self {
        let Range { start, end } = words.as_mut_ptr_range();
        Self { name: "the lists of arrays".to_owned(), span: start as u64..end as u64, element_bytes: 8 }
    }

    /// How far past its `buffer_address` the region starts. cuTile specializes kernels on alignment to 16 bytes, so
    /// that is kept.
    pub fn start(&self) -> u64 {
        self.span.start % 16
    }

    /// # Safety
    /// The memory is live, and nothing else refers to it while the buffer does.
    pub unsafe fn buffer<'b>(self) -> Buffer<'b> {
        let data =
            NonNull::new(ptr::with_exposed_provenance_mut(self.span.start as usize)).unwrap_or(NonNull::dangling());
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice::from_raw_parts_mut(data.as_ptr(), (self.span.end - self.span.start) as usize) };
        Buffer { start: self.start() as usize, name: self.name, bytes, element_bytes: self.element_bytes as usize }
    }
}

/// Gives the adopted arrays of the thread's next launch their addresses in the simulator. Those that overlap share a
/// buffer, and every other has one of just its own size.
///
/// # Safety
/// The caller holds the GIL. There are `count` capsules, and as many C strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_place(capsules: *const Capsule, names: *const *const c_char, count: usize) {
    // SAFETY: the caller's promises.
    let array = |index| unsafe { Some((Tensor::in_capsule(*capsules.add(index))?, CStr::from_ptr(*names.add(index)))) };
    let mut arrays: Vec<_> = (0..count).filter_map(array).collect();
    arrays.sort_by_key(|(tensor, _)| (tensor.span().is_empty(), tensor.span().start));
    let mut regions: Vec<Region> = Vec::new();
    for (tensor, name) in arrays {
        let (name, span, element_bytes) =
            (format!("'{}'", name.to_string_lossy()), tensor.span(), tensor.element_bytes());
        match regions.last_mut() {
            Some(region) if !span.is_empty() && span.start < region.span.end => {
                region.name += &format!(" and {name}");
                region.span.end = region.span.end.max(span.end);
                region.element_bytes = region.element_bytes.min(element_bytes);
            }
            _ => regions.push(Region { name, span: span.clone(), element_bytes }),
        }
        let (index, region) = (regions.len() - 1, &regions[regions.len() - 1]);
        (tensor.data, tensor.byte_offset) =
            (buffer_address(index) + region.start() + (span.start - region.span.start), 0);
    }
    PENDING.set(Pending { regions, ..Pending::default() });
}

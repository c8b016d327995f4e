//! What melior lacks for builtin attributes. Their data lasts as long as the context.

use crate::ir::prelude::*;
use melior::{
    StringRef,
    ir::{AttributeLike, TypeLike},
};
use mlir_sys::*;

unsafe extern "C" {
    fn tilec_dense_array_bytes(array: MlirAttribute) -> MlirStringRef;
    fn tilec_make_elements(tile: MlirType, bits: *const u64, count: usize) -> MlirAttribute;
    fn tilec_element_bits(elements: MlirAttribute, index: i64) -> u64;
    fn tilec_make_scalar(number: MlirType, bits: u64) -> MlirAttribute;
    fn tilec_scalar_bits(scalar: MlirAttribute) -> u64;
}

/// Like `slice::from_raw_parts`, but an empty array may be null, as in C++.
pub(super) unsafe fn slice<'a, T>(data: *const T, length: usize) -> &'a [T] {
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}

pub(super) unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    unsafe { slice(text.data.cast(), text.length) }
}

/// Unlike melior's, a miss does not allocate.
pub fn attribute<'c>(op: OpRef<'c>, name: &str) -> Option<Attribute<'c>> {
    unsafe { Attribute::from_option_raw(mlirOperationGetAttributeByName(op.to_raw(), StringRef::new(name).to_raw())) }
}

/// A string or the name of a symbol, if that is UTF-8.
pub fn text(attribute: Attribute<'_>) -> Option<&str> {
    let raw = attribute.to_raw();
    let text = if attribute.is_string() {
        unsafe { mlirStringAttrGetValue(raw) }
    } else {
        attribute.is_flat_symbol_ref().then(|| unsafe { mlirFlatSymbolRefAttrGetValue(raw) })?
    };
    str::from_utf8(unsafe { bytes(text) }).ok()
}

pub fn items(array: Attribute<'_>) -> Option<Vec<Attribute<'_>>> {
    let raw = array.to_raw();
    let item = |index| unsafe { Attribute::from_raw(mlirArrayAttrGetElement(raw, index)) };
    array.is_array().then(|| (0..unsafe { mlirArrayAttrGetNumElements(raw) }).map(item).collect())
}

macro_rules! dense_arrays {
    ($($name:ident: $element:ty, $is:ident;)*) => {$(
        pub fn $name(array: Attribute<'_>) -> Option<&[$element]> {
            unsafe {
                let data = $is(array.to_raw()).then(|| tilec_dense_array_bytes(array.to_raw()))?;
                Some(slice(data.data.cast(), data.length / size_of::<$element>()))
            }
        }
    )*};
}

dense_arrays! {
    bools: bool, mlirAttributeIsADenseBoolArray;
    i32s: i32, mlirAttributeIsADenseI32Array;
    i64s: i64, mlirAttributeIsADenseI64Array;
}

pub fn bool_array<'c>(context: &'c Context, flags: &[bool]) -> Attribute<'c> {
    let flags: Vec<i32> = flags.iter().map(|&flag| flag.into()).collect();
    unsafe { Attribute::from_raw(mlirDenseBoolArrayGet(context.to_raw(), flags.len() as isize, flags.as_ptr())) }
}

/// `tile` is a tile of numbers, and `bits` holds one element or all.
pub fn make_elements<'c>(tile: Type<'c>, bits: &[u64]) -> Attribute<'c> {
    unsafe { Attribute::from_raw(tilec_make_elements(tile.to_raw(), bits.as_ptr(), bits.len())) }
}

/// `elements` is a dense attribute of numbers that has this index.
pub fn element_bits(elements: Attribute, index: i64) -> u64 {
    unsafe { tilec_element_bits(elements.to_raw(), index) }
}

pub fn is_splat(elements: Attribute) -> bool {
    unsafe { mlirDenseElementsAttrIsSplat(elements.to_raw()) }
}

pub fn make_scalar(number: Type<'_>, bits: u64) -> Attribute<'_> {
    unsafe { Attribute::from_raw(tilec_make_scalar(number.to_raw(), bits)) }
}

/// `scalar` is an integer or a float.
pub fn scalar_bits(scalar: Attribute) -> u64 {
    unsafe { tilec_scalar_bits(scalar.to_raw()) }
}

pub fn tf32(context: &Context) -> Type<'_> {
    unsafe { Type::from_raw(mlirTF32TypeGet(context.to_raw())) }
}

/// Which of MLIR's own floats a type is.
pub fn builtin_float(candidate: Type) -> Option<crate::cuda_tile::Number> {
    use crate::cuda_tile::Number::*;
    let tests: [(unsafe extern "C" fn(MlirType) -> bool, _); 9] = [
        (mlirTypeIsAF32, F32),
        (mlirTypeIsAF16, F16),
        (mlirTypeIsABF16, BF16),
        (mlirTypeIsAF64, F64),
        (mlirTypeIsATF32, TF32),
        (mlirTypeIsAFloat8E4M3FN, F8E4M3FN),
        (mlirTypeIsAFloat8E5M2, F8E5M2),
        (mlirTypeIsAFloat8E8M0FNU, F8E8M0FNU),
        (mlirTypeIsAFloat4E2M1FN, F4E2M1FN),
    ];
    tests.into_iter().find(|(is, _)| unsafe { is(candidate.to_raw()) }).map(|(_, number)| number)
}

/// The file that a file location names.
pub fn file_of(location: Location) -> String {
    let name = unsafe { bytes(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location.to_raw()))) };
    String::from_utf8_lossy(name).into_owned()
}

pub fn as_location(attribute: Attribute<'_>) -> Option<Location<'_>> {
    unsafe { mlirAttributeIsALocation(attribute.to_raw()) }.then(|| Location::from_attribute(attribute))
}

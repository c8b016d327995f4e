//! The functions of `CudaTile.h`, which `build/` generates, and the conversions that they use.

#![allow(clippy::too_many_arguments, clippy::map_flatten)]

use crate::{
    border::{array, nowhere, reported},
    registration::mlirGetDialectHandle__cuda_tile__,
};
use melior::ir::{
    AttributeLike, TypeLike,
    attribute::{DictionaryAttribute, StringAttribute},
};
use mlir_sys::{MlirAttribute, MlirContext, MlirLocation, MlirType, mlirDialectHandleLoadDialect};
use std::{ffi::c_int, mem, ptr};
use tilec_api::{cuda_tile::*, ir::prelude::*};
use tilec_dialect::{check_type, ods::FromAttribute};

trait Crosses: Sized {
    type C;
    /// `None` for a null handle, one of another class, or a number that is no case.
    unsafe fn from_c(value: Self::C) -> Option<Self>;
    fn to_c(self) -> Self::C;
}

macro_rules! crosses {
    ($rust:ty as $c:ty, |$from:ident| $to_rust:expr, |$this:ident| $to_c:expr) => {
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'c> Crosses for $rust {
            type C = $c;

            unsafe fn from_c($from: $c) -> Option<Self> {
                $to_rust
            }

            fn to_c(self) -> $c {
                let $this = self;
                $to_c
            }
        }
    };
}

crosses!(i64 as i64, |number| Some(number), |number| number);
crosses!(Type<'c> as MlirType, |raw| Type::from_option_raw(raw), |handle| handle.to_raw());
crosses!(Attribute<'c> as MlirAttribute, |raw| Attribute::from_option_raw(raw), |handle| handle.to_raw());
crosses!(StringAttribute<'c> as MlirAttribute, |raw| Attribute::from_c(raw)?.try_into().ok(), |text| text.to_raw());
crosses!(DictionaryAttribute<'c> as MlirAttribute, |raw| Attribute::from_c(raw)?.try_into().ok(), |all| all.to_raw());
crosses!(
    Location<'c> as MlirLocation,
    |raw| (!raw.ptr.is_null()).then(|| Location::from_raw(raw)).filter(|place| place.is_file_line_col_range()),
    |place| place.to_raw()
);

macro_rules! enumeration {
    ($name:ident) => {
        crosses!($name as c_int, |number| Self::ALL.get(number as usize).copied(), |case| case as c_int);
    };
}

macro_rules! view {
    ($module:ident::$name:ident, $kind:ident, $raw:ty) => {
        crosses!($module::$name<'c> as $raw, |raw| Self::of($kind::from_c(raw)?), |view| $kind::from(view).to_c());
    };
}

unsafe fn take<T: Crosses>(value: T::C, parameter: &str) -> Result<T, String> {
    T::from_c(value).ok_or_else(|| format!("the parameter {parameter} is null or of the wrong kind"))
}

unsafe fn make<T>(context: MlirContext, build: impl FnOnce(&Context) -> Result<T, String>) -> Option<T> {
    mlirDialectHandleLoadDialect(mlirGetDialectHandle__cuda_tile__(), context);
    reported(nowhere(context), |context| Ok(build(context)?))
}

unsafe fn make_type(context: MlirContext, build: impl FnOnce(&Context) -> Result<Type, String>) -> MlirType {
    let checked = |context: &Context| build(context).and_then(|made| check_type(made).map(|()| made.to_c()));
    make(context, checked).unwrap_or(MlirType { ptr: ptr::null() })
}

unsafe fn make_attribute(
    context: MlirContext,
    build: impl FnOnce(&Context) -> Result<Attribute, String>,
) -> MlirAttribute {
    make(context, |context| build(context).map(Attribute::to_c)).unwrap_or(MlirAttribute { ptr: ptr::null() })
}

include!(concat!(env!("OUT_DIR"), "/cuda_tile.rs"));

//! Makes and reads the types and attributes that TableGen defines: see `glue/Reflection.h`.
//!
//! Only generated code may call this, because the parameters must be those of the record.

use melior::{
    Context, StringRef,
    ir::{
        Attribute, AttributeLike, Location, Type, TypeLike,
        attribute::{DictionaryAttribute, StringAttribute},
    },
};
use mlir_sys::*;
use std::{ffi::c_void, sync::OnceLock};

const MAX_PARAMETERS: usize = 8;

/// A number, a handle or an array. An absent optional has size 0.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Parameter {
    value: i64,
    size: i64,
}

#[repr(C)]
struct Reflection {
    type_id: usize,
    make: unsafe extern "C" fn(MlirContext, *const Parameter) -> i64,
    read: unsafe extern "C" fn(i64, *mut Parameter),
}

unsafe extern "C" {
    fn tilec_reflect(name: MlirStringRef) -> Option<&'static Reflection>;
}

pub struct Definition {
    name: &'static str,
    reflection: OnceLock<&'static Reflection>,
}

impl Definition {
    pub const fn named(name: &'static str) -> Self {
        Self { name, reflection: OnceLock::new() }
    }

    fn reflection(&self) -> &'static Reflection {
        let find = || unsafe { tilec_reflect(StringRef::new(self.name).to_raw()) };
        self.reflection.get_or_init(|| find().expect("both languages expand the same records"))
    }

    pub fn make<H: Handle>(&self, context: &Context, parameters: &[Parameter]) -> H {
        let value = unsafe { (self.reflection().make)(context.to_raw(), parameters.as_ptr()) };
        H::decode(Parameter { value, size: 1 })
    }

    pub fn describes(&self, handle: impl Handle) -> bool {
        handle.class().ptr as usize == self.reflection().type_id
    }

    pub fn parameter<T: Decode>(&self, handle: impl Handle, position: usize) -> T {
        let mut parameters = [Parameter::default(); MAX_PARAMETERS];
        unsafe { (self.reflection().read)(handle.encode().value, parameters.as_mut_ptr()) };
        T::decode(parameters[position])
    }
}

pub trait Encode {
    fn encode(&self) -> Parameter;
}

pub trait Decode {
    fn decode(parameter: Parameter) -> Self;
}

pub trait Handle: Encode + Decode {
    fn class(&self) -> MlirTypeID;
}

impl Handle for Type<'_> {
    fn class(&self) -> MlirTypeID {
        unsafe { mlirTypeGetTypeID(self.to_raw()) }
    }
}

impl Handle for Attribute<'_> {
    fn class(&self) -> MlirTypeID {
        unsafe { mlirAttributeGetTypeID(self.to_raw()) }
    }
}

macro_rules! handles {
    ($($handle:ident as $raw:ident => $wrap:expr,)*) => {$(
        impl Encode for $handle<'_> {
            fn encode(&self) -> Parameter {
                (self.to_raw().ptr as i64).encode()
            }
        }

        impl Decode for $handle<'_> {
            fn decode(parameter: Parameter) -> Self {
                $wrap($raw { ptr: parameter.value as *const c_void })
            }
        }
    )*};
}

handles! {
    Type as MlirType => |raw| unsafe { Type::from_raw(raw) },
    Attribute as MlirAttribute => |raw| unsafe { Attribute::from_raw(raw) },
    Location as MlirLocation => |raw| unsafe { Location::from_raw(raw) },
    StringAttribute as MlirAttribute => narrow,
    DictionaryAttribute as MlirAttribute => narrow,
}

fn narrow<'c, T: TryFrom<Attribute<'c>>>(raw: MlirAttribute) -> T {
    T::try_from(unsafe { Attribute::from_raw(raw) }).ok().expect("the record states the parameter's class")
}

impl Encode for i64 {
    fn encode(&self) -> Parameter {
        Parameter { value: *self, size: 1 }
    }
}

impl Decode for i64 {
    fn decode(parameter: Parameter) -> Self {
        parameter.value
    }
}

impl Encode for [i64] {
    fn encode(&self) -> Parameter {
        Parameter { value: self.as_ptr() as i64, size: self.len() as i64 }
    }
}

impl Decode for &[i64] {
    fn decode(Parameter { value, size }: Parameter) -> Self {
        unsafe { super::slice(value as *const i64, size as usize) }
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self) -> Parameter {
        self.as_ref().map(T::encode).unwrap_or_default()
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(parameter: Parameter) -> Self {
        (parameter.size != 0).then(|| T::decode(parameter))
    }
}

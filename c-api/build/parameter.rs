//! How a parameter of a type or an attribute crosses between C and Rust.

use crate::Result;
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use tblgen::{init::TypedInit, record::Record};

enum Arity {
    One,
    Optional,
    Array,
}

pub struct Parameter<'a> {
    name: &'a str,
    arity: Arity,
    /// Of one value.
    c_type: String,
    rust_type: &'static str,
}

/// Text in both languages.
pub struct Both {
    pub c: String,
    pub rust: String,
}

impl<'a> Parameter<'a> {
    pub fn list(record: Record<'a>) -> Result<Vec<Self>> {
        let parameter = |(name, kind): (Option<&'a str>, TypedInit<'a>)| {
            let cpp_type = match kind {
                TypedInit::Def(definition) => Record::from(definition).str_value("cppType")?,
                text => text.try_into()?,
            };
            Ok(Self::new(name.ok_or("a parameter has no name")?, cpp_type))
        };
        record.dag_value("parameters")?.args().map(parameter).collect()
    }

    pub fn new(name: &'a str, cpp_type: &str) -> Self {
        let (arity, value) = match cpp_type.trim_end_matches('>').split_once('<') {
            Some(("std::optional", value)) => (Arity::Optional, value),
            Some((_, value)) => (Arity::Array, value),
            None => (Arity::One, cpp_type),
        };
        let handle = |name: &'static str| (name.to_owned(), name);
        let (c_type, rust_type) = match value {
            "int64_t" | "unsigned" => ("int64_t".to_owned(), "i64"),
            "FileLineColLoc" => handle("MlirLocation"),
            _ if value.ends_with("Type") => handle("MlirType"),
            _ if value.ends_with("Attr") || value == "Attribute" => handle("MlirAttribute"),
            enumeration => (format!("MlirCudaTile{enumeration}"), "c_int"),
        };
        Self { name, arity, c_type, rust_type }
    }

    /// As `Get` declares it.
    pub fn declared(&self) -> Both {
        let Self { c_type, rust_type, .. } = self;
        let (c, rust) = (self.name.to_lower_camel_case(), self.method());
        let (c, rust) = match self.arity {
            Arity::One => (format!("{c_type} {c}"), format!("{rust}: {rust_type}")),
            Arity::Optional => (format!("const {c_type} *{c}"), format!("{rust}: Option<&{rust_type}>")),
            Arity::Array => (
                format!("intptr_t {c}Size, const {c_type} *{c}"),
                format!("{rust}_size: isize, {rust}: *const {rust_type}"),
            ),
        };
        Both { c, rust }
    }

    /// The Rust expression that turns what `Get` was given into what the view takes.
    pub fn converted(&self) -> String {
        let name = self.method();
        match self.arity {
            Arity::One => format!("take({name}, {name:?})?"),
            Arity::Optional => format!("{name}.map(|&value| take(value, {name:?})).transpose()?"),
            Arity::Array => format!("array({name}, {name}_size)"),
        }
    }

    pub fn method(&self) -> String {
        self.name.to_snake_case()
    }

    /// The getter of `class`, whose handles are a `handle`. `value` reads the parameter, if `handle` is of that class.
    pub fn getter(&self, class: &str, handle: &str, value: &str) -> Both {
        let Self { c_type, rust_type, .. } = self;
        let function = format!("mlirCudaTile{class}Get{}", self.name.to_upper_camel_case());
        let (c, rust) = match self.arity {
            Arity::One => (
                format!("{c_type} {function}({handle} handle)"),
                format!(
                    "{function}(handle: {handle}) -> {rust_type} {{ {value}.map_or(mem::zeroed(), Crosses::to_c) }}"
                ),
            ),
            Arity::Optional => (
                format!("bool {function}({handle} handle, {c_type} *value)"),
                format!(
                    "{function}(handle: {handle}, out: *mut {rust_type}) -> bool {{
                        {value}.flatten().map(|value| out.write(value.to_c())).is_some()
                    }}"
                ),
            ),
            Arity::Array => (
                format!("const {c_type} *{function}({handle} handle, intptr_t *size)"),
                format!(
                    "{function}(handle: {handle}, size: *mut isize) -> *const {rust_type} {{
                        let values = {value}.unwrap_or_default();
                        size.write(values.len() as isize);
                        values.as_ptr()
                    }}"
                ),
            ),
        };
        Both { c, rust }
    }
}

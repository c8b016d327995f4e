//! The declarations in `CudaTile.h`, and their definitions in Rust.

use crate::{
    Result,
    parameter::{Both, Parameter},
};
use tblgen::record::Record;

#[derive(Default)]
pub struct Functions {
    pub c: String,
    pub rust: String,
}

impl Functions {
    pub fn add_enum(&mut self, record: Record, is_attribute: bool) -> Result<()> {
        let name = record.str_value("className")?;
        self.c += &format!("/// {name}: {}.\ntypedef enum {{\n", record.str_value("summary")?);
        for case in record.list_of_defs_value("enumerants")? {
            self.c += &format!("  MlirCudaTile{name}{} = {},\n", case.str_value("symbol")?, case.int_value("value")?);
        }
        self.c += &format!("}} MlirCudaTile{name};\n");
        self.rust += &format!("enumeration!({name});\n");
        if is_attribute {
            let (class, value) = (format!("{name}Attr"), [Parameter::new("value", name)]);
            let make = format!("{name}::schema().attribute(context, take::<{name}>(value, \"value\")? as usize)");
            let read = format!("Attribute::from_c(handle).and_then({name}::from_attribute)");
            self.add_class(&class, "Attribute", &value, &make, &read);
            self.add(value[0].getter(&class, "MlirAttribute", &read));
        }
        self.c += "\n";
        Ok(())
    }

    /// `kind` is `Type` or `Attribute`.
    pub fn add_definition(&mut self, record: Record, kind: &str) -> Result<()> {
        let class = record.name()?.trim_start_matches("CudaTile_");
        let view = format!("{}s::{}", kind.to_lowercase(), &class[..class.len() - "Type".len()]);
        self.c += &format!("/// `{}`: {}.\n", record.str_value("mnemonic")?, record.str_value("summary")?);
        self.rust += &format!("view!({view}, {kind}, Mlir{kind});\n");

        let parameters = Parameter::list(record)?;
        let arguments: Vec<_> = parameters.iter().map(Parameter::converted).collect();
        let make = format!("{view}::new(context, {}).into()", arguments.join(", "));
        let read = format!("{kind}::from_c(handle).and_then({view}::of)");
        self.add_class(class, kind, &parameters, &make, &read);
        for parameter in &parameters {
            let value = format!("{read}.map(|view| view.{}())", parameter.method());
            self.add(parameter.getter(class, &format!("Mlir{kind}"), &value));
        }
        self.c += "\n";
        Ok(())
    }

    /// `make` builds a handle from the parameters in Rust, and `read` views `handle` if it is of this class.
    fn add_class(&mut self, class: &str, kind: &str, parameters: &[Parameter], make: &str, read: &str) {
        let is_a = format!("mlir{kind}IsACudaTile{class}");
        self.add(Both {
            c: format!("bool {is_a}(Mlir{kind} handle)"),
            rust: format!("{is_a}(handle: Mlir{kind}) -> bool {{ {read}.is_some() }}"),
        });
        let declared = parameters.iter().map(Parameter::declared);
        let (c, rust): (String, String) =
            declared.map(|both| (format!(", {}", both.c), format!(", {}", both.rust))).unzip();
        let (get, checked) = (format!("mlirCudaTile{class}Get"), format!("make_{}", kind.to_lowercase()));
        self.add(Both {
            c: format!("Mlir{kind} {get}(MlirContext context{c})"),
            rust: format!(
                "{get}(context: MlirContext{rust}) -> Mlir{kind} {{ {checked}(context, |context| Ok({make})) }}"
            ),
        });
    }

    fn add(&mut self, function: Both) {
        self.c += &format!("MLIR_CAPI_EXPORTED {};\n", function.c);
        self.rust += &format!("#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {}\n", function.rust);
    }
}

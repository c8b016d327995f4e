//! What LLVM would write and PTX does not allow.

use melior::ir::attribute::StringAttribute;
use tilec_dialect::{Error, ir::prelude::*};

/// A kernel is launched by its name, so it cannot be given another.
pub fn check_kernel_names(gpu_module: OpRef) -> Result<(), Error> {
    let members = gpu_module.bodies().into_iter().flat_map(BlockExt::ops);
    for member in members.filter(|member| member.has_attribute("nvvm.kernel") || member.has_attribute("global_type")) {
        if let Ok(name) = member.attribute("sym_name").and_then(StringAttribute::try_from)
            && !is_identifier(name.to_string().trim_matches('"'))
        {
            let kind = if member.has_attribute("global_type") { "global" } else { "kernel" };
            let advice = "use a letter, then ASCII letters, digits and '_', and no keyword of PTX";
            return Err(Error::at(member.location(), format!("PTX cannot name a {kind} {name}; {advice}")));
        }
    }
    Ok(())
}

fn is_identifier(name: &str) -> bool {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let starts_well = matches!(name.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', ..] | [b'_' | b'$', _, ..]);
    starts_well && name.as_bytes().iter().all(is_symbol) && !matches!(name, "WARP_SZ" | "function_name" | "inlined_at")
}

/// ptxas ends a file's name at the first quote, escaped or not. LLVM lists the files last.
pub fn escape_quotes_in_file_names(mut ptx: String) -> String {
    let files = ptx.split_off(ptx.find("\n\t.file\t").unwrap_or(ptx.len()));
    for line in files.split_inclusive('\n') {
        let (start, end) = line.split_at(line.rfind('"').unwrap_or_default());
        ptx.extend([&start.replace(r#"\""#, r"\042"), end]);
    }
    ptx
}

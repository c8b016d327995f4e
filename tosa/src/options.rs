//! Which target a check is for.

use crate::{
    ffi,
    rules::{FEATURES, LEVELS, PRO_FP, PRO_INT, VERSIONS},
    target::Target,
};
use itertools::Itertools;
use tilec_dialect::{
    ir::prelude::*,
    pass::{Options, PassOption},
};

pub const TARGET_ENV: &str = "tosa.target_env";

/// The default of each option that the module may supply, so that `profiles=` can mean no profile.
const UNSET: &str = "from-module";

pub const ALL: &[PassOption] = &[
    PassOption { name: "profiles", description: "pro_int, pro_fp or both, with commas", default: UNSET },
    PassOption { name: "extensions", description: "The target's extensions, with commas", default: UNSET },
    PassOption { name: "level", description: "8k or none", default: UNSET },
    PassOption { name: "specification_version", description: "1.0 or 1.1.draft", default: UNSET },
    PassOption { name: "repeats", description: "How many ops to show for one reason, or 'all'", default: "3" },
    PassOption { name: "report", description: "A JSON file for the verdict and every violation", default: "" },
];

pub fn repeats(options: &Options) -> Result<usize, String> {
    match options.get("repeats") {
        "all" => Ok(usize::MAX),
        count => count.parse().map_err(|_| format!("repeats is '{count}', not a count or 'all'")),
    }
}

/// The options, over the nearest `tosa.target_env` around or on `module`.
pub fn target(module: OpRef, options: &Options) -> Result<Target, String> {
    let given = |name: &str| Some(options.get(name)).filter(|&value| value != UNSET);
    let attached = std::iter::once(module).chain(module.ancestors()).find_map(|op| ffi::attribute(op, TARGET_ENV));
    let attached = attached.map(ffi::spelling);
    if attached.as_ref().is_some_and(|text| !text.starts_with("#tosa.target_env<")) {
        return Err(format!("{TARGET_ENV} must be a #{TARGET_ENV}<...>"));
    }
    if attached.is_none() && ALL.iter().all(|option| option.default != UNSET || given(option.name).is_none()) {
        return Ok(Target::of(PRO_INT | PRO_FP, 0));
    }
    let value = |name| given(name).or_else(|| field(attached.as_deref()?, name));
    // The module's extensions belong to its own profiles.
    let extensions = if given("profiles").is_some() { given("extensions") } else { value("extensions") };
    let choice = |what, name, valid| value(name).map_or(Ok(0), |name| position(what, name, valid));
    let target = Target {
        version: choice("specification version", "specification_version", VERSIONS)? as u8,
        level: choice("level", "level", LEVELS)? as u8,
        features: features(value("profiles").unwrap_or(""), true)? | features(extensions.unwrap_or(""), false)?,
    };
    for extension in target.features().filter(|feature| feature.extends != 0) {
        if extension.extends & target.features == 0 {
            let profiles = Target::of(extension.extends, 0).profiles().join(" or ");
            return Err(format!("the target has extension {} without profile {profiles}", extension.name));
        }
        if extension.since > target.version {
            let version = VERSIONS[extension.since as usize];
            return Err(format!("the target's extension {} needs specification_version={version}", extension.name));
        }
    }
    Ok(target)
}

/// LLVM 22 keeps a newer `tosa.target_env` as text, so every one is read as text.
fn field<'a>(attribute: &'a str, name: &str) -> Option<&'a str> {
    let value = attribute.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start();
    let value =
        if let Some(list) = value.strip_prefix('[') { list.split(']').next() } else { value.split([',', '>']).next() };
    value.map(|value| value.trim().trim_matches('"'))
}

fn position(what: &str, name: &str, valid: &[&str]) -> Result<usize, String> {
    let found = valid.iter().position(|known| known.eq_ignore_ascii_case(name));
    found.ok_or_else(|| format!("unknown TOSA {what} '{name}'; the valid ones are {}", valid.join(", ")))
}

fn features(names: &str, profiles: bool) -> Result<u32, String> {
    let of_kind = FEATURES.iter().enumerate().filter(|(_, feature)| (feature.extends == 0) == profiles);
    let (bits, valid): (Vec<u32>, Vec<&str>) = of_kind.map(|(at, feature)| (1 << at, feature.name)).unzip();
    let what = if profiles { "profile" } else { "extension" };
    let names = names.split(',').map(str::trim).filter(|name| !["", "none"].contains(name));
    names.map(|name| position(what, name, &valid)).fold_ok(0, |set, at| set | bits[at])
}

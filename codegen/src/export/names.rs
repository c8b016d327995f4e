//! Names that C, C++ and Python all take.

use tilec_dialect::{Position, ir::prelude::*};

/// The keywords of the three, macros that compilers define, and the names that the header and the stub use.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default \
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void \
    volatile wchar_t while xor xor_eq \
    False None True as assert async await def del elif except finally from global import in is lambda nonlocal pass \
    raise with yield \
    I NULL complex errno linux unix \
    DLTensor _functions error grid grid_x grid_y grid_z int64_t stream";

#[derive(Default)]
pub struct Names(pub Vec<String>);

impl Names {
    /// An identifier like `wanted` that is not taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        while self.0.contains(&name) || !is_usable(&name) {
            name.push('_');
        }
        self.0.push(name.clone());
        name
    }
}

pub fn is_usable(name: &str) -> bool {
    identifier(name) == name && RESERVED.split(' ').all(|word| word != name)
}

pub fn identifier(text: &str) -> String {
    let name = text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    // Two underscores start the compilers' own names.
    let is_good = name.starts_with(|letter: char| !letter.is_ascii_digit()) && name != "_" && !name.starts_with("__");
    if is_good { name } else { format!("k{name}") }
}

/// MLIR forgets the name of a parameter, but remembers where it stands in the text that was parsed.
pub fn in_source(parameter: Value, source: &[u8]) -> Option<String> {
    let position = Position::of(parameter.location())?;
    let line = source.split(|&byte| byte == b'\n').nth(position.line.checked_sub(1)?)?;
    let rest = line.get(position.column.checked_sub(1)?..)?.strip_prefix(b"%")?;
    let name = str::from_utf8(rest.split(|byte| b": \t\r".contains(byte)).next()?).ok()?;
    let is_numbered = name.trim_start_matches("arg").bytes().all(|byte| byte.is_ascii_digit());
    (!is_numbered).then(|| name.to_owned())
}

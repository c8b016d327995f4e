//! MLIR parses, verifies and prints by recursion, so text must not nest without bound.

use rustc_hash::FxHashMap;

/// Enough for the deepest bytecode in the generic form, which takes two brackets for a region.
const MAX_DEPTH: usize = 1024;
const MAX_RESULT_DIGITS: usize = 6;

/// Counts open brackets. A use of an alias is as deep as its definition, which ends with its line.
pub fn check_nesting(text: &[u8]) -> Result<(), String> {
    let (mut open, mut aliases, mut defined) = (Vec::new(), FxHashMap::<&[u8], usize>::default(), None);
    let line = |position: usize| 1 + text[..position].iter().filter(|&&byte| byte == b'\n').count();
    let mut next = 0;
    while let Some(&byte) = text.get(next) {
        let (start, rest) = (next, &text[next + 1..]);
        let mut used_depth = 0;
        next += 1;
        match byte {
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            b'>' => _ = open.pop_if(|bracket| *bracket == b'<'),
            b'-' if rest.starts_with(b">") => next += 1,
            b'/' if rest.starts_with(b"/") => next += rest.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
            b'"' => next += string_length(rest),
            b'\n' | b'\r' if open.is_empty() => aliases.extend(defined.take()),
            // MLIR would make room for that many results before it looks for the value.
            b'#' if rest.iter().take_while(|byte| byte.is_ascii_digit()).count() > MAX_RESULT_DIGITS => {
                return Err(format!("line {} names a result whose number is too large", line(start)));
            }
            b'#' | b'!' => {
                next += rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte)).count();
                if open.is_empty() && text[next..].trim_ascii_start().starts_with(b"=") {
                    aliases.extend(defined.replace((&text[start..next], 0)));
                }
                used_depth = aliases.get(&text[start..next]).copied().unwrap_or(0);
            }
            _ => continue,
        }
        let depth = open.len() + used_depth;
        if depth > MAX_DEPTH {
            return Err(format!("line {} is nested more than {MAX_DEPTH} deep", line(start)));
        }
        if let Some((_, deepest)) = &mut defined {
            *deepest = depth.max(*deepest);
        }
    }
    Ok(())
}

/// Up to and with the closing quote, or the end of the line.
fn string_length(rest: &[u8]) -> usize {
    let mut length = 0;
    while rest.get(length).is_some_and(|byte| !b"\"\n".contains(byte)) {
        length += if rest[length] == b'\\' { 2 } else { 1 };
    }
    rest.len().min(length + 1)
}

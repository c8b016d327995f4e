//! Tells the forms of a model apart, before MLIR parses it.

use crate::run::Run;
use memchr::memmem;
use std::path::Path;

pub enum Input {
    /// With the text to parse in its place, if that differs.
    Tosa(Option<Vec<u8>>),
    Other,
    Refused(String),
}

pub fn inspect(bytes: &[u8], name: &str) -> Input {
    let name = if name == "<stdin>" { "model" } else { name };
    let quoted = |text: &str| shlex::try_quote(text).map_or_else(|_| text.to_owned(), String::from);
    let beside = |extension| quoted(&Path::new(name).with_extension(extension).to_string_lossy());
    let (from, generic) = (quoted(name), format!("--mlir-print-op-generic -o {}", beside("generic.mlir")));
    let is_bytecode = bytes.starts_with(b"ML\xefR");
    // A flatbuffer starts with an offset, whose top byte no text has.
    match bytes.get(3..8) {
        Some(b"\0TOSA") => {
            return Input::Refused(format!(
                "this is a TOSA flatbuffer; convert it with the tosa-tools package:\n  \
                 tosa-translate --deserialize {from} {generic}"
            ));
        }
        Some(b"\0TFL3") => {
            return Input::Refused(format!(
                "this is a TensorFlow Lite model; convert it with the tosa-converter-for-tflite package:\n  \
                 tosa-converter-for-tflite {from} -o {}",
                beside("mlirbc")
            ));
        }
        _ => {}
    }
    // Bytecode has its strings at the end, and the weights before them need not be paged in.
    let found = if is_bytecode { memmem::rfind(bytes, b"tosa\0") } else { memmem::find(bytes, b"tosa.") };
    if found.is_none() {
        return Input::Other;
    }
    Run::current().advice = Some(format!(
        "if a newer LLVM wrote this model, put it in generic form with that LLVM's mlir-opt, or with the \
         tosa-tools package:\n  tosa-opt {from} {generic}"
    ));
    Input::Tosa(if is_bytecode { None } else { hide_newer_ops(bytes) })
}

/// LLVM 22 would drop a cast's `input_unsigned`, and cannot parse a block-scaled constant. A capital letter makes such
/// an op an unknown one, which keeps any properties, until `glue/Newer.cpp` names it again. No column moves.
fn hide_newer_ops(text: &[u8]) -> Option<Vec<u8>> {
    const HIDDEN: [(&[u8], &[u8]); 3] = [
        (b"\"tosa.cast\"", b"input_unsigned = true"),
        (b"\"tosa.const\"", b"values = dense<tensor<"),
        (b"\"tosa.const\"", b"values = #tosa<tensor<"),
    ];
    let mut changed: Option<Vec<u8>> = None;
    for (op, property) in HIDDEN {
        for at in memmem::find_iter(text, op) {
            let Some(end) = memchr::memchr(b')', &text[at..]) else { continue };
            let Some(rest) = text[at + end + 1..].trim_ascii_start().strip_prefix(b"<{") else { continue };
            let rest = rest.trim_ascii_start();
            let squeezed =
                |text: &'_ [u8]| text.iter().take(64).copied().filter(|byte| *byte != b' ').collect::<Vec<_>>();
            if squeezed(rest).starts_with(&squeezed(property)) {
                let changed = changed.get_or_insert_with(|| text.to_vec());
                changed[at + "\"tosa.".len()] = b'C';
                if let Some(dense) = memmem::find(&rest[..rest.len().min(64)], b"dense<tensor<") {
                    changed[text.len() - rest.len() + dense..][..5].copy_from_slice(b"#tosa");
                }
            }
        }
    }
    changed
}

//! Runs the lit tests under `test/` on the tools that cargo has just built.

use std::{path::Path, process::Command};

#[test]
fn lit_tests_pass() {
    let tools = Path::new(env!("CARGO_BIN_EXE_tile-opt")).parent().unwrap();
    let status = Command::new("lit")
        .args(["--succinct", "--verbose", "--no-progress-bar", "test"])
        .arg(format!("--param=tools={}", tools.display()))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .status()
        .expect("lit is on PATH (pip install lit)");
    assert!(status.success());
}

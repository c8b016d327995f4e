use std::{env, fs, process::Command};

#[derive(clap::Parser)]
#[command(ignore_errors = true)]
struct Options;

#[test]
fn a_panic_names_its_stage_and_saves_a_reproducer() {
    const IS_CHILD: &str = "TILEC_TEST_PANICS";
    if env::var_os(IS_CHILD).is_some() {
        tilec_dialect::stage::enter("some-stage");
        tilec_tools::run_main(|Options| panic!("planted"));
    }
    let (folder, mut child) = (tempfile::tempdir().unwrap(), Command::new(env::current_exe().unwrap()));
    let child = child.arg("--nocapture").env(IS_CHILD, "1").env("TMPDIR", folder.path()).output().unwrap();
    let message = String::from_utf8_lossy(&child.stderr);
    assert_eq!(child.status.code(), Some(1), "{message}");
    assert!(message.starts_with("error: internal error in stage 'some-stage': planted, at tools/tests/"), "{message}");
    let script = fs::read_to_string(message.trim_end().rsplit(" sh ").next().unwrap()).unwrap();
    assert!(script.ends_with(" --nocapture\n") && message.lines().count() == 2, "{script}{message}");
}

use std::{env, process::Command};

#[derive(clap::Parser)]
#[command(ignore_errors = true)]
struct Options;

#[test]
fn a_panic_is_one_error_and_status_1() {
    const IS_CHILD: &str = "TILEC_TEST_PANICS";
    if env::var_os(IS_CHILD).is_some() {
        tilec_tools::run_main(|Options| panic!("planted"));
    }
    let child = Command::new(env::current_exe().unwrap()).arg("--nocapture").env(IS_CHILD, "1").output().unwrap();
    let message = String::from_utf8_lossy(&child.stderr);
    assert_eq!(child.status.code(), Some(1), "{message}");
    assert!(message.starts_with("error: internal error at tools/tests/panic.rs:"), "{message}");
    assert!(message.ends_with(": planted; this is a bug in tilec\n") && message.lines().count() == 1, "{message}");
}

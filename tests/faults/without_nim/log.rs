//! What the log says of a fault of our own, and how much it says unasked.

use std::process::Command;

use nimlangserver::process::{clean_up, guarded, start_log};

use crate::support::Project;
use crate::{assert_has, finish};

const IS_SUBJECT: &str = "NIMLANGSERVER_TEST_PANIC";

/// No request is known to make the server panic, so this program runs itself to have one.
#[test]
fn a_panic_is_logged_with_its_backtrace_unasked() {
    if std::env::var_os(IS_SUBJECT).is_some() {
        start_log();
        assert_has(guarded::<()>(|| panic!("on purpose")).unwrap_err(), "please report it");
        return clean_up();
    }
    let mut subject = Command::new(std::env::current_exe().unwrap());
    subject
        .args(["a_panic_is_logged", "--nocapture"])
        .env(IS_SUBJECT, "")
        .env("RUST_BACKTRACE", "0");
    let (code, log) = finish(&mut subject);
    assert_eq!(code, 0, "{log}");
    assert_has(&log, "on purpose");
    assert_has(&log, "logging::guarded");
}

#[test]
fn unasked_it_stays_below_the_megabyte_at_which_vs_code_kills_the_server() {
    let project = Project::new("");
    let mut setup = super::setup(&project);
    let log = project.beside("log");
    setup.command.env_remove("RUST_LOG").stderr(std::fs::File::create(&log).unwrap());
    let mut editor = setup.start();
    (0..200).for_each(|_| editor.notify("textDocument/didOpen", "x".repeat(10_000).into()));
    drop(editor);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.len() < 1 << 20 && log.ends_with("without a limit.\n"), "{} bytes", log.len());
}

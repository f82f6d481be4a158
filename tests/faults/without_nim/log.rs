//! What the log says of a fault of our own.

use std::process::Command;

use nimlangserver::process::{clean_up, guarded, start_log};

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

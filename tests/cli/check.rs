//! `nimlangserver check`.

use crate::support::Project;
use crate::{finish, run};

#[test]
fn clean_is_0_and_an_error_in_any_root_is_1_and_shown_once() {
    let project = Project::sample("shop");
    let clean = run(&project, &["check"]);
    assert_eq!((clean.code, &*clean.stdout), (0, ""), "{}", clean.stderr);
    assert!(clean.stderr.contains("4 roots"), "{}", clean.stderr);

    project.replace("src/shop/money.nim", "cents(price.cents * count)", "return \"free\"");
    project.replace("tests/helpers.nim", "let catalog =", "let unused: int = 'x'\n  let catalog =");
    let broken = run(&project, &["check"]);
    assert_eq!(broken.code, 1);
    for place in ["src/shop/money.nim:21:10", "tests/helpers.nim:7:21"] {
        assert_eq!(broken.stdout.matches(place).count(), 1, "{}", broken.stdout);
    }
}

#[test]
fn a_path_is_checked_under_the_roots_that_reach_it() {
    let project = Project::sample("fullstack");
    project.replace("src/shared/platform.nim", "\"the browser\"", "browser");
    let shared = run(&project, &["check", "src/shared/platform.nim"]);
    assert_eq!(shared.code, 1);
    assert!(shared.stdout.contains("undeclared identifier: 'browser'"), "{}", shared.stdout);
    assert_eq!(run(&project, &["check", "src/server.nim"]).code, 0);
}

#[test]
fn what_cannot_run_is_2_with_the_cause() {
    let project = Project::new("");
    for (arguments, cause) in [
        (&["check"][..], "no Nim module"),
        (&["check", "gone.nim"], "gone.nim"),
        (&["check", "--nope"], "--nope"),
    ] {
        let ran = run(&project, arguments);
        assert_eq!(ran.code, 2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    project.write("main.nim", "echo 1\n");
    let without_nim =
        finish(project.command().arg("check").env("PATH", "").env_remove("CHOOSENIM_DIR"));
    assert_eq!(without_nim.code, 2);
    assert!(without_nim.stderr.contains("Nim"), "{}", without_nim.stderr);
    assert_eq!(project.beside("temp").read_dir().unwrap().count(), 0);
}

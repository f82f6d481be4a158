//! Which installed packages a root is given.

use expect_test::{Expect, expect};
use serde_json::Value;

use crate::fixture::Fixture;

const STORE: &str = "../home/.nimble/pkgs2";

fn package(requires: &str) -> Fixture {
    Fixture::new(&format!("#- app.nimble\nrequires {requires}\n#- app.nim"))
}

/// Installs `NAME-VERSION` with a checksum of forty times `digit`.
fn install(fixture: &Fixture, store: &str, release: &str, digit: &str, manifest: &str) {
    let (name, directory) =
        (release.split('-').next().unwrap(), format!("{store}/{release}-{}", digit.repeat(40)));
    fixture.write(&format!("{directory}/{name}.nimble"), manifest);
    fixture.write(&format!("{directory}/{name}.nim"), "");
}

fn check(fixture: &Fixture, expected: Expect) {
    let root = fixture.root("app.nim");
    let mut text = fixture.arguments(&root).replace(' ', "\n").replace(STORE, "~") + "\n";
    for digit in ["a", "b"] {
        text = text.replace(&digit.repeat(40), digit);
    }
    text.extend(root.missing_dependencies.iter().map(|it| format!("missing {it}\n")));
    expected.assert_eq(&text);
}

#[test]
fn the_highest_version_that_suits_every_requirement_is_chosen() {
    let fixture = package(r#""low < 2", "Mid", "gone >= 1", "old > 1", "nim >= 99""#);
    for release in ["low-1.2", "low-1.9", "low-1.10", "low-2.0", "old-1.0", "unasked-1.0"] {
        install(&fixture, STORE, release, "a", "srcDir = \"src\"");
    }
    install(&fixture, STORE, "mid-1.0", "a", r#"requires "low < 1.10", "deep", "app", "mid""#);
    install(&fixture, STORE, "deep-0.1", "a", "taskRequires \"test\", \"absent\"");
    check(
        &fixture,
        expect![[r#"
        --path:~/deep-0.1-a
        --path:~/mid-1.0-a
        --path:~/low-1.9-a
        --path:.
        missing gone >= 1
        missing old > 1
        missing nim >= 99
    "#]],
    );
    install(&fixture, STORE, "gone-1.0", "b", "");
    assert_eq!(fixture.root("app.nim").missing_dependencies.len(), 2);
}

#[test]
fn the_lock_file_pins_versions() {
    let fixture = package(r#""one", "two""#);
    for (release, digit) in [("one-1.0", "a"), ("one-1.0", "b"), ("one-2.0", "a"), ("two-2.0", "a")]
    {
        install(&fixture, STORE, release, digit, "");
    }
    let pin = serde_json::json!({"version": "1.0", "checksums": {"sha1": "b".repeat(40)}});
    fixture.write(
        "nimble.lock",
        &serde_json::json!({"packages": {"one": pin, "two": pin}}).to_string(),
    );
    check(
        &fixture,
        expect![[r#"
        --path:~/one-1.0-b
        --path:.
        missing two
    "#]],
    );
}

#[test]
fn urls_and_commits_are_matched_to_what_was_installed() {
    let fixture =
        package(r#""https://example.org/nim-one.git", "https://example.org/x", "three#f00d""#);
    for (release, digit) in
        [("one-1.0", "a"), ("two-1.0", "a"), ("three-1.0", "a"), ("three-2.0", "a")]
    {
        install(&fixture, STORE, release, digit, "");
    }
    for (release, record) in [("two-1.0", "https://example.org/x"), ("three-1.0", "#f00d")] {
        fixture.write(
            &format!("{STORE}/{release}-{}/nimblemeta.json", "a".repeat(40)),
            &format!("[{record:?}]"),
        );
    }
    check(
        &fixture,
        expect![[r#"
        --path:~/three-1.0-a
        --path:~/two-1.0-a
        --path:~/one-1.0-a
        --path:.
    "#]],
    );
}

#[test]
fn a_local_store_replaces_the_users() {
    let mut fixture = package(r#""one", "two""#);
    install(&fixture, STORE, "two-1.0", "a", "");
    install(&fixture, "nimbledeps/pkgs2", "one-1.0", "a", "");
    check(
        &fixture,
        expect![[r#"
        --path:nimbledeps/pkgs2/one-1.0-a
        --path:.
        missing two
    "#]],
    );
    let module = format!("nimbledeps/pkgs2/one-1.0-{}/one.nim", "a".repeat(40));
    fixture.write("app.nim", "import one");
    assert_eq!(fixture.owner(module), "app.nim");

    fixture.add("#- ../other/pkgs/two-3.0/two.nimble");
    fixture.environment = fixture.environment.clone().with("NIMBLE_DIR", fixture.path("../other"));
    fixture.reopen(&[""], Value::Null);
    check(
        &fixture,
        expect![[r#"
        --path:../other/pkgs/two-3.0
        --path:.
        missing one
    "#]],
    );
}

#[test]
fn working_copies_come_before_installed_packages() {
    let fixture = package(r#""one", "two", "three""#);
    install(&fixture, STORE, "one-9.0", "a", "");
    fixture.add(
        r#"
#- nimble.develop
{"version": 1, "includes": ["../team.develop"], "dependencies": ["../one"]}
#- ../team.develop
{"includes": ["ws/nimble.develop"], "dependencies": ["two"]}
#- ../one/one.nimble
srcDir = "src"
#- ../one/src/one.nim
#- ../two/two.nimble
#- ../three/three.nimble
#- ../home/.nimble/pkgs/three-#head/three.nimble-link
../../../../three/three.nimble
../../../../three
"#,
    );
    check(
        &fixture,
        expect![[r#"
        --path:../three
        --path:../two
        --path:../one/src
        --path:.
    "#]],
    );
}

#[test]
fn what_atlas_or_nimble_setup_configured_is_left_alone() {
    let fixture = package(r#""one", "two""#);
    install(&fixture, STORE, "one-9.0", "a", "");
    fixture.add(
        r#"
#- nim.cfg
############# begin Atlas config section ##########
--noNimblePath
--path:"deps/one/src"
############# end Atlas config section   ##########
#- deps/one/one.nimble
#- deps/one/src/one/part.nim
#- ../elsewhere/two.nim
"#,
    );
    fixture.write(
        "nimble.paths",
        &format!("--noNimblePath\n--path:{:?}", fixture.path("../elsewhere")),
    );
    check(
        &fixture,
        expect![[r#"
        --path:../elsewhere
        --path:.
    "#]],
    );
    fixture.write(
        "config.nims",
        "when withDir(thisDir(), system.fileExists(\"nimble.paths\")):\n  include \"nimble.paths\"",
    );
    check(
        &fixture,
        expect![[r#"
        --path:.
    "#]],
    );
}

#[test]
fn a_module_of_the_package_is_not_the_dependency_of_the_same_name() {
    let fixture = package(r#""one""#);
    install(&fixture, "nimbledeps/pkgs2", "one-1.0", "a", "");
    fixture.write("one.nim", "");
    check(
        &fixture,
        expect![[r#"
            --path:nimbledeps/pkgs2/one-1.0-a
            --path:.
        "#]],
    );
}

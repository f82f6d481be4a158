//! Finding Nim. The programs here are empty files, since discovery runs none.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use expect_test::{Expect, expect};
use serde_json::{Value, json};

use crate::fixture::Fixture;

fn program(fixture: &Fixture, path: &str) {
    fixture.write(path, "");
    fs::set_permissions(fixture.path(path), Permissions::from_mode(0o755)).unwrap();
}

fn install(fixture: &Fixture, prefix: &str, library: &str, [major, minor, patch]: [u32; 3]) {
    for name in ["nim", "nimsuggest"] {
        program(fixture, &format!("{prefix}/bin/{name}"));
    }
    let constants = [("Major", major), ("Minor", minor), ("Patch", patch)];
    let lines =
        constants.map(|(name, number)| format!("  Nim{name}* {{.intdefine.}}: int = {number}\n"));
    fixture.write(&format!("{prefix}/{library}/system.nim"), &format!("const\n{}", lines.concat()));
}

fn with_path(fixture: &mut Fixture, directories: &[&str], settings: Value) {
    let path =
        std::env::join_paths(directories.iter().map(|it| fixture.top.join("ws").join(it))).unwrap();
    fixture.environment = fixture.environment.clone().with("PATH", path);
    fixture.reopen(&[""], settings);
}

fn check(fixture: &Fixture, expected: Expect) {
    let text = match &fixture.root("a.nim").toolchain {
        Ok(it) => {
            let nimsuggest =
                it.require_nimsuggest().map_or_else(|it| it.to_string(), |it| fixture.show(it));
            let version = it.version.as_ref().map(ToString::to_string);
            format!(
                "{} {nimsuggest} {} {version:?}",
                it.nim.display(),
                fixture.show_all(&it.library)
            )
        }
        Err(missing) => missing.to_string(),
    };
    expected.assert_eq(&fixture.show(text));
}

#[test]
fn what_is_missing_is_named_until_it_is_installed() {
    let mut fixture = Fixture::new("#- ../usr/bin/nim");
    with_path(&mut fixture, &["../usr/bin"], Value::Null);
    check(
        &fixture,
        expect![
            "cannot find `nim` and `nimsuggest` on PATH, through choosenim or in ~/.nimble/bin: install Nim from https://nim-lang.org/install.html, or set `nimsuggestPath`"
        ],
    );
    program(&fixture, "../usr/bin/nim");
    check(
        &fixture,
        expect![
            "../usr/bin/nim cannot find `nimsuggest` beside ../usr/bin/nim or on PATH: install Nim from https://nim-lang.org/install.html, or set `nimsuggestPath`  None"
        ],
    );
    install(&fixture, "../usr", "lib/nim/lib", [1, 6, 10]);
    check(
        &fixture,
        expect![r#"../usr/bin/nim ../usr/bin/nimsuggest ../usr/lib/nim/lib Some("1.6.10")"#],
    );
    assert_eq!(fixture.show_all(&fixture.root("a.nim").arguments), "--lib:../usr/lib/nim/lib");
}

#[test]
fn symlinks_are_resolved_unless_they_lead_to_a_shim() {
    let mut fixture = Fixture::new("");
    install(&fixture, "../two", "lib", [2, 2, 6]);
    install(&fixture, "../one", "lib", [1, 6, 0]);
    fixture.link("../bin/nim", "../two/bin/nim");
    with_path(&mut fixture, &["../bin", "../one/bin"], Value::Null);
    check(&fixture, expect![[r#"../two/bin/nim ../two/bin/nimsuggest ../two/lib Some("2.2.6")"#]]);
    let before = fixture.root("a.nim").fingerprint;
    fs::write(fixture.path("../two/bin/nimsuggest"), "rebuilt").unwrap();
    assert_ne!(fixture.root("a.nim").fingerprint, before);

    program(&fixture, "../tools/manager");
    fixture.link("../bin/nim", "../tools/manager");
    fixture.link("../bin/nimsuggest", "../tools/manager");
    check(&fixture, expect![[r#"../bin/nim ../bin/nimsuggest ../one/lib Some("1.6.0")"#]]);
    assert!(fixture.root("a.nim").toolchain.as_ref().unwrap().is_wrapper);
}

#[test]
fn a_wrapper_script_is_kept_and_only_a_certain_library_is_passed_on() {
    let mut fixture = Fixture::new("");
    install(&fixture, "../my nim", "lib", [2, 2, 6]);
    install(&fixture, "../usr", "lib", [1, 6, 0]);
    program(&fixture, "../bin/nim");
    with_path(&mut fixture, &["../bin", "../usr/bin"], Value::Null);
    fixture.write("../bin/nim", "#!/bin/sh\n$SOMEWHERE/nim \"$@\"");
    check(&fixture, expect![[r#"../bin/nim ../usr/bin/nimsuggest ../usr/lib Some("1.6.0")"#]]);
    assert_eq!(fixture.show_all(&fixture.root("a.nim").arguments), "");
    fixture
        .write("../bin/nim", &format!("#!/bin/sh\n{:?} \"$@\"", fixture.path("../my nim/bin/nim")));
    check(
        &fixture,
        expect![[r#"../bin/nim ../my nim/bin/nimsuggest ../my nim/lib Some("2.2.6")"#]],
    );
}

#[test]
fn choosenims_selection_is_followed_on_and_off_the_path() {
    let mut fixture = Fixture::new("");
    let select = |fixture: &Fixture, name: &str, version| {
        let prefix = format!("../home/.choosenim/toolchains/{name}");
        install(fixture, &prefix, "lib", version);
        fixture.write("../home/.choosenim/current", fixture.path(prefix).to_str().unwrap());
    };
    program(&fixture, "../home/.nimble/bin/nim");
    program(&fixture, "../home/.nimble/bin/nimsuggest");
    select(&fixture, "nim-2.0.8", [2, 0, 8]);
    with_path(&mut fixture, &["../home/.nimble/bin"], Value::Null);
    check(
        &fixture,
        expect![[
            r#"../home/.choosenim/toolchains/nim-2.0.8/bin/nim ../home/.choosenim/toolchains/nim-2.0.8/bin/nimsuggest ../home/.choosenim/toolchains/nim-2.0.8/lib Some("2.0.8")"#
        ]],
    );
    select(&fixture, "nim-1.6.2", [1, 6, 2]);
    check(
        &fixture,
        expect![[
            r#"../home/.choosenim/toolchains/nim-1.6.2/bin/nim ../home/.choosenim/toolchains/nim-1.6.2/bin/nimsuggest ../home/.choosenim/toolchains/nim-1.6.2/lib Some("1.6.2")"#
        ]],
    );
    with_path(&mut fixture, &[], Value::Null);
    check(
        &fixture,
        expect![[
            r#"../home/.choosenim/toolchains/nim-1.6.2/bin/nim ../home/.choosenim/toolchains/nim-1.6.2/bin/nimsuggest ../home/.choosenim/toolchains/nim-1.6.2/lib Some("1.6.2")"#
        ]],
    );
}

#[test]
fn a_package_picks_among_installed_versions_but_cannot_supply_one() {
    let mut fixture = Fixture::new("#- a.nimble\nrequires \"nim >= 2.0\"");
    install(&fixture, "../usr", "lib", [2, 0, 0]);
    install(&fixture, "../home/.nimble/pkgs2/nim-2.2.4-abc", "lib", [2, 2, 4]);
    install(&fixture, "../home/.nimble/nimbinaries/nim-2.2.2", "lib", [2, 2, 2]);
    install(&fixture, "nimbledeps/pkgs2/nim-2.4.0-abc", "lib", [2, 4, 0]);
    with_path(&mut fixture, &["../usr/bin"], Value::Null);
    let version =
        || fixture.root("a.nim").toolchain.as_ref().unwrap().version.clone().unwrap().to_string();
    assert_eq!(version(), "2.0.0");
    fixture.write("a.nimble", "requires \"nim >= 2.2\"");
    assert_eq!(version(), "2.2.4");
    for (pinned, chosen) in [("2.2.2", "2.2.2"), ("2.4.0", "2.2.4"), ("../../ws", "2.2.4")] {
        fixture
            .write("nimble.lock", &json!({"packages": {"nim": {"version": pinned}}}).to_string());
        assert_eq!(version(), chosen);
    }
}

#[test]
fn the_setting_wins_and_a_bad_one_is_named() {
    let mut fixture = Fixture::new("");
    install(&fixture, "../usr", "lib", [2, 0, 0]);
    install(&fixture, "../home/nim", "lib", [2, 2, 0]);
    install(&fixture, "local", "lib", [2, 4, 0]);
    for (settings, expected) in [
        (
            json!({"nimsuggestPath": "~/nim/bin/nimsuggest"}),
            expect![[
                r#"../home/nim/bin/nim ../home/nim/bin/nimsuggest ../home/nim/lib Some("2.2.0")"#
            ]],
        ),
        (
            json!({"nimsuggestPath": "~/typo"}),
            expect![
                "`nimsuggestPath` is ~/typo, which is not a program: correct it, or remove it to use the Nim on PATH"
            ],
        ),
        (
            json!({"nimsuggestPath": "local/bin/nimsuggest"}),
            expect![
                "`nimsuggestPath` is local/bin/nimsuggest, which would let the project supply the program: make it absolute, or set `trust`"
            ],
        ),
        (
            json!({"nimsuggestPath": "local/bin", "trust": true}),
            expect![[r#"local/bin/nim local/bin/nimsuggest local/lib Some("2.4.0")"#]],
        ),
    ] {
        with_path(&mut fixture, &["../usr/bin"], settings);
        check(&fixture, expected);
    }
}

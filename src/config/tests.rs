use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::*;

fn resolve(checked_in: Option<&str>, client: Value) -> (Settings, Vec<Problem>) {
    Settings::resolve(Layers { checked_in, client: &client, flags: Flags::default() })
}

/// Shows the settings that differ from their defaults, then the problems.
fn check(checked_in: Option<&str>, client: Value, expected: Expect) {
    let (settings, problems) = resolve(checked_in, client);
    let defaults: Vec<_> = Settings::default().entries().collect();
    let changed = settings.entries().filter(|entry| !defaults.contains(entry));
    let changed = changed.map(|(name, value)| format!("{name} = {value}\n"));
    let problems = problems.iter().map(|problem| format!("{problem}\n"));
    expected.assert_eq(&changed.chain(problems).collect::<String>());
}

#[test]
fn ways_of_saying_nothing_give_the_defaults() {
    for client in [
        json!(null),
        json!([null]),
        json!({}),
        json!({"nim": null}),
        json!({"nim": []}),
        json!({"nimsuggestPath": "nimsuggest", "timeout": null, "projectMapping": {}}),
        json!({"nim": {"project": [], "provider": "lsp", "lsp": {"path": ""}, "inlayHints": []}}),
    ] {
        assert_eq!(resolve(Some(" \n"), client.clone()), Default::default(), "{client}");
    }
}

#[test]
fn every_shape_means_the_same() {
    let mut expected = Settings { check_on_save: false, ..Settings::default() };
    expected.inlay_hints.types = false;
    let flat = json!({"checkOnSave": false, "inlayHints": {"typeHints": {"enable": false}}});
    for client in [
        json!({"nim": flat}),
        json!([flat]),
        json!([{"checkOnSave": true}, {"nim": flat}]),
        json!({"nim.checkOnSave": false, "nim.inlayHints.typeHints.enable": false}),
        json!({"nim": {"checkOnSave": false, "inlayHints.typeHints": {"enable": false}}}),
        json!({"checkOnSave": false, "inlayHints": {"typeHints": false}}),
        flat,
    ] {
        assert_eq!(resolve(None, client.clone()), (expected.clone(), vec![]), "{client}");
    }
}

#[test]
fn every_setting_can_be_set_and_read_back() {
    let other = |(name, default): (&str, Value)| {
        let value = match (name, default) {
            ("projectMapping", _) => json!([{"projectFile": "a.nim", "fileRegex": "a"}]),
            ("workingDirectoryMapping", _) => json!([{"projectFile": "a.nim", "directory": "d"}]),
            ("roots", _) => json!([{"file": "a.nim", "backend": "js", "defines": ["x=1"]}]),
            ("exclude", _) => json!(["vendor/"]),
            ("formatter", _) => json!("nph"),
            ("notificationVerbosity", _) => json!("none"),
            (_, Value::Bool(on)) => json!(!on),
            (_, Value::Number(_)) => json!(7),
            _ => json!("text"),
        };
        (name.to_owned(), value)
    };
    for (name, value) in Settings::default().entries().map(other) {
        let (settings, problems) = resolve(None, json!({&name: value}));
        assert_eq!(problems, []);
        let defaults: Vec<_> = Settings::default().entries().collect();
        let changed: Vec<_> = settings.entries().filter(|it| !defaults.contains(it)).collect();
        assert_eq!(changed, [(name.as_str(), value)]);
    }
}

#[test]
fn a_bad_value_is_named_once_and_the_rest_applies() {
    let client = json!({
        "checkOnSave": "yes",
        "exclude": ["ok", "a{b", 3],
        "formatter": "black",
        "inlayHints": {"typeHints": 1, "parameterHints": false},
        "maxNimsuggestProcesses": 2.0,
        "nimsuggestIdleTimeout": -1,
        "nimsuggest_path": "/opt/nimsuggest",
        "projectMapping": [{"projectFile": "a.nim", "fileRegex": "("}, {"fileRegex": "b"}],
        "roots": [{"file": "a.nim", "backend": "rust"}, {"file": "b.nim"}],
        "timeout": 0,
    });
    check(
        None,
        json!([client, client]),
        expect![[r#"
        roots = [{"backend":null,"defines":[],"file":"b.nim"}]
        exclude = ["ok"]
        maxNimsuggestProcesses = 2
        inlayHints.parameterHints.enable = false
        ignoring `checkOnSave` = "yes" in the editor's settings: expected a boolean
        ignoring `exclude` = "a{b" in the editor's settings: error parsing glob 'a{b': unclosed alternate group; missing '}' (maybe escape '{' with '[{]'?)
        ignoring `exclude` = 3 in the editor's settings: expected a string
        ignoring `formatter` = "black" in the editor's settings: expected one of `auto`, `nph`, `nimpretty`
        ignoring `inlayHints.typeHints` = 1 in the editor's settings: expected an object
        ignoring `nimsuggestIdleTimeout` = -1 in the editor's settings: expected a whole number, 0 or more
        ignoring `nimsuggest_path` = "/opt/nimsuggest" in the editor's settings: did you mean `nimsuggestPath`?
        ignoring `projectMapping` = {"fileRegex":"(","projectFile":"a.nim"} in the editor's settings: bad fileRegex: Parsing error at position 1: Opening parenthesis without closing parenthesis
        ignoring `projectMapping` = {"fileRegex":"b"} in the editor's settings: missing field `projectFile`
        ignoring `roots` = {"backend":"rust","file":"a.nim"} in the editor's settings: unknown variant `rust`, expected one of `c`, `cpp`, `objc`, `js`
        ignoring `timeout` = 0 in the editor's settings: expected a whole number of milliseconds, 1 or more
    "#]],
    );
}

#[test]
fn vs_codes_defaults_do_not_override_the_checked_in_file() {
    check(
        Some("\u{feff}{\"formatOnSave\": true, \"maxNimsuggestProcesses\": 3, \"timeout\": 9}\r\n"),
        json!({"nim": {
            "formatOnSave": false,
            "maxNimsuggestProcesses": 2,
            "inlayHints": {"exceptionHints": {"hintStringLeft": "🔔"}},
        }}),
        expect![[r#"
            timeout = 9
            maxNimsuggestProcesses = 2
            formatOnSave = true
            inlayHints.exceptionHints.hintStringLeft = "🔔"
        "#]],
    );
}

#[test]
fn a_project_cannot_choose_programs_or_grant_itself_trust() {
    let file = r#"{"nim": {"trust": true}, "nimsuggestPath": "x", "nimExpandArc": true, "q": 1}"#;
    check(
        Some(file),
        json!(null),
        expect![[r#"
        ignoring `trust` = true in nimlangserver.json: only you can set this, not a project
        ignoring `nimExpandArc` = true in nimlangserver.json: only you can set this, not a project
        ignoring `nimsuggestPath` = "x" in nimlangserver.json: only you can set this, not a project
        ignoring `q` = 1 in nimlangserver.json: there is no such setting
    "#]],
    );
    let flags = Flags { trust: true };
    let client = &json!({"trust": false});
    assert!(Settings::resolve(Layers { checked_in: None, client, flags }).0.trust);
}

#[test]
fn the_checked_in_file_may_have_comments_and_trailing_commas() {
    check(
        Some("// Für alle\r\n{\"exclude\": [\"a//b\",], /* slow */ \"useNimCheck\": true,}"),
        json!(null),
        expect![[r#"
        exclude = ["a//b"]
        useNimCheck = true
    "#]],
    );
}

#[test]
fn a_broken_source_is_named_and_the_other_applies() {
    check(
        Some("{\"timeout\": }"),
        json!({"useNimCheck": true}),
        expect![[r#"
        useNimCheck = true
        ignoring nimlangserver.json: expected value at line 1 column 13
    "#]],
    );
    check(
        Some("{\"useNimCheck\": true}"),
        json!("nim"),
        expect![[r#"
        useNimCheck = true
        ignoring the editor's settings: expected an object, not "nim"
    "#]],
    );
}

#[test]
fn a_mapping_matches_anywhere_and_substitutes_groups() {
    let mapping = json!([{"fileRegex": r"(\w+)\.inim", "projectFile": "src/$1_main.nim"}]);
    let (settings, _) = resolve(None, json!({"projectMapping": mapping}));
    let project = |path| settings.project_mapping[0].project_for(path);
    assert_eq!(project("parts/door.inim").as_deref(), Some("src/door_main.nim"));
    assert_eq!(project("parts/door.nim"), None);
}

//! Formatting on request and on save.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::Project;

fn params(editor: &Editor) -> Value {
    let mut params = editor.document("main.nim");
    params["options"] = json!({ "tabSize": 2, "insertSpaces": true });
    params["reason"] = 1.into();
    params
}

/// The text with each removal in `[]` and each insertion in `«»`.
fn edited(editor: &mut Editor, method: &str) -> String {
    let edits = editor.request(&format!("textDocument/{method}"), params(editor));
    let (original, mut text) = (editor.text("main.nim"), editor.text("main.nim"));
    for edit in edits.as_array().unwrap().iter().rev() {
        let [start, end] = ["start", "end"].map(|it| editor.offset(&original, &edit["range"][it]));
        let shown = format!("[{}]«{}»", &original[start..end], edit["newText"].as_str().unwrap());
        text.replace_range(start..end, &shown.replace("[]", "").replace("«»", ""));
    }
    text
}

fn start(setup: Setup, mut settings: Value, text: &str) -> Editor {
    settings["autoCheckFile"] = false.into();
    settings["autoCheckProject"] = false.into();
    let mut editor = setup.settings(settings).start();
    editor.open_with("main.nim", text);
    editor
}

#[test]
fn the_buffer_gets_the_smallest_edits_and_keeps_its_line_ends() {
    let project = Project::named("f# 50% notes", "echo 0\n");
    let text = "let s = \"😀\"\r\nlet t = \"😀\"  & s\r\necho  t";
    let mut editor = start(Setup::new(&project), json!({ "formatter": "nimpretty" }), text);
    assert_eq!(
        edited(&mut editor, "formatting"),
        "let s = \"😀\"\r\nlet t = \"😀\" [ ]& s\r\necho [ t]«t\r\n»"
    );
    assert_eq!(project.read("main.nim"), "echo 0\n");

    assert_eq!(edited(&mut editor, "willSaveWaitUntil"), text);
    editor.configure(json!({ "formatter": "nimpretty", "formatOnSave": true }));
    editor.set_text("main.nim", "echo  1\n");
    assert_eq!(edited(&mut editor, "willSaveWaitUntil"), "echo [ ]1\n");
}

#[test]
fn a_failure_leaves_the_text_alone_and_says_why() {
    let project = Project::new("echo 0\n");
    let text = "let  a = (1\nproc\n";
    let settings = json!({ "formatter": "nimpretty", "formatOnSave": true });
    let mut editor = start(Setup::new(&project), settings, text);
    let error = editor.error("textDocument/formatting", params(&editor));
    let cause = "nimpretty cannot format main.nim: main.nim(2, 5) Error: expected: ')'";
    assert!(error["message"].as_str().unwrap().starts_with(cause), "{error}");
    assert_eq!(edited(&mut editor, "willSaveWaitUntil"), text);
    assert!(editor.messages().iter().any(|it| it.contains(cause)), "{:?}", editor.messages());
}

#[cfg(unix)]
mod without_nim {
    use super::*;

    #[test]
    fn nph_is_used_where_installed_and_demanded_where_named() {
        let project = Project::new("echo 0\n");
        let path = project.program("nph", r##"echo "# nph" >> "$1""##);
        let settings = json!({ "formatOnSave": true });
        let mut editor = start(Setup::new(&project).path(path), settings, "echo  1\n");
        assert_eq!(edited(&mut editor, "formatting"), "echo  1\n«# nph\n»");

        project.write(".nph.toml", "extend-exclude = ['^main']\n");
        assert_eq!(edited(&mut editor, "willSaveWaitUntil"), "echo  1\n");

        project.program("nph", r#": > "$1""#);
        let error = editor.error("textDocument/formatting", params(&editor));
        assert_eq!(error["message"], "nph cannot format main.nim: it left no text");

        let mut without = start(Setup::new(&project).path(""), json!({}), "echo  1\n");
        let error = without.error("textDocument/formatting", params(&without));
        assert!(error["message"].as_str().unwrap().contains(".nph.toml asks for nph"), "{error}");
    }
}

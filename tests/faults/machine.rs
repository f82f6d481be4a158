//! The workspace and the temporary directory change under a running server.

use std::fs;

use serde_json::json;

use crate::editor::{Editor, Setup};
use crate::support::Project;
use crate::{MAIN, NONE, assert_told_once};

const USER: &str = "import lib\nlet value = [width][0]\necho value\n";

#[test]
fn a_workspace_that_is_deleted_or_checked_out_anew_needs_no_restart() {
    let project = Project::new(&format!("#- main.nim\n{USER}#- lib.nim\nconst width* = 1"));
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
    editor.settle();

    fs::remove_dir_all(&project.root).unwrap();
    assert_ne!(editor.hover(MAIN, "let $0value"), "let value: int");
    editor.notify("textDocument/didSave", editor.document(MAIN));
    editor.settle();

    for number in 0..2000 {
        project.write(&format!("d{}/m{number}.nim", number % 40), &format!("const c{number}* = 1"));
    }
    project.write(MAIN, USER);
    project.write("lib.nim", "const width* = 'a'\nlet broken: int = true\n");
    // With no word from the client.
    let lib = json!(editor.uri("lib.nim"));
    editor.wait_for(0, |it| it["params"]["uri"] == lib && it.to_string().contains("mismatch"));
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: char");
    assert_eq!(editor.errors(MAIN), NONE);
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "c1999" }))[0]["name"], "c1999");
}

#[test]
fn a_temporary_directory_that_is_unusable_swept_or_full_is_named_once_and_not_fatal() {
    let project = Project::new("let value = [1][0]\n");
    let temp = project.beside("temp");
    // Taking away the right to write would not stop root.
    fs::remove_dir(&temp).unwrap();
    fs::write(&temp, "").unwrap();
    // To a process that ignores the signal, a limit on the size of files is a full disk.
    let command = crate::prepared(&project, "trap '' XFSZ; ulimit -f 16");
    let mut editor = Setup { command, ..Setup::new(&project) }.start();
    editor.open(MAIN);
    let hover = |editor: &mut Editor, literal: &str, padding: usize| {
        editor.set_text(MAIN, &format!("let value = [{literal}][0]\n#{}", " ".repeat(padding)));
        editor.hover(MAIN, "let $0value")
    };
    assert_eq!(hover(&mut editor, "2", 0), "let value = [2][0]");
    editor.settle();
    assert_told_once(&editor, "cannot write to the temporary directory");

    fs::remove_file(&temp).unwrap();
    fs::create_dir(&temp).unwrap();
    assert_eq!(hover(&mut editor, "'a'", 0), "let value: char");
    editor.settle();
    temp.read_dir().unwrap().for_each(|entry| fs::remove_dir_all(entry.unwrap().path()).unwrap());
    assert_eq!(hover(&mut editor, "true", 0), "let value: bool");

    for literal in ["3", "4"] {
        assert_eq!(hover(&mut editor, literal, 20_000), format!("let value = [{literal}][0]"));
        editor.settle();
    }
    assert_told_once(&editor, "file too large");
    assert_eq!(hover(&mut editor, "not true", 0), "let value: bool");
}

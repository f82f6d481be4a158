//! Ordinary sessions that have broken other servers for Nim.

use serde_json::json;

use crate::editor::Setup;
use crate::support::{Project, descendants, eventually, is_alive};

const MAIN: &str = "main.nim";

#[test]
fn quitting_during_the_first_compile_leaves_nothing_behind_a_launcher() {
    let project = Project::new("let value = 1\n");
    let launcher = "sleep 600 &\nwait";
    project.program("nimsuggest", launcher);
    let mut editor = Setup::new(&project).path(project.program("nim", launcher)).start();
    editor.open(MAIN);
    let hover = editor.send("textDocument/hover", editor.at(MAIN, "$0value"));
    let mut children = Vec::new();
    eventually("the compiler has started", || {
        editor.status();
        children = descendants(editor.pid());
        ["nimsuggest", "sleep"].iter().all(|name| children.iter().any(|child| child.1 == *name))
    });
    editor.request("shutdown", json!(null));
    assert_eq!(editor.reply(&hover)["error"]["code"], -32800);
    editor.notify("exit", json!(null));
    assert!(editor.exit_status().success());
    eventually("the children are gone", || children.iter().all(|child| !is_alive(child.0)));
}

#[test]
fn a_javascript_package_is_served_after_a_pause_in_open_and_closed_files() {
    let project = Project::new(
        r#"
#- main.nimble
backend = "js"
bin = @["main"]
#- main.nim
import sounds
let value = 1
beep(value)
#- sounds.nim
proc beep*(times: int) {.importjs: "beep(#)".}
"#,
    );
    let mut editor = Setup::new(&project).settings(json!({ "nimsuggestIdleTimeout": 200 })).start();
    editor.open(MAIN);
    let (uri, text) = (editor.uri("sounds.nim"), editor.text("sounds.nim"));
    let document = json!({ "uri": uri, "version": 1, "text": text, "unknown": 1 });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document, "unknown": 1 }));
    editor.assert_never_had_errors("sounds.nim");
    editor.assert_never_had_errors(MAIN);
    editor.close("sounds.nim");
    editor.status_when(|status| status["nimsuggestInstances"] == json!([]));

    for file in [MAIN, "sounds.nim"] {
        assert_ne!(editor.actions_at_start(file, json!(null)).len(), 0);
    }
    assert_eq!(editor.hover(MAIN, "let $0value"), "let value: int");
    let help = editor.request("textDocument/signatureHelp", editor.at(MAIN, "beep($0"));
    assert_eq!(help["signatures"][0]["parameters"][0]["label"], "times: int");
    assert_eq!(editor.messages(), [""; 0]);
}

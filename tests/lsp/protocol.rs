//! Every request gets one reply, whatever the client sends; and positions mean the same both ways.

use serde_json::{Value, json};

use crate::editor::{Editor, Setup};
use crate::support::Project;

const MAIN: &str = "main.nim";
const HOVER: &str = "textDocument/hover";

#[test]
fn positions_count_in_the_negotiated_encoding() {
    let project = Project::new("let größe😀 = \"😀é\"; let n = größe😀.len\r\necho \"😀\", n");
    for (offered, chosen) in
        [(json!(["utf-8"]), "utf-8"), (json!(["x", "utf-32"]), "utf-32"), (Value::Null, "utf-16")]
    {
        let mut editor =
            Setup::new(&project).capability("general.positionEncodings", offered).start();
        assert_eq!(editor.capabilities["positionEncoding"], chosen);
        editor.open(MAIN);
        editor.replace(MAIN, ".len", ".len > 0");
        assert_eq!(editor.hover(MAIN, ", $0n"), "let n: bool");
        assert_eq!(editor.definition(MAIN, ", $0n"), "main.nim:1 n");
        assert_eq!(editor.definition(MAIN, "😀.$0len"), "system.nim len");
        editor.replace(MAIN, ", n", ", näh");
        let error = editor
            .diagnostics(MAIN)
            .into_iter()
            .find(|it| it.to_string().contains("undeclared"))
            .unwrap();
        assert_eq!(editor.slice(&editor.text(MAIN), &error["range"]), "näh");
    }
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let project = Project::new("");
    project.write("lib.nim", "\u{feff}proc f*(x: char) = discard\r\nproc f*(x: int) = discard\r\n");
    project.write(MAIN, "\u{feff}import lib; f('a'); let a = 'a'");
    let mut editor = Editor::start(&project, &[MAIN]);
    assert_eq!(editor.hover(MAIN, "; $0f("), "proc f*(x: char)");
    assert_eq!(editor.hover(MAIN, "let $0a"), "let a: char");
    assert_eq!(editor.definition(MAIN, "; $0f("), "lib.nim:1 f");
}

#[test]
fn each_request_sees_the_edits_before_it() {
    let project = Project::new("let value = 1\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    for (literal, name) in
        [("'a'", "char"), ("true", "bool"), ("\"a\"", "string")].into_iter().cycle().take(30)
    {
        editor.set_text(MAIN, &format!("let value = {literal}\n"));
        assert_eq!(editor.hover(MAIN, "$0value"), format!("let value: {name}"));
    }
    let changes = [((0, 4), (0, 9), "first"), ((0, 12), (99, 0), "1\nlet second = first")];
    let changes = changes.map(|(start, end, text)| {
        let [start, end] =
            [start, end].map(|(line, character)| json!({ "line": line, "character": character }));
        json!({ "range": { "start": start, "end": end }, "text": text })
    });
    let document = json!({ "uri": editor.uri(MAIN), "version": 99 });
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": changes }),
    );
    let at = json!({ "textDocument": document, "position": { "line": 1, "character": 5 } });
    assert!(editor.request(HOVER, at).to_string().contains("let second: int"));
}

#[test]
fn compiling_shows_progress_and_tracing_can_be_turned_on() {
    let project = Project::new("let value = 1\n");
    let mut editor = Editor::start(&project, &[MAIN]);
    editor.hover(MAIN, "$0value");
    editor.wait_for(0, |message| message["params"]["value"]["kind"] == "end");
    let progress = editor.received("$/progress");
    assert_eq!(
        progress[0]["value"],
        json!({ "kind": "begin", "title": "Compiling", "message": "main.nim" })
    );
    assert_eq!(editor.received("window/workDoneProgress/create")[0]["token"], progress[1]["token"]);

    assert_eq!(editor.received("$/logTrace").len(), 0);
    editor.notify("$/setTrace", json!({ "value": "messages" }));
    editor.hover(MAIN, "$0value");
    let trace = editor.wait_for(0, |message| message["method"] == "$/logTrace");
    assert!(trace["params"]["message"].as_str().unwrap().starts_with(HOVER));
}

#[test]
fn status_and_tasks_have_what_vs_code_reads() {
    let project = Project::sample("shop");
    let mut editor = Editor::start(&project, &[]);
    let tasks = editor.request("extension/tasks", Value::Null);
    assert_eq!(tasks, json!([{ "name": "receipt", "description": "Print a sample receipt" }]));
    let first = editor.wait_for(0, |message| message["method"] == "extension/statusUpdate");
    for list in [
        "openFiles",
        "extensionCapabilities",
        "nimsuggestInstances",
        "pendingRequests",
        "projectErrors",
    ] {
        assert!(first["params"][list].is_array(), "{list}");
    }
    // Entry points start with no file open.
    editor.status_when(|status| status["nimsuggestInstances"][1]["pid"].is_number());
    editor.open("src/till.nim");
    editor.settle();
    let status = editor.status();
    let till = &status["nimsuggestInstances"][1];
    assert_eq!(status["version"], "2.0.0");
    assert_eq!(status["openFiles"], json!([project.path("src/till.nim")]));
    assert_eq!(till["projectFile"], json!(project.path("src/till.nim")));
    assert_eq!(till["openFiles"], json!([editor.uri("src/till.nim")]));
    assert!(till["version"].as_str().unwrap().starts_with("Nim Compiler Version "));
    assert_eq!(till["fastPath"], till["slowReason"].is_null());
}

#[test]
fn odd_folder_names_work_and_come_back_encoded_once() {
    let fixture = "#- shapes.nim\nproc area*(): int = 1\nproc area*(x: int): int = x\n#- app.nim\nimport shapes\necho area()";
    let project = Project::named("f# 50% 'n;o:t,e$ (1, 2) größe", fixture);
    let mut editor = Editor::start(&project, &["shapes.nim", "app.nim"]);
    assert_eq!(editor.definition("app.nim", "$0area"), "shapes.nim:1 area");
    editor.replace("shapes.nim", "(): int = 1", "(): char = 'a'");
    editor.replace("app.nim", "echo area()", "let size: char = area()\necho size");
    assert_eq!(editor.hover("app.nim", "$0area"), "proc area*(): char");
    editor.close("app.nim");
    editor.open_with("app.nim", "import shapes\nlet size: char = area()\necho size\n");
    assert_eq!(editor.errors("app.nim"), [""; 0]);
    editor.close("shapes.nim");
    assert_eq!(editor.definition("app.nim", "$0shapes"), "shapes.nim:1");
    assert_eq!(editor.errors("app.nim").len(), 1);
}

#[cfg(unix)]
#[test]
fn paths_go_back_through_the_editors_symlink() {
    let project = Project::new(
        "#- lib/a.nim\nproc f*(x: int) = discard\nproc f*(x: char) = nope\n#- main.nim\nimport lib/a\nf(1)",
    );
    let link = project.beside("link");
    std::os::unix::fs::symlink(&project.root, &link).unwrap();
    let mut setup = Setup::new(&project);
    setup.initialize["rootUri"] = json!(lsp_types::Url::from_directory_path(&link).unwrap());
    let mut editor = Setup { root: link, ..setup }.start();
    editor.open(MAIN);
    assert_eq!(editor.definition(MAIN, "$0f(1)"), "lib/a.nim:1 f");
    assert_eq!(editor.errors("lib/a.nim"), ["2: undeclared identifier: 'nope'"]);
}

mod without_nim {
    use super::*;

    #[test]
    fn bad_messages_get_their_errors_and_the_server_goes_on() {
        let project = Project::new("proc greet() = discard\ngreet()\n");
        let mut editor = Setup::new(&project).without_nim().start();
        editor.open(MAIN);
        for (text, code) in [("{oops", -32700), ("[1]", -32600), ("42", -32600)] {
            editor.wire.send_text(text);
            assert_eq!(editor.reply(&Value::Null)["error"]["code"], code, "{text}");
        }
        assert_eq!(editor.error("nim/unheardOf", json!({}))["code"], -32601);
        assert_eq!(editor.error(HOVER, json!({ "position": "here" }))["code"], -32602);
        assert_eq!(editor.error("initialize", json!({}))["code"], -32600);
        editor.notify("textDocument/didChange", json!(7));
        editor.notify("$/unheardOf", json!({}));

        let at = |uri: &str, line: u32| json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": 4000 } });
        let missing = editor.error(HOVER, at(editor.uri("missing.nim").as_str(), 0));
        assert!(missing["message"].as_str().unwrap().contains("missing.nim"), "{missing}");
        assert_eq!(editor.request(HOVER, at("git:/main.nim?HEAD", 0)), Value::Null);
        for method in ["hover", "definition", "declaration", "typeDefinition", "signatureHelp"] {
            let beyond = at(editor.uri(MAIN).as_str(), u32::MAX >> 1);
            assert_eq!(editor.request(&format!("textDocument/{method}"), beyond), Value::Null);
        }
        for id in [json!("a1"), json!("7"), json!(0), json!(1_u64 << 40)] {
            editor.wire.send(
            json!({ "id": id, "method": HOVER, "params": editor.at(MAIN, "\n$0greet"), "more": 1 }),
        );
            assert!(editor.reply(&id)["result"].to_string().contains("proc greet()"));
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_waiting_request_ends_at_once_when_cancelled_or_overtaken() {
        let project = Project::new("let value = 1\nproc known() = discard\n");
        let mut editor =
            Setup::new(&project).path(project.program("nimsuggest", "exec sleep 600")).start();
        project.program("nim", "exec sleep 600");
        editor.open(MAIN);
        let [cancelled, overtaken, last] =
            [(); 3].map(|()| editor.send(HOVER, editor.at(MAIN, "$0value")));
        assert_eq!(editor.hover(MAIN, "$0known"), "proc known()");
        editor.notify("$/cancelRequest", json!({ "id": cancelled }));
        editor.notify("$/cancelRequest", json!({ "id": cancelled }));
        assert_eq!(editor.reply(&cancelled)["error"]["code"], -32800);
        editor.replace(MAIN, "1", "2");
        for id in [overtaken, last] {
            assert_eq!(editor.reply(&id)["error"]["code"], -32801);
        }
        let unfinished = editor.send(HOVER, editor.at(MAIN, "$0value"));
        editor.request("shutdown", Value::Null);
        assert_eq!(editor.reply(&unfinished)["error"]["code"], -32800);
        assert_eq!(editor.error(HOVER, json!({}))["code"], -32600);
        editor.notify("exit", Value::Null);
        assert!(editor.exit_status().success());
    }
}

//! A client that breaks the protocol, floods it, or falls silent.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{outline, setup};
use crate::editor::{Editor, Setup};
use crate::support::{Project, eventually};
use crate::{MAIN, assert_has, assert_told_once};

const OUTLINE: &str = "textDocument/documentSymbol";

fn change(editor: &mut Editor, file: &str, from: [u32; 2], to: [u32; 2], text: &str) {
    let [start, end] =
        [from, to].map(|[line, column]| json!({ "line": line, "character": column }));
    let changes = json!([{ "range": { "start": start, "end": end }, "text": text }]);
    let document = json!({ "uri": editor.uri(file), "version": 2 });
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": changes }),
    );
}

#[test]
fn a_broken_frame_gets_an_error_and_a_cut_one_ends_the_session_cleanly() {
    let project = Project::new("let first = 1\n");
    let mut editor = setup(&project).start();
    for frame in [&b"Content-Length: many\r\n\r\n{}"[..], b"Host: x\r\n\r\n{}", b"\xff\x00\r\n"] {
        editor.wire.send_bytes(frame);
        assert_eq!(editor.reply(&Value::Null)["error"]["code"], -32700);
        assert_eq!(outline(&mut editor, MAIN), ["first"]);
    }
    editor.wire.send_bytes(b"Content-Length: 100\r\n\r\n{\"id\":");
    editor.wire.close();
    assert_has(editor.reply(&Value::Null), "in the middle of a message");
    assert!(editor.exit_status().success());
}

#[test]
fn a_flood_of_requests_cancellations_and_edits_gets_one_reply_each() {
    let project = Project::new("let first = 1\n");
    let mut editor = setup(&project).start();
    editor.open(MAIN);
    let mut ids = Vec::new();
    for round in 0..3000 {
        let hover = editor.send("textDocument/hover", editor.at(MAIN, "$0first"));
        ids.extend([hover.clone(), editor.send(OUTLINE, editor.document(MAIN))]);
        match round % 3 {
            0 => editor.notify("$/cancelRequest", json!({ "id": hover })),
            1 => editor.set_text(MAIN, &format!("let first = {round}\n")),
            _ => editor.notify("$/cancelRequest", json!({ "id": "unknown" })),
        }
    }
    // Leaving checks that no other reply has come.
    for id in ids {
        let code = editor.reply(&id)["error"]["code"].as_i64();
        std::assert_matches!(code, None | Some(-32800 | -32801));
    }
}

#[test]
fn a_client_that_reads_nothing_cannot_keep_the_server_from_exiting() {
    let project = Project::new(&"let name = 1\n".repeat(500));
    let Setup { mut command, initialize, .. } = setup(&project);
    command.env("RUST_LOG", "trace");
    let pipes = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = pipes.spawn().unwrap();
    let mut send = |message: Value| {
        let (body, stdin) = (message.to_string(), server.stdin.as_mut().unwrap());
        write!(stdin, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    };
    send(json!({ "id": 0, "method": "initialize", "params": initialize }));
    let uri = lsp_types::Url::from_file_path(project.path(MAIN)).unwrap();
    for id in 1..20 {
        let params = json!({ "textDocument": { "uri": uri }, "padding": " ".repeat(50_000) });
        send(json!({ "id": id, "method": OUTLINE, "params": params }));
    }
    send(json!({ "id": 20, "method": "shutdown" }));
    send(json!({ "method": "exit" }));
    eventually("the server has exited", || server.try_wait().unwrap().is_some());
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_client_that_never_gives_its_settings_gets_the_defaults() {
    let project = Project::new("proc greet() = discard\ngreet(\n");
    let mut editor = Setup { settings: None, ..setup(&project) }.start();
    editor.open(MAIN);
    assert_eq!(editor.hover(MAIN, "proc $0greet"), "proc greet()");
    assert_eq!(editor.errors(MAIN).len(), 1);
}

#[test]
fn documents_that_are_synchronised_badly_are_right_or_refused() {
    let project = Project::new("#- main.nim\nlet first = 1\n#- other.nim\nlet saved = 1");
    let mut editor = setup(&project).start();
    editor.open(MAIN);
    editor.open_with(MAIN, "let second = 1");
    assert_eq!(outline(&mut editor, MAIN), ["second"]);
    change(&mut editor, MAIN, [9, 9], [u32::MAX, u32::MAX], "\nlet last = 1");
    change(&mut editor, MAIN, [0, 10], [0, 4], "reversed");
    assert_eq!(outline(&mut editor, MAIN), ["reversed", "last"]);
    editor.close(MAIN);
    editor.close(MAIN);
    assert_eq!(outline(&mut editor, MAIN), ["first"]);

    for _ in 0..2 {
        change(&mut editor, "other.nim", [0, 4], [0, 4], "un");
        assert_has(editor.error(OUTLINE, editor.document("other.nim")), "without being opened");
    }
    project.replace("other.nim", "saved", "ununsaved");
    editor.notify("textDocument/didSave", editor.document("other.nim"));
    assert_eq!(outline(&mut editor, "other.nim"), ["ununsaved"]);
    assert_told_once(&editor, "other.nim was changed without being opened");

    let document = json!({ "uri": editor.uri("other.nim"), "version": 3 });
    let changes = json!([{ "text": "let whole = 1" }]);
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": changes }),
    );
    assert_eq!(outline(&mut editor, "other.nim"), ["whole"]);
}

#[test]
fn when_watches_run_out_the_client_is_asked_to_watch_and_answers_stay_current() {
    let project = Project::new("#- z/last.nim\nlet early = 1");
    (0..4100).for_each(|it| std::fs::create_dir(project.path(&format!("d{it}"))).unwrap());
    let watches = "workspace.didChangeWatchedFiles.dynamicRegistration";
    let mut editor = setup(&project).capability(watches, json!(true)).start();
    let asked = editor.wait_for(0, |message| message["method"] == "client/registerCapability");
    assert_has(asked, "workspace/didChangeWatchedFiles");
    assert_eq!(outline(&mut editor, "z/last.nim"), ["early"]);
    project.replace("z/last.nim", "early", "later");
    assert_eq!(outline(&mut editor, "z/last.nim"), ["later"]);
}

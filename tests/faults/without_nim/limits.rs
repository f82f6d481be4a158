//! Each limit is refused by name, by a server whose memory and processor time are capped.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{outline, setup};
use crate::agent::Agent;
use crate::editor::{Editor, Setup};
use crate::support::Project;
use crate::{MAIN, assert_has, assert_told_once, finish, prepared};

const MIB: usize = 1 << 20;

/// Threads' stacks count as data, whether they are used or not.
fn capped(project: &Project) -> Command {
    let mut command = prepared(project, "ulimit -d 1000000; ulimit -t 60");
    command.env("PATH", project.beside("bin")).env_remove("CHOOSENIM_DIR");
    command
}

fn capped_editor(project: &Project) -> Editor {
    Setup { command: capped(project), ..setup(project) }.start()
}

#[test]
fn a_message_and_a_header_line() {
    let project = Project::new("let first = 1\n");
    let mut editor = capped_editor(&project);
    let header = |length: usize| format!("X: {}\r\n", "x".repeat(length - "X: ".len()));
    editor.wire.send_bytes(header(8 << 10).as_bytes());
    assert_eq!(outline(&mut editor, MAIN), ["first"]);
    for (start, limit) in [
        (header((8 << 10) + 1), "8 KiB"),
        (format!("Content-Length: {}\r\n\r\n{{", 128 * MIB + 1), "128 MiB"),
        (format!("Content-Length: {}\r\n\r\n", "9".repeat(40)), "128 MiB"),
    ] {
        editor.wire.send_bytes(start.as_bytes());
        assert_has(editor.reply(&Value::Null), limit);
        assert_eq!(outline(&mut editor, MAIN), ["first"]);
    }
    drop(editor);

    let endless = project.beside("endless");
    fs::File::create(&endless).unwrap().set_len(1500 * MIB as u64).unwrap();
    let (code, said) =
        finish(capped(&project).arg("--mcp").stdin(fs::File::open(endless).unwrap()));
    assert_eq!(code, 0);
    assert_has(said, "128 MiB");
}

#[test]
fn a_source_file_on_disk_and_in_a_buffer() {
    let project = Project::new("let first = 1\n");
    for (name, length) in [("over.nim", 32 * MIB + 1), ("huge.nim", 4096 * MIB)] {
        fs::File::create(project.path(name)).unwrap().set_len(length as u64).unwrap();
        let (code, said) = finish(capped(&project).args(["outline", name]));
        assert_eq!(code, 2);
        assert_has(said, "32 MiB");
    }
    let mut editor = capped_editor(&project);
    assert_has(editor.error("textDocument/documentSymbol", editor.document("over.nim")), "32 MiB");
    let document =
        json!({ "textDocument": { "uri": editor.uri(MAIN), "version": 1, "text": "TEXT" } });
    let open = json!({ "method": "textDocument/didOpen", "params": document }).to_string();
    editor.wire.send_text(&open.replace("TEXT", &"#".repeat(32 * MIB + 1)));
    assert_has(editor.error("textDocument/documentSymbol", editor.document(MAIN)), "32 MiB");
    assert_told_once(&editor, "32 MiB");
    editor.open(MAIN);
    assert_eq!(outline(&mut editor, MAIN), ["first"]);
    drop(editor);

    let mut agent = Agent::started_by(capped(&project), project);
    assert_has(agent.refusal("nimListSymbols", json!({ "path": "huge.nim" })), "32 MiB");
}

/// A stack overflow on any thread would end the process.
#[test]
fn nesting_of_every_kind_on_both_sides_of_its_limit() {
    let shapes: [fn(usize) -> String; 6] = [
        |depth| format!("let deep = {}first{}", "(".repeat(depth), ")".repeat(depth)),
        |depth| format!("let deep = {}first{}", "f(".repeat(depth), ")".repeat(depth)),
        |depth| format!("let deep = first{}", ".abs".repeat(depth)),
        |depth| format!("let deep = first{}", " + 1".repeat(depth)),
        |depth| format!("var deep: {}first{}", "seq[".repeat(depth), "]".repeat(depth)),
        |depth| format!("let deep = {}first", "block: ".repeat(depth)),
    ];
    let text = |deep: &str| format!("let first = 1\n{deep}\nlet last = first\n");
    let project = Project::new("#- main.nim\nimport closed\n#- main.nimble\nbin = @[\"main\"]");
    let mut editor = capped_editor(&project);
    editor.open(MAIN);
    let all = |depth| shapes.map(|shape| shape(depth)).join("\n");
    for depth in [240, 490, 990, 20_000] {
        for file in ["closed.nim", "config.nims", "main.nimble"] {
            project.write(file, &text(&all(depth)));
        }
        editor.set_text(MAIN, &(text(&all(depth)) + "import closed\n"));
        assert_eq!(outline(&mut editor, MAIN).last().unwrap(), "last", "at depth {depth}");
        assert_eq!(editor.definition(MAIN, "last = $0first"), "main.nim:1 first");
        for method in ["hover", "completion", "signatureHelp", "documentHighlight"] {
            editor.ask(method, MAIN, "(fi$0rst)");
        }
        for method in ["semanticTokens/full", "foldingRange"] {
            editor.request(&format!("textDocument/{method}"), editor.document(MAIN));
        }
        assert_has(editor.request("workspace/symbol", json!({ "query": "last" })), "closed.nim");
    }
    assert_has(editor.errors(MAIN).concat(), "limit of 1,000");
}

#[test]
fn the_source_files_of_a_workspace() {
    let project = Project::new("");
    // Links are the cheapest files to make. One file can have only so many.
    for directory in 0..201 {
        let original = format!("d{directory}/m0.nim");
        project.write(&original, "");
        for number in 1..1000 {
            let link = project.path(&format!("d{directory}/m{number}.nim"));
            fs::hard_link(project.path(&original), link).unwrap();
        }
    }
    let (code, said) = finish(capped(&project).arg("check"));
    assert_eq!(code, 2);
    assert_has(said, "limit of 200,000 source files");
}

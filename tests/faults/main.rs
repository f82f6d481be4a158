//! What goes wrong around the real binary: its compiler, its client and its machine.
//!
//! The modules in `without_nim` give the same result whichever Nim is installed.

#![cfg(unix)]

#[path = "../mcp/agent.rs"]
#[allow(dead_code)]
mod agent;
#[path = "../lsp/asking.rs"]
#[allow(dead_code)]
mod asking;
#[path = "../mcpkit/client.rs"]
#[allow(dead_code)]
mod client;
#[path = "../lsp/editor.rs"]
mod editor;
#[path = "../support/mod.rs"]
mod support;
#[path = "../lsp/wire.rs"]
mod wire;

mod compiler;
mod encodings;
mod machine;
mod paths;
mod without_nim;

use std::process::Command;

use crate::support::Project;

const MAIN: &str = "main.nim";
const NONE: [&str; 0] = [];

/// The real binary, after a shell has run `preparation`, such as `ulimit -t 10`.
fn prepared(project: &Project, preparation: &str) -> Command {
    let server = project.command();
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!(r#"{preparation}; exec "$0" "$@""#)).arg(server.get_program());
    for (name, value) in server.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell.current_dir(&project.root);
    shell
}

/// The exit code, and both output streams together.
fn finish(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap_or_else(|| panic!("{}: {said}", output.status)), said)
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(
        text.contains(part),
        "{part:?} is not in {:?}",
        &text[..text.floor_char_boundary(2000)]
    );
}

#[track_caller]
fn assert_told_once(editor: &editor::Editor, part: &str) {
    let messages = editor.messages();
    assert_eq!(messages.iter().filter(|it| it.contains(part)).count(), 1, "{part}: {messages:#?}");
}

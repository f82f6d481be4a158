//! What LSP 3.17 and the VS Code plug-in ask of a server, where a tolerant editor would not notice.

#![cfg(unix)]

#[path = "../lsp/asking.rs"]
#[allow(dead_code)]
mod asking;
#[path = "../lsp/editor.rs"]
mod editor;
#[path = "../support/mod.rs"]
mod support;
#[path = "../lsp/wire.rs"]
mod wire;

mod plug_in;
mod progress;
mod sessions;
mod shapes;

use editor::{Editor, Setup};
use serde_json::{Value, json};
use support::Project;

/// With a compiler that never answers, for a test that needs none.
fn without_compiler(project: &Project) -> Setup {
    project.program("nimsuggest", "exec sleep 600");
    Setup::new(project).path(project.program("nim", "exec sleep 600"))
}

impl Editor {
    /// `only` lists the kinds that are wanted, or is null.
    fn actions_at_start(&mut self, file: &str, only: Value) -> Vec<Value> {
        let mut params = self.document(file);
        let start = json!({ "line": 0, "character": 0 });
        params["range"] = json!({ "start": start, "end": start });
        params["context"] = json!({ "diagnostics": [], "only": only });
        self.request("textDocument/codeAction", params).as_array().unwrap().clone()
    }
}

//! Faults that need no Nim, or a stand-in for it.

mod client;
mod limits;
mod log;
mod stand_in;

use serde_json::Value;

use crate::editor::{Editor, Setup};
use crate::support::Project;

/// The server can find only the programs that the test gives the project.
fn setup(project: &Project) -> Setup {
    Setup::new(project).path(project.beside("bin"))
}

fn outline(editor: &mut Editor, file: &str) -> Vec<String> {
    let symbols = editor.request("textDocument/documentSymbol", editor.document(file));
    let name = |symbol: &Value| symbol["name"].as_str().unwrap().to_owned();
    symbols.as_array().unwrap().iter().map(name).collect()
}

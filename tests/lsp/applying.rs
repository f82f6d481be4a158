//! Applies the server's edits as an editor would, and asks the compiler about the result.

use std::process::Command;

use serde_json::Value;

use crate::editor::Editor;
use crate::support::Project;

impl Editor {
    /// `text` after a list of `TextEdit`s, which must not overlap.
    pub fn edited(&self, text: &str, edits: &Value) -> String {
        let span = |edit: &Value| ["start", "end"].map(|it| self.offset(text, &edit["range"][it]));
        let mut edits: Vec<_> = edits.as_array().unwrap().iter().collect();
        edits.sort_by_key(|edit| span(edit)[0]);
        let (mut result, mut done) = (String::new(), 0);
        for edit in edits {
            let [start, end] = span(edit);
            result.extend([&text[done..start], edit["newText"].as_str().unwrap()]);
            done = end;
        }
        result + &text[done..]
    }

    /// Each file of a `WorkspaceEdit`, in either of its shapes, with its edits.
    pub fn edits_by_file(&self, edit: &Value) -> Vec<(String, Value)> {
        let versioned = edit["documentChanges"].as_array().into_iter().flatten();
        let versioned = versioned.map(|it| (it["textDocument"]["uri"].clone(), &it["edits"]));
        let plain = edit["changes"].as_object().into_iter().flatten();
        let all = versioned.chain(plain.map(|(uri, edits)| (Value::from(uri.as_str()), edits)));
        all.map(|(uri, edits)| (self.name(&uri), edits.clone())).collect()
    }

    /// Writes the edited files. An editor hides a file's byte-order mark, and keeps it.
    pub fn write_edit(&self, project: &Project, edit: &Value) {
        for (file, edits) in self.edits_by_file(edit) {
            let text = self.text(&file);
            let shown = text.trim_start_matches('\u{feff}');
            let mark = &text[..text.len() - shown.len()];
            project.write(&file, &format!("{mark}{}", self.edited(shown, &edits)));
        }
    }
}

#[track_caller]
pub fn assert_compiles(project: &Project, file: &str) {
    let output =
        Command::new("nim").args(["check", "--hints:off"]).arg(project.path(file)).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

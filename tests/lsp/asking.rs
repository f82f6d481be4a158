//! Requests, with their answers rendered so that a reader can judge them without counting columns.

use lsp_types::Url;
use serde_json::{Value, json};

use crate::editor::Editor;

impl Editor {
    pub fn ask(&mut self, method: &str, file: &str, cursor: &str) -> Value {
        let mut params = self.at(file, cursor);
        params["context"] = match method {
            "references" => json!({ "includeDeclaration": true }),
            _ => Value::Null,
        };
        self.request(&format!("textDocument/{method}"), params)
    }

    /// `file:line name` for each place, where `name` is the text in its range.
    pub fn places(&mut self, method: &str, file: &str, cursor: &str) -> Vec<String> {
        let places = self.ask(method, file, cursor);
        let here = json!(self.uri(file));
        let render = |place: &Value| self.place(place.get("uri").unwrap_or(&here), &place["range"]);
        places.as_array().into_iter().flatten().map(render).collect()
    }

    pub fn definition(&mut self, file: &str, cursor: &str) -> String {
        self.places("definition", file, cursor).join(", ")
    }

    pub fn place(&self, uri: &Value, range: &Value) -> String {
        let (name, url) = (self.name(uri), Url::parse(uri.as_str().unwrap()).unwrap());
        let is_ours = self.uri(&name) == url;
        let text = if is_ours {
            self.text(&name)
        } else {
            std::fs::read_to_string(url.to_file_path().unwrap()).unwrap()
        };
        // Lines of the standard library differ between versions.
        let line = is_ours.then(|| format!(":{}", range["start"]["line"].as_u64().unwrap() + 1));
        let text = self.slice(text.trim_start_matches('\u{feff}'), range);
        format!("{name}{} {text}", line.unwrap_or_default()).trim_end().to_owned()
    }

    /// The first signature of the hover.
    pub fn hover(&mut self, file: &str, cursor: &str) -> String {
        let hover = self.ask("hover", file, cursor);
        hover["contents"]["value"]
            .as_str()
            .and_then(|it| it.lines().nth(1))
            .unwrap_or("")
            .to_owned()
    }

    /// In the order that an editor shows them.
    pub fn completions(&mut self, file: &str, cursor: &str) -> Vec<String> {
        let mut items = self.ask("completion", file, cursor)["items"].as_array().unwrap().clone();
        items.sort_by_key(|item| item["sortText"].as_str().unwrap().to_owned());
        items.iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }

    /// Completion makes do without the libraries that are still being read, but a quick fix waits.
    pub fn wait_for_libraries(&mut self, file: &str) {
        let text = self.text(file);
        self.set_text(file, "parseUri\n");
        let mut params = self.at(file, "$0parseUri");
        let range = json!({ "start": params["position"], "end": params["position"] });
        let complaint = json!({ "range": range, "message": "undeclared identifier: 'parseUri'" });
        params["context"] = json!({ "diagnostics": [complaint], "only": ["quickfix"] });
        params["range"] = range;
        assert_eq!(self.request("textDocument/codeAction", params)[0]["title"], "Import `std/uri`");
        self.set_text(file, &text);
    }

    /// The file's text with each hint in `«»`.
    pub fn hints(&mut self, file: &str) -> String {
        let mut params = self.document(file);
        params["range"] = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 9999, "character": 0 } });
        let (hints, mut text) = (self.request("textDocument/inlayHint", params), self.text(file));
        for hint in hints.as_array().unwrap().iter().rev() {
            let offset = self.offset(&text, &hint["position"]);
            text.insert_str(offset, &format!("«{}»", hint["label"].as_str().unwrap()));
        }
        text
    }

    /// Each list that has been published for `file`.
    pub fn published(&self, file: &str) -> Vec<Vec<Value>> {
        let all = self.received("textDocument/publishDiagnostics").into_iter();
        let own = all.filter(|params| params["uri"] == json!(self.uri(file)));
        own.map(|params| params["diagnostics"].as_array().unwrap().clone()).collect()
    }

    pub fn diagnostics(&mut self, file: &str) -> Vec<Value> {
        self.settle();
        self.published(file).pop().unwrap_or_default()
    }

    /// The lines that have an error, once diagnostics have settled, each with the first one.
    pub fn errors(&mut self, file: &str) -> Vec<String> {
        let mut errors = self.diagnostics(file);
        errors.retain(|it| it["severity"] == 1);
        errors.dedup_by_key(|it| it["range"]["start"]["line"].clone());
        let render = |it: &Value| {
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{line}: {}", it["message"].as_str().unwrap().lines().next().unwrap())
        };
        errors.iter().map(render).collect()
    }

    /// Waits for a list with errors, or for one without, among those published from now on.
    pub fn wait_for_errors(&mut self, file: &str, has_errors: bool) -> Value {
        let uri = json!(self.uri(file));
        let found = self.wait_for(self.log.len(), |message| {
            let list = message["params"]["diagnostics"]
                .as_array()
                .filter(|_| message["params"]["uri"] == uri);
            list.is_some_and(|list| list.iter().any(|it| it["severity"] == 1) == has_errors)
        });
        found["params"].clone()
    }

    pub fn assert_never_had_errors(&mut self, file: &str) {
        self.settle();
        let published = self.published(file);
        assert!(!published.is_empty(), "nothing was published for {file}");
        let errors: Vec<_> = published.iter().flatten().filter(|it| it["severity"] == 1).collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }
}

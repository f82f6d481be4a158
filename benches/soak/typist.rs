//! Types in the compiler's sources without care: typos, open brackets, and no waiting for answers.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Client, Tally};
use crate::support::{Project, Random};

/// Modules and include files, from the top of the import graph to its bottom.
const FILES: [&str; 8] = [
    "compiler/main.nim",
    "compiler/commands.nim",
    "compiler/docgen.nim",
    "compiler/jsgen.nim",
    "compiler/semexprs.nim",
    "compiler/ccgstmts.nim",
    "compiler/sigmatch.nim",
    "compiler/lexer.nim",
];
const TYPOS: [&str; 12] = ["(", "[", "\"", "`", ":", ".", "\n", "\t", "#[", "{.", "é", "proc "];
const AT_CURSOR: [&str; 7] = [
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/typeDefinition",
    "textDocument/documentHighlight",
    "textDocument/signatureHelp",
    "textDocument/completion",
    "textDocument/references",
];
const ON_DOCUMENT: [&str; 4] = [
    "textDocument/documentSymbol",
    "textDocument/semanticTokens/full",
    "textDocument/foldingRange",
    "textDocument/inlayHint",
];

pub struct Typist {
    client: Client,
    random: Random,
    originals: [String; FILES.len()],
}

impl Typist {
    pub fn new(project: &Project, port: u16, random: Random) -> Typist {
        let mut client = Client::connect(project, port);
        FILES.iter().for_each(|file| client.editor.open(file));
        Typist { client, random, originals: FILES.map(|file| project.read(file)) }
    }

    /// Puts every file back as it was, and gets the inferred type of a variable in each.
    pub fn probe(&mut self) -> Vec<Value> {
        (0..FILES.len()).for_each(|index| self.revert(index));
        let hover = |(file, text): (&&str, &String)| {
            let offset = text.rfind("\n  let ").unwrap_or(0) + "\n  let ".len();
            self.client.ask("textDocument/hover", self.client.editor.at_offset(file, offset))
        };
        FILES.iter().zip(&self.originals).map(hover).collect()
    }

    pub fn type_until(&mut self, end: Instant) {
        while Instant::now() < end {
            let index = self.random.below(FILES.len());
            let file = FILES[index];
            for _ in 0..=self.random.below(6) {
                let cursor = self.type_line(file);
                // Now and then, looks around and waits for what it asks.
                if self.random.below(2) == 0 {
                    self.look(file, cursor);
                    self.client.await_replies(Duration::from_secs(20));
                    self.client.pause(Duration::from_millis(self.random.below(3000) as u64));
                }
            }
            match self.random.below(8) {
                0 => self.client.editor.save(file),
                1 => {
                    self.client.editor.close(file);
                    self.client.editor.open(file);
                }
                2 => {}
                _ => self.revert(index),
            }
        }
    }

    pub fn leave(self) -> Tally {
        self.client.leave()
    }

    fn revert(&mut self, index: usize) {
        self.client.editor.set_text(FILES[index], &self.originals[index]);
        self.client.editor.save(FILES[index]);
    }

    /// Types a copy of some line above it, and returns where it stopped.
    fn type_line(&mut self, file: &str) -> usize {
        let text = self.client.editor.text(file);
        let near = text.floor_char_boundary(self.random.below(text.len()));
        let mut cursor = text[..near].rfind('\n').map_or(0, |end| end + 1);
        let line = text[cursor..].lines().next().unwrap_or_default();
        let (indent, keys) = line.split_at(line.len() - line.trim_start().len());
        self.client.editor.splice(file, cursor..cursor, &format!("{indent}\n"));
        cursor += indent.len();
        for key in keys.split_inclusive(|_| true) {
            if self.random.below(25) == 0 {
                let typo = self.random.pick(&TYPOS);
                self.press(file, &mut cursor, typo);
                if self.random.below(4) > 0 {
                    self.client.editor.splice(file, cursor - typo.len()..cursor, "");
                    cursor -= typo.len();
                }
            }
            self.press(file, &mut cursor, key);
        }
        cursor
    }

    fn press(&mut self, file: &str, cursor: &mut usize, key: &str) {
        self.client.editor.splice(file, *cursor..*cursor, key);
        *cursor += key.len();
        let method = match key {
            "(" | "," => "textDocument/signatureHelp",
            " " => self.random.pick(&ON_DOCUMENT),
            _ => "textDocument/completion",
        };
        let id = self.send(method, file, *cursor);
        self.client.pause(Duration::from_millis(20 + self.random.below(150) as u64));
        if self.random.below(4) == 0 {
            self.client.editor.notify("$/cancelRequest", json!({ "id": id }));
        }
    }

    fn look(&mut self, file: &str, cursor: usize) {
        let text = self.client.editor.text(file);
        for _ in 0..3 {
            let offset = text.floor_char_boundary(cursor.saturating_sub(self.random.below(400)));
            let method = self.random.pick(&AT_CURSOR);
            self.send(method, file, offset);
        }
        self.client.send("workspace/symbol", json!({ "query": "semE" }));
    }

    /// With the params of every method, since a server ignores those that it does not need.
    fn send(&mut self, method: &'static str, file: &str, offset: usize) -> Value {
        let mut params = self.client.editor.at_offset(file, offset);
        let line = params["position"]["line"].as_u64().unwrap();
        let [start, end] = [line.saturating_sub(30), line + 30]
            .map(|line| json!({ "line": line, "character": 0 }));
        params["range"] = json!({ "start": start, "end": end });
        params["context"] =
            json!({ "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
        self.client.send(method, params)
    }
}

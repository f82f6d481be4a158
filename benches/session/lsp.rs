//! An editor, as far as a language server can tell, with no settings of its own.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use lsp_types::Url;
use nimlangserver::rpc::Message;
use nimlangserver::text::{Encoding, Text, TextSize};
use serde_json::{Value, json};

use crate::client::{Client, list};
use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question};
use crate::nimsuggest::PATIENCE;
use crate::project::Target;
use crate::words;

pub struct LanguageServer {
    client: Client,
    capabilities: Value,
    uri: Url,
    buffer: Arc<Text>,
    version: u32,
    last_completion_was_incomplete: bool,
}

impl LanguageServer {
    pub fn start(
        program: &Path,
        target: &Target,
        deadline: Instant,
    ) -> anyhow::Result<LanguageServer> {
        let uri = |path| Url::from_file_path(path).map_err(|()| anyhow!("{path:?} has no URI"));
        let mut server = LanguageServer {
            client: Client::of_lsp(Command::new(program).current_dir(&target.dir))?,
            capabilities: Value::Null,
            uri: uri(&target.file)?,
            buffer: target.text.clone(),
            version: 1,
            last_completion_was_incomplete: false,
        };
        let params = initialize_params(&uri(&target.dir)?);
        let (_, mut result) =
            server.client.request("initialize", &params, deadline).context("initialize")?;
        server.capabilities = result["capabilities"].take();
        let document = json!({
            "uri": server.uri, "languageId": "nim", "version": 1, "text": target.text.as_str(),
        });
        server.client.notify("initialized", &json!({}));
        server.client.notify("textDocument/didOpen", &json!({"textDocument": document}));
        Ok(server)
    }

    fn await_error(&self, name: &str, deadline: Instant) -> Result<Answer, NoAnswer> {
        loop {
            let Message::Notification(notification) = self.client.receive(deadline)? else {
                continue;
            };
            if notification.method != "textDocument/publishDiagnostics" {
                continue;
            }
            let at = Instant::now();
            let params: Value = notification.params.parse().unwrap_or_default();
            let errors = list(&params["diagnostics"]).iter().filter(|it| it["severity"] == 1);
            let item = |error: &Value| Item {
                text: string(&error["message"]),
                place: place(&params["uri"], &error["range"]),
            };
            let items: Vec<_> = errors.map(item).collect();
            if items.iter().any(|item| words::mentions(&item.text, name)) {
                return Ok(Answer { at, items });
            }
        }
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Result<(Instant, Value), NoAnswer> {
        self.client.request(method, params, Instant::now() + PATIENCE)
    }

    pub fn params_at(&self, offset: TextSize, context: Option<Value>) -> Value {
        let position = position(&self.buffer, offset);
        let mut params = json!({"textDocument": {"uri": self.uri}, "position": position});
        if let Some(context) = context {
            params["context"] = context;
        }
        params
    }

    fn completion_context(&self, offset: TextSize) -> Value {
        if self.buffer.as_str()[..offset.into()].ends_with('.') {
            return json!({"triggerKind": 2, "triggerCharacter": "."});
        }
        json!({"triggerKind": if self.last_completion_was_incomplete { 3 } else { 1 }})
    }
}

impl Contestant for LanguageServer {
    fn pid(&self) -> Option<u32> {
        Some(self.client.pid())
    }

    fn edit(&mut self, text: &Arc<Text>) {
        let sync = &self.capabilities["textDocumentSync"];
        let change = if *sync == 2 || sync["change"] == 2 {
            smallest_change(&self.buffer, text.as_str())
        } else {
            json!({"text": text.as_str()})
        };
        self.buffer = text.clone();
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        let params = json!({"textDocument": document, "contentChanges": [change]});
        self.client.notify("textDocument/didChange", &params);
    }

    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer> {
        let (capability, method, params) = match *question {
            Question::ErrorAbout(ref name) => return self.await_error(name, deadline),
            Question::ProjectErrors => return Err(NoAnswer::Unsupported),
            Question::TypeDefinition(at) => {
                ("typeDefinitionProvider", "textDocument/typeDefinition", self.params_at(at, None))
            }
            Question::Highlights(at) => (
                "documentHighlightProvider",
                "textDocument/documentHighlight",
                self.params_at(at, None),
            ),
            Question::Signatures(at) => {
                ("signatureHelpProvider", "textDocument/signatureHelp", self.params_at(at, None))
            }
            Question::Outline => (
                "documentSymbolProvider",
                "textDocument/documentSymbol",
                json!({"textDocument": {"uri": self.uri}}),
            ),
            Question::Definition(at) => {
                ("definitionProvider", "textDocument/definition", self.params_at(at, None))
            }
            Question::Hover(at) => {
                ("hoverProvider", "textDocument/hover", self.params_at(at, None))
            }
            Question::References(at) => (
                "referencesProvider",
                "textDocument/references",
                self.params_at(at, Some(json!({"includeDeclaration": true}))),
            ),
            Question::WorkspaceSymbols(ref query) => {
                ("workspaceSymbolProvider", "workspace/symbol", json!({"query": query}))
            }
            Question::Completion(at) => (
                "completionProvider",
                "textDocument/completion",
                self.params_at(at, Some(self.completion_context(at))),
            ),
        };
        if matches!(self.capabilities[capability], Value::Null | Value::Bool(false)) {
            return Err(NoAnswer::Unsupported);
        }
        let (at, mut result) = self.client.request(method, &params, deadline)?;
        if let (Question::Highlights(_), Value::Array(highlights)) = (question, &mut result) {
            let highlights = highlights.iter_mut().filter(|it| it.is_object());
            highlights.for_each(|highlight| highlight["uri"] = json!(self.uri));
        }
        self.last_completion_was_incomplete = result["isIncomplete"] == true;
        let mut items = Vec::new();
        collect_items(&result, &mut items);
        Ok(Answer { at, items })
    }

    fn pause(&mut self, length: Duration) {
        self.client.idle_until(Instant::now() + length);
    }
}

fn initialize_params(root: &Url) -> Value {
    let formats = ["markdown", "plaintext"];
    json!({
        "processId": std::process::id(),
        "rootUri": root,
        "workspaceFolders": [{"uri": root, "name": "project"}],
        "capabilities": {
            "workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}},
            "textDocument": {
                "completion": {
                    "contextSupport": true,
                    "completionItem": {"documentationFormat": formats},
                },
                "hover": {"contentFormat": formats},
                "signatureHelp": {},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
                "publishDiagnostics": {"relatedInformation": true},
            },
        },
    })
}

/// Flattens every shape that LSP allows for the results that are asked for here.
fn collect_items(result: &Value, items: &mut Vec<Item>) {
    match result {
        Value::String(text) => items.push(Item { text: text.clone(), place: None }),
        Value::Array(results) => results.iter().for_each(|it| collect_items(it, items)),
        Value::Object(fields) => {
            let text = ["name", "label", "value"].iter().find_map(|key| fields.get(*key));
            let location = fields.get("location").unwrap_or(result);
            let place = place(&location["uri"], &location["range"]);
            if text.is_some() || place.is_some() {
                items.push(Item { text: text.map_or_default(string), place });
            }
            for inner in ["items", "contents", "children", "signatures"] {
                collect_items(&result[inner], items);
            }
        }
        _ => {}
    }
}

fn place(uri: &Value, range: &Value) -> Option<Place> {
    let path = Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?;
    let line = range["start"]["line"].as_u64()?.try_into().ok()?;
    Some(Place { path: dunce::canonicalize(&path).unwrap_or(path), line })
}

fn position(text: &Text, offset: TextSize) -> Value {
    let at = text.line_col(offset, Encoding::Utf16);
    json!({"line": at.line, "character": at.col})
}

fn smallest_change(old: &Text, new: &str) -> Value {
    let (old_bytes, new_bytes) = (old.as_str().as_bytes(), new.as_bytes());
    let can_cut = |text: &str, at| text.is_char_boundary(at) && !text[..at].ends_with('\r');
    let mut start = old_bytes.iter().zip(new_bytes).take_while(|(old, new)| old == new).count();
    while start > 0 && !can_cut(old.as_str(), start) {
        start -= 1;
    }
    let ends = old_bytes[start..].iter().rev().zip(new_bytes[start..].iter().rev());
    let mut kept = ends.take_while(|(old, new)| old == new).count();
    while kept > 0 && !can_cut(old.as_str(), old_bytes.len() - kept) {
        kept -= 1;
    }
    let range = json!({
        "start": position(old, TextSize::new(start as u32)),
        "end": position(old, old.end() - TextSize::new(kept as u32)),
    });
    json!({"range": range, "text": new[start..new.len() - kept]})
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

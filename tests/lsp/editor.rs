//! A fake editor on the real binary: keeps buffers, and opens, edits and saves as a person would.
//!
//! A cursor is a piece of a file's text with `$0` in it, such as `"echo ar$0ea"`.

// Each test program uses a part.
#![allow(dead_code)]

use std::collections::HashMap;
use std::ffi::OsString;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use lsp_types::Url;
use serde_json::{Value, json};

use crate::support::{Project, eventually};
use crate::wire::Wire;

pub struct Setup {
    pub command: Command,
    /// How the editor spells the workspace.
    pub root: PathBuf,
    pub initialize: Value,
    /// The answer to `workspace/configuration`. `None` leaves the request unanswered.
    pub settings: Option<Value>,
}

pub struct Editor {
    pub wire: Wire,
    pub server: Option<Child>,
    /// The result of `initialize`.
    pub capabilities: Value,
    pub settings: Option<Value>,
    /// Every notification and request from the server.
    pub log: Vec<Value>,
    root: PathBuf,
    buffers: HashMap<String, (i32, String)>,
    replies: Vec<Value>,
    requests: i64,
}

impl Setup {
    pub fn new(project: &Project) -> Setup {
        let capabilities = json!({
            "textDocument": {
                "codeAction": { "codeActionLiteralSupport": {} },
                "completion": { "completionItemKind": {} },
                "documentSymbol": { "symbolKind": {} },
            },
            "workspace": {
                "configuration": true,
                "inlayHint": { "refreshSupport": true },
                "symbol": { "symbolKind": {} },
            },
            "window": { "workDoneProgress": true },
        });
        let root_uri = Url::from_file_path(&project.root).unwrap();
        Setup {
            command: project.command(),
            root: project.root.clone(),
            initialize: json!({ "processId": null, "rootUri": root_uri, "capabilities": capabilities }),
            settings: Some(Value::Null),
        }
    }

    pub fn settings(self, settings: Value) -> Setup {
        Setup { settings: Some(settings), ..self }
    }

    /// Sets the capability at a dotted path.
    pub fn capability(mut self, path: &str, value: Value) -> Setup {
        *path.split('.').fold(&mut self.initialize["capabilities"], |at, key| &mut at[key]) = value;
        self
    }

    pub fn path(mut self, path: impl Into<OsString>) -> Setup {
        self.command.env("PATH", path.into()).env_remove("CHOOSENIM_DIR");
        self
    }

    /// The server finds no program at all.
    pub fn without_nim(self) -> Setup {
        let nowhere = self.root.join("no programs");
        self.path(nowhere)
    }

    pub fn start(mut self) -> Editor {
        let mut server = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let wire = Wire::new(server.stdout.take().unwrap(), server.stdin.take().unwrap());
        self.attach(wire, Some(server))
    }

    pub fn connect(self, port: u16) -> Editor {
        let stream = TcpStream::connect(("localhost", port)).unwrap();
        self.attach(Wire::new(stream.try_clone().unwrap(), stream), None)
    }

    pub fn attach(self, wire: Wire, server: Option<Child>) -> Editor {
        let mut editor = Editor {
            wire,
            server,
            capabilities: Value::Null,
            settings: self.settings,
            log: Vec::new(),
            root: self.root,
            buffers: HashMap::new(),
            replies: Vec::new(),
            requests: 0,
        };
        editor.capabilities = editor.request("initialize", self.initialize)["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }
}

impl Editor {
    /// With `files` open.
    pub fn start(project: &Project, files: &[&str]) -> Editor {
        let mut editor = Setup::new(project).start();
        files.iter().for_each(|file| editor.open(file));
        editor
    }

    pub fn pid(&self) -> u32 {
        self.server.as_ref().unwrap().id()
    }

    /// A name with a scheme is a URI already.
    pub fn uri(&self, file: &str) -> Url {
        Url::parse(file).unwrap_or_else(|_| Url::from_file_path(self.root.join(file)).unwrap())
    }

    /// The inverse of [`Editor::uri`]. Outside the workspace, just the file's name.
    pub fn name(&self, uri: &Value) -> String {
        let uri = Url::parse(uri.as_str().unwrap()).unwrap();
        let Ok(path) = uri.to_file_path() else { return uri.to_string() };
        let relative =
            path.strip_prefix(&self.root).unwrap_or(Path::new(path.file_name().unwrap()));
        relative.to_str().unwrap().replace('\\', "/")
    }

    pub fn text(&self, file: &str) -> String {
        match self.buffers.get(file) {
            Some((_, text)) => text.clone(),
            None => std::fs::read_to_string(self.root.join(file)).unwrap(),
        }
    }

    pub fn open(&mut self, file: &str) {
        self.open_with(file, &self.text(file));
    }

    pub fn open_with(&mut self, file: &str, text: &str) {
        self.buffers.insert(file.to_owned(), (1, text.to_owned()));
        let document =
            json!({ "uri": self.uri(file), "languageId": "nim", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the first `old`, as an incremental change.
    pub fn replace(&mut self, file: &str, old: &str, new: &str) {
        let text = self.text(file);
        let start = text.find(old).unwrap_or_else(|| panic!("{file} lacks {old:?}"));
        self.splice(file, start..start + old.len(), new);
    }

    pub fn splice(&mut self, file: &str, bytes: std::ops::Range<usize>, new: &str) {
        let mut text = self.text(file);
        let [start, end] = [bytes.start, bytes.end].map(|offset| self.position(&text, offset));
        text.replace_range(bytes, new);
        self.change(file, text, json!({ "range": { "start": start, "end": end }, "text": new }));
    }

    /// As a change of the whole text.
    pub fn set_text(&mut self, file: &str, text: &str) {
        self.change(file, text.to_owned(), json!({ "text": text }));
    }

    fn change(&mut self, file: &str, text: String, change: Value) {
        let version = self.buffers[file].0 + 1;
        self.buffers.insert(file.to_owned(), (version, text));
        let document = json!({ "uri": self.uri(file), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    pub fn save(&mut self, file: &str) {
        std::fs::write(self.root.join(file), self.text(file)).unwrap();
        self.notify("textDocument/didSave", self.document(file));
    }

    pub fn close(&mut self, file: &str) {
        self.buffers.remove(file);
        self.notify("textDocument/didClose", self.document(file));
    }

    pub fn configure(&mut self, settings: Value) {
        self.settings = Some(settings);
        let seen = self.log.len();
        self.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
        self.wait_for(seen, |message| message["method"] == "workspace/configuration");
    }

    pub fn document(&self, file: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(file) } })
    }

    pub fn at(&self, file: &str, cursor: &str) -> Value {
        let (text, piece) = (self.text(file), cursor.replace("$0", ""));
        let start = text.find(&piece).unwrap_or_else(|| panic!("{file} lacks {piece:?}"));
        self.at_offset(file, start + cursor.find("$0").expect("a cursor"))
    }

    pub fn at_offset(&self, file: &str, offset: usize) -> Value {
        let position = self.position(&self.text(file), offset);
        json!({ "textDocument": { "uri": self.uri(file) }, "position": position })
    }

    /// The text in an LSP range of `text`.
    pub fn slice<'a>(&self, text: &'a str, range: &Value) -> &'a str {
        &text[self.offset(text, &range["start"])..self.offset(text, &range["end"])]
    }

    pub fn offset(&self, text: &str, position: &Value) -> usize {
        let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        let start: usize = lines.map(str::len).sum();
        let mut offsets = (start..=text.len()).filter(|&offset| text.is_char_boundary(offset));
        let is_it = |&offset: &usize| position["character"] == self.width(&text[start..offset]);
        offsets.find(is_it).unwrap_or_else(|| panic!("{position} is not in the text"))
    }

    fn position(&self, text: &str, offset: usize) -> Value {
        let line = text[..offset].rsplit('\n').next().unwrap();
        json!({ "line": text[..offset].matches('\n').count(), "character": self.width(line) })
    }

    fn width(&self, text: &str) -> usize {
        match self.capabilities["positionEncoding"].as_str().unwrap() {
            "utf-8" => text.len(),
            "utf-16" => text.encode_utf16().count(),
            _ => text.chars().count(),
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.wire.send(json!({ "method": method, "params": params }));
    }

    /// Returns the id.
    pub fn send(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.wire.send(json!({ "id": self.requests, "method": method, "params": params }));
        json!(self.requests)
    }

    /// The whole response.
    pub fn reply(&mut self, id: &Value) -> Value {
        loop {
            match self.replies.iter().position(|reply| reply["id"] == *id) {
                Some(index) => return self.replies.remove(index),
                None => self.pump(),
            }
        }
    }

    /// The responses that have arrived and that nobody has waited for.
    pub fn take_replies(&mut self) -> Vec<Value> {
        while let Some(message) = self.wire.poll() {
            self.file(message);
        }
        std::mem::take(&mut self.replies)
    }

    /// The result, which must not be an error.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(&id);
        assert!(reply.get("result").is_some(), "{method} failed: {reply}");
        reply["result"].take()
    }

    pub fn error(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(&id);
        assert!(reply.get("error").is_some(), "{method} succeeded: {reply}");
        reply["error"].take()
    }

    /// The first message of the log from index `from` on that `is_it` picks, when it has come.
    pub fn wait_for(&mut self, from: usize, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            match self.log[from..].iter().find(|message| is_it(message)) {
                Some(message) => return message.clone(),
                None => self.pump(),
            }
        }
    }

    pub fn status(&mut self) -> Value {
        self.request("extension/status", json!({}))
    }

    /// The process of the first root's nimsuggest.
    pub fn compiler(&mut self) -> u32 {
        self.status()["nimsuggestInstances"][0]["pid"].as_u64().unwrap() as u32
    }

    /// Waits until the status is as wanted, and returns it.
    pub fn status_when(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut status = self.status();
        while !is_wanted(&status) {
            let is_update = |message: &Value| message["method"] == "extension/statusUpdate";
            self.wait_for(self.log.len(), is_update);
            status = self.status();
        }
        status
    }

    /// Waits until the diagnostics reflect everything that has been sent.
    pub fn settle(&mut self) {
        self.status_when(|status| {
            status["pendingRequests"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["name"] != "diagnostics")
        });
    }

    /// The params of each notification with that method so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let matching = self.log.iter().filter(|message| message["method"] == method);
        matching.map(|message| message["params"].clone()).collect()
    }

    pub fn messages(&self) -> Vec<String> {
        let shown = self.received("window/showMessage");
        shown.iter().map(|it| it["message"].as_str().unwrap().to_owned()).collect()
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        let server = self.server.as_mut().unwrap();
        eventually("the server has exited", || server.try_wait().unwrap().is_some());
        server.wait().unwrap()
    }

    pub fn quit(&mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        while let Some(message) = self.wire.receive() {
            self.replies.extend(message.get("method").is_none().then_some(message));
        }
        assert_eq!(self.replies, [Value::Null; 0], "replies that nobody asked for");
    }

    fn pump(&mut self) {
        let message = self.wire.receive().expect("the server hung up");
        self.file(message);
    }

    fn file(&mut self, message: Value) {
        match (message["method"].as_str(), message.get("id")) {
            (None, _) => return self.replies.push(message),
            (Some("workspace/configuration"), Some(id)) => {
                if let Some(settings) = &self.settings {
                    self.wire.send(json!({ "id": id, "result": [settings] }));
                }
            }
            (_, Some(id)) => self.wire.send(json!({ "id": id, "result": null })),
            _ => {}
        }
        self.log.push(message);
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if self.server.as_mut().is_some_and(|server| server.try_wait().unwrap().is_none()) {
            if std::thread::panicking() {
                drop(self.server.as_mut().map(Child::kill));
            } else {
                self.quit();
                assert!(self.exit_status().success());
            }
        }
    }
}

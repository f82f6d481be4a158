//! A coding agent, as far as an MCP server can tell. It uses only the arguments that every
//! nimlangserver takes, and its edits go to the disk.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use nimlangserver::rpc::{Connection, Framing, RequestId};
use nimlangserver::text::{Encoding, Text, TextSize};
use serde_json::{Value, json};

use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question, reply_to};
use crate::project::{self, SavedFile, Target};
use crate::usage::ProcessTree;
use crate::words;

pub struct ToolServer {
    /// Dropped first: a server that saw its input end would exit and orphan its children.
    process: ProcessTree,
    connection: Connection,
    tools: Vec<Value>,
    file: SavedFile,
    last_id: i64,
}

impl ToolServer {
    pub fn start(program: &Path, target: &Target, deadline: Instant) -> anyhow::Result<ToolServer> {
        let (process, output, input) =
            ProcessTree::spawn(Command::new(program).arg("--mcp").current_dir(&target.dir))?;
        let connection = Connection::new(Framing::Lines, output, input)?;
        let file = SavedFile::new(target);
        let mut server = ToolServer { process, connection, tools: Vec::new(), file, last_id: 0 };
        let client = json!({"name": "session", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        server.request("initialize", &params, deadline).context("initialize")?;
        server.connection.sender.notify("notifications/initialized", &json!({}));
        let (_, mut list) = server.request("tools/list", &json!({}), deadline)?;
        server.tools = serde_json::from_value(list["tools"].take())?;
        Ok(server)
    }

    fn request(
        &mut self,
        method: &str,
        params: &Value,
        deadline: Instant,
    ) -> Result<(Instant, Value), NoAnswer> {
        self.last_id += 1;
        let id = RequestId::from(self.last_id);
        self.connection.sender.request(&id, method, params);
        loop {
            let message = self.connection.receiver.recv_deadline(deadline).inspect_err(|_| {
                self.connection.sender.notify("notifications/cancelled", &json!({"requestId": id}));
            })?;
            if let Some(outcome) = reply_to(&id, message) {
                return outcome;
            }
        }
    }

    fn place_of(&self, offset: TextSize) -> Value {
        let at = self.file.original.line_col(offset, Encoding::Utf8);
        json!({"path": self.file.path, "line": at.line + 1, "column": at.col})
    }

    fn item(&self, row: &Value) -> Item {
        let path = row["path"].as_str().map_or(self.file.path.clone(), PathBuf::from);
        let number = |field: &str| row[field].as_u64().unwrap_or_default() as u32;
        let line = number("line").saturating_sub(1);
        // Version 1 does not name the symbols that it finds.
        let written = || {
            let text = project::read(&path).ok()?;
            let mut words = words::in_code(text.line(line)).into_iter();
            let word = words.find(|word| word.end() >= number("column").into())?;
            Some(word.text.to_owned())
        };
        let given = row["message"].as_str().or(row["name"].as_str()).map(str::to_owned);
        let text = given.or_else(|| row.get("kind").and_then(|_| written())).unwrap_or_default();
        Item { text, place: Some(Place { path, line }) }
    }
}

impl Contestant for ToolServer {
    fn pid(&self) -> u32 {
        self.process.pid()
    }

    fn edit(&mut self, text: &Arc<Text>) {
        self.file.save(text);
    }

    fn ask(&mut self, question: &Question, deadline: Instant) -> Result<Answer, NoAnswer> {
        let file = json!({"path": self.file.path});
        let (name, mut arguments, list) = match *question {
            Question::Outline => ("nimListSymbols", file, "syms"),
            Question::Definition(at) => ("nimDefinition", self.place_of(at), "defs"),
            Question::TypeDefinition(at) => ("nimFindTypeDefinition", self.place_of(at), "defs"),
            Question::References(at) => ("nimFindReferences", self.place_of(at), "refs"),
            Question::WorkspaceSymbols(ref it) => ("nimFindSymbols", json!({"query": it}), "syms"),
            Question::ErrorAbout(_) => ("nimCheckFile", file, "diags"),
            Question::ProjectErrors => ("nimCheckProject", json!({}), "diags"),
            Question::Hover(_) | Question::Completion(_) => return Err(NoAnswer::Unsupported),
        };
        let tool = self.tools.iter().find(|it| it["name"] == name).ok_or(NoAnswer::Unsupported)?;
        // A server that pages must give as much as one that does not.
        if tool["inputSchema"]["properties"].get("limit").is_some() {
            arguments["limit"] = u32::MAX.into();
        }
        let params = json!({"name": name, "arguments": arguments});
        let (at, result) = self.request("tools/call", &params, deadline)?;
        if result["isError"] == true {
            return Err(NoAnswer::Failed(result["content"][0]["text"].to_string()));
        }
        let rows = result["structuredContent"][list].as_array().into_iter().flatten();
        let rows = rows.filter(|row| row["unconfirmed"] != true);
        Ok(Answer { at, items: rows.map(|row| self.item(row)).collect() })
    }

    fn pause(&mut self, length: Duration) {
        thread::sleep(length);
    }
}

//! A coding agent, as far as an MCP server can tell. It uses only the arguments that every
//! nimlangserver takes, and its edits go to the disk.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use nimlangserver::text::{Encoding, Text, TextSize};
use serde_json::{Value, json};

use crate::client::Client;
use crate::contestant::{Answer, Contestant, Item, NoAnswer, Place, Question};
use crate::project::{self, SavedFile, Target};
use crate::words;

pub struct ToolServer {
    client: Client,
    tools: Vec<Value>,
    file: SavedFile,
}

impl ToolServer {
    pub fn start(program: &Path, target: &Target, deadline: Instant) -> anyhow::Result<ToolServer> {
        let mut client =
            Client::of_mcp(Command::new(program).arg("--mcp").current_dir(&target.dir))?;
        let info = json!({"name": "session", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info});
        client.request("initialize", &params, deadline).context("initialize")?;
        client.notify("notifications/initialized", &json!({}));
        let (_, mut list) = client.request("tools/list", &json!({}), deadline)?;
        let tools = serde_json::from_value(list["tools"].take())?;
        Ok(ToolServer { client, tools, file: SavedFile::new(target) })
    }

    /// When the result arrived, and its structured content.
    pub fn call(
        &mut self,
        name: &str,
        arguments: Value,
        deadline: Instant,
    ) -> Result<(Instant, Value), NoAnswer> {
        let params = json!({"name": name, "arguments": arguments});
        let (at, mut result) = self.client.request("tools/call", &params, deadline)?;
        if result["isError"] == true {
            return Err(NoAnswer::Failed(result["content"][0]["text"].to_string()));
        }
        Ok((at, result["structuredContent"].take()))
    }

    pub fn place_of(&self, offset: TextSize) -> Value {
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
    fn pid(&self) -> Option<u32> {
        Some(self.client.pid())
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
            _ => return Err(NoAnswer::Unsupported),
        };
        let tool = self.tools.iter().find(|it| it["name"] == name).ok_or(NoAnswer::Unsupported)?;
        // A server that pages must give as much as one that does not.
        if tool["inputSchema"]["properties"].get("limit").is_some() {
            arguments["limit"] = u32::MAX.into();
        }
        let (at, result) = self.call(name, arguments, deadline)?;
        let rows = result[list].as_array().into_iter().flatten();
        let rows = rows.filter(|row| row["unconfirmed"] != true);
        Ok(Answer { at, items: rows.map(|row| self.item(row)).collect() })
    }

    fn pause(&mut self, length: Duration) {
        self.client.idle_until(Instant::now() + length);
    }
}

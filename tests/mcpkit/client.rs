//! A client that sees the wire as it is.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{self, Receiver, RecvTimeoutError};
use nimlangserver::mcpkit::Server;
use nimlangserver::rpc::{Connection, Framing};
use serde_json::{Value, json};

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    output: Option<Box<dyn Write>>,
    lines: Receiver<String>,
    /// Goes into every request.
    pub meta: Value,
}

impl Client {
    pub fn of<S: Send + Sync + 'static>(server: Server<S>, state: S) -> Client {
        Client::served_by(move |connection| server.serve(connection, state))
    }

    pub fn served_by(serve: impl FnOnce(Connection) + Send + 'static) -> Client {
        let (requests, output) = io::pipe().unwrap();
        let (input, replies) = io::pipe().unwrap();
        thread::spawn(|| serve(Connection::new(Framing::Lines, requests, replies).unwrap()));
        Client::new(input, output)
    }

    pub fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Client {
        let (send, lines) = channel::unbounded();
        thread::spawn(move || {
            BufReader::new(input).lines().map_while(Result::ok).try_for_each(|it| send.send(it))
        });
        Client { output: Some(Box::new(output)), lines, meta: Value::Null }
    }

    /// Begins as a client of that revision does.
    pub fn speaking(mut self, version: &str) -> Client {
        if version == MODERN {
            self.meta = json!({
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        } else {
            assert_eq!(self.initialize(version)["protocolVersion"], version);
            self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        self
    }

    pub fn initialize(&mut self, version: &str) -> Value {
        let info = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info});
        self.result("initialize", params)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        self.exchange(method, params, "result")
    }

    #[track_caller]
    pub fn error(&mut self, method: &str, params: Value) -> Value {
        self.exchange(method, params, "error")
    }

    /// The reply must be the very next message.
    #[track_caller]
    fn exchange(&mut self, method: &str, params: Value, field: &str) -> Value {
        self.start(0, method, params);
        let mut reply = self.receive();
        assert!(reply["id"] == 0 && reply.get(field).is_some(), "expected {field}: {reply}");
        reply[field].take()
    }

    pub fn start(&mut self, id: u32, method: &str, params: Value) {
        self.send(self.request(id, method, params));
    }

    pub fn request(&self, id: u32, method: &str, mut params: Value) -> Value {
        if !self.meta.is_null() {
            params["_meta"] = self.meta.clone();
        }
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    pub fn cancel(&mut self, id: u32) {
        let params = json!({"requestId": id});
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    }

    pub fn send(&mut self, line: impl ToString) {
        self.output.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap()
    }

    /// Ends the server's input, and returns all that it sends before it hangs up.
    pub fn finish(mut self) -> Vec<Value> {
        self.output = None;
        let mut rest = Vec::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => rest.push(serde_json::from_str(&line).unwrap()),
                Err(RecvTimeoutError::Disconnected) => return rest,
                Err(RecvTimeoutError::Timeout) => panic!("the server did not hang up"),
            }
        }
    }
}

pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

/// The names of an object's fields, sorted.
pub fn fields(object: &Value) -> String {
    let mut names: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort();
    names.join(" ")
}

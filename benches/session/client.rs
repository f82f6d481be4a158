//! A server's process, and JSON-RPC requests to it.

use std::process::Command;
use std::time::Instant;

use nimlangserver::rpc::{Connection, Framing, Message, Request, RequestId};
use serde_json::{Value, json};

use crate::contestant::NoAnswer;
use crate::usage::ProcessTree;

pub struct Client {
    /// Dropped first: a server that saw its input end would exit and orphan its children.
    process: ProcessTree,
    connection: Connection,
    /// The notification that withdraws a request, and its field for the request's id.
    cancellation: [&'static str; 2],
    last_id: i64,
}

impl Client {
    pub fn of_lsp(command: &mut Command) -> anyhow::Result<Client> {
        Client::start(command, Framing::Headers, ["$/cancelRequest", "id"])
    }

    pub fn of_mcp(command: &mut Command) -> anyhow::Result<Client> {
        Client::start(command, Framing::Lines, ["notifications/cancelled", "requestId"])
    }

    fn start(
        command: &mut Command,
        framing: Framing,
        cancellation: [&'static str; 2],
    ) -> anyhow::Result<Client> {
        let (process, output, input) = ProcessTree::spawn(command)?;
        let connection = Connection::new(framing, output, input)?;
        Ok(Client { process, connection, cancellation, last_id: 0 })
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    pub fn notify(&self, method: &str, params: &Value) {
        self.connection.sender.notify(method, params);
    }

    /// When the reply arrived, and its result.
    pub fn request(
        &mut self,
        method: &str,
        params: &Value,
        deadline: Instant,
    ) -> Result<(Instant, Value), NoAnswer> {
        self.last_id += 1;
        let id = RequestId::from(self.last_id);
        self.connection.sender.request(&id, method, params);
        let [cancel, field] = self.cancellation;
        loop {
            let message =
                self.receive(deadline).inspect_err(|_| self.notify(cancel, &json!({field: id})))?;
            if let Message::Response(response) = message
                && response.id.as_ref() == Some(&id)
            {
                let at = Instant::now();
                let result = response.result.and_then(|result| result.parse());
                return Ok((at, result.map_err(|error| NoAnswer::Failed(error.message))?));
            }
        }
    }

    /// The next message that is not one of the server's own requests.
    pub fn receive(&self, deadline: Instant) -> Result<Message, NoAnswer> {
        // The clock is read here too, or a server that never stops talking would never time out.
        while Instant::now() < deadline {
            match self.connection.receiver.recv_deadline(deadline)? {
                Message::Request(request) => self.answer(&request),
                message => return Ok(message),
            }
        }
        Err(NoAnswer::TimedOut)
    }

    /// Answers the server's requests, and drops whatever else it says.
    pub fn idle_until(&self, deadline: Instant) {
        while self.receive(deadline).is_ok() {}
    }

    /// As a client with no settings of its own.
    fn answer(&self, request: &Request) {
        let params: Value = request.params.parse().unwrap_or_default();
        let result = (request.method == "workspace/configuration")
            .then(|| vec![Value::Null; list(&params["items"]).len()]);
        self.connection.sender.respond(&request.id, Ok(result));
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or_default(Vec::as_slice)
}

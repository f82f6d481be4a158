//! A bare LSP client, which shares no code with the server.

// Each test program uses a part.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use serde_json::{Value, json};

use crate::support::PATIENCE;

pub struct Wire {
    output: Option<Box<dyn Write + Send>>,
    incoming: Receiver<Value>,
    /// How long the server may stay quiet while a message is awaited.
    pub patience: std::time::Duration,
}

impl Wire {
    pub fn new(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Wire {
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let (mut input, mut header) = (BufReader::new(input), String::new());
            while input.read_line(&mut header).is_ok_and(|length| length > 0) {
                let length = header.trim_end().strip_prefix("Content-Length: ");
                let length: usize = length.expect("only the protocol is output").parse().unwrap();
                let mut body = vec![0; length + 2];
                if input.read_exact(&mut body).is_err() {
                    return;
                }
                drop(sender.send(serde_json::from_slice(&body).unwrap()));
                header.clear();
            }
        });
        Wire { output: Some(Box::new(output)), incoming, patience: PATIENCE }
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_text(&message.to_string());
    }

    pub fn send_text(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.output.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// A message that has arrived already.
    pub fn poll(&mut self) -> Option<Value> {
        self.incoming.try_recv().ok()
    }

    /// `None` once the server has hung up.
    pub fn receive(&mut self) -> Option<Value> {
        match self.incoming.recv_timeout(self.patience) {
            Err(RecvTimeoutError::Timeout) => panic!("the server has gone quiet"),
            message => message.ok(),
        }
    }

    pub fn close(&mut self) {
        self.output = None;
    }
}

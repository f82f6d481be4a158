//! `$/progress`, which is sent only while its token is valid.
//!
//! A token of the client's is valid until its request is answered. One of ours is valid once the
//! client has agreed to create it, and never if it refuses.

use std::sync::Arc;

use lsp_types::ProgressToken;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::outbox::Outbox;
use crate::process::Cancel;
use crate::rpc::{RequestId, Response, Sender};

/// A client that never answers is asked for no more tokens than this.
const MAX_CREATED: usize = 256;

/// The tokens that the server has asked the client to create.
pub struct Progress {
    /// `None` for a client that cannot be asked.
    outbox: Option<Outbox>,
    created: Mutex<Created>,
}

#[derive(Default)]
struct Created {
    count: u64,
    /// Each with the request that asks for it, and the work that the user may cancel by it.
    live: Vec<(RequestId, Token, Option<Cancel>)>,
}

/// The tokens that came with a request.
#[derive(Clone)]
pub struct Lent {
    pub work_done: Option<Token>,
    pub partial_results: Option<Token>,
}

#[derive(Clone)]
pub struct Token {
    name: ProgressToken,
    sender: Sender,
    state: Arc<Mutex<State>>,
}

enum State {
    /// With what is to be sent if the client agrees.
    Requested(Vec<Value>),
    Valid,
    /// Valid, and owed an end.
    Begun,
    Void,
}

/// Work that is shown until this is dropped.
pub struct Bar(Option<Token>);

impl Progress {
    pub fn new(outbox: Option<Outbox>) -> Progress {
        Progress { outbox, created: Mutex::default() }
    }

    /// The user can set `cancel` through the token.
    pub fn create(&self, cancel: Option<Cancel>) -> Option<Token> {
        let mut created = self.created.lock();
        created.live.retain(|(_, token, _)| !matches!(*token.state.lock(), State::Void));
        let outbox = self.outbox.as_ref().filter(|_| created.live.len() < MAX_CREATED)?;
        created.count += 1;
        let name = ProgressToken::String(format!("work-{}", created.count));
        let id = outbox.request("window/workDoneProgress/create", &json!({ "token": name }));
        let token = Token::new(name, &outbox.sender, State::Requested(Vec::new()));
        created.live.push((id, token.clone(), cancel));
        Some(token)
    }

    /// Takes any response, of which some say whether a token was created.
    pub fn receive(&self, response: &Response) {
        let created = self.created.lock();
        let asked = created.live.iter().find(|(id, ..)| response.id.as_ref() == Some(id));
        let Some((_, token, _)) = asked else { return };
        let state = &mut *token.state.lock();
        if let State::Requested(waiting) = state {
            let waiting = std::mem::take(waiting);
            *state = if response.result.is_ok() { State::Valid } else { State::Void };
            waiting.into_iter().for_each(|value| token.send_in(state, value));
        }
    }

    /// `window/workDoneProgress/cancel`.
    pub fn cancel(&self, name: &ProgressToken) {
        let created = self.created.lock();
        let meant = created.live.iter().filter(|(_, token, _)| token.name == *name);
        meant.flat_map(|(.., cancel)| cancel).for_each(Cancel::cancel);
    }
}

impl Lent {
    /// Comes just before the request's reply, though its worker may go on for a while.
    pub fn give_back(&self) {
        for token in self.work_done.iter().chain(&self.partial_results) {
            let state = &mut *token.state.lock();
            if matches!(state, State::Begun) {
                token.send_in(state, json!({ "kind": "end" }));
            }
            *state = State::Void;
        }
    }
}

impl Token {
    pub fn of_client(name: ProgressToken, sender: &Sender) -> Token {
        Token::new(name, sender, State::Valid)
    }

    pub fn send(&self, value: Value) {
        self.send_in(&mut self.state.lock(), value);
    }

    fn new(name: ProgressToken, sender: &Sender, state: State) -> Token {
        Token { name, sender: sender.clone(), state: Arc::new(Mutex::new(state)) }
    }

    fn send_in(&self, state: &mut State, value: Value) {
        match (&mut *state, value["kind"].as_str()) {
            (State::Void, _) => return,
            (State::Requested(waiting), _) => {
                waiting.pop_if(|last| last["kind"] == "report");
                return waiting.push(value);
            }
            (_, Some("begin")) => *state = State::Begun,
            (_, Some("end")) => *state = State::Void,
            _ => {}
        }
        self.sender.notify("$/progress", &json!({ "token": self.name, "value": value }));
    }
}

impl Bar {
    /// `fields` are those of the first message, such as `title`. Without a token nothing is shown.
    pub fn begin(token: Option<Token>, mut fields: Value) -> Bar {
        fields["kind"] = "begin".into();
        let bar = Bar(token);
        bar.send(fields);
        bar
    }

    pub fn report(&self, message: &str) {
        self.send(json!({ "kind": "report", "message": message }));
    }

    fn send(&self, value: Value) {
        if let Some(token) = &self.0 {
            token.send(value);
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.send(json!({ "kind": "end" }));
    }
}

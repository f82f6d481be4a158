//! Collects the client's settings, which come at the start, when it pushes and when we pull.

use serde_json::{Value, json};

use crate::lsp::outbox::Outbox;
use crate::rpc::{RequestId, Response};

pub struct SettingsExchange {
    /// `None` for a client that cannot be asked.
    outbox: Option<Outbox>,
    initial: Value,
    pushed: Value,
    pulled: Value,
    /// Only the answer to the latest pull counts.
    awaited: Option<RequestId>,
}

impl SettingsExchange {
    pub fn new(outbox: Option<Outbox>, initial: Value) -> SettingsExchange {
        SettingsExchange {
            outbox,
            initial,
            pushed: Value::Null,
            pulled: Value::Null,
            awaited: None,
        }
    }

    /// Later ones win.
    pub fn layers(&self) -> Value {
        json!([self.initial, self.pushed, self.pulled])
    }

    /// False if the client cannot be asked.
    pub fn pull(&mut self) -> bool {
        let items = json!({ "items": [{ "section": "nim" }] });
        self.awaited = self.outbox.as_ref().map(|it| it.request("workspace/configuration", &items));
        self.awaited.is_some()
    }

    /// Takes the params of `didChangeConfiguration`. False if they hold no settings.
    pub fn push(&mut self, mut params: Value) -> bool {
        self.pull();
        let pushed = params.get_mut("settings").map(Value::take).filter(|it| !it.is_null());
        pushed.map(|pushed| self.pushed = pushed).is_some()
    }

    /// False unless `response` is the one that was awaited. An error leaves the settings alone.
    pub fn receive(&mut self, response: Response) -> bool {
        let is_awaited = self.awaited.take_if(|id| response.id.as_ref() == Some(id)).is_some();
        if is_awaited && let Ok(settings) = response.result.and_then(|result| result.parse()) {
            self.pulled = settings;
        }
        is_awaited
    }
}

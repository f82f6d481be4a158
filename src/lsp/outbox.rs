//! Messages that the server sends of its own accord.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lsp_types::notification::{Notification, ShowMessage};
use lsp_types::{MessageType, ShowMessageParams};
use serde::Serialize;

use crate::config::Verbosity;
use crate::rpc::{RequestId, Sender};

#[derive(Clone)]
pub struct Outbox {
    pub sender: Sender,
    requests: Arc<AtomicU64>,
}

impl Outbox {
    pub fn new(sender: Sender) -> Outbox {
        Outbox { sender, requests: Arc::default() }
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        self.sender.notify(N::METHOD, &params);
    }

    pub fn show(&self, level: Verbosity, message: String) {
        let typ = match level {
            Verbosity::Error => MessageType::ERROR,
            Verbosity::Warning => MessageType::WARNING,
            _ => MessageType::INFO,
        };
        self.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }

    /// Ids are strings, which some clients of nimlangserver 1.x insist on.
    pub fn request(&self, method: &str, params: &impl Serialize) -> RequestId {
        let id = RequestId::from(format!("s{}", self.requests.fetch_add(1, Ordering::Relaxed)));
        self.sender.request(&id, method, params);
        id
    }
}

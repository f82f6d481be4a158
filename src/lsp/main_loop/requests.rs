//! The requests that are owed a reply.
//!
//! A reply leaves only through here, and takes its request out, so no request gets two.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::lsp::diagnostics::end_of_stream;
use crate::lsp::dispatch::Lane;
use crate::lsp::progress::Lent;
use crate::lsp::status::Activity;
use crate::process::Cancel;
use crate::rpc::{self, ErrorCode, Outgoing, RequestId, Sender};

/// Stands for a request in place of its id, which a client may reuse.
pub type Ticket = u64;

pub struct Requests {
    sender: Sender,
    pending: BTreeMap<Ticket, Pending>,
    /// Keeps a flood of cancellations linear.
    by_id: BTreeSet<(RequestId, Ticket)>,
    /// Pulls of the workspace that wait for news, with no worker.
    parked: BTreeSet<Ticket>,
    last_ticket: Ticket,
}

pub struct Pending {
    pub id: RequestId,
    pub activity: Activity,
    pub lane: Lane,
    pub document: Option<PathBuf>,
    pub cancel: Cancel,
    pub tokens: Lent,
}

impl Requests {
    pub fn new(sender: Sender) -> Requests {
        let (pending, by_id, parked) = Default::default();
        Requests { sender, pending, by_id, parked, last_ticket: 0 }
    }

    pub fn add(&mut self, request: Pending) -> Ticket {
        self.last_ticket += 1;
        self.by_id.insert((request.id.clone(), self.last_ticket));
        self.pending.insert(self.last_ticket, request);
        self.last_ticket
    }

    pub fn get(&self, ticket: Ticket) -> Option<&Pending> {
        self.pending.get(&ticket)
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        let working = self.pending.iter().filter(|(ticket, _)| !self.parked.contains(ticket));
        working.map(|(_, pending)| &pending.activity)
    }

    pub fn park(&mut self, ticket: Ticket) {
        self.parked.extend(self.pending.contains_key(&ticket).then_some(ticket));
    }

    /// Answers the parked pulls, which makes the client pull again.
    pub fn end_parked(&mut self) {
        while let Some(ticket) = self.parked.pop_first() {
            if let Some(Pending { id, .. }) = self.get(ticket) {
                self.reply(ticket, Outgoing::result(id, &end_of_stream()));
            }
        }
    }

    /// Does nothing if the request has been answered.
    pub fn reply(&mut self, ticket: Ticket, reply: Outgoing) -> Option<Activity> {
        let Pending { id, activity, cancel, tokens, .. } = self.pending.remove(&ticket)?;
        self.by_id.remove(&(id, ticket));
        self.parked.remove(&ticket);
        tokens.give_back();
        self.sender.send(reply);
        cancel.cancel();
        Some(activity)
    }

    pub fn cancel(&mut self, id: RequestId) {
        let meant = self.by_id.range((id.clone(), 0)..=(id, Ticket::MAX));
        let tickets = meant.map(|&(_, ticket)| ticket).collect();
        self.give_up(tickets, ErrorCode::RequestCanceled, "cancelled");
    }

    /// Ends the requests of `lanes` that are about a document which has changed.
    pub fn overtake(&mut self, path: &Path, lanes: &[Lane]) {
        let is_meant =
            |it: &Pending| lanes.contains(&it.lane) && it.document.as_deref() == Some(path);
        let meant = self.pending.iter().filter(|(_, pending)| is_meant(pending));
        let tickets = meant.map(|(&ticket, _)| ticket).collect();
        self.give_up(tickets, ErrorCode::ContentModified, "the document has changed");
    }

    pub fn abandon_all(&mut self) {
        let tickets = self.pending.keys().copied().collect();
        self.give_up(tickets, ErrorCode::RequestCanceled, "the server is shutting down");
    }

    fn give_up(&mut self, tickets: Vec<Ticket>, code: ErrorCode, reason: &str) {
        let error = rpc::Error::new(code, reason);
        for ticket in tickets {
            self.reply(ticket, Outgoing::error(self.get(ticket).map(|it| &it.id), &error));
        }
    }
}

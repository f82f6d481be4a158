//! One client's main loop.
//!
//! Only the loop sends to the client, and only it knows which calls are open. That is why nothing
//! can follow a call's reply or its cancellation. It never waits for a handler.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam::channel::{self, Receiver, select};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::context::{Cancellation, Reporter};
use super::methods::{DISCOVER, Job, Plan};
use super::revision::{RequestMeta, Revision};
use super::server::Hook;
use super::workers::{Workers, catch_panic};
use super::{Context, Server};
use crate::rpc::{self, Connection, Error, Message, Notification, Outgoing, Request, RequestId};

const CANCELLED: &str = "notifications/cancelled";
const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

/// How long the last replies may take to be written.
const FLUSH_LIMIT: Duration = Duration::from_secs(1);

pub(super) fn run<S: Send + Sync + 'static>(
    server: &Server<S>,
    connection: Connection,
    state: Arc<S>,
    stop: &Receiver<()>,
) {
    let (report, updates) = channel::unbounded();
    let mut session = Session {
        server,
        client: connection.sender.clone(),
        shared: Arc::new(Shared {
            state,
            on_first_use: server.on_first_use.clone(),
            prepared: OnceLock::new(),
        }),
        workers: Workers::default(),
        report,
        negotiated: None,
        is_in_use: false,
        calls: HashMap::new(),
        subscriptions: Vec::new(),
        batches: HashMap::new(),
        next_batch: 0,
    };
    let (mut messages, mut given_up) = (connection.receiver.clone(), channel::never());
    let mut has_input = true;
    while has_input || !session.calls.is_empty() {
        select! {
            recv(messages) -> message => match message {
                Ok(message) => session.on_message(message, None),
                Err(_) => {
                    has_input = false;
                    (messages, given_up) = (channel::never(), channel::after(server.linger));
                }
            },
            recv(updates) -> update => update.into_iter().for_each(|it| session.on_update(it)),
            recv(given_up) -> _ => break,
            recv(stop) -> _ => break,
        }
    }
    session.end();
    connection.close(FLUSH_LIMIT);
}

struct Session<'a, S> {
    server: &'a Server<S>,
    client: rpc::Sender,
    shared: Arc<Shared<S>>,
    workers: Workers,
    report: channel::Sender<Update>,
    /// What `initialize` settled on.
    negotiated: Option<Revision>,
    /// There has been a request other than discovery.
    is_in_use: bool,
    calls: HashMap<RequestId, Call>,
    subscriptions: Vec<(RequestId, Revision)>,
    batches: HashMap<BatchId, Batch>,
    next_batch: BatchId,
}

/// What the session's workers need.
struct Shared<S> {
    state: Arc<S>,
    on_first_use: Option<Hook<S>>,
    prepared: OnceLock<Result<(), Error>>,
}

/// A request that a worker has.
struct Call {
    cancellation: Arc<Cancellation>,
    batch: Option<BatchId>,
}

type BatchId = u64;

struct Batch {
    replies: Vec<Outgoing>,
    /// Its open calls, and one more while it is still being read.
    awaited: usize,
}

/// A worker's message for the client.
struct Update {
    id: RequestId,
    /// Tells the call from a later one with the same id.
    call: Arc<Cancellation>,
    message: Outgoing,
    is_reply: bool,
}

impl<S: Send + Sync + 'static> Session<'_, S> {
    fn on_message(&mut self, message: Message, batch: Option<BatchId>) {
        match message {
            Message::Request(request) => {
                if let Err(error) = self.on_request(&request, batch) {
                    self.refuse(Some(&request.id), &error, batch);
                }
            }
            Message::Notification(notification) => self.on_notification(&notification),
            Message::Batch(messages) => self.on_batch(messages),
            Message::Invalid(invalid) => self.refuse(invalid.id.as_ref(), &invalid.error, batch),
            // The server sends no requests.
            Message::Response(_) => {}
        }
    }

    fn on_batch(&mut self, messages: Vec<Message>) {
        if !self.negotiated.is_some_and(Revision::has_batches) {
            let error = Error::invalid_request("only protocol version 2025-03-26 has batches");
            return self.refuse(None, &error, None);
        }
        let batch = self.next_batch;
        self.next_batch += 1;
        self.batches.insert(batch, Batch { replies: Vec::new(), awaited: 1 });
        messages.into_iter().for_each(|message| self.on_message(message, Some(batch)));
        self.release(Some(batch));
    }

    fn on_request(&mut self, request: &Request, batch: Option<BatchId>) -> Result<(), Error> {
        let id = &request.id;
        if self.calls.contains_key(id) || self.subscriptions.iter().any(|it| it.0 == *id) {
            return Err(Error::invalid_request(format!("the id {id} is in use")));
        }
        let (revision, plan, progress_token) = if request.method == "initialize" {
            if batch.is_some() {
                return Err(Error::invalid_request("`initialize` cannot be part of a batch"));
            }
            let (revision, result) = self.server.initialize(&request.params)?;
            self.negotiated = Some(revision);
            (revision, Plan::Reply(result), None)
        } else {
            let meta = request_meta(request)?;
            let revision = self.revision_of(request, &meta)?;
            (revision, self.server.plan(request, revision)?, meta.progress_token)
        };
        if request.method != DISCOVER {
            self.note_use();
        }
        match plan {
            Plan::Reply(result) => self.reply_with(id, result, revision, batch),
            Plan::Run(job) => self.start(id, job, revision, progress_token, batch)?,
            Plan::Subscribe => {
                // Nothing ever changes, so no kind of notification is honoured.
                let params = json!({"_meta": subscription_meta(id), "notifications": {}});
                self.client.notify("notifications/subscriptions/acknowledged", &params);
                self.subscriptions.push((id.clone(), revision));
            }
        }
        Ok(())
    }

    fn revision_of(&self, request: &Request, meta: &RequestMeta) -> Result<Revision, Error> {
        let early_ping = (request.method == "ping").then_some(Revision::November2025);
        meta.revision()?.or(self.negotiated).or(early_ping).ok_or_else(|| {
            Error::invalid_params(
                "send `initialize` first, or `io.modelcontextprotocol/protocolVersion` in `_meta`",
            )
        })
    }

    fn on_notification(&mut self, notification: &Notification) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Cancelled {
            request_id: RequestId,
            #[serde(default)]
            reason: Value,
        }
        if notification.method == CANCELLED
            && let Ok(Cancelled { request_id, reason }) = notification.params.parse()
        {
            log::debug!("request {request_id} is cancelled, with the reason {reason}");
            self.subscriptions.retain(|(id, _)| *id != request_id);
            if let Some(call) = self.calls.remove(&request_id) {
                call.cancellation.cancel();
                self.release(call.batch);
            }
        }
    }

    fn on_update(&mut self, update: Update) {
        if update.call.is_cancelled() || !self.calls.contains_key(&update.id) {
            return;
        }
        if !update.is_reply {
            self.client.send(update.message);
        } else if let Some(call) = self.calls.remove(&update.id) {
            self.reply(update.message, call.batch);
            self.release(call.batch);
        }
    }

    fn note_use(&mut self) {
        if !std::mem::replace(&mut self.is_in_use, true) && self.shared.on_first_use.is_some() {
            let shared = self.shared.clone();
            // If no thread can be had now, the first handler's thread prepares.
            _ = self.workers.run(move || _ = shared.prepare());
        }
    }

    fn start(
        &mut self,
        id: &RequestId,
        job: Job<S>,
        revision: Revision,
        progress_token: Option<RequestId>,
        batch: Option<BatchId>,
    ) -> Result<(), Error> {
        let cancellation = Cancellation::new();
        let send = {
            let (report, id, call) = (self.report.clone(), id.clone(), cancellation.clone());
            move |message, is_reply| {
                _ = report.send(Update { id: id.clone(), call: call.clone(), message, is_reply });
            }
        };
        let reporter = progress_token.map(|token| reporter(token, revision, send.clone()));
        let context = Context::new(self.shared.state.clone(), cancellation.clone(), reporter);
        let (shared, info, own_id) = (self.shared.clone(), self.server.info.clone(), id.clone());
        let task = move || {
            let prepared = shared.prepare();
            if !context.is_cancelled() {
                let result = prepared.and_then(|()| catch_panic(|| job(&context))?);
                let result = result.map(|result| revision.complete(result, &info));
                send(Outgoing::response(&own_id, result), true);
            }
        };
        self.workers
            .run(task)
            .map_err(|it| Error::internal(format!("no thread to run on: {it}")))?;
        self.calls.insert(id.clone(), Call { cancellation, batch });
        if let Some(batch) = batch.and_then(|batch| self.batches.get_mut(&batch)) {
            batch.awaited += 1;
        }
        Ok(())
    }

    fn end(mut self) {
        for (id, call) in std::mem::take(&mut self.calls) {
            call.cancellation.cancel();
            self.refuse(Some(&id), &Error::internal("the server is shutting down"), call.batch);
            self.release(call.batch);
        }
        // The protocol asks for both. The result is first, since it is what marks a graceful end.
        for (id, revision) in std::mem::take(&mut self.subscriptions) {
            let meta = subscription_meta(&id);
            self.reply_with(&id, json!({"_meta": meta}), revision, None);
            let params = json!({"_meta": meta, "requestId": meta[SUBSCRIPTION_ID]});
            self.client.notify(CANCELLED, &params);
        }
    }

    fn reply_with(
        &mut self,
        id: &RequestId,
        result: Value,
        revision: Revision,
        batch: Option<BatchId>,
    ) {
        self.reply(Outgoing::result(id, &revision.complete(result, &self.server.info)), batch);
    }

    fn refuse(&mut self, id: Option<&RequestId>, error: &Error, batch: Option<BatchId>) {
        let reply = match id {
            Some(id) => Outgoing::error(Some(id), error),
            None => self.negotiated.unwrap_or(Revision::July2026).anonymous_error(error),
        };
        self.reply(reply, batch);
    }

    fn reply(&mut self, reply: Outgoing, batch: Option<BatchId>) {
        match batch.and_then(|batch| self.batches.get_mut(&batch)) {
            Some(batch) => batch.replies.push(reply),
            None => self.client.send(reply),
        }
    }

    /// Sends the batch's replies if this was the last thing that it waited for.
    fn release(&mut self, batch: Option<BatchId>) {
        let Some((id, mut batch)) = batch.and_then(|id| self.batches.remove_entry(&id)) else {
            return;
        };
        batch.awaited -= 1;
        if batch.awaited > 0 {
            self.batches.insert(id, batch);
        } else if let Some(replies) = Outgoing::batch(&batch.replies) {
            self.client.send(replies);
        }
    }
}

impl<S> Shared<S> {
    /// Runs the first-use hook, or waits for the thread that is running it.
    fn prepare(&self) -> Result<(), Error> {
        let run_hook = || self.on_first_use.iter().for_each(|hook| hook(&self.state));
        self.prepared.get_or_init(|| catch_panic(run_hook)).clone()
    }
}

fn request_meta(request: &Request) -> Result<RequestMeta, Error> {
    #[derive(Deserialize)]
    struct Params {
        #[serde(rename = "_meta")]
        meta: Option<RequestMeta>,
    }
    Ok(request.params.parse::<Params>()?.meta.unwrap_or_default())
}

fn subscription_meta(id: &RequestId) -> Value {
    // `json!` would panic on an id that no `Value` can hold, such as 1e999.
    json!({SUBSCRIPTION_ID: serde_json::to_value(id).unwrap_or_default()})
}

fn reporter(
    token: RequestId,
    revision: Revision,
    send: impl Fn(Outgoing, bool) + Send + Sync + 'static,
) -> Reporter {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Progress<'a> {
        progress_token: &'a RequestId,
        progress: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        total: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<&'a str>,
    }
    Box::new(move |progress, total, message| {
        let message = Some(message).filter(|it| revision.has_progress_messages() && !it.is_empty());
        let params = Progress { progress_token: &token, progress, total, message };
        if let Ok(notification) = Outgoing::notification("notifications/progress", &params) {
            send(notification, false);
        }
    })
}

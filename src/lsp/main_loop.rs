//! One client's session: reads messages, changes state, and hands requests to workers.
//!
//! The loop never waits for a child, the disk or a worker. It alone sends replies, which is what
//! makes each request's reply the only one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, Sender, at, never, select, unbounded};
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    TextDocumentIdentifier, Url,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::context::Context;
use super::dispatch::{self, Lane, Route};
use super::documents;
use super::extension::Activity;
use super::initialize::{self, Initialize};
use super::outbox::Outbox;
use super::reporter::Reporter;
use super::uris::Uris;
use crate::config::{Flags, Verbosity};
use crate::engine::{self, Engine, Workers};
use crate::process::{self, Cancel};
use crate::rpc::{self, Connection, ErrorCode, Message, Outgoing, Payload, Request, RequestId};
use crate::text::Text;
use crate::vfs::Document;

/// How long compiling waits for settings that could change what is compiled.
const SETTINGS_PATIENCE: Duration = Duration::from_secs(3);
/// How long requests in flight may still take at the end. lsp-mode gives `shutdown` 500 ms.
const LAST_CALL: Duration = Duration::from_millis(300);
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Orderly,
    /// `exit` came without `shutdown`, for which the protocol wants exit code 1.
    Abrupt,
}

enum Event {
    Message(Message),
    Finished(Finished),
    Engine(engine::Event),
    SettingsOverdue,
    ClientGone,
}

/// A request's ticket and its reply.
type Finished = (u64, Outgoing);

/// A request's ticket, and what starts it.
type Held = (u64, Route, Payload);

struct Session {
    engine: Engine,
    client: Arc<Client>,
    uris: Arc<Uris>,
    outbox: Outbox,
    reporter: Reporter,
    syntax_workers: Workers,
    compiler_workers: Workers,
    finished: (Sender<Finished>, Receiver<Finished>),
    /// By ticket, since a client may reuse an id.
    pending: BTreeMap<u64, Pending>,
    tickets: u64,
    /// From `initializationOptions`, pushed, and pulled. Later ones win.
    settings: [Value; 3],
    settings_request: Option<RequestId>,
    /// While the first settings are awaited: until when, and the requests that wait with them.
    held: Option<(Instant, Vec<Held>)>,
    is_shut_down: bool,
}

struct Pending {
    id: RequestId,
    activity: Activity,
    lane: Lane,
    document: Option<PathBuf>,
    cancel: Cancel,
}

/// Serves `connection` until its client leaves, and ends every child of the session.
pub fn serve(connection: Connection, flags: Flags) -> Ending {
    let ending = match await_initialize(&connection) {
        Ok((id, initialize)) => Session::run(&connection, &id, initialize, flags),
        Err(ending) => ending,
    };
    connection.close(FLUSH_PATIENCE);
    ending
}

fn await_initialize(connection: &Connection) -> Result<(RequestId, Initialize), Ending> {
    for message in &connection.receiver {
        match message {
            Message::Request(Request { id, method, params }) => {
                let refusal =
                    || rpc::Error::new(ErrorCode::ServerNotInitialized, "send initialize first");
                match if method == "initialize" { params.parse() } else { Err(refusal()) } {
                    Ok(initialize) => return Ok((id, initialize)),
                    Err(error) => connection.sender.send(Outgoing::error(Some(&id), &error)),
                }
            }
            Message::Notification(notification) if notification.method == "exit" => {
                return Err(Ending::Abrupt);
            }
            other => refuse_invalid(&connection.sender, &other),
        }
    }
    Err(Ending::Orderly)
}

fn refuse_invalid(sender: &rpc::Sender, message: &Message) {
    match message {
        Message::Invalid(invalid) => {
            sender.send(Outgoing::error(invalid.id.as_ref(), &invalid.error))
        }
        Message::Batch(_) => {
            sender.send(Outgoing::error(None, &rpc::Error::invalid_request("LSP has no batches")));
        }
        _ => {}
    }
}

impl Session {
    fn run(
        connection: &Connection,
        id: &RequestId,
        initialize: Initialize,
        flags: Flags,
    ) -> Ending {
        let (client_gone, gone) = unbounded();
        if let Some(pid) = initialize.process_id.as_u64().and_then(|pid| u32::try_from(pid).ok()) {
            let client_gone = client_gone.clone();
            if let Err(error) = process::when_gone(pid, move || client_gone.send(()).unwrap_or(()))
            {
                log::warn!("cannot watch the client's process: {error}");
            }
        }
        let mut session = Session::new(Outbox::new(connection.sender.clone()), initialize, flags);
        connection.sender.send(Outgoing::result(id, &initialize::result(&session.client)));
        loop {
            let overdue = session.held.as_ref().map_or_else(never, |(deadline, _)| at(*deadline));
            let event = select! {
                recv(connection.receiver) -> it => it.map_or(Event::ClientGone, Event::Message),
                recv(session.finished.1) -> it => it.map_or(Event::ClientGone, Event::Finished),
                recv(session.engine.events()) -> it => it.map_or(Event::ClientGone, Event::Engine),
                recv(overdue) -> _ => Event::SettingsOverdue,
                recv(gone) -> _ => Event::ClientGone,
            };
            if let Some(ending) = session.handle(event) {
                session.finish_pending();
                return ending;
            }
            session.reporter.update(
                &session.engine,
                &session.uris,
                session.pending.values().map(|it| &it.activity),
            );
        }
    }

    fn new(outbox: Outbox, initialize: Initialize, flags: Flags) -> Session {
        let uris = Uris::default().with_folders(initialize.folders());
        let client = Arc::new(Client::new(initialize.capabilities));
        let mut session = Session {
            engine: Engine::new(uris.folders().map(|(_, path)| path.to_owned()).collect(), flags),
            reporter: Reporter::new(outbox.clone(), client.clone(), &initialize.trace),
            client,
            uris: Arc::new(uris),
            outbox,
            syntax_workers: Workers::new(8),
            compiler_workers: Workers::new(64),
            finished: unbounded(),
            pending: BTreeMap::new(),
            tickets: 0,
            settings: Default::default(),
            settings_request: None,
            held: Some((Instant::now() + SETTINGS_PATIENCE, Vec::new())),
            is_shut_down: false,
        };
        session.set_settings(0, initialize.initialization_options);
        session
    }

    fn handle(&mut self, event: Event) -> Option<Ending> {
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Message(Message::Notification(it)) if it.method == "exit" => {
                return Some(if self.is_shut_down { Ending::Orderly } else { Ending::Abrupt });
            }
            Event::Message(Message::Notification(it)) => {
                if let Err(error) = Workers::guarded(|| self.notification(&it.method, &it.params)) {
                    log::warn!("{} was ignored: {error:#}", it.method);
                }
            }
            Event::Message(Message::Response(response)) => {
                if self.settings_request.take_if(|id| response.id.as_ref() == Some(id)).is_some() {
                    if let Ok(settings) = response.result.and_then(|result| result.parse()) {
                        self.set_settings(2, settings);
                    }
                    self.release();
                }
            }
            Event::Message(other) => refuse_invalid(&self.outbox.sender, &other),
            Event::Finished((ticket, reply)) => self.reply(ticket, |_| reply),
            Event::Engine(event) => self.reporter.report(event, &self.uris),
            Event::SettingsOverdue => self.release(),
            Event::ClientGone => return Some(Ending::Orderly),
        }
        None
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        let refuse = |error| Outgoing::error(Some(&id), &error);
        let reply = match method.as_str() {
            _ if self.is_shut_down => {
                refuse(rpc::Error::invalid_request("the server has shut down"))
            }
            "initialize" => {
                refuse(rpc::Error::invalid_request("the server is initialized already"))
            }
            "shutdown" => {
                self.is_shut_down = true;
                self.finish_pending();
                self.engine.shut_down();
                Outgoing::result(&id, &())
            }
            "extension/status" => {
                let activities = self.pending.values().map(|pending| &pending.activity);
                Outgoing::result(&id, &self.reporter.status(&self.engine, &self.uris, activities))
            }
            _ => match dispatch::route(&method) {
                Some(route) => return self.accept(id, method, route, params),
                None => refuse(rpc::Error::method_not_found(&method)),
            },
        };
        self.outbox.sender.send(reply);
    }

    fn accept(&mut self, id: RequestId, method: String, route: Route, params: Payload) {
        let document =
            params.parse::<About>().ok().and_then(|it| self.uris.path(&it.text_document.uri).ok());
        let (activity, cancel) =
            (Activity { name: method, since: Instant::now() }, Cancel::default());
        self.tickets += 1;
        self.pending
            .insert(self.tickets, Pending { id, activity, lane: route.lane, document, cancel });
        match &mut self.held {
            Some((_, held)) if route.lane != Lane::Syntax => {
                held.push((self.tickets, route, params))
            }
            _ => self.start(self.tickets, route, params),
        }
    }

    fn start(&self, ticket: u64, route: Route, params: Payload) {
        let Some(Pending { id, cancel, .. }) = self.pending.get(&ticket) else { return };
        let (state, cancel) = (self.engine.state().clone(), cancel.clone());
        let (client, uris) = (self.client.clone(), self.uris.clone());
        let (outbox, session) = (self.outbox.clone(), self.engine.controls());
        let (id, failed_id, finished) = (id.clone(), id.clone(), self.finished.0.clone());
        let workers =
            if route.lane == Lane::Syntax { &self.syntax_workers } else { &self.compiler_workers };
        let task = move || {
            cancel.check()?;
            (route.run)(
                &Context { snapshot: state.snapshot(cancel), client, uris, outbox, session },
                &id,
                &params,
            )
        };
        workers.spawn(task, move |outcome| {
            let reply = outcome.unwrap_or_else(|error| dispatch::failure(&failed_id, error));
            drop(finished.send((ticket, reply)));
        });
    }

    /// Does nothing if the request has been answered.
    fn reply(&mut self, ticket: u64, reply: impl FnOnce(&RequestId) -> Outgoing) {
        if let Some(pending) = self.pending.remove(&ticket) {
            self.outbox.sender.send(reply(&pending.id));
            pending.cancel.cancel();
            self.reporter.trace(&pending.activity);
        }
    }

    fn give_up(&mut self, code: ErrorCode, reason: &str, is_meant: impl Fn(&Pending) -> bool) {
        let meant = self.pending.iter().filter(|(_, pending)| is_meant(pending));
        for ticket in meant.map(|(&ticket, _)| ticket).collect::<Vec<_>>() {
            self.reply(ticket, |id| Outgoing::error(Some(id), &rpc::Error::new(code, reason)));
        }
    }

    fn finish_pending(&mut self) {
        let deadline = Instant::now() + LAST_CALL;
        for (ticket, route, params) in self.held.take().into_iter().flat_map(|(_, held)| held) {
            self.start(ticket, route, params);
        }
        while !self.pending.is_empty()
            && let Ok((ticket, reply)) = self.finished.1.recv_deadline(deadline)
        {
            self.reply(ticket, |_| reply);
        }
        self.give_up(ErrorCode::RequestCanceled, "the server is shutting down", |_| true);
    }

    fn notification(&mut self, method: &str, params: &Payload) -> anyhow::Result<()> {
        match method {
            "initialized" => {
                self.reporter.register("workspace/didChangeConfiguration", json!({}));
                if !self.pull_settings() {
                    self.release();
                }
            }
            "textDocument/didOpen" => self.open(params.parse::<DidOpen>()?.text_document)?,
            "textDocument/didChange" => self.edit(params.parse()?)?,
            "textDocument/didSave" => self.engine.saved(),
            "textDocument/didClose" => {
                self.close(&params.parse::<DidCloseTextDocumentParams>()?.text_document.uri)?;
            }
            "workspace/didChangeConfiguration" => {
                let pushed = params.parse::<Value>()?.get_mut("settings").map(Value::take);
                let is_pulled = self.pull_settings();
                if let Some(pushed) = pushed.filter(|pushed| !pushed.is_null()) {
                    // A client that pushes may never change what it answers to a pull.
                    if !is_pulled {
                        self.settings[2] = Value::Null;
                    }
                    self.set_settings(1, pushed);
                }
            }
            "workspace/didChangeWorkspaceFolders" => self.change_folders(params.parse()?),
            "workspace/didChangeWatchedFiles" => self.engine.disk_changed(),
            "$/cancelRequest" => {
                let CancelRequest { id } = params.parse()?;
                self.give_up(ErrorCode::RequestCanceled, "cancelled", |pending| pending.id == id);
            }
            "$/setTrace" => self.reporter.set_trace(&params.parse::<Value>()?["value"]),
            _ => log::debug!("{method} is not handled"),
        }
        Ok(())
    }

    fn open(
        &mut self,
        OpenedDocument { uri, version, text }: OpenedDocument,
    ) -> anyhow::Result<()> {
        let (path, text) = (self.uris.path(&uri)?, Text::new(text));
        self.admit(&uri, &text)?;
        self.overtake(&path);
        self.uris = Arc::new(self.uris.with_document(uri, &path));
        self.engine.open(Document::new(path, version, text));
        Ok(())
    }

    fn edit(&mut self, params: DidChangeTextDocumentParams) -> anyhow::Result<()> {
        let (uri, version) = (params.text_document.uri, params.text_document.version);
        let (path, mut changes) = (self.uris.path(&uri)?, params.content_changes);
        let Some(open) = self.engine.state().overlays().by_spelling(&path) else {
            // A whole text says all that an opening would have.
            let whole = changes.pop().filter(|change| change.range.is_none());
            let text = whole.ok_or_else(|| anyhow::anyhow!("{uri} is not open"))?.text;
            return self.open(OpenedDocument { uri, version, text });
        };
        let text = documents::edited(&open.text, changes, self.client.encoding);
        self.admit(&uri, &text)?;
        self.overtake(&path);
        self.engine.edit(Document::new(path, version, text));
        Ok(())
    }

    fn close(&mut self, uri: &Url) -> anyhow::Result<()> {
        let path = self.uris.path(uri)?;
        self.overtake(&path);
        self.uris = Arc::new(self.uris.without_document(&path));
        self.engine.close(&path);
        Ok(())
    }

    /// A document past the limit counts as closed.
    fn admit(&mut self, uri: &Url, text: &Text) -> anyhow::Result<()> {
        documents::check_size(text, uri).or_else(|error| {
            self.engine.tell(Verbosity::Warning, error.to_string());
            self.close(uri).and(Err(error))
        })
    }

    fn overtake(&mut self, path: &PathBuf) {
        // A held request has no snapshot yet, and would see the new text.
        let is_held = self.held.is_some();
        self.give_up(ErrorCode::ContentModified, "the document has changed", |pending| {
            pending.document.as_ref() == Some(path)
                && (pending.lane == Lane::Compiler || pending.lane == Lane::Completion && is_held)
        });
    }

    fn change_folders(
        &mut self,
        DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams,
    ) {
        let removed: Vec<_> =
            event.removed.iter().filter_map(|it| self.uris.path(&it.uri).ok()).collect();
        let kept = self.uris.folders().filter(|(_, path)| !removed.iter().any(|it| it == path));
        let added = event.added.into_iter().map(|folder| folder.uri);
        self.uris = Arc::new(
            self.uris.with_folders(kept.map(|(uri, _)| uri.clone()).chain(added).collect()),
        );
        self.engine.set_folders(self.uris.folders().map(|(_, path)| path.to_owned()).collect());
    }

    fn pull_settings(&mut self) -> bool {
        let items = json!({ "items": [{ "section": "nim" }] });
        let ask = || self.outbox.request("workspace/configuration", &items);
        self.settings_request = self.client.answers_configuration().then(ask);
        self.settings_request.is_some()
    }

    fn set_settings(&mut self, layer: usize, settings: Value) {
        self.settings[layer] = settings;
        self.engine.set_client_settings(Value::Array(self.settings.to_vec()));
        if self.held.is_none() {
            self.reporter.refresh_hints();
        }
    }

    fn release(&mut self) {
        let Some((_, held)) = self.held.take() else { return };
        if let Err(error) = self.engine.start_background() {
            self.engine.tell(Verbosity::Error, format!("cannot start diagnostics: {error}"));
        }
        for (ticket, route, params) in held {
            self.start(ticket, route, params);
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About {
    text_document: TextDocumentIdentifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DidOpen {
    text_document: OpenedDocument,
}

#[derive(Deserialize)]
struct OpenedDocument {
    uri: Url,
    #[serde(default)]
    version: i32,
    text: String,
}

#[derive(Deserialize)]
struct CancelRequest {
    id: RequestId,
}

//! One client's session: reads messages, changes state, and hands requests to workers.
//!
//! The loop never waits for a child, the disk or a worker. It alone sends replies, which is what
//! makes each request's reply the only one.

mod requests;
mod settings;
mod sync;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, Sender, at, never, select, unbounded};
use lsp_types::{ProgressToken, TextDocumentIdentifier, WorkDoneProgressCancelParams};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use self::requests::{Pending, Requests, Ticket};
use self::settings::SettingsExchange;
use self::sync::About;
use super::client::Client;
use super::context::Context;
use super::diagnostics::NoNews;
use super::dispatch::{self, Lane, Route};
use super::initialize::{self, Initialize};
use super::outbox::Outbox;
use super::progress::{Lent, Token};
use super::reporter::Reporter;
use super::status::Activity;
use super::uris::Uris;
use crate::config::{Flags, Verbosity};
use crate::engine::{self, Engine, Workers};
use crate::process::{self, Cancel};
use crate::rpc::{self, Connection, ErrorCode, Message, Outgoing, Payload, Request, RequestId};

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

type Finished = (Ticket, Result<Outgoing, NoNews>);

/// A request that has not been started.
type Held = (Ticket, Route, Payload);

struct Session {
    engine: Engine,
    client: Arc<Client>,
    uris: Arc<Uris>,
    outbox: Outbox,
    reporter: Reporter,
    syntax_workers: Workers,
    compiler_workers: Workers,
    finished: (Sender<Finished>, Receiver<Finished>),
    requests: Requests,
    /// The client's buffers that we do not have, each with the reason.
    lost: FxHashMap<PathBuf, String>,
    settings: SettingsExchange,
    /// While the first settings are awaited: until when, and the requests that wait with them.
    held: Option<(Instant, Vec<Held>)>,
    is_shut_down: bool,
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
            match process::guarded(|| Ok(session.handle(event))) {
                Ok(Some(ending)) => {
                    session.finish_pending();
                    return ending;
                }
                Ok(None) => {}
                Err(error) => log::error!("{error:#}"),
            }
            // A status lists every open file, so a burst of messages gets just one.
            if connection.receiver.is_empty() {
                session.update_status();
            }
        }
    }

    fn new(outbox: Outbox, initialize: Initialize, flags: Flags) -> Session {
        let uris = Uris::default().with_folders(initialize.folders());
        let client = Arc::new(Client::new(initialize.capabilities, initialize.client_info));
        let asked = client.answers_configuration().then(|| outbox.clone());
        let mut session = Session {
            requests: Requests::new(outbox.sender.clone()),
            settings: SettingsExchange::new(asked, initialize.initialization_options),
            engine: Engine::new(uris.folders().map(|(_, path)| path.to_owned()).collect(), flags),
            reporter: Reporter::new(outbox.clone(), client.clone(), &initialize.trace),
            client,
            uris: Arc::new(uris),
            outbox,
            syntax_workers: Workers::new(8),
            compiler_workers: Workers::new(64),
            finished: unbounded(),
            lost: FxHashMap::default(),
            held: Some((Instant::now() + SETTINGS_PATIENCE, Vec::new())),
            is_shut_down: false,
        };
        session.apply_settings();
        session
    }

    fn handle(&mut self, event: Event) -> Option<Ending> {
        match event {
            Event::Message(Message::Request(request)) => self.request(request),
            Event::Message(Message::Notification(it)) if it.method == "exit" => {
                return Some(if self.is_shut_down { Ending::Orderly } else { Ending::Abrupt });
            }
            Event::Message(Message::Notification(_)) if self.is_shut_down => {}
            Event::Message(Message::Notification(it)) => {
                if let Err(error) = self.notification(&it.method, &it.params) {
                    log::warn!("{} was ignored: {error:#}", it.method);
                }
            }
            Event::Message(Message::Response(response)) => {
                self.reporter.progress().receive(&response);
                if self.settings.receive(response) {
                    self.apply_settings();
                    self.release();
                }
            }
            Event::Message(other) => refuse_invalid(&self.outbox.sender, &other),
            Event::Finished(finished) => self.reply(finished),
            Event::Engine(event) => {
                if matches!(event, engine::Event::Diagnostics(_)) {
                    self.requests.end_parked();
                }
                self.reporter.report(event, &self.uris);
            }
            Event::SettingsOverdue => self.release(),
            Event::ClientGone => return Some(Ending::Orderly),
        }
        None
    }

    fn request(&mut self, Request { id, method, params }: Request) {
        // The VS Code plug-in asks this as soon as it listens, and loads tests only on a status.
        if method == "extension/tasks" {
            self.reporter.repeat_status();
        }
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
                self.update_status();
                let activities = self.requests.activities();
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
        let common: CommonParams = params.parse().unwrap_or_default();
        let document = common.text_document.and_then(|it| self.uris.path(&it.uri).ok());
        if let Some(reason) = document.as_ref().and_then(|path| self.lost.get(path)) {
            let error = rpc::Error::new(ErrorCode::RequestFailed, reason.as_str());
            return self.outbox.sender.send(Outgoing::error(Some(&id), &error));
        }
        let activity = Activity { name: method, since: Instant::now() };
        let (lane, cancel) = (route.lane, Cancel::default());
        let token = |name| Token::of_client(name, &self.outbox.sender);
        let tokens = Lent {
            work_done: common.work_done_token.map(token),
            partial_results: common.partial_result_token.map(token),
        };
        let ticket = self.requests.add(Pending { id, activity, lane, document, cancel, tokens });
        match &mut self.held {
            Some((_, held)) if lane != Lane::Syntax => held.push((ticket, route, params)),
            _ => self.start((ticket, route, params)),
        }
    }

    fn start(&self, (ticket, route, params): Held) {
        let Some(Pending { id, cancel, tokens, .. }) = self.requests.get(ticket) else { return };
        let (state, cancel) = (self.engine.state().clone(), cancel.clone());
        let (client, uris) = (self.client.clone(), self.uris.clone());
        let (publisher, progress) = (self.reporter.publisher(), self.reporter.progress());
        let tokens = tokens.clone();
        let (outbox, session) = (self.outbox.clone(), self.engine.controls());
        let (id, failed_id, finished) = (id.clone(), id.clone(), self.finished.0.clone());
        let workers =
            if route.lane == Lane::Syntax { &self.syntax_workers } else { &self.compiler_workers };
        let task = move || {
            cancel.check()?;
            (route.run)(
                &Context {
                    snapshot: state.snapshot(cancel),
                    client,
                    uris,
                    outbox,
                    publisher,
                    progress,
                    tokens,
                    session,
                },
                &id,
                &params,
            )
        };
        workers.spawn(task, move |outcome| {
            let reply = outcome.or_else(|error| match error.downcast() {
                Ok(no_news) => Err(no_news),
                Err(error) => Ok(dispatch::failure(&failed_id, error)),
            });
            drop(finished.send((ticket, reply)));
        });
    }

    fn reply(&mut self, (ticket, reply): Finished) {
        match reply {
            Ok(reply) => {
                if let Some(activity) = self.requests.reply(ticket, reply) {
                    self.reporter.trace(&activity);
                }
            }
            Err(no_news) => {
                self.requests.park(ticket);
                if self.is_shut_down || !self.reporter.publisher().still_has(&no_news) {
                    self.requests.end_parked();
                }
            }
        }
    }

    fn finish_pending(&mut self) {
        let deadline = Instant::now() + LAST_CALL;
        self.requests.end_parked();
        self.held.take().into_iter().flat_map(|(_, held)| held).for_each(|it| self.start(it));
        while !self.requests.is_empty()
            && let Ok(finished) = self.finished.1.recv_deadline(deadline)
        {
            self.reply(finished);
        }
        self.requests.abandon_all();
    }

    fn notification(&mut self, method: &str, params: &Payload) -> anyhow::Result<()> {
        match method {
            "initialized" => {
                self.reporter.register("workspace/didChangeConfiguration", json!({}));
                if !self.settings.pull() {
                    self.release();
                }
            }
            "textDocument/didOpen" => self.open(params.parse::<About<_>>()?.text_document)?,
            "textDocument/didChange" => self.edit(params.parse()?)?,
            "textDocument/didSave" => self.save(params.parse().ok()),
            "textDocument/didClose" => {
                self.close(&self.uris.path(&params.parse::<About>()?.text_document.uri)?);
            }
            "workspace/didChangeConfiguration" => {
                if self.settings.push(params.parse()?) {
                    self.apply_settings();
                }
            }
            "workspace/didChangeWorkspaceFolders" => self.change_folders(params.parse()?),
            "workspace/didChangeWatchedFiles" => self.engine.disk_changed(),
            "$/cancelRequest" => self.requests.cancel(params.parse::<CancelRequest>()?.id),
            "window/workDoneProgress/cancel" => {
                let WorkDoneProgressCancelParams { token } = params.parse()?;
                self.reporter.progress().cancel(&token);
            }
            "$/setTrace" => self.reporter.set_trace(&params.parse::<Value>()?["value"]),
            _ => log::debug!("{method} is not handled"),
        }
        Ok(())
    }

    fn update_status(&mut self) {
        self.reporter.update(&self.engine, &self.uris, self.requests.activities());
    }

    fn apply_settings(&mut self) {
        self.engine.set_client_settings(self.settings.layers());
        if self.held.is_none() {
            self.reporter.refresh_hints();
        }
    }

    /// Ends the wait for the first settings.
    fn release(&mut self) {
        let Some((_, held)) = self.held.take() else { return };
        if let Err(error) = self.engine.start_background() {
            self.engine.tell(Verbosity::Error, format!("cannot start diagnostics: {error}"));
        }
        held.into_iter().for_each(|it| self.start(it));
    }
}

#[derive(Deserialize)]
struct CancelRequest {
    id: RequestId,
}

/// What the params of any request may have.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommonParams {
    text_document: Option<TextDocumentIdentifier>,
    work_done_token: Option<ProgressToken>,
    partial_result_token: Option<ProgressToken>,
}

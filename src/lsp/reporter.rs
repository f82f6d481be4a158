//! Tells the client what happens in the background: diagnostics, progress, status and messages.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use lsp_types::notification::{LogTrace, ShowMessage};
use lsp_types::{LogTraceParams, MessageType, ShowMessageParams};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::Publisher;
use super::extension::{self, Activity, ServerStatus};
use super::outbox::Outbox;
use super::uris::Uris;
use crate::config::{CHECKED_IN_FILE, Verbosity};
use crate::engine::{Engine, Event};

pub struct Reporter {
    outbox: Outbox,
    client: Arc<Client>,
    publisher: Arc<Publisher>,
    is_tracing: bool,
    registered: FxHashSet<&'static str>,
    /// The token of each root that is shown as compiling.
    progress: FxHashMap<PathBuf, String>,
    tokens: u64,
    settled_generation: u64,
    /// Present while diagnostics lag behind the last change.
    checking: Option<Activity>,
    /// What the last status was made from, until the compilers change.
    last_status: Option<(Arc<Uris>, bool)>,
}

impl Reporter {
    pub fn new(outbox: Outbox, client: Arc<Client>, trace: &Value) -> Reporter {
        let mut reporter = Reporter {
            publisher: Arc::new(Publisher::new(outbox.clone(), client.clone())),
            outbox,
            client,
            is_tracing: false,
            registered: FxHashSet::default(),
            progress: FxHashMap::default(),
            tokens: 0,
            settled_generation: 0,
            checking: None,
            last_status: None,
        };
        reporter.set_trace(trace);
        reporter
    }

    pub fn publisher(&self) -> Arc<Publisher> {
        self.publisher.clone()
    }

    pub fn report(&mut self, event: Event, uris: &Arc<Uris>) {
        match event {
            Event::Diagnostics(update) => self.publisher.publish(&update, uris),
            Event::Settled(generation) => self.settled_generation = generation,
            Event::StatusChanged => self.last_status = None,
            Event::HintsChanged => self.refresh_hints(),
            Event::Notice(level, message) => {
                let typ = match level {
                    Verbosity::Error => MessageType::ERROR,
                    Verbosity::Warning => MessageType::WARNING,
                    _ => MessageType::INFO,
                };
                self.outbox.notify::<ShowMessage>(ShowMessageParams { typ, message });
            }
            Event::WatchingFailed => {
                let sources = json!({ "globPattern": "**/*.{nim,nims,nimble,cfg,paths,lock}" });
                let settings = json!({ "globPattern": format!("**/{CHECKED_IN_FILE}") });
                self.register(
                    "workspace/didChangeWatchedFiles",
                    json!({ "watchers": [sources, settings] }),
                );
            }
        }
    }

    /// Sends progress and status, if they have changed.
    pub fn update<'a>(
        &mut self,
        engine: &Engine,
        uris: &Arc<Uris>,
        pending: impl Iterator<Item = &'a Activity>,
    ) {
        let is_checking = self.settled_generation < engine.generation();
        let started = || Activity { name: "diagnostics".to_owned(), since: Instant::now() };
        self.checking = is_checking.then(|| self.checking.take().unwrap_or_else(started));
        let is_known = |(known, was_checking): &(Arc<Uris>, bool)| {
            Arc::ptr_eq(known, uris) && *was_checking == is_checking
        };
        if !self.last_status.as_ref().is_some_and(is_known) {
            self.last_status = Some((uris.clone(), is_checking));
            self.show_progress(engine);
            self.outbox
                .sender
                .notify("extension/statusUpdate", &self.status(engine, uris, pending));
        }
    }

    pub fn status<'a>(
        &self,
        engine: &Engine,
        uris: &Uris,
        pending: impl Iterator<Item = &'a Activity>,
    ) -> ServerStatus {
        let activities: Vec<_> = pending.collect();
        extension::status(engine, uris, activities.into_iter().chain(&self.checking))
    }

    /// Asks for the notification `method`, once, if the client lets us.
    pub fn register(&mut self, method: &'static str, options: Value) {
        if self.client.has(&format!("/{method}/dynamicRegistration"))
            && self.registered.insert(method)
        {
            let registration =
                json!({ "id": method, "method": method, "registerOptions": options });
            self.outbox
                .request("client/registerCapability", &json!({ "registrations": [registration] }));
        }
    }

    pub fn refresh_hints(&self) {
        if self.client.refreshes_inlay_hints() {
            self.outbox.request("workspace/inlayHint/refresh", &());
        }
    }

    pub fn set_trace(&mut self, value: &Value) {
        self.is_tracing = matches!(value.as_str(), Some("messages" | "verbose"));
    }

    pub fn trace(&self, finished: &Activity) {
        if self.is_tracing {
            let message = format!("{} took {:.1?}", finished.name, finished.since.elapsed());
            self.outbox.notify::<LogTrace>(LogTraceParams { message, verbose: None });
        }
    }

    fn show_progress(&mut self, engine: &Engine) {
        if !self.client.shows_progress() {
            return;
        }
        let starting = engine.compiling();
        let send = |token: &str, value| {
            self.outbox.sender.notify("$/progress", &json!({ "token": token, "value": value }));
        };
        let has_ended = |root: &PathBuf, _: &mut String| !starting.contains(root);
        for (_, token) in self.progress.extract_if(has_ended) {
            send(&token, json!({ "kind": "end" }));
        }
        for root in &starting {
            self.progress.entry(root.clone()).or_insert_with(|| {
                self.tokens += 1;
                let token = format!("compile-{}", self.tokens);
                self.outbox.request("window/workDoneProgress/create", &json!({ "token": token }));
                let name = root.file_name().unwrap_or_default().to_string_lossy();
                send(&token, json!({ "kind": "begin", "title": "Compiling", "message": name }));
                token
            });
        }
    }
}

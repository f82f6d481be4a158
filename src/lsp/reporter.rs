//! Tells the client what happens in the background: diagnostics, progress, status and messages.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use lsp_types::LogTraceParams;
use lsp_types::notification::LogTrace;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::Publisher;
use super::outbox::Outbox;
use super::progress::{Bar, Progress};
use super::status::{self, Activity, ServerStatus};
use super::uris::Uris;
use crate::config::CHECKED_IN_FILE;
use crate::engine::{Engine, Event};

pub struct Reporter {
    outbox: Outbox,
    client: Arc<Client>,
    publisher: Arc<Publisher>,
    progress: Arc<Progress>,
    is_tracing: bool,
    registered: FxHashSet<&'static str>,
    /// The roots that are shown as compiling.
    compiling: FxHashMap<PathBuf, Bar>,
    settled_generation: u64,
    /// Present while diagnostics lag behind the last change.
    checking: Option<Activity>,
    /// What the last status was made from, until the compilers change.
    last_status: Option<(Arc<Uris>, bool)>,
    /// The last status listed requests, which the client shows until it gets another.
    has_listed_requests: bool,
}

impl Reporter {
    pub fn new(outbox: Outbox, client: Arc<Client>, trace: &Value) -> Reporter {
        let mut reporter = Reporter {
            publisher: Arc::new(Publisher::new(outbox.clone(), client.clone())),
            progress: Arc::new(Progress::new(client.shows_progress().then(|| outbox.clone()))),
            outbox,
            client,
            is_tracing: false,
            registered: FxHashSet::default(),
            compiling: FxHashMap::default(),
            settled_generation: 0,
            checking: None,
            last_status: None,
            has_listed_requests: false,
        };
        reporter.set_trace(trace);
        reporter
    }

    pub fn publisher(&self) -> Arc<Publisher> {
        self.publisher.clone()
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    /// Has the next update send the status, changed or not.
    pub fn repeat_status(&mut self) {
        self.last_status = None;
    }

    pub fn report(&mut self, event: Event, uris: &Arc<Uris>) {
        match event {
            Event::Diagnostics(update) => self.publisher.publish(&update, uris),
            Event::Settled(generation) => self.settled_generation = generation,
            Event::StatusChanged => self.repeat_status(),
            Event::HintsChanged => self.refresh_hints(),
            Event::Notice(level, message) => self.outbox.show(level, message),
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
        let mut pending = pending.peekable();
        let has_requests = pending.peek().is_some();
        let lists_finished = self.has_listed_requests && !has_requests;
        if lists_finished || !self.last_status.as_ref().is_some_and(is_known) {
            self.has_listed_requests = has_requests;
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
        status::status(engine, uris, activities.into_iter().chain(&self.checking))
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
        self.compiling.retain(|root, _| starting.contains(root));
        for root in &starting {
            self.compiling.entry(root.clone()).or_insert_with(|| {
                let name = root.file_name().unwrap_or_default().to_string_lossy();
                let fields = json!({ "title": "Compiling", "message": name });
                Bar::begin(self.progress.create(None), fields)
            });
        }
    }
}

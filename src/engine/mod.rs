//! One session's mutable state: folders, settings and open documents.
//!
//! No method of [`Engine`] waits for the disk, a child or a worker. It hands out [`State`]s, which a
//! worker turns into a [`Snapshot`], and reports what happens in the background as [`Event`]s.
//!
//! [`Snapshot`]: crate::ide::Snapshot

mod background;
mod board;
mod notices;
mod state;
mod warm_up;
mod watcher;
mod workers;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use background::Wanted;
use crossbeam::channel::{Receiver, Sender, unbounded};
use serde_json::Value;
pub use state::State;
pub use warm_up::warm_up;
pub use workers::Workers;

use self::background::{Input, Trigger};
use self::notices::Notices;
use crate::config::{Flags, Verbosity};
use crate::ide::{CheckCache, Diagnostic, ExceptionHints, Services};
use crate::project::RootId;
use crate::suggest::{Compilers, Status};
use crate::text::TextSize;
use crate::vfs::{Document, Overlays, Source};

pub struct Engine {
    state: State,
    events: Receiver<Event>,
    inputs: Sender<Input>,
    /// Until [`Engine::start_background`].
    waiting: Option<(Receiver<Input>, Sender<Event>)>,
    generation: u64,
}

/// What a request may make the session do.
#[derive(Clone)]
pub struct Controls {
    services: Arc<Services>,
    inputs: Sender<Input>,
}

pub enum Event {
    Diagnostics(DiagnosticsUpdate),
    /// The diagnostics are final for every change up to this [`Engine::generation`].
    Settled(u64),
    /// [`Engine::statuses`] has changed.
    StatusChanged,
    HintsChanged,
    /// For the user, who has not been told this before.
    Notice(Verbosity, String),
    /// Changes on disk may go unnoticed until the next request, unless the client reports them.
    WatchingFailed,
}

/// All that there now is to show for a file.
pub struct DiagnosticsUpdate {
    pub path: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
    /// The documents that they were computed from.
    pub overlays: Arc<Overlays>,
}

impl Engine {
    pub fn new(folders: Vec<PathBuf>, flags: Flags) -> Engine {
        let (to_door, events) = unbounded();
        let (inputs, to_background) = unbounded();
        let (status_changed, hints_wanted) = (to_door.clone(), inputs.clone());
        let services = Services {
            compilers: Compilers::new(move || drop(status_changed.send(Event::StatusChanged))),
            catalogs: Default::default(),
            checks: CheckCache::default(),
            test_runs: Default::default(),
            exception_hints: ExceptionHints::new(move || {
                drop(hints_wanted.send(Input::HintsWanted))
            }),
        };
        let state = State::new(folders, flags, services, Notices::new(to_door.clone()));
        Engine { state, events, inputs, waiting: Some((to_background, to_door)), generation: 0 }
    }

    /// Starts the work that nobody asks for: compiling entry points, indexing, watching the disk
    /// and keeping diagnostics current.
    pub fn start_background(&mut self) -> io::Result<()> {
        let Some((inputs, events)) = self.waiting.take() else { return Ok(()) };
        self.changed(Trigger::Reconfigured);
        background::spawn(self.state.clone(), inputs, self.inputs.clone(), events)
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn controls(&self) -> Controls {
        Controls { services: self.state.services.clone(), inputs: self.inputs.clone() }
    }

    pub fn events(&self) -> &Receiver<Event> {
        &self.events
    }

    /// Counts the changes so far.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn set_folders(&mut self, folders: Vec<PathBuf>) {
        self.state.folders = folders.into();
        self.changed(Trigger::Reconfigured);
    }

    /// In any shape that [`crate::config::Layers`] takes.
    pub fn set_client_settings(&mut self, settings: Value) {
        self.state.client_settings = Arc::new(settings);
        self.changed(Trigger::Reconfigured);
    }

    pub fn open(&mut self, document: Document) {
        self.set_overlays(self.state.overlays.with(document), Trigger::Opened);
    }

    pub fn edit(&mut self, document: Document) {
        self.set_overlays(self.state.overlays.with(document), Trigger::Edited);
    }

    pub fn close(&mut self, spelt: &Path) {
        self.set_overlays(self.state.overlays.without(spelt), Trigger::Closed);
    }

    pub fn saved(&mut self, spelt: Option<PathBuf>) {
        drop(spelt.map(|path| self.inputs.send(Input::Saved(path))));
        self.changed(Trigger::Saved);
    }

    pub fn disk_changed(&mut self) {
        self.changed(Trigger::DiskChanged);
    }

    /// Of the resident compilers. A failure among them is also told to the user, once.
    pub fn statuses(&self) -> Vec<Status> {
        let statuses = self.state.services.compilers.statuses();
        for (status, failure) in statuses.iter().filter_map(|it| Some((it, it.failure.as_ref()?))) {
            let root = status.root.file.file_name().unwrap_or_default().display();
            let text = format!("While compiling {root}, {failure}");
            let subject = (status.root.fingerprint, failure.kind);
            self.state.notices.tell_about(subject, Verbosity::Warning, text);
        }
        statuses
    }

    pub fn compiling(&self) -> Vec<PathBuf> {
        self.state.services.compilers.compiling()
    }

    /// The open documents that `root` owns, as the editor spelt them.
    pub fn files_of(&self, root: &RootId) -> Vec<PathBuf> {
        let owners = self.state.owners.lock();
        owners.iter().filter(|(_, owner)| owner == root).map(|(path, _)| path.clone()).collect()
    }

    pub fn tell(&self, level: Verbosity, text: String) {
        self.state.notices.tell(level, text);
    }

    /// Ends every child. The engine still answers from syntax.
    pub fn shut_down(&self) {
        drop(self.inputs.send(Input::Stop));
        self.state.services.compilers.shut_down();
    }

    fn set_overlays(&mut self, overlays: Overlays, trigger: Trigger) {
        self.state.overlays = Arc::new(overlays);
        self.changed(trigger);
    }

    fn changed(&mut self, trigger: Trigger) {
        self.generation += 1;
        if self.waiting.is_none() {
            drop(self.inputs.send(Input::Changed(self.state.clone(), trigger, self.generation)));
        }
    }
}

impl Controls {
    /// Replaces the compilers of the root files that `is_meant` picks, and checks again.
    pub fn restart(&self, is_meant: impl Fn(&Path) -> bool) {
        self.services.compilers.stop(is_meant);
        self.recheck();
    }

    /// Starts on the rename of the name at `offset`, and waits for nothing.
    pub fn expect_rename(&self, source: Arc<Source>, offset: TextSize) {
        drop(self.inputs.send(Input::RenameExpected(source, offset)));
    }

    /// Runs `nim check` again, even if nothing is known to have changed.
    pub fn recheck(&self) {
        self.services.checks.clear();
        self.services.catalogs.clear();
        drop(self.inputs.send(Input::Recheck));
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shut_down();
    }
}

//! The work that nobody asks for, and when it is done.
//!
//! One thread follows the session's changes. It reads the disk but never waits for a child: checks
//! run on workers, and one that a change has overtaken is killed. With nothing due it sleeps.

mod checks;
mod pulls;
mod saved_checks;
mod survey;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use crossbeam::channel::{Receiver, Sender, at, never, select};
use rustc_hash::{FxHashMap, FxHashSet};

use self::pulls::Pull;
pub use self::pulls::Wanted;
use self::saved_checks::SavedChecks;
use self::survey::{Orders, Survey};
use super::board::Board;
use super::watcher::Watcher;
use super::{Event, State, Workers, warm_up};
use crate::config::Verbosity;
use crate::ide::{self, FileErrors, Snapshot, Verdict};
use crate::process::{self, Cancel, Cancelled};
use crate::project::{MissingToolchain, Root, RootId};
use crate::text::{Text, TextSize};
use crate::vfs::{Revision, Source};

/// Lets the requests that come with a keystroke go first.
const KEYSTROKE_DELAY: Duration = Duration::from_millis(10);
/// The further pauses after which nimsuggest, and then `nim check`, look at the text.
const PROVISIONAL_DELAY: Duration = Duration::from_millis(140);
const CHECK_DELAY: Duration = Duration::from_millis(590);
/// Lets a burst of changes on disk finish.
const DISK_DELAY: Duration = Duration::from_millis(100);

pub enum Input {
    Changed(State, Trigger, u64),
    DiskChanged,
    /// As the editor spells it.
    Saved(PathBuf),
    Pull(Pull),
    HintsWanted,
    RenameExpected(Arc<Source>, TextSize),
    Recheck,
    Provisional(anyhow::Result<FileErrors>),
    Checked(RootId, Revision, anyhow::Result<Arc<Verdict>>),
    SavedChecked(RootId, Cancel, anyhow::Result<Arc<Verdict>>),
    Surveyed(anyhow::Result<Survey>),
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Opened,
    Edited,
    Saved,
    Closed,
    DiskChanged,
    Reconfigured,
}

struct Background {
    state: State,
    generation: u64,
    to_self: Sender<Input>,
    events: Sender<Event>,
    workers: Workers,
    watcher: Watcher,
    board: Board,
    survey: Survey,
    orders: Orders,
    is_surveying: bool,
    has_warmed: bool,
    /// The text before the last edit, until that edit has been looked at.
    before_edit: Option<Arc<Text>>,
    /// When each kind of work is next due.
    survey_at: Option<Instant>,
    provisional_at: Option<Instant>,
    check_at: Option<(Instant, Extent)>,
    checks: FxHashMap<RootId, (Revision, Cancel)>,
    /// Why the last check of a root gave no verdict.
    failures: FxHashMap<RootId, String>,
    saved_checks: SavedChecks,
    pulls: Vec<Pull>,
    /// Of provisional errors, exception hints and anticipated requests, which any change overtakes.
    side_work: Cancel,
    /// Open files to publish when their check ends, even if nothing differs.
    unpublished: FxHashSet<PathBuf>,
    stop: Cancel,
    stops_indexing: Arc<AtomicBool>,
}

/// Which roots a check covers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// The owners of open files, and roots whose errors an edit may have mended.
    Owners,
    All,
}

pub fn spawn(
    state: State,
    inputs: Receiver<Input>,
    to_self: Sender<Input>,
    events: Sender<Event>,
) -> io::Result<()> {
    let run = move || {
        let on_disk = to_self.clone();
        let background = Background {
            state,
            generation: 0,
            to_self,
            events,
            workers: Workers::new(16),
            watcher: Watcher::new(move || drop(on_disk.send(Input::DiskChanged))),
            board: Board::default(),
            survey: Survey::default(),
            orders: Orders::default(),
            is_surveying: false,
            has_warmed: false,
            before_edit: None,
            survey_at: None,
            provisional_at: None,
            check_at: None,
            checks: FxHashMap::default(),
            failures: FxHashMap::default(),
            saved_checks: SavedChecks::default(),
            pulls: Vec::new(),
            side_work: Cancel::default(),
            unpublished: FxHashSet::default(),
            stop: Cancel::default(),
            stops_indexing: Arc::default(),
        };
        background.run(&inputs);
    };
    thread::Builder::new().name("background".into()).spawn(run).map(drop)
}

impl Background {
    fn run(mut self, inputs: &Receiver<Input>) {
        while !self.stop.is_cancelled() {
            let survey_at = self.survey_at.filter(|_| !self.is_surveying);
            let due = [survey_at, self.provisional_at, self.check_at.map(|(at, _)| at)];
            let first = select! {
                recv(inputs) -> input => Some(input.unwrap_or(Input::Stop)),
                recv(due.into_iter().flatten().min().map_or_else(never, at)) -> _ => None,
            };
            if matches!(first, Some(Input::Changed(_, Trigger::Edited, _))) {
                thread::sleep(KEYSTROKE_DELAY);
            }
            let batch: Vec<_> = first.into_iter().chain(inputs.try_iter()).collect();
            if let Err(error) = process::guarded(|| self.step(batch)) {
                log::error!("{error:#}");
            }
        }
        self.stops_indexing.store(true, Ordering::Relaxed);
        self.side_work.cancel();
        self.checks.values().for_each(|(_, cancel)| cancel.cancel());
    }

    fn step(&mut self, batch: Vec<Input>) -> anyhow::Result<()> {
        let mut triggers: Vec<_> = batch.into_iter().filter_map(|it| self.receive(it)).collect();
        // All are scheduled on one snapshot, and some cost a pass over the open files.
        triggers.dedup();
        if self.stop.is_cancelled() {
            return Ok(());
        }
        let snapshot = self.state.snapshot(self.stop.clone());
        let Snapshot { files, workspace, .. } = &snapshot;
        let open = files.overlays().documents().iter().rev().map(|it| it.source().path());
        let owners: Vec<_> = open.map(|path| (path, workspace.root_of(files, path))).collect();
        let spelt = files.overlays().documents().iter().rev().map(|document| document.path.clone());
        *self.state.owners.lock() = spelt.zip(owners.iter().map(|(_, root)| root.id())).collect();
        for trigger in triggers {
            self.schedule(trigger, &snapshot, &owners);
        }
        self.prepare_pulls(&snapshot);
        let now = Instant::now();
        if !self.is_surveying && self.survey_at.take_if(|at| *at <= now).is_some() {
            self.start_survey(&snapshot);
        }
        if let Some(earlier) = self.before_edit.take() {
            self.start_anticipation(&snapshot, earlier);
        }
        if self.provisional_at.take_if(|at| *at <= now).is_some() {
            self.start_provisional(&snapshot);
        }
        let extent = self.check_at.take_if(|(at, _)| *at <= now).map(|(_, extent)| extent);
        self.review_checks(&snapshot, &owners, extent);
        self.start_saved_checks(&snapshot);

        let checked = owners.iter().filter(|(_, root)| self.board.is_current(&root.id()));
        let due: FxHashSet<_> =
            checked.filter_map(|(path, _)| self.unpublished.take(*path)).collect();
        let shows_closed_files = snapshot.settings().auto_check_project;
        let updates = self.board.updates(files, shows_closed_files, |it| due.contains(it));
        let has_changed = !updates.is_empty();
        for update in updates {
            self.emit(Event::Diagnostics(update));
        }
        self.answer_pulls(&snapshot, &owners, has_changed);
        if self.is_settled() {
            self.emit(Event::Settled(self.generation));
        }
        if self.are_open_files_settled() {
            self.start_hints(&snapshot);
        }
        Ok(())
    }

    fn is_settled(&self) -> bool {
        self.are_open_files_settled() && self.saved_checks.is_idle()
    }

    fn are_open_files_settled(&self) -> bool {
        let is_due =
            self.survey_at.is_some() || self.provisional_at.is_some() || self.check_at.is_some();
        !is_due && !self.is_surveying && self.checks.is_empty()
    }

    fn receive(&mut self, input: Input) -> Option<Trigger> {
        match input {
            Input::Changed(state, trigger, generation) => {
                let edited =
                    state.overlays().documents().last().filter(|_| trigger == Trigger::Edited);
                let earlier = edited.and_then(|it| self.state.overlays().by_spelling(&it.path));
                self.before_edit = earlier.map(|it| it.text.clone());
                (self.state, self.generation) = (state, generation);
                return Some(trigger);
            }
            Input::DiskChanged => return Some(Trigger::DiskChanged),
            Input::Saved(path) => _ = self.orders.saved.insert(path),
            Input::Pull(pull) => self.pulls.push(pull),
            Input::HintsWanted => {}
            Input::RenameExpected(source, offset) => {
                let snapshot = self.state.snapshot(self.side_work.clone());
                self.workers
                    .spawn(move || ide::anticipate_rename(&snapshot, &source, offset), drop);
            }
            Input::Recheck => {
                self.board.doubt_all();
                return Some(Trigger::Reconfigured);
            }
            Input::Provisional(Ok(errors)) => self.board.add_provisional(errors),
            Input::Provisional(Err(error)) => log::debug!("no provisional errors: {error:#}"),
            Input::Checked(root, revision, outcome) => self.checked(root, revision, outcome),
            Input::SavedChecked(root, cancel, outcome) => {
                self.saved_checked(root, &cancel, outcome)
            }
            Input::Surveyed(survey) => self.surveyed(survey),
            Input::Stop => self.stop.cancel(),
        }
        None
    }

    fn schedule(&mut self, trigger: Trigger, snapshot: &Snapshot, owners: &[(&Path, Arc<Root>)]) {
        let (settings, now) = (snapshot.settings(), Instant::now());
        let latest =
            owners.iter().take(if trigger == Trigger::Reconfigured { usize::MAX } else { 1 });
        self.orders.wants_check |= trigger != Trigger::Edited;
        self.orders.doubts_held |= trigger == Trigger::Reconfigured;
        match trigger {
            Trigger::Edited => {
                std::mem::take(&mut self.side_work).cancel();
                if let Some(edited) = snapshot.files.overlays().documents().last() {
                    snapshot.services.compilers.note_edit(edited.source());
                }
                if settings.auto_check_file {
                    self.provisional_at =
                        (!settings.use_nim_check).then(|| now + PROVISIONAL_DELAY);
                    let extent = self.check_at.map_or(Extent::Owners, |(_, extent)| extent);
                    self.check_at = Some((now + CHECK_DELAY, extent));
                    self.unpublished.extend(latest.map(|(path, _)| path.to_path_buf()));
                }
            }
            Trigger::Opened | Trigger::Reconfigured => {
                self.has_warmed &= trigger == Trigger::Opened;
                for (_, root) in latest {
                    self.warm(snapshot, root.clone());
                }
                self.unpublished.extend(owners.iter().map(|(path, _)| path.to_path_buf()));
                self.check_now(Extent::Owners);
                self.survey_at = Some(now);
            }
            Trigger::Saved if settings.check_on_save => {
                self.unpublished.extend(owners.iter().map(|(path, _)| path.to_path_buf()));
                self.check_now(Extent::All);
                self.survey_at = Some(now);
            }
            Trigger::Saved => {}
            Trigger::Closed => self.survey_at = Some(now),
            Trigger::DiskChanged => drop(self.survey_at.get_or_insert(now + DISK_DELAY)),
        }
    }

    fn check_now(&mut self, extent: Extent) {
        let planned = self.check_at.map_or(extent, |(_, planned)| planned);
        self.check_at = Some((Instant::now(), extent.max(planned)));
    }

    fn warm(&self, snapshot: &Snapshot, root: Arc<Root>) {
        let Snapshot { files, workspace, services, .. } = snapshot;
        if let Err(error) = services.compilers.warm(files, workspace, root) {
            self.complain(&error);
        }
    }

    fn start_survey(&mut self, snapshot: &Snapshot) {
        self.is_surveying = true;
        let (snapshot, earlier) = (snapshot.clone(), self.survey.revisions.clone());
        let next = Orders { wants_all: self.orders.wants_all, ..Orders::default() };
        let (orders, held) = (std::mem::replace(&mut self.orders, next), self.saved_checks.held());
        let survey = move || Ok(Survey::take(&snapshot, earlier.as_deref(), orders, held));
        self.spawn(survey, Input::Surveyed);
    }

    fn surveyed(&mut self, survey: anyhow::Result<Survey>) {
        self.is_surveying = false;
        let Ok(mut survey) = survey.inspect_err(|error| self.complain(error)) else { return };
        let snapshot = self.state.snapshot(self.stop.clone());
        if let Some(limit) = &survey.layout.limit {
            self.state.notices.tell(Verbosity::Warning, limit.to_string());
        }
        if !std::mem::replace(&mut self.has_warmed, true) {
            warm_up(&self.workers, snapshot.clone(), self.stops_indexing.clone());
        }
        let open = snapshot.files.overlays().documents().iter();
        let beside_open = open.filter_map(|document| document.source().path().parent());
        let configuration = survey.roots.iter().flat_map(|root| &root.config_files);
        let in_folders = survey.layout.directories.iter().map(PathBuf::as_path);
        let directories =
            beside_open.chain(configuration.filter_map(|it| it.parent())).chain(in_folders);
        if !self.watcher.watch(directories) {
            self.emit(Event::WatchingFailed);
        }
        self.queue_saved_checks(&mut survey);
        self.survey = survey;
        let settings = snapshot.settings();
        match &mut self.check_at {
            _ if !self.survey.wants_check => {}
            Some((_, extent)) => *extent = Extent::All,
            None if settings.check_on_save || settings.auto_check_file => {
                self.check_now(Extent::All)
            }
            None => {}
        }
    }

    fn start_anticipation(&self, snapshot: &Snapshot, earlier: Arc<Text>) {
        let Some(document) = snapshot.files.overlays().documents().last().cloned() else { return };
        let snapshot = Snapshot { cancel: self.side_work.clone(), ..snapshot.clone() };
        let ask = move || ide::anticipate_members(&snapshot, earlier.as_str(), document.source());
        self.workers.spawn(ask, drop);
    }

    fn start_provisional(&mut self, snapshot: &Snapshot) {
        let Some(document) = snapshot.files.overlays().documents().last() else { return };
        let source = document.source().clone();
        if source.tree().errors().is_empty() {
            let root = snapshot.workspace.root_of(&snapshot.files, source.path());
            let earlier = self.board.last_errors(&root.id(), source.path());
            let snapshot = Snapshot { cancel: self.side_work.clone(), ..snapshot.clone() };
            let errors = move || ide::provisional_errors(&snapshot, source, earlier);
            self.spawn(errors, Input::Provisional);
        }
    }

    fn start_hints(&self, snapshot: &Snapshot) {
        for path in snapshot.services.exception_hints.take_wanted() {
            let snapshot = Snapshot { cancel: self.side_work.clone(), ..snapshot.clone() };
            let update = move || {
                snapshot.services.exception_hints.update(&snapshot, &snapshot.files.read(&path)?)
            };
            let events = self.events.clone();
            self.workers.spawn(update, move |has_changed| match has_changed {
                Ok(true) => drop(events.send(Event::HintsChanged)),
                Ok(false) => {}
                Err(error) => log::info!("no exception hints: {error:#}"),
            });
        }
    }

    fn spawn<T>(
        &self,
        task: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
        input: impl FnOnce(anyhow::Result<T>) -> Input + Send + 'static,
    ) {
        let to_self = self.to_self.clone();
        self.workers.spawn(task, move |outcome| drop(to_self.send(input(outcome))));
    }

    fn complain(&self, error: &anyhow::Error) {
        if !error.is::<Cancelled>() {
            let level =
                if error.is::<MissingToolchain>() { Verbosity::Error } else { Verbosity::Warning };
            self.state.notices.tell(level, format!("{error:#}"));
        }
    }

    fn emit(&self, event: Event) {
        drop(self.events.send(event));
    }
}

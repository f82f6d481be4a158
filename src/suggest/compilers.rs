//! One session's actors, by root.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crossbeam::channel::{Receiver, bounded};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::actor::{Actor, Job, Outcome, State, Status};
use super::query::{Role, Setup};
use super::queue::Urgency;
use super::right_of_way::RightOfWay;
use crate::process::{Cancel, Cancelled};
use crate::project::{Root, RootId, Workspace};
use crate::vfs::{Files, Revision, Source};

/// Each costs hundreds of megabytes that nobody has asked for yet.
const MAX_EAGER: usize = 2;
/// Past this many, those without a child are dropped: each holds a thread and its answers.
const MAX_ACTORS: usize = 32;

pub struct Compilers {
    pub right_of_way: RightOfWay,
    owner: usize,
    /// `None` once shut down.
    actors: Mutex<Option<Actors>>,
    on_change: Arc<dyn Fn() + Send + Sync>,
}

type Actors = FxHashMap<(RootId, Role), (Basis, Arc<Actor>)>;

/// What an actor would have to restart for.
struct Basis {
    revision: Revision,
    /// When the view was taken that showed it.
    seen: Instant,
}

impl Compilers {
    /// `on_change` is called, from any thread, when [`Compilers::statuses`] has changed.
    pub fn new(on_change: impl Fn() + Send + Sync + 'static) -> Compilers {
        static OWNERS: AtomicUsize = AtomicUsize::new(0);
        let owner = OWNERS.fetch_add(1, Ordering::Relaxed);
        Compilers {
            right_of_way: RightOfWay::default(),
            owner,
            actors: Mutex::new(Some(Actors::default())),
            on_change: Arc::new(on_change),
        }
    }

    /// Starts `root`'s compiler ahead of need, if the budget has room. Does not wait.
    pub fn warm(
        &self,
        files: &Files,
        workspace: &Workspace,
        root: Arc<Root>,
    ) -> anyhow::Result<()> {
        self.start(files, workspace, root).map(|started| self.right_of_way.give_to(started))
    }

    /// Starts the first few entry points, one at a time and after the roots of open files, so that
    /// none slows down a compiler that someone is waiting for. Blocks until they are up.
    pub fn warm_entry_points(&self, files: &Files, workspace: &Workspace) {
        let open = files.overlays().documents().last();
        let open = open.map(|document| workspace.root_of(files, document.source().path()));
        let entry_points = workspace.outermost_entry_points(files).into_iter().take(MAX_EAGER);
        for root in open.into_iter().chain(entry_points) {
            // A failure is in the root's status, and the first question brings it up again.
            drop(self.start(files, workspace, root).map(|started| started.recv()));
        }
    }

    /// The root files that someone may be waiting to have compiled.
    pub fn compiling(&self) -> Vec<PathBuf> {
        let actors = self.actors.lock();
        let starting = actors.iter().flatten().filter(|((_, role), (_, actor))| {
            *role != Role::Exceptions
                && matches!(actor.shared.status.lock().state, State::Starting { .. })
        });
        starting.map(|((root, _), _)| root.file.clone()).collect()
    }

    /// Of the resident compilers, by root file.
    pub fn statuses(&self) -> Vec<Status> {
        let actors = self.actors.lock();
        let residents = actors.iter().flatten().filter(|((_, role), _)| *role == Role::Resident);
        let mut statuses: Vec<_> =
            residents.map(|(_, (_, actor))| actor.shared.status.lock().clone()).collect();
        statuses.sort_by(|left, right| left.root.file.cmp(&right.root.file));
        statuses
    }

    /// Ends the compilers of the root files that `is_meant` picks and forgets their answers and
    /// failures. The next question starts them again.
    pub fn stop(&self, is_meant: impl Fn(&Path) -> bool) {
        let mut actors = self.actors.lock();
        let stopped =
            actors.iter_mut().flat_map(|it| it.extract_if(|(id, _), _| is_meant(&id.file)));
        stopped.for_each(|(_, (_, actor))| actor.shared.stop.cancel());
    }

    /// Frees the memory of the compilers that cannot be brought up to date with `source`.
    pub fn note_edit(&self, source: &Arc<Source>) {
        let actors = self.actors.lock();
        let records = actors.iter().flatten().filter(|((_, role), _)| *role != Role::Resident);
        records.for_each(|(_, (_, actor))| actor.retire_if_outdated_by(source));
    }

    /// Ends every compiler for good.
    pub fn shut_down(&self) {
        let actors = self.actors.lock().take();
        actors.iter().flatten().for_each(|(_, (_, actor))| actor.shared.stop.cancel());
    }

    fn start(
        &self,
        files: &Files,
        workspace: &Workspace,
        root: Arc<Root>,
    ) -> anyhow::Result<Receiver<Outcome>> {
        let settings = workspace.settings().clone();
        let graphs = vec![workspace.graph(files, &root)];
        let setup = Arc::new(Setup { files: files.clone(), settings, root, graphs });
        let actor = self.actor(Role::Resident, &setup)?;
        let (reply, started) = bounded(1);
        actor.submit(
            Job { setup, query: None, cancel: Cancel::default(), reply },
            Urgency::Background,
        );
        Ok(started)
    }

    /// Fails with [`Cancelled`] if a later view has shown another configuration.
    pub(super) fn actor(&self, role: Role, setup: &Setup) -> anyhow::Result<Arc<Actor>> {
        let Setup { files, settings, root, .. } = setup;
        root.toolchain.clone()?.require_nimsuggest()?;
        super::wire::quoted(&root.file)?;
        let revision = Revision::of(&(root.fingerprint, settings.log_nimsuggest, settings.trust));
        let mut actors = self.actors.lock();
        let actors = actors.as_mut().ok_or(Cancelled)?;
        let key = (root.id(), role);
        match actors.get(&key) {
            Some((known, actor)) if known.revision == revision => return Ok(actor.clone()),
            Some((known, _)) if known.seen > files.taken() => return Err(Cancelled.into()),
            Some((_, outdated)) => outdated.shared.stop.cancel(),
            None if actors.len() >= MAX_ACTORS => {
                let is_spare =
                    |actor: &Arc<Actor>| Arc::strong_count(actor) == 1 && actor.is_dormant();
                let spare = actors.extract_if(|_, (_, actor)| is_spare(actor));
                spare.for_each(|(_, (_, actor))| actor.shared.stop.cancel());
            }
            None => {}
        }
        let actor = Arc::new(Actor::spawn(role, root.clone(), self.owner, self.on_change.clone())?);
        actors.insert(key, (Basis { revision, seen: files.taken() }, actor.clone()));
        Ok(actor)
    }
}

impl Drop for Compilers {
    fn drop(&mut self) {
        self.shut_down();
    }
}

//! One session's actors, by root.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::bounded;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::actor::{Actor, Job, Status, Urgency};
use super::session::{Role, Setup};
use crate::config::Settings;
use crate::process::{Cancel, Cancelled};
use crate::project::{Root, RootId, Workspace};
use crate::vfs::{Files, Revision};

pub struct Compilers {
    owner: usize,
    /// `None` once shut down.
    actors: Mutex<Option<Actors>>,
    on_change: Arc<dyn Fn() + Send + Sync>,
}

/// Each with the revision of what it would have to restart for.
type Actors = FxHashMap<(RootId, Role), (Revision, Arc<Actor>)>;

impl Compilers {
    /// `on_change` is called, from any thread, when [`Compilers::statuses`] has changed.
    pub fn new(on_change: impl Fn() + Send + Sync + 'static) -> Compilers {
        static OWNERS: AtomicUsize = AtomicUsize::new(0);
        let owner = OWNERS.fetch_add(1, Ordering::Relaxed);
        Compilers {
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
        let settings = workspace.settings().clone();
        let actor = self.actor(Role::Resident, &root, &settings)?;
        let graphs = vec![workspace.graph(files, &root)];
        let setup = Arc::new(Setup { files: files.clone(), settings, root, graphs });
        let (urgency, cancel) = (Urgency::Background, Cancel::default());
        actor.submit(Job { setup, query: None, urgency, cancel, reply: bounded(1).0 });
        Ok(())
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

    /// Ends every compiler for good.
    pub fn shut_down(&self) {
        let actors = self.actors.lock().take();
        actors.iter().flatten().for_each(|(_, (_, actor))| actor.shared.stop.cancel());
    }

    pub(super) fn actor(
        &self,
        role: Role,
        root: &Arc<Root>,
        settings: &Settings,
    ) -> anyhow::Result<Arc<Actor>> {
        root.toolchain.clone()?.require_nimsuggest()?;
        let revision = Revision::of(&(root.fingerprint, settings.log_nimsuggest, settings.trust));
        let mut actors = self.actors.lock();
        let actors = actors.as_mut().ok_or(Cancelled)?;
        let key = (root.id(), role);
        match actors.get(&key) {
            Some((known, actor)) if *known == revision => return Ok(actor.clone()),
            Some((_, outdated)) => outdated.shared.stop.cancel(),
            None => {}
        }
        let actor = Arc::new(Actor::spawn(role, root.clone(), self.owner, self.on_change.clone())?);
        actors.insert(key, (revision, actor.clone()));
        Ok(actor)
    }
}

impl Drop for Compilers {
    fn drop(&mut self) {
        self.shut_down();
    }
}

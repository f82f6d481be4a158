//! Starts and ends the runs of `nim check`, and puts their verdicts on the board.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::saved_checks::MAX_ROOTS;
use super::survey::{Survey, on_disk};
use super::{Background, Extent, Input};
use crate::config::Verbosity;
use crate::ide::{self, Snapshot, Verdict};
use crate::process::{Cancel, Cancelled, Priority};
use crate::project::{MissingToolchain, Root, RootId};
use crate::vfs::Revision;

type Outcome = anyhow::Result<Arc<Verdict>>;

impl Background {
    /// Kills the checks that are overtaken and, given an `extent`, starts those that are needed.
    pub(super) fn review_checks(
        &mut self,
        snapshot: &Snapshot,
        owners: &[(&Path, Arc<Root>)],
        extent: Option<Extent>,
    ) {
        let Snapshot { files, workspace, .. } = snapshot;
        let others = self.survey.roots.iter().filter(|_| snapshot.settings().auto_check_project);
        let mut roots: Vec<_> =
            owners.iter().map(|(_, root)| (root.clone(), Extent::Owners)).collect();
        roots.extend(others.map(|root| (root.clone(), Extent::All)));
        let mut revisions = FxHashMap::default();
        roots.retain(|(root, _)| {
            let is_new = !revisions.contains_key(&root.id()) && files.read(&root.file).is_ok();
            is_new
                && revisions
                    .insert(root.id(), Verdict::revision(root, &workspace.graph(files, root)))
                    .is_none()
        });
        self.board.review(|root| revisions.get(root).copied());
        let overtaken =
            self.checks.extract_if(|root, (revision, _)| revisions.get(root) != Some(revision));
        overtaken.for_each(|(_, (_, cancel))| cancel.cancel());
        for (root, needed_from) in roots {
            let id = root.id();
            let is_needed = extent
                .is_some_and(|it| it >= needed_from || self.board.has_pressing_errors(files, &id));
            if !is_needed || self.board.is_current(&id) || self.checks.contains_key(&id) {
                continue;
            }
            let (revision, cancel) = (revisions[&id], Cancel::default());
            self.checks.insert(id.clone(), (revision, cancel.clone()));
            let snapshot = Snapshot { cancel, ..snapshot.clone() };
            let check = move || {
                snapshot.services.compilers.right_of_way.wait(&snapshot.cancel)?;
                ide::check(&snapshot, &root, Priority::Background)
            };
            self.spawn(check, move |outcome| Input::Checked(id, revision, outcome));
        }
    }

    pub(super) fn checked(&mut self, root: RootId, revision: Revision, outcome: Outcome) {
        let is_cancelled = outcome.as_ref().is_err_and(|error| error.is::<Cancelled>());
        if is_cancelled || self.checks.get(&root).is_none_or(|(wanted, _)| *wanted != revision) {
            return;
        }
        self.checks.remove(&root);
        self.failures.remove(&root);
        if let Some(error) = outcome.as_ref().err().filter(|it| !it.is::<MissingToolchain>()) {
            self.failures.insert(root.clone(), format!("{error:#}"));
        }
        if let Some(verdict) = self.verdict(outcome) {
            self.board.add_verdict(&self.state.snapshot(self.stop.clone()).files, root, verdict);
        }
    }

    pub(super) fn queue_saved_checks(&mut self, survey: &mut Survey) {
        for root in survey.gone.drain(..) {
            self.saved_checks.forget(&root);
            self.board.set_saved_verdict(root, None);
        }
        for root in survey.due.drain(..) {
            // Whoever has mended an error is waiting for it to go.
            let is_urgent = self.board.has_saved_errors(&root.id());
            if !self.saved_checks.enqueue(root, is_urgent) {
                let text = format!(
                    "Only {MAX_ROOTS} tests and programs are checked on saving. \
                     `nimlangserver check` checks them all."
                );
                self.state.notices.tell(Verbosity::Info, text);
            }
        }
    }

    /// They wait for the checks of open files, which often leave them a cached verdict.
    pub(super) fn start_saved_checks(&mut self, snapshot: &Snapshot) {
        while self.checks.is_empty()
            && let Some((root, cancel)) = self.saved_checks.start()
        {
            let (id, snapshot) =
                (root.id(), Snapshot { cancel: cancel.clone(), ..on_disk(snapshot) });
            let check = move || ide::check(&snapshot, &root, Priority::Background);
            self.spawn(check, move |outcome| Input::SavedChecked(id, cancel, outcome));
        }
    }

    pub(super) fn saved_checked(&mut self, root: RootId, cancel: &Cancel, outcome: Outcome) {
        if !cancel.is_cancelled() {
            self.saved_checks.finish(&root);
            let verdict = self.verdict(outcome);
            self.board.set_saved_verdict(root, verdict);
        }
    }

    /// Tells the user what went wrong, if anything did.
    fn verdict(&self, outcome: Outcome) -> Option<Arc<Verdict>> {
        let verdict = outcome.inspect_err(|error| self.complain(error)).ok()?;
        if let Some(breakdown) = &verdict.breakdown {
            self.state.notices.tell(Verbosity::Warning, breakdown.clone());
        }
        Some(verdict)
    }
}

//! Requests for diagnostics, which wait here until the checks that they depend on have ended.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;
use crossbeam::channel::{Sender, select, unbounded};

use super::{Background, Extent, Input};
use crate::engine::{Controls, DiagnosticsUpdate};
use crate::ide::Snapshot;
use crate::process::{Cancel, Cancelled};
use crate::project::Root;

#[derive(Clone, PartialEq, Eq)]
pub enum Wanted {
    /// An open file, by its real path.
    File {
        path: PathBuf,
        /// Whether the parser's or nimsuggest's errors will do, since the caller asks again.
        takes_preview: bool,
    },
    /// Every file that has findings, once every root has been checked.
    Workspace,
}

pub struct Pull {
    wanted: Wanted,
    is_new: bool,
    cancel: Cancel,
    reports: Sender<Report>,
}

enum Report {
    SoFar(Vec<DiagnosticsUpdate>),
    Final(anyhow::Result<Vec<DiagnosticsUpdate>>),
}

impl Controls {
    /// The diagnostics as of every change made so far. While a workspace is being checked,
    /// `on_progress` gets all that is known whenever that changes.
    pub fn diagnostics(
        &self,
        wanted: Wanted,
        cancel: &Cancel,
        mut on_progress: impl FnMut(Vec<DiagnosticsUpdate>),
    ) -> anyhow::Result<Vec<DiagnosticsUpdate>> {
        let (reports, received) = unbounded();
        let pull = Pull { wanted, is_new: true, cancel: cancel.clone(), reports };
        self.inputs.send(Input::Pull(pull)).map_err(|_| Cancelled)?;
        loop {
            select! {
                recv(cancel.signal()) -> _ => return Err(Cancelled.into()),
                recv(received) -> report => match report.map_err(|_| Cancelled)? {
                    Report::SoFar(known) => on_progress(known),
                    Report::Final(outcome) => return outcome,
                },
            }
        }
    }
}

impl Background {
    /// Starts what a new pull needs, in case the watcher has not yet seen a change on disk.
    pub(super) fn prepare_pulls(&mut self, snapshot: &Snapshot) {
        self.pulls.retain(|pull| !pull.cancel.is_cancelled());
        let is_new = |is_workspace: bool| {
            self.pulls
                .iter()
                .any(|it| it.is_new && (it.wanted == Wanted::Workspace) == is_workspace)
        };
        let (wants_file, wants_workspace) = (is_new(false), is_new(true));
        if wants_workspace {
            self.orders.wants_all = true;
            self.survey_at = Some(std::time::Instant::now());
        }
        if wants_file && self.check_at.is_none() && snapshot.settings().auto_check_file {
            self.check_now(Extent::Owners);
        }
    }

    /// `has_changed` says whether some file's diagnostics have, since the last time.
    pub(super) fn answer_pulls(
        &mut self,
        snapshot: &Snapshot,
        owners: &[(&Path, Arc<Root>)],
        has_changed: bool,
    ) {
        let mut pulls = std::mem::take(&mut self.pulls);
        pulls.retain_mut(|pull| {
            let is_news = std::mem::take(&mut pull.is_new) || has_changed;
            let report = match &pull.wanted {
                Wanted::File { path, takes_preview } => {
                    self.file_report(snapshot, owners, path, *takes_preview).map(Report::Final)
                }
                Wanted::Workspace if self.is_settled() => {
                    Some(Report::Final(Ok(self.board.all_shown(&snapshot.files))))
                }
                Wanted::Workspace => {
                    is_news.then(|| Report::SoFar(self.board.all_shown(&snapshot.files)))
                }
            };
            let is_final = matches!(report, Some(Report::Final(_)));
            report.is_none_or(|report| pull.reports.send(report).is_ok()) && !is_final
        });
        self.pulls = pulls;
    }

    fn file_report(
        &self,
        Snapshot { files, .. }: &Snapshot,
        owners: &[(&Path, Arc<Root>)],
        path: &Path,
        takes_preview: bool,
    ) -> Option<anyhow::Result<Vec<DiagnosticsUpdate>>> {
        let owner = owners.iter().find(|(open, _)| *open == path).map(|(_, root)| root.id());
        let is_checked = owner.as_ref().is_some_and(|root| self.board.is_current(root));
        let has_preview = || files.read(path).is_ok_and(|it| self.board.has_preview(&it));
        let is_early = takes_preview && (is_checked || has_preview());
        if !is_early && !self.are_open_files_settled() {
            return None;
        }
        let shown = self.board.shown(files, path);
        let failure = owner.and_then(|root| self.failures.get(&root));
        Some(match failure.filter(|_| !is_early && !is_checked && shown.diagnostics.is_empty()) {
            Some(failure) => Err(anyhow!("{failure}")),
            None => Ok(vec![shown]),
        })
    }
}

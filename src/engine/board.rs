//! Decides what each file shows, given what the parser, nimsuggest and `nim check` last said.
//!
//! A verdict of `nim check` on the current texts replaces everything else. Until there is one, a
//! file shows its syntax errors or else nimsuggest's errors, beside the earlier findings that the
//! edit did not touch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ide::{self, Diagnostic, Verdict};
use crate::project::RootId;
use crate::suggest::{Point, Severity};
use crate::text::Change;
use crate::vfs::{Files, Revision, Source};

#[derive(Default)]
pub struct Board {
    verdicts: FxHashMap<RootId, Held>,
    provisional: FxHashMap<PathBuf, Vec<Diagnostic>>,
    shown: FxHashMap<PathBuf, Vec<Diagnostic>>,
}

struct Held {
    verdict: Arc<Verdict>,
    by_file: FxHashMap<PathBuf, Vec<Diagnostic>>,
    /// Of what it saw. `None` once it is no longer believed.
    revision: Option<Revision>,
    is_current: bool,
}

impl Board {
    pub fn add_verdict(&mut self, root: RootId, verdict: Arc<Verdict>) {
        if verdict.breakdown.is_none() {
            self.provisional.retain(|path, _| !verdict.graph.contains(path));
        }
        let mut by_file: FxHashMap<PathBuf, Vec<Diagnostic>> = FxHashMap::default();
        for diagnostic in &verdict.diagnostics {
            let path = diagnostic.location.source.path().to_owned();
            by_file.entry(path).or_default().push(diagnostic.clone());
        }
        self.verdicts.insert(
            root,
            Held { revision: Some(verdict.revision), verdict, by_file, is_current: true },
        );
    }

    pub fn add_provisional(&mut self, source: &Source, errors: Vec<Diagnostic>) {
        self.provisional.insert(source.path().to_owned(), errors);
    }

    /// Notes which verdicts still hold, and forgets those of roots that have no `revision`.
    pub fn review(&mut self, revision: impl Fn(&RootId) -> Option<Revision>) {
        self.verdicts.retain(|root, held| {
            let revision = revision(root);
            held.is_current = revision == held.revision;
            revision.is_some()
        });
    }

    pub fn doubt_all(&mut self) {
        self.verdicts.values_mut().for_each(|held| held.revision = None);
    }

    pub fn is_current(&self, root: &RootId) -> bool {
        self.verdicts.get(root).is_some_and(|held| held.is_current)
    }

    pub fn has_errors(&self, root: &RootId) -> bool {
        let all = self.verdicts.get(root).into_iter().flat_map(|held| &held.verdict.diagnostics);
        all.into_iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The files whose diagnostics differ from those last returned, and those that `is_due` picks.
    pub fn updates(
        &mut self,
        files: &Files,
        shows_closed_files: bool,
        is_due: impl Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, Vec<Diagnostic>)> {
        self.provisional.retain(|path, _| files.overlays().by_real_path(path).is_some());
        let open = files.overlays().documents().iter().map(|document| document.source().path());
        let reported = self.verdicts.values().flat_map(|held| held.by_file.keys());
        let others = reported.chain(self.shown.keys()).map(PathBuf::as_path);
        let paths: FxHashSet<PathBuf> = open.chain(others).map(Path::to_owned).collect();
        let mut updates = Vec::new();
        for path in paths {
            let source = files.read(&path).ok().filter(|it| shows_closed_files || it.is_open());
            let diagnostics = source.as_ref().map(|it| self.compose(it)).unwrap_or_default();
            let shown = self.shown.remove(&path).unwrap_or_default();
            if !diagnostics.is_empty() {
                self.shown.insert(path.clone(), diagnostics.clone());
            }
            let start =
                |it: &Diagnostic| Point::of(it.location.source.text(), it.location.range.start());
            let has_moved = !shown.iter().map(start).eq(diagnostics.iter().map(start));
            if shown != diagnostics || has_moved || is_due(&path) {
                updates.push((path, diagnostics));
            }
        }
        updates
    }

    fn compose(&self, source: &Arc<Source>) -> Vec<Diagnostic> {
        let path = source.path();
        let covers =
            |held: &&Held| held.by_file.contains_key(path) || held.verdict.graph.contains(path);
        let (current, outdated): (Vec<&Held>, Vec<&Held>) =
            self.verdicts.values().filter(covers).partition(|held| held.is_current);
        let found_by = |verdicts: &[&Held]| {
            let lists = verdicts.iter().filter_map(|held| held.by_file.get(path));
            lists.flat_map(|list| carried(list, source)).collect::<Vec<_>>()
        };
        let mut found = found_by(if current.is_empty() { &outdated } else { &current });
        let has_error = found.iter().any(|it| it.severity == Severity::Error);
        let is_whole = current.iter().any(|held| has_error || held.verdict.breakdown.is_none());
        if is_whole || !source.is_open() {
            return ide::merged(found);
        }
        let syntax_errors = ide::syntax_errors(source);
        let newer = match self.provisional.get(path) {
            _ if !syntax_errors.is_empty() => syntax_errors,
            Some(errors) => carried(errors, source),
            None => return ide::merged(found),
        };
        found.retain(|it| it.severity != Severity::Error);
        ide::merged(found.into_iter().chain(newer))
    }
}

/// `diagnostics` are all of one version of the file that is now `source`.
fn carried(diagnostics: &[Diagnostic], source: &Arc<Source>) -> Vec<Diagnostic> {
    let Some(first) = diagnostics.first() else { return Vec::new() };
    if first.location.source.revision() == source.revision() {
        return diagnostics.to_vec();
    }
    let change = Change::between(first.location.source.as_str(), source.as_str());
    diagnostics.iter().filter_map(|diagnostic| diagnostic.carried(source, change)).collect()
}

//! Decides what each file shows, given what the parser, nimsuggest and `nim check` last said.
//!
//! A verdict of `nim check` on the current texts replaces everything else. Until there is one, a
//! file shows its syntax errors or else nimsuggest's errors, beside the earlier findings that the
//! edit did not touch.
//!
//! The other programs of the workspace are checked as they are saved. Their verdicts fill the files
//! that the first kind does not cover, and add only errors to the rest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::DiagnosticsUpdate;
use crate::ide::{self, Diagnostic, FileErrors, Verdict};
use crate::project::RootId;
use crate::suggest::Point;
use crate::text::Change;
use crate::vfs::{Files, Revision, Source};

#[derive(Default)]
pub struct Board {
    verdicts: FxHashMap<RootId, Held>,
    saved_verdicts: FxHashMap<RootId, Held>,
    provisional: FxHashMap<PathBuf, FileErrors>,
    shown: FxHashMap<PathBuf, Shown>,
}

#[derive(Default)]
struct Shown {
    diagnostics: Vec<Diagnostic>,
    /// Closing a file can change how its diagnostics are delivered.
    is_open: bool,
}

struct Held {
    verdict: Arc<Verdict>,
    by_file: FxHashMap<PathBuf, Vec<Diagnostic>>,
    /// Of what it saw. `None` once it is no longer believed.
    revision: Option<Revision>,
    is_current: bool,
    past: Past,
}

/// What the verdicts on a root have shown so far. It only ever rises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Past {
    Unknown,
    BrokenAsSaved,
    OnceClean,
}

impl Board {
    pub fn add_verdict(&mut self, files: &Files, root: RootId, verdict: Arc<Verdict>) {
        if verdict.breakdown.is_none() {
            self.provisional.retain(|path, _| !verdict.graph.contains(path));
        }
        let now = match verdict.diagnostics.iter().any(Diagnostic::is_error) {
            false => Past::OnceClean,
            true if verdict.graph.sources().any(|it| files.is_unsaved(it)) => Past::Unknown,
            true => Past::BrokenAsSaved,
        };
        let past = self.verdicts.get(&root).map_or(now, |held| held.past.max(now));
        self.verdicts.insert(root, Held { past, ..Held::new(verdict) });
    }

    pub fn set_saved_verdict(&mut self, root: RootId, verdict: Option<Arc<Verdict>>) {
        match verdict {
            Some(verdict) => self.saved_verdicts.insert(root, Held::new(verdict)),
            None => self.saved_verdicts.remove(&root),
        };
    }

    pub fn add_provisional(&mut self, errors: FileErrors) {
        self.provisional.insert(errors.source.path().to_owned(), errors);
    }

    /// The latest word of either compiler on `path`, as a part of `root`.
    pub fn last_errors(&self, root: &RootId, path: &Path) -> Option<FileErrors> {
        self.provisional.get(path).cloned().or_else(|| {
            let held = self.verdicts.get(root)?;
            let errors = held.errors_in(path);
            Some(FileErrors { source: held.verdict.graph.source(path)?.clone(), errors })
        })
    }

    /// Whether the parser or nimsuggest has had its say on this very text.
    pub fn has_preview(&self, source: &Source) -> bool {
        let provisional = self.provisional.get(source.path());
        provisional.is_some_and(|it| it.source.revision() == source.revision())
            || !source.tree().errors().is_empty()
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

    /// Whether it has an error that the user may be mending: one in an open file, or a new one. A
    /// root that was broken all along is not worth a check at every pause in typing.
    pub fn has_pressing_errors(&self, files: &Files, root: &RootId) -> bool {
        self.verdicts.get(root).is_some_and(|held| {
            let mut errors = held.verdict.diagnostics.iter().filter(|it| it.is_error());
            let is_open = |path| files.overlays().by_real_path(path).is_some();
            errors.any(|it| held.past != Past::BrokenAsSaved || is_open(it.location.source.path()))
        })
    }

    pub fn has_saved_errors(&self, root: &RootId) -> bool {
        let held = self.saved_verdicts.get(root);
        held.is_some_and(|held| held.verdict.diagnostics.iter().any(Diagnostic::is_error))
    }

    /// As of the last [`Board::updates`].
    pub fn shown(&self, files: &Files, path: &Path) -> DiagnosticsUpdate {
        let diagnostics = self.shown.get(path).map_or_default(|it| it.diagnostics.clone());
        DiagnosticsUpdate { path: path.to_owned(), diagnostics, overlays: files.overlays().clone() }
    }

    pub fn all_shown(&self, files: &Files) -> Vec<DiagnosticsUpdate> {
        self.shown.keys().map(|path| self.shown(files, path)).collect()
    }

    /// The files whose diagnostics differ from those last returned, and those that `is_due` picks.
    pub fn updates(
        &mut self,
        files: &Files,
        shows_closed_files: bool,
        is_due: impl Fn(&Path) -> bool,
    ) -> Vec<DiagnosticsUpdate> {
        self.provisional.retain(|path, _| files.overlays().by_real_path(path).is_some());
        let open = files.overlays().documents().iter().map(|document| document.source().path());
        let verdicts = self.verdicts.values().chain(self.saved_verdicts.values());
        let reported = verdicts.flat_map(|held| held.by_file.keys());
        let others = reported.chain(self.shown.keys()).map(PathBuf::as_path);
        let paths: FxHashSet<PathBuf> = open.chain(others).map(Path::to_owned).collect();
        let mut updates = Vec::new();
        for path in paths {
            let source = files.read(&path).ok().filter(|it| shows_closed_files || it.is_open());
            let is_open = source.as_ref().is_some_and(|it| it.is_open());
            let diagnostics = source.map_or_default(|it| self.compose(files, &it));
            let was = self.shown.remove(&path).unwrap_or_default();
            let start =
                |it: &Diagnostic| Point::of(it.location.source.text(), it.location.range.start());
            let has_moved = !was.diagnostics.iter().map(start).eq(diagnostics.iter().map(start));
            let has_changed =
                was.diagnostics != diagnostics || has_moved || was.is_open && !is_open;
            if !diagnostics.is_empty() {
                self.shown.insert(path.clone(), Shown { diagnostics, is_open });
            }
            if has_changed || is_due(&path) {
                updates.push(self.shown(files, &path));
            }
        }
        updates
    }

    fn compose(&self, files: &Files, source: &Arc<Source>) -> Vec<Diagnostic> {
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
        let has_error = found.iter().any(Diagnostic::is_error);
        let saved = self.saved_verdicts.values();
        if current.is_empty() && outdated.is_empty() {
            found = found_by(&saved.collect::<Vec<_>>());
        } else {
            found.extend(saved.flat_map(|held| held.standing_errors(files, path)));
        }
        let is_whole = current.iter().any(|held| has_error || held.verdict.breakdown.is_none());
        if is_whole || !source.is_open() {
            return ide::merged(found);
        }
        let syntax_errors = ide::syntax_errors(source);
        let newer = match self.provisional.get(path) {
            _ if !syntax_errors.is_empty() => syntax_errors,
            Some(provisional) => carried(&provisional.errors, source),
            None => return ide::merged(found),
        };
        found.retain(|it| !it.is_error());
        ide::merged(found.into_iter().chain(newer))
    }
}

impl Held {
    fn new(verdict: Arc<Verdict>) -> Held {
        let mut by_file: FxHashMap<PathBuf, Vec<Diagnostic>> = FxHashMap::default();
        for diagnostic in &verdict.diagnostics {
            let path = diagnostic.location.source.path().to_owned();
            by_file.entry(path).or_default().push(diagnostic.clone());
        }
        Held {
            revision: Some(verdict.revision),
            verdict,
            by_file,
            is_current: true,
            past: Past::Unknown,
        }
    }

    fn errors_in(&self, path: &Path) -> Vec<Diagnostic> {
        self.by_file.get(path).into_iter().flatten().filter(|it| it.is_error()).cloned().collect()
    }

    /// Its errors in `path`, unless any text that it saw has changed since.
    fn standing_errors(&self, files: &Files, path: &Path) -> Vec<Diagnostic> {
        let errors = self.errors_in(path);
        let is_same = |seen: &Arc<Source>| files.revision(seen.path()) == Some(seen.revision());
        if errors.is_empty() || self.verdict.graph.sources().all(is_same) {
            errors
        } else {
            Vec::new()
        }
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

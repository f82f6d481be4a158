//! Findings about code, from the parser, nimsuggest and `nim check`, in one shape.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::placing::diagnostics;
use super::{Snapshot, embedded_files};
use crate::process::Priority;
use crate::project::{Graph, Root, RootId};
use crate::suggest::{Errors, Severity, Urgency};
use crate::text::Change;
use crate::tools;
use crate::vfs::{FileRange, Revision, Source};

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub location: FileRange,
    pub severity: Severity,
    pub message: String,
    /// The compiler's name for a warning or hint.
    pub code: Option<String>,
    pub related: Vec<(FileRange, String)>,
    /// For an undeclared name, the names in scope that the compiler finds close to it.
    pub spellings: Vec<String>,
}

/// What a compiler found in one version of a file.
#[derive(Clone)]
pub struct FileErrors {
    pub source: Arc<Source>,
    pub errors: Vec<Diagnostic>,
}

/// What `nim check` said about one root.
pub struct Verdict {
    /// The texts that it saw.
    pub graph: Arc<Graph>,
    pub revision: Revision,
    pub diagnostics: Vec<Diagnostic>,
    /// As in [`tools::Report`].
    pub compiled: Vec<PathBuf>,
    /// Set if the compiler crashed, so that the diagnostics are not all.
    pub breakdown: Option<String>,
}

/// The last verdict on each root, with and without `trust`.
#[derive(Default)]
pub struct CheckCache(Mutex<FxHashMap<(RootId, bool), Cached>>);

/// With the revision of the files that the root embeds.
type Cached = (Revision, Arc<Verdict>);

/// Microseconds, and needs no toolchain.
pub fn syntax_errors(source: &Arc<Source>) -> Vec<Diagnostic> {
    let tree = source.tree();
    let errors = tree.errors().iter().map(|error| Diagnostic {
        location: FileRange { source: source.clone(), range: error.range },
        severity: Severity::Error,
        message: error.message.clone(),
        code: None,
        related: Vec::new(),
        spellings: Vec::new(),
    });
    errors.collect()
}

/// nimsuggest's errors in `source`: a preview of what [`check`] will say. In a large or slow module
/// it looks only at what has changed since `earlier`, or since the save, and the other errors stay.
pub fn provisional_errors(
    snapshot: &Snapshot,
    source: Arc<Source>,
    earlier: Option<FileErrors>,
) -> anyhow::Result<FileErrors> {
    let saved = || snapshot.files.read_saved(source.path()).ok();
    let (before, known) =
        earlier.map_or_else(|| (saved(), Vec::new()), |it| (Some(it.source), it.errors));
    let change = before.map(|before| Change::between(before.as_str(), source.as_str()));
    let compiler = snapshot.compiler(&source, Urgency::Background);
    let Errors { messages, within } = compiler.errors(change.map(|it| it.inserted))?;
    let mut errors = diagnostics(snapshot, compiler.root(), messages);
    if let Some((checked, change)) = within.zip(change) {
        let carried = known.iter().filter_map(|error| error.carried(&source, change));
        errors.extend(carried.filter(|it| !checked.contains_inclusive(it.location.range.start())));
    }
    Ok(FileErrors { source, errors })
}

/// Runs `nim check` on `root`, unless nothing that it reads has changed since the last time.
pub fn check(
    snapshot: &Snapshot,
    root: &Arc<Root>,
    priority: Priority,
) -> anyhow::Result<Arc<Verdict>> {
    let Snapshot { files, workspace, services, .. } = snapshot;
    if let Some(known) = known_verdict(snapshot, root) {
        return Ok(known);
    }
    let graph = workspace.graph(files, root);
    let revision = Verdict::revision(root, &graph);
    let key = (root.id(), snapshot.settings().trust);
    let embedded = embedded_files::revision(snapshot, &graph);
    files.read(&root.file)?;
    let report = tools::check(snapshot.compilation(root, &graph), priority)?;
    let tools::Report { messages, compiled, breakdown } = report;
    let diagnostics = diagnostics(snapshot, root, messages);
    let verdict = Arc::new(Verdict { graph, revision, diagnostics, compiled, breakdown });
    if let Some(embedded) = embedded.filter(|_| verdict.breakdown.is_none()) {
        services.checks.0.lock().insert(key, (embedded, verdict.clone()));
    }
    Ok(verdict)
}

/// What [`check`] would say, if it would not have to run the compiler.
pub fn known_verdict(snapshot: &Snapshot, root: &Root) -> Option<Arc<Verdict>> {
    let key = (root.id(), snapshot.settings().trust);
    let (embedded, known) = snapshot.services.checks.0.lock().get(&key)?.clone();
    let graph = snapshot.workspace.graph(&snapshot.files, root);
    let is_current = known.revision == Verdict::revision(root, &graph)
        && embedded_files::revision(snapshot, &graph) == Some(embedded);
    is_current.then_some(known)
}

/// In order of place, each once.
pub fn merged(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let mut merged: Vec<_> = diagnostics.into_iter().collect();
    merged.retain(|it| {
        seen.insert(Revision::of(&(it.location.source.path(), it.location.range, &it.message)))
    });
    merged.sort_by(|left, right| left.location.cmp(&right.location));
    merged
}

impl Verdict {
    /// Changes with anything that a check of `root` is known to read.
    pub fn revision(root: &Root, graph: &Graph) -> Revision {
        let texts: Vec<_> =
            graph.sources().map(|it| (it.path().as_os_str(), it.revision())).collect();
        Revision::of(&(root.fingerprint, texts))
    }
}

impl CheckCache {
    /// For changes that no revision covers, such as a module that a macro imports.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn is_unnecessary(&self) -> bool {
        const CODES: [&str; 5] = [
            "XDeclaredButNotUsed",
            "UnusedImport",
            "DuplicateModuleImport",
            "UnreachableCode",
            "UnreachableElse",
        ];
        self.code.as_deref().is_some_and(|code| CODES.contains(&code))
    }

    pub fn is_deprecated(&self) -> bool {
        self.code.as_deref() == Some("Deprecated")
    }

    /// The same finding in a later version of its file, unless `change` touched it.
    pub fn carried(&self, later: &Arc<Source>, change: Change) -> Option<Diagnostic> {
        let location =
            FileRange { source: later.clone(), range: change.carry(self.location.range)? };
        Some(Diagnostic { location, ..self.clone() })
    }
}

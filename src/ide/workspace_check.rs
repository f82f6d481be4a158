//! Checks every root that a set of paths needs, in parallel.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{bail, ensure};

use super::changes::Changes;
use super::{Diagnostic, Snapshot, check, coverage, in_parallel, merged};
use crate::process::Priority;
use crate::project::Root;
use crate::tools;

pub struct Findings {
    pub roots: Vec<Arc<Root>>,
    /// In order of place, each once.
    pub diagnostics: Vec<Diagnostic>,
    /// Why some roots could not be checked to the end.
    pub failures: Vec<String>,
    /// The files that were asked for by name and that no root is known to have compiled.
    pub skipped: Vec<PathBuf>,
}

/// Narrows the roots that are checked. It may leave none.
#[derive(Debug, Clone, Default)]
pub struct Narrowing {
    /// A git revision: only the roots that can be affected by what differs from it.
    pub changed_since: Option<String>,
    /// The part with this index, from 0, of that many.
    pub shard: Option<(usize, usize)>,
}

/// `paths` are real paths of files or directories; none means the whole workspace. Errors are
/// reported wherever they are, since they break the build. Warnings and hints only inside `paths`.
pub fn check_paths(snapshot: &Snapshot, paths: &[PathBuf]) -> anyhow::Result<Findings> {
    check_narrowed(snapshot, paths, &Narrowing::default(), &|_, _| {})
}

/// `on_progress` gets the number of roots that are done, and of all.
///
/// Each root has a compile of its own. Sharing one would hide errors: a generic is instantiated
/// once, with what its first user has in scope.
pub fn check_narrowed(
    snapshot: &Snapshot,
    paths: &[PathBuf],
    narrowing: &Narrowing,
    on_progress: &(dyn Fn(usize, usize) + Sync),
) -> anyhow::Result<Findings> {
    let roots = narrowed(snapshot, roots_for(snapshot, paths)?, narrowing)?;
    let done = AtomicUsize::new(0);
    on_progress(0, roots.len());
    let verdicts = in_parallel(&roots, |root| {
        let verdict = check(snapshot, root, Priority::Interactive);
        on_progress(done.fetch_add(1, Ordering::Relaxed) + 1, roots.len());
        verdict
    });
    snapshot.cancel.check()?;
    let (mut diagnostics, mut failures) = (Vec::new(), Vec::new());
    let mut skipped: Vec<_> = paths.iter().filter(|path| !path.is_dir()).cloned().collect();
    for (verdict, root) in verdicts.into_iter().zip(&roots) {
        let failure = verdict.map_or_else(
            |error| Some(format!("{error:#}")),
            |verdict| {
                diagnostics.extend(verdict.diagnostics.iter().cloned());
                skipped.retain(|path| !coverage::covers(snapshot, root, &verdict, path));
                verdict.breakdown.clone()
            },
        );
        failures.extend(failure.map(|failure| format!("{}: {failure}", root.file.display())));
    }
    diagnostics.retain(|it| {
        let is_inside = |path: &PathBuf| it.location.source.path().starts_with(path);
        it.is_error() || paths.is_empty() || paths.iter().any(is_inside)
    });
    failures.sort();
    Ok(Findings { roots, diagnostics: merged(diagnostics), failures, skipped })
}

fn narrowed(
    snapshot: &Snapshot,
    mut roots: Vec<Arc<Root>>,
    narrowing: &Narrowing,
) -> anyhow::Result<Vec<Arc<Root>>> {
    if let Some(revision) = &narrowing.changed_since {
        let (mut changed, timeout) = (Vec::new(), snapshot.settings().timeout);
        for folder in snapshot.workspace.folders() {
            changed.extend(tools::changed_since(folder, revision, timeout, &snapshot.cancel)?);
        }
        let changes = Changes::new(&changed);
        roots.retain(|root| changes.affect(snapshot, root));
    }
    if let Some((index, count)) = narrowing.shard {
        // Every machine must deal the same hands.
        roots.sort_by(|one, other| one.file.cmp(&other.file));
        roots = roots.into_iter().skip(index).step_by(count.max(1)).collect();
    }
    Ok(roots)
}

fn roots_for(snapshot: &Snapshot, paths: &[PathBuf]) -> anyhow::Result<Vec<Arc<Root>>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let mut roots = Vec::new();
    for path in if paths.is_empty() { workspace.folders() } else { paths } {
        if !path.is_dir() {
            files.read(path)?;
            roots.extend(workspace.roots_reaching(files, path));
            continue;
        }
        let layout = workspace.scan(files);
        if let Some(limit) = &layout.limit {
            bail!("{limit}");
        }
        let before = roots.len();
        roots.extend(workspace.roots(files).into_iter().filter(|root| root.file.starts_with(path)));
        // A directory of modules, or a library whose modules no entry point imports.
        let is_library = |file: &PathBuf| {
            layout.packages.iter().any(|it| {
                it.source_directory != it.directory && file.starts_with(&it.source_directory)
            })
        };
        let has_roots = roots.len() > before;
        for file in layout.sources.iter().filter(|file| file.starts_with(path)) {
            let is_module = file.extension().is_some_and(|extension| extension == "nim");
            let is_wanted = is_module && (!has_roots || is_library(file));
            if is_wanted && !roots.iter().any(|root| workspace.reaches_file(files, root, file)) {
                roots.push(workspace.root_of(files, file));
            }
        }
        ensure!(
            roots.len() > before || before > 0,
            "there is no Nim module to check in {}",
            path.display()
        );
    }
    let mut seen = rustc_hash::FxHashSet::default();
    roots.retain(|root| seen.insert(root.id()));
    for root in &roots {
        root.toolchain.clone()?;
    }
    Ok(roots)
}

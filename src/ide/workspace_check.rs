//! Checks every root that a set of paths needs, in parallel.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::{bail, ensure};

use super::{Diagnostic, Snapshot, check, merged};
use crate::process::{Pool, Priority};
use crate::project::Root;
use crate::suggest::Severity;

pub struct Findings {
    pub roots: Vec<Arc<Root>>,
    /// In order of place, each once.
    pub diagnostics: Vec<Diagnostic>,
    /// Why some roots could not be checked to the end.
    pub failures: Vec<String>,
}

/// `paths` are real paths of files or directories; none means the whole workspace. Errors are
/// reported wherever they are, since they break the build. Warnings and hints only inside `paths`.
pub fn check_paths(snapshot: &Snapshot, paths: &[PathBuf]) -> anyhow::Result<Findings> {
    let roots = roots_for(snapshot, paths)?;
    let queue = crossbeam::queue::SegQueue::new();
    roots.iter().for_each(|root| queue.push(root.clone()));
    let verdicts = crossbeam::queue::SegQueue::new();
    thread::scope(|scope| {
        for _ in 0..Pool::global().parallelism().min(roots.len()) {
            scope.spawn(|| {
                while let Some(root) = queue.pop() {
                    verdicts.push((check(snapshot, &root, Priority::Interactive), root));
                }
            });
        }
    });
    snapshot.cancel.check()?;
    let (mut diagnostics, mut failures) = (Vec::new(), Vec::new());
    for (verdict, root) in verdicts {
        let failure = verdict.map_or_else(
            |error| Some(format!("{error:#}")),
            |verdict| {
                diagnostics.extend(verdict.diagnostics.iter().cloned());
                verdict.breakdown.clone()
            },
        );
        failures.extend(failure.map(|failure| format!("{}: {failure}", root.file.display())));
    }
    diagnostics.retain(|it| {
        let is_inside = |path: &PathBuf| it.location.source.path().starts_with(path);
        it.severity == Severity::Error || paths.is_empty() || paths.iter().any(is_inside)
    });
    failures.sort();
    Ok(Findings { roots, diagnostics: merged(diagnostics), failures })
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

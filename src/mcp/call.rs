//! What every tool works with: a snapshot, the meaning of a path, and the wording of failures.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Session;
use crate::ide::Snapshot;
use crate::mcpkit::{Context, Failure};
use crate::process::Cancel;
use crate::project::MissingToolchain;
use crate::suggest::{self, FailureKind};
use crate::vfs::{Source, real_path};

const MAX_SUGGESTED_FILES: usize = 5;

pub struct Call<'a> {
    pub snapshot: Snapshot,
    pub context: &'a Context<Session>,
    steps: AtomicU32,
}

impl<'a> Call<'a> {
    pub fn new(context: &'a Context<Session>) -> Call<'a> {
        let cancel = Cancel::default();
        let snapshot = context.state().snapshot(cancel.clone());
        context.on_cancel(move || cancel.cancel());
        Call { snapshot, context, steps: AtomicU32::new(0) }
    }

    /// Reports progress in work whose length is not known.
    pub fn step(&self, message: &str) {
        self.context.progress(self.steps.fetch_add(1, Ordering::Relaxed).into(), None, message);
    }

    pub fn root(&self) -> &Path {
        self.context.state().root()
    }

    /// The real path of an argument.
    pub fn path(&self, path: &str) -> PathBuf {
        real_path(&self.root().join(path))
    }

    /// The Nim file that an argument names.
    pub fn source(&self, path: &str) -> Result<Arc<Source>, Failure> {
        let Snapshot { files, workspace, .. } = &self.snapshot;
        let path = self.path(path);
        let source = files.read(&path).map_err(|error| {
            Failure::new(format!("{error}. {}", self.advice_on(&path))).code("bad_path")
        })?;
        let is_nim =
            path.extension().is_some_and(|it| ["nim", "nims", "nimble"].iter().any(|e| it == *e));
        let is_included =
            || workspace.roots(files).iter().any(|it| workspace.reaches_file(files, it, &path));
        if is_nim || is_included() {
            return Ok(source);
        }
        let message =
            format!("{} is not Nim code. Give a .nim, .nims or .nimble file.", path.display());
        Err(Failure::new(message).code("bad_path"))
    }

    fn advice_on(&self, unreadable: &Path) -> String {
        let layout = self.snapshot.workspace.scan(&self.snapshot.files);
        let is_alike =
            |it: &&PathBuf| *it != unreadable && it.file_stem() == unreadable.file_stem();
        let alike = layout.sources.iter().filter(is_alike).take(MAX_SUGGESTED_FILES);
        let alike: Vec<_> = alike.map(|it| it.display().to_string()).collect();
        if alike.is_empty() {
            format!(
                "Give a file's path, absolute or relative to the workspace, {}",
                self.root().display()
            )
        } else {
            format!("Did you mean {}?", alike.join(" or "))
        }
    }
}

/// The compiler could not answer, and nothing else can.
pub fn compiler_failure(error: anyhow::Error) -> Failure {
    if error.is::<MissingToolchain>() {
        let advice = "Until then, nimFindSymbols, nimListSymbols and nimModuleApi still work.";
        return Failure::new(format!("{error:#}. {advice}")).code("no_toolchain");
    }
    let advice = "Code that does not compile can cause this: run nimCheckFile and fix its errors.";
    let failure = Failure::new(format!("{error:#}. {advice}")).code("compiler_failed");
    match error.downcast_ref::<suggest::Failure>() {
        Some(death) if death.kind != FailureKind::Crashed => failure.retryable(),
        _ => failure,
    }
}

/// A check or a test run could not begin.
pub fn workspace_failure(error: anyhow::Error) -> Failure {
    if error.is::<MissingToolchain>() {
        return compiler_failure(error);
    }
    Failure::new(format!("{error:#} (nimWorkspace shows what the server has found)"))
}

/// The `partial` of a result that the compiler could not confirm.
pub fn unconfirmed(gap: Option<anyhow::Error>) -> Option<String> {
    gap.map(|gap| format!("From syntax alone, so items may be missing or wrong: {gap:#}"))
}

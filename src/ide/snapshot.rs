//! What a feature works on, and how it says that its answer may be lacking.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Catalogs, CheckCache, ExceptionHints};
use crate::config::Settings;
use crate::index::Resolver;
use crate::process::{Cancel, Cancelled};
use crate::project::{Graph, MissingToolchain, Root, Workspace};
use crate::suggest::{Compiler, Compilers, Urgency};
use crate::tools::Compilation;
use crate::vfs::{Files, Source};

/// The files and settings at one moment, with the session's compilers and caches.
#[derive(Clone)]
pub struct Snapshot {
    pub files: Files,
    pub workspace: Arc<Workspace>,
    pub services: Arc<Services>,
    pub cancel: Cancel,
}

/// What lasts for a session. Each cache but `catalogs` is keyed by the texts that it was computed from.
pub struct Services {
    pub compilers: Compilers,
    pub catalogs: Catalogs,
    pub checks: CheckCache,
    pub exception_hints: ExceptionHints,
    /// Ends the tests that are running, if any are.
    pub test_runs: Mutex<Vec<Cancel>>,
}

#[derive(Debug)]
pub struct Answer<T> {
    pub value: T,
    /// Why the compiler could not help. `value` is then the index's best guess.
    pub gap: Option<anyhow::Error>,
}

impl Snapshot {
    pub fn settings(&self) -> &Arc<Settings> {
        self.workspace.settings()
    }

    /// Whether `path` is someone else's code.
    pub fn is_dependency(&self, path: &Path) -> bool {
        self.workspace.is_dependency(&self.files, path)
    }

    pub(super) fn compilation<'a>(
        &'a self,
        root: &'a Arc<Root>,
        graph: &'a Graph,
    ) -> Compilation<'a> {
        let Snapshot { files, cancel, .. } = self;
        Compilation { files, settings: self.settings(), root, graph, cancel }
    }

    /// Under the root that `source` is edited under.
    pub fn resolver(&self, source: &Source) -> Resolver<'_> {
        Resolver::new(&self.files, &self.workspace, source)
    }

    pub fn compiler(&self, source: &Arc<Source>, urgency: Urgency) -> Compiler<'_> {
        let Snapshot { files, workspace, services, cancel } = self;
        Compiler::new(&services.compilers, files, workspace, source, cancel, urgency)
    }
}

impl<T> Answer<T> {
    pub fn complete(value: T) -> Answer<T> {
        Answer { value, gap: None }
    }

    /// The compiler's answer, or `guess` with the reason. Only cancellation stays an error.
    pub fn or_guess(
        asked: anyhow::Result<T>,
        guess: impl FnOnce() -> T,
    ) -> anyhow::Result<Answer<T>> {
        match asked {
            Ok(value) => Ok(Answer::complete(value)),
            Err(error) if error.is::<Cancelled>() => Err(error),
            Err(error) => Ok(Answer { value: guess(), gap: Some(error) }),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        Answer { value: change(self.value), gap: self.gap }
    }

    /// Whether the only trouble is that Nim is not installed.
    pub fn lacks_toolchain(&self) -> bool {
        self.gap.as_ref().is_some_and(|gap| gap.is::<MissingToolchain>())
    }
}

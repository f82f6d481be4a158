//! Which roots a set of changed files can affect. In doubt, a root is affected.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Snapshot;
use super::sources::own_sources;
use crate::config::CHECKED_IN_FILE;
use crate::project::Root;

/// Each of these takes a look at every root. After more, as after a checkout, all are in doubt.
const MAX_OTHER_CHANGES: usize = 100;

pub struct Changes<'a> {
    /// The modules that still exist, which affect exactly the roots that reach them.
    modules: FxHashSet<&'a Path>,
    others: Vec<&'a Path>,
}

impl<'a> Changes<'a> {
    /// `changed` holds real paths, also of files that are gone and of directories.
    pub fn new(changed: &'a [PathBuf]) -> Changes<'a> {
        let is_module = |it: &&Path| it.extension().is_some_and(|it| it == "nim") && it.is_file();
        let (modules, others): (Vec<_>, _) =
            changed.iter().map(PathBuf::as_path).partition(is_module);
        Changes { modules: modules.into_iter().collect(), others }
    }

    pub fn affect(&self, snapshot: &Snapshot, root: &Root) -> bool {
        let graph = || snapshot.workspace.graph(&snapshot.files, root);
        self.others.len() > MAX_OTHER_CHANGES
            || !self.modules.is_empty()
                && graph().sources().any(|it| self.modules.contains(it.path()))
            || is_affected(snapshot, root, &self.others)
    }
}

fn is_affected(snapshot: &Snapshot, root: &Root, changed: &[&Path]) -> bool {
    let Snapshot { files, workspace, .. } = snapshot;
    let mut sources = None;
    let mut mentions = |word: &str| {
        let sources = sources.get_or_insert_with(|| own_sources(snapshot, root));
        sources.iter().any(|source| source.as_str().contains(word))
    };
    changed.iter().any(|&path| {
        let directory = path.parent().unwrap_or(path);
        let is_near = root.file.starts_with(directory);
        let is_gone = !path.exists();
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if root.config_files.iter().any(|it| it == path)
                || workspace.reaches_file(files, root, path) =>
            {
                true
            }
            _ if path.is_dir() => {
                workspace.graph(files, root).sources().any(|it| it.path().starts_with(path))
            }
            _ if describes_package(path) => {
                is_near || root.search_paths.iter().any(|it| it.starts_with(directory))
            }
            // What is gone is reached no longer, so only its name tells who wanted it.
            Some("nim") => {
                is_gone && mentions(&path.file_stem().unwrap_or_default().to_string_lossy())
            }
            Some("nims" | "cfg") if is_gone => true,
            _ => ["staticRead", "slurp", "staticExec", "gorge"].into_iter().any(&mut mentions),
        }
    })
}

fn describes_package(path: &Path) -> bool {
    let names = ["nimble.lock", "nimble.paths", "nimble.develop", CHECKED_IN_FILE];
    path.extension().is_some_and(|it| it == "nimble") || names.iter().any(|it| path.ends_with(it))
}

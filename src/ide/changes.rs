//! Which roots a set of changed files can affect. In doubt, a root is affected.

use std::path::{Path, PathBuf};

use super::Snapshot;
use super::test_list::own_sources;
use crate::config::CHECKED_IN_FILE;
use crate::project::Root;

/// `changed` holds real paths, also of files that are gone and of directories.
pub fn is_affected(snapshot: &Snapshot, root: &Root, changed: &[PathBuf]) -> bool {
    let Snapshot { files, workspace, .. } = snapshot;
    let mut sources = None;
    let mut mentions = |word: &str| {
        let sources = sources.get_or_insert_with(|| own_sources(snapshot, root));
        sources.iter().any(|source| source.as_str().contains(word))
    };
    changed.iter().any(|path| {
        let directory = path.parent().unwrap_or(path);
        let is_near = root.file.starts_with(directory);
        let is_gone = !path.exists();
        match path.extension().and_then(|extension| extension.to_str()) {
            _ if root.config_files.contains(path) || workspace.reaches_file(files, root, path) => {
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

//! Starts the compiler on no more of its root than the user needs.
//!
//! The root's text is cut off after the import that leads to the last of the wanted files. Up to
//! there the compiler does just what it would do for the whole root, so no answer can differ.

use std::path::{Path, PathBuf};

use super::modules::Modules;
use super::session::{Setup, importing};
use crate::syntax::{self, ImportKind};

/// The first part of a root.
pub struct Opening {
    /// Shown in place of the root's own.
    pub text: String,
    /// The files that it imports and includes.
    pub imports: Vec<PathBuf>,
}

impl Opening {
    /// As far as the open files and `asked` need it. `None` if there are none, or if they need
    /// the root itself.
    pub fn of(setup: &Setup, asked: Option<&Path>) -> Option<Opening> {
        let (Setup { files, root, .. }, graph) = (setup, setup.graphs.first()?);
        let tree = graph.source(&root.file)?.tree();
        let written = syntax::imports(&tree).into_iter().filter(|it| it.kind != ImportKind::Export);
        let imports: Vec<_> = written
            .filter_map(|it| Some((root.resolve_import(files, &root.file, &it.path)?, it)))
            .collect();
        let first_to_reach = |module: &Path| {
            let importers = graph.importers_of(module);
            let reaches = |file: &Path| file == module || importers.contains(&file);
            imports.iter().position(|(file, _)| reaches(file)).filter(|_| module != root.file)
        };
        let asked = asked.and_then(|path| graph.module_of(path));
        let mut wanted = setup.open_modules().chain(asked);
        let first = first_to_reach(wanted.next()?)?;
        let last = wanted.try_fold(first, |last, it| Some(last.max(first_to_reach(it)?)))?;

        let import = &imports[last].1;
        let outermost = import.statement.ancestors().find(|it| it.parent() == Some(tree.root()))?;
        let (text, kept) = if outermost == import.statement && import.kind == ImportKind::Import {
            let own = imports[..=last].iter().filter(|(_, it)| it.statement == outermost);
            let before = &tree.text()[..outermost.range().start().into()];
            (format!("{before}{}", importing(own.map(|(file, _)| &**file))), last + 1)
        } else {
            let end = outermost.range().end();
            let kept = imports.partition_point(|(_, it)| it.statement.range().start() < end);
            (format!("{}\n", &tree.text()[..end.into()]), kept)
        };
        let imports: Vec<_> = imports[..kept].iter().map(|(file, _)| file.clone()).collect();
        let reached = Modules::reached_from(imports.iter().map(|file| (&**graph, &**file)));
        // A module that imports the root would see it cut off.
        let is_apart = reached.list().iter().all(|module| !module.is(&root.file));
        is_apart.then_some(Opening { text, imports })
    }
}

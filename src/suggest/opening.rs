//! Starts the compiler on no more of its root than the user needs.
//!
//! The root's text is cut off after the import that leads to the last of the wanted files. Up to
//! there the compiler does just what it would do for the whole root. It cannot go on to the rest
//! later, since each question runs its module's compile-time code again: that takes a new process.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::modules::{Module, Modules};
use super::query::Setup;
use super::rewrite::importing;
use crate::syntax::{self, ImportKind};

/// Any less of a saving is not worth the risk of a second start.
const MIN_SCALE: f64 = 1.2;

/// The first part of a root.
pub struct Opening {
    /// Shown in place of the root's own.
    pub text: String,
    pub modules: Modules,
    /// The root, and the other files that only the rest of it leads to, outside the library.
    pub left_out: FxHashSet<PathBuf>,
    /// How many times as much code the whole root leads to.
    pub scale: f64,
}

impl Opening {
    /// As far as the open files and `asked` need it. `None` if there are none, or if they need
    /// most of the root.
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
        let modules = setup.modules_with(imports[..kept].iter().map(|(file, _)| &**file));
        let whole = setup.modules_with([&*root.file]);
        let scale = whole.bytes() as f64 / modules.bytes().max(1) as f64;
        let read: FxHashSet<_> = modules.list().iter().map(Module::path).collect();
        let rest = whole
            .list()
            .iter()
            .map(Module::path)
            .filter(|it| !read.contains(it) && !root.is_in_library(it));
        let left_out: FxHashSet<_> = rest.map(Path::to_owned).collect();
        // A module that imports the root would see it cut off.
        let is_usable = left_out.contains(&root.file) && scale >= MIN_SCALE;
        is_usable.then_some(Opening { text, modules, left_out, scale })
    }
}

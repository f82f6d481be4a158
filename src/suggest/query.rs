//! What a compiler is asked, and what it takes to start one that can answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::message::Point;
use super::modules::{Module, Modules};
use super::numbering;
use super::ties::Ties;
use crate::config::Settings;
use crate::project::{Graph, Root, Workspace};
use crate::text::{Text, TextSize};
use crate::vfs::{Files, Source};

/// What a process is for. It speaks one protocol for life, and each is good at something else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Version 2, which answers ten times faster than the later ones after an edit.
    Resident,
    /// The newest protocol, for its sound `use`. Replaced, not updated, when a file changes.
    Uses,
    /// The same, for `expand`, which leaves what it has compiled unfit for any other question.
    Expansion,
    /// Tracks exceptions, which is slow and can hang. Ends after its query.
    Exceptions,
}

/// Everything needed to start a process.
pub struct Setup {
    pub files: Files,
    pub settings: Arc<Settings>,
    pub root: Arc<Root>,
    /// The root's, then those of other roots whose files the query loads.
    pub graphs: Vec<Arc<Graph>>,
}

pub struct Query {
    pub verb: &'static str,
    pub source: Arc<Source>,
    /// Shown to the compiler in place of the source's own text.
    pub rewritten: Option<String>,
    /// The same for other files of its [`Query::unit`].
    pub rewritten_parts: Vec<(PathBuf, String)>,
    pub at: Point,
    pub arguments: String,
    /// The modules to have compiled. That of `source` comes first.
    pub starts: Vec<PathBuf>,
    pub modules: Arc<Modules>,
    pub ties: Ties,
    /// For an expansion, the files that lead to `source`.
    pub importers: Vec<Arc<Source>>,
}

impl Setup {
    /// For questions about `path`. Also gives its one graph.
    pub fn covering(
        files: &Files,
        workspace: &Workspace,
        root: Arc<Root>,
        path: &Path,
    ) -> (Arc<Graph>, Arc<Setup>) {
        let graph = workspace.graph_covering(files, &root, path);
        let (files, settings) = (files.clone(), workspace.settings().clone());
        (graph.clone(), Arc::new(Setup { files, settings, root, graphs: vec![graph] }))
    }

    pub fn root_modules(&self) -> Modules {
        Modules::reached_from(self.graphs.first().map(|graph| (&**graph, &*self.root.file)))
    }

    /// Those of the open files that are in the root's graph.
    pub fn open_modules(&self) -> impl Iterator<Item = &Path> {
        let open = self.files.overlays().documents().iter();
        open.filter_map(|document| self.graphs.first()?.module_of(document.source().path()))
    }

    /// All that the compiler reads for `files`.
    pub fn modules_with<'a>(&'a self, files: impl IntoIterator<Item = &'a Path>) -> Modules {
        let Some(graph) = self.graphs.first() else { return Modules::default() };
        Modules::reached_from(graph.implicit_modules().chain(files).map(|it| (&**graph, it)))
    }
}

impl Query {
    /// Whether the compiler gives up at the cursor.
    pub fn stops_at_cursor(&self) -> bool {
        matches!(self.verb, "def" | "sug" | "con")
    }

    /// Where the part of the source starts that the compiler is not shown, if there is one.
    pub fn cut(&self) -> Option<TextSize> {
        // A rewritten text keeps its lines where they were, or adds some.
        let lines = Text::new(self.rewritten.as_deref()?.trim_end()).line_count();
        let text = self.source.text();
        (lines < text.line_count()).then(|| text.line_range(lines).start())
    }

    /// The file that it names and the module that this is part of, which it compiles.
    pub fn files(&self) -> [&Path; 2] {
        [self.source.path(), self.starts.first().map_or(self.source.path(), PathBuf::as_path)]
    }

    /// The files of the module that it compiles.
    pub fn parts(&self) -> Vec<&Module> {
        self.modules.with_includes(self.files()[1])
    }

    /// Its module, then the rest of its cycle of imports. One cannot get new types without the others.
    pub fn unit(&self) -> Vec<&Module> {
        let (own, all) = (self.files()[1], self.modules.list());
        let partners = all.iter().filter(|it| !it.is_include && !it.is(own));
        let partners = partners.filter(|it| self.ties.cycle.contains(it));
        all.iter().filter(|it| it.is(own)).chain(partners).collect()
    }

    /// The same with their include files.
    pub fn unit_files(&self) -> Vec<&Module> {
        let mut seen = FxHashSet::default();
        let files = self.unit().into_iter().flat_map(|it| self.modules.with_includes(it.path()));
        files.filter(|it| seen.insert(it.path())).collect()
    }

    /// Whether a macro's registry may hold types of the unit.
    pub fn is_registered(&self) -> bool {
        let files = self.unit_files();
        self.ties.stateful.may_keep_types(&files, &files)
    }

    /// Whether two types of the unit may swap if it is compiled again with the same numbers.
    pub fn may_swap(&self) -> bool {
        self.unit().iter().any(|it| numbering::may_swap(&self.modules.with_includes(it.path())))
    }

    pub fn rewritten_text_of(&self, path: &Path) -> Option<&str> {
        match path == self.source.path() {
            true => self.rewritten.as_deref(),
            false => self.rewritten_parts.iter().find(|it| it.0 == path).map(|it| it.1.as_str()),
        }
    }

    pub fn is_imported_directly(&self, module: &Module) -> bool {
        let modules = self.modules.list();
        let queried = modules.iter().filter(|it| self.files().iter().any(|path| it.is(path)));
        queried.flat_map(|it| &it.needs).any(|&need| module.is(modules[need].path()))
    }
}

pub fn has_v4(root: &Root) -> bool {
    !root.is_older_than(2, 2)
}

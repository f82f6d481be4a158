//! Drops the unused imports of a file, and sorts and merges the rest.
//!
//! Editors do this unseen on saving, so in doubt an import stays as it is. Each run of statements
//! on adjacent lines is sorted by itself; one with a comment keeps its place and its layout.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::paths::{written_directory, written_module, written_path};
use super::statements::{reported_import, without};
use crate::ide::editing::{line_at, line_end, replace};
use crate::ide::meaning::Names;
use crate::ide::{Diagnostic, Snapshot, Verdict};
use crate::index::IndexedFile;
use crate::project::Graph;
use crate::suggest::is_in_generic_code;
use crate::syntax::{self, Import, Node, NodeKind as N, Selection, Tree};
use crate::text::{TextEdit, TextRange};
use crate::vfs::Source;

const LINE_WIDTH: usize = 80;

struct Organizer<'a> {
    names: Names<'a>,
    graph: Arc<Graph>,
    unused: Vec<TextRange>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Standard,
    Package,
    Workspace,
}

/// A module, or a whole statement that cannot be merged with another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    origin: Origin,
    is_statement: bool,
    /// With its last slash.
    directory: String,
    text: String,
}

/// `verdict` says what is unused, if it is on the current text and has no errors to hide a use.
pub fn organize_imports(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    verdict: Option<&Verdict>,
) -> Vec<TextEdit> {
    let (tree, text, names) = (source.tree(), source.text(), Names::new(snapshot, source));
    if !tree.errors().is_empty() || tree.is_filtered() {
        return Vec::new();
    }
    let graph =
        snapshot.workspace.graph_covering(&snapshot.files, names.resolver.root(), source.path());
    let mut organizer = Organizer { names, graph, unused: Vec::new() };
    organizer.unused = verdict.map_or_default(|verdict| organizer.unused(&tree, verdict));

    let lines =
        |it: &Node| line_at(text, it.range().start()).cover(line_at(text, it.range().end()));
    let is_movable = |it: &Node| {
        lines(it).start() == it.range().start() && {
            let lines = &text.as_str()[lines(it)];
            lines.trim_end() == it.text() && !lines.contains('#')
        }
    };
    let statements = tree.root().children().filter(|it| matches!(it.kind(), N::Import | N::From));
    let statements: Vec<_> = statements.collect();
    let runs = statements.chunk_by(|one, next| {
        let is_adjacent = text.line_of(one.range().end()) + 1 == text.line_of(next.range().start());
        is_adjacent && is_movable(one) && is_movable(next)
    });
    let mut edits = Vec::new();
    for run in runs {
        let range = run.iter().map(|it| it.range()).reduce(TextRange::cover).unwrap_or_default();
        let sorted = run.iter().all(is_movable).then(|| organizer.sorted(run)).flatten();
        match sorted.filter(|lines| !lines.is_empty()).map(|lines| lines.join(line_end(text))) {
            Some(sorted) if sorted == text.as_str()[range] => {}
            Some(sorted) => edits.push(replace(range, sorted)),
            None => edits.extend(run.iter().flat_map(|it| without(text, *it, &organizer.unused))),
        }
    }
    edits
}

impl Organizer<'_> {
    fn unused(&self, tree: &Tree, verdict: &Verdict) -> Vec<TextRange> {
        let path = self.names.file.source().path();
        if verdict.breakdown.is_some() || verdict.diagnostics.iter().any(Diagnostic::is_error) {
            return Vec::new();
        }
        let reported = verdict.diagnostics.iter().filter(|it| {
            it.location.source.path() == path && it.code.as_deref() == Some("UnusedImport")
        });
        let imports =
            reported.filter_map(|it| reported_import(tree, it.location.range.start(), &it.message));
        let is_needless = |import: &Import| {
            self.module(import).is_some_and(|module| {
                !self.has_effects(&module) && !self.may_be_used_unseen(&module, import)
            })
        };
        imports.filter(is_needless).map(|import| import.range).collect()
    }

    /// In a `when` branch, generic or template that this compilation passed over.
    fn may_be_used_unseen(&self, module: &IndexedFile, import: &Import) -> bool {
        let Names { resolver, file, .. } = &self.names;
        let exports = resolver.exports(module);
        let mut names = exports.iter().map(|it| it.name()).chain([import.module_name()]);
        let own = self.graph.parts_with(file.source().path());
        let own: Vec<_> = own.map(|source| (IndexedFile::new(source), source.tree())).collect();
        names.any(|name| {
            own.iter().any(|(file, tree)| {
                file.occurrences_of(name).any(|it| {
                    !syntax::conditions(tree.covering(it.range())).is_empty()
                        || is_in_generic_code(tree, it.range().start())
                })
            })
        })
    }

    /// Whether importing it runs code of the workspace, as importing a test does. That may be in
    /// its includes or, if it declares nothing, in the modules that it gathers.
    fn has_effects(&self, module: &IndexedFile) -> bool {
        let (mut pending, mut seen) = (vec![module.source()], FxHashSet::default());
        while let Some(source) = pending.pop() {
            if self.origin(Some(source.path())) != Origin::Workspace || !seen.insert(source.path())
            {
                continue;
            }
            let tree = source.tree();
            if runs_code(tree.root()) {
                return true;
            }
            let only_gathers = !tree.root().descendants().any(is_declaration);
            let edges =
                self.graph.imports_of(source.path()).filter(|it| it.is_include || only_gathers);
            pending.extend(edges.filter_map(|it| self.graph.source(it.file)));
        }
        false
    }

    /// `None` if the order of the modules may matter.
    fn sorted(&self, run: &[Node]) -> Option<Vec<String>> {
        let imports: Vec<_> = run.iter().flat_map(|statement| statement.imports()).collect();
        let mut entries = Vec::new();
        for import in imports.iter().filter(|import| !self.unused.contains(&import.range)) {
            let module = self.module(import);
            let origin = self.origin(module.as_ref().map(|it| it.source().path()));
            let matters =
                |module: &IndexedFile| self.has_effects(module) || self.is_in_cycle(module);
            if origin == Origin::Workspace && module.as_ref().is_some_and(matters) {
                return None;
            }
            entries.push(Entry::new(import, origin));
        }
        entries.sort();
        entries.dedup();
        let groups = entries.chunk_by(|one, next| {
            !next.is_statement && (one.origin, &one.directory) == (next.origin, &next.directory)
        });
        Some(groups.flat_map(|group| lines_of(group, self.names.file.source().as_str())).collect())
    }

    fn is_in_cycle(&self, module: &IndexedFile) -> bool {
        let importers = self.graph.importers_of(module.source().path());
        self.graph.imports_of(module.source().path()).any(|edge| importers.contains(&edge.file))
    }

    fn module(&self, import: &Import) -> Option<IndexedFile> {
        let Names { resolver, file, .. } = &self.names;
        resolver.imported_file(file, file.import_at(import.range.start())?)
    }

    fn origin(&self, module: Option<&Path>) -> Origin {
        match module {
            Some(path) if self.names.resolver.root().is_in_library(path) => Origin::Standard,
            Some(path) if !self.names.snapshot.is_dependency(path) => Origin::Workspace,
            _ => Origin::Package,
        }
    }
}

/// Whether `block` has a statement that is run when its module is imported.
fn runs_code(block: Node) -> bool {
    let is_for_importers =
        |branch: &Node| !branch.first_child().is_some_and(|it| it.is_name("isMainModule"));
    block.children().any(|node| match node.kind() {
        N::When => node
            .children()
            .filter(is_for_importers)
            .filter_map(|it| it.child(N::Block))
            .any(runs_code),
        N::Pragma => false,
        kind => !(kind.is_import() || is_declaration(node) || node.is_example()),
    })
}

fn is_declaration(node: Node) -> bool {
    node.kind().is_section() || node.kind() == N::Routine
}

impl Entry {
    fn new(import: &Import, origin: Origin) -> Entry {
        let statement = |text| Entry { origin, is_statement: true, directory: String::new(), text };
        let path = written_path(&import.path);
        if !matches!(import.selection, Selection::Everything) {
            return statement(import.statement.text().to_owned());
        }
        if import.alias.is_some() || import.is_all || path != import.path {
            let module = written_module(&import.path, import.is_all, import.alias.map(Node::text));
            return statement(format!("import {module}"));
        }
        let (directory, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        Entry { origin, is_statement: false, directory: directory.into(), text: name.into() }
    }
}

fn lines_of(group: &[Entry], file: &str) -> Vec<String> {
    let [first, rest @ ..] = group else { return Vec::new() };
    if first.is_statement {
        return vec![first.text.clone()];
    }
    let has_brackets = !first.directory.is_empty() && !rest.is_empty();
    let (open, close) = match has_brackets {
        true => (written_directory(&first.directory, file) + "[", "]"),
        false => (first.directory.clone(), ""),
    };
    let mut lines = Vec::new();
    let mut line = format!("import {open}{}", first.text);
    for entry in rest {
        line.push(',');
        if line.len() + entry.text.len() + 2 > LINE_WIDTH {
            lines.push(std::mem::replace(&mut line, " ".to_owned()));
        }
        line.extend([" ", &entry.text]);
    }
    lines.push(line + close);
    lines
}

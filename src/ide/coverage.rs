//! What a compilation may have passed over without a word: the code in a false `when`, the files
//! that only such code imports, examples, and generics and templates that nothing uses.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Snapshot, Verdict};
use crate::project::Root;
use crate::suggest::{Compiler, is_in_generic_code};
use crate::syntax::{self, Condition, Import, ImportKind, Node, NodeKind, Tree};
use crate::text::TextRange;
use crate::vfs::Source;

/// The modules that one file imports or includes outside any `when`, as written.
struct Unconditional(Vec<String>);

/// The stretches of one file that may not be compiled, each before those inside it.
struct Optional(Vec<Stretch>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub range: TextRange,
    /// The compiler may have looked at some of its names and not at others.
    pub is_generic: bool,
}

/// Whether a check of `root` looked at `path`. The compiler names the files that it compiles,
/// unless the project turns its hints off.
pub fn covers(snapshot: &Snapshot, root: &Root, verdict: &Verdict, path: &Path) -> bool {
    verdict.compiled.iter().any(|it| it == path) || is_always_compiled(snapshot, root, path)
}

/// The innermost one around `name`.
pub fn optional_stretch(source: &Source, name: TextRange) -> Option<Stretch> {
    let all = &source.derived(|| Optional::new(&source.tree())).0;
    let started = all.partition_point(|stretch| stretch.range.start() <= name.start());
    all[..started].iter().rev().find(|stretch| stretch.range.contains_range(name)).copied()
}

/// Whether some chain of imports leads from `root` to `path` without passing a `when`.
pub fn is_always_compiled(snapshot: &Snapshot, root: &Root, path: &Path) -> bool {
    is_reached(snapshot, root, path, |source| {
        source.derived(|| Unconditional::new(source)).0.clone()
    })
}

/// False if every chain of imports to `path` passes a `when` that the defines rule out.
pub fn may_be_compiled(snapshot: &Snapshot, compiler: &Compiler, path: &Path) -> bool {
    let (root, importers) = (compiler.root(), compiler.graph().importers_of(path));
    let is_possible = |it: &Condition| {
        !compiler.value_of(it.expression).is_ok_and(|value| value == Some(!it.holds))
    };
    let possible_imports = |source: &Source| {
        let leads_there = |import: &Import| {
            let file = root.resolve_import(&snapshot.files, source.path(), &import.path);
            file.is_some_and(|it| it == path || importers.contains(&&*it))
        };
        imported(source, |it| {
            leads_there(it) && syntax::conditions(it.statement).iter().all(is_possible)
        })
    };
    // `system` needs no import.
    compiler.graph().implicit_modules().any(|it| it == path || importers.contains(&it))
        || is_always_compiled(snapshot, root, path)
        || is_reached(snapshot, root, path, possible_imports)
}

fn is_reached(
    Snapshot { files, workspace, .. }: &Snapshot,
    root: &Root,
    path: &Path,
    imports_of: impl Fn(&Source) -> Vec<String>,
) -> bool {
    let is_in_library = workspace.is_dependency(files, path);
    let (mut pending, mut seen) = (vec![root.file.clone()], FxHashSet::default());
    while let Some(file) = pending.pop() {
        if file == path {
            return true;
        }
        let may_lead_there = is_in_library || !workspace.is_dependency(files, &file);
        let Some(source) = may_lead_there.then(|| files.read(&file).ok()).flatten() else {
            continue;
        };
        let modules = imports_of(&source);
        let imported = modules.iter().filter_map(|it| root.resolve_import(files, &file, it));
        pending.extend(imported.filter(|it| seen.insert(it.clone())));
    }
    false
}

fn imported(source: &Source, counts: impl Fn(&Import) -> bool) -> Vec<String> {
    let tree = source.tree();
    let imports = syntax::imports(&tree).into_iter();
    imports.filter(|it| it.kind != ImportKind::Export && counts(it)).map(|it| it.path).collect()
}

impl Unconditional {
    fn new(source: &Source) -> Unconditional {
        Unconditional(imported(source, |it| syntax::conditions(it.statement).is_empty()))
    }
}

impl Optional {
    fn new(tree: &Tree) -> Optional {
        let stretch = |node: Node| {
            let is_generic = |offset| is_in_generic_code(tree, offset);
            let is_optional = match node.kind() {
                NodeKind::Routine => is_generic(node.child(NodeKind::Block)?.range().start()),
                NodeKind::BlockCall => node.is_example(),
                _ => node.parent()?.kind() == NodeKind::When,
            };
            // The first condition of a `when` is compiled even if it is false.
            let range = match node.kind() {
                NodeKind::Branch => node.child(NodeKind::Block)?.range(),
                _ => node.range(),
            };
            is_optional.then(|| Stretch {
                range,
                is_generic: node.kind() == NodeKind::Routine || is_generic(range.start()),
            })
        };
        let mut all: Vec<_> = tree.root().descendants().filter_map(stretch).collect();
        all.sort_by_key(|stretch| stretch.range.start());
        Optional(all)
    }
}

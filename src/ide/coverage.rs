//! What a compilation may have passed over without a word: the code in a false `when`, the files
//! that only such code imports, and generics and templates that nothing uses.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Reference, Snapshot, Verdict};
use crate::project::Root;
use crate::suggest::is_in_generic_code;
use crate::syntax::{self, ImportKind, Node, NodeKind, Tree};
use crate::text::TextRange;
use crate::vfs::{FileRange, Source};

/// The modules that one file imports or includes outside any `when`, as written.
struct Unconditional(Vec<String>);

/// The stretches of one file that may not be compiled, each before those inside it.
struct Optional(Vec<TextRange>);

/// Whether a check of `root` looked at `path`. The compiler names the files that it compiles,
/// unless the project turns its hints off.
pub fn covers(snapshot: &Snapshot, root: &Root, verdict: &Verdict, path: &Path) -> bool {
    verdict.compiled.iter().any(|it| it == path) || is_always_compiled(snapshot, root, path)
}

/// Those of `unreported` where the compiler's silence proves nothing. A stretch of code that holds
/// one of `found` is taken to be compiled.
pub fn unconfirmed(
    snapshot: &Snapshot,
    mut unreported: Vec<FileRange>,
    found: &[Reference],
) -> Vec<FileRange> {
    let Snapshot { files, workspace, .. } = snapshot;
    unreported.sort();
    let in_file = |places: &[FileRange]| {
        let Some(source) = places.first().map(|it| &it.source) else { return Vec::new() };
        let optional = source.derived(|| Optional::new(&source.tree()));
        let uses = found.iter().filter(|it| !it.is_declaration).map(|it| &it.location);
        let uses = uses.filter(|it| it.source.path() == source.path());
        let compiled: FxHashSet<_> = uses.map(|it| optional.around(it.range)).collect();
        let is_file_compiled = !compiled.is_empty()
            || is_always_compiled(
                snapshot,
                &workspace.root_of(files, source.path()),
                source.path(),
            );
        let is_doubtful = |place: &&FileRange| match optional.around(place.range) {
            None => !is_file_compiled,
            stretch => !compiled.contains(&stretch),
        };
        places.iter().filter(is_doubtful).cloned().collect()
    };
    unreported
        .chunk_by(|one, next| one.source.path() == next.source.path())
        .flat_map(in_file)
        .collect()
}

/// Whether some chain of imports leads from `root` to `path` without passing a `when`.
fn is_always_compiled(
    Snapshot { files, workspace, .. }: &Snapshot,
    root: &Root,
    path: &Path,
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
        let modules = source.derived(|| Unconditional::new(&source));
        let imported = modules.0.iter().filter_map(|it| root.resolve_import(files, &file, it));
        pending.extend(imported.filter(|it| seen.insert(it.clone())));
    }
    false
}

impl Unconditional {
    fn new(source: &Source) -> Unconditional {
        let tree = source.tree();
        let certain = syntax::imports(&tree).into_iter().filter(|it| {
            it.kind != ImportKind::Export && syntax::conditions(it.statement).is_empty()
        });
        Unconditional(certain.map(|import| import.path).collect())
    }
}

impl Optional {
    fn new(tree: &Tree) -> Optional {
        let is_optional = |node: &Node| match node.kind() {
            NodeKind::Routine => {
                let body = node.child(NodeKind::Block);
                body.is_some_and(|body| is_in_generic_code(tree, body.range().start()))
            }
            _ => node.parent().is_some_and(|parent| parent.kind() == NodeKind::When),
        };
        Optional(tree.root().descendants().filter(is_optional).map(Node::range).collect())
    }

    /// The innermost.
    fn around(&self, name: TextRange) -> Option<TextRange> {
        let started = self.0.partition_point(|stretch| stretch.start() <= name.start());
        self.0[..started].iter().rev().find(|stretch| stretch.contains_range(name)).copied()
    }
}

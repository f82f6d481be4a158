//! The files that a program reads while it is compiled, which no import graph shows.

use std::sync::Arc;

use super::Snapshot;
use crate::index::IndexedFile;
use crate::project::Graph;
use crate::syntax::{Node, NodeKind};
use crate::vfs::{Revision, Source};

/// The paths that one file embeds, as written. `None` if only running it would tell.
struct Embedded(Option<Vec<String>>);

/// Changes with the files that the user's code in `graph` embeds. `None` if they are not all known,
/// so that nothing computed from them can be kept.
pub fn revision(Snapshot { files, workspace, .. }: &Snapshot, graph: &Graph) -> Option<Revision> {
    let mut contents = Vec::new();
    for source in graph.sources().filter(|it| !workspace.is_dependency(files, it.path())) {
        for path in source.derived(|| Embedded::new(source)).0.as_ref()? {
            let path = source.path().parent()?.join(path);
            let bytes = path.is_file().then(|| std::fs::read(&path).ok()).flatten();
            contents.push(Revision::of(&bytes));
        }
    }
    Some(Revision::of(&contents))
}

impl Embedded {
    fn new(source: &Arc<Source>) -> Embedded {
        let file = IndexedFile::new(source);
        let uses = |name| file.occurrences_of(name).map(|occurrence| occurrence.range());
        let (reads, embeds): (Vec<_>, Vec<_>) =
            (uses("readFile").collect(), uses("staticRead").chain(uses("slurp")).collect());
        if reads.is_empty() && embeds.is_empty() {
            return Embedded(Some(Vec::new()));
        }
        let tree = source.tree();
        let is_compile_time = |node: Node| {
            matches!(node.kind(), NodeKind::ConstSection | NodeKind::Static)
                || node.text().starts_with("macro ")
        };
        // Its path is relative to the compiler's working directory, not to the file.
        if reads.iter().any(|&name| tree.covering(name).ancestors().any(is_compile_time)) {
            return Embedded(None);
        }
        let literal = |name| tree.covering(name).parent()?.arguments().next()?.string_value();
        Embedded(embeds.into_iter().map(literal).collect())
    }
}

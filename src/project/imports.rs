//! What one version of a file imports and includes, kept without its syntax tree.

use std::sync::Arc;

use crate::syntax::{self, ImportKind};
use crate::vfs::{Revision, Source};

pub(super) struct Imports {
    pub modules: Vec<Module>,
    /// Unchanged by an edit that leaves the imports alone.
    pub revision: Revision,
}

#[derive(Clone, Hash)]
pub(super) struct Module {
    pub path: String,
    pub is_include: bool,
    /// Not inside a `when`, a routine or any other block.
    pub is_top_level: bool,
}

impl Imports {
    pub fn of(source: &Source) -> Arc<Imports> {
        source.derived(|| {
            let tree = source.tree();
            let named =
                syntax::imports(&tree).into_iter().filter(|it| it.kind != ImportKind::Export);
            let modules: Vec<_> = named
                .map(|import| Module {
                    is_include: import.kind == ImportKind::Include,
                    is_top_level: import.statement.parent() == Some(tree.root()),
                    path: import.path,
                })
                .collect();
            Imports { revision: Revision::of(&modules), modules }
        })
    }
}

//! What one version of a file imports and includes, kept without its syntax tree.

use std::sync::Arc;

use crate::syntax::{self, Condition, ImportKind, Node};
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
    pub guard: Guard,
}

/// What stands between a module and one of its imports, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Guard {
    None,
    /// Some `when`, a routine or any other block.
    Block,
    /// `when isMainModule`.
    MainModule,
}

impl Guard {
    fn of(statement: Node) -> Guard {
        let is_for_main = |it: &Condition| it.holds && it.expression.is_name("isMainModule");
        if statement.parent() == Some(statement.tree().root()) {
            Guard::None
        } else if syntax::conditions(statement).iter().any(is_for_main) {
            Guard::MainModule
        } else {
            Guard::Block
        }
    }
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
                    guard: Guard::of(import.statement),
                    path: import.path,
                })
                .collect();
            Imports { revision: Revision::of(&modules), modules }
        })
    }
}

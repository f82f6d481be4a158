//! The code that is known to crash nimsuggest, or to leave it giving wrong answers.

use crate::syntax::{Node, NodeKind, TokenKind, Tree};
use crate::text::TextSize;
use crate::vfs::Source;

/// With its cursor in such a body, version 2 type-checks the body before anything is substituted
/// in it. On chronos, one such `def` in five segfaults.
pub fn is_in_generic_code(tree: &Tree, offset: TextSize) -> bool {
    let mut routines = tree.enclosing(offset).filter(|node| node.kind() == NodeKind::Routine);
    routines.any(|routine| {
        routine.keyword() == TokenKind::Template
            || routine.child(NodeKind::GenericParams).is_some()
            || takes_type_class(routine)
    })
}

pub fn is_unsafe_to_complete(source: &Source, cursor: TextSize) -> bool {
    let (tree, text) = (source.tree(), source.text());
    let on_line = tree.tokens_in(text.line_around(cursor));
    on_line.iter().any(|token| matches!(token.kind, TokenKind::Import | TokenKind::From))
        || tree.import_at(cursor).is_some()
        || tree.is_in_type_section(cursor)
}

/// Recompiling a module adds its pure enums and converters to those of the last time, and from
/// then on its importers find each of them ambiguous.
pub fn piles_up_exports(source: &Source) -> bool {
    struct PilesUp(bool);
    let find = || {
        let tree = source.tree();
        let piles_up = |node: Node| match node.kind() {
            NodeKind::Routine => node.keyword() == TokenKind::Converter,
            NodeKind::TypeDef => {
                node.inside(NodeKind::Value).is_some_and(|value| value.kind() == NodeKind::Enum)
                    && node.descendants().any(|part| part.is_name("pure"))
            }
            _ => false,
        };
        PilesUp(tree.root().descendants().any(piles_up))
    };
    source.derived(find).0
}

/// As far as its spelling tells. `multisync` turns its union into two plain routines.
fn takes_type_class(routine: Node<'_>) -> bool {
    let inside = |kind| routine.child(kind).into_iter().flat_map(Node::descendants);
    let mut types = inside(NodeKind::Params)
        .filter(|node| node.kind() == NodeKind::Type)
        .flat_map(Node::descendants);
    let is_class = |node: Node| {
        ["|", "or", "auto", "typedesc", "type", "static"].iter().any(|name| node.is_name(name))
            || node.kind() == NodeKind::Name && node.text().starts_with("Some")
    };
    routine.keyword() != TokenKind::Macro
        && types.any(is_class)
        && !routine.has_word(NodeKind::Pragma, "multisync")
}

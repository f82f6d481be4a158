//! What the header of a routine says about it.

use super::{Node, NodeKind as N, TokenKind as T};
use crate::text::same_identifier;

impl<'t> Node<'t> {
    /// As written. Empty if it has none.
    pub fn routine_name(self) -> &'t str {
        self.child(N::Binding).and_then(Node::first_child).map_or_default(Node::text)
    }

    /// Whether the first child of the kind `part` has the name `word` anywhere in it.
    pub fn has_word(self, part: N, word: &str) -> bool {
        self.child(part).is_some_and(|it| it.descendants().any(|node| node.is_name(word)))
    }

    pub fn has_static_parameter(self) -> bool {
        [N::GenericParams, N::Params].iter().any(|it| self.has_word(*it, "static"))
    }

    /// Operators, converters and some iterators are called without being named.
    pub fn runs_only_where_named(self) -> bool {
        let name = self.routine_name();
        !name.starts_with('`')
            && !matches!(self.keyword(), T::Macro | T::Converter)
            && !["items", "pairs"].iter().any(|it| same_identifier(name, it))
            && !self.has_word(N::Pragma, "compileTime")
            && self.child(N::Pattern).is_none()
    }
}

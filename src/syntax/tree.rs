//! The tree: three flat arrays in source order, and a cursor over them.

use std::fmt;
use std::sync::OnceLock;

use super::lexer::Lexed;
use super::{Comment, NodeKind, Token, TokenKind, string_value};
use crate::text::{Blocks, TextRange, TextSize, same_identifier};

pub struct Tree {
    pub(super) text: Box<str>,
    /// A parent comes before its children.
    pub(super) nodes: Vec<NodeData>,
    pub(super) tokens: Vec<Token>,
    pub(super) comments: Vec<Comment>,
    pub(super) errors: Vec<SyntaxError>,
    pub(super) is_filtered: bool,
    pub(super) token_blocks: OnceLock<Blocks>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
}

/// A position in a [`Tree`]. Its range spans its tokens, without comments at either end.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    index: u32,
}

#[derive(Clone, Copy)]
pub(super) struct NodeData {
    pub kind: NodeKind,
    pub start: u32,
    pub end: u32,
    pub descendants: u32,
    pub parent: u32,
}

impl Tree {
    pub(super) fn new(text: &str, lexed: Lexed, nodes: Vec<NodeData>) -> Tree {
        let Lexed { tokens, comments, mut errors } = lexed;
        errors.sort_by_key(|error| error.range.start());
        // A line's later errors mostly follow from its first.
        let mut line_end = None;
        errors.retain(|error| {
            let start = usize::from(error.range.start());
            let is_first = line_end.is_none_or(|end| start > end);
            if is_first {
                let rest = &text.as_bytes()[start..];
                line_end = Some(start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
            }
            is_first
        });
        let (text, token_blocks) = (text.into(), OnceLock::new());
        Tree { text, nodes, tokens, comments, errors, is_filtered: false, token_blocks }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The `Module`, which spans the whole text.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    /// In source order, at most one for each line.
    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }

    /// Whether the file opens with a source filter. Its tree is then a guess, without errors.
    pub fn is_filtered(&self) -> bool {
        self.is_filtered
    }

    pub fn tokens(&self) -> &[Token] {
        &self.tokens[..self.tokens.len() - 1]
    }

    pub fn comments(&self) -> &[Comment] {
        &self.comments
    }

    /// The tokens that start in `range`.
    pub fn tokens_in(&self, range: TextRange) -> &[Token] {
        &self.tokens()[self.tokens_before(range.start())..self.tokens_before(range.end())]
    }

    /// The last token that starts before `offset`: the one being typed, or the one before the gap.
    pub fn token_before(&self, offset: TextSize) -> Option<Token> {
        self.tokens().get(self.tokens_before(offset).checked_sub(1)?).copied()
    }

    /// The first token that starts at `offset` or later.
    pub fn token_after(&self, offset: TextSize) -> Option<Token> {
        self.tokens().get(self.tokens_before(offset)).copied()
    }

    /// The token that `offset` touches. Between two, a name wins, then the one on the right.
    pub fn token_at(&self, offset: TextSize) -> Option<Token> {
        let left = self.token_before(offset).filter(|token| token.range().end() >= offset);
        let right = self.token_after(offset).filter(|token| token.range().start() == offset);
        let is_name = |token: &Token| token.kind == TokenKind::Name || token.kind.is_keyword();
        right.filter(is_name).or(left.filter(is_name)).or(right).or(left)
    }

    /// The smallest node that holds [`Tree::token_at`], or else the gap at `offset`.
    pub fn node_at(&self, offset: TextSize) -> Node<'_> {
        self.covering(self.token_at(offset).map_or(TextRange::empty(offset), Token::range))
    }

    /// The smallest node that holds all of `range`.
    pub fn covering(&self, range: TextRange) -> Node<'_> {
        let started = self.nodes.partition_point(|node| node.start <= range.start().into());
        let last = Node { tree: self, index: started.saturating_sub(1) as u32 };
        last.ancestors().find(|node| node.range().contains_range(range)).unwrap_or(self.root())
    }

    pub(super) fn tokens_before(&self, offset: TextSize) -> usize {
        let (tokens, start) = (self.tokens(), |token: &Token| token.start);
        let blocks = self.token_blocks.get_or_init(|| Blocks::new(tokens, start));
        blocks.count_before(tokens, start, offset.into())
    }
}

impl<'t> Node<'t> {
    pub fn tree(self) -> &'t Tree {
        self.tree
    }

    pub fn kind(self) -> NodeKind {
        self.data().kind
    }

    pub fn range(self) -> TextRange {
        TextRange::new(self.data().start.into(), self.data().end.into())
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    pub fn parent(self) -> Option<Node<'t>> {
        (self.index != 0).then(|| self.at(self.data().parent))
    }

    /// This node, its parent, and so on up to the `Module`.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'t>> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'t>> + Clone {
        let (mut next, end) = (self.index + 1, self.after());
        std::iter::from_fn(move || {
            let child = (next < end).then(|| self.at(next))?;
            next = child.after();
            Some(child)
        })
    }

    /// This node and all below it, parents first.
    pub fn descendants(self) -> impl Iterator<Item = Node<'t>> {
        (self.index..self.after()).map(move |index| self.at(index))
    }

    pub fn first_child(self) -> Option<Node<'t>> {
        self.children().next()
    }

    pub fn next_sibling(self) -> Option<Node<'t>> {
        (self.after() < self.parent()?.after()).then(|| self.at(self.after()))
    }

    /// The first child of that kind.
    pub fn child(self, kind: NodeKind) -> Option<Node<'t>> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The expression inside the `Type` or `Value` child.
    pub fn inside(self, wrapper: NodeKind) -> Option<Node<'t>> {
        self.child(wrapper)?.first_child()
    }

    pub fn tokens(self) -> &'t [Token] {
        self.tree.tokens_in(self.range())
    }

    /// Its first token's kind, which tells a `proc` from a `template` and a `ref` from a `ptr`.
    pub fn keyword(self) -> TokenKind {
        self.tree.token_after(self.range().start()).map_or(TokenKind::EndOfFile, |token| token.kind)
    }

    /// Whether this is a `Name` or an `Operator` that equals `spelling` by Nim's rules.
    pub fn is_name(self, spelling: &str) -> bool {
        matches!(self.kind(), NodeKind::Name | NodeKind::Operator)
            && same_identifier(self.text(), spelling)
    }

    /// Whether this is a call of `runnableExamples`.
    pub fn is_example(self) -> bool {
        self.callee().is_some_and(|name| name.is_name("runnableExamples"))
    }

    /// What a `String` stands for.
    pub fn string_value(self) -> Option<String> {
        (self.kind() == NodeKind::String).then(|| string_value(self.tree.text(), self.range()))
    }

    fn data(self) -> &'t NodeData {
        &self.tree.nodes[self.index as usize]
    }

    fn at(self, index: u32) -> Node<'t> {
        Node { index, ..self }
    }

    fn after(self) -> u32 {
        self.index + 1 + self.data().descendants
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.tree, other.tree)
    }
}

impl Eq for Node<'_> {}

/// An S-expression, such as `(Infix a + (Call f 1))`.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use NodeKind::*;
        match self.kind() {
            Name | Operator | Number | String | Char | Nil => f.write_str(self.text()),
            Error => write!(f, "(Error {:?})", self.text()),
            kind => {
                write!(f, "({kind:?}")?;
                self.children().try_for_each(|child| write!(f, " {child:?}"))?;
                f.write_str(")")
            }
        }
    }
}

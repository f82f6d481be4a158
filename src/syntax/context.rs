//! What surrounds a cursor, also where the code is half typed and the tree stops short of it.

use super::lexer::range;
use super::token::UNCLOSED;
use super::{Comment, Node, NodeKind, Token, TokenKind, Tree};
use crate::text::{TextRange, TextSize, is_identifier_byte};

/// The call whose arguments hold the cursor.
#[derive(Debug, Clone, Copy)]
pub struct CallSite<'t> {
    /// A `Call` or a `Command`.
    pub call: Node<'t>,
    /// What is being called: `x.f` in `x.f(a)`.
    pub callee: Node<'t>,
    /// Just after the `(`, or where a command's first argument starts.
    pub arguments_start: TextSize,
    /// Counts the arguments as written, from 0; the `x` of `x.f(a)` is not one.
    pub argument: usize,
    /// The `name` of `name = value` or `name: value`, if the cursor's argument has one.
    pub argument_name: Option<Node<'t>>,
}

impl Tree {
    /// The run of identifier characters that touches `offset`, also in a comment or a string.
    pub fn word_at(&self, offset: TextSize) -> TextRange {
        let (before, after) =
            self.text().as_bytes().split_at(self.text().floor_char_boundary(offset.into()));
        let is_word = |byte: &&u8| is_identifier_byte(**byte);
        let start = before.len() - before.iter().rev().take_while(is_word).count();
        range(start, before.len() + after.iter().take_while(is_word).count())
    }

    /// The comment that a character typed at `offset` would join.
    pub fn comment_at(&self, offset: TextSize) -> Option<Comment> {
        let started = self.comments().partition_point(|comment| comment.range.start() < offset);
        let comment = *self.comments().get(started.checked_sub(1)?)?;
        let end = comment.range.end();
        (offset < end || offset == end && !comment.is_block).then_some(comment)
    }

    /// The string or character literal that a character typed at `offset` would join.
    pub fn string_at(&self, offset: TextSize) -> Option<Token> {
        let token = self.token_before(offset)?;
        let end = token.range().end();
        let is_inside = offset < end || offset == end && token.has(UNCLOSED);
        (matches!(token.kind, TokenKind::String | TokenKind::Char) && is_inside).then_some(token)
    }

    /// The nodes that text typed at `offset` would be part of, innermost first. After a node's
    /// end that is so on its last line, and on later lines that are indented below its first.
    pub fn enclosing(&self, offset: TextSize) -> impl Iterator<Item = Node<'_>> {
        let token = self.token_at(offset).or(self.token_before(offset));
        let innermost = token.map_or(self.root(), |token| self.covering(token.range()));
        let gap_start = token.map_or(offset, |token| token.range().end().min(offset));
        let gap = self.text().get(gap_start.into()..offset.into()).unwrap_or_default();
        let column = gap.rfind(['\n', '\r']).map(|line_end| gap.len() - line_end - 1);
        innermost.ancestors().skip_while(move |node| {
            let has_ended = node.range().end() < offset && node.kind() != NodeKind::Module;
            let is_block = node.kind() == NodeKind::Block;
            has_ended
                && column.is_some_and(|column| {
                    let is_on_own_line = || {
                        self.token_after(node.range().start())
                            .is_some_and(|first| first.indent().is_some())
                    };
                    let indent = self.line_indent(node.range().start());
                    column < indent || column == indent && !(is_block && is_on_own_line())
                })
        })
    }

    /// The `import`, `from`, `include` or `export` statement at `offset`.
    pub fn import_at(&self, offset: TextSize) -> Option<Node<'_>> {
        self.enclosing(offset).find(|node| node.kind().is_import())
    }

    pub fn is_in_type_section(&self, offset: TextSize) -> bool {
        self.enclosing(offset).any(|node| node.kind() == NodeKind::TypeSection)
    }

    /// Whether `offset` is anywhere in a template's declaration.
    pub fn is_in_template(&self, offset: TextSize) -> bool {
        self.enclosing(offset)
            .any(|node| node.kind() == NodeKind::Routine && node.keyword() == TokenKind::Template)
    }

    /// The innermost call around `offset`. A block's statements are not in the call that takes it.
    pub fn call_at(&self, offset: TextSize) -> Option<CallSite<'_>> {
        // `offset` may touch the next token, but the cursor belongs with the one before it.
        let before = self.token_before(offset)?.range();
        let is_in_gap = self.token_at(offset).is_none();
        let innermost =
            if is_in_gap { self.enclosing(offset).next()? } else { self.covering(before) };
        let outwards = innermost.ancestors().take_while(|node| node.kind() != NodeKind::Block);
        outwards.into_iter().find_map(|node| self.call_site(node, offset))
    }

    fn call_site<'t>(&self, call: Node<'t>, offset: TextSize) -> Option<CallSite<'t>> {
        let callee = call.first_child()?;
        let opener = self.token_after(callee.range().end())?;
        let last = self.token_before(call.range().end())?;
        let arguments_start = match call.kind() {
            NodeKind::Call => {
                let last_argument = call.children().last()?.range();
                let is_closed = last.kind == TokenKind::CloseParen
                    && last.range().start() >= last_argument.end();
                let is_inside = !is_closed || offset <= last.range().start();
                is_inside.then_some(opener.range().end())?
            }
            NodeKind::Command => opener.range().start(),
            _ => return None,
        };
        if offset < arguments_start {
            return None;
        }
        let is_passed = |argument: &Node| {
            let next = self.token_after(argument.range().end());
            next.is_some_and(|next| next.kind == TokenKind::Comma && next.range().end() <= offset)
        };
        let argument = call.children().skip(1).take_while(is_passed).count();
        let is_pair =
            |node: &Node| matches!(node.kind(), NodeKind::EqualsPair | NodeKind::ColonPair);
        let argument_name =
            call.children().nth(argument + 1).filter(is_pair).and_then(Node::first_child);
        Some(CallSite { call, callee, arguments_start, argument, argument_name })
    }

    /// The indentation of the line that `offset` is on.
    pub(super) fn line_indent(&self, offset: TextSize) -> usize {
        let through = self.tokens_in(TextRange::up_to(offset + TextSize::new(1)));
        through.iter().rev().find_map(|token| token.indent()).unwrap_or(0).into()
    }
}

impl<'t> Node<'t> {
    /// The name being called, in any call syntax: `f` for `f(a)`, `f a`, `x.f(a)`, `f[T](a)`,
    /// `f"a"` and `f: block`.
    pub fn callee(self) -> Option<Node<'t>> {
        use NodeKind::*;
        let mut node = self;
        if node.kind() == BlockCall {
            node = node.first_child()?;
        } else if !matches!(node.kind(), Call | Command | StringCall) {
            return None;
        }
        if matches!(node.kind(), Call | Command | StringCall) {
            node = node.first_child()?;
        }
        // `(ref Error)(msg: "")`
        if node.kind() == Paren
            && let Some(pointer) = node.child(Modifier)
        {
            node = pointer.first_child()?;
        }
        if node.kind() == Index {
            node = node.first_child()?;
        }
        if node.kind() == Dot {
            node = node.children().nth(1)?;
        }
        (node.kind() == Name).then_some(node)
    }

    /// The arguments of a call in any syntax, without a receiver or trailing blocks.
    pub fn arguments(self) -> impl Iterator<Item = Node<'t>> {
        use NodeKind::*;
        let call = if self.kind() == BlockCall { self.first_child() } else { Some(self) };
        let call = call.filter(|call| matches!(call.kind(), Call | Command | StringCall));
        call.into_iter().flat_map(|call| call.children().skip(1))
    }
}

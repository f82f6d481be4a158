//! Recursive descent over the tokens. This file has the machinery and all error recovery.
//!
//! A rule that meets the unexpected reports it, takes nothing and returns. The two loops that
//! every rule runs under, [`Parser::lines`] and [`Parser::bracketed`], then skip to the next line
//! or comma. No token is looked at twice, so time is linear.

mod declarations;
mod expressions;
mod statements;

use super::lexer::{Lexed, range};
use super::ordering::{TOO_DEEP, append_parents_first};
use super::token::{INLINE, UNCLOSED};
use super::tree::NodeData;
use super::{MAX_NESTING, NodeKind as N, SyntaxError, Token, TokenKind as T, Tree};
use crate::text::TextRange;

/// Nodes are put in order in batches of about this many, while they are in the processor's cache.
const BATCH: usize = 512;

struct Parser<'a> {
    text: &'a str,
    lexed: Lexed,
    position: usize,
    token: Token,
    previous_end: u32,
    /// Of the line that `token` is on.
    line_indent: i16,
    context: Context,
    /// Of the latest top-level statements, each node after its children.
    nodes: Vec<NodeData>,
    /// The module and its earlier statements, as the tree has them.
    ordered: Vec<NodeData>,
    depth: usize,
    /// The statement already has its error.
    has_failed: bool,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Of the innermost block.
    indent: i16,
    /// Inside an expression, which may go on after a block with a comma, a bracket or an `else`.
    in_expression: bool,
    in_pragma: bool,
    /// Inside `(a; b)`, which owns the semicolons.
    in_paren_statements: bool,
}

/// Where a node began. One mark can start several nested nodes.
#[derive(Clone, Copy)]
struct Mark {
    node: u32,
    start: u32,
}

type Rule<'a> = fn(&mut Parser<'a>);

pub(super) fn parse(text: &str, lexed: Lexed) -> Tree {
    let token = lexed.tokens[0];
    let mut ordered = Vec::with_capacity(lexed.tokens.len() * 5 / 4);
    let end = text.len() as u32;
    ordered.push(NodeData { kind: N::Module, start: 0, end, descendants: 0, parent: 0 });
    let mut parser = Parser {
        text,
        nodes: Vec::with_capacity(2 * BATCH),
        ordered,
        lexed,
        position: 0,
        token,
        previous_end: 0,
        line_indent: token.indent,
        context: Context { indent: INLINE, ..Context::default() },
        depth: 0,
        has_failed: false,
    };
    parser.lines(0, |parser| {
        parser.statement();
        if parser.nodes.len() >= BATCH {
            parser.put_in_order();
        }
    });
    parser.put_in_order();
    Tree::new(text, parser.lexed, parser.ordered)
}

impl<'a> Parser<'a> {
    fn put_in_order(&mut self) {
        append_parents_first(&self.nodes, &mut self.ordered, &mut self.lexed.errors);
        self.nodes.clear();
    }

    fn at(&self, kind: T) -> bool {
        self.token.kind == kind
    }

    fn at_inline(&self, kind: T) -> bool {
        self.at(kind) && self.is_inline()
    }

    fn is_inline(&self) -> bool {
        self.token.indent == INLINE
    }

    fn is_deeper(&self) -> bool {
        self.token.indent > self.context.indent && !self.at(T::EndOfFile)
    }

    fn is_aligned(&self) -> bool {
        self.token.indent == self.context.indent
    }

    /// Whether the token belongs to the statement, going by its indentation.
    fn continues(&self) -> bool {
        self.is_inline() || self.is_deeper()
    }

    fn next(&self) -> Token {
        self.lexed.tokens.get(self.position + 1).copied().unwrap_or(self.token)
    }

    fn token_text(&self) -> &'a str {
        &self.text[self.token.range()]
    }

    fn bump(&mut self) {
        if let Some(&next) = self.lexed.tokens.get(self.position + 1) {
            self.previous_end = self.token.end;
            self.position += 1;
            self.token = next;
            self.line_indent = std::hint::select_unpredictable(
                next.indent == INLINE,
                self.line_indent,
                next.indent,
            );
        }
    }

    fn eat(&mut self, kind: T) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.bump();
        }
        is_there
    }

    fn mark(&self) -> Mark {
        Mark { node: self.nodes.len() as u32, start: self.token.start }
    }

    /// Takes the keyword or bracket that opens a node.
    fn open(&mut self) -> Mark {
        let mark = self.mark();
        self.bump();
        mark
    }

    fn finish(&mut self, mark: Mark, kind: N) {
        let (start, end) = (mark.start.min(self.previous_end), self.previous_end);
        let descendants = self.nodes.len() as u32 - mark.node;
        self.nodes.push(NodeData { kind, start, end, descendants, parent: 0 });
    }

    fn leaf(&mut self, kind: N) {
        let mark = self.open();
        self.finish(mark, kind);
    }

    fn node(&mut self, kind: N, rule: Rule<'a>) {
        let mark = self.mark();
        rule(self);
        self.finish(mark, kind);
    }

    fn last_kind(&self) -> Option<N> {
        self.nodes.last().map(|node| node.kind)
    }

    #[cold]
    fn error(&mut self, range: TextRange, message: &str) {
        if !std::mem::replace(&mut self.has_failed, true) {
            self.lexed.errors.push(SyntaxError { range, message: message.into() });
        }
    }

    /// Blames the token, or the end of the line before it when that line is what is unfinished.
    #[cold]
    fn expected(&mut self, what: &str) {
        if self.has_failed {
            return;
        }
        if self.is_inline() {
            self.expected_here(what);
        } else {
            let previous = self.lexed.tokens[self.position.saturating_sub(1)];
            self.error(previous.range(), &format!("expected {what} after this"));
        }
    }

    #[cold]
    fn expected_here(&mut self, what: &str) {
        let found: String =
            self.token_text().lines().take(1).flat_map(str::chars).take(30).collect();
        self.error(self.token.range(), &format!("expected {what}, but found '{found}'"));
    }

    #[cold]
    fn missing(&mut self, what: &str) {
        self.expected(what);
        self.finish(self.mark(), N::Missing);
    }

    /// Guards every cycle in the grammar. Past the limit it gives up the statement instead.
    fn descend(&mut self) -> bool {
        let has_room = self.depth <= MAX_NESTING;
        if has_room {
            self.depth += 1;
        } else {
            self.give_up_statement();
        }
        has_room
    }

    #[cold]
    fn give_up_statement(&mut self) {
        self.error(self.token.range(), TOO_DEEP);
        let mark = self.open();
        while self.continues() {
            self.bump();
        }
        self.finish(mark, N::Error);
    }

    /// One `item` for each line of a block at `indent`.
    fn lines(&mut self, indent: i16, item: Rule<'a>) {
        let outer = self.context;
        let mut previous_indent = indent;
        self.context.indent = indent;
        while !self.at(T::EndOfFile) {
            if self.eat(T::Semicolon) {
                if self.is_inline() && !self.token.kind.is_closer() && !self.at(T::Semicolon) {
                    item(self);
                }
                continue;
            }
            if self.ends_block(outer, indent) {
                break;
            }
            if self.is_inline() {
                self.expected_here("the end of the statement");
                self.skip_line();
                continue;
            }
            let column = self.token.indent;
            if column != indent && column != previous_indent {
                self.error(self.token.range(), "invalid indentation");
            }
            // What hangs below a failed line is probably the rest of it.
            self.has_failed &= column > indent;
            (self.context.indent, previous_indent) = (column, column);
            let before = self.position;
            item(self);
            if self.position == before {
                self.skip_line();
            }
        }
        self.context = outer;
    }

    fn ends_block(&self, outer: Context, indent: i16) -> bool {
        let kind = self.token.kind;
        if !outer.in_expression {
            let is_branch = matches!(kind, T::Else | T::Elif | T::Except | T::Finally);
            return match self.token.indent {
                INLINE => is_branch && outer.indent != INLINE,
                column => column <= outer.indent,
            };
        }
        self.token.indent < indent && (!self.is_inline() || !self.has_failed)
            || kind.is_closer()
            || matches!(kind, T::Comma | T::Else | T::Elif | T::Dot)
    }

    #[cold]
    fn skip_line(&mut self) {
        let mark = self.open();
        while self.is_inline() && !(self.context.in_expression && self.token.kind.is_closer()) {
            self.bump();
        }
        self.finish(mark, N::Error);
    }

    /// Takes an opening bracket and sets the context for what it holds.
    fn enter_brackets(&mut self) -> (Token, Context) {
        let entered = (self.token, self.context);
        self.context.in_expression = true;
        self.context.in_pragma = self.at(T::OpenPragma);
        self.bump();
        entered
    }

    fn brackets_end(&self, opener: Token) -> bool {
        self.token.kind.is_closer()
            || self.at(T::EndOfFile)
            || opener.has(UNCLOSED) && !self.continues()
    }

    fn leave_brackets(&mut self, (opener, outer): (Token, Context)) {
        self.context = outer;
        let shape = opener.kind.bracket_shape();
        if self.token.kind.is_closer() && self.token.kind.bracket_shape() == shape {
            return self.bump();
        }
        let closer =
            if opener.kind == T::OpenPragma { "'.}'" } else { ["')'", "']'", "'}'"][shape] };
        if opener.has(UNCLOSED) && !self.is_inline() {
            let opening = range(opener.start as usize, opener.end as usize);
            self.error(opening, &format!("expected {closer} to close this"));
        }
        self.expected(closer);
    }

    /// Brackets around a list of `item`.
    fn bracketed(&mut self, item: Rule<'a>) {
        let entered = self.enter_brackets();
        while !self.brackets_end(entered.0) {
            let before = self.position;
            item(self);
            if !self.separator(entered.0, before) {
                break;
            }
        }
        self.leave_brackets(entered);
    }

    /// Moves from the item that began at `before` to the next one, if there can be one.
    fn separator(&mut self, opener: Token, before: usize) -> bool {
        if self.eat(T::Comma) || self.eat(T::Semicolon) {
            return true;
        }
        if self.brackets_end(opener) {
            return false;
        }
        let has_moved = self.position > before;
        if self.context.in_pragma && has_moved {
            return true;
        }
        if opener.has(UNCLOSED) {
            return false;
        }
        self.expected("',' or a closing bracket");
        if has_moved && self.is_deeper() {
            return true;
        }
        self.skip_item();
        self.eat(T::Comma) || self.is_deeper()
    }

    #[cold]
    fn skip_item(&mut self) {
        let (mark, before) = (self.mark(), self.position);
        let mut depth = 0_usize;
        while self.is_inline() || self.is_deeper() && (depth > 0 || self.position == before) {
            let kind = self.token.kind;
            if depth == 0 && (kind.is_closer() || kind == T::Comma) {
                break;
            }
            depth = depth + usize::from(kind.is_opener()) - usize::from(kind.is_closer());
            self.bump();
        }
        if self.position > before {
            self.finish(mark, N::Error);
        }
    }
}

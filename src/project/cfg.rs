//! Reads the compiler's `nim.cfg` format: switches, inside `@if` blocks.
//!
//! Whatever is malformed is skipped. The compiler will name it.

use std::iter::Peekable;
use std::slice::Iter;

use crate::syntax::{TokenKind, string_value};
use crate::text::is_identifier_byte;
use crate::vfs::Source;

/// What a configuration file acts on.
pub(super) trait Switches {
    /// `None` if it cannot be known.
    fn is_defined(&self, symbol: &str) -> Option<bool>;
    /// `is_certain` is false under a condition that could not be decided.
    fn switch(&mut self, name: &str, value: &str, is_certain: bool);
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Text(String),
    Mark(char),
}

struct Tokens(Vec<Token>);

/// The state of one `@if`. `None` is undecided.
struct Block {
    is_active: Option<bool>,
    was_taken: Option<bool>,
}

struct Parser<'a>(Peekable<Iter<'a, Token>>);

const MAX_NESTING: usize = 100;

pub(super) fn run(source: &Source, switches: &mut impl Switches) {
    let tokens = source.derived(|| Tokens(tokenize(source)));
    let mut parser = Parser(tokens.0.iter().peekable());
    // Each block's `is_active` includes that of the blocks around it.
    let mut blocks: Vec<Block> = Vec::new();
    let is_active = |blocks: &[Block]| blocks.last().map_or(Some(true), |block| block.is_active);
    while let Some(token) = parser.0.next() {
        match token {
            Token::Mark('@') => {
                let directive = parser.text().unwrap_or_default().to_ascii_lowercase();
                let (was_taken, holds) = match directive.as_str() {
                    "if" => (Some(false), parser.condition(switches, 0)),
                    "elif" | "else" => {
                        let was_taken = blocks.pop().and_then(|block| block.was_taken);
                        let is_else = directive == "else";
                        (
                            was_taken,
                            if is_else { Some(true) } else { parser.condition(switches, 0) },
                        )
                    }
                    other => {
                        match other {
                            "end" => drop(blocks.pop()),
                            "write" => drop(parser.text()),
                            _ => drop((parser.text(), parser.text())),
                        }
                        continue;
                    }
                };
                let is_chosen = and(was_taken.map(|taken| !taken), holds);
                let is_active = and(is_active(&blocks), is_chosen);
                blocks.push(Block { is_active, was_taken: or(was_taken, holds) });
            }
            Token::Word(name) | Token::Text(name) => {
                let (is_plain, value) = parser.assignment();
                if is_plain && is_active(&blocks) != Some(false) {
                    switches.switch(name, &value, is_active(&blocks).is_some());
                }
            }
            Token::Mark(_) => {}
        }
    }
}

pub(super) fn and(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

pub(super) fn or(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(true) || right == Some(true) { Some(true) } else { left.and(right) }
}

impl<'a> Parser<'a> {
    /// What follows a switch's name: whether the name stands alone, and the value.
    fn assignment(&mut self) -> (bool, String) {
        let mut is_plain = true;
        while self.mark(".[") {
            is_plain = false;
            self.text();
            self.mark("]");
        }
        let mut value = String::new();
        self.mark("%");
        if self.mark(":=") {
            value.extend(self.text());
            if self.mark(":=") {
                value.push(':');
                value.extend(self.text());
            }
            while self.mark("&") {
                value.extend(self.text());
            }
        }
        (is_plain, value)
    }

    fn condition(&mut self, switches: &impl Switches, depth: usize) -> Option<bool> {
        let mut any = Some(false);
        loop {
            let mut all = self.operand(switches, depth);
            while self.keyword("and") {
                all = and(all, self.operand(switches, depth));
            }
            any = or(any, all);
            if !self.keyword("or") {
                return any;
            }
        }
    }

    fn operand(&mut self, switches: &impl Switches, depth: usize) -> Option<bool> {
        if depth > MAX_NESTING {
            None
        } else if self.keyword("not") {
            self.operand(switches, depth + 1).map(|holds| !holds)
        } else if self.mark("(") {
            let holds = self.condition(switches, depth + 1);
            self.mark(")");
            holds
        } else {
            switches.is_defined(self.text()?)
        }
    }

    fn mark(&mut self, any_of: &str) -> bool {
        self.0.next_if(|it| matches!(it, Token::Mark(mark) if any_of.contains(*mark))).is_some()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.0.next_if(|token| matches!(token, Token::Word(word) if word == keyword)).is_some()
    }

    fn text(&mut self) -> Option<&'a str> {
        match self.0.next_if(|token| !matches!(token, Token::Mark(_)))? {
            Token::Word(text) | Token::Text(text) => Some(text),
            Token::Mark(_) => None,
        }
    }
}

/// The format borrows Nim's lexer, for its comments and string literals.
fn tokenize(source: &Source) -> Vec<Token> {
    let tree = source.tree();
    let mut tokens = Vec::new();
    for token in tree.tokens() {
        let text = &tree.text()[token.range()];
        if token.kind == TokenKind::String {
            tokens.push(Token::Text(string_value(tree.text(), token.range())));
        } else if text.bytes().next().is_some_and(is_identifier_byte) {
            tokens.push(Token::Word(text.to_owned()));
        } else {
            tokens.extend(text.chars().map(Token::Mark));
        }
    }
    tokens
}

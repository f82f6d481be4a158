//! Expressions, which in Nim include types.

use super::statements::Place;
use super::{Mark, N, Parser, T};
use crate::syntax::Token;
use crate::syntax::lexer::{ADDING_SIGNS, MULTIPLYING_SIGNS};
use crate::syntax::token::{SPACE_BEFORE, UNARY, UNCLOSED};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Value,
    /// The start of a statement, where a command may take several arguments.
    Statement,
    /// An `=` or a pragma that follows belongs to the declaration.
    Type,
    /// After `Name =` in a type section, where `object` and its like have members.
    TypeDefinition,
}

impl Parser<'_> {
    pub(super) fn starts_expression(&self) -> bool {
        use T::*;
        self.starts_operand()
            || self.starts_compound()
            || matches!(
                self.token.kind,
                Operator | Not | Proc | Func | Iterator | Bind | Var | Out | Ref | Ptr | Distinct
            )
            || matches!(self.token.kind, Enum | Tuple | Object)
    }

    fn starts_operand(&self) -> bool {
        use T::*;
        matches!(self.token.kind, Name | Addr | Type | Static | Number | String | Char | Nil | Cast)
            || matches!(self.token.kind, OpenParen | OpenBracket | OpenCurly)
    }

    fn starts_compound(&self) -> bool {
        matches!(self.token.kind, T::If | T::When | T::Case | T::Try | T::For | T::Block)
    }

    fn expression(&mut self) {
        if !self.starts_compound() {
            return self.binary(0, Mode::Value);
        }
        if self.descend() {
            let outer = self.context;
            self.context.in_expression = true;
            self.compound(Place::Expression);
            self.context = outer;
            self.depth -= 1;
        }
    }

    /// On this line, or indented on the next.
    pub(super) fn indented_expression(&mut self) {
        if self.continues() { self.expression() } else { self.missing("an expression") }
    }

    /// Where Nim does not ask for indentation on the next line.
    pub(super) fn loose_expression(&mut self) {
        if self.is_aligned() { self.expression() } else { self.indented_expression() }
    }

    pub(super) fn type_expression(&mut self) {
        if !self.continues() {
            return self.missing("a type");
        }
        if self.starts_compound() && self.is_inline() {
            return self.expression();
        }
        let mark = self.mark();
        self.binary(0, Mode::Type);
        self.not_nil(mark);
    }

    pub(super) fn not_nil(&mut self, mark: Mark) {
        if self.at_inline(T::Not) {
            self.leaf(N::Operator);
            self.operand(Mode::Type);
            self.finish(mark, N::Infix);
        }
    }

    /// Operands joined by operators that bind at least as tightly as `weakest`.
    pub(super) fn binary(&mut self, weakest: u8, mode: Mode) {
        let (mark, before) = (self.mark(), self.position);
        // A statement and its first operand are one level.
        let is_counted = usize::from(mode != Mode::Statement);
        if is_counted == 1 && !self.descend() {
            return;
        }
        if self.at(T::Name) && ends_expression(self.next()) {
            self.leaf(N::Name);
            self.depth -= is_counted;
            return;
        }
        self.primary(mode);
        let mode = match mode {
            Mode::Value | Mode::Statement => Mode::Value,
            Mode::Type | Mode::TypeDefinition => Mode::Type,
        };
        if mode == Mode::Value && self.at(T::OpenPragma) && self.continues() {
            self.pragma();
            self.finish(mark, N::PragmaExpression);
        }
        while self.is_inline()
            && self.position > before
            && let Some(precedence) = self.precedence()
            && precedence >= weakest
        {
            let binds_left = !self.token_text().starts_with('^');
            self.leaf(N::Operator);
            if self.continues() || self.is_aligned() {
                self.binary(precedence + u8::from(binds_left), mode);
            } else {
                self.missing("an expression");
            }
            self.finish(mark, N::Infix);
        }
        self.depth -= is_counted;
    }

    fn precedence(&self) -> Option<u8> {
        Some(match self.token.kind {
            T::Operator if !self.token.has(UNARY) => operator_precedence(self.token_text()),
            T::Div | T::Mod | T::Shl | T::Shr => 9,
            T::In | T::Notin | T::Is | T::Isnot | T::Of | T::As | T::From => 5,
            T::And => 4,
            T::Or | T::Xor | T::Ptr | T::Ref => 3,
            _ => return None,
        })
    }

    /// What a prefix applies to.
    fn operand(&mut self, mode: Mode) {
        if !self.continues() {
            self.missing("an expression");
        } else if self.descend() {
            self.primary(mode);
            self.depth -= 1;
        }
    }

    fn primary(&mut self, mode: Mode) {
        let (mark, line_indent) = (self.mark(), self.line_indent);
        match self.token.kind {
            T::Name => {
                self.leaf(N::Name);
                self.suffixes(mark, line_indent, mode);
            }
            _ if self.starts_operand() => {
                self.atom(mode);
                self.suffixes(mark, line_indent, mode);
            }
            T::Operator if self.token_text().starts_with('@') => self.sigil(mode),
            T::Proc | T::Func | T::Iterator if !self.at_named_routine() => {
                self.anonymous_routine(mode);
            }
            T::Var | T::Out | T::Ref | T::Ptr | T::Distinct => self.modifier(mode),
            T::Tuple => self.tuple_type(mode),
            T::Object if mode == Mode::TypeDefinition => self.object(),
            T::Enum if mode == Mode::TypeDefinition => self.enumeration(),
            T::Concept if mode == Mode::TypeDefinition => self.concept(),
            T::Object => self.leaf(N::Object),
            T::Enum => self.leaf(N::Enum),
            kind if matches!(kind, T::Operator | T::Not | T::Bind)
                || self.continues() && self.precedence().is_some() =>
            {
                self.leaf(N::Operator);
                self.operand(if mode == Mode::Type { mode } else { Mode::Value });
                self.finish(mark, N::Prefix);
            }
            _ => self.missing(if mode == Mode::Value { "an expression" } else { "a type" }),
        }
    }

    /// `@` binds more tightly than a suffix: `@[1].len` is `(@[1]).len`.
    fn sigil(&mut self, mode: Mode) {
        let (mark, line_indent) = (self.mark(), self.line_indent);
        self.leaf(N::Operator);
        if self.continues() && self.starts_operand() {
            self.atom(mode);
        } else {
            self.operand(Mode::Value);
        }
        self.finish(mark, N::Prefix);
        self.suffixes(mark, line_indent, mode);
    }

    fn modifier(&mut self, mode: Mode) {
        let mark = self.open();
        if self.continues()
            && self.starts_expression()
            && !matches!(self.token.kind, T::Operator | T::Not)
        {
            let has_members = mode == Mode::TypeDefinition && !self.at(T::Enum);
            self.operand(if has_members { mode } else { Mode::Type });
        }
        self.finish(mark, N::Modifier);
        if mode == Mode::Value {
            self.not_nil(mark);
        }
    }

    fn atom(&mut self, mode: Mode) {
        match self.token.kind {
            T::Number => self.leaf(N::Number),
            T::String => self.leaf(N::String),
            T::Char => self.leaf(N::Char),
            T::Nil => self.leaf(N::Nil),
            T::OpenParen => self.parenthesised(mode),
            T::OpenBracket => self.node(N::Array, Self::arguments),
            T::OpenCurly => self.curly(),
            T::Cast => self.cast(),
            _ => self.leaf(N::Name),
        }
    }

    fn suffixes(&mut self, mark: Mark, line_indent: i16, mode: Mode) {
        while self.is_inline() || self.at(T::Dot) && self.token.indent >= line_indent {
            let is_attached = !self.token.has(SPACE_BEFORE);
            let kind = match self.token.kind {
                T::Dot => N::Dot,
                T::OpenParen if is_attached => N::Call,
                T::OpenBracket | T::OpenBracketColon if is_attached => N::Index,
                T::OpenCurly if is_attached => N::CurlyIndex,
                T::String if is_attached && matches!(self.last_kind(), Some(N::Name | N::Dot)) => {
                    N::StringCall
                }
                _ => break,
            };
            match kind {
                N::Dot => self.member(),
                N::StringCall => self.leaf(N::String),
                _ => self.arguments(),
            }
            self.finish(mark, kind);
        }
        if mode != Mode::Statement && self.is_inline() && self.starts_command_argument() {
            self.command(mark, mode);
        }
    }

    /// A dot and the name after it, which may be a keyword.
    pub(super) fn member(&mut self) {
        self.bump();
        // Below a half-typed `x.`, the `let` of an indented `let y` is no member.
        let is_keyword =
            self.token.kind.is_keyword() && (self.is_inline() || self.next().kind != T::Name);
        if self.continues() && (self.at(T::Name) || is_keyword) {
            self.leaf(N::Name);
        } else {
            self.missing("a name");
        }
    }

    fn starts_command_argument(&self) -> bool {
        match self.token.kind {
            kind if self.context.in_pragma => kind.is_opener() && self.starts_operand(),
            T::Operator => self.token.has(UNARY),
            T::Var | T::Out | T::Enum | T::Tuple | T::Object | T::Proc => true,
            _ => self.starts_operand(),
        }
    }

    /// Inside an expression, a command takes one argument.
    fn command(&mut self, mark: Mark, mode: Mode) {
        let argument = self.mark();
        if mode == Mode::Type {
            self.binary(0, mode);
        } else {
            self.expression();
            self.do_blocks(argument);
        }
        self.finish(mark, N::Command);
    }

    fn do_blocks(&mut self, mark: Mark) {
        if self.at(T::Do) {
            let outer = self.context;
            self.context.in_expression = true;
            if self.descend() {
                self.trailing_blocks(mark);
                self.depth -= 1;
            }
            self.context = outer;
        }
    }

    fn arguments(&mut self) {
        self.bracketed(Self::argument);
    }

    fn argument(&mut self) {
        let mark = self.mark();
        self.expression();
        self.pair(mark, T::Colon, N::ColonPair);
        self.pair(mark, T::Equals, N::EqualsPair);
        self.do_blocks(mark);
    }

    pub(super) fn command_argument(&mut self) {
        let mark = self.mark();
        self.expression();
        self.pair(mark, T::Equals, N::EqualsPair);
        self.do_blocks(mark);
    }

    fn pair(&mut self, mark: Mark, separator: T, kind: N) {
        if self.eat(separator) {
            self.expression();
            self.finish(mark, kind);
        }
    }

    pub(super) fn pragma(&mut self) {
        self.node(N::Pragma, Self::arguments);
    }

    pub(super) fn optional_pragma(&mut self) {
        if self.at(T::OpenPragma) && self.continues() {
            self.pragma();
        }
    }

    fn curly(&mut self) {
        if self.next().kind != T::Colon {
            return self.node(N::Curly, Self::arguments);
        }
        let mark = self.mark();
        let entered = self.enter_brackets();
        self.bump();
        self.leave_brackets(entered);
        self.finish(mark, N::Curly);
    }

    fn cast(&mut self) {
        let mark = self.open();
        if self.at(T::OpenBracket) {
            self.bracketed(|parser| parser.node(N::Type, Self::type_expression));
        }
        if self.at(T::OpenParen) {
            self.arguments();
        } else {
            self.expected("'('");
        }
        self.finish(mark, N::Cast);
    }

    fn parenthesised(&mut self, mode: Mode) {
        let mark = self.mark();
        let entered = self.enter_brackets();
        let opener = entered.0;
        let mut kind = N::Tuple;
        if matches!(mode, Mode::Value | Mode::Statement) && self.starts_paren_statements() {
            self.paren_statements(opener);
            kind = N::Paren;
        }
        let first = self.position;
        while kind == N::Tuple && !self.brackets_end(opener) {
            let before = self.position;
            self.argument();
            if before == first && !self.at(T::Comma) && self.last_kind() != Some(N::ColonPair) {
                if let Some(last) = self.nodes.last_mut().filter(|last| last.kind == N::EqualsPair)
                {
                    last.kind = N::Assign;
                }
                if self.at(T::Semicolon) {
                    self.paren_statements(opener);
                }
                if self.brackets_end(opener) {
                    kind = N::Paren;
                }
            }
            if !self.separator(opener, before) {
                break;
            }
        }
        self.leave_brackets(entered);
        self.finish(mark, kind);
    }

    fn starts_paren_statements(&self) -> bool {
        use T::*;
        self.starts_compound()
            || matches!(self.token.kind, Discard | Include | While | Defer | Finally | Except)
            || matches!(self.token.kind, Const | Let | Var | Mixin | Semicolon | OpenPragma)
    }

    pub(super) fn paren_statements(&mut self, opener: Token) {
        let mut is_first = !self.eat(T::Semicolon);
        self.context.in_paren_statements = true;
        if !opener.has(UNCLOSED) {
            self.context.indent = self.token.indent;
        }
        while !self.brackets_end(opener) {
            let before = self.position;
            if is_first && self.starts_compound() {
                self.expression();
            } else {
                self.statement();
            }
            is_first = false;
            if !self.eat(T::Semicolon) && self.position == before {
                break;
            }
        }
    }
}

/// Many an expression is one name before such a token, and need not be searched for more.
fn ends_expression(next: Token) -> bool {
    use T::*;
    matches!(next.kind, Comma | Semicolon | CloseParen | CloseBracket | Colon | Equals)
}

/// See "Precedence" in the manual.
fn operator_precedence(operator: &str) -> u8 {
    match operator.as_bytes() {
        [.., b'-' | b'~' | b'=', b'>'] => 0,
        [b'=' | b'<' | b'>' | b'!', ..] => 5,
        [b'~', ..] => 8,
        [b'?', ..] => 2,
        [.., b'='] => 1,
        [b'$' | b'^', ..] => 10,
        [b'*' | b'%' | b'/' | b'\\', ..] => 9,
        [b'+' | b'-' | b'|', ..] => 8,
        [b'&', ..] => 7,
        [b'.', ..] => 6,
        _ if operator.starts_with(|sign| MULTIPLYING_SIGNS.contains(sign)) => 9,
        _ if operator.starts_with(|sign| ADDING_SIGNS.contains(sign)) => 8,
        _ => 2,
    }
}

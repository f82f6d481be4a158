//! Routines, sections and the types that have members.

use super::expressions::Mode;
use super::statements::Place;
use super::{N, Parser, Rule, T};
use crate::syntax::token::{DOC_BEFORE, INLINE};

impl<'a> Parser<'a> {
    /// At `proc`, `func` or `iterator`: whether it declares a routine rather than being a value.
    pub(super) fn at_named_routine(&self) -> bool {
        let next = self.next();
        matches!(next.kind, T::Name | T::Addr | T::Type | T::Static)
            && (next.indent == INLINE || next.indent > self.line_indent)
    }

    pub(super) fn routine(&mut self) {
        let mark = self.open();
        self.node(N::Binding, Self::exported_name);
        if self.at(T::OpenCurly) && self.continues() {
            let pattern = self.mark();
            let entered = self.enter_brackets();
            self.paren_statements(entered.0);
            self.leave_brackets(entered);
            self.finish(pattern, N::Pattern);
        }
        self.generic_params();
        self.signature(":");
        let is_unfinished =
            self.is_deeper() && !self.context.in_expression || self.is_inline() && self.has_failed;
        if self.eat(T::Equals) || is_unfinished && self.recover_header(T::Equals, "'='") {
            self.body();
        }
        self.finish(mark, N::Routine);
    }

    pub(super) fn anonymous_routine(&mut self, mode: Mode) {
        let mark = self.open();
        self.signature(":");
        if mode != Mode::Type && self.eat(T::Equals) {
            let outer = self.context;
            self.context.in_expression = true;
            self.body();
            self.context = outer;
            self.finish(mark, N::Lambda);
        } else {
            self.finish(mark, N::RoutineType);
        }
    }

    /// Parameters, the return type after `arrow`, and pragmas.
    pub(super) fn signature(&mut self, arrow: &str) {
        if self.at_inline(T::OpenParen) {
            self.node(N::Params, |parser| parser.bracketed(Self::definition));
        }
        if self.is_inline() && self.token_text() == arrow {
            self.bump();
            self.node(N::Type, Self::type_expression);
        }
        self.optional_pragma();
    }

    fn generic_params(&mut self) {
        if self.at(T::OpenBracket) && self.continues() {
            self.node(N::GenericParams, |parser| parser.bracketed(Self::definition));
        }
    }

    pub(super) fn section(&mut self, kind: N, item: Rule<'a>) {
        let mark = self.open();
        if self.is_deeper() {
            self.lines(self.token.indent, item);
        } else if self.is_inline() {
            item(self);
        } else if !self.token.has(DOC_BEFORE) {
            self.expected("a name");
        }
        self.finish(mark, kind);
    }

    fn exported_name(&mut self) {
        if matches!(self.token.kind, T::Name | T::Addr | T::Type | T::Static) {
            self.leaf(N::Name);
        } else {
            self.missing("a name");
        }
        // `pkg.Type = object`, and a macro's `var a.b = c`.
        if self.at_inline(T::Dot) {
            self.member();
        }
        if self.at(T::Operator)
            && (self.is_inline() || self.is_deeper() && self.token_text() == "*")
        {
            self.leaf(N::Operator);
        }
    }

    pub(super) fn binding(&mut self) {
        let mark = self.mark();
        if self.at(T::OpenParen) {
            if self.descend() {
                self.bracketed(Self::binding);
                self.depth -= 1;
            }
            return self.finish(mark, N::Unpack);
        }
        // The variance of a generic parameter.
        if matches!(self.token.kind, T::In | T::Out) && self.next().kind == T::Name {
            self.bump();
        }
        self.exported_name();
        if self.at(T::OpenPragma) && (self.continues() || self.context.in_expression) {
            self.pragma();
        }
        self.finish(mark, N::Binding);
    }

    pub(super) fn bindings(&mut self) {
        self.binding();
        while self.eat(T::Comma)
            && matches!(self.token.kind, T::Name | T::OpenParen | T::In | T::Out)
            && (self.continues() || self.context.in_expression)
        {
            self.binding();
        }
    }

    /// `a, b: T = value`, where both the type and the value may be left out.
    pub(super) fn definition(&mut self) {
        self.definition_with(Self::indented_expression);
    }

    fn definition_with(&mut self, value: Rule<'a>) {
        if !matches!(self.token.kind, T::Name | T::OpenParen | T::In | T::Out) {
            return self.expected_here("a name");
        }
        let mark = self.mark();
        self.bindings();
        if self.eat(T::Colon) {
            self.node(N::Type, Self::type_expression);
        }
        if self.eat(T::Equals) {
            self.node(N::Value, value);
        }
        self.finish(mark, N::Definition);
    }

    /// A definition that must have a type or a value.
    pub(super) fn variable(&mut self) {
        self.definition_with(Self::value);
        let last_part = self.nodes.iter().rev().nth(1).map(|node| node.kind);
        if matches!(last_part, Some(N::Binding | N::Unpack)) {
            self.expected("':' or '='");
        }
    }

    pub(super) fn type_definition(&mut self) {
        if !self.at(T::Name) {
            return self.expected_here("a name");
        }
        let mark = self.mark();
        // Nim 1.6 also takes the pragma before the generic parameters.
        self.binding();
        self.generic_params();
        self.optional_pragma();
        if self.eat(T::Equals) {
            self.node(N::Value, Self::type_value);
        }
        self.finish(mark, N::TypeDef);
    }

    fn type_value(&mut self) {
        if !self.continues() {
            return self.missing("a type");
        }
        let mark = self.mark();
        self.binary(0, Mode::TypeDefinition);
        self.not_nil(mark);
        if self.last_kind() == Some(N::Command) && self.at(T::Comma) {
            self.nodes.pop();
            self.more_command_arguments();
            self.finish(mark, N::Command);
        }
        self.trailing_blocks(mark);
    }

    pub(super) fn object(&mut self) {
        let mark = self.open();
        if self.at_inline(T::OpenPragma) {
            self.pragma();
        }
        if self.at_inline(T::Of) {
            self.bump();
            self.node(N::Type, Self::type_expression);
        }
        if self.is_deeper() {
            self.indented_block(Self::field);
        }
        self.finish(mark, N::Object);
    }

    pub(super) fn field(&mut self) {
        if !self.descend() {
            return;
        }
        match self.token.kind {
            T::When | T::Case => self.compound(Place::Object),
            T::Nil => self.leaf(N::Nil),
            T::Discard => self.leaf(N::Discard),
            _ => self.variable(),
        }
        self.depth -= 1;
    }

    pub(super) fn enumeration(&mut self) {
        let mark = self.open();
        if !self.continues() {
            self.expected("a name");
        }
        while self.continues() && (self.at(T::Name) || !self.context.in_expression) {
            if !self.at(T::Name) {
                self.expected_here("a name");
                self.skip_line();
                continue;
            }
            let member = self.mark();
            self.binding();
            if self.at_inline(T::Equals) {
                self.bump();
                self.node(N::Value, Self::indented_expression);
            }
            self.finish(member, N::Definition);
            self.eat(T::Comma);
        }
        self.finish(mark, N::Enum);
    }

    pub(super) fn tuple_type(&mut self, mode: Mode) {
        let mark = self.open();
        if self.at(T::OpenBracket) && self.continues() {
            self.bracketed(Self::definition);
        } else if mode == Mode::TypeDefinition && self.is_deeper() {
            self.lines(self.token.indent, Self::variable);
        }
        self.finish(mark, N::TupleType);
    }

    pub(super) fn concept(&mut self) {
        let mark = self.open();
        let mut has_more = self.is_inline();
        while has_more {
            if matches!(self.token.kind, T::Var | T::Out | T::Ptr | T::Ref | T::Static | T::Type) {
                self.bump();
            }
            self.node(N::Binding, Self::exported_name);
            has_more = self.eat(T::Comma);
        }
        if self.at_inline(T::OpenPragma) {
            self.pragma();
        }
        if self.at_inline(T::Of) {
            while self.eat(T::Of) || self.eat(T::Comma) {
                self.node(N::Type, Self::type_expression);
            }
        }
        if self.is_deeper() {
            self.body();
        }
        self.finish(mark, N::Concept);
    }
}

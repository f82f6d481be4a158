//! Statements, and the blocks that they open.

use super::expressions::Mode;
use super::{Mark, N, Parser, Rule, T};

use crate::syntax::token::{DOC_BEFORE, INLINE};

/// Where an `if`, `when`, `case` or `try` stands, which decides its bodies and its layout.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Statement,
    Expression,
    Object,
}

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) {
        if !self.descend() {
            return;
        }
        match self.token.kind {
            T::If | T::When | T::Case | T::Try | T::For | T::Block => {
                self.compound(Place::Statement)
            }
            T::While => self.branch(N::While, Place::Statement),
            T::Except => self.branch(N::Except, Place::Statement),
            T::Finally => self.branch(N::Finally, Place::Statement),
            T::Defer => self.branch(N::Defer, Place::Statement),
            T::Static if self.next().kind == T::Colon => self.branch(N::Static, Place::Statement),
            T::Method | T::Macro | T::Template | T::Converter => self.routine(),
            T::Proc | T::Func | T::Iterator if self.at_named_routine() => self.routine(),
            T::Type if self.next().kind != T::OpenParen => {
                self.section(N::TypeSection, Self::type_definition);
            }
            T::Var => self.section(N::VarSection, Self::variable),
            T::Let => self.section(N::LetSection, Self::variable),
            T::Const => self.section(N::ConstSection, Self::variable),
            T::Using => self.section(N::UsingSection, Self::variable),
            T::Return => self.jump(N::Return),
            T::Raise => self.jump(N::Raise),
            T::Yield => self.jump(N::Yield),
            T::Discard => self.jump(N::Discard),
            T::Break => self.jump(N::Break),
            T::Continue => self.jump(N::Continue),
            T::Import => self.list_statement(N::Import),
            T::Export => self.list_statement(N::Export),
            T::Include => self.list_statement(N::Include),
            T::From => self.list_statement(N::From),
            T::Bind => self.list_statement(N::Bind),
            T::Mixin => self.list_statement(N::Mixin),
            T::Asm => self.assembly(),
            T::OpenPragma => self.pragma_statement(),
            _ if self.starts_expression() => self.expression_statement(),
            T::Else | T::Elif | T::Of => self.stray_branch(),
            _ => self.expected_here("a statement"),
        }
        self.depth -= 1;
    }

    /// The statements that are expressions too.
    pub(super) fn compound(&mut self, place: Place) {
        let mark = self.mark();
        match self.token.kind {
            T::If => self.conditional(mark, N::If, place),
            T::When => self.conditional(mark, N::When, place),
            T::Case => self.case(place),
            T::Try => self.try_statement(place),
            T::For => self.for_loop(),
            _ => {
                self.bump();
                if self.at_inline(T::Name) {
                    self.binding();
                }
                self.colon_body(Place::Statement);
                self.finish(mark, N::BlockStatement);
            }
        }
    }

    fn conditional(&mut self, mark: Mark, kind: N, place: Place) {
        self.branch(N::Branch, place);
        while self.at(T::Elif) && self.branch_belongs(place) {
            self.branch(N::Branch, place);
        }
        if self.at(T::Else) && self.branch_belongs(place) {
            self.branch(N::Else, place);
        }
        self.finish(mark, kind);
    }

    fn branch_belongs(&self, place: Place) -> bool {
        place == Place::Expression
            || self.is_inline()
            || self.is_aligned()
            || self.context.indent == INLINE
    }

    fn case(&mut self, place: Place) {
        let mark = self.open();
        if place != Place::Object {
            self.loose_expression();
        } else if self.at_inline(T::Name) {
            self.definition();
        } else {
            self.optional_pragma();
        }
        self.eat(T::Colon);
        let outer = self.context;
        if self.is_deeper() {
            self.context.indent = self.token.indent;
        }
        while self.is_aligned()
            && let Some(kind @ (N::Of | N::Branch | N::Else)) = self.branch_kind()
        {
            self.branch(kind, place);
            if kind == N::Else {
                break;
            }
        }
        self.context = outer;
        self.finish(mark, N::Case);
    }

    fn try_statement(&mut self, place: Place) {
        let keyword = self.token.range();
        let mark = self.open();
        self.colon_body(place);
        while let Some(kind @ (N::Except | N::Finally)) = self.branch_kind()
            && (self.branch_belongs(Place::Statement)
                || place == Place::Expression && self.is_deeper())
        {
            self.branch(kind, place);
        }
        if self.last_kind() == Some(N::Block) {
            self.error(keyword, "this 'try' needs an 'except' or a 'finally'");
        }
        self.finish(mark, N::Try);
    }

    fn for_loop(&mut self) {
        let mark = self.open();
        self.bindings();
        if self.eat(T::In) {
            self.node(N::Value, Self::loose_expression);
        } else {
            self.expected("'in'");
        }
        self.colon_body(Place::Statement);
        self.finish(mark, N::For);
    }

    fn branch_kind(&self) -> Option<N> {
        Some(match self.token.kind {
            T::Of => N::Of,
            T::Elif => N::Branch,
            T::Else => N::Else,
            T::Except => N::Except,
            T::Finally => N::Finally,
            _ => return None,
        })
    }

    /// A keyword, the expressions that `kind` takes, a colon and a body.
    fn branch(&mut self, kind: N, place: Place) {
        let mark = self.open();
        match kind {
            N::Branch | N::While => self.indented_expression(),
            N::Of => self.expressions(),
            N::Except if !self.at(T::Colon) => self.expressions(),
            _ => {}
        }
        self.colon_body(place);
        self.finish(mark, kind);
    }

    #[cold]
    fn stray_branch(&mut self) {
        self.expected_here("a statement");
        self.branch(self.branch_kind().unwrap_or(N::Else), Place::Statement);
    }

    fn expressions(&mut self) {
        self.indented_expression();
        while self.eat(T::Comma) && !self.at(T::Colon) {
            self.indented_expression();
        }
    }

    pub(super) fn colon_body(&mut self, place: Place) {
        if !self.eat(T::Colon) && !self.recover_header(T::Colon, "':'") {
            return;
        }
        if place != Place::Object {
            self.body();
        } else if self.is_deeper() {
            self.indented_block(Self::field);
        } else if self.is_inline() || self.is_aligned() && self.at(T::Name) {
            self.node(N::Block, Self::field);
        }
    }

    /// Skips what is left of a broken header. True if a body follows.
    #[cold]
    pub(super) fn recover_header(&mut self, opener: T, spelling: &str) -> bool {
        self.expected(spelling);
        if self.is_inline() && !(self.context.in_expression && self.token.kind.is_closer()) {
            let mark = self.open();
            while self.is_inline() && !self.at(opener) {
                self.bump();
            }
            self.finish(mark, N::Error);
        }
        self.eat(opener) || self.is_deeper()
    }

    pub(super) fn indented_block(&mut self, item: Rule<'a>) {
        let mark = self.mark();
        self.lines(self.token.indent, item);
        self.finish(mark, N::Block);
    }

    pub(super) fn body(&mut self) {
        use T::*;
        if self.is_deeper() {
            return self.indented_block(Self::statement);
        }
        let mark = self.mark();
        if self.is_inline() {
            if matches!(self.token.kind, If | While | Case | Try | For | Block | When | Var | Const)
            {
                self.error(self.token.range(), "this statement needs an indented line of its own");
            }
            self.statement();
            while !self.context.in_paren_statements && self.eat(Semicolon) && self.is_inline() {
                self.statement();
            }
        } else if !self.token.has(DOC_BEFORE) {
            self.expected("an indented block");
        }
        self.finish(mark, N::Block);
    }

    fn jump(&mut self, kind: N) {
        let mark = self.open();
        if self.continues() && self.starts_expression() {
            self.value();
        }
        self.finish(mark, kind);
    }

    fn list_statement(&mut self, kind: N) {
        let mark = self.open();
        self.expressions();
        let keyword = if kind == N::From { T::Import } else { T::Except };
        if self.at(keyword) && (self.continues() || kind == N::From) {
            let names = self.open();
            self.expressions();
            self.finish(names, N::Names);
        } else if kind == N::From {
            self.expected("'import'");
        }
        self.finish(mark, kind);
    }

    fn assembly(&mut self) {
        let mark = self.open();
        self.optional_pragma();
        if self.at(T::String) {
            self.leaf(N::String);
        } else {
            self.missing("a string");
        }
        self.finish(mark, N::Asm);
    }

    fn pragma_statement(&mut self) {
        let mark = self.mark();
        self.pragma();
        if self.at_inline(T::Colon) {
            self.colon_body(Place::Statement);
            self.finish(mark, N::PragmaBlock);
        }
    }

    fn expression_statement(&mut self) {
        let mark = self.mark();
        self.binary(0, Mode::Statement);
        if self.eat(T::Equals) {
            self.value();
            return self.finish(mark, N::Assign);
        }
        if self.is_inline() && self.starts_expression() {
            self.command_argument();
            self.more_command_arguments();
            self.finish(mark, N::Command);
        }
        self.trailing_blocks(mark);
    }

    pub(super) fn more_command_arguments(&mut self) {
        while self.at(T::Comma) && (self.continues() || self.is_aligned()) {
            self.bump();
            if self.continues() {
                self.command_argument();
            } else {
                self.missing("an argument");
            }
        }
    }

    /// What follows `=` or `return`.
    pub(super) fn value(&mut self) {
        let mark = self.mark();
        self.indented_expression();
        self.trailing_blocks(mark);
    }

    /// The blocks passed to the expression that began at `mark`.
    pub(super) fn trailing_blocks(&mut self, mark: Mark) {
        if self.at_inline(T::Do) {
            self.do_block();
        } else if self.at_inline(T::Colon) {
            self.bump();
            // Branches need no block before them. Nim 1.6 allows that for an outer statement's too.
            if self.continues() || self.branch_kind().is_none() {
                self.body();
            }
        } else {
            return;
        }
        while self.is_aligned() && !matches!(self.last_kind(), Some(N::Else | N::Finally)) {
            match self.branch_kind() {
                Some(kind) => self.branch(kind, Place::Statement),
                None if self.at(T::Do) => self.do_block(),
                None => break,
            }
        }
        self.finish(mark, N::BlockCall);
    }

    fn do_block(&mut self) {
        let mark = self.open();
        let is_bare = self.at(T::Colon);
        if !is_bare {
            self.signature("->");
        }
        self.colon_body(Place::Statement);
        if !is_bare {
            self.finish(mark, N::Do);
        }
    }
}

//! Gives each name in an expression its role, and each call its region.

use super::{Builder, Form, Generating, N, Node, RegionKind, Role};
use crate::index::DeclarationKind;
use crate::syntax::{self, MAX_NESTING};
use crate::text::{TextRange, TextSize, is_identifier_byte, same_identifier};

/// Pragmas whose arguments are ordinary expressions.
const PRAGMAS_WITH_CODE: [&str; 8] =
    ["raises", "tags", "forbids", "effectsOf", "emit", "dynlib", "header", "size"];

/// Even where these are templates, they take their operands as they are.
const PLAIN_OPERATORS: [&str; 30] = [
    "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "&", "$", "@", "^", "..", "..<", "+=",
    "-=", "|", "and", "or", "not", "in", "notin", "is", "isnot", "div", "mod", "shl", "shr",
];

impl Builder {
    /// Visits an expression, giving `role` to it if it is a name or to its member if it has one.
    #[inline(never)]
    pub(super) fn named(&mut self, node: Node, role: Role) {
        match node.kind() {
            N::Name | N::Operator => drop(self.occurrence(node, role)),
            N::Dot => self.dot(node, role),
            _ => self.visit(node),
        }
    }

    fn dot(&mut self, node: Node, role: Role) {
        let mut parts = node.children();
        let Some(receiver) = parts.next() else { return };
        let member = parts.next().filter(|member| member.kind() == N::Name);
        self.depth += 1;
        if member.is_some_and(|member| member.is_name("fmt")) {
            self.format_string(receiver);
        }
        self.named(receiver, Role::Qualifier);
        self.depth -= 1;
        let Some(member) = member else { return };
        let previous_end = self.index.occurrences.last().map(|last| last.range().end());
        let role = match role {
            Role::Call => Role::MemberCall,
            Role::Write => Role::MemberWrite,
            _ => Role::Member,
        };
        let has_named_receiver = matches!(receiver.kind(), N::Name | N::Dot)
            && previous_end == Some(self.range(receiver).end());
        if self.occurrence(member, role).is_some()
            && has_named_receiver
            && let Some(last) = self.index.occurrences.last_mut()
        {
            last.form = Form::MemberOfName;
        }
    }

    /// An assignment or a tuple.
    #[inline(never)]
    pub(super) fn labelled(&mut self, node: Node) {
        for (position, child) in node.children().enumerate() {
            match node.kind() {
                N::Assign if position == 0 => self.named(child, Role::Write),
                N::Tuple if child.kind() == N::ColonPair => self.pair(child, Role::TupleField),
                _ => self.visit(child),
            }
        }
    }

    fn pair(&mut self, pair: Node, role: Role) {
        for (position, part) in pair.children().enumerate() {
            self.named(part, if position == 0 { role } else { Role::Use });
        }
    }

    #[inline(never)]
    pub(super) fn call(&mut self, node: Node) {
        let has_block = node.kind() == N::BlockCall;
        let Some(mut target) = node.first_child() else { return };
        if has_block && matches!(target.kind(), N::Call | N::Command | N::StringCall) {
            target = target.first_child().unwrap_or(target);
        }
        self.call_target(target);
        let callee = node.callee();
        let name = callee.map_or_default(Node::text);
        let blocks = if has_block { node.children().count() - 1 } else { 0 };
        let arguments = u8::try_from(node.arguments().count() + blocks)
            .ok()
            .filter(|_| target.kind() != N::Index);
        let kind = match name {
            "runnableExamples" => RegionKind::Foreign,
            "quote" | "genAst" | "genAstOpt" if has_block => RegionKind::Quote,
            _ => RegionKind::Call {
                callee: callee.map(|it| self.range(it).start()),
                has_block,
                arguments,
            },
        };
        let outer = (self.generating, self.parent);
        if has_block {
            self.test_block(node, name);
        }
        self.enter(kind, TextRange::new(target.range().end(), node.range().end()));
        for argument in node.arguments() {
            self.argument(argument, name);
        }
        if has_block {
            if kind == RegionKind::Quote {
                self.generating = Generating::Everything;
            }
            for block in node.children().skip(1) {
                self.visit(block);
            }
        }
        self.leave();
        (self.generating, self.parent) = outer;
    }

    fn call_target(&mut self, target: Node) {
        if target.kind() != N::Index {
            return self.named(target, Role::Call);
        }
        // `f[T](x)` or `handlers[i](x)`: `Call` allows for both.
        self.pair(target, Role::Call);
    }

    fn argument(&mut self, argument: Node, callee: &str) {
        match argument.kind() {
            N::EqualsPair => self.pair(argument, Role::NamedArgument),
            N::ColonPair => self.pair(argument, Role::ConstructorField),
            N::Name if callee == "defined" => self.named(argument, Role::Define),
            N::Name if self.is_top_level() => {
                self.name_data(argument.text()).is_open = true;
                self.visit(argument);
            }
            N::String if callee == "fmt" => self.format_string(argument),
            N::String if same_identifier(callee, "bindSym") => self.quoted_name(argument),
            N::String if callee == "ident" || same_identifier(callee, "newIdentNode") => {
                self.name_data(&argument.string_value().unwrap_or_default()).is_generated = true;
            }
            _ => self.visit(argument),
        }
    }

    #[inline(never)]
    pub(super) fn operation(&mut self, node: Node) {
        let Some(operator) = node.child(N::Operator) else { return self.children(node) };
        if PLAIN_OPERATORS.contains(&operator.text()) {
            self.children(node);
            if node.kind() == N::Prefix && operator.text() == "&" {
                operator.next_sibling().into_iter().for_each(|operand| self.format_string(operand));
            }
            return;
        }
        let callee = Some(self.range(operator).start());
        self.enter(RegionKind::Call { callee, has_block: false, arguments: None }, node.range());
        if operator.text() == "=>" && node.kind() == N::Infix {
            self.arrow_lambda(node);
        } else {
            self.children(node);
        }
        self.leave();
    }

    /// The `(a, b: int) => a + b` of `std/sugar`.
    fn arrow_lambda(&mut self, node: Node) {
        self.enter(RegionKind::Scope, node.range());
        let mut parts = node.children();
        if let Some(left) = parts.next() {
            let is_list = matches!(left.kind(), N::Paren | N::Tuple);
            let parameters: Vec<_> = if is_list { left.children().collect() } else { vec![left] };
            for parameter in parameters {
                let name = parameter.first_child().filter(|_| parameter.kind() == N::ColonPair);
                self.declare_bare(name.unwrap_or(parameter), DeclarationKind::Parameter);
                name.and_then(Node::next_sibling)
                    .into_iter()
                    .for_each(|written| self.visit(written));
            }
        }
        parts.for_each(|part| self.visit(part));
        self.leave();
    }

    /// `bindSym"name"` looks the name up where it stands.
    fn quoted_name(&mut self, literal: Node) {
        let name = literal.text().trim_start_matches('r').trim_matches('"');
        if let Some(start) = literal
            .text()
            .find('"')
            .filter(|_| !name.is_empty() && name.bytes().all(is_identifier_byte))
        {
            let outer = self.base;
            self.base += literal.range().start() + TextSize::new(start as u32 + 1);
            if literal.text()[start + 1..].starts_with(name) {
                let tree = syntax::parse(name);
                tree.root().children().for_each(|name| self.named(name, Role::Use));
            }
            self.base = outer;
        }
    }

    fn format_string(&mut self, literal: Node) {
        if literal.kind() != N::String {
            return;
        }
        let (text, outer) = (literal.tree().text(), self.base);
        for code in syntax::interpolations(text, literal.range()) {
            // Its length bounds its depth, which adds to that of the code around it.
            if self.depth + usize::from(code.len()) <= 2 * MAX_NESTING {
                self.base = outer + code.start();
                self.children(syntax::parse(&text[code]).root());
            }
        }
        self.base = outer;
    }

    #[inline(never)]
    pub(super) fn pragma(&mut self, pragma: Node) {
        for item in pragma.children() {
            let Some(name) = pragma_name(item) else {
                self.enter(RegionKind::PragmaWords, item.range());
                self.visit(item);
                self.leave();
                continue;
            };
            self.named(name, Role::Pragma);
            if name == item {
                continue;
            }
            let is_code = PRAGMAS_WITH_CODE.iter().any(|known| name.is_name(known));
            if !is_code {
                self.enter(RegionKind::PragmaWords, item.range());
            }
            item.children().skip(1).for_each(|argument| self.visit(argument));
            if !is_code {
                self.leave();
            }
        }
    }

    /// Where the name is written that tells the type of `expression`, if one does.
    pub(super) fn type_source(&self, mut expression: Node, is_type: bool) -> Option<TextSize> {
        use syntax::TokenKind::Distinct;
        loop {
            let first = expression.first_child();
            expression = match expression.kind() {
                N::Name => return Some(self.range(expression).start()),
                N::Dot => first?.next_sibling()?,
                N::Call if !is_type => expression.callee()?,
                N::Cast if !is_type => return self.type_source(expression.inside(N::Type)?, true),
                N::Index if is_type && matches!(first?.text(), "typedesc" | "type") => {
                    first?.next_sibling()?
                }
                N::Index if is_type => first?,
                N::Modifier if is_type && expression.keyword() != Distinct => first?,
                N::Object => expression.inside(N::Type)?,
                N::Command
                    if is_type && matches!(first?.text(), "sink" | "lent" | "owned" | "type") =>
                {
                    first?.next_sibling()?
                }
                _ => return None,
            };
        }
    }
}

/// `x` in `{.x.}`, `{.x: 1.}` and `{.x(1).}`.
fn pragma_name(item: Node) -> Option<Node> {
    let name = if matches!(item.kind(), N::ColonPair | N::Call | N::StringCall) {
        item.first_child()?
    } else {
        item
    };
    (name.kind() == N::Name).then_some(name)
}

fn pragma_names(owner: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    owner.child(N::Pragma).into_iter().flat_map(Node::children).filter_map(pragma_name)
}

pub(super) fn has_pragma(owner: Node, wanted: &str) -> bool {
    pragma_names(owner).any(|name| name.is_name(wanted))
}

/// Those that neither Nim nor its library defines, and that may be macros.
pub(super) fn foreign_pragmas(owner: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    const LIBRARY_ALIASES: [&str; 7] =
        ["rtl", "rtlFunc", "compilerRtl", "inl", "benign", "noWeirdTarget", "noNimJs"];
    pragma_names(owner)
        .filter(|it| !syntax::is_builtin_pragma(it.text()) && !LIBRARY_ALIASES.contains(&it.text()))
}

//! Names that a compilation passes over: in a format string, under a false `when`, in an example.
//!
//! The compiler is shown a text in which they are plain code, and stand where they stood.

use std::ops::Range;

use super::hazards::is_in_generic_code;
use super::message::{Point, Severity};
use super::questions::{Compiler, Question};
use super::stateful::Stateful;
use super::wire::{NOWHERE, Symbol};
use crate::syntax::{self, Node, NodeKind, Tree};
use crate::text::{Text, TextRange, TextSize};

impl Compiler<'_> {
    /// What the name at `name`, in the format string at `literal`, refers to.
    pub fn definitions_in_string(
        &self,
        literal: TextRange,
        name: TextRange,
    ) -> anyhow::Result<Vec<Symbol>> {
        let text = self.source.as_str();
        let mut all = syntax::interpolations(text, literal).into_iter();
        let Some(code) = all.find(|it| it.contains_range(name)) else { return Ok(Vec::new()) };
        let opening = padded("(", &text[TextRange::new(literal.start(), code.start())]);
        let (before, after) = (&text[..literal.start().into()], &text[literal.end().into()..]);
        self.definitions_in(&[before, &opening, &text[code], ")", after].concat(), name)
    }

    /// What the name at `name` would refer to if the code around it were compiled.
    pub fn definitions_if_compiled(&self, name: TextRange) -> anyhow::Result<Vec<Symbol>> {
        let Some(text) = activated(&self.source.tree(), name) else { return Ok(Vec::new()) };
        let symbols = self.definitions_in(&text, name)?;
        if symbols.iter().all(|it| it.kind == "Field") {
            return Ok(symbols);
        }
        // An argument whose type has an error fits every overload.
        let errors = |text: Option<&str>| {
            let reply = self.ask(Question { text, ..Question::new("chk", NOWHERE) })?;
            let errors = reply.messages.iter().filter(|it| it.severity == Severity::Error);
            anyhow::Ok(errors.map(|it| (it.place.clone(), it.text.clone())).collect::<Vec<_>>())
        };
        let new = errors(Some(&text))?;
        // Compiling a module for the second time brings errors of its own.
        let old = if new.is_empty() { Vec::new() } else { errors(None)? };
        Ok(if new.iter().all(|it| old.contains(it)) { symbols } else { Vec::new() })
    }

    /// Of the condition of a `when` in any file. `None` unless it depends on defines alone.
    pub fn value_of(&self, condition: Node) -> anyhow::Result<Option<bool>> {
        let is_define = |it: Node| it.callee().is_some_and(|it| it.is_name("defined"));
        let is_known = |it: Node| it.kind() != NodeKind::Name || it.parent().is_some_and(is_define);
        if !condition.descendants().all(is_known) {
            return Ok(None);
        }
        let choice = format!("when ({}): 1 else: \"\"", condition.text());
        Ok(self.type_after("", &choice)?.map(|it| it == "int"))
    }

    /// Whether the resident compiler may fail to reach `name` because it has compiled the module
    /// before: a library may refuse to register a type or a route twice.
    pub fn may_fail_to_reach(&self, name: TextRange) -> anyhow::Result<bool> {
        let tree = self.source.tree();
        if tree.is_filtered() || !tree.errors().is_empty() {
            return Ok(false);
        }
        let starts = tree.root().children().map(|statement| statement.range().start());
        let start = starts.take_while(|it| *it <= name.start()).last().unwrap_or_default();
        let program: Vec<_> = self.graph.sources().collect();
        Ok(Stateful::among(&program).is_given(tree.covering(name))
            || self.type_after(&tree.text()[..start.into()], "1")?.is_none())
    }

    /// The type of `expression` in a file that has only `code` above it.
    fn type_after(&self, code: &str, expression: &str) -> anyhow::Result<Option<String>> {
        let text = Text::new(format!("{code}\nblock:\n  let it = {expression}\n  discard it"));
        let cursor = text.end() - TextSize::of("it");
        let question = Question::new("def", Point::of(&text, cursor)).focused_at(Some(cursor));
        let reply = self.ask(Question { text: Some(text.as_str()), ..question })?;
        Ok(reply.symbols.first().map(|it| it.signature.clone()))
    }

    fn definitions_in(&self, text: &str, name: TextRange) -> anyhow::Result<Vec<Symbol>> {
        let tree = self.source.tree();
        if is_in_generic_code(&tree, name.start()) || tree.is_in_type_section(name.start()) {
            return Ok(Vec::new());
        }
        let question = Question::new("def", self.point_in(name));
        let reply =
            self.ask(Question { text: Some(text), ..question.focused_at(Some(name.start())) })?;
        Ok(self.declared(&reply, name))
    }
}

/// The text with every `when` leading to `name`, and an example around it made a block. Other
/// `when`s with the same conditions follow, since they hold the imports and types that it needs.
fn activated(tree: &Tree, name: TextRange) -> Option<String> {
    let (mut conditions, mut replacements) = (Vec::new(), Vec::new());
    for node in tree.covering(name).ancestors() {
        if node.is_example() {
            replacements.extend(node.first_child().map(|call| (call.range(), "block")));
        }
        let Some(when) = node.parent().filter(|it| it.kind() == NodeKind::When) else { continue };
        for branch in when.children().take_while(|it| it.range().start() <= node.range().start()) {
            let value = if branch.range() == node.range() { "on" } else { "off" };
            conditions.extend(condition_of(branch).map(|it| (it.text(), value)));
        }
    }
    for condition in tree.root().descendants().filter_map(condition_of) {
        let value = conditions.iter().find(|(text, _)| *text == condition.text());
        replacements.extend(value.map(|&(_, value)| (condition.range(), value)));
    }
    let mut text = tree.text().to_owned();
    for &(range, new) in &replacements {
        let old = text.get(Range::<usize>::from(range)).filter(|_| !range.contains_range(name))?;
        let new = match old.split_once(['\r', '\n']) {
            Some((first, _)) if first.len() > new.len() => {
                padded(&format!("({new}"), old.get(..old.len() - 1)?) + ")"
            }
            None if old.len() >= new.len() => padded(new, old),
            _ => return None,
        };
        text.replace_range(Range::<usize>::from(range), &new);
    }
    (!replacements.is_empty()).then_some(text)
}

fn condition_of(branch: Node<'_>) -> Option<Node<'_>> {
    let is_of_when = branch.parent().is_some_and(|it| it.kind() == NodeKind::When);
    branch.first_child().filter(|_| is_of_when && branch.kind() == NodeKind::Branch)
}

/// `new`, filled up with the spaces and line breaks that give it the size of `old`.
fn padded(new: &str, old: &str) -> String {
    let blank = |byte| if b"\r\n".contains(&byte) { char::from(byte) } else { ' ' };
    new.chars().chain(old.bytes().skip(new.len()).map(blank)).collect()
}

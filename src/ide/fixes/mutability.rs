//! Turns a `let` that the code changes into a `var`.

use super::{Fix, Scene};
use crate::ide::editing::{indentation, insert, line_at, line_end, replace, starts_line};
use crate::index::{Declaration, DeclarationKind};
use crate::syntax::{self, Node, NodeKind, TokenKind};
use crate::vfs::FileEdits;

pub fn fixes(scene: &Scene) -> Vec<Fix> {
    let snapshot = scene.names.snapshot;
    let mut variables: Vec<Declaration> = Vec::new();
    for expression in scene.complaint.message.lines().filter_map(immutable_expression) {
        // The first variable of `lib.sizes[i].width` is the one that changes.
        let tree = syntax::parse(expression);
        let names = tree.tokens().iter().filter(|token| token.kind == TokenKind::Name);
        let mut meanings = names.filter_map(|name| {
            let occurrence = scene.occurrence(&expression[name.range()])?;
            scene.names.resolver.guess(&scene.names.file, occurrence)
        });
        let changed = meanings.find(|it| it.kind() != DeclarationKind::Module).filter(|it| {
            it.kind() == DeclarationKind::Let && !snapshot.is_dependency(it.source().path())
        });
        variables.extend(changed.filter(|it| !variables.contains(it)));
    }
    variables.iter().filter_map(make_mutable).collect()
}

fn immutable_expression(line: &str) -> Option<&str> {
    let endings = ["' cannot be assigned to", "' is immutable"];
    let (before, _) = endings.iter().find_map(|ending| line.split_once(ending))?;
    Some(before.split_once('\'')?.1)
}

/// Its neighbours in a section stay as they are, and in their order.
fn make_mutable(variable: &Declaration) -> Option<Fix> {
    let (source, tree) = (variable.source(), variable.source().tree());
    let text = source.text();
    let mut around = tree.covering(variable.name_range()).ancestors();
    let definition = around.find(|it| it.kind() == NodeKind::Definition)?;
    let section = definition.parent()?;
    let keyword = section.tokens().first()?.range();
    let open_section = |word: &str, before: Node| {
        let start = before.range().start();
        let line = format!("{}{word}{}", indentation(text, keyword.start()), line_end(text));
        let is_possible = starts_line(text, keyword.start()) && starts_line(text, start);
        is_possible.then(|| insert(line_at(text, start).start(), line))
    };
    let mut edits = vec![match section.first_child() == Some(definition) {
        true => replace(keyword, "var"),
        false => open_section("var", definition)?,
    }];
    if let Some(next) = definition.next_sibling() {
        edits.push(open_section("let", next)?);
    }
    let title = format!("Declare `{}` with `var`", variable.name());
    Some(Fix { title, edits: FileEdits { source: source.clone(), edits } })
}

//! Adds the branches that a `case` lacks, laid out like those that it has.

use super::{Fix, Scene};
use crate::ide::editing::{
    ends_line, indentation, insert, line_at, line_end, starts_line, written_name,
};
use crate::syntax::{Node, NodeKind as N};

pub fn fix(scene: &Scene) -> Option<Fix> {
    let rest = scene.complaint.message.strip_prefix("not all cases are covered")?;
    let text = scene.source().text();
    let case =
        scene.tree.covering(scene.complaint.range).ancestors().find(|it| it.kind() == N::Case)?;
    let last = case.children().last().filter(|it| it.kind() != N::Else)?;
    let model = Some(last).filter(|it| it.kind() == N::Of);

    // Only an enum's values are listed.
    let listed = rest.split_once('{').and_then(|(_, list)| list.split_once('}'));
    let qualified = model.and_then(Node::first_child).filter(|it| it.kind() == N::Dot);
    let qualifier = qualified.and_then(Node::first_child).map(|it| format!("{}.", it.text()));
    let label =
        |value| format!("of {}{}:", qualifier.as_deref().unwrap_or(""), written_name(value));
    let (title, labels) = match listed {
        Some((values, _)) => ("Add the missing branches", values.split(", ").map(label).collect()),
        None => ("Add an `else` branch", vec!["else:".to_owned()]),
    };

    let indent = format!("{}{}", line_end(text), indentation(text, last.range().start()));
    let body_start = model.and_then(|it| it.child(N::Block)).map(|body| body.range().start());
    let gap = match body_start.filter(|start| starts_line(text, *start)) {
        Some(start) => format!("{}{}", line_end(text), indentation(text, start)),
        None => " ".to_owned(),
    };
    let body = if may_have_value(case) { "raiseAssert \"not implemented\"" } else { "discard" };
    let branches: String =
        labels.iter().map(|label| format!("{indent}{label}{gap}{body}")).collect();
    let end = case.range().end();
    let at = if ends_line(text, end) { line_at(text, end).end() } else { end };
    Some(scene.fix(title.to_owned(), vec![insert(at, branches)]))
}

/// Whether it stands where an expression does, and its branches do not rule out that it is one.
pub fn may_have_value(case: Node) -> bool {
    let mut endings = case.children().filter_map(|it| it.child(N::Block)?.children().last());
    let has_no_value = |it: Node| {
        matches!(it.kind(), N::Assign | N::Discard | N::For | N::While | N::Definition | N::Yield)
            || it.callee().is_some_and(|name| name.is_name("echo"))
    };
    !endings.any(has_no_value) && gives_value(case)
}

fn gives_value(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match parent.kind() {
        N::Block => node.next_sibling().is_none() && gives_value(parent),
        N::Routine | N::Lambda | N::Do => parent.child(N::Type).is_some(),
        N::Branch
        | N::Of
        | N::Else
        | N::Except
        | N::If
        | N::When
        | N::Case
        | N::Try
        | N::BlockStatement => gives_value(parent),
        N::Module | N::For | N::While | N::Object | N::Defer | N::Finally | N::BlockCall => false,
        _ => true,
    }
}

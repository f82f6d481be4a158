//! The names of parameters before arguments, from the index alone.
//!
//! Among overloads a name is shown only if all that could take the call agree on it. A library's
//! names are left out where they seldom say anything: `x`, a lone argument's, a template's.

use super::inlay_hints::{Hint, HintKind};
use super::meaning::Names;

use crate::index::{Declaration, DeclarationKind as K};
use crate::syntax::{Node, NodeKind as N, TokenKind};
use crate::text::{TextRange, folded, same_identifier};

pub fn parameter_hints(names: &Names, range: TextRange) -> Vec<Hint> {
    let tree = names.file.source().tree();
    let calls = tree.root().descendants().filter(|node| {
        matches!(node.kind(), N::Call | N::Command) && node.range().intersect(range).is_some()
    });
    let hints = calls.filter_map(|call| hints_of(names, call)).flatten();
    hints.filter(|hint| range.contains_inclusive(hint.offset)).collect()
}

fn hints_of(names: &Names, call: Node) -> Option<Vec<Hint>> {
    let is_positional = |it: &Node| !matches!(it.kind(), N::EqualsPair | N::ColonPair | N::Missing);
    let positional: Vec<_> = call.arguments().take_while(is_positional).collect();
    let callee = call.callee().filter(|_| !positional.is_empty())?;
    let resolution = names.resolver.resolve(&names.file, callee.range().start())?.resolution;
    let skipped = usize::from(names.resolver.has_receiver(&names.file, call.first_child()?));
    let takes_block = call.parent().is_some_and(|it| it.kind() == N::BlockCall);
    let given = skipped + call.arguments().count() + usize::from(takes_block);
    if !resolution.declarations().iter().all(|it| it.kind().is_routine()) {
        return None;
    }
    let fitting = resolution.declarations().iter().filter(|it| it.is_written_to_take(given));
    let overloads: Vec<Vec<_>> = fitting.map(|it| it.parameters().collect()).collect();
    let (first, others) = overloads.split_first()?;

    let is_library = names.snapshot.is_dependency(first.first()?.source().path());
    let is_syntax = |it: Declaration| matches!(it.kind(), K::Template | K::Macro);
    if is_library && (given == skipped + 1 || first.first()?.parent().is_some_and(is_syntax)) {
        return None;
    }
    let fixed = first.iter().take_while(|it| !it.is_variadic()).enumerate().skip(skipped);
    let hints = fixed.zip(positional).filter(|((position, parameter), argument)| {
        let agrees = |other: &Vec<Declaration>| {
            other.get(*position).is_some_and(|it| same_identifier(it.name(), parameter.name()))
        };
        let is_idle = is_library && parameter.name().len() == 1;
        others.iter().all(agrees) && !is_idle && !says_the_same(*argument, parameter.name())
    });
    let hints = hints.map(|((_, parameter), argument)| Hint {
        offset: argument.range().start(),
        label: format!("{} =", parameter.name()),
        kind: HintKind::Parameter,
        tooltip: None,
        is_insertable: false,
    });
    Some(hints.collect())
}

/// For `width`, any that spells `width`, `maxWidth` or `widthOf` outside its parentheses.
fn says_the_same(argument: Node, parameter: &str) -> bool {
    let plain = |name: &str| folded(name.trim_matches('`'));
    let wanted = plain(parameter);
    let is_word_start = |rest: &str| !rest.starts_with(char::is_lowercase);
    let outermost = argument.tokens().iter().take_while(|token| !token.kind.is_opener());
    let mut names = outermost.filter(|token| token.kind == TokenKind::Name);
    names.any(|token| {
        let name = &argument.tree().text()[token.range()];
        name.strip_prefix(parameter).is_some_and(is_word_start)
            || plain(name) == wanted
            || wanted.len() > 2 && plain(name).ends_with(&wanted)
    })
}

//! What kind of word belongs at the cursor.

use crate::syntax::{NodeKind as N, Token, TokenKind as T, Tree};
use crate::text::{TextRange, TextSize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CompletionContext {
    /// The word that the cursor touches; empty if none has been begun.
    pub word: TextRange,
    pub place: CompletionPlace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompletionPlace {
    /// After a dot.
    Member,
    /// In a statement or an expression.
    Name,
    /// In an annotation or a type section.
    Type,
    Pragma,
    ModulePath,
    /// After `from m import` or `import m except`.
    ImportedName,
}

/// `None` where nothing should pop up: in comments, strings and numbers, and on a new name.
pub fn completion_context(tree: &Tree, offset: TextSize) -> Option<CompletionContext> {
    let word = tree.word_at(offset);
    let is_number = tree
        .token_before(offset)
        .is_some_and(|it| it.kind == T::Number && it.range().end() >= offset);
    if is_number || tree.comment_at(offset).is_some() || tree.string_at(offset).is_some() {
        return None;
    }
    Some(CompletionContext { word, place: place(tree, word)? })
}

fn place(tree: &Tree, word: TextRange) -> Option<CompletionPlace> {
    let Some(previous) = tree.token_before(word.start()) else {
        return Some(CompletionPlace::Name);
    };
    let gap = &tree.text()[TextRange::new(previous.range().end().min(word.start()), word.start())];
    let is_same_line = !gap.contains(['\n', '\r']);
    // A word may be a keyword so far, and then the tree has it wrong: go by what precedes it.
    let before = tree.covering(previous.range());
    let around: Vec<_> = match is_same_line {
        true => before.ancestors().collect(),
        false => tree.enclosing(word.start()).collect(),
    };
    if let Some(statement) =
        around.iter().find(|node| node.kind().is_import() && node.range().start() < word.start())
        && statement.kind() != N::Export
    {
        let is_listed =
            statement.child(N::Names).is_some_and(|it| it.range().start() < word.start());
        return match previous.kind {
            T::As => None,
            _ if is_listed => Some(CompletionPlace::ImportedName),
            _ => Some(CompletionPlace::ModulePath),
        };
    }
    if previous.kind == T::Dot && is_same_line {
        let is_decimal_point =
            tree.token_before(previous.range().start()).is_some_and(|it| it.kind == T::Number);
        return (!is_decimal_point || !word.is_empty()).then_some(CompletionPlace::Member);
    }
    let is_push =
        before.is_name("push") && before.parent().is_some_and(|it| it.kind() == N::Pragma);
    if is_push || before.kind() == N::Pragma && matches!(previous.kind, T::OpenPragma | T::Comma) {
        return Some(CompletionPlace::Pragma);
    }
    let is_binding =
        !word.is_empty() && tree.covering(word).parent().is_some_and(|it| it.kind() == N::Binding);
    let opens_parameter =
        matches!(before.kind(), N::Params | N::GenericParams) && !previous.kind.is_closer();
    if is_binding || opens_parameter || is_same_line && introduces_name(previous, before.kind()) {
        return None;
    }
    let mut outwards = around.iter().map(|node| node.kind());
    let nearest =
        outwards.find(|kind| matches!(kind, N::Type | N::TypeDef | N::Block | N::Pragma | N::Call));
    let follows_colon = previous.kind == T::Colon
        && matches!(before.kind(), N::Definition | N::Routine | N::Lambda | N::RoutineType);
    let is_type = follows_colon
        || previous.kind != T::Equals && nearest == Some(N::Type)
        || nearest == Some(N::TypeDef);
    Some(if is_type { CompletionPlace::Type } else { CompletionPlace::Name })
}

fn introduces_name(keyword: Token, owner: N) -> bool {
    owner.is_section()
        || owner == N::For && keyword.kind != T::In && keyword.kind != T::Colon
        || matches!(owner, N::Routine | N::RoutineType) && keyword.kind.is_keyword()
}

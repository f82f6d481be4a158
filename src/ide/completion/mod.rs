//! What can be typed at the cursor.
//!
//! The compiler is asked once for a word. As the user types on, its answer is narrowed here.

mod ranking;

use std::sync::Arc;

use self::ranking::{Candidate, rank};
use super::meaning::Names;
use super::{Answer, Snapshot};
use crate::index::DeclarationKind;
use crate::suggest::{Reply, Urgency};
use crate::syntax::TokenKind;
use crate::text::{TextRange, TextSize, is_identifier_byte};
use crate::vfs::Source;

#[derive(Debug, Default)]
pub struct Completions {
    /// The part of the word before the cursor, which an item replaces.
    pub range: TextRange,
    /// Best first.
    pub items: Vec<Completion>,
    /// Whether typing on may bring items that are not here.
    pub is_incomplete: bool,
}

#[derive(Debug)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// A type, or a routine's header without its name: `proc (x: int): int`.
    pub detail: String,
    pub documentation: String,
    pub is_deprecated: bool,
    /// How many more routines of this name there are.
    pub overloads: usize,
    /// In LSP's snippet syntax, to insert in place of the label.
    pub snippet: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompletionKind {
    Symbol(DeclarationKind),
    Keyword,
}

pub fn complete(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Completions>> {
    let (tree, word) = (source.tree(), word_at(source.as_str(), offset));
    let range = TextRange::new(word.start(), offset);
    let typed = &source.as_str()[range];
    let before = tree.token_before(word.start()).filter(|it| it.range().end() >= word.start());
    let is_number = typed.starts_with(|it: char| it.is_ascii_digit());
    if tree.comment_at(offset).is_some() || tree.string_at(offset).is_some() || is_number {
        return Ok(Answer::complete(Completions::default()));
    }
    let names = Names::new(snapshot, source);
    let compiler = snapshot.compiler(source, Urgency::Interactive);
    let is_member = before.is_some_and(|token| token.kind == TokenKind::Dot);
    let asked = match () {
        _ if is_member => compiler.members(word),
        _ if typed.is_empty() => Ok(Arc::default()),
        _ if !compiler.is_running() => Err(anyhow::anyhow!("nimsuggest is not running yet")),
        _ => compiler.names(word),
    };
    let Answer { value: reply, gap } = Answer::or_guess(asked, Arc::<Reply>::default)?;
    let mut candidates: Vec<_> = reply.symbols.iter().map(Candidate::Symbol).collect();
    if !is_member || gap.is_some() {
        let mut in_scope = names.resolver.names_in_scope(&names.file, word.start());
        in_scope.retain(|it| (!is_member || it.kind().is_routine()) && it.location().range != word);
        candidates.extend(in_scope.into_iter().map(Candidate::Declaration));
    }
    let (items, is_cut) = rank(candidates, typed);
    let is_incomplete = is_cut || gap.is_some() || !is_member && typed.is_empty();
    Ok(Answer { value: Completions { range, items, is_incomplete }, gap })
}

fn word_at(text: &str, offset: TextSize) -> TextRange {
    let (before, after) = text.as_bytes().split_at(offset.into());
    let length = |bytes: &mut dyn Iterator<Item = &u8>| {
        TextSize::new(bytes.take_while(|&&byte| is_identifier_byte(byte)).count() as u32)
    };
    TextRange::new(offset - length(&mut before.iter().rev()), offset + length(&mut after.iter()))
}

//! What can be typed at the cursor.
//!
//! The compiler is asked once for a word. As the user types on, its answer is narrowed here.

mod context;
mod generic_members;
mod imports;
mod members;
mod module_paths;
mod ranking;
mod snippets;
mod suggestions;

use std::sync::Arc;
use std::time::Instant;

pub use self::context::{CompletionContext, CompletionPlace, completion_context};
pub use self::members::anticipate_members;
use self::ranking::{Candidate, rank};
pub use self::suggestions::{Suggestion, suggestions};
use super::meaning::Names;
use super::{Answer, Snapshot};
use crate::index::DeclarationKind;
use crate::suggest::{Reply, Urgency};
use crate::text::{TextRange, TextSize};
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
    /// To insert in place of the label. For a snippet, it is in LSP's snippet syntax.
    pub insertion: Option<String>,
    /// The path of the module that must be imported for it.
    pub import: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompletionKind {
    Symbol(DeclarationKind),
    /// Or a pragma that is built in.
    Keyword,
    Directory,
    Snippet,
}

pub fn complete(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Completions>> {
    let asked_at = Instant::now();
    let Some(context) = completion_context(&source.tree(), offset) else {
        return Ok(Answer::complete(Completions::default()));
    };
    let (word, range) = (context.word, TextRange::new(context.word.start(), offset));
    let typed = &source.as_str()[range];
    let compiler = || snapshot.compiler(source, Urgency::Interactive);
    let asked = match context.place {
        CompletionPlace::Member => compiler().members(word),
        CompletionPlace::Name if !typed.is_empty() => match compiler() {
            compiler if compiler.is_running() => compiler.names(word),
            _ => Err(anyhow::anyhow!("nimsuggest is not running yet")),
        },
        _ => Ok(Arc::default()),
    };
    let Answer { value: reply, gap } = Answer::or_guess(asked, Arc::<Reply>::default)?;
    // The compiler knows no members in code that it does not compile.
    let is_settled = context.place == CompletionPlace::Member && !reply.symbols.is_empty();
    let own = if is_settled {
        generic_members::left_out(snapshot, source, &reply.symbols)
    } else {
        let names = Names::new(snapshot, source);
        suggestions(&names.resolver, &names.file, &context)
    };
    let mut symbols = reply.symbols.iter().collect();
    imports::drop_withheld(snapshot, source, &context, &mut symbols);
    let mut candidates: Vec<_> = own.into_iter().map(Candidate::Own).collect();
    let labels = candidates.iter().take_while(|candidate| candidate.is_label()).count();
    candidates.splice(labels..labels, symbols.into_iter().map(Candidate::Symbol));
    let (items, is_cut) = rank(candidates, typed);
    let is_unasked = context.place == CompletionPlace::Name && typed.is_empty();
    let is_incomplete = is_cut || gap.is_some() || is_unasked;
    let mut list = Completions { range, items, is_incomplete };
    imports::extend(snapshot, source, context.place, asked_at, &mut list);
    Ok(Answer { value: list, gap })
}

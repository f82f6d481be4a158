//! Filters candidates by what has been typed, orders them, and describes only those that are shown.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use super::{Completion, CompletionKind, Suggestion};
use crate::ide::editing::is_keyword;
use crate::ide::rendering;
use crate::index::{Declaration, DeclarationKind};
use crate::suggest::Symbol;
use crate::text::Name;

/// More would only cost the client time: nobody scrolls that far.
const MAX_ITEMS: usize = 300;

pub enum Candidate<'a> {
    Symbol(&'a Symbol),
    Own(Suggestion),
}

/// How well a name fits what has been typed, best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Prefix,
    /// By Nim's rules, and whatever the case of the first letter.
    LoosePrefix,
    Scattered,
}

/// Among equal fits, earlier candidates stay ahead. Also says whether the list was cut short.
pub fn rank(candidates: Vec<Candidate>, typed: &str) -> (Vec<Completion>, bool) {
    let mut fitting: Vec<(Fit, Candidate, usize)> = Vec::new();
    let mut by_name: FxHashMap<_, usize> = FxHashMap::default();
    for candidate in candidates {
        let Some(fit) = fit(candidate.name(), typed) else { continue };
        let index = *by_name
            .entry((Name::new(candidate.name()), candidate.family()))
            .or_insert(fitting.len());
        match fitting.get_mut(index) {
            Some((_, first, overloads)) => *overloads += usize::from(candidate.overloads(first)),
            None => fitting.push((fit, candidate, 0)),
        }
    }
    fitting.sort_by(|left, right| left.0.cmp(&right.0));
    let is_cut = fitting.len() > MAX_ITEMS;
    let shown = fitting.into_iter().take(MAX_ITEMS);
    (
        shown
            .map(|(_, candidate, overloads)| Completion { overloads, ..candidate.describe() })
            .collect(),
        is_cut,
    )
}

fn fit(name: &str, typed: &str) -> Option<Fit> {
    let is_writable = name.starts_with(char::is_alphabetic) && !name.contains(['`', '=', ' ']);
    let mut scattered = loose(name);
    match () {
        _ if !is_writable => None,
        _ if name == typed => Some(Fit::Exact),
        _ if name.starts_with(typed) => Some(Fit::Prefix),
        _ if starts_loosely(name, typed) => Some(Fit::LoosePrefix),
        _ => loose(typed).all(|it| scattered.any(|letter| letter == it)).then_some(Fit::Scattered),
    }
}

pub fn starts_loosely(name: &str, typed: &str) -> bool {
    let mut letters = loose(name);
    loose(typed).all(|it| letters.next() == Some(it))
}

fn loose(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|&it| it != b'_').map(|it| it.to_ascii_lowercase())
}

impl Candidate<'_> {
    fn name(&self) -> &str {
        match self {
            Candidate::Symbol(symbol) => symbol.name.trim_matches('`'),
            Candidate::Own(
                Suggestion::Symbol(it) | Suggestion::Field(it) | Suggestion::Argument(it),
            ) => it.name(),
            Candidate::Own(Suggestion::Module(name) | Suggestion::Directory(name)) => name,
            Candidate::Own(
                Suggestion::Keyword(name)
                | Suggestion::Pragma { name, .. }
                | Suggestion::Snippet { label: name, .. },
            ) => name,
        }
    }

    /// Whether it names a field or a parameter of the call that it is in.
    pub fn is_label(&self) -> bool {
        matches!(self, Candidate::Own(Suggestion::Field(_) | Suggestion::Argument(_)))
    }

    /// Candidates of one name and one family share an item. `None` is the family of symbols.
    fn family(&self) -> Option<Discriminant<Suggestion>> {
        match self {
            Candidate::Symbol(_) | Candidate::Own(Suggestion::Symbol(_)) => None,
            Candidate::Own(own) => Some(discriminant(own)),
        }
    }

    /// The compiler and the index each list all the overloads, and the compiler may list one twice.
    fn overloads(&self, first: &Candidate) -> bool {
        match (self, first) {
            (Candidate::Symbol(it), Candidate::Symbol(first)) => {
                rendering::kind(it).is_routine() && it.place != first.place
            }
            (Candidate::Own(Suggestion::Symbol(it)), Candidate::Own(_)) => it.kind().is_routine(),
            _ => false,
        }
    }

    fn describe(&self) -> Completion {
        let (kind, detail, documentation, is_deprecated) = match self {
            Candidate::Symbol(symbol) => {
                let kind = rendering::kind(symbol);
                let render = if kind.is_routine() {
                    rendering::routine_detail
                } else {
                    rendering::type_name
                };
                (
                    kind,
                    render(&symbol.signature),
                    symbol.documentation.clone(),
                    symbol.is_deprecated,
                )
            }
            Candidate::Own(Suggestion::Keyword(_)) => {
                return self.plain(CompletionKind::Keyword, "");
            }
            Candidate::Own(Suggestion::Pragma { description, .. }) => {
                return self.plain(CompletionKind::Keyword, description);
            }
            Candidate::Own(Suggestion::Module(_)) => {
                return self.plain(CompletionKind::Symbol(DeclarationKind::Module), "");
            }
            Candidate::Own(Suggestion::Directory(_)) => {
                return self.plain(CompletionKind::Directory, "");
            }
            Candidate::Own(Suggestion::Snippet { description, .. }) => {
                return self.plain(CompletionKind::Snippet, description);
            }
            Candidate::Own(
                Suggestion::Symbol(it) | Suggestion::Field(it) | Suggestion::Argument(it),
            ) => {
                let detail = it.detail().trim_start_matches([':', ' ']).to_owned();
                let detail = if it.kind().is_routine() { it.detail() } else { detail };
                (it.kind(), detail, it.documentation().unwrap_or_default(), it.is_deprecated())
            }
        };
        let name = self.name();
        // Routines and types that are named by a keyword, such as `div` and `ptr`, are used as one.
        let needs_backticks = is_keyword(name) && !kind.is_routine() && !kind.is_type();
        Completion {
            label: if needs_backticks { format!("`{name}`") } else { name.to_owned() },
            kind: CompletionKind::Symbol(kind),
            detail: match kind {
                _ if kind.is_routine() => format!("{}{detail}", kind.keyword()),
                _ if kind.is_type() => format!("type {name}"),
                _ => detail,
            },
            documentation,
            is_deprecated,
            overloads: 0,
            insertion: self.insertion(),
            import: None,
        }
    }

    fn plain(&self, kind: CompletionKind, detail: &str) -> Completion {
        Completion {
            label: self.name().to_owned(),
            kind,
            detail: detail.to_owned(),
            documentation: String::new(),
            is_deprecated: false,
            overloads: 0,
            insertion: self.insertion(),
            import: None,
        }
    }

    fn insertion(&self) -> Option<String> {
        let written = |label: &Declaration| label.location().as_str().to_owned();
        match self {
            Candidate::Own(Suggestion::Field(field)) => Some(written(field) + ": "),
            Candidate::Own(Suggestion::Argument(parameter)) => Some(written(parameter) + " = "),
            Candidate::Own(Suggestion::Snippet { body, .. }) => Some((*body).to_owned()),
            _ => None,
        }
    }
}

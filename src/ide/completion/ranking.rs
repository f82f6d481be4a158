//! Filters candidates by what has been typed, orders them, and describes only those that are shown.

use rustc_hash::FxHashMap;

use super::{Completion, CompletionKind};
use crate::ide::rendering;
use crate::index::{Declaration, DeclarationKind};
use crate::suggest::Symbol;
use crate::text::Name;

/// More would only cost the client time: nobody scrolls that far.
const MAX_ITEMS: usize = 300;

pub enum Candidate<'a> {
    Symbol(&'a Symbol),
    Declaration(Declaration),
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
    let mut by_name: FxHashMap<Name, usize> = FxHashMap::default();
    for candidate in candidates {
        let Some(fit) = fit(candidate.name(), typed) else { continue };
        let index = *by_name.entry(Name::new(candidate.name())).or_insert(fitting.len());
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
    let loose = |text| str::bytes(text).filter(|&it| it != b'_').map(|it| it.to_ascii_lowercase());
    let is_writable = name.starts_with(char::is_alphabetic) && !name.contains(['`', '=', ' ']);
    let (mut letters, mut scattered) = (loose(name), loose(name));
    match () {
        _ if !is_writable => None,
        _ if name == typed => Some(Fit::Exact),
        _ if name.starts_with(typed) => Some(Fit::Prefix),
        _ if loose(typed).all(|it| letters.next() == Some(it)) => Some(Fit::LoosePrefix),
        _ => loose(typed).all(|it| scattered.any(|letter| letter == it)).then_some(Fit::Scattered),
    }
}

impl Candidate<'_> {
    fn name(&self) -> &str {
        match self {
            Candidate::Symbol(symbol) => symbol.name.trim_matches('`'),
            Candidate::Declaration(declaration) => declaration.name(),
        }
    }

    /// The compiler and the index each list all the overloads, and the compiler may list one twice.
    fn overloads(&self, first: &Candidate) -> bool {
        match (self, first) {
            (Candidate::Symbol(it), Candidate::Symbol(first)) => {
                rendering::kind(it).is_routine() && it.place != first.place
            }
            (Candidate::Declaration(it), Candidate::Declaration(_)) => it.kind().is_routine(),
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
            Candidate::Declaration(it) => {
                let detail = it.detail().trim_start_matches([':', ' ']).to_owned();
                let detail = if it.kind().is_routine() { it.detail() } else { detail };
                (it.kind(), detail, it.documentation().unwrap_or_default(), it.is_deprecated())
            }
        };
        let name = self.name();
        let is_keyword = crate::syntax::KEYWORDS.iter().any(|(keyword, _)| *keyword == name);
        Completion {
            label: if is_keyword && kind == DeclarationKind::Field {
                format!("`{name}`")
            } else {
                name.to_owned()
            },
            kind: CompletionKind::Symbol(kind),
            detail: match kind {
                _ if kind.is_routine() => format!("{}{detail}", kind.keyword()),
                _ if kind.is_type() => format!("type {name}"),
                _ => detail,
            },
            documentation,
            is_deprecated,
            overloads: 0,
            snippet: None,
        }
    }
}

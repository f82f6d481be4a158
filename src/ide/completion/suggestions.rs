//! The completions that need no compiler.

use super::module_paths::module_paths;
use super::snippets::SNIPPETS;
use super::{CompletionContext, CompletionPlace};
use crate::ide::editing::{is_keyword, is_plain_name};
use crate::index::{Declaration, DeclarationKind as K, IndexedFile, Resolver};
use crate::syntax::{KEYWORDS, Node, NodeKind as N, PRAGMAS, TokenKind as T, Tree};
use crate::text::{TextRange, TextSize, same_identifier};

#[derive(Debug, Clone, PartialEq)]
pub enum Suggestion {
    Symbol(Declaration),
    /// In an object constructor: to be written as `name: `.
    Field(Declaration),
    /// A parameter of the routine being called: to be written as `name = `.
    Argument(Declaration),
    Keyword(&'static str),
    Pragma {
        name: &'static str,
        description: &'static str,
    },
    Module(String),
    Directory(String),
    /// `body` is in LSP's snippet syntax.
    Snippet {
        label: &'static str,
        description: &'static str,
        body: &'static str,
    },
}

/// Among more, most of the parameters' names would be wrong.
const MAX_OVERLOADS: usize = 4;

/// Best first, and not narrowed to what has been typed of the word.
pub fn suggestions(
    resolver: &Resolver,
    file: &IndexedFile,
    context: &CompletionContext,
) -> Vec<Suggestion> {
    let (tree, start) = (file.source().tree(), context.word.start());
    let symbols = |found: Vec<Declaration>| found.into_iter().map(Suggestion::Symbol);
    let in_scope =
        || resolver.names_in_scope(file, start).into_iter().filter(is_word).collect::<Vec<_>>();
    match context.place {
        CompletionPlace::ModulePath => {
            module_paths(resolver, file, &tree, start).unwrap_or_else(|| {
                keywords(|kind| matches!(kind, T::As | T::Except | T::Import)).collect()
            })
        }
        CompletionPlace::ImportedName => {
            let import = file.imports().iter().rev().find(|import| import.range.end() <= start);
            let module = import.and_then(|import| resolver.imported_file(file, import));
            symbols(module.map_or_default(|module| resolver.exports(&module))).collect()
        }
        CompletionPlace::Member => {
            let receiver_end = tree.token_before(start).map(|dot| dot.range().start());
            let receiver = receiver_end
                .and_then(|end| file.occurrence_at(end).filter(|it| it.range().end() == end));
            let known = receiver.and_then(|receiver| resolver.members(file, receiver));
            let known = known.map(|all| all.into_iter().filter(is_word).collect());
            let takes_receiver =
                |it: &Declaration| it.kind().is_routine() && it.parameters().next().is_some();
            symbols(
                known.unwrap_or_else(|| in_scope().into_iter().filter(takes_receiver).collect()),
            )
            .collect()
        }
        CompletionPlace::Pragma => {
            let builtin =
                PRAGMAS.iter().map(|&(name, description)| Suggestion::Pragma { name, description });
            builtin.chain(symbols(in_scope().into_iter().filter(may_be_pragma).collect())).collect()
        }
        CompletionPlace::Type => {
            let is_type =
                |it: &Declaration| it.kind().is_type() || it.kind() == K::GenericParameter;
            let (types, mut others): (Vec<_>, Vec<_>) = in_scope().into_iter().partition(is_type);
            others.retain(|it| {
                matches!(it.kind(), K::Const | K::EnumMember | K::Module) || it.name() == "typeof"
            });
            symbols(types).chain(keywords(starts_type)).chain(symbols(others)).collect()
        }
        CompletionPlace::Name => {
            let in_scope = in_scope();
            let mut all = labels(resolver, file, &tree, start, &in_scope);
            let (own, imported): (Vec<_>, Vec<_>) =
                in_scope.into_iter().partition(|it| it.source().path() == file.source().path());
            all.extend(symbols(own));
            if starts_statement(&tree, start) {
                all.extend(keywords(|kind| {
                    !is_infix(kind) && !matches!(kind, T::End | T::Interface)
                }));
                all.extend(SNIPPETS.iter().map(|&(label, description, body)| {
                    Suggestion::Snippet { label, description, body }
                }));
            } else {
                all.extend(keywords(|kind| is_infix(kind) || starts_value(kind)));
            }
            all.extend(symbols(imported));
            all
        }
    }
}

/// Operators and setters are not called by their names.
fn is_word(declaration: &Declaration) -> bool {
    let name = declaration.name();
    is_plain_name(name) || is_keyword(name) && !declaration.kind().is_routine()
}

fn keywords(wanted: impl Fn(T) -> bool) -> impl Iterator<Item = Suggestion> {
    KEYWORDS
        .iter()
        .filter(move |(_, kind)| wanted(*kind))
        .map(|(word, _)| Suggestion::Keyword(word))
}

fn is_infix(keyword: T) -> bool {
    use T::*;
    matches!(keyword, And | Or | Xor | Div | Mod | Shl | Shr | In | Notin | Is | Isnot | As)
}

fn starts_value(keyword: T) -> bool {
    use T::*;
    matches!(
        keyword,
        Addr | Block | Case | Cast | Do | Elif | Else | If | Nil | Not | Of | Proc | Try | When
    )
}

fn starts_type(keyword: T) -> bool {
    use T::*;
    matches!(
        keyword,
        Concept | Distinct | Enum | Iterator | Object | Out | Proc | Ptr | Ref | Tuple | Var
    )
}

fn starts_statement(tree: &Tree, offset: TextSize) -> bool {
    tree.token_before(offset).is_none_or(|previous| {
        let gap = &tree.text()[TextRange::new(previous.range().end().min(offset), offset)];
        let owner = tree.covering(previous.range()).kind();
        match previous.kind {
            T::Colon => owner != N::ColonPair,
            T::Equals => matches!(owner, N::Routine | N::Lambda),
            T::Semicolon => true,
            kind => gap.contains(['\n', '\r']) && kind != T::Comma && !kind.is_opener(),
        }
    })
}

/// A macro or template that takes a routine, or a template that is itself marked as a pragma.
fn may_be_pragma(declaration: &Declaration) -> bool {
    let takes_code =
        || declaration.parameters().last().is_some_and(|it| it.detail().ends_with("typed"));
    match declaration.kind() {
        K::Macro => takes_code(),
        K::Template => declaration.is_bodiless() && declaration.detail().contains("pragma"),
        _ => false,
    }
}

/// At the start of an argument: the fields or parameters that have not been given yet.
fn labels(
    resolver: &Resolver,
    file: &IndexedFile,
    tree: &Tree,
    offset: TextSize,
    in_scope: &[Declaration],
) -> Vec<Suggestion> {
    let Some((site, previous)) = tree.call_at(offset).zip(tree.token_before(offset)) else {
        return Vec::new();
    };
    let starts_argument = matches!(previous.kind, T::OpenParen | T::Comma)
        && tree.covering(previous.range()) == site.call;
    let callee = site.call.callee().filter(|_| starts_argument);
    let Some(callee) = callee.and_then(|name| resolver.resolve(file, name.range().start())) else {
        return Vec::new();
    };
    let pairs =
        site.call.arguments().filter(|it| matches!(it.kind(), N::ColonPair | N::EqualsPair));
    let given: Vec<_> = pairs
        .filter_map(|pair| pair.first_child())
        .filter(|it| it.range().start() != offset)
        .collect();
    let mut taken: Vec<_> = given.iter().map(|name| name.text().to_owned()).collect();
    let mut is_new = |label: &Declaration| {
        let is_new = !taken.iter().any(|name| same_identifier(name, label.name()));
        taken.extend(is_new.then(|| label.name().to_owned()));
        is_new
    };
    match callee.resolution.declarations() {
        [owner, ..] if owner.kind().is_type() => {
            resolver.fields(file, owner).into_iter().filter(is_new).map(Suggestion::Field).collect()
        }
        overloads => {
            let named = given.iter().filter(|it| it.range().start() < offset).count();
            let passed = site.argument.saturating_sub(named)
                + usize::from(resolver.has_receiver(file, site.callee));
            let takes_given = |routine: &&Declaration| {
                let has = |name: &Node| routine.parameters().any(|it| name.is_name(it.name()));
                routine.kind().is_routine() && given.iter().all(has)
            };
            // The index goes by the arguments so far, but more are to come.
            let is_sibling = |it: &&Declaration| {
                let is_beside = |first: &Declaration| {
                    first.name() == it.name() && first.source().path() == it.source().path()
                };
                overloads.first().is_some_and(is_beside) && !overloads.contains(it)
            };
            let siblings = in_scope.iter().filter(is_sibling);
            let mut fitting: Vec<_> =
                overloads.iter().chain(siblings).filter(takes_given).collect();
            if fitting.len() > MAX_OVERLOADS {
                fitting.retain(|it| callee.resolution.proven() == Some(it));
            }
            let parameters = fitting.into_iter().flat_map(|it| it.parameters().skip(passed));
            parameters.filter(|it| is_new(it)).map(Suggestion::Argument).collect()
        }
    }
}

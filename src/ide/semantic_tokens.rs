//! Says what kind of thing each name is, which an editor's grammar cannot know.
//!
//! It goes by the likeliest declaration, without proof: a wrong colour is cheap, and a late one is
//! not. Keywords, literals, comments and operators are left to the grammar.

use crate::index::{DeclarationKind, IndexedFile, Occurrence, Resolver, Role};
use crate::syntax::ImportKind;
use crate::text::TextRange;

/// Never spans lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub class: TokenClass,
    pub is_declaration: bool,
    pub is_deprecated: bool,
    pub is_standard_library: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenClass {
    Symbol(DeclarationKind),
    Pragma,
}

/// The tokens that touch `range`, in order and without overlap.
pub fn semantic_tokens(
    resolver: &Resolver,
    file: &IndexedFile,
    range: TextRange,
) -> Vec<SemanticToken> {
    let library = resolver.root().library().map(|library| library.as_os_str().as_encoded_bytes());
    let all = file.occurrences();
    let from = &all[all.partition_point(|it| it.range().end() <= range.start())..];
    let touching = from.iter().take_while(|it| it.range().start() < range.end());
    // Both lists are in source order, which spares each declared name a search.
    let mut declared =
        file.declarations_from(from.first().map_or(range.end(), |it| it.range().start()));
    let names = touching.filter(|it| !it.is_operator() && !it.range().is_empty()).filter_map(
        |&occurrence| {
            let declaration = match occurrence.role {
                Role::Declaration => {
                    declared.find(|it| it.name_range().end() >= occurrence.range().end())
                }
                _ => resolver.guess(file, occurrence),
            };
            let class = match &declaration {
                Some(it) if occurrence.role != Role::Pragma => TokenClass::Symbol(it.kind()),
                _ => class_by_role(file, occurrence)?,
            };
            let path =
                declaration.as_ref().map(|it| it.source().path().as_os_str().as_encoded_bytes());
            // Of overloads, the guess may be the only one that is deprecated.
            let is_sure = occurrence.role == Role::Declaration
                || !occurrence.role.is_member()
                    && declaration.as_ref().is_some_and(|it| !it.kind().is_overloadable());
            Some(SemanticToken {
                is_declaration: occurrence.role == Role::Declaration,
                is_deprecated: is_sure && declaration.as_ref().is_some_and(|it| it.is_deprecated()),
                is_standard_library: path
                    .zip(library)
                    .is_some_and(|(path, library)| path.starts_with(library)),
                ..SemanticToken::new(occurrence.range(), class)
            })
        },
    );
    let imports = file.imports().iter().filter(|import| {
        let path = &file.source().as_str()[import.range];
        import.kind != ImportKind::Export
            && import.range.intersect(range).is_some()
            && !path.contains(['\n', '\r', '"'])
    });
    let modules =
        imports.map(|it| SemanticToken::new(it.range, TokenClass::Symbol(DeclarationKind::Module)));
    let mut tokens: Vec<_> = names.chain(modules).collect();
    tokens.sort_by_key(|token| token.range.start());
    tokens
}

/// For a name whose declaration is unknown.
fn class_by_role(file: &IndexedFile, occurrence: Occurrence) -> Option<TokenClass> {
    let is_capital = file.spelling(occurrence).starts_with(char::is_uppercase);
    Some(TokenClass::Symbol(match occurrence.role {
        Role::Pragma => return Some(TokenClass::Pragma),
        Role::NamedArgument => DeclarationKind::Parameter,
        Role::ConstructorField | Role::TupleField | Role::Member | Role::MemberWrite => {
            DeclarationKind::Field
        }
        Role::Call | Role::MemberCall if !is_capital => DeclarationKind::Proc,
        _ => return None,
    }))
}

impl SemanticToken {
    fn new(range: TextRange, class: TokenClass) -> SemanticToken {
        SemanticToken {
            range,
            class,
            is_declaration: false,
            is_deprecated: false,
            is_standard_library: false,
        }
    }
}

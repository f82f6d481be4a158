//! Go to the definition of a name's type, or of a routine's result.
//!
//! nimsuggest's own `type` crashes on many types, so the type's printed name is looked up instead.

use std::sync::Arc;

use super::meaning::{Meaning, Names, narrow};
use super::{Answer, Navigation, Snapshot, coverage, rendering};
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::suggest::Urgency;
use crate::syntax::{self, NodeKind, TokenKind};
use crate::text::{TextRange, TextSize, mentions};
use crate::vfs::Source;

pub fn type_definition(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<Navigation>>> {
    let found = types(&Names::new(snapshot, source), offset)?;
    Ok(found.map(|(origin, types)| Navigation::to(origin, types)))
}

/// The types that the name at `offset` is, or has.
pub fn types_at(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Declaration>>> {
    Ok(types(&Names::new(snapshot, source), offset)?.map(|(_, types)| types))
}

/// With the range of the name.
fn types(names: &Names, offset: TextSize) -> anyhow::Result<Answer<(TextRange, Vec<Declaration>)>> {
    let Answer { value, gap } = names.at(offset)?;
    let Some((origin, meaning)) =
        value.and_then(|(name, all)| Some((name, all.into_iter().next()?)))
    else {
        return Ok(Answer { value: (TextRange::empty(offset), Vec::new()), gap });
    };
    let written = meaning.declaration.as_ref().and_then(|declaration| {
        if declaration.kind().is_type() {
            return Some(declaration.clone());
        }
        if stands_for_code(declaration) {
            return types_named(names.resolver.program(), "NimNode").into_iter().next();
        }
        names.resolver.type_of(declaration)
    });
    let is_plain = meaning
        .declaration
        .as_ref()
        .is_some_and(|it| it.kind().is_type() || stands_for_code(it) || !it.detail().contains('['));
    let types = match written {
        Some(written) if is_plain || gap.is_some() => Answer { value: vec![written], gap },
        _ => {
            let inferred = inferred_types(names, origin, &meaning);
            Answer::or_guess(inferred, || Vec::from_iter(written))?
        }
    };
    Ok(types.map(|types| (origin, types)))
}

/// Inside a macro, a parameter is a syntax tree whatever type it is declared with.
fn stands_for_code(declaration: &Declaration) -> bool {
    let is_own = |owner: Declaration| {
        owner.kind() == DeclarationKind::Macro && owner.parameters().any(|it| it == *declaration)
    };
    declaration.parent().is_some_and(is_own) && !mentions(&declaration.detail(), "static")
}

/// For `seq[Item]` that is `Item`: containers from libraries count only if there is nothing else.
fn inferred_types(
    names: &Names,
    name: TextRange,
    meaning: &Meaning,
) -> anyhow::Result<Vec<Declaration>> {
    // The compiler says nothing inside a type section or generic code, where types are written out.
    let written = || Some(meaning.declaration.as_ref()?.detail().split_once(':')?.1.to_owned());
    let declared = meaning.declaration.as_ref().map(Declaration::kind);
    let is_written = matches!(declared, Some(DeclarationKind::Field | DeclarationKind::Parameter));
    let printed = names.type_of(name, meaning)?.or_else(|| written().filter(|_| is_written));
    let Some(printed) = printed else { return Ok(Vec::new()) };
    let is_routine =
        declared.or(meaning.symbol.as_ref().map(rendering::kind)).is_some_and(|it| it.is_routine());
    let tree = syntax::parse(&format!("var it: {printed}"));
    let mut types = tree.root().descendants().filter(|node| node.kind() == NodeKind::Type);
    let whole = types.next();
    let wanted = if is_routine {
        whole.and_then(|it| it.first_child()?.child(NodeKind::Type))
    } else {
        whole
    };
    let tokens = wanted.map_or_default(|node| node.tokens());

    let compiler = names.snapshot.compiler(names.file.source(), Urgency::Interactive);
    let files: Vec<_> = compiler.graph().sources().map(IndexedFile::new).collect();
    let mut found = Vec::new();
    for (index, token) in
        tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Name)
    {
        if tokens
            .get(index + 1)
            .is_some_and(|next| matches!(next.kind, TokenKind::Colon | TokenKind::Dot))
        {
            continue;
        }
        let module = match tokens[..index] {
            [.., module, dot] if dot.kind == TokenKind::Dot => Some(&tree.text()[module.range()]),
            _ => None,
        };
        let mut declarations = types_named(&files, &tree.text()[token.range()]);
        narrow(&mut declarations, |it| {
            let home =
                compiler.graph().module_of(it.source().path()).and_then(|path| path.file_stem());
            module.is_some_and(|module| home.is_some_and(|home| home == module))
        });
        if declarations.len() > 1 {
            let visible = names.resolver.names_in_scope(
                &IndexedFile::new(&meaning.location.source),
                meaning.location.range.end(),
            );
            let seen: Vec<_> =
                declarations.iter().filter(|it| visible.contains(it)).cloned().collect();
            narrow(&mut declarations, |it| {
                seen.iter().any(|seen| seen == it || names.resolver.are_twins(seen, it))
            });
            // A private type leaves its module in the header of something public.
            let is_let_out = |private: &Declaration| {
                let is_beside = |it: &&Declaration| it.source().path() == private.source().path();
                visible.iter().filter(is_beside).any(|it| mentions(&it.detail(), private.name()))
            };
            if seen.is_empty() {
                narrow(&mut declarations, is_let_out);
            }
        }
        if declarations.len() > 1 {
            narrow(&mut declarations, |it| {
                coverage::may_be_compiled(names.snapshot, &compiler, it.source().path())
            });
        }
        if declarations.len() > 1 {
            narrow(&mut declarations, |it| is_compiled(names, it));
        }
        declarations.retain(|it| !found.contains(it));
        found.extend(declarations);
    }

    let head = found.first().cloned();
    found.retain(|it| !names.snapshot.is_dependency(it.source().path()));
    Ok(if found.is_empty() { Vec::from_iter(head) } else { found })
}

/// False under a `when` that does not hold, and where the compiler cannot say.
fn is_compiled(names: &Names, declaration: &Declaration) -> bool {
    let compiler = names.snapshot.compiler(declaration.source(), Urgency::Interactive);
    let found = compiler.under(names.resolver.root().clone()).definitions(declaration.name_range());
    found.is_ok_and(|it| !it.is_empty())
}

fn types_named(files: &[IndexedFile], name: &str) -> Vec<Declaration> {
    files
        .iter()
        .flat_map(|file| file.declarations_named(name))
        .filter(|it| it.kind().is_type())
        .collect()
}

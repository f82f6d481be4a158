//! The reasons not to rename a symbol, whatever its new name.

use anyhow::bail;

use super::Refusal;
use super::spelling::kind_of_word;
use crate::ide::Snapshot;
use crate::ide::references::{Search, Subject};
use crate::index::{Declaration, DeclarationKind as K};
use crate::syntax::{Node, NodeKind as N, Tree};
use crate::text::same_identifier;
use crate::vfs::FileRange;

/// Without a name of their own, these take the Nim name for the foreign one.
const FOREIGN_PRAGMAS: [&str; 8] = [
    "importc",
    "exportc",
    "importcpp",
    "exportcpp",
    "importjs",
    "importobjc",
    "compilerproc",
    "nodecl",
];

const DEFINE_PRAGMAS: [&str; 4] = ["intdefine", "strdefine", "booldefine", "define"];

pub fn in_subject(snapshot: &Snapshot, subject: &Subject) -> Result<(), Refusal> {
    let name = &subject.name;
    let refuse = |reason: &str| Err(Refusal::at(&subject.origin, format!("`{name}` {reason}")));
    match subject.kind() {
        Some(K::Module) => return refuse("is a module: rename its file"),
        Some(K::Result) => return refuse("is declared by the language"),
        _ if kind_of_word(name).is_none() => return refuse("is an operator"),
        None if !same_identifier(subject.meaning.location.as_str(), name) => {
            return refuse("is made up by a macro");
        }
        _ => {}
    }
    let declared = subject.declarations.iter().map(Declaration::location);
    for place in declared.chain([subject.meaning.location.clone()]) {
        if snapshot.is_dependency(place.source.path()) {
            return Err(Refusal::at(&place, format!("`{name}` is declared outside the workspace")));
        }
    }
    // With a fallback in `system`, the program would still compile.
    if let Some(syntax) = subject.implicit_caller() {
        return refuse(&format!("is the name by which `{syntax}` calls it"));
    }
    if let Some(settable) = subject.declarations.iter().find(|it| names_define(it)) {
        let reason =
            format!("`{name}` is also its name in `-d:`: spell that out in its pragma first");
        return Err(Refusal::at(&settable.location(), reason));
    }
    if let Some(foreign) = subject.declarations.iter().find(|it| names_foreign_symbol(it)) {
        let reason = format!(
            "`{name}` is also its name in foreign code: spell that out in its pragma first"
        );
        return Err(Refusal::at(&foreign.location(), reason));
    }
    Ok(())
}

pub fn in_search(search: &Search) -> anyhow::Result<()> {
    let (subject, name) = (&search.subject, &search.subject.name);
    in_subject(search.names.snapshot, subject)?;
    if !subject.alternatives.iter().all(|it| subject.is(it)) {
        bail!(Refusal::at(
            &subject.origin,
            format!("`{name}` has several meanings here: start from a declaration")
        ));
    }
    if let Some(place) = search.foreign_uses.first() {
        bail!(Refusal::at(place, format!("`{name}` is used by code outside the workspace")));
    }
    if let Some(operator) =
        search.mentions.iter().find(|it| it.is_accepted() && it.occurrence.is_operator())
    {
        bail!(Refusal::at(&operator.location(), format!("`{name}` is used as an operator")));
    }
    if let Some(place) = in_emitted_code(search) {
        bail!(Refusal::at(&place, format!("`{name}` may be used in this string of foreign code")));
    }
    if let Some(mention) = search.undecided().first() {
        let reason = format!("cannot tell which `{name}` is meant in code that is not compiled");
        bail!(Refusal::at(&mention.location(), reason));
    }
    if let Some((mention, rival)) = search.shared_use()? {
        let reason = format!("in another instance, this `{name}` means `{}`", rival.signature());
        bail!(Refusal::at(&mention.location(), reason));
    }
    Ok(())
}

/// The constant would fall back to its default without a word.
fn names_define(declaration: &Declaration) -> bool {
    let is_define = |it: &Node| DEFINE_PRAGMAS.iter().any(|name| it.is_name(name));
    declaration.kind() == K::Const
        && pragmas_of(&declaration.source().tree(), declaration).iter().any(is_define)
}

fn pragmas_of<'t>(tree: &'t Tree, declaration: &Declaration) -> Vec<Node<'t>> {
    let around = tree.covering(declaration.name_range()).ancestors().take(2);
    let binding = around.filter(|it| it.kind() == N::Binding).last();
    let holders = binding.into_iter().chain(binding.and_then(Node::parent));
    let pragmas = holders.flat_map(Node::children).filter(|it| it.kind() == N::Pragma);
    pragmas.flat_map(Node::children).collect()
}

/// `nim check` would not notice the change, but the linker would.
fn names_foreign_symbol(declaration: &Declaration) -> bool {
    let can_be_foreign =
        matches!(declaration.kind(), K::Proc | K::Func | K::Var | K::Let | K::Field)
            || declaration.kind().is_type();
    if !can_be_foreign {
        return false;
    }
    let tree = declaration.source().tree();
    let statements = tree.root().descendants().filter(|it| it.kind() == N::Pragma);
    let statements = statements.take_while(|it| it.range().start() < declaration.range().start());
    let (mut pushed, mut own) = (Vec::new(), pragmas_of(&tree, declaration));
    let mut aliased = Vec::new();
    for pragma in statements {
        let Some(first) = pragma.first_child() else { continue };
        let keyword = if first.kind() == N::Name { Some(first) } else { first.first_child() };
        match keyword.map(Node::text) {
            Some("push") => pushed.push(pragma),
            Some("pop") => drop(pushed.pop()),
            Some("pragma")
                if first
                    .children()
                    .nth(1)
                    .is_some_and(|alias| own.iter().any(|it| it.is_name(alias.text()))) =>
            {
                aliased.extend(pragma.children());
            }
            _ => {}
        }
    }
    own.extend(aliased);
    let is_foreign = |item: &Node| {
        let name = if item.kind() == N::Name { Some(*item) } else { item.first_child() };
        name.is_some_and(|name| FOREIGN_PRAGMAS.iter().any(|it| name.is_name(it)))
    };
    let is_spelt_out = |item: &Node| {
        item.kind() == N::ColonPair
            && !item.text().contains("$1")
            && (is_foreign(item) || item.text().starts_with("extern"))
    };
    let is_inherited = match declaration.parent().filter(|_| declaration.kind() == K::Field) {
        Some(owner) => pragmas_of(&tree, &owner).iter().any(is_foreign),
        None => {
            declaration.is_top_level()
                && pushed.into_iter().flat_map(Node::descendants).any(|it| is_foreign(&it))
        }
    };
    (is_inherited || own.iter().any(is_foreign)) && !own.iter().any(is_spelt_out)
}

/// `emit` and `asm` take names in backticks, and leave those that they do not know as they are.
fn in_emitted_code(search: &Search) -> Option<FileRange> {
    let subject = &search.subject;
    let mut files: Vec<_> =
        search.mentions.iter().filter(|it| it.is_accepted()).map(|it| &it.file).collect();
    files.dedup_by_key(|file| file.source().path().to_owned());
    let owner = subject
        .meaning
        .declaration
        .as_ref()
        .filter(|it| it.kind() != K::Field)
        .and_then(Declaration::parent);
    files.into_iter().filter(|it| it.source().as_str().contains('`')).find_map(|file| {
        let tree = search.names.resolver.tree(file);
        let is_emit = |it: &Node| {
            it.kind() == N::Asm
                || it.kind() == N::ColonPair
                    && it.first_child().is_some_and(|it| it.is_name("emit"))
        };
        let is_in_scope =
            |it: &Node| owner.as_ref().is_none_or(|owner| owner.range().contains_range(it.range()));
        let emitted = tree
            .root()
            .descendants()
            .filter(is_emit)
            .filter(is_in_scope)
            .flat_map(Node::descendants);
        let mut strings = emitted.filter(|it| it.kind() == N::String);
        let names_it = |it: &Node| {
            it.text().split('`').skip(1).step_by(2).any(|it| same_identifier(it, &subject.name))
        };
        strings
            .find(names_it)
            .map(|it| FileRange { source: file.source().clone(), range: it.range() })
    })
}

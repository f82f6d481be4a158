//! What a macro or template turns into, and a routine with its ARC hooks written out.

use std::sync::Arc;

use anyhow::bail;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::meaning::{Meaning, Names};
use super::{Snapshot, Verdict};
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::process::Cancelled;
use crate::suggest::Urgency;
use crate::syntax::{Node, NodeKind, TokenKind, Tree};
use crate::text::{TextRange, TextSize};
use crate::tools;
use crate::vfs::{Revision, Source};

#[derive(Debug, Clone, PartialEq)]
pub struct Expansion {
    /// The call or routine that `text` stands for.
    pub range: TextRange,
    pub text: String,
}

/// A call, or a routine with a pragma, which may be a macro's.
#[derive(Clone, Copy)]
struct Site<'t> {
    name: Node<'t>,
    whole: Node<'t>,
}

/// By routine, with the state of the program that it was compiled in.
#[derive(Default)]
struct ArcExpansions(Mutex<FxHashMap<String, (Revision, Vec<String>)>>);

/// The innermost use of a macro or template around `offset`, expanded `level` times or fully. On a
/// routine's keyword or name, the routine with every such use in it.
pub fn expand_macro(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
    level: Option<u32>,
) -> anyhow::Result<Option<Expansion>> {
    let (tree, names) = (source.tree(), Names::new(snapshot, source));
    let header = routine_at(&tree, offset);
    for site in sites(&tree, offset).filter(|it| header.is_none_or(|routine| it.whole == routine)) {
        if is_expandable(&names, site)? {
            return expand(snapshot, source, site, level).map(Some);
        }
    }
    let Some(routine) = header else { return Ok(None) };
    let compiler = snapshot.compiler(source, Urgency::Interactive);
    let found = compiler.expansion(routine.range().start(), level)?;
    Ok(found.map(|it| Expansion { range: routine.range(), text: it.code.trim().to_owned() }))
}

/// The full expansion, if the name at `offset` is itself a use of a macro or template.
pub fn expand_name(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Option<Expansion>> {
    let tree = source.tree();
    match sites(&tree, offset).find(|site| site.name.range().contains_inclusive(offset)) {
        Some(site) if is_expandable(&Names::new(snapshot, source), site)? => {
            expand(snapshot, source, site, None).map(Some)
        }
        _ => Ok(None),
    }
}

/// The name of the innermost macro or template that is used on the line of `offset` and around it.
/// It asks no compiler, so overloads that are not all expandable are left out.
pub fn macro_at(snapshot: &Snapshot, source: &Arc<Source>, offset: TextSize) -> Option<TextRange> {
    let (tree, file) = (source.tree(), IndexedFile::new(source));
    let resolver = snapshot.resolver(source);
    let line = source.text().line_around(offset);
    let mut names = sites(&tree, offset).map(|site| site.name.range());
    names.find(|name| {
        let meant = || Some(resolver.resolve(&file, name.start())?.resolution);
        line.contains_range(*name)
            && meant().is_some_and(|it| {
                !it.declarations().is_empty() && it.declarations().iter().all(is_macro)
            })
    })
}

/// The routine that the name at `offset` means, with each overload that the program uses. This
/// compiles as a build does, so it runs the project's compile-time commands.
pub fn expand_arc(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Option<Expansion>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let Some((range, meanings)) = Names::new(snapshot, source).at(offset)?.value else {
        return Ok(None);
    };
    let mut declarations = meanings.iter().filter_map(|meaning| meaning.declaration.as_ref());
    let Some(routine) = declarations.find(|it| it.kind().is_routine() && !is_macro(it)) else {
        return Ok(None);
    };
    let root = workspace.root_of(files, source.path());
    let graph = workspace.graph(files, &root);
    let (name, revision) = (routine.name(), Verdict::revision(&root, &graph));
    let cache = source.derived(ArcExpansions::default);
    let known = cache.0.lock().get(name).filter(|(it, _)| *it == revision).cloned();
    let bodies = match known {
        Some((_, bodies)) => bodies,
        None => tools::expand_arc(snapshot.compilation(&root, &graph), name)?,
    };
    let text = bodies.join("\n\n");
    cache.0.lock().insert(name.to_owned(), (revision, bodies));
    Ok((!text.is_empty()).then_some(Expansion { range, text }))
}

/// The name of the routine with a body whose keyword or name is at `offset`.
pub fn routine_name_at(source: &Source, offset: TextSize) -> Option<TextRange> {
    let tree = source.tree();
    let routine = routine_at(&tree, offset).filter(|it| it.child(NodeKind::Block).is_some())?;
    let is_run = !matches!(routine.keyword(), TokenKind::Macro | TokenKind::Template);
    is_run.then_some(routine.first_child()?.first_child()?.range())
}

fn routine_at(tree: &Tree, offset: TextSize) -> Option<Node<'_>> {
    let routine = tree.node_at(offset).ancestors().find(|it| it.kind() == NodeKind::Routine)?;
    (offset <= routine.first_child()?.range().end()).then_some(routine)
}

/// Innermost first.
fn sites(tree: &Tree, offset: TextSize) -> impl Iterator<Item = Site<'_>> {
    tree.node_at(offset).ancestors().flat_map(|whole| {
        let is_routine = whole.kind() == NodeKind::Routine;
        let pragmas = whole.child(NodeKind::Pragma).filter(|_| is_routine);
        let pragmas = pragmas.into_iter().flat_map(Node::children);
        let pragmas =
            pragmas.filter_map(|it| it.descendants().find(|it| it.kind() == NodeKind::Name));
        // The head of `f(x): block` is no call of its own.
        let is_head = whole.parent().is_some_and(|parent| {
            parent.kind() == NodeKind::BlockCall && parent.first_child() == Some(whole)
        });
        let callee = whole.callee().filter(|_| !is_head);
        callee.into_iter().chain(pragmas).map(move |name| Site { name, whole })
    })
}

fn is_macro(declaration: &Declaration) -> bool {
    matches!(declaration.kind(), DeclarationKind::Macro | DeclarationKind::Template)
}

fn is_expandable(names: &Names, site: Site) -> anyhow::Result<bool> {
    let expands = |meaning: &Meaning| match (&meaning.declaration, &meaning.symbol) {
        (Some(declaration), _) => is_macro(declaration),
        (None, symbol) => {
            symbol.as_ref().is_some_and(|it| it.kind == "Macro" || it.kind == "Template")
        }
    };
    let meanings = names.at(site.name.range().start())?.value;
    Ok(meanings.is_some_and(|(_, meanings)| meanings.iter().any(expands)))
}

fn expand(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    site: Site,
    level: Option<u32>,
) -> anyhow::Result<Expansion> {
    let (Snapshot { files, workspace, .. }, range) = (snapshot, site.whole.range());
    let compiler = snapshot.compiler(source, Urgency::Interactive);
    match compiler.expansion(aim(site), level) {
        Ok(Some(found)) => return Ok(Expansion { range, text: found.code.trim().to_owned() }),
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(error) => log::info!("falling back to --expandMacro: {error:#}"),
        Ok(None) => {}
    }
    let (root, name) = (compiler.root(), site.name.text().trim_matches('`'));
    let graph = workspace.graph_covering(files, root, source.path());
    let mut found = tools::expand_macro(snapshot.compilation(root, &graph), name)?;
    found.retain(|(place, _)| {
        place.path == source.path() && range.contains(place.point.offset(source.text()))
    });
    // A nested use of the same macro lies further in.
    match found.into_iter().min_by_key(|(place, _)| place.point) {
        Some((_, text)) => Ok(Expansion { range, text }),
        None => bail!(
            "the compiler gives no expansion of `{name}` here: it has none for code that has errors \
             or is never compiled, and before Nim 2 none for templates"
        ),
    }
}

/// Where the compiler places the site: a routine at its keyword, and a call at its callee, which
/// for `a.f` and `f[T]` is at the punctuation.
fn aim(Site { name, whole }: Site) -> TextSize {
    if whole.kind() == NodeKind::Routine {
        return whole.range().start();
    }
    let is_callee = |it: &Node| matches!(it.kind(), NodeKind::Dot | NodeKind::Index);
    let callee = name.ancestors().skip(1).take_while(is_callee).last();
    let punctuation =
        callee.and_then(|it| whole.tree().token_after(it.first_child()?.range().end()));
    punctuation.map_or(name.range(), |token| token.range()).start()
}

//! Finds the symbol that someone without a cursor means: by its name, in a file or anywhere.

use std::sync::Arc;

use super::meaning::{Meaning, Names, narrow};
use super::{
    Answer, Snapshot, SymbolSearch, modules_named, outline, rendering, search_workspace_symbols,
};
use crate::index::{Declaration, DeclarationKind, IndexedFile};
use crate::syntax::ImportKind;
use crate::text::{TextRange, same_identifier};
use crate::vfs::{FileRange, Source};

pub struct FoundSymbol {
    /// A name that means this symbol: where to point the other features.
    pub cursor: FileRange,
    /// The declared name, or the code that generates it.
    pub location: FileRange,
    pub kind: DeclarationKind,
    pub declaration: Option<Declaration>,
}

/// `owner.name`, where the owner is a type or a module.
struct Query<'a> {
    owner: Option<&'a str>,
    name: &'a str,
}

/// The workspace's declarations of `name`, which may be `Type.field` or `module.name`. If it has
/// none, those of the libraries that it imports, or of the module that `name` names.
pub fn symbols_named(snapshot: &Snapshot, name: &str) -> anyhow::Result<Answer<Vec<FoundSymbol>>> {
    let Snapshot { files, workspace, cancel, .. } = snapshot;
    let query = Query::new(name);
    let search = SymbolSearch { is_fuzzy: false, limit: usize::MAX };
    let mut found = search_workspace_symbols(files, workspace, query.name, search, cancel)?;
    found.retain(|it| query.matches(it));
    let is_own = |it: &Declaration| !workspace.is_dependency(files, it.source().path());
    narrow(&mut found, is_own);
    if let Some(owner) = query.owner.filter(|_| found.is_empty()) {
        for module in modules_named(snapshot, owner) {
            let resolver = snapshot.resolver(&module);
            let exports = resolver.exports(&IndexedFile::new(&module)).into_iter();
            let named = exports.filter(|it| same_identifier(it.name(), query.name));
            found.extend(named.map(|it| resolver.body_of(it)));
        }
    }
    let gap = workspace.scan(files).limit.as_ref().map(|limit| anyhow::anyhow!("{limit}"));
    Ok(Answer { value: found.into_iter().map(FoundSymbol::from).collect(), gap })
}

/// What the outline of `source` has of that name, or else whatever the name means in its code.
pub fn symbols_in_file(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    name: &str,
) -> anyhow::Result<Answer<Vec<FoundSymbol>>> {
    let query = Query::new(name);
    let listed = outline(&IndexedFile::new(source)).into_iter().map(|item| item.declaration);
    let declared = listed.filter(|it| query.matches(it) && it.bodies_in_file().next().is_none());
    let declared: Vec<_> = declared.map(FoundSymbol::from).collect();
    if !declared.is_empty() {
        return Ok(Answer::complete(declared));
    }
    let mut used = symbols_at(snapshot, source, &spellings(source, name))?;
    let is_meant = |it: &FoundSymbol| it.declaration.as_ref().is_some_and(|it| query.matches(it));
    if query.owner.is_some() {
        narrow(&mut used.value, is_meant);
    }
    Ok(used)
}

/// What the names at these places mean, each symbol once.
pub fn symbols_at(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    places: &[TextRange],
) -> anyhow::Result<Answer<Vec<FoundSymbol>>> {
    let names = Names::new(snapshot, source);
    let mut found = Answer::complete(Vec::<FoundSymbol>::new());
    for place in places {
        let Answer { value, gap } = names.at(place.start())?;
        found.gap = found.gap.or(gap);
        let Some((range, meanings)) = value else { continue };
        let is_alone = meanings.len() == 1;
        for Meaning { location, declaration, symbol } in meanings {
            let here = FileRange { source: source.clone(), range };
            let symbol = match declaration.map(|it| names.resolver.body_of(it)) {
                Some(declaration) if is_alone => FoundSymbol { cursor: here, ..declaration.into() },
                Some(declaration) => declaration.into(),
                None => {
                    let kind = symbol.as_ref().map_or(DeclarationKind::Var, rendering::kind);
                    FoundSymbol { cursor: here, location, kind, declaration: None }
                }
            };
            if found.value.iter().all(|known| known.location != symbol.location) {
                found.value.push(symbol);
            }
        }
    }
    Ok(found)
}

/// Where the code of `source` spells `name`, or imports a module of that name, in source order.
pub fn spellings(source: &Arc<Source>, name: &str) -> Vec<TextRange> {
    let (file, query) = (IndexedFile::new(source), Query::new(name));
    let is_named = |path: &str| path == name || last_part(path) == name;
    let imports =
        file.imports().iter().filter(|it| it.kind != ImportKind::Export && is_named(&it.path));
    let names = file.occurrences_of(query.name).map(|occurrence| occurrence.range());
    let mut all: Vec<_> = imports.map(|import| import.range).chain(names).collect();
    all.sort_by_key(|range| range.start());
    all
}

impl FoundSymbol {
    pub fn name(&self) -> &str {
        self.declaration.as_ref().map_or(self.cursor.as_str().trim_matches('`'), Declaration::name)
    }
}

impl From<Declaration> for FoundSymbol {
    fn from(declaration: Declaration) -> FoundSymbol {
        let (location, kind) = (declaration.location(), declaration.kind());
        FoundSymbol { cursor: location.clone(), location, kind, declaration: Some(declaration) }
    }
}

impl<'a> Query<'a> {
    /// An operator may hold dots of its own, so the owner ends at the first dot after a word.
    fn new(text: &'a str) -> Query<'a> {
        let mut query = Query { owner: None, name: text.trim() };
        while let Some((owner, name)) = query.name.split_once('.')
            && owner.starts_with(char::is_alphabetic)
            && !name.is_empty()
        {
            query = Query { owner: Some(owner), name };
        }
        let is_starred = query.name.starts_with(char::is_alphabetic) || query.name.ends_with("`*");
        let name = if is_starred { query.name.trim_end_matches('*') } else { query.name };
        Query { name: name.trim_matches('`'), ..query }
    }

    fn matches(&self, declaration: &Declaration) -> bool {
        let is_owner = |owner: &str| {
            let owner = last_part(owner);
            let module = declaration.is_top_level().then(|| declaration.file().module());
            [declaration.parent(), module]
                .iter()
                .flatten()
                .any(|it| same_identifier(it.name(), owner))
        };
        let is_test = matches!(declaration.kind(), DeclarationKind::Suite | DeclarationKind::Test);
        !is_test
            && same_identifier(declaration.name(), self.name)
            && self.owner.is_none_or(is_owner)
    }
}

fn last_part(module_path: &str) -> &str {
    module_path.rsplit('/').next().unwrap_or(module_path)
}

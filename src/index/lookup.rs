//! Finds the declarations that a bare name can see, by Nim's rules of scope.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::file::{DeclarationId, FileIndex, Filter, Key, MODULE, RegionId, RegionKind};
use super::modules::{Imports, Provider};
use super::{Declaration, IndexedFile, Occurrence, Resolver};
use crate::syntax::{ImportKind, NodeKind};
use crate::text::{TextRange, TextSize};

/// A generated file may overload one name any number of times.
pub(super) const MAX_CANDIDATES: usize = 256;

/// A place where a name is, or could be, written.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub file: &'a IndexedFile,
    pub region: RegionId,
    pub offset: TextSize,
}

#[derive(Default)]
pub(super) struct Found {
    /// Nearest first.
    pub declarations: Vec<Declaration>,
    /// The last of them is sure to exist, and hides all that lie further out.
    pub is_closed: bool,
    /// Some are only visible if a template or macro leaves them where they are written.
    pub is_doubtful: bool,
}

/// A declaration that an import brings.
pub(super) struct Offer {
    /// An index into [`Imports::providers`].
    provider: usize,
    declaration: Declaration,
    presence: Presence,
}

/// Whether a declaration is compiled whenever a site is.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Presence {
    Sure,
    UnderWhen,
    InsideCall,
    /// In another branch of the same `when`.
    Never,
}

impl<'a> Site<'a> {
    pub fn of(file: &'a IndexedFile, occurrence: Occurrence) -> Site<'a> {
        Site { file, region: occurrence.region, offset: occurrence.range().start() }
    }

    /// Where a cursor is, also past the last token of a block.
    pub fn at(file: &'a IndexedFile, offset: TextSize) -> Site<'a> {
        if let Some(occurrence) = file.occurrence_at(offset) {
            return Site::of(file, occurrence);
        }
        let tree = file.source().tree();
        let node = tree.enclosing(offset).next().unwrap_or(tree.root());
        let mut range =
            if node.range().contains(offset) { TextRange::empty(offset) } else { node.range() };
        if node.kind() == NodeKind::Block {
            // With its colon, a block is larger than the only statement in it.
            range =
                tree.token_before(node.range().start()).map_or(range, |it| it.range().cover(range));
        }
        // Past the last token of `let a = `, the cursor is still before `a` exists.
        let mut statement = node.ancestors().take_while(|it| it.kind() != NodeKind::Block);
        let definition = statement.find(|it| it.kind() == NodeKind::Definition);
        let offset = definition.map_or(offset, |it| it.range().start());
        let index = &file.index;
        let started = index.regions.partition_point(|region| region.range.start() <= range.start());
        let mut outwards = index.outwards(started.saturating_sub(1) as u32);
        let is_around = |&id: &u32| {
            node.kind() != NodeKind::Module && index.region(id).range.contains_range(range)
        };
        Site { file, region: outwards.find(is_around).unwrap_or(MODULE), offset }
    }

    /// Innermost first, without the module's.
    fn local_scopes(self) -> impl Iterator<Item = RegionId> {
        let index = &self.file.index;
        index.outwards(self.region).filter(|&id| id != MODULE && index.region(id).kind.is_scope())
    }

    /// The nearest declaration in this file.
    pub fn nearest(self, key: Key) -> Option<Declaration> {
        let mut all =
            self.local_scopes().chain([MODULE]).flat_map(|scope| self.visible(key, scope));
        all.find(|(_, presence)| *presence != Presence::Never)
            .map(|(id, _)| self.file.declaration(id))
    }

    /// The declarations in one scope, latest first.
    fn visible(self, key: Key, scope: RegionId) -> impl Iterator<Item = (DeclarationId, Presence)> {
        let index = &self.file.index;
        let is_possible = index.region(scope).declares & key.bit() != 0;
        let all = if is_possible { index.declared(key, scope) } else { &[] };
        let earlier = &all[..all.partition_point(|&id| index.data(id).visible_from <= self.offset)];
        let latest = earlier.iter().rev().take(MAX_CANDIDATES);
        latest.map(move |&id| (id, presence(index, index.data(id).region, Some(self))))
    }

    pub fn is_in(self, wanted: impl Fn(RegionKind) -> bool) -> bool {
        self.file.index.outwards(self.region).any(|id| wanted(self.file.index.region(id).kind))
    }

    fn sees(self, provider: &Provider) -> bool {
        let within = provider.within.as_ref();
        within.is_none_or(|(file, scope)| {
            file.is(self.file) && file.index.encloses(*scope, self.region)
        })
    }
}

/// `site` is `None` for a place in another file.
pub(super) fn presence(index: &FileIndex, declared_in: RegionId, site: Option<Site>) -> Presence {
    let is_shared = |id| id == MODULE || site.is_some_and(|site| index.encloses(id, site.region));
    let mut presence = Presence::Sure;
    for id in index.outwards(declared_in).take_while(|&id| !is_shared(id)) {
        let own = match index.region(id).kind {
            RegionKind::WhenBranch { statement_end, .. } => {
                let is_sibling = site.is_some_and(|site| site.offset < statement_end);
                if is_sibling { Presence::Never } else { Presence::UnderWhen }
            }
            RegionKind::Call { .. } => Presence::InsideCall,
            _ => Presence::Sure,
        };
        if own > presence {
            presence = own;
        }
    }
    presence
}

impl Found {
    fn add(&mut self, declaration: Declaration, presence: Presence, is_call: bool) {
        if presence == Presence::Never || self.is_done() || self.declarations.contains(&declaration)
        {
            return;
        }
        // A call looks past a variable that cannot be called.
        self.is_closed =
            presence == Presence::Sure && !declaration.kind().is_overloadable() && !is_call;
        self.is_doubtful |= presence == Presence::InsideCall;
        self.declarations.push(declaration);
    }

    fn is_done(&self) -> bool {
        self.is_closed || self.declarations.len() >= MAX_CANDIDATES
    }

    pub fn add_imported(&mut self, imports: &Imports, site: Site, key: Key) {
        for Offer { provider, declaration, presence } in imports.offering(key).iter() {
            if site.sees(&imports.providers[*provider]) {
                self.add(declaration.clone(), *presence, true);
            }
        }
    }
}

impl Imports {
    /// A file uses one name many times, and each search goes through every imported module.
    fn offering(&self, key: Key) -> Rc<[Offer]> {
        self.offers.get(key, || {
            let mut offers = Vec::new();
            for (number, provider) in self.providers.iter().enumerate() {
                let shown = provider.module.declared(key).filter(|it| provider.shows(it));
                offers.extend(shown.take(MAX_CANDIDATES).map(|declaration| Offer {
                    provider: number,
                    presence: presence(&declaration.file.index, declaration.data().region, None),
                    declaration,
                }));
            }
            offers.into()
        })
    }
}

impl Resolver<'_> {
    /// Touches no other file if this one settles it.
    pub(super) fn lookup(&self, site: Site, key: Key, is_call: bool) -> Found {
        let mut found = Found::default();
        for scope in site.local_scopes().chain([MODULE]) {
            for (id, presence) in site.visible(key, scope) {
                found.add(site.file.declaration(id), presence, is_call);
                if found.is_done() {
                    return found;
                }
            }
        }
        let (module, place) = self.home_of(site.file);
        let own = place.map(|place| &module.units[place].position);
        for unit in module.units.iter().filter(|unit| !unit.file.is(site.file)) {
            let index = &unit.file.index;
            for &id in index.declared(key, MODULE).iter().rev().take(MAX_CANDIDATES) {
                let data = index.data(id);
                let declared = unit.position.iter().chain([&data.visible_from]);
                if own.is_none_or(|own| declared.le(own.iter().chain([&site.offset]))) {
                    let presence = match presence(index, data.region, None) {
                        Presence::Sure if unit.is_conditional => Presence::UnderWhen,
                        presence => presence,
                    };
                    found.add(unit.file.declaration(id), presence, is_call);
                }
            }
        }
        found.add_imported(&self.imports_of(&module), site, key);
        found
    }

    /// Everything that a bare name at `offset` could mean, nearest first: locals, the module's
    /// own, imports, `system`. Hidden declarations are left out; overloads are all there.
    pub fn names_in_scope(&self, file: &IndexedFile, offset: TextSize) -> Vec<Declaration> {
        let site = Site::at(file, offset);
        let index = &file.index;
        let is_visible = |declaration: &Declaration| {
            let data = declaration.data();
            (data.scope as usize) < index.regions.len()
                && index.encloses(data.scope, site.region)
                && data.visible_from <= site.offset
                && match presence(index, data.region, Some(site)) {
                    Presence::InsideCall => declaration.is_exported(),
                    presence => presence != Presence::Never,
                }
        };
        let mut all: Vec<_> = file.declarations().filter(is_visible).collect();
        all.sort_by_key(|declaration| {
            std::cmp::Reverse((declaration.data().scope, declaration.id))
        });

        let (module, _) = self.home_of(file);
        let others = module.units.iter().filter(|unit| !unit.file.is(file));
        all.extend(others.flat_map(|unit| top_level(&unit.file)));
        let imports = self.imports_of(&module);
        all.extend(
            imports.providers.iter().filter(|provider| site.sees(provider)).flat_map(Provider::all),
        );
        let mut hidden = drop_hidden(&mut all);
        let modules = imports.modules.iter().filter(|it| !it.is_renamed && hidden.insert(it.name));
        all.extend(modules.map(|named| named.file.module()));
        all
    }

    /// Tells, for a name and the file that declares it, whether a `from` or an `except` keeps
    /// that declaration from being seen at `offset`.
    pub fn withheld_at(
        &self,
        file: &IndexedFile,
        offset: TextSize,
    ) -> impl Fn(&str, &Path) -> bool {
        let (site, module) = (Site::at(file, offset), self.home_of(file).0);
        let narrowed =
            module.statements(ImportKind::Import).filter(|(_, it)| it.filter != Filter::default());
        let narrowed = narrowed.filter_map(|(importer, it)| self.imported_file(importer, it));
        let narrowed: Vec<_> = narrowed.map(|target| self.exports_of(&target)).collect();
        move |name, path| {
            let key = Key::new(name);
            let is_it = |it: &Declaration| it.source().path().as_os_str() == path.as_os_str();
            let mut providers = narrowed.iter().flat_map(|exports| &exports.providers);
            providers.any(|it| it.module.declared(key).any(|it| is_it(&it)))
                && !self.lookup(site, key, true).declarations.iter().any(is_it)
        }
    }

    /// What importing `module` brings.
    pub fn exports(&self, module: &IndexedFile) -> Vec<Declaration> {
        let mut all = self.exports_of(module).providers.iter().flat_map(Provider::all).collect();
        drop_hidden(&mut all);
        all
    }
}

impl Provider {
    fn all(&self) -> impl Iterator<Item = Declaration> {
        let declared = self.module.units.iter().flat_map(|unit| top_level(&unit.file));
        declared.filter(|declaration| self.shows(declaration))
    }
}

/// Keeps the first of each name, or of each signature. Returns the names that hide others.
fn drop_hidden(all: &mut Vec<Declaration>) -> FxHashSet<Key> {
    let (mut hiding, mut seen) = (FxHashSet::default(), FxHashSet::default());
    all.retain(|declaration| {
        let (key, data) = (declaration.key(), declaration.data());
        if !data.kind.is_overloadable() {
            return hiding.insert(key);
        }
        !hiding.contains(&key) && seen.insert((key, data.kind, data.parameters_hash))
    });
    hiding
}

fn top_level(file: &IndexedFile) -> impl Iterator<Item = Declaration> {
    let all = file.index.declarations.iter().zip(0..);
    all.filter(|(data, _)| data.scope == MODULE).map(|(_, id)| file.declaration(id))
}

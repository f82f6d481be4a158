//! The index of one version of one file: flat tables that point into its text.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declaration::{DeclarationData, NO_SCOPE};
use super::{Declaration, build};
use crate::syntax::ImportKind;
use crate::text::{TextRange, TextSize, significant_bytes};
use crate::vfs::Source;

/// A source together with its index. Cheap to clone.
#[derive(Clone)]
pub struct IndexedFile {
    source: Arc<Source>,
    pub(super) index: Arc<FileIndex>,
}

/// One place where a name or an operator is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Occurrence {
    start: TextSize,
    length: u16,
    pub role: Role,
    pub(super) form: Form,
    pub(super) name: NameId,
    pub(super) region: RegionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Name,
    Operator,
    /// A member of what the occurrence before it stands for.
    MemberOfName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Declaration,
    /// A value or a type.
    Use,
    /// The target of `=`.
    Write,
    /// `f` in `f(x)` and `f x`, or an operator.
    Call,
    /// `a` in `a.b`, which may be a module.
    Qualifier,
    /// `b` in `a.b`.
    Member,
    /// `b` in `a.b = c`.
    MemberWrite,
    /// `b` in `a.b(c)`.
    MemberCall,
    /// `x` in `f(x = 1)`.
    NamedArgument,
    /// `x` in `Point(x: 1)`.
    ConstructorField,
    /// `x` in the tuple `(x: 1)`.
    TupleField,
    /// `x` in `{.x.}`.
    Pragma,
    /// `x` in `defined(x)`, which is no symbol.
    Define,
    /// Listed after `from m import` or `except`.
    Imported,
    /// Listed after `export`.
    Exported,
}

/// One module that an `import`, `from`, `include` or `export` names.
#[derive(Debug)]
pub struct ImportedModule {
    pub kind: ImportKind,
    pub path: Box<str>,
    pub range: TextRange,
    pub(super) statement: TextRange,
    /// The alias, or else the last part of the path.
    pub(super) name: Key,
    pub(super) is_renamed: bool,
    /// The file's name, if no other path that this file imports could end in the same.
    pub(super) unique_stem: Option<Range<usize>>,
    /// With `{.all.}`, which shows private names too.
    pub is_all: bool,
    pub(super) filter: Filter,
    pub(super) region: RegionId,
}

/// Which of a module's names get through.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Filter {
    pub only: Option<Vec<Key>>,
    pub except: Vec<Key>,
}

/// A 64-bit hash that stands for a name in all its spellings, across files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
// Its tables pair it with 32-bit numbers, which would be padded otherwise.
#[repr(Rust, packed(4))]
pub(super) struct Key(u64);

/// Tells versions of files apart, for as long as they are held.
pub(super) type FileId = *const FileIndex;
pub(super) type NameId = u32;
pub(super) type RegionId = u32;
pub(super) type DeclarationId = u32;

/// Both the outermost region and the first declaration.
pub(super) const MODULE: u32 = 0;

#[derive(Default)]
pub(super) struct FileIndex {
    pub ids: FxHashMap<Key, NameId>,
    pub names: Vec<NameData>,
    /// In source order, like the three tables after it.
    pub occurrences: Vec<Occurrence>,
    pub declarations: Vec<DeclarationData>,
    pub regions: Vec<Region>,
    pub imports: Vec<ImportedModule>,
    /// Declarations by [`FileIndex::group`], then by name, then by where they become visible.
    pub grouped: Vec<DeclarationId>,
    /// Where each group starts in `grouped`, and where the last one ends.
    pub group_starts: Vec<u32>,
}

pub(super) struct NameData {
    pub key: Key,
    /// A template or macro of this file may declare it where it is called.
    pub is_generated: bool,
    /// It is handed to a top-level call, which may declare it, or listed after `mixin`.
    pub is_open: bool,
    /// The [`Role::bit`] of each of its occurrences.
    pub roles: u16,
}

/// A stretch of code that bears on what the names in it mean. Regions nest.
pub(super) struct Region {
    pub kind: RegionKind,
    pub range: TextRange,
    pub parent: RegionId,
    /// The nearest region, this one included, that is a scope.
    pub scope: RegionId,
    /// The last region inside this one.
    pub last: RegionId,
    /// For a scope, the [`Key::bit`] of each name that it declares, to rule most lookups out.
    pub declares: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RegionKind {
    Scope,
    /// The scope of a template's parameters and body.
    Template {
        is_dirty: bool,
    },
    /// The scope of code that is not compiled where it stands: an example, a concept, a pattern.
    Foreign,
    /// The scope of `quote do:`, where only names in backticks are the macro's own.
    Quote,
    WhenBranch {
        header_end: TextSize,
        statement_end: TextSize,
    },
    /// The arguments and blocks of a call.
    Call {
        callee: Option<TextSize>,
        has_block: bool,
        /// Without a receiver, with the blocks. `None` where that is not plain to see.
        arguments: Option<u8>,
    },
    /// A routine under a pragma that Nim does not define.
    Annotated {
        pragma: TextSize,
    },
    /// A pragma's arguments, where a word need not be a symbol.
    PragmaWords,
}

impl IndexedFile {
    /// Indexes this version of the file, unless that has been done.
    pub fn new(source: &Arc<Source>) -> IndexedFile {
        let index = source.derived(|| build::index(&source.tree()));
        IndexedFile { source: source.clone(), index }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The file itself as a symbol.
    pub fn module(&self) -> Declaration {
        self.declaration(MODULE)
    }

    /// In source order, locals included.
    pub fn declarations(&self) -> impl Iterator<Item = Declaration> {
        (MODULE + 1..self.index.declarations.len() as u32).map(|id| self.declaration(id))
    }

    /// In source order, from the first whose name starts at `offset` or later.
    pub fn declarations_from(&self, offset: TextSize) -> impl Iterator<Item = Declaration> {
        let all = &self.index.declarations;
        let first = 1 + all[1..].partition_point(|data| data.name_range.start() < offset);
        (first..all.len()).map(|id| self.declaration(id as u32))
    }

    /// The declaration whose own name touches `offset`.
    pub fn declaration_at(&self, offset: TextSize) -> Option<Declaration> {
        let all = &self.index.declarations[1..];
        let started = all.partition_point(|data| data.name_range.start() <= offset);
        let is_there = all[..started].last()?.name_range.end() >= offset;
        is_there.then(|| self.declaration(started as u32))
    }

    /// In source order. The code in `fmt` and `&` strings counts; module paths do not.
    pub fn occurrences(&self) -> &[Occurrence] {
        &self.index.occurrences
    }

    /// Every occurrence of `name`, in any spelling and whatever it means there.
    pub fn occurrences_of(&self, name: &str) -> impl Iterator<Item = Occurrence> + use<'_> {
        let id = self.index.ids.get(&Key::new(name)).copied();
        let all = if id.is_some() { self.occurrences() } else { &[] };
        all.iter().filter(move |occurrence| Some(occurrence.name) == id).copied()
    }

    /// Whether `name` occurs in one of `roles`, without a pass over the file.
    pub fn spells_as(&self, name: &str, roles: &[Role]) -> bool {
        let name = self.index.name(Key::new(name));
        name.is_some_and(|name| roles.iter().any(|role| name.roles & role.bit() != 0))
    }

    /// Whether `name` occurs at all.
    pub fn spells(&self, name: &str) -> bool {
        self.index.name(Key::new(name)).is_some_and(|name| name.roles != 0)
    }

    /// Those that start within `range`, without the code that a `quote` only generates.
    pub fn unquoted_occurrences_in(&self, range: TextRange) -> impl Iterator<Item = Occurrence> {
        let index = &self.index;
        let within = index.occurrences_before(range.start())..index.occurrences_before(range.end());
        let is_quote = |id| matches!(index.region(id).kind, RegionKind::Quote);
        let all = self.occurrences()[within].iter().copied();
        all.filter(move |it| !index.outwards(it.region).any(is_quote))
    }

    /// Under any `when`.
    pub fn top_level_declarations_named(
        &self,
        name: &str,
    ) -> impl Iterator<Item = Declaration> + use<'_> {
        self.declared(Key::new(name), MODULE)
    }

    /// In the order in which they become visible.
    pub(super) fn declared(
        &self,
        key: Key,
        scope: RegionId,
    ) -> impl Iterator<Item = Declaration> + use<'_> {
        self.index.declared(key, scope).iter().map(|&id| self.declaration(id))
    }

    /// The occurrence that touches `offset`. Between a name and an operator, the name wins.
    pub fn occurrence_at(&self, offset: TextSize) -> Option<Occurrence> {
        let started = self.occurrences().partition_point(|occurrence| occurrence.start <= offset);
        let nearest = self.occurrences()[..started].iter().rev().take(2);
        let touching = nearest.filter(|occurrence| occurrence.range().end() >= offset);
        touching.min_by_key(|occurrence| occurrence.is_operator()).copied()
    }

    pub fn imports(&self) -> &[ImportedModule] {
        &self.index.imports
    }

    /// The imported or included module whose path touches `offset`.
    pub fn import_at(&self, offset: TextSize) -> Option<&ImportedModule> {
        let mut imports = self.imports().iter().filter(|it| it.kind != ImportKind::Export);
        imports.find(|import| import.range.contains_inclusive(offset))
    }

    pub fn spelling(&self, occurrence: Occurrence) -> &str {
        &self.source.as_str()[occurrence.range()]
    }

    pub(super) fn declaration(&self, id: DeclarationId) -> Declaration {
        Declaration { file: self.clone(), id }
    }

    pub(super) fn id(&self) -> FileId {
        Arc::as_ptr(&self.index)
    }

    pub(super) fn is(&self, other: &IndexedFile) -> bool {
        Arc::ptr_eq(&self.index, &other.index)
            || self.source.path().as_os_str() == other.source.path().as_os_str()
    }
}

impl ImportedModule {
    /// Where in `path` the file's name is, without its extension.
    pub(super) fn stem(&self) -> Range<usize> {
        let start = self.path.rfind('/').map_or(0, |slash| slash + 1);
        start..self.path[start..].find('.').map_or(self.path.len(), |dot| start + dot)
    }
}

impl Occurrence {
    pub(super) fn new(range: TextRange, role: Role, name: NameId, region: RegionId) -> Occurrence {
        // A longer name is cut down to nothing, since a cut could split a character.
        let length = u16::try_from(u32::from(range.len())).unwrap_or(0);
        Occurrence { start: range.start(), length, role, form: Form::Name, name, region }
    }

    /// Whether it is written as an operator: `+` or `and`, but not `` `+` ``.
    pub fn is_operator(self) -> bool {
        self.form == Form::Operator
    }

    pub fn range(self) -> TextRange {
        TextRange::at(self.start, u32::from(self.length).into())
    }
}

impl Role {
    pub const LABELS: [Role; 3] = [Role::NamedArgument, Role::ConstructorField, Role::TupleField];

    pub fn is_label(self) -> bool {
        Role::LABELS.contains(&self)
    }

    pub(super) fn bit(self) -> u16 {
        1 << self as u16
    }

    pub fn is_member(self) -> bool {
        matches!(self, Role::Member | Role::MemberWrite | Role::MemberCall)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Role::Call | Role::MemberCall)
    }
}

impl Key {
    pub fn new(spelling: &str) -> Key {
        let mix = |state: u64, word: u64| {
            let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
            (product >> 64) as u64 ^ product as u64
        };
        let (state, word) =
            significant_bytes(spelling).fold((1 << 63, 0), |(state, word), byte| {
                let word: u64 = word << 8 | u64::from(byte);
                if word >> 56 == 0 { (state, word) } else { (mix(state, word), 0) }
            });
        Key(mix(state, word))
    }

    pub fn bit(self) -> u32 {
        1 << (self.0 >> 59)
    }
}

impl FileIndex {
    pub fn name(&self, key: Key) -> Option<&NameData> {
        Some(&self.names[*self.ids.get(&key)? as usize])
    }

    pub fn key(&self, name: NameId) -> Key {
        self.names[name as usize].key
    }

    pub fn data(&self, id: DeclarationId) -> &DeclarationData {
        &self.declarations[id as usize]
    }

    pub fn region(&self, id: RegionId) -> &Region {
        &self.regions[id as usize]
    }

    /// Those of that name in that scope, in the order in which they become visible.
    pub fn declared(&self, key: Key, scope: RegionId) -> &[DeclarationId] {
        let Some(&name) = self.ids.get(&key) else { return &[] };
        let group = self.group(name, scope);
        let [start, end] = [group, group + 1].map(|it| self.group_starts[it] as usize);
        let all = &self.grouped[start..end];
        if matches!(scope, MODULE | NO_SCOPE) {
            return all;
        }
        let from = &all[all.partition_point(|&id| self.data(id).name < name)..];
        &from[..from.partition_point(|&id| self.data(id).name == name)]
    }

    /// Locals go by scope and the rest by name, so that no search grows with the file.
    pub fn group(&self, name: NameId, scope: RegionId) -> usize {
        match scope {
            MODULE => 2 * name as usize,
            NO_SCOPE => 2 * name as usize + 1,
            _ => 2 * self.names.len() + scope as usize,
        }
    }

    /// `region` and those around it, out to the module.
    pub fn outwards(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        std::iter::successors(Some(region), |&id| (id != MODULE).then(|| self.region(id).parent))
    }

    pub fn encloses(&self, outer: RegionId, inner: RegionId) -> bool {
        outer <= inner && inner <= self.region(outer).last
    }

    /// The position in `occurrences` of the first that starts at `offset` or later.
    pub fn occurrences_before(&self, offset: TextSize) -> usize {
        self.occurrences.partition_point(|occurrence| occurrence.start < offset)
    }

    pub fn occurrences_in(&self, region: RegionId) -> impl Iterator<Item = &Occurrence> {
        let range = self.region(region).range;
        self.occurrences[self.occurrences_before(range.start())..]
            .iter()
            .take_while(move |it| it.start < range.end())
    }

    pub fn occurrence_from(&self, offset: TextSize) -> Option<Occurrence> {
        self.occurrences.get(self.occurrences_before(offset)).copied()
    }
}

impl RegionKind {
    /// Whether what is written in it appears somewhere else.
    pub fn generates_code(self) -> bool {
        matches!(self, Self::Template { .. } | Self::Quote)
    }

    pub fn is_scope(self) -> bool {
        matches!(self, Self::Scope | Self::Template { .. } | Self::Foreign | Self::Quote)
    }
}

impl Filter {
    pub fn admits(&self, key: Key) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&key)) && !self.except.contains(&key)
    }

    /// What gets through both, unless that is nothing.
    pub fn and(&self, other: &Filter) -> Option<Filter> {
        let Some(listed) = self.only.as_ref().or(other.only.as_ref()) else {
            let mut except = [&self.except[..], &other.except].concat();
            except.sort_unstable();
            except.dedup();
            return Some(Filter { only: None, except });
        };
        // Searching the list for its own names would be quadratic, and some have hundreds.
        let is_admitted = |key: &Key| {
            let is_in_both =
                self.only.is_none() || other.only.as_ref().is_none_or(|it| it.contains(key));
            is_in_both && !self.except.contains(key) && !other.except.contains(key)
        };
        let only: Vec<_> = listed.iter().copied().filter(is_admitted).collect();
        (!only.is_empty()).then(|| Filter { only: Some(only), except: Vec::new() })
    }
}

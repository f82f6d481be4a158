//! Decides whether the only declaration in sight is sure to be the one that the compiler picks.
//!
//! What syntax cannot see is the work of templates and macros. So a name stays unproven inside a
//! macro's untyped arguments, after a call that may have declared it, and wherever some template
//! or macro of the program may add an overload of it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::declaration::{ANNOTATED, BINDS_ARGUMENT, DeclarationData, NO_SCOPE, TAKES_UNTYPED};
use super::file::{Key, MODULE, RegionId, RegionKind};
use super::lookup::{Found, Presence, Site, presence};
use super::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Resolver, Role};
use crate::syntax::ImportKind;
use crate::text::TextSize;

/// The standard library's macros that compile their arguments as they are, where they are.
const TRANSPARENT_MACROS: [(&str, &str); 4] =
    [("unittest", "check"), ("unittest", "expect"), ("unittest2", "check"), ("sugar", "collect")];

/// What calling a name may do to the names around the call.
#[derive(Clone, Default)]
pub(super) struct Expansion {
    /// Its overloads that are templates or macros.
    expanders: Vec<Declaration>,
    /// See [`Resolver::files_expanded_by`].
    reach: OnceCell<Option<Vec<IndexedFile>>>,
    /// It has no other overloads.
    is_certain: bool,
    takes_untyped: bool,
    binds_argument: bool,
    /// It may do anything with its arguments.
    is_opaque: bool,
}

impl Resolver<'_> {
    pub(super) fn is_proven(
        &self,
        file: &IndexedFile,
        occurrence: Occurrence,
        found: &Found,
    ) -> bool {
        let [declaration] = &found.declarations[..] else { return false };
        let site = Site::of(file, occurrence);
        let declared_in = declaration.file.is(file).then(|| declaration.data().region);
        if declared_in.is_some_and(|region| is_substituted(file, region, declaration)) {
            return true;
        }
        !found.is_doubtful
            && !declaration.has(ANNOTATED)
            && !self.is_bound_by_parameter(site, declaration)
            && file.index.region(MODULE).kind == RegionKind::Scope
            && !self.is_rebound_around(site, occurrence, declared_in)
            && !self.is_rebound_before(site, occurrence, declared_in.map(|_| declaration))
            && (found.is_closed && declared_in.is_some()
                || self.has_no_hidden_rival(site, occurrence, declaration))
    }

    /// The routine that a call must mean because no other in the program takes that many arguments.
    /// The whole program counts since generic code sees the routines and fields of its users too.
    pub(super) fn only_fitting(
        &self,
        file: &IndexedFile,
        call: Occurrence,
        visible: &[Declaration],
    ) -> Option<Declaration> {
        let count = argument_count(file, call)?;
        let mut fitting = visible.iter().filter(|it| it.accepts(count));
        let only = fitting
            .next()
            .filter(|it| it.kind().is_routine() && it.is_top_level() && fitting.next().is_none())?;
        let rivals = [only.key(), Key::new("."), Key::new(".()")];
        let has_rival = |file: &IndexedFile| {
            let ids = rivals
                .iter()
                .flat_map(|&key| [MODULE, NO_SCOPE].map(|scope| file.index.declared(key, scope)))
                .flatten();
            ids.map(|&id| file.declaration(id)).any(|it| {
                it != *only && !it.announces(only) && (it.accepts(count) || it.key() != only.key())
            })
        };
        let found = Found { declarations: vec![only.clone()], ..Found::default() };
        (!self.program().iter().any(has_rival) && self.is_proven(file, call, &found))
            .then(|| only.clone())
    }

    /// In `proc f(a: Number, b: Number)`, the first use of a type class declares a generic
    /// parameter of its name, and the later ones mean that.
    fn is_bound_by_parameter(&self, site: Site, declaration: &Declaration) -> bool {
        if !declaration.kind().is_type() {
            return false;
        }
        let (file, index) = (site.file, &site.file.index);
        let binds = |parameter: &DeclarationData| {
            let written = parameter.typed_by.and_then(|offset| index.occurrence_from(offset));
            written.is_some_and(|it| {
                index.key(it.name) == declaration.key()
                    && it.range().end() < site.offset
                    && !file.source().as_str()[it.range().end().into()..].starts_with('[')
            })
        };
        let has_parameter = |scope: RegionId| {
            let start = index.region(scope).range.start();
            let first = index.declarations.partition_point(|it| it.name_range.start() < start);
            let own = index.declarations[first..].iter().skip_while(|it| it.kind.is_routine());
            own.take_while(|it| matches!(it.kind, K::Parameter | K::GenericParameter)).any(binds)
        };
        let is_class = |it: Declaration| {
            let detail = &it.source().as_str()[it.data().detail];
            let is_choice =
                detail.contains('|') || detail.contains(" or ") || detail.contains("not ");
            it.kind() == K::Concept || it.kind() == K::Type && is_choice
        };
        let mut scopes = index
            .outwards(site.region)
            .filter(|&id| id != MODULE && index.region(id).kind.is_scope());
        scopes.any(has_parameter)
            && (declaration.source().as_str()[declaration.data().detail].starts_with('[')
                || self.lineage(declaration).any(is_class))
    }

    /// Looks at the regions that hold the name but not its declaration.
    fn is_rebound_around(
        &self,
        site: Site,
        occurrence: Occurrence,
        declared_in: Option<RegionId>,
    ) -> bool {
        let (file, index) = (site.file, &site.file.index);
        let key = index.key(occurrence.name);
        let is_quoted = file.spelling(occurrence).starts_with('`');
        index.outwards(site.region).any(|id| {
            let holds_both = declared_in.is_some_and(|region| index.encloses(id, region));
            match index.region(id).kind {
                RegionKind::Annotated { pragma } if pragma != site.offset => {
                    let expansion = self.expansion(file, Some(pragma));
                    let is_expanded = expansion.is_opaque || expansion.takes_untyped;
                    is_expanded && (key == Key::new("result") || expansion.generates(key))
                }
                _ if holds_both => false,
                RegionKind::Foreign | RegionKind::PragmaWords => true,
                RegionKind::Quote => !is_quoted,
                RegionKind::Template { is_dirty } => is_dirty,
                RegionKind::Call { callee, has_block, .. } if callee != Some(site.offset) => {
                    let expansion = self.expansion(file, callee);
                    let is_passed = || {
                        index
                            .occurrences_in(id)
                            .any(|it| it.name == occurrence.name && it.region == id)
                    };
                    expansion.is_opaque
                        || expansion.expanders.is_empty() && has_block
                        || expansion.binds_argument && is_passed()
                        || expansion.takes_untyped && self.may_inject(&expansion, key)
                }
                _ => false,
            }
        })
    }

    /// Looks at the calls and includes between the declaration and the name, in scopes still open.
    fn is_rebound_before(
        &self,
        site: Site,
        occurrence: Occurrence,
        own: Option<&Declaration>,
    ) -> bool {
        let (file, index) = (site.file, &site.file.index);
        let key = index.key(occurrence.name);
        let hides = own.filter(|declaration| !declaration.kind().is_overloadable());
        let from = hides.map_or(TextSize::new(0), |declaration| declaration.data().visible_from);
        // In its own scope, a second declaration would be an error. A parameter may be shadowed.
        let settled = hides.filter(|it| it.kind() != K::Parameter && it.kind() != K::LoopVariable);
        let settled = settled.map(|declaration| declaration.data().scope);
        let is_open =
            |scope: RegionId| Some(scope) != settled && index.encloses(scope, site.region);

        let mut includes = index.imports.iter().filter(|import| import.kind == ImportKind::Include);
        let is_inner = |scope: RegionId| scope != MODULE && is_open(scope);
        if includes.any(|include| is_inner(index.region(include.region).scope)) {
            return true;
        }
        let outermost = hides.map_or(MODULE, |declaration| declaration.data().scope);
        let around = index.outwards(site.region).take_while(|&id| id >= outermost);
        around.filter(|&id| index.region(id).kind.is_scope() && is_open(id)).any(|scope| {
            let find = || self.rebinders_in(file, scope, occurrence).into();
            let calls = self.rebinders.get((file.id(), key, scope), find);
            let first = calls.partition_point(|&id| index.region(id).range.start() < from);
            let mut earlier = calls[first..]
                .iter()
                .take_while(|&&id| index.region(id).range.start() <= site.offset);
            earlier.any(|&id| !index.encloses(id, site.region))
        })
    }

    /// The calls in `scope` itself that may declare the name of `occurrence` there.
    fn rebinders_in(
        &self,
        file: &IndexedFile,
        scope: RegionId,
        occurrence: Occurrence,
    ) -> Vec<RegionId> {
        let index = &file.index;
        let key = index.key(occurrence.name);
        let (mut id, mut found) = (scope + 1, Vec::new());
        while id <= index.region(scope).last {
            let region = index.region(id);
            if let RegionKind::Call { callee, has_block, .. } = region.kind {
                let expansion = self.expansion(file, callee);
                let is_passed = || {
                    let mut same = index.occurrences_in(id).filter(|it| it.name == occurrence.name);
                    same.any(|it| expansion.is_opaque || it.region == id)
                };
                if (expansion.is_opaque || expansion.binds_argument) && is_passed()
                    || key != Key::new("result") && !has_block && self.may_inject(&expansion, key)
                    || has_block && expansion.generates(key)
                {
                    found.push(id);
                }
            }
            id = if region.kind.is_scope() { region.last + 1 } else { id + 1 };
        }
        found
    }

    /// Whether the name can mean nothing but what the index finds for it.
    pub(super) fn has_no_hidden_meaning(&self, file: &IndexedFile, occurrence: Occurrence) -> bool {
        let (site, key) = (Site::of(file, occurrence), file.index.key(occurrence.name));
        let (module, place) = self.home_of(file);
        let is_open = |file: &IndexedFile| leaves_open(file, key);
        let has_dot_operator = |file: &IndexedFile| {
            [".", ".()", ".="]
                .iter()
                .any(|it| !file.index.declared(Key::new(it), MODULE).is_empty())
        };
        let found = self.lookup(site, key, occurrence.role != Role::Use);
        place.is_some()
            && !found.is_doubtful
            && !found
                .declarations
                .iter()
                .any(|it| it.has(ANNOTATED) || self.is_bound_by_parameter(site, it))
            && file.index.region(MODULE).kind == RegionKind::Scope
            && !self.imports_of(&module).is_incomplete
            && !self.is_generated_anywhere(key)
            && !self.opened.get(key, || self.program().iter().any(is_open))
            && !self.is_rebound_around(site, occurrence, None)
            && if occurrence.role.is_member() {
                !self
                    .imports_of(&module)
                    .providers
                    .iter()
                    .any(|it| has_dot_operator(&it.module.units[0].file))
            } else {
                !self.is_rebound_before(site, occurrence, None)
            }
    }

    /// Whether some tuple constructor has the name as a label, and so declares a field.
    pub(super) fn is_label(&self, key: Key) -> bool {
        self.labels.get(key, || {
            let mut names = self.program().iter().filter_map(|file| file.index.name(key));
            names.any(|name| name.roles & Role::TupleField.bit() != 0)
        })
    }

    /// Whether some template or macro may declare `name` in its caller.
    pub fn may_be_generated(&self, name: &str) -> bool {
        self.is_generated_anywhere(Key::new(name))
    }

    /// Whether some template or macro may declare `name` in its caller, or expect the caller to.
    pub fn is_exchanged_with_macros(&self, name: &str) -> bool {
        let has_free = |file: &IndexedFile| {
            file.occurrences_of(name).any(|it| self.is_free_in_template(file, it))
        };
        self.may_be_generated(name) || self.program().iter().any(has_free)
    }

    /// Whether it is a name in a template or `quote` that only its caller may give a meaning.
    pub fn is_free_in_template(&self, file: &IndexedFile, occurrence: Occurrence) -> bool {
        let (site, index) = (Site::of(file, occurrence), &file.index);
        matches!(occurrence.role, Role::Use | Role::Write | Role::Call | Role::Qualifier)
            && site.is_in(RegionKind::generates_code)
            && site.nearest(index.key(occurrence.name)).is_none_or(|it| it.is_top_level())
    }

    fn may_inject(&self, expansion: &Expansion, key: Key) -> bool {
        // A template may leave the declaring to another one, in any file.
        let may_delegate = || {
            let reach =
                expansion.reach.get_or_init(|| self.files_expanded_by(&expansion.expanders));
            reach.as_ref().is_none_or(|files| files.iter().any(|file| generates(file, key)))
        };
        expansion.generates(key)
            || expansion.is_certain && self.is_generated_anywhere(key) && may_delegate()
    }

    /// For a declaration that does not hide the others of its name, or is in another file.
    fn has_no_hidden_rival(
        &self,
        site: Site,
        occurrence: Occurrence,
        declaration: &Declaration,
    ) -> bool {
        let (key, count) = (declaration.key(), argument_count(site.file, occurrence));
        let (module, place) = self.home_of(site.file);
        let imports = self.imports_of(&module);
        let is_harmless = |other: &Declaration| {
            other == declaration
                || other.announces(declaration)
                || count.is_some_and(|count| !other.accepts(count))
        };
        if place.is_none()
            || imports.is_incomplete
            || !module.declared(key).all(|it| is_harmless(&it))
        {
            return false;
        }
        let is_sure =
            presence(&declaration.file.index, declaration.data().region, None) == Presence::Sure;
        if is_sure && !declaration.kind().is_overloadable() && module.units.len() == 1 {
            return true;
        }
        let modules = imports.providers.iter().map(|provider| &provider.module).chain([&module]);
        let mut files = modules.flat_map(|module| &module.units).map(|unit| &unit.file);
        let is_open = |file: &IndexedFile| leaves_open(file, key);
        !(self.is_generated_anywhere(key)
            || declaration.kind().is_overloadable() && files.any(is_open))
    }

    pub(super) fn is_generated_anywhere(&self, key: Key) -> bool {
        self.generated.get(key, || self.program().iter().any(|file| generates(file, key)))
    }

    fn expansion(&self, file: &IndexedFile, callee: Option<TextSize>) -> Rc<Expansion> {
        let Some(callee) = callee.and_then(|offset| file.index.occurrence_from(offset)) else {
            return Default::default();
        };
        let (site, key) = (Site::of(file, callee), file.index.key(callee.name));
        // Calls that see the same nearest declaration in this file see the same others too.
        let memo = (file.id(), key, callee.role, site.nearest(key).map(|nearest| nearest.id));
        self.expansions.get(memo, || Rc::new(self.expansion_of(site, key, callee.role)))
    }

    fn expansion_of(&self, site: Site, key: Key, role: Role) -> Expansion {
        let overloads = self.lookup(site, key, role != Role::Use).declarations;
        let is_unknown = overloads.is_empty()
            && (role == Role::Pragma || self.imports_of(&self.home_of(site.file).0).is_incomplete);
        let expands = |it: &&Declaration| matches!(it.kind(), K::Template | K::Macro);
        let mut expansion = Expansion { is_opaque: is_unknown, ..Expansion::default() };
        expansion.is_certain = !overloads.is_empty() && overloads.iter().all(|it| expands(&it));
        for overload in overloads.iter().filter(expands) {
            let takes_untyped = overload.has(TAKES_UNTYPED);
            let is_transparent =
                TRANSPARENT_MACROS.contains(&(overload.file.module().name(), overload.name()));
            expansion.takes_untyped |= takes_untyped;
            expansion.binds_argument |= takes_untyped && overload.has(BINDS_ARGUMENT);
            expansion.is_opaque |= takes_untyped && overload.kind() == K::Macro && !is_transparent;
            expansion.expanders.push(overload.clone());
        }
        expansion
    }
}

impl Expansion {
    fn generates(&self, key: Key) -> bool {
        self.expanders.iter().any(|it| generates(&it.file, key))
    }
}

/// How many arguments the call of `callee` has, receiver included. In a template, one argument may
/// stand for several; in a block, a macro may add some.
fn argument_count(file: &IndexedFile, callee: Occurrence) -> Option<u8> {
    let may_change = |kind| {
        matches!(
            kind,
            RegionKind::Template { .. }
                | RegionKind::Quote
                | RegionKind::Call { has_block: true, .. }
        )
    };
    if !callee.role.is_call() || Site::of(file, callee).is_in(may_change) {
        return None;
    }
    let regions = &file.index.regions;
    let next =
        regions.get(regions.partition_point(|it| it.range.start() < callee.range().end()))?;
    let RegionKind::Call { callee: Some(start), arguments, .. } = next.kind else { return None };
    arguments
        .filter(|_| start == callee.range().start())?
        .checked_add(callee.role.is_member().into())
}

fn leaves_open(file: &IndexedFile, key: Key) -> bool {
    file.index.name(key).is_some_and(|name| name.is_open)
}

fn generates(file: &IndexedFile, key: Key) -> bool {
    file.index.name(key).is_some_and(|name| name.is_generated)
}

/// A template's parameter is replaced before anything else can get at its name.
fn is_substituted(file: &IndexedFile, region: RegionId, declaration: &Declaration) -> bool {
    matches!(file.index.region(region).kind, RegionKind::Template { .. })
        && matches!(declaration.kind(), K::Parameter | K::GenericParameter)
}

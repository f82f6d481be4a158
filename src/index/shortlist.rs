//! Narrows a name's candidates by the shape of its call and the types that the source spells out.
//!
//! A candidate is dropped only if it cannot fit, so this also decides names in code that no
//! compiler will see: under a false `when`, in an unused generic, in an example.

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::file::{Key, MODULE, RegionKind};
use super::lookup::{MAX_CANDIDATES, Site};
use super::members::{own_fields, receiver};
use super::shapes::{Shapes, asks_for_type};
use super::twins::tuple_labels;
use super::{
    Declaration, DeclarationKind as K, IndexedFile, Occurrence, Resolution, Resolver, Role,
};
use crate::syntax::{Node, NodeKind as N, Tree};

#[derive(Debug)]
pub struct Shortlist {
    /// Likeliest first.
    pub declarations: Vec<Declaration>,
    /// If the code compiles, the compiler picks one of them: no macro can have added another.
    pub is_complete: bool,
}

/// The work on one name, with whatever it has to follow.
pub(super) struct Narrowing<'a> {
    pub resolver: &'a Resolver<'a>,
    /// Cleared when a name that was followed may have a meaning that the index cannot see.
    pub is_sure: Cell<bool>,
}

/// A call as written. A receiver is its first argument.
struct Call<'t> {
    /// Up to the first label.
    leading: Vec<Node<'t>>,
    /// Each with the type of its value.
    labels: Vec<(Key, Option<Shapes>)>,
    /// `None` if an argument may stand for several.
    count: Option<u8>,
    /// Its result is compared, kept or dropped, which that of an iterator cannot be.
    is_value: bool,
}

impl Shortlist {
    /// The one meaning that the name can have.
    pub fn certain(&self) -> Option<&Declaration> {
        self.declarations.first().filter(|_| self.is_complete && self.declarations.len() == 1)
    }
}

impl Resolver<'_> {
    pub fn shortlist(&self, file: &IndexedFile, occurrence: Occurrence) -> Shortlist {
        self.narrow(file, occurrence, self.resolve_occurrence(file, occurrence))
    }

    /// The same for someone who has resolved `occurrence` already.
    pub fn narrow(
        &self,
        file: &IndexedFile,
        occurrence: Occurrence,
        resolution: Resolution,
    ) -> Shortlist {
        let all = match resolution {
            Resolution::Proven(only) => {
                return Shortlist { declarations: vec![only], is_complete: true };
            }
            Resolution::Candidates(all) => all,
            Resolution::Unknown => Vec::new(),
        };
        let narrowing = Narrowing { resolver: self, is_sure: Cell::new(true) };
        let is_cut = all.len() >= MAX_CANDIDATES;
        let narrowed = match occurrence.role {
            Role::NamedArgument | Role::ConstructorField => narrowing.label(file, occurrence, &all),
            Role::TupleField => narrowing.tuple_field(file, occurrence, &all),
            _ => narrowing.symbol(file, occurrence, &all),
        };
        // Code that someone has written fits something, so the narrowing has missed a trick.
        if narrowed.is_empty() && !occurrence.role.is_label() {
            return Shortlist { declarations: all, is_complete: false };
        }
        let is_complete = !is_cut && !narrowed.is_empty() && narrowing.is_sure.get();
        Shortlist { declarations: narrowed, is_complete }
    }

    /// Those of `all`, the candidates for `callee`, that take `receiver` and any further arguments.
    /// `None` where the compiler could list others, or fewer.
    pub fn overloads(
        &self,
        file: &IndexedFile,
        callee: Occurrence,
        receiver: Option<Node>,
        all: &[Declaration],
    ) -> Option<Vec<Declaration>> {
        let narrowing = Narrowing { resolver: self, is_sure: Cell::new(true) };
        let given = receiver.and_then(|it| narrowing.shapes_of(file, it));
        let takes = |it: &&Declaration| match (&given, it.parameters().next()) {
            (Some(given), _) if it.kind() == K::Field => given.has_field(it),
            (Some(given), Some(first)) => narrowing.may_take(&first, given),
            (_, None) if it.kind().is_routine() => receiver.is_none(),
            _ => true,
        };
        let fitting: Vec<_> = all.iter().filter(takes).cloned().collect();
        // Numbers and sequences are told apart only by the compiler.
        let is_exact = |routine: &Declaration| {
            let wanted = routine.parameters().next().and_then(|it| narrowing.shapes_of_value(&it));
            [&given, &wanted].iter().all(|it| it.as_ref().is_some_and(|it| it.types().count() > 0))
        };
        let is_plain = |it: &Declaration| it.kind().is_routine() && !it.is_type_inferred();
        let is_known = (1..MAX_CANDIDATES).contains(&all.len())
            && fitting.iter().all(is_plain)
            && (fitting.len() == 1 || !fitting.is_empty() && fitting.iter().all(is_exact));
        (is_known && narrowing.is_sure.get() && self.has_no_hidden_meaning(file, callee))
            .then_some(fitting)
    }

    /// A closed file does not keep its tree, so the request does.
    pub fn tree(&self, file: &IndexedFile) -> Arc<Tree> {
        self.trees.get(file.id(), || file.source().tree())
    }
}

impl Narrowing<'_> {
    pub fn meanings(&self, file: &IndexedFile, name: Occurrence) -> Option<Vec<Declaration>> {
        let found = self.resolver.step(|| Some(self.resolver.shortlist(file, name)))?;
        self.doubt_unless(found.is_complete || found.declarations.is_empty());
        // A macro such as `async` gives `result` another type.
        let is_retyped = |it: &Declaration| !found.is_complete && it.kind() == K::Result;
        let is_unknown = found.declarations.is_empty() || found.declarations.iter().any(is_retyped);
        (!is_unknown).then_some(found.declarations)
    }

    fn doubt_unless(&self, is_sure: bool) {
        self.is_sure.set(self.is_sure.get() && is_sure);
    }

    fn symbol(
        &self,
        file: &IndexedFile,
        name: Occurrence,
        all: &[Declaration],
    ) -> Vec<Declaration> {
        let resolver = self.resolver;
        self.doubt_unless(resolver.has_no_hidden_meaning(file, name));
        let tree = resolver.tree(file);
        let Some(call) = self.call(file, &tree, name) else {
            // Passed as a value, a routine may be any overload that the user of a generic sees.
            self.doubt_unless(!all.iter().any(|it| it.kind().is_overloadable()));
            self.doubt_unless(!name.role.is_member() && !name.role.is_call());
            return all.to_vec();
        };
        let arguments: Vec<_> = call.leading.iter().map(|&it| self.shapes_of(file, it)).collect();
        let owner = arguments.first().and_then(Option::as_ref).filter(|_| name.role.is_member());
        // `T.name` may also be an enum's member or a field's type, but the latter only serves as a type.
        let is_of_type = owner.is_some_and(Shapes::is_type);
        self.doubt_unless(!is_of_type);
        let is_type_wanted =
            |it: Node| it.kind() == N::Type || it.callee().is_some() && asks_for_type(it);
        let owner = owner.filter(|_| {
            !is_of_type || !tree.covering(name.range()).ancestors().any(is_type_wanted)
        });
        let is_value = |it: &Declaration| self.shapes_of_value(it).is_some();
        let fits = |it: &Declaration| match it.kind() {
            K::Field => {
                owner.is_none_or(|owner| owner.has_field(it))
                    && !(name.role.is_call() && is_value(it))
            }
            K::Var | K::Let | K::Const | K::Parameter | K::Result => !is_value(it),
            K::EnumMember => name.role.is_member(),
            kind if kind.is_routine() => self.fits(it, &call, &arguments),
            _ => true,
        };
        let mut fitting: Vec<_> = all.iter().filter(|it| fits(it)).cloned().collect();
        // A routine under an unknown pragma fits any call, but few pragmas change the parameters.
        fitting.sort_by_cached_key(|it| {
            let is_open =
                it.kind().is_routine() && it.accepts(u8::MAX) && name.role != Role::MemberWrite;
            // A template that spells its own name mostly hands on to an overload.
            let is_recursion = it.kind() == K::Template
                && it.file.is(file)
                && it.range().contains_range(name.range());
            // Such an overload often exists only to report that no other fits.
            let takes_anything = it.kind() == K::Template
                && it.parameters().next().is_some_and(|first| first.detail().ends_with(" typed"));
            is_recursion
                || takes_anything
                || is_open && call.count.is_some_and(|count| !it.is_written_to_take(count.into()))
        });
        let has_own_field = owner.is_some_and(|owner| owner.always_has_one_of(&fitting));
        if has_own_field && !name.role.is_call() {
            fitting.retain(|it| it.kind() == K::Field);
            return fitting;
        }
        let key = file.index.key(name.name);
        if name.role == Role::MemberWrite {
            fitting.retain(|it| !matches!(it.kind(), K::Proc | K::Func) || returns_var(it));
            let setter = Key::new(&format!("{}=", file.spelling(name).trim_matches('`')));
            let call = Call { count: Some(2), ..call };
            let setters = resolver.routines(Site::of(file, name), setter).into_iter();
            fitting.extend(setters.filter(|it| self.fits(it, &call, &arguments)));
            self.doubt_unless(!resolver.is_generated_anywhere(setter));
        } else {
            // Generic code sees the overloads of its users too.
            let everywhere = resolver.program().iter().flat_map(|file| file.declared(key, MODULE));
            let seen: FxHashSet<_> = all.iter().map(|it| (it.file.id(), it.id)).collect();
            let mut unseen = everywhere
                .filter(|it| it.kind().is_routine() && !seen.contains(&(it.file.id(), it.id)));
            let is_forward =
                |it: &Declaration| it.is_bodiless() && all.iter().any(|body| it.announces(body));
            let is_rival = |it: Declaration| !is_forward(&it) && fits(&it);
            self.doubt_unless(!(self.is_sure.get() && unseen.any(is_rival)));
        }
        self.doubt_unless(owner.is_some() || !name.role.is_member() || !resolver.is_label(key));
        fitting
    }

    fn fits(&self, routine: &Declaration, call: &Call, arguments: &[Option<Shapes>]) -> bool {
        if call.count.is_some_and(|count| !routine.accepts(count)) {
            return false;
        }
        if call.is_value
            && routine.kind() == K::Iterator
            && !routine.signature().contains("closure")
        {
            return false;
        }
        if routine.accepts(u8::MAX) {
            return true;
        }
        let takes = |(parameter, given): (Declaration, &Option<Shapes>)| {
            given.as_ref().is_none_or(|given| self.may_take(&parameter, given))
        };
        let named = |label: Key| routine.parameters().find(|it| it.key() == label);
        call.labels.iter().all(|(label, given)| named(*label).is_some_and(|it| takes((it, given))))
            && routine.parameters().zip(arguments).all(takes)
    }

    /// The call of `name`. `x.name` counts as one.
    fn call<'t>(&self, file: &IndexedFile, tree: &'t Tree, name: Occurrence) -> Option<Call<'t>> {
        let node = Some(tree.covering(name.range())).filter(|it| it.range() == name.range())?;
        let parent = node.parent()?;
        let mut written = Vec::new();
        if name.role.is_member() {
            let owners = receiver(file, name).map(|it| self.resolver.resolve_occurrence(file, it));
            let owners = owners.as_ref().map_or_default(Resolution::declarations);
            match owners.iter().filter(|it| it.kind() == K::Module).count() {
                0 => written.push(parent.first_child()?),
                modules if modules == owners.len() && name.role.is_call() => {}
                _ => return None,
            }
        }
        let (mut blocks, mut whole) = (0, parent);
        if name.is_operator() {
            matches!(parent.kind(), N::Infix | N::Prefix).then_some(())?;
            written.extend(parent.children().filter(|it| it.range() != name.range()));
        } else if name.role.is_call() {
            let target = if name.role.is_member() { parent } else { node };
            let is_call = |it: &Node| it.callee().is_some_and(|it| it.range() == name.range());
            let call = target.ancestors().skip(1).take_while(is_call).last()?;
            whole = call;
            written.extend(call.arguments());
            blocks = if call.kind() == N::BlockCall { call.children().count() - 1 } else { 0 };
        } else if !name.role.is_member() {
            return None;
        }
        let is_spread = |argument: &Node| {
            let passed = file.occurrence_at(argument.range().start());
            let passed = passed.filter(|it| it.range() == argument.range());
            let passed = passed.and_then(|it| Site::of(file, it).nearest(file.index.key(it.name)));
            passed.is_some_and(|it| it.kind() == K::Parameter && it.is_variadic())
        };
        let is_label = |it: &Node| it.kind() == N::EqualsPair;
        let labels = written.iter().filter(|it| is_label(it)).filter_map(|it| it.first_child());
        let labels = labels.filter(|it| is_label_of(file, *it, Role::NamedArgument));
        let value = |label: Node| self.shapes_of(file, label.next_sibling()?);
        Some(Call {
            labels: labels.map(|it| (Key::new(it.text()), value(it))).collect(),
            count: u8::try_from(written.len() + blocks)
                .ok()
                .filter(|_| !written.iter().any(is_spread)),
            is_value: whole.parent().is_some_and(takes_value),
            leading: written.iter().copied().take_while(|it| !is_label(it)).collect(),
        })
    }

    /// `x` in `f(x = 1)` or `T(x: 1)`.
    fn label(
        &self,
        file: &IndexedFile,
        label: Occurrence,
        all: &[Declaration],
    ) -> Vec<Declaration> {
        let key = file.index.key(label.name);
        let callee = file.callee_of(label);
        if label.role == Role::NamedArgument {
            let callees = callee.and_then(|it| self.meanings(file, it)).unwrap_or_default();
            // A macro may pass its labels on, and a variable has those of its type.
            self.doubt_unless(
                callees.iter().all(|it| it.kind().is_routine() && it.kind() != K::Macro),
            );
            return callees
                .iter()
                .flat_map(Declaration::parameters)
                .filter(|it| it.key() == key)
                .collect();
        }
        if let Some(built) = callee.and_then(|it| self.shapes_built_by(file, it)) {
            return built.types().flat_map(own_fields).filter(|it| it.key() == key).collect();
        }
        self.doubt_unless(false);
        let index = &file.index;
        let siblings = index.occurrences_in(label.region);
        let siblings = siblings.filter(|it| it.region == label.region && it.role == label.role);
        let siblings: Vec<_> = siblings.map(|it| index.key(it.name)).collect();
        let has_them_all = |field: &&Declaration| {
            let Some(owner) = field.parent().filter(|it| it.kind() == K::Object) else {
                return false;
            };
            let own: Vec<_> = own_fields(&owner).map(|it| it.key()).collect();
            // What is built may be an heir, or have a base.
            owner.typed_by().is_some() || siblings.iter().all(|it| own.contains(it))
        };
        let fitting: Vec<_> = all.iter().filter(has_them_all).cloned().collect();
        if fitting.is_empty() { all.to_vec() } else { fitting }
    }

    /// A tuple is the same type as any other with the same labels.
    fn tuple_field(
        &self,
        file: &IndexedFile,
        label: Occurrence,
        all: &[Declaration],
    ) -> Vec<Declaration> {
        let own = tuple_labels(&self.resolver.tree(file), label.range());
        let is_alike =
            |it: &&Declaration| tuple_labels(&self.resolver.tree(&it.file), it.name_range()) == own;
        let is_in_macro = |kind| matches!(kind, RegionKind::Quote | RegionKind::PragmaWords);
        self.doubt_unless(!Site::of(file, label).is_in(is_in_macro));
        all.iter().filter(|_| own.is_some()).filter(is_alike).cloned().collect()
    }
}

fn takes_value(outer: Node) -> bool {
    match outer.kind() {
        N::Infix => outer.child(N::Operator).is_some_and(|it| matches!(it.text(), "==" | "!=")),
        N::Value => outer.parent().is_some_and(|it| it.kind() == N::Definition),
        kind => matches!(kind, N::Assign | N::Return | N::Discard),
    }
}

/// In a template, a label may be one of its parameters instead.
fn is_label_of(file: &IndexedFile, name: Node, role: Role) -> bool {
    file.occurrence_at(name.range().start()).is_some_and(|it| it.role == role)
}

fn returns_var(routine: &Declaration) -> bool {
    routine.detail().rsplit_once("):").is_some_and(|(_, result)| result.trim().starts_with("var "))
}

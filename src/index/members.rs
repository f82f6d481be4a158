//! Names that belong to something else: members, constructor fields and named arguments.
//!
//! Types are followed only where they are written out: in a declaration, a constructor or the
//! signature of a routine that has no overloads. Everything else is the compiler's to infer.

use super::declaration::NO_SCOPE;
use super::file::{Form, Key, RegionKind};
use super::lookup::{Found, MAX_CANDIDATES, Presence, Site, presence};
use super::{
    Declaration, DeclarationKind as K, IndexedFile, Occurrence, Resolution, Resolver, Role,
};
use crate::syntax::{Node, NodeKind as N};
use crate::text::{TextSize, mentions};

/// How many aliases, bases and initial values are followed for one answer.
const MAX_STEPS: u32 = 24;

impl Resolver<'_> {
    pub(super) fn member(&self, file: &IndexedFile, occurrence: Occurrence) -> Resolution {
        let (site, key) = (Site::of(file, occurrence), file.index.key(occurrence.name));
        let owner = receiver(file, occurrence)
            .map(|it| (it, self.step(|| Some(self.resolve_occurrence(file, it)))));
        if let Some((receiver, Some(owner))) = &owner {
            if let Some(module) = owner.declarations().iter().find(|it| it.kind() == K::Module) {
                let found = self.qualified(site, module, key);
                let is_alone = owner.declarations().len() == 1;
                if is_alone || !found.declarations.is_empty() {
                    return self.exported(found, module, key, owner.proven().is_some());
                }
            }
            let members = owner.proven().map(|it| self.members_named(*receiver, it, key));
            if let Some(members) = members.filter(|it| !it.is_empty()) {
                if let [member] = &members[..]
                    && !occurrence.role.is_call()
                    && is_unconditional(member)
                    && self.is_accessible(file, member)
                    && !site.is_in(|kind| matches!(kind, RegionKind::Quote | RegionKind::Foreign))
                {
                    return Resolution::Proven(member.clone());
                }
                return fields_or_routines(occurrence.role, members, self.routines(site, key));
            }
        }
        let (fields, routines) =
            (self.fields_named(file, key).collect::<Vec<_>>(), self.routines(site, key));
        if let Some(only) = self.only_fitting(file, occurrence, &routines) {
            return Resolution::Proven(only);
        }
        fields_or_routines(occurrence.role, fields, routines)
    }

    /// What `module.name` can mean.
    pub(super) fn qualified(&self, site: Site, module: &Declaration, key: Key) -> Found {
        let mut found = Found::default();
        let home = self.home_of(site.file).0;
        if home.units[0].file.is(&module.file) {
            found.declarations.extend(home.declared(key).take(MAX_CANDIDATES));
        } else {
            found.add_imported(&self.exports_of(&module.file), site, key);
        }
        self.merge_forwards(&mut found);
        found
    }

    pub(super) fn exported(
        &self,
        found: Found,
        module: &Declaration,
        key: Key,
        is_sure: bool,
    ) -> Resolution {
        let is_sure = is_sure && !found.is_doubtful && !self.exports_of(&module.file).is_incomplete;
        match &found.declarations[..] {
            [only] if is_sure && !self.is_generated_anywhere(key) => {
                Resolution::Proven(only.clone())
            }
            _ => Resolution::among(found.declarations),
        }
    }

    /// What `x.name` can call.
    pub(super) fn routines(&self, site: Site, key: Key) -> Vec<Declaration> {
        let mut found = self.lookup(site, key, true);
        self.merge_forwards(&mut found);
        found.declarations.retain(|declaration| declaration.kind().is_callable());
        found.declarations
    }

    /// The fields of that name in the whole program, this file's first.
    pub(super) fn fields_named<'s>(
        &'s self,
        file: &'s IndexedFile,
        key: Key,
    ) -> impl Iterator<Item = Declaration> + 's {
        let files = [file].into_iter().chain(self.program().iter().filter(|other| !other.is(file)));
        let named = files.flat_map(move |it| it.declared(key, NO_SCOPE));
        let fields = named.filter(|it| it.kind() == K::Field && self.is_accessible(file, it));
        fields.take(MAX_CANDIDATES)
    }

    /// `x` in `Point(x: 1)` or in `draw(x = 1)`.
    pub(super) fn label(&self, file: &IndexedFile, occurrence: Occurrence) -> Resolution {
        let key = file.index.key(occurrence.name);
        let callee = file.callee_of(occurrence);
        let callee = callee.and_then(|it| self.step(|| Some(self.resolve_occurrence(file, it))));
        let callee = callee.unwrap_or(Resolution::Unknown);
        let find = |owner: &Declaration| match occurrence.role {
            Role::NamedArgument => owner.parameters().filter(|it| it.key() == key).collect(),
            _ => self.fields_of(owner, key),
        };
        let found: Vec<_> = callee.declarations().iter().flat_map(find).collect();
        match (&callee, &found[..]) {
            (Resolution::Proven(_), [only]) if is_unconditional(only) => {
                Resolution::Proven(only.clone())
            }
            (_, []) if occurrence.role != Role::NamedArgument => {
                Resolution::among(self.fields_named(file, key).collect())
            }
            _ => Resolution::among(found),
        }
    }

    /// What can follow `receiver` and a dot, if its meaning or its type is known: a module's
    /// exports, an enum's members, or fields and then the routines that name the type first.
    pub fn members(&self, file: &IndexedFile, receiver: Occurrence) -> Option<Vec<Declaration>> {
        let resolution = self.resolve_occurrence(file, receiver);
        let owner = resolution.declarations().first()?;
        match owner.kind() {
            K::Module => return Some(self.exports(&owner.file)),
            K::Enum => return Some(owner.children().collect()),
            _ => {}
        }
        let own_type = self.type_through(receiver, owner)?;
        let lineage: Vec<_> = self.lineage(&own_type).collect();
        let fits = |routine: &Declaration| {
            let written = routine.parameters().next().map_or_default(|first| first.detail());
            lineage.iter().any(|it| mentions(&written, it.name()))
        };
        let in_scope = self.names_in_scope(file, receiver.range().start());
        let routines = in_scope.into_iter().filter(|it| it.kind().is_routine() && fits(it));
        Some(self.fields(file, &own_type).into_iter().chain(routines).collect())
    }

    /// Whether a call of `callee` passes `x` in `x.f` as its first argument, as it does unless `x` is
    /// a module.
    pub fn has_receiver(&self, file: &IndexedFile, callee: Node) -> bool {
        let callee = if callee.kind() == N::Index { callee.first_child() } else { Some(callee) };
        let receiver = callee.filter(|it| it.kind() == N::Dot).and_then(Node::first_child);
        receiver
            .is_some_and(|it| it.kind() != N::Name || !self.is_module_at(file, it.range().start()))
    }

    /// Whether `member` is a label of the tuple that its receiver was declared with.
    pub fn is_label_of_receiver(&self, file: &IndexedFile, member: Occurrence) -> bool {
        let owner = receiver(file, member).map(|it| self.resolve_occurrence(file, it));
        let Some(owner) = owner.as_ref().and_then(Resolution::proven) else { return false };
        let tree = self.tree(&owner.file);
        let definition = tree.covering(owner.name_range()).ancestors().nth(2);
        let value =
            definition.filter(|_| owner.is_type_inferred()).and_then(|it| it.inside(N::Value));
        let pairs = value.filter(|it| it.kind() == N::Tuple).into_iter().flat_map(Node::children);
        let mut labels = pairs.filter(|it| it.kind() == N::ColonPair).filter_map(Node::first_child);
        labels.any(|it| it.is_name(file.spelling(member)))
    }

    /// Whether the name that touches `offset` is likeliest to be a module.
    pub fn is_module_at(&self, file: &IndexedFile, offset: TextSize) -> bool {
        let meant = file.occurrence_at(offset).and_then(|name| self.guess(file, name));
        meant.is_some_and(|it| it.kind() == K::Module)
    }

    /// The fields of an object type that `file` may name: its own, then those of its bases.
    pub fn fields(&self, file: &IndexedFile, owner: &Declaration) -> Vec<Declaration> {
        let lineage: Vec<_> = self.lineage(owner).collect();
        let fields = lineage.iter().flat_map(own_fields);
        fields.filter(|field| self.is_accessible(file, field)).collect()
    }

    /// The type of a variable, parameter, field or routine's result, where the source settles it.
    pub fn type_of(&self, declaration: &Declaration) -> Option<Declaration> {
        let (file, offset) = (&declaration.file, declaration.data().typed_by?);
        let (occurrence, next) = self.proven_at(file, offset)?;
        self.step(|| self.type_through(occurrence, &next))
    }

    /// The type of the expression that ends in `occurrence`, which means `declaration`.
    fn type_through(
        &self,
        occurrence: Occurrence,
        declaration: &Declaration,
    ) -> Option<Declaration> {
        match declaration.kind() {
            kind if kind.is_type() => Some(declaration.clone()),
            K::Proc | K::Func | K::Method if occurrence.role.is_call() => self.type_of(declaration),
            K::Var | K::Let | K::Const | K::Parameter | K::Field | K::Result
                if !occurrence.role.is_call() =>
            {
                self.type_of(declaration)
            }
            _ => None,
        }
    }

    fn members_named(
        &self,
        receiver: Occurrence,
        owner: &Declaration,
        key: Key,
    ) -> Vec<Declaration> {
        if owner.kind() == K::Enum {
            return owner.children().filter(|member| member.key() == key).collect();
        }
        self.type_through(receiver, owner).map_or_default(|it| self.fields_of(&it, key))
    }

    /// Several where each branch of a `when` declares its own.
    fn fields_of(&self, owner: &Declaration, key: Key) -> Vec<Declaration> {
        let mut found = Vec::new();
        let fields = self.lineage(owner).flat_map(|owner| own_fields(&owner));
        for field in fields.filter(|field| field.key() == key) {
            if is_unconditional(found.push_mut(field)) {
                break;
            }
        }
        found
    }

    /// A type, then what it aliases or inherits from.
    pub(super) fn lineage(&self, owner: &Declaration) -> impl Iterator<Item = Declaration> {
        let mut current: Option<Declaration> = None;
        let mut first = Some(owner.clone());
        let types = std::iter::from_fn(move || {
            let next = first.take().or_else(|| {
                let previous = current.take()?;
                Some(self.proven_at(&previous.file, previous.data().typed_by?)?.1)
            });
            current = next.filter(|next| next.kind().is_type());
            current.clone()
        });
        types.take(MAX_STEPS as usize)
    }

    fn proven_at(&self, file: &IndexedFile, offset: TextSize) -> Option<(Occurrence, Declaration)> {
        let occurrence =
            file.index.occurrence_from(offset).filter(|it| it.range().start() == offset)?;
        let resolution = self.step(|| Some(self.resolve_occurrence(file, occurrence)))?;
        Some((occurrence, resolution.proven()?.clone()))
    }

    /// Bounds the work that one answer may cause, since types can refer to each other in circles.
    pub(super) fn step<T>(&self, follow: impl FnOnce() -> Option<T>) -> Option<T> {
        let (depth, taken) = self.steps.get();
        let taken = if depth == 0 { 0 } else { taken };
        if depth >= MAX_STEPS || taken >= MAX_STEPS * MAX_STEPS {
            return None;
        }
        self.steps.set((depth + 1, taken + 1));
        let result = follow();
        self.steps.set((depth, self.steps.get().1));
        result
    }

    fn is_accessible(&self, file: &IndexedFile, member: &Declaration) -> bool {
        let is_in_module = || self.home_of(file).0.holds(&member.file);
        // A tuple's fields need no `*`.
        let is_of_object = || member.parent().is_some_and(|owner| owner.kind() == K::Object);
        member.is_exported() || member.file.is(file) || !is_of_object() || is_in_module()
    }
}

fn fields_or_routines(
    role: Role,
    fields: Vec<Declaration>,
    routines: Vec<Declaration>,
) -> Resolution {
    Resolution::among(if role.is_call() { [routines, fields] } else { [fields, routines] }.concat())
}

pub(super) fn receiver(file: &IndexedFile, member: Occurrence) -> Option<Occurrence> {
    let position = file.index.occurrences_before(member.range().start()).checked_sub(1)?;
    file.occurrences().get(position).copied().filter(|_| member.form == Form::MemberOfName)
}

/// Leaves out the fields of a tuple that is only a part of the type.
pub(super) fn own_fields(owner: &Declaration) -> impl Iterator<Item = Declaration> + use<> {
    let detail = &owner.source().as_str()[owner.data().detail];
    let value = detail.split_once('=').map_or_default(|(_, value)| value.trim_start());
    let is_tuple = value.starts_with("tuple");
    let is_own = |it: &Declaration| it.object().is_some() || is_tuple && it.kind() == K::Field;
    owner.children().filter(is_own).collect::<Vec<_>>().into_iter()
}

/// Whether a member exists whenever its owner does.
fn is_unconditional(member: &Declaration) -> bool {
    let Some(owner) = member.parent() else { return false };
    let site =
        Site { file: &owner.file, region: owner.data().region, offset: TextSize::new(u32::MAX) };
    presence(&member.file.index, member.data().region, Some(site)) == Presence::Sure
}

impl IndexedFile {
    /// `f` for the `x` of `f(x = 1)` or `f(x: 1)`.
    pub fn callee_of(&self, label: Occurrence) -> Option<Occurrence> {
        match self.index.region(label.region).kind {
            RegionKind::Call { callee, .. } => self.index.occurrence_from(callee?),
            _ => None,
        }
    }

    pub(super) fn declarations_of(&self, kind: K) -> impl Iterator<Item = Declaration> {
        let all = self.index.declarations.iter().zip(0..);
        all.filter(move |(data, _)| data.kind == kind).map(|(_, id)| self.declaration(id))
    }
}

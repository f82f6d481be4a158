//! Declarations that are one symbol to the code that uses them, and declarations that clash.

use super::file::{Key, MODULE, RegionId, RegionKind};
use super::{Declaration, DeclarationKind as K, IndexedFile, Resolver};
use crate::syntax::{ImportKind, Node, NodeKind as N, Tree};
use crate::text::{TextRange, TextSize};

/// How two places in one file can be compiled.
#[derive(Clone, Copy, PartialEq)]
enum Company {
    Together,
    /// In two branches of the `when` that ends there.
    Never(TextSize),
    /// One of them is under a `when` that the other is not part of.
    Perhaps,
    /// One of them is handed to a template or macro.
    Unknown,
}

impl Resolver<'_> {
    /// Whether the two are a forward declaration and its body, one declaration for each
    /// configuration, the same member of two such, or the same field of two equal tuple types.
    pub fn are_twins(&self, one: &Declaration, other: &Declaration) -> bool {
        if one == other || one.key() != other.key() {
            return false;
        }
        let owners = one.parent().zip(other.parent());
        match (one.kind(), other.kind()) {
            (K::Field, K::Field) => match one.object().zip(other.object()) {
                Some((a, b)) => a == b || self.are_twins(&a, &b),
                None => {
                    let labels =
                        |it: &Declaration| tuple_labels(&self.tree(&it.file), it.name_range());
                    labels(one).is_some_and(|own| Some(own) == labels(other))
                }
            },
            (K::Parameter, K::Parameter) => owners.is_some_and(|(a, b)| {
                self.are_twins(&a, &b)
                    && a.parameters().any(|it| it == *one)
                    && b.parameters().any(|it| it == *other)
            }),
            (K::EnumMember, K::EnumMember) => owners.is_some_and(|(a, b)| self.are_twins(&a, &b)),
            (K::GenericParameter, K::GenericParameter) => owners.is_some_and(|(a, b)| {
                (a.announces(&b) || b.announces(&a)) && self.are_twins(&a, &b)
            }),
            (K::Field | K::Parameter | K::GenericParameter, _)
            | (_, K::Field | K::Parameter | K::GenericParameter) => false,
            _ if self.share_scope(one, other) => {
                one.announces(other) || other.announces(one) || self.are_alternatives(one, other)
            }
            _ => {
                let is_public = |it: &Declaration| it.is_top_level() && it.is_exported();
                is_public(one)
                    && is_public(other)
                    && !can_overload(one, other)
                    && self.are_imported_in_turn(&one.file, &other.file)
            }
        }
    }

    /// A declaration of the same name that cannot stand beside `declaration`.
    pub fn clash_with(&self, declaration: &Declaration) -> Option<Declaration> {
        let others = match declaration.object() {
            Some(owner) => self.fields(&owner.file, &owner),
            None if declaration.kind() == K::Field => Vec::new(),
            None => self.namesakes(declaration),
        };
        // A routine's body is a scope of its own, inside that of its parameters.
        let is_in_header = |it: &Declaration| {
            matches!(it.kind(), K::Parameter | K::GenericParameter | K::LoopVariable | K::Label)
        };
        others.into_iter().find(|other| {
            other != declaration
                && other.key() == declaration.key()
                && is_in_header(other) == is_in_header(declaration)
                && !can_overload(declaration, other)
                && !(declaration.announces(other) || other.announces(declaration))
                && self.company(declaration, other) == Company::Together
        })
    }

    fn share_scope(&self, one: &Declaration, other: &Declaration) -> bool {
        if one.file.is(&other.file) {
            return one.data().scope == other.data().scope;
        }
        let is_included = || self.home_of(&one.file).0.holds(&other.file);
        one.is_top_level() && other.is_top_level() && is_included()
    }

    fn are_alternatives(&self, one: &Declaration, other: &Declaration) -> bool {
        let company = self.company(one, other);
        let is_used_after = |end: TextSize| {
            let mut later = one.file.index.occurrences_in(one.data().scope);
            later.any(|it| it.name == one.data().name && it.range().start() >= end)
        };
        match company {
            Company::Together | Company::Unknown => false,
            Company::Never(end) if !one.is_top_level() && !is_used_after(end) => false,
            Company::Never(_) if can_overload(one, other) => {
                // Each platform may take its own types, so pair up those that have no equal.
                let all = self.namesakes(one);
                let is_single = |it: &Declaration, across: &Declaration| {
                    let is_across =
                        |other: &&Declaration| self.company(across, other) == Company::Together;
                    all.iter().filter(is_across).all(|other| can_overload(it, other))
                };
                one.kind().is_routine()
                    && (one.kind() == K::Iterator) == (other.kind() == K::Iterator)
                    && one.data().arity == other.data().arity
                    && is_single(one, other)
                    && is_single(other, one)
            }
            Company::Never(_) | Company::Perhaps => !can_overload(one, other),
        }
    }

    fn company(&self, one: &Declaration, other: &Declaration) -> Company {
        if one.file.is(&other.file) {
            return company(&one.file, one.data().region, other.data().region);
        }
        let is_optional = |it: &Declaration| {
            let (module, place) = self.home_of(&it.file);
            it.data().region != MODULE
                || place.is_none_or(|place| module.units[place].is_conditional)
        };
        if is_optional(one) || is_optional(other) { Company::Perhaps } else { Company::Together }
    }

    /// Whether some module imports the one or the other, depending on a `when`.
    fn are_imported_in_turn(&self, one: &IndexedFile, other: &IndexedFile) -> bool {
        self.program().iter().any(|importer| {
            let regions = |wanted: &IndexedFile| -> Vec<_> {
                let imports = importer.imports().iter();
                let optional =
                    imports.filter(|it| it.region != MODULE && it.kind == ImportKind::Import);
                let found = optional
                    .filter(|it| self.imported_file(importer, it).is_some_and(|it| it.is(wanted)));
                found.map(|import| import.region).collect()
            };
            regions(one).into_iter().any(|first| {
                regions(other)
                    .iter()
                    .any(|&it| matches!(company(importer, first, it), Company::Never(_)))
            })
        })
    }
}

/// The labels of the tuple type or constructor that has one at `label`.
pub(super) fn tuple_labels(tree: &Tree, label: TextRange) -> Option<Vec<Key>> {
    let is_tuple = |it: &Node| matches!(it.kind(), N::Tuple | N::TupleType);
    let tuple = tree.covering(label).ancestors().take(4).find(is_tuple)?;
    let labels = |part: Node| -> Vec<_> {
        let names = match part.kind() {
            N::ColonPair => vec![part],
            _ => part.children().filter(|it| it.kind() == N::Binding).collect(),
        };
        names.into_iter().filter_map(Node::first_child).map(|it| Key::new(it.text())).collect()
    };
    Some(tuple.children().flat_map(labels).collect())
}

fn company(file: &IndexedFile, one: RegionId, other: RegionId) -> Company {
    let index = &file.index;
    let apart = |own: RegionId, other: RegionId| -> Vec<_> {
        let outwards = index.outwards(own).take_while(|&id| !index.encloses(id, other));
        outwards.map(|id| index.region(id).kind).collect()
    };
    let (one, other) = (apart(one, other), apart(other, one));
    let statement = |kind: &RegionKind| match kind {
        RegionKind::WhenBranch { statement_end, .. } => Some(*statement_end),
        _ => None,
    };
    if one.iter().chain(&other).any(|kind| statement(kind).is_none()) {
        return Company::Unknown;
    }
    match (one.last().and_then(statement), other.last().and_then(statement)) {
        (None, None) => Company::Together,
        (Some(end), Some(same)) if end == same => Company::Never(end),
        _ => Company::Perhaps,
    }
}

fn can_overload(one: &Declaration, other: &Declaration) -> bool {
    match (one.kind(), other.kind()) {
        (K::EnumMember, K::EnumMember) => one.parent() != other.parent(),
        // A pure enum keeps its members to itself.
        (K::EnumMember, _) | (_, K::EnumMember) => true,
        (first, second) if first.is_routine() && second.is_routine() => {
            (first == K::Iterator) != (second == K::Iterator)
                || one.data().parameters_hash != other.data().parameters_hash
        }
        _ => false,
    }
}

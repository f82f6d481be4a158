//! What an expression's type can be, as far as is needed to rule out an overload or a field.
//!
//! Unlike [`super::members`], this follows names that have several meanings, such as a type with
//! one declaration for each platform, and gives all that they lead to. `ref T`, `var T` and
//! `type T` all count as `T`. Where anything is unclear there is no answer.

use std::rc::Rc;

use super::lookup::Site;
use super::members::own_fields;
use super::shortlist::Narrowing;
use super::{Declaration, DeclarationKind as K, IndexedFile, Occurrence, Resolver, Role};
use crate::syntax::{Node, NodeKind as N};
use crate::text::{TextSize, is_identifier_byte, mentions};

/// Types can refer to each other in circles.
const MAX_LINEAGE: usize = 32;

/// For each type that it may be: that type, and what it aliases or inherits from.
#[derive(Clone)]
pub(super) struct Shapes(Rc<[Vec<Shape>]>);

#[derive(Clone, PartialEq)]
enum Shape {
    Declared(Declaration),
    Number,
    /// Strings, characters, sequences and arrays, among which Nim converts in many ways.
    Sequence,
    /// Not a value but a type, and an unknown one.
    Type,
}

impl Shapes {
    fn only(shape: Shape) -> Shapes {
        Shapes([vec![shape]].into())
    }

    pub fn types(&self) -> impl Iterator<Item = &Declaration> {
        self.0.iter().flatten().filter_map(Shape::declaration)
    }

    pub fn has_field(&self, field: &Declaration) -> bool {
        field.parent().is_some_and(|owner| self.types().any(|it| *it == owner))
    }

    /// Whether it has one of `fields` whichever type it is, and in every configuration.
    pub fn always_has_one_of(&self, fields: &[Declaration]) -> bool {
        let has_one = |owner: &Declaration| {
            own_fields(owner)
                .any(|it| fields.contains(&it) && it.conditions() == owner.conditions())
        };
        self.0.iter().all(|lineage| lineage.iter().filter_map(Shape::declaration).any(has_one))
    }

    pub fn is_type(&self) -> bool {
        self.has(&Shape::Type)
    }

    fn has(&self, shape: &Shape) -> bool {
        self.0.iter().flatten().any(|it| it == shape)
    }

    fn overlaps(&self, other: &Shapes) -> bool {
        self.0.iter().flatten().any(|shape| other.has(shape))
    }

    /// Whether a parameter of this type accepts `given`: its heirs do, but not its bases.
    fn accepts(&self, given: &Shapes) -> bool {
        let is_object = |it: &Shape| it.declaration().is_some_and(|it| it.kind() == K::Object);
        let own = self.0.iter().filter_map(|lineage| lineage.split_inclusive(is_object).next());
        own.flatten().any(|shape| given.has(shape))
    }
}

impl Shape {
    fn declaration(&self) -> Option<&Declaration> {
        match self {
            Shape::Declared(declaration) => Some(declaration),
            _ => None,
        }
    }

    fn builtin(declaration: &Declaration) -> Option<Shape> {
        let mut place = declaration.source().path().iter().rev().take(2);
        place.any(|it| it == "system" || it == "system.nim").then_some(())?;
        match declaration.name().trim_end_matches(|it: char| it.is_ascii_digit()) {
            "int" | "uint" | "float" | "Natural" | "Positive" => Some(Shape::Number),
            "string" | "cstring" | "char" | "seq" | "array" | "openArray" => Some(Shape::Sequence),
            _ => None,
        }
    }
}

impl Resolver<'_> {
    /// Whether no parameter can make `routine` generic, as a type class or a bare generic type
    /// does. False where that is not plain to see.
    pub fn takes_concrete_types(&self, routine: &Declaration) -> bool {
        let narrowing = Narrowing { resolver: self, is_sure: true.into() };
        let is_concrete = |parameter: Declaration| {
            let detail = parameter.detail();
            let written = detail.trim_start_matches([':', ' ']).trim_start_matches("var ");
            let is_fixed = |shape: &Shape| match shape {
                Shape::Declared(it) => it.children().all(|it| it.kind() != K::GenericParameter),
                Shape::Type => false,
                Shape::Number => true,
                Shape::Sequence => matches!(written, "string" | "cstring" | "char"),
            };
            let shapes = narrowing.shapes_of_value(&parameter);
            written.bytes().all(is_identifier_byte)
                && shapes.is_some_and(|it| it.0.iter().flatten().all(is_fixed))
        };
        // An unknown pragma may be a macro that changes the parameters.
        !routine.accepts(u8::MAX) && routine.parameters().all(is_concrete)
    }
}

impl Narrowing<'_> {
    pub fn shapes_of(&self, file: &IndexedFile, expression: Node) -> Option<Shapes> {
        let name = match expression.kind() {
            _ if self.is_some_type(file, expression) => return Some(Shapes::only(Shape::Type)),
            // A suffix such as `'big` calls a routine.
            N::Number if !expression.text().contains('\'') => {
                return Some(Shapes::only(Shape::Number));
            }
            N::String | N::Char | N::Array => return Some(Shapes::only(Shape::Sequence)),
            N::Paren | N::Index if expression.children().count() == 1 => {
                return self.shapes_of(file, expression.first_child()?);
            }
            N::Cast => {
                let written = expression.inside(N::Type)?;
                let is_pointer = written.kind() == N::Modifier;
                let named = if is_pointer { written.first_child()? } else { written };
                return self.shapes_of(file, named);
            }
            N::Name => expression,
            N::Dot => expression.first_child()?.next_sibling()?,
            N::Call if expression.first_child()?.kind() != N::Index => expression.callee()?,
            _ => return None,
        };
        self.shapes_at(file, name.range().start())
    }

    /// `T`, `typeof(x)`, or `t` for a parameter `t: typedesc`.
    fn is_some_type(&self, file: &IndexedFile, expression: Node) -> bool {
        if expression.kind() != N::Name {
            return expression.kind() == N::Call && asks_for_type(expression);
        }
        let name = file.occurrence_at(expression.range().start());
        let own =
            name.and_then(|it| Some((it, Site::of(file, it).nearest(file.index.key(it.name))?)));
        let Some((name, own)) = own else { return false };
        // Any other generic parameter may stand for a static value.
        let types = |it: Declaration| {
            let written = it.typed_by().and_then(|at| file.index.occurrence_from(at));
            !it.is_type_inferred() && written.is_some_and(|it| it.name == name.name)
        };
        let is_type = match own.kind() {
            K::GenericParameter => own.parent().is_some_and(|it| it.parameters().any(types)),
            K::Parameter => matches!(own.detail().as_str(), ": typedesc" | ": type"),
            _ => false,
        };
        is_type && self.meanings(file, name).is_some_and(|all| all == [own])
    }

    pub fn shapes_of_value(&self, declaration: &Declaration) -> Option<Shapes> {
        self.shapes_at(&declaration.file, declaration.typed_by()?)
    }

    /// Of `callee(field: value)`, where the callee may be a parameter such as `T: type Point`.
    pub fn shapes_built_by(&self, file: &IndexedFile, callee: Occurrence) -> Option<Shapes> {
        let of = |it: Declaration| match it.kind() {
            K::Parameter => self.shapes_of_value(&it),
            _ => self.lineages(&it, 0),
        };
        union(self.meanings(file, callee)?.into_iter().map(of))
    }

    pub fn may_take(&self, parameter: &Declaration, given: &Shapes) -> bool {
        let Some(wanted) = self.shapes_of_value(parameter) else { return true };
        if given.is_type()
            && ["type", "typedesc"].iter().any(|it| mentions(&parameter.detail(), it))
        {
            return true;
        }
        let is_converted = |converter: &Declaration| {
            let from = converter.parameters().next().and_then(|it| self.shapes_of_value(&it));
            self.shapes_of_value(converter).is_none_or(|to| wanted.accepts(&to))
                && from.is_none_or(|from| from.overlaps(given))
        };
        wanted.accepts(given) || self.converters().iter().any(is_converted)
    }

    fn converters(&self) -> Rc<[Declaration]> {
        let all = || self.resolver.program().iter().flat_map(|it| it.declarations_of(K::Converter));
        self.resolver.converters.get_or_init(|| all().collect()).clone()
    }

    /// Of the expression that ends in the name at `offset`.
    fn shapes_at(&self, file: &IndexedFile, offset: TextSize) -> Option<Shapes> {
        let (shapes, is_sure) = self.resolver.shapes.get((file.id(), offset), || {
            let outer = self.is_sure.replace(true);
            let found = self.resolver.step(|| self.follow_name_at(file, offset));
            (found, self.is_sure.replace(outer))
        });
        self.is_sure.set(self.is_sure.get() && (is_sure || shapes.is_none()));
        shapes
    }

    fn follow_name_at(&self, file: &IndexedFile, offset: TextSize) -> Option<Shapes> {
        let name = file.index.occurrence_from(offset).filter(|it| it.range().start() == offset)?;
        let of = |it: Declaration| match it.kind() {
            K::Proc | K::Func | K::Method | K::Template
                if name.role.is_call() || name.role == Role::Member =>
            {
                self.shapes_of_value(&it)
            }
            K::Var | K::Let | K::Const | K::Parameter | K::Field | K::Result
                if !name.role.is_call() =>
            {
                self.shapes_of_value(&it)
            }
            K::EnumMember => self.lineages(&it.parent()?, 0),
            _ => self.lineages(&it, 0),
        };
        union(self.meanings(file, name)?.into_iter().map(of))
    }

    fn lineages(&self, of: &Declaration, depth: usize) -> Option<Shapes> {
        (of.kind().is_type() && depth < MAX_LINEAGE).then_some(())?;
        if let Some(builtin) = Shape::builtin(of) {
            return Some(Shapes::only(builtin));
        }
        let own = Shape::Declared(of.clone());
        let Some(base) = of.typed_by() else {
            let detail = of.detail();
            let is_distinct = detail.contains("= distinct ") && !detail.contains("borrow");
            // An object's base may be written in a way that is not followed.
            let is_nominal = matches!(of.kind(), K::Object | K::Enum) && !detail.contains(" of ");
            return (is_nominal || is_distinct).then(|| Shapes::only(own));
        };
        let bases = self.meanings(&of.file, of.file.index.occurrence_from(base)?)?;
        let shapes = union(bases.iter().map(|base| self.lineages(base, depth + 1)))?;
        let with_own = |lineage: &Vec<Shape>| [std::slice::from_ref(&own), lineage].concat();
        Some(Shapes(shapes.0.iter().map(with_own).collect()))
    }
}

pub(super) fn asks_for_type(call: Node) -> bool {
    call.first_child().is_some_and(|it| it.is_name("typeof") || it.is_name("type"))
}

fn union(all: impl Iterator<Item = Option<Shapes>>) -> Option<Shapes> {
    let mut lineages = Vec::new();
    for shapes in all {
        lineages.extend_from_slice(&shapes?.0);
        lineages.dedup();
        (lineages.len() <= MAX_LINEAGE).then_some(())?;
    }
    Some(Shapes(lineages.into()))
}

//! Go to implementation: a method's overrides, a type's subtypes, any other routine's body.
//!
//! A method overrides another of its name if its first parameter's object inherits from the
//! other's, and the rest of their parameters agree.

use std::sync::Arc;

use super::inheritance::Inheritance;
use super::meaning::Names;
use super::{Answer, Navigation, Snapshot};
use crate::index::{Declaration, DeclarationKind as K};
use crate::syntax::{self, Node, NodeKind};
use crate::text::{Name, TextSize, same_identifier};
use crate::vfs::Source;

/// All the methods of one name.
struct Methods<'a> {
    inheritance: Inheritance<'a>,
    all: Vec<Method>,
}

struct Method {
    declaration: Declaration,
    is_base: bool,
    parameters: Vec<Parameter>,
}

struct Parameter {
    /// The object that it takes, then that object's bases. Empty for any other type.
    objects: Vec<Declaration>,
    written: Vec<Word>,
}

/// A token of a type, in a form that does not depend on how a module spells it.
#[derive(PartialEq)]
enum Word {
    Type(Declaration),
    Generic,
    Other(Name),
}

pub fn implementations(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Option<Navigation>>> {
    let names = Names::new(snapshot, source);
    let Answer { value, gap } = names.at(offset)?;
    let Some((origin, meanings)) = value else { return Ok(Answer { value: None, gap }) };
    let mut found: Vec<Declaration> = Vec::new();
    for declaration in meanings.into_iter().filter_map(|meaning| meaning.declaration) {
        match declaration.kind() {
            K::Method => found.extend(Methods::like(snapshot, &declaration)?.below(&declaration)),
            kind if kind.is_type() => {
                found.extend(Inheritance::new(snapshot, source).descendants(&declaration));
            }
            kind if kind.is_routine() => match names.resolver.bodies_of(&declaration) {
                bodies if bodies.is_empty() => found.push(declaration),
                bodies => found.extend(bodies),
            },
            _ => {}
        }
    }
    found.sort_by_key(Declaration::location);
    found.dedup();
    if found.len() > 1 {
        found.retain(|it| it.name_range() != origin || it.source().path() != source.path());
    }
    Ok(Answer { value: Navigation::to(origin, found), gap })
}

/// The base method, then every override of it in order of place, `method` among them. Each is
/// given by its body. The base, and with it other overrides, may be a library's.
pub fn method_family(
    snapshot: &Snapshot,
    method: &Declaration,
) -> anyhow::Result<Vec<Declaration>> {
    let methods = Methods::like(snapshot, method)?;
    let Some(base) = methods.above(method).pop() else { return Ok(vec![method.clone()]) };
    let mut family = methods.below(&base);
    family.sort_by_key(|it| *it != base);
    Ok(family)
}

/// `method` and those that it overrides: a call of any of them may run it.
pub(super) fn overridden(
    snapshot: &Snapshot,
    method: &Declaration,
) -> anyhow::Result<Vec<Declaration>> {
    Ok(Methods::like(snapshot, method)?.above(method))
}

impl<'a> Methods<'a> {
    fn like(snapshot: &'a Snapshot, method: &Declaration) -> anyhow::Result<Methods<'a>> {
        let inheritance = Inheritance::new(snapshot, method.source());
        let mut all = Vec::new();
        for file in inheritance.files() {
            snapshot.cancel.check()?;
            let declared = file.declarations_named(method.name());
            let is_body = |it: &Declaration| {
                it.kind() == K::Method && inheritance.resolver(it.source()).bodies_of(it).is_empty()
            };
            all.extend(declared.filter(is_body).map(|it| Method::new(&inheritance, it)));
        }
        Ok(Methods { inheritance, all })
    }

    /// Itself included, nearest first.
    fn above(&self, method: &Declaration) -> Vec<Declaration> {
        let method = Method::new(&self.inheritance, method.clone());
        let mut above: Vec<_> = self.all.iter().filter(|it| method.overrides(it)).collect();
        let depth = |it: &Method| it.parameters.iter().map(|it| it.objects.len()).sum::<usize>();
        above.sort_by_key(|it| std::cmp::Reverse(depth(it)));
        above.into_iter().map(|it| it.declaration.clone()).collect()
    }

    /// Itself included, in order of place.
    fn below(&self, method: &Declaration) -> Vec<Declaration> {
        let method = Method::new(&self.inheritance, method.clone());
        let below = self.all.iter().filter(|it| it.overrides(&method));
        below.map(|it| it.declaration.clone()).collect()
    }
}

impl Method {
    fn new(inheritance: &Inheritance, declaration: Declaration) -> Method {
        let forward = inheritance.resolver(declaration.source()).forward_of(&declaration);
        let is_base = forward.iter().chain([&declaration]).any(is_marked_base);
        let parameters = declaration.parameters().map(|it| Parameter::new(inheritance, it));
        Method { is_base, parameters: parameters.collect(), declaration: declaration.clone() }
    }

    /// Also true of the method itself, and of its twin in another `when` branch.
    fn overrides(&self, other: &Method) -> bool {
        let agrees = |(position, (own, theirs)): (usize, (&Parameter, &Parameter))| {
            let is_inherited = theirs.objects.first().is_some_and(|it| own.objects.contains(it));
            match position {
                _ if own.written == theirs.written => true,
                0 if own.objects.first() == theirs.objects.first() => is_inherited,
                // Beyond the first parameter, that takes `--multimethods:on`.
                _ => is_inherited && !self.is_base && own.objects != theirs.objects,
            }
        };
        self.parameters.len() == other.parameters.len()
            && self.parameters.iter().zip(&other.parameters).enumerate().all(agrees)
    }
}

impl Parameter {
    fn new(inheritance: &Inheritance, parameter: Declaration) -> Parameter {
        let parameter = with_type(parameter);
        let named = inheritance.named_by(&parameter);
        let lineage = named.iter().flat_map(|named| inheritance.lineage(named));
        Parameter {
            objects: lineage.filter(|it| it.kind() == K::Object).collect(),
            written: words(inheritance, &parameter),
        }
    }
}

/// The entry of a `using` section that gives a bare parameter its type, or else the parameter.
fn with_type(parameter: Declaration) -> Declaration {
    if !parameter.detail().is_empty() {
        return parameter;
    }
    let namesakes = parameter.file().declarations_named(parameter.name());
    let earlier = namesakes.take_while(|it| *it != parameter);
    let entry = earlier.filter(|it| it.kind() == K::Parameter && it.parent().is_none()).last();
    entry.unwrap_or(parameter)
}

fn words(inheritance: &Inheritance, parameter: &Declaration) -> Vec<Word> {
    const OPENING: &str = "var ";
    let tree =
        syntax::parse(&format!("{OPENING}{}", &parameter.source().as_str()[parameter.range()]));
    let definition = tree.root().descendants().find(|it| it.kind() == NodeKind::Definition);
    let Some(written) = definition.and_then(|it| it.inside(NodeKind::Type)) else {
        let value = definition.and_then(|it| it.inside(NodeKind::Value));
        return value
            .map(|value| literal_type(inheritance, parameter, value))
            .into_iter()
            .collect();
    };
    let is_module = |node: &Node| {
        node.next_sibling().is_some() && node.parent().is_some_and(|it| it.kind() == NodeKind::Dot)
    };
    let word = |node: Node| {
        let offset = parameter.range().start() + node.range().start() - TextSize::of(OPENING);
        match node.kind() {
            NodeKind::Modifier => {
                Some(Word::Other(Name::new(&tree.text()[node.tokens().first()?.range()])))
            }
            NodeKind::Name | NodeKind::Number | NodeKind::Operator if !is_module(&node) => {
                Some(match inheritance.type_at(parameter.file(), offset) {
                    Some(named) if named.kind() == K::GenericParameter => Word::Generic,
                    Some(named) => Word::Type(unaliased(inheritance, named)),
                    None => Word::Other(Name::new(node.text())),
                })
            }
            _ => None,
        }
    };
    written.descendants().filter_map(word).collect()
}

/// What `x = 1` leaves unsaid, so that it agrees with `x: int`.
fn literal_type(inheritance: &Inheritance, parameter: &Declaration, value: Node) -> Word {
    let name = match value.kind() {
        NodeKind::Number if value.text().bytes().all(|it| it.is_ascii_digit()) => "int",
        NodeKind::Number if value.text().parse::<f64>().is_ok() => "float",
        NodeKind::String => "string",
        NodeKind::Char => "char",
        _ if value.is_name("true") || value.is_name("false") => "bool",
        _ => return Word::Other(Name::new(value.text())),
    };
    let resolver = inheritance.resolver(parameter.source());
    let visible = resolver.names_in_scope(parameter.file(), parameter.range().start());
    let builtin = visible.into_iter().find(|it| it.kind().is_type() && it.name() == name);
    builtin.map_or(Word::Other(Name::new(name)), |it| Word::Type(unaliased(inheritance, it)))
}

/// Follows `A = B`, but not `A = ref B` or `A = seq[B]`.
fn unaliased(inheritance: &Inheritance, named: Declaration) -> Declaration {
    let is_plain_alias = |it: &Declaration| {
        let detail = it.detail();
        it.kind() == K::Type && !detail.trim_start_matches(['=', ' ']).contains([' ', '['])
    };
    let plain = inheritance.lineage(&named).find(|it| !is_plain_alias(it));
    plain.unwrap_or(named)
}

fn is_marked_base(method: &Declaration) -> bool {
    let detail = method.detail();
    let pragmas = detail.rsplit_once("{.").map_or_default(|(_, pragmas)| pragmas);
    pragmas.split([',', '.', '}']).any(|pragma| same_identifier(pragma, "base"))
}

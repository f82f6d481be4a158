//! A declared symbol, and what its source says about it.

use std::fmt;
use std::sync::Arc;

use super::file::{DeclarationId, Key, MODULE, NameId, RegionId, RegionKind};
use super::lookup::MAX_CANDIDATES;
use super::{IndexedFile, Role};
use crate::syntax;
use crate::text::{TextRange, TextSize};
use crate::vfs::{FileRange, Source};

/// Cheap to clone. Equal to another when both are the same place in the same file.
#[derive(Clone)]
pub struct Declaration {
    pub(super) file: IndexedFile,
    pub(super) id: DeclarationId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DeclarationKind {
    Module,
    Proc,
    Func,
    Method,
    Iterator,
    Converter,
    Template,
    Macro,
    Object,
    Enum,
    Concept,
    /// An alias, or a distinct, tuple or routine type.
    Type,
    GenericParameter,
    Field,
    EnumMember,
    Const,
    Let,
    Var,
    /// A `for` variable, or the `e` of `except E as e`.
    LoopVariable,
    Parameter,
    /// The implicit `result`. Its name's range is empty, just before the return type.
    Result,
    Label,
    /// `suite "name":`, which is no symbol but structures a file like one.
    Suite,
    /// `test "name":`
    Test,
}

pub(super) struct DeclarationData {
    pub kind: DeclarationKind,
    pub name: NameId,
    pub name_range: TextRange,
    pub range: TextRange,
    /// What follows the name in its signature.
    pub detail: TextRange,
    /// Empty if there is no documentation.
    pub docs: TextRange,
    pub parent: DeclarationId,
    pub region: RegionId,
    /// [`NO_SCOPE`] for what cannot be named on its own.
    pub scope: RegionId,
    pub visible_from: TextSize,
    /// Where the name that gives it its type is written; for a type, its base or what it aliases.
    pub typed_by: Option<TextSize>,
    /// Equal for a forward declaration and its body.
    pub parameters_hash: u32,
    /// The fewest and the most arguments that a call of it can have. 255 is no limit.
    pub arity: (u8, u8),
    pub flags: u8,
}

pub(super) const NO_SCOPE: RegionId = RegionId::MAX;

pub(super) const EXPORTED: u8 = 1;
pub(super) const DEPRECATED: u8 = 2;
pub(super) const BODILESS: u8 = 4;
pub(super) const TYPE_INFERRED: u8 = 8;
/// A template or macro that gets some argument before the compiler has looked at it.
pub(super) const TAKES_UNTYPED: u8 = 16;
/// A template that declares an argument, or uses it as the name of a member.
pub(super) const BINDS_ARGUMENT: u8 = 32;
/// A variable under a pragma that may be a macro, which can turn it into anything.
pub(super) const ANNOTATED: u8 = 64;

impl DeclarationKind {
    pub fn is_routine(self) -> bool {
        use DeclarationKind::*;
        matches!(self, Proc | Func | Method | Iterator | Converter | Template | Macro)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Object | Self::Enum | Self::Concept | Self::Type)
    }

    /// Whether `x.name` can call it.
    pub fn is_callable(self) -> bool {
        self.is_routine() || self.is_type() || self == Self::GenericParameter
    }

    /// Whether it leaves others of its name visible instead of hiding them.
    pub fn is_overloadable(self) -> bool {
        self.is_routine() || self == Self::EnumMember
    }

    /// The keyword that its signature starts with, if any.
    pub fn keyword(self) -> &'static str {
        use DeclarationKind::*;
        match self {
            Module => "module ",
            Proc => "proc ",
            Func => "func ",
            Method => "method ",
            Iterator => "iterator ",
            Converter => "converter ",
            Template => "template ",
            Macro => "macro ",
            Object | Enum | Concept | Type => "type ",
            Const => "const ",
            Let => "let ",
            Var | Result => "var ",
            Label => "block ",
            GenericParameter | Field | EnumMember | LoopVariable | Parameter | Suite | Test => "",
        }
    }
}

impl Declaration {
    pub fn file(&self) -> &IndexedFile {
        &self.file
    }

    pub fn source(&self) -> &Arc<Source> {
        self.file.source()
    }

    pub fn kind(&self) -> DeclarationKind {
        self.data().kind
    }

    /// As written, without backticks or quotes.
    pub fn name(&self) -> &str {
        let written = &self.source().as_str()[self.name_range()];
        match self.kind() {
            DeclarationKind::Module => {
                self.source().path().file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
            }
            DeclarationKind::Result => "result",
            DeclarationKind::Suite | DeclarationKind::Test => written.trim_matches('"'),
            _ => written.trim_matches('`'),
        }
    }

    /// With its backticks, without its export marker. Empty for a module.
    pub fn name_range(&self) -> TextRange {
        self.data().name_range
    }

    pub fn location(&self) -> FileRange {
        FileRange { source: self.source().clone(), range: self.name_range() }
    }

    /// The whole declaration, with its body and documentation.
    pub fn range(&self) -> TextRange {
        self.data().range
    }

    /// Whether it has a `*`, or is a member of an enum that has. A routine's body may leave the
    /// `*` to its forward declaration.
    pub fn is_exported(&self) -> bool {
        self.has(EXPORTED)
    }

    pub fn is_deprecated(&self) -> bool {
        self.has(DEPRECATED)
    }

    /// A routine without `=`: a forward declaration, or one that is imported or built in.
    pub fn is_bodiless(&self) -> bool {
        self.has(BODILESS)
    }

    /// Whether only the compiler knows its type, which [`Declaration::signature`] then lacks.
    pub fn is_type_inferred(&self) -> bool {
        self.has(TYPE_INFERRED)
    }

    /// Where the name that gives it its type is written; for a type, its base or what it aliases.
    pub fn typed_by(&self) -> Option<TextSize> {
        self.data().typed_by
    }

    /// Whether a template or macro of its file may declare its name where that is called.
    pub fn is_generated(&self) -> bool {
        let index = &self.file.index;
        let is_code = |id| index.region(id).kind.generates_code();
        index.names[self.data().name as usize].is_generated
            && index.outwards(self.data().region).any(is_code)
    }

    /// Whether the rest of its module can name it.
    pub fn is_top_level(&self) -> bool {
        self.data().scope == MODULE
    }

    /// The routine, type, suite or test that it is declared in.
    pub fn parent(&self) -> Option<Declaration> {
        Some(self.data().parent).filter(|&id| id != MODULE).map(|id| self.file.declaration(id))
    }

    /// Those whose parent it is, in source order: parameters, locals, fields, members.
    pub fn children(&self) -> impl Iterator<Item = Declaration> {
        let later = self.file.index.declarations.iter().zip(0..).skip(self.id as usize + 1);
        let inside = later.take_while(|(data, _)| data.name_range.start() <= self.range().end());
        inside.filter(|(data, _)| data.parent == self.id).map(|(_, id)| self.file.declaration(id))
    }

    /// A routine's parameters.
    pub fn parameters(&self) -> impl Iterator<Item = Declaration> {
        let header =
            self.children().take_while(|it| it.name_range().start() < self.data().detail.end());
        let mut own_scope = None;
        header.filter(move |child| {
            let scope = child.data().scope;
            child.kind() == DeclarationKind::Parameter && scope == *own_scope.get_or_insert(scope)
        })
    }

    /// The object type that it is a field of. A tuple's field has none.
    pub fn object(&self) -> Option<Declaration> {
        self.parent().filter(|owner| {
            (self.kind(), owner.kind()) == (DeclarationKind::Field, DeclarationKind::Object)
                && !owner.data().detail.contains_range(self.name_range())
        })
    }

    /// Whether a routine's parameters suit that many arguments, unless a pragma changes them.
    pub fn is_written_to_take(&self, arguments: usize) -> bool {
        let parameters: Vec<_> = self.parameters().collect();
        let is_optional =
            |it: &Declaration| it.is_variadic() || it.source().as_str()[it.range()].contains('=');
        parameters.iter().skip(arguments).all(is_optional)
            && (arguments <= parameters.len() || parameters.iter().any(Declaration::is_variadic))
    }

    /// Whether a parameter is `varargs`.
    pub fn is_variadic(&self) -> bool {
        self.source().as_str()[self.range()].contains("varargs")
    }

    /// Its header as Nim on one line: `proc area*(s: Shape): float`.
    pub fn signature(&self) -> String {
        let written = &self.source().as_str()[self.name_range()];
        let name = if written.is_empty() { self.name() } else { written };
        let is_starred = self.is_exported() && self.kind() != DeclarationKind::EnumMember;
        let star = if is_starred { "*" } else { "" };
        let detail = self.detail();
        let joint = match self.kind() {
            DeclarationKind::Result if !detail.is_empty() => ": ",
            _ if detail.starts_with(['=', '{']) => " ",
            _ => "",
        };
        format!("{}{name}{star}{joint}{detail}", self.kind().keyword())
    }

    /// What follows the name in the signature: `(s: Shape): float`.
    pub fn detail(&self) -> String {
        on_one_line(&self.source().as_str()[self.data().detail])
    }

    /// Its doc comments, without the `##`.
    pub fn documentation(&self) -> Option<String> {
        let docs = self.data().docs;
        (!docs.is_empty()).then(|| syntax::doc_text(self.source().as_str(), docs))
    }

    /// The headers of the `when` branches around it, outermost first: `when defined(js)`, `else`.
    pub fn conditions(&self) -> Vec<String> {
        let index = &self.file.index;
        let header = |id| match index.region(id).kind {
            RegionKind::WhenBranch { header_end, .. } => {
                let header = TextRange::new(index.region(id).range.start(), header_end);
                Some(on_one_line(&self.source().as_str()[header]).trim_end_matches(':').to_owned())
            }
            _ => None,
        };
        let mut headers: Vec<_> = index.outwards(self.data().region).filter_map(header).collect();
        headers.reverse();
        headers
    }

    /// Its forward declaration, unless that is in another file of the module.
    pub fn forward_in_file(&self) -> Option<Declaration> {
        self.namesakes_in_file().find(|other| other.announces(self))
    }

    /// The bodies of a forward declaration, without those in other files of the module.
    pub fn bodies_in_file(&self) -> impl Iterator<Item = Declaration> {
        self.is_bodiless()
            .then(|| self.namesakes_in_file())
            .into_iter()
            .flatten()
            .filter(|other| self.announces(other))
    }

    pub(super) fn namesakes_in_file(&self) -> impl Iterator<Item = Declaration> {
        self.file.declared(self.key(), self.data().scope).take(MAX_CANDIDATES)
    }

    pub(super) fn data(&self) -> &DeclarationData {
        self.file.index.data(self.id)
    }

    pub(super) fn key(&self) -> Key {
        self.file.index.key(self.data().name)
    }

    pub(super) fn accepts(&self, arguments: u8) -> bool {
        let (fewest, most) = self.data().arity;
        (fewest..=most).contains(&arguments)
    }

    pub(super) fn has(&self, flag: u8) -> bool {
        self.data().flags & flag != 0
    }

    /// Whether this is a forward declaration of `body`, given that they share a name and a scope.
    pub(super) fn announces(&self, body: &Declaration) -> bool {
        self.is_bodiless()
            && !body.is_bodiless()
            && body.kind().is_routine()
            && self.data().parameters_hash == body.data().parameters_hash
    }
}

impl IndexedFile {
    /// In source order, whatever their scopes and however they spell `name`.
    pub fn declarations_named(&self, name: &str) -> impl Iterator<Item = Declaration> + use<'_> {
        let names = self.occurrences_of(name).filter(|it| it.role == Role::Declaration);
        names.filter_map(|it| self.declaration_at(it.range().start()))
    }
}

/// Drops comments and line breaks.
fn on_one_line(code: &str) -> String {
    if !code.contains(['\n', '\r', '#']) {
        return code.trim().to_owned();
    }
    let mut line = String::with_capacity(code.len());
    let mut previous: Option<syntax::Token> = None;
    for &token in syntax::parse(code).tokens() {
        let is_spaced = previous.is_some_and(|previous| {
            previous.range().end() < token.range().start()
                && !previous.kind.is_opener()
                && !token.kind.is_closer()
        });
        line.extend(is_spaced.then_some(' '));
        line += &code[token.range()];
        previous = Some(token);
    }
    line
}

impl PartialEq for Declaration {
    fn eq(&self, other: &Declaration) -> bool {
        self.id == other.id && self.file.is(&other.file)
    }
}

impl Eq for Declaration {}

/// `shapes.nim:3 proc area*(s: Shape): float`
impl fmt::Debug for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.source().path().file_name().unwrap_or_default().display();
        let line = self.source().text().line_of(self.name_range().start()) + 1;
        write!(f, "{file}:{line} {}", self.signature())
    }
}

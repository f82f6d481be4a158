//! The kinds of node, each with its children in order.
//!
//! In broken code any child may be absent or [`NodeKind::Missing`], and an [`NodeKind::Error`] may
//! stand between any two. Keywords and punctuation are tokens, not children.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// `statement*`
    Module,
    /// `statement*` after `:` or `=`. In an object, `(Definition | When | Case | Nil | Discard)*`.
    Block,
    /// Tokens that were skipped. No children.
    Error,
    /// Empty, right after the token that it should have followed.
    Missing,

    /// An identifier, with its backticks if it has them.
    Name,
    /// `+`, `and`; in a `Binding`, the export marker.
    Operator,
    Number,
    String,
    Char,
    Nil,

    /// `a.b`: `expression Name`
    Dot,
    /// `f(a, b)`: `callee argument*`. Also an object constructor or a conversion.
    Call,
    /// `f a, b`: `callee argument*`
    Command,
    /// `f"text"`: `callee String`
    StringCall,
    /// `f(a): body`: `expression (Block | Do | Of | Branch | Else | Except | Finally)*`
    BlockCall,
    /// `a[i]`: `expression argument*`
    Index,
    /// `a{i}`: `expression argument*`
    CurlyIndex,
    /// `left Operator right`
    Infix,
    /// `Operator operand`
    Prefix,
    /// `(a)` or `(a; b)`: `statement*`
    Paren,
    /// `(a, b)`, `(a: 1)`, `()`: `argument*`
    Tuple,
    /// `[a, b]`: `argument*`
    Array,
    /// A set or table constructor: `argument*`
    Curly,
    /// `Type? argument`
    Cast,
    /// The argument `key: value`.
    ColonPair,
    /// The argument `name = value`.
    EqualsPair,
    /// `{.a, b: c.}`: `argument*`
    Pragma,
    /// `expression Pragma`
    PragmaExpression,

    /// `proc` to `converter`: `Binding Pattern? GenericParams? Params? Type? Pragma? Block?`
    Routine,
    /// `Params? Type? Pragma? Block`
    Lambda,
    /// `Params? Type? Pragma? Block`. A bare `do:` gives just its `Block`.
    Do,
    /// `Params? Type? Pragma?`
    RoutineType,
    /// A term-rewriting pattern: `statement*`
    Pattern,
    /// `Definition*`
    GenericParams,
    /// `Definition*`
    Params,
    /// A name being declared: `Name Operator? Pragma?`
    Binding,
    /// `(a, b)` being declared: `(Binding | Unpack)*`
    Unpack,
    /// Variables, constants, parameters, fields or an enum member:
    /// `(Binding | Unpack)+ Type? Value?`
    Definition,
    /// `expression`
    Type,
    /// `expression`
    Value,

    /// `Definition*`
    VarSection,
    /// `Definition*`
    LetSection,
    /// `Definition*`
    ConstSection,
    /// `Definition*`
    UsingSection,
    /// `TypeDef*`
    TypeSection,
    /// `Binding GenericParams? Pragma? Value?`
    TypeDef,
    /// `Pragma? Type? Block?`, where `Type` is the base.
    Object,
    /// `Definition*`
    Enum,
    /// `Definition*`
    TupleType,
    /// `Binding* Pragma? Type* Block?`
    Concept,
    /// `var`, `out`, `ref`, `ptr` or `distinct`: `expression?`
    Modifier,

    /// `target value`
    Assign,
    /// `Branch+ Else?`
    If,
    /// `Branch+ Else?`
    When,
    /// `subject Of* Branch* Else?`. In an object the subject is a `Definition`.
    Case,
    /// `condition Block`
    Branch,
    /// `expression* Block`
    Of,
    /// `Block`
    Else,
    /// `condition Block`
    While,
    /// `(Binding | Unpack)+ Value Block`
    For,
    /// `Block Except* Finally?`
    Try,
    /// `expression* Block`
    Except,
    /// `Block`
    Finally,
    /// `block name:`: `Binding? Block`
    BlockStatement,
    /// `Block`
    Static,
    /// `Block`
    Defer,
    /// `Pragma Block`
    PragmaBlock,
    /// `Pragma? String`
    Asm,
    /// `expression?`
    Return,
    /// `expression?`
    Raise,
    /// `expression?`
    Yield,
    /// `expression?`
    Discard,
    /// `expression?`
    Break,
    /// `expression?`
    Continue,
    /// `module* Names?`, where `Names` follows `except`.
    Import,
    /// `expression* Names?`, where `Names` follows `except`.
    Export,
    /// `module Names`
    From,
    /// `module*`
    Include,
    /// `expression*`
    Names,
    /// `expression*`
    Bind,
    /// `expression*`
    Mixin,
}

impl NodeKind {
    /// `import`, `from`, `include` or `export`.
    pub fn is_import(self) -> bool {
        matches!(self, Self::Import | Self::From | Self::Include | Self::Export)
    }

    /// A `var`, `let`, `const`, `using` or `type` section.
    pub fn is_section(self) -> bool {
        use NodeKind::*;
        matches!(self, VarSection | LetSection | ConstSection | UsingSection | TypeSection)
    }

    /// Whether it counts towards [`super::MAX_NESTING`]: an `if` is one level, not three.
    pub(super) fn nests(self) -> bool {
        use NodeKind::*;
        !matches!(self, Module | Block | Branch | Of | Else | Except | Finally)
    }
}

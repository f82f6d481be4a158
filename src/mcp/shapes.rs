//! The parts that several tools' results share.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::page::{Extent, Page, shortened};
use crate::ide;
use crate::index::{Declaration, DeclarationKind};
use crate::mcpkit::Failure;
use crate::suggest::Point;
use crate::vfs::{FileRange, Source};

const MAX_LINE_BYTES: usize = 200;
const MAX_EXCERPT_BYTES: usize = 4_000;

#[derive(Serialize, JsonSchema)]
pub struct Location {
    path: String,
    line: u32,
    column: u32,
    /// The source line.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Symbols {
    #[serde(flatten)]
    extent: Extent,
    syms: Vec<Symbol>,
}

#[derive(Serialize, JsonSchema)]
pub struct Symbol {
    name: String,
    kind: &'static str,
    /// The type, routine or suite around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    #[serde(flatten)]
    location: Location,
}

impl From<&FileRange> for Location {
    fn from(place: &FileRange) -> Location {
        let text = place.source.text();
        let Point { line, column } = Point::of(text, place.range.start());
        let text = shortened(text.line(line - 1).trim(), MAX_LINE_BYTES);
        Location { path: place.source.path().display().to_string(), line, column, text }
    }
}

/// For the text of a failure, spelt as the arguments that would pick it.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Location { path, line, column, text } = self;
        write!(f, "path={path} line={line} column={column}: {text}")
    }
}

impl Symbols {
    pub fn new(
        all: &[Declaration],
        page: &Page,
        partial: Option<String>,
    ) -> Result<Symbols, Failure> {
        let (syms, extent) = page.cut(all, partial, |it| Ok(Symbol::from(it)))?;
        Ok(Symbols { extent, syms })
    }
}

impl From<&Declaration> for Symbol {
    fn from(declaration: &Declaration) -> Symbol {
        Symbol {
            name: declaration.name().to_owned(),
            kind: kind_name(declaration.kind()),
            parent: declaration.parent().map(|parent| parent.name().to_owned()),
            location: Location::from(&declaration.location()),
        }
    }
}

/// The compiler's name for the kind, without its `sk`.
pub fn kind_name(kind: DeclarationKind) -> &'static str {
    use DeclarationKind::*;
    match kind {
        Module => "Module",
        Proc => "Proc",
        Func => "Func",
        Method => "Method",
        Iterator => "Iterator",
        Converter => "Converter",
        Template => "Template",
        Macro => "Macro",
        Object | Enum | Concept | Type => "Type",
        GenericParameter => "GenericParam",
        Field => "Field",
        EnumMember => "EnumField",
        Const => "Const",
        Let => "Let",
        Var => "Var",
        LoopVariable => "ForVar",
        Parameter => "Param",
        Result => "Result",
        Label => "Label",
        Suite => "Suite",
        Test => "Test",
    }
}

/// The `partial` of a list that was read from `source`, if that does not parse.
pub fn unparsed(source: &Arc<Source>) -> Option<String> {
    let error = ide::syntax_errors(source).into_iter().next()?;
    let line = Location::from(&error.location).line;
    Some(format!("Items may be missing: line {line} has a syntax error ({}).", error.message))
}

/// The lines of a declaration, or as many as fit. Nothing where its own line says it all.
pub fn excerpt(declaration: &Declaration) -> Option<String> {
    let (text, range) = (declaration.source().text(), declaration.range());
    let (first, last) = (text.line_of(range.start()), text.line_of(range.end()));
    if first == last || declaration.kind() == DeclarationKind::Module {
        return None;
    }
    let mut excerpt = String::new();
    for line in first..=last {
        if excerpt.len() + text.line(line).len() > MAX_EXCERPT_BYTES {
            excerpt +=
                &format!("# … read lines {} to {} of the file for the rest", line + 1, last + 1);
            break;
        }
        excerpt.extend([text.line(line), "\n"]);
    }
    Some(excerpt.trim_end().to_owned())
}

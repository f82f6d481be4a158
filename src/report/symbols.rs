//! Declarations, for `symbols` and `outline`.

use serde_json::{Value, json};

use super::{Span, position};
use crate::index::{Declaration, DeclarationKind as Kind};

/// `depth` indents the signature.
pub fn human(declaration: &Declaration, depth: usize) -> String {
    let signature = match declaration.kind() {
        kind @ (Kind::Suite | Kind::Test) => {
            format!("{} {}", name(kind), declaration.location().as_str())
        }
        _ => declaration.signature(),
    };
    let signature: Vec<_> = signature.lines().map(str::trim).collect();
    format!("{}: {}{}", position(&declaration.location()), "  ".repeat(depth), signature.join(" "))
}

pub fn json(declaration: &Declaration) -> Value {
    let mut value = json!(Span::of(&declaration.location()));
    value["name"] = declaration.name().into();
    value["kind"] = name(declaration.kind()).into();
    value["signature"] = declaration.signature().into();
    value["exported"] = declaration.is_exported().into();
    value["parent"] = json!(declaration.parent().as_ref().map(Declaration::name));
    value
}

fn name(kind: Kind) -> &'static str {
    match kind {
        Kind::Field => "field",
        Kind::EnumMember => "enumMember",
        Kind::Suite => "suite",
        Kind::Test => "test",
        Kind::GenericParameter | Kind::Parameter => "parameter",
        Kind::LoopVariable => "let",
        kind => kind.keyword().trim_end(),
    }
}

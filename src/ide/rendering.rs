//! Turns what the compiler prints into what a Nim programmer would write.

use crate::index::DeclarationKind;
use crate::suggest::Symbol;
use crate::text::is_identifier_byte;

pub fn kind(symbol: &Symbol) -> DeclarationKind {
    use DeclarationKind::*;
    match symbol.kind.as_str() {
        "Module" | "Package" => Module,
        "Proc" => Proc,
        "Func" => Func,
        "Method" => Method,
        "Iterator" => Iterator,
        "Converter" => Converter,
        "Template" => Template,
        "Macro" => Macro,
        "Type" => Type,
        "GenericParam" => GenericParameter,
        "Field" => Field,
        "EnumField" => EnumMember,
        "Const" => Const,
        "Let" => Let,
        "ForVar" => LoopVariable,
        "Param" => Parameter,
        "Result" => Result,
        "Label" => Label,
        _ => Var,
    }
}

/// A declaration for a symbol that the source does not spell out.
pub fn signature(symbol: &Symbol) -> String {
    let (kind, name) = (kind(symbol), symbol.written_name());
    let keyword = kind.keyword();
    match symbol.signature.as_str() {
        _ if kind.is_routine() => format!("{keyword}{name}{}", routine_detail(&symbol.signature)),
        typed if typed.is_empty() || kind.is_type() => format!("{keyword}{name}"),
        typed => format!("{keyword}{name}: {}", type_name(typed)),
    }
}

/// `(x: int): int` from `proc (x: int): int{.inferred pragmas.}`.
pub fn routine_detail(printed: &str) -> String {
    let header = &printed[printed.find(['(', '[']).unwrap_or(printed.len())..];
    let pragmas = header.rfind("{.").filter(|_| header.ends_with(".}"));
    type_name(&header[..pragmas.unwrap_or(header.len())])
}

/// `Future[int]` from `Future[system.int]`, and `int` from `int literal(3)`.
pub fn type_name(printed: &str) -> String {
    let printed = printed
        .split(" literal(")
        .next()
        .filter(|_| printed.ends_with(')') && !printed.starts_with('('))
        .unwrap_or(printed);
    let mut name = String::with_capacity(printed.len());
    let mut pieces = printed.split('.').peekable();
    while let Some(piece) = pieces.next() {
        let word = piece.bytes().rev().take_while(|&byte| is_identifier_byte(byte)).count();
        let (before, word) = piece.split_at(piece.len() - word);
        let is_module =
            word.starts_with(char::is_lowercase) && !before.ends_with('{') && !name.ends_with('{');
        match pieces.peek() {
            Some(next) if is_module && next.starts_with(char::is_alphabetic) => name += before,
            Some(_) => name.extend([piece, "."]),
            None => name += piece,
        }
    }
    name.replace("<inferred> ", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_lose_only_their_noise() {
        for (printed, written) in [
            ("Table[system.string, shop.Item]", "Table[string, Item]"),
            ("array[0..3, float]", "array[0..3, float]"),
            ("range 0.5..1.5(float)", "range 0.5..1.5(float)"),
            ("int literal(3)", "int"),
            ("proc (){.closure, gcsafe.}", "proc (){.closure, gcsafe.}"),
        ] {
            assert_eq!(type_name(printed), written);
        }
        assert_eq!(
            routine_detail("proc (x: seq[m.T]): int{.gcsafe, raises: [].}"),
            "(x: seq[T]): int"
        );
    }
}

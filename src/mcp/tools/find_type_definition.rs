//! `nimFindTypeDefinition`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Answer};
use crate::index::Declaration;
use crate::mcp::call::{compiler_failure, unconfirmed};
use crate::mcp::shapes::{Symbol, excerpt};
use crate::mcp::symbol::SymbolArguments;

#[derive(Serialize, JsonSchema)]
struct Types {
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<String>,
    defs: Vec<Type>,
}

#[derive(Serialize, JsonSchema)]
struct Type {
    #[serde(flatten)]
    symbol: Symbol,
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

pub fn tool() -> Tool {
    reading(
        "nimFindTypeDefinition",
        "The definition, with its fields, of the type of a variable, parameter or field, or of a \
         routine's result. For `seq[Item]` it returns `Item`.",
        run,
    )
}

fn run(call: &Call, symbol: SymbolArguments) -> Result<Types, Failure> {
    let symbol = symbol.find_one(call)?;
    let Answer { value, gap } =
        ide::types_at(&call.snapshot, &symbol.cursor.source, symbol.cursor.range.start())?;
    let describe = |it: Declaration| Type {
        symbol: Symbol::from(&it),
        r#type: it.name().to_owned(),
        source: excerpt(&it),
    };
    let defs: Vec<_> = value.into_iter().map(describe).collect();
    match gap {
        Some(gap) if defs.is_empty() => Err(compiler_failure(gap)),
        None if defs.is_empty() => Err(Failure::new(format!(
            "`{}` has no type that is declared by name, or its code is not compiled. nimDefinition \
             shows what is known of it.",
            symbol.name()
        ))
        .code("not_found")),
        gap => Ok(Types { partial: unconfirmed(gap), defs }),
    }
}

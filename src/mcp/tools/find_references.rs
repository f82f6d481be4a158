//! `nimFindReferences`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Answer};
use crate::mcp::call::{compiler_failure, unconfirmed};
use crate::mcp::page::Extent;
use crate::mcp::shapes::Location;
use crate::mcp::symbol::PagedSymbol;

#[derive(Serialize, JsonSchema)]
struct References {
    definition: Location,
    #[serde(flatten)]
    extent: Extent,
    refs: Vec<Location>,
}

pub fn tool() -> Tool {
    reading(
        "nimFindReferences",
        "Every use of one symbol in the workspace, tests included, without its definition and \
         without other symbols of the same name. Use before changing or removing it.",
        run,
    )
}

fn run(call: &Call, PagedSymbol { symbol, page }: PagedSymbol) -> Result<References, Failure> {
    let symbol = symbol.find_one(call)?;
    let Answer { value: mut uses, gap } =
        ide::references(&call.snapshot, &symbol.cursor.source, symbol.cursor.range.start())?;
    uses.retain(|it| !it.is_declaration);
    let partial = match gap {
        Some(gap) if uses.is_empty() => return Err(compiler_failure(gap)),
        gap => unconfirmed(gap),
    };
    let (refs, extent) = page.cut(&uses, partial, |it| Ok(Location::from(&it.location)))?;
    Ok(References { definition: Location::from(&symbol.location), extent, refs })
}

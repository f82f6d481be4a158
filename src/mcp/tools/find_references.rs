//! `nimFindReferences`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Answer, Uses};
use crate::mcp::call::{compiler_failure, unconfirmed};
use crate::mcp::page::Extent;
use crate::mcp::shapes::Location;
use crate::mcp::symbol::PagedSymbol;

#[derive(Serialize, JsonSchema)]
struct References {
    definition: Location,
    #[serde(flatten)]
    extent: Extent,
    refs: Vec<Use>,
}

#[derive(Serialize, JsonSchema)]
struct Use {
    #[serde(flatten)]
    location: Location,
    #[serde(skip_serializing_if = "Option::is_none")]
    unconfirmed: Option<bool>,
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
    let Answer { value: Uses { mut found, unconfirmed: doubtful }, gap } =
        ide::uses(&call.snapshot, &symbol.cursor.source, symbol.cursor.range.start())?;
    found.retain(|it| !it.is_declaration);
    let partial = match gap {
        Some(gap) if found.is_empty() => return Err(compiler_failure(gap)),
        None if !doubtful.is_empty() => Some(format!(
            "The last {} of the list are marked `unconfirmed`: they spell the name in a `when` \
             branch, generic or file that may not be compiled here. Read them to decide.",
            doubtful.len()
        )),
        gap => unconfirmed(gap),
    };
    let certain = found.iter().map(|it| (&it.location, None));
    let all: Vec<_> = certain.chain(doubtful.iter().map(|it| (it, Some(true)))).collect();
    let (refs, extent) = page.cut(&all, partial, |&(place, unconfirmed)| {
        Ok(Use { location: place.into(), unconfirmed })
    })?;
    Ok(References { definition: Location::from(&symbol.location), extent, refs })
}

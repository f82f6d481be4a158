//! `nimDefinition`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Answer, FoundSymbol};
use crate::mcp::call::unconfirmed;
use crate::mcp::page::{Extent, shortened};
use crate::mcp::shapes::{Location, excerpt, kind_name};
use crate::mcp::symbol::PagedSymbol;

const MAX_DOCUMENTATION_BYTES: usize = 2_000;
/// With more candidates than this, the agent is still choosing, and needs no bodies.
const MAX_WITH_SOURCE: usize = 3;

#[derive(Serialize, JsonSchema)]
struct Definitions {
    #[serde(flatten)]
    extent: Extent,
    defs: Vec<Definition>,
}

#[derive(Serialize, JsonSchema)]
struct Definition {
    name: String,
    kind: &'static str,
    #[serde(flatten)]
    location: Location,
    signature: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    documentation: String,
    /// The `when` branches around it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conditions: Vec<String>,
    /// Left out when more than three symbols match.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

pub fn tool() -> Tool {
    reading(
        "nimDefinition",
        "Where a symbol is defined, with its signature or inferred type, documentation and source. \
         By name alone it returns every overload; at a use, the one that is called there.",
        run,
    )
}

fn run(call: &Call, PagedSymbol { symbol, page }: PagedSymbol) -> Result<Definitions, Failure> {
    let Answer { value: found, mut gap } = symbol.find_all(call)?;
    let (defs, mut extent) = page.cut(&found, None, |symbol| {
        let described = describe(call, symbol, found.len() <= MAX_WITH_SOURCE)?;
        gap = gap.take().or(described.gap);
        Ok(described.value)
    })?;
    extent.partial = unconfirmed(gap);
    Ok(Definitions { extent, defs })
}

fn describe(
    call: &Call,
    symbol: &FoundSymbol,
    with_source: bool,
) -> Result<Answer<Definition>, Failure> {
    let FoundSymbol { cursor, location, declaration, kind } = symbol;
    let hover = ide::hover(&call.snapshot, &cursor.source, cursor.range.start())?;
    Ok(hover.map(|hover| {
        let said = hover.and_then(|hover| hover.meanings.into_iter().next());
        let (signature, documentation) = said.map_or_default(|it| (it.signature, it.documentation));
        let first_paragraph = documentation.split("\n\n").next().unwrap_or_default();
        let documentation = if with_source { &documentation } else { first_paragraph };
        Definition {
            name: symbol.name().to_owned(),
            kind: kind_name(*kind),
            location: location.into(),
            signature: shortened(&signature, MAX_DOCUMENTATION_BYTES),
            documentation: shortened(documentation, MAX_DOCUMENTATION_BYTES),
            conditions: declaration.iter().flat_map(|it| it.conditions()).collect(),
            source: declaration.as_ref().filter(|_| with_source).and_then(excerpt),
        }
    }))
}

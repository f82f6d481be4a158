//! `nimCallers`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Answer};
use crate::mcp::call::{compiler_failure, unconfirmed};
use crate::mcp::page::Extent;
use crate::mcp::shapes::{Location, Symbol, kind_name};
use crate::mcp::symbol::PagedSymbol;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    routine: PagedSymbol,
    /// List what it calls instead.
    #[serde(default)]
    outgoing: bool,
}

#[derive(Serialize, JsonSchema)]
struct Calls {
    definition: Location,
    #[serde(flatten)]
    extent: Extent,
    calls: Vec<Site>,
}

#[derive(Serialize, JsonSchema)]
struct Site {
    #[serde(flatten)]
    location: Location,
    /// The caller, or with `outgoing` the callee.
    routine: Symbol,
    #[serde(skip_serializing_if = "Option::is_none")]
    unconfirmed: Option<bool>,
}

pub fn tool() -> Tool {
    reading(
        "nimCallers",
        "Each call of a routine, with the routine, test or module that makes it. For a method, \
         calls through its base count. Use to trace how code is reached.",
        run,
    )
}

fn run(call: &Call, arguments: Arguments) -> Result<Calls, Failure> {
    let PagedSymbol { symbol, page } = arguments.routine;
    let symbol = symbol.find_one(call)?;
    let Some(routine) = symbol.declaration.as_ref().filter(|it| it.kind().is_routine()) else {
        let message = format!(
            "`{}` ({}) is not a routine written in the source. Use nimFindReferences.",
            symbol.name(),
            kind_name(symbol.kind)
        );
        return Err(Failure::new(message).code("invalid_arguments"));
    };
    let find = if arguments.outgoing { ide::callees } else { ide::callers };
    let Answer { value: found, gap } = find(&call.snapshot, routine)?;
    let all = found.iter().flat_map(|calls| calls.sites.iter().map(|site| (&calls.routine, site)));
    let all: Vec<_> = all.collect();
    let partial = match gap {
        Some(gap) if all.is_empty() => return Err(compiler_failure(gap)),
        None if all.iter().any(|(_, site)| !site.is_certain) => Some(
            "Calls marked `unconfirmed` are in a `when` branch, generic or template where the \
             name has several meanings. Read them to decide."
                .to_owned(),
        ),
        gap => unconfirmed(gap),
    };
    let (calls, extent) = page.cut(&all, partial, |&(routine, site)| {
        let unconfirmed = (!site.is_certain).then_some(true);
        Ok(Site { location: (&site.name).into(), routine: routine.into(), unconfirmed })
    })?;
    Ok(Calls { definition: Location::from(&symbol.location), extent, calls })
}

//! `nimFindSymbols`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Snapshot};
use crate::mcp::page::Page;
use crate::mcp::shapes::Symbols;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Part of a name, in any case. `Type.` or `module.` before it narrows the search.
    query: String,
    #[serde(flatten)]
    page: Page,
}

pub fn tool() -> Tool {
    reading(
        "nimFindSymbols",
        "Searches declarations by name, best match first: the workspace's, then the exports of the \
         libraries that it imports. Locals and symbols that macros generate are not searched.",
        run,
    )
}

fn run(call: &Call, Arguments { query, page }: Arguments) -> Result<Symbols, Failure> {
    let Snapshot { files, workspace, cancel, .. } = &call.snapshot;
    let found = ide::workspace_symbols(files, workspace, &query, cancel)?;
    let is_capped = found.len() == ide::MAX_WORKSPACE_SYMBOLS;
    let capped = is_capped.then(|| "These are only the best matches. Narrow the query.".to_owned());
    let partial = workspace.scan(files).limit.as_ref().map(ToString::to_string).or(capped);
    Symbols::new(&found, &page, partial)
}

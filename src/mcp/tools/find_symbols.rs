//! `nimFindSymbols`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Snapshot, SymbolSearch};
use crate::mcp::page::Page;
use crate::mcp::shapes::Symbols;

const MAX_NEAR_MISSES: usize = 10;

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
    let search = |is_fuzzy, limit| {
        ide::search_workspace_symbols(
            files,
            workspace,
            &query,
            SymbolSearch { is_fuzzy, limit },
            cancel,
        )
    };
    let mut found = search(false, usize::MAX)?;
    let mut partial = workspace.scan(files).limit.as_ref().map(ToString::to_string);
    if found.is_empty() {
        found = search(true, MAX_NEAR_MISSES)?;
        let remark = "No name contains the query. These have its letters in the same order.";
        partial = partial.or((!found.is_empty()).then(|| remark.to_owned()));
    }
    Symbols::new(&found, &page, partial)
}

//! `nimRename`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool, reading};
use crate::ide::{self, Refusal};
use crate::mcp::call::compiler_failure;
use crate::mcp::page::Extent;
use crate::mcp::shapes::Location;
use crate::mcp::symbol::PagedSymbol;
use crate::vfs::{FileEdits, FileRange};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    symbol: PagedSymbol,
    new_name: String,
}

#[derive(Serialize, JsonSchema)]
struct Renaming {
    #[serde(flatten)]
    extent: Extent,
    files: Vec<File>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    /// How many names change.
    edits: usize,
    diff: String,
}

pub fn tool() -> Tool {
    reading(
        "nimRename",
        "The diff that renames one symbol everywhere in the workspace, tests included, or a refusal \
         with the reason if that could break or change the program. Writes nothing: get every page, \
         then apply them.",
        run,
    )
}

fn run(call: &Call, Arguments { symbol, new_name }: Arguments) -> Result<Renaming, Failure> {
    let FileRange { source, range } = symbol.symbol.find_one(call)?.cursor;
    let step = |message: &str| call.step(message);
    let renamed = ide::rename(&call.snapshot, &source, range.start(), &new_name, &step);
    let changed =
        renamed.map_err(|error| error.downcast().map_or_else(compiler_failure, refused))?;
    let describe = |file: &FileEdits| {
        let path = file.source.path().display().to_string();
        Ok(File { edits: file.edits.len(), diff: file.diff(&path), path })
    };
    let (files, extent) = symbol.page.cut(&changed, None, describe)?;
    Ok(Renaming { extent, files })
}

fn refused(Refusal { reason, place }: Refusal) -> Failure {
    let place = place.map_or_default(|place| format!("\n{}", Location::from(&place)));
    Failure::new(format!("{reason}.{place}")).code("refused")
}

//! `nimRename`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Failure, Tool};
use crate::ide::{self, Refusal};
use crate::mcp::call::compiler_failure;
use crate::mcp::page::{Extent, Page};
use crate::mcp::shapes::Location;
use crate::mcp::symbol::PagedSymbol;
use crate::vfs::{self, FileEdits, FileRange};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(flatten)]
    symbol: PagedSymbol,
    new_name: String,
    /// Change the files, all or none.
    #[serde(default)]
    write: bool,
}

#[derive(Serialize, JsonSchema)]
struct Renaming {
    written: bool,
    #[serde(flatten)]
    extent: Extent,
    files: Vec<File>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    /// How many names change.
    edits: usize,
    /// Unless written.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn tool() -> Tool {
    Tool::typed(
        "nimRename",
        "Renames one symbol everywhere in the workspace, tests included, or refuses with the \
         reason if that could break or change the program. Returns a diff; with `write` it changes \
         the files.",
        |arguments, context| run(&Call::new(context), arguments),
    )
    .destructive()
    .closed_world()
}

fn run(call: &Call, Arguments { symbol, new_name, write }: Arguments) -> Result<Renaming, Failure> {
    let FileRange { source, range } = symbol.symbol.find_one(call)?.cursor;
    let step = |message: &str| call.step(message);
    let renamed = ide::rename(&call.snapshot, &source, range.start(), &new_name, &step);
    let changed =
        renamed.map_err(|error| error.downcast().map_or_else(compiler_failure, refused))?;
    if write {
        call.context.check_cancelled()?;
        vfs::write(&changed).map_err(|error| Failure::new(format!("{error:#}")))?;
    }
    let describe = |file: &FileEdits| {
        let path = file.source.path().display().to_string();
        Ok(File { edits: file.edits.len(), diff: (!write).then(|| file.diff(&path)), path })
    };
    // Once the files have changed, there is no asking for a second page.
    let page = if write { Page::whole() } else { symbol.page };
    let (files, extent) = page.cut(&changed, None, describe)?;
    Ok(Renaming { written: write, extent, files })
}

fn refused(Refusal { reason, place }: Refusal) -> Failure {
    let place = place.map(|place| format!("\n{}", Location::from(&place))).unwrap_or_default();
    Failure::new(format!("{reason}. Nothing was changed.{place}")).code("refused")
}

//! `nimListSymbols`.

use super::{Call, Failure, Tool, reading};
use crate::ide;
use crate::index::IndexedFile;
use crate::mcp::page::PagedFile;
use crate::mcp::shapes::{Symbols, unparsed};

pub fn tool() -> Tool {
    reading(
        "nimListSymbols",
        "Outlines one file: its routines, types, fields, globals and tests, in source order. Works \
         on code that does not compile.",
        run,
    )
}

fn run(call: &Call, PagedFile { path, page }: PagedFile) -> Result<Symbols, Failure> {
    let source = call.source(&path)?;
    let outline = ide::outline(&IndexedFile::new(&source));
    let declarations: Vec<_> = outline.into_iter().map(|item| item.declaration).collect();
    Symbols::new(&declarations, &page, unparsed(&source))
}

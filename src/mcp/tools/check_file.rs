//! `nimCheckFile`.

use super::check::{self, Checked};
use super::{Call, Failure, Tool, reading};
use crate::mcp::page::PagedFile;

pub fn tool() -> Tool {
    reading(
        "nimCheckFile",
        "Runs `nim check` on the program that a file belongs to, with its configuration. Returns \
         that program's errors, then this file's warnings and hints. Use after each edit.",
        run,
    )
}

fn run(call: &Call, PagedFile { path, page }: PagedFile) -> Result<Checked, Failure> {
    check::run(call, &[call.source(&path)?.path().to_owned()], &page)
}

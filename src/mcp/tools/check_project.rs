//! `nimCheckProject`.

use super::{Tool, check, reading};

pub fn tool() -> Tool {
    reading(
        "nimCheckProject",
        "Runs `nim check` on every library, binary and test of the workspace, skipping those \
         unchanged since the last check. Returns errors first, then warnings and hints.",
        |call, page| check::run(call, &[], &page),
    )
}

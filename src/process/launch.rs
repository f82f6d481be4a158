//! A command, with the bounds that its process must keep.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Meter, platform};

pub struct Launch {
    pub(super) command: Command,
    /// It may start no other program. Windows can arrange that only once it runs.
    #[cfg_attr(not(windows), allow(dead_code))]
    pub(super) is_alone: bool,
    pub(super) meter: Option<Meter>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Someone is waiting.
    Interactive,
    Background,
}

impl Launch {
    /// As far as the system allows, `command` and its descendants can write only below `writable`.
    /// Given a `program`, they can start no other.
    pub fn confined(
        command: Command,
        writable: &[PathBuf],
        program: Option<&Path>,
    ) -> anyhow::Result<Launch> {
        let command = platform::confine(command, writable, program)?;
        Ok(Launch { command, is_alone: program.is_some(), meter: None })
    }

    /// Counts the process's memory towards the budget, whenever it is looked at.
    pub fn metered(self, meter: Meter) -> Launch {
        Launch { meter: Some(meter), ..self }
    }
}

impl From<Command> for Launch {
    fn from(command: Command) -> Launch {
        Launch { command, is_alone: false, meter: None }
    }
}

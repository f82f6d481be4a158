//! The programs that run to an end: the compiler, formatters, nimble, git and a project's tests.
//!
//! Tasks, tests and ARC expansion run the project's code, so only a user's request may lead to them.

mod check;
mod check_output;
mod expand;
mod format;
mod git;
mod nimble;
mod programs;
mod test_events;
mod test_program;

pub use check::{Compilation, Report, check};
pub use check_output::parse as parse_check_output;
pub use expand::{expand_arc, expand_macro};
pub use format::{Choice, FormatterProgram, NphRules};
pub use git::changed_since;
pub use nimble::run_nimble;
pub use programs::{installed, nimble_bin};
pub use test_events::{TestOutcome, TestStatus};
pub use test_program::{Build, Framework, Heard, TestProgram, list_by_running};

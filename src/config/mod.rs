//! The server's settings: one typed struct, whatever shape they arrived in.
//!
//! A bad value costs only itself: it becomes a [`Problem`] and every other setting still applies.
//! Nothing here reads a file. `docs/configuration.md` describes each setting to users.

mod keys;
mod layers;
#[cfg(test)]
mod tests;
mod values;

use std::path::PathBuf;
use std::time::Duration;

pub use layers::{CHECKED_IN_FILE, Flags, Layers, Origin, Problem};
pub use values::{
    Backend, DirectoryMapping, FileRegex, Formatter, ProjectMapping, RootSetting, Verbosity,
};

/// Relative paths are relative to a workspace folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub project_mapping: Vec<ProjectMapping>,
    pub working_directory_mapping: Vec<DirectoryMapping>,
    pub roots: Vec<RootSetting>,
    /// Patterns in the syntax of `.gitignore`.
    pub exclude: Vec<String>,
    /// As the user wrote it: it may start with `~`.
    pub nimsuggest_path: Option<PathBuf>,
    /// Lifts the compiler's confinement.
    pub trust: bool,
    /// How long one nimsuggest command may take.
    pub timeout: Duration,
    pub nimsuggest_idle_timeout: Duration,
    /// 0 leaves it to the process-wide budget.
    pub max_nimsuggest_processes: usize,
    pub auto_restart: bool,
    pub log_nimsuggest: bool,
    pub auto_check_file: bool,
    pub auto_check_project: bool,
    pub check_on_save: bool,
    pub use_nim_check: bool,
    pub formatter: Formatter,
    pub format_on_save: bool,
    pub notification_verbosity: Verbosity,
    pub nim_expand_macro: bool,
    pub nim_expand_arc: bool,
    pub inlay_hints: InlayHints,
    pub test_entry_point: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct InlayHints {
    pub types: bool,
    pub parameters: bool,
    pub exceptions: bool,
    /// The label before a call that can raise. Empty drops it.
    pub exception_left: String,
    /// The label after a call that can raise. Empty drops it.
    pub exception_right: String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            project_mapping: Vec::new(),
            working_directory_mapping: Vec::new(),
            roots: Vec::new(),
            exclude: Vec::new(),
            nimsuggest_path: None,
            trust: false,
            timeout: Duration::from_secs(120),
            nimsuggest_idle_timeout: Duration::from_secs(120),
            max_nimsuggest_processes: 0,
            auto_restart: true,
            log_nimsuggest: false,
            auto_check_file: true,
            auto_check_project: true,
            check_on_save: true,
            use_nim_check: false,
            formatter: Formatter::Auto,
            format_on_save: false,
            notification_verbosity: Verbosity::Info,
            nim_expand_macro: false,
            nim_expand_arc: false,
            inlay_hints: InlayHints {
                types: true,
                parameters: true,
                exceptions: true,
                exception_left: "try ".to_owned(),
                exception_right: "!".to_owned(),
            },
            test_entry_point: None,
        }
    }
}

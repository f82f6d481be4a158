//! What discovery takes from the process's environment, gathered so that a test can supply its own.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    pub fn of_process() -> Environment {
        let mut environment = Environment { variables: env::vars_os().collect() };
        // Windows spells the first `Path`, and has no `HOME`.
        for (name, value) in
            [("PATH", env::var_os("PATH")), ("HOME", env::home_dir().map(Into::into))]
        {
            environment.variables.extend(value.map(|value| (name.into(), value)));
        }
        environment
    }

    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Environment {
        self.variables.insert(name.into(), value.as_ref().to_owned());
        self
    }

    pub(super) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// Relative entries are left out: they would let the opened project supply a program.
    pub fn path(&self) -> impl Iterator<Item = PathBuf> {
        let entries = env::split_paths(self.variable("PATH").unwrap_or_default());
        entries.filter(|entry| entry.is_absolute())
    }

    pub(super) fn home(&self) -> Option<PathBuf> {
        self.directory("HOME")
    }

    pub(super) fn nimble_override(&self) -> Option<PathBuf> {
        self.directory("NIMBLE_DIR")
    }

    pub fn nimble_directory(&self) -> Option<PathBuf> {
        self.nimble_override().or_else(|| Some(self.home()?.join(".nimble")))
    }

    pub(super) fn choosenim_directory(&self) -> Option<PathBuf> {
        self.directory("CHOOSENIM_DIR").or_else(|| Some(self.home()?.join(".choosenim")))
    }

    /// Where the compiler looks for the user's own `nim.cfg` and `config.nims`.
    pub(super) fn user_configuration(&self) -> Option<PathBuf> {
        let base = self.directory("APPDATA").or_else(|| self.directory("XDG_CONFIG_HOME"));
        Some(base.or_else(|| Some(self.home()?.join(".config")))?.join("nim"))
    }

    pub(super) fn expand_tilde(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    fn directory(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

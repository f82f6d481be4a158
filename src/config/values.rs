//! The settings' compound values. One that exists has been validated.

use std::fmt;
use std::path::PathBuf;

use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectMapping {
    /// May refer to the groups of `file_regex` as `$1`.
    pub project_file: String,
    pub file_regex: FileRegex,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DirectoryMapping {
    pub project_file: PathBuf,
    pub directory: PathBuf,
}

/// A root that cannot be inferred, or that needs other options than the inferred ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RootSetting {
    pub file: PathBuf,
    pub backend: Option<Backend>,
    /// Each is `name` or `name=value`.
    #[serde(default)]
    pub defines: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[default]
    C,
    Cpp,
    Objc,
    Js,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Formatter {
    Auto,
    Nph,
    Nimpretty,
}

/// Ordered from quiet to talkative: a message is shown if its level is at most the setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verbosity {
    None,
    Error,
    Warning,
    Info,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FileRegex(Regex);

impl ProjectMapping {
    /// The project file of `relative_path`, which is written with `/`, if this entry matches it.
    pub fn project_for(&self, relative_path: &str) -> Option<String> {
        let groups = self.file_regex.0.captures(relative_path).ok()??;
        let mut project = self.project_file.clone();
        for number in (1..groups.len()).rev() {
            let text = groups.get(number).map_or_default(|group| group.as_str());
            project = project.replace(&format!("${number}"), text);
        }
        Some(project)
    }
}

impl Backend {
    /// The backend that a compiler command or the value of `--backend` selects.
    pub fn from_name(name: &str) -> Option<Backend> {
        match name.to_ascii_lowercase().as_str() {
            "c" | "cc" | "compile" | "compiletoc" => Some(Backend::C),
            "cpp" | "compiletocpp" => Some(Backend::Cpp),
            "objc" | "compiletooc" => Some(Backend::Objc),
            "js" | "compiletojs" => Some(Backend::Js),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Backend::C => "c",
            Backend::Cpp => "cpp",
            Backend::Objc => "objc",
            Backend::Js => "js",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl TryFrom<String> for FileRegex {
    type Error = String;

    fn try_from(pattern: String) -> Result<FileRegex, String> {
        Regex::new(&pattern).map(FileRegex).map_err(|error| format!("bad fileRegex: {error}"))
    }
}

impl From<FileRegex> for String {
    fn from(regex: FileRegex) -> String {
        regex.0.as_str().to_owned()
    }
}

impl PartialEq for FileRegex {
    fn eq(&self, other: &FileRegex) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

//! Chooses between nph and nimpretty, and runs the choice on a private copy of a text.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use fancy_regex::Regex;
use serde::Deserialize;

use super::installed;
use crate::config::Formatter;
use crate::process::{self, Cancel, Priority};
use crate::project::Workspace;
use crate::vfs::{Files, Shadows};

const NPH_FILE: &str = ".nph.toml";
/// When nph doubts its own output, it prints the whole file several times.
const MAX_COMPLAINT_LINES: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FormatterProgram {
    pub name: &'static str,
    pub path: PathBuf,
}

/// What decides when neither the settings nor the project name a formatter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// nph if this machine has it, or else nimpretty.
    Installed,
    /// nimpretty, so that every machine agrees.
    Reproducible,
}

/// The files that a project's `.nph.toml` keeps from being formatted.
pub struct NphRules {
    directory: PathBuf,
    excluded: Vec<Regex>,
    included: Vec<Regex>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct NphFile {
    exclude: Vec<String>,
    extend_exclude: Vec<String>,
    include: Vec<String>,
}

impl FormatterProgram {
    pub fn for_file(
        files: &Files,
        workspace: &Workspace,
        file: &Path,
        choice: Choice,
    ) -> anyhow::Result<FormatterProgram> {
        let nph = || installed("nph").next().map(|path| FormatterProgram { name: "nph", path });
        let missing = |asker: &str| {
            anyhow!("{asker} asks for nph, which is not installed: run `nimble install nph`")
        };
        let nimpretty = || {
            let toolchain = workspace.root_of(files, file).toolchain.clone()?;
            let path = toolchain.nimpretty.clone().with_context(|| {
                format!("cannot find `nimpretty` beside {} or on PATH", toolchain.nim.display())
            })?;
            Ok(FormatterProgram { name: "nimpretty", path })
        };
        match (workspace.settings().formatter, nph_file(files, workspace, file)) {
            (Formatter::Nimpretty, _) => nimpretty(),
            (Formatter::Nph, _) => nph().ok_or_else(|| missing("the setting `formatter`")),
            (Formatter::Auto, Some(it)) => nph().ok_or_else(|| missing(&it.to_string_lossy())),
            (Formatter::Auto, None) if choice == Choice::Reproducible => nimpretty(),
            (Formatter::Auto, None) => nph().map_or_else(nimpretty, Ok),
        }
    }

    /// `file` is only for messages. Every version of both programs rewrites a file in place, which
    /// cannot be said of reading standard input.
    pub fn format(
        &self,
        file: &Path,
        text: &str,
        timeout: Duration,
        cancel: &Cancel,
    ) -> anyhow::Result<String> {
        let shadows = Shadows::new()?;
        let copy = shadows.add("copy.nim", text)?;
        let mut command = Command::new(&self.path);
        command.arg(&copy).current_dir(shadows.directory());
        let output = process::run(command, Priority::Interactive, timeout, cancel)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let failure = |why: &str| format!("{} cannot format {name}: {why}", self.name);
        if !output.status.success() {
            let said = [output.stderr, output.stdout].concat();
            let said = said.replace(&*copy.to_string_lossy(), &name).replace("copy.nim", &name);
            let lines: Vec<_> = said.trim().lines().collect();
            let errors: Vec<_> = lines.iter().copied().filter(|it| it.contains("Error")).collect();
            let mut shown = if errors.is_empty() { lines } else { errors };
            shown.truncate(MAX_COMPLAINT_LINES);
            let why = if shown.is_empty() { output.status.to_string() } else { shown.join("\n") };
            return Err(anyhow!(failure(&why)));
        }
        let formatted = fs::read_to_string(&copy).with_context(|| failure("it left no text"))?;
        ensure!(!formatted.trim().is_empty() || text.trim().is_empty(), failure("it left no text"));
        Ok(formatted)
    }
}

impl NphRules {
    pub fn around(
        files: &Files,
        workspace: &Workspace,
        file: &Path,
    ) -> anyhow::Result<Option<NphRules>> {
        let Some(path) = nph_file(files, workspace, file) else { return Ok(None) };
        let read = || {
            let source = files.read_saved(&path)?;
            let rules: NphFile = toml::from_str(source.as_str().trim_start_matches('\u{feff}'))?;
            let compiled = |patterns: &[String]| {
                patterns.iter().map(|it| Ok(Regex::new(it)?)).collect::<anyhow::Result<_>>()
            };
            anyhow::Ok(Some(NphRules {
                directory: path.parent().unwrap_or(&path).to_owned(),
                excluded: compiled(&[rules.exclude, rules.extend_exclude].concat())?,
                included: compiled(&rules.include)?,
            }))
        };
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn excludes(&self, file: &Path) -> bool {
        let relative = file.trim_prefix(&self.directory);
        let relative = relative.to_string_lossy().replace('\\', "/");
        let matches = |pattern: &Regex| pattern.is_match(&relative).unwrap_or(false);
        self.excluded.iter().any(matches)
            || !self.included.is_empty() && !self.included.iter().any(matches)
    }
}

/// The nearest one, up to the top of the repository.
fn nph_file(files: &Files, workspace: &Workspace, file: &Path) -> Option<PathBuf> {
    let is_repository = |directory: &&Path| directory.join(".git").exists();
    let top = file.ancestors().skip(1).find(is_repository).or(workspace.folder_of(file));
    let inside =
        file.ancestors().skip(1).take_while(|it| top.is_none_or(|top| it.starts_with(top)));
    inside.map(|directory| directory.join(NPH_FILE)).find(|path| files.is_file(path))
}

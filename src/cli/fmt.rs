//! `nimlangserver fmt`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::console::{Output, progress, warn};
use super::{Outcome, real_paths};
use crate::ide::{self, Snapshot};
use crate::report::{self, counted};
use crate::tools::{Choice, FormatterProgram, NphRules};
use crate::vfs::{self, FileEdits};

#[derive(Args)]
#[command(after_help = "\
Examples:
  nimlangserver fmt
  nimlangserver fmt src/app.nim tests
  nimlangserver fmt --check

The formatter is the one that the setting `formatter` or a .nph.toml names. Otherwise it is nph if
that is installed, or else nimpretty; --check then takes nimpretty on every machine.")]
pub struct Fmt {
    /// Files or directories [default: the whole workspace]
    pub paths: Vec<PathBuf>,
    /// Change nothing; show the differences, and exit 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(snapshot: &Snapshot, fmt: &Fmt, output: &mut Output) -> anyhow::Result<Outcome> {
    let Snapshot { files, workspace, .. } = snapshot;
    let choice = if fmt.check { Choice::Reproducible } else { Choice::Installed };
    let paths = sources(snapshot, &real_paths(&fmt.paths)?)?;
    let Some(first) = paths.first() else { bail!("there is no Nim file to format") };
    let formatter = FormatterProgram::for_file(files, workspace, first, choice)?;
    let for_check = FormatterProgram::for_file(files, workspace, first, Choice::Reproducible);
    if !for_check.is_ok_and(|it| it == formatter) {
        warn(
            "warning: using nph because it is installed; add a .nph.toml so that --check does too",
        );
    }
    let results = ide::in_parallel(&paths, |path| {
        progress(&format!("Formatting {}", report::path(path)));
        format(snapshot, path, choice)
    });
    progress("");
    let (mut changed, mut failures) = (Vec::new(), Vec::new());
    for (path, result) in paths.iter().map(|path| report::path(path)).zip(results) {
        match result {
            Ok(diff) => changed.extend(diff.map(|diff| (path, diff))),
            Err(error) => failures.push(format!("{path}: {error:#}")),
        }
    }
    let lines = changed
        .iter()
        .map(|(path, diff)| if fmt.check { diff.trim_end_matches('\n') } else { path }.to_owned());
    output.either(lines, || {
        let changed = changed.iter().map(|(path, diff)| json!({ "path": path, "diff": diff }));
        json!({
            "formatter": formatter.name,
            "files": paths.len(),
            "changed": changed.collect::<Value>(),
            "failures": failures,
        })
    })?;
    let verb = if fmt.check { "would change" } else { "changed" };
    warn(&format!(
        "{} {verb} {} of {}",
        formatter.name,
        changed.len(),
        counted(paths.len(), "file")
    ));
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(Outcome::of(!fmt.check || changed.is_empty()))
}

/// A file that is named is taken, whatever excludes it.
fn sources(snapshot: &Snapshot, paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let Snapshot { files, workspace, .. } = snapshot;
    let mut sources = Vec::new();
    for path in if paths.is_empty() { workspace.folders() } else { paths } {
        if !path.is_dir() {
            sources.push(path.clone());
            continue;
        }
        let layout = workspace.scan(files);
        if let Some(limit) = &layout.limit {
            bail!("{limit}");
        }
        for file in layout.sources.iter().filter(|file| file.starts_with(path)) {
            if !NphRules::around(files, workspace, file)?.is_some_and(|it| it.excludes(file)) {
                sources.push(file.clone());
            }
        }
    }
    sources.sort();
    sources.dedup();
    Ok(sources)
}

/// The differences, if there are any. They are also made, unless this is a check.
fn format(snapshot: &Snapshot, path: &Path, choice: Choice) -> anyhow::Result<Option<String>> {
    let source = snapshot.files.read(path)?;
    let edits = ide::format(snapshot, &source, choice)?;
    if edits.is_empty() {
        return Ok(None);
    }
    let edits = FileEdits { source, edits };
    if choice == Choice::Installed {
        // The formatter has seen such bytes as other characters, and may have moved them.
        ensure!(String::from_utf8(std::fs::read(path)?).is_ok(), "it is not UTF-8");
        vfs::write(std::slice::from_ref(&edits))?;
    }
    Ok(Some(edits.diff(&report::path(path))))
}

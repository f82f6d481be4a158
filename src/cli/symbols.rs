//! `nimlangserver symbols` and `outline`. Neither needs a compiler.

use std::path::Path;

use super::console::{Output, warn};
use super::{Outcome, real_file};
use crate::ide::{self, MAX_WORKSPACE_SYMBOLS, Snapshot};
use crate::index::IndexedFile;
use crate::report::symbols as report;

pub fn search(snapshot: &Snapshot, query: &str, output: &mut Output) -> anyhow::Result<Outcome> {
    let Snapshot { files, workspace, cancel, .. } = snapshot;
    let found = ide::workspace_symbols(files, workspace, query, cancel)?;
    let lines = found.iter().map(|it| report::human(it, 0));
    output.either(lines, || found.iter().map(report::json).collect())?;
    match found.len() {
        0 => warn(&format!("no symbol matches {query}")),
        MAX_WORKSPACE_SYMBOLS.. => {
            warn(&format!("these are the best {MAX_WORKSPACE_SYMBOLS} matches"))
        }
        _ => {}
    }
    Ok(Outcome::of(!found.is_empty()))
}

pub fn outline(snapshot: &Snapshot, file: &Path, output: &mut Output) -> anyhow::Result<Outcome> {
    let items = ide::outline(&IndexedFile::new(&snapshot.files.read(&real_file(file)?)?));
    let json = |item: &ide::OutlineItem| {
        let mut value = report::json(&item.declaration);
        value["depth"] = item.depth.into();
        value
    };
    let lines = items.iter().map(|item| report::human(&item.declaration, item.depth));
    output.either(lines, || items.iter().map(json).collect())?;
    Ok(Outcome::Success)
}

//! `nimlangserver rename`.

use clap::Args;
use serde_json::{Value, json};

use super::Outcome;
use super::arguments::Position;
use super::console::{Output, progress, warn};
use super::lookup::cursor;
use crate::ide::{self, Refusal, Snapshot};
use crate::report::{self, Span, counted};
use crate::vfs::{self, FileEdits, FileRange};

#[derive(Args)]
#[command(after_help = "\
Examples:
  nimlangserver rename src/app.nim:12:7 total
  nimlangserver rename src/app.nim:12:7 total --write

Exits 1, with the reason and the place, if the rename would not be safe.")]
pub struct Rename {
    #[arg(value_name = "FILE:LINE:COL")]
    pub position: Position,
    /// A keyword needs its backticks
    new_name: String,
    /// Change the files, all or none, instead of printing a diff
    #[arg(long)]
    write: bool,
}

pub fn run(snapshot: &Snapshot, rename: &Rename, output: &mut Output) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, &rename.position)?;
    let renamed = ide::rename(snapshot, &source, offset, &rename.new_name, &progress);
    progress("");
    let files = match renamed {
        Ok(files) => files,
        Err(error) => return refused(&error.downcast()?, output),
    };
    if rename.write {
        vfs::write(&files)?;
    }
    let name = |file: &FileEdits| report::path(file.source.path());
    let line = |file: &FileEdits| match rename.write {
        true => name(file),
        false => file.diff(&name(file)).trim_end_matches('\n').to_owned(),
    };
    let edits = |file: &FileEdits| -> Vec<Value> {
        let place = |range| Span::of(&FileRange { source: file.source.clone(), range });
        let edits = file.edits.iter();
        edits.map(|it| json!({ "location": place(it.range), "newText": it.new_text })).collect()
    };
    output.either(files.iter().map(line), || {
        let edits: Vec<_> = files.iter().flat_map(edits).collect();
        json!({ "edits": edits, "written": rename.write, "refusal": null })
    })?;
    let places = counted(files.iter().map(|file| file.edits.len()).sum(), "place");
    let verb = if rename.write { "changed" } else { "--write would change" };
    warn(&format!("{verb} {places} in {}", counted(files.len(), "file")));
    Ok(Outcome::Success)
}

fn refused(refusal: &Refusal, output: &mut Output) -> anyhow::Result<Outcome> {
    let Refusal { reason, place } = refusal;
    let refusal = json!({ "reason": reason, "location": place.as_ref().map(Span::of) });
    output.either([], || json!({ "edits": [], "written": false, "refusal": refusal }))?;
    warn(&format!("cannot rename: {reason}"));
    place.iter().for_each(|place| warn(&report::source_line(place)));
    Ok(Outcome::Negative)
}

//! `nimlangserver hover`, `definition` and `references`.

use std::sync::Arc;

use anyhow::ensure;
use serde_json::{Value, json};

use super::Outcome;
use super::arguments::Position;
use super::console::{Output, warn};
use crate::ide::{self, Answer, Snapshot};
use crate::report::{self, Span};
use crate::text::{Encoding, LineCol, TextSize};
use crate::vfs::{FileRange, Source, real_path};

pub fn hover(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut Output,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::hover(snapshot, &source, offset)?;
    let describe = |hover: &ide::Hover| {
        let meanings = hover.meanings.iter();
        let meanings = meanings
            .map(|it| json!({ "signature": it.signature, "documentation": it.documentation }));
        (vec![hover.to_string()], meanings.collect())
    };
    print(answer.map(|hover| hover.as_ref().map_or_default(describe)), output)
}

pub fn definition(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut Output,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::definition(snapshot, &source, offset)?;
    let places = |found: Option<ide::Navigation>| {
        found.iter().flat_map(|it| &it.targets).map(|it| place(&it.name)).collect()
    };
    print(answer.map(places), output)
}

pub fn references(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut Output,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::references(snapshot, &source, offset)?;
    print(answer.map(|found| found.iter().map(|it| place(&it.location)).collect()), output)
}

pub fn cursor(snapshot: &Snapshot, position: &Position) -> anyhow::Result<(Arc<Source>, TextSize)> {
    let Position { file, line, column } = position;
    let source = snapshot.files.read(&real_path(&std::path::absolute(file)?))?;
    let text = source.text();
    ensure!(*line <= text.line_count(), "{} has only {} lines", file.display(), text.line_count());
    let length = text.line(line - 1).chars().count();
    ensure!(
        *column as usize <= length + 1,
        "line {line} of {} has only {length} characters",
        file.display()
    );
    let offset = text.offset(LineCol { line: line - 1, col: column - 1 }, Encoding::Utf32);
    Ok((source, offset))
}

fn place(location: &FileRange) -> (String, Value) {
    (report::source_line(location), json!(Span::of(location)))
}

/// Each result comes as a line and as JSON. A guess is printed, but a script must not take it for the answer.
fn print(
    answer: Answer<(Vec<String>, Vec<Value>)>,
    output: &mut Output,
) -> anyhow::Result<Outcome> {
    let Answer { value: (lines, results), gap } = answer;
    let is_empty = results.is_empty();
    let partial = gap.as_ref().map(|gap| format!("{gap:#}"));
    output.either(lines, || json!({ "results": results, "partial": partial }))?;
    match gap {
        Some(gap) if is_empty => Err(gap),
        Some(gap) => {
            Err(gap.context("this answer comes from syntax alone, and may be wrong or partial"))
        }
        None if is_empty => {
            warn("nothing is declared or used at that position");
            Ok(Outcome::Negative)
        }
        None => Ok(Outcome::Success),
    }
}

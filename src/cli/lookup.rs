//! `nimlangserver hover`, `definition` and `references`.

use std::io::Write;
use std::sync::Arc;

use anyhow::ensure;

use super::arguments::Position;
use super::{Outcome, warn};
use crate::ide::{self, Answer, Snapshot};
use crate::report;
use crate::text::{Encoding, LineCol, TextSize};
use crate::vfs::{Source, real_path};

pub fn hover(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut impl Write,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::hover(snapshot, &source, offset)?;
    print(answer.map(|hover| hover.iter().map(ToString::to_string).collect()), output)
}

pub fn definition(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut impl Write,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::definition(snapshot, &source, offset)?;
    let lines = |found: Option<ide::Navigation>| {
        found.iter().flat_map(|it| &it.targets).map(|it| report::source_line(&it.name)).collect()
    };
    print(answer.map(lines), output)
}

pub fn references(
    snapshot: &Snapshot,
    position: &Position,
    output: &mut impl Write,
) -> anyhow::Result<Outcome> {
    let (source, offset) = cursor(snapshot, position)?;
    let answer = ide::references(snapshot, &source, offset)?;
    print(
        answer.map(|found| found.iter().map(|it| report::source_line(&it.location)).collect()),
        output,
    )
}

fn cursor(snapshot: &Snapshot, position: &Position) -> anyhow::Result<(Arc<Source>, TextSize)> {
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

/// A guess is printed, but a script must not take it for the answer.
fn print(answer: Answer<Vec<String>>, output: &mut impl Write) -> anyhow::Result<Outcome> {
    for line in &answer.value {
        writeln!(output, "{line}")?;
    }
    match answer.gap {
        Some(gap) if answer.value.is_empty() => Err(gap),
        Some(gap) => {
            Err(gap.context("this answer comes from syntax alone, and may be wrong or partial"))
        }
        None if answer.value.is_empty() => {
            warn("nothing is declared or used at that position");
            Ok(Outcome::Negative)
        }
        None => Ok(Outcome::Success),
    }
}

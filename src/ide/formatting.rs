//! Formatting, as the smallest edits that give the formatter's text.
//!
//! The formatter sees `\n` and no byte-order mark. The file keeps its own of both.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::Snapshot;
use super::editing::line_end;
use crate::text::{Change, Text, TextEdit, TextRange, TextSize};
use crate::tools::{Choice, FormatterProgram};
use crate::vfs::Source;

/// After this the comparison gets coarser, and stays right.
const DIFF_PATIENCE: Duration = Duration::from_secs(1);
const BYTE_ORDER_MARK: char = '\u{feff}';

/// In order and apart. Empty if the file is formatted already.
pub fn format(
    snapshot: &Snapshot,
    source: &Source,
    choice: Choice,
) -> anyhow::Result<Vec<TextEdit>> {
    let Snapshot { files, workspace, cancel, .. } = snapshot;
    let formatter = FormatterProgram::for_file(files, workspace, source.path(), choice)?;
    let plain = plain(source.as_str());
    // Under a source filter, most of a file is not Nim.
    if plain.is_empty() || source.tree().is_filtered() {
        return Ok(Vec::new());
    }
    let formatted = formatter.format(source.path(), &plain, snapshot.settings().timeout, cancel)?;
    Ok(edits(source.text(), &formatted))
}

fn plain(text: &str) -> String {
    let text = text.trim_prefix(BYTE_ORDER_MARK);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn edits(original: &Text, formatted: &str) -> Vec<TextEdit> {
    let (old, new) = (Text::new(plain(original.as_str())), Text::new(plain(formatted)));
    let mark = TextSize::new(if original.as_str().starts_with(BYTE_ORDER_MARK) { 3 } else { 0 });
    let in_original = |offset: TextSize| match old.line_of(offset) {
        0 => mark + offset,
        line => original.line_range(line).start() + (offset - old.line_range(line).start()),
    };
    let line_end = line_end(original);
    let span = |text: &Text, lines: Range<usize>| {
        let start = |line: usize| text.line_range(line as u32).start();
        TextRange::new(start(lines.start), start(lines.end))
    };
    let narrowed = |(old_lines, new_lines)| {
        let (removed, inserted) = (span(&old, old_lines), &new.as_str()[span(&new, new_lines)]);
        let change = Change::between(&old.as_str()[removed], inserted);
        let range = change.removed + removed.start();
        TextEdit {
            range: TextRange::new(in_original(range.start()), in_original(range.end())),
            new_text: inserted[change.inserted].replace('\n', line_end),
        }
    };
    let edits = changed_lines(old.as_str(), new.as_str()).into_iter().map(narrowed);
    edits.filter(|edit| !edit.range.is_empty() || !edit.new_text.is_empty()).collect()
}

/// Runs of old lines, each with what replaces it. Lines that differ only in their spaces are
/// paired up, so that a cursor or a breakpoint stays on its line.
fn changed_lines(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [old, new].map(|text| {
        let lines = text.split_inclusive('\n');
        lines.map(|line| line.split_whitespace().collect()).collect::<Vec<String>>()
    });
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let mut pairs = Vec::new();
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        match step.as_tag_tuple() {
            (DiffTag::Equal, old, new) => {
                pairs.extend(old.zip(new).map(|(old, new)| (old..old + 1, new..new + 1)));
            }
            (_, old, new) => {
                // Where an insertion goes is said reliably only by the step before it.
                let (old_start, new_start) = pairs.last().map_or((0, 0), |it| (it.0.end, it.1.end));
                pairs.push((old_start..old_start + old.len(), new_start..new_start + new.len()));
            }
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::vfs::FileEdits;

    #[test]
    fn only_what_differs_is_touched() {
        let text = Text::new("\u{feff}let  é = 1\r\nlet b = 2\n\r\n\r\nlet c=3");
        let edits = edits(&text, "let é = 1\nlet b = 2\n\nlet c = 3\n");
        let shown: Vec<_> =
            edits.iter().map(|it| (&text.as_str()[it.range], &*it.new_text)).collect();
        assert_eq!(shown, [(" ", ""), ("\r\n", ""), ("=3", " = 3\r\n")]);
    }

    proptest! {
        #[test]
        fn edits_give_the_formatted_text(old in "x\n[aé \n]{0,30}", new in "[aé \n]{0,30}") {
            let dressed = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
            let text = Arc::new(Text::new(dressed(&old)));
            let edits = edits(&text, &new);
            let source = Arc::new(Source::new("a.nim".into(), text, false));
            prop_assert_eq!(FileEdits { source, edits }.new_text(), dressed(&new));
        }
    }
}

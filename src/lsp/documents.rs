//! Applies the client's edits to a document.

use anyhow::ensure;
use lsp_types::{Position, Range, TextDocumentContentChangeEvent};

use super::context::text_range;
use crate::text::{Encoding, Text, TextRange};
use crate::vfs::MAX_SOURCE_BYTES;

/// Each change counts positions in the text that the one before it left.
///
/// A formatter or a replacement sends thousands, in either order. Each then costs only its own lines
/// and its distance from the last.
pub fn edited(
    text: &Text,
    changes: Vec<TextDocumentContentChangeEvent>,
    encoding: Encoding,
) -> Text {
    if let [only] = &changes[..] {
        return applied(text, only.range, &only.text, encoding);
    }
    // The lines up to the last change, and in reverse those after it.
    let (mut above, mut below) = (Vec::from_iter(lines(text)), Vec::new());
    for TextDocumentContentChangeEvent { range, text, .. } in changes {
        let touched = range.map_or([0, u32::MAX], |range| [range.start.line, range.end.line]);
        // With a line to spare on each side, where a `\r` may come to meet a `\n`.
        let end = (touched[0].max(touched[1]) as usize).saturating_add(2);
        below.extend(above.drain(end.min(above.len())..).rev());
        above.extend(below.drain(below.len().saturating_sub(end - above.len())..).rev());
        let start = touched[0].min(touched[1]).min(above.len() as u32 - 1).saturating_sub(1);
        let window = Text::new(above.split_off(start as usize).concat());
        let shifted = |at: Position| Position { line: at.line - start, ..at };
        let range = range.map(|range| Range::new(shifted(range.start), shifted(range.end)));
        above.extend(lines(&applied(&window, range, &text, encoding)));
        above.pop_if(|_after_last_line_end| !below.is_empty());
    }
    Text::new(above.into_iter().chain(below.into_iter().rev()).collect::<String>())
}

pub fn check_size(text: &Text, name: &impl std::fmt::Display) -> anyhow::Result<()> {
    ensure!(text.as_str().len() <= MAX_SOURCE_BYTES, "{name} is larger than the limit of 32 MiB");
    Ok(())
}

fn applied(text: &Text, range: Option<Range>, new: &str, encoding: Encoding) -> Text {
    let Some(range) = range else { return Text::new(new) };
    let (range, text) = (text_range(text, range, encoding), text.as_str());
    Text::new([&text[..range.start().into()], new, &text[range.end().into()..]].concat())
}

/// With their ends.
fn lines(text: &Text) -> impl Iterator<Item = String> {
    let start = |line| text.line_range(line).start();
    let whole = move |line| text.as_str()[TextRange::new(start(line), start(line + 1))].to_owned();
    (0..text.line_count()).map(whole)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::option;
    use proptest::prelude::*;

    use super::*;

    fn change() -> impl Strategy<Value = TextDocumentContentChangeEvent> {
        let position =
            || (0..9_u32, 0..4_u32).prop_map(|(line, column)| Position::new(line, column));
        let range = (position(), position()).prop_map(|(start, end)| Range::new(start, end));
        (option::weighted(0.95, range), "[a😀\r\n]{0,6}").prop_map(|(range, text)| {
            TextDocumentContentChangeEvent { range, range_length: None, text }
        })
    }

    proptest! {
        #[test]
        fn a_list_equals_its_changes_one_by_one(
            text in "[b\r\n]{0,24}",
            changes in vec(change(), 0..6),
        ) {
            let together = edited(&Text::new(text.as_str()), changes.clone(), Encoding::Utf16);
            let apply = |text, change| edited(&text, vec![change], Encoding::Utf16);
            let singly = changes.into_iter().fold(Text::new(text), apply);
            prop_assert_eq!(together.as_str(), singly.as_str());
        }
    }
}

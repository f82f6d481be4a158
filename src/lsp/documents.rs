//! Applies the client's edits to a document.

use anyhow::ensure;
use lsp_types::TextDocumentContentChangeEvent;

use super::context::text_range;
use crate::text::{Encoding, Text};
use crate::vfs::MAX_SOURCE_BYTES;

/// Each change counts positions in the text that the one before it left.
pub fn edited(
    text: &Text,
    changes: Vec<TextDocumentContentChangeEvent>,
    encoding: Encoding,
) -> Text {
    let mut edited: Option<Text> = None;
    for change in changes {
        let text = edited.as_ref().unwrap_or(text);
        edited = Some(Text::new(match change.range {
            None => change.text,
            Some(range) => {
                let (range, text) = (text_range(text, range, encoding), text.as_str());
                [&text[..range.start().into()], &change.text, &text[range.end().into()..]].concat()
            }
        }));
    }
    edited.unwrap_or_else(|| Text::new(text.as_str()))
}

pub fn check_size(text: &Text, name: &impl std::fmt::Display) -> anyhow::Result<()> {
    ensure!(text.as_str().len() <= MAX_SOURCE_BYTES, "{name} is larger than the limit of 32 MiB");
    Ok(())
}

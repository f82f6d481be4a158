//! What code that writes Nim needs to know of a text: its line ends, its indentation, its words.

use crate::syntax::KEYWORDS;
use crate::text::{Text, TextEdit, TextRange, TextSize, is_identifier_byte, same_identifier};

pub fn insert(offset: TextSize, text: impl Into<String>) -> TextEdit {
    replace(TextRange::empty(offset), text)
}

pub fn replace(range: TextRange, text: impl Into<String>) -> TextEdit {
    TextEdit { range, new_text: text.into() }
}

/// As the first line ends.
pub fn line_end(text: &Text) -> &'static str {
    let rest = &text.as_str()[text.line_range(0).end().into()..];
    ["\r\n", "\r"].into_iter().find(|end| rest.starts_with(end)).unwrap_or("\n")
}

/// The line that holds `offset`, without its end or a byte-order mark.
pub fn line_at(text: &Text, offset: TextSize) -> TextRange {
    let line = text.line_around(offset);
    let code = text.as_str()[line].trim_start_matches('\u{feff}');
    TextRange::new(line.end() - TextSize::of(code), line.end())
}

pub fn indentation(text: &Text, offset: TextSize) -> &str {
    let line = &text.as_str()[line_at(text, offset)];
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// Whether only spaces precede `offset` on its line.
pub fn starts_line(text: &Text, offset: TextSize) -> bool {
    line_at(text, offset).start() + TextSize::of(indentation(text, offset)) == offset
}

/// Whether at most a comment follows `offset` on its line.
pub fn ends_line(text: &Text, offset: TextSize) -> bool {
    let rest = text.as_str()[TextRange::new(offset, line_at(text, offset).end())].trim_start();
    rest.is_empty() || rest.starts_with('#') && !rest.trim_start_matches('#').starts_with('[')
}

/// Whether it needs neither quotes nor backticks.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.bytes().all(is_identifier_byte)
        && !is_keyword(name)
}

pub fn is_keyword(name: &str) -> bool {
    let first = name.bytes().next();
    KEYWORDS.iter().any(|(word, _)| word.bytes().next() == first && same_identifier(word, name))
}

pub fn written_name(name: &str) -> String {
    if is_plain_name(name) { name.to_owned() } else { format!("`{name}`") }
}

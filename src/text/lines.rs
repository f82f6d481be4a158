//! Converts between byte offsets and lines and columns.
//!
//! As in both LSP and Nim, a line ends at `\n`, `\r\n` or a lone `\r`. Positions from outside are
//! clamped, never trusted.

use std::sync::OnceLock;

use super::{TextRange, TextSize};

/// Immutable text with a line table that is built on first use.
#[derive(Debug, Default)]
pub struct Text {
    string: Box<str>,
    line_starts: OnceLock<Box<[u32]>>,
}

/// What a column counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// Both count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LineCol {
    pub line: u32,
    pub col: u32,
}

impl Text {
    pub fn new(string: impl Into<Box<str>>) -> Text {
        Text { string: string.into(), line_starts: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn end(&self) -> TextSize {
        TextSize::of(self.as_str())
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts().len() as u32
    }

    /// The line without its terminator; past the last line, the empty range at the end.
    pub fn line_range(&self, line: u32) -> TextRange {
        let starts = self.line_starts();
        let Some(&start) = starts.get(line as usize) else {
            return TextRange::empty(self.end());
        };
        let next = starts.get(line as usize + 1).map_or(self.string.len(), |&next| next as usize);
        let content = self.string[start as usize..next].trim_end_matches(['\r', '\n']);
        TextRange::at(start.into(), TextSize::of(content))
    }

    pub fn line(&self, line: u32) -> &str {
        &self.string[self.line_range(line)]
    }

    pub fn line_of(&self, offset: TextSize) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset.into()) as u32 - 1
    }

    pub fn line_col(&self, offset: TextSize, encoding: Encoding) -> LineCol {
        let line = self.line_of(offset);
        let start = self.line_starts()[line as usize] as usize;
        let before = &self.string[start..self.string.floor_char_boundary(offset.into())];
        let col = match encoding {
            Encoding::Utf8 => before.len(),
            _ if before.is_ascii() => before.len(),
            _ => before.chars().map(|character| encoding.width(character)).sum(),
        };
        LineCol { line, col: col as u32 }
    }

    /// A column past the line's end means its end, and one inside a character means its start.
    pub fn offset(&self, at: LineCol, encoding: Encoding) -> TextSize {
        let range = self.line_range(at.line);
        let line = &self.string[range];
        let column = at.col as usize;
        let length = if encoding == Encoding::Utf8 {
            line.floor_char_boundary(column)
        } else {
            let mut counted = 0;
            let beyond = line.char_indices().find(|&(_, character)| {
                counted += encoding.width(character);
                counted > column
            });
            beyond.map_or(line.len(), |(index, _)| index)
        };
        range.start() + TextSize::new(length as u32)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.string.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

impl Encoding {
    fn width(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_ends_a_line() {
        let text = Text::new("a\r\nb\rc\n\nd");
        let lines: Vec<_> = (0..text.line_count()).map(|line| text.line(line)).collect();
        assert_eq!(lines, ["a", "b", "c", "", "d"]);
    }

    #[test]
    fn columns_count_in_the_asked_unit() {
        let text = Text::new("x\né😀z");
        let z = TextSize::new(8);
        for (encoding, col) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            assert_eq!(text.line_col(z, encoding), LineCol { line: 1, col });
            assert_eq!(text.offset(LineCol { line: 1, col }, encoding), z);
        }
    }

    #[test]
    fn positions_from_outside_are_clamped() {
        let text = Text::new("é😀\r\nb");
        let offset = |line, col, encoding| u32::from(text.offset(LineCol { line, col }, encoding));
        assert_eq!(offset(0, 99, Encoding::Utf16), 6);
        assert_eq!(offset(0, 2, Encoding::Utf16), 2);
        assert_eq!(offset(0, 1, Encoding::Utf8), 0);
        assert_eq!(offset(u32::MAX, u32::MAX, Encoding::Utf32), 9);
    }
}

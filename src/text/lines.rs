//! Converts between byte offsets and lines and columns.
//!
//! As in both LSP and Nim, a line ends at `\n`, `\r\n` or a lone `\r`. Positions from outside are
//! clamped, never trusted.

use std::sync::OnceLock;

use super::{Blocks, TextRange, TextSize};

/// Columns beyond this many bytes are counted from a table, or one long line would be quadratic.
const BLOCK: usize = 512;

/// Immutable text with a line table that is built on first use.
#[derive(Debug, Default)]
pub struct Text {
    string: Box<str>,
    line_starts: OnceLock<Box<[u32]>>,
    line_blocks: OnceLock<Blocks>,
    /// For each encoding, the units before each [`BLOCK`].
    block_starts: [OnceLock<Box<[usize]>>; 3],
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
        Text { string: string.into(), ..Text::default() }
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

    /// The line that holds `offset`, without its terminator.
    pub fn line_around(&self, offset: TextSize) -> TextRange {
        self.line_range(self.line_of(offset))
    }

    pub fn line(&self, line: u32) -> &str {
        &self.string[self.line_range(line)]
    }

    pub fn line_of(&self, offset: TextSize) -> u32 {
        let starts = self.line_starts();
        let blocks = self.line_blocks.get_or_init(|| Blocks::new(starts, |it| *it));
        blocks.count_before(starts, |it| *it, u32::from(offset).saturating_add(1)) as u32 - 1
    }

    pub fn line_col(&self, offset: TextSize, encoding: Encoding) -> LineCol {
        let line = self.line_of(offset);
        let start = self.line_starts()[line as usize] as usize;
        let end = self.string.floor_char_boundary(offset.into());
        let col = match &self.string.as_bytes()[start..end] {
            before if encoding == Encoding::Utf8 => before.len(),
            before if before.len() <= BLOCK => encoding.count(before),
            _ => self.units_before(end, encoding) - self.units_before(start, encoding),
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
                counted += encoding.count(character.encode_utf8(&mut [0; 4]).as_bytes());
                counted > column
            });
            beyond.map_or(line.len(), |(index, _)| index)
        };
        range.start() + TextSize::new(length as u32)
    }

    fn units_before(&self, offset: usize, encoding: Encoding) -> usize {
        let bytes = self.string.as_bytes();
        let starts = self.block_starts[encoding as usize].get_or_init(|| {
            let ends = bytes.chunks(BLOCK).scan(0, |units, block| {
                *units += encoding.count(block);
                Some(*units)
            });
            std::iter::once(0).chain(ends).collect()
        });
        starts[offset / BLOCK] + encoding.count(&bytes[offset - offset % BLOCK..offset])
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
    /// The units of the characters that start in `bytes`.
    fn count(self, bytes: &[u8]) -> usize {
        if self == Encoding::Utf8 || bytes.is_ascii() {
            return bytes.len();
        }
        let units = |byte: &u8| match byte {
            0x80..0xc0 => 0,
            0xf0.. if self == Encoding::Utf16 => 2,
            _ => 1,
        };
        bytes.iter().map(units).sum()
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
    fn columns_of_a_long_line_are_as_those_of_a_short_one() {
        let line = "aé😀€".repeat(300);
        let text = Text::new(format!("é\n{line}"));
        for (at, _) in line.char_indices() {
            let col = |encoding| text.line_col(TextSize::new(at as u32 + 3), encoding).col as usize;
            assert_eq!(col(Encoding::Utf16), line[..at].encode_utf16().count());
            assert_eq!(col(Encoding::Utf32), line[..at].chars().count());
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

//! Places and messages as the compiler states them, whichever program it runs in.

use std::path::PathBuf;

use crate::text::{Encoding, LineCol, Text, TextSize};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub path: PathBuf,
    pub point: Point,
}

/// The line counts from 1 and the column in bytes from 0, not counting a byte-order mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub place: Option<Place>,
    pub severity: Severity,
    pub text: String,
    /// The name of a warning or hint, such as `UnusedImport`.
    pub code: Option<String>,
    /// The instantiations or compile-time calls that led here, outermost first.
    pub trace: Vec<(Place, String)>,
}

impl Point {
    pub fn of(text: &Text, offset: TextSize) -> Point {
        let LineCol { line, col } = text.line_col(offset, Encoding::Utf8);
        Point { line: line + 1, column: col.saturating_sub(uncounted(text, line)) }
    }

    pub fn offset(self, text: &Text) -> TextSize {
        let line = self.line.saturating_sub(1);
        let col = self.column.saturating_add(uncounted(text, line));
        text.offset(LineCol { line, col }, Encoding::Utf8)
    }
}

fn uncounted(text: &Text, line: u32) -> u32 {
    if line == 0 && text.as_str().starts_with('\u{feff}') { 3 } else { 0 }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "Error",
            Severity::Warning => "Warning",
            Severity::Hint => "Hint",
        }
    }

    pub fn named(name: &str) -> Option<Severity> {
        [Severity::Error, Severity::Warning, Severity::Hint]
            .into_iter()
            .find(|it| it.name() == name)
    }
}

impl Message {
    /// Splits the closing `[Name]` off a warning or hint.
    pub fn new(place: Option<Place>, severity: Severity, text: &str) -> Message {
        let text = text.trim();
        let is_name = |code: &str| {
            code.starts_with(char::is_uppercase)
                && code.bytes().all(|it| it.is_ascii_alphanumeric())
        };
        let coded = text.strip_suffix(']').and_then(|text| text.rsplit_once(" ["));
        let (text, code) = match coded {
            Some((text, code)) if is_name(code) => (text.trim_end(), Some(code.to_owned())),
            _ => (text, None),
        };
        Message { place, severity, text: text.to_owned(), code, trace: Vec::new() }
    }
}

//! The parts that several tools' results share.

use schemars::JsonSchema;
use serde::Serialize;

use super::page::shortened;
use crate::suggest::Point;
use crate::vfs::FileRange;

const MAX_LINE_BYTES: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Location {
    path: String,
    line: u32,
    column: u32,
    /// The source line.
    text: String,
}

impl From<&FileRange> for Location {
    fn from(place: &FileRange) -> Location {
        let text = place.source.text();
        let Point { line, column } = Point::of(text, place.range.start());
        let text = shortened(text.line(line - 1).trim(), MAX_LINE_BYTES);
        Location { path: place.source.path().display().to_string(), line, column, text }
    }
}

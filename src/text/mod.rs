//! Text, positions in it, and what makes two Nim identifiers the same.
//!
//! Inside the server a position is a byte offset. Lines and columns exist only at the edges: the
//! doors and the compiler.

mod blocks;
mod change;
mod lines;
mod name;

pub use blocks::Blocks;
pub use change::Change;
pub use lines::{Encoding, LineCol, Text};
pub use name::{Name, folded, is_identifier_byte, mentions, same_identifier, significant_bytes};
pub use text_size::{TextRange, TextSize};

/// Replaces `range` with `new_text`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextEdit {
    pub range: TextRange,
    pub new_text: String,
}

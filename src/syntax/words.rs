//! Measures words and tells keywords from names, eight bytes at a time.
//!
//! A loop over a word's bytes ends on a branch that the processor cannot predict, and such loops
//! would be most of the lexer's time.

use super::{KEYWORDS, TokenKind};
use crate::text::significant_bytes;

const ONES: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = ONES * 0x80;

/// Each keyword that fits into a chunk, in a slot of its own.
static SHORT_KEYWORDS: [(u64, TokenKind); 512] = {
    let mut table = [(0, TokenKind::Name); 512];
    let mut keywords = KEYWORDS;
    while let [(spelling, kind), rest @ ..] = keywords {
        if spelling.len() <= 8 {
            let mut bytes = [0; 8];
            bytes.split_at_mut(spelling.len()).0.copy_from_slice(spelling.as_bytes());
            let chunk = u64::from_le_bytes(bytes);
            assert!(table[slot_of(chunk)].0 == 0, "two keywords share a slot");
            table[slot_of(chunk)] = (chunk, *kind);
        }
        keywords = rest;
    }
    table
};

const fn slot_of(chunk: u64) -> usize {
    (chunk.wrapping_mul(0xec14_8cb4_8e73_ca47) >> 55) as usize
}

/// The eight bytes at `at`, first byte lowest, with zeros past the end.
pub(super) fn chunk_at(text: &[u8], at: usize) -> u64 {
    let rest = text.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => rest.iter().rev().fold(0, |chunk, &byte| chunk << 8 | u64::from(byte)),
    }
}

pub(super) fn leading_spaces(chunk: u64) -> usize {
    (chunk ^ (ONES * u64::from(b' '))).trailing_zeros() as usize / 8
}

/// Counts ASCII letters and digits.
pub(super) fn leading_alphanumerics(chunk: u64) -> usize {
    // Sets the high bit of each byte that is in range. Seven-bit bytes cannot carry over.
    let between = |bytes: u64, low: u8, high: u8| {
        (bytes + ONES * u64::from(0x80 - low)) & !(bytes + ONES * u64::from(0x7f - high))
    };
    let ascii = chunk & !HIGH_BITS;
    let wanted = between(ascii | (ONES * 0x20), b'a', b'z') | between(ascii, b'0', b'9');
    ((!wanted | chunk) & HIGH_BITS).trailing_zeros() as usize / 8
}

/// For a word of 1 to 8 letters and digits at the start of `chunk`.
pub(super) fn kind_of_short(chunk: u64, length: usize) -> TokenKind {
    let lowered = (chunk | (ONES * 0x20) << 8) & (u64::MAX >> (64 - 8 * length));
    let (keyword, kind) = SHORT_KEYWORDS[slot_of(lowered)];
    std::hint::select_unpredictable(keyword == lowered, kind, TokenKind::Name)
}

/// Keywords are as blind to style as names are: `notIn` and `not_in` are one.
pub(super) fn kind_of(word: &[u8]) -> TokenKind {
    if word.len() > "converter".len() && !word.contains(&b'_') {
        return TokenKind::Name;
    }
    let word = str::from_utf8(word).unwrap_or_default();
    let mut bytes = [0; 10];
    let length =
        bytes.iter_mut().zip(significant_bytes(word)).map(|(slot, byte)| *slot = byte).count();
    match &bytes[..length] {
        b"converter" => TokenKind::Converter,
        b"interface" => TokenKind::Interface,
        short if (1..=8).contains(&length) && short.iter().all(u8::is_ascii_alphabetic) => {
            kind_of_short(chunk_at(&bytes, 0), length)
        }
        _ => TokenKind::Name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_is_found_in_every_style() {
        for &(spelling, kind) in KEYWORDS {
            let (first, rest) = spelling.split_at(1);
            // The lexer leaves the end of a text to its general path.
            let kind_in = |text: String| {
                let [general, fast] = [0, 40].map(|room| {
                    crate::syntax::parse(&(text.clone() + &" ".repeat(room))).tokens()[0].kind
                });
                assert_eq!(general, fast, "{text}");
                fast
            };
            assert_eq!(kind_in(format!("{spelling} ")), kind);
            assert_eq!(kind_in(format!("{first}{}", rest.to_uppercase())), kind);
            assert_eq!(kind_in(format!("{first}_{rest}")), kind);
            assert_eq!(kind_in(format!("{}{rest}", first.to_uppercase())), TokenKind::Name);
            assert_eq!(kind_in(format!("{spelling}2")), TokenKind::Name);
            assert_eq!(kind_in(format!("{spelling}é")), TokenKind::Name);
        }
    }

    #[test]
    fn a_chunk_is_measured_like_its_bytes() {
        for byte in 0..=u8::MAX {
            let expected = if byte.is_ascii_alphanumeric() { 4 } else { 2 };
            assert_eq!(leading_alphanumerics(chunk_at(&[b'z', b'0', byte, b'A'], 0)), expected);
        }
    }
}

//! The lexer's fast path: ordinary words, lone punctuation and line breaks.
//!
//! Nine tokens in ten are such, and a loop this small keeps its state in registers. It gives the
//! same tokens as the general path, and leaves to that whatever it is not sure of.

use std::hint::select_unpredictable;

use super::{CLASSES, Lexer, SIGN, past_one_space};
use crate::syntax::token::{INLINE, SPACE_BEFORE};
use crate::syntax::words::{chunk_at, kind_of_short, leading_alphanumerics, leading_spaces};
use crate::syntax::{Token, TokenKind};
use crate::text::is_identifier_byte;

/// The text from a token's start. Its fixed length spares the bounds checks.
type Window = [u8; WINDOW];
const WINDOW: usize = 32;

/// What a byte is to the token that it starts or follows.
#[derive(Clone, Copy)]
struct Byte {
    /// `Invalid` unless it is a token on its own.
    alone: TokenKind,
    extends_word: bool,
    extends_punctuation: bool,
}

static BYTES: [Byte; 256] = {
    use TokenKind::*;
    let mut table = [Byte { alone: Invalid, extends_word: false, extends_punctuation: false }; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        table[index] = Byte {
            alone: match byte {
                b',' => Comma,
                b'.' => Dot,
                b':' => Colon,
                b'=' => Equals,
                b'(' => OpenParen,
                b')' => CloseParen,
                b'[' => OpenBracket,
                b']' => CloseBracket,
                _ => Invalid,
            },
            extends_word: is_identifier_byte(byte) || byte == b'"',
            extends_punctuation: CLASSES[index] == SIGN || byte == b'}' || !byte.is_ascii(),
        };
        index += 1;
    }
    table
};

impl Lexer<'_> {
    #[inline(never)]
    pub(super) fn plain_tokens(&mut self) {
        let (text, mut at, mut indent, mut flags) = (self.text, self.at, self.indent, self.flags);
        while let Some(window) = text.get(at..).and_then(<[u8]>::first_chunk::<WINDOW>) {
            let found = match window[0] {
                b'a'..=b'z' | b'A'..=b'Z' => word(window),
                b'\n' => {
                    let spaces = run_length(window, 1, leading_spaces);
                    (at, indent, flags) = (at + 1 + spaces, spaces as i16, flags & !SPACE_BEFORE);
                    self.line_has_error = false;
                    continue;
                }
                _ => self.punctuation(window),
            };
            let Some((length, kind)) = found else { break };
            let (start, end) = (at as u32, (at + length) as u32);
            self.out.tokens.push(Token { start, end, indent, kind, flags });
            (at, flags) = past_one_space(at + length, window[length]);
            indent = INLINE;
        }
        (self.at, self.indent, self.flags) = (at, indent, flags);
    }

    fn punctuation(&mut self, window: &Window) -> Option<(usize, TokenKind)> {
        let kind = BYTES[usize::from(window[0])].alone;
        if (kind == TokenKind::Invalid) | BYTES[usize::from(window[1])].extends_punctuation {
            return None;
        }
        if kind.is_opener() {
            self.open(0, kind);
        } else if kind.is_closer() {
            self.close(0, kind);
        }
        Some((1, kind))
    }
}

fn word(window: &Window) -> Option<(usize, TokenKind)> {
    let length = run_length(window, 0, leading_alphanumerics);
    // The two longest keywords have nine letters, and start with `c` and `i`.
    if BYTES[usize::from(window[length])].extends_word
        || length == 9 && matches!(window[0], b'c' | b'i')
    {
        return None;
    }
    let short = kind_of_short(chunk_at(window, 0), length.min(8));
    Some((length, select_unpredictable(length <= 8, short, TokenKind::Name)))
}

/// Up to two chunks.
fn run_length(window: &Window, from: usize, leading: impl Fn(u64) -> usize) -> usize {
    let [first, second] = [from, from + 8].map(|at| leading(chunk_at(window, at)));
    select_unpredictable(first < 8, first, 8 + second)
}

#[cfg(test)]
mod tests {
    use super::super::lex;
    use super::*;
    use crate::syntax::token::UNARY;

    #[test]
    fn both_paths_give_the_same_tokens() {
        let pieces = "a|r|if|x_1|é|∘|\"|1| |\n|\r|#|.|:|=|,|*|(|)|[|]|{|}".split('|');
        let pairs: Vec<_> = pieces
            .clone()
            .flat_map(|it| pieces.clone().map(move |next| [it, next].concat()))
            .collect();
        let tokens = |text: &str| {
            let mut tokens = lex(text.as_bytes()).tokens;
            tokens.pop();
            // Only an operator can be unary.
            let others = tokens.iter_mut().filter(|it| it.kind != TokenKind::Operator);
            others.for_each(|token| token.flags &= !UNARY);
            tokens
        };
        for text in
            pairs.iter().flat_map(|it| pieces.clone().map(move |last| format!("{it}{last}\nend")))
        {
            // The fast path needs a whole window of text.
            assert_eq!(tokens(&(text.clone() + &"\n".repeat(WINDOW))), tokens(&text), "{text:?}");
        }
    }
}

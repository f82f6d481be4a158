//! Splits text into tokens and comments, and pairs the brackets.
//!
//! Nim ignores indentation between brackets, so the parser must know beforehand which bracket is
//! never closed: otherwise a half-typed call would swallow the rest of the file.

mod plain;

use memchr::{memchr2, memchr3, memmem};

use super::token::{DOC_BEFORE, INLINE, SPACE_BEFORE, UNARY, UNCLOSED};
use super::words::{self, chunk_at, leading_spaces};
use super::{Comment, SyntaxError, Token, TokenKind};
use crate::text::{TextRange, TextSize, is_identifier_byte};

pub(super) const MULTIPLYING_SIGNS: &str = "∙∘×★⊗⊘⊙⊛⊠⊡∩∧⊓";
pub(super) const ADDING_SIGNS: &str = "±⊕⊖⊞⊟∪∨⊔";

#[derive(Default)]
pub(super) struct Lexed {
    /// Ends with `EndOfFile`.
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment>,
    pub errors: Vec<SyntaxError>,
}

#[derive(Default)]
struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    out: Lexed,
    /// Of the token being read.
    indent: i16,
    flags: u8,
    open_brackets: Vec<usize>,
    open_by_shape: [usize; 3],
    line_has_error: bool,
    /// A search for the end of a block comment has already run through the whole file.
    has_endless_comment: bool,
}

const WORD: u8 = 1;
const SIGN: u8 = 2;
const TRIVIA: u8 = 3;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = if is_identifier_byte(byte as u8) { WORD } else { 0 };
        byte += 1;
    }
    mark(&mut classes, b"+-*/\\<>!?^.|=%&$@~:", SIGN);
    mark(&mut classes, b" \t\n\r#", TRIVIA);
    classes
};

const fn mark(classes: &mut [u8; 256], mut bytes: &[u8], class: u8) {
    while let [byte, rest @ ..] = bytes {
        classes[*byte as usize] = class;
        bytes = rest;
    }
}

pub(super) fn lex(text: &[u8]) -> Lexed {
    let at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut lexer = Lexer { text, at, ..Lexer::default() };
    lexer.out.tokens.reserve(text.len() / 3 + 1);
    loop {
        lexer.plain_tokens();
        let start = lexer.at;
        match text.get(start) {
            None => break,
            Some(&byte) if CLASSES[byte as usize] == TRIVIA => lexer.skip_trivia(),
            Some(_) => {
                let kind = lexer.token();
                lexer.push(start, kind);
            }
        }
    }
    lexer.indent = 0;
    lexer.push(text.len(), TokenKind::EndOfFile);
    for index in lexer.open_brackets {
        lexer.out.tokens[index].flags |= UNCLOSED;
    }
    lexer.out
}

impl Lexer<'_> {
    /// 0 past the end.
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let mut at = self.at;
        while self.text.get(at).is_some_and(|&byte| wanted(byte)) {
            at += 1;
        }
        self.at = at;
    }

    fn line_end(&self) -> usize {
        memchr2(b'\n', b'\r', &self.text[self.at..]).map_or(self.text.len(), |end| self.at + end)
    }

    fn push(&mut self, start: usize, kind: TokenKind) {
        let (indent, flags) = (self.indent, self.flags);
        self.out.tokens.push(Token {
            start: start as u32,
            end: self.at as u32,
            indent,
            kind,
            flags,
        });
        (self.at, self.flags) = past_one_space(self.at, self.byte(self.at));
        self.indent = INLINE;
    }

    #[cold]
    fn error(&mut self, start: usize, end: usize, message: &str) {
        if !std::mem::replace(&mut self.line_has_error, true) {
            self.out.errors.push(SyntaxError { range: range(start, end), message: message.into() });
        }
    }

    fn skip_trivia(&mut self) {
        while CLASSES[self.byte(self.at) as usize] == TRIVIA {
            let start = self.at;
            match self.byte(start) {
                b' ' => self.at += leading_spaces(chunk_at(self.text, start)),
                b'\t' => {
                    self.at += 1;
                    self.error(start, self.at, "tabs are not allowed, use spaces instead");
                }
                b'\n' | b'\r' => {
                    let spaces = leading_spaces(chunk_at(self.text, start + 1));
                    self.at += 1 + spaces;
                    self.indent = spaces as i16;
                    self.flags &= !SPACE_BEFORE;
                    self.line_has_error = false;
                    continue;
                }
                _ => {
                    self.comment();
                    continue;
                }
            }
            if self.indent == INLINE {
                self.flags |= SPACE_BEFORE;
            } else {
                let width = i16::try_from(self.at - start).unwrap_or(i16::MAX);
                self.indent = self.indent.saturating_add(width);
            }
        }
    }

    fn comment(&mut self) {
        let start = self.at;
        let is_doc = self.byte(start + 1) == b'#';
        let is_block = self.byte(start + 1 + usize::from(is_doc)) == b'[';
        if is_block {
            self.block_comment(if is_doc { (b"##[", b"]##") } else { (b"#[", b"]#") });
        } else {
            self.at = self.line_end();
        }
        self.flags |= if is_doc { DOC_BEFORE } else { 0 };
        let indent = u16::try_from(self.indent).ok();
        self.out.comments.push(Comment { range: range(start, self.at), is_doc, is_block, indent });
    }

    fn block_comment(&mut self, (open, close): (&[u8], &[u8])) {
        let start = self.at;
        let mut at = start + open.len();
        let mut depth = 1;
        while at < self.text.len() {
            let rest = &self.text[at..];
            if rest.starts_with(close) {
                depth -= 1;
                if depth == 0 {
                    self.at = at + close.len();
                    return;
                }
            } else if rest.starts_with(open) {
                depth += 1;
            } else if self.has_endless_comment && starts_declaration(rest) {
                break;
            }
            at += 1;
        }
        self.has_endless_comment = true;
        self.give_up_declaration(open.len(), "this comment is never closed");
    }

    /// Ends an endless comment or string before the next line that starts at the margin.
    fn give_up_declaration(&mut self, opener_length: usize, message: &str) {
        self.error(self.at, self.at + opener_length, message);
        while self.at < self.text.len() && !starts_declaration(&self.text[self.at..]) {
            self.at += 1;
        }
    }

    fn token(&mut self) -> TokenKind {
        use TokenKind::*;
        let start = self.at;
        let next = self.byte(start + 1);
        match self.byte(start) {
            b'r' | b'R' if next == b'"' => {
                self.at += 1;
                self.string()
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
            b'0'..=b'9' => self.number(),
            b'"' => self.string(),
            b'\'' => self.character(),
            b'`' => self.quoted_name(),
            b',' => self.take(1, Comma),
            b';' => self.take(1, Semicolon),
            b'(' => self.open(1, OpenParen),
            b'[' if next == b':' => self.open(2, OpenBracketColon),
            b'[' => self.open(1, OpenBracket),
            b'{' if next == b'.' && self.byte(start + 2) != b'.' => self.open(2, OpenPragma),
            b'{' => self.open(1, OpenCurly),
            b')' => self.close(1, CloseParen),
            b']' => self.close(1, CloseBracket),
            b'}' => self.close(1, CloseCurly),
            b'.' if next == b'}' => self.close(2, ClosePragma),
            // The export marker in `x*: int`, and the half-typed `if x.:`.
            b'*' if next == b':' && CLASSES[self.byte(start + 2) as usize] != SIGN => {
                self.take(1, Operator)
            }
            b'.' if next == b':' && self.flags == 0 && self.byte(start + 2) <= b' ' => {
                self.take(1, Dot)
            }
            byte if CLASSES[byte as usize] == SIGN || self.sign_length() > 0 => self.operator(),
            0x80.. => self.word(),
            _ => {
                self.error(start, start + 1, "invalid character");
                self.take(1, Invalid)
            }
        }
    }

    fn take(&mut self, length: usize, kind: TokenKind) -> TokenKind {
        self.at += length;
        kind
    }

    fn open(&mut self, length: usize, kind: TokenKind) -> TokenKind {
        self.open_brackets.push(self.out.tokens.len());
        self.open_by_shape[kind.bracket_shape()] += 1;
        self.take(length, kind)
    }

    fn close(&mut self, length: usize, kind: TokenKind) -> TokenKind {
        let shape = kind.bracket_shape();
        while self.open_by_shape[shape] > 0
            && let Some(index) = self.open_brackets.pop()
        {
            let opener = &mut self.out.tokens[index];
            self.open_by_shape[opener.kind.bracket_shape()] -= 1;
            if opener.kind.bracket_shape() == shape {
                break;
            }
            opener.flags |= UNCLOSED;
        }
        self.take(length, kind)
    }

    /// The length of the Unicode operator character here, or 0.
    fn sign_length(&self) -> usize {
        let length = match self.byte(self.at) {
            0xc2 | 0xc3 => 2,
            0xe2 => 3,
            _ => return 0,
        };
        let character = self.text.get(self.at..self.at + length).map(str::from_utf8);
        let is_sign = matches!(character, Some(Ok(character))
            if MULTIPLYING_SIGNS.contains(character) || ADDING_SIGNS.contains(character));
        if is_sign { length } else { 0 }
    }

    fn word(&mut self) -> TokenKind {
        let start = self.at;
        loop {
            self.skip_while(|byte| CLASSES[byte as usize] == WORD);
            if self.byte(self.at) < 0x80 || self.sign_length() > 0 {
                break;
            }
            self.at += 1;
        }
        let word = &self.text[start..self.at];
        if let [b'_', _, ..] | [_, .., b'_'] = word {
            self.error(start, self.at, "a name cannot start or end with an underscore");
        }
        words::kind_of(word)
    }

    fn quoted_name(&mut self) -> TokenKind {
        let start = self.at;
        self.at += 1;
        match memchr3(b'`', b'\n', b'\r', &self.text[self.at..]) {
            Some(length) if self.byte(self.at + length) == b'`' => self.at += length + 1,
            _ => {
                self.skip_while(is_identifier_byte);
                self.error(start, self.at, "closing ` expected");
            }
        }
        TokenKind::Name
    }

    fn operator(&mut self) -> TokenKind {
        let start = self.at;
        loop {
            self.skip_while(|byte| CLASSES[byte as usize] == SIGN);
            match self.sign_length() {
                0 => break,
                length => self.at += length,
            }
        }
        if self.flags & SPACE_BEFORE != 0 && self.byte(self.at) > b' ' {
            self.flags |= UNARY;
        }
        match &self.text[start..self.at] {
            b"." => TokenKind::Dot,
            b":" => TokenKind::Colon,
            b"=" => TokenKind::Equals,
            _ => TokenKind::Operator,
        }
    }

    fn number(&mut self) -> TokenKind {
        let start = self.at;
        let is_digit = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        if self.byte(start) == b'0' && b"xXobBcC".contains(&self.byte(start + 1)) {
            self.at += 2;
            self.skip_while(|byte| byte.is_ascii_hexdigit() || byte == b'_');
        } else {
            self.skip_while(is_digit);
            if self.byte(self.at) == b'.' && self.byte(self.at + 1).is_ascii_digit() {
                self.at += 1;
                self.skip_while(is_digit);
            }
            if matches!(self.byte(self.at), b'e' | b'E') {
                self.at += if matches!(self.byte(self.at + 1), b'+' | b'-') { 2 } else { 1 };
                self.skip_while(is_digit);
            }
        }
        let suffix = self.byte(self.at);
        if suffix == b'\'' {
            self.at += 1;
            self.skip_while(is_identifier_byte);
        } else if suffix.is_ascii_alphabetic() {
            self.skip_while(|byte| CLASSES[byte as usize] == WORD);
            if !b"fdiu".contains(&suffix.to_ascii_lowercase()) {
                self.error(start, self.at, "invalid number");
            }
        }
        TokenKind::Number
    }

    fn character(&mut self) -> TokenKind {
        let start = self.at;
        self.at += 1;
        let is_escape = self.byte(self.at) == b'\\';
        self.at += usize::from(is_escape);
        if self.byte(self.at) >= b' ' && (is_escape || self.byte(self.at) != b'\'') {
            self.at += 1;
        }
        let first_end = self.at;
        self.skip_while(is_identifier_byte);
        let is_one_byte = is_escape || (self.at == first_end && first_end > start + 1);
        if self.byte(self.at) != b'\'' {
            self.error(start, self.at, "closing ' expected");
            return TokenKind::Char;
        }
        if !is_one_byte {
            self.error(start, self.at + 1, "a character literal holds exactly one byte");
        }
        self.take(1, TokenKind::Char)
    }

    fn string(&mut self) -> TokenKind {
        let start = self.at;
        if self.text[start..].starts_with(b"\"\"\"") {
            return self.long_string();
        }
        let is_raw = start > 0 && is_identifier_byte(self.byte(start - 1));
        self.at += 1;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            self.at += match (self.byte(self.at), self.byte(self.at + 1)) {
                (b'"', b'"') if is_raw => 2,
                (b'"', _) => return self.take(1, TokenKind::String),
                (b'\\', b'"' | b'\\') if !is_raw => 2,
                (b'\\', _) => 1,
                _ => break,
            };
        }
        self.flags |= UNCLOSED;
        self.error(start, self.at, "closing \" expected");
        TokenKind::String
    }

    fn long_string(&mut self) -> TokenKind {
        if let Some(length) = memmem::find(&self.text[self.at + 3..], b"\"\"\"") {
            self.at += length + 3;
            self.skip_while(|byte| byte == b'"');
        } else {
            self.flags |= UNCLOSED;
            self.give_up_declaration(3, "closing \"\"\" expected");
        }
        TokenKind::String
    }
}

/// Where to go on after a token that ends at `end`, before `next`, and with which flags. Without a
/// branch: half of all tokens have one space after them, in no pattern.
fn past_one_space(end: usize, next: u8) -> (usize, u8) {
    (end + usize::from(next == b' '), u8::from(next == b' ') * SPACE_BEFORE)
}

fn starts_declaration(rest: &[u8]) -> bool {
    matches!(rest, [b'\r', b'\n', next, ..] | [b'\n' | b'\r', next, ..] if *next > b' ')
}

pub(super) fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

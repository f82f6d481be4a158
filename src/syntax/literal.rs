//! What string literals stand for.

use super::lexer::range;
use crate::text::{TextRange, is_identifier_byte};

/// The value of the string token at `literal` in `text`. Bytes that are not UTF-8 are replaced.
pub fn string_value(text: &str, literal: TextRange) -> String {
    let spelling = &text[literal];
    let follows_name =
        text[..literal.start().into()].bytes().next_back().is_some_and(is_identifier_byte);
    let quoted = spelling.trim_start_matches(['r', 'R']);
    if let Some(content) = quoted.strip_prefix("\"\"\"") {
        let content = content.trim_suffix("\"\"\"").replace("\r\n", "\n").replace('\r', "\n");
        let after_first_line = content.trim_start_matches([' ', '\t']).strip_prefix('\n');
        return after_first_line.unwrap_or(&content).to_owned();
    }
    let content = quoted.trim_prefix('"').trim_suffix('"');
    if follows_name || quoted.len() < spelling.len() {
        content.replace("\"\"", "\"")
    } else {
        unescape(content.as_bytes())
    }
}

fn unescape(mut rest: &[u8]) -> String {
    let mut value = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            value.push(byte);
        } else if rest.first().is_some_and(u8::is_ascii_digit) {
            value.push(take_number(&mut rest, 10, 3) as u8);
        } else if let Some(escape) = rest.split_off_first() {
            match escape.to_ascii_lowercase() {
                b'x' => value.push(take_number(&mut rest, 16, 2) as u8),
                b'u' => value.extend(take_character(&mut rest).encode_utf8(&mut [0; 4]).bytes()),
                b'n' | b'l' | b'p' => value.push(b'\n'),
                b'r' | b'c' => value.push(b'\r'),
                b't' => value.push(b'\t'),
                b'a' => value.push(7),
                b'b' => value.push(8),
                b'v' => value.push(11),
                b'f' => value.push(12),
                b'e' => value.push(27),
                _ => value.push(*escape),
            }
        }
    }
    String::from_utf8_lossy_owned(value)
}

fn take_character(rest: &mut &[u8]) -> char {
    let code = if let Some(braced) = rest.strip_prefix(b"{") {
        *rest = braced;
        let code = take_number(rest, 16, 8);
        *rest = rest.trim_prefix(b"}");
        code
    } else {
        take_number(rest, 16, 4)
    };
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn take_number(rest: &mut &[u8], radix: u32, most_digits: usize) -> u32 {
    let digits = rest.iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, number) =
        digits.fold((0, 0), |(count, sum), digit| (count + 1, sum * radix + digit));
    *rest = &rest[count..];
    number
}

/// The expressions in the format string at `literal`: `a.b` in `"{a.b:>5} {{c}}"`.
pub fn interpolations(text: &str, literal: TextRange) -> Vec<TextRange> {
    let bytes = &text.as_bytes()[..literal.end().into()];
    let mut found = Vec::new();
    let mut at = usize::from(literal.start());
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        if byte != b'{' {
            continue;
        }
        if bytes.get(at) == Some(&b'{') {
            at += 1;
            continue;
        }
        let start = at;
        let mut depth = 0_usize;
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'}' if bytes[at - 1] != b'\\' => break,
                b':' if depth == 0 && bytes[at - 1] != b'\\' => break,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        // `{x=}` prints the expression as well as its value.
        let expression = text[start..at].trim_end().trim_end_matches('=');
        let expression =
            if at == bytes.len() { expression.trim_end_matches('"') } else { expression };
        found.push(range(start, start + expression.len()));
    }
    found
}

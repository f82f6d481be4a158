//! Makes parseable the text that real editors send and a strict JSON parser refuses.
//!
//! Dropping such a message would lose an edit, and every later position in that file would be
//! wrong. Each repair keeps the length of the text in the unit that the sender counts in.

/// `bytes` as JSON text whose strings are all valid Unicode.
pub(super) fn repair(mut bytes: Vec<u8>) -> String {
    replace_lone_surrogates(&mut bytes);
    // Editors that store bytes, such as Neovim, pass on a Latin-1 comment as it is.
    decode(bytes)
}

/// With `?` for each byte that is not UTF-8, so that offsets in the text are those in the bytes.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| replace_invalid_bytes(error.as_bytes()))
}

fn replace_invalid_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

const ESCAPE_LEN: usize = r"\u0000".len();

/// Editors that store UTF-16, such as VS Code, can hold half of an emoji.
fn replace_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while let Some(distance) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += distance;
        at += match escaped_unit(json, at) {
            Some(0xD800..=0xDBFF)
                if matches!(escaped_unit(json, at + ESCAPE_LEN), Some(0xDC00..=0xDFFF)) =>
            {
                2 * ESCAPE_LEN
            }
            Some(0xD800..=0xDFFF) => {
                json[at..at + ESCAPE_LEN].copy_from_slice(br"\ufffd");
                ESCAPE_LEN
            }
            // Also steps over the second half of an escaped backslash.
            _ => 2,
        };
    }
}

fn escaped_unit(json: &[u8], at: usize) -> Option<u32> {
    let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(br"\u")?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use super::repair;

    #[track_caller]
    fn check(json: &[u8], expected: &str) {
        assert_eq!(serde_json::from_str::<String>(&repair(json.to_vec())).unwrap(), expected);
    }

    #[test]
    fn a_lone_surrogate_becomes_one_utf16_unit() {
        check(br#""a\ud83db""#, "a\u{fffd}b");
        check(br#""\uDE00\uD83D""#, "\u{fffd}\u{fffd}");
        check(br#""\ud83d\ud83d\ude00\ud83d\n""#, "\u{fffd}😀\u{fffd}\n");
    }

    #[test]
    fn an_escaped_backslash_starts_no_escape() {
        check(br#""\\ud83d \\\ud83d""#, "\\ud83d \\\u{fffd}");
    }

    #[test]
    fn an_invalid_byte_becomes_one_byte() {
        check(b"\"caf\xe9 \xf0\x9f \xc3\xa9\"", "caf? ?? é");
    }
}

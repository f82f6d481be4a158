//! Source filters: a file that opens with `#? filter` is rewritten before Nim parses it.

use std::borrow::Cow;

/// For a filtered file, the part of it that is Nim, at unchanged offsets.
pub(super) fn code_of(text: &str) -> Option<Cow<'_, [u8]>> {
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    let first = lines.next()?;
    let header = if first.starts_with("#!") { lines.next()? } else { first };
    let filters = header.strip_prefix("#?")?.to_ascii_lowercase();
    if !filters.contains("stdtmpl") {
        return Some(Cow::Borrowed(text.as_bytes()));
    }
    let quoted = filters.split_once("metachar").and_then(|(_, rest)| rest.split_once('\''));
    let marker = quoted.and_then(|(_, rest)| rest.bytes().next()).unwrap_or(b'#');
    let mut code = text.as_bytes().to_vec();
    for line in code.split_mut(|byte| matches!(byte, b'\n' | b'\r')) {
        let margin = line.len() - line.trim_ascii_start().len();
        let is_code = line[margin..].split_first().is_some_and(|(&first, rest)| {
            let word = rest.trim_ascii_start().split(|&byte| byte == b' ').next();
            first == marker && !matches!(rest.first(), Some(b'?' | b'!')) && word != Some(b"end")
        });
        let blanked = if is_code { margin + 1 } else { line.len() };
        line[..blanked].fill(b' ');
    }
    Some(Cow::Owned(code))
}

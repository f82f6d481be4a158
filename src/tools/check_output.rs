//! Reads the messages that the compiler prints under `--unitsep:on`.

use crate::suggest::{Message, Place, Point, Severity};

const UNIT_SEPARATOR: char = '\u{1f}';

/// The messages, and whatever followed the last whole one: the words of a crash.
pub fn parse(stderr: &str) -> (Vec<Message>, &str) {
    let (units, unfinished) = stderr.rsplit_once(UNIT_SEPARATOR).unwrap_or(("", stderr));
    let (mut messages, mut trace) = (Vec::new(), Vec::new());
    for unit in units.split(UNIT_SEPARATOR) {
        let mut rest = unit;
        for line in unit.split_inclusive('\n') {
            let (place, said) =
                located(line).map_or((None, line), |(place, said)| (Some(place), said));
            let heading = said.split_once(": ").and_then(|(title, _)| Severity::named(title));
            if let Some(severity) = heading {
                let text = &rest[line.len() - said.len() + severity.name().len() + 1..];
                let message = Message::new(place, severity, &text.replace("\r\n", "\n"));
                messages.push(Message { trace: std::mem::take(&mut trace), ..message });
                break;
            }
            trace.extend(place.map(|place| (place, said.trim().to_owned())));
            rest = &rest[line.len()..];
        }
    }
    (messages, unfinished.trim())
}

/// Splits `path(line, column) text`. A path may hold parentheses of its own.
fn located(line: &str) -> Option<(Place, &str)> {
    let mut readings = line.match_indices('(').filter_map(|(open, _)| {
        let inside = &line[open + 1..];
        let length = inside.find(|it: char| !it.is_ascii_digit() && it != ',' && it != ' ')?;
        let text = inside[length..].strip_prefix(") ")?;
        let (row, column) = inside[..length].split_once(", ")?;
        let point = Point {
            line: row.parse().ok()?,
            column: column.parse::<u32>().ok()?.saturating_sub(1),
        };
        Some((&line[..open], point, text))
    });
    let first = readings.next()?;
    let names_file = |(path, ..): &(&str, Point, &str)| {
        path.trim_end_matches(|it: char| it.is_ascii_alphabetic()).ends_with('.')
    };
    let (path, point, text) =
        if names_file(&first) { first } else { readings.find(names_file).unwrap_or(first) };
    Some((Place { path: path.into(), point }, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_lines_and_its_trace() {
        let (messages, unfinished) = parse(concat!(
            "/a (1, 2) b/m.nim(5, 2) template/generic instantiation of `f` from here\n",
            "/lib/x.nim(1, 9) Error: type mismatch\n\nWarning: is only text here\n\u{1f}\n",
            "/a (1, 2) b/m.nim(1, 8) Warning: imported and not used: 'os' [UnusedImport]\u{1f}\r\n",
            "Error: no place\u{1f}\n",
            "SIGSEGV: Illegal storage access.\n",
        ));
        let [mismatch, unused, nowhere] = &messages[..] else { panic!("{messages:?}") };
        let place =
            |path: &str, line, column| Place { path: path.into(), point: Point { line, column } };
        assert_eq!(mismatch.text, "type mismatch\n\nWarning: is only text here");
        assert_eq!(mismatch.place, Some(place("/lib/x.nim", 1, 8)));
        assert_eq!(mismatch.trace[0].0, place("/a (1, 2) b/m.nim", 5, 1));
        assert_eq!((unused.code.as_deref(), unused.trace.len()), (Some("UnusedImport"), 0));
        assert_eq!((&nowhere.place, &*nowhere.text), (&None, "no place"));
        assert_eq!(unfinished, "SIGSEGV: Illegal storage access.");
    }
}

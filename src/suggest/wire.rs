//! nimsuggest's command lines and reply rows.
//!
//! Replies are untrusted: a line that is not a well-formed row is skipped.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::message::{Message, Place, Point, Severity};

/// The compiler keeps a line in 16 bits and a column in 15.
const LAST_POINT: Point = Point { line: 65_534, column: 32_766 };

/// A point that no file has, for commands that compile without looking for anything.
pub const NOWHERE: Point = Point { line: 0, column: 0 };

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub symbols: Vec<Symbol>,
    pub messages: Vec<Message>,
    pub exceptions: Vec<ExceptionHint>,
    pub expansion: Option<Expansion>,
    /// The length of the reply's text.
    pub bytes: usize,
    /// By the command alone, without what had to be compiled before it.
    pub took: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    /// The compiler's name for the kind, without `sk`: `Proc`, `EnumField`.
    pub kind: String,
    /// Without its qualifiers. Operators and keywords are in backticks.
    pub name: String,
    /// The type; for a routine, `proc (x: int): int{.pragmas.}`.
    pub signature: String,
    /// The declaration, or in a list of uses, the use.
    pub place: Place,
    pub is_use: bool,
    pub documentation: String,
    pub is_deprecated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expansion {
    pub code: String,
    /// Where the expanded call or routine ends, if the compiler found it.
    pub end: Option<Point>,
}

/// One side of a call that can raise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExceptionHint {
    pub point: Point,
    pub is_before_call: bool,
    pub tooltip: String,
}

/// `verb "file";"shadow":line:column`.
pub fn command(
    verb: &str,
    file: &Path,
    shadow: Option<&Path>,
    at: Point,
) -> anyhow::Result<String> {
    ensure!(
        at.line <= LAST_POINT.line && at.column <= LAST_POINT.column,
        "the compiler cannot address line {}, column {}",
        at.line,
        at.column
    );
    let shadow = shadow.map(quoted).transpose()?.map_or_default(|it| format!(";{it}"));
    Ok(format!("{verb} {}{shadow}:{}:{}", quoted(file)?, at.line, at.column))
}

/// The format has no escapes, so a path that could end the quotes or the line is refused.
pub fn quoted(path: &Path) -> anyhow::Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['"', '\n', '\r', '\t']));
    let text = text.with_context(|| {
        format!("nimsuggest cannot take the path {path:?}: rename it to plain UTF-8 with no double quote, tab or line break")
    })?;
    Ok(format!("\"{text}\""))
}

impl Symbol {
    /// Without the suffix that makes a template's own name unique.
    pub fn written_name(&self) -> &str {
        self.name.split("`gensym").next().unwrap_or(&self.name)
    }
}

impl Reply {
    pub fn parse(text: &str) -> Reply {
        let mut reply = Reply { bytes: text.len(), ..Reply::default() };
        let mut rest = text;
        while !rest.is_empty() {
            let row = first_row(rest);
            let columns: Vec<&str> = row.trim_end_matches(['\r', '\n']).split('\t').collect();
            if reply.add(&columns).is_none() {
                log::trace!("skipped in a reply: {row:?}");
            }
            rest = &rest[row.len()..];
        }
        reply
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let symbols = self.symbols.iter_mut().map(|symbol| &mut symbol.place);
        symbols.chain(self.messages.iter_mut().filter_map(|message| message.place.as_mut()))
    }

    fn add(&mut self, columns: &[&str]) -> Option<()> {
        match *columns {
            ["Exception", line, column, label, _, _, _, tooltip] => {
                let (point, tooltip) = (point(line, column)?, tooltip.to_owned());
                self.exceptions.push(ExceptionHint {
                    point,
                    is_before_call: label != "!",
                    tooltip,
                });
            }
            ["expand", _, _, _, _, _, _, code, .., line, column] => {
                let expansion = Expansion { code: unescape(code)?, end: point(line, column) };
                self.expansion = Some(expansion).filter(|it| !it.code.is_empty());
            }
            ["chk", _, _, severity, path, line, column, text, ..] => {
                let place = point(line, column).map(|point| Place { path: path.into(), point });
                self.messages.push(Message::new(
                    place,
                    Severity::named(severity)?,
                    &unescape(text)?,
                ));
            }
            [section, kind, name, signature, path, line, column, text, ref rest @ ..]
                if is_symbol_section(section) =>
            {
                self.symbols.push(Symbol {
                    kind: kind.strip_prefix("sk")?.to_owned(),
                    name: unqualified(name).to_owned(),
                    signature: signature.to_owned(),
                    place: Place { path: path.into(), point: point(line, column)? },
                    is_use: section == "use",
                    documentation: unescape(text)?,
                    // The quality of a suggestion is 100 or 50, less 5 if it is deprecated.
                    is_deprecated: matches!(rest.first(), Some(&("95" | "45"))),
                });
            }
            _ => return None,
        }
        Some(())
    }
}

fn is_symbol_section(section: &str) -> bool {
    matches!(section, "def" | "use" | "sug" | "con" | "outline")
}

/// The first line, and more if it stops inside a signature, whose line breaks are not escaped.
fn first_row(text: &str) -> &str {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().unwrap_or(text);
    let starts_row = |line: &str| line.split_once("\tsk").is_some_and(|it| is_symbol_section(it.0));
    let mut length = first.len();
    if starts_row(first) && memchr::memchr_iter(b'\t', first.as_bytes()).count() == 3 {
        for line in lines.take_while(|line| !starts_row(line)) {
            length += line.len();
            if line.contains('\t') {
                break;
            }
        }
    }
    &text[..length]
}

fn point(line: &str, column: &str) -> Option<Point> {
    let line = line.parse().ok().filter(|&line| line > 0)?;
    Some(Point { line, column: column.parse::<i32>().ok()?.max(0) as u32 })
}

fn unqualified(name: &str) -> &str {
    let start = match name.strip_suffix('`') {
        Some(open) => open.rfind('`').unwrap_or(0),
        None => name.rfind('.').map_or(0, |dot| dot + 1),
    };
    &name[start..]
}

/// Undoes Nim's `strutils.escape`.
fn unescape(quoted: &str) -> Option<String> {
    let mut rest = quoted.strip_circumfix('"', '"')?.as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        bytes.extend_from_slice(&rest[..backslash]);
        let (byte, tail) = match &rest[backslash + 1..] {
            [b'x', high, low, tail @ ..] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16);
                ((digit(high)? * 16 + digit(low)?) as u8, tail)
            }
            [byte, tail @ ..] => (*byte, tail),
            [] => return None,
        };
        bytes.push(byte);
        rest = tail;
    }
    bytes.extend_from_slice(rest);
    Some(String::from_utf8_lossy_owned(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_survive_noise_and_line_breaks_in_a_signature() {
        let reply = Reply::parse(concat!(
            "hello from a script\n",
            "def\tskVar\tm.e\tT[\"a\n\nb\"]\t/p/m.nim\t3\t4\t\"gr\\xC3\\xB6\\xC3\\x9Fe\\x0A\\'\"\t100\r\n",
            "def\tskProc\tm.cut\tshort\n",
            "sug\tskProc\tm.`..`\tproc ()\t/p/m.nim\t9\t5\t\"\"\t95\tNone\n",
            "chk\tskUnknown\t\tHint\t???\t0\t-1\t\"done [SuccessX]\"\t0\n",
        ));
        let [variable, operator] = &reply.symbols[..] else { panic!("{reply:?}") };
        assert_eq!(variable.signature, "T[\"a\n\nb\"]");
        assert_eq!(variable.documentation, "größe\n'");
        assert_eq!(variable.place.point, Point { line: 3, column: 4 });
        assert_eq!((operator.name.as_str(), operator.is_deprecated), ("`..`", true));
        assert_eq!(reply.messages, [Message::new(None, Severity::Hint, "done [SuccessX]")]);
    }

    #[test]
    fn a_path_cannot_become_a_second_command() {
        for path in ["/a\"b.nim", "/a\nquit\n.nim"] {
            let error = command("def", Path::new(path), None, NOWHERE).unwrap_err();
            assert!(error.to_string().contains(&format!("{path:?}")), "{error}");
        }
        let odd = command("def", Path::new("/a b;c:1.nim"), Some(Path::new("/s")), NOWHERE);
        assert_eq!(odd.unwrap(), r#"def "/a b;c:1.nim";"/s":0:0"#);
    }
}

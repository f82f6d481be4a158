//! Cuts a byte stream into messages, and marks where ours end.
//!
//! Memory follows the bytes that have arrived, never a length that was only claimed. A broken
//! frame is reported once, as soon as it is known to be broken, and reading resumes at the next
//! frame.

use std::fmt;
use std::io::{self, BufRead, Read, Write};

/// The largest message that is read, in bytes.
pub const MAX_MESSAGE: usize = 128 << 20;
/// The longest header line that is read, in bytes.
pub const MAX_HEADER_LINE: usize = 8 << 10;

const CONTENT_LENGTH: &[u8] = b"content-length:";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How messages are set apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// A `Content-Length` header before each message, as in LSP.
    Headers,
    /// One message on each line, as in MCP.
    Lines,
}

impl Framing {
    /// Writes one frame, without flushing.
    pub fn write(self, output: &mut impl Write, json: &str) -> io::Result<()> {
        match self {
            Framing::Headers => {
                write!(output, "Content-Length: {}\r\n\r\n", json.len())?;
                output.write_all(json.as_bytes())
            }
            Framing::Lines => {
                // Raw JSON may have been pretty-printed. It has line breaks only between tokens.
                json.lines().try_for_each(|part| output.write_all(part.as_bytes()))?;
                output.write_all(b"\n")
            }
        }
    }

    /// Whether a stream that begins with `start` uses this framing; `None` if it is too short to say.
    pub(super) fn recognises(self, start: &[u8]) -> Option<bool> {
        if BYTE_ORDER_MARK.starts_with(start) {
            return None;
        }
        let start = trim(start);
        let openings: [&[u8]; 2] = match self {
            Framing::Headers => [CONTENT_LENGTH, b"content-type:"],
            Framing::Lines => [b"{", b"["],
        };
        let agrees = |opening: &&[u8]| {
            start.iter().zip(*opening).all(|(byte, expected)| byte.eq_ignore_ascii_case(expected))
        };
        match openings.into_iter().find(agrees) {
            Some(opening) => (start.len() >= opening.len()).then_some(true),
            None => Some(false),
        }
    }
}

/// Why a frame was given up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FrameError {
    MessageTooLarge,
    HeaderTooLong,
    /// Holds the start of the line.
    BadHeader(String),
    MissingLength,
    Truncated,
}

impl fmt::Display for FrameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FrameError::MessageTooLarge => {
                write!(f, "the message is over the limit of {} MiB", MAX_MESSAGE >> 20)
            }
            FrameError::HeaderTooLong => {
                write!(f, "a header line is over the limit of {} KiB", MAX_HEADER_LINE >> 10)
            }
            FrameError::BadHeader(line) => {
                write!(f, "expected a header such as `Content-Length: 2`, found {line:?}")
            }
            FrameError::MissingLength => f.write_str("the message has no Content-Length header"),
            FrameError::Truncated => f.write_str("the input ended in the middle of a message"),
        }
    }
}

impl std::error::Error for FrameError {}

type Frame = Result<Vec<u8>, FrameError>;

/// Yields the body of each frame until the input ends or fails.
pub struct FrameReader<R> {
    input: R,
    framing: Framing,
    /// The last frame was given up before its end.
    lost: bool,
    /// What has been read of the current header line.
    line: Vec<u8>,
}

impl<R: BufRead> Iterator for FrameReader<R> {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        let frame = match self.framing {
            Framing::Headers => self.read_after_headers(),
            Framing::Lines => self.read_line(),
        };
        let frame = frame.inspect_err(|error| log::info!("cannot read from the peer: {error}"));
        let frame = frame.ok()??;
        self.lost = frame.is_err();
        Some(frame)
    }
}

impl<R: BufRead> FrameReader<R> {
    pub fn new(framing: Framing, input: R) -> FrameReader<R> {
        FrameReader { input, framing, lost: false, line: Vec::new() }
    }

    fn read_line(&mut self) -> io::Result<Option<Frame>> {
        if self.lost {
            self.input.skip_until(b'\n')?;
        }
        let mut line = Vec::new();
        while trim(&line).is_empty() {
            line.clear();
            if append_line(&mut self.input, &mut line, MAX_MESSAGE)? == 0 {
                return Ok(None);
            }
            if is_cut_short(&line, MAX_MESSAGE) {
                return Ok(Some(Err(FrameError::MessageTooLarge)));
            }
        }
        Ok(Some(Ok(line)))
    }

    fn read_after_headers(&mut self) -> io::Result<Option<Frame>> {
        let mut length = None;
        if self.lost {
            length = self.find_next_length()?;
        }
        let mut begun = length.is_some();
        loop {
            if length.is_some_and(|length| length > MAX_MESSAGE) {
                self.line.clear();
                return Ok(Some(Err(FrameError::MessageTooLarge)));
            }
            self.line.clear();
            if append_line(&mut self.input, &mut self.line, MAX_HEADER_LINE)? == 0 {
                return Ok(begun.then_some(Err(FrameError::Truncated)));
            }
            if is_cut_short(&self.line, MAX_HEADER_LINE) {
                return Ok(Some(Err(FrameError::HeaderTooLong)));
            }
            match (parse_header(trim(&self.line)), length) {
                // Some scripts end each body with a newline that they do not count.
                (Ok(Header::Blank), None) if !begun => continue,
                (Ok(Header::Blank), None) => return Ok(Some(Err(FrameError::MissingLength))),
                (Ok(Header::Blank), Some(length)) => return self.read_body(length).map(Some),
                (Ok(Header::Length(stated)), _) => length = Some(stated),
                (Ok(Header::Other), _) => {}
                (Err(error), _) => return Ok(Some(Err(error))),
            }
            begun = true;
        }
    }

    fn read_body(&mut self, length: usize) -> io::Result<Frame> {
        let mut body = Vec::with_capacity(length.min(1 << 20));
        self.input.by_ref().take(length as u64).read_to_end(&mut body)?;
        Ok(if body.len() == length { Ok(body) } else { Err(FrameError::Truncated) })
    }

    /// Skips to a line that ends in a length header, starting with the line that was refused.
    ///
    /// The header follows the previous body on the same line. A JSON string cannot imitate it,
    /// because a string cannot hold a line break.
    fn find_next_length(&mut self) -> io::Result<Option<usize>> {
        const LONGEST_LENGTH_HEADER: usize = 64;
        loop {
            self.line.drain(..self.line.len().saturating_sub(LONGEST_LENGTH_HEADER));
            if self.line.ends_with(b"\n") {
                let mut endings = (0..self.line.len()).map(|start| &self.line[start..]);
                if let Some(length) = endings.find_map(stated_length) {
                    return Ok(Some(length));
                }
                self.line.clear();
            }
            if append_line(&mut self.input, &mut self.line, MAX_HEADER_LINE)? == 0 {
                return Ok(None);
            }
        }
    }
}

enum Header {
    Blank,
    Length(usize),
    Other,
}

fn parse_header(line: &[u8]) -> Result<Header, FrameError> {
    if line.is_empty() {
        return Ok(Header::Blank);
    }
    if let Some(length) = stated_length(line) {
        return Ok(Header::Length(length));
    }
    let is_name = |name: &[u8]| name.iter().all(|&c| c.is_ascii_alphanumeric() || c == b'-');
    match memchr::memchr(b':', line) {
        Some(colon) if is_name(&line[..colon]) && length_field(line).is_none() => Ok(Header::Other),
        _ => Err(FrameError::BadHeader(String::from_utf8_lossy(line).chars().take(60).collect())),
    }
}

fn length_field(line: &[u8]) -> Option<&[u8]> {
    let (name, value) = line.split_at_checked(CONTENT_LENGTH.len())?;
    name.eq_ignore_ascii_case(CONTENT_LENGTH).then(|| value.trim_ascii())
}

fn stated_length(line: &[u8]) -> Option<usize> {
    let digits = length_field(line).filter(|digits| !digits.is_empty())?;
    digits.iter().try_fold(0usize, |length, &digit| {
        Some(length.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)? as usize))
    })
}

/// Reads through the next line break, or as far as shows that the line is longer than `limit`.
fn append_line(input: &mut impl BufRead, line: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    input.take((limit + "\r\n".len()) as u64).read_until(b'\n', line)
}

fn is_cut_short(line: &[u8], limit: usize) -> bool {
    line.len() > limit && !line.ends_with(b"\n")
}

fn trim(line: &[u8]) -> &[u8] {
    line.trim_prefix(BYTE_ORDER_MARK).trim_ascii()
}

#[cfg(test)]
mod tests;

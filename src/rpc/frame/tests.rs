use std::io::BufReader;

use proptest::prelude::*;

use super::*;
use crate::rpc::Message;

const GOOD: &str = "Content-Length: 2\r\n\r\n{}";

fn read(framing: Framing, input: impl BufRead) -> Vec<Result<String, FrameError>> {
    let text = |body: Vec<u8>| String::from_utf8_lossy(&body).trim_end().to_owned();
    FrameReader::new(framing, input).map(|frame| frame.map(text)).collect()
}

/// `broken` gives one error, and the message after it is read.
#[track_caller]
fn check_recovery(broken: &str, error: FrameError) {
    let frames = read(Framing::Headers, format!("{broken}{GOOD}").as_bytes());
    assert_eq!(frames, [Err(error), Ok("{}".into())]);
}

#[test]
fn headers_may_vary_in_case_order_and_line_ending() {
    let input =
        "\u{feff}content-length:1\n\n1\r\nContent-Type: a; b=c\r\nCONTENT-LENGTH: 2\r\n\r\né";
    assert_eq!(read(Framing::Headers, input.as_bytes()), [Ok("1".into()), Ok("é".into())]);
}

#[test]
fn reading_resumes_after_a_bad_header() {
    let bad = |line: &str| FrameError::BadHeader(line.into());
    check_recovery("Content-Length: -1\r\n\r\n{}", bad("Content-Length: -1"));
    check_recovery("hello\n{\"a\":\"Content-Length: 9\\r\\n\"}\n", bad("hello"));
    check_recovery("Content-Type: a\r\n\r\n{}", FrameError::MissingLength);
    // What is left when a client counts characters instead of bytes.
    check_recovery("\"}", bad("\"}Content-Length: 2"));
}

#[test]
fn reading_resumes_after_a_limit() {
    for length in [(MAX_MESSAGE + 1).to_string(), "9".repeat(30)] {
        check_recovery(&format!("Content-Length: {length}\r\n\r\n{{"), FrameError::MessageTooLarge);
    }
    // Wherever the limit falls within the next header.
    for length in MAX_HEADER_LINE - 10..MAX_HEADER_LINE + 10 {
        check_recovery(&"x".repeat(length), FrameError::HeaderTooLong);
    }
}

#[test]
fn an_endless_line_is_refused_without_waiting_for_its_end() {
    for (framing, error) in [
        (Framing::Headers, FrameError::HeaderTooLong),
        (Framing::Lines, FrameError::MessageTooLarge),
    ] {
        let endless = BufReader::new(io::repeat(b'x'));
        assert_eq!(FrameReader::new(framing, endless).next(), Some(Err(error)));
    }
}

#[test]
fn the_line_after_an_oversized_one_is_read() {
    let input = io::repeat(b'x').take(MAX_MESSAGE as u64 + 10).chain(&b"\n{}"[..]);
    let frames = read(Framing::Lines, BufReader::new(input));
    assert_eq!(frames, [Err(FrameError::MessageTooLarge), Ok("{}".into())]);
}

#[test]
fn input_that_ends_early_is_reported() {
    for input in ["Content-Length: 5\r\n", "Content-Length: 5\r\n\r\n{}"] {
        assert_eq!(read(Framing::Headers, input.as_bytes()), [Err(FrameError::Truncated)]);
    }
}

#[test]
fn blank_lines_are_no_messages() {
    assert_eq!(read(Framing::Lines, &b"\n1\r\n \r\n2"[..]), [Ok("1".into()), Ok("2".into())]);
}

#[test]
fn pretty_json_is_written_on_one_line() {
    let mut output = Vec::new();
    Framing::Lines.write(&mut output, "[\r\n1,\n\"\\n\"]").unwrap();
    assert_eq!(output, b"[1,\"\\n\"]\n");
}

#[test]
fn the_first_bytes_tell_the_protocol() {
    assert_eq!(Framing::Headers.recognises(b"Content-"), None);
    assert_eq!(Framing::Headers.recognises(b"\r\nContent-Type:"), Some(true));
    assert_eq!(Framing::Headers.recognises(b"CONNECT"), Some(false));
    assert_eq!(Framing::Lines.recognises(b"\xef\xbb"), None);
    assert_eq!(Framing::Lines.recognises(b"\xef\xbb\xbf {"), Some(true));
    assert_eq!(Framing::Lines.recognises(b"P"), Some(false));
}

fn noise() -> impl Strategy<Value = Vec<u8>> {
    let words = &["Content-Length:", "\r\n", "\n", "3", "{", "}", "[", "\"", "\\", "\\ud800", "id"];
    let word = prop::sample::select(words).prop_map(|word| word.as_bytes().to_vec());
    let piece = prop_oneof![4 => word, 1 => any::<u8>().prop_map(|byte| vec![byte])];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn frames_survive_any_chunking(texts in prop::collection::vec(".*", 0..5), chunk in 1..40usize) {
        let sent: Vec<_> = texts.iter().map(|text| serde_json::to_string(text).unwrap()).collect();
        for framing in [Framing::Headers, Framing::Lines] {
            let mut wire = Vec::new();
            sent.iter().for_each(|json| framing.write(&mut wire, json).unwrap());
            let frames = read(framing, BufReader::with_capacity(chunk, wire.as_slice()));
            prop_assert_eq!(frames, sent.iter().cloned().map(Ok).collect::<Vec<_>>());
        }
    }

    #[test]
    fn noise_never_stops_later_messages(mut wire in noise()) {
        for framing in [Framing::Headers, Framing::Lines] {
            // Enough to fill any body that the noise announces.
            (0..200).for_each(|_| framing.write(&mut wire, r#"{"method":"m"}"#).unwrap());
            let frames = FrameReader::new(framing, wire.as_slice());
            let last = frames.map(|frame| frame.map(Message::parse)).last();
            prop_assert!(matches!(last, Some(Ok(Message::Notification(_)))), "{last:?}");
        }
    }
}

//! Whatever `nim check` prints, a message after it is still read.

#![no_main]

use nimlangserver::tools::parse_check_output;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let noise = String::from_utf8_lossy(bytes);
    let (messages, unfinished) = parse_check_output(&noise);
    assert!(messages.len() <= noise.matches('\u{1f}').count() && !unfinished.contains('\u{1f}'));
    let followed = format!("{noise}\u{1f}\n/m.nim(2, 3) Error: last\u{1f}\n");
    let last = parse_check_output(&followed).0.pop().unwrap();
    assert_eq!((last.text.as_str(), last.place.unwrap().point.line), ("last", 2));
});

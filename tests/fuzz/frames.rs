//! Any bytes give the same frames however they arrive, and each request among them can be answered.

#![no_main]

use std::io::BufReader;

use nimlangserver::rpc::{FrameReader, Framing, Message, Outgoing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for framing in [Framing::Headers, Framing::Lines] {
        let frames: Vec<_> = FrameReader::new(framing, bytes).collect();
        let trickled = FrameReader::new(framing, BufReader::with_capacity(3, bytes));
        assert_eq!(frames, trickled.collect::<Vec<_>>());
        for body in frames.into_iter().flatten() {
            check_reply(framing, Message::parse(body));
        }
    }
    let followed = [bytes, b"\n{}\n"].concat();
    assert_eq!(FrameReader::new(Framing::Lines, &followed[..]).last(), Some(Ok(b"{}\n".to_vec())));
});

/// A request's reply must be one frame, with its id.
fn check_reply(framing: Framing, message: Message) {
    let Message::Request(request) = message else { return };
    let mut written = Vec::new();
    framing.write(&mut written, Outgoing::result(&request.id, &request.method).json()).unwrap();
    let replies = FrameReader::new(framing, &written[..]).map(|it| Message::parse(it.unwrap()));
    let replies: Vec<_> = replies.collect();
    assert!(matches!(&replies[..], [Message::Response(it)] if it.id == Some(request.id)));
}

//! Whatever nimsuggest prints, its places can be used and a row after it is still read.

#![no_main]

use nimlangserver::suggest::Reply;
use nimlangserver::text::Text;

const ROW: &str = "def\tskLet\tm.last\tint\t/m.nim\t1\t4\t\"\"\t100\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut reply = Reply::parse(&format!("{}\n{ROW}", String::from_utf8_lossy(bytes)));
    assert_eq!(reply.symbols.last().map(|symbol| symbol.name.as_str()), Some("last"));
    let text = Text::new("\u{feff}é😀\r\nb");
    for place in reply.places_mut() {
        assert!(text.as_str().is_char_boundary(place.point.offset(&text).into()));
    }
});

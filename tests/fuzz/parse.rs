//! Any text must give a sound tree and a sound index.

#![no_main]

#[path = "../syntax/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    invariants::check(&String::from_utf8_lossy(bytes));
});

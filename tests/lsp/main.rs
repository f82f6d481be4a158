//! Drives the real binary, and through it the real Nim toolchain, as an editor would.

mod asking;
mod editor;
#[path = "../support/mod.rs"]
mod support;
mod wire;

mod completion;
mod diagnostics;
mod lifecycle;
mod navigation;
mod protocol;
mod settings;
mod syntax;

//! Drives the real binary, and through it the real Nim toolchain, as an editor would.

mod asking;
mod editor;
#[path = "../support/mod.rs"]
mod support;
mod wire;

mod commands;
mod completion;
mod diagnostics;
mod expansion;
mod focus;
mod formatting;
mod freshness;
mod hierarchies;
mod lifecycle;
mod navigation;
mod protocol;
mod settings;
mod syntax;
mod testing;
#[cfg(target_os = "linux")]
mod trust;
mod workspace_diagnostics;

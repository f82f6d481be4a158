//! Drives the real binary, and through it the real Nim toolchain, as an editor would.

mod applying;
mod asking;
mod editor;
#[path = "../support/mod.rs"]
mod support;
mod wire;

mod commands;
mod completion;
mod diagnostics;
mod expansion;
mod fixes;
mod focus;
mod formatting;
mod freshness;
mod hierarchies;
mod importing;
mod lifecycle;
mod moving;
mod navigation;
mod opening;
mod protocol;
mod recompiling;
mod renaming;
mod settings;
mod testing;
#[cfg(target_os = "linux")]
mod trust;
mod without_nim;
mod workspace_diagnostics;

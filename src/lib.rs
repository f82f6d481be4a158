//! A language server for Nim. `docs/architecture.md` is the map.
//!
//! A module imports only from those listed before it; `tests/layers.rs` enforces that.

pub mod text;

pub mod config;

pub mod process;

pub mod rpc;

pub mod mcpkit;

pub mod syntax;

pub mod vfs;

pub mod project;

pub mod index;

pub mod suggest;

pub mod tools;

pub mod ide;

pub mod engine;

pub mod lsp;

pub mod mcp;

pub mod report;

pub mod cli;

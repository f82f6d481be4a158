//! The door for editors: the Language Server Protocol, 3.17.
//!
//! This is the only module that knows LSP's types. Every request gets exactly one reply, and a
//! request sees every notification sent before it.

mod actions;
mod client;
mod commands;
mod completion;
mod context;
mod diagnostics;
mod dispatch;
mod documents;
mod edits;
mod extension;
mod feedback;
mod fixes;
mod formatting;
mod hierarchy;
mod hints;
mod hover;
mod initialize;
mod main_loop;
mod markdown;
mod navigation;
mod outbox;
mod progress;
mod renaming;
mod reporter;
mod semantic_tokens;
mod status;
mod structure;
mod symbols;
mod tasks;
mod testing;
mod uris;

pub use main_loop::{Ending, serve};

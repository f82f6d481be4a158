//! Drives `nimlangserver --mcp`, and through it the real Nim toolchain, as a coding agent would.

mod agent;
#[path = "../mcpkit/client.rs"]
#[expect(dead_code, reason = "these tests need a part of it")]
mod client;
#[path = "../support/mod.rs"]
mod support;

mod callers;
mod checks;
mod expansion;
mod failures;
mod lookups;
mod modules;
mod renaming;
mod server;
mod test_runs;

//! A small synchronous library for [Model Context Protocol](https://modelcontextprotocol.io)
//! servers. It knows nothing of Nim.
//!
//! Register tools and resources on a [`Server`], then attach a transport. One process serves the
//! stateless 2026-07-28 revision and the four handshake revisions before it, and each client gets
//! its own revision's shapes. `examples/weather.rs` shows every feature.
//!
//! ```no_run
//! use nimlangserver::mcpkit::{Server, Tool};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Terms { a: i32, b: i32 }
//! #[derive(serde::Serialize, schemars::JsonSchema)]
//! struct Sum { sum: i64 }
//!
//! let mut server = Server::new("calculator", "1.0.0")?;
//! server.add_tool(Tool::typed("add", "Adds two numbers.", |Terms { a, b }, _| {
//!     Ok(Sum { sum: i64::from(a) + i64::from(b) })
//! }))?;
//! server.serve_stdio(())?;
//! # anyhow::Ok(())
//! ```
//!
//! What a handler can rely on:
//!
//! - Its arguments have been validated against its schema.
//! - It runs on a thread of its own, and a panic fails only that call.
//! - Once its call is cancelled or answered, the client hears nothing more of it.
//!
//! The lists of tools and resources are fixed once serving begins. There are no prompts, no
//! requests to the client and no HTTP transport.

#![warn(missing_docs)]

mod context;
mod methods;
mod output;
mod resource;
mod revision;
mod schema;
mod server;
mod session;
mod template;
mod tool;
mod workers;

pub use context::Context;
pub use output::{Failure, Output};
pub use resource::{Contents, Resource};
pub use revision::CacheHint;
pub use server::{Group, RegistrationError, Server};
pub use template::Variables;
pub use tool::{NoArguments, Tool};

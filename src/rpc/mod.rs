//! JSON-RPC 2.0 over standard streams and loopback sockets, for LSP and MCP alike.
//!
//! Whatever a peer sends arrives as a [`Message`]: input that cannot be understood is a
//! [`Message::Invalid`] holding the error to reply with, and reading goes on. Sending never blocks.
//!
//! Nothing here knows a method, a handshake or which requests are still unanswered.

mod connection;
mod error;
mod frame;
mod id;
mod listener;
mod message;
mod outgoing;
mod repair;

pub use connection::{Connection, Sender};
pub use error::Error;
pub use frame::{FrameError, FrameReader, Framing, MAX_HEADER_LINE, MAX_MESSAGE};
pub use id::RequestId;
pub use listener::{FIRST_CLIENT_TIMEOUT, Listener};
pub use lsp_server::ErrorCode;
pub use message::{Invalid, Message, Notification, Payload, Request, Response};
pub use outgoing::Outgoing;
pub use repair::decode;

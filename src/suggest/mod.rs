//! Asks nimsuggest, and keeps it alive, current and within bounds.
//!
//! [`Compilers`] holds one actor for each root, which owns the child and its queue. [`Compiler`]
//! asks questions about one file. Its answers reflect the view that it was made with; a crash, a
//! hang or a missing toolchain is an error, never an empty answer.
//!
//! Nothing outside this module knows which protocol answered, or what text the compiler was shown.

mod actor;
mod alias;
mod answers;
mod backoff;
mod compilers;
mod errors;
mod evaluated;
mod focus;
mod hazards;
mod invocation;
mod ledger;
mod message;
mod modules;
mod numbering;
mod opening;
mod pipe;
mod query;
mod questions;
mod queue;
mod record;
mod remnants;
mod rewrite;
mod right_of_way;
mod self_contained;
mod session;
mod stateful;
mod ties;
mod uncompiled;
mod wire;

pub use actor::{State, Status};
pub use compilers::Compilers;
pub use errors::Errors;
pub use hazards::is_in_generic_code;
pub use invocation::{Invocation, denial_advice};
pub use message::{Message, Place, Point, Severity};
pub use pipe::{Failure, FailureKind};
pub use questions::Compiler;
pub use queue::Urgency;
pub use record::sharing_key;
pub use right_of_way::RightOfWay;
pub use wire::{ExceptionHint, Expansion, Reply, Symbol};

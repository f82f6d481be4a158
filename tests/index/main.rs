//! The index and the features that need nothing else.

mod fixture;
mod resolve;

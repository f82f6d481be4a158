//! The index and the features that need nothing else.

mod completion;
mod differential;
mod features;
mod fixture;
mod resolve;
mod shortlist;

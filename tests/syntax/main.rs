//! The parser: the trees it builds, how it recovers, and that no input can hurt it.

mod corpus;
mod invariants;
mod without_nim;

//! The toolchain's programs that run to an end and keep no state.

mod check;
mod check_output;

pub use check::{Report, check};

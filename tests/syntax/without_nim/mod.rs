//! The tests that read no file of the toolchain.

mod context;
mod extremes;
mod shapes;

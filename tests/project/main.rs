//! Project discovery, on small trees of files and against the real compiler.

mod compiler;
mod dependencies;
mod docs;
mod fixture;
mod freshness;
mod layout;
mod nimble;
mod roots;
#[cfg(unix)]
mod toolchain;

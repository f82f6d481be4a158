//! Writing import statements, and knowing which module has a name.

mod catalog;
mod organizing;
mod paths;
mod respelling;
mod statements;
mod unimported;

pub use catalog::Catalogs;
pub use organizing::organize_imports;
pub(super) use paths::{relative_path, slashed};
pub(super) use respelling::{Change, respell};
pub use statements::add_import;
pub(super) use statements::{reported_import, without};
pub use unimported::exports_named;
pub(super) use unimported::{Patience, unimported};

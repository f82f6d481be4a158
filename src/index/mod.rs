//! What each file declares, where each name is written, and what a name can mean, all from syntax.
//!
//! | To get | Call |
//! |---|---|
//! | One file's declarations and occurrences | [`IndexedFile::new`] |
//! | The declaration whose name is at a position | [`IndexedFile::declaration_at`] |
//! | Every place where a file spells a name | [`IndexedFile::occurrences_of`] |
//! | What the name at a position means | [`Resolver::resolve`] |
//! | The same, narrowed by arguments and declared types | [`Resolver::shortlist`] |
//! | The names that can be written at a position | [`Resolver::names_in_scope`] |
//! | A routine's forward declaration or body | [`Resolver::forward_of`], [`Resolver::bodies_of`] |
//! | All of it computed ahead of need | [`warm_up`] |
//!
//! There is no global table. A file's index depends on its text alone and lives in its
//! [`Source`], so an edit costs one file. A [`Resolver`] joins those indices for one request,
//! through that request's [`Files`] view, so nothing is ever stale.
//!
//! A [`Resolution::Proven`] answer is the compiler's answer. Overloads, `when` branches, members of
//! unknown types and names that a macro may bind give [`Resolution::Candidates`] instead.
//!
//! [`Source`]: crate::vfs::Source
//! [`Files`]: crate::vfs::Files

mod build;
mod declaration;
mod delegation;
mod file;
mod lookup;
mod members;
mod modules;
mod proof;
mod resolver;
mod shapes;
mod shortlist;
mod twins;
mod warm;

pub use declaration::{Declaration, DeclarationKind};
pub use file::{ImportedModule, IndexedFile, Occurrence, Role};
pub use resolver::{Reference, Resolution, Resolver};
pub use shortlist::Shortlist;
pub use warm::warm_up;

//! The features: plain functions from a [`Snapshot`] to plain data, one file each.
//!
//! Each answers from the index where that is proof, and asks the compiler otherwise. Nothing here
//! knows a protocol: positions are byte offsets, and files are [`crate::vfs::Source`]s.

mod completion;
mod definition;
mod diagnostics;
mod exception_hints;
mod hover;
mod inlay_hints;
mod meaning;
mod references;
mod rendering;
mod signature_help;
mod snapshot;
mod tasks;
mod type_definition;
mod workspace_check;
mod workspace_status;

pub use completion::{Completion, CompletionKind, Completions, complete};
pub use definition::{Navigation, Target, declaration, definition};
pub use diagnostics::{
    CheckCache, Diagnostic, Verdict, check, merged, provisional_errors, syntax_errors,
};
pub use exception_hints::ExceptionHints;
pub use hover::{Description, Hover, hover};
pub use inlay_hints::{Hint, HintOptions, inlay_hints};
pub use references::{Reference, highlights, references};
pub use signature_help::{Signature, SignatureHelp, signature_help};
pub use snapshot::{Answer, Services, Snapshot};
pub use tasks::tasks;
pub use type_definition::type_definition;
pub use workspace_check::{Findings, check_paths};
pub use workspace_status::{WorkspaceStatus, workspace_status};

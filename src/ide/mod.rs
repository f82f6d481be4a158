//! The features: plain functions from a [`Snapshot`] to plain data, one file each.
//!
//! Each answers from the index where that is proof, and asks the compiler otherwise. Nothing here
//! knows a protocol: positions are byte offsets, and files are [`crate::vfs::Source`]s.

mod calls;
mod changes;
mod completion;
mod coverage;
mod definition;
mod diagnostics;
mod editing;
mod embedded_files;
mod exception_hints;
mod expansion;
mod fixes;
mod folding;
mod formatting;
mod hover;
mod implementations;
mod imports;
mod inheritance;
mod inlay_hints;
mod links;
mod meaning;
mod module_api;
mod move_files;
mod outline;
mod parallel;
mod parameter_hints;
mod placing;
mod references;
mod rename;
mod rendering;
mod selection;
mod semantic_tokens;
mod signature_help;
mod snapshot;
mod sources;
mod symbol_search;
mod tasks;
mod test_filter;
mod test_list;
mod test_run;
mod type_definition;
mod workspace_check;
mod workspace_status;
mod workspace_symbols;
mod write_types;

pub use calls::{CallSite, Calls, callees, callers, routines_at};
pub use changes::Changes;
pub use completion::{
    Completion, CompletionContext, CompletionKind, CompletionPlace, Completions, Suggestion,
    anticipate_members, complete, completion_context, suggestions,
};
pub use definition::{Navigation, Target, declaration, definition};
pub use diagnostics::{
    CheckCache, Diagnostic, FileErrors, Verdict, check, known_verdict, merged, provisional_errors,
    syntax_errors,
};
pub use exception_hints::ExceptionHints;
pub use expansion::{Expansion, expand_arc, expand_macro, expand_name, macro_at, routine_name_at};
pub use fixes::{Complaint, Fix, quick_fixes};
pub use folding::{Fold, FoldKind, folds};
pub use formatting::format;
pub use hover::{Description, Hover, hover};
pub use implementations::implementations;
pub use imports::{Catalogs, add_import, exports_named, organize_imports};
pub use inheritance::{subtypes, supertype};
pub use inlay_hints::{Hint, HintKind, HintOptions, inlay_hints};
pub use links::{Link, LinkTarget, links};
pub use module_api::{Export, ModuleApi, module_api, modules_named};
pub use move_files::{Move, move_files};
pub use outline::{OutlineItem, outline};
pub use parallel::in_parallel;
pub use references::{Reference, Uses, highlights, references, uses};
pub use rename::*;
pub use selection::selection_ranges;
pub use semantic_tokens::{SemanticToken, TokenClass, semantic_tokens};
pub use signature_help::{Signature, SignatureHelp, signature_help};
pub use snapshot::{Answer, Services, Snapshot};
pub use symbol_search::{FoundSymbol, spellings, symbols_at, symbols_in_file, symbols_named};
pub use tasks::{run_task, task_names, tasks};
pub use test_filter::TestFilter;
pub use test_list::{TestBlock, list_tests, test_blocks, test_entry_point};
pub use test_run::{TestCase, TestEvent, TestReport, TestRequest, run_tests};
pub use type_definition::{type_definition, types_at};
pub use workspace_check::{Findings, Narrowing, check_narrowed, check_paths};
pub use workspace_status::{WorkspaceStatus, checked_in_settings, workspace_status};
pub use workspace_symbols::{
    MAX_WORKSPACE_SYMBOLS, SymbolSearch, search_workspace_symbols, workspace_symbols,
};
pub use write_types::write_types;

//! What `nimCheckFile` and `nimCheckProject` share.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::ide::{self, Findings, Narrowing};
use crate::mcp::call::{Call, workspace_failure};
use crate::mcp::page::{Extent, Page, shortened};
use crate::mcp::shapes::Location;
use crate::mcpkit::Failure;
use crate::suggest::Severity;

/// A type mismatch lists every overload, and what matters comes first.
const MAX_MESSAGE_BYTES: usize = 2_000;
const MAX_RELATED: usize = 6;
const SKIPPED: &str = "Only this file's syntax is sure to have been checked: its program imports it \
    under a `when`, and the compiler did not report compiling it on this machine.";

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    errors: usize,
    warnings: usize,
    /// How many programs were compiled.
    roots: usize,
    #[serde(flatten)]
    extent: Extent,
    diags: Vec<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnostic {
    #[serde(flatten)]
    location: Location,
    /// Error, Warning or Hint.
    severity: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Note>,
}

#[derive(Serialize, JsonSchema)]
struct Note {
    #[serde(flatten)]
    location: Location,
    message: String,
}

/// No `paths` means the whole workspace.
pub fn run(call: &Call, paths: &[PathBuf], page: &Page) -> Result<Checked, Failure> {
    let progress = |done: usize, all: usize| {
        call.context.progress(done as f64, Some(all as f64), "running nim check");
    };
    let Findings { roots, mut diagnostics, failures, skipped, .. } =
        ide::check_narrowed(&call.snapshot, paths, &Narrowing::default(), &progress)
            .map_err(workspace_failure)?;
    for path in skipped.iter().filter(|_| failures.is_empty()) {
        if !diagnostics.iter().any(|it| it.location.source.path() == path) {
            diagnostics.extend(ide::syntax_errors(&call.snapshot.files.read(path)?));
        }
    }
    let count = |severity| diagnostics.iter().filter(|it| it.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    let partial = (!failures.is_empty()).then(|| {
        let failures = shortened(&failures.join("; "), MAX_MESSAGE_BYTES);
        format!(
            "The check did not finish, so there may be errors that it did not report: {failures}"
        )
    });
    if let Some(partial) = partial.as_ref().filter(|_| errors == 0) {
        let advice = "The code is not known to compile. Run `nim check` on that file to see more.";
        return Err(Failure::new(format!("{partial}. {advice}")).code("compiler_failed"));
    }
    let partial = partial.or((!skipped.is_empty()).then(|| SKIPPED.to_owned()));
    // So that no page of hints hides an error.
    diagnostics.sort_by_key(|it| it.severity);
    let (diags, extent) = page.cut(&diagnostics, partial, |it| Ok(Diagnostic::from(it)))?;
    Ok(Checked { errors, warnings, roots: roots.len(), extent, diags })
}

impl From<&ide::Diagnostic> for Diagnostic {
    fn from(found: &ide::Diagnostic) -> Diagnostic {
        let innermost = found.related.iter().skip(found.related.len().saturating_sub(MAX_RELATED));
        let related =
            innermost.map(|(place, note)| Note { location: place.into(), message: note.clone() });
        Diagnostic {
            location: Location::from(&found.location),
            severity: found.severity.name(),
            message: shortened(&found.message, MAX_MESSAGE_BYTES),
            code: found.code.clone(),
            related: related.collect(),
        }
    }
}

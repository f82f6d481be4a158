//! What `nimCheckFile` and `nimCheckProject` share.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::ide::{self, Findings};
use crate::mcp::call::{Call, compiler_failure};
use crate::mcp::page::{Extent, Page, shortened};
use crate::mcp::shapes::Location;
use crate::mcpkit::Failure;
use crate::project::MissingToolchain;
use crate::suggest::Severity;

/// A type mismatch lists every overload, and what matters comes first.
const MAX_MESSAGE_BYTES: usize = 2_000;
const MAX_RELATED: usize = 6;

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
    call.context.progress(0.0, None, "running nim check");
    let Findings { roots, mut diagnostics, failures, .. } = ide::check_paths(&call.snapshot, paths)
        .map_err(|error| {
            if error.is::<MissingToolchain>() {
                return compiler_failure(error);
            }
            Failure::new(format!("{error:#} (nimWorkspace shows what the server has found)"))
        })?;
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

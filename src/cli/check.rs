//! `nimlangserver check`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};

use super::{Outcome, warn};
use crate::ide::{self, Snapshot};
use crate::report;
use crate::suggest::Severity;

pub fn run(
    snapshot: &Snapshot,
    paths: &[PathBuf],
    output: &mut impl Write,
) -> anyhow::Result<Outcome> {
    let real = |path: &PathBuf| {
        dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let paths = paths.iter().map(real).collect::<anyhow::Result<Vec<_>>>()?;
    let findings = ide::check_paths(snapshot, &paths)?;
    for diagnostic in &findings.diagnostics {
        write!(output, "{}", report::diagnostic(diagnostic))?;
    }
    output.flush()?;
    warn(&report::summary(&findings));
    if !findings.failures.is_empty() {
        bail!("{}", findings.failures.join("\n"));
    }
    let has_errors = findings.diagnostics.iter().any(|it| it.severity == Severity::Error);
    Ok(if has_errors { Outcome::Negative } else { Outcome::Success })
}

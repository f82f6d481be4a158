//! Renders results for terminals and CI logs.
//!
//! Positions are `path:line:column`. Both numbers count from 1, columns count characters, and a
//! path is relative to the working directory if it is below it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::ide::{Diagnostic, Findings};
use crate::suggest::Severity;
use crate::text::{Encoding, LineCol};
use crate::vfs::{FileRange, real_path};

pub fn source_line(location: &FileRange) -> String {
    let text = location.source.text();
    format!("{}: {}", position(location), text.line(text.line_of(location.range.start())).trim())
}

pub fn diagnostic(diagnostic: &Diagnostic) -> String {
    let Diagnostic { location, severity, message, code, related } = diagnostic;
    let (severity, message) = (severity.name().to_lowercase(), message.replace('\n', "\n    "));
    let code = code.as_ref().map(|code| format!(" [{code}]")).unwrap_or_default();
    let mut text = format!("{}: {severity}: {message}{code}\n", position(location));
    for (location, note) in related {
        let _ = writeln!(text, "  {}: note: {note}", position(location));
    }
    text
}

pub fn summary(findings: &Findings) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].map(|severity| {
        let count = findings.diagnostics.iter().filter(|it| it.severity == severity).count();
        counted(count, &severity.name().to_lowercase())
    });
    format!("{} in {}", counts.join(", "), counted(findings.roots.len(), "root"))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn position(location: &FileRange) -> String {
    let LineCol { line, col } =
        location.source.text().line_col(location.range.start(), Encoding::Utf32);
    format!("{}:{}:{}", relative(location.source.path()).display(), line + 1, col + 1)
}

fn relative(path: &Path) -> &Path {
    static HERE: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| Some(real_path(&std::env::current_dir().ok()?)));
    HERE.as_ref().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

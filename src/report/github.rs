//! The workflow commands that make GitHub Actions annotate a line.

use super::{Span, repository_path};
use crate::suggest::Severity;
use crate::vfs::FileRange;

/// One line, whatever the path, the title and the message hold.
pub fn annotation(
    severity: Severity,
    location: Option<&FileRange>,
    title: Option<&str>,
    message: &str,
) -> String {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "notice",
    };
    let place = location.map(|location| {
        let Span { line, column, end_line, end_column, .. } = Span::of(location);
        let file = property(&repository_path(location.source.path()));
        format!("file={file},line={line},col={column},endLine={end_line},endColumn={end_column}")
    });
    let title = title.map(|title| format!("title={}", property(title)));
    let properties: Vec<_> = place.into_iter().chain(title).collect();
    format!("::{level} {}::{}\n", properties.join(","), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

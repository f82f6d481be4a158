//! SARIF 2.1.0, for code-scanning services.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Span, repository_path};
use crate::ide::{Diagnostic, Findings};
use crate::suggest::Severity;
use crate::vfs::FileRange;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(findings: &Findings) -> Value {
    let rules: BTreeSet<_> = findings.diagnostics.iter().map(rule).collect();
    let failures =
        findings.failures.iter().map(|it| json!({ "level": "error", "message": message(it) }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({ "id": id })).collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": findings.failures.is_empty(),
                "toolExecutionNotifications": failures.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings.diagnostics.iter().map(result).collect::<Value>(),
        }],
    })
}

/// The compiler has no names for its errors.
fn rule(diagnostic: &Diagnostic) -> &str {
    diagnostic.code.as_deref().unwrap_or(diagnostic.severity.name())
}

fn result(diagnostic: &Diagnostic) -> Value {
    let related = diagnostic.related.iter().enumerate().map(|(id, (at, note))| {
        json!({ "id": id, "physicalLocation": place(at), "message": message(note) })
    });
    json!({
        "ruleId": rule(diagnostic),
        "level": match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "note",
        },
        "message": message(&diagnostic.message),
        "locations": [{ "physicalLocation": place(&diagnostic.location) }],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn message(text: &str) -> Value {
    json!({ "text": text })
}

fn place(location: &FileRange) -> Value {
    let Span { line, column, end_line, end_column, .. } = Span::of(location);
    let path = repository_path(location.source.path());
    let scheme = if Path::new(&path).is_absolute() { "file:///" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches('/'), RESERVED));
    json!({
        "artifactLocation": { "uri": uri },
        "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
    })
}

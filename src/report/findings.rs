//! What `check` found, in each format.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use super::junit::{self, Case, Verdict};
pub use super::sarif::sarif;
use super::{Span, counted, github, path};
use crate::ide::{Diagnostic, Findings};
use crate::suggest::Severity;
use crate::vfs::FileRange;

pub fn human(findings: &Findings) -> String {
    findings.diagnostics.iter().map(|it| excerpt(it, Renderer::styled()) + "\n\n").collect()
}

pub fn summary(findings: &Findings) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].map(|severity| {
        let count = findings.diagnostics.iter().filter(|it| it.severity == severity).count();
        counted(count, &severity.name().to_lowercase())
    });
    format!("{} in {}", counts.join(", "), counted(findings.roots.len(), "root"))
}

pub fn json(findings: &Findings) -> Value {
    let with_message = |location: &FileRange, message: &str| {
        let mut value = json!(Span::of(location));
        value["message"] = message.into();
        value
    };
    let diagnostics = findings.diagnostics.iter().map(|it| {
        let mut value = with_message(&it.location, &it.message);
        value["severity"] = it.severity.name().to_lowercase().into();
        value["code"] = json!(it.code);
        value["related"] = it.related.iter().map(|(at, note)| with_message(at, note)).collect();
        value
    });
    let roots =
        findings.roots.iter().map(|it| json!({ "path": path(&it.file), "backend": it.backend }));
    json!({
        "roots": roots.collect::<Value>(),
        "diagnostics": diagnostics.collect::<Value>(),
        "failures": findings.failures,
    })
}

pub fn github(findings: &Findings) -> String {
    let found = findings.diagnostics.iter().map(|it| {
        let notes =
            it.related.iter().map(|(at, note)| format!("\n{}: {note}", super::position(at)));
        let message = it.message.clone() + &notes.collect::<String>();
        github::annotation(it.severity, Some(&it.location), it.code.as_deref(), &message)
    });
    let failures = findings.failures.iter();
    found.chain(failures.map(|it| github::annotation(Severity::Error, None, None, it))).collect()
}

/// A case for each root and each other file with a finding. It fails on one as grave as `limit`.
pub fn junit(findings: &Findings, limit: Severity) -> io::Result<String> {
    let roots = findings.roots.iter().map(|root| (path(&root.file), Vec::new()));
    let mut files: BTreeMap<_, Vec<&Diagnostic>> = roots.collect();
    for diagnostic in &findings.diagnostics {
        files.entry(path(diagnostic.location.source.path())).or_default().push(diagnostic);
    }
    let case =
        |name, verdict, output| Case { name, place: None, time: Duration::ZERO, verdict, output };
    let checked = files.into_iter().map(|(file, found)| {
        let (grave, others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| it.severity <= limit);
        let text = |found: &[&Diagnostic]| {
            found.iter().map(|it| excerpt(it, Renderer::plain()) + "\n").collect::<String>()
        };
        let verdict =
            if grave.is_empty() { Verdict::Passed } else { Verdict::Failed(text(&grave)) };
        case(file, verdict, text(&others))
    });
    let broken = findings.failures.iter();
    let broken =
        broken.map(|it| case("nim check".into(), Verdict::Errored(it.clone()), String::new()));
    junit::document(&[("nim check", checked.chain(broken).collect())])
}

fn excerpt(diagnostic: &Diagnostic, renderer: Renderer) -> String {
    let Diagnostic { location, severity, message, code, related, .. } = diagnostic;
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let (headline, details) = message.split_once('\n').unwrap_or((message, ""));
    let mut title = level.primary_title(headline);
    if let Some(code) = code {
        title = title.id(code);
    }
    let mut main = title.element(snippet(location));
    if !details.trim().is_empty() {
        main = main.element(Level::NOTE.no_name().message(details.trim_matches('\n')));
    }
    let notes =
        related.iter().map(|(at, note)| Level::NOTE.secondary_title(note).element(snippet(at)));
    renderer.render(&[main].into_iter().chain(notes).collect::<Vec<Group>>())
}

/// Only the first line of `location`, so that the cost does not grow with the file.
fn snippet(location: &FileRange) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let (text, range) = (location.source.text(), location.range);
    let number = text.line_of(range.start());
    let line = text.line_range(number);
    let [start, end] =
        [range.start(), range.end()].map(|it| usize::from(it.min(line.end()) - line.start()));
    Snippet::source(text.line(number))
        .line_start(number as usize + 1)
        .path(path(location.source.path()))
        .annotation(AnnotationKind::Primary.span(start..end))
}

//! Has `nim check` look at the edited text, in every root that the edits can break.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, bail};

use super::Refusal;
use super::plan::Plan;
use crate::ide::references::Standing;
use crate::ide::{Diagnostic, Snapshot, Verdict, check, in_parallel, merged};
use crate::index::DeclarationKind;
use crate::process::Priority;
use crate::project::Root;
use crate::vfs::FileRange;

/// The errors that the unedited text does not have, at their places in that text.
pub fn new_errors(
    plan: &Plan,
    on_progress: &(dyn Fn(&str) + Sync),
) -> anyhow::Result<Vec<Diagnostic>> {
    let (before, edited) = (plan.search.names.snapshot, plan.edited());
    let (roots, done) = (roots_at_risk(plan), AtomicUsize::new(0));
    let report =
        |done| on_progress(&format!("Checking the result: {done} of {} roots", roots.len()));
    report(0);
    let verdicts = in_parallel(&roots, |root| {
        let after = check(&edited.snapshot, root, Priority::Interactive)?;
        let is_clean = after.breakdown.is_none() && errors(&after).next().is_none();
        let before = (!is_clean).then(|| check(before, root, Priority::Interactive)).transpose()?;
        report(done.fetch_add(1, Ordering::Relaxed) + 1);
        anyhow::Ok((before, after))
    });
    let mut new = Vec::new();
    for (root, verdicts) in roots.iter().zip(verdicts) {
        let failed = || format!("cannot check {}", root.file.display());
        let (Some(before), after) = verdicts.with_context(failed)? else { continue };
        if let Some(breakdown) = after.breakdown.as_ref().filter(|_| before.breakdown.is_none()) {
            bail!(Refusal { reason: format!("{}: {breakdown}", failed()), place: None });
        }
        refuse_hidden_uses(plan, &before)?;
        let gist = |error: &Diagnostic| {
            let said = error.message.lines().next().unwrap_or_default();
            said.replace(&plan.new_name.bare, "").replace(&plan.search.subject.name, "")
        };
        for error in errors(&after) {
            let location = edited.original(&error.location);
            let related =
                error.related.iter().map(|(place, note)| (edited.original(place), note.clone()));
            let error = Diagnostic { location, related: related.collect(), ..error.clone() };
            let is_same = |old: &Diagnostic| {
                on_one_line(&old.location, &error.location) && gist(old) == gist(&error)
            };
            if !errors(&before).any(is_same) {
                new.push(error);
            }
        }
    }
    Ok(merged(new))
}

/// In code that has an error, the compiler's silence about a name does not say what it means.
fn refuse_hidden_uses(plan: &Plan, before: &Verdict) -> Result<(), Refusal> {
    let mentions = plan.search.mentions.iter();
    let unheard =
        mentions.filter(|it| it.standing == Standing::Open && it.is_likely && !it.is_accepted());
    let mut places = unheard.map(|mention| mention.location());
    match places.find(|place| errors(before).any(|error| on_one_line(&error.location, place))) {
        Some(place) => {
            Err(Refusal::at(&place, "an error hides whether this is a use: mend it first"))
        }
        None => Ok(()),
    }
}

/// A macro can derive one name from another, so a root may break without spelling the name.
pub fn roots_at_risk(plan: &Plan) -> Vec<Arc<Root>> {
    let Snapshot { files, workspace, .. } = plan.search.names.snapshot;
    let subject = &plan.search.subject;
    let changed = || plan.edited().files.iter().map(|file| file.source.path());
    let is_parameter = matches!(
        subject.kind(),
        Some(DeclarationKind::Parameter | DeclarationKind::GenericParameter)
    );
    let is_contained = (subject.local_range().is_some() || is_parameter)
        && !subject.is_generated()
        && plan.search.mentions.iter().all(|it| it.standing != Standing::Open || it.is_accepted());
    let mut roots = if is_contained { Vec::new() } else { workspace.roots(files) };
    roots.retain(|root| changed().any(|path| workspace.reaches_file(files, root, path)));
    // A label that the index has ruled out may still be meant, as with a routine in a variable.
    let labelled = plan
        .search
        .mentions
        .iter()
        .filter(|it| it.occurrence.role.is_label() && it.rivals.is_empty());
    for path in changed().chain(labelled.map(|it| it.file.source().path())) {
        if !roots.iter().any(|root| workspace.reaches_file(files, root, path)) {
            roots.push(workspace.root_of(files, path));
        }
    }
    // The longest first, so that no core is left waiting for it.
    roots.sort_by_cached_key(|root| {
        std::cmp::Reverse(workspace.graph(files, root).sources().count())
    });
    roots
}

fn errors(verdict: &Verdict) -> impl Iterator<Item = &Diagnostic> {
    verdict.diagnostics.iter().filter(|it| it.is_error())
}

fn on_one_line(one: &FileRange, other: &FileRange) -> bool {
    let line = |it: &FileRange| it.source.text().line_of(it.range.start());
    one.source.path() == other.source.path() && line(one) == line(other)
}

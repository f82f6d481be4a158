//! Has `nim check` look at the edited text, in every root that the edits can break.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Context, bail};

use super::Refusal;
use super::plan::{Edited, Plan};
use crate::ide::references::{Mention, Standing};
use crate::ide::{Diagnostic, Snapshot, Verdict, check, in_parallel, merged};
use crate::index::DeclarationKind;
use crate::process::Priority;
use crate::project::{Root, RootId};
use crate::vfs::FileRange;

/// A root that the plan breaks, with its new errors. Those that have `failed` before go first, and
/// no other is started once one fails.
pub fn first_failure(
    plan: &Plan,
    failed: &[RootId],
    on_progress: &(dyn Fn(&str) + Sync),
) -> anyhow::Result<Option<(RootId, Vec<Diagnostic>)>> {
    let mut roots = roots_at_risk(plan);
    roots.sort_by_key(|root| !failed.contains(&root.id()));
    let (done, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let report =
        |done| on_progress(&format!("Checking the result: {done} of {} roots", roots.len()));
    report(0);
    let proof = Proof::of(plan);
    let outcomes = in_parallel(&roots, |root| {
        if has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let outcome = proof.new_errors(root).map(|it| (!it.is_empty()).then(|| (root.id(), it)));
        has_failed.fetch_or(!matches!(outcome, Ok(None)), Ordering::Relaxed);
        report(done.fetch_add(1, Ordering::Relaxed) + 1);
        outcome.transpose()
    });
    outcomes.into_iter().flatten().next().transpose()
}

/// What the checks need of a plan, which itself cannot be shared between threads.
struct Proof<'a> {
    before: &'a Snapshot,
    edited: &'a Edited,
    names: [&'a str; 2],
    /// The likely mentions that the compiler has said nothing of.
    unheard: Vec<FileRange>,
}

impl<'a> Proof<'a> {
    fn of(plan: &'a Plan) -> Proof<'a> {
        let is_unheard =
            |it: &&Mention| it.standing == Standing::Open && it.is_likely && !it.is_accepted();
        Proof {
            before: plan.search.names.snapshot,
            edited: plan.edited(),
            names: [&plan.new_name.bare, &plan.search.subject.name],
            unheard: plan
                .search
                .mentions
                .iter()
                .filter(is_unheard)
                .map(Mention::location)
                .collect(),
        }
    }

    /// The errors that the unedited text does not have, at their places in that text.
    fn new_errors(&self, root: &Arc<Root>) -> anyhow::Result<Vec<Diagnostic>> {
        let failed = || format!("cannot check {}", root.file.display());
        let check = |snapshot| check(snapshot, root, Priority::Interactive).with_context(failed);
        let after = check(&self.edited.snapshot)?;
        if after.breakdown.is_none() && errors(&after).next().is_none() {
            return Ok(Vec::new());
        }
        let before = check(self.before)?;
        if let Some(breakdown) = after.breakdown.as_ref().filter(|_| before.breakdown.is_none()) {
            bail!(Refusal { reason: format!("{}: {breakdown}", failed()), place: None });
        }
        self.refuse_hidden_uses(&before)?;
        let gist = |error: &Diagnostic| {
            let said = error.message.lines().next().unwrap_or_default();
            said.replace(self.names[0], "").replace(self.names[1], "")
        };
        let is_new = |error: &Diagnostic| {
            !errors(&before)
                .any(|old| on_one_line(&old.location, &error.location) && gist(old) == gist(error))
        };
        Ok(merged(errors(&after).map(|it| self.in_original(it)).filter(is_new)))
    }

    fn in_original(&self, error: &Diagnostic) -> Diagnostic {
        let related =
            error.related.iter().map(|(place, note)| (self.edited.original(place), note.clone()));
        let location = self.edited.original(&error.location);
        Diagnostic { location, related: related.collect(), ..error.clone() }
    }

    /// In code that has an error, the compiler's silence about a name does not say what it means.
    fn refuse_hidden_uses(&self, before: &Verdict) -> Result<(), Refusal> {
        let is_hidden =
            |place: &&FileRange| errors(before).any(|it| on_one_line(&it.location, place));
        self.unheard.iter().find(is_hidden).map_or(Ok(()), |place| {
            Err(Refusal::at(place, "an error hides whether this is a use: mend it first"))
        })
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

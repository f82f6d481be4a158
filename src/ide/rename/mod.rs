//! Renames a symbol, or says why that would not be safe.
//!
//! The search for references proposes the edits. Two checks on the edited text then dispose: the
//! new name must be used in exactly the places that the old one was, and `nim check` must find no
//! new error in any root that the edits reach. Nothing here writes a file.

mod capture;
mod head_start;
mod obstacles;
mod plan;
mod proof;
mod spelling;

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, bail};

use self::head_start::settle_with_head_start;
use self::plan::Plan;
use self::spelling::NewName;
use super::meaning::Names;
use super::references::{Search, Subject};
use super::{Answer, Snapshot};
use crate::text::{Encoding, TextRange, TextSize};
use crate::vfs::{FileEdits, FileRange, Source};

/// How often the check of one root may correct a guess before the rename is given up.
const MAX_CORRECTIONS: usize = 3;

/// The error of a rename that would not be safe. Any other error means that it could not be tried.
#[derive(Debug)]
pub struct Refusal {
    pub reason: String,
    pub place: Option<FileRange>,
}

/// The name at `offset`, without backticks, unless it is plain already that it cannot be renamed.
pub fn prepare_rename(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<TextRange> {
    let subject = subject_at(&Names::new(snapshot, source), offset)?;
    let tick = TextSize::new(subject.origin.as_str().starts_with('`').into());
    Ok(TextRange::new(subject.origin.range.start() + tick, subject.origin.range.end() - tick))
}

/// Does what needs no new name, while the user types one. Only speed depends on it.
pub fn anticipate_rename(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<()> {
    let names = Names::for_search(snapshot, source);
    let subject = subject_at(&names, offset)?;
    obstacles::in_search(&thorough_search(names, subject, Search::settle_in_workspace)?)
}

/// In order of path. `on_progress` hears of each step that may have to compile.
pub fn rename(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
    new_name: &str,
    on_progress: &(dyn Fn(&str) + Sync),
) -> anyhow::Result<Vec<FileEdits>> {
    on_progress("Finding the references");
    let names = Names::for_search(snapshot, source);
    let subject = subject_at(&names, offset)?;
    let new_name = NewName::parse(new_name, subject.is_setter)?;
    let search = thorough_search(names, subject, |it| settle_with_head_start(it, &new_name))?;
    obstacles::in_search(&search)?;
    let mut plan = Plan::new(&search, &new_name);
    capture::refuse_clash(&plan)?;
    if !capture::is_sealed(&plan) {
        prove(&mut plan, on_progress)?;
    }
    on_progress("Looking for captured names");
    capture::refuse_capture(&plan)?;
    Ok(plan.edits())
}

fn prove(plan: &mut Plan, on_progress: &(dyn Fn(&str) + Sync)) -> anyhow::Result<()> {
    let mut failed = Vec::new();
    while let Some((root, errors)) = proof::first_failure(plan, &failed, on_progress)? {
        let corrections = failed.iter().filter(|it| **it == root).count();
        if corrections == MAX_CORRECTIONS || !plan.correct(&errors) {
            let said = errors[0].message.lines().next().unwrap_or_default();
            let reason = format!("the result would not compile: {said}");
            bail!(Refusal::at(&errors[0].location, reason));
        }
        failed.push(root);
    }
    Ok(())
}

fn subject_at(names: &Names, offset: TextSize) -> anyhow::Result<Subject> {
    let Answer { value, gap } = Subject::at(names, offset)?;
    if let Some(gap) = gap {
        return Err(gap.context("cannot tell what the name means"));
    }
    let reason = "there is no symbol here that can be renamed".to_owned();
    let subject = value.ok_or(Refusal { reason, place: None })?;
    obstacles::in_subject(names.snapshot, &subject)?;
    Ok(subject)
}

fn thorough_search<'a>(
    names: Names<'a>,
    subject: Subject,
    settle: impl FnOnce(&mut Search<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<Search<'a>> {
    let mut search = Search { is_thorough: true, ..Search::new(names, subject) };
    let outcome = search.propose_in_workspace().and_then(|()| settle(&mut search));
    outcome.context("cannot find every reference")?;
    Ok(search)
}

impl Refusal {
    fn at(place: &FileRange, reason: impl Into<String>) -> Refusal {
        Refusal { reason: reason.into(), place: Some(place.clone()) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        let Some(FileRange { source, range }) = &self.place else { return Ok(()) };
        let at = source.text().line_col(range.start(), Encoding::Utf32);
        write!(f, " ({}:{}:{})", source.path().display(), at.line + 1, at.col + 1)
    }
}

impl std::error::Error for Refusal {}

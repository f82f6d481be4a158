//! Every use of a symbol: in the workspace for references and rename, in one file for highlights.
//!
//! The index proposes each place that spells the name and settles those that it can. Only the rest
//! goes to a compiler, so a name whose every use is plain to see needs none.

mod course;
mod instances;
mod propose;
mod record;
mod settle;
mod subject;

use std::sync::Arc;

pub(super) use self::propose::{Mention, Search, Standing};
pub(super) use self::subject::Subject;
use super::meaning::Names;
use super::{Answer, Snapshot};
use crate::index::{Declaration, Role};
use crate::suggest::Urgency;
use crate::text::TextSize;
use crate::vfs::{FileRange, Source};

#[derive(Debug)]
pub struct Reference {
    pub location: FileRange,
    pub is_declaration: bool,
    pub is_write: bool,
}

#[derive(Default)]
pub struct Uses {
    pub found: Vec<Reference>,
    /// Places that may mean the symbol too, in code that the compiler may not have compiled.
    pub unconfirmed: Vec<FileRange>,
}

/// In order of place.
pub fn references(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Reference>>> {
    let answer = search(Names::for_search(snapshot, source), offset, Search::in_workspace)?;
    Ok(listed(answer))
}

/// The references, for someone who will take the list to be whole.
pub fn uses(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Uses>> {
    Ok(with_unconfirmed(search(Names::for_search(snapshot, source), offset, Search::in_workspace)?))
}

/// The same, without the uses of a method's overrides.
pub(super) fn own_uses(snapshot: &Snapshot, routine: &Declaration) -> anyhow::Result<Answer<Uses>> {
    let names = Names::for_search(snapshot, routine.source());
    let answer = search(names, routine.name_range().start(), |search| {
        search.subject.has_overrides = false;
        search.in_workspace()
    })?;
    Ok(with_unconfirmed(answer))
}

fn with_unconfirmed(answer: Answer<Option<Search>>) -> Answer<Uses> {
    let undecided = answer.value.iter().flat_map(Search::undecided).map(Mention::location);
    let mut unconfirmed: Vec<_> = undecided.collect();
    listed(answer).map(|found| {
        unconfirmed.retain(|place| found.binary_search_by(|it| it.location.cmp(place)).is_err());
        Uses { found, unconfirmed }
    })
}

pub fn highlights(
    snapshot: &Snapshot,
    source: &Arc<Source>,
    offset: TextSize,
) -> anyhow::Result<Answer<Vec<Reference>>> {
    let names = Names { urgency: Urgency::Background, ..Names::new(snapshot, source) };
    Ok(listed(search(names, offset, Search::in_file)?))
}

fn search<'a>(
    names: Names<'a>,
    offset: TextSize,
    run: fn(&mut Search<'a>) -> anyhow::Result<()>,
) -> anyhow::Result<Answer<Option<Search<'a>>>> {
    let Answer { value, gap } = Subject::at(&names, offset)?;
    let Some(subject) = value else { return Ok(Answer { value: None, gap }) };
    let mut search = Search::new(names, subject);
    let outcome = Answer::or_guess(run(&mut search), || ())?;
    Ok(Answer { value: Some(search), gap: gap.or(outcome.gap) })
}

fn listed(answer: Answer<Option<Search>>) -> Answer<Vec<Reference>> {
    let is_guess = answer.gap.is_some();
    let is_listed = |it: &&Mention| {
        it.is_accepted() || is_guess && it.standing == Standing::Open && it.is_likely
    };
    answer.map(|search| {
        let mentions = search.iter().flat_map(|search| &search.mentions).filter(is_listed);
        let mut references: Vec<_> = mentions.map(Reference::at).collect();
        references.sort_by(|left, right| left.location.cmp(&right.location));
        references
    })
}

impl Reference {
    fn at(mention: &Mention) -> Reference {
        let role = mention.occurrence.role;
        Reference {
            location: mention.location(),
            is_declaration: role == Role::Declaration,
            is_write: matches!(
                role,
                Role::Declaration | Role::Write | Role::MemberWrite | Role::ConstructorField
            ),
        }
    }
}

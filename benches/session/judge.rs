//! Decides which answers are right. It runs after a session, so it cannot disturb the timings.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use nimlangserver::text::{LineCol, same_identifier};

use crate::contestant::{Item, NoAnswer, Place};
use crate::oracle::Oracle;
use crate::replay::{Footprint, Record, Run};
use crate::script::{Sample, Step};
use crate::words;

/// How many unexpected references in one answer are put to the oracle.
const EXTRAS_CHECKED: usize = 8;

#[derive(Clone)]
pub enum Expected {
    /// Some of these places, and no other.
    Definition(BTreeSet<Place>),
    /// Text with all of these words.
    Words(Vec<String>),
    References(References),
    /// A list with this symbol in it.
    Symbol {
        name: String,
        path: PathBuf,
    },
    Names {
        present: Vec<String>,
        absent: Option<String>,
    },
    Error {
        name: String,
        place: Place,
    },
}

/// nimsuggest overlooks some references, such as named arguments and those in files that the root
/// does not import. So a place that it does not list is wrong only if it means something else.
#[derive(Clone)]
pub struct References {
    pub name: String,
    pub definitions: BTreeSet<Place>,
    pub required: BTreeSet<Place>,
    pub optional: BTreeSet<Place>,
}

/// One contestant's results.
pub struct Column<'a> {
    pub name: &'a str,
    pub marks: Vec<(&'a Sample, Mark)>,
    pub footprint: Option<Footprint>,
    pub final_footprint: Option<Footprint>,
}

pub enum Mark {
    Right(Duration),
    Wrong(Duration, String),
    Missing(NoAnswer),
}

pub fn mark<'a>(name: &'a str, run: Run<'a>, oracle: &mut Oracle) -> Column<'a> {
    let mark = |Record { sample, outcome }: Record<'a>| match outcome {
        Ok((time, items)) => match check(&sample.expected, &items, oracle) {
            Ok(()) => (sample, Mark::Right(time)),
            Err(fault) => (sample, Mark::Wrong(time, fault.to_string())),
        },
        Err(why) => (sample, Mark::Missing(why)),
    };
    let Run { records, footprint, final_footprint } = run;
    Column { name, marks: records.into_iter().map(mark).collect(), footprint, final_footprint }
}

impl Column<'_> {
    pub fn marks_of(&self, step: Step) -> impl Iterator<Item = &Mark> {
        self.marks.iter().filter(move |(sample, _)| sample.step == step).map(|(_, mark)| mark)
    }

    /// In milliseconds. Only right answers are timed: a quick wrong one is worth nothing.
    pub fn percentile(&self, step: Step, rank: usize) -> Option<f64> {
        let time = |mark: &Mark| if let Mark::Right(time) = mark { Some(*time) } else { None };
        percentile(self.marks_of(step).filter_map(time).collect(), rank)
    }
}

/// In milliseconds, by the nearest rank: always a time that was measured.
pub fn percentile(mut times: Vec<Duration>, rank: usize) -> Option<f64> {
    times.sort();
    let index = (times.len() * rank).div_ceil(100).checked_sub(1)?;
    times.get(index).copied().map(milliseconds)
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn check(expected: &Expected, items: &[Item], oracle: &mut Oracle) -> anyhow::Result<()> {
    ensure!(!items.is_empty(), "empty");
    let places: BTreeSet<Place> = items.iter().filter_map(|item| item.place.clone()).collect();
    match expected {
        Expected::Definition(definitions) => {
            let is_right = !places.is_empty() && places.is_subset(definitions);
            ensure!(is_right, "gives {} for {}", show(&places), show(definitions));
        }
        Expected::Words(expected) => {
            let text = items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(" ");
            if let Some(word) = expected.iter().find(|word| !words::mentions(&text, word)) {
                bail!("lacks `{word}`: {:.200}", format!("{text:?}"));
            }
        }
        Expected::References(References { name, definitions, required, optional }) => {
            ensure!(required.is_subset(&places), "lacks {}", show(&(required - &places)));
            for extra in (&(&places - required) - optional).iter().take(EXTRAS_CHECKED) {
                let may_be_one = may_refer_to(name, definitions, extra, oracle);
                ensure!(may_be_one, "{extra} is no reference to it");
            }
        }
        Expected::Symbol { name, path } => {
            let is_in_file = |item: &Item| item.place.as_ref().is_some_and(|it| it.path == *path);
            ensure!(items.iter().any(|item| is_named(item, name) && is_in_file(item)), "lacks it");
        }
        Expected::Names { present, absent } => {
            let has = |name: &str| items.iter().any(|item| is_named(item, name));
            if let Some(name) = present.iter().find(|name| !has(name)) {
                bail!("lacks `{name}` among {} names", items.len());
            }
            if let Some(name) = absent.as_ref().filter(|name| has(name)) {
                bail!("has `{name}`");
            }
        }
        Expected::Error { name, place } => {
            let is_it =
                |it: &Item| words::mentions(&it.text, name) && it.place.as_ref() == Some(place);
            ensure!(items.iter().any(is_it), "no such error at {place}");
        }
    }
    Ok(())
}

fn may_refer_to(
    name: &str,
    definitions: &BTreeSet<Place>,
    place: &Place,
    oracle: &mut Oracle,
) -> bool {
    let text = oracle.text(&place.path);
    let words = words::in_code(text.line(place.line));
    words.iter().filter(|word| same_identifier(word.text, name)).any(|word| {
        let at = LineCol { line: place.line, col: word.cursor().into() };
        let mut meanings = oracle.definitions(&place.path, at);
        meanings.retain(|row| same_identifier(row.name(), name));
        meanings.is_empty() || meanings.iter().any(|row| definitions.contains(&row.place))
    })
}

/// A label may go on with a star or a signature.
fn is_named(item: &Item, name: &str) -> bool {
    words::in_prose(&item.text).next().is_some_and(|first| same_identifier(first, name))
}

fn show(places: &BTreeSet<Place>) -> String {
    let shown: Vec<_> = places.iter().take(3).map(Place::to_string).collect();
    let rest = places.len() - shown.len();
    shown.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

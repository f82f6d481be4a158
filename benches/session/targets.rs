//! What this server is meant to achieve against the best of the others, worst miss first.

use crate::judge::Column;
use crate::report::figure;
use crate::script::Step;

/// How many times as fast as the fastest other server.
const SPEED_UPS: [(Step, f64); 10] = [
    (Step::FirstOutline, 20.0),
    (Step::FirstLocalDefinition, 10.0),
    (Step::Definition, 2.0),
    (Step::Hover, 2.0),
    (Step::References, 2.0),
    (Step::WorkspaceSymbols, 50.0),
    (Step::OutlineAfterEdit, 10.0),
    (Step::CompletionAfterDot, 2.0),
    (Step::CompletionNextLetter, 5.0),
    (Step::EditToError, 2.0),
];
/// As a multiple of bare nimsuggest's start.
const FIRST_INFERRED_TYPE: f64 = 1.1;
/// As a multiple of the smallest other server.
const MEMORY_WITH_CHILDREN: f64 = 1.15;
const OWN_MEGABYTES: f64 = 50.0;

struct Row {
    title: &'static str,
    ours: f64,
    limit: f64,
}

/// A step without a target of its own must be no slower than any other server.
pub fn print(columns: &[Column<'_>], bare_start: f64) {
    let Some((ours, others)) = columns.split_first() else { return };
    let least = |value: &dyn Fn(&Column<'_>) -> Option<f64>| {
        others.iter().filter_map(value).min_by(f64::total_cmp)
    };
    let mut rows = Vec::new();
    let mut add = |title, ours: Option<f64>, limit: Option<f64>| {
        rows.extend(ours.zip(limit).map(|(ours, limit)| Row { title, ours, limit }));
    };
    for (step, title) in Step::TITLES {
        let speed_up = SPEED_UPS.iter().find(|(it, _)| *it == step).map_or(1.0, |it| it.1);
        let limit = match step {
            Step::FirstInferredType => Some(bare_start * FIRST_INFERRED_TYPE),
            // The others do not look into the tests.
            Step::ColdReferences => None,
            _ => least(&|it| it.percentile(step, 50)).map(|fastest| fastest / speed_up),
        };
        add(title, ours.percentile(step, 50), limit);
    }
    let memory = |column: &Column<'_>| Some(column.footprint.as_ref()?.usage.total_megabytes());
    add("memory with children", memory(ours), least(&memory).map(|it| it * MEMORY_WITH_CHILDREN));
    let own_memory = ours.footprint.as_ref().map(|it| it.usage.own_megabytes());
    add("own memory", own_memory, Some(OWN_MEGABYTES));

    rows.sort_by(|left, right| (right.ours / right.limit).total_cmp(&(left.ours / left.limit)));
    println!("\n{:36}{:>10}{:>10}", "targets, worst first; ms or MB", "ours", "at most");
    for Row { title, ours, limit } in rows {
        let verdict = match ours <= limit {
            true => "met".into(),
            false => format!("MISSED by {}x", figure(ours / limit)),
        };
        println!("{title:36}{:>10}{:>10}  {verdict}", figure(ours), figure(limit));
    }
}

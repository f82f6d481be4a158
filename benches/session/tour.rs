//! Times the features that the session leaves out, since no peer has them or nimsuggest cannot
//! judge them. It counts the answers that are not empty; whether they are right is for the tests.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nimlangserver::text::{Encoding, LineCol, Text, TextSize};
use serde_json::json;

use crate::cli::CommandLine;
use crate::contestant::Contestant;
use crate::features::{AGENT, COMMANDS, EDITOR, Feature, Spot, TASK, TEST_FILE};
use crate::judge::percentile;
use crate::lsp::LanguageServer;
use crate::mcp::ToolServer;
use crate::nimsuggest::PATIENCE;
use crate::oracle::{Oracle, is_routine};
use crate::project::{Project, Target};
use crate::replay::{Limits, let_rest};
use crate::report::{figure, title};

const PAUSE: Duration = Duration::from_millis(80);

#[derive(Clone, Copy)]
pub enum Door {
    Editor,
    Agent,
    CommandLine,
}

/// `project` must be a copy.
pub fn run(
    program: &Path,
    project: &Project,
    oracle: &mut Oracle,
    door: Door,
    samples: usize,
    limits: Limits,
) -> anyhow::Result<()> {
    let mut target = oracle.target.clone();
    let (routines, types): (Vec<_>, Vec<_>) =
        oracle.outline(&target.file).into_iter().partition(is_routine);
    let [routines, types] = [routines, types].map(|rows| {
        let named = rows.iter().filter(|row| row.name().starts_with(char::is_alphabetic));
        let places = named.map(|row| LineCol { line: row.place.line, col: row.column });
        places.map(|at| target.text.offset(at, Encoding::Utf8)).collect::<Vec<_>>()
    });
    anyhow::ensure!(!routines.is_empty(), "{} declares no routine", target.file.display());
    let calls = furnish(project, &mut target, 2 * samples)?;
    let has_task = add_task(project)?;
    // Evenly over the file, and other ones after an edit than before.
    let spread =
        |all: &[TextSize], number: usize| all.get(number * all.len() / (2 * samples)).copied();
    let spot = |number| {
        let routine = spread(&routines, number).unwrap_or_default();
        let a_type = spread(&types, number).unwrap_or(routine);
        Spot { target: &target, routine, a_type, a_call: calls[number], has_task }
    };
    let spots: Vec<_> = (0..2 * samples).map(spot).collect();

    println!(
        "\n{}\n{:32}{:>30}{:>30}",
        title(&target),
        "median / p95 ms, not empty",
        "warm",
        "after an edit"
    );
    let deadline = Instant::now() + PATIENCE;
    match door {
        Door::Editor => {
            visit(&mut LanguageServer::start(program, &target, deadline)?, EDITOR, &spots, limits);
        }
        Door::Agent => {
            visit(&mut ToolServer::start(program, &target, deadline)?, AGENT, &spots, limits)
        }
        Door::CommandLine => {
            visit(&mut CommandLine::new(program, &target), COMMANDS, &spots, limits)
        }
    }
    Ok(())
}

/// False if there is no package, or if nimble would go to the network for what it requires.
fn add_task(project: &Project) -> anyhow::Result<bool> {
    let Some(manifest) = project.nimble_file() else { return Ok(false) };
    let text = fs::read_to_string(&manifest)?;
    fs::write(manifest, format!("{text}\ntask {TASK}, \"Prints a line\": echo 1\n"))?;
    Ok(!text.contains("requires"))
}

/// Adds a test and `count` calls of a template, and gives where those are.
fn furnish(project: &Project, target: &mut Target, count: usize) -> anyhow::Result<Vec<TextSize>> {
    fs::write(
        project.dir.join(TEST_FILE),
        "import std/unittest\ntest \"adds\": check 1 + 1 == 2\n",
    )?;
    let mut text = format!("{}\nproc sessionCalls*(count: int) =\n", target.text.as_str());
    let mut calls = Vec::new();
    for number in 0..count {
        calls.push(TextSize::of(&text) + TextSize::of("  "));
        text += &format!("  doAssert count > {number}\n");
    }
    fs::write(&target.file, &text)?;
    target.text = Arc::new(Text::new(text));
    Ok(calls)
}

fn visit<D: Contestant>(door: &mut D, features: &[Feature<D>], spots: &[Spot], limits: Limits) {
    let mut edits = 0;
    for (name, ask) in features {
        let [warm, edited] = [false, true].map(|is_edited| {
            let_rest(door, limits);
            let (mut times, mut filled) = (Vec::new(), 0);
            for spot in spots.iter().skip(is_edited.into()).step_by(2) {
                door.pause(PAUSE);
                let asked = Instant::now();
                if is_edited {
                    edits += 1;
                    let text = format!(
                        "{}\nproc session{edits}*() = discard\n",
                        spot.target.text.as_str()
                    );
                    door.edit(&Arc::new(Text::new(text)));
                }
                match ask(door, spot) {
                    Ok((at, answer)) => {
                        times.push(at - asked);
                        filled += usize::from(!answer.is_null() && answer != json!([]));
                    }
                    Err(why) => eprintln!("  {name}: {why}"),
                }
            }
            let [median, p95] =
                [50, 95].map(|rank| percentile(times.clone(), rank).map_or("none".into(), figure));
            format!("{median} / {p95}, {filled} of {}", spots.len() / 2)
        });
        println!("{name:32}{warm:>30}{edited:>30}");
    }
}

//! Plays the script to one contestant and records what it answers, and when.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::contestant::{Answer, Contestant, Entrant, Item, NoAnswer};
use crate::nimsuggest::PATIENCE;
use crate::project::Target;
use crate::script::{Sample, Script, Step};
use crate::usage::Usage;

/// A step is given up after this many time-outs in a row; its other samples count as missing.
const TIME_OUTS_TOLERATED: usize = 2;
/// Longer than any server's delay between an edit and its check.
const REST: Duration = Duration::from_millis(1200);
const IDLE_WATCH: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Limits {
    answer: Duration,
    start: Duration,
}

impl Limits {
    pub fn new(answer: Duration) -> Limits {
        Limits { answer, start: 4 * answer }
    }
}

#[derive(Default)]
pub struct Run<'a> {
    pub records: Vec<Record<'a>>,
    /// Absent if the contestant did not live to the end.
    pub footprint: Option<Footprint>,
    /// The same after the script's finale.
    pub final_footprint: Option<Footprint>,
}

pub struct Record<'a> {
    pub sample: &'a Sample,
    pub outcome: Result<(Duration, Vec<Item>), NoAnswer>,
}

/// Taken at rest.
pub struct Footprint {
    pub usage: Usage,
    /// As a share of one core.
    pub idle_cpu: f64,
}

pub fn run<'a>(entrant: &Entrant, target: &Target, script: &'a Script, limits: Limits) -> Run<'a> {
    let mut run = Run::default();
    let mut running = Err(NoAnswer::TimedOut);
    for samples in &script.starts {
        drop(running);
        running = run.start(entrant, target, samples, limits);
    }
    match running {
        Ok(mut contestant) => {
            run.footprint = run.session(contestant.as_mut(), &script.phases, limits);
            if !script.finale.is_empty() {
                run.final_footprint = run.session(contestant.as_mut(), &script.finale, limits);
            }
        }
        Err(failure) => run.miss(script.phases.iter().chain(&script.finale).flatten(), &failure),
    }
    run
}

impl<'a> Run<'a> {
    /// Every sample is timed from the moment when the process is started.
    fn start(
        &mut self,
        entrant: &Entrant,
        target: &Target,
        samples: &'a [Sample],
        limits: Limits,
    ) -> Result<Box<dyn Contestant>, NoAnswer> {
        let started = Instant::now();
        let deadline = started + limits.start;
        let mut contestant = entrant.start(target, deadline).map_err(|error| {
            eprintln!("{} did not start: {error:#}", entrant.name());
            let failure = NoAnswer::Failed("it did not start".into());
            self.miss(samples, &failure);
            failure
        })?;
        for sample in samples {
            // A server that is still loading may say "nothing" where another would wait.
            let retry_until = deadline.min(Instant::now() + limits.answer);
            let mut answer = contestant.ask(&sample.question, deadline);
            while answer.as_ref().is_ok_and(|it| it.items.is_empty())
                && Instant::now() < retry_until
            {
                contestant.pause(Duration::from_millis(20));
                answer = contestant.ask(&sample.question, deadline);
            }
            self.record(sample, started, answer);
        }
        Ok(contestant)
    }

    fn session(
        &mut self,
        contestant: &mut dyn Contestant,
        phases: &'a [Vec<Sample>],
        limits: Limits,
    ) -> Option<Footprint> {
        let mut time_outs = HashMap::<Step, usize>::new();
        for phase in phases {
            for (index, sample) in phase.iter().enumerate() {
                let time_outs = time_outs.entry(sample.step).or_default();
                if *time_outs >= TIME_OUTS_TOLERATED {
                    self.miss([sample], &NoAnswer::TimedOut);
                    continue;
                }
                if !contestant.offers(&sample.question) {
                    self.miss([sample], &NoAnswer::Unsupported);
                    continue;
                }
                if index == 0 {
                    let_rest(contestant, limits);
                }
                let (asked, answer) = play(contestant, sample, limits);
                *time_outs =
                    if matches!(answer, Err(NoAnswer::TimedOut)) { *time_outs + 1 } else { 0 };
                self.record(sample, asked, answer);
            }
        }
        let_rest(contestant, limits);
        let pid = contestant.pid()?;
        let before = Usage::of(pid);
        contestant.pause(IDLE_WATCH);
        let usage = Usage::of(pid);
        let idle_cpu = usage.cpu.saturating_sub(before.cpu).div_duration_f64(IDLE_WATCH);
        (usage.own_memory > 0).then_some(Footprint { usage, idle_cpu })
    }

    fn record(&mut self, sample: &'a Sample, since: Instant, answer: Result<Answer, NoAnswer>) {
        let outcome = answer.map(|answer| (answer.at - since, answer.items));
        self.records.push(Record { sample, outcome });
    }

    fn miss(&mut self, samples: impl IntoIterator<Item = &'a Sample>, why: &NoAnswer) {
        let record = |sample| Record { sample, outcome: Err(why.clone()) };
        self.records.extend(samples.into_iter().map(record));
    }
}

fn play(
    contestant: &mut dyn Contestant,
    sample: &Sample,
    limits: Limits,
) -> (Instant, Result<Answer, NoAnswer>) {
    if let Some(text) = &sample.lead_in {
        contestant.edit(text);
    }
    contestant.pause(sample.pause);
    let asked = Instant::now();
    if let Some(text) = &sample.edit {
        contestant.edit(text);
    }
    let is_slow = matches!(sample.step, Step::CheckProject | Step::ColdReferences);
    let limit = if is_slow { PATIENCE } else { limits.answer };
    (asked, contestant.ask(&sample.question, asked + limit))
}

/// Waits until the contestant and its children have finished their background work.
pub fn let_rest(contestant: &mut dyn Contestant, limits: Limits) {
    const SLICES: u32 = 4;
    let Some(pid) = contestant.pid() else { return };
    let deadline = Instant::now() + limits.answer;
    let mut before = Usage::of(pid);
    let mut quiet_slices = 0;
    while quiet_slices < SLICES && Instant::now() < deadline {
        contestant.pause(REST / SLICES);
        let now = Usage::of(pid);
        let is_quiet =
            now.processes == before.processes && now.cpu <= before.cpu + Duration::from_millis(10);
        quiet_slices = if is_quiet { quiet_slices + 1 } else { 0 };
        before = now;
    }
}

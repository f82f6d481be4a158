//! Measures the server and its children every second, and kills children in the first half.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use nimlangserver::process::Pool;

use crate::Verdict;
use crate::support::{Random, descendants, kill, resident_bytes};

const SECONDS_BETWEEN_KILLS: usize = 4;
const MAX_RESIDENTS: usize = 6;
/// The run is reported, and its level judged, in this many parts.
const PARTS: usize = 6;

pub struct Monitor {
    /// Every one that was seen.
    pub children: HashSet<u32>,
    server: u32,
    random: Random,
    kills: usize,
    samples: Vec<Sample>,
}

struct Sample {
    own_megabytes: u64,
    /// Both are 0 where the system has no `/proc`.
    threads: u64,
    descriptors: u64,
    children: u64,
    children_megabytes: u64,
}

type Reading = fn(&Sample) -> u64;

impl Monitor {
    pub fn new(server: u32, random: Random) -> Monitor {
        Monitor { children: HashSet::new(), server, random, kills: 0, samples: Vec::new() }
    }

    pub fn run(&mut self, length: Duration) {
        let start = Instant::now();
        while start.elapsed() < length {
            thread::sleep(Duration::from_secs(1));
            let children: Vec<_> = descendants(self.server).iter().map(|it| it.0).collect();
            let entries = |name| {
                let listing = std::fs::read_dir(format!("/proc/{}/{name}", self.server));
                listing.map_or(0, |listing| listing.count() as u64)
            };
            self.samples.push(Sample {
                own_megabytes: resident_bytes(self.server) >> 20,
                threads: entries("task"),
                descriptors: entries("fd"),
                children: children.len() as u64,
                children_megabytes: children.iter().map(|&it| resident_bytes(it) >> 20).sum(),
            });
            let is_due = self.samples.len().is_multiple_of(SECONDS_BETWEEN_KILLS);
            if is_due && start.elapsed() < length / 2 && !children.is_empty() {
                kill(*self.random.pick(&children));
                self.kills += 1;
            }
            self.children.extend(children);
        }
    }

    pub fn report(&self, verdict: &mut Verdict) {
        println!("\n{} children were seen and {} killed", self.children.len(), self.kills);
        let own: [(&str, Reading); 3] = [
            ("own memory in MB", |it| it.own_megabytes),
            ("threads", |it| it.threads),
            ("descriptors", |it| it.descriptors),
        ];
        for (name, read) in own {
            let medians = self.medians(read);
            // The first part fills the caches.
            let earlier = medians[1..PARTS / 2 + 1].iter().max().unwrap();
            let claim = format!("{name} stay level; medians over time: {medians:?}");
            verdict.judge(medians[PARTS - 1] <= earlier + earlier / 4, claim);
        }
        let pool = Pool::global();
        let bounds: [(&str, Reading, u64); 2] = [
            ("children", |it| it.children, (MAX_RESIDENTS + pool.parallelism()) as u64),
            ("MB in children", |it| it.children_megabytes, pool.budget() >> 20),
        ];
        for (name, read, limit) in bounds {
            let peak = self.samples.iter().map(read).max().unwrap_or(0);
            verdict.judge(peak <= limit, format!("at most {peak} {name}, of {limit} allowed"));
        }
    }

    fn medians(&self, read: Reading) -> Vec<u64> {
        let median = |part: &[Sample]| {
            let mut values: Vec<_> = part.iter().map(read).collect();
            values.sort_unstable();
            values[values.len() / 2]
        };
        self.samples.chunks_exact(self.samples.len() / PARTS).take(PARTS).map(median).collect()
    }
}

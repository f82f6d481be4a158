//! When a compiler that failed to start is tried again: at once if the code has changed, and
//! otherwise after a pause that grows.

use std::time::{Duration, Instant};

use super::pipe::{Failure, FailureKind};
use crate::vfs::Revision;

const FIRST_PAUSE: Duration = Duration::from_secs(5);
/// The cause may be outside the code, such as a machine that was short of memory.
const MAX_PAUSE: Duration = Duration::from_secs(300);
/// Starts in a row that may be killed from outside before the code is suspected.
const FREE_KILLS: u32 = 2;

#[derive(Default)]
pub struct Backoff {
    last: Option<FailedStart>,
    kills: u32,
}

struct FailedStart {
    texts: Revision,
    failure: Failure,
    at: Instant,
    pause: Duration,
}

impl Backoff {
    /// Fails as the last start did, while it is too early for another on the same `texts`.
    pub fn check(&self, texts: Revision, now: Instant) -> Result<(), Failure> {
        let last = self.last.as_ref().filter(|it| it.texts == texts && now < it.at + it.pause);
        last.map_or(Ok(()), |last| Err(last.failure.clone()))
    }

    pub fn has_failed(&self) -> bool {
        self.last.is_some()
    }

    /// Notes how a start ended, and returns its failure if that counts.
    pub fn note<'a>(
        &mut self,
        texts: Revision,
        failure: Option<&'a Failure>,
        at: Instant,
    ) -> Option<&'a Failure> {
        let is_kill = failure.is_some_and(|it| it.kind == FailureKind::KilledFromOutside);
        self.kills = if is_kill { self.kills + 1 } else { 0 };
        let failure = failure.filter(|_| !is_kill || self.kills > FREE_KILLS);
        let last = self.last.take().filter(|last| last.texts == texts);
        let pause = last.map_or(FIRST_PAUSE, |last| (last.pause * 4).min(MAX_PAUSE));
        self.last = failure.cloned().map(|failure| FailedStart { texts, failure, at, pause });
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(kind: FailureKind) -> Vec<u64> {
        let failure = Failure { kind, description: String::new(), last_command: String::new() };
        let (mut backoff, texts, now) = (Backoff::default(), Revision::of("a"), Instant::now());
        let fail = |_| {
            backoff.note(texts, Some(&failure), now);
            assert!(backoff.check(Revision::of("mended"), now).is_ok());
            (0..).find(|&it| backoff.check(texts, now + Duration::from_secs(it)).is_ok()).unwrap()
        };
        (0..5).map(fail).collect()
    }

    #[test]
    fn pauses_grow_to_a_limit_and_the_first_kills_cost_none() {
        assert_eq!(pauses(FailureKind::Crashed), [5, 20, 80, 300, 300]);
        assert_eq!(pauses(FailureKind::KilledFromOutside), [0, 0, 5, 20, 80]);
    }
}

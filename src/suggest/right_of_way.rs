//! Lets a starting nimsuggest have a small machine to itself while a user is waiting for it.
//!
//! Two cores are often the halves of one, where a check beside a start slows it by a fifth whatever
//! their priorities.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, select};
use parking_lot::Mutex;

use super::actor::Outcome;
use crate::process::{Cancel, Cancelled};

/// With this many, there is room for both.
const ENOUGH_CORES: usize = 4;
/// How long a start is left alone while nobody has asked for it.
const GRACE: Duration = Duration::from_millis(500);
/// Longer than this, and the start may have hung.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct RightOfWay {
    /// Disconnects when the latest start that was ordered ahead of need has ended.
    started: Mutex<Option<Receiver<Outcome>>>,
    /// Cloned by each user who is waiting.
    users: Arc<()>,
}

impl RightOfWay {
    pub(super) fn give_to(&self, started: Receiver<Outcome>) {
        *self.started.lock() = Some(started);
    }

    /// To be held while a user waits for an answer.
    pub(super) fn claim(&self) -> Arc<()> {
        self.users.clone()
    }

    /// Returns when work that nobody has asked for may begin.
    pub fn wait(&self, cancel: &Cancel) -> Result<(), Cancelled> {
        let is_roomy = thread::available_parallelism().is_ok_and(|it| it.get() >= ENOUGH_CORES);
        let started = self.started.lock().clone().filter(|_| !is_roomy);
        let since = Instant::now();
        while let Some(started) = &started {
            select! {
                recv(started) -> _ => break,
                recv(cancel.signal()) -> _ => return Err(Cancelled),
                default(GRACE) => if Arc::strong_count(&self.users) == 1 || since.elapsed() > LONGEST_WAIT {
                    break;
                },
            }
        }
        Ok(())
    }
}

//! Checks the index's guess at a rename while the compiler is still confirming that guess.
//!
//! Each takes a whole compilation, and the guess is mostly right. Only speed depends on this:
//! the verdicts reach the proof through the cache of checks, which is keyed by the edited text.

use std::thread;

use crossbeam::channel::{bounded, select};

use super::plan::Plan;
use super::proof::roots_at_risk;
use super::spelling::NewName;
use crate::ide::references::Search;
use crate::ide::{Snapshot, check, in_parallel};
use crate::process::{Cancel, Priority};

/// Settles `search`, whose mentions have been proposed.
pub fn settle_with_head_start(search: &mut Search, new_name: &NewName) -> anyhow::Result<()> {
    if !search.needs_record() {
        return search.settle_in_workspace();
    }
    let guess = Plan::guessed(search, new_name);
    let (roots, guessed) = (roots_at_risk(&guess), guess.edited().files.clone());
    let snapshot = &Snapshot { cancel: Cancel::default(), ..guess.edited().snapshot.clone() };
    thread::scope(|scope| {
        let (running, ended) = bounded::<()>(0);
        scope.spawn(move || {
            in_parallel(&roots, |root| drop(check(snapshot, root, Priority::Background)));
            drop(running);
        });
        let outcome = search.settle_in_workspace();
        if outcome.is_ok() && Plan::new(search, new_name).makes(&guessed) {
            select! {
                recv(ended) -> _ => {},
                recv(search.names.snapshot.cancel.signal()) -> _ => {},
            }
        }
        snapshot.cancel.cancel();
        outcome
    })
}

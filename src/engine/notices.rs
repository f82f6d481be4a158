//! Tells the user each thing once.

use crossbeam::channel::Sender;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Event;
use crate::config::Verbosity;

pub struct Notices {
    events: Sender<Event>,
    verbosity: Mutex<Verbosity>,
    told: Mutex<FxHashSet<String>>,
}

impl Notices {
    pub fn new(events: Sender<Event>) -> Notices {
        Notices { events, verbosity: Mutex::new(Verbosity::Info), told: Mutex::default() }
    }

    pub fn set_verbosity(&self, verbosity: Verbosity) {
        *self.verbosity.lock() = verbosity;
    }

    pub fn tell(&self, level: Verbosity, text: String) {
        if !self.told.lock().insert(text.clone()) {
            return;
        }
        log::info!("{text}");
        if level <= *self.verbosity.lock() {
            drop(self.events.send(Event::Notice(level, text)));
        }
    }
}

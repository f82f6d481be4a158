//! Tells the user each thing once.

use std::hash::Hash;

use crossbeam::channel::Sender;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Event;
use crate::config::Verbosity;
use crate::vfs::Revision;

pub struct Notices {
    events: Sender<Event>,
    verbosity: Mutex<Verbosity>,
    told: Mutex<FxHashSet<Revision>>,
}

impl Notices {
    pub fn new(events: Sender<Event>) -> Notices {
        Notices { events, verbosity: Mutex::new(Verbosity::Info), told: Mutex::default() }
    }

    pub fn set_verbosity(&self, verbosity: Verbosity) {
        *self.verbosity.lock() = verbosity;
    }

    pub fn tell(&self, level: Verbosity, text: String) {
        self.tell_about(Revision::of(&text), level, text);
    }

    /// For a `subject` that is worded differently each time, such as a crash while the user types.
    pub fn tell_about(&self, subject: impl Hash, level: Verbosity, text: String) {
        if !self.told.lock().insert(Revision::of(&subject)) {
            return;
        }
        log::info!("{text}");
        if level <= *self.verbosity.lock() {
            drop(self.events.send(Event::Notice(level, text)));
        }
    }
}

//! An editor that keeps count of its requests and their replies.

use std::collections::{BTreeMap, HashMap};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Verdict;
use crate::editor::{Editor, Setup};
use crate::support::Project;

/// Compiling the compiler takes minutes on a machine that is busy with other things.
const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Client {
    pub editor: Editor,
    pub tally: Tally,
    owed: HashMap<Value, &'static str>,
}

#[derive(Default)]
pub struct Tally {
    sent: usize,
    /// By method, how many replies were results, given up, and other errors.
    outcomes: BTreeMap<&'static str, [usize; 3]>,
    unanswered: usize,
    unasked: usize,
    /// The most that one session was shown.
    messages: Vec<String>,
    pub checked: usize,
    pub wrong: Vec<String>,
}

impl Client {
    pub fn connect(project: &Project, port: u16) -> Client {
        let settings = json!({ "timeout": TIMEOUT.as_millis() as u64 });
        let mut editor = Setup::new(project).settings(settings).connect(port);
        editor.wire.patience = TIMEOUT * 2;
        Client { editor, tally: Tally::default(), owed: HashMap::new() }
    }

    /// Returns the id.
    pub fn send(&mut self, method: &'static str, params: Value) -> Value {
        let id = self.editor.send(method, params);
        self.owed.insert(id.clone(), method);
        self.tally.sent += 1;
        id
    }

    /// The result, or null.
    pub fn ask(&mut self, method: &'static str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.editor.reply(&id);
        self.count(&reply);
        reply["result"].take()
    }

    /// Takes replies as they come, for `length` or until none is owed.
    pub fn await_replies(&mut self, length: Duration) {
        let end = Instant::now() + length;
        while !self.owed.is_empty() && Instant::now() < end {
            self.pause(Duration::from_millis(20));
        }
    }

    pub fn pause(&mut self, length: Duration) {
        thread::sleep(length);
        self.editor.take_replies().iter().for_each(|reply| self.count(reply));
        self.editor.log.retain(|message| message["method"] == "window/showMessage");
    }

    /// Nothing is cancelled first: every request must be answered by itself.
    pub fn leave(mut self) -> Tally {
        self.await_replies(TIMEOUT * 2);
        self.tally.unanswered += self.owed.len();
        self.ask("shutdown", Value::Null);
        self.editor.notify("exit", Value::Null);
        self.pause(Duration::ZERO);
        while let Some(message) = self.editor.wire.receive() {
            if message.get("method").is_none() {
                self.count(&message);
            }
        }
        Tally { messages: self.editor.messages(), ..self.tally }
    }

    fn count(&mut self, reply: &Value) {
        let Some(method) = self.owed.remove(&reply["id"]) else { return self.tally.unasked += 1 };
        let outcome = match reply["error"]["code"].as_i64() {
            None => 0,
            Some(-32801 | -32800) => 1,
            Some(_) => 2,
        };
        self.tally.outcomes.entry(method).or_default()[outcome] += 1;
    }
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.sent += other.sent;
        self.unanswered += other.unanswered;
        self.unasked += other.unasked;
        self.checked += other.checked;
        self.wrong.extend(other.wrong);
        if other.messages.len() > self.messages.len() {
            self.messages = other.messages;
        }
        for (method, counts) in other.outcomes {
            let sums = self.outcomes.entry(method).or_default();
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }

    pub fn report(&self, who: &str, verdict: &mut Verdict) {
        println!("\n{who:36} {:>8} {:>8} {:>8}", "answered", "given up", "failed");
        for (method, [answered, given_up, failed]) in &self.outcomes {
            println!("{method:36} {answered:8} {given_up:8} {failed:8}");
        }
        self.messages.iter().for_each(|message| println!("shown: {message}"));
        let Tally { sent, unanswered, unasked, checked, wrong, .. } = self;
        let claim = format!("{sent} requests, {unanswered} unanswered, {unasked} answered twice");
        verdict.judge(unanswered + unasked == 0, claim);
        if *checked > 0 {
            verdict.judge(wrong.is_empty(), format!("{checked} answers checked, wrong: {wrong:?}"));
        }
    }
}

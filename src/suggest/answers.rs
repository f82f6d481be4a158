//! Replies that are already known, and queries that are known to kill the compiler.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::pipe::Failure;
use super::wire::Reply;
use crate::vfs::Revision;

const MAX_ANSWERS: usize = 512;
const MAX_BYTES: usize = 1 << 20;

pub type Answer = Result<Arc<Reply>, Failure>;

/// A key covers the question and the text of every file that its answer depends on, so an entry
/// cannot go stale. The oldest go first.
#[derive(Default)]
pub struct Answers(Mutex<VecDeque<(Revision, Answer)>>);

impl Answers {
    pub fn get(&self, key: Revision) -> Option<Answer> {
        self.0.lock().iter().rfind(|(known, _)| *known == key).map(|(_, answer)| answer.clone())
    }

    pub fn insert(&self, key: Revision, answer: Answer) {
        let mut answers = self.0.lock();
        answers.push_back((key, answer));
        let mut bytes = 0;
        let fitting = answers.iter().rev().take(MAX_ANSWERS).take_while(|(_, answer)| {
            bytes += answer.as_ref().map_or(0, |reply| reply.bytes);
            bytes <= MAX_BYTES
        });
        let excess = answers.len() - fitting.count().max(1);
        answers.drain(..excess);
    }
}

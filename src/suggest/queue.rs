//! The jobs that wait for one nimsuggest.

use std::collections::VecDeque;

use crate::process::Cancel;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Interactive,
    Background,
}

/// The most urgent job comes out first, then the oldest. A cancelled one never does.
pub struct Queue<T>(VecDeque<(T, Urgency, Cancel)>);

impl<T> Queue<T> {
    pub fn push(&mut self, job: T, urgency: Urgency, cancel: Cancel) {
        // Each job holds a keystroke's text and tree, and a hung child may take none for minutes.
        self.drop_cancelled();
        self.0.push_back((job, urgency, cancel));
    }

    pub fn pop(&mut self) -> Option<T> {
        self.drop_cancelled();
        let next = (0..self.0.len()).min_by_key(|&index| self.0[index].1)?;
        self.0.remove(next).map(|(job, ..)| job)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn drop_cancelled(&mut self) {
        self.0.retain(|(.., cancel)| !cancel.is_cancelled());
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Queue<T> {
        Queue(VecDeque::new())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn interactive_jobs_go_first_and_cancelled_ones_never() {
        let (mut queue, dropped) = (Queue::default(), Cancel::default());
        queue.push("errors", Urgency::Background, Cancel::default());
        queue.push("completion", Urgency::Interactive, dropped.clone());
        queue.push("hover", Urgency::Interactive, Cancel::default());
        queue.push("definition", Urgency::Interactive, Cancel::default());
        dropped.cancel();
        let order: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert_eq!(order, ["hover", "definition", "errors"]);
    }

    #[test]
    fn cancelled_jobs_do_not_pile_up_while_none_is_taken() {
        let (mut queue, text) = (Queue::default(), Arc::new(()));
        for _keystroke in 0..100 {
            let cancel = Cancel::default();
            queue.push(text.clone(), Urgency::Interactive, cancel.clone());
            cancel.cancel();
        }
        assert_eq!(Arc::strong_count(&text), 2);
    }
}

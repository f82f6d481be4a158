//! The one stretch in which two versions of a text differ.

use super::{TextRange, TextSize};

/// Comparing this many bytes at once is far faster than one at a time.
const STRIDE: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Change {
    /// In the earlier text.
    pub removed: TextRange,
    /// In the later text.
    pub inserted: TextRange,
}

impl Change {
    pub fn between(earlier: &str, later: &str) -> Change {
        let (old, new) = (earlier.as_bytes(), later.as_bytes());
        let same = equal_bytes(old.chunks(STRIDE).zip(new.chunks(STRIDE)));
        let same = same + equal_bytes(old[same..].chunks(1).zip(new[same..].chunks(1)));
        let start = earlier.floor_char_boundary(same);
        let (old, new) = (&old[start..], &new[start..]);
        let same = equal_bytes(old.rchunks(STRIDE).zip(new.rchunks(STRIDE)));
        let same = same + equal_bytes(old.rchunks(1).skip(same).zip(new.rchunks(1).skip(same)));
        let kept = earlier.len() - earlier.ceil_char_boundary(earlier.len() - same);
        let range = |text: &str| {
            TextRange::new(TextSize::new(start as u32), TextSize::new((text.len() - kept) as u32))
        };
        Change { removed: range(earlier), inserted: range(later) }
    }

    /// Where `range` of the earlier text is in the later one, unless the change touches it.
    pub fn carry(self, range: TextRange) -> Option<TextRange> {
        if self.removed.is_empty() && self.inserted.is_empty() || range.end() < self.removed.start()
        {
            return Some(range);
        }
        (range.start() > self.removed.end())
            .then(|| range - self.removed.end() + self.inserted.end())
    }
}

fn equal_bytes<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
    pairs.take_while(|(left, right)| left == right).map(|(left, _)| left.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_move_around_a_change_and_are_lost_in_it() {
        let (earlier, later) = ("one é three", "one è and è three");
        let change = Change::between(earlier, later);
        let carried = |word: &str| {
            let start = TextSize::new(earlier.find(word).unwrap() as u32);
            change.carry(TextRange::at(start, TextSize::of(word))).map(|range| &later[range])
        };
        assert_eq!(&later[change.inserted], "è and è");
        assert_eq!(["one", "é", "three"].map(carried), [Some("one"), None, Some("three")]);
    }
}

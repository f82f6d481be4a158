//! Finds a place among things in source order, in a time that does not grow with the text.

/// A few tokens or lines.
const BYTES: u32 = 128;

/// For each block of a text, how many items start before it.
#[derive(Debug)]
pub struct Blocks(Box<[u32]>);

impl Blocks {
    /// `start` must not decrease along `items`.
    pub fn new<T>(items: &[T], start: impl Fn(&T) -> u32) -> Blocks {
        let last = items.last().map_or(0, |item| start(item) / BYTES);
        let mut before = vec![0; last as usize + 2];
        for (item, count) in items.iter().zip(1..) {
            before[(start(item) / BYTES) as usize + 1] = count;
        }
        for block in 1..before.len() {
            before[block] = before[block].max(before[block - 1]);
        }
        Blocks(before.into())
    }

    /// How many of the items that it was made from start before `offset`.
    pub fn count_before<T>(&self, items: &[T], start: impl Fn(&T) -> u32, offset: u32) -> usize {
        let Some(&[first, end, ..]) = self.0.get((offset / BYTES) as usize..) else {
            return items.len();
        };
        let within = &items[first as usize..end as usize];
        first as usize + within.partition_point(|item| start(item) < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_as_a_search_of_everything_would() {
        for starts in [&[][..], &[0], &[0, 0, 127, 128, 129, 900, 1024], &[640]] {
            let blocks = Blocks::new(starts, |it| *it);
            for offset in (0..1300).chain([u32::MAX]) {
                let expected = starts.partition_point(|it| *it < offset);
                assert_eq!(blocks.count_before(starts, |it| *it, offset), expected, "{offset}");
            }
        }
    }
}

//! The reader of an iterator.

use std::iter::Fuse;

use crate::{ChunkContext, Error, Reader, Result, class};

/// A reader of `items`.
///
/// **Its position is a count.** A restart takes a new iterator and drops as many items as were
/// committed. So each record lands exactly once only if every run gets the same items in the same
/// order, and nothing checks more than that there are enough. For input that may change, write a
/// [`Reader`] whose position is a key.
///
/// The iterator may run ahead of the commit, on another thread.
///
/// ```
/// # use chunkwise_core::{Step, adapter};
/// let step = Step::chunk("squares", 100)
///     .reader(|scope| Ok(adapter::iter(1..=scope.param::<i64>("last")?)))
///     .map(|number| number * number)
///     .writer(adapter::writer(|squares: &[i64], _| Ok(println!("{squares:?}"))));
/// ```
pub fn iter<I>(items: I) -> impl Reader<Item = I::Item, Position = u64>
where
    I: IntoIterator<IntoIter: Send + 'static, Item: Send + 'static>,
{
    Counted { items: items.into_iter().fuse(), taken: 0 }
}

struct Counted<I> {
    items: Fuse<I>,
    taken: u64,
}

impl<I: Iterator<Item: Send + 'static> + Send + 'static> Reader for Counted<I> {
    type Item = I::Item;
    type Position = u64;

    fn open(&mut self, from: Option<u64>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let committed = from.unwrap_or(0);
        if committed < self.taken {
            return Err(Error::config("an iterator cannot go back to read a chunk again")
                .with_hint("run the job again, which takes a new iterator"));
        }
        while self.taken < committed {
            if self.read(cx)?.is_none() {
                let message = format!(
                    "the iterator ends after {} items, and {committed} are committed",
                    self.taken
                );
                return Err(Error::new(class::CHANGED_INPUT, message)
                    .with_hint("give it the items that it had, or start a new instance"));
            }
        }
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<I::Item>> {
        Ok(self.items.next().inspect(|_| self.taken += 1))
    }

    fn position(&self) -> u64 {
        self.taken
    }

    fn has_effects(&self) -> bool {
        false
    }
}

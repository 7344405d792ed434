//! Components that are closures.

use crate::{ChunkContext, NoRestart, Processor, Reader, Result, Writer};

/// A closure as a component. See [`reader`], [`processor`] and [`writer`].
#[derive(Clone)]
pub struct FromFn<F>(F);

crate::opaque_debug!(FromFn<F>);

/// A reader that calls `read` until that gives `None`.
///
/// It has no position, so once a chunk is committed its step cannot restart.
///
/// ```
/// # use chunkwise_core::{Step, adapter};
/// let lines = Step::chunk("lines", 100)
///     .reader(|_| Ok(adapter::reader(|_| Ok(std::io::stdin().lines().next().transpose()?))));
/// ```
pub fn reader<T, F>(read: F) -> FromFn<F>
where
    F: FnMut(&mut ChunkContext<'_>) -> Result<Option<T>> + Send + 'static,
{
    FromFn(read)
}

/// A processor that calls `process` inside the chunk's transaction. `None` filters the item.
///
/// ```
/// # use chunkwise_core::{Value, adapter};
/// let known_only = adapter::processor(|id: &i64, cx| {
///     let found = cx.transaction()?.query("SELECT 1 FROM customers WHERE id = ?", &[(*id).into()])?;
///     Ok((!found.is_empty()).then_some(*id))
/// });
/// ```
pub fn processor<I, O, F>(process: F) -> FromFn<F>
where
    F: FnMut(&I, &mut ChunkContext<'_>) -> Result<Option<O>> + Send + 'static,
{
    FromFn(process)
}

/// A writer that calls `write` with a chunk's items.
///
/// What it does through the context happens exactly once, and anything else at least once. If it
/// runs SQL, name the database with [`Step::connection`](crate::Step::connection).
///
/// ```
/// # use chunkwise_core::adapter;
/// let delete = adapter::writer(|ids: &[i64], cx| {
///     for (index, id) in ids.iter().enumerate() {
///         let deleted = cx.transaction()?.execute("DELETE FROM carts WHERE id = ?", &[(*id).into()]);
///         deleted.map_err(|error| error.for_item(index))?;
///     }
///     Ok(())
/// });
/// ```
pub fn writer<T, F>(write: F) -> FromFn<F>
where
    F: FnMut(&[T], &mut ChunkContext<'_>) -> Result<()> + Send + 'static,
{
    FromFn(write)
}

impl<T: Send + 'static, F> Reader for FromFn<F>
where
    F: FnMut(&mut ChunkContext<'_>) -> Result<Option<T>> + Send + 'static,
{
    type Item = T;
    type Position = NoRestart;

    fn open(&mut self, _: Option<NoRestart>, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<T>> {
        (self.0)(cx)
    }

    fn position(&self) -> NoRestart {
        NoRestart
    }
}

impl<I, O: Send + 'static, F> Processor<I> for FromFn<F>
where
    F: FnMut(&I, &mut ChunkContext<'_>) -> Result<Option<O>> + Send + 'static,
{
    type Output = O;

    fn process(&mut self, item: &I, cx: &mut ChunkContext<'_>) -> Result<Option<O>> {
        (self.0)(item, cx)
    }
}

impl<T, F> Writer<T> for FromFn<F>
where
    F: FnMut(&[T], &mut ChunkContext<'_>) -> Result<()> + Send + 'static,
{
    fn write(&mut self, items: &[T], cx: &mut ChunkContext<'_>) -> Result<()> {
        (self.0)(items, cx)
    }
}

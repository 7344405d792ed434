//! The suite for readers.

use std::fmt::Debug;

use chunkwise_core::{ChunkContext, Reader, SavedState, Scope};

/// Checks that a reader can be stopped after any item, and that a new one then reads exactly the rest.
///
/// Each call of `build` gives a new reader of the same input, which holds the items `expected`.
/// Positions pass through [`SavedState`], as they do in a checkpoint, and the step context goes
/// with them. The suite also checks that a resumed reader's own position is good, that the schema
/// stays the same, and that the end stays the end. Readers get no transaction.
///
/// It reads the input once for each item, so keep that to some hundred items.
///
/// # Panics
///
/// If the reader fails, or breaks one of these rules.
pub fn reader<R>(mut build: impl FnMut() -> R, expected: &[R::Item])
where
    R: Reader<Item: PartialEq + Debug>,
{
    let mut first = Reading::open(build(), None, "on a first run".into());
    let schema = first.reader.schema();
    let mut stops = vec![first.stop()];
    for index in 0..expected.len() {
        first.expect_item(expected, index);
        stops.push(first.stop());
    }
    first.expect_end();
    let end = first.stop();
    drop(first);

    for (done, stop) in stops.iter().enumerate() {
        let mut resumed = Reading::open(build(), Some(stop), format!("resumed after {done} items"));
        assert_eq!(resumed.reader.schema(), schema, "{}: the schema has changed", resumed.case);
        (done..expected.len()).for_each(|index| resumed.expect_item(expected, index));
        resumed.expect_end();
    }

    let mut stop = stops.swap_remove(0);
    for index in 0..expected.len() {
        let case = "resumed twice before each item";
        stop = Reading::open(build(), Some(&stop), case.into()).stop();
        let mut resumed = Reading::open(build(), Some(&stop), case.into());
        resumed.expect_item(expected, index);
        stop = resumed.stop();
    }
    Reading::open(build(), Some(&stop), "resumed behind the last item".into()).expect_end();
    Reading::open(build(), Some(&end), "resumed after it had reported the end".into()).expect_end();
}

/// What a checkpoint keeps of a reader.
struct Stop {
    position: SavedState,
    scope: Scope,
}

struct Reading<R> {
    reader: R,
    scope: Scope,
    case: String,
}

impl<R: Reader<Item: PartialEq + Debug>> Reading<R> {
    fn open(mut reader: R, from: Option<&Stop>, case: String) -> Self {
        let mut scope = from.map(|stop| stop.scope.clone()).unwrap_or_default();
        let position = from.map(|stop| stop.position.restore()).transpose();
        position
            .and_then(|position| reader.open(position, &mut ChunkContext::detached(&mut scope)))
            .unwrap_or_else(|error| panic!("{case}: the reader does not open: {error}"));
        Self { reader, scope, case }
    }

    fn stop(&self) -> Stop {
        let position = SavedState::of(&self.reader.position());
        let position = position.unwrap_or_else(|error| panic!("{}: {error}", self.case));
        Stop { position, scope: self.scope.clone() }
    }

    fn read(&mut self) -> Option<R::Item> {
        let item = self.reader.read(&mut ChunkContext::detached(&mut self.scope));
        item.unwrap_or_else(|error| panic!("{}: reading fails: {error}", self.case))
    }

    fn expect_item(&mut self, expected: &[R::Item], index: usize) {
        let item = self.read();
        assert_eq!(item.as_ref(), expected.get(index), "{}: item {index} is wrong", self.case);
    }

    fn expect_end(&mut self) {
        assert_eq!(self.read(), None, "{}: an item follows the last one", self.case);
        assert_eq!(self.read(), None, "{}: an item follows the end", self.case);
    }
}

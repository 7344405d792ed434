//! A record whose columns are known only when the job runs.

use chunkwise_core::Value;

/// One value for each column of a [`Schema`](chunkwise_core::Schema), in its order.
///
/// A row does not carry its schema. Each component is told that once, when it opens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(pub Vec<Value>);

impl FromIterator<Value> for Row {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

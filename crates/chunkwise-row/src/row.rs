//! A record whose columns are known only when the job runs.

use std::sync::Arc;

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

impl AsRef<Row> for Row {
    fn as_ref(&self) -> &Row {
        self
    }
}

/// A row that sums up other rows. Its schema has [those of its members](chunkwise_core::Schema::members).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// Its own columns.
    pub row: Row,
    /// Its members, in the order in which they were read.
    pub members: Arc<Vec<Row>>,
}

impl AsRef<Row> for Group {
    fn as_ref(&self) -> &Row {
        &self.row
    }
}

//! The keys that the `queue` and the `outbox` writer share.

use std::num::NonZeroUsize;

use chunkwise_queue::QueueWriter;

use crate::binder::Binder;
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::step::{NewWriter, copies};

/// Which columns go around a message's body, and how long that may be.
pub(in crate::step) struct Envelope {
    id: Option<Late<String>>,
    headers: Vec<Late<String>>,
    key: Option<Late<String>>,
    max_bytes: Option<Late<NonZeroUsize>>,
}

impl Envelope {
    pub fn read(table: &mut Table<'_>) -> Self {
        let id = table.optional("id", Late::read);
        let headers = table.optional("headers", |node| node.any_number(Late::read));
        Self {
            id,
            headers: headers.unwrap_or_default(),
            key: table.optional("key", Late::read),
            max_bytes: table.optional("max-record-bytes", Late::read),
        }
    }

    /// Its problems are reported also if there is no `writer`.
    pub fn bind(
        &self,
        writer: Option<QueueWriter>,
        binder: &mut Binder<'_>,
    ) -> Option<QueueWriter> {
        let [id, key] = [&self.id, &self.key].map(|late| binder.optional(late));
        let (headers, max_bytes) = (binder.list(&self.headers), binder.optional(&self.max_bytes));
        let writer = with(writer?.headers(headers?), id?, QueueWriter::id);
        let writer = with(writer, key?, QueueWriter::key);
        Some(with(writer, max_bytes?, |writer, max| writer.max_record_bytes(max.get())))
    }

    /// With an `id`, the receiver can drop a message that is written twice.
    pub fn only_adds(&self) -> bool {
        self.id.is_none()
    }

    pub fn called(&self, binder: &mut Binder<'_>) -> Vec<String> {
        let columns = self.headers.iter().chain(&self.id).chain(&self.key);
        columns.filter_map(|column| binder.get(column)).collect()
    }
}

/// Copies of `writer`, if its settings go together.
pub(in crate::step) fn validated(
    writer: QueueWriter,
    place: &Place,
    binder: &mut Binder<'_>,
) -> Option<NewWriter> {
    binder.accept(place, writer.validate(None))?;
    let copy = copies(writer);
    Some(Box::new(move |scope| Ok(Box::new(copy(scope)?))))
}

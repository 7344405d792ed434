//! The `queue` reader and writer.

mod envelope;
mod reader;
mod writer;

use chunkwise_queue::{Body, Broker, Findings};
use chunkwise_sql::Reach;

pub(super) use self::envelope::{Envelope, validated};
pub(super) use self::reader::reader;
pub(super) use self::writer::writer;
use crate::binder::{Binder, no_problems};
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::Late;

const BODIES: &[(&str, Body)] =
    &[("json", Body::Json), ("text", Body::Text), ("map", Body::Map), ("plain", Body::Plain)];

fn body(table: &mut Table<'_>) -> Body {
    table.optional("body", |node| node.choice("body kind", BODIES)).unwrap_or_default()
}

/// A queue, and where it is.
struct Address {
    connection: Connection,
    queue: Late<String>,
    place: Place,
}

impl Address {
    fn read(table: &mut Table<'_>) -> Option<Self> {
        let (connection, queue) =
            (table.required("connection", Connection::read), table.required("queue", Late::read));
        Some(Self { connection: connection?, queue: queue?, place: table.node.place() })
    }

    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<(Broker, String)> {
        let (endpoint, queue) =
            (self.connection.endpoint(binder, connections), binder.stored(&self.queue));
        Some((endpoint?.broker(), queue?))
    }

    /// Reports what `check` finds, if the broker may be asked.
    fn inquire(&self, binder: &mut Binder<'_>, check: impl FnOnce() -> Findings) {
        // It may be a table, which an earlier step creates.
        let Some(reach) = binder.get(&self.queue).map(|queue| Reach::of_table(&queue, false))
        else {
            return;
        };
        let mut notes = Vec::new();
        binder.inquire(&self.place, &reach, |_| {
            let found = check();
            notes = found.notes;
            no_problems(found.problems)
        });
        notes.into_iter().for_each(|note| binder.note(note));
    }
}

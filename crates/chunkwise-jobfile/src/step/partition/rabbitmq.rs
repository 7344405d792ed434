//! `workers.type = "rabbitmq"`: long-lived workers that wait on a queue.

use std::sync::Arc;
use std::time::Duration;

use chunkwise_queue::TicketQueue;
use chunkwise_sql::Reach;

use super::workers::{DispatcherPlan, NewDispatcher};
use crate::binder::{Binder, no_problems};
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::Late;
use crate::template::Namespace;

struct RabbitMqPlan {
    connection: Connection,
    queue: Option<Late<String>>,
    /// What starts a worker.
    command: String,
    place: Place,
}

pub(super) fn read(table: &mut Table<'_>) -> Option<Box<dyn DispatcherPlan>> {
    let connection = table.required("connection", Connection::read);
    // A worker must know it before any job runs.
    let queue =
        table.optional("queue", |node| Late::read_from(node, &[Namespace::Env, Namespace::Params]));
    let command = format!("chunkwise worker {}", table.node.reading.chain.first().display());
    Some(Box::new(RabbitMqPlan {
        connection: connection?,
        queue,
        command,
        place: table.node.place(),
    }))
}

impl DispatcherPlan for RabbitMqPlan {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewDispatcher> {
        let (queue, command) = (self.queue(binder, connections)?, self.command.clone());
        Some(Arc::new(move |_| Ok(Box::new(queue.dispatcher(&command)))))
    }

    fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        let Some(queue) = self.queue(binder, connections) else { return };
        let notes = binder.inquire(&self.place, &Reach::of(&[]), |_| {
            let found = queue.check();
            no_problems(found.problems).map(|()| found.notes)
        });
        notes.into_iter().flatten().for_each(|note| binder.note(note));
    }

    fn queue(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<TicketQueue> {
        let endpoint = self.connection.endpoint(binder, connections);
        let name = binder.if_any(&self.queue, |queue, binder| binder.stored(queue))?;
        let name = name.unwrap_or_else(|| format!("chunkwise.workers.{}", binder.job));
        binder.accept(&self.place, endpoint?.broker().tickets(&name))
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(60)
    }
}

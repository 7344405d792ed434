//! Writes a queue: in the step's transaction if the broker decides, or else in one just before it.

use std::sync::Arc;

use chunkwise_core::{ChunkContext, Result};

use super::connection::Connection;
use super::session::BrokerSession;
use super::{Amqp10, message, settings};
use crate::seam::{Enlister, Message, Publisher, Sink};

pub(super) fn open(broker: &Amqp10, queue: &str, cx: &mut ChunkContext<'_>) -> Result<Sink> {
    let mut publisher =
        QueuePublisher { broker: broker.clone(), queue: queue.into(), connection: None };
    publisher.reconnect()?;
    Ok(match BrokerSession::decides(broker, cx)? {
        true => Sink::Joined(Box::new(QueueEnlister(publisher.queue))),
        false => Sink::Apart(Box::new(publisher)),
    })
}

struct QueueEnlister(Arc<str>);

impl Enlister for QueueEnlister {
    fn enlist(&mut self, messages: Vec<Message>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let output = messages.into_iter().map(|one| (Arc::clone(&self.0), message::outgoing(one)));
        BrokerSession::of(cx)?.output.extend(output);
        Ok(())
    }
}

struct QueuePublisher {
    broker: Amqp10,
    queue: Arc<str>,
    /// None after a failure.
    connection: Option<Connection>,
}

impl QueuePublisher {
    fn take_connection(&mut self) -> Result<Connection> {
        if let Some(sound) = self.connection.take().filter(|connection| !connection.is_closed()) {
            return Ok(sound);
        }
        let mut connection = Connection::open(&self.broker.address)?;
        settings::of_sink(&self.broker, &mut connection, &self.queue)?.refuse_problems()?;
        connection.attach(&self.queue)?;
        Ok(connection)
    }
}

impl Publisher for QueuePublisher {
    fn publish(&mut self, messages: &[Message]) -> Result<()> {
        let mut connection = self.take_connection()?;
        let sent = messages.iter().map(|one| (&*self.queue, message::outgoing(one.clone())));
        connection.transact(Vec::new(), sent.collect())?;
        self.connection = Some(connection);
        Ok(())
    }

    fn reconnect(&mut self) -> Result<()> {
        self.connection = Some(self.take_connection()?);
        Ok(())
    }
}

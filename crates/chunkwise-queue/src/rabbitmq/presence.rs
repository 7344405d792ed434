//! Shows whether an earlier run of the step is still connected, and so may hold messages.
//!
//! A queue's count leaves those out, and AMQP does not say who its consumers are. So each run also
//! consumes from an empty queue that is named after the step, and that goes with the last of them.

use chunkwise_core::protocol::DedupKey;
use chunkwise_core::spring::job_key;
use chunkwise_core::{Result, Scope};
use lapin::options::{BasicConsumeOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, Consumer};

use super::link::{ACCESS_REFUSED, Link, NOT_FOUND, code, failure, lost};

pub(super) struct Presence {
    channel: Channel,
    consumer: Consumer,
}

impl Presence {
    /// `None` if the user may not have that queue.
    pub fn announce(link: &Link, queue: &str, scope: &Scope) -> Result<Option<Self>> {
        let instance = job_key(scope.parameters());
        let step = DedupKey::of([queue, scope.job_name(), &instance, scope.step_name()]);
        let name = ShortString::from(format!("chunkwise.{step}"));
        // The queue may go, with its last consumer, between the two requests.
        for _ in 0..3 {
            match link.attempt(Self::join(link.spare_channel()?, name.clone())) {
                Ok(presence) => return Ok(Some(presence)),
                Err(error) if code(&error) == Some(NOT_FOUND) => {}
                Err(error) if code(&error) == Some(ACCESS_REFUSED) => return Ok(None),
                Err(error) => return Err(failure(&error)),
            }
        }
        Err(lost())
    }

    async fn join(channel: Channel, name: ShortString) -> lapin::Result<Self> {
        let options =
            QueueDeclareOptions { durable: true, auto_delete: true, ..Default::default() };
        let mut arguments = FieldTable::default();
        arguments.insert("x-queue-type".into(), AMQPValue::LongString("classic".into()));
        channel.queue_declare(name.clone(), options, arguments).await?;
        let (options, arguments) = (BasicConsumeOptions::default(), FieldTable::default());
        let consumer = channel.basic_consume(name, "".into(), options, arguments).await?;
        Ok(Self { channel, consumer })
    }

    pub fn has_company(&self, link: &Link) -> Result<bool> {
        Ok(link.look_at(&self.channel, &self.consumer.queue())?.consumer_count() > 1)
    }
}

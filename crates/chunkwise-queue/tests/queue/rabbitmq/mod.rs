mod connections;
mod consuming;
mod publishing;
mod tickets;

use chunkwise_core::JobExecution;
use chunkwise_queue::Broker;
use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable};
use test_servers::RabbitMq;

use crate::suite::{Fixture, Message, suite};

suite!(Some(Rabbit::plain()));

/// The shared node, under this URL.
struct Rabbit(String);

impl Rabbit {
    fn plain() -> Self {
        Self(node().url())
    }
}

fn node() -> &'static RabbitMq {
    RabbitMq::shared()
}

impl Fixture for Rabbit {
    fn broker(&self) -> Broker {
        Broker::parse(&self.0).unwrap().relative_to(node().folder())
    }

    fn queue(&self) -> String {
        node().queue()
    }

    fn publish(&self, queue: &str, messages: &[Message]) {
        let properties = |Message { id, headers, .. }: &Message| {
            let headers = table(headers.iter().map(|(name, value)| (name.as_str(), text(value))));
            let properties = BasicProperties::default().with_headers(headers);
            id.iter()
                .fold(properties, |properties, id| properties.with_message_id(id.as_str().into()))
        };
        node().publish_with(
            queue,
            messages.iter().map(|message| (properties(message), &message.body)),
        );
    }

    fn drain(&self, queue: &str) -> Vec<Message> {
        let message = |Delivery { data: body, properties, .. }| {
            assert_eq!(*properties.delivery_mode(), Some(2));
            let headers = properties.headers().iter().flatten();
            let headers = headers.filter_map(|(name, value)| {
                Some((name.to_string(), value.as_long_string()?.to_string()))
            });
            Message {
                id: properties.message_id().as_ref().map(ToString::to_string),
                headers: headers.collect(),
                body,
            }
        };
        node().drain(queue).into_iter().map(message).collect()
    }
}

fn table<'a>(fields: impl IntoIterator<Item = (&'a str, AMQPValue)>) -> FieldTable {
    let mut table = FieldTable::default();
    fields.into_iter().for_each(|(name, value)| _ = table.insert(name.into(), value));
    table
}

fn text(text: &str) -> AMQPValue {
    AMQPValue::LongString(text.into())
}

#[track_caller]
fn assert_fails(execution: &JobExecution, class: &str, words: &str) {
    let error = execution.failures().next().expect("a failure");
    assert!(error.is(class) && error.to_string().contains(words), "{}: {error}", error.class());
}

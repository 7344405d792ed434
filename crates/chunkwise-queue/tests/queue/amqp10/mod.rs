mod deciding;
mod messages;
mod settings;

use chunkwise_core::JobExecution;
use chunkwise_queue::Broker;
use test_servers::{Artemis, JmsKind, JmsMessage, has_java};

use crate::suite::{Fixture, Message, suite};

suite!(Jms::plain());

/// The shared broker.
struct Jms {
    url: String,
    /// What its queues' names begin with, which chooses their settings.
    prefix: &'static str,
}

impl Jms {
    fn plain() -> Option<Self> {
        has_java().then(|| Self { url: artemis().url(), prefix: "plain" })
    }

    fn with(&self, option: &str) -> Self {
        Self { url: format!("{}?{option}", self.url), ..*self }
    }

    fn with_queues(&self, prefix: &'static str) -> Self {
        Self { url: self.url.clone(), prefix }
    }

    /// As a user who cannot see the broker's settings.
    fn as_clerk(&self) -> Self {
        Self { url: self.url.replace("admin", "clerk"), ..*self }
    }
}

fn artemis() -> &'static Artemis {
    Artemis::shared()
}

impl Fixture for Jms {
    fn broker(&self) -> Broker {
        Broker::parse(&self.url).unwrap()
    }

    fn queue(&self) -> String {
        artemis().queue(self.prefix)
    }

    fn publish(&self, queue: &str, messages: &[Message]) {
        let for_jms = |Message { id, headers, body }: Message| JmsMessage {
            kind: if body.is_ascii() { JmsKind::Text } else { JmsKind::Bytes },
            id: id.unwrap_or_default(),
            body,
            properties: headers
                .into_iter()
                .map(|(name, text)| [name, "String".into(), text])
                .collect(),
        };
        let sent = messages.iter().cloned().map(for_jms);
        match messages.iter().any(|message| message.id.is_some()) {
            true => artemis().send_over_amqp(queue, sent),
            false => artemis().send(queue, sent),
        }
    }

    fn drain(&self, queue: &str) -> Vec<Message> {
        let message = |message: JmsMessage| {
            // Artemis's client has ids of its own, and shows the sender's in a property.
            let id = message.property("NATIVE_MESSAGE_ID").map(|(_, id)| id);
            let id = id.map(|id| id.trim_start_matches("ID:AMQP_NO_PREFIX:").to_owned());
            let texts = message.properties.into_iter().filter(|[_, class, _]| class == "String");
            Message {
                id,
                headers: texts.map(|[name, _, text]| (name, text)).collect(),
                body: message.body,
            }
        };
        artemis().take(queue).into_iter().map(message).collect()
    }
}

#[track_caller]
fn assert_fails(execution: &JobExecution, class: &str, words: &str) {
    let error = execution.failures().next().expect("a failure");
    assert!(error.is(class) && error.to_string().contains(words), "{}: {error}", error.class());
}

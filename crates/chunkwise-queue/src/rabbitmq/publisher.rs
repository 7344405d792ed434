//! Sends persistent messages, and waits until the broker has confirmed each.

use chunkwise_core::{Error, Result};
use futures_util::future::join_all;
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions, ExchangeDeclareOptions};
use lapin::types::{FieldTable, ShortString};
use lapin::{Confirmation, ExchangeKind, PublisherConfirm};

use super::link::{Link, failure, short};
use super::{RabbitMq, properties};
use crate::seam::{Destination, Message, Publisher};

/// How many messages are handed to the socket's thread at once.
const BURST: usize = 256;

pub(super) struct Confirming {
    broker: RabbitMq,
    route: Route,
    /// After a failure there is none, so that no late answer is taken for another message's.
    link: Option<Link>,
}

pub(super) struct Route {
    exchange: ShortString,
    pub key: ShortString,
}

impl Route {
    pub fn new(destination: &Destination) -> Result<Self> {
        let exchange = short("the exchange's name", destination.exchange.as_deref().unwrap_or(""))?;
        Ok(Self { exchange, key: short("the queue's name", &destination.queue)? })
    }

    /// Whether its key is the name of a queue.
    pub fn is_direct(&self) -> bool {
        self.exchange.is_empty()
    }

    /// Fails if its queue or exchange is missing.
    pub fn require(&self, link: &Link) -> Result<()> {
        if self.is_direct() {
            return link.look_at(&link.channel, &self.key).map(drop);
        }
        let passive = ExchangeDeclareOptions { passive: true, ..ExchangeDeclareOptions::default() };
        let (name, any) = (self.exchange.clone(), ExchangeKind::Direct);
        link.ask(link.channel.exchange_declare(name, any, passive, FieldTable::default()))
    }

    fn judge(&self, confirmation: &Confirmation) -> Result<()> {
        let Self { exchange, key } = self;
        match confirmation {
            Confirmation::Ack(None) => Ok(()),
            Confirmation::Ack(Some(_)) if self.is_direct() => {
                Err(Error::config(format!("the queue `{key}` is gone")))
            }
            Confirmation::Ack(Some(_)) => Err(Error::config(format!(
                "the exchange `{exchange}` has no queue for the key `{key}`"
            ))
            .with_hint("bind a queue to it")),
            Confirmation::Nack(_) | Confirmation::NotRequested => Err(Error::new(
                "transient.refused",
                format!("the broker has refused a message for `{key}`"),
            )
            .with_hint("the queue may be full")),
        }
    }
}

impl Confirming {
    pub fn start(broker: &RabbitMq, destination: &Destination) -> Result<Self> {
        let mut publisher =
            Self { broker: broker.clone(), route: Route::new(destination)?, link: None };
        publisher.reconnect().map(|()| publisher)
    }

    fn take_link(&mut self) -> Result<Link> {
        if let Some(link) = self.link.take().filter(Link::is_sound) {
            return Ok(link);
        }
        let link = Link::open(&self.broker)?;
        self.route.require(&link)?;
        link.ask(link.channel.confirm_select(ConfirmSelectOptions::default()))?;
        Ok(link)
    }

    fn send(&self, link: &Link, messages: &[Message]) -> Result<()> {
        let (Route { exchange, key }, mut confirms) = (&self.route, Vec::new());
        let mandatory = BasicPublishOptions { mandatory: true, ..BasicPublishOptions::default() };
        for burst in messages.chunks(BURST) {
            let requests = burst.iter().map(|message| {
                let (exchange, key, properties) =
                    (exchange.clone(), key.clone(), properties::of(message)?);
                Ok(link.channel.basic_publish(exchange, key, mandatory, &message.body, properties))
            });
            // Each takes its place on the wire when it is first polled, which is in this order.
            let requests = join_all(requests.collect::<Result<Vec<_>>>()?);
            confirms.extend(link.ask(async { Ok(requests.await) })?);
            if !link.is_sound() {
                break;
            }
        }
        let is_whole = confirms.len() == messages.len();
        // In order, since the first error is the cause of those behind it.
        let confirmed = |confirm: lapin::Result<PublisherConfirm>| {
            self.route.judge(&link.ask(confirm.map_err(|error| failure(&error))?)?)
        };
        confirms.into_iter().try_for_each(confirmed)?;
        if is_whole { Ok(()) } else { Err(super::link::lost()) }
    }
}

impl Publisher for Confirming {
    fn admit(&self, message: &Message) -> Result<()> {
        properties::of(message).map(drop)
    }

    fn publish(&mut self, messages: &[Message]) -> Result<()> {
        let link = self.take_link()?;
        self.send(&link, messages).map_err(|error| match link.is_blocked() {
            true => {
                error.with_hint("it blocks publishers, since it is short of memory or disk space")
            }
            false => error,
        })?;
        self.link = Some(link);
        Ok(())
    }

    fn reconnect(&mut self) -> Result<()> {
        self.link = Some(self.take_link()?);
        Ok(())
    }
}

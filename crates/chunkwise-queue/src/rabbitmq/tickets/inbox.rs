//! One queue, as one thread of a worker has it. It is a consumer only while that thread is idle.

use std::time::{Duration, Instant};

use chunkwise_core::partition::Ticket;
use chunkwise_core::{Error, Result};
use futures_util::StreamExt;
use lapin::options::{BasicAckOptions, BasicCancelOptions, BasicGetOptions};
use lapin::{Channel, Consumer, ErrorKind};

use super::{Complaint, TicketQueue};
use crate::rabbitmq::consumer::{or_cancelled, subscribe};
use crate::rabbitmq::link::{Link, SUCCESS, failure, lost};

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// No ticket is longer.
const MAX_BYTES: usize = 4 << 10;

pub(super) struct Inbox<'a> {
    queue: &'a TicketQueue,
    /// First, so that it is closed in good order before the rest is dropped.
    link: Option<Link>,
    subscription: Option<Subscription>,
    failed_at: Option<Instant>,
    /// Whether a message that cannot even be parsed has ended the connection, and would end each new one.
    is_jammed: bool,
    complaint: Complaint,
}

struct Subscription {
    channel: Channel,
    deliveries: Consumer,
    /// The delivery that was a ticket. While it is unacknowledged, no other comes.
    taken: Option<u64>,
}

impl<'a> Inbox<'a> {
    pub fn new(queue: &'a TicketQueue) -> Self {
        let complaint = Complaint::default();
        Self { queue, link: None, subscription: None, failed_at: None, is_jammed: false, complaint }
    }

    /// Waits for `patience`, also while the broker is away. Call [`leave`](Self::leave) behind a ticket.
    pub fn receive(&mut self, patience: Duration) -> Option<Ticket> {
        if self.failed_at.is_some_and(|failed| failed.elapsed() < RECONNECT_PAUSE) {
            std::thread::sleep(patience);
            return None;
        }
        self.next(patience).unwrap_or_else(|error| {
            (self.link, self.subscription, self.failed_at) = (None, None, Some(Instant::now()));
            self.complaint.make("connecting again", self.queue.placed(error));
            None
        })
    }

    /// Acknowledges the ticket if it has given one, and leaves all others to idle workers.
    pub fn leave(&mut self) {
        let (Some(link), Some(Subscription { channel, deliveries, taken })) =
            (&self.link, self.subscription.take())
        else {
            return;
        };
        let left = link.ask(async {
            channel.basic_cancel(deliveries.tag(), BasicCancelOptions::default()).await?;
            if let Some(tag) = taken {
                channel.basic_ack(tag, BasicAckOptions::default()).await?;
            }
            channel.close(SUCCESS, "".into()).await
        });
        if let Err(error) = left {
            tracing::debug!("the broker may deliver a ticket twice: {error}");
            self.link = None;
        }
    }

    fn next(&mut self, patience: Duration) -> Result<Option<Ticket>> {
        if self.subscription.is_none() {
            self.listen()?;
        }
        let (link, subscription) =
            self.link.as_ref().zip(self.subscription.as_mut()).ok_or_else(lost)?;
        let Some(next) = link.within(patience, subscription.deliveries.next()) else {
            return if link.is_sound() { Ok(None) } else { Err(lost()) };
        };
        let delivery = or_cancelled(next).map_err(|error| {
            self.is_jammed = matches!(error.kind(), ErrorKind::ParsingError(_));
            if self.is_jammed { garbage() } else { failure(&error) }
        })?;
        let text = str::from_utf8(&delivery.data).ok().filter(|text| text.len() <= MAX_BYTES);
        let ticket = text.and_then(|text| text.parse().ok());
        if ticket.is_some() {
            subscription.taken = Some(delivery.delivery_tag);
            self.complaint.settle();
        } else {
            link.ask(
                subscription.channel.basic_ack(delivery.delivery_tag, BasicAckOptions::default()),
            )?;
            self.complaint.make(&self.queue.to_string(), garbage());
        }
        Ok(ticket)
    }

    fn listen(&mut self) -> Result<()> {
        let name = &self.queue.name;
        if std::mem::take(&mut self.is_jammed) {
            // It is back at the head of the queue, and is gone once it is sent. That ends this link too.
            let link = self.queue.open()?;
            _ = link
                .attempt(link.channel.basic_get(name.clone(), BasicGetOptions { no_ack: true }));
        }
        let link = self.link.take().filter(Link::is_sound).map_or_else(|| self.queue.open(), Ok)?;
        let channel = link.spare_channel()?;
        let deliveries = subscribe(&link, &channel, name.clone(), 1)?;
        (self.link, self.subscription) =
            (Some(link), Some(Subscription { channel, deliveries, taken: None }));
        if self.failed_at.take().is_some() {
            tracing::info!("waiting on {} again", self.queue);
            self.complaint.settle();
        }
        Ok(())
    }
}

/// It is not quoted, since it may be anybody's.
fn garbage() -> Error {
    Error::config("a message that is no ticket is dropped")
        .with_hint("use this queue for nothing else")
}

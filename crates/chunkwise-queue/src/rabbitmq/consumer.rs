//! Takes messages, and acknowledges a whole chunk at once.

use std::time::{Duration, Instant};

use chunkwise_core::{ChunkContext, Error, Result, Scope, class};
use futures_util::{FutureExt, StreamExt};
use lapin::Channel;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicCancelOptions, BasicConsumeOptions, BasicQosOptions};
use lapin::types::{FieldTable, ShortString};

use super::link::{Link, PATIENCE, PRECONDITION_FAILED, SUCCESS, code, failure, lost, short};
use super::presence::Presence;
use super::{RabbitMq, inspection, properties};
use crate::seam::{Arrival, Source, Subscription};

/// Small, since nothing is known yet about the size of a message or of a chunk.
const FIRST_WINDOW: u16 = 8;
const WINDOW_BYTES: usize = 64 << 20;
/// More than this is no faster, and is asked for only if a chunk needs it.
const AMPLE_WINDOW: usize = 20_000;

pub(super) struct Consumer {
    /// First, so that it is closed in good order before the rest is dropped.
    link: Link,
    deliveries: lapin::Consumer,
    presence: Option<Presence>,
    wants_headers: bool,
    /// How many messages the broker sends `deliveries` ahead of an acknowledgement.
    window: u16,
    max_window: u16,
    /// Whether `deliveries` has taken over from a narrower subscription, and has had nothing yet.
    is_unproven: bool,
    /// How much of the window the open chunk has used up.
    used: u16,
    chunk_messages: usize,
    chunk_bytes: usize,
    last_tag: u64,
    /// One that came just as the step was about to end.
    late: Option<lapin::Result<Delivery>>,
    had_company: bool,
    /// Since when an idle step has been kept from ending.
    detained_since: Option<Instant>,
    max_detention: Duration,
}

impl Consumer {
    pub fn start(broker: &RabbitMq, subscription: &Subscription, scope: &Scope) -> Result<Self> {
        let (queue, link) = (short("the queue's name", &subscription.queue)?, Link::open(broker)?);
        inspection::of_source(&link, &queue)?.refuse_problems()?;
        let presence = Presence::announce(&link, &subscription.queue, scope)?;
        if presence.is_none() && !scope.is_first_start() {
            tracing::warn!(
                "{queue}: this user may not declare queues named `chunkwise.*`, so the step may end while an earlier run still holds messages; they stay in the queue"
            );
        }
        let window = broker.prefetch.unwrap_or(FIRST_WINDOW);
        Ok(Self {
            deliveries: subscribe(&link, &link.channel, queue, window)?,
            had_company: presence.as_ref().map_or(Ok(false), |own| own.has_company(&link))?,
            link,
            presence,
            wants_headers: subscription.wants_headers,
            window,
            max_window: broker.prefetch.unwrap_or(u16::MAX),
            is_unproven: false,
            used: 0,
            chunk_messages: 0,
            chunk_bytes: 0,
            last_tag: 0,
            late: None,
            detained_since: None,
            max_detention: PATIENCE + Duration::from_secs(3 * u64::from(broker.heartbeat)),
        })
    }

    /// A window cannot change, so a new subscription takes over. The old one has used up its own, and has
    /// nothing under way. It goes second, or an auto-delete queue would go with it. False if the window is
    /// as wide as it may be.
    fn widen(&mut self) -> Result<bool> {
        let wanted = (8 * self.chunk_messages).min(AMPLE_WINDOW).max(2 * self.chunk_messages);
        let affordable = WINDOW_BYTES / (self.chunk_bytes / self.chunk_messages).max(1);
        let window = u16::try_from(wanted.min(affordable)).unwrap_or(u16::MAX).min(self.max_window);
        if window <= self.window {
            return Ok(false);
        }
        let wider = subscribe(&self.link, &self.link.channel, self.deliveries.queue(), window)?;
        self.link.ask(
            self.link.channel.basic_cancel(self.deliveries.tag(), BasicCancelOptions::default()),
        )?;
        (self.deliveries, self.window, self.used, self.is_unproven) = (wider, window, 0, true);
        Ok(true)
    }

    /// What has come, with no visit to the runtime.
    fn poll(&mut self) -> Option<lapin::Result<Delivery>> {
        self.late.take().or_else(|| self.deliveries.next().now_or_never().map(or_cancelled))
    }

    /// Whether the queue has messages that no consumer holds, none of which has come.
    fn is_stalled(&mut self) -> Result<bool> {
        // The first answer comes behind the acknowledgements, and the second behind any delivery.
        let look = || self.link.look_at(&self.link.channel, &self.deliveries.queue());
        let waiting = look()?.message_count().max(look()?.message_count());
        self.late = self.poll();
        Ok(waiting > 0 && self.late.is_none())
    }

    /// A classic queue with a single active consumer sends nothing to the one that takes over, until
    /// yet another subscribes.
    fn nudge(&self) -> Result<()> {
        let channel = self.link.spare_channel()?;
        let _passing = subscribe(&self.link, &channel, self.deliveries.queue(), 1)?;
        self.link.ask(channel.close(SUCCESS, "".into()))
    }

    /// Why an idle step must wait, if it must.
    fn reason_to_stay(&mut self) -> Result<Option<&'static str>> {
        let has_company =
            self.presence.as_ref().map_or(Ok(false), |own| own.has_company(&self.link))?;
        // Its messages come back a moment after it has gone.
        if std::mem::replace(&mut self.had_company, has_company) || has_company {
            return Ok(Some(
                "an earlier run of this step is still connected, and may hold messages",
            ));
        }
        let has_more = self.is_stalled()? || self.late.is_some();
        Ok(has_more.then_some("the queue has messages, and delivers none"))
    }
}

impl Source for Consumer {
    fn receive(&mut self, patience: Duration, _: &mut ChunkContext<'_>) -> Result<Arrival> {
        if self.used == self.window && !self.widen()? {
            return Ok(Arrival::Pause);
        }
        let next = self
            .poll()
            .or_else(|| self.link.within(patience, self.deliveries.next()).map(or_cancelled));
        let Some(delivery) = next.transpose().map_err(|error| interruption(&error))? else {
            if std::mem::take(&mut self.is_unproven) && self.is_stalled()? {
                self.nudge()?;
            }
            return if self.link.is_sound() { Ok(Arrival::Nothing) } else { Err(lost()) };
        };
        // An acknowledgement covers all tags up to its own, so none may have passed unseen.
        if delivery.delivery_tag != self.last_tag + 1 {
            return Err(Error::new(class::CONNECTION, "a delivery has gone astray"));
        }
        (self.last_tag, self.detained_since, self.is_unproven) =
            (delivery.delivery_tag, None, false);
        self.used += 1;
        self.chunk_messages += 1;
        self.chunk_bytes += delivery.data.len();
        Ok(Arrival::Message(properties::message(delivery, self.wants_headers)?))
    }

    fn acknowledge(&mut self) -> Result<()> {
        if self.chunk_messages > 0 {
            self.link.ask(
                self.link.channel.basic_ack(self.last_tag, BasicAckOptions { multiple: true }),
            )?;
        }
        (self.used, self.chunk_messages, self.chunk_bytes) = (0, 0, 0);
        Ok(())
    }

    fn still_holds(&mut self) -> bool {
        self.link.is_sound()
    }

    fn may_end(&mut self, _: &mut ChunkContext<'_>) -> Result<bool> {
        let Some(reason) = self.reason_to_stay()? else { return Ok(true) };
        if self.detained_since.is_none() && self.had_company {
            tracing::info!("{}: waiting, since {reason}", self.deliveries.queue());
        }
        if self.detained_since.get_or_insert_with(Instant::now).elapsed() > self.max_detention {
            return Err(Error::config(format!(
                "cannot finish `{}`: {reason}",
                self.deliveries.queue()
            ))
            .with_hint("end the queue's other consumer, and run the job again"));
        }
        Ok(false)
    }
}

pub(super) fn subscribe(
    link: &Link,
    channel: &Channel,
    queue: ShortString,
    window: u16,
) -> Result<lapin::Consumer> {
    link.ask(channel.basic_qos(window, BasicQosOptions::default()))?;
    let (options, arguments) = (BasicConsumeOptions::default(), FieldTable::default());
    link.ask(channel.basic_consume(queue, "".into(), options, arguments))
}

pub(super) fn or_cancelled(next: Option<lapin::Result<Delivery>>) -> lapin::Result<Delivery> {
    next.unwrap_or_else(|| {
        Err(std::io::Error::other("the broker has cancelled the consumer").into())
    })
}

fn interruption(error: &lapin::Error) -> Error {
    match code(error) {
        // The broker's `consumer_timeout` has sent the messages back.
        Some(PRECONDITION_FAILED) => Error::new(class::CONNECTION, failure(error).message()),
        _ => failure(error),
    }
}

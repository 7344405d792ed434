//! The settings of a queue that lose messages.
//!
//! AMQP cannot ask for them. But a declaration that differs from the queue is refused, in words that name
//! one setting and its value, so declaring it again and again brings out all of them.

use std::collections::BTreeMap;

use chunkwise_core::{Error, Result};
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::RabbitMq;
use super::link::{ACCESS_REFUSED, Link, PRECONDITION_FAILED, code, failure, refusal, short};
use super::publisher::Route;
use crate::Findings;
use crate::seam::Destination;

/// Those that differ from a plain durable queue's.
type Settings = BTreeMap<String, String>;

pub(super) fn of_source(broker: &RabbitMq, queue: &str) -> Result<Findings> {
    let (name, link) = (short("the queue's name", queue)?, Link::open(broker)?);
    link.look_at(&link.channel, &name)?;
    let (settings, mut findings) = inspect(&link, &name)?;
    let kind = settings.get("x-queue-type").map(String::as_str);
    let limit = settings.get("x-delivery-limit");
    if kind == Some("stream") {
        findings
            .problems
            .push(Error::config(format!("`{queue}` is a stream, which keeps no reader's place")));
    } else if settings.contains_key("x-dead-letter-exchange") {
        // What the broker gives up on is kept.
    } else if let Some(limit) = limit.filter(|limit| !limit.starts_with('-')) {
        let message = format!(
            "the queue `{queue}` has an x-delivery-limit of {limit}, so kills and rollbacks make the broker drop messages"
        );
        findings
            .problems
            .push(Error::config(message).with_hint("give it a dead-letter exchange, or no limit"));
    } else if kind == Some("quorum") && limit.is_none() {
        findings.notes.push(format!(
            "the queue `{queue}` is a quorum queue: from RabbitMQ 4.0 it drops a message after 20 deliveries, unless a policy gives it a dead-letter exchange or a delivery-limit of -1"
        ));
    }
    Ok(findings)
}

pub(super) fn of_sink(broker: &RabbitMq, destination: &Destination) -> Result<Findings> {
    let (route, link) = (Route::new(destination)?, Link::open(broker)?);
    route.require(&link)?;
    Ok(if route.is_direct() { inspect(&link, &route.key)?.1 } else { Findings::default() })
}

/// With notes on what loses messages whoever reads them.
fn inspect(link: &Link, queue: &ShortString) -> Result<(Settings, Findings)> {
    let (settings, is_complete) = settings(link, queue)?;
    let has = |name: &str| settings.contains_key(name);
    let drops = !has("x-dead-letter-exchange");
    let drops_oldest =
        drops && settings.get("x-overflow").is_none_or(|overflow| overflow == "drop-head");
    let losses = [
        (has("durable"), "is not durable, so a restart of the broker loses its messages"),
        (
            has("auto_delete"),
            "is auto-delete, so it goes with its messages when its last consumer does",
        ),
        (has("x-expires"), "has x-expires, so it goes with its messages when it is not used"),
        (
            drops && has("x-message-ttl"),
            "has x-message-ttl, so it drops messages that wait too long",
        ),
        (
            drops_oldest && has("x-max-length"),
            "has x-max-length, so it drops messages when it is full",
        ),
        (
            drops_oldest && has("x-max-length-bytes"),
            "has x-max-length-bytes, so it drops messages when it is full",
        ),
        (!is_complete, "has settings that this user cannot see"),
    ];
    let notes = losses
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, loss)| format!("the queue `{queue}` {loss}"));
    let notes = notes.collect();
    Ok((settings, Findings { notes, ..Findings::default() }))
}

/// And whether they are all.
fn settings(link: &Link, queue: &ShortString) -> Result<(Settings, bool)> {
    let mut options = QueueDeclareOptions { durable: true, ..QueueDeclareOptions::default() };
    let (mut settings, mut arguments) = (Settings::new(), FieldTable::default());
    loop {
        let channel = link.spare_channel()?;
        let error =
            match link.attempt(channel.queue_declare(queue.clone(), options, arguments.clone())) {
                Ok(_) => return Ok((settings, true)),
                Err(error)
                    if matches!(code(&error), Some(PRECONDITION_FAILED | ACCESS_REFUSED)) =>
                {
                    error
                }
                Err(error) => return Err(failure(&error)),
            };
        let difference =
            refusal(&error).and_then(|refusal| difference(refusal.get_message().as_str()));
        let Some((name, value, is_text)) =
            difference.filter(|(name, ..)| !settings.contains_key(*name))
        else {
            return Ok((settings, false));
        };
        let argument = match (value.parse(), value.parse()) {
            (Ok(number), _) if !is_text => AMQPValue::LongLongInt(number),
            (_, Ok(flag)) if !is_text => AMQPValue::Boolean(flag),
            _ => AMQPValue::LongString(value.into()),
        };
        match name {
            "durable" => options.durable = false,
            "auto_delete" => options.auto_delete = true,
            _ => _ = arguments.insert(ShortString::truncated(name), argument),
        }
        settings.insert(name.to_owned(), value.to_owned());
    }
}

/// The name of the setting in a refusal, the queue's value for it, and whether that is text.
fn difference(refusal: &str) -> Option<(&str, &str, bool)> {
    let (name, _) = refusal.split_once("inequivalent arg '")?.1.split_once('\'')?;
    let current = refusal.rsplit_once("but current is ")?.1;
    Some((name, current.split('\'').nth(1)?, current.ends_with("'longstr'")))
}

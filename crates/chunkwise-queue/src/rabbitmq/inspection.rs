//! The settings of a queue that lose messages.
//!
//! AMQP cannot ask for them. But a declaration that differs from the queue is refused, in words that name
//! one setting and its value, so declaring it again and again brings out all of them.

use std::collections::BTreeMap;

use chunkwise_core::{Error, Result};
use lapin::ExchangeKind;
use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::RabbitMq;
use super::link::{ACCESS_REFUSED, Link, NOT_FOUND, PRECONDITION_FAILED, code, failure, refusal};
use super::publisher::Route;
use crate::Findings;
use crate::seam::Destination;

const DEAD_LETTER_EXCHANGE: &str = "x-dead-letter-exchange";
const RESOURCE_LOCKED: u16 = 405;

/// Those that differ from a plain durable queue's.
type Settings = BTreeMap<String, String>;

pub(super) fn of_source(link: &Link, queue: &ShortString) -> Result<Findings> {
    link.look_at(&link.channel, queue)?;
    let (settings, mut findings) = inspect(link, queue)?;
    let kind = settings.get("x-queue-type").map(String::as_str);
    let limit = settings.get("x-delivery-limit");
    let is_limited = limit.map_or(kind == Some("quorum"), |limit| !limit.starts_with('-'));
    match (limit, settings.get(DEAD_LETTER_EXCHANGE)) {
        _ if kind == Some("stream") => findings
            .problems
            .push(Error::config(format!("`{queue}` is a stream, which keeps no reader's place"))),
        _ if !is_limited => {}
        (_, Some(exchange)) => findings.notes.push(format!(
            "the queue `{queue}` gives messages that reach its delivery limit to the exchange `{exchange}`: the step completes without them, and they are lost unless a queue is bound to it"
        )),
        (Some(limit), None) => {
            let message = format!(
                "the queue `{queue}` has an x-delivery-limit of {limit}, so kills and rollbacks make the broker drop messages"
            );
            let hint = "declare it with no limit, or with an x-dead-letter-exchange that exists";
            findings.problems.push(Error::config(message).with_hint(hint));
        }
        (None, None) => findings.notes.push(format!(
            "the queue `{queue}` is a quorum queue: from RabbitMQ 4.0 it drops a message after 20 deliveries, unless a policy gives it a dead-letter exchange or a delivery-limit of -1"
        )),
    }
    Ok(findings)
}

pub(super) fn of_sink(broker: &RabbitMq, destination: &Destination) -> Result<Findings> {
    let (route, link) = (Route::new(destination)?, Link::open(broker)?);
    route.require(&link)?;
    Ok(if route.is_direct() { inspect(&link, &route.key)?.1 } else { Findings::default() })
}

/// With notes on what loses messages whoever reads them. A dead-letter exchange that leads nowhere
/// counts as none.
fn inspect(link: &Link, queue: &ShortString) -> Result<(Settings, Findings)> {
    let (mut settings, is_complete) = settings(link, queue)?;
    let dead_end = dead_end(link, &settings)?;
    if dead_end.is_some() {
        settings.remove(DEAD_LETTER_EXCHANGE);
    }
    let has = |name: &str| settings.contains_key(name);
    let drops = !has(DEAD_LETTER_EXCHANGE);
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
        (dead_end.is_some(), dead_end.as_deref().unwrap_or_default()),
        (!is_complete, "has settings that this user cannot see"),
    ];
    let notes = losses
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, loss)| format!("the queue `{queue}` {loss}"));
    let notes = notes.collect();
    Ok((settings, Findings { notes, ..Findings::default() }))
}

/// Says so if the queue's dead letters go to something that does not exist.
fn dead_end(link: &Link, settings: &Settings) -> Result<Option<String>> {
    let Some(exchange) = settings.get(DEAD_LETTER_EXCHANGE) else { return Ok(None) };
    let (channel, none) = (link.spare_channel()?, FieldTable::default());
    let (kind, name, found) = if !exchange.is_empty() {
        let passive = ExchangeDeclareOptions { passive: true, ..ExchangeDeclareOptions::default() };
        let (name, any) = (ShortString::truncated(exchange), ExchangeKind::Direct);
        ("exchange", exchange, link.attempt(channel.exchange_declare(name, any, passive, none)))
    } else if let Some(queue) = settings.get("x-dead-letter-routing-key") {
        let passive = QueueDeclareOptions { passive: true, ..QueueDeclareOptions::default() };
        let found = channel.queue_declare(ShortString::truncated(queue), passive, none);
        ("queue", queue, link.attempt(found).map(drop))
    } else {
        return Ok(None);
    };
    match found.as_ref().map_err(|error| (code(error), error)) {
        Ok(()) | Err((Some(ACCESS_REFUSED | RESOURCE_LOCKED), _)) => Ok(None),
        Err((Some(NOT_FOUND), _)) => {
            Ok(Some(format!("drops its dead letters, since the {kind} `{name}` does not exist")))
        }
        Err((_, error)) => Err(failure(error)),
    }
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

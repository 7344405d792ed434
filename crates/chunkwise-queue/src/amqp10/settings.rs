//! The settings that would lose messages, as far as Artemis's management shows them.

use std::time::Duration;

use chunkwise_core::{Error, Result};
use fe2o3_amqp::types::primitives::SimpleValue;
use serde::Deserialize;

use super::connection::{Connection, about};
use super::inlet::Inlet;
use super::{Amqp10, message};
use crate::Findings;

/// Another broker takes the request for an ordinary message, and never answers.
const ANSWER: Duration = Duration::from_secs(10);
const DEFAULT_ATTEMPTS: i64 = 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AddressSettings {
    max_delivery_attempts: Option<i64>,
    dead_letter_address: Option<String>,
    auto_create_dead_letter_resources: Option<bool>,
    address_full_message_policy: Option<String>,
    page_full_message_policy: Option<String>,
    default_purge_on_no_consumers: Option<bool>,
    max_expiry_delay: Option<i64>,
}

#[derive(Default)]
pub(super) struct Seen {
    pub findings: Findings,
    /// Whether the queue is known to exist, so that attaching to it does not create it.
    pub exists: bool,
}

/// What is asked of one queue.
struct Inquiry<'a> {
    management: Option<&'a str>,
    on: &'a mut Connection,
    queue: &'a str,
    seen: Seen,
}

pub(super) fn of_source(broker: &Amqp10, on: &mut Connection, queue: &str) -> Result<Seen> {
    let mut inquiry = Inquiry::new(broker, on, queue);
    if let Some(settings) = inquiry.settings()? {
        inquiry.must_exist()?;
        inquiry.delivery_attempts(&settings)?;
    }
    Ok(inquiry.seen)
}

pub(super) fn of_sink(broker: &Amqp10, on: &mut Connection, queue: &str) -> Result<Seen> {
    let mut inquiry = Inquiry::new(broker, on, queue);
    if let Some(settings) = inquiry.settings()? {
        inquiry.must_exist()?;
        inquiry.must_not_drop(&settings);
    }
    Ok(inquiry.seen)
}

/// The broker may create them.
pub(super) fn of_control_queues(broker: &Amqp10, on: &mut Connection) -> Result<Seen> {
    let mut all = Seen::default();
    for queue in [&broker.checkpoints, &broker.rejects()] {
        let mut inquiry = Inquiry::new(broker, on, queue);
        let Some(settings) = inquiry.settings()? else { break };
        inquiry.must_not_drop(&settings);
        if settings.max_expiry_delay.is_some_and(|delay| delay >= 0) {
            inquiry.problem("the broker lets its messages expire", "set `max-expiry-delay` to -1");
        }
        if settings.max_delivery_attempts == Some(1) && *queue == broker.checkpoints {
            let fault = "one kill during a commit would cost the checkpoint";
            inquiry.problem(fault, "set `max-delivery-attempts` to -1");
        }
        all.findings.problems.append(&mut inquiry.seen.findings.problems);
    }
    Ok(all)
}

impl Seen {
    pub fn refuse_problems(self) -> Result<()> {
        self.findings.refuse_problems()
    }
}

impl<'a> Inquiry<'a> {
    fn new(broker: &'a Amqp10, on: &'a mut Connection, queue: &'a str) -> Self {
        Self { management: broker.management.as_deref(), on, queue, seen: Seen::default() }
    }

    /// A queue may be named as `ADDRESS::QUEUE`.
    fn address(&self) -> &'a str {
        self.queue.split_once("::").map_or(self.queue, |(address, _)| address)
    }

    fn settings(&mut self) -> Result<Option<AddressSettings>> {
        let json = self.ask("getAddressSettingsAsJSON", self.address())?;
        let settings = json.and_then(|json| serde_json::from_str(&json).ok());
        if settings.is_none() {
            self.seen.findings.notes.push(format!(
                "the settings of queue `{}` cannot be seen without Artemis's right to `manage`. The \
                 broker may create a misspelt queue, and loses messages if `address-full-policy` is \
                 DROP, or if kills use up `max-delivery-attempts` and there is no dead-letter queue",
                self.queue
            ));
        }
        Ok(settings)
    }

    /// Attaching to it would create it.
    fn must_exist(&mut self) -> Result<()> {
        let Some(bound) = self.ask("listBindingsForAddress", self.address())? else {
            return Ok(());
        };
        let named = self.queue.split_once("::").map_or("", |(_, queue)| queue);
        self.seen.exists = !bound.is_empty() && bound.contains(named);
        if !self.seen.exists {
            self.problem("it does not exist", "create it, or mend its name");
        }
        Ok(())
    }

    fn delivery_attempts(&mut self, settings: &AddressSettings) -> Result<()> {
        let attempts = settings.max_delivery_attempts.unwrap_or(DEFAULT_ATTEMPTS);
        if attempts <= 0 {
            return Ok(());
        }
        let dead = settings.dead_letter_address.as_deref().unwrap_or_default();
        let keeps = !dead.is_empty()
            && (settings.auto_create_dead_letter_resources == Some(true)
                || self.ask("listBindingsForAddress", dead)?.is_none_or(|bound| !bound.is_empty()));
        let when = format!("that {attempts} runs have fetched and not committed");
        if keeps {
            self.seen.findings.notes.push(format!(
                "the broker moves a message of queue `{}` {when} to `{dead}`, unless \
                 `max-delivery-attempts` is -1",
                self.queue
            ));
        } else {
            let hint = "set `max-delivery-attempts` to -1, or give it a dead-letter queue";
            self.problem(&format!("the broker drops a message {when}"), hint);
        }
        Ok(())
    }

    fn must_not_drop(&mut self, settings: &AddressSettings) {
        for (name, policy) in [
            ("address-full-policy", &settings.address_full_message_policy),
            ("page-full-policy", &settings.page_full_message_policy),
        ] {
            if policy.as_deref() == Some("DROP") {
                let fault = "when it is full, the broker confirms messages and drops them";
                self.problem(fault, &format!("set `{name}` to FAIL"));
            }
        }
        if settings.default_purge_on_no_consumers == Some(true) {
            let fault = "the broker drops its messages while it has no consumer";
            self.problem(fault, "turn `default-purge-on-no-consumers` off");
        }
    }

    fn problem(&mut self, fault: &str, hint: &str) {
        self.seen.findings.problems.push(about(self.queue)(Error::config(fault).with_hint(hint)));
    }

    /// The result of one of the broker's operations, unless it is refused.
    fn ask(&mut self, operation: &str, argument: &str) -> Result<Option<String>> {
        let Some(management) = self.management else { return Ok(None) };
        // Artemis refuses with an internal error, so a live connection is what tells a refusal.
        request(self.on, management, operation, argument).or_else(|_| self.on.ping().map(|()| None))
    }
}

fn request(
    on: &mut Connection,
    management: &str,
    operation: &str,
    argument: &str,
) -> Result<Option<String>> {
    on.attach(management)?;
    let (mut replies, reply_to) = Inlet::temporary(on)?;
    replies.ask_for(&on.io, 1)?;
    let headers = [("_AMQ_ResourceName", "broker"), ("_AMQ_OperationName", operation)];
    let arguments = serde_json::json!([argument]).to_string();
    let sent = on.send(management, message::passing(headers, Some(reply_to), arguments));
    let reply = sent.and_then(|()| replies.next(&on.io, ANSWER));
    replies.close(&on.io)?;
    let reply = reply?.and_then(|reply| reply.message.ok()).filter(|reply| {
        message::header(reply, "_AMQ_OperationSucceeded") == Some(&SimpleValue::Bool(true))
    });
    let results = reply.and_then(|reply| serde_json::from_slice(&message::body(&reply).ok()?).ok());
    Ok(results.map(|[result]: [String; 1]| result))
}

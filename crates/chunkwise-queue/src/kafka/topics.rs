//! What a topic's settings mean for its records, and the topic that holds checkpoints.

use std::collections::HashMap;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use chunkwise_core::{Error, Result, class};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};

use super::Kafka;
use super::consumer::{Consumer, MOMENT};

/// Room for a reject with a record of 16 MiB and its mended text.
const LARGEST_REJECT: &str = "50331648";
/// Only closed segments are compacted, and every step reads the whole topic.
const SEGMENT: [(&str, &str); 2] = [("segment.bytes", "67108864"), ("segment.ms", "3600000")];

/// Empty if the user may not see them.
pub(super) struct Settings(HashMap<String, String>);

impl Settings {
    pub fn of(kafka: &Kafka, topic: &str) -> Result<Self> {
        let admin = Admin::new(kafka)?;
        let topics = [ResourceSpecifier::Topic(topic)];
        let asked = admin.client.describe_configs(&topics, &admin.options);
        let entries = admin.wait(asked)?.into_iter().flatten().flat_map(|topic| topic.entries);
        Ok(Self(entries.filter_map(|entry| Some((entry.name, entry.value?))).collect()))
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.0.get(name)?.parse().ok()
    }

    fn cleans_by(&self, policy: &str) -> bool {
        self.0.get("cleanup.policy").is_some_and(|policies| policies.contains(policy))
    }

    pub fn largest_batch(&self) -> Option<usize> {
        self.number("max.message.bytes")?.try_into().ok()
    }

    pub fn is_compacted(&self) -> bool {
        self.cleans_by("compact")
    }

    /// The setting by which records expire, if any does.
    fn expiry(&self) -> Option<String> {
        let mut limits = ["retention.ms", "retention.bytes"].into_iter();
        let limit = limits.find_map(|name| Some((name, self.number(name).filter(|n| *n >= 0)?)));
        limit.filter(|_| self.cleans_by("delete")).map(|(name, limit)| format!("{name}={limit}"))
    }

    fn elects_laggards(&self) -> bool {
        self.0.get("unclean.leader.election.enable").is_some_and(|value| value == "true")
    }

    /// How a topic with these settings and `replicas` can lose a record before it is read.
    pub fn risks(&self, replicas: &[usize]) -> Vec<String> {
        let is_single = replicas.contains(&1);
        let risks = [
            (self.0.is_empty(), "hides its settings from this user, who lacks DescribeConfigs"),
            (
                is_single,
                "has one replica, and loses its newest records if that machine loses power",
            ),
            (
                !is_single && self.number("min.insync.replicas") == Some(1),
                "has min.insync.replicas=1, and may confirm records that only one broker has",
            ),
            (
                self.elects_laggards(),
                "has unclean.leader.election.enable=true, and loses records if a replica that is behind becomes leader",
            ),
            (self.is_compacted(), "is compacted, and keeps only the last record of each key"),
        ];
        let risks =
            risks.into_iter().filter(|(applies, _)| *applies).map(|(_, risk)| risk.to_owned());
        risks
            .chain(self.expiry().map(|limit| format!("deletes records by {limit}, read or not")))
            .collect()
    }
}

/// Fails if the checkpoint topic could lose checkpoints. False if there is none.
pub(super) fn vet_checkpoint_topic(consumer: &Consumer) -> Result<bool> {
    let (kafka, topic) = (&consumer.kafka, &consumer.kafka.checkpoint_topic);
    let Some(replicas) = consumer.replicas(topic)? else { return Ok(false) };
    let settings = Settings::of(kafka, topic)?;
    let fault = match settings.expiry() {
        Some(limit) => format!("would lose checkpoints, since it deletes records by {limit}"),
        None if settings.elects_laggards() => {
            "would lose checkpoints, since it has unclean.leader.election.enable=true".to_owned()
        }
        None if settings.0.is_empty() => "hides its settings from this user".to_owned(),
        None if replicas.len() > 1 => format!("has {} partitions", replicas.len()),
        None => return Ok(true),
    };
    Err(unfit(Error::config(fault).at(kafka), topic))
}

/// Returns once the topic is there.
pub(super) fn create_checkpoint_topic(consumer: &Consumer) -> Result<()> {
    let (kafka, topic) = (&consumer.kafka, consumer.kafka.checkpoint_topic.as_str());
    let metadata = consumer.client.fetch_metadata(Some(topic), kafka.timeout);
    let brokers = metadata.map_err(|error| kafka.error(error))?.brokers().len();
    let (replicas, in_sync) = match brokers {
        0..=1 => (1, "1"),
        2 => (2, "1"),
        _ => (3, "2"),
    };
    let mut new = NewTopic::new(topic, 1, TopicReplication::Fixed(replicas))
        .set("cleanup.policy", "compact")
        .set("unclean.leader.election.enable", "false")
        .set("min.insync.replicas", in_sync)
        .set("max.message.bytes", LARGEST_REJECT);
    new.config.extend(SEGMENT);
    let admin = Admin::new(kafka)?;
    let refusal = admin.wait(admin.client.create_topics([&new], &admin.options))?.pop();
    if let Some(Err((_, code))) = refusal
        && code != Code::TopicAlreadyExists
    {
        let error = kafka.error(KafkaError::AdminOp(code)).about("cannot be created");
        let error =
            if error.is(class::CONFIG) { Error::config(error.cause()).at(kafka) } else { error };
        return Err(unfit(error, topic));
    }
    let deadline = Instant::now() + kafka.timeout;
    while consumer.replicas(topic)?.is_none() {
        if Instant::now() > deadline {
            return Err(kafka.silence());
        }
        std::thread::sleep(10 * MOMENT);
    }
    Ok(())
}

fn unfit(error: Error, topic: &str) -> Error {
    error.about(format_args!("the checkpoint topic `{topic}`")).with_hint(
        "it needs one partition, cleanup.policy=compact, clean elections and the right to \
         DescribeConfigs; the URL's checkpoint-topic names another",
    )
}

struct Admin<'a> {
    kafka: &'a Kafka,
    client: AdminClient<DefaultClientContext>,
    options: AdminOptions,
}

impl<'a> Admin<'a> {
    fn new(kafka: &'a Kafka) -> Result<Self> {
        let client = kafka.config()?.create().map_err(|error| kafka.error(error))?;
        let timeout = Some(kafka.timeout);
        let options = AdminOptions::new().request_timeout(timeout).operation_timeout(timeout);
        Ok(Self { kafka, client, options })
    }

    /// The client's own thread does the work, and ends it by the options' timeout.
    fn wait<T>(&self, request: impl Future<Output = KafkaResult<T>>) -> Result<T> {
        let mut request = std::pin::pin!(request);
        loop {
            match request.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(answer) => return answer.map_err(|error| self.kafka.error(error)),
                Poll::Pending => std::thread::sleep(MOMENT),
            }
        }
    }
}

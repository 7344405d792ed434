//! Connection URLs. No message here quotes one, since it may hold a password.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chunkwise_core::{Error, Result};
use percent_encoding::percent_decode_str;
use rdkafka::ClientConfig;

const CHECKPOINT_TOPIC: &str = "chunkwise.checkpoints";
const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];

/// Where a cluster is, and how to talk to it.
#[derive(Clone, Default)]
pub(crate) struct Kafka {
    is_encrypted: bool,
    /// Sorted, since their order does not make it another cluster.
    hosts: Vec<String>,
    credentials: Option<(String, String)>,
    mechanism: Option<&'static str>,
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
    /// How long the cluster may stay silent.
    pub(super) timeout: Duration,
    pub(super) transaction_timeout: Duration,
    pub(super) checkpoint_topic: String,
}

impl Kafka {
    /// Reads what follows `kafka://` or `kafkas://`.
    pub fn parse(rest: &str, is_encrypted: bool) -> Result<Self> {
        let (credentials, rest) = match rest.rsplit_once('@') {
            Some((both, rest)) => (Some(credentials(both)?), rest),
            None => (None, rest),
        };
        let (hosts, query) = rest.split_once('?').unwrap_or((rest, ""));
        let hosts = hosts.strip_suffix('/').unwrap_or(hosts).split(',').map(address);
        let mut kafka = Self {
            is_encrypted,
            hosts: hosts.collect::<Result<_>>()?,
            credentials,
            timeout: Duration::from_secs(30),
            transaction_timeout: Duration::from_secs(60),
            checkpoint_topic: CHECKPOINT_TOPIC.to_owned(),
            ..Self::default()
        };
        kafka.hosts.sort();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) =
                option.split_once('=').ok_or_else(|| malformed("an option lacks its `=`"))?;
            kafka.set(key, decoded(value)?)?;
        }
        if kafka.certificate.is_some() != kafka.key.is_some() {
            Err(malformed("sslcert and sslkey need each other"))
        } else if !is_encrypted && (kafka.authorities.is_some() || kafka.key.is_some()) {
            Err(malformed("its ssl options need kafkas://"))
        } else if kafka.mechanism.is_some() && kafka.credentials.is_none() {
            Err(malformed("sasl-mechanism needs a user and a password"))
        } else {
            Ok(kafka)
        }
    }

    fn set(&mut self, key: &str, value: String) -> Result<()> {
        let seconds = || {
            let seconds = value.parse::<u16>().ok().filter(|seconds| *seconds > 0);
            let seconds = seconds.map(|seconds| Duration::from_secs(seconds.into()));
            seconds.ok_or_else(|| malformed(&format!("{key} is a number of seconds")))
        };
        match key {
            "sslrootcert" => self.authorities = Some(value.into()),
            "sslcert" => self.certificate = Some(value.into()),
            "sslkey" => self.key = Some(value.into()),
            "sasl-mechanism" => {
                let known = MECHANISMS.into_iter().find(|known| known.eq_ignore_ascii_case(&value));
                self.mechanism = Some(known.ok_or_else(|| {
                    malformed("sasl-mechanism is plain, scram-sha-256 or scram-sha-512")
                })?);
            }
            "timeout" => self.timeout = seconds()?,
            "transaction-timeout" => self.transaction_timeout = seconds()?,
            "checkpoint-topic" if is_topic_name(&value) => self.checkpoint_topic = value,
            "checkpoint-topic" => return Err(malformed("checkpoint-topic is no topic's name")),
            _ => {
                return Err(malformed(
                    "its options are sslrootcert, sslcert, sslkey, sasl-mechanism, timeout, \
                     transaction-timeout and checkpoint-topic",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn with_paths_from(&self, folder: &Path) -> Self {
        let mut kafka = self.clone();
        let paths = [&mut kafka.authorities, &mut kafka.certificate, &mut kafka.key];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
        kafka
    }

    /// What every client of this cluster is told.
    pub(super) fn config(&self) -> Result<ClientConfig> {
        let protocol = match (self.credentials.is_some(), self.is_encrypted) {
            (false, false) => "plaintext",
            (false, true) => "ssl",
            (true, false) => "sasl_plaintext",
            (true, true) => "sasl_ssl",
        };
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", self.hosts.join(","))
            .set("security.protocol", protocol)
            .set("client.id", "chunkwise")
            .set("allow.auto.create.topics", "false")
            .set("enable.metrics.push", "false")
            .set("socket.keepalive.enable", "true")
            .set("reconnect.backoff.max.ms", "1000")
            .set("retry.backoff.ms", "10");
        if let Some((user, password)) = &self.credentials {
            config.set("sasl.mechanism", self.mechanism.unwrap_or(MECHANISMS[0]));
            config.set("sasl.username", user).set("sasl.password", password);
        }
        let files =
            [("ca", &self.authorities), ("certificate", &self.certificate), ("key", &self.key)];
        for (name, path) in files {
            let Some(path) = path else { continue };
            std::fs::File::open(path).map_err(|why| {
                Error::config(format!("cannot use {} for TLS: {why}", path.display()))
            })?;
            config.set(format!("ssl.{name}.location"), path.to_string_lossy());
        }
        Ok(config)
    }
}

/// It tells a step's decider from another, and so names the topic that holds the checkpoints.
impl fmt::Display for Kafka {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_encrypted { "kafkas://" } else { "kafka://" })?;
        self.credentials.iter().try_for_each(|(user, _)| write!(f, "{user}@"))?;
        f.write_str(&self.hosts.join(","))?;
        match self.checkpoint_topic.as_str() {
            CHECKPOINT_TOPIC => Ok(()),
            topic => write!(f, "?checkpoint-topic={topic}"),
        }
    }
}

pub(super) fn is_topic_name(name: &str) -> bool {
    (1..=249).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn credentials(both: &str) -> Result<(String, String)> {
    if both.contains(['/', '?']) {
        return Err(malformed(
            "write `/`, `?` and `@` in a password or option as %2F, %3F and %40",
        ));
    }
    let both = both.split_once(':').filter(|(user, word)| !user.is_empty() && !word.is_empty());
    let (user, password) =
        both.ok_or_else(|| malformed("a user and a password need each other"))?;
    Ok((decoded(user)?, decoded(password)?))
}

fn address(text: &str) -> Result<String> {
    if text.contains('/') {
        return Err(malformed("it has no path, since the topic is the step's `queue`"));
    }
    let (host, port) =
        text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "9092"));
    let port: u16 = port.parse().map_err(|_| malformed("its port is not a port number"))?;
    if host.is_empty() || host.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(malformed("a host is missing, or has a space in it"));
    }
    Ok(format!("{host}:{port}"))
}

fn decoded(text: &str) -> Result<String> {
    let text = percent_decode_str(text).decode_utf8().ok().filter(|text| !text.contains('\0'));
    Ok(text.ok_or_else(|| malformed("it is not UTF-8, or has a NUL in it"))?.into())
}

fn malformed(why: &str) -> Error {
    Error::config(format!("the Kafka URL is malformed: {why}")).with_hint(
        "write kafka://HOST:PORT,HOST:PORT or kafkas://USER:PASSWORD@HOST:PORT?OPTION=VALUE",
    )
}

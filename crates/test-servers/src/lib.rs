//! Private database servers on loopback, for tests and benchmarks.
//!
//! A server stops when its value is dropped, and also when the process that started it dies.

mod artemis;
mod java;
#[cfg(feature = "kafka")]
mod kafka;
mod kubernetes;
mod mariadb;
mod port;
mod postgres;
mod rabbitmq;
mod spring;

use std::process::{Command, Stdio};

pub use self::artemis::{Artemis, JmsKind, JmsMessage};
pub use self::java::has_java;
#[cfg(feature = "kafka")]
pub use self::kafka::{Kafka, KafkaProducer, KafkaRecord};
pub use self::kubernetes::{Kubernetes, has_kubernetes};
pub use self::mariadb::MariaDb;
pub use self::postgres::Postgres;
pub use self::rabbitmq::RabbitMq;
pub use self::spring::{Launched, SpringBatch};

fn output(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("UTF-8 output")
}

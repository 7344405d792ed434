//! Queues through the library, on real brokers.

#[cfg(feature = "amqp10")]
mod amqp10;
#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "table")]
mod outbox;
#[cfg(feature = "rabbitmq")]
mod rabbitmq;
mod suite;
#[cfg(feature = "table")]
mod table;

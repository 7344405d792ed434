//! The real binary, in scratch folders, against real databases.

mod bad_input;
mod bank_files;
mod commands;
mod comparing;
mod converting;
mod dialects;
mod examples;
mod exports;
mod fixed_width;
mod flows;
mod init;
mod intake;
mod jms;
#[cfg(feature = "kafka")]
mod kafka;
mod key_ranges;
mod kills;
mod mysql;
mod operating;
mod orders;
mod outbox;
mod proxy;
mod queues;
mod rabbitmq;
mod records;
mod retries;
mod shared_resource;
mod skips;
mod table_queues;
mod takeover;
mod world;
mod writing;
mod xa;
mod xa_recovery;

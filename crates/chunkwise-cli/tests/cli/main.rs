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
#[cfg(feature = "kubernetes")]
mod kubernetes;
mod ledger;
mod mysql;
mod operating;
mod orders;
mod outbox;
mod partitions;
mod proxy;
mod queues;
mod rabbitmq;
mod records;
mod retries;
mod scheduler_scripts;
mod server;
mod shared_resource;
mod skips;
mod splits;
mod stored;
mod table_queues;
mod takeover;
mod threads;
mod worker_refusals;
mod workers;
mod world;
mod writing;
mod xa;
mod xa_recovery;
mod xml_commands;

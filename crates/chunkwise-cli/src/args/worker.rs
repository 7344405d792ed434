//! The arguments of `chunkwise worker`, and the partition that they name.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use chunkwise::partition::Ticket;
use chunkwise::{Error, Result};

use super::Launch;

const INDEX: &str = "JOB_COMPLETION_INDEX";

#[derive(clap::Args)]
#[command(override_usage = "chunkwise worker [OPTIONS] <FILE> [JOB] [NAME=VALUE]...")]
#[command(after_help = EXIT_STATUSES)]
pub struct Worker {
    #[command(flatten)]
    pub launch: Launch,
    /// How many partitions it runs at once
    #[arg(long, value_name = "COUNT", default_value = "1", conflicts_with = "ticket")]
    pub threads: NonZeroUsize,
    /// Run only the partition of this ticket, and end
    #[arg(long, value_name = "JSON", env = "CHUNKWISE_TICKET")]
    ticket: Option<String>,
    /// The partition's number, in place of the ticket's
    #[arg(long, value_name = "N", env = INDEX)]
    partition: Option<usize>,
    /// Make that number a position in this list of partitions, such as 3,17,40-45
    #[arg(
        long,
        value_name = "LIST",
        env = "CHUNKWISE_PARTITIONS",
        requires = "ticket",
        requires = "partition"
    )]
    #[arg(value_delimiter = ',', value_parser = range)]
    partitions: Vec<RangeInclusive<usize>>,
}

const EXIT_STATUSES: &str = "Exit status with a ticket: 0 the partition is complete, 1 it failed or the \
    worker was refused, 2 bad usage, 3 it stopped or no manager wants it, 5 a live worker has it.";

impl Worker {
    /// The one partition to run, unless the worker is to live long.
    pub fn ticket(&self) -> Result<Option<Ticket>> {
        let Some(ticket) = &self.ticket else {
            // Long-lived workers may be the pods of an Indexed Job too.
            return match self.partition.filter(|_| std::env::var_os(INDEX).is_none()) {
                Some(_) => Err(Error::config("--partition needs a --ticket")),
                None => Ok(None),
            };
        };
        let ticket: Ticket = ticket.parse()?;
        let number = self.partition.unwrap_or(ticket.partition);
        let number = match self.partitions.as_slice() {
            [] => number,
            list => list.iter().cloned().flatten().nth(number).ok_or_else(|| {
                Error::config(format!(
                    "the list of partitions has no position {number}, counted from 0"
                ))
            })?,
        };
        Ok(Some(ticket.for_partition(number)))
    }
}

fn range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("write numbers and ranges, such as 3,17,40-45")
}

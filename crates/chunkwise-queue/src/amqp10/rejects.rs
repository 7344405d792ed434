//! The queue of rejects. It is a log that is only browsed, in which a later message replaces an
//! earlier one, so that no kill can cost it a message.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use chunkwise_core::protocol::StepKey;
use chunkwise_core::repository::taken_over;
use chunkwise_core::{Reject, Result, Value};

use super::checkpoints::{headers, of};
use super::connection::Connection;
use super::inlet::browse;
use super::message::{self, Outgoing};
use crate::stored_reject;

const NUMBER: &str = "chunkwise_reject";

pub(super) fn added(key: &StepKey, rejects: &[Reject]) -> Result<Vec<Outgoing>> {
    let message = |reject: &Reject| {
        let number = (NUMBER, Value::Integer(reject.number as i64));
        let body = stored_reject::encode(reject)?;
        Ok(message::lasting(headers(key).into_iter().chain([number]), body))
    };
    rejects.iter().map(message).collect()
}

/// It has no number, and voids all of the step's rejects before it.
pub(super) fn forgotten(key: &StepKey) -> Outgoing {
    message::lasting(headers(key), Vec::new())
}

/// The caller holds the checkpoint of `key`, so that no other replay changes them meanwhile.
pub(super) fn updated(
    on: &mut Connection,
    queue: &str,
    key: &StepKey,
    replayed: &[Reject],
) -> Result<Vec<Outgoing>> {
    let numbers: Vec<_> = replayed.iter().map(|reject| reject.number).collect();
    let mut stored = BTreeMap::new();
    // The numbers may lie far apart, with more between them than should be in memory.
    for run in numbers.chunk_by(|one, next| (1..=100).contains(&next.wrapping_sub(*one))) {
        let mut found = between(on, queue, key, run[0]..=run[run.len() - 1])?;
        stored.extend(run.iter().filter_map(|number| found.remove_entry(number)));
    }
    let update = |replayed: &Reject| {
        let open = stored.remove(&replayed.number).filter(|stored| !stored.resolved);
        let mut reject = open.filter(|open| open.round < replayed.round).ok_or_else(taken_over)?;
        reject.update(replayed);
        Ok(reject)
    };
    added(key, &replayed.iter().map(update).collect::<Result<Vec<_>>>()?)
}

pub(super) fn between(
    on: &mut Connection,
    queue: &str,
    key: &StepKey,
    numbers: RangeInclusive<u64>,
) -> Result<BTreeMap<u64, Reject>> {
    let [first, last] =
        [numbers.start(), numbers.end()].map(|end| i64::MAX.unsigned_abs().min(*end));
    let selector =
        format!("{} AND ({NUMBER} IS NULL OR {NUMBER} BETWEEN {first} AND {last})", of(key));
    let mut rejects = BTreeMap::new();
    for found in browse(on, queue, &selector)? {
        if message::has_header(&found, NUMBER) {
            let reject = stored_reject::decode(&message::body(&found).unwrap_or_default())?;
            rejects.insert(reject.number, reject);
        } else {
            rejects.clear();
        }
    }
    Ok(rejects)
}

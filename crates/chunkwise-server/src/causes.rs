//! The open rejects of an instance, by cause and a page at a time.

use chunkwise_control::{ChosenRejects, json};
use chunkwise_core::partition::manager_of;
use chunkwise_core::protocol::StepKey;
use chunkwise_core::{Launcher, Reject, RejectGroup, Result};
use serde::Serialize;
use utoipa::ToSchema;

use crate::refusal::{Answer, Refusal};

/// How many causes of one step are listed.
pub(crate) const MAX_CAUSES: usize = 50;
/// Where counting ends, unless an exact count is asked for.
const ENOUGH: u64 = 1000;

/// The open rejects of a step that have one cause.
#[derive(Serialize, ToSchema)]
pub(crate) struct RejectCause {
    /// A partitioned step stands for all of its partitions.
    pub step: String,
    pub cause: String,
    pub count: u64,
    /// If not, there are more than `count`.
    pub exact: bool,
    pub first: json::Reject,
}

/// The most frequent first.
pub(crate) fn causes(
    launcher: &Launcher,
    chosen: &ChosenRejects<'_>,
    is_exact: bool,
) -> Result<Vec<RejectCause>> {
    let enough = if is_exact { u64::MAX } else { ENOUGH + 1 };
    let mut causes: Vec<RejectCause> = Vec::new();
    for name in &chosen.steps {
        let step = manager_of(name).map_or(name.as_str(), |(manager, _)| manager);
        let key = StepKey::new(&chosen.instance, name);
        for RejectGroup { first, count, .. } in
            launcher.repository().reject_groups(&key, MAX_CAUSES, enough)?
        {
            let (cause, exact, count) = (first.cause(), count < enough, count.min(enough - 1));
            match causes.iter_mut().find(|known| known.step == step && known.cause == cause) {
                Some(known) => {
                    (known.count, known.exact) = (known.count + count, known.exact && exact)
                }
                None => causes.push(RejectCause {
                    step: step.to_owned(),
                    cause,
                    count,
                    exact,
                    first: json::Reject::new(name, &first),
                }),
            }
        }
    }
    causes.sort_by_key(|cause| (std::cmp::Reverse(cause.count), cause.first.number));
    Ok(causes)
}

/// Which of the chosen rejects are listed.
#[derive(Clone, Copy)]
pub(crate) enum Filter<'a> {
    /// With this cause, or any.
    Open(Option<&'a str>),
    ResolvedToo,
}

/// At most `limit` rejects behind `cursor`, each with its step.
pub(crate) fn page<'c>(
    launcher: &Launcher,
    chosen: &'c ChosenRejects<'_>,
    filter: Filter<'_>,
    cursor: Option<&str>,
    limit: usize,
) -> Answer<Vec<(&'c str, Reject)>> {
    let (first, mut after) = cursor
        .map_or(Some((0, 0)), |cursor| {
            let (number, step) = cursor.split_once(':')?;
            Some((
                chosen.steps.iter().position(|known| known == step)?,
                number.parse::<i64>().ok()?.unsigned_abs(),
            ))
        })
        .ok_or_else(|| Refusal::bad_request("`cursor` is not the `next` of an earlier page"))?;
    let (repository, mut page) = (launcher.repository(), Vec::new());
    for step in &chosen.steps[first..] {
        let (key, left) = (StepKey::new(&chosen.instance, step), limit - page.len());
        let rejects = match filter {
            _ if left == 0 => break,
            Filter::Open(cause) => repository.open_rejects(&key, cause, after, left)?,
            Filter::ResolvedToo => repository.rejects(&key, after, left)?,
        };
        page.extend(rejects.into_iter().map(|reject| (step.as_str(), reject)));
        after = 0;
    }
    Ok(page)
}

/// What leads to the rejects behind this one.
pub(crate) fn cursor((step, reject): &(&str, Reject)) -> String {
    format!("{}:{step}", reject.number)
}

//! `start-limit` and `allow-start-if-complete`.

use std::num::NonZeroU32;

use chunkwise_core::StartRules;

use crate::binder::Binder;
use crate::document::Table;
use crate::late::{Late, with};
use crate::template::Namespace;

pub(super) struct StartPlan {
    limit: Option<Late<NonZeroU32>>,
    if_complete: Option<Late<bool>>,
}

impl StartPlan {
    pub fn read(step: &mut Table<'_>) -> Self {
        let known = Namespace::BEFORE_THE_STEP;
        Self {
            limit: step.optional("start-limit", |node| Late::read_from(node, known)),
            if_complete: step
                .optional("allow-start-if-complete", |node| Late::read_from(node, known)),
        }
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<StartRules> {
        let (limit, if_complete) =
            (binder.optional(&self.limit), binder.optional(&self.if_complete));
        let rules = with(StartRules::default(), limit?, |rules, limit| rules.limit(limit.get()));
        Some(with(rules, if_complete?, StartRules::allow_start_if_complete))
    }

    /// Also true if that is not known yet.
    pub fn may_start_if_complete(&self, binder: &mut Binder<'_>) -> bool {
        self.if_complete.as_ref().is_some_and(|late| binder.get(late) != Some(false))
    }
}

//! `retry`: which errors get another attempt, and after what pause.

use std::num::NonZeroU32;
use std::time::Duration;

use chunkwise_core::{Backoff, Retry, RetryPolicy};

use super::classes::Class;
use crate::binder::Binder;
use crate::document::{Node, Place};
use crate::late::{Late, with};

pub(super) struct RetryPlan {
    place: Place,
    attempts: Late<NonZeroU32>,
    include: Vec<Late<Class>>,
    exclude: Vec<Late<Class>>,
    backoff: Option<BackoffPlan>,
    reconnect: Option<Late<Duration>>,
}

impl RetryPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let plan = node.table("`retry`", |table| {
            let attempts = table.required("attempts", Late::read);
            let include = table.required("include", Class::read_list);
            Some(Self {
                place: node.key_place(),
                exclude: table.optional("exclude", Class::read_list).unwrap_or_default(),
                backoff: table.optional("backoff", BackoffPlan::read),
                reconnect: table.optional("reconnect", Late::read),
                attempts: attempts?,
                include: include?,
            })
        })?;
        Binder::try_out(node, |binder| plan.bind(binder));
        Some(plan)
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Retry> {
        let attempts = binder.get(&self.attempts);
        let (include, exclude) = (binder.list(&self.include), binder.list(&self.exclude));
        let backoff = binder.if_any(&self.backoff, BackoffPlan::bind);
        let reconnect = binder.optional(&self.reconnect);
        let retry = Retry::attempts(attempts?.get());
        let retry = include?.into_iter().fold(retry, |retry, class| retry.on(class.0));
        let retry = exclude?.into_iter().fold(retry, |retry, class| retry.except(class.0));
        let retry = with(with(retry, backoff?, Retry::backoff), reconnect?, Retry::reconnect_for);
        binder.accept(&self.place, retry.check().map(|()| retry))
    }
}

enum BackoffPlan {
    Fixed(Late<Duration>),
    Exponential(Box<Growth>),
}

struct Growth {
    initial: Late<Duration>,
    max: Late<Duration>,
    factor: Option<Late<f64>>,
    jitter: Option<Late<f64>>,
}

impl BackoffPlan {
    fn read(node: Node<'_>) -> Option<Self> {
        if !node.value().is_table() {
            return Late::read(node).map(Self::Fixed);
        }
        node.table("`backoff`", |table| {
            let initial = table.required("initial", Late::read);
            let max = table.required("max", Late::read);
            Some(Self::Exponential(Box::new(Growth {
                factor: table.optional("factor", Late::read),
                jitter: table.optional("jitter", Late::read),
                initial: initial?,
                max: max?,
            })))
        })
    }

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Backoff> {
        let growth = match self {
            Self::Fixed(pause) => return binder.get(pause).map(Backoff::fixed),
            Self::Exponential(growth) => growth,
        };
        let (initial, max) = (binder.get(&growth.initial), binder.get(&growth.max));
        let (factor, jitter) = (binder.optional(&growth.factor), binder.optional(&growth.jitter));
        let backoff = Backoff::exponential(initial?, max?);
        Some(with(with(backoff, factor?, Backoff::factor), jitter?, Backoff::jitter))
    }
}

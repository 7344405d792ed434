//! `skip`: which bad records become rejects, and how many.

use std::num::NonZeroUsize;

use chunkwise_core::{Error, Skip, SkipPolicy};
use toml::de::DeValue;

use super::classes::Class;
use crate::binder::Binder;
use crate::document::{Node, Place};
use crate::late::{Late, Setting, with};

#[derive(Clone, Copy)]
enum Limit {
    Count(u64),
    Percent(f64),
}

impl Setting for Limit {
    const EXPECTED: &str = "a count of records, or a percentage from \"0%\" to \"100%\"";

    fn from_text(text: &str) -> Option<Self> {
        let Some(percent) = text.trim_ascii().strip_suffix('%') else {
            return text.trim_ascii().parse().ok().map(Self::Count);
        };
        let percent = percent.trim_ascii().parse().ok();
        percent.filter(|percent| (0.0..=100.0).contains(percent)).map(Self::Percent)
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer()
    }
}

/// What a limit applies to.
#[derive(Clone, Copy)]
enum Per {
    Step,
    Attempt,
}

impl Setting for Per {
    const EXPECTED: &str = "`step` or `attempt`";

    fn from_text(text: &str) -> Option<Self> {
        match text {
            "step" => Some(Self::Step),
            "attempt" => Some(Self::Attempt),
            _ => None,
        }
    }
}

pub(super) struct SkipPlan {
    place: Place,
    limit: Late<Limit>,
    include: Vec<Late<Class>>,
    exclude: Vec<Late<Class>>,
    per: Option<Late<Per>>,
    sample: Option<Late<NonZeroUsize>>,
}

impl SkipPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let plan = node.table("`skip`", |table| {
            let limit = table.required("limit", Late::read);
            let include = table.required("include", Class::read_list);
            Some(Self {
                place: node.key_place(),
                exclude: table.optional("exclude", Class::read_list).unwrap_or_default(),
                per: table.optional("per", Late::read),
                sample: table.optional("sample", Late::read),
                limit: limit?,
                include: include?,
            })
        })?;
        Binder::try_out(node, |binder| plan.bind(binder));
        Some(plan)
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Skip> {
        let limit = binder.get(&self.limit);
        let (include, exclude) = (binder.list(&self.include), binder.list(&self.exclude));
        let (per, sample) = (binder.optional(&self.per), binder.optional(&self.sample));
        let skip = match (limit?, &self.sample) {
            (Limit::Percent(percent), _) => Skip::up_to_percent(percent),
            (Limit::Count(count), None) => Skip::up_to(count),
            (Limit::Count(_), Some(sample)) => {
                let error = Error::config("only a limit that is a percentage has a `sample`");
                return binder.accept(&sample.place, Err(error));
            }
        };
        let skip = include?.into_iter().fold(skip, |skip, class| skip.on(class.0));
        let skip = exclude?.into_iter().fold(skip, |skip, class| skip.except(class.0));
        let skip = with(skip, sample?, |skip, records| skip.sample(records.get() as u64));
        let skip = match per?.unwrap_or(Per::Step) {
            Per::Step => skip,
            Per::Attempt => skip.per_attempt(),
        };
        binder.accept(&self.place, skip.check().map(|()| skip))
    }
}

//! `partition.type`: a program's own partitioner.

use std::sync::Arc;

use chunkwise_core::partition::{Partition, Partitioner};
use chunkwise_core::{Error, ExecutionContext, Result, Scope};
use serde::de::IgnoredAny;

use super::NewPartitioner;
use super::usage::{NUMBER, Usage, unused};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::registered::{BuildPartitioner, Registered};

pub(super) fn bind(
    plan: &Registered<BuildPartitioner>,
    usage: &Usage,
    binder: &mut Binder<'_>,
    connections: &Connections,
) -> NewPartitioner {
    plan.check(binder, connections);
    let (build, recipe) = (Arc::clone(&plan.build), plan.recipe(connections));
    let (has_database, needs_shares) = (plan.connection().is_some(), !usage.takes_values());
    Arc::new(move |scope| {
        Ok(Box::new(OwnPartitioner { inner: build(&recipe, scope)?, has_database, needs_shares }))
    })
}

/// Finds in the plan what no check could: work that would be done twice, and secrets.
struct OwnPartitioner {
    inner: Box<dyn Partitioner>,
    has_database: bool,
    /// Whether the step uses none of the values of its partitions.
    needs_shares: bool,
}

impl Partitioner for OwnPartitioner {
    fn partition(&mut self, scope: &Scope) -> Result<Vec<Partition>> {
        let partitions = self.inner.partition(scope)?;
        for (number, partition) in partitions.iter().enumerate() {
            if self.needs_shares && number > 0 && partition.share::<IgnoredAny>()?.is_none() {
                return Err(unused("KEY"));
            }
            let mut context = ExecutionContext::new();
            partition.begin(number, &mut context);
            for (key, value) in context.iter().filter(|(key, _)| *key != NUMBER) {
                let text = value.to_string();
                if scope.parameters().without_secrets(&text) != text {
                    return Err(Error::config(format!(
                        "the plan would store a secret parameter, as `{key}` of partition {number}"
                    ))
                    .with_hint("use the parameter in the setting that needs it"));
                }
            }
        }
        Ok(partitions)
    }

    fn reads_committed_work(&self) -> bool {
        self.has_database || self.inner.reads_committed_work()
    }

    fn revise(
        &mut self,
        partitions: &mut [Partition],
        is_complete: &[bool],
        scope: &Scope,
    ) -> Result<()> {
        self.inner.revise(partitions, is_complete, scope)
    }
}

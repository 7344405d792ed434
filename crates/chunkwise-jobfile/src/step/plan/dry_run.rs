//! A step with nothing of it but what makes its rows.

use std::sync::Arc;

use chunkwise_core::{Result, Scope, Step};
use chunkwise_sql::Database;

use super::StepPlan;
use crate::Preview;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::rehearsal::Rehearsal;
use crate::step::Use;

impl StepPlan {
    /// A dry run of it, with no listener. It is `None` for a step that reads no rows, or reads a queue.
    /// Of a partitioned step it runs the first partition.
    pub fn rehearse(
        &self,
        scope: &Scope,
        connections: &Connections,
        repository: Option<&Database>,
        rows: usize,
    ) -> Result<Option<Preview>> {
        let settings = |binder: &mut Binder<'_>| {
            // Looking at a message is taking it.
            let takes = self.work.uses().iter().any(|(_, usage)| *usage == Use::Takes);
            let Some(masked) = self.work.masked(binder).filter(|_| !takes) else {
                return Some(None);
            };
            let decider = self
                .states(binder, connections)
                .pop()
                .and_then(|(_, own)| own.or(repository.cloned()));
            let (samples, stop) = Default::default();
            Some(Some(Arc::new(Rehearsal { rows, decider, masked, samples, stop })))
        };
        let Some(rehearsal) = Binder::for_use(scope, settings)? else { return Ok(None) };
        let (work, name) = (Arc::clone(&self.work), self.name.clone());
        let (named, shared) = (connections.clone(), Arc::clone(&rehearsal));
        let each = move |scope: &Scope| {
            let step = Binder::for_use(scope, |binder| {
                binder.rehearsal = Some(&shared);
                work.bind(&name, binder, &named)
            });
            Ok(shared.cut_short(step?))
        };
        let step = match &self.partition {
            None => each(scope),
            Some(partition) => Binder::for_use(scope, |binder| {
                binder.rehearsal = Some(&rehearsal);
                partition.bind(Step::late(&self.name, each), &*self.work, binder, connections)
            }),
        };
        rehearsal.run(step?, scope.parameters()).map(Some)
    }
}

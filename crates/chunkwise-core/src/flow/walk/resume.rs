//! Where a walk goes on from the one before it.

use super::{Halt, Walk};
use crate::BatchStatus;
use crate::flow::graph::{Node, Target};

impl<'a> Walk<'a> {
    /// Goes on from the last step that a killed run began, if there is one and the job still has it.
    pub(super) fn take_over(&mut self) -> Result<Option<&'a Target>, Halt> {
        let last = self.history.interrupted_at().filter(|last| last.id > self.floor());
        let Some(mut last) = last.cloned() else { return Ok(None) };
        let Some(node) = self.graph.find(&last.name).map(|index| &self.graph.nodes[index]) else {
            return Ok(None);
        };
        if let Some(branches) = node.branches() {
            let fork = last.fork(self.depth());
            return fork.map(|fork| self.take_over_split(node, branches, fork)).transpose();
        }
        // The dead run was only waiting for the other branches.
        if last.status == BatchStatus::Stopped
            && last.details.lane.as_ref().is_some_and(|lane| lane.has_stopped_itself)
        {
            return Err(Halt::Interruption);
        }
        (self.place, self.circle) = (last.details.place.clone(), node.circle);
        // The dead run chose its way while the step was still failed.
        if last.status == BatchStatus::Abandoned && !last.details.killed && !node.has_default_routes
        {
            last.status = BatchStatus::Failed;
        }
        let is_cut_short = match last.status {
            BatchStatus::Failed => last.details.killed,
            status => status == BatchStatus::Stopped,
        };
        let last = match node.step().filter(|_| is_cut_short) {
            Some(step) => self.start(step)?,
            None => last,
        };
        self.leave(node, last, false).map(Some)
    }

    /// The step or split at which a failure or a stop cut a round short, if `decider` would lead a
    /// restart out of that loop before it has met any of its steps. The first half of the round may be
    /// why it would.
    pub(super) fn unfinished_round(&self, decider: &Node, way: &Target) -> Option<&'a Node> {
        let nodes = &self.graph.nodes;
        let in_loop = |target: &Target| match target {
            Target::Node(index) => {
                Some(&nodes[*index]).filter(|node| node.circle == decider.circle)
            }
            _ => target.node().map(|index| &nodes[index]).filter(|node| {
                node.circle == decider.circle && matches!(target, Target::End { .. })
            }),
        };
        if decider.circle.is_none() || decider.circle == self.circle || in_loop(way).is_some() {
            return None;
        }
        let last = self.history.earlier_steps().find(|step| step.partition().is_none())?;
        let index = self.graph.find(&last.name).filter(|_| last.id > self.floor())?;
        let node = in_loop(&Target::Node(index))?;
        let following = node.routes.find(&last.exit.code).and_then(|(_, target)| in_loop(target));
        let is_cut_short = matches!(last.status, BatchStatus::Failed | BatchStatus::Stopped)
            || node.branches().is_some()
            || following.is_some_and(|following| following.name != decider.name);
        let has_run_since = self.job.steps.iter().any(|step| node.holds(&step.name))
            || self.joined.contains(node.name.as_str());
        (is_cut_short && !has_run_since).then_some(node)
    }
}

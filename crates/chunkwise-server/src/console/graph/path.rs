//! Which way the attempts at an instance have taken. Only steps leave a record, so the way through
//! deciders and nested flows is the one that leads to the step which started next.

use std::collections::{HashMap, HashSet, VecDeque};

use chunkwise_core::chart::{Chart, Shape, Way};
use chunkwise_core::{BatchStatus, ExitPatterns, JobExecution, StepExecution};

pub(super) struct Path<'a> {
    /// The indices of the arrows that were taken.
    pub arrows: HashSet<usize>,
    /// In the order of their starts, each with its node.
    steps: Vec<(usize, &'a StepExecution)>,
    /// How the last attempt has ended.
    end: Option<BatchStatus>,
}

impl<'a> Path<'a> {
    pub fn of(chart: &Chart, attempts: &'a [JobExecution]) -> Self {
        let nodes = chart.nodes.iter().enumerate().filter(|(_, node)| node.shape == Shape::Step);
        let nodes: HashMap<_, _> =
            nodes.map(|(index, node)| (node.label.as_str(), index)).collect();
        let steps = attempts.iter().flat_map(JobExecution::flow_steps);
        let steps: Vec<_> =
            steps.filter_map(|step| Some((*nodes.get(step.name.as_str())?, step))).collect();
        let end = attempts.last().map(|last| last.status).filter(|status| !status.is_running());
        let mut path = Self { arrows: HashSet::new(), steps, end };
        if !attempts.is_empty() {
            path.trace(chart, 0, 0);
        }
        for (place, (node, step)) in path.steps.clone().into_iter().enumerate() {
            // What an earlier attempt made of a failure is over once the step has been resumed.
            let is_resumed = step.status != BatchStatus::Completed
                && path.steps[place + 1..].iter().any(|(later, _)| *later == node);
            if let Some(arrow) = exit(chart, node, step).filter(|_| !is_resumed) {
                path.arrows.insert(arrow);
                path.trace(chart, chart.arrows[arrow].to, place + 1);
            }
        }
        path
    }

    /// For a step, that of its last execution. Another node has one if the path reaches it.
    pub fn status(&self, chart: &Chart, node: usize) -> Option<BatchStatus> {
        let is_reached = self
            .arrows
            .iter()
            .map(|arrow| &chart.arrows[*arrow])
            .any(|arrow| arrow.to == node || arrow.from == node);
        match chart.nodes[node].shape {
            Shape::Step => {
                self.steps.iter().rfind(|(own, _)| *own == node).map(|(_, step)| step.status)
            }
            Shape::End(status) => is_reached.then_some(status),
            _ => is_reached.then_some(BatchStatus::Completed),
        }
    }

    /// Marks the way from `start` to the earliest step from place `next` on, or else to the job's end.
    fn trace(&mut self, chart: &Chart, start: usize, next: usize) {
        let (mut reached_by, mut pending) =
            (HashMap::from([(start, None)]), VecDeque::from([start]));
        while let Some(node) = pending.pop_front() {
            for (index, arrow) in chart.arrows.iter().enumerate() {
                if arrow.from == node
                    && chart.nodes[node].shape != Shape::Step
                    && !reached_by.contains_key(&arrow.to)
                {
                    reached_by.insert(arrow.to, Some(index));
                    pending.push_back(arrow.to);
                }
            }
        }
        let step = self.steps[next..]
            .iter()
            .map(|(node, _)| *node)
            .find(|node| reached_by.contains_key(node));
        let ends = reached_by
            .keys()
            .filter(|node| Some(chart.nodes[**node].shape) == self.end.map(Shape::End));
        let is_last = |node: &&usize| {
            chart.arrows.iter().all(|arrow| arrow.from != **node || arrow.way == Way::Restart)
        };
        let Some(mut node) = step.or_else(|| ends.filter(is_last).min().copied()) else { return };
        while let Some(arrow) = reached_by[&node] {
            self.arrows.insert(arrow);
            node = chart.arrows[arrow].from;
            if chart.nodes[node].shape == Shape::Fork {
                self.trace_branches(chart, node, next);
            }
        }
    }

    fn trace_branches(&mut self, chart: &Chart, fork: usize, next: usize) {
        for (index, arrow) in
            chart.arrows.iter().enumerate().filter(|(_, arrow)| arrow.from == fork)
        {
            if self.arrows.insert(index) {
                self.trace(chart, arrow.to, next);
            }
        }
    }
}

/// The arrow by which `step` left its node, if it did.
fn exit(chart: &Chart, node: usize, step: &StepExecution) -> Option<usize> {
    if step.status.is_running() || step.status == BatchStatus::Stopped || step.details.killed {
        return None;
    }
    let arrows = chart.arrows.iter().enumerate().filter(|(_, arrow)| arrow.from == node);
    let patterns = arrows.filter_map(|(index, arrow)| match &arrow.way {
        Way::On(pattern) => Some((pattern.clone(), index)),
        _ => (step.status != BatchStatus::Failed).then(|| ("*".to_owned(), index)),
    });
    ExitPatterns::from_iter(patterns).find(&step.exit.code).map(|(_, index)| *index)
}

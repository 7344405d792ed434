//! A flow as boxes and arrows, for whoever draws it.

use super::graph::{Branches, Graph, Kind, Target};
use crate::BatchStatus;

/// The picture of a job's flow. See [`Job::chart`](crate::Job::chart).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Chart {
    /// The flow begins at the first.
    pub nodes: Vec<ChartNode>,
    /// Those that leave one node are in the order in which their patterns are tried.
    pub arrows: Vec<Arrow>,
}

/// A box of a [`Chart`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChartNode {
    /// What it says, which for a step is its name.
    pub label: String,
    /// What it stands for.
    pub shape: Shape,
}

/// What a [`ChartNode`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A step.
    Step,
    /// A decider.
    Decider,
    /// The beginning or the end of a nested flow.
    Flow,
    /// The beginning of a split.
    Fork,
    /// Where its branches meet.
    Join,
    /// An end of a flow or a branch, with this status.
    End(BatchStatus),
}

/// A way from one node of a [`Chart`] to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arrow {
    /// The index of the node that it leaves.
    pub from: usize,
    /// The index of the node that it reaches.
    pub to: usize,
    /// When it is taken.
    pub way: Way,
}

/// When an [`Arrow`] is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// Unless its node fails.
    Next,
    /// On an exit code that fits this pattern.
    On(String),
    /// Side by side with the other branches of a split.
    Branch,
    /// By the restart after a stop.
    Restart,
}

impl Graph {
    pub fn chart(&self) -> Chart {
        let mut chart = Chart::default();
        chart.add(self, None);
        chart
    }
}

/// Where one graph lies in a chart.
#[derive(Clone, Copy)]
struct Part {
    first: usize,
    /// Where its ends lead, if it is a branch.
    join: Option<usize>,
}

impl Chart {
    fn add(&mut self, graph: &Graph, join: Option<usize>) {
        let part = Part { first: self.nodes.len(), join };
        for node in &graph.nodes {
            let name = node.name.clone();
            match node.kind {
                Kind::Step(_) => self.node(name, Shape::Step),
                Kind::Decider(_) => self.node(name, Shape::Decider),
                Kind::Entrance => self.node(name, Shape::Flow),
                Kind::Exit => self.node(format!("end of {name}"), Shape::Flow),
                Kind::Split(_) => self.node(name, Shape::Fork),
            };
        }
        for (node, mut from) in graph.nodes.iter().zip(part.first..) {
            if let Some(branches) = node.branches() {
                from = self.add_branches(from, &node.name, branches);
            }
            for (pattern, target) in node.routes.iter() {
                let way = match node.has_default_routes {
                    // That a failure fails the flow goes without saying.
                    true if pattern != "*" => continue,
                    true => Way::Next,
                    false => Way::On(pattern.to_owned()),
                };
                self.lead(from, way, target, part);
            }
        }
    }

    /// Returns their join.
    fn add_branches(&mut self, fork: usize, name: &str, branches: &Branches) -> usize {
        let join = self.node(format!("end of {name}"), Shape::Join);
        for (_, graph) in &branches.graphs {
            self.arrow(fork, Way::Branch, self.nodes.len());
            self.add(graph, Some(join));
        }
        join
    }

    fn lead(&mut self, from: usize, way: Way, target: &Target, part: Part) {
        let (status, code) = match target {
            Target::Node(to) => return self.arrow(from, way, part.first + to),
            Target::End { status, code, .. } => (*status, code),
            Target::Stop { code, .. } => (BatchStatus::Stopped, code),
        };
        let code = code.as_deref().map(|code| format!(": {code}")).unwrap_or_default();
        let end = self.node(format!("{status}{code}"), Shape::End(status));
        self.arrow(from, way, end);
        match (target, target.node(), part.join) {
            (Target::Stop { restart, .. }, ..) => self.lead(end, Way::Restart, restart, part),
            (_, Some(exit), _) => self.arrow(end, Way::Next, part.first + exit),
            (_, None, Some(join)) => self.arrow(end, Way::Branch, join),
            (_, None, None) => {}
        }
    }

    fn node(&mut self, label: String, shape: Shape) -> usize {
        self.nodes.push(ChartNode { label, shape });
        self.nodes.len() - 1
    }

    fn arrow(&mut self, from: usize, way: Way, to: usize) {
        self.arrows.push(Arrow { from, to, way });
    }
}

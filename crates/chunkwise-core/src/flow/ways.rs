//! Where the ways of a graph lead: to which nodes, and in which circles.

use std::collections::HashSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::graph::{Graph, Node};
use crate::Error;

impl Graph {
    pub(super) fn unreachable(&self) -> impl Iterator<Item = (String, Error)> {
        let reached: HashSet<_> = self.reach(0, |_| true).into_iter().collect();
        self.named_nodes().filter(move |(index, _)| !reached.contains(index)).map(|(_, node)| {
            let error = Error::config(format!("no way leads to `{}`", node.name));
            (
                node.name.clone(),
                error.with_hint("a step that has transitions goes only where they say"),
            )
        })
    }

    pub(super) fn idle_loops(&self) -> impl Iterator<Item = (String, Error)> {
        self.circles(Node::may_be_idle).into_iter().map(|circle| {
            let name = &self.nodes[circle[0]].name;
            (name.clone(), Error::config(format!("`{name}` is in a loop that runs no step")))
        })
    }

    /// Whether some way leads from its beginning to an end without a step.
    fn may_be_idle(&self) -> bool {
        let reached = self.reach(0, Node::may_be_idle).into_iter().map(|index| &self.nodes[index]);
        let mut ways =
            reached.filter(|node| node.may_be_idle()).flat_map(|node| node.routes.iter());
        ways.any(|(_, target)| target.node().is_none())
    }

    /// The nodes to which ways lead from `start` through chosen nodes.
    pub(super) fn reach(&self, start: usize, is_chosen: fn(&Node) -> bool) -> Vec<usize> {
        let edges = self.edges(is_chosen);
        Dfs::new(&edges, NodeIndex::new(start)).iter(&edges).map(NodeIndex::index).collect()
    }

    /// The sets of chosen nodes that can each lead to the other, or to themselves.
    pub(super) fn circles(&self, is_chosen: fn(&Node) -> bool) -> Vec<Vec<usize>> {
        let edges = self.edges(is_chosen);
        let circles = kosaraju_scc(&edges).into_iter();
        let circles = circles.filter(|set| set.len() > 1 || edges.contains_edge(set[0], set[0]));
        circles.map(|set| set.into_iter().map(NodeIndex::index).collect()).collect()
    }

    fn edges(&self, is_chosen: fn(&Node) -> bool) -> DiGraph<(), ()> {
        let mut edges = DiGraph::new();
        let indexes: Vec<_> = self.nodes.iter().map(|_| edges.add_node(())).collect();
        for (node, from) in self.nodes.iter().zip(&indexes).filter(|(node, _)| is_chosen(node)) {
            for to in node.routes.iter().filter_map(|(_, target)| target.node()) {
                edges.add_edge(*from, indexes[to], ());
            }
        }
        edges
    }
}

impl Node {
    fn may_be_idle(&self) -> bool {
        self.step().is_none() && self.graphs().all(Graph::may_be_idle)
    }
}

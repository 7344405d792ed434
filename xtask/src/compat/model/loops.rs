//! Which steps of a job share a loop.

use std::collections::HashSet;

use crate::compat::scenario::{Kind, Node};

/// Every way from a node to another, whatever the exit codes.
pub struct Ways(Vec<(String, String)>);

impl Ways {
    pub fn of(nodes: &[Node]) -> Self {
        let mut ways = Self(Vec::new());
        ways.add(nodes, "");
        ways
    }

    pub fn lead(&self, from: &str, to: &str) -> bool {
        let (mut reached, mut open) = (HashSet::new(), vec![from]);
        while let Some(here) = open.pop() {
            let onward = self.0.iter().filter(|way| way.0 == here).map(|way| way.1.as_str());
            open.extend(onward.filter(|next| reached.insert(*next)));
        }
        reached.contains(to)
    }

    /// A flow's `prefix` also stands for its end.
    fn add(&mut self, nodes: &[Node], prefix: &str) {
        for (index, node) in nodes.iter().enumerate() {
            let mut from = format!("{prefix}{}", node.name);
            if let Kind::Flow(inner) = &node.kind {
                self.0.push((from.clone(), format!("{from}.{}", inner[0].name)));
                from.push('.');
                self.add(inner, &from);
            }
            let targets: Vec<_> = if node.transitions.is_empty() {
                vec![None, nodes.get(index + 1).map(|following| following.name.as_str())]
            } else {
                node.transitions.iter().map(|transition| transition.target.as_deref()).collect()
            };
            for target in targets {
                self.0.push((from.clone(), format!("{prefix}{}", target.unwrap_or_default())));
            }
        }
    }
}

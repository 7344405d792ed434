//! A flow as a Mermaid chart.

use super::graph::{Branches, Graph, Kind, Target};
use crate::BatchStatus;

impl Graph {
    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        Chart { prefix: "", join: None, lines: &mut lines }.add(self);
        lines.join("\n    ")
    }
}

/// The part of a chart that shows one graph.
struct Chart<'a> {
    /// Sets its ids apart from those of other graphs.
    prefix: &'a str,
    /// Where its ends lead, if it is a branch.
    join: Option<&'a str>,
    lines: &'a mut Vec<String>,
}

impl Chart<'_> {
    fn add(&mut self, graph: &Graph) {
        let prefix = self.prefix;
        for (index, node) in graph.nodes.iter().enumerate() {
            let (id, name) = (format!("{prefix}n{index}"), label(&node.name));
            self.lines.push(match node.kind {
                Kind::Step(_) => format!("{id}[\"{name}\"]"),
                Kind::Decider(_) => format!("{id}{{\"{name}\"}}"),
                Kind::Entrance => format!("{id}[[\"{name}\"]]"),
                Kind::Exit => format!("{id}[[\"end of {name}\"]]"),
                Kind::Split(_) => format!("{id}[/\"{name}\"\\]"),
            });
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            let mut from = format!("{prefix}n{index}");
            if let Some(branches) = node.branches() {
                from = self.add_branches(&from, &node.name, branches);
            }
            for (number, (pattern, target)) in node.routes.iter().enumerate() {
                let arrow = match node.has_default_routes {
                    // That a failure fails the flow goes without saying.
                    true if pattern != "*" => continue,
                    true => "-->".to_owned(),
                    false => format!("-->|\"{}\"|", label(pattern)),
                };
                self.draw(&format!("{from} {arrow}"), target, format!("{prefix}e{index}_{number}"));
            }
        }
    }

    /// Returns the id of their join.
    fn add_branches(&mut self, split: &str, name: &str, branches: &Branches) -> String {
        let join = format!("{split}j");
        self.lines.push(format!("{join}[\\\"end of {}\"/]", label(name)));
        for (number, (_, graph)) in branches.graphs.iter().enumerate() {
            let prefix = &format!("{split}b{number}");
            self.lines.push(format!("{split} ==> {prefix}n0"));
            Chart { prefix, join: Some(&join), lines: self.lines }.add(graph);
        }
        join
    }

    /// `id` is free for an end.
    fn draw(&mut self, from: &str, target: &Target, id: String) {
        let prefix = self.prefix;
        let (status, code) = match target {
            Target::Node(to) => return self.lines.push(format!("{from} {prefix}n{to}")),
            Target::End { status, code, .. } => (*status, code),
            Target::Stop { code, .. } => (BatchStatus::Stopped, code),
        };
        let code = code.as_deref().map(|code| format!(": {}", label(code))).unwrap_or_default();
        self.lines.push(format!("{from} {id}([\"{status}{code}\"])"));
        match (target, target.node()) {
            (Target::Stop { restart, .. }, _) => {
                self.draw(&format!("{id} -.->|restart|"), restart, id + "r")
            }
            (_, Some(exit)) => self.lines.push(format!("{id} --> {prefix}n{exit}")),
            (_, None) => self.lines.extend(self.join.map(|join| format!("{id} ==> {join}"))),
        }
    }
}

/// Whatever Mermaid, Markdown or HTML might read as markup becomes an entity.
fn label(text: &str) -> String {
    let shown = text.chars().map(|c| match c.is_alphanumeric() || " -.?".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    });
    shown.collect()
}

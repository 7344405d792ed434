//! A flow as a Mermaid chart.

use super::graph::{Graph, Kind, Target};
use crate::BatchStatus;

impl Graph {
    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        for (index, node) in self.nodes.iter().enumerate() {
            let name = label(&node.name);
            lines.push(match node.kind {
                Kind::Step(_) => format!("n{index}[\"{name}\"]"),
                Kind::Decider(_) => format!("n{index}{{\"{name}\"}}"),
                Kind::Entrance => format!("n{index}[[\"{name}\"]]"),
                Kind::Exit => format!("n{index}[[\"end of {name}\"]]"),
            });
        }
        for (index, node) in self.nodes.iter().enumerate() {
            for (number, (pattern, target)) in node.routes.iter().enumerate() {
                let arrow = match node.has_default_routes {
                    // That a failure fails the flow goes without saying.
                    true if pattern != "*" => continue,
                    true => "-->".to_owned(),
                    false => format!("-->|\"{}\"|", label(pattern)),
                };
                draw(
                    &format!("n{index} {arrow}"),
                    target,
                    format!("e{index}_{number}"),
                    &mut lines,
                );
            }
        }
        lines.join("\n    ")
    }
}

/// `id` is free for an end.
fn draw(from: &str, target: &Target, id: String, lines: &mut Vec<String>) {
    let (status, code) = match target {
        Target::Node(to) => return lines.push(format!("{from} n{to}")),
        Target::End { status, code, .. } => (*status, code),
        Target::Stop { code, .. } => (BatchStatus::Stopped, code),
    };
    let code = code.as_deref().map(|code| format!(": {}", label(code))).unwrap_or_default();
    lines.push(format!("{from} {id}([\"{status}{code}\"])"));
    match target {
        Target::Stop { restart, .. } => {
            draw(&format!("{id} -.->|restart|"), restart, id + "r", lines)
        }
        _ => lines.extend(target.node().map(|exit| format!("{id} --> n{exit}"))),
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

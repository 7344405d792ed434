//! A chart in Mermaid's language.

use super::chart::{Arrow, Chart, Shape, Way};

impl Chart {
    /// The chart as Mermaid reads it.
    pub fn mermaid(&self) -> String {
        let nodes = self.nodes.iter().enumerate().map(|(index, node)| {
            let (open, close) = match node.shape {
                Shape::Step => ("[", "]"),
                Shape::Decider => ("{", "}"),
                Shape::Flow => ("[[", "]]"),
                Shape::Fork => ("[/", "\\]"),
                Shape::Join => ("[\\", "/]"),
                Shape::End(_) => ("([", "])"),
            };
            format!("n{index}{open}\"{}\"{close}", label(&node.label))
        });
        let arrows = self.arrows.iter().map(|Arrow { from, to, way }| match way {
            Way::Next => format!("n{from} --> n{to}"),
            Way::On(pattern) => format!("n{from} -->|\"{}\"| n{to}", label(pattern)),
            Way::Branch => format!("n{from} ==> n{to}"),
            Way::Restart => format!("n{from} -.->|restart| n{to}"),
        });
        nodes.chain(arrows).fold("flowchart TD".to_owned(), |text, line| text + "\n    " + &line)
    }
}

/// Whatever Mermaid, Markdown or HTML might read as markup becomes an entity.
fn label(text: &str) -> String {
    // A colon is markup only in a URL or an icon's name, where no space follows it.
    let is_plain = |at: usize, c: char| {
        c.is_alphanumeric() || " -.?".contains(c) || text[at..].starts_with(": ")
    };
    let shown = text.char_indices().map(|(at, c)| match is_plain(at, c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    });
    shown.collect()
}

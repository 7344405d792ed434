//! The paths of all columns, as one tree.

use std::collections::HashMap;

use chunkwise_core::{Error, Result, Schema};

use super::{MAX_STEPS, Syntax};

/// The node of the record itself.
pub(crate) const ROOT: usize = 0;

#[doc(hidden)]
#[derive(Clone)]
pub struct Shape<S> {
    pub(crate) nodes: Vec<Node<S>>,
    /// Whether names are looked up [`blurred`].
    is_loose: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Node<S> {
    pub step: S,
    /// Those whose path ends here.
    pub columns: Vec<usize>,
    /// In the order of their first columns.
    pub children: Vec<usize>,
    by_name: HashMap<String, Vec<usize>>,
}

impl<S: Default> Default for Shape<S> {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], is_loose: false }
    }
}

impl<S: AsRef<str> + Default + PartialEq> Shape<S> {
    /// For a writer. A column is at its entry in `paths`, or else under its name.
    pub(crate) fn of_output<F: Syntax<Step = S>>(
        syntax: &F,
        schema: &Schema,
        paths: &[(String, String)],
    ) -> Result<Self> {
        let mut paths: HashMap<_, _> = paths.iter().map(|(name, path)| (name, path)).collect();
        let mut shape = Self::default();
        for (index, column) in schema.columns().iter().enumerate() {
            let path = paths.remove(&column.name).cloned();
            path.map_or_else(|| F::path_of(&column.name), Ok)
                .and_then(|path| shape.add(syntax.steps(&path)?, index))
                .map_err(|error| error.about(format_args!("column `{}`", column.name)))?;
        }
        match paths.keys().min() {
            Some(name) => Err(Error::config(format!("`paths` names `{name}`, which is no column"))),
            None => Ok(shape),
        }
    }

    pub(crate) fn add(&mut self, steps: Vec<S>, column: usize) -> Result<()> {
        if steps.len() > MAX_STEPS {
            return Err(Error::config(format!("a path has at most {MAX_STEPS} steps")));
        }
        let mut at = ROOT;
        for step in steps {
            let alike = self.named(at, step.as_ref());
            let known = alike.iter().copied().find(|child| self.nodes[*child].step == step);
            at = known.unwrap_or_else(|| {
                let (new, parent) = (self.nodes.len(), &mut self.nodes[at]);
                parent.children.push(new);
                parent.by_name.entry(step.as_ref().to_owned()).or_default().push(new);
                self.nodes.push(Node { step, ..Node::default() });
                new
            });
        }
        self.nodes[at].columns.push(column);
        Ok(())
    }

    /// The children of `node` that have this name.
    pub(crate) fn named(&self, node: usize, name: &str) -> &[usize] {
        let by_name = &self.nodes[node].by_name;
        let found = if self.is_loose { by_name.get(&blurred(name)) } else { by_name.get(name) };
        found.map_or(&[], Vec::as_slice)
    }

    /// Only the paths of the columns that are `kept`, which names find however they are spelt.
    pub(crate) fn loosened(mut self, kept: &[bool]) -> Self {
        // Children stand behind their parents.
        for index in (0..self.nodes.len()).rev() {
            let mut node = std::mem::take(&mut self.nodes[index]);
            node.columns.retain(|column| kept[*column]);
            node.children.retain(|child| {
                !self.nodes[*child].columns.is_empty() || !self.nodes[*child].children.is_empty()
            });
            node.by_name.clear();
            for child in &node.children {
                node.by_name
                    .entry(blurred(self.nodes[*child].step.as_ref()))
                    .or_default()
                    .push(*child);
            }
            self.nodes[index] = node;
        }
        Self { is_loose: true, ..self }
    }

    /// For a writer: fails if two columns have one place, or one's place `is_inside` another's.
    pub(crate) fn check_apart(&self, schema: &Schema, is_inside: fn(&S) -> bool) -> Result<()> {
        let is_full =
            |node: &Node<S>| node.children.iter().any(|child| is_inside(&self.nodes[*child].step));
        let clash = self.nodes.iter().find_map(|node| match node.columns[..] {
            [_, column, ..] => Some(column),
            [column] if is_full(node) => Some(column),
            _ => None,
        });
        clash.map_or(Ok(()), |column| {
            let name = &schema.columns()[column].name;
            Err(Error::config(format!("the place of column `{name}` also holds another column"))
                .with_hint("give each a place of its own in `paths`"))
        })
    }
}

/// A name without its case and what stands between its words.
fn blurred(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-'), "")
        .to_uppercase()
        .to_lowercase()
}

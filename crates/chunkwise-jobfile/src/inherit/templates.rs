//! `[template.NAME]`: abstract steps.

use std::collections::{BTreeMap, HashSet};

use chunkwise_core::Error;

use super::merge;
use crate::document::{Node, Tree, quoted, weight};
use crate::suggest;

/// Each template with all that it inherits, or `None` if that is faulty and has been reported.
#[derive(Default)]
pub(crate) struct Templates<'a> {
    written: BTreeMap<&'a str, Node<'a>>,
    complete: BTreeMap<&'a str, Option<Tree<'a>>>,
}

impl<'a> Templates<'a> {
    pub fn read(node: Node<'a>) -> Option<Self> {
        let written = node.entries(|template| Some((template.key(), template)))?;
        let mut templates = Self { written: written.iter().copied().collect(), ..Self::default() };
        written.into_iter().for_each(|(_, template)| templates.resolve(template));
        Some(templates)
    }

    /// `step` with all that it inherits.
    pub fn apply(&self, step: Node<'a>) -> Option<Tree<'a>> {
        if !step.value().is_table() {
            return step.must_be("a table");
        }
        let Some(parent) = step.entry("parent") else { return Some(merge::orphan(step)) };
        let name = parent.string()?;
        let Some(inherited) = self.complete.get(name) else {
            let hint = suggest::hint(name, "templates", self.written.keys().copied());
            let error = Error::config(format!("there is no template {}", quoted(name)));
            return parent.refuse(error.with_hint(hint));
        };
        let files = step.reading.files;
        let inherited = inherited.as_ref().filter(|_| !files.is_spent())?;
        files.spend(parent, weight(inherited))?;
        merge::inherit(step, inherited.clone())
    }

    /// The sound templates, with all that they inherit.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let complete = self.written.values().zip(self.complete.values());
        complete.filter_map(|(node, tree)| Some(node.with(tree.as_ref()?)))
    }

    /// Completes `template` and its ancestors, the oldest first. There may be too many to recurse.
    fn resolve(&mut self, template: Node<'a>) {
        let (mut line, mut seen, mut next) = (Vec::new(), HashSet::new(), Some(template));
        while let Some(template) = next.filter(|next| !self.complete.contains_key(next.key())) {
            let parent = template.entry("parent");
            if !seen.insert(template.key()) {
                let name = quoted(template.key());
                let error = Error::config(format!("template {name} inherits from itself"));
                parent.unwrap_or(template).refuse::<()>(error);
                return self.complete.extend(seen.into_iter().map(|name| (name, None)));
            }
            line.push(template);
            next = parent.and_then(|parent| self.written.get(parent.value().as_str()?).copied());
        }
        for template in line.into_iter().rev() {
            if let Some(name) = template.entry("name") {
                name.report(&name.key_place(), Error::config("a template's name is in its header"));
            }
            let complete = self.apply(template).filter(|_| template.entry("name").is_none());
            self.complete.insert(template.key(), complete);
        }
    }
}

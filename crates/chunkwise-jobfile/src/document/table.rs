//! A table that remembers which keys were asked for. Asking for a key is what defines it.

use chunkwise_core::Error;
use toml::de::DeTable;

use super::{Node, quoted};
use crate::suggest;

/// Reads the table of one type of component.
pub(crate) type ReadType<T> = fn(&mut Table<'_>) -> Option<T>;

/// See [`Node::table`].
pub(crate) struct Table<'a> {
    pub node: Node<'a>,
    entries: &'a DeTable<'a>,
    what: String,
    asked: Vec<&'static str>,
    /// Each lists keys of which one should have been there.
    missing: Vec<Vec<&'static str>>,
    /// False if the table's type, and so its set of keys, is not known.
    knows_its_keys: bool,
}

impl<'a> Table<'a> {
    pub(super) fn new(node: Node<'a>, entries: &'a DeTable<'a>, what: &str) -> Self {
        let (asked, missing) = (Vec::new(), Vec::new());
        Self { node, entries, what: what.to_owned(), asked, missing, knows_its_keys: true }
    }

    pub fn get(&mut self, key: &'static str) -> Option<Node<'a>> {
        self.asked.push(key);
        self.entries.get_key_value(key).map(|entry| self.node.child(entry))
    }

    /// Accepts keys that have been dealt with elsewhere.
    pub fn knows(&mut self, keys: &[&'static str]) {
        self.asked.extend(keys);
    }

    /// The entries that nobody has asked for. The caller answers for their keys.
    pub fn rest(&mut self) -> Vec<Node<'a>> {
        self.knows_its_keys = false;
        let nodes = self.entries.iter().map(|entry| self.node.child(entry));
        nodes.filter(|node| !self.asked.contains(&node.key())).collect()
    }

    /// A faulty value gives `None` as an absent one does, but then the file is refused.
    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Option<T>,
    ) -> Option<T> {
        self.get(key).and_then(read)
    }

    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(Node<'a>) -> Option<T>,
    ) -> Option<T> {
        self.get(key).or_else(|| self.needs_one_of(&[key])).and_then(read)
    }

    pub fn needs_one_of<T>(&mut self, keys: &[&'static str]) -> Option<T> {
        self.missing.push(keys.to_vec());
        None
    }

    /// Reads the rest of the table as its `type` says. `role` is `reader`, for example.
    pub fn by_type<T>(&mut self, role: &str, types: &[(&str, ReadType<T>)]) -> Option<T> {
        if self.node.reading.is_draft() && self.node.entry("type").is_none() {
            // Whoever inherits it picks the type, so any type's key may be meant.
            let problems = self.node.reading.problems.take();
            self.asked.push("type");
            types.iter().for_each(|(_, read)| drop(read(self)));
            self.node.reading.problems.replace(problems);
            return None;
        }
        self.choose_type(role, types)?(self)
    }

    pub fn choose_type<T: Copy>(&mut self, role: &str, types: &[(&str, T)]) -> Option<T> {
        let chosen = self.required("type", |node| {
            Some((node.choice(&format!("{role} type"), types)?, node.string()?))
        });
        self.knows_its_keys = chosen.is_some();
        let (read, name) = chosen?;
        self.what = format!("the {name} {role}");
        Some(read)
    }

    pub(super) fn finish(mut self) {
        #[cfg(test)]
        crate::schema::agreement::note(self.node, &self.asked);
        let nodes = self.entries.iter().map(|entry| self.node.child(entry));
        for node in nodes.filter(|node| self.knows_its_keys && !self.asked.contains(&node.key())) {
            let known = self.asked.iter().copied();
            // A misspelt key is one problem, not also a missing one.
            if let Some(meant) = suggest::nearest(node.key(), known.clone()) {
                self.missing.retain(|keys| !keys.contains(&meant));
            }
            let error =
                Error::config(format!("unknown key {} in {}", quoted(node.key()), self.what));
            node.report_unknown(
                &node.key_place(),
                error.with_hint(suggest::hint(node.key(), "keys", known)),
            );
        }
        for keys in &self.missing {
            let error = Error::config(format!("{} needs `{}`", self.what, keys.join("` or `")));
            self.node.report(&self.node.place(), error);
        }
    }
}

//! rustdoc's JSON of our crates, with the links from one to another.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Docs {
    crates: Vec<Value>,
    /// Each of our items, as its crate's number and its id there.
    defined: HashMap<Definition, (usize, String)>,
}

/// An item's kind and the path at which it is defined, which are the same in every crate's JSON.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Definition {
    kind: String,
    pub path: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    of_crate: &'a Value,
    pub json: &'a Value,
}

impl Docs {
    pub fn load<'a>(folder: &Path, packages: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut docs = Self { crates: Vec::new(), defined: HashMap::new() };
        for package in packages {
            let path = folder.join(package.replace('-', "_")).with_extension("json");
            let bytes = std::fs::read(&path).with_context(|| path.display().to_string())?;
            let json: Value = serde_json::from_slice(&bytes)?;
            let paths = json["paths"].as_object().context("rustdoc's JSON has no `paths`")?;
            for (id, summary) in paths.iter().filter(|(_, summary)| summary["crate_id"] == 0) {
                docs.defined.insert(Definition::of(summary), (docs.crates.len(), id.clone()));
            }
            docs.crates.push(json);
        }
        Ok(docs)
    }

    pub fn root(&self, package: &str) -> Option<Item<'_>> {
        self.find(&Definition { kind: "module".into(), path: vec![package.replace('-', "_")] })
    }

    /// `None` if it is hidden, or not ours.
    pub fn find(&self, definition: &Definition) -> Option<Item<'_>> {
        let (number, id) = self.defined.get(definition)?;
        let of_crate = &self.crates[*number];
        Some(Item { of_crate, json: of_crate["index"].get(id)? })
    }
}

impl Definition {
    fn of(summary: &Value) -> Self {
        let path = list(&summary["path"]).iter().map(|name| text(name).to_owned()).collect();
        Self { kind: text(&summary["kind"]).to_owned(), path }
    }

    pub fn is_ours(&self) -> bool {
        self.path[0].starts_with("chunkwise")
    }
}

impl<'a> Item<'a> {
    pub fn name(self) -> &'a str {
        text(&self.json["name"])
    }

    /// Its kind, and what it has as one of that kind.
    pub fn inner(self) -> (&'a str, &'a Value) {
        variant(&self.json["inner"])
    }

    /// The item with this id in the same crate, unless it is private or hidden.
    pub fn beside(self, id: &Value) -> Option<Self> {
        Some(Self { json: self.of_crate["index"].get(id.to_string())?, ..self })
    }

    pub fn each(self, ids: &'a Value) -> impl Iterator<Item = Self> {
        list(ids).iter().filter_map(move |id| self.beside(id))
    }

    pub fn definition_of(self, id: &Value) -> Option<Definition> {
        self.of_crate["paths"].get(id.to_string()).map(Definition::of)
    }
}

/// The name and the content of an enum's value.
pub fn variant(json: &Value) -> (&str, &Value) {
    let entry = json.as_object().and_then(|object| object.iter().next());
    entry.map_or((text(json), &Value::Null), |(name, content)| (name, content))
}

pub fn list(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

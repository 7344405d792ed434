//! A TOML table that knows the XML behind each of its keys.

use std::fmt::Write;

use toml::Value;

use crate::Spot;

#[derive(Clone)]
pub(crate) struct Table {
    pub spot: Spot,
    entries: Vec<(String, Item, Spot)>,
}

/// Wherever in the XML they stand.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let is_in_other = |(key, item, _): &(String, Item, Spot)| other.get(key) == Some(item);
        self.entries.len() == other.entries.len() && self.entries.iter().all(is_in_other)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Item {
    /// On its key's line.
    Value(Value),
    /// Under a header.
    Table(Table),
    Tables(Vec<Table>),
}

impl<T: Into<Value>> From<T> for Item {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl Table {
    pub fn new(spot: &Spot) -> Self {
        Self { spot: spot.clone(), entries: Vec::new() }
    }

    /// That of a component.
    pub fn of_type(name: &str, spot: &Spot) -> Self {
        Self::new(spot).with("type", name)
    }

    pub fn with(mut self, key: &str, item: impl Into<Item>) -> Self {
        self.set(key, item);
        self
    }

    /// Text is written as it is given, so a literal `${` in it must be [escaped](literal).
    pub fn set(&mut self, key: &str, item: impl Into<Item>) {
        self.set_at(key, item, &self.spot.clone());
    }

    pub fn set_at(&mut self, key: &str, item: impl Into<Item>, spot: &Spot) {
        let entry = (key.to_owned(), item.into(), spot.clone());
        match self.entries.iter_mut().find(|(known, ..)| known == key) {
            Some(known) => *known = entry,
            None => self.entries.push(entry),
        }
    }

    pub fn set_some(&mut self, key: &str, item: Option<impl Into<Item>>) {
        item.into_iter().for_each(|item| self.set(key, item));
    }

    /// Sets one table or several, and nothing for none.
    pub fn set_tables(&mut self, key: &str, mut tables: Vec<Self>) {
        match tables.len() {
            0 => {}
            1 => self.set(key, Item::Table(tables.remove(0))),
            _ => self.set(key, Item::Tables(tables)),
        }
    }

    /// Sets each key of `other`.
    pub fn extend(&mut self, other: Self) {
        other.entries.into_iter().for_each(|(key, item, spot)| self.set_at(&key, item, &spot));
    }

    pub fn remove(&mut self, keys: &[&str]) {
        self.entries.retain(|(key, ..)| !keys.contains(&key.as_str()));
    }

    pub fn get(&self, key: &str) -> Option<&Item> {
        self.entries.iter().find(|(known, ..)| known == key).map(|(_, item, _)| item)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let Item::Value(value) = self.get(key)? { value.as_str() } else { None }
    }

    /// The table under `key`, or those of its list.
    pub fn tables(&self, key: &str) -> &[Self] {
        match self.get(key) {
            Some(Item::Table(table)) => std::slice::from_ref(table),
            Some(Item::Tables(tables)) => tables,
            _ => &[],
        }
    }

    /// Sets a key of the table under `outer`, which is added if need be.
    pub fn set_within(&mut self, outer: &str, key: &str, item: impl Into<Item>, spot: &Spot) {
        let mut inner = self.tables(outer).first().cloned().unwrap_or_else(|| Self::new(spot));
        inner.set_at(key, item, spot);
        self.set(outer, Item::Table(inner));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Appends it to `text`, and the spot of each line to `spots`. `path` is its dotted name.
    pub fn write(&self, path: &str, text: &mut String, spots: &mut Vec<Spot>) {
        let mut line = |text: &mut String, line: String, spot: &Spot| {
            spots.extend(line.split('\n').map(|_| spot.clone()));
            let _ = writeln!(text, "{line}");
        };
        let mut inner = Vec::new();
        for (key, item, spot) in &self.entries {
            let key = quoted(key);
            let name = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            match item {
                Item::Value(value) => line(text, format!("{key} = {}", spelt(value)), spot),
                Item::Table(table) => inner.push((format!("[{name}]"), name, table)),
                Item::Tables(tables) => {
                    inner.extend(tables.iter().map(|it| (format!("[[{name}]]"), name.clone(), it)))
                }
            }
        }
        for (header, name, table) in inner {
            let has_values =
                table.entries.iter().any(|(_, item, _)| matches!(item, Item::Value(_)));
            if has_values || table.is_empty() || header.starts_with("[[") {
                spots.extend([table.spot.clone(), table.spot.clone()]);
                let _ = writeln!(text, "\n{header}");
            }
            table.write(&name, text, spots);
        }
    }
}

/// A long list has a line for each member.
fn spelt(value: &Value) -> String {
    let inline = value.to_string();
    match value {
        Value::Array(members) if inline.len() > 100 => {
            format!(
                "[\n{}]",
                members.iter().map(|member| format!("    {member},\n")).collect::<String>()
            )
        }
        _ => inline,
    }
}

fn quoted(key: &str) -> String {
    if !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return key.to_owned();
    }
    let escaped = key.chars().map(|c| match c {
        '"' | '\\' | '\0'..' ' | '\x7f' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// `text` as a job file must write it, so that nothing in it is filled in.
pub(crate) fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

/// A table on one line.
pub(crate) fn inline<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    Value::Table(
        entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    )
}

//! The JSON Schema of job files.
//!
//! The reader knows a key by asking for it, and has no words for it. So the keys are described once
//! more here, and `agreement` fails unless the two have the same keys, kinds of value and choices.

#[cfg(test)]
pub(crate) mod agreement;
mod files;
mod job;
mod shape;
mod step;
mod stores;

use serde_json::{Map, Value, json};

use self::shape::{Key, Role, Shape, Type};
use crate::Components;

/// The JSON Schema (draft 7) of the job files that a program with these `components` reads.
///
/// It knows each key and the kind of its value. What is missing or does not go together is left to
/// [`JobFile::check`](crate::JobFile::check), since it depends on what is inherited.
pub fn json_schema(components: &Components) -> String {
    let mut schema = Schema { components, definitions: Map::new() };
    let mut root = schema.object(job::JOB.keys.iter().copied().flatten());
    root["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    root["title"] = json!("A chunkwise job file");
    root["definitions"] = schema.definitions.into();
    format!("{root:#}")
}

const BOOLEANS: &[&str] =
    &["true", "false", "t", "f", "yes", "no", "y", "n", "on", "off", "1", "0"];

struct Schema<'a> {
    components: &'a Components,
    definitions: Map<String, Value>,
}

impl Schema<'_> {
    fn of(&mut self, shape: &Shape) -> Value {
        match shape {
            Shape::Text => json!({ "type": "string" }),
            Shape::Boolean => json!({ "type": "boolean" }),
            Shape::Integer => json!({ "type": "integer" }),
            Shape::Scalar => json!({ "type": ["string", "number", "boolean"] }),
            Shape::Choice(words) => json!({ "enum": words }),
            Shape::LateBoolean => self
                .define("late-boolean", |_| late(json!({ "type": "boolean" }), &any_of(BOOLEANS))),
            Shape::LateInteger => {
                self.define("late-integer", |_| late(json!({ "type": "integer" }), "[+-]?[0-9]+"))
            }
            Shape::LateNumber => {
                self.define("late-number", |_| late(json!({ "type": "number" }), "[0-9.eE+-]+"))
            }
            Shape::LateChoice(words) => late(json!({ "enum": words }), &any_of(words)),
            Shape::List(member) => json!({ "type": "array", "items": self.of(member) }),
            Shape::Several(member) => {
                json!({ "anyOf": [self.of(member), self.of(&Shape::List(member))] })
            }
            Shape::Map(entry) => {
                json!({ "type": "object", "additionalProperties": self.of(entry) })
            }
            Shape::Either(shapes) => {
                json!({ "anyOf": shapes.iter().map(|shape| self.of(shape)).collect::<Value>() })
            }
            Shape::Table(table) => self
                .define(table.name, |schema| schema.object(table.keys.iter().copied().flatten())),
            Shape::Component(role) => self.define(role.name, |schema| schema.component(role)),
        }
    }

    fn define(&mut self, name: &str, definition: impl FnOnce(&mut Self) -> Value) -> Value {
        if !self.definitions.contains_key(name) {
            let definition = definition(self);
            self.definitions.insert(name.to_owned(), definition);
        }
        // Draft 7 passes over a description that stands beside a `$ref`.
        json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] })
    }

    fn object<'k>(&mut self, keys: impl IntoIterator<Item = &'k Key>) -> Value {
        let properties = keys.into_iter().map(|Key(name, shape, meaning)| {
            let mut property = self.of(shape);
            property["description"] = json!(meaning);
            ((*name).to_owned(), property)
        });
        let properties: Map<_, _> = properties.collect();
        json!({ "type": "object", "properties": properties, "additionalProperties": false })
    }

    fn component(&mut self, role: &Role) -> Value {
        let needed: &[&str] = if role.inherits { &[] } else { &["type"] };
        let mut forms = Vec::new();
        if !role.plain.is_empty() {
            forms.push(self.object(role.plain));
        }
        for Type(name, meaning, keys) in role.types {
            let mut form = self.object(role.common.iter().chain(keys.iter().copied().flatten()));
            form["properties"]["type"] = json!({ "const": name, "description": meaning });
            form["required"] = json!(needed);
            forms.push(form);
        }
        let own = |mut names: Value, needed: &[&str]| {
            names["description"] = json!("A program's own type. The other keys are its settings.");
            json!({ "type": "object", "properties": { "type": names }, "required": needed })
        };
        let registered = (role.registered)(self.components);
        if !registered.is_empty() {
            forms.push(own(json!({ "enum": registered }), needed));
        } else if role.types.is_empty() {
            // It cannot be a slip for a built-in type, so the file is meant for another program.
            forms.push(own(json!({ "type": "string" }), &["type"]));
        }
        json!({ "anyOf": forms })
    }
}

/// A value in TOML's `own` form, or text that has a variable or that `spells` such a value.
fn late(own: Value, spells: &str) -> Value {
    json!({ "anyOf": [own, { "type": "string", "pattern": format!(r"\$\{{|^\s*({spells})\s*$") }] })
}

/// A pattern for these words in any case, for which JSON Schema has no flag.
fn any_of(words: &[&str]) -> String {
    let letter = |c: char| match c.is_ascii_lowercase() {
        true => format!("[{c}{}]", c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    words.iter().map(|word| word.chars().map(letter).collect()).collect::<Vec<String>>().join("|")
}

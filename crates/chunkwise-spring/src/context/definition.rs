//! What an element says about a bean, with all that it inherits.

use std::rc::Rc;

use super::{Context, Element, namespace};
use crate::{Finding, Spot};

const MAX_PARENTS: usize = 64;
/// These say when and how often a bean is made, which changes nothing here.
const HARMLESS: [&str; 12] = [
    "id",
    "name",
    "class",
    "parent",
    "abstract",
    "scope",
    "lazy-init",
    "depends-on",
    "primary",
    "autowire-candidate",
    "destroy-method",
    "singleton",
];

#[derive(Clone)]
pub(crate) struct Value {
    pub shape: Shape,
    pub spot: Spot,
    /// Whether it is a list or a map that follows its parent's.
    pub merges: bool,
}

#[derive(Clone)]
pub(crate) enum Shape {
    Null,
    Text(String),
    Reference(String),
    Bean(Rc<Element>),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn new(shape: Shape, spot: &Spot) -> Self {
        Self { shape, spot: spot.clone(), merges: false }
    }

    pub fn text(text: &str, spot: &Spot) -> Self {
        Self::new(Shape::Text(text.to_owned()), spot)
    }

    /// Of an element such as `<value>`, `<ref>`, `<list>` or `<bean>`.
    pub(super) fn of(element: &Rc<Element>) -> Self {
        let name = || {
            ["bean", "local", "parent"]
                .iter()
                .find_map(|it| element.attribute(it))
                .unwrap_or_default()
                .to_owned()
        };
        let entry = |entry: &Rc<Element>| {
            let inner = entry.children.iter().find(|child| child.name == "key");
            let key = inner.map_or_else(
                || Self::held_by(entry, "key", "key-ref"),
                |key| Self::held_by(key, "value", "ref"),
            );
            (
                key,
                if entry.name == "prop" {
                    Self::text(entry.text.trim(), &entry.spot)
                } else {
                    Self::held_by(entry, "value", "value-ref")
                },
            )
        };
        let shape = match (element.space.as_str(), element.name.as_str()) {
            ("beans", "null") => Shape::Null,
            ("beans", "value") => Shape::Text(element.text.clone()),
            ("beans", "idref") => Shape::Text(name()),
            ("beans", "ref") => Shape::Reference(name()),
            ("beans" | "util", "list" | "set" | "array") => {
                Shape::List(element.children.iter().map(Self::of).collect())
            }
            ("beans" | "util", "map" | "props") => {
                Shape::Map(element.children.iter().map(entry).collect())
            }
            ("util", "properties") if element.attribute("location").is_none() => {
                Shape::Map(element.children.iter().map(entry).collect())
            }
            ("util", "constant") => constant(element.attribute("static-field").unwrap_or_default())
                .map_or_else(|| Shape::Bean(Rc::clone(element)), Shape::Text),
            _ => Shape::Bean(Rc::clone(element)),
        };
        Self {
            merges: element.attribute("merge") == Some("true"),
            ..Self::new(shape, &element.spot)
        }
    }

    /// By one of two attributes, or by its child.
    pub(super) fn held_by(element: &Element, text: &str, reference: &str) -> Self {
        let written = element.even_empty(text).map(|text| Shape::Text(text.to_owned()));
        let written =
            written.or(element.attribute(reference).map(|name| Shape::Reference(name.to_owned())));
        let child =
            element.children.iter().find(|child| !["key", "meta"].contains(&child.name.as_str()));
        match (written, child) {
            (None, Some(child)) => Self::of(child),
            (written, _) => Self::new(written.unwrap_or(Shape::Null), &element.spot),
        }
    }

    fn following(mut self, inherited: Self) -> Self {
        match (&mut self.shape, inherited.shape) {
            (Shape::List(own), Shape::List(first)) if self.merges => _ = own.splice(0..0, first),
            (Shape::Map(own), Shape::Map(first)) if self.merges => _ = own.splice(0..0, first),
            _ => {}
        }
        self
    }
}

/// The value of a constant that jobs use. Of any other of a library it is the name, as of an enum's member.
fn constant(field: &str) -> Option<String> {
    let libraries = ["java.", "javax.", "jakarta.", "org.springframework."];
    libraries.iter().find(|library| field.starts_with(*library))?;
    let value = match field.rsplit('.').next().unwrap_or(field) {
        "DELIMITER_TAB" => "\t",
        "DELIMITER_COMMA" => ",",
        "DEFAULT_QUOTE_CHARACTER" => "\"",
        "MAX_VALUE" if field.contains("Integer") => "2147483647",
        "TRUE" => "true",
        "FALSE" => "false",
        name => name,
    };
    Some(value.to_owned())
}

pub(crate) struct Definition {
    pub id: Option<String>,
    /// For an element of another namespace than that of beans, its tag.
    pub class: String,
    pub is_abstract: bool,
    pub properties: Vec<(String, Value)>,
    /// Those of its constructor, in order, some with names.
    pub arguments: Vec<(Option<String>, Value)>,
}

impl Definition {
    pub fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// A property as it is written.
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        if let Shape::Text(text) = &self.property(name)?.shape { Some(text.trim()) } else { None }
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        match self.properties.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = value.following(known.clone()),
            None => self.properties.push((name.to_owned(), value)),
        }
    }

    fn set_argument(&mut self, index: Option<&str>, name: Option<&str>, value: Value) {
        let named =
            self.arguments.iter().position(|(known, _)| name.is_some() && known.as_deref() == name);
        let index = index.and_then(|index| index.parse::<u8>().ok()).map(usize::from).or(named);
        let index = index.unwrap_or(self.arguments.len());
        let gap = (None, Value::new(Shape::Null, &value.spot));
        self.arguments.resize(self.arguments.len().max(index + 1), gap);
        self.arguments[index] = (name.map(str::to_owned), value);
    }

    fn read_bean(&mut self, bean: &Element) {
        for attribute in &bean.attributes {
            let (name, shape) = match attribute.name.strip_suffix("-ref") {
                Some(name) => (name, Shape::Reference(attribute.value.trim().to_owned())),
                None => (attribute.name.as_str(), Shape::Text(attribute.value.clone())),
            };
            let value = Value::new(shape, &attribute.spot);
            match (attribute.space.as_str(), name.strip_prefix('_')) {
                ("p", _) => self.set(&camel_case(name), value),
                ("c", Some(index)) => self.set_argument(Some(index), None, value),
                ("c", None) => self.set_argument(None, Some(&camel_case(name)), value),
                _ if HARMLESS.contains(&name)
                    || ["default", "no", ""].contains(&attribute.value.as_str()) => {}
                // As a property that nobody asks for, it is reported.
                _ => self.set(name, value),
            }
        }
        for child in &bean.children {
            let value = || Value::held_by(child, "value", "ref");
            match child.name.as_str() {
                "property" => self.set(child.attribute("name").unwrap_or_default(), value()),
                "constructor-arg" => {
                    self.set_argument(child.attribute("index"), child.attribute("name"), value())
                }
                "meta" | "qualifier" | "scoped-proxy" => {}
                _ => self.set(&child.tag(), Value::of(child)),
            }
        }
    }
}

pub(super) fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    first
        + &words
            .map(|word| {
                word.chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(word.chars().skip(1))
                    .collect::<String>()
            })
            .collect::<String>()
}

impl Context {
    pub(crate) fn define(&self, element: &Rc<Element>) -> Result<Definition, Finding> {
        let mut lineage = vec![element];
        while let Some(name) = lineage.last().and_then(|last| last.attribute("parent")) {
            let spot = &lineage[lineage.len() - 1].spot;
            let parent = self.find(name).ok_or_else(|| {
                Finding::new(spot, format!("there is no bean `{name}` to inherit from"))
            })?;
            if lineage.len() == MAX_PARENTS || lineage.iter().any(|known| Rc::ptr_eq(known, parent))
            {
                return Err(Finding::new(
                    spot,
                    format!("the parent `{name}` leads back here, or too far"),
                ));
            }
            lineage.push(parent);
        }
        let name = element.attribute("name").and_then(|names| names.split([',', ';', ' ']).next());
        let mut definition = Definition {
            id: element.attribute("id").or(name).map(str::to_owned),
            class: String::new(),
            is_abstract: element.attribute("abstract") == Some("true"),
            properties: Vec::new(),
            arguments: Vec::new(),
        };
        for ancestor in lineage.into_iter().rev() {
            if ancestor.is("beans", "bean") {
                definition.class =
                    ancestor.attribute("class").map_or(definition.class, str::to_owned);
                definition.read_bean(ancestor);
            } else {
                definition.class = ancestor.tag();
                namespace::read(ancestor, &mut definition);
            }
        }
        Ok(definition)
    }
}

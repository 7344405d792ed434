//! An element of another namespace as a bean, so that it inherits from beans, and they from it.
//!
//! A step's settings get the names that Spring Batch's factory beans have for them.

use std::rc::Rc;

use super::definition::{Definition, camel_case};
use super::{Element, Shape, Value};

/// Elements whose settings are those of the step around them.
const PARTS: [&str; 3] = ["tasklet", "chunk", "transaction-attributes"];
const NODES: [&str; 4] = ["step", "split", "flow", "decision"];
const TRANSITIONS: [&str; 4] = ["next", "end", "fail", "stop"];

fn property_name(owner: &str, name: &str) -> String {
    match (owner, name) {
        ("tasklet", "ref" | "bean") => "tasklet".to_owned(),
        ("chunk", "reader" | "processor" | "writer") => camel_case(&format!("item-{name}")),
        ("chunk", "reader-transactional-queue") => "isReaderTransactionalQueue".to_owned(),
        ("transaction-attributes", "timeout") => "transactionTimeout".to_owned(),
        ("job", "validator") => "jobParametersValidator".to_owned(),
        ("job", "incrementer") => "jobParametersIncrementer".to_owned(),
        ("job", "listeners") => "jobExecutionListeners".to_owned(),
        ("step", "listeners") | ("tasklet" | "chunk", "listeners") => "listeners".to_owned(),
        (_, "bean") => "ref".to_owned(),
        _ => camel_case(name),
    }
}

pub(super) fn read(element: &Element, definition: &mut Definition) {
    // A step has listeners at up to three levels, which are one list.
    let mut own = Vec::new();
    collect(element, &mut own);
    own.into_iter().for_each(|(name, value)| definition.set(&name, value));
}

fn collect(element: &Element, own: &mut Vec<(String, Value)>) {
    let is_batch = element.space == "batch";
    let owner = if is_batch { element.name.as_str() } else { "" };
    for attribute in element.attributes.iter().filter(|it| !it.value.trim().is_empty()) {
        if !["id", "parent", "abstract", "next"].contains(&attribute.name.as_str()) {
            own.push((
                property_name(owner, &attribute.name),
                Value::text(&attribute.value, &attribute.spot),
            ));
        }
    }
    if element.space == "util" && !element.children.is_empty() {
        let entries = element.children.iter().map(|it| {
            (Value::held_by(it, "key", "key-ref"), Value::text(it.text.trim(), &it.spot))
        });
        return own
            .push(("value".to_owned(), Value::new(Shape::Map(entries.collect()), &element.spot)));
    }
    for child in &element.children {
        let (name, is_ours) = (child.name.as_str(), is_batch && child.space == "batch");
        let value = match name {
            _ if !is_ours => Value::of(child),
            _ if TRANSITIONS.contains(&name) || (owner == "job" && NODES.contains(&name)) => {
                continue;
            }
            _ if PARTS.contains(&name) => {
                collect(child, own);
                continue;
            }
            "listeners" | "retry-listeners" | "streams" => {
                list(child, Shape::List(child.children.iter().map(held).collect()))
            }
            _ if name.ends_with("exception-classes") => {
                list(child, Shape::Map(child.children.iter().map(exception).collect()))
            }
            "reader" | "processor" | "writer" | "skip-policy" | "retry-policy" | "validator" => {
                held(child)
            }
            _ => Value::new(Shape::Bean(Rc::clone(child)), &child.spot),
        };
        let name = property_name(owner, name);
        match (own.iter_mut().find(|(known, _)| *known == name), value) {
            (
                Some((_, Value { shape: Shape::List(known), merges, .. })),
                Value { shape: Shape::List(more), merges: too, .. },
            ) => {
                known.extend(more);
                *merges |= too;
            }
            (_, value) => own.push((name, value)),
        }
    }
}

fn list(element: &Element, shape: Shape) -> Value {
    Value { merges: element.attribute("merge") == Some("true"), ..Value::new(shape, &element.spot) }
}

/// The bean that an element such as `<listener>` stands for. Which of its methods are called is its port's affair.
fn held(element: &Rc<Element>) -> Value {
    Value::held_by(element, "value", "ref")
}

fn exception(rule: &Rc<Element>) -> (Value, Value) {
    let is_included = if rule.name == "exclude" { "false" } else { "true" };
    (
        Value::text(rule.attribute("class").unwrap_or_default(), &rule.spot),
        Value::text(is_included, &rule.spot),
    )
}

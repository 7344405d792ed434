//! What Java's items would be in the step at hand, since that decides what kind of message one is.

use crate::context::{Shape, Value};
use crate::translator::Translator;

/// The properties that lead from a reader to what makes its items.
const LEADS: [&str; 4] = ["delegate", "lineMapper", "fieldSetMapper", "rowMapper"];
const MAX_VISITS: usize = 32;

#[derive(PartialEq)]
pub(super) enum Items {
    /// A processor has made them.
    Processed,
    Map,
    Of(String),
    Unknown,
}

pub(super) fn of_the_step(translator: &Translator<'_>) -> Items {
    let context = translator.context;
    let define = |value: &Value| match &value.shape {
        Shape::Bean(element) => context.define(element).ok(),
        Shape::Reference(name) | Shape::Text(name) => {
            context.define(context.find(name.trim())?).ok()
        }
        _ => None,
    };
    let mut enclosing =
        translator.enclosing().into_iter().rev().filter_map(|it| context.define(&it).ok());
    let Some(step) = enclosing.find(|it| it.property("itemReader").is_some()) else {
        return Items::Unknown;
    };
    if step
        .property("itemProcessor")
        .and_then(define)
        .is_some_and(|it| !it.class.ends_with(".PassThroughItemProcessor"))
    {
        return Items::Processed;
    }
    let mut pending: Vec<_> = step.property("itemReader").and_then(define).into_iter().collect();
    for _ in 0..MAX_VISITS {
        let Some(bean) = pending.pop() else { break };
        let arguments = || bean.arguments.iter().map(|(_, value)| value);
        let named =
            ["targetType", "mappedClass", "itemType"].iter().find_map(|name| bean.property(name));
        let named = named.or_else(|| arguments().next().filter(|_| bean.class.ends_with("Mapper")));
        if let Some(Value { shape: Shape::Text(class), .. }) = named {
            let class = translator.fill(class).ok().and_then(|class| class.literal().ok());
            return class.map_or(Items::Unknown, |class| of_class(class.trim()));
        }
        if bean.class.ends_with(".ColumnMapRowMapper") {
            return Items::Map;
        }
        if let Some(prototype) = bean.property("prototypeBeanName").and_then(define) {
            return of_class(&prototype.class);
        }
        pending.extend(
            LEADS
                .iter()
                .filter_map(|name| bean.property(name))
                .chain(arguments())
                .filter_map(define),
        );
    }
    Items::Unknown
}

pub(super) fn of_class(class: &str) -> Items {
    if class.starts_with("java.util.") && class.ends_with("Map") {
        Items::Map
    } else {
        Items::Of(class.to_owned())
    }
}

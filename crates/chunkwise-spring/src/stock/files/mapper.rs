//! Line mappers and field set mappers, which decide what a record becomes.

use super::{flag, tokenizer};
use crate::context::{Bean, Property, all};
use crate::stock::{Items, users_mapper};
use crate::table::{Item, Table};

/// What a field set mapper does with the fields.
#[derive(Clone, Default, PartialEq)]
struct Mapping {
    items: Items,
    /// Whether it trims them, and sets properties whose names are only alike.
    sets_properties: bool,
    /// The port of a user's mapper.
    behind: Vec<Table>,
}

/// Adds the mapper's keys to the reader's `table`. Returns the processor that stands for a user's mapper.
pub(super) fn line_mapper(property: &Property<'_>, table: &mut Table) -> Option<Vec<Table>> {
    property.bean(|bean| {
        let plain = |items| Some(Mapping { items, ..Mapping::default() });
        let (layouts, mapping) = match bean.stock() {
            "PassThroughLineMapper" => (Some(Vec::new()), plain(Items::Text)),
            "JsonLineMapper" => {
                table.set("type", "jsonl");
                (Some(Vec::new()), plain(Items::Map))
            }
            "DefaultLineMapper" => (
                bean.require("lineTokenizer").and_then(|it| it.bean(tokenizer::layouts)),
                bean.require("fieldSetMapper").and_then(|it| it.bean(field_set_mapper)),
            ),
            "PatternMatchingCompositeLineMapper" => {
                (tokenizer::by_pattern(bean), common_mapper(bean))
            }
            _ => (
                Some(Vec::new()),
                Some(Mapping { behind: users_mapper(bean), ..Mapping::default() }),
            ),
        };
        let mapping = mapping?;
        arrange(layouts?, &mapping, bean, table);
        Some(mapping.behind)
    })
}

fn arrange(mut layouts: Vec<Table>, mapping: &Mapping, bean: &Bean<'_>, table: &mut Table) {
    let mut reading = bean.translator.reading.borrow_mut();
    // Rows have the columns of all layouts, but a field set that reaches a writer has only its own.
    let keeps_own = mapping.items == Items::FieldSet && layouts.len() > 1 && !reading.is_processed;
    reading.is_packed = keeps_own || layouts.iter().any(|layout| layout.get("names").is_none());
    reading.items = mapping.items.clone();
    reading.converts_fields = !matches!(mapping.items, Items::Text | Items::Map | Items::FieldSet);
    if mapping.sets_properties {
        layouts.iter_mut().for_each(|layout| layout.set("trim", true));
    }
    match &layouts[..] {
        [] => {}
        [only] if only.get("match").is_none() => table.extend(only.clone()),
        _ => table.set("layouts", Item::Tables(layouts)),
    }
    table.set_some("packed", keeps_own.then_some(true));
    table.set_some("loose-names", mapping.sets_properties.then_some(true));
}

/// The rows of all layouts go one way, so a composite's mappers must be of one kind.
fn common_mapper(composite: &Bean<'_>) -> Option<Mapping> {
    let mappers = composite.get_or_argument("fieldSetMappers", 1);
    let entries = mappers.or_else(|| composite.lacks("fieldSetMappers"))?.map()?;
    let mut mappings = all(entries.iter().map(|(_, mapper)| mapper.bean(field_set_mapper)))?;
    let last = mappings.pop().or_else(|| composite.lacks("fieldSetMappers"))?;
    let is_alike = |other: &Mapping| {
        (other.sets_properties, &other.behind) == (last.sets_properties, &last.behind)
    };
    if !mappings.iter().all(is_alike) {
        return composite.unported();
    }
    let is_one_class = mappings.iter().all(|other| other.items == last.items);
    Some(if is_one_class { last } else { Mapping { items: Items::Unknown, ..last } })
}

fn field_set_mapper(bean: &Bean<'_>) -> Option<Mapping> {
    let (items, sets_properties) = match bean.stock() {
        "PassThroughFieldSetMapper" => (Items::FieldSet, false),
        "ArrayFieldSetMapper" => (Items::Of("String[]".to_owned()), false),
        "RecordFieldSetMapper" => (Items::named_by(bean, "targetType"), false),
        "BeanWrapperFieldSetMapper" => {
            // These say which of the columns find no property, and a writer asks only for those that do.
            bean.ignore(&["distanceLimit"]);
            flag(bean, "strict");
            let prototype = bean.get("prototypeBeanName").map(|name| name.bean(prototype));
            (prototype.unwrap_or_else(|| Some(Items::named_by(bean, "targetType")))?, true)
        }
        _ => return Some(Mapping { behind: users_mapper(bean), ..Mapping::default() }),
    };
    if let Some(class) = items.users_class().filter(|class| !class.ends_with("[]")) {
        bean.note(format!(
            "the XML does not show the types in `{class}`, so fields stay text until a \
             column of a table or a format asks for a number or a date"
        ));
    }
    Some(Mapping { items, sets_properties, behind: Vec::new() })
}

/// Its own properties would be defaults, so they are reported.
fn prototype(bean: &Bean<'_>) -> Option<Items> {
    Some(Items::of_class(bean.class()))
}

//! `FlatFileItemWriter` and `MultiResourceItemWriter`, with their aggregators and extractors.

use super::{carry, flag, is_plain_utf16, name_position, refuse_callbacks};
use crate::context::{Bean, Property, Text};
use crate::stock::Items;
use crate::table::Table;

pub(in crate::stock) fn writer(bean: &Bean<'_>) -> Option<Table> {
    let mut table = Table::of_type("lines", bean.spot());
    let is_many = bean.stock() == "MultiResourceItemWriter";
    // The constructor takes the aggregator alone, or behind the resource.
    let resource = bean.get("resource").or_else(|| bean.argument(1).and(bean.argument(0)));
    let path = resource.or_else(|| bean.lacks("resource")).and_then(|it| {
        let suffix = if is_many { ".{number}" } else { "" };
        table.set_at("path", it.template()?.trim().to_owned() + suffix, it.spot());
        Some(())
    });
    let rest = if is_many { many_files(bean, &mut table) } else { lines(bean, &mut table) };
    path.and(rest).map(|()| table)
}

fn many_files(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    table.set("split-rows", i32::MAX);
    carry((bean, "itemCountLimitPerResource"), (table, "split-rows"), Property::late_integer);
    if let Some(creator) = bean.get("resourceSuffixCreator") {
        creator.bean(|it| {
            (it.stock() == "SimpleResourceSuffixCreator").then_some(()).or_else(|| it.unported())
        });
    }
    name_position(bean, table, "spring-files-name");
    bean.get_or_argument("delegate", 0).or_else(|| bean.lacks("delegate"))?.bean(|delegate| {
        if delegate.stock() != "FlatFileItemWriter" {
            return delegate.unported();
        }
        delegate.ignore(&["resource"]);
        lines(delegate, table)
    })
}

/// All that a `FlatFileItemWriter` says but its path.
fn lines(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let aggregator =
        bean.get("lineAggregator").or_else(|| bean.argument(1)).or_else(|| bean.argument(0));
    let aggregator = aggregator.or_else(|| bean.lacks("lineAggregator"));
    let aggregated = aggregator.and_then(|it| it.bean(|it| self::aggregator(it, table)));
    carry((bean, "encoding"), (table, "encoding"), |name| match name.template()? {
        text if is_plain_utf16(&text) => {
            name.refuse("no byte-order mark is written, so name `UTF-16BE` or `UTF-16LE`")
        }
        text => Some(text),
    });
    bean.translator.reading.borrow_mut().has_forgetful_file |=
        flag(bean, "saveState") == Some(false);
    carry((bean, "lineSeparator"), (table, "line-end"), Property::template);
    match (flag(bean, "appendAllowed"), flag(bean, "shouldDeleteIfExists")) {
        (Some(true), _) => table.set("append", true),
        (_, Some(false)) => {}
        _ => table.set("overwrite", true),
    }
    table
        .set_some("keep-empty", (flag(bean, "shouldDeleteIfEmpty") == Some(true)).then_some(false));
    table.set("create-folder", true);
    // A chunk's lines are always durable, and are taken back with it.
    bean.ignore(&["forceSync", "transactional"]);
    refuse_callbacks(bean, &["headerCallback", "footerCallback"]);
    name_position(bean, table, "spring-name");
    aggregated
}

fn aggregator(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    match bean.stock() {
        "PassThroughLineAggregator" => return whole_items(bean, table),
        "DelimitedLineAggregator" => {
            table.set("delimiter", ",");
            carry((bean, "delimiter"), (table, "delimiter"), Property::template);
            carry((bean, "quoteCharacter"), (table, "quote"), Property::template);
        }
        "FormatterLineAggregator" => format(bean, table),
        _ => return bean.unported(),
    }
    match bean.get("fieldExtractor") {
        Some(extractor) => extractor.bean(|extractor| self::extractor(extractor, table)),
        None => all_fields(bean, table),
    }
}

fn format(bean: &Bean<'_>, table: &mut Table) {
    if let Some(format) = bean.get_or_argument("format", 0).or_else(|| bean.lacks("format"))
        && let Some(text) = format.template()
    {
        table.set_at("format", text, format.spot());
    }
    for (name, key) in [("minimumLength", "min-length"), ("maximumLength", "max-length")] {
        carry((bean, name), (table, key), |it| {
            it.late_integer().filter(|it| it.as_integer() != Some(0))
        });
    }
    if let Some(locale) = bean.get("locale")
        && let Some(name) = locale.literal()
        && !["", "en", "en_US", "en-US", "en_GB", "en-GB", "US", "UK", "ENGLISH", "ROOT"]
            .contains(&name.trim())
    {
        locale.refuse::<()>(format!("numbers are formatted as in `en_US`, never as in `{name}`"));
    }
}

fn extractor(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let names = match bean.stock() {
        "PassThroughFieldExtractor" => return all_fields(bean, table),
        "BeanWrapperFieldExtractor" => {
            bean.get_or_argument("names", 0).or_else(|| bean.lacks("names"))?
        }
        "RecordFieldExtractor" => {
            bean.get_or_argument("targetType", 0);
            let why = "the XML does not show the order of the record's fields; give it `names`";
            bean.get("names").or_else(|| bean.refuse(why))?
        }
        _ => return bean.unported(),
    };
    let columns: Vec<_> = names.texts()?.iter().map(Text::template).collect();
    table.set_at("columns", columns, names.spot());
    Some(())
}

/// The members of a field set, an array or a map. Any other item is its own one field.
fn all_fields(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let reading = bean.translator.reading.borrow().clone();
    table.set_some("unpack", reading.is_packed.then_some(true));
    match reading.written().users_class() {
        Some(class) if !class.ends_with("[]") => unseen_text(bean, class),
        _ => Some(()),
    }
}

fn whole_items(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let reading = bean.translator.reading.borrow().clone();
    let items = reading.written();
    if let Some(class) = items.users_class() {
        return unseen_text(bean, class);
    }
    let java_type = match items {
        Items::Map => "map",
        Items::FieldSet => "field-set",
        _ => "text",
    };
    table.set("print-as", java_type);
    table.set_some("unpack", (items == Items::FieldSet && reading.is_packed).then_some(true));
    Some(())
}

fn unseen_text(bean: &Bean<'_>, class: &str) -> Option<()> {
    bean.refuse(format!(
        "{} writes what `toString` makes of a `{class}`, which the XML does not \
         show; name the fields with a `BeanWrapperFieldExtractor`",
        bean.subject()
    ))
}

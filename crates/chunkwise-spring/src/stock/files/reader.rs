//! `FlatFileItemReader`, and the readers that join several of its files.

use toml::Value;

use super::mapper::line_mapper;
use super::{carry, flag, is_plain_utf16, name_position, refuse_callbacks};
use crate::context::{Bean, Property, Text, all};
use crate::stock::Items;
use crate::table::{Table, inline};

/// The reader, and behind it the processor that stands for a user's mapper.
pub(in crate::stock) fn reader(bean: &Bean<'_>) -> Option<Vec<Table>> {
    let mut table = Table::of_type("lines", bean.spot());
    let behind = match bean.stock() {
        "MultiResourceItemReader" => many_files(bean, &mut table),
        _ => one_file(bean, &mut table),
    };
    if table.text("type") == Some("jsonl") {
        bean.note(
            "a comment in its file is a bad record, and a step that Spring \
             Batch has begun cannot be finished here",
        );
        table.remove(&["comments", "spring-name", "spring-files-name"]);
    }
    Some([vec![table], behind?].concat())
}

fn one_file(bean: &Bean<'_>, table: &mut Table) -> Option<Vec<Table>> {
    // The constructor takes the mapper alone, or behind the resource.
    let resource = bean.get("resource").or_else(|| bean.argument(1).and(bean.argument(0)));
    let path = resource.or_else(|| bean.lacks("resource")).and_then(|it| {
        table.set_at("path", it.template()?, it.spot());
        Some(())
    });
    let behind = records(bean, table);
    table.set_some("missing-is-empty", (flag(bean, "strict") == Some(false)).then_some(true));
    path.and(behind)
}

fn many_files(bean: &Bean<'_>, table: &mut Table) -> Option<Vec<Table>> {
    let paths = bean.require("resources").and_then(|resources| {
        let mut paths = resources.resources()?;
        let first = (!paths.is_empty()).then(|| paths.remove(0));
        let first = first.or_else(|| resources.must_be("at least one file"))?;
        table.set_at("path", first, resources.spot());
        table.set_some("more-paths", (!paths.is_empty()).then_some(paths));
        Some(())
    });
    table.set_some("no-match-is-empty", (flag(bean, "strict") != Some(true)).then_some(true));
    refuse_callbacks(bean, &["comparator"]);
    let delegate = bean.get_or_argument("delegate", 0).or_else(|| bean.lacks("delegate"));
    let behind = delegate.and_then(|delegate| {
        delegate.bean(|delegate| {
            if delegate.stock() != "FlatFileItemReader" {
                return delegate.unported();
            }
            delegate.ignore(&["resource"]);
            let may_be_missing = flag(delegate, "strict") == Some(false);
            table.set_some("missing-is-empty", may_be_missing.then_some(true));
            records(delegate, table)
        })
    });
    name_position(bean, table, "spring-files-name");
    paths.and(behind)
}

/// All that a `FlatFileItemReader` says about the inside of a file.
fn records(bean: &Bean<'_>, table: &mut Table) -> Option<Vec<Table>> {
    carry((bean, "encoding"), (table, "encoding"), |name| {
        name.template().map(|name| if is_plain_utf16(&name) { "UTF-16BE".to_owned() } else { name })
    });
    table.set("comments", vec!["#"]);
    carry((bean, "comments"), (table, "comments"), |prefixes| {
        Some(prefixes.texts()?.iter().map(Text::template).collect::<Vec<_>>())
    });
    carry((bean, "linesToSkip"), (table, "skip-lines"), Property::late_integer);
    carry((bean, "currentItemCount"), (table, "skip-records"), Property::late_integer);
    carry((bean, "maxItemCount"), (table, "end-after"), Property::late_integer);
    carry((bean, "recordSeparatorPolicy"), (table, "record-end"), |it| it.bean(record_end));
    refuse_callbacks(bean, &["skippedLinesCallback"]);
    if let Some(factory) = bean.get("bufferedReaderFactory") {
        factory.bean(|it| {
            (it.stock() == "DefaultBufferedReaderFactory").then_some(()).or_else(|| it.unported())
        });
    }
    let mapper = bean.get("lineMapper").or_else(|| bean.argument(1)).or_else(|| bean.argument(0));
    let behind = mapper.or_else(|| bean.lacks("lineMapper")).and_then(|it| line_mapper(&it, table));
    name_position(bean, table, "spring-name");
    behind
}

/// `None` also for the line's end.
fn record_end(policy: &Bean<'_>) -> Option<Value> {
    let text = |property: Option<Property<'_>>| property?.template().map(Value::from);
    let quote = || text(policy.get_or_argument("quoteCharacter", 0)).or(Some("\"".into()));
    let continuation = || text(policy.get_or_argument("continuation", 1));
    match policy.stock() {
        "SimpleRecordSeparatorPolicy" => None,
        "JsonRecordSeparatorPolicy" => Some("braces".into()),
        "DefaultRecordSeparatorPolicy" => {
            Some(inline([("quote", quote()), ("continuation", continuation())]))
        }
        "SuffixRecordSeparatorPolicy" => Some(inline([
            ("suffix", text(policy.get("suffix")).or(Some(";".into()))),
            ("trim", flag(policy, "ignoreWhitespace").map(Value::from)),
            ("quote", quote()),
            ("continuation", continuation()),
        ])),
        _ => policy.unported(),
    }
}

/// `CompositeItemReader`, whose `readers` must be files of one shape, or one reader of any kind.
pub(in crate::stock) fn joined(bean: &Bean<'_>, readers: Vec<Vec<Table>>) -> Option<Vec<Table>> {
    let shape = |tables: &[Table]| {
        let mut tables = tables.to_vec();
        let reader = tables.first_mut().filter(|it| it.text("type") == Some("lines"))?;
        let path = reader.text("path").filter(|_| reader.get("spring-files-name").is_none());
        let path = path?.to_owned();
        reader.remove(&["path", "spring-name"]);
        Some((path, tables))
    };
    if let [only] = &readers[..] {
        return Some(only.clone());
    }
    let shapes: Option<Vec<_>> = readers.iter().map(|tables| shape(tables)).collect();
    let (mut paths, shapes): (Vec<_>, Vec<_>) = shapes.unwrap_or_default().into_iter().unzip();
    let Some(first) = shapes.first().filter(|first| shapes.iter().all(|it| it == *first)) else {
        return bean.unported();
    };
    let mut tables = first.clone();
    tables[0].set("path", paths.remove(0));
    tables[0].set("more-paths", paths);
    tables[0].set("sort-paths", false);
    Some(tables)
}

/// `ListItemReader`.
pub(in crate::stock) fn list(bean: &Bean<'_>) -> Option<Table> {
    let list = bean.get_or_argument("list", 0).or_else(|| bean.lacks("constructor-arg"))?;
    bean.translator.reading.borrow_mut().items = Items::Text;
    let values = all(list.list().iter().map(Property::template))?;
    Some(Table::of_type("list", bean.spot()).with("values", values))
}

//! Line tokenizers, as the layouts of the `lines` reader.

use toml::Value;

use super::{carry, flag};
use crate::context::{Bean, Property, Shape, Text, all};
use crate::table::Table;

/// One layout, or one with a `match` for each member of a composite.
pub(super) fn layouts(tokenizer: &Bean<'_>) -> Option<Vec<Table>> {
    match tokenizer.stock() {
        "PatternMatchingCompositeLineTokenizer" => by_pattern(tokenizer),
        _ => layout(tokenizer).map(|layout| vec![layout]),
    }
}

/// Those of the `tokenizers` of a composite, in the order in which Spring tries them.
pub(super) fn by_pattern(composite: &Bean<'_>) -> Option<Vec<Table>> {
    let tokenizers = composite.get_or_argument("tokenizers", 0);
    let entries = tokenizers.or_else(|| composite.lacks("tokenizers"))?.map()?;
    let entry = |(pattern, tokenizer): &(Property<'_>, Property<'_>)| {
        pattern.template().zip(tokenizer.bean(layout))
    };
    let mut layouts = all(entries.iter().map(entry))?;
    // Of two entries with one pattern, the later one counts.
    layouts.reverse();
    layouts.sort_by(|(one, _), (other, _)| other.cmp(one));
    let matched = |(pattern, layout): (String, Table)| {
        let mut table = Table::new(&layout.spot).with("match", pattern);
        table.extend(layout);
        table
    };
    Some(layouts.into_iter().map(matched).collect())
}

fn layout(bean: &Bean<'_>) -> Option<Table> {
    let mut table = Table::new(bean.spot());
    let (key, cut) = match bean.stock() {
        "DelimitedLineTokenizer" => {
            let delimiter = bean.get_or_argument("delimiter", 0);
            ("delimiter", delimiter.map_or(Some(",".into()), |it| it.template()).map(Value::from))
        }
        "FixedLengthTokenizer" => {
            let columns = bean.get_or_argument("columns", 0).or_else(|| bean.lacks("columns"));
            ("ranges", columns.and_then(|it| ranges(&it)).map(Value::from))
        }
        "RegexLineTokenizer" => {
            let regex = bean.get("regex").or_else(|| bean.get("pattern"));
            (
                "regex",
                regex.or_else(|| bean.lacks("regex")).and_then(|it| it.template()).map(Value::from),
            )
        }
        _ => return bean.unported(),
    };
    table.set_some(key, cut.clone());
    if key == "delimiter" {
        carry((bean, "quoteCharacter"), (&mut table, "quote"), Property::template);
        carry((bean, "includedFields"), (&mut table, "keep-fields"), kept_fields);
    }
    carry((bean, "names"), (&mut table, "names"), |names| {
        let names: Vec<_> = names.texts()?.iter().map(Text::template).collect();
        Some(names).filter(|names| !names.is_empty())
    });
    table.set_some("strict", flag(bean, "strict").filter(|is_strict| !is_strict));
    cut.map(|_| table)
}

/// Counted from 1. Spring keeps them in the line's order, whatever the list's is.
fn kept_fields(included: &Property<'_>) -> Option<Vec<i64>> {
    let numbers =
        included.names()?.into_iter().map(|it| Some(i64::from(it.parse::<u16>().ok()?) + 1));
    let numbers: Option<Vec<_>> = numbers.collect();
    let mut numbers = numbers.or_else(|| included.must_be("positions, counted from 0"))?;
    numbers.sort_unstable();
    numbers.dedup();
    Some(numbers)
}

fn ranges(columns: &Property<'_>) -> Option<Vec<String>> {
    let ranges = match columns.shape() {
        Shape::Text(_) => closed(all(columns.names()?.iter().map(|it| range(it, columns)))?),
        _ => all(columns.list().iter().map(|member| match member.shape() {
            Shape::Text(_) => range(&member.literal()?, member),
            _ => member.bean(range_bean),
        }))?,
    };
    let spelt = |(first, last): &Range| match last {
        Some(last) => format!("{first}-{last}"),
        None => format!("{first}-"),
    };
    Some(ranges.iter().map(spelt).collect())
}

/// A first character, and a last one unless it takes the rest.
type Range = (i64, Option<i64>);

fn range(text: &str, place: &Property<'_>) -> Option<Range> {
    let numbers: Result<Vec<_>, _> = text.split('-').map(|it| it.trim().parse()).collect();
    match numbers.as_deref() {
        Ok([first]) => Some((*first, None)),
        Ok([first, last]) => Some((*first, Some(*last))),
        _ => place.must_be("ranges of characters, such as `1-12,13-15` or `1,13,16`"),
    }
}

fn range_bean(bean: &Bean<'_>) -> Option<Range> {
    if bean.stock() != "Range" {
        return bean.unported();
    }
    let last = bean.get_or_argument("max", 1).map_or(Some(None), |it| it.integer().map(Some));
    let first = bean.get_or_argument("min", 0).or_else(|| bean.lacks("constructor-arg"));
    first?.integer().zip(last)
}

/// In a text of ranges, one with no end reaches to the next that starts.
fn closed(ranges: Vec<Range>) -> Vec<Range> {
    let mut starts: Vec<_> = ranges.iter().map(|(first, _)| *first).collect();
    starts.sort_unstable();
    let next = |first: i64| starts.get(starts.partition_point(|start| *start <= first));
    let close = |(first, last): Range| (first, last.or_else(|| next(first).map(|next| next - 1)));
    ranges.into_iter().map(close).collect()
}

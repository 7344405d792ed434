//! How the `lines` reader cuts a record into fields.

use std::num::NonZeroUsize;

use chunkwise_files::Tokenizer;

use super::{at_most_one, only_with};
use crate::binder::Binder;
use crate::document::{Node, Place, Table};
use crate::late::{Late, Setting, with};

/// The keys of which one says how to cut.
pub(super) const CUTS: [&str; 3] = ["delimiter", "ranges", "regex"];

#[derive(Clone, Copy)]
struct Range(usize, Option<usize>);

impl Setting for Range {
    const EXPECTED: &str = r#"ranges of characters, such as "1-12", or "13-" for the rest"#;

    fn from_text(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-')?;
        let last = Some(last.trim()).filter(|last| !last.is_empty()).map(str::parse);
        Some(Self(first.trim().parse().ok()?, last.transpose().ok()?))
    }
}

pub(super) struct LayoutPlan {
    pattern: Option<Late<String>>,
    delimiter: Option<Late<String>>,
    quote: Option<Late<char>>,
    kept: Option<Vec<Late<NonZeroUsize>>>,
    ranges: Option<Vec<Late<Range>>>,
    regex: Option<Late<String>>,
    names: Option<Vec<Late<String>>>,
    strict: Option<Late<bool>>,
    trim: Option<Late<bool>>,
    place: Place,
}

impl LayoutPlan {
    /// The keys that stand in the reader's own table, or in one of its `layouts`.
    pub fn of(table: &mut Table<'_>) -> Self {
        at_most_one(table, &CUTS);
        only_with(table, &["quote", "keep-fields"], &["delimiter"]);
        only_with(table, &["strict"], &CUTS);
        let cut = CUTS.iter().find_map(|key| table.node.entry(key));
        Self {
            pattern: None,
            delimiter: table.optional("delimiter", Late::read),
            quote: table.optional("quote", Late::read),
            kept: table.optional("keep-fields", |node| node.list(Late::read)),
            ranges: table.optional("ranges", |node| node.list(Late::read)),
            regex: table.optional("regex", Late::read),
            names: table.optional("names", |node| node.list(Late::read)),
            strict: table.optional("strict", Late::read),
            trim: table.optional("trim", Late::read),
            place: cut.unwrap_or(table.node).place(),
        }
    }

    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("a layout", |table| {
            let (pattern, plan) = (table.required("match", Late::read), Self::of(table));
            Some(Self { pattern: Some(pattern?), ..plan })
        })
    }

    /// Its pattern and its tokenizer. `is_loose` lets names take the spelling by which the step calls them.
    pub fn bind(&self, is_loose: bool, binder: &mut Binder<'_>) -> Option<(String, Tokenizer)> {
        let (pattern, regex) = (binder.optional(&self.pattern), binder.optional(&self.regex));
        let (delimiter, quote) = (binder.optional(&self.delimiter), binder.optional(&self.quote));
        let (strict, trim) = (binder.optional(&self.strict), binder.optional(&self.trim));
        let kept = binder.if_any(&self.kept, |kept, binder| binder.list(kept));
        let ranges = binder.if_any(&self.ranges, |ranges, binder| binder.list(ranges));
        let names = binder.if_any(&self.names, |names, binder| binder.list(names));
        let kept = kept?.map(|kept| kept.into_iter().map(NonZeroUsize::get).collect());
        let tokenizer = match (delimiter?, ranges?, regex?) {
            (Some(delimiter), ..) => Tokenizer::delimited(&delimiter, quote?.unwrap_or('"'), kept),
            (_, Some(ranges), _) => {
                Tokenizer::ranges(ranges.iter().map(|it| (it.0, it.1)).collect())
            }
            (.., Some(regex)) => Tokenizer::regex(&regex),
            _ => Ok(Tokenizer::whole()),
        };
        let called = if is_loose { &binder.called[..] } else { &[] };
        let names = names?.map(|names| as_called(&names, called));
        let tokenizer = with(binder.accept(&self.place, tokenizer)?, names, Tokenizer::names);
        let tokenizer = with(with(tokenizer, strict?, Tokenizer::strict), trim?, Tokenizer::trim);
        Some((pattern?.unwrap_or_else(|| "*".to_owned()), tokenizer))
    }
}

/// `names`, with each that is `called` in another case or with other punctuation spelt that way.
fn as_called(names: &[String], called: &[String]) -> Vec<String> {
    let bare = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let others: Vec<_> =
        called.iter().filter(|it| !names.contains(it)).map(|it| (bare(it), it)).collect();
    let spelt = |name: &String| {
        let own = bare(name);
        let other = others.iter().find(|(other, _)| *other == own && !called.contains(name));
        other.map_or(name, |(_, other)| other).clone()
    };
    names.iter().map(spelt).collect()
}

//! Parses a file into a tree whose spans are unique among all files, so that trees can be merged.

use std::ops::Range;
use std::sync::Arc;

use chunkwise_core::Error;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Place, Source};
use crate::Problem;

pub(crate) type Tree<'a> = Spanned<DeValue<'a>>;

const MAX_NESTING: usize = 128;
const TOO_DEEP: &str = "tables and lists are nested too deeply";

/// The tree is shallow enough to be walked, cloned and dropped by recursion.
pub(crate) fn parse(source: &Arc<Source>) -> Result<Tree<'_>, Problem> {
    let root = DeTable::parse(source.text()).map_err(|error| syntax_error(source, &error))?;
    let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
    if let Some(span) = too_deep(&root) {
        dismantle(root.into_inner());
        let error = Error::config(TOO_DEEP).with_hint(format!("the limit is {MAX_NESTING} levels"));
        return Err(Problem::new(&Place::new(source, Some(span)), error));
    }
    Ok(if source.base == 0 { root } else { shifted(root, source.base) })
}

/// Only the message is taken: the parser's own rendering would quote the line.
fn syntax_error(source: &Arc<Source>, error: &toml::de::Error) -> Problem {
    let message = if error.message().contains("recurs") { TOO_DEEP } else { error.message() };
    let place = Place::new(source, error.span());
    let line = place.line().and_then(|line| source.text().split('\n').nth(line - 1));
    let error = Error::config(format!("this is not valid TOML: {message}"));
    Problem::new(&place, line.and_then(typography).into_iter().fold(error, Error::with_hint))
}

/// The hint for `text` that cannot be parsed, if an editor has put in what only looks right.
pub(crate) fn typography(text: &str) -> Option<&'static str> {
    let signs: [(&[char], _); 4] = [
        (
            &['“', '”', '„', '‘', '’', '‚', '«', '»'],
            "there are curly quotes here: write straight ones",
        ),
        (
            &['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}', '\u{feff}'],
            "there is a no-break or invisible space here: write a plain one",
        ),
        (&['–', '—', '−'], "there is a dash here: write a plain `-`"),
        (&['\r'], "the lines end in a lone CR: save the file with LF or CRLF"),
    ];
    signs.into_iter().find(|(signs, _)| text.contains(*signs)).map(|(_, hint)| hint)
}

/// The parser limits brackets and dotted keys one by one, so together they can nest deeper than a
/// stack allows.
fn too_deep(root: &Tree<'_>) -> Option<Range<usize>> {
    let mut pending = vec![(root, 0)];
    while let Some((tree, depth)) = pending.pop() {
        match tree.get_ref() {
            _ if depth > MAX_NESTING => return Some(tree.span()),
            DeValue::Array(list) => pending.extend(list.iter().map(|tree| (tree, depth + 1))),
            DeValue::Table(table) => pending.extend(table.values().map(|tree| (tree, depth + 1))),
            _ => {}
        }
    }
    None
}

/// Drops `value` without recursion.
fn dismantle(value: DeValue<'_>) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            DeValue::Array(list) => pending.extend(list.into_iter().map(Spanned::into_inner)),
            DeValue::Table(table) => pending.extend(table.into_iter().map(|(_, v)| v.into_inner())),
            _ => {}
        }
    }
}

fn shifted(tree: Tree<'_>, by: usize) -> Tree<'_> {
    let shift = |span: Range<usize>| span.start + by..span.end + by;
    let span = shift(tree.span());
    let value = match tree.into_inner() {
        DeValue::Array(list) => DeValue::Array(list.into_iter().map(|v| shifted(v, by)).collect()),
        DeValue::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| {
                (Spanned::new(shift(key.span()), key.into_inner()), shifted(value, by))
            });
            DeValue::Table(entries.collect())
        }
        value => value,
    };
    Spanned::new(span, value)
}

/// About how many bytes it takes to write `tree` down.
pub(crate) fn weight(tree: &Tree<'_>) -> usize {
    2 + match tree.get_ref() {
        DeValue::Array(list) => list.iter().map(weight).sum(),
        DeValue::Table(table) => {
            table.iter().map(|(key, value)| key.get_ref().len() + weight(value)).sum()
        }
        _ => tree.span().len(),
    }
}

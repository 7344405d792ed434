//! Classes of errors, as `include`, `exclude` and `no-rollback` list them.

use chunkwise_core::class;

use crate::document::Node;
use crate::late::{Late, Setting};

const BUILT_IN: &[&str] = &[
    "data",
    class::PARSE,
    class::CONVERSION,
    class::VALIDATION,
    class::CONSTRAINT,
    class::UNIQUE,
    class::CHECK,
    class::NOT_NULL,
    class::FOREIGN_KEY,
    "transient",
    class::DEADLOCK,
    class::TIMEOUT,
    class::CONNECTION,
    class::RAISED,
    class::COMMAND,
    class::IO,
    class::CONFIG,
    class::INTERNAL,
];

/// A built-in class, or one of the user's own that is no slip for a built-in one.
#[derive(Clone)]
pub(super) struct Class(pub String);

impl Class {
    pub fn read_list(node: Node<'_>) -> Option<Vec<Late<Self>>> {
        node.one_or_more(Late::read)
    }
}

impl Setting for Class {
    const EXPECTED: &str = "a dotted class of errors";

    fn from_text(text: &str) -> Option<Self> {
        let is_part = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
        };
        (text == "*" || (text.split('.').all(is_part) && meant(text).is_none()))
            .then(|| Self(text.to_owned()))
    }

    fn hint(text: &str) -> Option<String> {
        Some(match meant(text) {
            Some(meant) => format!("did you mean `{meant}`? A class of your own must differ more"),
            None => "write `data` or `data.parse`: a class covers those below it".to_owned(),
        })
    }
}

/// The built-in class that `class`, or one above it, is probably a slip for.
fn meant(class: &str) -> Option<&'static str> {
    let ends = class.match_indices('.').map(|(end, _)| end).chain([class.len()]);
    let coined = ends.map(|end| &class[..end]).find(|above| !BUILT_IN.contains(above))?;
    let (above, name) = coined.rsplit_once('.').unwrap_or(("", coined));
    // Stricter than for keys, since `external` is a fair class and two letters from `internal`.
    let slips = name.len().div_ceil(8).min(2);
    // Deeper classes count too, so that `data.unique` finds `data.constraint.unique`.
    BUILT_IN.iter().copied().filter(|known| known.starts_with(above)).find(|known| {
        let last = known.rsplit('.').next().unwrap_or(known);
        last.len().abs_diff(name.len()) <= slips
            && strsim::osa_distance(&name.to_lowercase(), last) <= slips
    })
}

//! An entry of a record's `totals`.

use chunkwise_core::Error;
use chunkwise_files::ControlTotal;

use crate::document::Node;
use crate::facts::expression;
use crate::late::with;
use crate::step::group::aggregate;

/// An aggregate alone stands for a table of just `rows`.
pub(super) fn read(node: Node<'_>) -> Option<ControlTotal> {
    let of_rows = |node| aggregate(node).map(|(aggregate, _)| ControlTotal::of_rows(aggregate));
    if !node.value().is_table() {
        return of_rows(node);
    }
    node.table("a total", |table| {
        let digits = table.optional("digits", |node| {
            node.digits().parse().ok().or_else(|| node.must_be("a number of digits"))
        });
        let holds = table.optional("holds", expression).map(|(condition, _)| condition);
        let total = match (table.get("rows"), table.get("records")) {
            (Some(rows), None) => of_rows(rows),
            (None, Some(types)) => types.one_or_more(Node::string).map(ControlTotal::of_records),
            (Some(_), Some(second)) => {
                second.refuse(Error::config("a total has `rows` or `records`, not both"))
            }
            (None, None) => table.needs_one_of(&["rows", "records"]),
        };
        Some(with(with(total?, digits, ControlTotal::digits), holds, ControlTotal::holds))
    })
}

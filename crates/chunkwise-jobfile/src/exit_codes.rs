//! `[exit-codes]`: the process status for a job's exit code.

use chunkwise_core::{Error, ExitPatterns};

use crate::document::{Node, quoted};

pub(crate) fn read(node: Node<'_>) -> Option<ExitPatterns<u8>> {
    let entries = node.entries(|node| {
        if !node.value().is_integer() {
            return node.must_be("a process status from 0 to 255");
        }
        let out_of_range = || {
            node.refuse(Error::config(format!(
                "the status for {} must lie between 0 and 255",
                quoted(node.key())
            )))
        };
        Some((node.key().to_owned(), node.digits().parse().ok().or_else(out_of_range)?))
    });
    entries.map(ExitPatterns::from_iter)
}

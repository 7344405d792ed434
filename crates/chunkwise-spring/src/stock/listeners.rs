//! Spring Batch's own listeners.

use crate::context::{Bean, Text};
use crate::table::{Table, literal};

pub(super) fn promotion(bean: &Bean<'_>) -> Option<Table> {
    let is_strict = bean.get("strict").and_then(|strict| strict.flag()) == Some(true);
    let patterns = bean
        .get("statuses")
        .map_or(Some(vec!["COMPLETED".to_owned()]), |statuses| statuses.names());
    let keys = bean.require("keys")?.texts()?.iter().map(Text::template).collect::<Vec<_>>();
    let patterns = patterns?;
    if patterns.iter().any(|pattern| !pattern.starts_with("COMPLETED")) {
        bean.note("only a step that has completed promotes its keys, whatever its exit code");
    }
    let condition = |pattern: &String| {
        let like = pattern
            .replace('\\', "\\\\")
            .replace('%', "\\%")
            .replace('_', "\\_")
            .replace('*', "%")
            .replace('?', "_");
        format!("exit_code LIKE '{}'", literal(&like.replace('\'', "''")))
    };
    let when = patterns.iter().map(condition).collect::<Vec<_>>().join(" OR ");
    let mut table = Table::of_type("promote", bean.spot()).with("keys", keys).with("when", when);
    table.set_some("allow-missing", (!is_strict).then_some(true));
    Some(table)
}

pub(super) fn no_work(bean: &Bean<'_>) -> Table {
    Table::of_type("exit-code", bean.spot()).with("when", "read = 0").with("code", "FAILED")
}

//! Transaction managers.

use super::{jdbc, jms};
use crate::context::{Bean, Property};
use crate::table::Table;

/// Adds to a `step` that is otherwise finished what its `manager` means for it.
pub(crate) fn manage(manager: &Bean<'_>, step: &mut Table) -> Option<()> {
    let own =
        step.tables("transaction").first().cloned().unwrap_or_else(|| Table::new(manager.spot()));
    // A step's transaction is never inside another, and is never left open by a failed commit.
    manager.ignore(&[
        "lazyInit",
        "nestedTransactionAllowed",
        "validateExistingTransaction",
        "rollbackOnCommitFailure",
        "depends-on",
    ]);
    if let Some(timeout) = manager.get("defaultTimeout").filter(|_| own.get("timeout").is_none())
        && let seconds @ 1.. = timeout.integer()?
    {
        step.set_within("transaction", "timeout", format!("{seconds}s"), timeout.spot());
    }
    let connection = match manager.stock() {
        "ResourcelessTransactionManager" => None,
        "DataSourceTransactionManager" | "JdbcTransactionManager" => {
            let source =
                manager.get_or_argument("dataSource", 0).or_else(|| manager.lacks("dataSource"))?;
            local(step, &source)?
        }
        "JmsTransactionManager" => {
            let factory = manager
                .get_or_argument("connectionFactory", 0)
                .or_else(|| manager.lacks("connectionFactory"))?;
            match broker(step).is_some() && !has_type(step, "writer", "sql") {
                true => Some(factory.bean(jms::connection)?),
                false => None,
            }
        }
        "JtaTransactionManager" | "<tx:jta-transaction-manager>" => {
            // The rest sets up Java's coordinator, whose work the step does itself.
            manager.ignore_the_rest();
            if ["not-supported", "supports", "never"]
                .contains(&own.text("propagation").unwrap_or_default())
            {
                return Some(());
            }
            step.set_within("transaction", "coordination", "xa", manager.spot());
            // A broker cannot prepare, so it takes part by deciding.
            broker(step)
        }
        _ => {
            return manager.refuse(format!(
                "{} has no counterpart; the transaction managers are those \
             for a data source, for JMS and for JTA",
                manager.subject()
            ));
        }
    };
    if let Some(connection) = connection {
        step.set_within("transaction", "connection", connection, manager.spot());
    }
    Some(())
}

/// A step that changes a database has its transaction there anyway. One that has only queues needs the
/// manager's, so that the broker commits apart from it, and keeps no checkpoints.
fn local(step: &Table, source: &Property<'_>) -> Option<Option<String>> {
    let components =
        || ["tasklet", "processor", "writer"].into_iter().flat_map(|role| step.tables(role));
    if components().any(|it| it.text("type") != Some("queue") && it.get("connection").is_some()) {
        return Some(None);
    }
    match broker(step) {
        Some(_) => source.bean(jdbc::connection).map(Some),
        None => source.element().map(|_| None),
    }
}

fn has_type(step: &Table, role: &str, name: &str) -> bool {
    step.tables(role).iter().any(|component| component.text("type") == Some(name))
}

/// The connection of the queue that it writes, or else reads.
fn broker(step: &Table) -> Option<String> {
    let mut components = step.tables("writer").iter().chain(step.tables("reader"));
    components.find(|it| it.text("type") == Some("queue"))?.text("connection").map(str::to_owned)
}

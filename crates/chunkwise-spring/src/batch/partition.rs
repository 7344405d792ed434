//! A manager and its worker, which are one step with `partition`.

use super::{component, flow, step};
use crate::Role;
use crate::context::{Bean, Piece, Property, Text};
use crate::table::{Item, Table};

const GRID_SIZE: i64 = 6;
const MAX_GRID_SIZE: i64 = 10_000;

/// How the partitions run.
struct Handler<'t> {
    /// As written.
    grid_size: Option<i64>,
    usual_size: i64,
    threads: Option<toml::Value>,
    step: Option<Property<'t>>,
}

pub(super) fn manager<'t>(
    manager: &Bean<'t>,
    partition: &Property<'t>,
    table: &mut Table,
) -> Option<()> {
    manager.ignore(&["transactionManager"]);
    step::listeners(manager, table);
    if table
        .tables("listeners")
        .iter()
        .any(|it| !matches!(it.text("type"), Some("promote" | "exit-code")))
    {
        manager.note(
            "a registered listener of a manager is called for each partition here, and not once",
        );
    }
    partition.bean(|bean| {
        if let Some(aggregator) = bean.get("aggregator") {
            aggregator.bean(|it| match it.stock() {
                "DefaultStepExecutionAggregator" | "RemoteStepExecutionAggregator" => {
                    it.ignore_the_rest();
                    Some(())
                }
                _ => it.refuse(format!(
                    "{} has no counterpart; a Rust job has the trait `Gather`",
                    it.subject()
                )),
            });
        }
        let alone =
            Handler { grid_size: None, usual_size: GRID_SIZE, threads: Some(1.into()), step: None };
        let handler =
            bean.get("handler").map_or(Some(alone), |handler| handler.bean(self::handler));
        let (worker, partitioner) = (bean.get("step"), bean.require("partitioner"));
        let Handler { grid_size, usual_size, threads, step } = handler?;
        let mut source = partitioner
            .and_then(|it| source(&it, grid_size, usual_size))
            .unwrap_or_else(|| Table::new(bean.spot()));
        source.set_some("threads", threads);
        table.set("partition", Item::Table(source));
        step.or(worker).or_else(|| bean.lacks("step"))?.bean(|worker| {
            let own = worker.id().or(table.text("name")).unwrap_or_default();
            let name = [
                Piece::Literal(format!("{own}:partition")),
                Piece::Late("step.partition".to_owned()),
            ];
            *worker.translator.step_name.borrow_mut() = Text(name.into());
            step::fill(worker, table)
        })
    })
}

fn handler<'t>(bean: &Bean<'t>) -> Option<Handler<'t>> {
    let usual =
        match bean.stock() {
            "<handler>" => GRID_SIZE,
            "TaskExecutorPartitionHandler" => 1,
            _ => return bean.refuse(format!(
                "{} has no counterpart; a job file's `partition.workers` reaches other machines",
                bean.subject()
            )),
        };
    let (threads, step) = (flow::threads(bean.get("taskExecutor")), bean.get("step"));
    let grid_size = bean.get("gridSize").map_or(Some(None), |size| match size.integer()? {
        count @ 1..=MAX_GRID_SIZE => Some(Some(count)),
        _ => size.must_be(&format!("from 1 to {MAX_GRID_SIZE}")),
    });
    Some(Handler { grid_size: grid_size?, usual_size: usual, threads: threads?, step })
}

fn source(partitioner: &Property<'_>, grid_size: Option<i64>, usual_size: i64) -> Option<Table> {
    let stock = partitioner.bean(|bean| match bean.stock() {
        "SimplePartitioner" => Some(Some(
            Table::new(bean.spot())
                .with("list", Vec::from_iter(0..grid_size.unwrap_or(usual_size))),
        )),
        "MultiResourcePartitioner" => {
            let key = bean.get("keyName").map_or(Some("fileName".to_owned()), |key| key.literal());
            let files = bean.require("resources")?.resources()?;
            Some(Some(Table::new(bean.spot()).with("files", files).with("key", key?)))
        }
        _ => {
            bean.ignore_the_rest();
            Some(None)
        }
    });
    stock?.or_else(|| {
        let mut port = component(Role::Partitioner, partitioner).pop()?;
        port.set_some("gridSize", grid_size);
        Some(port)
    })
}

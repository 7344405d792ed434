//! The `list` reader, whose items stand in the job file, and the `discard` writer.

use chunkwise_core::{ChunkContext, Column, Reader, Result, Schema, Step, Type, Value, adapter};
use chunkwise_row::Row;

use super::{Declared, Downstream, NewWriter, ReaderPlan, Roles, Target, WriterPlan};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::{Late, Scalar};
use crate::report::Delivery;

struct ListPlan(Vec<Late<Scalar>>);

pub(super) fn reader(table: &mut Table<'_>) -> Option<Box<dyn ReaderPlan>> {
    Some(Box::new(ListPlan(table.required("values", |node| node.any_number(Late::read))?)))
}

fn schema() -> Option<Schema> {
    Schema::new([Column::new("value", Type::Text)]).ok()
}

impl ReaderPlan for ListPlan {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        _: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let rows: Vec<_> =
            binder.list(&self.0)?.into_iter().map(|it| Row(vec![Value::from(it.0)])).collect();
        Some(downstream?.behind(move |_| Ok(Listed(adapter::iter(rows.clone())))))
    }

    fn declared(&self, _: &mut Binder<'_>) -> Option<Declared> {
        schema().map(Declared::All)
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }
}

/// A reader of rows, with the name of their column.
struct Listed<R>(R);

impl<R: Reader<Item = Row>> Reader for Listed<R> {
    type Item = Row;
    type Position = R::Position;

    fn open(&mut self, from: Option<R::Position>, cx: &mut ChunkContext<'_>) -> Result<()> {
        self.0.open(from, cx)
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        self.0.read(cx)
    }

    fn position(&self) -> R::Position {
        self.0.position()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        schema()
    }
}

struct Discard;

pub(super) fn discard(_: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    Some(Box::new(Discard))
}

impl Target for Discard {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, _: &Roles<'_>) -> Delivery {
        Delivery::exactly_once("its rows are only counted")
    }
}

impl WriterPlan for Discard {
    fn bind(&self, _: &mut Binder<'_>, _: &Connections) -> Option<NewWriter> {
        Some(Box::new(|_| Ok(Box::new(adapter::writer(|_: &[Row], _| Ok(()))))))
    }
}

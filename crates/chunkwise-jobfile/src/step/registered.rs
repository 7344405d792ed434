//! A program's own reader, processor, writer or tasklet as a part of a step.

use std::sync::Arc;

use chunkwise_core::listener::StepListener;
use chunkwise_core::{ChunkContext, Error, Processor, Result, Schema, Scope, Step};
use chunkwise_row::Row;

use super::{Declared, Downstream, NewWriter, ReaderPlan, Target, Work, WriterPlan};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::Place;
use crate::registered::{self, AddReader, NewProcessor, NewTaskletStep, Registered, RowProcessor};
use crate::report::Delivery;
use crate::step::Roles;

impl ReaderPlan for Registered<AddReader> {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        self.check(binder, connections);
        Some((self.build)(self.recipe(connections), downstream?))
    }

    /// Only opening it would tell, which a check must not do.
    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        binder.note(format!("the columns of the {} reader are not checked", self.name));
        None
    }

    fn header(&self, _: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        None
    }
}

impl<B: ?Sized + Send + Sync> Target for Registered<B> {
    fn connection(&self) -> Option<&Connection> {
        Registered::connection(self)
    }

    fn delivery(&self, _: &Roles<'_>) -> Delivery {
        let name = &self.name;
        match Registered::connection(self) {
            Some(own) => Delivery::exactly_once(format!(
                "as far as `{name}` works through the step's transaction on {}",
                own.describe()
            )),
            None => Delivery::at_least_once(
                format!(
                    "`{name}` has no `connection`, so no transaction is known to cover its work"
                ),
                "give it a `connection`, and let it work through the step's transaction",
            ),
        }
    }
}

impl WriterPlan for Registered<registered::NewWriter> {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        self.check(binder, connections);
        let (build, recipe) = (Arc::clone(&self.build), self.recipe(connections));
        Some(Box::new(move |scope| build(&recipe, scope)))
    }
}

impl Work for Registered<NewTaskletStep> {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        Registered::check(self, binder, connections);
        Some((self.build)(self.recipe(connections), name))
    }

    fn resumes_midway(&self) -> bool {
        true
    }
}

pub(super) type NewOwnProcessor = Box<dyn Fn(&Scope) -> Result<OwnProcessor> + Send + Sync>;

/// Holds a registered processor to its columns, which everything behind it relies on.
pub(super) struct OwnProcessor {
    name: String,
    processor: RowProcessor,
    width: Option<usize>,
}

impl OwnProcessor {
    /// Copies of a built-in processor, which then has the same type as the others.
    pub fn copies(
        name: &'static str,
        processor: impl Processor<Row, Output = Row> + Clone,
    ) -> NewOwnProcessor {
        let copy = super::copies(processor);
        Box::new(move |scope| {
            Ok(Self { name: name.to_owned(), processor: Box::new(copy(scope)?), width: None })
        })
    }

    pub fn bind(
        plan: &Registered<NewProcessor>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> NewOwnProcessor {
        plan.check(binder, connections);
        let (name, build, recipe) =
            (plan.name.clone(), Arc::clone(&plan.build), plan.recipe(connections));
        Box::new(move |scope| {
            Ok(Self { name: name.clone(), processor: build(&recipe, scope)?, width: None })
        })
    }
}

impl Processor<Row> for OwnProcessor {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let output = self.processor.open(input.clone(), cx)?.or(input);
        self.width = output.as_ref().map(|schema| schema.columns().len());
        Ok(output)
    }

    fn process(&mut self, row: &Row, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let made = self.processor.process(row, cx)?;
        let found = made.as_ref().map(|row| row.0.len());
        if let Some((found, width)) = found.zip(self.width).filter(|(found, width)| found != width)
        {
            let message =
                format!("the {} processor made {found} values for {width} columns", self.name);
            return Err(
                Error::config(message).with_hint("let its `open` name the columns that it makes")
            );
        }
        Ok(made)
    }

    fn sees_writes(&self) -> bool {
        self.processor.sees_writes()
    }

    fn needs_order(&self) -> bool {
        self.processor.needs_order()
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        self.processor.listener()
    }
}

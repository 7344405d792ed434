//! The classes of the package `shop` in `compat/runners/spring-5`, as their user would port them.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use chunkwise::jobfile::Components;
use chunkwise::listener::{JobListener, StepListener};
use chunkwise::partition::Partition;
use chunkwise::{
    BatchStatus, ChunkContext, Error, ExitStatus, JobExecution, Processor, Reject, Repeat, Result,
    Row, Schema, Scope, StepExecution, Tasklet, class,
};
use serde::Deserialize;

pub fn twins() -> Result<Components> {
    Components::new()
        .tasklet("shop.Note", |note: Note, _| Ok(note))?
        .processor("shop.OrderCheck", |check: OrderCheck, _| Ok(check))?
        // By its bean's id, and not by its class.
        .processor("contended", |contended: Contended, _| Ok(contended))?
        .step_listener("shop.StepAudit", |audit: StepAudit, _| Ok(audit))?
        .step_listener("shop.SkipAudit", |(), _| Ok(SkipAudit))?
        .job_listener("shop.JobAudit", |audit: JobAudit, _| Ok(audit))?
        .decider("shop.ParameterDecider", |decider: ParameterDecider, scope, _| {
            scope.param(&decider.parameter)
        })?
        .partitioner("shop.IdRanges", |IdRanges { last, width, .. }, _| {
            let range = move |low| Partition::new().with("low", low).with("high", low + width - 1);
            Ok(move |_: &Scope| Ok((1..=last).step_by(width as usize).map(range).collect()))
        })
}

fn journal(line: &str) {
    let mut file = File::options().create(true).append(true).open("journal.txt").unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn column(schema: Option<&Schema>, name: &str) -> usize {
    schema.unwrap().columns().iter().position(|column| column.name == name).unwrap()
}

#[derive(Deserialize)]
struct Note {
    text: String,
    needs: Option<String>,
}

impl Tasklet for Note {
    fn call(&mut self, cx: &mut ChunkContext<'_>) -> Result<Repeat> {
        if let Some(file) = self.needs.as_ref().filter(|file| !Path::new(file).exists()) {
            return Err(Error::new(class::IO, format!("{file} is missing")));
        }
        journal(&self.text);
        cx.step_context_mut().put("note", self.text.as_str());
        Ok(Repeat::Finished)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OrderCheck {
    minimum_quantity: i64,
    #[serde(skip)]
    quantity: usize,
}

impl Processor<Row> for OrderCheck {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.quantity = column(input.as_ref(), "quantity");
        Ok(input)
    }

    fn process(&mut self, order: &Row, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let quantity: i64 = order.0[self.quantity].get()?;
        if quantity < 0 {
            return Err(Error::new(class::VALIDATION, "the quantity is negative"));
        }
        Ok((quantity >= self.minimum_quantity).then(|| order.clone()))
    }
}

#[derive(Deserialize)]
struct Contended {
    order: i64,
    failures: u32,
    #[serde(skip)]
    id: usize,
}

impl Processor<Row> for Contended {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, _: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        self.id = column(input.as_ref(), "id");
        Ok(input)
    }

    fn process(&mut self, item: &Row, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        if item.0[self.id].get::<i64>()? == self.order && self.failures > 0 {
            self.failures -= 1;
            journal(&format!("order {} is locked", self.order));
            return Err(Error::new(class::TIMEOUT, "the order is locked"));
        }
        Ok(Some(item.clone()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepAudit {
    label: String,
    #[serde(default)]
    flag_empty: bool,
}

impl StepListener for StepAudit {
    fn before_step(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        journal(&format!("{} before {}", self.label, cx.step_name()));
        Ok(())
    }

    fn after_step(
        &mut self,
        step: &StepExecution,
        _: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        journal(&format!(
            "{} after {} {} {}",
            self.label, step.name, step.status, step.counters.written
        ));
        let is_empty = step.status == BatchStatus::Completed && step.counters.read == 0;
        Ok((self.flag_empty && is_empty).then(|| ExitStatus::new("EMPTY")))
    }
}

struct SkipAudit;

impl StepListener for SkipAudit {
    fn on_skip(&mut self, reject: &Reject, _: &mut ChunkContext<'_>) -> Result<()> {
        journal(&format!("skipped in {:?}", reject.phase).to_lowercase());
        Ok(())
    }
}

#[derive(Deserialize)]
struct JobAudit {
    label: String,
}

impl JobListener for JobAudit {
    fn before_job(&mut self, _: &JobExecution, _: &mut ChunkContext<'_>) -> Result<()> {
        journal(&format!("{} before the job", self.label));
        Ok(())
    }

    fn after_job(
        &mut self,
        job: &JobExecution,
        _: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        journal(&format!("{} after the job {}", self.label, job.status));
        Ok(None)
    }
}

#[derive(Deserialize)]
struct ParameterDecider {
    parameter: String,
}

#[derive(Deserialize)]
struct IdRanges {
    last: i64,
    width: i64,
    #[serde(rename = "gridSize")]
    _grid_size: usize,
}

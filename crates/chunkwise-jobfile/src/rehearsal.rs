//! A dry run: the real reader and processors, with a note taken in each writer's place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chunkwise_core::listener::after_chunk;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Error, Job, JobParameters, Launcher, MASK, Reject, Result, Schema, Step, Value,
    Writer,
};
use chunkwise_row::Row;
use chunkwise_sql::Database;

use crate::step::NewWriter;

/// A writer that takes few rows gets its chance within so many records.
const MAX_RECORDS: u64 = 10_000;

/// What a [dry run](crate::JobFile::dry_run) shows of one step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preview {
    /// The step's name.
    pub step: String,
    /// Whether the step is partitioned, and this is only its first partition.
    pub is_of_first_partition: bool,
    /// One for each writer. A step that reads no rows has none, and is not run.
    pub samples: Vec<Sample>,
    /// The first records that it would skip before they reach a writer.
    pub rejects: Vec<Reject>,
    /// What would fail the step, as things stand before any step has run.
    pub failure: Option<Error>,
}

/// The first rows that one writer would get.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sample {
    /// The writer's type and target.
    pub writer: String,
    /// The names of the columns.
    pub columns: Vec<String>,
    /// The rows, with stars for what is masked or secret.
    pub rows: Vec<Row>,
}

/// The dry run of one step.
pub(crate) struct Rehearsal {
    pub rows: usize,
    /// Where the step's marks and sequences are, if that database exists.
    pub decider: Option<Database>,
    /// The columns that are masked, or are made of such.
    pub masked: Vec<String>,
    pub samples: Samples,
    /// Raised once it has shown enough.
    pub stop: Arc<AtomicBool>,
}

#[derive(Clone, Default)]
pub(crate) struct Samples(Arc<Mutex<Vec<Sample>>>);

impl Samples {
    fn all(&self) -> MutexGuard<'_, Vec<Sample>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rehearsal {
    pub fn writer(&self, label: &str) -> NewWriter<Row> {
        let index = self.samples.all().len();
        self.samples.all().push(Sample { writer: label.to_owned(), ..Sample::default() });
        let sampler = Sampler {
            samples: self.samples.clone(),
            index,
            rows: self.rows,
            masked: self.masked.clone(),
        };
        Box::new(move |_| Ok(Box::new(sampler.clone())))
    }

    /// Makes `step` stop once each writer has its rows.
    pub fn cut_short(&self, step: Step) -> Step {
        let (samples, rows, stop) = (self.samples.clone(), self.rows, Arc::clone(&self.stop));
        step.listener(after_chunk(move |step, _| {
            let is_enough = samples.all().iter().all(|sample| sample.rows.len() >= rows);
            stop.store(
                is_enough || step.counters.read + step.counters.read_skips >= MAX_RECORDS,
                Ordering::Relaxed,
            );
            Ok(())
        }))
    }

    pub fn run(&self, step: Step, parameters: &JobParameters) -> Result<Preview> {
        let launcher = Launcher::new(MemoryRepository::new()).stop_when(Arc::clone(&self.stop));
        let name = step.name().to_owned();
        let ended = launcher.run(&Job::builder("dry-run").step(step).build()?, parameters.clone());
        let ended = ended.map_err(|refusal| Error::config(refusal.to_string()))?;
        let partition = ended.steps.iter().find(|step| step.partition().is_some());
        let (explorer, worked) = (launcher.explorer(), partition.map_or(&name, |step| &step.name));
        let rejects =
            explorer.rejects(&ended.instance, worked).take(self.rows).collect::<Result<_>>()?;
        Ok(Preview {
            is_of_first_partition: partition.is_some(),
            samples: self.samples.all().clone(),
            rejects,
            failure: ended.failures().next().cloned(),
            step: name,
        })
    }
}

#[derive(Clone)]
struct Sampler {
    samples: Samples,
    index: usize,
    rows: usize,
    masked: Vec<String>,
}

impl Writer<Row> for Sampler {
    fn open(&mut self, schema: Option<&Schema>, _: &mut ChunkContext<'_>) -> Result<()> {
        let columns = schema.into_iter().flat_map(Schema::columns);
        self.samples.all()[self.index].columns =
            columns.map(|column| column.name.clone()).collect();
        Ok(())
    }

    fn write(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        let sample = &mut self.samples.all()[self.index];
        let shown = |(value, column): (&Value, &String)| match cx
            .parameters()
            .without_secrets(&value.to_string())
        {
            _ if self.masked.contains(column) && !value.is_null() => MASK.into(),
            hidden if hidden != value.to_string() => hidden.into(),
            _ => value.clone(),
        };
        for Row(values) in rows.iter().take(self.rows - sample.rows.len()) {
            sample.rows.push(values.iter().zip(&sample.columns).map(shown).collect());
        }
        Ok(())
    }
}

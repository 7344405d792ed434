//! Files shared out among partitions, and their output, run by the real engine.

mod by_file;
mod joining;
mod mending;
mod ranges;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use chunkwise_core::partition::{Partitioner, Partitioning};
use chunkwise_core::{
    JobExecution, JobParameters, LaunchError, Launcher, Reject, Result, Scope, Skip, Step, Type,
    adapter,
};
use chunkwise_files::{CsvReader, Divisible, Files};
use chunkwise_row::Row;

use crate::engine::{STEP, job, launcher};
use crate::support::Folder;

fn count(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).unwrap()
}

/// The files of `pattern`, whose column `id` is an integer, with each row's line as its last column.
fn csv(
    folder: &Folder,
    pattern: &str,
) -> impl Fn() -> Files<CsvReader> + Clone + Send + Sync + use<> {
    let pattern = folder.path(pattern);
    move || {
        Files::matching(&pattern, |path| CsvReader::open(path).types([("id", Type::Integer)]))
            .line_column("line")
    }
}

/// One instance of a step that notes its rows.
struct Load {
    launcher: Launcher,
    step: Step,
    /// By partition.
    landed: Arc<Mutex<BTreeMap<usize, Vec<String>>>>,
}

impl Load {
    fn of<R: Divisible>(files: impl Fn() -> Files<R> + Send + Sync + 'static) -> Self {
        Self::in_chunks(2, files)
    }

    fn in_chunks<R: Divisible>(
        size: usize,
        files: impl Fn() -> Files<R> + Send + Sync + 'static,
    ) -> Self {
        let landed = Arc::<Mutex<BTreeMap<_, Vec<_>>>>::default();
        let noted = Arc::clone(&landed);
        let writer = adapter::writer(move |rows: &[Row], cx| {
            let texts = rows.iter().map(|Row(values)| {
                values.iter().map(ToString::to_string).collect::<Vec<_>>().join("|")
            });
            noted
                .lock()
                .unwrap()
                .entry(cx.partition().map_or(0, |(index, _)| index))
                .or_default()
                .extend(texts);
            Ok(())
        });
        let step =
            Step::chunk(STEP, size).reader(move |scope| files().share_of(scope)).writer(writer);
        Self { launcher: launcher(), step, landed }
    }

    fn skipping(self) -> Self {
        Self { step: self.step.skip(Skip::up_to(10_000).on("data")), ..self }
    }

    fn cut<P: Partitioner>(self, partitioner: impl Fn() -> P + Send + Sync + 'static) -> Self {
        let partitioning = move |_: &Scope| Ok(Partitioning::new(partitioner()).threads(count(1)));
        Self { step: self.step.partitioned(partitioning), ..self }
    }

    /// A refused launch is an error, and a failed execution is not.
    fn run(&self) -> Result<JobExecution> {
        self.launcher.run(&job(self.step.clone()), JobParameters::new()).map_err(
            |error| match error {
                LaunchError::Refused(error) => error,
                other => panic!("{other}"),
            },
        )
    }

    fn shares(&self) -> Vec<Vec<String>> {
        self.landed.lock().unwrap().values().cloned().collect()
    }

    fn rows(&self) -> Vec<String> {
        self.shares().concat()
    }

    fn rejects(&self, execution: &JobExecution) -> Vec<Reject> {
        let explorer = self.launcher.explorer();
        let all = execution
            .steps
            .iter()
            .flat_map(|step| explorer.rejects(&execution.instance, &step.name));
        all.map(Result::unwrap).collect()
    }
}

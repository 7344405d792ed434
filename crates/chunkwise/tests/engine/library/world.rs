use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chunkwise::files::CsvReader;
use chunkwise::listener::StepListener;
use chunkwise::protocol::Decider;
use chunkwise::sql::Database;
use chunkwise::{
    BatchStatus, ChunkContext, Error, ExitStatus, JobExecution, Launcher, Processor, Reader,
    Reject, Result, Scope, Step, StepExecution, Value, Writer,
};
use tempfile::TempDir;

use crate::support::{job, launcher, run};

/// A folder with a database in it, and a repository.
pub struct World {
    folder: TempDir,
    pub shop: Database,
    pub launcher: Launcher,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let shop = Database::parse("sqlite:shop.db").unwrap().relative_to(folder.path());
        Self { folder, shop, launcher: launcher() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn put(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn csv(&self, text: &str) -> CsvReader {
        CsvReader::open(self.put("in.csv", text))
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The rows that `sql` gives, as `1,a 2,b`.
    pub fn sql(&self, sql: &str) -> String {
        let rows = self.shop.connect().unwrap().query(sql, &[]).unwrap();
        let line =
            |row: &Vec<Value>| row.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
        rows.iter().map(line).collect::<Vec<_>>().join(" ")
    }

    pub fn run(&self, step: &Step) -> JobExecution {
        run(&self.launcher, &job([step.clone()]))
    }

    #[track_caller]
    pub fn complete(&self, step: &Step) -> JobExecution {
        let execution = self.run(step);
        assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.failures().next());
        execution
    }

    #[track_caller]
    pub fn fail(&self, step: &Step) -> Error {
        self.run(step).failures().next().expect("the step should fail").clone()
    }

    pub fn rejects(&self, execution: &JobExecution) -> Vec<Reject> {
        let rejects =
            self.launcher.explorer().rejects(&execution.instance, &execution.steps[0].name);
        rejects.map(Result::unwrap).collect()
    }
}

pub fn detached<T>(work: impl FnOnce(&mut ChunkContext<'_>) -> T) -> T {
    work(&mut ChunkContext::detached(&mut Scope::default()))
}

/// Every record, good or bad, or the error of opening.
pub fn read_all<R: Reader>(mut reader: R) -> Result<Vec<Result<R::Item>>> {
    detached(|cx| {
        reader.open(None, cx)?;
        Ok(std::iter::from_fn(|| reader.read(cx).transpose()).collect())
    })
}

#[track_caller]
pub fn assert_error(error: &Error, class: &str, words: &str) {
    assert!(error.class() == class && error.to_string().contains(words), "{error:?}");
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn note(&self, entry: String) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn spy(&self, name: &'static str) -> Spy {
        Spy { name, log: self.clone() }
    }
}

/// A component of every kind that is also a listener, and adds its name to the step's exit code.
#[derive(Clone)]
pub struct Spy {
    name: &'static str,
    log: Log,
}

impl StepListener for Spy {
    fn before_chunk(&mut self, _: &mut ChunkContext<'_>) -> Result<()> {
        self.log.note(self.name.into());
        Ok(())
    }

    fn after_step(
        &mut self,
        step: &StepExecution,
        _: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        Ok(Some(ExitStatus::new(format!("{} {}", step.exit.code, self.name))))
    }
}

impl Reader for Spy {
    type Item = i64;
    type Position = ();

    fn open(&mut self, _: Option<()>, _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        Ok(None)
    }

    fn position(&self) {}

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

impl Processor<i64> for Spy {
    type Output = i64;

    fn process(&mut self, item: &i64, _: &mut ChunkContext<'_>) -> Result<Option<i64>> {
        Ok(Some(*item))
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

impl<T> Writer<T> for Spy {
    fn write(&mut self, _: &[T], _: &mut ChunkContext<'_>) -> Result<()> {
        Ok(())
    }

    fn listener(&mut self) -> Option<&mut dyn StepListener> {
        Some(self)
    }
}

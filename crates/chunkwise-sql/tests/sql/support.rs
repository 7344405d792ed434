use std::fmt::Debug;
use std::sync::{Arc, Mutex, Once};

use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Column, Error, Job, JobParameters, Launcher, Origin, Reader, Result, Schema,
    Step, Type, Value, Writer,
};
use chunkwise_row::Row;
use chunkwise_sql::{Database, TableWriter};
use tempfile::TempDir;
use test_servers::{MariaDb, Postgres};
use tracing::{Event, Level, Metadata, Subscriber, field, span};

pub const ID: &[(&str, Type)] = &[("id", Type::Integer)];

/// An empty database.
pub struct Scratch {
    pub database: Database,
    _folder: Option<TempDir>,
}

impl Scratch {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let database = Database::parse("sqlite:test.db").unwrap().relative_to(folder.path());
        Self { database, _folder: Some(folder) }
    }

    pub fn postgres() -> Self {
        Self::at(&Postgres::shared().database())
    }

    pub fn mariadb() -> Self {
        Self::at(&MariaDb::shared().database())
    }

    pub fn all() -> [Self; 3] {
        [Self::sqlite(), Self::postgres(), Self::mariadb()]
    }

    pub fn at(url: &str) -> Self {
        Self { database: Database::parse(url).unwrap(), _folder: None }
    }

    pub fn both() -> [Self; 2] {
        [Self::sqlite(), Self::postgres()]
    }

    /// Runs each of `statements`.
    pub fn prepare(&self, statements: &[&str]) {
        let mut session = self.database.connect().unwrap();
        for sql in statements {
            session.execute(sql, &[]).unwrap();
        }
    }

    /// The rows of `sql`, with `|` between values.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let rows = self.database.connect().unwrap().query(sql, &[]).unwrap();
        let text =
            |value: &Value| if value.is_null() { "NULL".to_owned() } else { value.to_string() };
        rows.iter().map(|row| row.iter().map(text).collect::<Vec<_>>().join("|")).collect()
    }
}

/// Runs `step` as a new instance of a job.
pub fn run(step: Step, parameters: JobParameters) -> Result<(), Error> {
    let repository = MemoryRepository::new();
    let name = chunkwise_core::repository::Repository::id(&repository).to_owned();
    let job = Job::builder(name).step(step).build()?;
    let execution = Launcher::new(repository).run(&job, parameters).unwrap();
    execution.failures().next().cloned().map_or(Ok(()), Err)
}

/// Writes `rows`, given as text with `NULL` for NULL, in one chunk.
pub fn load(writer: TableWriter, columns: &[(&str, Type)], rows: &[&[&str]]) -> Result<(), Error> {
    run(loading(writer, 10_000, columns, rows)?, JobParameters::new())
}

/// A step that writes `rows`, in chunks of `size`. Each row counts as one line of the input.
pub fn loading(
    writer: impl Writer<Row> + Clone,
    size: usize,
    columns: &[(&str, Type)],
    rows: &[&[&str]],
) -> Result<Step> {
    let schema = Schema::new(columns.iter().map(|(name, ty)| Column::new(*name, *ty)))?;
    let value = |(text, (_, ty)): (&&str, &(&str, Type))| match *text {
        "NULL" => Value::Null,
        text => Value::parse(text, *ty).unwrap(),
    };
    let rows: Vec<Row> =
        rows.iter().map(|row| row.iter().zip(columns).map(value).collect()).collect();
    let reader = move |_: &_| {
        Ok(Rows { schema: schema.clone(), rows: rows.clone(), next: 0, source: "rows".into() })
    };
    Ok(Step::chunk("load", size).reader(reader).writer(writer))
}

struct Rows {
    schema: Schema,
    rows: Vec<Row>,
    next: usize,
    source: Arc<str>,
}

impl Reader for Rows {
    type Item = Row;
    type Position = usize;

    fn open(&mut self, from: Option<usize>, _: &mut ChunkContext<'_>) -> Result<()> {
        self.next = from.unwrap_or(0);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        Ok(self.rows.get(self.next).cloned().inspect(|_| self.next += 1))
    }

    fn position(&self) -> usize {
        self.next
    }

    fn origin(&self) -> Option<Origin<'_>> {
        Some(Origin::new(&self.source, self.next as u64, b"raw\0\xff"))
    }

    fn schema(&self) -> Option<Schema> {
        Some(self.schema.clone())
    }
}

/// The warnings about `subject` since the first call, on any thread.
pub fn warnings(subject: &str) -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(Warnings).unwrap());
    WARNINGS.lock().unwrap().iter().filter(|text| text.contains(subject)).cloned().collect()
}

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Warnings;

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &field::Field, text: &dyn Debug| {
            WARNINGS.lock().unwrap().push(format!("{text:?}"));
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

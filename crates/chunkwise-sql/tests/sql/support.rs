use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    ChunkContext, Column, Error, Job, JobParameters, Launcher, Reader, Result, Schema, Step, Type,
    Value,
};
use chunkwise_row::Row;
use chunkwise_sql::{Database, TableWriter};
use tempfile::TempDir;
use test_servers::Postgres;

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

    pub fn at(url: &str) -> Self {
        Self { database: Database::parse(url).unwrap(), _folder: None }
    }

    pub fn both() -> [Self; 2] {
        [Self::sqlite(), Self::postgres()]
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
    let schema = Schema::new(columns.iter().map(|(name, ty)| Column::new(*name, *ty)))?;
    let value = |(text, (_, ty)): (&&str, &(&str, Type))| match *text {
        "NULL" => Value::Null,
        text => Value::parse(text, *ty).unwrap(),
    };
    let rows: Vec<Row> =
        rows.iter().map(|row| row.iter().zip(columns).map(value).collect()).collect();
    let reader = move |_: &_| Ok(Rows { schema: schema.clone(), rows: rows.clone(), next: 0 });
    run(Step::chunk("load", 10_000).reader(reader).writer(writer), JobParameters::new())
}

struct Rows {
    schema: Schema,
    rows: Vec<Row>,
    next: usize,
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

    fn schema(&self) -> Option<Schema> {
        Some(self.schema.clone())
    }
}

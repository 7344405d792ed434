//! What every broker must pass. A broker's module implements [`Fixture`] and calls [`suite!`].

pub mod reading;
pub mod rejects;
pub mod writing;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use chunkwise_core::protocol::Decider;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    Job, JobExecution, JobParameters, Launcher, Reject, Result, Scope, Skip, Step, Type,
};
use chunkwise_queue::{Broker, QueueReader};
use chunkwise_sql::Database;
use tempfile::TempDir;

/// A broker, and a client of it that is not chunkwise.
pub trait Fixture {
    fn broker(&self) -> Broker;

    /// Makes an empty queue, and returns its name.
    fn queue(&self) -> String;

    /// In order.
    fn publish(&self, queue: &str, messages: &[Message]);

    /// All that was sent to a queue which nothing has read.
    fn drain(&self, queue: &str) -> Vec<Message>;

    /// The database that steps must write, if not any will do.
    fn database(&self) -> Option<Database> {
        None
    }

    /// Long enough for a first message on a busy machine.
    fn idle_timeout(&self) -> Duration {
        Duration::from_millis(200)
    }
}

/// The suite's tests, each with the `Option` of a fixture that `$fixture` makes. `None` skips them.
macro_rules! suite {
    ($fixture:expr) => {
        crate::suite::suite! {
            $fixture;
            reading: each_message_is_read_once_and_in_order,
            reading: a_message_has_its_id_and_headers,
            reading: a_crash_at_any_point_loses_and_doubles_nothing,
            reading: a_rollback_costs_no_message,
            reading: dedup_goes_by_the_value_of_a_key_across_instances,
            reading: dedup_by_id_needs_one,
            reading: a_key_of_other_columns_is_another_key,
            reading: keys_expire_only_behind_their_redelivery,
            reading: an_idle_queue_closes_the_chunk,
            reading: a_missing_queue_is_named,
            rejects: bad_messages_are_rejects_and_dead_letters,
            rejects: a_bad_message_fails_a_step_that_skips_nothing_and_stays,
            rejects: a_refused_message_costs_no_other_its_write,
            rejects: a_replay_writes_mended_messages_once,
            rejects: a_mask_hides_columns_in_rejects,
            writing: rows_are_sent_in_order_with_ids_and_headers,
            writing: a_row_that_cannot_be_sent_is_skipped_alone,
        }
    };
    ($fixture:expr; $($module:ident: $test:ident,)*) => {$(
        #[test]
        fn $test() {
            if let Some(fixture) = $fixture {
                crate::suite::$module::$test(&crate::suite::Rig::new(&fixture));
            }
        }
    )*};
}
pub(crate) use suite;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub id: Option<String>,
    /// Those whose values are text.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    pub fn of(body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().to_vec(), ..Self::default() }
    }

    pub fn with_id(self, id: impl ToString) -> Self {
        Self { id: Some(id.to_string()), ..self }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

/// A queue, and a table `taken` that refuses a negative `n`.
pub struct Rig<'a> {
    pub fixture: &'a dyn Fixture,
    pub queue: String,
    pub database: Database,
    pub launcher: Launcher,
    pub folder: TempDir,
}

impl<'a> Rig<'a> {
    pub fn new(fixture: &'a dyn Fixture) -> Self {
        let folder = TempDir::new().unwrap();
        let own = || Database::parse("sqlite:test.db").unwrap().relative_to(folder.path());
        let (database, launcher) =
            (fixture.database().unwrap_or_else(own), Launcher::new(MemoryRepository::new()));
        let table =
            "CREATE TABLE taken (n BIGINT CHECK (n >= 0), note TEXT, id TEXT, headers TEXT)";
        database.connect().unwrap().execute(table, &[]).unwrap();
        Self { fixture, queue: fixture.queue(), database, launcher, folder }
    }

    pub fn publish(&self, bodies: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        self.fixture.publish(&self.queue, &bodies.into_iter().map(Message::of).collect::<Vec<_>>());
    }

    pub fn publish_numbers(&self, numbers: impl IntoIterator<Item = i64>) {
        self.publish(numbers.into_iter().map(|n| format!(r#"{{"n":{n}}}"#)));
    }

    pub fn reader(&self) -> QueueReader {
        let reader =
            self.fixture.broker().reader(&self.queue).idle_timeout(self.fixture.idle_timeout());
        let reader = reader.max_wait(self.fixture.idle_timeout());
        reader.types([("n", Type::Integer), ("note", Type::Text)])
    }

    /// From `reader` into the table, in chunks of 10.
    pub fn load(&self, reader: QueueReader) -> Step {
        Step::chunk("load", 10).reader(copies(reader)).writer(self.database.table("taken"))
    }

    /// A job that is named after the queue.
    pub fn job(&self, step: Step) -> Job {
        Job::builder(&self.queue).step(step).build().unwrap()
    }

    /// Runs `step` in a new instance, and returns its execution, however that ends.
    pub fn attempt(&self, step: Step) -> JobExecution {
        self.launcher.run(&self.job(step), new_instance()).unwrap()
    }

    #[track_caller]
    pub fn run(&self, step: Step) -> JobExecution {
        succeeded(self.attempt(step))
    }

    pub fn rejects(&self, execution: &JobExecution) -> Vec<Reject> {
        let step = &execution.steps[0].name;
        self.launcher.explorer().rejects(&execution.instance, step).map(Result::unwrap).collect()
    }

    /// The table's rows, with `|` between values.
    pub fn taken(&self, columns: &str) -> Vec<String> {
        let rows = self
            .database
            .connect()
            .unwrap()
            .query(&format!("SELECT {columns} FROM taken ORDER BY n"), &[]);
        let line =
            |row: &Vec<_>| row.iter().map(ToString::to_string).collect::<Vec<String>>().join("|");
        rows.unwrap().iter().map(line).collect()
    }

    #[track_caller]
    pub fn assert_taken(&self, numbers: impl IntoIterator<Item = i64>) {
        assert_eq!(self.taken("n"), numbers.into_iter().map(|n| n.to_string()).collect::<Vec<_>>());
    }

    #[track_caller]
    pub fn assert_nothing_left(&self) {
        assert_eq!(self.run(self.load(self.reader())).steps[0].counters.read, 0);
    }
}

/// Gives each step execution a clone of `reader`.
pub fn copies(reader: QueueReader) -> impl Fn(&Scope) -> Result<QueueReader> + Send + Sync {
    let reader = Mutex::new(reader);
    move |_| Ok(reader.lock().unwrap().clone())
}

pub fn new_instance() -> JobParameters {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    JobParameters::new().with("instance", MADE.fetch_add(1, Ordering::Relaxed).to_string())
}

pub fn skipping(step: Step) -> Step {
    step.skip(Skip::up_to(100).on("data"))
}

#[track_caller]
pub fn succeeded(execution: JobExecution) -> JobExecution {
    assert_eq!(execution.failures().next(), None);
    execution
}

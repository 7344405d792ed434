//! Repositories that Spring Batch has created, and the rows that it leaves in them.

mod contexts;
mod handover;
mod queries;
mod sharing;

use chunkwise_core::protocol::Decider;
use chunkwise_core::{
    Job, JobExecution, JobParameters, Launcher, Operator, Registry, Repeat, Step, Value,
};
use chunkwise_sql::{Dialect, RepositorySettings, SqlRepository};
use jiff::tz::TimeZone;

use crate::support::Scratch;

/// An empty `HashMap`, as Java serializes it.
const EMPTY: &str = "rO0ABXNyABFqYXZhLnV0aWwuSGFzaE1hcAUH2sHDFmDRAwACRgAKbG9hZEZhY3RvckkACXRocmVzaG9sZHhwP0AAAAAAAAB3CAAAABAAAAAAeA==";
const NO_PARAMETERS: &str = "d41d8cd98f00b204e9800998ecf8427e";

/// A database with the tables of this release of Spring Batch, whose process runs in Berlin.
struct Spring {
    scratch: Scratch,
    release: u8,
}

impl Spring {
    fn all(release: u8) -> [Self; 3] {
        Scratch::all().map(|scratch| Self::on(scratch, release))
    }

    fn on(scratch: Scratch, release: u8) -> Self {
        let dialect = scratch.database.dialect();
        let (id, time, sequence) = match dialect {
            Dialect::Sqlite => {
                ("INTEGER", "TIMESTAMP", "TABLE {} (ID INTEGER PRIMARY KEY AUTOINCREMENT)")
            }
            Dialect::Mysql => ("BIGINT", "DATETIME(6)", "SEQUENCE {} NOCACHE NOCYCLE"),
            _ => ("BIGINT", "TIMESTAMP", "SEQUENCE {} NO CYCLE"),
        };
        let refers = |of: &str| format!("FOREIGN KEY ({of}_ID) REFERENCES BATCH_{of} ({of}_ID)");
        let state = format!(
            "VERSION {id}, CREATE_TIME {time} NOT NULL, START_TIME {time}, END_TIME {time}, STATUS VARCHAR(10),
             EXIT_CODE VARCHAR(2500), EXIT_MESSAGE VARCHAR(2500), LAST_UPDATED {time}"
        );
        let counts = [
            "COMMIT",
            "READ",
            "FILTER",
            "WRITE",
            "READ_SKIP",
            "WRITE_SKIP",
            "PROCESS_SKIP",
            "ROLLBACK",
        ];
        let counts = counts.map(|name| format!("{name}_COUNT {id}")).join(", ");
        let (instance, job) = (refers("JOB_INSTANCE"), refers("JOB_EXECUTION"));
        let mut objects = vec![
            format!("TABLE BATCH_JOB_INSTANCE (JOB_INSTANCE_ID {id} PRIMARY KEY, VERSION {id},
                JOB_NAME VARCHAR(100) NOT NULL, JOB_KEY VARCHAR(32) NOT NULL, UNIQUE (JOB_NAME, JOB_KEY))"),
            format!("TABLE BATCH_JOB_EXECUTION (JOB_EXECUTION_ID {id} PRIMARY KEY,
                JOB_INSTANCE_ID {id} NOT NULL, {state}, {instance})"),
            format!("TABLE BATCH_JOB_EXECUTION_PARAMS (JOB_EXECUTION_ID {id} NOT NULL,
                PARAMETER_NAME VARCHAR(100) NOT NULL, PARAMETER_TYPE VARCHAR(100) NOT NULL,
                PARAMETER_VALUE VARCHAR(2500), IDENTIFYING CHAR(1) NOT NULL, {job})"),
            format!("TABLE BATCH_STEP_EXECUTION (STEP_EXECUTION_ID {id} PRIMARY KEY,
                STEP_NAME VARCHAR(100) NOT NULL, JOB_EXECUTION_ID {id} NOT NULL, {state}, {counts}, {job})"),
        ];
        objects.extend(["JOB_EXECUTION", "STEP_EXECUTION"].map(|of| {
            format!(
                "TABLE BATCH_{of}_CONTEXT ({of}_ID {id} PRIMARY KEY,
                SHORT_CONTEXT VARCHAR(2500) NOT NULL, SERIALIZED_CONTEXT TEXT, {})",
                refers(of)
            )
        }));
        let spring = Self { scratch, release };
        objects.extend(
            ["JOB_INSTANCE", "JOB_EXECUTION", "STEP_EXECUTION"]
                .map(|of| sequence.replace("{}", &spring.sequence(of))),
        );
        objects.iter().for_each(|object| spring.execute(&format!("CREATE {object}"), &[]));
        spring
    }

    fn sequence(&self, table: &str) -> String {
        format!(
            "BATCH_{}_SEQ",
            if (self.release, table) == (5, "JOB_INSTANCE") { "JOB" } else { table }
        )
    }

    fn settings() -> RepositorySettings {
        RepositorySettings::default()
            .spring_zone(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap())
    }

    fn open(&self) -> SqlRepository {
        SqlRepository::open(&self.scratch.database, Self::settings()).unwrap()
    }

    fn launcher(&self) -> Launcher {
        Launcher::new(self.open())
    }

    fn operator(&self) -> Operator {
        Operator::new(self.launcher(), Registry::new())
    }

    fn run(&self, job: &Job) -> JobExecution {
        self.launcher().run(job, JobParameters::new()).unwrap()
    }

    fn execute(&self, sql: &str, values: &[Value]) {
        self.scratch.database.connect().unwrap().execute(sql, values).unwrap();
    }

    fn one(&self, sql: &str) -> String {
        self.scratch.sql(sql).remove(0)
    }

    fn next_id(&self, table: &str) -> i64 {
        let sequence = self.sequence(table);
        let sql = match self.scratch.database.dialect() {
            Dialect::Sqlite => format!("INSERT INTO {sequence} VALUES (NULL) RETURNING ID"),
            Dialect::Mysql => format!("SELECT NEXTVAL({sequence})"),
            _ => format!("SELECT nextval('{sequence}')"),
        };
        self.one(&sql).parse().unwrap()
    }

    /// 10:00 UTC.
    fn time(&self) -> &str {
        match self.scratch.database.dialect() {
            Dialect::Sqlite => "1706695200000",
            _ => "'2024-01-31 11:00:00'",
        }
    }

    /// Records an execution of the job `nightly` as Spring Batch does.
    fn has_run(&self, key: &str, status: &str, context: &str) -> i64 {
        let known = self
            .scratch
            .sql(&format!("SELECT JOB_INSTANCE_ID FROM BATCH_JOB_INSTANCE WHERE JOB_KEY = '{key}'"))
            .pop();
        let instance = known.unwrap_or_else(|| {
            let id = self.next_id("JOB_INSTANCE");
            self.execute(
                &format!("INSERT INTO BATCH_JOB_INSTANCE VALUES ({id}, 0, 'nightly', '{key}')"),
                &[],
            );
            id.to_string()
        });
        self.insert("JOB", &instance, status, "", context)
    }

    fn has_parameter(&self, execution: i64, name: &str, class: &str, text: &str) {
        let sql =
            format!("INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES ({execution}, ?, ?, ?, 'Y')");
        self.execute(&sql, &[name.into(), class.into(), text.into()]);
    }

    /// It has written chunks of two, and has read one more record.
    fn has_run_step(&self, execution: i64, name: &str, status: &str, commits: u64, context: &str) {
        let counts = format!(", {commits}, {}, 0, {}, 0, 0, 0, 1", 2 * commits + 1, 2 * commits);
        self.insert("STEP", &format!("'{name}', {execution}"), status, &counts, context);
    }

    fn insert(&self, kind: &str, before: &str, status: &str, after: &str, context: &str) -> i64 {
        let (table, time) = (format!("{kind}_EXECUTION"), self.time());
        let id = self.next_id(&table);
        let state = format!("2, {time}, {time}, NULL, '{status}', '{status}', '', {time}");
        self.execute(
            &format!("INSERT INTO BATCH_{table} VALUES ({id}, {before}, {state}{after})"),
            &[],
        );
        let (short, long) =
            if context.len() > 2500 { ("...", Some(context)) } else { (context, None) };
        self.execute(
            &format!("INSERT INTO BATCH_{table}_CONTEXT VALUES ({id}, ?, ?)"),
            &[short.into(), long.into()],
        );
        id
    }

    fn last_context(&self, kind: &str) -> String {
        self.one(&format!(
            "SELECT COALESCE(SERIALIZED_CONTEXT, SHORT_CONTEXT) FROM BATCH_{kind}_EXECUTION_CONTEXT
             ORDER BY {kind}_EXECUTION_ID DESC LIMIT 1"
        ))
    }
}

fn nightly(step: Step) -> Job {
    Job::builder("nightly").step(step).build().unwrap()
}

fn idle() -> Job {
    nightly(Step::from_fn("load", |_| Ok(Repeat::Finished)))
}

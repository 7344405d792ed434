//! Times each page and list of the server on a large repository, and on a small one.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::database::Engine;
use super::report::{self, Line, Round};
use super::repository::Repository;
use super::runner::Measurement;
use super::server::Server;

pub const CASES: [(&str, Engine); 2] =
    [("postgres-pages", Engine::Postgres), ("sqlite-pages", Engine::Sqlite)];
const TARGET: f64 = 3.0;
const FEW: u64 = 100;
const REQUESTS: u32 = 20;

const REJECTING: &str = r#"name = "rejecting"
[[step]]
name = "load"
reader = { type = "csv", path = "bad.csv", types = { a = "integer", b = "date" } }
writer = { type = "csv", path = "good.csv" }
skip = { limit = 100, include = ["data"] }"#;

/// Each with a word that its answer must have. `ID` is the execution with the rejects, `CAUSE` their
/// rarer cause, and `MIDDLE` half of the executions.
const ROUTES: [(&str, &str); 22] = [
    ("/jobs", "nightly"),
    ("/jobs/tiny", "COMPLETED"),
    ("/jobs/nightly", "COMPLETED"),
    ("/executions", "rejecting"),
    ("/executions?status=FAILED", "None so far"),
    ("/executions?before=MIDDLE", "tiny"),
    ("/executions/ID", "skipped"),
    ("/executions/ID/rejects", "data.conversion"),
    ("/executions/ID/rejects?cause=CAUSE", "someday"),
    ("/api/jobs", "nightly"),
    ("/api/jobs/tiny/instances", "run.id"),
    ("/api/jobs/tiny/executions", "COMPLETED"),
    ("/api/jobs/nightly/executions?limit=20", "COMPLETED"),
    ("/api/executions", "COMPLETED"),
    ("/api/executions?status=FAILED", "[]"),
    ("/api/executions/ID", "COMPLETED"),
    ("/api/executions/ID/steps", "load"),
    ("/api/executions/ID/contexts", "load"),
    ("/api/executions/ID/rejects", "data.conversion"),
    ("/api/executions/ID/rejects?cause=CAUSE&limit=20", "someday"),
    ("/api/executions/ID/rejects/causes", "someday"),
    ("/metrics", "nightly"),
];

struct Served {
    server: Server,
    executions: u64,
    cause: String,
    _repository: Repository,
}

impl Served {
    /// One job has nearly all executions, another a few hundred among them, and one step all rejects.
    fn holding(
        executions: u64,
        rejects: u64,
        engine: Engine,
        binary: &Path,
        scratch: &Path,
    ) -> Result<Self> {
        let repository = Repository::holding(executions, engine, binary, scratch)?;
        let (folder, database) = (repository.folder(), &repository.database);
        let records: String =
            (0..FEW).map(|n| if n % 3 == 0 { "1,someday\n" } else { "one,2025-01-31\n" }).collect();
        fs::write(folder.join("bad.csv"), format!("a,b\n{records}"))?;
        fs::write(folder.join("rejecting.toml"), REJECTING)?;
        repository.measure(binary, &["run", "rejecting.toml"])?;
        let every = (executions / 365).max(4);
        database.query(&format!("UPDATE batch_job_instance SET job_name = 'nightly' WHERE job_name = 'tiny' AND job_instance_id % {every} = 2"))?;
        database.query("INSERT INTO chunkwise_identity VALUES ('nightly', '[]')")?;
        database.query(&format!(
            "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + {FEW} FROM numbers WHERE n + {FEW} < {rejects})
             INSERT INTO chunkwise_reject SELECT step_key, job_name, step_name, number + n, phase, class, message, source,
               line + n, heading, raw, mended, masked, round, resolved, encoding, line_end, dedup_keys, cause
             FROM chunkwise_reject, numbers WHERE n > 0"
        ))?;
        let stored = database.query("SELECT count(*) FROM chunkwise_reject")?;
        ensure!(stored.parse::<u64>()? >= rejects, "{stored} rejects are stored");
        repository.settle(engine)?;
        let cause = database.query("SELECT cause FROM chunkwise_reject WHERE number = 1")?;
        let server = Server::start(binary, folder, &database.url())?;
        Ok(Self { server, executions, cause, _repository: repository })
    }

    fn measure(&self, route: &str, word: &str) -> Result<Measurement> {
        let [id, middle] = [self.executions + 1, self.executions / 2].map(|id| id.to_string());
        let path =
            route.replace("MIDDLE", &middle).replace("CAUSE", &self.cause).replace("ID", &id);
        let start = Instant::now();
        for _ in 0..REQUESTS {
            ensure!(self.server.get(&path)?.contains(word), "{path} lacks `{word}`");
        }
        let seconds = start.elapsed().as_secs_f64() / f64::from(REQUESTS);
        Ok(Measurement { seconds, peak_mib: 0.0, input_bytes: None })
    }
}

/// A line for each route. The large repository has `rows` rejects, and a tenth as many executions.
pub fn run(
    case: &str,
    engine: Engine,
    rows: u64,
    rounds: u32,
    binary: &Path,
    scratch: &Path,
) -> Result<Vec<Line>> {
    let [large, small] =
        [((rows / 10).max(FEW), rows.max(FEW)), (FEW, FEW)].map(|(executions, rejects)| {
            Served::holding(executions, rejects, engine, binary, scratch)
                .with_context(|| format!("case {case}"))
        });
    let (large, small) = (large?, small?);
    let line = |(route, word): &(&str, &str)| {
        let round = |_| {
            Ok(Round { baseline: small.measure(route, word)?, ours: large.measure(route, word)? })
        };
        let rounds = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
        Ok(report::line_of_route(format!("{case} {route}"), rows, &rounds, TARGET))
    };
    ROUTES.iter().map(line).collect()
}

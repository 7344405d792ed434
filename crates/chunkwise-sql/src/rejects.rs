//! The table of rejects. A decider holds the real one and the repository a copy of the same shape,
//! and where they are one database it may be the same table.

use chunkwise_core::protocol::StepKey;
use chunkwise_core::{Reject, RejectGroup, Result, Value};

use crate::Dialect;
use crate::connection::{Connection, Fields, Statement, count, single};
use crate::session::{beside, text_and_options};

const COLUMNS: &str = "number, phase, class, message, source, line, heading, raw, mended, masked, round, resolved, encoding, line_end, dedup_keys";

/// A reject above this size gets a statement of its own, since MySQL limits a statement's bytes.
const LARGE: usize = 32 << 10;

/// The table's name, as it is written in SQL.
pub(crate) struct RejectTable(pub String);

impl RejectTable {
    /// The one that goes with a checkpoint table.
    pub fn beside(checkpoints: &str) -> Self {
        Self(beside(checkpoints, "reject"))
    }

    pub fn ddl(&self, dialect: Dialect) -> String {
        let (text, options) = text_and_options(dialect);
        let bytes = match dialect {
            Dialect::Postgres => "BYTEA",
            Dialect::Sqlite => "BLOB",
            Dialect::Mysql => "LONGBLOB",
        };
        format!(
            "CREATE TABLE IF NOT EXISTS {} (
    step_key VARCHAR(32) NOT NULL,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    number BIGINT NOT NULL,
    phase TEXT NOT NULL,
    class TEXT NOT NULL,
    message {text} NOT NULL,
    source TEXT,
    line BIGINT,
    heading {bytes} NOT NULL,
    raw {bytes},
    mended {bytes},
    masked BOOLEAN NOT NULL,
    round BIGINT NOT NULL,
    resolved BOOLEAN NOT NULL,
    encoding TEXT,
    line_end {bytes},
    dedup_keys TEXT NOT NULL,
    cause VARCHAR(16) NOT NULL,
    PRIMARY KEY (step_key, number),
    UNIQUE (step_key, resolved, cause, number)
){options};
",
            self.0
        )
    }

    /// Stores `rejects`, many to a statement. One that is already there gives way only to a later round.
    pub fn upserts(&self, dialect: Dialect, key: &StepKey, rejects: &[Reject]) -> Vec<Statement> {
        // MySQL assigns from left to right, so the round comes last.
        let replaced =
            ["phase", "class", "message", "cause", "mended", "resolved", "dedup_keys", "round"];
        let (alias, conflict) = if dialect == Dialect::Mysql {
            let set = replaced
                .map(|name| format!("{name} = IF(round < VALUES(round), VALUES({name}), {name})"));
            ("", format!("ON DUPLICATE KEY UPDATE {}", set.join(", ")))
        } else {
            let set = replaced.map(|name| format!("{name} = excluded.{name}")).join(", ");
            (
                " AS r",
                format!(
                    "ON CONFLICT (step_key, number) DO UPDATE SET {set} WHERE r.round < excluded.round"
                ),
            )
        };
        let upsert = |rejects: &[Reject]| {
            let sql = format!(
                "INSERT INTO {}{alias} (step_key, job_name, step_name, {COLUMNS}, cause) VALUES {} {conflict}",
                self.0,
                vec!["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"; rejects.len()]
                    .join(", ")
            );
            Statement::new(
                sql,
                rejects.iter().flat_map(|reject| values(key, reject)).collect::<Vec<_>>(),
            )
        };
        let is_small = |reject: &Reject| {
            let lengths = [&reject.raw, &reject.mended].into_iter().flatten().map(Vec::len);
            lengths.sum::<usize>() + reject.heading.len() + reject.message.len() <= LARGE
        };
        let runs = rejects.chunk_by(|one, next| is_small(one) && is_small(next));
        runs.flat_map(|run| run.chunks(16)).map(upsert).collect()
    }

    /// Records what a replay made of a reject, if that is still open.
    pub fn update(&self, key: &StepKey, replayed: &Reject) -> Statement {
        let Reject { number, phase, class, message, mended, round, resolved, .. } = replayed;
        let mut values =
            vec![mended.clone().into(), count(*round), (*resolved).into(), keys(replayed)];
        let mut assignments = "mended = ?, round = ?, resolved = ?, dedup_keys = ?".to_owned();
        if !resolved {
            assignments += ", phase = ?, class = ?, message = ?, cause = ?";
            values.extend(
                [phase.to_string(), class.clone(), message.clone(), replayed.cause()]
                    .map(Value::from),
            );
        }
        values.extend([key.hash.as_str().into(), count(*number), count(*round)]);
        let open = "step_key = ? AND number = ? AND round < ? AND NOT resolved";
        Statement::new(format!("UPDATE {} SET {assignments} WHERE {open}", self.0), values)
    }

    pub fn forget(&self, connection: &mut dyn Connection, key: &StepKey, after: u64) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE step_key = ? AND number > ?", self.0);
        connection.execute(&sql, &[key.hash.as_str().into(), count(after)]).map(drop)
    }

    pub fn last(&self, connection: &mut dyn Connection, key: &StepKey) -> Result<u64> {
        let sql = format!("SELECT max(number) FROM {} WHERE step_key = ?", self.0);
        Ok(single(connection.query(&sql, &[key.hash.as_str().into()])?)?
            .map_or(0, i64::unsigned_abs))
    }

    pub fn page(
        &self,
        connection: &mut dyn Connection,
        key: &StepKey,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        self.select(connection, key, "number > ? ORDER BY number", vec![count(after)], limit)
    }

    pub fn open(
        &self,
        connection: &mut dyn Connection,
        key: &StepKey,
        cause: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        let of_cause = if cause.is_some() { "cause = ? AND " } else { "" };
        let rest = format!("resolved = FALSE AND {of_cause}number > ? ORDER BY number");
        let values = cause.map(Value::from).into_iter().chain([count(after)]);
        self.select(connection, key, &rest, values.collect(), limit)
    }

    /// It leaps from cause to cause along the index, where GROUP BY would read every row.
    pub fn groups(
        &self,
        connection: &mut dyn Connection,
        key: &StepKey,
        limit: usize,
        enough: u64,
    ) -> Result<Vec<RejectGroup>> {
        let next = "resolved = FALSE AND cause > ? ORDER BY cause, number";
        let counting = format!(
            "SELECT count(*) FROM (SELECT 1 AS one FROM {} WHERE step_key = ? AND resolved = FALSE
             AND cause = ? ORDER BY number LIMIT {}) counted",
            self.0,
            i64::try_from(enough).unwrap_or(i64::MAX)
        );
        let (mut groups, mut cause) = (Vec::new(), Value::from(""));
        while groups.len() < limit
            && let Some(first) = self.select(connection, key, next, vec![cause], 1)?.pop()
        {
            cause = first.cause().into();
            let rows = connection.query(&counting, &[key.hash.as_str().into(), cause.clone()])?;
            groups.push(RejectGroup::new(first, single(rows)?.map_or(0, i64::unsigned_abs)));
        }
        Ok(groups)
    }

    /// `rest` has a condition and an order.
    fn select(
        &self,
        connection: &mut dyn Connection,
        key: &StepKey,
        rest: &str,
        mut values: Vec<Value>,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        // Written out, so that a prepared statement's plan reckons with it.
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let sql =
            format!("SELECT {COLUMNS} FROM {} WHERE step_key = ? AND {rest} LIMIT {limit}", self.0);
        values.insert(0, key.hash.as_str().into());
        connection
            .query(&sql, &values)?
            .into_iter()
            .map(|row| reject(&mut Fields::of(row)))
            .collect()
    }
}

fn keys(reject: &Reject) -> Value {
    reject.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ").into()
}

fn values(key: &StepKey, reject: &Reject) -> [Value; 19] {
    let (encoding, line_end) = reject.encoding.clone().unzip();
    [
        key.hash.as_str().into(),
        key.job.as_str().into(),
        key.step.as_str().into(),
        count(reject.number),
        reject.phase.to_string().into(),
        reject.class.as_str().into(),
        reject.message.as_str().into(),
        reject.source.as_deref().into(),
        reject.line.map(count).into(),
        reject.heading.clone().into(),
        reject.raw.clone().into(),
        reject.mended.clone().into(),
        reject.masked.into(),
        count(reject.round),
        reject.resolved.into(),
        encoding.into(),
        line_end.into(),
        keys(reject),
        reject.cause().into(),
    ]
}

fn reject(row: &mut Fields) -> Result<Reject> {
    let (number, phase) = (row.count()?, row.take::<String>()?.parse()?);
    let error = chunkwise_core::Error::new(row.take::<String>()?, row.take::<String>()?);
    let mut reject = Reject::new(number, phase, &error);
    (reject.source, reject.line) = (row.take()?, row.take::<Option<i64>>()?.map(i64::unsigned_abs));
    (reject.heading, reject.raw, reject.mended) = (row.take()?, row.take()?, row.take()?);
    (reject.masked, reject.round, reject.resolved) = (row.take()?, row.count()?, row.take()?);
    reject.encoding = row.take::<Option<String>>()?.zip(row.take()?);
    reject.keys =
        row.take::<String>()?.split_whitespace().map(str::parse).collect::<Result<_>>()?;
    Ok(reject)
}

//! The queries that load executions.

use std::collections::{BTreeMap, HashSet};

use chunkwise_core::repository::Query;
use chunkwise_core::spring::stored_parameter;
use chunkwise_core::{BatchStatus, Error, JobExecution, JobInstance, Result, Value};

use super::load::{instance, json, text};
use super::tables::Tables;
use crate::Dialect;
use crate::connection::{Connection, Fields, single};

/// With so many, a job's newest executions are found sooner by going through all from the newest.
const MANY_INSTANCES: usize = 2000;

impl Tables {
    pub fn instance(
        &self,
        connection: &mut dyn Connection,
        job: &str,
        key: &str,
    ) -> Result<Option<JobInstance>> {
        let table = self.batch("JOB_INSTANCE");
        let sql = format!("SELECT JOB_INSTANCE_ID FROM {table} WHERE JOB_NAME = ? AND JOB_KEY = ?");
        let id = single(connection.query(&sql, &[job.into(), key.into()])?)?;
        Ok(id.map(|id| instance(id, job.to_owned(), key.to_owned())))
    }

    pub fn identities(
        &self,
        connection: &mut dyn Connection,
        job: &str,
    ) -> Result<Vec<Vec<String>>> {
        if self.spring.is_some() {
            return self.all_identities(connection, job);
        }
        let sql =
            format!("SELECT PARAMETER_NAMES FROM {} WHERE JOB_NAME = ?", self.own("IDENTITY"));
        let rows = connection.query(&sql, &[job.into()])?;
        rows.into_iter().map(|row| json(&Fields::of(row).take::<String>()?)).collect()
    }

    pub fn job_names(&self, connection: &mut dyn Connection) -> Result<Vec<String>> {
        let table =
            if self.spring.is_some() { self.batch("JOB_INSTANCE") } else { self.own("IDENTITY") };
        let sql = format!("SELECT DISTINCT JOB_NAME FROM {table}");
        let rows = connection.query(&sql, &[])?.into_iter();
        let mut names = rows.map(|row| Fields::of(row).take()).collect::<Result<Vec<String>>>()?;
        // A server would go by its own locale.
        names.sort();
        Ok(names)
    }

    pub fn instances(
        &self,
        connection: &mut dyn Connection,
        job: &str,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<JobInstance>> {
        let sql = format!(
            "SELECT JOB_INSTANCE_ID, JOB_KEY FROM {} WHERE JOB_NAME = ? AND JOB_INSTANCE_ID < ?
             ORDER BY JOB_INSTANCE_ID DESC LIMIT {}",
            self.batch("JOB_INSTANCE"),
            i64::try_from(limit).unwrap_or(i64::MAX)
        );
        let rows = connection.query(&sql, &[job.into(), before.unwrap_or(i64::MAX).into()])?;
        rows.into_iter()
            .map(Fields::of)
            .map(|mut row| Ok(instance(row.take()?, job.to_owned(), row.take()?)))
            .collect()
    }

    pub fn newest_in_series(
        &self,
        connection: &mut dyn Connection,
        job: &str,
        series: &str,
    ) -> Result<Option<i64>> {
        let sql = format!(
            "SELECT JOB_INSTANCE_ID FROM {} WHERE JOB_NAME = ? AND SERIES_KEY = ?",
            self.own("SERIES")
        );
        single(connection.query(&sql, &[job.into(), series.into()])?)
    }

    pub fn status(&self, connection: &mut dyn Connection, id: i64) -> Result<Option<BatchStatus>> {
        let sql = format!(
            "SELECT STATUS FROM {} WHERE JOB_EXECUTION_ID = ?",
            self.batch("JOB_EXECUTION")
        );
        single::<String>(connection.query(&sql, &[id.into()])?)?
            .map(|status| status.parse())
            .transpose()
    }

    /// The keys of the leases whose holders are connected, and not silent.
    pub fn live_leases(&self, connection: &mut dyn Connection) -> Result<HashSet<String>> {
        let is_live = match self.dialect {
            Dialect::Postgres => {
                "EXPIRES > clock_timestamp() AND substring(BACKEND FROM '^[0-9]+')::int IN
                 (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)"
            }
            Dialect::Mysql => "EXPIRES > NOW(6) AND IS_USED_LOCK(BACKEND) IS NOT NULL",
            Dialect::Sqlite => {
                return Err(Error::config("workers cannot share a SQLite repository").with_hint(
                    "name one on PostgreSQL, MySQL or MariaDB, or run the partitions on `threads`",
                ));
            }
        };
        let sql = format!("SELECT LEASE_KEY FROM {} WHERE {is_live}", self.own("LEASE"));
        connection.query(&sql, &[])?.into_iter().map(|row| Fields::of(row).take()).collect()
    }

    pub fn executions(
        &self,
        connection: &mut dyn Connection,
        query: &Query,
    ) -> Result<Vec<JobExecution>> {
        let mut executions = BTreeMap::new();
        for ids in self.execution_ids(connection, query)?.chunks(500) {
            let ids = ids.join(", ");
            let sql = format!(
                "SELECT e.JOB_EXECUTION_ID, i.JOB_INSTANCE_ID, i.JOB_NAME, i.JOB_KEY, {}
                 FROM {} JOIN {} i ON i.JOB_INSTANCE_ID = e.JOB_INSTANCE_ID WHERE e.JOB_EXECUTION_ID IN ({ids})",
                self.state_columns(), self.with_json("JOB"),
                self.batch("JOB_INSTANCE"),
            );
            for row in connection.query(&sql, &[])? {
                let execution = self.job_execution(&mut Fields::of(row))?;
                executions.insert(execution.id, execution);
            }
            self.add_parameters(connection, &ids, &mut executions)?;
            if query.step.as_deref() != Some("") {
                self.add_steps(connection, &ids, query.step.as_deref(), &mut executions)?;
            }
        }
        Ok(executions.into_values().rev().collect())
    }

    fn execution_ids(&self, connection: &mut dyn Connection, query: &Query) -> Result<Vec<String>> {
        let filters = [
            ("JOB_EXECUTION_ID = ?", Value::from(query.id)),
            ("JOB_INSTANCE_ID = ?", query.instance.into()),
            ("JOB_EXECUTION_ID < ?", query.before.into()),
            ("STATUS = ?", query.status.map(BatchStatus::name).into()),
            ("EXIT_CODE = ?", query.exit_code.as_deref().into()),
            ("CREATE_TIME >= ?", self.time(query.since)),
            ("CREATE_TIME < ?", self.time(query.until)),
        ];
        let (mut conditions, mut values): (String, Vec<_>) = (filters.into_iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(condition, value)| (format!(" AND {condition}"), value))
            .unzip();
        if let Some(ids) = &query.instances {
            let ids: String = ids.iter().map(|id| format!("{id}, ")).collect();
            conditions += &format!(" AND JOB_INSTANCE_ID IN ({ids}NULL)");
        }
        // Left to itself, a planner sorts all of a large job's executions to find its newest, or goes
        // through all of the others' to find a small job's. No index serves a sum.
        let mut order =
            if query.instances.is_some() { "JOB_EXECUTION_ID + 0" } else { "JOB_EXECUTION_ID" };
        if let Some(job) = query.job.as_deref() {
            let instances = self.batch("JOB_INSTANCE");
            let own = format!("SELECT JOB_INSTANCE_ID FROM {instances} WHERE JOB_NAME = ?");
            let beyond = format!("{own} ORDER BY JOB_INSTANCE_ID LIMIT 1 OFFSET {MANY_INSTANCES}");
            if connection.query(&beyond, &[job.into()])?.is_empty() {
                conditions += &format!(" AND JOB_INSTANCE_ID IN ({own})");
                order = "JOB_EXECUTION_ID + 0";
            } else {
                conditions += &format!(
                    " AND ? = (SELECT JOB_NAME FROM {instances} i WHERE i.JOB_INSTANCE_ID = e.JOB_INSTANCE_ID)"
                );
            }
            values.push(job.into());
        }
        for (name, text) in &query.parameters {
            conditions += &format!(
                " AND EXISTS (SELECT 1 FROM {} p WHERE p.JOB_EXECUTION_ID = e.JOB_EXECUTION_ID
                    AND p.PARAMETER_NAME = ? AND p.PARAMETER_VALUE = ?)",
                self.batch("JOB_EXECUTION_PARAMS")
            );
            values.extend([name.as_str().into(), text.as_str().into()]);
        }
        let sql = format!(
            "SELECT JOB_EXECUTION_ID FROM {} e WHERE 1 = 1{conditions} ORDER BY {order} DESC LIMIT {}",
            self.batch("JOB_EXECUTION"),
            query.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(i64::MAX)
        );
        connection.query(&sql, &values)?.into_iter().map(|row| Fields::of(row).take()).collect()
    }

    fn add_parameters(
        &self,
        connection: &mut dyn Connection,
        ids: &str,
        executions: &mut BTreeMap<i64, JobExecution>,
    ) -> Result<()> {
        let sql = format!(
            "SELECT JOB_EXECUTION_ID, PARAMETER_NAME, PARAMETER_TYPE, PARAMETER_VALUE, IDENTIFYING
             FROM {} WHERE JOB_EXECUTION_ID IN ({ids})",
            self.batch("JOB_EXECUTION_PARAMS")
        );
        for mut row in connection.query(&sql, &[])?.into_iter().map(Fields::of) {
            let Some(execution) = executions.get_mut(&row.take()?) else { continue };
            let name: String = row.take()?;
            let (class, text): (String, _) = (row.take()?, text(&mut row)?);
            let parameter = stored_parameter(&text, &class, row.take()?);
            execution.parameters =
                std::mem::take(&mut execution.parameters).with_parameter(name, parameter);
        }
        Ok(())
    }

    fn add_steps(
        &self,
        connection: &mut dyn Connection,
        ids: &str,
        name: Option<&str>,
        executions: &mut BTreeMap<i64, JobExecution>,
    ) -> Result<()> {
        let named = if name.is_some() { " AND e.STEP_NAME = ?" } else { "" };
        let sql = format!(
            "SELECT e.JOB_EXECUTION_ID, e.STEP_NAME, e.STEP_EXECUTION_ID, {},
                 e.READ_COUNT, e.WRITE_COUNT, e.FILTER_COUNT, e.READ_SKIP_COUNT,
                 e.PROCESS_SKIP_COUNT, e.WRITE_SKIP_COUNT, e.COMMIT_COUNT, e.ROLLBACK_COUNT,
                 d.RETRY_COUNT
             FROM {} WHERE e.JOB_EXECUTION_ID IN ({ids}){named} ORDER BY e.JOB_EXECUTION_ID, e.STEP_EXECUTION_ID",
            self.state_columns(), self.with_json("STEP")
        );
        for row in connection.query(&sql, &Vec::from_iter(name.map(Value::from)))? {
            let step = self.step_execution(&mut Fields::of(row))?;
            // MySQL's collations take other names for the same.
            let is_wanted = name.is_none_or(|name| name == step.name);
            if let Some(execution) = executions.get_mut(&step.job_execution).filter(|_| is_wanted) {
                execution.steps.push(step);
            }
        }
        Ok(())
    }

    /// The executions of a `JOB` or `STEP` as `e`, with their contexts as `c` and details as `d`.
    fn with_json(&self, kind: &str) -> String {
        let id = format!("{kind}_EXECUTION_ID");
        format!(
            "{} e LEFT JOIN {} c ON c.{id} = e.{id} LEFT JOIN {} d ON d.{id} = e.{id}",
            self.batch(&format!("{kind}_EXECUTION")),
            self.batch(&format!("{kind}_EXECUTION_CONTEXT")),
            match self.has_own() {
                true => self.own(&format!("{kind}_DETAILS")),
                false => format!(
                    "(SELECT 0 AS {id}, 0 AS RETRY_COUNT, '' AS DETAILS FROM {} WHERE 1 = 0)",
                    self.batch("JOB_INSTANCE")
                ),
            },
        )
    }
}

//! The statements that store executions.

use chunkwise_core::spring::{Release, stored_text};
use chunkwise_core::{BatchStatus, JobExecution, Result, StepExecution, Times, Value};
use jiff::Timestamp;
use md5::{Digest, Md5};

use super::columns::{Columns, changed, context_columns, job_details, json, step_details};
use super::tables::Tables;
use crate::Dialect;
use crate::connection::{Connection, Statement};

impl Tables {
    pub fn insert_execution(
        &self,
        connection: &mut dyn Connection,
        execution: &mut JobExecution,
    ) -> Result<Vec<Statement>> {
        if self.is_stored(connection, "JOB", execution.id)? {
            return Ok(Vec::new());
        }
        let mut statements = Vec::new();
        let instance = &mut execution.instance;
        self.learn_habits(connection)?;
        if let Some(stored) = self.instance(connection, &instance.job, &instance.key)? {
            instance.id = stored.id;
        } else {
            instance.id = self.next_id(connection, "JOB_INSTANCE")?;
            let job = Value::from(instance.job.as_str());
            let columns = vec![
                ("JOB_INSTANCE_ID", instance.id.into()),
                ("VERSION", 0.into()),
                ("JOB_NAME", job.clone()),
                ("JOB_KEY", instance.key.as_str().into()),
            ];
            statements.push(insert(self.batch("JOB_INSTANCE"), columns));
            let is_mysql = self.dialect == Dialect::Mysql;
            if let Some(series) = &execution.details.series {
                let conflict = match is_mysql {
                    true => "ON DUPLICATE KEY UPDATE JOB_INSTANCE_ID = VALUES(JOB_INSTANCE_ID)",
                    false => {
                        "ON CONFLICT (JOB_NAME, SERIES_KEY) DO UPDATE SET JOB_INSTANCE_ID = excluded.JOB_INSTANCE_ID"
                    }
                };
                let sql = format!("INSERT INTO {} VALUES (?, ?, ?) {conflict}", self.own("SERIES"));
                statements.push(Statement::new(
                    sql,
                    [job.clone(), series.as_str().into(), instance.id.into()],
                ));
            }
            let names = json(&execution.parameters.identifying_names())?;
            let (table, mut values) = (self.own("IDENTITY"), vec![job, names.as_str().into()]);
            let sql = if is_mysql {
                // Its keys cannot hold text of any length.
                values.push(hex::encode(Md5::digest(&names)).into());
                format!(
                    "INSERT INTO {table} VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE JOB_NAME = JOB_NAME"
                )
            } else {
                format!("INSERT INTO {table} VALUES (?, ?) ON CONFLICT DO NOTHING")
            };
            connection.execute(&sql, &values)?;
        }
        execution.id = self.next_id(connection, "JOB_EXECUTION")?;
        let id = ("JOB_EXECUTION_ID", Value::from(execution.id));
        let mut columns = self.state(execution.status, &execution.exit, &execution.times);
        columns.extend([
            id.clone(),
            ("VERSION", 0.into()),
            ("JOB_INSTANCE_ID", instance.id.into()),
        ]);
        statements.push(insert(self.batch("JOB_EXECUTION"), columns));
        for (name, parameter) in execution.parameters.iter() {
            let columns = vec![
                id.clone(),
                ("PARAMETER_NAME", name.into()),
                ("PARAMETER_TYPE", parameter.java_class().into()),
                ("PARAMETER_VALUE", stored_text(&parameter.value).into()),
                ("IDENTIFYING", if parameter.identifying { "Y" } else { "N" }.into()),
            ];
            statements.push(insert(self.batch("JOB_EXECUTION_PARAMS"), columns));
        }
        let context = self.first_job_context(connection, execution)?;
        statements.extend(self.insert_json("JOB", id, context, job_details(execution)?));
        Ok(statements)
    }

    pub fn update_execution(
        &self,
        connection: &mut dyn Connection,
        execution: &JobExecution,
    ) -> Result<Vec<Statement>> {
        let (id, by_spring) = (execution.id, execution.details.by_spring);
        let columns =
            changed(self.state(execution.status, &execution.exit, &execution.times), by_spring);
        let mut updates = vec![self.update_row("JOB", id, columns)];
        if !by_spring {
            updates.push(self.update_context(
                "JOB",
                id,
                self.job_context(connection, id, &execution.context)?,
            ));
        }
        updates.push(self.update_details("JOB", id, job_details(execution)?, by_spring));
        Ok(updates)
    }

    pub fn update_running_execution(
        &self,
        connection: &mut dyn Connection,
        execution: &JobExecution,
    ) -> Result<Vec<Statement>> {
        let mut updates = self.update_execution(connection, execution)?;
        if execution.status.is_running() {
            let unless_stopping =
                "STATUS = CASE WHEN STATUS IN ('STOPPING', 'STOPPED') THEN 'STOPPING' ELSE ? END";
            updates[0].sql = updates[0].sql.replacen("STATUS = ?", unless_stopping, 1);
        }
        let is_owner = !execution.details.killed && !execution.details.by_spring;
        Ok(self.unless_ended(updates, execution.status, &execution.times, is_owner))
    }

    /// Lets the first of `updates` find its row only while that is running, or already holds this very end.
    fn unless_ended(
        &self,
        mut updates: Vec<Statement>,
        status: BatchStatus,
        times: &Times,
        is_owner: bool,
    ) -> Vec<Statement> {
        let (update, running) = (&mut updates[0], self.running(is_owner));
        update.sql += &format!(" AND ({running} OR (STATUS = ? AND END_TIME = ?))");
        update.values.extend([status.name().into(), self.time(times.ended)]);
        updates
    }

    /// Spring Batch 6 asks for a stop by recording it, and the run's owner has yet to record its real end.
    fn running(&self, is_owner: bool) -> &'static str {
        match self
            .spring
            .as_ref()
            .is_some_and(|it| is_owner && it.installation.release == Release::Six)
        {
            true => "STATUS IN ('STARTING', 'STARTED', 'STOPPING', 'STOPPED')",
            false => "STATUS IN ('STARTING', 'STARTED', 'STOPPING')",
        }
    }

    pub fn request_stop(&self, id: i64, now: Timestamp) -> Statement {
        let columns = vec![
            ("STATUS", BatchStatus::Stopping.name().into()),
            ("LAST_UPDATED", self.time(Some(now))),
        ];
        self.update_running_job(id, columns, false)
    }

    fn update_running_job(&self, id: i64, columns: Columns, is_owner: bool) -> Statement {
        let mut update = self.update_row("JOB", id, columns);
        update.sql += &format!(" AND {}", self.running(is_owner));
        update
    }

    /// Rows that refer to others go first.
    pub fn delete_executions(&self, ids: &[i64]) -> Vec<Statement> {
        let ids = ids.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        let jobs = format!("JOB_EXECUTION_ID IN ({ids})");
        let steps = format!(
            "STEP_EXECUTION_ID IN (SELECT STEP_EXECUTION_ID FROM {} WHERE {jobs})",
            self.batch("STEP_EXECUTION")
        );
        let tables = [
            (self.own("STEP_DETAILS"), &steps),
            (self.batch("STEP_EXECUTION_CONTEXT"), &steps),
            (self.batch("STEP_EXECUTION"), &jobs),
            (self.own("JOB_DETAILS"), &jobs),
            (self.batch("JOB_EXECUTION_CONTEXT"), &jobs),
            (self.batch("JOB_EXECUTION_PARAMS"), &jobs),
            (self.batch("JOB_EXECUTION"), &jobs),
        ];
        tables
            .map(|(table, rows)| Statement::new(format!("DELETE FROM {table} WHERE {rows}"), []))
            .into()
    }

    pub fn insert_step(
        &self,
        connection: &mut dyn Connection,
        step: &mut StepExecution,
    ) -> Result<Vec<Statement>> {
        if self.is_stored(connection, "STEP", step.id)? {
            return Ok(Vec::new());
        }
        step.id = self.next_id(connection, "STEP_EXECUTION")?;
        let updated = vec![("LAST_UPDATED", self.time(Some(step.times.updated)))];
        let job_is_running = self.update_running_job(step.job_execution, updated, true);
        let id = ("STEP_EXECUTION_ID", Value::from(step.id));
        let mut columns = self.step_state(step);
        columns.extend([
            id.clone(),
            ("VERSION", 0.into()),
            ("STEP_NAME", step.name.as_str().into()),
            ("JOB_EXECUTION_ID", step.job_execution.into()),
        ]);
        let mut statements = vec![job_is_running, insert(self.batch("STEP_EXECUTION"), columns)];
        let context = self.first_step_context(connection, step)?;
        statements.extend(self.insert_json("STEP", id, context, step_details(step)?));
        Ok(statements)
    }

    pub fn update_step(&self, step: &StepExecution, keeps_context: bool) -> Result<Vec<Statement>> {
        let by_spring = step.details.by_spring;
        let mut updates =
            vec![self.update_row("STEP", step.id, changed(self.step_state(step), by_spring))];
        if !keeps_context {
            updates.push(self.update_context("STEP", step.id, self.step_context(step)?));
        }
        updates.push(self.update_details("STEP", step.id, step_details(step)?, by_spring));
        Ok(updates)
    }

    pub fn update_running_step(
        &self,
        step: &StepExecution,
        keeps_context: bool,
    ) -> Result<Vec<Statement>> {
        let is_owner = !step.details.killed && !step.details.by_spring;
        Ok(self.unless_ended(
            self.update_step(step, keeps_context)?,
            step.status,
            &step.times,
            is_owner,
        ))
    }

    /// They change nothing, take the rights that updating `step` does, and find their rows only in
    /// the repository that holds it.
    pub fn touch_step(&self, step: &StepExecution, repository: &str) -> [Statement; 3] {
        let sql = format!(
            "UPDATE {} SET VERSION = VERSION WHERE STEP_EXECUTION_ID = ? AND CREATE_TIME = ?
             AND EXISTS (SELECT 1 FROM {} WHERE ID = ?)",
            self.batch("STEP_EXECUTION"),
            self.own("REPOSITORY")
        );
        let touch = |table: String, column: &str| {
            let sql = format!("UPDATE {table} SET {column} = {column} WHERE STEP_EXECUTION_ID = ?");
            Statement::new(sql, [step.id.into()])
        };
        [
            Statement::new(
                sql,
                [step.id.into(), self.time(Some(step.times.created)), repository.into()],
            ),
            touch(self.batch("STEP_EXECUTION_CONTEXT"), "SHORT_CONTEXT"),
            touch(self.own("STEP_DETAILS"), "DETAILS"),
        ]
    }

    /// `kind` is `JOB` or `STEP`, here and below.
    pub fn update_context(&self, kind: &str, id: i64, context: String) -> Statement {
        update(self.batch(&format!("{kind}_EXECUTION_CONTEXT")), kind, id, context_columns(context))
    }

    /// An execution of Spring Batch's has no such row until we first change it.
    fn update_details(
        &self,
        kind: &str,
        id: i64,
        mut details: Columns,
        by_spring: bool,
    ) -> Statement {
        let table = self.own(&format!("{kind}_DETAILS"));
        if !by_spring {
            return update(table, kind, id, details);
        }
        let key = if kind == "JOB" { "JOB_EXECUTION_ID" } else { "STEP_EXECUTION_ID" };
        details.push((key, id.into()));
        let mut upsert = insert(table, details);
        upsert.sql += &match self.dialect {
            Dialect::Mysql => " ON DUPLICATE KEY UPDATE DETAILS = VALUES(DETAILS)".to_owned(),
            _ => format!(" ON CONFLICT ({key}) DO UPDATE SET DETAILS = excluded.DETAILS"),
        };
        upsert
    }

    fn update_row(&self, kind: &str, id: i64, columns: Columns) -> Statement {
        let table = self.batch(&format!("{kind}_EXECUTION"));
        let (assignments, values) = assignments(columns, id);
        let sql = format!(
            "UPDATE {table} SET VERSION = VERSION + 1, {assignments} WHERE {kind}_EXECUTION_ID = ?"
        );
        Statement::new(sql, values)
    }

    fn insert_json(
        &self,
        kind: &str,
        id: (&'static str, Value),
        context: String,
        mut details: Columns,
    ) -> [Statement; 2] {
        let mut context = context_columns(context);
        context.push(id.clone());
        details.push(id);
        [
            insert(self.batch(&format!("{kind}_EXECUTION_CONTEXT")), context),
            insert(self.own(&format!("{kind}_DETAILS")), details),
        ]
    }

    /// Whether an earlier try, whose reply was lost, has already stored the row with this id.
    fn is_stored(&self, connection: &mut dyn Connection, kind: &str, id: i64) -> Result<bool> {
        let table = self.batch(&format!("{kind}_EXECUTION"));
        let sql = format!("SELECT 1 FROM {table} WHERE {kind}_EXECUTION_ID = ?");
        Ok(id != 0 && !connection.query(&sql, &[id.into()])?.is_empty())
    }
}

fn insert(table: String, columns: Columns) -> Statement {
    let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let marks = vec!["?"; values.len()].join(", ");
    Statement::new(format!("INSERT INTO {table} ({}) VALUES ({marks})", names.join(", ")), values)
}

fn update(table: String, kind: &str, id: i64, columns: Columns) -> Statement {
    let (assignments, values) = assignments(columns, id);
    Statement::new(
        format!("UPDATE {table} SET {assignments} WHERE {kind}_EXECUTION_ID = ?"),
        values,
    )
}

fn assignments(columns: Columns, id: i64) -> (String, Vec<Value>) {
    let (names, mut values): (Vec<_>, Vec<_>) =
        columns.into_iter().map(|(name, value)| (format!("{name} = ?"), value)).unzip();
    values.push(id.into());
    (names.join(", "), values)
}

//! What our own tables say of our instances, worked out from Spring Batch's tables for all of them.

use std::collections::BTreeMap;

use chunkwise_core::spring::{job_key, stored_parameter};
use chunkwise_core::{JobParameters, Result};

use crate::Dialect;
use crate::connection::{Connection, Fields};
use crate::repository::tables::Tables;

/// The newest instance is most often the one that is looked for, and each look reads through the tables.
const FIRST_PAGE: usize = 100;
const LARGEST_PAGE: usize = 50_000;

impl Tables {
    /// Each set of identifying parameter names that an execution of `job` has.
    pub fn all_identities(
        &self,
        connection: &mut dyn Connection,
        job: &str,
    ) -> Result<Vec<Vec<String>>> {
        let names = match self.dialect {
            Dialect::Postgres => "string_agg(p.PARAMETER_NAME, '=' ORDER BY p.PARAMETER_NAME)",
            Dialect::Mysql => "GROUP_CONCAT(HEX(p.PARAMETER_NAME) ORDER BY p.PARAMETER_NAME)",
            Dialect::Sqlite => "group_concat(p.PARAMETER_NAME, '=')",
        };
        let examples = format!(
            "SELECT MIN(INSTANCE) FROM (SELECT MIN(i.JOB_INSTANCE_ID) AS INSTANCE, {names} AS IDENTIFIED
             FROM {} WHERE i.JOB_NAME = ? GROUP BY e.JOB_EXECUTION_ID) named GROUP BY IDENTIFIED",
            self.with_parameters()
        );
        let ids = connection.query(&examples, &[job.into()])?.into_iter();
        let ids = ids.map(|row| Ok(format!("{}, ", Fields::of(row).take::<i64>()?)));
        let among = format!("IN ({}NULL)", ids.collect::<Result<String>>()?);
        Ok(self
            .identifying(connection, job, &among)?
            .values()
            .map(JobParameters::identifying_names)
            .collect())
    }

    /// The newest instance of `job` that is in `series`, among those whose ids are above `floor`.
    pub fn newest_of_all_in_series(
        &self,
        connection: &mut dyn Connection,
        job: &str,
        series: &str,
        counted: &str,
        floor: i64,
    ) -> Result<Option<i64>> {
        let (mut before, mut size) = (None, FIRST_PAGE);
        loop {
            let page = self.instances(connection, job, before, size)?;
            let Some((newest, oldest)) =
                page.first().zip(page.last()).filter(|(it, _)| it.id > floor)
            else {
                return Ok(None);
            };
            let range = format!("BETWEEN {} AND {}", oldest.id.max(floor + 1), newest.id);
            let mut found = self.identifying(connection, job, &range)?.into_iter();
            if let Some((id, _)) =
                found.rfind(|(_, all)| job_key(&all.only(|name, _| name != counted)) == series)
            {
                return Ok(Some(id));
            }
            (before, size) = (Some(oldest.id), LARGEST_PAGE.min(size * 8));
        }
    }

    /// The identifying parameters of the instances of `job` whose ids pass `test`.
    fn identifying(
        &self,
        connection: &mut dyn Connection,
        job: &str,
        test: &str,
    ) -> Result<BTreeMap<i64, JobParameters>> {
        let sql = format!(
            "SELECT DISTINCT i.JOB_INSTANCE_ID, p.PARAMETER_NAME, p.PARAMETER_TYPE, COALESCE(p.PARAMETER_VALUE, '')
             FROM {} WHERE i.JOB_NAME = ? AND i.JOB_INSTANCE_ID {test}",
            self.with_parameters()
        );
        let mut instances = BTreeMap::<i64, JobParameters>::new();
        for mut row in connection.query(&sql, &[job.into()])?.into_iter().map(Fields::of) {
            let parameters = instances.entry(row.take()?).or_default();
            let Some(name) = row.take::<Option<String>>()? else { continue };
            let (class, text): (String, String) = (row.take()?, row.take()?);
            *parameters = std::mem::take(parameters)
                .with_parameter(name, stored_parameter(&text, &class, true));
        }
        Ok(instances)
    }

    /// Instances as `i`, with their executions as `e` and their identifying parameters as `p`.
    fn with_parameters(&self) -> String {
        format!(
            "{} i JOIN {} e ON e.JOB_INSTANCE_ID = i.JOB_INSTANCE_ID
             LEFT JOIN {} p ON p.JOB_EXECUTION_ID = e.JOB_EXECUTION_ID AND p.IDENTIFYING = 'Y'",
            self.batch("JOB_INSTANCE"),
            self.batch("JOB_EXECUTION"),
            self.batch("JOB_EXECUTION_PARAMS"),
        )
    }
}

//! `chunkwise schema`.

use chunkwise::sql::{Dialect, RepositorySettings};
use serde_json::json;

use crate::args::{self, Global};
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

pub fn sql(global: &Global, dialect: Option<args::Dialect>, target: bool, spring: bool) -> Outcome {
    let location = Location::of(global, None)?;
    let dialect = match dialect {
        Some(args::Dialect::Postgres) => Dialect::Postgres,
        Some(args::Dialect::Mysql) => Dialect::Mysql,
        Some(args::Dialect::Sqlite) => Dialect::Sqlite,
        None => location.database.dialect(),
    };
    let sql = match target {
        true => RepositorySettings::target_ddl(dialect),
        false if spring => location.settings.ddl_beside_spring(dialect).map_err(Failure::usage)?,
        false => location.settings.ddl(dialect).map_err(Failure::usage)?,
    };
    report::print(if global.json {
        json!({ "sql": sql }).to_string()
    } else {
        sql.trim_end().to_owned()
    })?;
    Ok(Status::COMPLETED)
}

pub fn job(global: &Global) -> Outcome {
    report::print(chunkwise::jobfile::json_schema(&global.own.components))?;
    Ok(Status::COMPLETED)
}

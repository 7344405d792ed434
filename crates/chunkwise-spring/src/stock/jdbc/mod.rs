//! Data sources, and the readers and the writer of JDBC.

mod reader;
mod source;
mod sql;

pub(super) use self::reader::reader;
pub(crate) use self::source::url;
use self::sql::{Marks, Statement};
use crate::context::{Bean, Property, Text};
use crate::table::Table;

/// The name of a data source under `[connections]`.
pub(crate) fn connection(bean: &Bean<'_>) -> Option<String> {
    Database::named(bean).map(|database| database.name)
}

struct Database {
    name: String,
    is_mysql: bool,
}

impl Database {
    fn of(source: Option<Property<'_>>) -> Option<Self> {
        source?.bean(Self::named)
    }

    fn named(bean: &Bean<'_>) -> Option<Self> {
        let url = url(bean)?;
        let is_mysql = url.starts_with("mysql:");
        Some(Self {
            name: bean.translator.connection(bean.id().unwrap_or("database"), url, bean.spot()),
            is_mysql,
        })
    }

    /// SQL is looked at also if its database has a problem.
    fn statement(
        database: Option<&Self>,
        sql: Text,
        marks: &Marks,
        place: &Property<'_>,
        bean: &Bean<'_>,
    ) -> Option<Statement> {
        Statement::of(
            sql,
            marks,
            database.is_some_and(|it| it.is_mysql),
            place,
            bean.translator.is_converting(),
        )
    }
}

/// `JdbcBatchItemWriter`.
pub(super) fn writer(bean: &Bean<'_>) -> Option<Table> {
    let database = match (bean.get("jdbcTemplate"), bean.get("dataSource")) {
        (Some(template), _) => template.bean(behind_template),
        (None, source) => Database::of(source.or_else(|| bean.lacks("dataSource"))),
    };
    let asserts = bean.get("assertUpdates").map_or(Some(true), |it| it.flag());
    let (provider, setter) =
        (bean.get("itemSqlParameterSourceProvider"), bean.get("itemPreparedStatementSetter"));
    let sql = bean.require("sql")?;
    let statement =
        Database::statement(database.as_ref(), sql.text()?, &Marks::Columns, &sql, bean)?;
    // Spring calls only the one that suits the SQL.
    let (binder, class) = match statement.has_names {
        true => (provider, "BeanPropertyItemSqlParameterSourceProvider"),
        false => (
            Some(setter.or_else(|| bean.lacks("itemPreparedStatementSetter"))?),
            "ColumnMapItemPreparedStatementSetter",
        ),
    };
    binder.map_or(Some(()), |binder| {
        binder.bean(|it| if it.stock() == class { Some(()) } else { it.unported() })
    })?;
    let mut table = Table::of_type("sql", bean.spot()).with("connection", database?.name);
    let has_names = statement.has_names;
    statement.add_to(&mut table, &sql);
    table.set_some("loose-names", has_names.then_some(true));
    Some(
        table
            .with("blank-is-null", true)
            .with(if asserts? { "require-rows" } else { "allow-no-rows" }, true),
    )
}

fn behind_template(bean: &Bean<'_>) -> Option<Database> {
    match bean.stock() {
        "NamedParameterJdbcTemplate" | "JdbcTemplate" => {
            bean.ignore(&["fetchSize", "cacheLimit", "lazyInit", "ignoreWarnings"]);
            let inner =
                bean.get("classicJdbcTemplate").or_else(|| bean.get_or_argument("dataSource", 0));
            inner.or_else(|| bean.lacks("dataSource"))?.bean(behind_template)
        }
        _ => Database::named(bean),
    }
}

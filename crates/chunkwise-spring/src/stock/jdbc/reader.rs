//! `JdbcCursorItemReader` and `JdbcPagingItemReader`.

use super::Database;
use super::sql::Marks;
use crate::context::{Bean, Piece, Property, Shape, Text, all};
use crate::stock::{Items, spring_names, users_mapper};
use crate::table::{Table, literal};

const DEFAULT_PAGE_SIZE: i64 = 10;

/// The reader, and behind it the processor that stands for a user's mapper.
pub(in crate::stock) fn reader(bean: &Bean<'_>) -> Option<Vec<Table>> {
    // The query streams on a connection of its own, whatever these say.
    bean.ignore(&[
        "fetchSize",
        "verifyCursorPosition",
        "ignoreWarnings",
        "driverSupportsAbsolute",
        "useSharedExtendedConnection",
        "connectionAutoCommit",
    ]);
    if let Some(timeout) = bean.get("queryTimeout") {
        timeout.note("the query has no time limit");
    }
    let database =
        Database::of(bean.get_or_argument("dataSource", 0).or_else(|| bean.lacks("dataSource")));
    let mut table = Table::of_type("query", bean.spot());
    table.set_some("connection", database.as_ref().map(|database| database.name.as_str()));
    let saves_state = bean.get("saveState").map_or(Some(true), |it| it.flag());
    let is_cursor = bean.stock() == "JdbcCursorItemReader";
    let query = if is_cursor {
        cursor(bean, database.as_ref(), &mut table)
    } else {
        pages(bean, database.as_ref(), &mut table)
    };
    table.set_some(
        "resume",
        if saves_state == Some(false) { Some("top") } else { is_cursor.then_some("count") },
    );
    let mapper =
        if is_cursor { bean.get_or_argument("rowMapper", 2) } else { bean.get("rowMapper") };
    let mapper = mapper
        .or_else(|| bean.lacks("rowMapper"))
        .and_then(|it| it.bean(|it| Some(row_mapper(it, &mut table))));
    let limit = limit(bean, &mut table);
    table.set("spring-name", spring_names(bean)?);
    database.and(saves_state).and(query).and(limit)?;
    Some([vec![table], mapper?].concat())
}

fn limit(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let limits = ["maxItemCount", "maxRows"].into_iter().filter_map(|name| bean.get(name));
    let mut limits = all(limits.map(|limit| limit.late_integer()))?;
    limits.retain(|limit| limit.as_integer().is_none_or(|limit| limit > 0));
    if limits.len() > 1 && limits.iter().any(|limit| !limit.is_integer()) {
        return bean.refuse("`maxItemCount` and `maxRows` together must both be written out");
    }
    table.set_some("end-after", limits.into_iter().min_by_key(toml::Value::as_integer));
    Some(())
}

fn row_mapper(mapper: &Bean<'_>, table: &mut Table) -> Vec<Table> {
    let items = match mapper.stock() {
        "ColumnMapRowMapper" => Items::Map,
        "SingleColumnRowMapper" => Items::named_by(mapper, "requiredType"),
        "BeanPropertyRowMapper" | "DataClassRowMapper" | "SimplePropertyRowMapper" => {
            mapper.get_or_argument("checkFullyPopulated", 1);
            if let Some(defaults) =
                mapper.get("primitivesDefaultedForNullValue").filter(|it| it.flag() == Some(true))
            {
                defaults.note("NULL stays NULL, where Java gives a primitive property its default");
            }
            table.set("property-names", true);
            Items::named_by(mapper, "mappedClass")
        }
        _ => return users_mapper(mapper),
    };
    mapper.ignore(&["factory-method"]);
    mapper.translator.reading.borrow_mut().items = items;
    Vec::new()
}

fn cursor(bean: &Bean<'_>, database: Option<&Database>, table: &mut Table) -> Option<()> {
    let given = bean
        .get("preparedStatementSetter")
        .map_or(Some(Vec::new()), |setter| setter.bean(arguments));
    let sql = bean.get_or_argument("sql", 1).or_else(|| bean.lacks("sql"))?;
    Database::statement(database, sql.text()?, &Marks::Given(given?), &sql, bean)?
        .add_to(table, &sql);
    Some(())
}

fn arguments(setter: &Bean<'_>) -> Option<Vec<(String, Vec<Text>)>> {
    let list = match setter.stock() {
        "ArgumentPreparedStatementSetter" => setter.get_or_argument("args", 0),
        "ListPreparedStatementSetter" => setter.get_or_argument("parameters", 0),
        _ => return setter.unported(),
    };
    let Some(list) = list else { return Some(Vec::new()) };
    if matches!(list.shape(), Shape::List(members) if members.len() != list.list().len()) {
        return list.must_be("a list without nulls");
    }
    all(list.list().iter().map(|value| Some((String::new(), vec![value.text()?]))))
}

fn pages(bean: &Bean<'_>, database: Option<&Database>, table: &mut Table) -> Option<()> {
    let size =
        bean.get("pageSize").map_or(Some(DEFAULT_PAGE_SIZE.into()), |size| size.late_integer());
    let entry = |(name, value): &(Property<'_>, Property<'_>)| {
        name.literal().zip(all(value.list().iter().map(Property::text)))
    };
    let given = bean
        .get("parameterValues")
        .map_or(Some(Vec::new()), |values| all(values.map()?.iter().map(entry)));
    let provider =
        bean.get("pagingQueryProvider").or_else(|| bean.get_or_argument("queryProvider", 1));
    let provider = provider.or_else(|| bean.lacks("queryProvider"))?;
    let (sql, keys) = provider.bean(|provider| query(provider))?;
    // Spring gives each `?` its value in the order of their names.
    let mut given = given?;
    given.sort_by(|(one, _), (other, _)| one.cmp(other));
    Database::statement(database, sql, &Marks::Given(given), &provider, bean)?
        .add_to(table, &provider);
    let names = |is_wanted: fn(bool) -> bool| {
        keys.iter()
            .filter(|(_, descends)| is_wanted(*descends))
            .map(|(name, _)| literal(name))
            .collect::<Vec<_>>()
    };
    table.set_at("key", names(|_| true), provider.spot());
    table
        .set_some("descending", Some(names(|descends| descends)).filter(|names| !names.is_empty()));
    table.set("spring-page-size", size?);
    Some(())
}

/// The SQL, and each sort key with whether it descends.
fn query(provider: &Bean<'_>) -> Option<(Text, Vec<(String, bool)>)> {
    let name = provider.stock();
    if name == provider.class()
        || !(name.ends_with("PagingQueryProvider") || name == "SqlPagingQueryProviderFactoryBean")
    {
        return provider.unported();
    }
    // The reader's own data source tells the dialect.
    provider.ignore(&["dataSource", "databaseType"]);
    let clauses = [
        ("SELECT ", provider.require("selectClause").map(Some)),
        (" FROM ", provider.require("fromClause").map(Some)),
        (" WHERE ", Some(provider.get("whereClause"))),
        (" GROUP BY ", Some(provider.get("groupClause"))),
    ];
    let keys = sort_keys(provider);
    let clauses = clauses.into_iter().map(|(word, clause)| {
        clause?.map_or(Some(Text::default()), |it| Some(led_by(word, it.text()?)))
    });
    let mut sql = Text::default();
    all(clauses)?.into_iter().for_each(|clause| sql.append(clause));
    Some((sql, keys?))
}

/// `clause` behind `word`, which it may have itself, or nothing if it is empty.
fn led_by(word: &str, clause: Text) -> Text {
    let mut clause = clause.trimmed();
    if let Some(Piece::Literal(first)) = clause.0.first_mut()
        && let Some((own, rest)) = first.split_at_checked(word.trim().len())
        && own.eq_ignore_ascii_case(word.trim())
        && rest.starts_with(char::is_whitespace)
    {
        *first = rest.trim_start().to_owned();
    }
    let mut whole = Text::from(if clause.0.is_empty() { "" } else { word });
    whole.append(clause);
    whole
}

fn sort_keys(provider: &Bean<'_>) -> Option<Vec<(String, bool)>> {
    // The result's column has neither the table's name nor quotes.
    let column = |key: &Property<'_>| {
        Some(key.literal()?.trim().rsplit('.').next()?.trim_matches(['"', '`']).to_owned())
    };
    let entry = |(key, order): &(Property<'_>, Property<'_>)| match order.literal()?.trim() {
        "ASCENDING" => Some((column(key)?, false)),
        "DESCENDING" => Some((column(key)?, true)),
        _ => order.must_be("a map of columns to ASCENDING or DESCENDING"),
    };
    match (provider.get("sortKeys"), provider.get("sortKey")) {
        (Some(keys), _) => all(keys.map()?.iter().map(entry)),
        (None, Some(key)) => Some(vec![(column(&key)?, false)]),
        (None, None) => provider.lacks("sortKeys"),
    }
}

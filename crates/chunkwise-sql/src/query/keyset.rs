//! The SQL that orders a query by its key, limits it, and finds out whether the key is one.

use chunkwise_core::{Error, Key, Result, Type, Value};

use super::shape::{Shape, list, name};
use super::{MYSQL_KEY_BYTES, Source};
use crate::Dialect;
use crate::connection::Fields;

/// Conditions on a query's rows, and the values of the query and of them.
#[derive(Clone)]
pub(super) struct Filter {
    conditions: Vec<String>,
    pub values: Vec<Value>,
}

impl Filter {
    pub fn none(values: Vec<Value>) -> Self {
        Self { conditions: vec!["1 = 1".to_owned()], values }
    }

    pub fn and(mut self, condition: String, values: impl IntoIterator<Item = Value>) -> Self {
        self.conditions.push(condition);
        self.values.extend(values);
        self
    }

    pub fn and_nothing(self) -> Self {
        self.and("1 = 0".to_owned(), [])
    }

    pub fn count(&self, shape: &Shape, source: &mut dyn Source) -> Result<u64> {
        Fields::of(self.first(shape, "count(*)", "", source)?.unwrap_or_default()).count()
    }

    pub fn clause(&self) -> String {
        format!("WHERE ({})", self.conditions.join(") AND ("))
    }

    /// The first of the rows that pass, after `clauses`.
    fn first(
        &self,
        shape: &Shape,
        list: &str,
        clauses: &str,
        source: &mut dyn Source,
    ) -> Result<Option<Vec<Value>>> {
        let sql = shape.select(list, &format!("{} {clauses} LIMIT 1", self.clause()));
        Ok(source.find(&sql, &self.values)?.pop())
    }
}

/// The columns of a key. Its values are the stored ones, which the database compares as it sorts.
pub(super) struct Keyset {
    pub columns: Vec<usize>,
    /// For each of `columns`.
    descends: Vec<bool>,
    names: String,
}

impl Keyset {
    pub fn of(shape: &Shape, names: &[String], descending: &[String]) -> Result<Self> {
        if let Some(stray) = descending.iter().find(|name| !names.contains(name)) {
            return Err(Error::config(format!("`descending` names `{stray}`, and `key` does not")));
        }
        if names.is_empty() {
            return Err(Error::config("a query needs a `key`").with_hint(UNIQUE));
        }
        let column = |name: &String| {
            let at = shape.find(name).map_err(|error| error.about("`key`"))?;
            require_order(shape, at)?;
            match shape.stored_type(at) {
                ty @ (Type::Float | Type::Json) => Err(Error::config(format!(
                    "the key's column `{name}` is of type {ty}, which cannot mark a place exactly"
                ))
                .with_hint(UNIQUE)),
                _ => Ok(at),
            }
        };
        Ok(Self {
            columns: names.iter().map(column).collect::<Result<_>>()?,
            descends: names.iter().map(|name| descending.contains(name)).collect(),
            names: names.join(", "),
        })
    }

    /// No comparison finds a NULL, so its row would be left out in silence.
    pub fn refuse_nulls(
        &self,
        shape: &Shape,
        filter: &Filter,
        source: &mut dyn Source,
    ) -> Result<()> {
        let nulls: Vec<_> =
            self.columns.iter().map(|at| format!("{} IS NULL", name(*at))).collect();
        let filter = filter.clone().and(nulls.join(" OR "), []);
        // A search for the first of them may take a worse plan than a count.
        if filter.count(shape, source)? == 0 {
            return Ok(());
        }
        let key = filter.first(shape, &shape.outputs(&self.columns), "", source)?;
        Err(key
            .iter()
            .fold(self.null(), |error, key| error.with_detail(Key(key.clone()).to_string())))
    }

    /// Only the database knows which texts its collation takes for one. Other repeats are left to
    /// [`check`](Self::check), which costs no second pass.
    pub fn refuse_repeats(
        &self,
        shape: &Shape,
        filter: &Filter,
        source: &mut dyn Source,
    ) -> Result<()> {
        let may_be_text = |at: &usize| match shape.columns[*at].ty {
            Some(Type::Integer) => false,
            ty => ty == Some(Type::Text) || shape.dialect == Dialect::Sqlite,
        };
        if !self.columns.iter().any(may_be_text) {
            return Ok(());
        }
        let groups = format!("GROUP BY {} HAVING count(*) > 1", list(&self.columns, name));
        match filter.first(shape, &shape.outputs(&self.columns), &groups, source)? {
            Some(key) => Err(self.repeated(Key(key))),
            None => Ok(()),
        }
    }

    pub fn highest(
        &self,
        shape: &Shape,
        filter: &Filter,
        source: &mut dyn Source,
    ) -> Result<Option<Key>> {
        let order = self.order(usize::MAX, true);
        let key = filter.first(shape, &shape.outputs(&self.columns), &order, source)?.map(Key);
        key.iter().try_for_each(|key| self.check_limit(shape, key))?;
        Ok(key)
    }

    /// Fails unless a comparison with `key`, which may lack the last columns, parts the rows as they sort.
    pub fn check_limit(&self, shape: &Shape, key: &Key) -> Result<()> {
        self.columns
            .iter()
            .zip(&key.0)
            .try_for_each(|(at, value)| self.check_value(shape, *at, value))
    }

    /// Narrows `filter` to the keys behind `last`, up to `upper`. Each may lack the last columns.
    pub fn between(
        &self,
        shape: &Shape,
        filter: Filter,
        last: Option<&Key>,
        upper: &Key,
    ) -> Filter {
        if self.descends.contains(&true) {
            let limits = last.map(|last| ("", last)).into_iter().chain([("NOT ", upper)]);
            return limits.fold(filter, |filter, (not, key)| {
                let (condition, values) = self.behind(shape, key);
                filter.and(format!("{not}({condition})"), values)
            });
        }
        let limits = last.map(|last| (">", ">=", last)).into_iter().chain([("<=", "<=", upper)]);
        limits.fold(filter, |filter, (operator, implied, Key(key))| {
            let filter = self.compared(shape, filter, operator, key);
            match &key[..] {
                // MySQL seeks no index by a comparison of several columns.
                [_, _, ..] if shape.dialect == Dialect::Mysql => {
                    self.compared(shape, filter, implied, &key[..1])
                }
                _ => filter,
            }
        })
    }

    fn compared(&self, shape: &Shape, filter: Filter, operator: &str, key: &[Value]) -> Filter {
        let columns = &self.columns[..key.len().min(self.columns.len())];
        let values = columns.iter().zip(key).map(|(at, value)| bound(shape, *at, value));
        let marks = list(columns, |_| "?".to_owned());
        filter.and(format!("({}) {operator} ({marks})", list(columns, name)), values)
    }

    /// The condition for the rows behind `key`, where no single comparison finds them.
    fn behind(&self, shape: &Shape, Key(key): &Key) -> (String, Vec<Value>) {
        let (mut condition, mut values) = ("1 = 0".to_owned(), Vec::new());
        for ((at, descends), value) in self.columns.iter().zip(&self.descends).zip(key).rev() {
            let (column, operator) = (name(*at), if *descends { "<" } else { ">" });
            condition =
                format!("{column} {operator}= ? AND ({column} {operator} ? OR {condition})");
            values.splice(..0, [bound(shape, *at, value), bound(shape, *at, value)]);
        }
        (condition, values)
    }

    /// The ORDER BY of the `leading` columns.
    pub fn order(&self, leading: usize, is_reversed: bool) -> String {
        let columns =
            self.columns.iter().zip(&self.descends).take(leading).map(|(at, descends)| {
                name(*at) + if *descends == is_reversed { "" } else { " DESC" }
            });
        format!("ORDER BY {}", columns.collect::<Vec<_>>().join(", "))
    }

    pub fn ordered(&self, shape: &Shape, filter: &Filter) -> String {
        let clauses = format!("{} {}", filter.clause(), self.order(usize::MAX, false));
        shape.select(&shape.all_outputs(), &clauses)
    }

    /// Fails unless a restart behind `row` would find the `next` one.
    #[inline]
    pub fn check(&self, shape: &Shape, row: &[Value], next: Option<&Vec<Value>>) -> Result<()> {
        self.columns.iter().try_for_each(|at| self.check_value(shape, *at, &row[*at]))?;
        if next.is_some_and(|next| self.columns.iter().all(|at| row[*at].order(&next[*at]).is_eq()))
        {
            return Err(self.repeated(self.columns.iter().map(|at| row[*at].clone()).collect()));
        }
        Ok(())
    }

    #[inline]
    fn check_value(&self, shape: &Shape, at: usize, value: &Value) -> Result<()> {
        match value {
            Value::Null => Err(self.null()),
            Value::Bytes(_) if shape.stored_type(at) != Type::Bytes => Err(Error::config(format!(
                "a row's key ({}) holds bytes that are not text",
                self.names
            ))
            .with_detail(value.to_string())
            .with_hint(UNIQUE)),
            Value::Text(text) if text.len() > MYSQL_KEY_BYTES => self.refuse_long(shape),
            Value::Bytes(bytes) if bytes.len() > MYSQL_KEY_BYTES => self.refuse_long(shape),
            _ => Ok(()),
        }
    }

    fn refuse_long(&self, shape: &Shape) -> Result<()> {
        if shape.dialect != Dialect::Mysql {
            return Ok(());
        }
        Err(Error::config(format!(
            "a row's key ({}) is longer than the {MYSQL_KEY_BYTES} bytes that MySQL can sort by",
            self.names
        ))
        .with_hint(UNIQUE))
    }

    fn null(&self) -> Error {
        Error::config(format!("a row has NULL in the key ({})", self.names)).with_hint(UNIQUE)
    }

    fn repeated(&self, key: Key) -> Error {
        Error::config(format!("the key ({}) is not unique", self.names))
            .with_detail(format!("the database takes it to be {key} in several rows"))
            .with_hint(UNIQUE)
    }
}

/// As text where the column needs a cast, since text takes the column's own type.
fn bound(shape: &Shape, at: usize, value: &Value) -> Value {
    shape.columns[at].cast.map_or_else(|| value.clone(), |_| value.to_string().into())
}

const UNIQUE: &str =
    "name as `key` columns that are never NULL and together unique, such as the primary key";

fn require_order(shape: &Shape, at: usize) -> Result<()> {
    let column = &shape.columns[at];
    if column.sorts_as_compared {
        return Ok(());
    }
    Err(Error::config(format!(
        "the database sorts `{}` in another order than it compares it",
        column.name
    ))
    .with_hint("cast it in the query, or choose another column"))
}

/// A column that limits a query by values of its type in a row, and not by stored ones.
pub(super) struct Marker {
    at: usize,
    /// SQLite may hold a time in several spellings, and a decimal as text.
    is_parsed: bool,
}

impl Marker {
    pub fn of(shape: &Shape, column: &str) -> Result<Self> {
        let at = shape.index_of(column)?;
        require_order(shape, at)?;
        let (stored, ty) = (shape.stored_type(at), shape.ty(at));
        let is_text_for_another = stored == Type::Text && ty != Type::Text;
        if is_text_for_another && shape.dialect != Dialect::Sqlite {
            return Err(Error::config(format!(
                "the database orders `{column}` as text, and not as {ty}"
            ))
            .with_hint("cast it in the query"));
        }
        let is_spelt = matches!(
            ty,
            Type::Decimal | Type::Date | Type::Time | Type::Timestamp | Type::Timestamptz
        );
        Ok(Self {
            at,
            is_parsed: shape.dialect == Dialect::Sqlite && (is_spelt || is_text_for_another),
        })
    }

    fn expression(&self, shape: &Shape) -> String {
        match self.is_parsed {
            true => {
                format!("CAST({} AS TEXT) COLLATE chunkwise_{}", name(self.at), shape.ty(self.at))
            }
            false => name(self.at),
        }
    }

    pub fn highest(&self, shape: &Shape, filter: Filter, source: &mut dyn Source) -> Result<Value> {
        let filter = filter.and(format!("{} IS NOT NULL", name(self.at)), []);
        let order = format!("ORDER BY {} DESC", self.expression(shape));
        let row = filter.first(shape, &shape.outputs(&[self.at]), &order, source)?;
        shape.fit(self.at, &row.and_then(|mut row| row.pop()).unwrap_or_default())
    }

    /// Narrows `filter` to the rows whose value stands in this relation to `limit`.
    pub fn limit(
        &self,
        shape: &Shape,
        filter: Filter,
        operator: &str,
        limit: &Value,
    ) -> Result<Filter> {
        let limit = shape.fit(self.at, limit)?;
        let as_text = self.is_parsed || shape.columns[self.at].cast.is_some();
        let limit = if as_text { limit.to_string().into() } else { limit };
        Ok(filter.and(format!("{} {operator} ?", self.expression(shape)), [limit]))
    }
}

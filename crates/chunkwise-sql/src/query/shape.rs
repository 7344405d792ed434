//! A query's columns: their types, how to select them, and how stored values become theirs.

use chunkwise_core::{Column, Error, Result, Schema, Type, Value};

use super::{Query, ResultColumn, Source};
use crate::statement::shape::{Slot, sort_columns};
use crate::{Dialect, fit, names};

pub(super) struct Shape {
    pub dialect: Dialect,
    sql: String,
    pub columns: Vec<ResultColumn>,
    pub schema: Schema,
    /// The types that the values had to tell.
    pub guessed: Vec<(String, Type)>,
}

/// The values of a row that do not fit their columns.
pub(super) struct Misfit {
    /// About the first.
    pub error: Error,
    pub columns: Vec<usize>,
}

impl Shape {
    /// What was `guessed` at an earlier start holds, since the rows that told it may be gone.
    pub fn of(
        query: &Query,
        source: &mut dyn Source,
        values: &[Value],
        guessed: Vec<(String, Type)>,
    ) -> Result<Self> {
        let sql = query.statement()?.sql;
        let columns = source.describe(&sql, values).map_err(|error| error.at(&query.database))?;
        if columns.is_empty() {
            return Err(Error::config("the SQL gives no columns").with_hint("write a SELECT"));
        }
        let dialect = query.database.dialect();
        let mut shape = Self { dialect, sql, columns, schema: Schema::new([])?, guessed };
        for (name, _) in &query.types {
            shape.index_of(name).map_err(|error| error.about("`types`"))?;
        }
        let among = |types: &[(String, Type)], column: &ResultColumn| {
            types.iter().rfind(|(name, _)| *name == column.name).map(|(_, ty)| *ty)
        };
        let mut types: Vec<_> = (shape.columns.iter())
            .map(|column| {
                among(&query.types, column).or(column.ty).or(among(&shape.guessed, column))
            })
            .collect();
        shape.guess(&mut types, source, values).map_err(|error| error.at(&query.database))?;
        let typed = shape.columns.iter().zip(types.into_iter().flatten());
        let name = |column: &ResultColumn| match &query.properties {
            Some(wanted) => names::property(&column.name, wanted),
            None => column.name.clone(),
        };
        shape.schema = Schema::new(typed.map(|(column, ty)| Column::new(name(column), ty)))
            .map_err(|error| error.with_hint("give one of them another name with AS"))?;
        Ok(shape)
    }

    /// Fills the gaps in `types` from the storage classes of all the values. Only SQLite leaves any.
    fn guess(
        &mut self,
        types: &mut [Option<Type>],
        source: &mut dyn Source,
        values: &[Value],
    ) -> Result<()> {
        let gaps: Vec<_> = (0..types.len()).filter(|at| types[*at].is_none()).collect();
        if gaps.is_empty() {
            return Ok(());
        }
        let classes = list(&gaps, |at| format!("group_concat(DISTINCT typeof({}))", name(at)));
        let found = source.find(&self.select(&classes, ""), values)?.pop().unwrap_or_default();
        for (at, classes) in gaps.into_iter().zip(found) {
            let classes = classes.to_string();
            let ty = match ["text", "blob", "real", "integer"].map(|class| classes.contains(class))
            {
                [false, true, false, false] => Type::Bytes,
                [false, false, true, _] => Type::Float,
                [false, false, false, true] => Type::Integer,
                _ => Type::Text,
            };
            types[at] = Some(ty);
            self.guessed.push((self.columns[at].name.clone(), ty));
        }
        Ok(())
    }

    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.columns.iter().position(|column| column.name == name).ok_or_else(|| {
            let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
            Error::config(format!("the query has no column `{name}`, only {}", names.join(", ")))
        })
    }

    /// As [`index_of`](Self::index_of), but as SQL finds a name without quotes.
    pub fn find(&self, name: &str) -> Result<usize> {
        let alike = || self.columns.iter().position(|own| own.name.eq_ignore_ascii_case(name));
        self.index_of(name).or_else(|error| alike().ok_or(error))
    }

    /// The query in its own order. MariaDB drops the ORDER BY of a subquery, and PostgreSQL, which
    /// alone needs casts, keeps it.
    pub fn as_written(&self) -> String {
        match self.columns.iter().any(|column| column.cast.is_some()) {
            true => self.select(&self.all_outputs(), ""),
            false => self.sql.clone(),
        }
    }

    /// The columns that the query's ORDER BY names, if it names nothing else.
    pub fn sorted_by(&self) -> Option<Vec<usize>> {
        let column = |slot| match slot {
            Slot::Named(name) => self.find(&name).ok(),
            Slot::Position(at) => (at < self.columns.len()).then_some(at),
        };
        sort_columns(&self.sql, self.dialect)?.into_iter().map(column).collect()
    }

    /// The type of the column's values in a row.
    pub fn ty(&self, at: usize) -> Type {
        self.schema.columns()[at].ty
    }

    /// Their type in the database.
    pub fn stored_type(&self, at: usize) -> Type {
        self.columns[at].ty.unwrap_or(self.ty(at))
    }

    pub fn select(&self, list: &str, clauses: &str) -> String {
        select(self.dialect, &self.sql, self.columns.len(), list, clauses)
    }

    /// Fails if the query may not run. PostgreSQL describes one without asking for the rights to its tables.
    pub fn require_rights(&self, source: &mut dyn Source, values: usize) -> Result<()> {
        source
            .find(&self.select(&self.all_outputs(), "LIMIT 0"), &vec![Value::Null; values])
            .map(drop)
    }

    /// The list that selects these columns in a form that we can decode.
    pub fn outputs(&self, columns: &[usize]) -> String {
        list(columns, |at| match self.columns[at].cast {
            Some(ty) => format!("CAST({} AS {ty})", name(at)),
            None => name(at),
        })
    }

    pub fn all_outputs(&self) -> String {
        self.outputs(&(0..self.columns.len()).collect::<Vec<_>>())
    }

    /// Gives each stored value its column's type. Those that do not fit stay as they are.
    #[inline]
    pub fn fit_row(&self, row: &mut [Value]) -> Option<Misfit> {
        let mut misfit = None;
        for (at, (value, column)) in row.iter_mut().zip(self.schema.columns()).enumerate() {
            if value.ty().is_some_and(|ty| ty != column.ty) {
                match self.fit(at, value) {
                    Ok(fitted) => *value = fitted,
                    Err(error) => {
                        misfit.get_or_insert(Misfit { error, columns: Vec::new() }).columns.push(at)
                    }
                }
            }
        }
        misfit
    }

    pub fn fit(&self, at: usize, stored: &Value) -> Result<Value> {
        let column = &self.columns[at];
        convert(stored, self.ty(at), column.scale).map_err(|error| {
            error
                .about(format_args!("column `{}`", column.name))
                .with_hint("mend the value, or give the column another type with `types`")
        })
    }
}

const ROWS: &str = "chunkwise_rows";

/// Selects `list` from `sql`, whose columns go by [`name`]. A comment may end its last line.
pub(crate) fn select(
    dialect: Dialect,
    sql: &str,
    width: usize,
    list: &str,
    clauses: &str,
) -> String {
    let names: Vec<_> = (0..width).map(|at| format!("c{at}")).collect();
    let rows = format!("{ROWS} ({})", names.join(", "));
    match dialect {
        // Its WITH would also take a DELETE.
        Dialect::Postgres => format!("SELECT {list} FROM ({sql}\n) AS {rows} {clauses}"),
        _ => format!("WITH {rows} AS ({sql}\n) SELECT {list} FROM {ROWS} {clauses}"),
    }
}

/// What [`select`] calls a column, whose own name may need quotes or be too long.
pub(super) fn name(at: usize) -> String {
    format!("{ROWS}.c{at}")
}

pub(super) fn list(columns: &[usize], each: impl Fn(usize) -> String) -> String {
    columns.iter().map(|at| each(*at)).collect::<Vec<_>>().join(", ")
}

fn convert(stored: &Value, ty: Type, scale: i16) -> Result<Value> {
    let converted = match (stored, ty) {
        (Value::Bytes(bytes), Type::Text | Type::Json) => {
            let text = str::from_utf8(bytes);
            Value::parse(
                text.map_err(|_| Error::conversion("the stored bytes are not UTF-8"))?,
                ty,
            )?
        }
        (Value::Text(text), Type::Bytes) => text.as_bytes().to_vec().into(),
        (Value::Boolean(truth), Type::Integer) => i64::from(*truth).into(),
        (Value::Decimal(number), Type::Integer) if number.trunc(0)? == *number => {
            Value::from(number.trunc(0)?).convert(ty)?
        }
        _ => fit::exactly(stored, ty)?,
    };
    match converted {
        Value::Decimal(number) if i32::from(number.scale()) < scale.into() => {
            Ok(number.round(scale)?.into())
        }
        Value::Text(late) if ty == Type::Timestamptz => {
            Err(Error::conversion(format!("\"{late}\" is later than a timestamptz can be")))
        }
        value => Ok(value),
    }
}

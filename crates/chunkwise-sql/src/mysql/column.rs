//! A table's columns. Even in strict mode the server would put a number or a time in place of a NULL.

use std::borrow::Cow;

use chunkwise_core::{Error, Result, Schema, Type, Value, class};

use super::catalog::Table;
use super::connection::MyConnection;
use super::kind::{Kind, is_within, members};
use crate::connection::Fields;
use crate::table::{generated, match_columns};
use crate::writing::Fit;

const FACTS: &str = "COLUMN_NAME, IS_NULLABLE = 'YES', COALESCE(GENERATION_EXPRESSION, '') <> '',
    CHARACTER_SET_NAME, DATA_TYPE, COLUMN_TYPE,
    COALESCE(CHARACTER_MAXIMUM_LENGTH, DATETIME_PRECISION, NUMERIC_PRECISION), NUMERIC_SCALE,
    COLUMN_DEFAULT IS NOT NULL OR EXTRA LIKE '%auto_increment%'";

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    is_nullable: bool,
    pub is_generated: bool,
    /// Whether an insert may leave it out.
    pub has_default: bool,
    charset: Option<String>,
    kind: Kind,
}

impl Column {
    pub fn all_of(connection: &mut MyConnection, table: &Table) -> Result<Vec<Self>> {
        let rows = table.describe(connection, FACTS, "COLUMNS", "ORDINAL_POSITION")?;
        rows.into_iter().map(Fields::of).map(Self::described).collect()
    }

    /// The column of `table` for each of the rows'.
    pub fn matching(
        connection: &mut MyConnection,
        table: &Table,
        schema: &Schema,
    ) -> Result<Vec<Self>> {
        let all = Self::all_of(connection, table)?;
        let matched = match_columns(schema, &all, |column| &column.name)?;
        if let Some(Self { name, .. }) = matched.iter().find(|column| column.is_generated) {
            return Err(generated(name));
        }
        Ok(matched.into_iter().cloned().collect())
    }

    fn described(mut row: Fields) -> Result<Self> {
        let (name, is_nullable, is_generated) = (row.take()?, row.take()?, row.take()?);
        let (charset, family, declared): (Option<String>, String, String) =
            (row.take()?, row.take()?, row.take()?);
        let (size, scale) = (row.count()? as usize, row.count()? as u16);
        let has_default = row.take()? || is_nullable || is_generated;
        let range = |bits: usize| match declared.contains("unsigned") {
            true => 0..=(1 << bits) - 1,
            false => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        };
        let is_utf8 = charset.as_ref().is_some_and(|name| name.starts_with("utf8"));
        let kind = match family.as_str() {
            "tinyint" if declared.starts_with("tinyint(1)") => Kind::Flag(range(8)),
            "tinyint" => Kind::Integer(range(8)),
            "smallint" => Kind::Integer(range(16)),
            "mediumint" => Kind::Integer(range(24)),
            "int" => Kind::Integer(range(32)),
            "bigint" => Kind::Integer(range(64)),
            // The server would guess the century of a smaller number.
            "year" => Kind::Integer(1901..=2155),
            "bit" => Kind::Bits(0..=(1 << size.min(64)) - 1),
            "decimal" => Kind::Decimal { whole_digits: (size as u16).saturating_sub(scale), scale },
            "float" => Kind::Real,
            "double" => Kind::Double,
            "date" => Kind::Date,
            "time" => Kind::Moment(Type::Time, size as u32),
            "datetime" => Kind::Moment(Type::Timestamp, size as u32),
            "timestamp" => Kind::Moment(Type::Timestamptz, size as u32),
            "char" | "varchar" => Kind::Text { length: size, in_bytes: false },
            "tinytext" | "text" | "mediumtext" | "longtext" => {
                Kind::Text { length: size, in_bytes: is_utf8 }
            }
            "binary" => Kind::Bytes { exactly: Some(size) },
            "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" => {
                Kind::Bytes { exactly: None }
            }
            "enum" => Kind::Enum(members(&declared)),
            "set" => Kind::Set(members(&declared)),
            "json" => Kind::Json,
            _ => Kind::Unknown,
        };
        Ok(Self { name, is_nullable, is_generated, has_default, charset, kind })
    }

    /// The type that a value needs, to be added to it exactly.
    pub fn adds(&self) -> Option<Type> {
        match self.kind {
            Kind::Integer(_) | Kind::Flag(_) => Some(Type::Integer),
            Kind::Decimal { .. } => Some(Type::Decimal),
            _ => None,
        }
    }

    /// Whether [`fit`](Self::fit) gives bytes.
    pub fn is_binary(&self) -> bool {
        matches!(self.kind, Kind::Bytes { .. } | Kind::Bits(_))
    }

    /// What stands for a fitted value in a statement.
    pub fn mark(&self) -> &'static str {
        match &self.charset {
            // MySQL would convert the value before it reaches the column, and not say which that is.
            Some(charset) if charset != "utf8mb4" => "CONVERT(? USING utf8mb4)",
            _ => "?",
        }
    }

    /// `value` in a form that the server either stores as it is, or refuses.
    #[inline]
    pub fn fit<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        self.fit_value(value).map_err(|error| error.about(format_args!("column {}", self.name)))
    }
}

impl Fit for Column {
    #[inline]
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        let is_fit = match (&self.kind, value) {
            (_, Value::Null) => self.is_nullable,
            (Kind::Integer(range), Value::Integer(number)) => range.contains(&i128::from(*number)),
            (Kind::Decimal { whole_digits, scale }, Value::Decimal(number)) => {
                number.scale() <= *scale && is_within(number, *whole_digits)
            }
            (Kind::Text { length, .. }, Value::Text(text)) => text.len() <= *length,
            (Kind::Bytes { exactly: None }, Value::Bytes(_)) | (Kind::Date, Value::Date(_)) => true,
            _ => false,
        };
        if is_fit {
            return Ok(Cow::Borrowed(value));
        }
        let fitted = match value {
            Value::Null => Err(Error::new(class::NOT_NULL, "it cannot be NULL")),
            _ => self.kind.fit(value),
        };
        fitted.map(Cow::Owned)
    }
}

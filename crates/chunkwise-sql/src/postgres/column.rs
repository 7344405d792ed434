//! A table's columns, and what each needs done to a value so that the server changes nothing.

use std::borrow::Cow;

use chunkwise_core::{Error, Result, Type, Value};

use super::connection::PgConnection;
use crate::connection::{Connection, Fields};
use crate::fit;

/// The length of a `name`, and so of any identifier. The server cuts a longer one.
pub(super) const NAME_BYTES: usize = 63;

/// A domain counts as the type at the end of its chain of bases.
const COLUMNS: &str = "WITH RECURSIVE typed AS (
        SELECT attnum, attname, attidentity = 'a' OR attgenerated <> '' AS is_generated, atttypid
        FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped
      UNION ALL
        SELECT attnum, attname, is_generated, typbasetype
        FROM typed JOIN pg_type t ON t.oid = atttypid WHERE typbasetype <> 0)
    SELECT attname, is_generated, atttypid::regtype::text
    FROM typed JOIN pg_type t ON t.oid = atttypid WHERE typbasetype = 0 ORDER BY attnum";

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub is_generated: bool,
    pub kind: Kind,
    /// Whether the rows' values are already what the column holds.
    takes_as_is: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// In this many bytes.
    Integer(usize),
    Numeric,
    Real,
    /// One of our types.
    Own(Type),
    /// `name` and `"char"`, which hold this many bytes.
    Short(usize),
    Timetz,
    /// The server parses the value's text.
    Unknown,
}

impl Column {
    pub fn all_of(connection: &mut PgConnection, table: &str) -> Result<Vec<Self>> {
        let rows = connection.query(COLUMNS, &[table.into()])?.into_iter().map(Fields::of);
        rows.map(|mut row| {
            let (name, is_generated) = (row.take()?, row.take()?);
            let kind = Kind::named(&row.take::<String>()?);
            Ok(Self { name, is_generated, kind, takes_as_is: false })
        })
        .collect()
    }

    /// This column, as the target of values of `ty`.
    pub fn taking(&self, ty: Type) -> Self {
        let kind = match self.kind {
            // Their text has more forms than we know.
            Kind::Own(own @ (Type::Bytes | Type::Json)) if own != ty => Kind::Unknown,
            kind => kind,
        };
        let takes_as_is = match kind {
            Kind::Integer(_) => ty == Type::Integer,
            Kind::Numeric => matches!(ty, Type::Integer | Type::Decimal),
            Kind::Own(own) => own == ty,
            Kind::Unknown => true,
            Kind::Real | Kind::Short(_) | Kind::Timetz => false,
        };
        Self { kind, takes_as_is, ..self.clone() }
    }

    #[inline]
    pub fn fit<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        if self.takes_as_is || value.is_null() {
            return Ok(Cow::Borrowed(value));
        }
        self.kind.fit(value).map(Cow::Owned).map_err(|error| self.about(error))
    }

    pub fn about(&self, error: Error) -> Error {
        error.about(format_args!("column {}", self.name))
    }
}

impl Kind {
    fn named(name: &str) -> Self {
        match name {
            "smallint" => Self::Integer(2),
            "integer" => Self::Integer(4),
            "bigint" => Self::Integer(8),
            "numeric" => Self::Numeric,
            "real" => Self::Real,
            "double precision" => Self::Own(Type::Float),
            "text" | "character varying" | "character" => Self::Own(Type::Text),
            "boolean" => Self::Own(Type::Boolean),
            "date" => Self::Own(Type::Date),
            "time without time zone" => Self::Own(Type::Time),
            "timestamp without time zone" => Self::Own(Type::Timestamp),
            "timestamp with time zone" => Self::Own(Type::Timestamptz),
            "bytea" => Self::Own(Type::Bytes),
            "json" => Self::Own(Type::Json),
            "name" => Self::Short(NAME_BYTES),
            "\"char\"" => Self::Short(1),
            "time with time zone" => Self::Timetz,
            _ => Self::Unknown,
        }
    }

    fn fit(self, value: &Value) -> Result<Value> {
        match self {
            Self::Integer(_) => fit::exactly(value, Type::Integer),
            Self::Numeric => fit::exactly(value, Type::Decimal),
            Self::Own(ty) => fit::exactly(value, ty),
            Self::Real => {
                let double = fit::exactly(value, Type::Float)?;
                fit::require_same_number(value, &real(double.get()?).to_string())?;
                Ok(double)
            }
            Self::Short(bytes) => match value.to_string() {
                text if text.len() <= bytes => Ok(text.into()),
                text => Err(Error::conversion(format!(
                    "the value has {} bytes, and the column holds {bytes}",
                    text.len()
                ))),
            },
            Self::Timetz => time_with_offset(value),
            Self::Unknown => Ok(value.clone()),
        }
    }
}

/// The `real` that the server makes of the text of `number`. A cast would round a second time.
pub(super) fn real(number: f64) -> f32 {
    format!("{number:e}").parse().unwrap_or(number as f32)
}

/// A time with no offset is in UTC, as a timestamp with none is.
fn time_with_offset(value: &Value) -> Result<Value> {
    let text = value.to_string();
    if Value::parse(&format!("2000-01-01 {}", text.trim_ascii()), Type::Timestamptz).is_ok() {
        return Ok(text.into());
    }
    Ok(format!("{}{}", fit::exactly(value, Type::Time)?, fit::UTC).into())
}

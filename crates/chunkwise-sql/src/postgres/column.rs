//! A table's columns, and what each needs done to a value so that the server changes nothing.

use std::borrow::Cow;

use chunkwise_core::{Decimal, Error, Result, Type, Value};
use tokio_postgres::types;

use super::connection::PgConnection;
use crate::connection::{Connection, Fields};
use crate::fit;
use crate::writing::Fit;

/// The length of a `name`, and so of any identifier. The server cuts a longer one.
pub(super) const NAME_BYTES: usize = 63;

/// A domain counts as the type at the end of its chain of bases.
const COLUMNS: &str = "WITH RECURSIVE typed AS (
        SELECT attnum, attname, attidentity = 'a' OR attgenerated <> '' AS is_generated, atttypid,
            atttypmod
        FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped
      UNION ALL
        SELECT attnum, attname, is_generated, typbasetype, greatest(atttypmod, typtypmod)
        FROM typed JOIN pg_type t ON t.oid = atttypid WHERE typbasetype <> 0)
    SELECT attname, is_generated, atttypid::bigint, format_type(atttypid, -1), atttypmod
    FROM typed JOIN pg_type t ON t.oid = atttypid WHERE typbasetype = 0 ORDER BY attnum";

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub is_generated: bool,
    pub kind: Kind,
    /// As a cast writes it, with no length.
    pub type_name: String,
    /// The length, or the precision and scale, in PostgreSQL's code. It is negative if there is none.
    modifier: i64,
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
            let ty = u32::try_from(row.count()?).ok().and_then(types::Type::from_oid);
            let kind = ty.as_ref().map_or(Kind::Unknown, Kind::of);
            let (type_name, modifier) = (row.take()?, row.take()?);
            Ok(Self { name, is_generated, kind, type_name, modifier, takes_as_is: false })
        })
        .collect()
    }

    /// The place of a statement's parameter or result.
    pub fn of_type(ty: &types::Type) -> Self {
        let (name, type_name, kind) = (String::new(), ty.name().to_owned(), Kind::of(ty));
        Self { name, is_generated: false, kind, type_name, modifier: -1, takes_as_is: false }
    }

    /// This column, as the target of values of `ty`.
    pub fn taking(&self, ty: Type) -> Self {
        let (kind, takes_as_is) = self.kind.taking(ty);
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

/// Outside COPY the server does not say which column is too small, so sizes are checked here too.
impl Fit for Column {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        let Some(ty) = value.ty() else { return Ok(Cow::Borrowed(value)) };
        let (kind, takes_as_is) = self.kind.taking(ty);
        let value = if takes_as_is { Cow::Borrowed(value) } else { Cow::Owned(kind.fit(value)?) };
        let Ok(size) = usize::try_from(self.modifier - 4) else { return Ok(value) };
        match (kind, &*value) {
            (Kind::Own(Type::Text), Value::Text(text))
                if text.len() > size && text.trim_end_matches(' ').chars().count() > size =>
            {
                Err(Error::conversion(format!("it holds {size} characters at most")))
            }
            (Kind::Numeric, _) => {
                // The scale has eleven bits, with a sign.
                let (precision, scale) = (size >> 16, ((size as i16) << 5) >> 5);
                let number = value.get::<Decimal>()?.round(scale)?;
                if fit::significant(&number).len() as i64 + i64::from(scale.min(0))
                    > precision as i64
                {
                    return Err(Error::conversion(format!(
                        "\"{value}\" has more than its {precision} digits"
                    )));
                }
                Ok(Cow::Owned(number.into()))
            }
            _ => Ok(value),
        }
    }
}

impl Kind {
    fn of(ty: &types::Type) -> Self {
        use types::Type as Pg;
        match *ty {
            Pg::INT2 => Self::Integer(2),
            Pg::INT4 => Self::Integer(4),
            Pg::INT8 => Self::Integer(8),
            Pg::NUMERIC => Self::Numeric,
            Pg::FLOAT4 => Self::Real,
            Pg::FLOAT8 => Self::Own(Type::Float),
            Pg::TEXT | Pg::VARCHAR | Pg::BPCHAR => Self::Own(Type::Text),
            Pg::BOOL => Self::Own(Type::Boolean),
            Pg::DATE => Self::Own(Type::Date),
            Pg::TIME => Self::Own(Type::Time),
            Pg::TIMESTAMP => Self::Own(Type::Timestamp),
            Pg::TIMESTAMPTZ => Self::Own(Type::Timestamptz),
            Pg::BYTEA => Self::Own(Type::Bytes),
            Pg::JSON => Self::Own(Type::Json),
            Pg::NAME => Self::Short(NAME_BYTES),
            Pg::CHAR => Self::Short(1),
            Pg::TIMETZ => Self::Timetz,
            _ => match ty.kind() {
                types::Kind::Domain(base) => Self::of(base),
                _ => Self::Unknown,
            },
        }
    }

    pub fn has_binary_form(self) -> bool {
        !matches!(self, Self::Short(_) | Self::Timetz | Self::Unknown)
    }

    /// What it is to values of `ty`, and whether it holds them as they are.
    fn taking(self, ty: Type) -> (Self, bool) {
        match self {
            // Their text has more forms than we know.
            Self::Own(own @ (Type::Bytes | Type::Json)) if own != ty => (Self::Unknown, true),
            Self::Integer(_) => (self, ty == Type::Integer),
            Self::Numeric => (self, matches!(ty, Type::Integer | Type::Decimal)),
            Self::Own(own) => (self, own == ty),
            Self::Unknown => (self, true),
            Self::Real | Self::Short(_) | Self::Timetz => (self, false),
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

//! Evaluates expressions in PostgreSQL, many for each call of `psql`.

use chunkwise_core::{Type, Value};
use test_servers::Postgres;

use crate::sample::COLUMNS;

const FUNCTIONS: &str = "
    CREATE FUNCTION opaque(value anyelement) RETURNS anyelement VOLATILE LANGUAGE plpgsql
    AS $$ BEGIN RETURN value; END $$;

    CREATE FUNCTION outcome(expression text, id int) RETURNS json LANGUAGE plpgsql AS $$
    DECLARE value text; ty text;
    BEGIN
        EXECUTE format('SELECT (%1$s)::text, pg_typeof(%1$s)::text FROM sample WHERE id = $1',
            expression) INTO STRICT value, ty USING id;
        RETURN json_build_array(ty, value);
    EXCEPTION
        -- The second is raised for an infinite numeric as an integer.
        WHEN data_exception OR feature_not_supported THEN
            RETURN json_build_array('failed', SQLERRM);
        WHEN OTHERS THEN RETURN json_build_array('refused', SQLERRM);
    END $$;";

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// The type, and the text unless it is NULL.
    Value(Type, Option<String>),
    /// A value was wrong.
    Failed(String),
    /// The expression was wrong.
    Refused(String),
}

impl Outcome {
    pub fn of(ty: Option<Type>, value: &Value) -> Self {
        assert!(value.is_null() || value.ty() == ty, "{value:?} is no {ty:?}");
        Self::Value(ty.unwrap_or(Type::Text), (!value.is_null()).then(|| value.to_string()))
    }
}

pub struct Oracle {
    url: String,
}

impl Oracle {
    pub fn new() -> Self {
        let url = Postgres::shared().database();
        let columns = COLUMNS.iter().map(|(name, ty, _)| format!("{name} {}", sql_type(*ty)));
        let columns = columns.collect::<Vec<_>>().join(", ");
        Postgres::psql(&url, &format!("CREATE TABLE sample (id int, {columns}); {FUNCTIONS}"));
        Self { url }
    }

    /// The outcome of each expression, for the row whose index comes with it.
    pub fn eval(&self, rows: &[Vec<Value>], cases: &[(&str, usize)]) -> Vec<Outcome> {
        let mut script = String::from("TRUNCATE sample;\n");
        for (id, row) in rows.iter().enumerate() {
            let values = row.iter().map(literal).collect::<Vec<_>>().join(", ");
            script += &format!("INSERT INTO sample VALUES ({id}, {values});\n");
        }
        for (expression, id) in cases {
            script += &format!("SELECT outcome({}, {id});\n", literal(&(*expression).into()));
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, script).unwrap();
        let output = Postgres::psql(&self.url, &format!("\\include '{}'", file.path().display()));
        let outcomes: Vec<_> = output.lines().map(read_outcome).collect();
        assert_eq!(outcomes.len(), cases.len());
        outcomes
    }
}

fn read_outcome(line: &str) -> Outcome {
    let (kind, text): (String, Option<String>) = serde_json::from_str(line).unwrap();
    let ty = match kind.as_str() {
        "failed" => return Outcome::Failed(text.unwrap()),
        "refused" => return Outcome::Refused(text.unwrap()),
        "integer" | "smallint" => Some(Type::Integer),
        "character varying" | "unknown" => Some(Type::Text),
        name => Type::ALL.iter().copied().find(|ty| sql_type(*ty) == name),
    };
    Outcome::Value(ty.unwrap_or_else(|| panic!("PostgreSQL gave a {kind}")), text)
}

pub fn sql_type(ty: Type) -> &'static str {
    match ty {
        Type::Integer => "bigint",
        Type::Decimal => "numeric",
        Type::Float => "double precision",
        Type::Time => "time without time zone",
        Type::Timestamp => "timestamp without time zone",
        Type::Timestamptz => "timestamp with time zone",
        Type::Bytes => "bytea",
        same => same.name(),
    }
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        _ => format!("'{}'", value.to_string().replace('\'', "''")),
    }
}

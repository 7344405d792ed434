//! The processor that adds to each row what a query finds for it.

use chunkwise_core::{
    ChunkContext, Decimal, Error, Processor, Result, Schema, Scope, Type, Value, class,
};
use chunkwise_row::Row;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

use super::cache::{Answer, Cache};
use super::shape::Shape;
use super::{Query, SPARE_COLUMNS, Source, variable};
use crate::session::SqlSession;
use crate::{Database, Dialect, Reach, Sql};

const DEFAULT_CACHE_BYTES: usize = 16 << 20;

/// Without a write-ahead log, a transaction that spills its pages into the file locks all readers out
/// until it ends, and that one waits for these readers.
const NEVER_SPILL: &str = "PRAGMA cache_spill = 2000000001";

/// What a [`Lookup`] does with a row for which its query finds none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Missing {
    /// Raises `data.missing`.
    #[default]
    Error,
    /// Adds NULL for each of the query's columns.
    Null,
    /// Filters the row.
    Filter,
}

/// Adds the columns of the one row that a query finds. See [`Database::lookup`].
///
/// ```no_run
/// # use chunkwise_sql::{Database, Missing, Sql};
/// let shop = Database::parse("sqlite:shop.db")?;
/// let sql = Sql::parse("SELECT name AS customer FROM customers WHERE id = :customer_id")?;
/// let lookup = shop.lookup(sql).missing(Missing::Null);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// It asks in the chunk's transaction if that is on its database, and else on a connection of its own.
/// Each of a step's [threads](chunkwise_core::ChunkBuilder::threads) has a connection of its own, unless
/// the lookup sees writes or locks rows: that one runs in order.
///
/// Several rows are a `config` error. A clone has the same settings, and has yet to be opened.
#[must_use]
pub struct Lookup {
    query: Query,
    missing: Missing,
    cache_bytes: usize,
    sees_writes: bool,
    opened: Option<Opened>,
}

chunkwise_core::opaque_debug!(Lookup);

struct Opened {
    shape: Shape,
    sql: String,
    bindings: Vec<Binding>,
    route: Route,
    cache: Cache,
    question: Vec<u8>,
}

enum Binding {
    Column(usize, String),
    Variable(String),
}

/// Where the query is asked.
enum Route {
    Transaction {
        sees_writes: bool,
    },
    /// `None` until it is needed, and after a loss.
    Apart(Option<Box<dyn Source>>),
}

impl Lookup {
    pub(crate) fn new(database: Database, sql: Sql) -> Self {
        let (query, missing) = (Query::new(database, sql), Missing::default());
        Self { query, missing, cache_bytes: DEFAULT_CACHE_BYTES, sees_writes: false, opened: None }
    }

    /// What to do when the query finds no row.
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// Gives the query's columns other types than the database does.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.query.types.extend(types.into_iter().map(|(name, ty)| (name.into(), ty)));
        self
    }

    /// The most memory for remembered answers, among which is "no row". 16 MiB unless it is set. A step's
    /// threads share it out.
    pub fn cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// Whether it must find what the step wrote for every earlier row. It then remembers nothing, and
    /// rows are written one at a time. Otherwise the step must not change what the query finds.
    pub fn sees_writes(self, sees_writes: bool) -> Self {
        Self { sees_writes, ..self }
    }

    /// The columns that rows with the columns `input` will have behind it. This changes nothing.
    pub fn columns(&self, input: &Schema, scope: &Scope) -> Result<Schema> {
        let specimens = specimens(&self.bindings(input)?, input, scope);
        let mut source = self.query.connect()?;
        let shape = Shape::of(&self.query, &mut *source, &specimens, Vec::new())?;
        shape.require_rights(&mut *source, specimens.len())?;
        joined(input, &shape)
    }

    fn bindings(&self, input: &Schema) -> Result<Vec<Binding>> {
        let binding = |name: String| match (name.split_once('.'), input.index_of(&name)) {
            (Some(("params" | "job" | "step", _)), _) => Ok(Binding::Variable(name)),
            (_, Some(at)) => Ok(Binding::Column(at, name)),
            (_, None) => {
                let names: Vec<_> = input.columns().iter().map(|c| c.name.as_str()).collect();
                let names = names.join(", ");
                Err(Error::config(format!(
                    "the lookup needs `:{name}`, and the rows have only {names}"
                )))
            }
        };
        self.query.statement()?.names.into_iter().map(binding).collect()
    }

    fn route(&self, cx: &mut ChunkContext<'_>) -> Result<Route> {
        let database = &self.query.database;
        let is_read_apart = cx.threads() > 1 && database.dialect() == Dialect::Sqlite;
        let session = match cx.has_transaction() {
            true => SqlSession::within(cx.transaction_to_read_on(&database.to_string())?),
            false => None,
        };
        match (session.filter(|session| session.is_on(database)), self.sees_writes) {
            (Some(session), sees_writes) => {
                if is_read_apart {
                    session.connection.script(NEVER_SPILL)?;
                }
                Ok(Route::Transaction { sees_writes })
            }
            (None, false) => Ok(Route::Apart(None)),
            (None, true) => Err(Error::config(format!(
                "the lookup must see the step's writes, and the step's transaction is not on {database}"
            ))),
        }
    }
}

impl Clone for Lookup {
    fn clone(&self) -> Self {
        Self { query: self.query.clone(), opened: None, ..*self }
    }
}

impl Processor<Row> for Lookup {
    type Output = Row;

    fn open(&mut self, input: Option<Schema>, cx: &mut ChunkContext<'_>) -> Result<Option<Schema>> {
        let input =
            input.ok_or_else(|| Error::config("the rows for a lookup must name their columns"))?;
        let (bindings, mut route) = (self.bindings(&input)?, self.route(cx)?);
        let specimens = specimens(&bindings, &input, cx);
        let shape = route.ask(&self.query, cx, |source| {
            Shape::of(&self.query, source, &specimens, Vec::new())
        })?;
        let (output, sql) =
            (joined(&input, &shape)?, shape.select(&shape.all_outputs(), "LIMIT 2"));
        let cache = Cache::new(if self.sees_writes { 0 } else { self.cache_bytes / cx.threads() });
        self.opened = Some(Opened { shape, sql, bindings, route, cache, question: Vec::new() });
        Ok(Some(output))
    }

    fn process(&mut self, Row(row): &Row, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let opened =
            self.opened.as_mut().ok_or_else(|| Error::internal("the lookup is not open"))?;
        let width = row.len() + opened.shape.columns.len();
        let answer = match (opened.answer(&self.query, row, cx)?, self.missing) {
            (Some(found), _) => found,
            (None, Missing::Null) => Vec::new(),
            (None, Missing::Filter) => return Ok(None),
            (None, Missing::Error) => {
                return Err(
                    opened.about(row, Error::new(class::MISSING, "the lookup finds no row"))
                );
            }
        };
        let mut values = Vec::with_capacity(width + SPARE_COLUMNS);
        values.extend(row.iter().cloned().chain(answer));
        values.resize(width, Value::Null);
        Ok(Some(Row(values)))
    }

    fn sees_writes(&self) -> bool {
        self.sees_writes
    }

    /// A lock on a row is of use only to the transaction that writes.
    fn needs_order(&self) -> bool {
        let Reach { names, .. } = Reach::of(std::slice::from_ref(&self.query.sql));
        names.array_windows().any(|[one, next]| {
            matches!((&**one, &**next), ("for" | "key", "update" | "share") | ("share", "mode"))
        })
    }
}

impl Opened {
    fn answer(
        &mut self,
        query: &Query,
        row: &[Value],
        cx: &mut ChunkContext<'_>,
    ) -> Result<Answer> {
        let values = self.bindings.iter().map(|binding| match binding {
            Binding::Column(at, _) => row.get(*at).ok_or_else(|| {
                Error::internal("a row does not have the columns that the lookup was told")
            }),
            Binding::Variable(name) => variable(cx, name),
        });
        let values = values.collect::<Result<Vec<_>>>()?;
        Cache::question(values.iter().copied(), &mut self.question);
        if let Some(answer) = self.cache.get(&self.question) {
            return Ok(answer.clone());
        }
        let values: Vec<_> = values.into_iter().cloned().collect();
        let found = self.route.ask(query, cx, |source| source.find(&self.sql, &values));
        let mut found = found.map_err(|error| error.about("the lookup"))?;
        if found.len() > 1 {
            let error = Error::config("the lookup finds several rows")
                .with_hint("narrow its WHERE, or choose one row with ORDER BY and LIMIT 1");
            return Err(self.about(row, error));
        }
        let mut answer = found.pop();
        if let Some(misfit) = answer.as_mut().and_then(|found| self.shape.fit_row(found)) {
            return Err(self.about(row, misfit.error.about("the lookup")));
        }
        self.cache.put(&self.question, &answer);
        Ok(answer)
    }

    /// Adds the values that `row` was looked up by. Variables stay out, since one may be secret.
    fn about(&self, row: &[Value], error: Error) -> Error {
        let shown = self.bindings.iter().filter_map(|binding| match binding {
            Binding::Column(at, name) => Some(match row.get(*at)? {
                Value::Null => format!("{name} = NULL"),
                value => format!("{name} = {value}"),
            }),
            Binding::Variable(_) => None,
        });
        let shown: Vec<_> = shown.collect();
        if shown.is_empty() { error } else { error.with_detail(shown.join(", ")) }
    }
}

impl Route {
    fn ask<T>(
        &mut self,
        query: &Query,
        cx: &mut ChunkContext<'_>,
        work: impl Fn(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        let done = match self {
            Self::Transaction { sees_writes } => {
                let name = query.database.to_string();
                let transaction = if *sees_writes {
                    cx.transaction_on(&name)?
                } else {
                    cx.transaction_to_read_on(&name)?
                };
                let session = SqlSession::within(transaction)
                    .ok_or_else(|| Error::internal("the step's transaction has moved"))?;
                let done = work(session.connection.source());
                // The failure has to be undone. If the transaction is gone too, the first error says why.
                if done.is_err()
                    && let Err(also) = cx.transaction()
                {
                    tracing::debug!("the transaction failed too: {also}");
                }
                done
            }
            Self::Apart(kept) => loop {
                let is_new = kept.is_none();
                let mut source = kept.take().map_or_else(|| query.connect(), Ok)?;
                match work(&mut *source) {
                    Err(lost) if lost.is(class::CONNECTION) && is_new => break Err(lost),
                    Err(lost) if lost.is(class::CONNECTION) => {}
                    done => {
                        *kept = Some(source);
                        break done;
                    }
                }
            },
        };
        done.map_err(
            |error| if error.is(class::CONNECTION) { error.at(&query.database) } else { error },
        )
    }
}

fn joined(input: &Schema, shape: &Shape) -> Result<Schema> {
    let added = shape.schema.columns();
    if let Some(taken) = added.iter().find(|column| input.index_of(&column.name).is_some()) {
        return Err(Error::config(format!(
            "the lookup adds `{}`, which the rows already have",
            taken.name
        ))
        .with_hint("give it another name with AS"));
    }
    Ok(Schema::new(input.columns().iter().chain(added).cloned())?
        .of_groups(input.members().cloned()))
}

/// Values of the right types, with which the query is described before there is a row.
fn specimens(bindings: &[Binding], input: &Schema, scope: &Scope) -> Vec<Value> {
    let specimen = |binding: &Binding| match binding {
        Binding::Variable(name) => variable(scope, name).cloned().unwrap_or_default(),
        Binding::Column(at, _) => match input.columns()[*at].ty {
            Type::Text => "".into(),
            Type::Integer => 1.into(),
            Type::Decimal => Decimal::new(15, 1).into(),
            Type::Float => 1.5.into(),
            Type::Boolean => true.into(),
            Type::Date => Date::constant(2000, 1, 1).into(),
            Type::Time => Time::MIN.into(),
            Type::Timestamp => DateTime::constant(2000, 1, 1, 0, 0, 0, 0).into(),
            Type::Timestamptz => Timestamp::UNIX_EPOCH.into(),
            Type::Bytes => Vec::new().into(),
            Type::Json => Value::Json("null".into()),
        },
    };
    bindings.iter().map(specimen).collect()
}

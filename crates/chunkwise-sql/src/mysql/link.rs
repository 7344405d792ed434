//! The driver's connection, in a session whose settings are known.

use std::sync::mpsc;

use chunkwise_core::{Error, Result, class};
use mysql::prelude::{Protocol, Queryable};
use mysql::{Conn, DriverError, QueryResult, Row};

use super::Mysql;
use super::errors::{classify, ends_transaction, lost, number};

/// Whatever the server's defaults are, nothing is cut or guessed, and SQL is read by MySQL's usual
/// rules. Of the server's own modes only the check on GROUP BY stays.
const SESSION: &str = "SET NAMES utf8mb4;
SET sql_mode = CONCAT('STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,',
        'NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
        IF(FIND_IN_SET('ONLY_FULL_GROUP_BY', @@sql_mode), ',ONLY_FULL_GROUP_BY', '')),
    time_zone = '+00:00', autocommit = 1, completion_type = 'NO_CHAIN', sql_notes = 1,
    sql_select_limit = 18446744073709551615, default_storage_engine = 'InnoDB',
    foreign_key_checks = 1, unique_checks = 1";
/// The longest `wait_timeout` that every server takes: 24 days, in seconds.
pub(super) const FOREVER: u64 = 2_147_483;

const INTERRUPTED: u16 = 1317;

pub(super) struct Link {
    /// `None` once it is lost, since the driver would go on in the middle of a packet.
    conn: Option<Conn>,
    /// Whether an error has rolled back a transaction since this was last cleared.
    pub rolled_back: bool,
    pub is_mariadb: bool,
    pub takes_infile: bool,
    /// The server hangs up on a longer statement.
    pub max_packet: usize,
}

impl Link {
    pub fn open(server: &Mysql) -> Result<Self> {
        // The driver's own limit covers only the socket, not a server that then stays silent.
        let (answer, answered) = mpsc::channel();
        let own = server.clone();
        let connecting = std::thread::Builder::new().name("chunkwise-connect".to_owned());
        connecting.spawn(move || answer.send(Self::connect(&own)).is_ok())?;
        let link = answered.recv_timeout(server.connect_timeout);
        link.unwrap_or_else(|_| Err(lost("the server does not answer".to_owned())))
            .map_err(|error| error.at(server))
    }

    fn connect(server: &Mysql) -> Result<Self> {
        let connected = match Conn::new(server.options().ssl_opts(server.tls()?)) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported))
                if server.may_go_unencrypted() =>
            {
                Conn::new(server.options())
            }
            connected => connected,
        };
        let mut conn = connected.map_err(classify)?;
        let sql = format!(
            "{SESSION}, wait_timeout = {FOREVER};
             SELECT @@version LIKE '%MariaDB%', @@local_infile, @@max_allowed_packet"
        );
        let rows = conn.query_iter(sql).and_then(rows_of).map_err(classify)?;
        let facts = rows.into_iter().next().and_then(|row| mysql::from_row_opt(row).ok());
        let (is_mariadb, takes_infile, max_packet) =
            facts.ok_or_else(|| Error::config("the server does not tell its settings"))?;
        Ok(Self { conn: Some(conn), rolled_back: false, is_mariadb, takes_infile, max_packet })
    }

    /// Lends the driver's connection, and notes what its error means for later statements.
    pub fn call<T>(&mut self, work: impl FnOnce(&mut Conn) -> mysql::Result<T>) -> Result<T> {
        let conn = self.conn.as_mut().ok_or_else(|| lost("the connection is closed".to_owned()))?;
        let error = match work(conn) {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        self.rolled_back |= ends_transaction(&error);
        // MySQL says the same whether a statement or its whole connection was killed.
        let is_killed = number(&error) == Some(INTERRUPTED) && conn.ping().is_err();
        let error =
            if is_killed { lost("the connection was killed".to_owned()) } else { classify(error) };
        self.conn.take_if(|_| error.is(class::CONNECTION));
        Err(error)
    }

    /// Runs statements as text, until one fails.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.call(|conn| drain(conn.query_iter(sql)?))
    }
}

/// Reads every result to its end. Dropping one would lose the errors of all but the first statement.
pub(super) fn drain<P: Protocol>(mut result: QueryResult<'_, '_, '_, P>) -> mysql::Result<()> {
    while let Some(mut set) = result.iter() {
        set.try_for_each(|row| row.map(drop))?;
    }
    Ok(())
}

/// The rows of the last result that has columns. A procedure ends with one that has none.
pub(super) fn rows_of<P: Protocol>(
    mut result: QueryResult<'_, '_, '_, P>,
) -> mysql::Result<Vec<Row>> {
    let mut rows = Vec::new();
    while let Some(set) = result.iter() {
        if !set.columns().as_ref().is_empty() {
            rows.clear();
        }
        for row in set {
            rows.push(row?);
        }
    }
    Ok(rows)
}

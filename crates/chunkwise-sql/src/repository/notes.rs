//! The statements that keep a server's notes.

use std::collections::BTreeMap;

use chunkwise_core::Result;

use super::tables::Tables;
use crate::Dialect;
use crate::connection::{Connection, Fields, Statement};

impl Tables {
    pub fn notes(
        &self,
        connection: &mut dyn Connection,
        topic: &str,
    ) -> Result<BTreeMap<String, String>> {
        let sql = format!("SELECT NAME, BODY FROM {} WHERE TOPIC = ?", self.own("NOTE"));
        let rows = connection.query(&sql, &[topic.into()])?.into_iter().map(Fields::of);
        rows.map(|mut row| Ok((row.take()?, row.take()?))).collect()
    }

    pub fn set_note(&self, topic: &str, name: &str, text: Option<&str>) -> Statement {
        let table = self.own("NOTE");
        let Some(text) = text else {
            let sql = format!("DELETE FROM {table} WHERE TOPIC = ? AND NAME = ?");
            return Statement::new(sql, [topic.into(), name.into()]);
        };
        let conflict = match self.dialect {
            Dialect::Mysql => "ON DUPLICATE KEY UPDATE BODY = VALUES(BODY)",
            _ => "ON CONFLICT (TOPIC, NAME) DO UPDATE SET BODY = excluded.BODY",
        };
        let sql = format!("INSERT INTO {table} VALUES (?, ?, ?) {conflict}");
        Statement::new(sql, [topic.into(), name.into(), text.into()])
    }
}

//! The `table` writer and the `sql` tasklet.

use chunkwise_core::Step;
use chunkwise_sql::Sql;

use super::{NewWriter, Target, Work, WriterPlan};
use crate::Guarantee;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::Table;
use crate::facts::Facts;
use crate::late::{Late, Setting};

#[derive(Clone, Copy)]
enum Mode {
    Insert,
}

impl Setting for Mode {
    const EXPECTED: &str = "`insert`";

    fn from_text(text: &str) -> Option<Self> {
        (text == "insert").then_some(Self::Insert)
    }
}

struct TableWriterPlan {
    connection: Connection,
    table: Late<String>,
    mode: Option<Late<Mode>>,
    create: Option<Late<bool>>,
}

pub(super) fn table_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let connection = table.required("connection", Connection::read);
    let name = table.required("table", Late::read);
    Some(Box::new(TableWriterPlan {
        mode: table.optional("mode", Late::read),
        create: table.optional("create", Late::read),
        connection: connection?,
        table: name?,
    }))
}

impl Target for TableWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn delivery(&self, decider: &str) -> (Guarantee, String) {
        committed_together("each chunk", decider)
    }
}

impl WriterPlan for TableWriterPlan {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        let database = self.connection.bind(binder, connections);
        let table = binder.stored(&self.table);
        let mode = binder.optional(&self.mode);
        let create = binder.optional(&self.create);
        let (database, table, create) = (database?, table?, create?.unwrap_or(false));
        match mode?.unwrap_or(Mode::Insert) {
            Mode::Insert => {
                Some(Box::new(move |_| Ok(Box::new(database.table(&table).create(create)))))
            }
        }
    }
}

struct SqlTaskletPlan {
    connection: Connection,
    statements: Vec<Sql>,
    save: Vec<Late<String>>,
}

pub(super) fn tasklet(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let connection = table.required("connection", Connection::read);
    let statements =
        table.required("sql", |node| node.one_or_more(|node| Facts::default().read_sql(node)));
    let save = table.optional("save", |node| node.one_or_more(Late::read)).unwrap_or_default();
    Some(Box::new(SqlTaskletPlan { connection: connection?, statements: statements?, save }))
}

impl Target for SqlTaskletPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn delivery(&self, decider: &str) -> (Guarantee, String) {
        committed_together("the SQL", decider)
    }
}

impl Work for SqlTaskletPlan {
    fn statements(&self) -> &[Sql] {
        &self.statements
    }

    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let (database, save) = (self.connection.bind(binder, connections), binder.list(&self.save));
        Some(Step::tasklet(name, database?.tasklet(self.statements.clone()).save(save?)))
    }
}

fn committed_together(what: &str, connection: &str) -> (Guarantee, String) {
    let reason = format!("{what} commits with its checkpoint, in one transaction on {connection}");
    (Guarantee::ExactlyOnce, reason)
}

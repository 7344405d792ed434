//! The `table` and `sql` writers, and the `sql` tasklet.

use chunkwise_core::{Error, Schema, Step, Writer};
use chunkwise_row::Group;
use chunkwise_sql::{Database, Mode, Reach, RowSql, Sql, SqlWriter, TableWriter};

use super::sql_values::SqlValues;
use super::{NewWriter, Target, Work, WriterPlan};
use crate::binder::{Binder, no_problems};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::facts::Facts;
use crate::late::{Late, Setting, with};
use crate::report::Delivery;
use crate::step::Roles;
use crate::template::Language;

impl Setting for Mode {
    const EXPECTED: &str = "`insert`, `upsert` or `update`";

    fn from_text(text: &str) -> Option<Self> {
        match text {
            "insert" => Some(Self::Insert),
            "upsert" => Some(Self::Upsert),
            "update" => Some(Self::Update),
            _ => None,
        }
    }
}

struct TableWriterPlan {
    connection: Connection,
    table: Late<String>,
    mode: Option<Late<Mode>>,
    key: Vec<Late<String>>,
    allow_no_rows: Option<Late<bool>>,
    create: Option<Late<bool>>,
}

pub(super) fn table_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let connection = table.required("connection", Connection::read);
    let name = table.required("table", Late::read);
    Some(Box::new(TableWriterPlan {
        mode: table.optional("mode", Late::read),
        key: table.optional("key", |node| node.one_or_more(Late::read)).unwrap_or_default(),
        allow_no_rows: table.optional("allow-no-rows", Late::read),
        create: table.optional("create", Late::read),
        connection: connection?,
        table: name?,
    }))
}

impl TableWriterPlan {
    fn writer(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<TableWriter> {
        let database = self.connection.bind(binder, connections);
        let (table, key) = (binder.stored(&self.table), binder.list(&self.key));
        let (mode, create) = (binder.optional(&self.mode), binder.optional(&self.create));
        let allow_no_rows = binder.optional(&self.allow_no_rows);
        let (mode, create) = (mode?.unwrap_or_default(), create?.unwrap_or(false));
        self.require_sense(mode, create, binder)?;
        let writer = database?.table(table?).mode(mode).key(key?).create(create);
        Some(with(writer, allow_no_rows?, TableWriter::allow_no_rows))
    }

    /// A setting with no effect most likely means that `mode` was forgotten.
    fn require_sense(&self, mode: Mode, create: bool, binder: &mut Binder<'_>) -> Option<()> {
        let is_fixed = self.mode.as_ref().is_none_or(|mode| mode.known().is_some());
        let (place, message, hint) = match (self.key.first(), &self.allow_no_rows, &self.mode) {
            (Some(key), ..) if is_fixed && mode == Mode::Insert && !create => (
                &key.place,
                "an insert has no use for a `key`",
                "set `mode` to `upsert` or `update`, or leave `key` out",
            ),
            (_, Some(allow), _) if is_fixed && mode != Mode::Update => {
                (&allow.place, "only an update can find no row", "leave `allow-no-rows` out")
            }
            (None, _, Some(setting)) if create && mode != Mode::Insert => (
                &setting.place,
                "a table that is to be created has no primary key yet",
                "name its columns as `key`",
            ),
            _ => return Some(()),
        };
        binder.accept(place, Err(Error::config(message).with_hint(hint)))
    }
}

impl Target for TableWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        Delivery::exactly_once(roles.commit_of("each chunk"))
    }
}

impl WriterPlan for TableWriterPlan {
    fn only_adds(&self, binder: &mut Binder<'_>) -> bool {
        binder.optional(&self.mode).is_some_and(|mode| mode.unwrap_or_default() == Mode::Insert)
    }

    fn called(&self, binder: &mut Binder<'_>) -> Vec<String> {
        binder.list(&self.key).unwrap_or_default()
    }

    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        self.writer(binder, connections).map(boxed_copies)
    }

    fn reach(&self, computed: &[String], binder: &mut Binder<'_>) -> Option<Reach> {
        let creates = binder.optional(&self.create)?.unwrap_or(false);
        let mut reach = Reach::of_table(&binder.get(&self.table)?, creates);
        reach.alters = binder.optional(&self.mode)?.is_some_and(|mode| mode != Mode::Insert);
        // With no `key`, the primary key may be the one that is computed.
        if reach.alters && !self.key.is_empty() {
            let key: Vec<_> =
                binder.list(&self.key)?.iter().map(|name| name.to_lowercase()).collect();
            reach.assigned = computed.iter().filter(|name| !key.contains(name)).cloned().collect();
        }
        Some(reach)
    }

    fn inquire(
        &self,
        columns: Option<&Schema>,
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        if let Some((writer, reach)) = self.writer(binder, connections).zip(self.reach(&[], binder))
        {
            binder.inquire(place, &reach, |_| no_problems(writer.check(columns)));
        }
    }
}

struct SqlWriterPlan {
    connection: Connection,
    entries: Vec<Entry>,
    allow_no_rows: Option<Late<bool>>,
    require_rows: Option<Late<bool>>,
    loose_names: Option<Late<bool>>,
    blank_is_null: Option<Late<bool>>,
    values: SqlValues,
}

/// One of the `sql` writer's list.
struct Entry {
    sql: Sql,
    each: bool,
    allow_no_rows: Option<Late<bool>>,
}

pub(super) fn sql_writer(table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
    let connection = table.required("connection", Connection::read);
    let entries = table.required("sql", |node| node.one_or_more(Entry::read));
    Some(Box::new(SqlWriterPlan {
        allow_no_rows: table.optional("allow-no-rows", Late::read),
        require_rows: table.optional("require-rows", Late::read),
        loose_names: table.optional("loose-names", Late::read),
        blank_is_null: table.optional("blank-is-null", Late::read),
        values: SqlValues::read(table),
        connection: connection?,
        entries: entries?,
    }))
}

impl Entry {
    fn read(node: Node<'_>) -> Option<Self> {
        if !node.value().is_table() {
            return Some(Self { sql: sql_for_rows(node)?, each: false, allow_no_rows: None });
        }
        node.table("a statement", |table| {
            let sql = table.required("sql", sql_for_rows);
            let each = table.optional("each", Node::boolean).unwrap_or(false);
            let allow_no_rows = table.optional("allow-no-rows", Late::read);
            Some(Self { sql: sql?, each, allow_no_rows })
        })
    }
}

/// Which names are columns is known only when the writer opens.
fn sql_for_rows(node: Node<'_>) -> Option<Sql> {
    let sql = node.accept(Sql::parse(&Language::Sql.read(node)?))?;
    for name in sql.placeholders().iter().filter(|name| name.contains('.')) {
        Language::Sql.check_variable(node, name);
    }
    Some(sql)
}

impl SqlWriterPlan {
    fn writer(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<SqlWriter> {
        let database = self.connection.bind(binder, connections);
        let list = binder.each(&self.entries, |binder, entry| {
            let sql = RowSql::from(entry.sql.clone()).each(entry.each);
            Some(with(sql, binder.optional(&entry.allow_no_rows)?, RowSql::allow_no_rows))
        });
        let allow_no_rows = binder.optional(&self.allow_no_rows);
        let [require_rows, loose_names, blank_is_null] =
            [&self.require_rows, &self.loose_names, &self.blank_is_null]
                .map(|late| binder.optional(late));
        let values = self.values.bind(database.as_ref().map(Database::dialect), binder);
        let writer = database?.statements(list?).values(values?);
        let writer = with(writer, require_rows?, SqlWriter::require_rows);
        let writer = with(writer, loose_names?, SqlWriter::loose_names);
        let writer = with(writer, blank_is_null?, SqlWriter::blank_is_null);
        Some(with(writer, allow_no_rows?, SqlWriter::allow_no_rows))
    }
}

impl Target for SqlWriterPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        Delivery::exactly_once(roles.commit_of("each chunk"))
    }
}

impl WriterPlan for SqlWriterPlan {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter> {
        self.writer(binder, connections).map(boxed_copies)
    }

    /// Any other statement, a query or a clause for conflicts may make an insert safe to repeat.
    fn only_adds(&self, binder: &mut Binder<'_>) -> bool {
        let words = self.reach(&[], binder).unwrap_or_default().names;
        let is_guard = |word: &String| ["select", "conflict", "duplicate"].contains(&word.as_str());
        let mut statements = words.split(|word| word == ";").filter(|words| !words.is_empty());
        !words.iter().any(is_guard)
            && statements.all(
                |words| matches!(words, [verb, into, ..] if verb == "insert" && into == "into"),
            )
    }

    fn takes_members(&self) -> bool {
        self.entries.iter().any(|entry| entry.each)
    }

    fn bind_for_groups(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<NewWriter<Group>> {
        self.writer(binder, connections).map(boxed_copies)
    }

    fn called(&self, _: &mut Binder<'_>) -> Vec<String> {
        let names = self.entries.iter().flat_map(|entry| entry.sql.placeholders());
        names.filter(|name| !self.values.has(name)).collect()
    }

    fn picks_its_columns(&self) -> bool {
        true
    }

    fn reach(&self, _: &[String], _: &mut Binder<'_>) -> Option<Reach> {
        Some(Reach::of(&self.entries.iter().map(|entry| entry.sql.clone()).collect::<Vec<_>>()))
    }

    fn inquire(
        &self,
        columns: Option<&Schema>,
        place: &Place,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        if let Some((writer, reach)) = self.writer(binder, connections).zip(self.reach(&[], binder))
        {
            binder.inquire(place, &reach, |scope| no_problems(writer.check(columns, scope)));
        }
    }
}

struct SqlTaskletPlan {
    connection: Connection,
    statements: Vec<Sql>,
    save: Vec<Late<String>>,
    place: Place,
}

pub(super) fn tasklet(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let connection = table.required("connection", Connection::read);
    let statements =
        table.required("sql", |node| node.one_or_more(|node| Facts::default().read_sql(node)));
    let save = table.optional("save", |node| node.one_or_more(Late::read)).unwrap_or_default();
    Some(Box::new(SqlTaskletPlan {
        connection: connection?,
        statements: statements?,
        save,
        place: table.node.place(),
    }))
}

impl Target for SqlTaskletPlan {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        Delivery::exactly_once(roles.commit_of("the SQL"))
    }
}

impl Work for SqlTaskletPlan {
    fn check(&self, binder: &mut Binder<'_>, connections: &Connections, _: bool) {
        self.connection.try_out(&self.statements, &self.place, binder, connections);
    }

    fn reaches(&self, _: &mut Binder<'_>) -> Vec<Reach> {
        vec![Reach::of(&self.statements)]
    }

    fn statements(&self) -> &[Sql] {
        &self.statements
    }

    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let (database, save) = (self.connection.bind(binder, connections), binder.list(&self.save));
        Some(Step::tasklet(name, database?.tasklet(self.statements.clone()).save(save?)))
    }
}

fn boxed_copies<T>(writer: impl Writer<T> + Clone + Sync + 'static) -> NewWriter<T> {
    Box::new(move |_| Ok(Box::new(writer.clone())))
}

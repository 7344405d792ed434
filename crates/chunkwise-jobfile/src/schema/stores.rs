//! The keys of what reads and writes databases and queues.

use super::files::{MAX_NESTING, MAX_RECORD_BYTES, SPELLING, SPRING_NAME, TREE_COLUMNS, TYPE};
use super::shape::Shape::*;
use super::shape::{self, Key, Shape, Type};

pub(super) const CONNECTION: Key = Key("connection", Text, "A name from [connections].");
pub(super) const COLUMN_TYPES: Key =
    Key("types", Map(&TYPE), "Columns that are read as another type than the database's.");

const VALUES: Key =
    Key("values", Map(&Either(&[Text, LITERAL])), "Further values that the SQL binds by name.");
const ALLOW_NO_ROWS: Key =
    Key("allow-no-rows", LateBoolean, "It is no error to find no row to change.");

const LITERAL: Shape = Table(&shape::Table {
    name: "literal",
    keys: &[&[Key("literal", Text, "Text that is bound as a number, or as true or false.")]],
});

pub(super) const QUERY: Type = Type(
    "query",
    "Reads the rows of a SELECT.",
    &[&[
        CONNECTION,
        Key("sql", Text, "One SELECT, which may bind :params.x, :job.x and :step.x."),
        Key("key", Several(&Text), "The unique columns by which it sorts and restarts."),
        Key("descending", Several(&Text), "Those of `key` that sort downwards."),
        Key("resume", Choice(&["key", "count", "top"]), "How it restarts. Default: key."),
        Key("mark", MARK, "Takes only the rows that came since the last instance."),
        Key("end-after", LateInteger, "The step ends after this many rows."),
        Key("property-names", LateBoolean, "Calls the column customer_id customerId."),
        Key("spring-page-size", LateInteger, "Its page size under Spring Batch."),
        SPRING_NAME,
        VALUES,
        COLUMN_TYPES,
    ]],
);

const MARK: Shape = Table(&shape::Table {
    name: "mark",
    keys: &[&[
        Key("name", Text, "The mark, which all jobs on its database share."),
        Key("column", Text, "The rows in which it is above the mark are read."),
        Key("overlap", Either(&[Integer, Text]), "Begins so far behind the mark, such as 5m."),
        Key("initial", Scalar, "Stands for the mark until there is one."),
    ]],
});

pub(super) const LOOKUP: Shape = Table(&shape::Table {
    name: "lookup",
    keys: &[&[
        CONNECTION,
        Key("sql", Text, "A SELECT of one row, which binds columns as :NAME."),
        Key("missing", Choice(&["error", "null", "filter"]), "With no row. Default: error."),
        Key("cache-bytes", LateInteger, "The size of its cache. Default: 16 MiB."),
        Key("sees-writes", LateBoolean, "Whether it reads what the step writes."),
        COLUMN_TYPES,
    ]],
});

pub(super) const TABLE: Type = Type(
    "table",
    "Writes each row into one table.",
    &[&[
        CONNECTION,
        Key("table", Text, "TABLE or SCHEMA.TABLE. Columns match by name."),
        Key("mode", LateChoice(&["insert", "upsert", "update"]), "Default: insert."),
        Key("key", Several(&Text), "What finds a row. Default: the primary key."),
        Key("create", LateBoolean, "Creates the table if it is missing."),
        ALLOW_NO_ROWS,
    ]],
);

pub(super) const SQL_WRITER: Type = Type(
    "sql",
    "Runs statements for each row.",
    &[&[
        CONNECTION,
        Key("sql", Several(&Either(&[Text, STATEMENT])), "They bind columns as :NAME."),
        Key("require-rows", LateBoolean, "An INSERT that changes no row is an error."),
        Key("loose-names", LateBoolean, "Names match whatever their case and punctuation."),
        Key("blank-is-null", LateBoolean, "Blank text is NULL where no text fits."),
        ALLOW_NO_ROWS,
        VALUES,
    ]],
);

const STATEMENT: Shape = Table(&shape::Table {
    name: "statement",
    keys: &[&[
        Key("sql", Text, "One statement."),
        Key("each", Boolean, "Runs for each member of a group."),
        ALLOW_NO_ROWS,
    ]],
});

pub(super) const SQL_TASKLET: Type = Type(
    "sql",
    "Runs statements in one transaction.",
    &[&[
        CONNECTION,
        Key("sql", Several(&Text), "They may bind :params.x, :job.x and :step.x."),
        Key("save", Several(&Text), "Keys of the step context, for the last statement's row."),
    ]],
);

const QUEUE: &[Key] =
    &[CONNECTION, Key("queue", Text, "The queue, topic or table."), MAX_RECORD_BYTES];

const BODY: Key =
    Key("body", Choice(&["json", "text", "map", "plain"]), "What a body is. Default: json.");

pub(super) const QUEUE_READER: Type = Type(
    "queue",
    "Takes messages.",
    &[
        QUEUE,
        TREE_COLUMNS,
        SPELLING,
        &[
            BODY,
            Key("message", MESSAGE, "Further columns, about the message itself."),
            Key("idle-timeout", Text, "The step ends after so long a silence. Default: 5s."),
            Key("max-wait", Text, "A chunk closes after this long. Default: 1s."),
            Key("transactional", LateBoolean, "Reads a chunk again after a rollback."),
            Key("dedup", Either(&[Boolean, DEDUP]), "Filters repeats. With true, by their id."),
            Key("dead-letter", Text, "A queue for a copy of each skipped message."),
            Key("consumer", Text, "Whose dedup keys and offsets. Default: the job's name."),
            MAX_NESTING,
        ],
    ],
);

const MESSAGE: Shape = Table(&shape::Table {
    name: "message",
    keys: &[&[
        Key("id", Text, "The column for the message's id."),
        Key("redelivered", Text, "The column for its redelivered flag."),
        Key("headers", Text, "The column for its headers, as JSON."),
    ]],
});

const DEDUP: Shape = Table(&shape::Table {
    name: "dedup",
    keys: &[&[
        Key("key", Several(&Text), "The columns by which a message is known."),
        Key("retention", Text, "How long a key is kept. Default: 7d."),
    ]],
});

const SENT: &[Key] = &[
    Key("id", Text, "The column that is the message's id."),
    Key("headers", Several(&Text), "Columns that are also sent as headers."),
    Key("key", Text, "For Kafka, the column that is the record's key."),
];

const EXCHANGE: Key = Key("exchange", Text, "For RabbitMQ. The queue is then the routing key.");

pub(super) const QUEUE_WRITER: Type = Type(
    "queue",
    "Sends each row as a message.",
    &[
        QUEUE,
        SENT,
        &[
            BODY,
            EXCHANGE,
            Key("fixed-headers", Map(&Text), "Headers that every message has."),
            Key("create", LateBoolean, "Creates a table queue if it is missing."),
        ],
    ],
);

const OUTBOX_TABLE: Key = Key("table", Text, "The outbox. Default: chunkwise_outbox.");

pub(super) const OUTBOX: Type =
    Type("outbox", "Stores messages in a table, for a relay.", &[QUEUE, SENT, &[OUTBOX_TABLE]]);

pub(super) const RELAY: Type = Type(
    "relay",
    "Sends an outbox's messages.",
    &[&[
        CONNECTION,
        OUTBOX_TABLE,
        Key("broker", Text, "The connection that gets the messages."),
        Key("queue", Text, "Sends only those for this queue."),
        EXCHANGE,
        Key("batch-size", LateInteger, "The messages in one transaction. Default: 1000."),
        Key("idempotent", Boolean, "Says that the receivers drop repeated ids."),
    ]],
);

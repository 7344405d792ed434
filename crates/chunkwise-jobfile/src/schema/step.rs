//! The keys of a step: its flow, faults, partitions, processors and tasklets.

use super::job::{MERGE, STEP_LISTENER};
use super::shape::Shape::*;
use super::shape::{self, Key, Role, Shape, Type};
use super::stores::{COLUMN_TYPES, CONNECTION};
use super::{files, stores};

pub(super) const STEP: Shape =
    Table(&shape::Table { name: "step", keys: &[NAME, OF_STEP, OF_CHUNKS] });
pub(super) const TEMPLATE: Shape =
    Table(&shape::Table { name: "template", keys: &[OF_STEP, OF_CHUNKS] });

const NAME: &[Key] = &[Key("name", Text, "Unique in the job. A restart finds the step by it.")];

const OF_STEP: &[Key] = &[
    Key("tasklet", TASKLET, "One piece of work, in the place of a reader and a writer."),
    Key("job", CHILD, "Runs another job file."),
    Key("flow", Text, "Runs the flow of this name."),
    Key("split", List(&Text), "Runs these flows side by side."),
    Key("threads", LateInteger, "Threads for the processors, or for a split's flows."),
    Key("decider", DECIDER, "Gives an exit code for `on`, and does no work."),
    Key("on", Map(&TRANSITION), "Where to go for each pattern of exit codes."),
    Key("start-limit", LateInteger, "How often the step may start in one instance."),
    Key("allow-start-if-complete", LateBoolean, "A restart runs it though it is complete."),
    Key("retry", RETRY, "Which errors are tried again, and how."),
    Key("transaction", TRANSACTION, "Where and how the step commits."),
    Key("guarantee", Choice(&["exactly-once", "at-least-once"]), "Anything less is an error."),
    Key("partition", PARTITION, "Shares the work out among many step executions."),
    Key("listeners", Several(&STEP_LISTENER), "What happens around it and its chunks."),
    Key("parent", Text, "The template from which it inherits."),
    MERGE,
];

const OF_CHUNKS: &[Key] = &[
    Key("reader", READER, "Where the rows come from."),
    Key("processor", Several(&PROCESSOR), "What is done to each row, in order."),
    Key("writer", Several(&WRITER), "Where the rows go."),
    Key("commit-interval", LateInteger, "The records in one transaction. Default: 10000."),
    Key("max-chunk-bytes", LateInteger, "A chunk also closes at this size. Default: 64 MiB."),
    Key("max-chunk-time", Text, "A chunk also closes after this long, such as 5s."),
    Key("skip", SKIP, "Which bad records are set aside, and how many."),
    Key("no-rollback", Several(&Text), "Classes of errors that are skipped in place."),
    Key("keep-outputs", Boolean, "Keeps the processors' outputs over a rollback."),
    Key("mask", Several(&Text), "Input columns that are hidden in rejects and logs."),
    TOTALS,
    Key("item-listeners", Several(&ITEM_LISTENER), "A program's own listeners of items."),
];

const TOTALS: Key =
    Key("totals", Map(&Text), "Aggregates of the written rows, for the step context.");

const READER: Shape = Component(&Role {
    name: "reader",
    types: &[
        files::CSV_READER,
        files::FIXED_READER,
        files::JSONL_READER,
        files::JSON_READER,
        files::XML_READER,
        files::XLSX_READER,
        files::LINES_READER,
        stores::QUERY,
        stores::QUEUE_READER,
        Type(
            "list",
            "Gives each value as the text column `value`.",
            &[&[Key("values", Several(&Scalar), "The values.")]],
        ),
    ],
    inherits: true,
    registered: |own| own.readers.names(),
    ..Role::EMPTY
});

const WRITER: Shape = Component(&Role {
    name: "writer",
    common: &[
        Key("when", Text, "Takes only the rows for which this expression is true."),
        SET,
        SELECT,
        Key("each", Boolean, "Takes a group's members, and not the group."),
        Key("idempotent", Boolean, "Says that writing a row again changes nothing."),
        TOTALS,
    ],
    types: &[
        files::CSV_WRITER,
        files::FIXED_WRITER,
        files::JSONL_WRITER,
        files::JSON_WRITER,
        files::XML_WRITER,
        files::LINES_WRITER,
        stores::TABLE,
        stores::SQL_WRITER,
        stores::QUEUE_WRITER,
        stores::OUTBOX,
        Type("discard", "Only counts its rows.", &[]),
    ],
    inherits: true,
    registered: |own| own.writers.names(),
    ..Role::EMPTY
});

const SET: Key = Key("set", Map(&Text), "Computes columns, each by an expression.");
const SELECT: Key = Key("select", List(&Text), "Keeps these columns, in this order.");

const PROCESSOR: Shape = Component(&Role {
    name: "processor",
    plain: &[
        Key("filter", Text, "Keeps the rows for which this expression is true."),
        SET,
        SELECT,
        Key("rename", Map(&Text), "The new name for each old one."),
        Key("validate", Text, "Raises data.validation unless this expression is true."),
        Key("message", Text, "What to say if `validate` is not true."),
        Key("lookup", stores::LOOKUP, "Adds the columns of the row that a query finds."),
        Key("group", GROUP, "Makes one row of each run of records with one key."),
        Key("sequence", SEQUENCE, "Numbers the rows without gaps."),
    ],
    registered: |own| own.processors.names(),
    ..Role::EMPTY
});

const GROUP: Shape = Table(&shape::Table {
    name: "group",
    keys: &[&[
        Key("by", Several(&Text), "The key, by which the input must be sorted."),
        Key("set", Map(&Text), "Further columns, each an aggregate such as sum(amount)."),
    ]],
});

const SEQUENCE: Shape = Table(&shape::Table { name: "sequence", keys: &[NUMBERING] });

const NUMBERING: &[Key] = &[
    Key("name", Text, "The sequence, which all jobs on its database share."),
    Key("into", Text, "The column, or for a tasklet the key of the job context."),
    Key("start", LateInteger, "Its first number. Default: 1."),
];

const ITEM_LISTENER: Shape = Component(&Role {
    name: "item-listener",
    inherits: true,
    registered: |own| own.item_listeners.names(),
    ..Role::EMPTY
});

const TASKLET: Shape = Component(&Role {
    name: "tasklet",
    types: &[
        stores::SQL_TASKLET,
        stores::RELAY,
        Type("command", "Runs a program, at least once.", &[PROGRAM, OUTCOMES]),
        Type("file", "Waits for files, or moves, copies or deletes them.", &[OF_FILE_TASKLET]),
        Type("sequence", "Takes one number into the job context.", &[NUMBERING, &[CONNECTION]]),
    ],
    inherits: true,
    registered: |own| own.tasklets.names(),
    ..Role::EMPTY
});

pub(super) const PROGRAM: &[Key] = &[
    Key("argv", List(&Text), "The program and its arguments. No shell reads them."),
    Key("env", Map(&Text), "Further variables of its environment."),
    Key("folder", Text, "Where it runs. Default: the job file's folder."),
    Key("timeout", Text, "After this long, such as 5m, it is ended and fails."),
];

const OUTCOMES: &[Key] =
    &[Key("outcomes", Map(&Text), "Statuses that complete the step, each with its exit code.")];

const OF_FILE_TASKLET: &[Key] = &[
    Key("action", Choice(&["wait", "move", "copy", "delete"]), "What to do."),
    Key("path", Text, "A file, or a glob."),
    Key("to", Text, "The new path, or a folder."),
    Key("overwrite", LateBoolean, "Replaces a file that is there."),
    Key("allow-missing", LateBoolean, "It is no error if `path` names no file."),
    Key("timeout", Text, "How long `wait` waits, such as 30m."),
];

const CHILD: Shape = Table(&shape::Table {
    name: "child-job",
    keys: &[&[
        Key("file", Text, "The job file."),
        Key("parameters", Map(&Scalar), "Its parameters, beside those that it inherits."),
    ]],
});

const DECIDER: Shape = Component(&Role {
    name: "decider",
    plain: &[
        Key("expression", Text, "An expression whose value is the exit code."),
        CONNECTION,
        Key("sql", Text, "A query whose value is the exit code."),
    ],
    registered: |own| own.deciders.names(),
    ..Role::EMPTY
});

const TRANSITION: Shape = Table(&shape::Table {
    name: "transition",
    keys: &[&[
        Key("next", Text, "The step that runs next."),
        Key("then", Choice(&["end", "fail", "stop"]), "How the job ends."),
        Key("exit-code", Text, "The job's exit code, with `then`."),
        Key("restart", Text, "The step at which a restart begins, after `stop`."),
    ]],
});

const CLASSES: &[Key] = &[
    Key("include", Several(&Text), "Classes of errors, such as data or transient.deadlock."),
    Key("exclude", Several(&Text), "Classes that are left out. The longest listed one decides."),
];

const SKIP: Shape = Table(&shape::Table {
    name: "skip",
    keys: &[
        CLASSES,
        &[
            Key("limit", Either(&[Integer, Text]), "A count, or a share such as 0.5%."),
            Key("per", LateChoice(&["step", "attempt"]), "What the limit is for. Default: step."),
            Key("sample", LateInteger, "The fewest records of which a share is taken."),
        ],
    ],
});

const RETRY: Shape = Table(&shape::Table {
    name: "retry",
    keys: &[
        CLASSES,
        &[
            Key("attempts", LateInteger, "How many tries, with the first."),
            Key(
                "backoff",
                Either(&[Text, BACKOFF]),
                "The pause, such as 500ms, or one that grows.",
            ),
            Key("reconnect", Text, "How long a lost server is waited for. Default: 30s."),
        ],
    ],
});

const BACKOFF: Shape = Table(&shape::Table {
    name: "backoff",
    keys: &[&[
        Key("initial", Text, "The first pause, such as 200ms."),
        Key("max", Text, "The longest pause."),
        Key("factor", LateNumber, "By how much each pause grows. Default: 2."),
        Key("jitter", LateNumber, "The share that is random. Default: 0.2."),
    ]],
});

const ISOLATIONS: Shape =
    LateChoice(&["read-uncommitted", "read-committed", "repeatable-read", "serializable"]);
const PROPAGATIONS: Shape =
    LateChoice(&["required", "requires-new", "nested", "not-supported", "supports", "never"]);

const TRANSACTION: Shape = Table(&shape::Table {
    name: "transaction",
    keys: &[&[
        Key("connection", Text, "Holds the checkpoint. Default: the first that is written."),
        Key("coordination", Choice(&["local", "xa"]), "With xa, it has two phases."),
        Key("isolation", ISOLATIONS, "Default: the database's."),
        Key("timeout", Text, "A transaction that lasts longer rolls back."),
        Key("propagation", PROPAGATIONS, "With not-supported, work commits by itself."),
    ]],
});

const PARTITION: Shape = Component(&Role {
    name: "partition",
    plain: &[
        Key("count", LateInteger, "Into how many parts the reader's input is cut."),
        Key("by", Choice(&["file", "range", "key"]), "How. Default: as the reader fits."),
        Key("list", List(&Either(&[Scalar, Map(&Scalar)])), "Each partition's values."),
        Key("query", PARTITION_QUERY, "One partition for each of its rows."),
        Key("files", Several(&Text), "One partition for each file that these globs match."),
        Key("key", Text, "With `files`, the file's key in the step context."),
        Key("threads", LateInteger, "How many run at once. Default: the cores."),
        Key("workers", WORKERS, "Runs them on other machines."),
        Key("max-partitions", LateInteger, "Default: 10000."),
    ],
    inherits: true,
    registered: |own| own.partitioners.names(),
    ..Role::EMPTY
});

const PARTITION_QUERY: Shape = Table(&shape::Table {
    name: "partition-query",
    keys: &[&[
        CONNECTION,
        Key("sql", Text, "A SELECT, whose columns become the partitions' values."),
        COLUMN_TYPES,
    ]],
});

const WORKERS: Shape = Component(&Role {
    name: "workers",
    common: &[Key("start-timeout", Text, "How long partitions may wait while none runs.")],
    types: &[
        Type(
            "rabbitmq",
            "Workers take partitions from a queue.",
            &[&[CONNECTION, Key("queue", Text, "Default: chunkwise.workers.JOB.")]],
        ),
        Type(
            "kubernetes",
            "Each partition runs in a pod.",
            &[&[
                Key("template", Text, "The file with a Pod's manifest."),
                Key("parallelism", LateInteger, "Pods at once. Default: 10."),
                Key("namespace", Text, "Default: that of the credentials."),
            ]],
        ),
    ],
    inherits: true,
    ..Role::EMPTY
});

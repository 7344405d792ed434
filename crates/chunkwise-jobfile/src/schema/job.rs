//! The keys of the job itself, and of listeners.

use super::shape::Shape::*;
use super::shape::{self, Key, Role, Shape, Type};
use super::step::{PROGRAM, STEP, TEMPLATE};
use super::stores::CONNECTION;

pub(super) const JOB: shape::Table = shape::Table { name: "job", keys: &[OF_JOB] };

const OF_JOB: &[Key] = &[
    Key("name", Text, "With the identifying parameters, it identifies a job instance."),
    Key("description", Text, "What the job does."),
    Key("repository", Text, "The URL of the database that records runs."),
    Key("table-prefix", Text, "What the repository's table names begin with. Default: BATCH_."),
    Key("parameters", Map(&PARAMETER), "What the job takes as NAME=VALUE."),
    Key("connections", Map(&Text), "The URLs of databases and brokers, by name."),
    Key("step", List(&STEP), "The steps, which run in the order written."),
    Key("flow", Map(&FLOW), "Named lists of steps, for a step's `flow` or `split`."),
    Key("template", Map(&TEMPLATE), "Incomplete steps, for a step's `parent`."),
    Key("listeners", Several(&JOB_LISTENER), "What happens before and after the steps."),
    Key("restartable", Boolean, "Whether an instance may run again. Default: true."),
    Key("exit-codes", Map(&Integer), "The process status for each pattern of exit codes."),
    Key("schedule", SCHEDULE, "When a server launches the job."),
    Key("validators", Several(&VALIDATOR), "Rules that the parameters must meet."),
    Key("incrementer", INCREMENTER, "What `run --next` moves on."),
    Key("parent", Text, "A job file from which this one inherits all but its steps."),
    MERGE,
    Key("abstract", Boolean, "Whether the file is only for others to inherit from."),
    Key("spring", SPRING, "Gives the job Spring Batch's ways."),
    Key("unported", Several(&Text), "What is left to port. The job runs once this is empty."),
];

pub(super) const MERGE: Key =
    Key("merge", Several(&Text), "Lists that follow the parent's, and do not replace them.");

const PARAMETER_TYPES: Shape = Choice(&[
    "text",
    "integer",
    "decimal",
    "float",
    "boolean",
    "date",
    "time",
    "timestamp",
    "timestamptz",
    "bytes",
    "json",
    "path",
]);

const PARAMETER: Shape = Table(&shape::Table {
    name: "parameter",
    keys: &[
        RULE,
        &[
            Key("type", PARAMETER_TYPES, "The type of its value."),
            Key("default", Scalar, "Without one, the parameter must be given."),
            Key(
                "identifying",
                Boolean,
                "Whether another value is another instance. Default: true.",
            ),
            Key("secret", Boolean, "Never stored or shown, and so never identifying."),
        ],
    ],
});

const VALIDATOR: Shape = Table(&shape::Table { name: "validator", keys: &[RULE] });

pub(super) const RULE: &[Key] = &[
    Key("validate", Text, "An expression that must be true."),
    Key("message", Text, "What to say if `validate` is not true."),
];

const INCREMENTER: Shape = Component(&Role {
    name: "incrementer",
    types: &[
        Type("run-id", "Counts the parameter run.id up from 1.", &[]),
        Type(
            "next-date",
            "Adds days to a date.",
            &[&[
                Key("parameter", Text, "An identifying parameter of the type date."),
                Key("days", LateInteger, "How many days to add. Default: 1."),
            ]],
        ),
    ],
    inherits: true,
    ..Role::EMPTY
});

const FLOW: Shape = Table(&shape::Table {
    name: "flow",
    keys: &[&[
        Key("step", List(&STEP), "The flow's steps."),
        Key("keep-names", Boolean, "Its steps keep their names, with no prefix."),
    ]],
});

const SCHEDULE: Shape = Table(&shape::Table {
    name: "schedule",
    keys: &[&[
        Key("cron", Text, "Minute, hour, day, month and weekday, perhaps behind seconds."),
        Key("time-zone", Text, "The zone of `cron`, such as UTC or Europe/Berlin."),
        Key("parameter", Text, "The identifying parameter that gets the scheduled time."),
        Key("parameters", Map(&Scalar), "The values of the other parameters."),
        Key("missed", Choice(&["last", "all", "skip"]), "Which missed times run. Default: last."),
        Key("overlap", Choice(&["wait", "skip", "allow"]), "If the job is running. Default: wait."),
    ]],
});

const SPRING: Shape = Table(&shape::Table {
    name: "spring",
    keys: &[&[
        Key("classpath", Several(&Text), "The folders in which `classpath:` is looked up."),
        Key("required", Several(&Text), "The parameters that must be given."),
    ]],
});

const JOB_LISTENER: Shape = Component(&Role {
    name: "job-listener",
    common: &[
        Key("on", Several(&Choice(&["before-job", "after-job"])), "Default: after-job."),
        WHEN,
    ],
    types: LISTENERS,
    registered: |own| own.job_listeners.names(),
    ..Role::EMPTY
});

pub(super) const STEP_LISTENER: Shape = Component(&Role {
    name: "step-listener",
    common: &[Key("on", Several(&STEP_EVENTS), "Its events. Default: after-step."), WHEN],
    types: LISTENERS,
    registered: |own| own.step_listeners.names(),
    ..Role::EMPTY
});

const STEP_EVENTS: Shape = Choice(&[
    "before-step",
    "before-chunk",
    "skip",
    "before-commit",
    "after-chunk",
    "chunk-error",
    "retry",
    "after-step",
]);

const WHEN: Key = Key("when", Text, "An expression over the event's facts that must be true.");

const LISTENERS: &[Type] = &[
    Type(
        "log",
        "Logs a message and the event's facts.",
        &[&[
            Key("message", Text, "The text to log."),
            Key("level", Choice(&["info", "warn", "error"]), "Default: info."),
        ]],
    ),
    Type(
        "sql",
        "Runs statements.",
        &[&[
            CONNECTION,
            Key("sql", Several(&Text), "Statements, which bind a fact as `:written`."),
        ]],
    ),
    Type("command", "Runs a program, with the facts in its environment.", &[PROGRAM]),
    Type(
        "promote",
        "Copies values from a completed step to the job's context.",
        &[&[
            Key("keys", Several(&Text), "Keys of the step context."),
            Key("allow-missing", Boolean, "Passes over a key that is not there."),
            Key("set", Map(&Text), "Further keys, each with an expression."),
        ]],
    ),
    Type(
        "exit-code",
        "Replaces a completed step's exit code.",
        &[&[
            Key("code", Text, "The new exit code."),
            Key("expression", Text, "Computes it. NULL changes nothing."),
        ]],
    ),
];

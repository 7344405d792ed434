//! Java's exception classes as our classes of errors.

use std::collections::BTreeMap;

use crate::context::{Property, Shape, all};
use crate::table::Table;

const EVERYTHING: &[&str] = &["*"];

/// By simple name, a superclass before its subclasses. Fields stay text here, so a value that Spring's
/// mapper would refuse is a `data.conversion` of the writer. What is empty never happens to a record.
const KNOWN: &[(&[&str], &[&str])] = &[
    (&["Throwable"], EVERYTHING),
    (&["Exception"], EVERYTHING),
    (&["RuntimeException"], EVERYTHING),
    (
        &[
            "Error",
            "OutOfMemoryError",
            "NullPointerException",
            "IllegalStateException",
            "InterruptedException",
        ],
        &[],
    ),
    (
        &["NestedRuntimeException"],
        &["data.constraint", "data.conversion", "data.missing", "raised", "transient"],
    ),
    (
        &["DataAccessException", "SQLException"],
        &["data.constraint", "data.conversion", "data.missing", "raised", "transient"],
    ),
    (
        &["NonTransientDataAccessException", "SQLNonTransientException"],
        &["data.constraint", "data.conversion", "data.missing", "raised"],
    ),
    (
        &["TransientDataAccessException", "SQLTransientException"],
        &["transient.deadlock", "transient.timeout"],
    ),
    (&["ConcurrencyFailureException"], &["transient.deadlock", "transient.timeout"]),
    (
        &["PessimisticLockingFailureException", "CannotAcquireLockException"],
        &["transient.deadlock", "transient.timeout"],
    ),
    (
        &[
            "DeadlockLoserDataAccessException",
            "CannotSerializeTransactionException",
            "SQLTransactionRollbackException",
        ],
        &["transient.deadlock"],
    ),
    (
        &[
            "QueryTimeoutException",
            "SQLTimeoutException",
            "TransactionTimedOutException",
            "SocketTimeoutException",
            "TimeoutException",
        ],
        &["transient.timeout"],
    ),
    (
        &[
            "DataAccessResourceFailureException",
            "CannotGetJdbcConnectionException",
            "RecoverableDataAccessException",
            "TransientDataAccessResourceException",
            "CannotCreateTransactionException",
            "SQLRecoverableException",
            "SQLTransientConnectionException",
            "JmsException",
            "JMSException",
        ],
        &["transient.connection"],
    ),
    (&["OptimisticLockingFailureException", "BadSqlGrammarException"], &[]),
    (&["DataIntegrityViolationException"], &["data.constraint", "data.conversion"]),
    (&["SQLIntegrityConstraintViolationException"], &["data.constraint"]),
    (&["SQLDataException"], &["data.conversion"]),
    (&["DuplicateKeyException"], &["data.constraint.unique"]),
    (
        &[
            "DataRetrievalFailureException",
            "IncorrectResultSizeDataAccessException",
            "EmptyResultDataAccessException",
        ],
        &["data.missing"],
    ),
    (&["UncategorizedDataAccessException", "UncategorizedSQLException"], &["raised"]),
    (
        &[
            "IOException",
            "UncheckedIOException",
            "ItemStreamException",
            "WriteFailedException",
            "ItemWriterException",
        ],
        &["io"],
    ),
    // A missing file fails the step as it opens.
    (
        &[
            "FileNotFoundException",
            "NonTransientResourceException",
            "NonTransientFlatFileException",
        ],
        &[],
    ),
    (&["ItemReaderException"], &["data.parse", "data.conversion", "data.validation"]),
    (
        &["ParseException", "FlatFileParseException", "UnexpectedInputException"],
        &["data.parse", "data.conversion"],
    ),
    (
        &[
            "FlatFileFormatException",
            "IncorrectTokenCountException",
            "IncorrectLineLengthException",
        ],
        &["data.parse"],
    ),
    (
        &[
            "IllegalArgumentException",
            "NumberFormatException",
            "ArithmeticException",
            "DateTimeParseException",
        ],
        &["data.conversion"],
    ),
    (
        &[
            "BindException",
            "TypeMismatchException",
            "ConversionFailedException",
            "MessageConversionException",
        ],
        &["data.conversion"],
    ),
    (&["ValidationException", "ConstraintViolationException"], &["data.validation"]),
    (&["SystemCommandException"], &["command"]),
];

/// For each of our classes, whether it is included.
pub(super) struct Classes(BTreeMap<String, bool>);

impl Classes {
    pub fn everything() -> Self {
        Self(BTreeMap::from([("*".to_owned(), true)]))
    }

    /// From a map of classes to whether they are included, or a list of those that are.
    pub fn read(list: &Property<'_>) -> Option<Self> {
        let rules = match list.shape() {
            Shape::Map(_) => all(list
                .map()?
                .iter()
                .map(|(class, flag)| Some((ours(class, &class.literal()?)?, flag.flag()?))))?,
            _ => all(list.names()?.iter().map(|class| Some((ours(list, class)?, true))))?,
        };
        let mut rules: Vec<_> = rules.into_iter().collect();
        // The nearer class decides, and of two rules for one the later.
        rules.sort_by_key(|((rank, _), _)| *rank);
        let each = rules.into_iter().flat_map(|((_, classes), is_included)| {
            classes.into_iter().map(move |class| (class, is_included))
        });
        Some(Self(each.collect()))
    }

    pub fn covers_any(&self) -> bool {
        self.0.values().any(|is_included| *is_included)
    }

    pub fn listed(&self, is_included: bool) -> Vec<String> {
        self.0
            .iter()
            .filter(|(_, known)| **known == is_included)
            .map(|(class, _)| class.clone())
            .collect()
    }

    pub fn add_to(&self, table: Table) -> Table {
        let mut table = table.with("include", self.listed(true));
        table.set_some("exclude", Some(self.listed(false)).filter(|list| !list.is_empty()));
        table
    }
}

/// Its rank, and what it covers. One that no stock component raises is the class of its own name.
fn ours(at: &Property<'_>, class: &str) -> Option<(usize, Vec<String>)> {
    let class = class.trim();
    let is_of_a_library = ["java.", "javax.", "jakarta.", "org.springframework."]
        .iter()
        .any(|start| class.starts_with(start));
    let simple = class.rsplit('.').next().unwrap_or(class);
    let own = class.replace('$', "_");
    match KNOWN.iter().position(|(names, _)| names.contains(&simple)).filter(|_| is_of_a_library) {
        Some(rank) if !KNOWN[rank].1.is_empty() => {
            let mut classes = KNOWN[rank].1.to_vec();
            if classes.starts_with(&["data.parse", "data.conversion"]) && !converts_late(at) {
                classes.retain(|class| *class == "data.parse");
            }
            Some((rank, classes.into_iter().map(str::to_owned).collect()))
        }
        None if !class.contains('.') => {
            at.refuse(format!("`{class}` is not the full name of a class"))
        }
        rank => {
            at.note(format!(
                "no stock component raises {class}; a registered one does \
                 so with the error class `{own}`"
            ));
            Some((rank.unwrap_or(KNOWN.len()), vec![own]))
        }
    }
}

/// Whether Java converts fields while it reads, which here happens only where they are written.
fn converts_late(at: &Property<'_>) -> bool {
    let converts = at.translator.reading.borrow().converts_fields;
    if converts {
        at.note(
            "fields are converted where they are written, so this also \
             covers a value that does not fit its target",
        );
    }
    converts
}

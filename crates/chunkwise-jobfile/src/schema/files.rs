//! The keys of what reads and writes files.

use super::job::RULE;
use super::shape::Shape::*;
use super::shape::{self, Key, Shape, Type};

const INPUT: &[Key] = &[
    Key("path", Text, "A file or a glob, relative to the job file."),
    Key("gzip", LateBoolean, "Unpacks it. Default: by a name that ends in .gz."),
    Key("force-encoding", LateBoolean, "Believes `encoding` even if it seems to be UTF-8."),
    Key("allow-no-files", LateBoolean, "With no file, the step completes with NO INPUT."),
    Key("max-files", LateInteger, "The most files that may match. Default: 10000."),
    Key("file-column", Text, "A further column, with the file's name."),
    Key("line-column", Text, "A further column, with the record's line."),
    Key("intake", INTAKE, "Takes the same bytes only once."),
    MAX_RECORD_BYTES,
    MAX_COLUMNS,
];

const INTAKE: Shape = Table(&shape::Table {
    name: "intake",
    keys: &[&[
        Key("marker", Text, "A file or a glob for which the step waits."),
        Key("timeout", Text, "How long it waits, such as 2h."),
        Key("archive", Text, "The folder to which the files move in the end."),
        Key("allow-repeats", LateBoolean, "Takes known content again."),
    ]],
});

const OUTPUT: &[Key] = &[
    Key("path", Text, "The file, relative to the job file."),
    Key("overwrite", LateBoolean, "Replaces a file that is there."),
    Key("gzip", LateBoolean, "Packs it. Default: by a name that ends in .gz."),
    Key("split-by", Text, "Gives each value of this column its own file."),
    Key("split-rows", LateInteger, "Begins another file after so many rows."),
    Key("max-files", LateInteger, "The most files of a split. Default: 10000."),
];

pub(super) const SPELLING: &[Key] = &[
    Key("decimal-mark", Text, "What stands before the fraction. Default: a point."),
    Key("thousands-mark", Text, "What may stand between groups of digits."),
    Key("null-values", Several(&Text), "Texts that mean NULL. A writer uses the first."),
    Key("time-zone", Text, "The zone of a timestamptz that has no offset."),
];

pub(super) const MAX_RECORD_BYTES: Key =
    Key("max-record-bytes", LateInteger, "A longer record is an error.");
pub(super) const MAX_NESTING: Key =
    Key("max-nesting", LateInteger, "Deeper nesting is an error. Default: 128.");
pub(super) const SPRING_NAME: Key =
    Key("spring-name", Several(&Text), "The name under which Spring Batch saved its position.");

const MAX_COLUMNS: Key = Key("max-columns", LateInteger, "More are an error. Default: 10000.");
const ENCODING: Key = Key("encoding", Text, "Such as utf-8, windows-1252 or cp037.");
const SKIP_LINES: Key = Key("skip-lines", LateInteger, "The lines to leave out at the top.");
const SKIP_FOOTER: Key = Key("skip-footer", LateInteger, "The lines to leave out at the end.");
const NAMES: Key = Key("names", List(&Text), "The columns' names, in their order.");
const NAME: Key = Key("name", Text, "The column.");
const FORMAT: Key = Key("format", Text, "A pattern of strftime, or a boolean's words as in Y/N.");
const OWN_TYPE: Key = Key("type", TYPE, "The column's type.");
const TYPES: Key =
    Key("types", Map(&Either(&[TYPE, COLUMN])), "Each column's type, perhaps with its spelling.");

pub(super) const TYPE: Shape = LateChoice(&[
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
]);

const COLUMN: Shape =
    Table(&shape::Table { name: "column", keys: &[SPELLING, &[OWN_TYPE, FORMAT]] });

const DIALECT: &[Key] = &[
    Key("delimiter", Text, "One ASCII character. Default: a comma."),
    Key("quote", Either(&[Text, Boolean]), "One ASCII character, or false for none."),
    ENCODING,
    TYPES,
];

pub(super) const CSV_READER: Type = Type(
    "csv",
    "Reads delimited files.",
    &[
        INPUT,
        DIALECT,
        SPELLING,
        &[
            NAMES,
            SKIP_LINES,
            SKIP_FOOTER,
            Key("skip-empty-rows", LateBoolean, "Passes over lines of only delimiters."),
            Key("keep-blank-lines", LateBoolean, "Makes each blank line a row of NULLs."),
            Key("trim", LateBoolean, "Drops the spaces around a cell."),
            Key("record", List(&CSV_RECORD), "Its types of record, if it has several."),
            TYPE_COLUMN,
        ],
    ],
);

pub(super) const CSV_WRITER: Type = Type(
    "csv",
    "Writes a delimited file.",
    &[
        OUTPUT,
        DIALECT,
        SPELLING,
        &[
            Key("line-end", Text, "lf or crlf."),
            Key("byte-order-mark", LateBoolean, "Default: with UTF-16 or `excel`."),
            Key("quote-all", LateBoolean, "Quotes every cell but a NULL."),
            Key("column-names", LateBoolean, "Writes a line of names. Default: true."),
            Key("excel", LateBoolean, "Writes it for Excel, with no cell that runs as a formula."),
            GROUP_BY,
            Key("file-header", Several(&CSV_CONTROL), "Is written first."),
            Key("group-header", Several(&CSV_CONTROL), "Is written before a group."),
            Key("record", Several(&CSV_CONTROL), "Is written behind each row."),
            Key("group-trailer", Several(&CSV_CONTROL), "Is written behind a group."),
            Key("file-trailer", Several(&CSV_CONTROL), "Is written last."),
        ],
    ],
);

const GROUP_BY: Key = Key("group-by", Several(&Text), "A group ends where one of these changes.");
const WHEN: Key = Key("when", Text, "It is written only if this expression is true.");

const CSV_CONTROL: Shape = Table(&shape::Table {
    name: "csv-control",
    keys: &[&[WHEN, Key("fields", List(&CELL), "Its cells.")]],
});

const CELL: Shape =
    Table(&shape::Table { name: "cell", keys: &[COMPUTED, SPELLING, &[NAME, FORMAT]] });

const COMPUTED: &[Key] = &[
    Key("text", Text, "A constant, in the place of a column."),
    Key("value", Text, "An expression, or in a trailer an aggregate."),
    Key("digits", LateInteger, "Keeps so many low digits of an integer."),
];

const FRAMINGS: Shape = LateChoice(&["lines", "none", "lines-or-none", "rdw", "rdw-exclusive"]);

const FRAMING: &[Key] = &[
    Key("framing", FRAMINGS, "What sets records apart."),
    Key("record-length", LateInteger, "A record's bytes. Default: to the last field's end."),
    ENCODING,
];

pub(super) const FIXED_READER: Type = Type(
    "fixed-width",
    "Reads fields by their position.",
    &[
        INPUT,
        FRAMING,
        SPELLING,
        &[
            FIELDS,
            SKIP_LINES,
            Key("pad-short-lines", LateBoolean, "Fills a short line up with spaces."),
            Key("record", List(&FIXED_RECORD), "Its types of record, if it has several."),
            TYPE_COLUMN,
        ],
    ],
);

pub(super) const FIXED_WRITER: Type = Type(
    "fixed-width",
    "Writes fields at their positions.",
    &[
        OUTPUT,
        FRAMING,
        SPELLING,
        &[
            WRITTEN_FIELDS,
            Key("line-end", Text, "lf, crlf, cr or nl."),
            Key("block", BLOCK, "Fills the last block of records up."),
            GROUP_BY,
            Key("file-header", Several(&FIXED_CONTROL), "Is written first."),
            Key("group-header", Several(&FIXED_CONTROL), "Is written before a group."),
            Key("record", Several(&FIXED_CONTROL), "Is written behind each row."),
            Key("group-trailer", Several(&FIXED_CONTROL), "Is written behind a group."),
            Key("file-trailer", Several(&FIXED_CONTROL), "Is written last."),
            MAX_RECORD_BYTES,
            MAX_COLUMNS,
        ],
    ],
);

const FIELDS: Key = Key("fields", List(&FIELD), "The record's fields.");
const WRITTEN_FIELDS: Key = Key("fields", List(&WRITTEN_FIELD), "The record's fields.");

const FIXED_CONTROL: Shape =
    Table(&shape::Table { name: "fixed-control", keys: &[&[WHEN, WRITTEN_FIELDS]] });

const BLOCK: Shape = Table(&shape::Table {
    name: "block",
    keys: &[&[
        Key("records", LateInteger, "The records in a block."),
        Key("filler", Text, "The character of which the added records are made."),
    ]],
});

const USAGES: Shape = LateChoice(&["display", "comp-3", "comp", "packed", "binary"]);
const SIGNS: Shape =
    LateChoice(&["minus", "none", "leading", "trailing", "overpunch", "leading-overpunch"]);

const OF_FIELD: &[Key] = &[
    NAME,
    Key("start", LateInteger, "Its first byte, from 1. Default: behind the last field."),
    Key("width", LateInteger, "Its bytes."),
    OWN_TYPE,
    Key("scale", LateInteger, "The digits behind a point that is not written."),
    Key("usage", USAGES, "How a number is stored. Default: display."),
    Key("sign", SIGNS, "Where a number has its sign. Default: minus."),
    Key("align", LateChoice(&["left", "right"]), "Default: right for numbers."),
    Key("pad", Text, "What fills it up. Default: 0 for numbers, else a space."),
    FORMAT,
];

const FIELD: Shape = Table(&shape::Table { name: "field", keys: &[OF_FIELD, SPELLING] });

const WRITTEN_FIELD: Shape = Table(&shape::Table {
    name: "written-field",
    keys: &[
        OF_FIELD,
        COMPUTED,
        SPELLING,
        &[
            Key("truncate", LateBoolean, "Cuts text that is too long."),
            Key("fold-accents", LateBoolean, "Takes the accents off Latin letters."),
            Key("replacement", Text, "Stands for a character that cannot be written."),
        ],
    ],
});

const TYPE_COLUMN: Key = Key("type-column", Text, "A further column, with its record's `name`.");

const CSV_RECORD: Shape =
    Table(&shape::Table { name: "csv-record", keys: &[OF_RECORD, RULE, &[NAMES, TYPES]] });
const FIXED_RECORD: Shape =
    Table(&shape::Table { name: "fixed-record", keys: &[OF_RECORD, RULE, &[FIELDS]] });

const ROLES: Shape = Choice(&["item", "part", "end", "header", "trailer", "ignored"]);

const OF_RECORD: &[Key] = &[
    Key("name", Text, "What this type of record is called."),
    Key("role", ROLES, "What it is in the file. Default: item."),
    Key("prefix", Several(&Text), "The text with which such a record starts."),
    Key("match", Map(&Several(&Text)), "Its texts, by position or by field."),
    Key("of", Text, "The header in whose section it stands, or `file`."),
    Key("occurs", Choice(&["once", "optional", "at-least-once", "any"]), "How often."),
    Key("set", Map(&Text), "Columns that are aggregates of a part that repeats."),
    Key("totals", Map(&Either(&[Text, TOTAL])), "Its fields that are control totals."),
];

const TOTAL: Shape = Table(&shape::Table {
    name: "total",
    keys: &[&[
        Key("rows", Text, "An aggregate of the items' rows."),
        Key("records", Several(&Text), "Counts the records of these types, or with * all."),
        Key("digits", Integer, "Compares only so many low digits."),
        Key("holds", Text, "A rule over `declared` and `counted`, if not equality."),
    ]],
});

pub(super) const TREE_COLUMNS: &[Key] =
    &[TYPES, Key("fields", List(&PATH_FIELD), "All the columns, in the place of `types`.")];

const PATH_FIELD: Shape = Table(&shape::Table {
    name: "path-field",
    keys: &[SPELLING, &[NAME, Key("path", Text, "Where it is in the record."), OWN_TYPE, FORMAT]],
});

const TREE: &[Key] = &[ENCODING, MAX_NESTING];
const ARRAY: Key = Key("records", Text, "The keys under which the array stands, as in data.items.");
const PATHS: Key = Key("paths", Map(&Text), "Where each column goes in the record.");
const NAMESPACES: Key = Key("namespaces", Map(&Text), "The namespace of each prefix.");

pub(super) const JSONL_READER: Type =
    Type("jsonl", "Reads an object from each line.", &[INPUT, TREE, TREE_COLUMNS, SPELLING]);
pub(super) const JSON_READER: Type =
    Type("json", "Reads an array of objects.", &[INPUT, TREE, TREE_COLUMNS, SPELLING, &[ARRAY]]);
pub(super) const JSONL_WRITER: Type =
    Type("jsonl", "Writes an object on each line.", &[OUTPUT, &[PATHS]]);
pub(super) const JSON_WRITER: Type =
    Type("json", "Writes an array of objects.", &[OUTPUT, &[PATHS, ARRAY]]);

pub(super) const XML_READER: Type = Type(
    "xml",
    "Reads elements.",
    &[
        INPUT,
        TREE,
        TREE_COLUMNS,
        SPELLING,
        &[
            Key("records", Text, "The end of the records' path. Default: the root's children."),
            Key("allow-no-records", LateBoolean, "It is no error to find only other elements."),
            NAMESPACES,
        ],
    ],
);

pub(super) const XML_WRITER: Type = Type(
    "xml",
    "Writes elements.",
    &[
        OUTPUT,
        &[
            Key("records", Text, "The path down to a record. Default: records/record."),
            Key("nil", LateBoolean, "Writes NULL as an element with xsi:nil."),
            PATHS,
            NAMESPACES,
        ],
    ],
);

pub(super) const XLSX_READER: Type = Type(
    "xlsx",
    "Reads one sheet of a workbook.",
    &[
        INPUT,
        SPELLING,
        &[
            Key("sheet", Text, "Default: the first visible one."),
            Key("max-shared-bytes", LateInteger, "For the shared strings. Default: 64 MiB."),
            Key("max-unpack-ratio", LateInteger, "How far a part may unpack. Default: 100."),
            TYPES,
            NAMES,
            SKIP_LINES,
            SKIP_FOOTER,
        ],
    ],
);

const SPRING_NAMES: &[Key] = &[
    SPRING_NAME,
    Key("spring-files-name", Several(&Text), "That of the multi-resource bean around it."),
];

pub(super) const LINES_READER: Type = Type(
    "lines",
    "Reads flat files by Spring Batch's rules.",
    &[
        INPUT,
        CUT,
        SPRING_NAMES,
        &[
            Key("layouts", List(&LAYOUT), "The first that matches a record cuts it."),
            Key("record-end", Either(&[Choice(&["braces"]), RECORD_END]), "Default: the line's."),
            Key("comments", Several(&Text), "A line that starts with one is no record."),
            Key("skip-records", LateInteger, "The records to pass over in each file."),
            Key("end-after", LateInteger, "The record at which each file ends."),
            Key("packed", LateBoolean, "A row is the one JSON column `fields`."),
            Key("loose-names", LateBoolean, "Names match whatever their case and punctuation."),
            Key("more-paths", Several(&Text), "Further files or globs."),
            Key("sort-paths", LateBoolean, "Reads all files in name order. Default: true."),
            Key("missing-is-empty", LateBoolean, "A file that is not there is empty."),
            Key("no-match-is-empty", LateBoolean, "Globs that match nothing are empty."),
            SKIP_LINES,
            ENCODING,
        ],
    ],
);

const CUT: &[Key] = &[
    Key("delimiter", Text, "Cuts the record at this text."),
    Key("quote", Text, "The character within which nothing is cut."),
    Key("keep-fields", List(&LateInteger), "The fields to keep, counted from 1."),
    Key("ranges", List(&Text), "Cuts it into characters, such as 1-4 and 5-."),
    Key("regex", Text, "Cuts it into the groups of this pattern."),
    Key("strict", LateBoolean, "Another number of fields is an error. Default: true."),
    Key("trim", LateBoolean, "Drops the white space around each field."),
    NAMES,
];

const LAYOUT: Shape = Table(&shape::Table {
    name: "layout",
    keys: &[CUT, &[Key("match", Text, "A pattern of its records, such as CUST*.")]],
});

const RECORD_END: Shape = Table(&shape::Table {
    name: "record-end",
    keys: &[&[
        Key("quote", Text, "A record goes on while this quote is open."),
        Key("continuation", Text, "It goes on behind a line that ends in this."),
        Key("suffix", Text, "It ends with a line that ends in this."),
        Key("trim", LateBoolean, "White space may follow the suffix. Default: true."),
    ]],
});

pub(super) const LINES_WRITER: Type = Type(
    "lines",
    "Writes flat files by Spring Batch's rules.",
    &[
        OUTPUT,
        SPRING_NAMES,
        &[
            Key("columns", List(&Text), "The fields, in their order. Default: all."),
            Key("delimiter", Text, "Default: a comma."),
            Key("quote", Text, "Stands around every field."),
            Key("format", Text, "A format string of Java's."),
            Key("print-as", Choice(&["text", "field-set", "map"]), "Prints a row as Java does."),
            Key("unpack", LateBoolean, "Takes the fields from a packed row."),
            Key("min-length", LateInteger, "A shorter line is an error."),
            Key("max-length", LateInteger, "A longer line is an error."),
            Key("line-end", Text, "Any text. Default: LF."),
            Key("append", LateBoolean, "Adds to the file that is there."),
            Key("keep-empty", LateBoolean, "Leaves a file also with no rows. Default: true."),
            Key("create-folder", LateBoolean, "Makes the file's folder."),
            ENCODING,
        ],
    ],
);

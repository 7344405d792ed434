//! Random, well-typed expressions over random rows give what PostgreSQL gives, or fail as it does.
//!
//! `CHUNKWISE_SEED` chooses other expressions, and `CHUNKWISE_ROUNDS` more of them.

use chunkwise_core::{Error, Type, Value};
use fastrand::Rng;

use crate::oracle::{Oracle, Outcome, literal, sql_type};
use crate::sample::{COLUMNS, compile, pick, random_or_null, seeded};

const ROWS: usize = 40;
const EXPRESSIONS_PER_ROUND: usize = 1000;
const ROWS_PER_EXPRESSION: usize = 3;

/// In a form, `{column}` is an expression of that column's type, `{same}` one of the form's type,
/// `{other}` one of a type that is chosen once for the form, `{leaf}` a column or literal of that
/// type, `{small}` a small integer, and `{a;b}` one of these words.
const FORMS_OF_ANY_TYPE: &[&str] = &[
    "CASE WHEN {b} THEN {same} WHEN {b} THEN {same} ELSE {same} END",
    "CASE {other} WHEN {other} THEN {same} END",
    "{coalesce;greatest;least;nullif}({same}, {same})",
];

fn forms(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Text => &[
            "{lower;upper;initcap;reverse;trim;ltrim;rtrim;md5}({t})",
            "{btrim;ltrim;rtrim}({t}, {t})",
            "{left;right;substr;lpad;rpad;repeat}({t}, {small})",
            "substring({t} FROM {small} FOR {small})",
            "{lpad;rpad}({t}, {small}, {t})",
            "{replace;translate}({t}, {'a';'ab';'é,';''}, {t})",
            "split_part({t}, {'a';',';'aa';''}, {small})",
            "{t} || {other}",
            "{concat;concat_ws}({t}, {other}, {t})",
            "{other}::text",
            r"regexp_replace({t}, {'a*';'([ab])(.)';'\s+';'^.';'$';'[^a-c]+'}, {'';'<\1>';'\&\&'}, {'';'g';'gi';'gn'})",
            "substring({t} FROM {'a(.)';'[[:upper:]]+';'b.*?a'})",
            r"regexp_substr({t}, {'\w+';'b*'}, {small}, {1;2})",
            "to_char({ts}, {'YYYY-MM-DD HH24:MI:SS.US';'Day Dy FMMonth MON';'IYYY IW ID D DDD Q';'FMHH12 am YY MS'})",
        ],
        Type::Integer => &[
            "{i} {+;-;*;/;%} {i}",
            "{i} {+;-;*;/;%} {i}",
            "{-;abs}({i})",
            "{d}::bigint",
            "{f}::bigint",
            "{i}::text::bigint",
            "{length;octet_length;ascii}({t})",
            "position({t} IN {t})",
            "{day} - {day}",
        ],
        Type::Decimal => &[
            "{d} {+;-;*;/;%} {d}",
            "{d} {+;-;*;/;%} {d}",
            "{d} {+;-;*;/;%} {i}",
            "{i} / {d}",
            "{div;mod}({d}, {d})",
            "{-;abs;sign;round;trunc;floor;ceil;sqrt}({d})",
            "{round;trunc}({d}, {small})",
            "round(power(round({d} % 10, 3) + 0.0005, {2;-1;3;0.5;-0.25;1.75}), 4)",
            "{d}::{numeric(6,2);numeric(20);numeric(30,10);text::numeric}",
            "{f}::numeric",
            "extract({year;month;day;dow;isodow;doy;week;isoyear;quarter;decade;century;millennium;epoch} FROM {day})",
            "extract({hour;minute;second;milliseconds;microseconds;epoch;week} FROM {ts})",
        ],
        Type::Float => &[
            "{f} {+;-;*;/;^} {f}",
            "{f} {+;*} {d}",
            "{i} {-;/} {f}",
            "{-;abs;sign;round;trunc;floor;ceil;sqrt}({f})",
            "{f}::text::float8",
            "date_part({'hour';'doy';'microseconds'}, {tz})",
        ],
        Type::Boolean => &[
            "{other} {=;<>;<;<=;>;>=;IS DISTINCT FROM;IS NOT DISTINCT FROM} {other}",
            "{other} {=;<>;<;<=;>;>=} {other}",
            "{i} {=;<;>=} {d}",
            "{day} {<;>=} {tz}",
            "{ts} {<;>=} {day}",
            "{b} {AND;OR} {b}",
            "NOT {b}",
            "{b} IS {;NOT} {TRUE;FALSE;UNKNOWN}",
            "{other} IS {;NOT} NULL",
            "{other} {;NOT} BETWEEN {other} AND {other}",
            "{other} {;NOT} IN ({leaf}, {leaf}, {leaf})",
            "{t} {;NOT} {LIKE;ILIKE} {t}",
            r"{t} {LIKE;ILIKE} {'%a';'%a%b%';'_%_';'%a_b%';'%\%%';'%_é%';'%%a_';'%b%_a'}",
            r"{t} {~;~*;!~;!~*} {'^a';'[bé]$';'a.*b';'\d';'^\w*$';'\ma'}",
            "starts_with({t}, {t})",
        ],
        Type::Date => &[
            "{day} {+;-} {small}",
            "{ts}::date",
            "{tz}::date",
            "make_date({1900;2000;2023}, {small}, {1;29;31})",
            "to_date(to_char({day}, 'DD Mon YYYY'), 'DD Mon YYYY')",
        ],
        Type::Time => &["{ts}::time", "{clock} {+;-} INTERVAL {'90 minutes';'1 day 0.5 seconds'}"],
        Type::Timestamp => &[
            "{ts} {+;-} INTERVAL {'1 month';'1 year 1 day';'36 hours';'-1 mon 2 days 00:00:01'}",
            "{day} + {small} * INTERVAL {'1 month';'1 week';'7 hours'}",
            "date_trunc({'milliseconds';'second';'minute';'hour';'day';'week';'month';'quarter';'year';'decade';'century';'millennium'}, {ts})",
            "{tz} AT TIME ZONE {'UTC';'Europe/Paris';'America/New_York'}",
        ],
        Type::Timestamptz => &[
            "{tz} {+;-} INTERVAL {'1 month';'25 hours'}",
            "date_trunc({'day';'month'}, {tz})",
            "{ts} AT TIME ZONE {'UTC';'Europe/Paris';'Australia/Sydney'}",
            "{day}::timestamptz",
        ],
        Type::Bytes => &["{raw} || {raw}"],
        Type::Json => unreachable!("json has no operators"),
    }
}

/// One expression in two spellings. PostgreSQL's has 64-bit integers, and hides its literals so
/// that the planner neither drops an operand nor computes one that no row needs.
#[derive(Default)]
struct Spelling {
    ours: String,
    theirs: String,
}

impl Spelling {
    fn push(&mut self, ours: &str, theirs: &str) {
        self.ours += ours;
        self.theirs += theirs;
    }

    fn push_both(&mut self, text: &str) {
        self.push(text, text);
    }

    fn push_leaf(&mut self, rng: &mut Rng, ty: Type) {
        if rng.bool() {
            return self.push_both(COLUMNS.iter().find(|column| column.1 == ty).unwrap().0);
        }
        let typed = format!("{}::{}", literal(&random_or_null(rng, ty)), sql_type(ty));
        self.push(&format!("({typed})"), &format!("opaque({typed})"));
    }

    fn push_expression(&mut self, rng: &mut Rng, ty: Type, depth: u8) {
        if depth == 0 {
            return self.push_leaf(rng, ty);
        }
        let forms = if rng.u8(..7) == 0 { FORMS_OF_ANY_TYPE } else { forms(ty) };
        let (mut form, other) = (pick(rng, forms), random_type(rng));
        self.push("(", "((");
        while let Some((before, rest)) = form.split_once('{') {
            let (hole, after) = rest.split_once('}').unwrap();
            let depth = rng.u8(..depth);
            self.push_both(before);
            match (hole, COLUMNS.iter().find(|column| column.0 == hole)) {
                (_, Some(column)) => self.push_expression(rng, column.1, depth),
                ("same", _) => self.push_expression(rng, ty, depth),
                ("other", _) => self.push_expression(rng, other, depth),
                ("leaf", _) => self.push_leaf(rng, other),
                ("small", _) => {
                    self.push_both("(");
                    self.push_expression(rng, Type::Integer, depth);
                    self.push(" % 12)", " % 12)::int");
                }
                _ => self.push_both(pick(rng, &hole.split(';').collect::<Vec<_>>())),
            }
            form = after;
        }
        self.push_both(form);
        self.push(")", if ty == Type::Integer { ")::bigint)" } else { "))" });
    }
}

fn random_type(rng: &mut Rng) -> Type {
    use Type::*;
    let rare = pick(rng, &[Date, Time, Timestamp, Timestamptz, Bytes]);
    pick(rng, &[Text, Text, Integer, Decimal, Decimal, Float, Boolean, rare])
}

/// PostgreSQL has more years, and decimals that are not numbers.
fn is_beyond_our_types(error: &Error) -> bool {
    let limits = [
        "years 1 and 9999",
        "instant between",
        "0000-01-01 is not",
        "NaN is not",
        "Infinity is not",
    ];
    limits.iter().any(|limit| error.message().contains(limit))
}

#[test]
fn random_expressions_match_postgres() {
    let ((mut rng, rounds), oracle) = (seeded(), Oracle::new());
    for _ in 0..rounds {
        let mut random_row =
            || COLUMNS.iter().map(|column| random_or_null(&mut rng, column.1)).collect();
        let rows: Vec<Vec<Value>> = (0..ROWS).map(|_| random_row()).collect();
        let mut spellings = Vec::new();
        spellings.resize_with(EXPRESSIONS_PER_ROUND, || {
            let (mut spelling, ty, depth) =
                (Spelling::default(), random_type(&mut rng), rng.u8(1..=5));
            spelling.push_expression(&mut rng, ty, depth);
            spelling
        });
        let cases =
            spellings.iter().flat_map(|spelling| [spelling.theirs.as_str(); ROWS_PER_EXPRESSION]);
        let cases: Vec<_> = cases.map(|text| (text, rng.usize(..ROWS))).collect();
        let mut outcomes = cases.iter().zip(oracle.eval(&rows, &cases));

        let (mut differences, mut equal_values) = (Vec::new(), 0);
        for Spelling { ours: text, .. } in &spellings {
            let compiled = compile(text);
            for (&(_, row), theirs) in outcomes.by_ref().take(ROWS_PER_EXPRESSION) {
                let compiled = compiled.as_ref().map_err(Error::clone);
                let ours =
                    compiled.and_then(|code| Ok(Outcome::of(code.ty(), &code.eval(&rows[row])?)));
                match (&ours, &theirs) {
                    (Ok(ours), _) if *ours == theirs => equal_values += 1,
                    (Err(error), Outcome::Failed(_)) if !error.is("internal") => {}
                    (Err(error), Outcome::Value(..)) if is_beyond_our_types(error) => {}
                    _ => differences
                        .push(format!("{text}\n  {:?}\n  {ours:?}\n  {theirs:?}", rows[row])),
                }
            }
        }
        differences.sort_by_key(String::len);
        assert!(differences.is_empty(), "{}", differences.join("\n"));
        assert!(equal_values > cases.len() * 3 / 4, "only {equal_values} cases had a value");
    }
}

//! The expressions in `cases/`, one to a line, mean here what they mean in PostgreSQL.

use chunkwise_core::Value;

use crate::oracle::{Oracle, Outcome};
use crate::sample::{COLUMNS, compile, eval, fixed_row};

fn lines(file: &str) -> Vec<&str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("--")).collect()
}

#[test]
fn values_and_types_match_postgres_also_for_nulls() {
    let rows = [fixed_row(), vec![Value::Null; COLUMNS.len()]];
    let texts = lines(include_str!("cases/values.sql"));
    let cases: Vec<_> = texts.iter().flat_map(|text| [(*text, 0), (*text, 1)]).collect();
    let mut differences = Vec::new();
    for ((text, row), theirs) in cases.iter().zip(Oracle::new().eval(&rows, &cases)) {
        let ours =
            compile(text).and_then(|code| Ok(Outcome::of(code.ty(), &code.eval(&rows[*row])?)));
        if ours.as_ref() != Ok(&theirs) {
            differences.push(format!("{text} on row {row}: {ours:?}, but {theirs:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn what_postgres_refuses_is_an_error() {
    let cases: Vec<_> =
        lines(include_str!("cases/errors.sql")).into_iter().map(|text| (text, 0)).collect();
    let mut differences = Vec::new();
    for ((text, _), theirs) in cases.iter().zip(Oracle::new().eval(&[fixed_row()], &cases)) {
        match (eval(text), theirs) {
            (Err(ours), Outcome::Refused(_)) if ours.is("config") => {}
            (Err(ours), Outcome::Failed(_)) if ours.is("config") || ours.is("data.conversion") => {}
            (ours, theirs) => differences.push(format!("{text}: {ours:?}, but {theirs:?}")),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// PostgreSQL changed these scales in version 16, so they are written out as version 15 has them.
#[test]
fn whole_powers_of_decimals_have_sixteen_places() {
    for (text, expected) in [
        ("d ^ 2", "380.2500000000000000"),
        ("1.05 ^ 360", "42476396.4086800203956042"),
        ("power(-2.0, 3)", "-8.0000000000000000"),
        ("2.0 ^ -2", "0.2500000000000000"),
        ("0.0 ^ 0", "1.0000000000000000"),
        ("0.5 ^ 17", "0.0000076293945313"),
        ("0.1 ^ 2000000000", "0.0000000000000000"),
    ] {
        assert_eq!(eval(text).unwrap().to_string(), expected, "{text}");
    }
}

#[test]
fn the_documented_differences_hold() {
    for (text, expected) in [
        ("2147483647 + 1", "2147483648"),
        ("'3000000000'::integer", "3000000000"),
        ("round(9007199254740993) * 0.10", "900719925474099.30"),
        ("d * sign(-i)", "-19.50"),
        ("'ab'::bytes || 'c'", "\\x616263"),
        ("substring('ab' FROM 'a|ab')", "a"),
        ("CASE WHEN b THEN 1 ELSE 1 / 0 END", "1"),
    ] {
        assert_eq!(eval(text).unwrap().to_string(), expected, "{text}");
    }
    for text in [
        "t::varchar(3)",
        "'NaN'::numeric",
        "'1/2/2024'::date",
        "'2024-01-01 10:00'::date",
        "DATE '9999-12-31' + i",
        "ts - ts",
        "day + INTERVAL '1.5 days'",
        "ts AT TIME ZONE 'CET'",
        "to_date('2024-01-31 and more', 'YYYY-MM-DD')",
        "to_date('24-01-31', 'YYYY-MM-DD')",
        "to_char(ts, 'DDth')",
        "to_char(ts, 'SSSS')",
        "to_char(ts, '')",
        "to_char(d, '990.00')",
        r"t ~ '(l)\1'",
        r"t ~ '\bw'",
        "t ~ 'H(?=é)'",
    ] {
        let error = eval(text).expect_err(text);
        assert!(error.is("config") || error.is("data.conversion"), "{text}: {error:?}");
    }
}

//! No expression, however deep, large or garbled, panics, overflows the stack or hangs.

use chunkwise_core::Value;

use crate::sample::{eval, pick, seeded};

/// What stands before and behind the innermost operand, once for each level.
const NESTINGS: &[(&str, &str, &str)] = &[
    ("", "i", "+1"),
    ("", "b", " AND b"),
    ("", "b", " IS NULL"),
    ("", "i", "::integer"),
    ("", "b", " IN (b)"),
    ("(", "i", ")"),
    ("- ", "i", ""),
    ("NOT ", "b", ""),
    ("abs(", "i", ")"),
    ("trim(", "t", ")"),
    ("substring(", "t", " FROM 1)"),
    ("CAST(", "i", " AS integer)"),
    ("CASE WHEN b THEN ", "i", " END"),
];

fn nest((before, core, behind): (&str, &str, &str), depth: usize) -> String {
    [before.repeat(depth), core.into(), behind.repeat(depth)].concat()
}

#[test]
fn nesting_is_limited_to_128() {
    for &nesting in NESTINGS {
        eval(&nest(nesting, 128)).unwrap();
        for depth in [129, 20_000] {
            let error = eval(&nest(nesting, depth)).unwrap_err();
            assert!(error.is("config") && error.message().contains("more than 128"), "{error}");
            assert!(error.message().len() < 200, "{error}");
        }
    }
    assert!(eval(&nest(("", "1", "+1"), 100_000)).unwrap_err().message().contains("128"));
}

#[test]
fn deep_syntax_that_is_not_supported_is_refused() {
    for nesting in [
        ("", "i::int", "[]"),
        ("", "i", " = ANY(i)"),
        ("", "i", " COLLATE x"),
        ("", "i", ".a(1)"),
        ("", "i IN (VALUES (1)", " UNION VALUES (1)"),
        ("ARRAY<", "int", ">"),
        ("INTERVAL (", "'1'", ")"),
        ("position(", "t", ""),
        ("extract(day FROM ", "t", ""),
    ] {
        for depth in [60, 20_000] {
            assert_eq!(eval(&nest(nesting, depth)).unwrap_err().class(), "config", "{nesting:?}");
        }
    }
}

#[test]
fn wide_expressions_are_fine() {
    let list: Vec<_> = (0..20_000).map(|number| number.to_string()).collect();
    assert_eq!(eval(&format!("i IN ({})", list.join(", "))), Ok(true.into()));
    let arms: String = (0..2_000).rev().map(|n| format!("WHEN i = {n} THEN {n} ")).collect();
    assert_eq!(eval(&format!("CASE {arms} END")), Ok(7.into()));
}

#[test]
fn an_operand_is_evaluated_once_and_patterns_do_not_backtrack() {
    assert_eq!(eval(&nest(("(", "b", " BETWEEN false AND true)"), 60)), Ok(true.into()));
    let text = "repeat('a', 2000)";
    assert_eq!(eval(&format!("{text} LIKE repeat('%a', 40) || '%b_'")), Ok(false.into()));
    assert_eq!(eval(&format!("{text} ~ '^(a+)+b$'")), Ok(false.into()));
}

#[test]
fn results_are_limited_to_16_mib() {
    let mebibyte = "repeat(repeat('x', 1024), 1024)";
    assert_eq!(eval(&format!("octet_length(repeat({mebibyte}, 16))")), Ok(Value::from(16 << 20)));
    assert_eq!(eval("repeat('', 9223372036854775807)"), Ok("".into()));
    for text in [
        "repeat(t, 9223372036854775807)".into(),
        "lpad(t, 9223372036854775807)".into(),
        "rpad(t, 9000000, 'é')".into(),
        format!("repeat({mebibyte}, 16) || t"),
        format!("replace(repeat(t, 9), 'l', {mebibyte})"),
        format!("regexp_replace(repeat(t, 9), '.', {mebibyte}, 'g')"),
    ] {
        let error = eval(&text).expect_err(&text);
        assert!(error.is("data.conversion") && error.message().contains("16 MiB"), "{error}");
    }
}

/// Swaps the words of good expressions for others, which reaches far more code than noise does.
#[test]
fn garbled_expressions_give_a_value_or_a_clear_error() {
    let (mut rng, rounds) = seeded();
    let lines: Vec<_> = include_str!("cases/values.sql").lines().collect();
    let split = |line: &'static str| line.split_inclusive([' ', '(', ')', ',', '\'']);
    let mut words: Vec<_> = lines.iter().flat_map(|line| split(line)).collect();
    let extremes =
        ["9223372036854775807", "-9223372036854775808", "1e400", "1e-400", "0", "''", "é"];
    words.extend(extremes.repeat(100));
    for _ in 0..rounds * 1000 {
        let mut garbled: Vec<String> = split(pick(&mut rng, &lines)).map(String::from).collect();
        if let Some(word) = rng.choice(&mut garbled) {
            let end =
                word.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '.');
            *word = pick(&mut rng, &words).to_owned() + end;
        }
        if let Err(error) = eval(&garbled.concat()) {
            assert!(error.is("config") || error.is("data.conversion"), "{error:?}");
        }
    }
}

//! Names, variables, and what errors say.

use chunkwise_core::{Column, Schema, Type, Value};
use chunkwise_row::{Expr, Variable, Variables};

use crate::sample::{compile, eval, fixed_row, schema, scope};

/// `params.TYPE` has that type, and every other variable has none.
pub struct Unknowns;

impl Variables for Unknowns {
    fn get(&self, _: &str, name: &str) -> Option<Variable> {
        Some(Variable::Unknown(name.parse().ok()))
    }
}

#[test]
fn mistakes_are_config_errors_that_say_what_to_do() {
    for (text, message, hint) in [
        ("dya + 1", "there is no column `dya`", "`day`"),
        ("CLOCK", "there is no column `CLOCK`", "`clock`"),
        ("lowr(t)", "there is no function `lowr`", "`lower`"),
        ("t::integre", "there is no type `integre`", "`integer`"),
        ("extract(yaer FROM day)", "there is no field `yaer`", "`year`"),
        ("params.absent", "there is no variable `params.absent`", ""),
        ("env.HOME", "neither a column nor a variable", "`params.`"),
        (":params", "placeholder", "`params.name`"),
        ("lpad(t)", "`lpad` cannot take (text)", "(text, integer, [text])"),
        ("t > 1", "text and integer do not go together", "cast"),
        ("now()", "after a restart", "parameter"),
        ("CURRENT_DATE - 1", "after a restart", "parameter"),
        ("random() < 0.5", "after a restart", "parameter"),
        ("i IN (SELECT 1)", "a subquery is not supported", "lookup"),
        ("EXISTS (SELECT 1)", "a subquery is not supported", "lookup"),
        ("sum(i)", "aggregate", "one row"),
        ("count(*)", "aggregate", "one row"),
        ("lag(i) OVER ()", "window", "one row"),
        ("i = ANY(t)", "ANY", "IN"),
        ("ARRAY[1]", "an array is not supported", ""),
        ("t COLLATE \"C\"", "COLLATE", "code point"),
        ("t SIMILAR TO 'a'", "not supported", "LIKE"),
        ("doc ->> 'a'", "the operator `->>` is not supported", ""),
        ("i 2", "unexpected `2` at character 3", ""),
        ("i; 1", "unexpected `;`", ""),
        ("i AS j", "unexpected `AS`", ""),
        ("lower(t) FILTER (WHERE b)", "unexpected `FILTER`", ""),
        ("left(t, n => 1)", "not supported", ""),
        ("t::char(3)", "not supported", "`text`"),
        ("ts::timestamp(0)", "not supported", ""),
        ("INTERVAL '1 day'", "can only be added", ""),
        ("day + d * INTERVAL '1 day'", "expected integer, found decimal", ""),
        ("'open", "syntax error", ""),
        ("", "syntax error", ""),
        ("i + 1 / params.zero", "division by zero", ""),
        ("b OR t ~ '('", "regular expression", ""),
    ] {
        let error = compile(text).expect_err(text);
        assert_eq!(error.class(), "config", "{text}");
        assert!(error.message().starts_with(&format!("`{text}`: ")), "{error}");
        assert!(error.message().contains(message), "{error}");
        assert!(error.hint().unwrap_or("").contains(hint), "{error:?}");
    }
    assert_eq!(compile("dya").unwrap_err().place(), Some("job.toml:12"));
}

#[test]
fn a_bad_value_is_a_conversion_error_with_no_place() {
    for (text, message) in [
        ("d / (i - 7)", "division by zero"),
        ("i * 9223372036854775807", "the result does not fit an integer of 64 bits"),
        ("t::date", "\"Héllo wörld\" is not a date such as 2024-01-31"),
        ("t::varchar(5)", "11 characters do not fit varchar(5)"),
        ("CASE WHEN b THEN 1 / params.zero END", "division by zero"),
    ] {
        let error = compile(text).unwrap().eval(&fixed_row()).unwrap_err();
        assert_eq!((error.class(), error.place()), ("data.conversion", None), "{text}");
        assert_eq!(error.message(), format!("`{text}`: {message}"));
    }
}

#[test]
fn a_branch_that_is_not_taken_cannot_fail() {
    for (text, expected) in [
        ("CASE WHEN params.zero = 0 THEN 0 ELSE 1 / params.zero END", Value::from(0)),
        ("CASE i WHEN 7 THEN 0 WHEN 1 / params.zero THEN 1 END", 0.into()),
        ("coalesce(i, 1 / params.zero)", 7.into()),
        ("params.zero <> 0 AND i / params.zero > 1", false.into()),
        ("b OR t::integer > 1", true.into()),
    ] {
        assert_eq!(eval(text), Ok(expected), "{text}");
    }
}

#[test]
fn a_row_of_another_schema_is_an_internal_error() {
    for text in ["lower(t)", "t = 'a'", "t IN ('a')", "t LIKE 'a'", "t LIKE t", "NOT b"] {
        let compiled = compile(text).unwrap();
        assert_eq!(compiled.eval(&[]).unwrap_err().class(), "internal", "{text}");
        assert_eq!(compiled.eval(&vec![1.into(); 11]).unwrap_err().class(), "internal", "{text}");
    }
}

#[test]
fn columns_keep_their_case_and_may_be_keywords() {
    let names = [
        "Total",
        "total",
        "unit price",
        "user",
        "date",
        "interval",
        "order",
        "value",
        "job",
        "end",
    ];
    let schema = Schema::new(names.map(|name| Column::new(name, Type::Integer))).unwrap();
    let row: Vec<_> = (0..10).map(Value::from).collect();
    let text = r#"concat(Total, total, "unit price", user, date * 1, interval + 0, order, value, job, "end")"#;
    let expr = Expr::parse(text).unwrap();
    assert_eq!(expr.columns(), names);
    assert_eq!(expr.compile(&schema, &scope()).unwrap().eval(&row), Ok("0123456789".into()));
}

#[test]
fn variables_are_listed_and_filled_in() {
    let text =
        r#"CASE WHEN i > params.run.id THEN params."my-name" || t END || params.run.id || i"#;
    assert_eq!(eval(text), Ok("AdaHéllo wörld47".into()));
    let expr = Expr::parse(&format!("{text} || job.a || step.select")).unwrap();
    assert_eq!(expr.columns(), ["i", "t"]);
    let expected = [("params", "run.id"), ("params", "my-name"), ("job", "a"), ("step", "select")];
    assert_eq!(expr.variables(), expected.map(|(namespace, name)| (namespace.into(), name.into())));
}

#[test]
fn a_variable_with_no_value_is_checked_by_its_type_if_it_has_one() {
    let check = |text: &str| Expr::parse(text).unwrap().compile(&schema(), &Unknowns);
    for (text, ty) in [
        ("params.integer * d", Some(Type::Decimal)),
        ("day >= params.date AND job.x", Some(Type::Boolean)),
        ("job.x", None),
        ("job.x + 1 > day", Some(Type::Boolean)),
        ("job.x + '1.5'", None),
        ("job.x IN (1, '1.5')", Some(Type::Boolean)),
        ("coalesce(job.x, 1)", None),
        ("CASE job.x WHEN 1 THEN 'a' END", Some(Type::Text)),
        ("lower(job.x || 'a')", Some(Type::Text)),
        ("job.x || raw", None),
        ("1 / job.x::integer", Some(Type::Integer)),
        ("job.x + job.y * INTERVAL '1 day'", None),
        ("to_char(job.x, job.y)", Some(Type::Text)),
        ("t ~ params.text", Some(Type::Boolean)),
    ] {
        assert_eq!(check(text).expect(text).ty(), ty, "{text}");
    }
    for text in ["params.text + 1", "job.x + t", "coalesce(job.x, i, t)", "job.x ~ '('"] {
        assert_eq!(check(text).expect_err(text).class(), "config");
    }
    assert_eq!(check("job.x").unwrap().eval(&fixed_row()).unwrap_err().class(), "config");
    assert_eq!(check("NULL").unwrap().ty(), None);
}

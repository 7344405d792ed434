//! The expressions in `#{...}` that have a counterpart.

use super::placeholders::braced;
use super::text::{Piece, Text};
use crate::translator::Translator;

const MAPS: [(&str, &str); 6] = [
    ("jobParameters", "params"),
    ("stepExecution.jobParameters", "params"),
    ("jobExecutionContext", "job"),
    ("stepExecutionContext", "step"),
    ("stepExecution.jobExecution.executionContext", "job"),
    ("stepExecution.executionContext", "step"),
];

/// `text` with its expressions as variables, or each one that is not supported.
pub(super) fn bind(text: Text, translator: &Translator<'_>) -> Result<Text, Vec<String>> {
    let (mut bound, mut unsupported) = (Text::default(), Vec::new());
    for piece in text.0 {
        let Piece::Literal(literal) = piece else {
            bound.push(piece);
            continue;
        };
        let mut rest = literal.as_str();
        while let Some((before, inner, after)) = braced(rest, "#{") {
            bound.append(before.into());
            match evaluate(inner.trim(), translator) {
                Some(value) => bound.append(value),
                None => unsupported.push(format!(
                    "the expression `#{{{}}}` is not supported",
                    without_literals(inner)
                )),
            }
            rest = after;
        }
        unsupported.extend(rest.contains("#{").then(|| "a `#{` is not closed".to_owned()));
        bound.append(rest.into());
    }
    if unsupported.is_empty() { Ok(bound) } else { Err(unsupported) }
}

fn evaluate(expression: &str, translator: &Translator<'_>) -> Option<Text> {
    // Text is joined by `+`, and numbers would be added.
    let terms = terms(expression);
    if terms.len() > 1 {
        let mut joined = terms.iter().any(|term| unquoted(term).is_some()).then(Text::default)?;
        return terms
            .iter()
            .try_for_each(|term| evaluate(term, translator).map(|it| joined.append(it)))
            .map(|()| joined);
    }
    if let Some(text) = unquoted(expression) {
        return Some(text.as_str().into());
    }
    if expression.parse::<i64>().is_ok() || ["true", "false"].contains(&expression) {
        return Some(expression.into());
    }
    match expression {
        "stepName" | "stepExecution.stepName" => {
            return Some(translator.step_name.borrow().clone());
        }
        "jobName"
        | "stepExecution.jobExecution.jobInstance.jobName"
        | "jobExecution.jobInstance.jobName" => {
            return Some(translator.job.as_str().into());
        }
        _ => {}
    }
    let (map, key) = expression.strip_suffix(']')?.split_once('[')?;
    let key = unquoted(key.trim()).unwrap_or(key.trim().to_owned());
    let is_name = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    match map.trim() {
        _ if !is_name => None,
        "systemEnvironment" => Some(Text(vec![Piece::Env(key)])),
        "systemProperties" | "environment" => translator.fill(&format!("${{{key}}}")).ok(),
        map if let Some(entries) = translator.context.tables.get(map) => translator
            .context
            .placeholders
            .fill_entry(&key, entries.get(&key)?, translator.is_converting()),
        map => {
            let (_, namespace) = MAPS.iter().find(|(known, _)| *known == map)?;
            Some(Text(vec![Piece::Late(format!("{namespace}.{key}"))]))
        }
    }
}

/// What stands between the `+` that are outside quotes.
fn terms(expression: &str) -> Vec<&str> {
    let mut quote = None;
    let is_plus = |c: char| {
        quote =
            if quote == Some(c) { None } else { quote.or(Some(c).filter(|c| "'\"".contains(*c))) };
        c == '+' && quote.is_none()
    };
    expression.split(is_plus).map(str::trim).collect()
}

fn unquoted(text: &str) -> Option<String> {
    ["'", "\""].into_iter().find_map(|quote| {
        let (inner, doubled) = (text.strip_prefix(quote)?.strip_suffix(quote)?, quote.repeat(2));
        (!inner.replace(&doubled, "").contains(quote)).then(|| inner.replace(&doubled, quote))
    })
}

/// An argument or a default may be a password, but a key is none.
fn without_literals(expression: &str) -> String {
    let parts: Vec<_> = expression.split('\'').collect();
    let shown = parts
        .iter()
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 && !parts[at - 1].ends_with('[') { "…" } else { part });
    shown.collect::<Vec<_>>().join("'").chars().take(200).collect()
}

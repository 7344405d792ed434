//! Skipping and retrying. Limits count for each attempt, as Spring's do.

use toml::Value;

use super::exceptions::Classes;
use crate::context::{Bean, Property};
use crate::table::{Item, Table, inline};

pub(super) fn tolerate(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    // Records are known by their place, so nothing is cached by key.
    bean.ignore(&["cacheCapacity", "keyGenerator"]);
    let skip = match bean.get("skipPolicy") {
        Some(policy) => {
            bean.ignore(&["skipLimit", "skippableExceptionClasses"]);
            policy.bean(skip_policy)
        }
        None => limited(bean, "skipLimit", "skippableExceptionClasses"),
    };
    let retry = match bean.get("retryPolicy") {
        Some(policy) => {
            bean.ignore(&["retryLimit", "retryableExceptionClasses"]);
            policy.bean(retry_policy)
        }
        None => limited(bean, "retryLimit", "retryableExceptionClasses"),
    };
    let backoff = bean.get("backOffPolicy").and_then(|policy| policy.bean(backoff));
    let no_rollback = bean.get("noRollbackExceptionClasses").and_then(|list| Classes::read(&list));
    let [is_a_queue, is_transactional] = ["isReaderTransactionalQueue", "processorTransactional"]
        .map(|name| bean.get(name).and_then(|it| it.flag()));
    if is_a_queue == Some(true)
        && table.tables("reader").iter().any(|reader| reader.text("type") != Some("queue"))
    {
        bean.note(
            "its reader is no queue, so a chunk that rolls back is tried \
             again from memory, and is not lost",
        );
    }
    if is_transactional == Some(false) && table.get("processor").is_some() {
        table.set("keep-outputs", true);
    }
    let (skip, retry) = (
        skip?.filter(|(_, classes)| classes.covers_any()),
        retry?.filter(|(_, classes)| classes.covers_any()),
    );
    // Without a limit, Spring builds a step that looks at no list.
    if let Some(classes) =
        no_rollback.filter(|it| it.covers_any() && (skip.is_some() || retry.is_some()))
    {
        bean.note(
            "an error on the no-rollback list that may not be skipped fails the step, \
             also in reading, where Spring drops the record uncounted",
        );
        table.set("no-rollback", classes.listed(true));
    }
    if let Some((limit, classes)) = skip {
        table.set(
            "skip",
            Item::Table(
                classes.add_to(Table::new(bean.spot()).with("limit", limit).with("per", "attempt")),
            ),
        );
    }
    if let Some((attempts, classes)) =
        retry.filter(|(attempts, _)| attempts.as_integer() != Some(1))
    {
        let mut retry = classes.add_to(Table::new(bean.spot()).with("attempts", attempts));
        retry.set_some("backoff", backoff.flatten());
        table.set("retry", Item::Table(retry));
    }
    Some(())
}

/// A limit and its classes, or `None` inside if there is nothing to do.
type Rule = Option<(Value, Classes)>;

fn limited(bean: &Bean<'_>, limit_name: &str, list_name: &str) -> Option<Rule> {
    let (limit, list) = (bean.get(limit_name), bean.get(list_name));
    let classes = list.as_ref().map(Classes::read);
    let limit = limit.map_or(Some(None), |it| {
        Some(Some(it.late_integer()?).filter(|it| it.as_integer().is_none_or(|it| it > 0)))
    });
    match (limit?, classes) {
        (Some(limit), Some(classes)) => Some(Some((limit, classes?))),
        (None, None) => Some(None),
        // A factory bean is not as strict as the namespace.
        _ if bean.stock() != "<step>" => Some(None),
        (Some(_), None) => bean.lacks(list_name),
        (None, Some(_)) => list?.refuse(format!("these classes need a `{limit_name}` above zero")),
    }
}

fn classes_or_all(list: Option<Property<'_>>) -> Option<Classes> {
    list.map_or(Some(Classes::everything()), |list| Classes::read(&list))
}

fn skip_policy(policy: &Bean<'_>) -> Option<Rule> {
    match policy.stock() {
        "NeverSkipItemSkipPolicy" => Some(None),
        "AlwaysSkipItemSkipPolicy" => Some(Some(("100%".into(), Classes::everything()))),
        "LimitCheckingItemSkipPolicy" => {
            let classes = policy
                .get("skippableExceptions")
                .or_else(|| policy.get_or_argument("skippableExceptionMap", 1));
            let limit = policy
                .get_or_argument("skipLimit", 0)
                .map_or(Some(0.into()), |limit| limit.late_integer());
            classes.map_or(Some(None), |classes| Some(Some((limit?, Classes::read(&classes)?))))
        }
        _ => policy.refuse(format!(
            "{} has no counterpart; a job file skips by class and limit, \
             and Rust has the trait `SkipPolicy`",
            policy.subject()
        )),
    }
}

fn retry_policy(policy: &Bean<'_>) -> Option<Rule> {
    match policy.stock() {
        "NeverRetryPolicy" => Some(None),
        "SimpleRetryPolicy" | "MaxAttemptsRetryPolicy" => {
            let classes = classes_or_all(policy.get_or_argument("retryableExceptions", 1));
            // An error here has one class, and no chain of causes.
            policy.get_or_argument("traverseCauses", 2);
            Some(Some((
                policy
                    .get_or_argument("maxAttempts", 0)
                    .map_or(Some(3.into()), |it| it.late_integer())?,
                classes?,
            )))
        }
        _ => policy.refuse(format!(
            "{} has no counterpart; a job file retries by class and count, \
             and Rust has the trait `RetryPolicy`",
            policy.subject()
        )),
    }
}

fn backoff(policy: &Bean<'_>) -> Option<Option<Value>> {
    let time = |name, usual: i64| {
        Some(Value::from(format!("{}ms", policy.get(name).map_or(Some(usual), |it| it.integer())?)))
    };
    match policy.stock() {
        "NoBackOffPolicy" => Some(None),
        "FixedBackOffPolicy" => time("backOffPeriod", 1000).map(Some),
        "ExponentialBackOffPolicy" | "ExponentialRandomBackOffPolicy" => {
            let factor = policy.get("multiplier").and_then(|it| it.template()).map(Value::from);
            Some(Some(inline([
                ("initial", time("initialInterval", 100)),
                ("max", time("maxInterval", 30_000)),
                ("factor", factor),
            ])))
        }
        _ => policy.refuse(format!(
            "{} has no counterpart; a job file has a fixed or a growing `backoff`",
            policy.subject()
        )),
    }
}

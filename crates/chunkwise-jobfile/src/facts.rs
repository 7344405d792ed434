//! What a listener or a decider is told. Its expressions see these as columns, and its SQL as `:NAME`.

use chunkwise_core::{
    BatchStatus, Column, Counters, Error, ExitStatus, Reject, Result, Schema, Scope, StepExecution,
    Type, Value,
};
use chunkwise_files::Encoding;
use chunkwise_row::Expr;
use chunkwise_sql::Sql;

use crate::binder::Binder;
use crate::document::{Node, Place, quoted, typography};
use crate::suggest;
use crate::template::Language;

#[derive(Clone, Default)]
pub(crate) struct Facts(Vec<(&'static str, Type, Value)>);

impl Facts {
    pub fn of(scope: &Scope) -> Self {
        Self::default()
            .text("job_name", scope.job_name())
            .text("step_name", Some(scope.step_name()).filter(|name| !name.is_empty()))
            .with("execution", Type::Integer, scope.execution_id().into())
    }

    pub fn outcome(self, status: BatchStatus, exit: &ExitStatus) -> Self {
        self.text("status", status.name())
            .text("exit_code", exit.code.as_str())
            .text("exit_message", exit.description.replace('\0', "\\0"))
    }

    pub fn counters(self, counters: Counters) -> Self {
        self.count("read", counters.read)
            .count("written", counters.written)
            .count("filtered", counters.filtered)
            .count("skips", counters.skips())
            .count("read_skips", counters.read_skips)
            .count("process_skips", counters.process_skips)
            .count("write_skips", counters.write_skips)
            .count("commits", counters.commits)
            .count("rollbacks", counters.rollbacks)
            .count("retries", counters.retries)
    }

    pub fn ended(self, step: &StepExecution) -> Self {
        self.outcome(step.status, &step.exit).counters(step.totals())
    }

    /// The facts of [`ended`](Facts::ended), all NULL.
    pub fn before_any_step(mut self) -> Self {
        let blank = Self::default().outcome(BatchStatus::Completed, &ExitStatus::new(""));
        let blank = blank.counters(Counters::default()).0.into_iter();
        self.0.extend(blank.map(|(name, ty, _)| (name, ty, Value::Null)));
        self
    }

    pub fn error(self, error: &Error) -> Self {
        self.text("class", error.class()).text("message", error.to_string().replace('\0', "\\0"))
    }

    pub fn reject(self, reject: &Reject) -> Self {
        let raw =
            reject.text().map(|raw| Encoding::of_reject(reject).lossy(raw).replace('\0', "\\0"));
        self.text("class", reject.class.as_str())
            .text("message", reject.message.as_str())
            .text("phase", reject.phase.to_string())
            .text("source", reject.source.as_deref())
            .with("line", Type::Integer, reject.line.map(|line| line as i64).into())
            .text("raw", raw)
    }

    pub fn count(self, name: &'static str, count: u64) -> Self {
        self.with(name, Type::Integer, Value::Integer(count as i64))
    }

    fn text(self, name: &'static str, text: impl Into<Value>) -> Self {
        self.with(name, Type::Text, text.into())
    }

    fn with(mut self, name: &'static str, ty: Type, value: Value) -> Self {
        self.0.push((name, ty, value));
        self
    }

    pub fn values(&self) -> Vec<(&'static str, Value)> {
        self.0.iter().map(|(name, _, value)| (*name, value.clone())).collect()
    }

    /// It is compiled each time, since the contexts change while a step runs.
    pub fn evaluate(&self, expression: &Expr, scope: &Scope) -> Result<Value> {
        let row: Vec<_> = self.0.iter().map(|(_, _, value)| value.clone()).collect();
        expression.compile(&self.schema()?, scope)?.eval(&row)
    }

    /// As [`evaluate`](Facts::evaluate), for a value that will be stored or shown.
    pub fn disclose(&self, expression: &Expr, scope: &Scope) -> Result<Value> {
        let (value, variables) = (self.evaluate(expression, scope)?, expression.variables());
        let used = variables.iter().filter(|(namespace, _)| namespace == "params");
        scope
            .parameters()
            .refuse_to_store(&value, used.map(|(_, name)| name.as_str()))
            .map(|()| value)
    }

    pub fn hold(&self, condition: &Expr, scope: &Scope) -> Result<bool> {
        Ok(self.evaluate(condition, scope)?.get::<Option<bool>>()? == Some(true))
    }

    /// Reports what keeps the expression from giving a value, of the `wanted` type if one is.
    pub fn check(
        &self,
        (expression, place): &(Expr, Place),
        wanted: Option<Type>,
        binder: &mut Binder<'_>,
    ) {
        let compiled = self.schema().and_then(|schema| expression.compile(&schema, binder));
        let found = binder.accept(place, compiled).and_then(|compiled| compiled.ty());
        if let Some((found, wanted)) = found.zip(wanted).filter(|(found, wanted)| found != wanted) {
            let message = format!("{expression:?} must be of type {wanted}, and is {found}");
            binder.report(place, Error::config(message));
        }
    }

    /// Reads SQL that may bind these facts, besides parameters and context values.
    pub fn read_sql(&self, node: Node<'_>) -> Option<Sql> {
        let sql = node.accept(Sql::parse(&Language::Sql.read(node)?))?;
        let names = self.0.iter().map(|(name, ..)| *name);
        for name in sql.placeholders() {
            if name.contains('.') || self.0.is_empty() {
                Language::Sql.check_variable(node, &name);
            } else if names.clone().all(|known| known != name) {
                let error = Error::config(format!("{} is not known here", quoted(&name)));
                node.refuse::<()>(error.with_hint(suggest::hint(&name, "facts", names.clone())));
            }
        }
        Some(sql)
    }

    /// The facts that `other` has too.
    pub fn shared_with(mut self, other: &Self) -> Self {
        self.0.retain(|(name, ..)| other.0.iter().any(|(known, ..)| known == name));
        self
    }

    fn schema(&self) -> Result<Schema> {
        Schema::new(self.0.iter().map(|(name, ty, _)| Column::new(*name, *ty)))
    }
}

/// Reads an expression, and keeps its place for the check of its types.
pub(crate) fn expression(node: Node<'_>) -> Option<(Expr, Place)> {
    let text = Language::Expression.read(node)?;
    let expression = node.accept(
        Expr::parse(&text)
            .map_err(|error| typography(&text).into_iter().fold(error, Error::with_hint)),
    )?;
    // SQL takes text in curly quotes for a column's name.
    if expression
        .columns()
        .iter()
        .any(|name| name.starts_with(['‘', '’', '“', '„']) && !text.contains(&format!("\"{name}")))
    {
        return node.refuse(
            Error::config("this text is in curly quotes").with_hint("write straight ones"),
        );
    }
    for (namespace, name) in expression.variables() {
        Language::Expression.check_variable(node, &format!("{namespace}.{name}"));
    }
    Some((expression.at(node.place()), node.place()))
}

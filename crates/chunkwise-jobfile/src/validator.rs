//! `validate`: a condition that the parameters of a launch must meet.

use chunkwise_core::{Error, JobParameters, Result, Scope, Type};
use chunkwise_row::Expr;

use crate::Problem;
use crate::binder::{Binder, Stage};
use crate::document::{Node, Place, Table};
use crate::facts::{Facts, expression};
use crate::late::{Late, with};
use crate::parameters::Parameters;
use crate::template::Namespace;

pub(crate) struct Validator {
    condition: (Expr, Place),
    message: Option<Late<String>>,
    /// The parameter in whose declaration it stands.
    parameter: Option<String>,
}

impl Validator {
    /// Reads a job's `validators`.
    pub fn read_all(node: Node<'_>) -> Option<Vec<Self>> {
        node.any_number(|node| node.table("a validator", |table| Self::read(table, None)))
    }

    /// Reads the `validate` and the `message` of `table`.
    pub fn read(table: &mut Table<'_>, parameter: Option<&str>) -> Option<Self> {
        let condition = table.required("validate", condition);
        let message = table.optional("message", |node| Late::read_from(node, &[Namespace::Params]));
        Some(Self { condition: condition?, message, parameter: parameter.map(str::to_owned) })
    }

    /// No value is looked at, since the error could quote a secret one.
    pub fn check_types(&self, job: Node<'_>, declared: &Parameters) {
        let nothing = Scope::default();
        let mut binder = Binder::new(Stage::Load, &nothing, Some(declared));
        Facts::default().check(&self.condition, Some(Type::Boolean), &mut binder);
        job.reading.problems.borrow_mut().extend(binder.problems);
    }

    /// Why it refuses `parameters`, if it does and they hold all that it looks at.
    pub fn problem(&self, parameters: &JobParameters) -> Option<Problem> {
        let (condition, place) = &self.condition;
        let is_known =
            condition.variables().iter().all(|(_, name)| parameters.value(name).is_some());
        let refusal = is_known.then(|| self.validate(parameters))?.err()?;
        Some(Problem::new(place, refusal).hiding_secrets(parameters))
    }

    pub fn validate(&self, parameters: &JobParameters) -> Result<()> {
        let (scope, (condition, place)) = (Scope::new(parameters.clone()), &self.condition);
        let refusal = match Facts::default().hold(condition, &scope) {
            Ok(true) => return Ok(()),
            // The error may quote any part of a secret, in any form.
            Err(error) if !self.uses_a_secret(parameters) => error,
            Err(_) => Error::config(format!("{condition:?} cannot be evaluated")),
            Ok(false) => {
                let message = Binder::for_use(&scope, |binder| binder.optional(&self.message));
                let message = message.ok().flatten();
                Error::config(message.unwrap_or_else(|| format!("{condition:?} is not true")))
            }
        };
        let subject = self.parameter.as_ref().map(|name| format!("parameter `{name}`"));
        Err(with(refusal, subject, Error::about).at(place))
    }

    fn uses_a_secret(&self, parameters: &JobParameters) -> bool {
        let used = self.condition.0.variables();
        parameters
            .iter()
            .any(|(name, given)| given.secret && used.iter().any(|(_, used)| used == name))
    }
}

fn condition(node: Node<'_>) -> Option<(Expr, Place)> {
    let condition = expression(node)?;
    let is_context =
        |namespace: &str| [Namespace::Job, Namespace::Step].iter().any(|n| n.name() == namespace);
    if !condition.0.columns().is_empty()
        || condition.0.variables().iter().any(|(namespace, _)| is_context(namespace))
    {
        let error = Error::config("a validator sees only parameters");
        return node.refuse(error.with_hint("write each as `params.NAME`"));
    }
    Some(condition)
}

//! `decider`: a step that does no work, and only gives the exit code that picks a way.

use chunkwise_core::{Error, Result, Scope, StepExecution, Value};
use chunkwise_row::Expr;
use chunkwise_sql::Sql;

use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, Table};
use crate::facts::{Facts, expression};
use crate::late::{Name, Setting};
use crate::registered::{Decide, Registered};

/// The keys that say what a built-in decider asks.
pub(crate) const QUESTIONS: [&str; 3] = ["expression", "sql", "connection"];

pub(super) struct DeciderPlan {
    place: Place,
    question: Question,
}

enum Question {
    Expression((Expr, Place)),
    Sql { connection: Connection, query: Sql },
    Registered(Registered<Decide>),
}

impl DeciderPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        let question = node.table("a decider", Question::read)?;
        Some(Self { place: node.place(), question })
    }

    pub fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        match &self.question {
            Question::Expression(code) => facts(&Scope::default(), None).check(code, None, binder),
            Question::Sql { connection, query } => {
                connection.try_out(std::slice::from_ref(query), &self.place, binder, connections)
            }
            Question::Registered(own) => own.check(binder, connections),
        }
    }

    pub fn decide(
        &self,
        scope: &Scope,
        last: Option<&StepExecution>,
        connections: &Connections,
    ) -> Result<String> {
        let facts = facts(scope, last);
        let answer = match &self.question {
            Question::Expression((code, _)) => facts.disclose(code, scope),
            Question::Registered(own) => {
                (own.build)(&own.recipe(connections), scope, last).map(Value::from)
            }
            Question::Sql { connection, query } => {
                let database =
                    Binder::for_use(scope, |binder| connection.bind(binder, connections))?;
                database.tasklet(vec![query.clone()]).ask(scope, &facts.values())
            }
        };
        answer.and_then(exit_code).map_err(|error| error.at(&self.place))
    }
}

impl Question {
    fn read(table: &mut Table<'_>) -> Option<Self> {
        if table.node.entry("type").is_some() {
            return table.node.reading.components.deciders.read(table).map(Self::Registered);
        }
        match QUESTIONS.map(|key| table.get(key)) {
            [Some(code), None, None] => expression(code).map(Self::Expression),
            [Some(_), Some(other), _] | [Some(_), _, Some(other)] => other.refuse(Error::config(
                "a decider has an `expression`, or a `connection` and `sql`, not both",
            )),
            [None, None, None] => table.needs_one_of(&["expression", "sql"]),
            [None, ..] => {
                let connection = table.required("connection", Connection::read);
                let query =
                    table.required("sql", |node| facts(&Scope::default(), None).read_sql(node));
                Some(Self::Sql { connection: connection?, query: query? })
            }
        }
    }
}

fn facts(scope: &Scope, last: Option<&StepExecution>) -> Facts {
    match last {
        Some(step) => Facts::of(scope).ended(step),
        None => Facts::of(scope).before_any_step(),
    }
}

fn exit_code(answer: Value) -> Result<String> {
    if answer.is_null() {
        let error = Error::config("it gave NULL, which is no exit code");
        return Err(error.with_hint("give that case a value, as with `coalesce` or `ELSE`"));
    }
    let unfit = || Error::config(format!("an exit code must be {}", Name::EXPECTED));
    Name::from_text(&answer.to_string()).map(|code| code.0).ok_or_else(unfit)
}

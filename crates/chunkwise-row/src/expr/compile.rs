//! The walk over a tree that resolves its names, checks its types and builds its code.

use std::cmp::Ordering;

use chunkwise_core::{Error, Result, Schema, Type};

use super::code::Code;
use super::syntax::{Node, Predicate};
use super::typed::Typed;
use super::{Variable, Variables, compare, conditional, functions};
use crate::names;

/// Compiles `root`, to the type `wanted` if one is. Fails with every problem, each once.
pub(super) fn compile(
    root: &Node,
    schema: &Schema,
    variables: &dyn Variables,
    wanted: Option<Type>,
) -> Result<Typed, Vec<Error>> {
    let mut compiler = Compiler { schema, variables, problems: Vec::new() };
    let mut typed = compiler.node(root);
    if let Some(ty) = wanted {
        typed = compiler.recover(typed.coerce(ty).map(|code| Typed::new(ty, code)));
    }
    if let Code::Failed(error) = &typed.code {
        compiler.problems.push(error.clone());
    }
    if compiler.problems.is_empty() { Ok(typed) } else { Err(compiler.problems) }
}

/// More would help nobody, and each costs a search for the nearest name.
const MAX_PROBLEMS: usize = 100;

struct Compiler<'a> {
    schema: &'a Schema,
    variables: &'a dyn Variables,
    problems: Vec<Error>,
}

impl Compiler<'_> {
    fn node(&mut self, node: &Node) -> Typed {
        if self.problems.len() >= MAX_PROBLEMS {
            return Typed::pending(None);
        }
        let typed = self.try_node(node);
        self.recover(typed)
    }

    fn nodes(&mut self, nodes: &[Node]) -> Vec<Typed> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    /// Notes a problem, and goes on with a value that causes no further one.
    fn recover(&mut self, typed: Result<Typed>) -> Typed {
        typed.unwrap_or_else(|problem| {
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
            Typed::pending(None)
        })
    }

    fn try_node(&mut self, node: &Node) -> Result<Typed> {
        match node {
            Node::Constant(value) => Ok(Typed::constant(value.clone())),
            Node::Literal(text) => Ok(Typed::literal(text)),
            Node::Column(name) => {
                let index = names::find_column(self.schema, name)?;
                Ok(Typed::new(self.schema.columns()[index].ty, Code::Column(index)))
            }
            Node::Variable { namespace, name } => match self.variables.get(namespace, name) {
                Some(Variable::Value(value)) => Ok(Typed::constant(value)),
                Some(Variable::Unknown(ty)) => Ok(Typed::pending(ty)),
                None => Err(Error::config(format!("there is no variable `{namespace}.{name}`"))),
            },
            Node::Cast(operand, target) => target.cast(self.node(operand)),
            Node::Call(name, arguments) => functions::call(name, self.nodes(arguments)),
            Node::Predicate(kind, operands) => {
                Ok(Typed::new(Type::Boolean, predicate(*kind, self.nodes(operands))?))
            }
            Node::Case { subject, tests, results } => {
                let subject = subject.as_ref().map(|subject| self.node(subject));
                conditional::case(subject, self.nodes(tests), self.nodes(results))
            }
            Node::Shift { moment, interval, times } => {
                interval.add_to(self.node(moment), self.node(times))
            }
            Node::Interval { .. } => Err(Error::config(
                "an interval can only be added to a date or time, or subtracted from one",
            )),
        }
    }
}

fn predicate(kind: Predicate, operands: Vec<Typed>) -> Result<Code> {
    match kind {
        Predicate::And => conditional::junction(operands, false),
        Predicate::Or => conditional::junction(operands, true),
        Predicate::Not => conditional::not(operands),
        Predicate::Is(truth) => conditional::is(operands, truth),
        Predicate::IsNull => Ok(conditional::is_null(operands)),
        Predicate::IsDistinct => compare::is_distinct(operands),
        Predicate::Between => compare::between(operands),
        Predicate::In => compare::is_in(operands),
        Predicate::Equal => compare::comparison(operands, Ordering::is_eq),
        Predicate::Unequal => compare::comparison(operands, Ordering::is_ne),
        Predicate::Less => compare::comparison(operands, Ordering::is_lt),
        Predicate::AtMost => compare::comparison(operands, Ordering::is_le),
        Predicate::Greater => compare::comparison(operands, Ordering::is_gt),
        Predicate::AtLeast => compare::comparison(operands, Ordering::is_ge),
    }
}

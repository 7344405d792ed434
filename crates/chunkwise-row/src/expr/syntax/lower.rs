//! From sqlparser's tree to ours. Whatever ours has no place for is refused here.

use chunkwise_core::{Error, Result, Value};
use sqlparser::ast::{
    self, BinaryOperator, CastKind, DataType, Expr, FunctionArg, FunctionArgExpr,
    FunctionArguments, Ident, InTarget, TrimWhereField, UnaryOperator,
};

use super::{MAX_DEPTH, Node, Predicate, too_deep, unsupported};
use crate::expr::cast::Target;
use crate::expr::functions::Interval;

/// What differs from run to run, written with no parentheses.
const CLOCKS: &[&str] =
    &["current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"];

/// What differs from run to run, written as a call.
const VOLATILE: &[&str] = &[
    "now",
    "random",
    "clock_timestamp",
    "statement_timestamp",
    "transaction_timestamp",
    "gen_random_uuid",
];

const AGGREGATES: &[&str] =
    &["count", "sum", "avg", "min", "max", "string_agg", "array_agg", "bool_and", "bool_or"];

pub(super) fn lower(expr: &Expr) -> Result<Node> {
    Level(0).lower(expr)
}

/// How many operations and parentheses enclose a node.
#[derive(Clone, Copy)]
struct Level(usize);

impl Level {
    fn lower(self, expr: &Expr) -> Result<Node> {
        if self.0 > MAX_DEPTH {
            return Err(too_deep());
        }
        let inner = Level(self.0 + 1);
        match expr {
            Expr::Nested(expr) => inner.lower(expr),
            Expr::Value(value) => literal(&value.value),
            Expr::Identifier(name) => column(name),
            Expr::CompoundIdentifier(parts) => variable(parts),
            Expr::TypedString(typed) => cast(literal(&typed.value.value)?, &typed.data_type),
            Expr::Interval(interval) => inner.interval(interval),
            Expr::Cast {
                kind: CastKind::Cast | CastKind::DoubleColon,
                expr,
                data_type,
                format: None,
            } => cast(inner.lower(expr)?, data_type),
            Expr::UnaryOp { op, expr } => inner.unary(*op, expr),
            Expr::BinaryOp { left, op, right } => inner.binary(left, op, right),
            Expr::Function(function) => inner.function(function),
            Expr::Case { operand, conditions, else_result, .. } => {
                let subject = operand.as_ref().map(|subject| inner.lower(subject)).transpose()?;
                let tests = inner.all(conditions.iter().map(|arm| &arm.condition))?;
                let mut results = inner.all(conditions.iter().map(|arm| &arm.result))?;
                let otherwise = else_result.as_ref().map(|result| inner.lower(result));
                results.push(otherwise.unwrap_or(Ok(Node::Constant(Value::Null)))?);
                Ok(Node::Case { subject: subject.map(Box::new), tests, results })
            }
            _ => inner.keyword_form(expr),
        }
    }

    /// The predicates and functions that are written with keywords.
    fn keyword_form(self, expr: &Expr) -> Result<Node> {
        let predicate = |kind, operands: &[&Expr]| self.predicate(kind, operands.iter().copied());
        match expr {
            Expr::IsNull(a) => predicate(Predicate::IsNull, &[a]),
            Expr::IsNotNull(a) => predicate(Predicate::IsNull, &[a]).map(not),
            Expr::IsTrue(a) => predicate(Predicate::Is(Some(true)), &[a]),
            Expr::IsNotTrue(a) => predicate(Predicate::Is(Some(true)), &[a]).map(not),
            Expr::IsFalse(a) => predicate(Predicate::Is(Some(false)), &[a]),
            Expr::IsNotFalse(a) => predicate(Predicate::Is(Some(false)), &[a]).map(not),
            Expr::IsUnknown(a) => predicate(Predicate::Is(None), &[a]),
            Expr::IsNotUnknown(a) => predicate(Predicate::Is(None), &[a]).map(not),
            Expr::IsDistinctFrom(a, b) => predicate(Predicate::IsDistinct, &[a, b]),
            Expr::IsNotDistinctFrom(a, b) => predicate(Predicate::IsDistinct, &[a, b]).map(not),
            Expr::Between { expr, negated, low, high } => {
                Ok(not_if(*negated, predicate(Predicate::Between, &[expr, low, high])?))
            }
            Expr::In { expr, target: InTarget::List(list), negated, global: false } => {
                let operands = [&**expr].into_iter().chain(list);
                Ok(not_if(*negated, self.predicate(Predicate::In, operands)?))
            }
            Expr::Like { negated, any: false, expr: text, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let name = if matches!(expr, Expr::Like { .. }) { "LIKE" } else { "ILIKE" };
                let operands = [&**text, pattern].into_iter().chain(escape_char.as_deref());
                Ok(not_if(*negated, self.call(name, operands)?))
            }
            Expr::AtTimeZone { timestamp, time_zone } => {
                self.call("timezone", [&**time_zone, timestamp])
            }
            Expr::Extract { field, expr, .. } => {
                let field = Node::Literal(field.to_string().trim_matches(['\'', '"']).to_owned());
                Ok(Node::Call("extract".into(), vec![field, self.lower(expr)?]))
            }
            Expr::Position { expr, r#in } => self.call("strpos", [&**r#in, expr]),
            Expr::Substring { expr, substring_from, substring_for, shorthand, .. } => {
                let given = [Some(expr), substring_from.as_ref(), substring_for.as_ref()];
                let mut operands = self.all(given.into_iter().flatten().map(|expr| &**expr))?;
                if substring_from.is_none() && substring_for.is_some() {
                    operands.insert(1, Node::Constant(1.into()));
                }
                Ok(Node::Call(if *shorthand { "substr" } else { "substring" }.into(), operands))
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "btrim",
                };
                let characters = trim_characters.iter().flatten().chain(trim_what.as_deref());
                self.call(name, [&**expr].into_iter().chain(characters))
            }
            Expr::AnyOp { .. } | Expr::AllOp { .. } => {
                Err(unsupported("ANY or ALL").with_hint("use IN"))
            }
            Expr::SimilarTo { .. } | Expr::RLike { .. } => {
                Err(unsupported("this kind of pattern").with_hint("use LIKE or `~`"))
            }
            Expr::Collate { .. } => {
                Err(unsupported("COLLATE").with_hint("text always compares by code point"))
            }
            Expr::Tuple(_) => Err(unsupported("a row of values")),
            _ => Err(unsupported("this syntax")),
        }
    }

    fn all<'a>(self, operands: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Node>> {
        operands.into_iter().map(|operand| self.lower(operand)).collect()
    }

    fn call<'a>(self, name: &str, operands: impl IntoIterator<Item = &'a Expr>) -> Result<Node> {
        Ok(Node::Call(name.to_owned(), self.all(operands)?))
    }

    fn predicate<'a>(
        self,
        kind: Predicate,
        operands: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Node> {
        Ok(Node::Predicate(kind, self.all(operands)?))
    }

    fn unary(self, op: UnaryOperator, operand: &Expr) -> Result<Node> {
        match (op, operand) {
            (UnaryOperator::Not, _) => self.lower(operand).map(not),
            (UnaryOperator::Plus, _) => self.call("+", [operand]),
            // The least integer has no positive twin.
            (
                UnaryOperator::Minus,
                Expr::Value(ast::ValueWithSpan {
                    value: ast::Value::Number(digits, false), ..
                }),
            ) => number(&format!("-{digits}")),
            (UnaryOperator::Minus, _) => Ok(match self.lower(operand)? {
                Node::Interval { interval, times } => {
                    Node::Interval { interval, times: Box::new(minus(*times)) }
                }
                other => minus(other),
            }),
            _ => Err(unsupported(format_args!("the operator `{op}`"))),
        }
    }

    fn binary(self, left: &Expr, op: &BinaryOperator, right: &Expr) -> Result<Node> {
        use BinaryOperator as Op;
        let operands = [left, right];
        if let Some(kind) = comparison(op) {
            if matches!(left, Expr::BinaryOp { op, .. } if comparison(op).is_some()) {
                return Err(Error::config("comparisons cannot be chained")
                    .with_hint("join them with AND, or use BETWEEN"));
            }
            return self.predicate(kind, operands);
        }
        match op {
            Op::And => self.predicate(Predicate::And, operands),
            Op::Or => self.predicate(Predicate::Or, operands),
            Op::Plus | Op::Minus | Op::Multiply => {
                Ok(arithmetic(self.lower(left)?, op, self.lower(right)?))
            }
            Op::Divide
            | Op::Modulo
            | Op::PGExp
            | Op::StringConcat
            | Op::PGRegexMatch
            | Op::PGRegexIMatch => self.call(&op.to_string(), operands),
            Op::PGRegexNotMatch => self.call("~", operands).map(not),
            Op::PGRegexNotIMatch => self.call("~*", operands).map(not),
            _ => Err(unsupported(format_args!("the operator `{op}`"))),
        }
    }

    fn function(self, function: &ast::Function) -> Result<Node> {
        let name = function.name.to_string().to_lowercase();
        if CLOCKS.contains(&name.as_str()) || VOLATILE.contains(&name.as_str()) {
            return Err(volatile(&name));
        }
        if AGGREGATES.contains(&name.as_str()) || function.over.is_some() {
            return Err(unsupported(format_args!("the aggregate or window function `{name}`"))
                .with_hint("an expression sees one row at a time"));
        }
        let clause = || unsupported(format_args!("this way to call `{name}`"));
        let ast::Function {
            name: _,
            uses_odbc_syntax: false,
            parameters: FunctionArguments::None,
            args: FunctionArguments::List(list),
            within_group,
            filter: None,
            null_treatment: None,
            over: None,
        } = function
        else {
            return Err(clause());
        };
        if !within_group.is_empty()
            || !list.clauses.is_empty()
            || list.duplicate_treatment.is_some()
        {
            return Err(clause());
        }
        let arguments = list.args.iter().map(|argument| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.lower(expr),
            _ => Err(clause()),
        });
        let arguments = arguments.collect::<Result<_>>()?;
        Ok(Node::Call(name, arguments))
    }

    fn interval(self, interval: &ast::Interval) -> Result<Node> {
        let refused = || {
            unsupported("this form of INTERVAL").with_hint("write it as INTERVAL '2 days 3 hours'")
        };
        let ast::Interval {
            value,
            leading_field,
            leading_precision: None,
            last_field: None,
            fractional_seconds_precision: None,
        } = interval
        else {
            return Err(refused());
        };
        match (self.lower(value)?, leading_field) {
            (Node::Literal(text), None) => one_interval(&text),
            (Node::Literal(count), Some(unit)) if count.parse::<i64>().is_ok() => {
                one_interval(&format!("{count} {unit}"))
            }
            _ => Err(refused()),
        }
    }
}

fn comparison(op: &BinaryOperator) -> Option<Predicate> {
    Some(match op {
        BinaryOperator::Eq => Predicate::Equal,
        BinaryOperator::NotEq => Predicate::Unequal,
        BinaryOperator::Lt => Predicate::Less,
        BinaryOperator::LtEq => Predicate::AtMost,
        BinaryOperator::Gt => Predicate::Greater,
        BinaryOperator::GtEq => Predicate::AtLeast,
        _ => return None,
    })
}

/// `+`, `-` or `*`, either side of which may be an interval.
fn arithmetic(left: Node, op: &BinaryOperator, right: Node) -> Node {
    use BinaryOperator::{Minus, Multiply, Plus};
    match (left, op, right) {
        (moment, Plus, Node::Interval { interval, times })
        | (Node::Interval { interval, times }, Plus, moment) => {
            Node::Shift { moment: Box::new(moment), interval, times }
        }
        (moment, Minus, Node::Interval { interval, times }) => {
            Node::Shift { moment: Box::new(moment), interval, times: Box::new(minus(*times)) }
        }
        (factor, Multiply, Node::Interval { interval, times })
        | (Node::Interval { interval, times }, Multiply, factor) => {
            let times = Box::new(Node::Call("*".into(), vec![*times, factor]));
            Node::Interval { interval, times }
        }
        (left, _, right) => Node::Call(op.to_string(), vec![left, right]),
    }
}

fn minus(operand: Node) -> Node {
    Node::Call("-".into(), vec![operand])
}

fn not(operand: Node) -> Node {
    Node::Predicate(Predicate::Not, vec![operand])
}

fn not_if(negated: bool, operand: Node) -> Node {
    if negated { not(operand) } else { operand }
}

fn one_interval(text: &str) -> Result<Node> {
    let times = Box::new(Node::Constant(1.into()));
    Ok(Node::Interval { interval: Interval::parse(text)?, times })
}

fn cast(operand: Node, ty: &DataType) -> Result<Node> {
    match (operand, ty.to_string().to_lowercase().as_str()) {
        (Node::Literal(text), "interval") => one_interval(&text),
        (_, "interval") => Err(unsupported("a cast to interval")
            .with_hint("multiply a literal, as in `days * INTERVAL '1 day'`")),
        (operand, name) => Ok(Node::Cast(Box::new(operand), Target::named(name)?)),
    }
}

fn literal(value: &ast::Value) -> Result<Node> {
    match value {
        ast::Value::Null => Ok(Node::Constant(Value::Null)),
        ast::Value::Boolean(truth) => Ok(Node::Constant((*truth).into())),
        ast::Value::Number(digits, false) => number(digits),
        ast::Value::SingleQuotedString(text)
        | ast::Value::EscapedStringLiteral(text)
        | ast::Value::UnicodeStringLiteral(text)
        | ast::Value::DollarQuotedString(ast::DollarQuotedString { value: text, .. }) => {
            Ok(Node::Literal(text.clone()))
        }
        ast::Value::Placeholder(name) => Err(unsupported(format_args!("the placeholder `{name}`"))
            .with_hint("an expression writes `column` and `params.name` with no sign before them")),
        _ => Err(unsupported(format_args!("the literal `{value}`"))),
    }
}

fn number(digits: &str) -> Result<Node> {
    let value = digits.parse().map(Value::Integer).or_else(|_| digits.parse().map(Value::Decimal));
    value.map(Node::Constant).map_err(|error| Error::config(error.message()))
}

fn column(name: &Ident) -> Result<Node> {
    let is_clock = CLOCKS.iter().any(|clock| clock.eq_ignore_ascii_case(&name.value));
    if is_clock && name.quote_style.is_none() {
        return Err(volatile(&name.value));
    }
    Ok(Node::Column(name.value.clone()))
}

fn variable(parts: &[Ident]) -> Result<Node> {
    let path = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
    match path.split_once('.') {
        Some((namespace @ ("params" | "job" | "step"), name)) => {
            Ok(Node::Variable { namespace: namespace.to_owned(), name: name.to_owned() })
        }
        _ => Err(Error::config(format!("`{path}` is neither a column nor a variable")).with_hint(
            format!("variables start with `params.`, `job.` or `step.`; a column is \"{path}\""),
        )),
    }
}

fn volatile(name: &str) -> Error {
    Error::config(format!("`{name}` would give another result after a restart"))
        .with_hint("pass the value as a parameter, and write `params.NAME`")
}

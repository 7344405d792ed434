//! `sum(amount)` and its kin.

use std::fmt;

use chunkwise_core::{Decimal, Error, Result, Schema, Type, Value};

use crate::{Compiled, Expr, Variables};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Function {
    Count,
    Sum,
    Min,
    Max,
    First,
    Last,
}

const FUNCTIONS: [(&str, Function); 6] = [
    ("count", Function::Count),
    ("sum", Function::Sum),
    ("min", Function::Min),
    ("max", Function::Max),
    ("first", Function::First),
    ("last", Function::Last),
];

/// `count(*)`, or `count`, `sum`, `min`, `max`, `first` or `last` of an expression.
///
/// All of them pass over NULL. With no value to go by, a count is 0 and any other is NULL.
#[derive(Clone, Debug)]
pub struct Aggregate {
    function: Function,
    argument: Expr,
}

/// A call that [`parse`](Aggregate::parse) reads back.
impl fmt::Display for Aggregate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = FUNCTIONS.iter().find(|(_, function)| *function == self.function);
        write!(f, "{}({})", known.map_or("", |(name, _)| name), self.argument)
    }
}

impl Aggregate {
    /// Parses one call, such as `sum(price * quantity)`, or fails with a `config` error.
    pub fn parse(text: &str) -> Result<Self> {
        let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        let known = call.and_then(|(name, argument)| {
            let (_, function) =
                FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()))?;
            Some((*function, argument.trim()))
        });
        let hint = "write one call of count, sum, min, max, first or last; a later `set` can compute with it";
        let (function, argument) =
            known.ok_or_else(|| Error::config("this is not an aggregate").with_hint(hint))?;
        let argument = if (function, argument) == (Function::Count, "*") { "1" } else { argument };
        Ok(Self {
            function,
            argument: Expr::parse(argument).map_err(|error| error.with_hint(hint))?,
        })
    }

    /// Whether its value is that of one row.
    #[doc(hidden)]
    pub fn picks_a_value(&self) -> bool {
        !matches!(self.function, Function::Count | Function::Sum)
    }

    /// The expression between its parentheses.
    #[doc(hidden)]
    pub fn argument(&self) -> &Expr {
        &self.argument
    }

    /// Its value for all rows, from its values for consecutive `parts` of them.
    pub(super) fn of_parts(&self, mut parts: impl Iterator<Item = Value>) -> Result<Value> {
        let mut whole = Value::Null;
        parts.try_for_each(|part| self.function.merge(&mut whole, part))?;
        Ok(if whole.is_null() && !self.picks_a_value() { 0.into() } else { whole })
    }

    /// The type of its value for rows of `schema`, unless that depends on an unknown variable.
    pub fn check(&self, schema: &Schema, variables: &dyn Variables) -> Result<Option<Type>> {
        self.compile(schema, variables).map(|fold| fold.ty)
    }

    /// Prepares it for rows of `schema`.
    #[doc(hidden)]
    pub fn compile(&self, schema: &Schema, variables: &dyn Variables) -> Result<Fold> {
        let argument = self.argument.compile(schema, variables)?;
        let ty = match (self.function, argument.ty()) {
            (Function::Count, _) => Some(Type::Integer),
            (Function::Sum, Some(ty))
                if !matches!(ty, Type::Integer | Type::Decimal | Type::Float) =>
            {
                let error = Error::config(format!("{argument:?} is of type {ty}, and has no sum"));
                return Err(error.with_hint("give its column a type, or cast it"));
            }
            (Function::Min | Function::Max, Some(Type::Json)) => {
                return Err(Error::config("json cannot be compared"));
            }
            (_, ty) => ty,
        };
        Ok(Fold { function: self.function, argument, ty })
    }
}

/// An aggregate that is ready for the rows of one schema.
#[derive(Debug)]
#[doc(hidden)]
pub struct Fold {
    function: Function,
    /// What it takes from each row.
    pub argument: Compiled,
    /// The type of its value, if that is known.
    pub ty: Option<Type>,
}

impl Fold {
    /// Its value for no rows.
    pub fn start(&self) -> Value {
        if self.function == Function::Count { 0.into() } else { Value::Null }
    }

    /// As [`start`](Self::start), but with 0 for a sum.
    pub fn zero(&self) -> Value {
        match (self.function, self.ty) {
            (Function::Sum, Some(Type::Decimal)) => Decimal::from(0).into(),
            (Function::Sum, Some(Type::Float)) => 0.0.into(),
            (Function::Sum, _) => 0.into(),
            _ => self.start(),
        }
    }

    /// Takes `row` into the value `so_far`.
    pub fn add(&self, so_far: &mut Value, row: &[Value]) -> Result<()> {
        self.add_value(so_far, self.argument.eval(row)?)
    }

    /// As [`add`](Self::add), with the value of its argument.
    pub fn add_value(&self, so_far: &mut Value, value: Value) -> Result<()> {
        let counts = self.function == Function::Count && !value.is_null();
        self.function.merge(so_far, if counts { 1.into() } else { value })
    }
}

impl Function {
    /// Takes into `so_far` the `value` that it has for some later rows.
    #[inline]
    fn merge(self, so_far: &mut Value, value: Value) -> Result<()> {
        *so_far = match self {
            _ if value.is_null() => return Ok(()),
            _ if so_far.is_null() => value,
            Self::Count | Self::Sum => sum(so_far, &value)?,
            Self::Min if value.order(so_far).is_lt() => value,
            Self::Max if value.order(so_far).is_gt() => value,
            Self::Last => value,
            _ => return Ok(()),
        };
        Ok(())
    }
}

fn sum(a: &Value, b: &Value) -> Result<Value> {
    let overflow =
        || Error::conversion("the sum is out of range").with_hint("cast what is summed to decimal");
    match (a, b) {
        (Value::Integer(a), Value::Integer(b)) => {
            a.checked_add(*b).map(Value::from).ok_or_else(overflow)
        }
        (Value::Float(a), Value::Float(b))
            if (a + b).is_infinite() && a.is_finite() && b.is_finite() =>
        {
            Err(overflow())
        }
        (Value::Float(a), Value::Float(b)) => Ok((a + b).into()),
        (Value::Decimal(a), Value::Decimal(b)) => a.checked_add(b).map(Value::from),
        // A running total whose column has changed its type since the last commit.
        _ => a.get::<Decimal>()?.checked_add(&b.get()?).map(Value::from),
    }
}

//! What an expression compiles to: closures over a row, with constants folded.

use std::borrow::Cow;

use chunkwise_core::{Error, Result, Value};

pub(super) static NULL: Value = Value::Null;

type Closure = Box<dyn Fn(&[Value]) -> Result<Value> + Send + Sync>;

pub(super) enum Code {
    Constant(Value),
    /// A constant that cannot be computed. That matters only if a row can get to it.
    Failed(Error),
    Column(usize),
    Computed(Closure),
}

impl Code {
    /// Stands for a value that does not exist yet.
    pub fn pending() -> Self {
        Self::Computed(Box::new(|_| Err(Error::config("a variable has no value yet"))))
    }

    /// An operation that always evaluates its first operand, and the others as it needs them.
    pub fn lazy(
        operands: Vec<Code>,
        operation: impl Fn(&[Code], &[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        if let Some(Self::Failed(error)) = operands.first() {
            return Self::Failed(error.clone());
        }
        if operands.iter().all(|operand| matches!(operand, Self::Constant(_) | Self::Failed(_))) {
            return operation(&operands, &[]).map_or_else(Self::Failed, Self::Constant);
        }
        Self::Computed(Box::new(move |row| operation(&operands, row)))
    }

    /// An operation that evaluates all its operands.
    pub fn eager(
        mut operands: Vec<Code>,
        operation: impl Fn(&[Code], &[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        match operands.iter().position(|operand| matches!(operand, Self::Failed(_))) {
            Some(failed) => operands.swap_remove(failed),
            None => Self::lazy(operands, operation),
        }
    }

    /// A function of the values of `N` operands.
    pub fn apply<const N: usize>(
        operands: Vec<Code>,
        function: impl Fn([&Value; N]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let are_stored = !operands.iter().any(|operand| matches!(operand, Self::Computed(_)));
        Self::eager(operands, move |operands, row| {
            let mut values = [&NULL; N];
            // This way has nothing to drop.
            if are_stored {
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.stored(row)?;
                }
                return function(values);
            }
            let mut computed = [const { Value::Null }; N];
            for ((operand, slot), value) in operands.iter().zip(&mut computed).zip(&mut values) {
                *value = match operand {
                    Self::Computed(closure) => {
                        *slot = closure(row)?;
                        slot
                    }
                    stored => stored.stored(row)?,
                };
            }
            function(values)
        })
    }

    pub fn constant(&self) -> Option<&Value> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The value, borrowed if it is a constant or a column.
    #[inline]
    pub fn eval<'a>(&'a self, row: &'a [Value]) -> Result<Cow<'a, Value>> {
        match self {
            Self::Computed(closure) => closure(row).map(Cow::Owned),
            stored => stored.stored(row).map(Cow::Borrowed),
        }
    }

    #[inline]
    pub fn value(&self, row: &[Value]) -> Result<Value> {
        match self {
            Self::Computed(closure) => closure(row),
            stored => stored.stored(row).cloned(),
        }
    }

    /// The value of a condition, with `None` for NULL.
    #[inline]
    pub fn truth(&self, row: &[Value]) -> Result<Option<bool>> {
        match *self.eval(row)? {
            Value::Boolean(truth) => Ok(Some(truth)),
            Value::Null => Ok(None),
            _ => Err(wrong_row()),
        }
    }

    #[inline]
    fn stored<'a>(&'a self, row: &'a [Value]) -> Result<&'a Value> {
        match self {
            Self::Constant(value) => Ok(value),
            Self::Column(index) => row.get(*index).ok_or_else(wrong_row),
            Self::Failed(error) => Err(error.clone()),
            Self::Computed(_) => Err(Error::internal("a computed value is not stored")),
        }
    }
}

/// The result of a function whose arguments are not all values of their types.
pub(super) fn null_result(arguments: &[&Value]) -> Result<Value> {
    if arguments.iter().any(|value| value.is_null()) { Ok(Value::Null) } else { Err(wrong_row()) }
}

#[cold]
pub(super) fn wrong_row() -> Error {
    Error::internal("the row does not match its schema")
}

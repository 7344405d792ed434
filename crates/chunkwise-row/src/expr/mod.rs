//! SQL scalar expressions with PostgreSQL's meaning.
//!
//! Text becomes a tree in `syntax`. `compile` gives each node a type and turns it into a closure.

mod cast;
mod code;
mod compare;
mod compile;
mod conditional;
mod functions;
mod syntax;
mod typed;

use std::fmt;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema, Scope, Type, Value};

use self::code::Code;
use self::syntax::Node;
use self::typed::Ty;

/// A parsed SQL expression, not yet bound to any columns.
///
/// ```
/// use chunkwise_core::{Column, Decimal, Schema, Scope, Type, Value};
/// use chunkwise_row::Expr;
///
/// let columns = [Column::new("price", Type::Decimal), Column::new("quantity", Type::Integer)];
/// let schema = Schema::new(columns)?;
/// let total = Expr::parse("price * quantity")?.compile(&schema, &Scope::default())?;
/// let row = [Value::from(Decimal::new(1950, 2)), Value::from(3)];
/// assert_eq!(total.eval(&row)?.to_string(), "58.50");
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Expr {
    root: Arc<Node>,
    text: Arc<str>,
    /// How messages name it.
    label: Arc<str>,
    place: Option<Arc<str>>,
}

impl Expr {
    /// Parses one whole expression, or fails with a `config` error.
    pub fn parse(text: &str) -> Result<Self> {
        let label = label(text);
        let root = syntax::parse(text).map_err(|error| error.about(&label))?;
        Ok(Self {
            root: Arc::new(root),
            text: text.trim().into(),
            label: label.into(),
            place: None,
        })
    }

    /// Names where it is written, such as `job.toml:12`, for the errors of [`Expr::compile`].
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { place: Some(place.to_string().into()), ..self }
    }

    /// The columns that it mentions, each once, in the order written.
    pub fn columns(&self) -> Vec<String> {
        self.root.distinct(|node| match node {
            Node::Column(name) => Some(name.clone()),
            _ => None,
        })
    }

    /// The namespace and name of the variables that it mentions, each once, in the order written.
    pub fn variables(&self) -> Vec<(String, String)> {
        self.root.distinct(|node| match node {
            Node::Variable { namespace, name } => Some((namespace.clone(), name.clone())),
            _ => None,
        })
    }

    /// Checks its names and types, and prepares it for rows of `schema`. Fails with the first
    /// problem, as a `config` error.
    pub fn compile(&self, schema: &Schema, variables: &dyn Variables) -> Result<Compiled> {
        self.check(schema, variables, None).map_err(|mut problems| problems.swap_remove(0))
    }

    /// Compiles to the type `wanted`, if one is. Fails with every problem, of which there is at
    /// least one.
    pub(crate) fn check(
        &self,
        schema: &Schema,
        variables: &dyn Variables,
        wanted: Option<Type>,
    ) -> Result<Compiled, Vec<Error>> {
        let located = |problem: Error| {
            let mut error = Error::config(problem.message()).about(&self.label);
            if let Some(hint) = problem.hint() {
                error = error.with_hint(hint);
            }
            match &self.place {
                Some(place) => error.at(place),
                None => error,
            }
        };
        match compile::compile(&self.root, schema, variables, wanted) {
            Ok(typed) => Ok(Compiled { ty: typed.ty, code: typed.code, label: self.label.clone() }),
            Err(problems) => Err(problems.into_iter().map(located).collect()),
        }
    }
}

/// As it was written.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

fn label(text: &str) -> String {
    let text = text.trim();
    let shown = &text[..text.floor_char_boundary(100)];
    let more = if shown.len() < text.len() { " ..." } else { "" };
    format!("`{}{more}`", shown.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// An expression that is ready for the rows of one schema.
pub struct Compiled {
    ty: Ty,
    code: Code,
    label: Arc<str>,
}

impl Compiled {
    /// The type of its values. A bare NULL has none, nor has an expression whose type depends on a
    /// [`Variable::Unknown`] without one.
    pub fn ty(&self) -> Option<Type> {
        match self.ty {
            Ty::Known(ty) => Some(ty),
            Ty::Untyped => self.code.constant().and_then(Value::ty),
            Ty::Any => None,
        }
    }

    /// Its value for `row`, or a `data.conversion` error that quotes the expression.
    #[inline]
    pub fn eval(&self, row: &[Value]) -> Result<Value> {
        self.code.value(row).map_err(|error| error.about(&self.label))
    }

    pub(crate) fn type_is_pending(&self) -> bool {
        self.ty == Ty::Any
    }

    pub(crate) fn label(&self) -> &str {
        &self.label
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

/// Where `params.NAME`, `job.NAME` and `step.NAME` get their values.
pub trait Variables {
    /// The variable, or `None` if there is no such one.
    fn get(&self, namespace: &str, name: &str) -> Option<Variable>;
}

/// What is known about a variable when an expression is compiled.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// Its value.
    Value(Value),
    /// At most its type, as when a job is checked before it runs. With no type it fits anywhere.
    /// An expression that uses it can be checked, but not evaluated.
    Unknown(Option<Type>),
}

impl Variables for Scope {
    fn get(&self, namespace: &str, name: &str) -> Option<Variable> {
        self.variable(namespace, name).cloned().map(Variable::Value)
    }
}

//! What a header or a trailer declares, and the counting of it.

use chunkwise_core::{Column, Error, Result, Schema, Type, Value};
use chunkwise_row::{Aggregate, Compiled, Expr, Fold, Variables};

use super::check::condition;
use super::choice::field;
use super::plan::Plan;
use super::{Role, bad_file};

/// So that the sum of two hashes is still an integer.
const MAX_DIGITS: u32 = 18;

/// A count, a sum or a hash that a field declares for its section or its item.
#[derive(Clone, Debug)]
#[must_use]
pub struct ControlTotal {
    measure: Measure,
    digits: Option<u32>,
    holds: Option<Expr>,
}

#[derive(Clone, Debug)]
enum Measure {
    Rows(Aggregate),
    Records(Vec<String>),
}

impl ControlTotal {
    /// An aggregate of the items' rows, such as `sum(amount)`. The sum of no rows is 0.
    pub fn of_rows(aggregate: Aggregate) -> Self {
        Self { measure: Measure::Rows(aggregate), digits: None, holds: None }
    }

    /// The number of records of these `types`, from the header to the trailer and with both. `*` is any type.
    pub fn of_records(types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let types = types.into_iter().map(Into::into).collect();
        Self { measure: Measure::Records(types), digits: None, holds: None }
    }

    /// Keeps only so many low digits of an integer total, as a hash does.
    pub fn digits(self, digits: u32) -> Self {
        Self { digits: Some(digits), ..self }
    }

    /// What must be true of `declared` and `counted`, in place of their being equal.
    pub fn holds(self, condition: Expr) -> Self {
        Self { holds: Some(condition), ..self }
    }
}

/// A total that is ready for a file.
pub(super) struct Tally {
    /// The type that declares it, and in which field.
    pub owner: usize,
    pub field: usize,
    /// The section or item that it covers.
    pub section: usize,
    /// The columns that it needs.
    pub columns: Vec<String>,
    fold: Option<Fold>,
    /// For each type, whether its records count.
    counts: Vec<bool>,
    modulus: Option<i64>,
    holds: Compiled,
    /// For messages.
    subject: String,
    measure: String,
}

impl Tally {
    pub fn new(
        plan: &Plan,
        owner: usize,
        name: &str,
        total: &ControlTotal,
        variables: &dyn Variables,
    ) -> Result<Self> {
        let (node, layout) = (&plan.nodes[owner], &plan.kinds[owner].layout);
        let section = match node.role {
            Role::Header | Role::Item => owner,
            Role::Trailer | Role::End | Role::Part if !node.occurs.repeats() => node.parent,
            _ => {
                return Err(Error::config(
                    "a record that is ignored, or a part that may repeat, declares none",
                ));
            }
        };
        let mut counts = vec![false; plan.nodes.len()];
        let (fold, columns, mut measure) = match &total.measure {
            Measure::Rows(aggregate) => {
                let fold = aggregate.compile(&plan.schema, variables)?;
                (Some(fold), aggregate.argument().columns(), "the items give".to_owned())
            }
            Measure::Records(types) => {
                for name in types {
                    match plan.nodes.iter().skip(1).position(|node| node.name == *name) {
                        Some(index) => counts[index + 1] = true,
                        None if name == "*" => counts.fill(true),
                        None => return Err(Error::config(format!("there is no record `{name}`"))),
                    }
                }
                let which = if counts[0] {
                    "all records".to_owned()
                } else {
                    format!("`{}`", types.join("` and `"))
                };
                (None, Vec::new(), format!("the count of {which} is"))
            }
        };
        let ty = fold.as_ref().and_then(|fold| fold.ty).unwrap_or(Type::Integer);
        if total
            .digits
            .is_some_and(|digits| ty != Type::Integer || !(1..=MAX_DIGITS).contains(&digits))
        {
            return Err(Error::config(format!(
                "`digits` is from 1 to {MAX_DIGITS}, and needs a total that is an integer"
            )));
        }
        total
            .digits
            .iter()
            .for_each(|digits| measure.insert_str(0, &format!("in the low {digits} digits ")));
        let field = field(&**layout, name)?;
        let pair = Schema::new([
            Column::new("declared", layout.schema().columns()[field].ty),
            Column::new("counted", ty),
        ])?;
        let holds = total
            .holds
            .clone()
            .map_or_else(|| Expr::parse("declared IS NOT DISTINCT FROM counted"), Ok)?;
        Ok(Self {
            owner,
            field,
            section,
            columns,
            fold,
            counts,
            modulus: total.digits.map(|digits| 10i64.pow(digits)),
            holds: condition(&holds, &pair, variables)?,
            subject: format!("record `{}`: field `{name}`", node.name),
            measure,
        })
    }

    pub fn zero(&self) -> Value {
        self.fold.as_ref().map_or(0.into(), Fold::zero)
    }

    pub fn add_record(&self, counted: &mut Value, kind: usize) {
        if let (true, Value::Integer(count)) = (self.counts[kind], &mut *counted) {
            *count += 1;
            self.cut(counted);
        }
    }

    pub fn add_row(&self, counted: &mut Value, row: &[Value]) -> Result<()> {
        let Some(fold) = &self.fold else { return Ok(()) };
        fold.add(counted, row).map(|()| self.cut(counted))
    }

    pub fn compare(&self, declared: Value, counted: Value) -> Result<()> {
        let pair = [declared, counted];
        if self.holds.eval(&pair)? == Value::Boolean(true) {
            return Ok(());
        }
        let [declared, counted] = pair.map(|value| super::check::shown(&value));
        Err(bad_file(format!(
            "{} declares {declared}, but {} {counted}",
            self.subject, self.measure
        ))
        .with_hint("ask the sender for a whole file, or check what the total is said to count"))
    }

    fn cut(&self, counted: &mut Value) {
        if let (Some(modulus), Value::Integer(total)) = (self.modulus, counted) {
            *total %= modulus;
        }
    }
}

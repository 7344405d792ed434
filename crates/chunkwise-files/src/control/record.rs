//! One type of record, whose values are computed from a row, the counters and the totals.

use chunkwise_core::{Column, Error, Result, Schema, Type, Value};
use chunkwise_row::{Compiled, Expr, Fold, Variable, Variables};

use super::counters::NAMES;
use super::{Declared, Encoder, Medium, Placement};
use crate::fixed::Content;
use crate::{Field, Spelling};

/// So that a power of ten is still an integer.
const MAX_DIGITS: u8 = 18;

/// What a record's fields may name.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    /// Those that aggregates see.
    pub rows: &'a Schema,
    pub columns: &'a [Column],
    pub variables: &'a dyn Variables,
}

/// What a record is written from.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub columns: &'a [Value],
    pub counters: [i64; NAMES.len()],
    pub totals: &'a [Value],
}

enum Source {
    Column(usize),
    Counter(usize),
    Total(usize),
    Formula(Compiled, Vec<Source>),
}

impl Source {
    fn value(&self, facts: &Facts<'_>) -> Result<Value> {
        match self {
            Self::Column(index) => Ok(facts.columns[*index].clone()),
            Self::Counter(index) => Ok(facts.counters[*index].into()),
            Self::Total(index) => Ok(facts.totals[*index].clone()),
            Self::Formula(formula, inputs) => formula
                .eval(&inputs.iter().map(|input| input.value(facts)).collect::<Result<Vec<_>>>()?),
        }
    }
}

impl Sight<'_> {
    fn find(&self, name: &str) -> Result<(Source, Type)> {
        let column = self.columns.iter().position(|column| column.name == name);
        match (column, NAMES.iter().position(|counter| *counter == name)) {
            (Some(index), None) => Ok((Source::Column(index), self.columns[index].ty)),
            (None, Some(index)) => Ok((Source::Counter(index), Type::Integer)),
            (Some(_), Some(_)) => {
                Err(Error::config(format!("`{name}` is a column, and also the writer's counter"))
                    .with_hint("rename the column"))
            }
            (None, None) if self.rows.index_of(name).is_some() => Err(Error::config(format!(
                "a trailer has no one value of `{name}`"
            ))
            .with_hint(format!(
                "write an aggregate, such as `sum({name})` or `last({name})`, and nothing around it"
            ))),
            (None, None) => {
                let known = self.rows.columns().iter().map(|column| &*column.name).chain(NAMES);
                let nearest =
                    known.min_by_key(|known| strsim::osa_distance(known, name)).unwrap_or_default();
                Err(Error::config(format!("there is no column `{name}`"))
                    .with_hint(format!("the nearest name is `{nearest}`")))
            }
        }
    }

    fn formula(&self, expr: &Expr) -> Result<(Source, Option<Type>)> {
        let (mut inputs, mut columns) = (Vec::new(), Vec::new());
        for name in expr.columns() {
            let (input, ty) = self.find(&name)?;
            inputs.push(input);
            columns.push(Column::new(name, ty));
        }
        let formula = expr.compile(&Schema::new(columns)?, self.variables)?;
        let ty = formula.ty();
        Ok((Source::Formula(formula, inputs), ty))
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        let is_known = |(namespace, name): &(String, String)| {
            matches!(self.variables.get(namespace, name), Some(Variable::Value(_)))
        };
        expr.columns().is_empty() && expr.variables().iter().all(is_known)
    }
}

pub(super) struct Record {
    when: Option<Source>,
    /// The fields that vary: the index, the field, and where its value comes from.
    varying: Vec<(usize, Field, Source)>,
    values: Vec<Value>,
    encoder: Encoder,
}

impl Record {
    /// A trailer adds its aggregates to `folds`, whose totals it is later given.
    pub fn new(
        declared: &Declared,
        sight: Sight<'_>,
        medium: &impl Medium,
        folds: &mut Vec<Fold>,
    ) -> Result<Self> {
        let (mut varying, mut values, mut types) = (Vec::new(), Vec::new(), Vec::new());
        let mut fields = declared.fields.clone();
        for (index, field) in fields.iter_mut().enumerate() {
            let settled = settle(field, declared.placement, sight, folds)
                .map_err(|error| error.about(field.title(index)))?;
            let (source, constant, ty) = settled;
            if ty.or(field.own_type()).is_none() {
                // A check does not know a context's type, nor so whether a format suits it.
                field.spelling = Spelling::default();
            }
            varying.extend(source.map(|source| (index, field.clone(), source)));
            values.push(constant);
            types.push(ty);
        }
        let when = match declared.when.as_ref().map(|when| sight.formula(when)).transpose()? {
            Some((_, Some(ty))) if ty != Type::Boolean => {
                return Err(Error::config(format!(
                    "`when` is of type {ty}, and not true or false"
                )));
            }
            when => when.map(|(when, _)| when),
        };
        Ok(Self { when, encoder: medium.encoder(&fields, &types, &values)?, varying, values })
    }

    /// Appends it, or returns false if its condition does not hold.
    pub fn write(&mut self, facts: &Facts<'_>, out: &mut Vec<u8>) -> Result<bool> {
        if let Some(when) = &self.when
            && when.value(facts)? != Value::Boolean(true)
        {
            return Ok(false);
        }
        for (index, field, source) in &self.varying {
            let value = source.value(facts).map_err(|error| error.about(field.title(*index)))?;
            self.values[*index] = low_digits(value, field);
        }
        (self.encoder)(&self.values, out).map(|()| true)
    }
}

/// Where `field` gets its value from, or else that value; and its type.
fn settle(
    field: &Field,
    placement: Placement,
    sight: Sight<'_>,
    folds: &mut Vec<Fold>,
) -> Result<(Option<Source>, Value, Option<Type>)> {
    let (source, ty) = match &field.content {
        Content::Column => sight.find(&field.name).map(|(source, ty)| (Some(source), Some(ty)))?,
        Content::Text(_) => (None, Some(Type::Text)),
        Content::Value(expr) => sight.formula(expr).map(|(source, ty)| (Some(source), ty))?,
        Content::Aggregate(aggregate)
            if matches!(placement, Placement::GroupTrailer | Placement::FileTrailer) =>
        {
            let fold = aggregate.compile(sight.rows, sight.variables)?;
            let total = (Some(Source::Total(folds.len())), fold.ty);
            folds.push(fold);
            total
        }
        Content::Aggregate(_) => {
            return Err(Error::config("only a trailer can have an aggregate, since this record is written before the rows that it would cover")
                .with_hint("have the query compute it as a column, or an earlier step put it into the job's context"));
        }
    };
    if field.digits.is_some_and(|digits| {
        !(1..=MAX_DIGITS).contains(&digits) || ty.is_some_and(|ty| ty != Type::Integer)
    }) {
        return Err(Error::config(format!(
            "`digits` is from 1 to {MAX_DIGITS}, and needs a value that is an integer"
        )));
    }
    Ok(match (&field.content, source) {
        (Content::Text(text), _) => (None, text.as_str().into(), ty),
        (Content::Value(expr), Some(source)) if sight.is_constant(expr) => {
            let value =
                source.value(&Facts { columns: &[], counters: Default::default(), totals: &[] })?;
            (None, low_digits(value, field), ty)
        }
        (_, source) => (source, Value::Null, ty),
    })
}

fn low_digits(value: Value, field: &Field) -> Value {
    match (value, field.digits) {
        (Value::Integer(number), Some(digits)) => (number % 10_i64.pow(digits.into())).into(),
        (value, _) => value,
    }
}

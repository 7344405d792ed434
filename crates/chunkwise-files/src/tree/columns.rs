//! The columns of a reader, from its settings and from a survey of the file.

use std::collections::HashMap;

use chunkwise_core::{Column, Error, Result, Schema, Type};

use super::survey::Survey;
use super::{Kind, Limits, Shape, Syntax};
use crate::Spelling;

/// A column of a [`TreeReader`](crate::TreeReader), and where its value stands in a record.
#[derive(Clone, Debug)]
#[must_use]
pub struct TreeField {
    pub(super) name: String,
    path: Option<String>,
    pub(super) ty: Type,
    pub(super) spelling: Spelling,
    /// Whether its type is the file's word, and not the job's.
    pub(super) is_surveyed: bool,
}

impl TreeField {
    /// A column whose value is in the key or element of its name.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        let spelling = Spelling::default();
        Self { name: name.into(), path: None, ty, spelling, is_surveyed: false }
    }

    /// Takes the value from this path, such as `address.city` in JSON or `total/@currency` in XML.
    pub fn at(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// How its values are spelt where they are text. What it leaves open is taken from the reader.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }
}

/// What the job says about the columns.
#[derive(Default)]
pub(super) struct Declarations {
    /// Those of the file's columns that have a type, or further ones.
    pub types: Vec<TreeField>,
    /// All the columns, whatever else the file has.
    pub fields: Option<Vec<TreeField>>,
    pub spelling: Spelling,
}

#[derive(Clone)]
pub(super) struct Columns<S: Syntax> {
    pub schema: Schema,
    pub fields: Vec<TreeField>,
    pub shape: Shape<S::Step>,
    /// Whether they must hold all of a record.
    pub is_whole: bool,
}

impl Declarations {
    pub fn columns<S: Syntax>(
        &self,
        syntax: &S,
        survey: &Survey,
        limits: Limits,
    ) -> Result<Columns<S>> {
        let mut fields = match &self.fields {
            Some(_) if !self.types.is_empty() => {
                return Err(Error::config("`types` and `fields` cannot both be set")
                    .with_hint("give each field its `type`"));
            }
            Some(fields) => fields.clone(),
            None => self.with_types::<S>(survey)?,
        };
        if fields.is_empty() {
            return Err(Error::config("no record has a value, so the columns are not known")
                .with_hint("if an empty file is in order, list its columns in `fields`"));
        }
        if fields.len() > limits.columns {
            return Err(limits.too_wide());
        }
        let mut shape = Shape::default();
        for (index, field) in fields.iter_mut().enumerate() {
            field.spelling = std::mem::take(&mut field.spelling).or(&self.spelling);
            let path = field.path.clone().map_or_else(|| S::path_of(&field.name), Ok);
            path.and_then(|path| shape.add(syntax.steps(&path)?, index))
                .and_then(|()| field.spelling.check(field.ty))
                .map_err(|error| error.about(format_args!("column `{}`", field.name)))?;
        }
        let schema = Schema::new(fields.iter().map(|field| Column::new(&field.name, field.ty)))
            .map_err(|error| error.with_hint("give each a name of its own in `fields`"))?;
        Ok(Columns { schema, fields, shape, is_whole: self.fields.is_none() })
    }

    fn with_types<S: Syntax>(&self, Survey(paths): &Survey) -> Result<Vec<TreeField>> {
        let surveyed = paths.iter().map(|(path, kind)| {
            let ty = match kind {
                Kind::Null | Kind::Text | Kind::String => Type::Text,
                Kind::Number => Type::Decimal,
                Kind::Boolean => Type::Boolean,
                Kind::Nested => Type::Json,
            };
            TreeField { is_surveyed: true, ..TreeField::new(S::name_of(path), ty).at(path) }
        });
        let mut fields: Vec<_> = surveyed.collect();
        let indexed = |key: fn(&str) -> String| -> HashMap<_, _> {
            fields.iter().enumerate().map(|(index, field)| (key(&field.name), index)).collect()
        };
        let (exact, alike) = (indexed(str::to_owned), indexed(|name| name.trim().to_lowercase()));
        for typed in &self.types {
            match (exact.get(&typed.name), alike.get(&typed.name.to_lowercase())) {
                (Some(&index), _) => {
                    fields[index] = TreeField { path: fields[index].path.take(), ..typed.clone() }
                }
                (None, Some(&index)) => {
                    let (key, name) = (&typed.name, &fields[index].name);
                    let message = format!("`types` names `{key}`, and the file has `{name}`");
                    return Err(Error::config(message).with_hint("spell it as the file does"));
                }
                (None, None) => fields.push(typed.clone()),
            }
        }
        Ok(fields)
    }
}

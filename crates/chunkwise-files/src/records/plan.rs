//! The declared types, checked and ready for a file: the rows' columns, and where each field goes.

use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Schema, Type, Value};
use chunkwise_row::{Fold, Variables};

use super::check::Rule;
use super::choice::Choices;
use super::outline::{FILE, Node, lineage, outline};
use super::source::{Codec, Format, Prepared};
use super::total::Tally;
use super::{Layout, Occurs, RecordType, Role};

pub(super) struct Plan {
    pub nodes: Vec<Node>,
    /// One for each node.
    pub kinds: Vec<Kind>,
    pub choices: Choices,
    pub schema: Schema,
    /// If so, it is the first.
    pub has_type_column: bool,
    pub tallies: Vec<Tally>,
    pub max_item_bytes: usize,
    pub codec: Box<dyn Codec>,
    pub heading: &'static [u8],
    pub encoding: Option<&'static str>,
}

pub(super) struct Kind {
    pub layout: Arc<dyn Layout>,
    /// Its columns in a row: one for each field or, if it repeats, its list and then one for each fold.
    pub columns: Vec<usize>,
    /// Only a part that may repeat has them, each with the fields that it uses.
    pub folds: Option<Vec<(Fold, Vec<String>)>>,
    pub rules: Vec<Rule>,
}

impl Plan {
    pub fn new<L>(
        format: &dyn Format<L>,
        types: &[RecordType<L>],
        type_column: Option<&str>,
        variables: &dyn Variables,
    ) -> Result<Self> {
        let (nodes, Prepared { codec, layouts, max_item_bytes, heading, encoding }) =
            (outline(types)?, format.prepare(types)?);
        // The file has no record, so nothing is read with its layout.
        let file = Kind {
            layout: Arc::clone(&layouts[0]),
            columns: Vec::new(),
            folds: None,
            rules: Vec::new(),
        };
        let mut plan = Self {
            codec,
            heading,
            encoding,
            nodes,
            kinds: vec![file],
            choices: Choices::default(),
            schema: Schema::new(type_column.map(|name| Column::new(name, Type::Text)))?,
            has_type_column: type_column.is_some(),
            tallies: Vec::new(),
            max_item_bytes,
        };
        for ((kind, declared), layout) in (1..).zip(types).zip(layouts) {
            plan.add(declared, layout, variables).map_err(|error| plan.about(kind, error))?;
        }
        for (kind, declared) in (1..).zip(types) {
            for (field, total) in &declared.totals {
                let tally = Tally::new(&plan, kind, field, total, variables);
                let about =
                    |error: Error| plan.about(kind, error.about(format_args!("total `{field}`")));
                let tally = tally.map_err(about)?;
                plan.tallies.push(tally);
            }
        }
        Ok(plan)
    }

    fn add<L>(
        &mut self,
        declared: &RecordType<L>,
        layout: Arc<dyn Layout>,
        variables: &dyn Variables,
    ) -> Result<()> {
        let (kind, role) = (self.kinds.len(), declared.role);
        self.choices.add(kind, &declared.conditions, &*self.codec, &layout)?;
        let fields = layout.schema();
        let repeats = role == Role::Part && self.nodes[kind].occurs.repeats();
        if !repeats && !declared.set.is_empty() {
            return Err(Error::config("only a part that may repeat has a `set`"));
        }
        let folds = declared
            .set
            .iter()
            .map(|(_, each)| Ok((each.compile(fields, variables)?, each.argument().columns())));
        let folds = folds.collect::<Result<Vec<_>>>()?;
        let columns = match role {
            Role::Trailer | Role::Ignored => Vec::new(),
            _ if repeats => {
                let set = declared.set.iter().zip(&folds);
                let set = set
                    .map(|((name, _), (fold, _))| Column::new(name, fold.ty.unwrap_or(Type::Text)));
                [Column::new(&declared.name, Type::Json)].into_iter().chain(set).collect()
            }
            _ => fields.columns().to_vec(),
        };
        let columns = self.share(kind, Schema::new(columns)?.columns())?;
        let rules = declared
            .rules
            .iter()
            .map(|(condition, message)| Rule::new(condition, message, fields, variables));
        let rules = rules.collect::<Result<_>>()?;
        self.kinds.push(Kind { layout, columns, folds: repeats.then_some(folds), rules });
        Ok(())
    }

    /// Finds or adds `columns`. Types that never meet in one row share those of one name.
    fn share(&mut self, kind: usize, columns: &[Column]) -> Result<Vec<usize>> {
        let Node { parent, role, .. } = self.nodes[kind];
        let parts = self.nodes[parent].children.iter().copied();
        let parts = parts.filter(|part| *part < kind && matches!(role, Role::Part | Role::End));
        let same_row: Vec<_> = lineage(&self.nodes, parent).chain(parts).collect();
        let mut all = self.schema.columns().to_vec();
        let place = |column: &Column| {
            let Some(index) = self.schema.index_of(&column.name) else {
                all.push(column.clone());
                return Ok(all.len() - 1);
            };
            let other = same_row.iter().find(|other| self.kinds[**other].columns.contains(&index));
            let clash = match other {
                Some(other) => {
                    format!("is also one of `{}`, in the same row", self.nodes[*other].name)
                }
                None if self.has_type_column && index == 0 => {
                    "is also the `type-column`".to_owned()
                }
                None if all[index].ty != column.ty => {
                    format!("is of type {} in another record", all[index].ty)
                }
                None => return Ok(index),
            };
            Err(Error::config(format!("column `{}` {clash}", column.name))
                .with_hint("give it a name of its own"))
        };
        let indexes = columns.iter().map(place).collect::<Result<_>>()?;
        self.schema = Schema::new(all)?;
        Ok(indexes)
    }

    /// Whether records depend on one another or on a rule, so that the file is good or bad as a whole.
    pub fn needs_check(&self) -> bool {
        let is_free = |(node, kind): (&Node, &Kind)| {
            matches!(node.role, Role::Item | Role::Ignored)
                && node.occurs == Occurs::Any
                && kind.rules.is_empty()
        };
        !self.tallies.is_empty() || !self.nodes.iter().zip(&self.kinds).skip(FILE + 1).all(is_free)
    }

    /// The fields of `raw` that `is_wanted`, with NULL for the others.
    pub fn fields(
        &self,
        kind: usize,
        raw: &[u8],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Value>> {
        let layout = &self.kinds[kind].layout;
        let slots: Vec<_> = (0..layout.schema().columns().len())
            .map(|field| is_wanted(field).then_some(field))
            .collect();
        let mut fields = vec![Value::Null; slots.len()];
        layout.read(raw, &slots, &mut fields).map(|()| fields)
    }

    pub fn about(&self, kind: usize, error: Error) -> Error {
        error.about(format_args!("record `{}`", self.nodes[kind].name))
    }
}

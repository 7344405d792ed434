//! The order of a file's records, and the state that they depend on.

use chunkwise_core::{Column, Error, Key, Result, Schema, Scope, Value};
use chunkwise_row::{Expr, Fold, Variables};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::counters::{Counters, NAMES};
use super::record::{Facts, Record, Sight};
use super::{Beginning, Controls, Declared, Medium, Placement};
use crate::Field;
use crate::fixed::Content;
use crate::output::Layout;
use crate::writer::Format;

/// The format `M` with [`Controls`].
pub struct Controlled<M> {
    pub(crate) medium: M,
    pub(crate) controls: Controls,
    opened: Option<Opened<M>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    counters: Counters,
    /// That of the open group.
    key: Key,
    group_totals: Key,
    file_totals: Key,
}

/// The records at one placement.
#[derive(Default)]
struct Section {
    title: &'static str,
    records: Vec<Record>,
    folds: Vec<Fold>,
}

struct Opened<M> {
    medium: M,
    controls: Controls,
    schema: Schema,
    beginning: Beginning,
    key: Vec<usize>,
    /// By placement.
    sections: [Section; PLACEMENTS.len()],
}

const PLACEMENTS: [(Placement, &str); 6] = [
    (Placement::FileHeader, "`file-header`"),
    (Placement::GroupHeader, "`group-header`"),
    (Placement::Row, ""),
    (Placement::GroupTrailer, "`group-trailer`"),
    (Placement::FileTrailer, "`file-trailer`"),
    (Placement::Filler, "`block`"),
];

impl<M: Medium> Controlled<M> {
    pub(crate) fn new(medium: M, controls: Controls) -> Self {
        Self { medium, controls, opened: None }
    }

    fn prepare(&self, schema: &Schema, variables: &dyn Variables) -> Result<Opened<M>> {
        let (mut medium, mut controls) = (self.medium.clone(), self.controls.clone());
        let beginning = medium.begin(schema, &mut controls)?;
        let is_of_groups = |record: &Declared| {
            matches!(record.placement, Placement::GroupHeader | Placement::GroupTrailer)
        };
        if controls.group_by.is_empty() && controls.records.iter().any(is_of_groups) {
            return Err(Error::config("a group's header or trailer needs `group-by`"));
        }
        let index_of = |name: &String| {
            schema
                .index_of(name)
                .ok_or_else(|| Error::config(format!("there is no column `{name}` to group by")))
        };
        let key = controls.group_by.iter().map(index_of).collect::<Result<_>>()?;
        let mut opened = Opened {
            medium,
            controls,
            schema: schema.clone(),
            beginning,
            key,
            sections: Default::default(),
        };
        PLACEMENTS.iter().try_for_each(|(placement, _)| opened.compile(*placement, variables))?;
        Ok(opened)
    }

    fn opened(&mut self) -> Result<&mut Opened<M>> {
        self.opened
            .as_mut()
            .ok_or_else(|| Error::internal("a writer was used before it was opened"))
    }
}

impl<M: Medium> Opened<M> {
    fn compile(&mut self, placement: Placement, variables: &dyn Variables) -> Result<()> {
        let all = self.schema.columns();
        let columns: Vec<Column> = match placement {
            Placement::GroupTrailer => self.key.iter().map(|index| all[*index].clone()).collect(),
            Placement::FileTrailer | Placement::Filler => Vec::new(),
            _ => all.to_vec(),
        };
        let sight = Sight { rows: &self.schema, columns: &columns, variables };
        let mut section = Section { title: PLACEMENTS[placement as usize].1, ..Section::default() };
        for declared in self.controls.records.iter().filter(|record| record.placement == placement)
        {
            let record = Record::new(declared, sight, &self.medium, &mut section.folds);
            section.records.push(record.map_err(|error| blameless(section.about(error)))?);
        }
        self.sections[placement as usize] = section;
        Ok(())
    }

    /// What must stay the same while a file is unfinished. It leaves out what mends a failure, such as a
    /// `replacement`, or a wider field in the file's trailer.
    fn settings(&self, scope: &Scope) -> String {
        let mut all = vec![json!([self.controls.group_by, self.controls.block])];
        for Declared { placement, fields, when } in &self.controls.records {
            for field in fields {
                all.push(match (&field.content, placement) {
                    (Content::Aggregate(aggregate), _) => {
                        json!([PLACEMENTS[*placement as usize].1, aggregate.to_string()])
                    }
                    (_, Placement::FileHeader | Placement::FileTrailer) => continue,
                    (Content::Value(expr), _) => {
                        json!([expr.to_string(), step_values(expr, scope)])
                    }
                    _ => json!(field.name),
                });
                if *placement != Placement::FileTrailer {
                    let Field { start, width, scale, usage, sign, .. } = field;
                    // The names of public variants cannot change.
                    let (form, when) =
                        (format!("{usage:?} {sign:?}"), when.as_ref().map(Expr::to_string));
                    all.push(json!([start, width, scale, form, when]));
                }
            }
        }
        json!(all).to_string()
    }

    /// No row is to blame for what fails outside its own records and its group's header.
    fn write(
        &mut self,
        placement: Placement,
        state: &mut State,
        row: &[Value],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (columns, totals) = match placement {
            Placement::GroupTrailer => (&state.key.0[..], &state.group_totals.0[..]),
            _ => (row, &state.file_totals.0[..]),
        };
        let (block, section) = (self.block(), &mut self.sections[placement as usize]);
        let written = section.records.iter_mut().try_for_each(|record| {
            let facts = Facts { columns, totals, counters: state.counters.next(block) };
            record
                .write(&facts, out)
                .map(|is_written| state.counters.records += i64::from(is_written))
        });
        written.map_err(|error| match placement {
            Placement::Row | Placement::GroupHeader => section.about(error),
            _ => blameless(section.about(error)),
        })
    }

    fn block(&self) -> i64 {
        self.controls.block.map_or(1, |records| records.try_into().unwrap_or(i64::MAX))
    }

    fn zeros(&self, placement: Placement) -> Key {
        self.sections[placement as usize].folds.iter().map(Fold::zero).collect()
    }

    fn begin_file(&mut self, state: &mut State, row: &[Value], out: &mut Vec<u8>) -> Result<()> {
        state.file_totals = self.zeros(Placement::FileTrailer);
        self.write(Placement::FileHeader, state, row, out)?;
        out.extend_from_slice(&self.beginning.names);
        Ok(())
    }

    fn end_group(&mut self, state: &mut State, out: &mut Vec<u8>) -> Result<()> {
        if state.counters.groups == 0 {
            Ok(())
        } else {
            self.write(Placement::GroupTrailer, state, &[], out)
        }
    }

    fn break_on_key(&mut self, state: &mut State, row: &[Value], out: &mut Vec<u8>) -> Result<()> {
        let key = self.key.iter().map(|index| &row[*index]);
        if self.key.is_empty()
            || state.counters.groups > 0
                && key.zip(&state.key.0).all(|(new, old)| new.order(old).is_eq())
        {
            return Ok(());
        }
        self.end_group(state, out)?;
        state.key = self.key.iter().map(|index| row[*index].clone()).collect();
        state.group_totals = self.zeros(Placement::GroupTrailer);
        state.counters.groups += 1;
        state.counters.before_group = (state.counters.records, state.counters.rows);
        self.write(Placement::GroupHeader, state, row, out)
    }
}

impl Section {
    fn about(&self, error: Error) -> Error {
        if self.title.is_empty() { error } else { error.about(self.title) }
    }

    fn add(&self, totals: &mut Key, row: &[Value]) -> Result<()> {
        self.folds.iter().zip(&mut totals.0).try_for_each(|(fold, total)| {
            let value = fold.argument.eval(row).map_err(|error| self.about(error))?;
            fold.add_value(total, value).map_err(|error| blameless(self.about(error)))
        })
    }
}

/// `error`, so that no row is skipped for it.
fn blameless(error: Error) -> Error {
    if error.is("data") {
        error.hint().into_iter().fold(Error::config(error.message()), Error::with_hint)
    } else {
        error
    }
}

impl<M: Medium> Format for Controlled<M> {
    type State = State;

    fn called(&self) -> Vec<String> {
        let records = &self.controls.records;
        let fields =
            self.medium.fields().iter().chain(records.iter().flat_map(|record| &record.fields));
        let conditions = records.iter().flat_map(|record| &record.when).flat_map(Expr::columns);
        let names =
            fields.flat_map(Field::columns).chain(conditions).chain(self.controls.group_by.clone());
        names.filter(|name| !NAMES.contains(&name.as_str())).collect()
    }

    fn step_values(&self) -> Vec<String> {
        let records = &self.controls.records;
        let fields =
            self.medium.fields().iter().chain(records.iter().flat_map(|record| &record.fields));
        let formulas = fields.filter_map(|field| match &field.content {
            Content::Value(expr) => Some(expr),
            Content::Aggregate(aggregate) => Some(aggregate.argument()),
            Content::Column | Content::Text(_) => None,
        });
        let variables = formulas
            .chain(records.iter().flat_map(|record| &record.when))
            .flat_map(Expr::variables);
        variables.filter(|(namespace, _)| namespace == "step").map(|(_, key)| key).collect()
    }

    fn check(&self, schema: &Schema, variables: &dyn Variables) -> Result<()> {
        self.prepare(schema, variables).map(drop)
    }

    fn open(&mut self, schema: &Schema, scope: &Scope) -> Result<Layout> {
        let mut opened = self.prepare(schema, scope)?;
        let layout =
            std::mem::take(&mut opened.beginning.layout).and(opened.settings(scope).as_bytes());
        self.opened = Some(opened);
        Ok(layout)
    }

    fn record(&mut self, state: &mut State, row: &[Value], out: &mut Vec<u8>) -> Result<()> {
        let opened = self.opened()?;
        if state.counters.rows == 0 {
            opened.begin_file(state, row, out)?;
        }
        opened.break_on_key(state, row, out)?;
        state.counters.rows += 1;
        if let Some(own) = &mut opened.beginning.rows {
            own(row, out)?;
            state.counters.records += 1;
        }
        opened.write(Placement::Row, state, row, out)?;
        opened.sections[Placement::GroupTrailer as usize].add(&mut state.group_totals, row)?;
        opened.sections[Placement::FileTrailer as usize].add(&mut state.file_totals, row)
    }

    /// A trailer of only some of its group's rows may not fit where that of all does.
    fn rehearse(&mut self, has_first: bool) {
        let Some(opened) = &mut self.opened else { return };
        opened.sections[Placement::GroupTrailer as usize].records.clear();
        if !has_first {
            opened.sections[Placement::FileHeader as usize].records.clear();
        }
    }

    fn end(&mut self, state: &mut State, scope: &Scope, out: &mut Vec<u8>) -> Result<()> {
        let opened = self.opened()?;
        if state.counters.rows == 0 {
            opened.begin_file(state, &vec![Value::Null; opened.schema.columns().len()], out)?;
        }
        opened.end_group(state, out)?;
        // The step's context has moved on since the writer opened.
        opened.compile(Placement::FileTrailer, scope)?;
        opened.write(Placement::FileTrailer, state, &[], out)?;
        while state.counters.records % opened.block() != 0 {
            opened.write(Placement::Filler, state, &[], out)?;
        }
        Ok(())
    }
}

/// What the step's context has for each of its keys that `expr` names.
fn step_values(expr: &Expr, scope: &Scope) -> Vec<Option<String>> {
    let of_step = expr.variables().into_iter().filter(|(namespace, _)| namespace == "step");
    of_step.map(|(_, name)| scope.step_context().value(&name).map(Value::to_string)).collect()
}

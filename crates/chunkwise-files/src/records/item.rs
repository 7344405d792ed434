//! Builds an item's row from its records and the headers above it.

use std::sync::Arc;

use chunkwise_core::{Column, Error, Result, Value};

use super::Role;
use super::plan::{Kind, Plan};
use crate::json::{push_string, push_value};

pub(super) struct Items {
    plan: Arc<Plan>,
    /// The columns to fill. A field that none of them needs is not read.
    wanted: Vec<bool>,
    /// For each type, where its fields go: into the row or, if it repeats, into a list of their own.
    slots: Vec<Vec<Option<usize>>>,
    /// A row with just the open headers' fields.
    carried: Vec<Value>,
    row: Vec<Value>,
    /// For each part that repeats, its list so far, without the brackets.
    lists: Vec<Vec<u8>>,
    item_bytes: usize,
}

impl Items {
    pub fn new(plan: &Arc<Plan>, is_wanted: impl Fn(&Column) -> bool) -> Self {
        let wanted: Vec<_> = plan.schema.columns().iter().map(is_wanted).collect();
        let slots = |Kind { layout, columns, folds, .. }: &Kind| match folds {
            None => columns.iter().map(|column| wanted[*column].then_some(*column)).collect(),
            Some(folds) => {
                let is_used = |name| {
                    let mut users = folds
                        .iter()
                        .zip(&columns[1..])
                        .filter(|((_, used), _)| used.contains(name));
                    wanted[columns[0]] || users.any(|(_, column)| wanted[*column])
                };
                let fields = layout.schema().columns().iter().enumerate();
                fields.map(|(index, field)| is_used(&field.name).then_some(index)).collect()
            }
        };
        Self {
            plan: Arc::clone(plan),
            slots: plan.kinds.iter().map(slots).collect(),
            carried: vec![Value::Null; wanted.len()],
            row: Vec::new(),
            lists: vec![Vec::new(); plan.kinds.len()],
            item_bytes: 0,
            wanted,
        }
    }

    /// After a `data` error the row lacks just the bad fields.
    pub fn add(&mut self, kind: usize, raw: &[u8]) -> Result<()> {
        let (node, Kind { layout, columns, folds, .. }) =
            (&self.plan.nodes[kind], &self.plan.kinds[kind]);
        let slots = &self.slots[kind];
        match node.role {
            Role::Header => return layout.read(raw, slots, &mut self.carried),
            Role::Trailer | Role::Ignored => return Ok(()),
            Role::Part | Role::End => self.item_bytes += raw.len() + 1,
            Role::Item => {
                self.row.clone_from(&self.carried);
                self.item_bytes = raw.len();
                if self.plan.has_type_column {
                    self.row[0] = node.name.as_str().into();
                }
                for part in &node.children {
                    let Kind { columns, folds: Some(folds), .. } = &self.plan.kinds[*part] else {
                        continue;
                    };
                    self.lists[*part].clear();
                    folds
                        .iter()
                        .zip(&columns[1..])
                        .for_each(|((fold, _), column)| self.row[*column] = fold.start());
                }
            }
        }
        if self.item_bytes > self.plan.max_item_bytes {
            let message =
                format!("its item is longer than the limit of {} bytes", self.plan.max_item_bytes);
            return Err(Error::config(message).with_hint("raise `max-record-bytes`"));
        }
        // A check reads only what its totals need, so that a record which is bad elsewhere can be skipped.
        if !columns.is_empty() && !columns.iter().any(|column| self.wanted[*column]) {
            return Ok(());
        }
        let Some(folds) = folds else { return layout.read(raw, slots, &mut self.row) };
        let mut fields = vec![Value::Null; slots.len()];
        layout.read(raw, slots, &mut fields)?;
        if self.wanted[columns[0]] {
            push_object(&mut self.lists[kind], layout.schema().columns(), &fields)?;
        }
        let mut folds = folds.iter().zip(&columns[1..]).filter(|(_, column)| self.wanted[**column]);
        folds.try_for_each(|((fold, _), column)| fold.add(&mut self.row[*column], &fields))
    }

    /// Stops carrying the fields of `header`.
    pub fn drop_header(&mut self, header: usize) {
        self.plan.kinds[header]
            .columns
            .iter()
            .for_each(|column| self.carried[*column] = Value::Null);
    }

    /// The row of the last `item`, all of whose records were added.
    pub fn finish(&mut self, item: usize) -> &mut Vec<Value> {
        for part in &self.plan.nodes[item].children {
            let Kind { columns, folds, .. } = &self.plan.kinds[*part];
            if folds.is_some() && self.wanted[columns[0]] {
                let list = ["[", &String::from_utf8_lossy(&self.lists[*part]), "]"].concat();
                self.row[columns[0]] = Value::Json(list.into());
            }
        }
        &mut self.row
    }
}

fn push_object(list: &mut Vec<u8>, columns: &[Column], values: &[Value]) -> Result<()> {
    list.extend_from_slice(if list.is_empty() { b"{" } else { b",{" });
    for (index, (column, value)) in columns.iter().zip(values).enumerate() {
        list.extend((index > 0).then_some(b','));
        push_string(&column.name, list)?;
        list.push(b':');
        push_value(value, list)?;
    }
    list.push(b'}');
    Ok(())
}

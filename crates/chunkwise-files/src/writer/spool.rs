//! Writing an output that is split or packed to its spool.

use chunkwise_core::{Error, Result, Scope, Value};
use chunkwise_row::Row;

use super::outputs::{Outputs, Shard};
use super::{FLUSH_BYTES, FileWriter, Format, split};
use crate::output::Staging;

impl<F: Format> FileWriter<F> {
    pub(super) fn spool(&mut self, rows: &[Row], scope: &Scope) -> Result<()> {
        self.pending.clear();
        // Rows of one file mostly follow one another, and need not look for it again.
        let column = self.split_column;
        let (mut index, mut bytes) = (0, 0);
        for mut run in rows
            .chunk_by(|a, b| column.is_none_or(|column| is_spelt_alike(&a.0[column], &b.0[column])))
        {
            let label = column.map_or(Ok(String::new()), |column| split::label(&run[0].0[column]));
            let label = label.map_err(|error| error.for_item(index))?;
            while !run.is_empty() {
                let (room, name) = self.file_with_room(&label, scope)?;
                let (shard, out) = (
                    self.outputs.book.shards.entry(label.clone()).or_default(),
                    self.pending.entry(name).or_default(),
                );
                let before = out.len();
                for Row(values) in
                    run.split_off(..run.len().min(room).min(1000)).unwrap_or_default()
                {
                    self.format
                        .record(&mut shard.state, values, out)
                        .map_err(|error| error.for_item(index))?;
                    (shard.rows, index) = (shard.rows + 1, index + 1);
                }
                bytes += out.len() - before;
                if bytes >= 8 * FLUSH_BYTES {
                    self.flush()?;
                    bytes = 0;
                }
            }
        }
        self.flush()
    }

    /// How many more rows the file for `label` takes, and its name. A full one is ended first.
    pub(super) fn file_with_room(&mut self, label: &str, scope: &Scope) -> Result<(usize, String)> {
        let Outputs { file, staging, book } = &mut self.outputs;
        let (shard, limit) =
            (book.shards.entry(label.to_owned()).or_default(), book.split.rows.unwrap_or(u64::MAX));
        if shard.part == 0 || shard.rows == limit {
            if shard.part > 0 {
                self.format.end(
                    &mut shard.state,
                    scope,
                    self.pending.entry(book.split.file_name(label, shard.part)).or_default(),
                )?;
            }
            if book.files == self.max_files {
                let error =
                    Error::config(format!("the split makes more than {} files", self.max_files));
                return Err(error
                    .at(self.path.display())
                    .with_hint("split more coarsely, or raise `max-files`"));
            }
            (*shard, book.files) =
                (Shard { part: shard.part + 1, ..Shard::default() }, book.files + 1);
            let name = book.split.file_name(label, shard.part);
            staging.check_free(file, &name)?;
            self.pending.insert(name, self.preamble.clone());
        }
        Ok((
            usize::try_from(limit - shard.rows).unwrap_or(usize::MAX),
            book.split.file_name(label, shard.part),
        ))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending).into_iter();
        pending.try_for_each(|(name, bytes)| Staging::append(&mut self.outputs.file, &name, &bytes))
    }
}

/// 1.0 equals 1.00, and names another file.
fn is_spelt_alike(a: &Value, b: &Value) -> bool {
    a == b && !matches!(a, Value::Decimal(_) | Value::Float(_))
}

//! The table in a sheet: its header, and the rows between that and its footer.

use std::sync::Arc;

use chunkwise_core::{Error, Result};

use super::book::Book;
use super::sheet::{Cells, Sheet};
use crate::csv::header::Header;
use crate::trail::Trail;
use crate::tree::Limits;

/// How many rows below the header a hint may come from.
const HINT_ROWS: u64 = 30;

/// The first row below `above` that shows anything, its number, and its first column.
pub(super) fn find_header(
    book: &Arc<Book>,
    limits: Limits,
    above: u64,
) -> Result<(Header, u64, usize)> {
    let mut sheet = Sheet::open(book, limits)?;
    let Cells { row, mut cells } = sheet.next_below(above)?.ok_or_else(|| {
        Error::config(format!("the sheet `{}` has not even a header", book.sheet_name))
            .with_hint("check `sheet` and `skip-lines`")
    })?;
    cells.retain(|(_, cell)| !cell.text().trim().is_empty());
    let (first, mut names) = (cells.first().map_or(0, |(column, _)| *column), Vec::new());
    for (column, cell) in cells {
        names.resize(column - first, String::new());
        names.push(cell.text());
    }
    let (mut following, mut line) = (String::new(), row);
    while let Ok(Some(below)) = sheet.next_below(0)
        && below.row <= row + HINT_ROWS
        && following.len() < 1 << 16
    {
        following += &"\n".repeat((below.row - std::mem::replace(&mut line, below.row)) as usize);
        following += &below.cells.iter().map(|it| it.1.text()).collect::<Vec<_>>().join("\t");
    }
    Ok((Header::found(names, row, following), row, first))
}

pub(super) struct Table {
    pub sheet: Sheet,
    above: u64,
    last: u64,
    pub trail: Trail,
    /// It enters the trail with the first row.
    header: String,
    pub has_record: bool,
}

impl Table {
    /// The rows below `above`, but for a `footer` of so many.
    pub fn open(
        book: &Arc<Book>,
        limits: Limits,
        header: &[u8],
        above: u64,
        footer: u64,
    ) -> Result<Self> {
        let mut last = u64::MAX;
        if footer > 0 {
            let mut sheet = Sheet::open(book, limits)?;
            while let Some(cells) = sheet.next_below(0)? {
                last = cells.row.saturating_sub(footer);
            }
        }
        let (sheet, header) =
            (Sheet::open(book, limits)?, String::from_utf8_lossy(header).to_lowercase());
        Ok(Self { sheet, above, last, trail: Trail::default(), header, has_record: false })
    }

    pub fn resume(&mut self, committed: Trail) -> Result<()> {
        committed.retrace(|walked| {
            self.next().map(|cells| cells.inspect(|_| *walked = self.trail).is_some())
        })?;
        self.has_record = false;
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Cells>> {
        self.has_record = false;
        let next = self.sheet.next_below(self.above)?.filter(|cells| cells.row <= self.last);
        if let Some(Cells { cells, .. }) = &next {
            let mut text = std::mem::take(&mut self.header);
            text.extend(cells.iter().map(|(column, cell)| format!("{column}\0{}\0", cell.text())));
            self.trail.add(text.as_bytes());
            self.has_record = true;
        }
        Ok(next)
    }
}

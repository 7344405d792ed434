//! The rows of a sheet, as cells.

use std::sync::Arc;

use chunkwise_core::{Progress, Result};

use super::book::Book;
use super::cell::Cell;
use super::package::{Part, Tag, damaged, unescaped};
use crate::tree::Limits;

/// Excel's last column is `XFD`.
const COLUMN_LETTERS: usize = 3;

/// A row that has something in it.
#[derive(Default)]
pub(super) struct Cells {
    /// From 1.
    pub row: u64,
    /// Those that are not empty, in order, each with its column from 0.
    pub cells: Vec<(usize, Cell)>,
}

pub(super) struct Sheet {
    book: Arc<Book>,
    part: Part,
    limits: Limits,
    /// The last one that was begun.
    pub row: u64,
}

impl Sheet {
    pub fn open(book: &Arc<Book>, limits: Limits) -> Result<Self> {
        Ok(Self { part: book.sheet()?, book: Arc::clone(book), limits, row: 0 })
    }

    /// The next row below `above` that shows anything.
    pub fn next_below(&mut self, above: u64) -> Result<Option<Cells>> {
        while let Some(tag) = self.part.next_element()? {
            if tag.name() != "row" {
                continue;
            }
            let row = tag.number("r")?.map_or(self.row + 1, u64::from);
            if row <= std::mem::replace(&mut self.row, row) {
                return Err(damaged("its rows are out of order"));
            }
            let cells = self.cells(&tag)?;
            let is_blank = |cell: &Cell| matches!(cell, Cell::Text(text) if text.trim().is_empty());
            if row > above && !cells.iter().all(|(_, cell)| is_blank(cell)) {
                return Ok(Some(Cells { row, cells }));
            }
        }
        Ok(None)
    }

    pub fn progress(&self) -> Progress {
        self.part.progress()
    }

    fn cells(&mut self, row: &Tag) -> Result<Vec<(usize, Cell)>> {
        let (mut cells, mut due, mut bytes) = (Vec::new(), 0, 0);
        while let Some(tag) = self.part.next_child(row)? {
            if tag.name() != "c" {
                continue;
            }
            let column = tag.get("r")?.map_or(Some(due), |reference| column_of(&reference));
            let column = column.filter(|column| *column >= due);
            let column = column.ok_or_else(|| damaged("its cells are out of order"))?;
            due = column + 1;
            let Some(cell) = self.cell(&tag)? else { continue };
            if let Cell::Text(text) = &cell {
                bytes += text.len();
            }
            if column >= self.limits.columns {
                return Err(self.limits.too_wide());
            }
            if bytes > self.limits.record_bytes {
                return Err(self.limits.too_long());
            }
            cells.push((column, cell));
        }
        Ok(cells)
    }

    fn cell(&mut self, tag: &Tag) -> Result<Option<Cell>> {
        let (mut stored, mut has_formula) = (None, false);
        while let Some(child) = self.part.next_child(tag)? {
            match child.name() {
                "v" => self.part.push_text(&child, stored.get_or_insert_default())?,
                "is" => stored = Some(self.part.string(&child)?),
                name => has_formula |= name == "f",
            }
        }
        let kind = tag.get("t")?;
        let Some(stored) = stored.filter(|it| !it.is_empty() || kind.as_deref() == Some("str"))
        else {
            return Ok(has_formula.then(Cell::uncalculated));
        };
        let cell = match kind.as_deref().unwrap_or("n") {
            "n" => Cell::of_number(&stored, self.book.style(tag.number("s")?)?, self.book.is_1904),
            "s" => Cell::Text(self.book.string(&stored)?.to_owned()),
            "str" => Cell::Text(unescaped(stored)),
            "inlineStr" => Cell::Text(stored),
            "b" if matches!(&*stored, "1" | "true") => Cell::Typed(true.into()),
            "b" if matches!(&*stored, "0" | "false") => Cell::Typed(false.into()),
            "d" => Cell::of_iso_date(stored),
            "e" => Cell::error(stored),
            _ => return Err(damaged("a cell is of no known type")),
        };
        Ok(Some(cell).filter(|cell| !matches!(cell, Cell::Text(text) if text.is_empty())))
    }
}

/// Of a reference such as `AB12`.
fn column_of(reference: &str) -> Option<usize> {
    let letters = reference.trim_end_matches(|c: char| c.is_ascii_digit());
    let digit = |letter: u8| letter.is_ascii_uppercase().then(|| usize::from(letter - b'A') + 1);
    let letters = Some(letters).filter(|letters| letters.len() <= COLUMN_LETTERS)?;
    letters.bytes().try_fold(0, |sum, letter| Some(sum * 26 + digit(letter)?))?.checked_sub(1)
}

pub(super) fn letters_of(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map(letters_of).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

//! All that a sheet's cells refer to.

use std::collections::HashMap;

use chunkwise_core::{Error, Result};

use super::package::{Package, Part, Tag, damaged};
use super::style::Style;
use crate::tree::quoted;

const LISTED_SHEETS: usize = 20;

pub(super) struct Book {
    package: Package,
    pub sheet_name: String,
    /// The names of the other visible sheets, if the job chose none.
    passed_over: Option<String>,
    sheet_part: String,
    /// Whether days count from 1904, as in old Mac files.
    pub is_1904: bool,
    /// The shared strings in a row, and where each ends.
    strings: String,
    string_ends: Vec<usize>,
    styles: Vec<Style>,
}

struct Listed {
    name: String,
    relation: String,
    is_visible: bool,
}

struct Relation {
    id: String,
    kind: String,
    part: String,
}

impl Book {
    pub fn open(package: Package, sheet: Option<&str>) -> Result<Self> {
        let main = relations(&package, "")?.into_iter().find(|it| it.kind == "officeDocument");
        let main = main.ok_or_else(|| damaged("it has no main part"))?.part;
        let (mut sheets, mut is_1904) = (Vec::new(), false);
        if main.ends_with(".bin") {
            return Err(Error::config("the file is a binary workbook (.xlsb)")
                .with_hint("save it as an Excel workbook (.xlsx)"));
        }
        each_element(&package, &main, |tag, _| {
            match tag.name() {
                "workbookPr" => {
                    is_1904 = matches!(tag.get("date1904")?.as_deref(), Some("1" | "true"))
                }
                "sheet" => sheets.push(Listed {
                    name: tag.get("name")?.unwrap_or_default(),
                    relation: tag.get("id")?.unwrap_or_default(),
                    is_visible: tag.get("state")?.is_none_or(|state| state == "visible"),
                }),
                _ => {}
            }
            Ok(())
        })?;
        let relations = relations(&package, &main)?;
        let of_kind = |kind| relations.iter().filter(move |relation| relation.kind == kind);
        let parts: HashMap<_, _> = of_kind("worksheet").map(|it| (&it.id, &it.part)).collect();
        sheets.retain(|sheet| parts.contains_key(&sheet.relation));
        let chosen = choose(&sheets, sheet)?;
        let others = sheets.iter().filter(|other| other.is_visible && sheet.is_none()).skip(1);
        let mut book = Self {
            package,
            sheet_name: chosen.name.clone(),
            passed_over: Some(names(others)).filter(|names| !names.is_empty()),
            sheet_part: parts[&chosen.relation].clone(),
            is_1904,
            strings: String::new(),
            string_ends: Vec::new(),
            styles: Vec::new(),
        };
        of_kind("sharedStrings").take(1).try_for_each(|it| book.load_strings(&it.part))?;
        of_kind("styles").take(1).try_for_each(|it| book.load_styles(&it.part))?;
        Ok(book)
    }

    /// Says so if the job chose no sheet, and there are several.
    pub fn doubtful_choice(&self) -> Option<String> {
        let (name, others) = (quoted(&self.sheet_name), self.passed_over.as_ref()?);
        Some(format!("without `sheet`, {name} is read and not {others}"))
    }

    pub fn sheet(&self) -> Result<Part> {
        self.package.part(&self.sheet_part)
    }

    pub fn string(&self, index: &str) -> Result<&str> {
        let known = index.trim().parse().ok().filter(|index| *index < self.string_ends.len());
        let index: usize = known.ok_or_else(|| damaged("a cell's shared string is missing"))?;
        let start = index.checked_sub(1).map_or(0, |before| self.string_ends[before]);
        Ok(&self.strings[start..self.string_ends[index]])
    }

    pub fn style(&self, index: Option<u32>) -> Result<Style> {
        match (self.styles.get(index.unwrap_or(0) as usize), index) {
            (Some(style), _) => Ok(*style),
            (None, None | Some(0)) => Ok(Style::Number),
            (None, Some(_)) => Err(damaged("a cell's style is missing")),
        }
    }

    fn load_strings(&mut self, name: &str) -> Result<()> {
        let (mut part, limit) = (self.package.part(name)?, self.package.bounds.shared_bytes);
        while let Some(tag) = part.next_element()? {
            if tag.name() == "si" {
                self.strings += &part.string(&tag)?;
                self.string_ends.push(self.strings.len());
            }
            if self.strings.len() + size_of_val(&self.string_ends[..]) > limit {
                return Err(too_large("the shared strings take", limit));
            }
        }
        Ok(())
    }

    fn load_styles(&mut self, name: &str) -> Result<()> {
        let (mut own_formats, mut formats) = (HashMap::new(), Vec::new());
        each_element(&self.package, name, |tag, part| {
            while matches!(tag.name(), "numFmts" | "cellXfs")
                && let Some(entry) = part.next_child(tag)?
            {
                let id = entry.number("numFmtId")?.unwrap_or(0);
                match entry.get("formatCode")? {
                    Some(code) => _ = own_formats.insert(id, Style::of_code(&code)),
                    None => formats.extend((entry.name() == "xf").then_some(id)),
                }
            }
            Ok(())
        })?;
        let style = |id| own_formats.get(&id).copied().unwrap_or_else(|| Style::built_in(id));
        self.styles = formats.into_iter().map(style).collect();
        Ok(())
    }
}

fn too_large(what: &str, limit: usize) -> Error {
    Error::config(format!("{what} more than the limit of {limit} bytes"))
        .with_hint("raise `max-shared-bytes`")
}

/// Goes through a part of which something is kept in memory.
fn each_element(
    package: &Package,
    name: &str,
    mut see: impl FnMut(&Tag, &mut Part) -> Result<()>,
) -> Result<()> {
    let (mut part, limit) = (package.part(name)?, package.bounds.shared_bytes);
    if part.progress().total > limit as u64 {
        return Err(too_large(&format!("{name} takes"), limit));
    }
    while let Some(tag) = part.next_element()? {
        see(&tag, &mut part)?;
    }
    Ok(())
}

/// The parts that the part `of`, or the package itself, points to.
fn relations(package: &Package, of: &str) -> Result<Vec<Relation>> {
    let (folder, name) = of.split_at(of.rfind('/').map_or(0, |slash| slash + 1));
    let mut relations = Vec::new();
    each_element(package, &format!("{folder}_rels/{name}.rels"), |tag, _| {
        if let (Some(id), Some(kind), Some(target)) =
            (tag.get("Id")?, tag.get("Type")?, tag.get("Target")?)
        {
            let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
            let part = target.strip_prefix('/').map_or(format!("{folder}{target}"), str::to_owned);
            relations.push(Relation { id, kind, part });
        }
        Ok(())
    })?;
    Ok(relations)
}

/// Excel itself tells no sheets apart by their case.
fn choose<'a>(sheets: &'a [Listed], wanted: Option<&str>) -> Result<&'a Listed> {
    let Some(wanted) = wanted else {
        return sheets.iter().find(|sheet| sheet.is_visible).ok_or_else(|| {
            Error::config("the file has no visible sheet").with_hint("check that it is a workbook")
        });
    };
    let is_alike = |sheet: &&Listed| sheet.name.trim().to_lowercase() == wanted.to_lowercase();
    let exact = sheets.iter().find(|sheet| sheet.name == wanted);
    exact.or_else(|| sheets.iter().find(is_alike)).ok_or_else(|| {
        Error::config(format!("there is no sheet `{wanted}`, only {}", names(sheets.iter())))
    })
}

fn names<'a>(sheets: impl Iterator<Item = &'a Listed>) -> String {
    sheets.take(LISTED_SHEETS).map(|sheet| quoted(&sheet.name)).collect::<Vec<_>>().join(", ")
}

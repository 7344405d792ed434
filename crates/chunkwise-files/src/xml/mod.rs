//! XML. Reading goes from `events` to `records`, and from those to their `values`.

pub(crate) mod events;
mod path;
mod records;
mod values;
mod writer;

use chunkwise_core::{Error, Result};
use quick_xml::events::attributes::Attributes;

use self::path::{Namespaces, Step};
use self::records::Elements;
pub use self::writer::XmlWriter;
use crate::tree::{Found, Framing, Kind, Limits, Shape, Syntax, Text, TreeReader};
use crate::{Encoding, Input};

/// Reads XML elements as records, in the encoding that the file declares.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_files::{TreeField, XmlReader};
/// let reader = XmlReader::open("statement.xml").records("Stmt/Ntry").fields([
///     TreeField::new("amount", Type::Decimal).at("Amt"),
///     TreeField::new("currency", Type::Text).at("Amt/@Ccy"),
/// ]);
/// ```
///
/// A field's path is names with `/` between them. `@name` is an attribute, `name[2]` the second element of
/// that name, and `.` the record's own text. Without `fields`, each attribute and each element that holds
/// text is a text column, named by its path with `_` for `/` and without `@`.
///
/// Text keeps its spaces, and CDATA is text.
/// An element with `xsi:nil="true"` is NULL. An empty one is empty text in a text column, and NULL in
/// any other. A document type is passed over: nothing is fetched, and any entity but the five of XML
/// itself is an error. Broken syntax is a `config` error, since it hides where the next record starts.
pub type XmlReader = TreeReader<Xml>;

#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Xml {
    records: Option<String>,
    namespaces: Namespaces,
    allows_no_records: bool,
}

impl XmlReader {
    /// A reader of `input`, which it does not touch until its step starts.
    pub fn open(input: impl Into<Input>) -> Self {
        Self::of(Xml::default(), input.into())
    }

    /// The elements that are records: the end of their path, such as `orders/order`, or all of it behind
    /// a `/`. `*` is any name. Unless this is set they are the root's children, which must have one name.
    pub fn records(mut self, path: impl Into<String>) -> Self {
        self.syntax.records = Some(path.into());
        self
    }

    /// Gives the prefixes in paths their namespaces, whatever prefixes the file uses. A name with no prefix
    /// matches in any namespace, unless the empty prefix has one.
    pub fn namespaces(
        mut self,
        namespaces: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.syntax.namespaces.add(namespaces);
        self
    }

    /// Whether a file may have other elements and no record. Unless this is set, that is an error.
    pub fn allow_no_records(mut self, allow: bool) -> Self {
        self.syntax.allows_no_records = allow;
        self
    }
}

impl Syntax for Xml {
    type Step = Step;

    const HEADING: [&str; 2] = ["<?columns ", "?>"];
    const MASKS: [&str; 2] = ["***", "<masked>***</masked>"];

    fn declared_encoding(start: &[u8]) -> Result<Option<Encoding>> {
        let start = String::from_utf8_lossy(start);
        let declaration =
            start.trim_start().strip_prefix("<?xml").and_then(|it| it.split_once("?>"));
        let mut attributes = Attributes::new(declaration.unwrap_or_default().0, 0).flatten();
        // Had it been UTF-16, as some programs wrongly say, the declaration would not read as ASCII.
        let name = attributes
            .find(|attribute| attribute.key.0 == "encoding")
            .filter(|name| !name.value.to_lowercase().starts_with("utf-16"));
        name.map(|name| name.value.parse()).transpose().map_err(|error: Error| {
            error.about("the XML declaration").with_hint("set `encoding` to the file's own")
        })
    }

    fn framing(&self, text: Text, limits: Limits, is_export: bool) -> Result<Box<dyn Framing>> {
        Ok(Box::new(Elements::new(self, text, limits, is_export)?))
    }

    fn steps(&self, path: &str) -> Result<Vec<Step>> {
        self.namespaces.field_steps(path)
    }

    fn path_of(name: &str) -> Result<String> {
        path::check_name(name)
            .map_err(|error| error.with_hint("give it a path, or another name"))?;
        Ok(name.to_owned())
    }

    fn name_of(path: &str) -> String {
        if path == "." { "text".to_owned() } else { path.replace('@', "").replace('/', "_") }
    }

    fn parent_of(path: &str) -> Option<&str> {
        path.rsplit_once('/').map(|(parent, _)| parent)
    }

    fn survey(&self, record: &str, see: &mut dyn FnMut(&str, Kind) -> Result<()>) -> Result<()> {
        values::survey(record, see)
    }

    fn extract(
        &self,
        record: &str,
        shape: &Shape<Step>,
        is_whole: bool,
        take: &mut impl FnMut(usize, &Found<'_>) -> Result<()>,
    ) -> Result<()> {
        values::extract(record, shape, self.namespaces.scopes(), is_whole, take)
    }
}

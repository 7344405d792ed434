//! An XML file as a tree of elements with their lines. Nothing is fetched for it.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Node, ParsingOptions};

use crate::{Finding, Spot};

const MAX_NESTING: usize = 128;
const MAX_NODES: u32 = 1 << 20;

pub(crate) struct Element {
    /// The last word of one of Spring's namespaces, such as `batch`, and else the whole namespace.
    pub space: String,
    pub name: String,
    pub attributes: Vec<Attribute>,
    /// Without descriptions.
    pub children: Vec<Rc<Element>>,
    pub description: Option<String>,
    pub text: String,
    pub spot: Spot,
}

pub(crate) struct Attribute {
    /// Empty for most.
    pub space: String,
    pub name: String,
    pub value: String,
    pub spot: Spot,
}

impl Element {
    pub fn is(&self, space: &str, name: &str) -> bool {
        self.space == space && self.name == name
    }

    /// Spring takes an empty attribute for none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.even_empty(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn even_empty(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|it| it.space.is_empty() && it.name == name)
            .map(|it| it.value.as_str())
    }

    /// As it is usually written.
    pub fn tag(&self) -> String {
        match self.space.as_str() {
            "beans" | "batch" => format!("<{}>", self.name),
            space => format!("<{}:{}>", space.rsplit('/').next().unwrap_or(space), self.name),
        }
    }
}

/// Whether the start of the file names a schema or a DTD of Spring's. Data may be far too large to parse.
pub fn is_spring_xml(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: std::fs::File| file.take(64 << 10).read_to_end(&mut start);
    path.is_file()
        && std::fs::File::open(path).and_then(read).is_ok()
        && declared_encoding(&start).decode(&start).0.contains("://www.springframework.org/")
}

/// At most `*budget` bytes, which it takes from that.
pub(crate) fn read_bytes(path: &Path, budget: &mut u64) -> Result<Vec<u8>, String> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err("it is missing, or is not a file".to_owned());
    }
    let (mut bytes, limit) = (Vec::new(), *budget);
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes));
    let length = read.map_err(|error| error.to_string())? as u64;
    *budget = limit
        .checked_sub(length)
        .ok_or("it and the files before it are larger than a job file may be")?;
    Ok(bytes)
}

pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Rc<Element>, Finding> {
    let whole = Spot::whole(path);
    let at = |line| Spot { line: Some(line), ..whole.clone() };
    let (text, encoding, has_bad_bytes) = declared_encoding(bytes).decode(bytes);
    let starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let spot = |offset: usize| at(1 + starts.partition_point(|start| *start < offset));
    if let Some(offset) = text.find('\u{fffd}').filter(|_| has_bad_bytes) {
        let finding = Finding::new(&spot(offset), format!("the file is not {}", encoding.name()));
        return Err(finding.with_hint("name its encoding in the `<?xml` line"));
    }
    let options =
        ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|error| {
        use roxmltree::Error::{NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
        let is_at_end = matches!(error, NoRootNode | UnclosedRootNode | UnexpectedEndOfStream);
        let spot =
            if is_at_end { spot(text.trim_end().len()) } else { at(error.pos().row as usize) };
        Finding::new(&spot, format!("this is not valid XML: {error}"))
    })?;
    element(document.root_element(), 0, &spot)
}

fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let declaration = head.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|it| it.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    label
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .map_or(UTF_8, Encoding::output_encoding)
}

fn space(namespace: &str) -> String {
    namespace.strip_prefix("http://www.springframework.org/schema/").unwrap_or(namespace).to_owned()
}

fn element(
    node: Node<'_, '_>,
    depth: usize,
    spot: &dyn Fn(usize) -> Spot,
) -> Result<Rc<Element>, Finding> {
    let own = spot(node.range().start);
    if depth > MAX_NESTING {
        return Err(Finding::new(
            &own,
            format!("elements are nested more than {MAX_NESTING} deep"),
        ));
    }
    let is_for_xml_itself = |namespace: &str| namespace.starts_with("http://www.w3.org/");
    let attributes = node.attributes().filter(|it| !it.namespace().is_some_and(is_for_xml_itself));
    let attributes = attributes.map(|it| Attribute {
        space: it.namespace().map(space).unwrap_or_default(),
        name: it.name().to_owned(),
        value: it.value().to_owned(),
        spot: spot(it.range().start),
    });
    let children =
        node.children().filter(Node::is_element).map(|child| element(child, depth + 1, spot));
    let children = children.collect::<Result<Vec<_>, _>>()?.into_iter();
    let (descriptions, children): (Vec<_>, _) =
        children.partition(|child| child.name == "description");
    Ok(Rc::new(Element {
        // Files with a DTD have no namespace.
        space: node.tag_name().namespace().map_or("beans".to_owned(), space),
        name: node.tag_name().name().to_owned(),
        attributes: attributes.collect(),
        children,
        description: descriptions
            .first()
            .map(|it| it.text.split_whitespace().collect::<Vec<_>>().join(" ")),
        text: node.children().filter(Node::is_text).filter_map(|child| child.text()).collect(),
        spot: own,
    }))
}

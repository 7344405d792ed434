//! Spring's container: one XML file with its imports, and the beans and properties that they define.

mod bean;
mod definition;
mod element;
mod expression;
mod namespace;
mod placeholders;
mod property;
mod text;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(crate) use self::bean::Bean;
pub(crate) use self::definition::{Shape, Value};
pub(crate) use self::element::Element;
pub use self::element::is_spring_xml;
use self::placeholders::Placeholders;
pub(crate) use self::placeholders::{is_secret, variable_of};
pub(crate) use self::property::{Property, all};
pub(crate) use self::text::{Piece, Text};
use crate::{Finding, Resources, Spot};

const MAX_IMPORT_DEPTH: usize = 64;
/// What opening a file costs, so that many small ones are bounded too.
const FILE_WEIGHT: u64 = 1 << 10;

/// What a JVM would have been started with.
#[derive(Clone, Default)]
#[must_use]
pub struct XmlOptions {
    classpath: Vec<PathBuf>,
    properties: BTreeMap<String, String>,
}

// A property may be a password.
impl std::fmt::Debug for XmlOptions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("XmlOptions").finish_non_exhaustive()
    }
}

impl XmlOptions {
    /// Looks `classpath:` up in `folder`, behind those before it. The XML file's own folder and the working
    /// directory come last.
    pub fn classpath(mut self, folder: impl Into<PathBuf>) -> Self {
        self.classpath.push(folder.into());
        self
    }

    /// Gives the placeholder `${name}` this value, as `-Dname=value` does.
    pub fn property(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }
}

/// The definitions of one XML file and its imports.
pub struct Context {
    pub(crate) resources: Resources,
    pub(crate) placeholders: Placeholders,
    /// A later definition takes the name of an earlier one.
    named: HashMap<String, Rc<Element>>,
    aliases: HashMap<String, String>,
    /// The entries of each `<util:properties>` and `<util:map>`, by its id.
    pub(crate) tables: HashMap<String, BTreeMap<String, String>>,
    /// In the order written.
    pub(crate) top_level: Vec<Rc<Element>>,
    /// What is wrong whichever job is asked for.
    pub(crate) findings: Vec<Finding>,
    files: Vec<PathBuf>,
    budget: u64,
}

impl Context {
    /// Fails only if the file itself cannot be read as XML. It and its imports have at most `max_bytes`.
    pub fn load(path: &Path, options: &XmlOptions, max_bytes: u64) -> Result<Self, Finding> {
        let folders = options.classpath.iter().map(PathBuf::as_path).chain([folder_of(path)]);
        let classpath = folders
            .map(|folder| std::path::absolute(folder).unwrap_or(folder.to_owned()))
            .collect();
        let mut context = Self {
            resources: Resources { classpath },
            placeholders: Placeholders::new(options.properties.clone()),
            named: HashMap::new(),
            aliases: HashMap::new(),
            tables: HashMap::new(),
            top_level: Vec::new(),
            findings: Vec::new(),
            files: Vec::new(),
            budget: max_bytes,
        };
        let unreadable =
            |why| Finding::new(&Spot::whole(path), format!("cannot read the file: {why}"));
        let root = element::parse(path, &context.read(path).map_err(unreadable)?)?;
        context.add_root(&root, &mut vec![identity(path)]);
        context.configure_placeholders();
        context.load_tables();
        Ok(context)
    }

    /// The absolute paths of the file, which comes first, its imports and its property files.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What is wrong with its files, such as an import that is missing.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Rc<Element>> {
        let names =
            std::iter::successors(Some(name), |name| self.aliases.get(*name).map(String::as_str));
        names.take(self.aliases.len() + 1).find_map(|name| self.named.get(name))
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        self.files.push(std::path::absolute(path).unwrap_or(path.to_owned()));
        let bytes = element::read_bytes(path, &mut self.budget)?;
        self.budget = self.budget.saturating_sub(FILE_WEIGHT);
        Ok(bytes)
    }

    /// `chain` has the files that have led to it.
    fn add_root(&mut self, root: &Rc<Element>, chain: &mut Vec<PathBuf>) {
        match root.space.as_str() {
            "beans" | "batch" => self.add(root, chain),
            _ if chain.len() > 1 => {
                self.findings.push(Finding::new(&root.spot, "this is not a file of Spring's beans"))
            }
            _ => {}
        }
    }

    fn add(&mut self, element: &Rc<Element>, chain: &mut Vec<PathBuf>) {
        match (element.space.as_str(), element.name.as_str()) {
            ("beans", "beans")
                if element.attribute("profile").is_some_and(|it| it.contains(['&', '|', '('])) =>
            {
                self.findings.push(Finding::new(
                    &element.spot,
                    "a profile can only be a list of names, each perhaps behind `!`",
                ));
            }
            ("beans", "beans") if !self.placeholders.has_profile(element.attribute("profile")) => {}
            ("beans", "beans") => {
                for name in ["default-merge", "default-autowire"] {
                    if element
                        .attribute(name)
                        .is_some_and(|it| !["default", "false", "no"].contains(&it))
                    {
                        let finding =
                            Finding::new(&element.spot, format!("`{name}` has no counterpart"));
                        self.findings.push(finding.with_hint("write out what it would do"));
                    }
                }
                element.children.iter().for_each(|child| self.add(child, chain));
            }
            ("beans", "import") => self.import(element, chain),
            ("beans", "alias") => {
                let pair = element.attribute("alias").zip(element.attribute("name"));
                self.aliases.extend(pair.map(|(alias, name)| (alias.to_owned(), name.to_owned())));
            }
            _ => {
                self.top_level.push(Rc::clone(element));
                self.name(element);
            }
        }
    }

    /// The steps and flows within a job are beans too, and can be parents.
    fn name(&mut self, element: &Rc<Element>) {
        let implied = element.is("batch", "job-repository").then_some("jobRepository");
        let further =
            element.attribute("name").filter(|_| element.is("beans", "bean")).unwrap_or_default();
        let further = further.split([',', ';', ' ']).filter(|name| !name.is_empty());
        for name in element.attribute("id").or(implied).into_iter().chain(further) {
            self.named.insert(name.to_owned(), Rc::clone(element));
        }
        let mut within: Vec<_> =
            element.children.iter().filter(|_| element.space == "batch").collect();
        while let Some(inner) = within.pop() {
            if let Some(id) = inner
                .attribute("id")
                .filter(|id| inner.is("batch", "step") && inner.attribute("parent") != Some(id))
            {
                self.named.entry(id.to_owned()).or_insert_with(|| Rc::clone(inner));
            }
            within.extend(inner.children.iter().filter(|child| child.space == "batch"));
        }
    }

    fn import(&mut self, element: &Element, chain: &mut Vec<PathBuf>) {
        let written = element.attribute("resource").unwrap_or_default();
        let Some(name) = self.early(written, &element.spot) else { return };
        for path in self.resources.expand(&name, folder_of(&element.spot.file)) {
            let refused = |why: &str| {
                Finding::new(&element.spot, format!("cannot import `{written}`: {why}"))
            };
            let root = match identity(&path) {
                file if chain.contains(&file) => {
                    Err(refused("it leads back here, so the imports form a cycle"))
                }
                _ if chain.len() == MAX_IMPORT_DEPTH => {
                    Err(refused("imports are nested too deeply"))
                }
                _ => self
                    .read(&path)
                    .map_err(|why| refused(&why).with_hint("`--classpath` adds folders to search")),
            };
            match root.and_then(|bytes| element::parse(&path, &bytes)) {
                Ok(root) => {
                    chain.push(identity(&path));
                    self.add_root(&root, chain);
                    chain.pop();
                }
                Err(finding) => self.findings.push(finding),
            }
        }
    }

    /// `text` with the placeholders that are known by now filled in.
    fn early(&mut self, text: &str, spot: &Spot) -> Option<String> {
        let filled = self
            .placeholders
            .fill(text, false)
            .and_then(|text| text.literal().map_err(|why| vec![why]));
        filled
            .map_err(|problems| {
                self.findings.extend(problems.into_iter().map(|why| Finding::new(spot, why)))
            })
            .ok()
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

//! `${name}` and `${name:default}`, from `-D`, the environment and property files, in that order.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::definition::Definition;
use super::text::{Piece, Text};
use super::{Context, Shape, Value, folder_of};
use crate::{Finding, Spot};

const MAX_DEPTH: usize = 32;
/// Values that name each other could otherwise double with each level.
const MAX_STEPS: usize = 1 << 10;
const CONFIGURERS: [&str; 3] = [
    "PropertySourcesPlaceholderConfigurer",
    "PropertyPlaceholderConfigurer",
    "<context:property-placeholder>",
];

pub(crate) struct Placeholders {
    system: BTreeMap<String, String>,
    /// Those of files, where they are to go before the others.
    overriding: BTreeMap<String, String>,
    local: BTreeMap<String, String>,
}

impl Placeholders {
    pub(super) fn new(mut system: BTreeMap<String, String>) -> Self {
        let folder = |folder: Option<std::path::PathBuf>| folder.map(|it| it.display().to_string());
        let of_the_jvm = [
            ("java.io.tmpdir", Some("/tmp".to_owned())),
            ("user.dir", folder(std::env::current_dir().ok())),
            ("user.home", folder(std::env::home_dir())),
            ("file.separator", Some("/".to_owned())),
            ("line.separator", Some("\n".to_owned())),
        ];
        for (name, value) in of_the_jvm {
            value.map(|value| system.entry(name.to_owned()).or_insert(value));
        }
        Self { system, overriding: BTreeMap::new(), local: BTreeMap::new() }
    }

    /// Whether one of these profiles is active, or none is asked for.
    pub(super) fn has_profile(&self, profiles: Option<&str>) -> bool {
        let words = |text: &str| {
            text.split([',', ';', ' '])
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let active = self
            .fill("${spring.profiles.active:default}", false)
            .ok()
            .and_then(|it| it.literal().ok());
        let active = words(&active.unwrap_or_default());
        let is_active = |profile: &String| {
            active.iter().any(|it| it == profile.trim_start_matches('!'))
                != profile.starts_with('!')
        };
        profiles.is_none_or(|profiles| words(profiles).iter().any(is_active))
    }

    /// With `hides_secrets`, a placeholder whose name speaks of one becomes an environment variable.
    pub fn fill(&self, text: &str, hides_secrets: bool) -> Result<Text, Vec<String>> {
        let (filled, problems) = self.fill_anyway(text, hides_secrets);
        if problems.is_empty() { Ok(filled) } else { Err(problems) }
    }

    /// The `value` that a bean of properties has under `key`, which is a secret as a placeholder's name is.
    pub fn fill_entry(&self, key: &str, value: &str, hides_secrets: bool) -> Option<Text> {
        match variable_of(key) {
            variable if hides_secrets && is_secret(&variable) => {
                Some(Text(vec![Piece::Env(variable)]))
            }
            _ => self.fill(value, hides_secrets).ok(),
        }
    }

    /// One that has no value becomes an environment variable too.
    pub fn fill_anyway(&self, text: &str, hides_secrets: bool) -> (Text, Vec<String>) {
        let mut filling =
            Filling { known: self, hides_secrets, problems: Vec::new(), steps: Cell::new(0) };
        (filling.fill(text, 0), filling.problems)
    }
}

struct Filling<'a> {
    known: &'a Placeholders,
    hides_secrets: bool,
    problems: Vec<String>,
    steps: Cell<usize>,
}

impl Filling<'_> {
    fn fill(&mut self, mut rest: &str, depth: usize) -> Text {
        let mut filled = Text::default();
        while let Some((before, inner, after)) = braced(rest, "${") {
            filled.append(before.into());
            filled.append(self.value(inner, depth));
            rest = after;
        }
        filled.append(rest.into());
        filled
    }

    fn value(&mut self, inner: &str, depth: usize) -> Text {
        if depth == MAX_DEPTH || self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            self.problems =
                vec!["its placeholders name each other in a cycle, or too often".to_owned()];
            return Text::default();
        }
        let colon = inner
            .match_indices(':')
            .map(|(at, _)| at)
            .find(|at| inner[..*at].matches('{').count() == inner[..*at].matches('}').count());
        let (name, default) =
            colon.map_or((inner, None), |at| (&inner[..at], Some(&inner[at + 1..])));
        let name = self.fill(name, depth + 1).literal().unwrap_or_default();
        let Placeholders { system, overriding, local } = self.known;
        let variable = variable_of(&name);
        let from_environment = [&name, &variable].into_iter().find(|name| {
            !name.is_empty() && !name.contains('=') && std::env::var_os(name).is_some()
        });
        let value = match (overriding.get(&name).or(system.get(&name)), from_environment) {
            (None, Some(variable)) => return Text(vec![Piece::Env(variable.clone())]),
            (first, _) => first.or(local.get(&name)).map(String::as_str).or(default),
        };
        match value {
            Some(value) if value.is_empty() || !(is_secret(&variable) && self.hides_secrets) => {
                self.fill(value, depth + 1)
            }
            _ => {
                self.problems.extend(
                    value.is_none().then(|| format!("the placeholder `${{{name}}}` has no value")),
                );
                Text(vec![Piece::Env(variable)])
            }
        }
    }
}

/// The environment variable for a property.
pub(crate) fn variable_of(name: &str) -> String {
    let spelt = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
    name.chars().map(spelt).collect()
}

/// Whether the name of a property or a variable speaks of a secret.
pub(crate) fn is_secret(name: &str) -> bool {
    let name = variable_of(name);
    ["PASSW", "PASSPHRASE", "SECRET", "PWD", "CREDENTIAL"].iter().any(|part| name.contains(part))
        || name
            .split('_')
            .any(|word| word == "PASS" || word.ends_with("TOKEN") || word.ends_with("APIKEY"))
}

/// What stands before the first `opening`, within its braces, and behind them.
pub(super) fn braced<'t>(text: &'t str, opening: &str) -> Option<(&'t str, &'t str, &'t str)> {
    let (before, rest) = text.split_once(opening)?;
    let mut depth = 1;
    let (end, _) = rest.char_indices().find(|(_, c)| {
        depth += i32::from(*c == '{') - i32::from(*c == '}');
        depth == 0
    })?;
    Some((before, &rest[..end], &rest[end + 1..]))
}

/// Files go over the properties that are written out, unless `localOverride` is set.
fn by_precedence(definition: &Definition) -> Vec<&(String, Value)> {
    let is_reversed = definition.text("localOverride") == Some("true");
    let mut properties: Vec<_> = definition.properties.iter().collect();
    properties.sort_by_key(|(name, _)| name.starts_with("location") != is_reversed);
    properties
}

impl Context {
    pub(super) fn configure_placeholders(&mut self) {
        let mut definitions: Vec<_> =
            self.top_level.iter().filter_map(|element| self.define(element).ok()).collect();
        definitions
            .sort_by_key(|it| it.text("order").and_then(|it| it.parse().ok()).unwrap_or(i32::MAX));
        for definition in definitions {
            if definition.is_abstract
                || !CONFIGURERS.iter().any(|name| definition.class.ends_with(name))
            {
                continue;
            }
            let flag = |name| definition.text(name) == Some("true");
            let mut found = BTreeMap::new();
            for (name, value) in by_precedence(&definition) {
                match name.as_str() {
                    "properties" | "propertiesRef" => found.extend(self.properties_in(value)),
                    "location" | "locations" => {
                        found.extend(self.property_files(value, flag("ignoreResourceNotFound")))
                    }
                    "placeholderPrefix" | "placeholderSuffix" | "valueSeparator" | "nullValue" => {
                        self.findings.push(Finding::new(
                            &value.spot,
                            format!("`{name}` of placeholders is not supported"),
                        ));
                    }
                    _ => {}
                }
            }
            // The older configurer only falls back on the system's properties, unless it is told otherwise.
            let is_old = definition.class.ends_with(CONFIGURERS[1])
                && !definition
                    .text("systemPropertiesModeName")
                    .is_some_and(|it| it.ends_with("OVERRIDE"));
            let known = &mut self.placeholders;
            let target = if flag("localOverride") || is_old {
                &mut known.overriding
            } else {
                &mut known.local
            };
            // The first configurer that knows a name has filled it in.
            found.append(target);
            *target = found;
        }
    }

    pub(super) fn load_tables(&mut self) {
        for element in self.top_level.clone() {
            let is_one = element.is("util", "properties") || element.is("util", "map");
            if let Some(id) = element.attribute("id").filter(|_| is_one) {
                let entries = self.properties_in(&Value::of(&element));
                self.tables.insert(id.to_owned(), entries);
            }
        }
    }

    /// Those of `<props>`, of a text of lines, or of a bean that loads some.
    fn properties_in(&mut self, value: &Value) -> BTreeMap<String, String> {
        let text = |value: &Value| {
            if let Shape::Text(text) = &value.shape { Some(text.clone()) } else { None }
        };
        let element = match &value.shape {
            Shape::Map(entries) => {
                return entries
                    .iter()
                    .filter_map(|(key, value)| text(key).zip(text(value)))
                    .collect();
            }
            Shape::Text(lines) if lines.contains('=') => {
                return self.parsed(lines.as_bytes(), &value.spot);
            }
            Shape::Text(name) | Shape::Reference(name) => self.find(name).cloned(),
            Shape::Bean(element) => Some(element.clone()),
            _ => None,
        };
        let Some(definition) = element.and_then(|element| self.define(&element).ok()) else {
            self.findings.push(Finding::new(&value.spot, "these properties cannot be found"));
            return BTreeMap::new();
        };
        let mut found = BTreeMap::new();
        for (name, value) in by_precedence(&definition) {
            match (name.as_str(), &value.shape) {
                ("location" | "locations", _) => found.extend(self.property_files(
                    value,
                    definition.property("ignoreResourceNotFound").is_some(),
                )),
                ("properties" | "value", Shape::Map(_)) => found.extend(self.properties_in(value)),
                _ => {}
            }
        }
        found
    }

    fn property_files(&mut self, value: &Value, may_be_missing: bool) -> BTreeMap<String, String> {
        let mut found = BTreeMap::new();
        match &value.shape {
            Shape::List(members) => members
                .iter()
                .for_each(|member| found.extend(self.property_files(member, may_be_missing))),
            Shape::Text(written) => {
                let count = self.findings.len();
                let names = self.early(written, &value.spot).unwrap_or_default();
                let names = names.split(',').filter(|name| !name.trim().is_empty());
                let paths: Vec<_> = names
                    .flat_map(|name| self.resources.expand(name, folder_of(&value.spot.file)))
                    .collect();
                self.findings.truncate(if may_be_missing { count } else { usize::MAX });
                for path in paths.iter().filter(|path| path.exists() || !may_be_missing) {
                    match self.read(path) {
                        Ok(bytes) => found.extend(self.parsed(&bytes, &Spot::whole(path))),
                        Err(why) => {
                            let finding = Finding::new(
                                &value.spot,
                                format!("cannot read the properties in {}: {why}", path.display()),
                            );
                            self.findings
                                .push(finding.with_hint("`--classpath` adds folders to search"));
                        }
                    }
                }
            }
            _ => self
                .findings
                .push(Finding::new(&value.spot, "write the name of a property file here")),
        }
        found
    }

    /// Java reads Latin-1 by default, but a file that is valid UTF-8 was hardly meant so.
    fn parsed(&mut self, bytes: &[u8], spot: &Spot) -> BTreeMap<String, String> {
        let encoding = if std::str::from_utf8(bytes).is_ok() {
            encoding_rs::UTF_8
        } else {
            encoding_rs::WINDOWS_1252
        };
        let mut found = BTreeMap::new();
        let read = java_properties::PropertiesIter::new_with_encoding(bytes, encoding)
            .read_into(|name, value| _ = found.insert(name, value));
        if let Err(error) = read {
            // Its words may quote a password.
            let spot = Spot { line: spot.line.or(error.line_number()), ..spot.clone() };
            self.findings.push(Finding::new(&spot, "this is not a valid line of properties"));
        }
        found
    }
}

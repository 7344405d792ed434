//! Paths of elements and attributes, and the namespaces of their names.

use std::collections::BTreeMap;

use chunkwise_core::{Error, Result, class};
use quick_xml::events::BytesStart;
use quick_xml::name::{NamespaceResolver, QName, ResolveResult};

use crate::tree::{MAX_STEPS, quoted};

#[doc(hidden)]
#[derive(Clone, Default, PartialEq)]
pub struct Step {
    /// With its prefix, as the path has it.
    pub(super) written: String,
    name: String,
    /// Any will do without one.
    namespace: Option<String>,
    pub(super) is_attribute: bool,
    /// Its place among the elements of its name, from 1.
    pub(super) place: Option<usize>,
}

impl AsRef<str> for Step {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Step {
    pub(super) fn matches(&self, name: QName<'_>, is_attribute: bool, scopes: &Scopes) -> bool {
        (self.name == "*" || self.name == name.local_name().into_inner())
            && self.admits(name, is_attribute, scopes)
    }

    /// As [`matches`](Self::matches), for a step that was looked up by its name.
    pub(super) fn admits(&self, name: QName<'_>, is_attribute: bool, scopes: &Scopes) -> bool {
        let is_in = |wanted: &String| {
            let found = scopes.0.as_ref().map(|scopes| scopes.resolve(name, !is_attribute).0);
            matches!(found, Some(ResolveResult::Bound(found)) if found.0 == wanted)
        };
        self.is_attribute == is_attribute && self.namespace.as_ref().is_none_or(is_in)
    }
}

/// The job's prefixes, each with its namespace.
#[derive(Clone, Default)]
pub(super) struct Namespaces(pub BTreeMap<String, String>);

impl Namespaces {
    pub fn add(&mut self, more: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) {
        self.0.extend(more.into_iter().map(|(prefix, name)| (prefix.into(), name.into())));
    }

    pub fn scopes(&self) -> Scopes {
        Scopes((!self.0.is_empty()).then(NamespaceResolver::default))
    }

    pub fn field_steps(&self, path: &str) -> Result<Vec<Step>> {
        let steps = path.split('/').filter(|_| path != ".").map(|step| self.step(step));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        if steps.iter().rev().skip(1).any(|step| step.is_attribute) {
            return Err(Error::config(format!("`{path}` goes on behind an attribute")));
        }
        Ok(steps)
    }

    /// Slashes at its start are the caller's affair.
    pub fn record_steps(&self, path: &str) -> Result<Vec<Step>> {
        let steps = path.trim_start_matches('/').split('/').map(|step| match step {
            "*" => Ok(Step { name: step.into(), ..Step::default() }),
            _ => self.step(step),
        });
        let steps = steps.collect::<Result<Vec<_>>>().map_err(|error| error.about("`records`"))?;
        if steps.len() > MAX_STEPS || steps.iter().any(|it| it.is_attribute || it.place.is_some()) {
            let message = format!("`records` is at most {MAX_STEPS} names, with no `@` or `[`");
            return Err(Error::config(message));
        }
        Ok(steps)
    }

    fn step(&self, step: &str) -> Result<Step> {
        let placed = step.strip_suffix(']').and_then(|step| step.split_once('['));
        let (written, is_attribute, place) = match (step.strip_prefix('@'), placed) {
            (Some(name), _) => (name, true, None),
            (None, Some((name, place))) => {
                let place = place.parse().ok().filter(|place| *place > 0).ok_or_else(|| {
                    Error::config(format!("in `{step}`, the brackets must hold a number from 1"))
                })?;
                (name, false, Some(place))
            }
            (None, None) => (step, false, None),
        };
        let (prefix, name) = written.split_once(':').unwrap_or(("", written));
        check_name(name)?;
        let namespace = match (prefix, self.0.get(prefix)) {
            ("", default) => default.filter(|_| !is_attribute),
            ("xml", _) => None,
            (_, None) => {
                return Err(Error::config(format!("the prefix of `{written}` has no namespace"))
                    .with_hint("add it to `namespaces`, or leave the prefix out"));
            }
            (_, known) => known,
        };
        let (written, name, namespace) = (written.into(), name.into(), namespace.cloned());
        Ok(Step { written, name, namespace, is_attribute, place })
    }
}

/// Fails unless it is a name of XML 1.0 with no prefix.
pub(super) fn check_name(name: &str) -> Result<()> {
    let may_start = |c: char| {
        c.is_ascii_alphabetic()
            || matches!(u32::from(c), 0x5F | 0xC0..=0xD6 | 0xD8..=0xF6 | 0xF8..=0x2FF
                | 0x370..=0x37D | 0x37F..=0x1FFF | 0x200C..=0x200D | 0x2070..=0x218F
                | 0x2C00..=0x2FEF | 0x3001..=0xD7FF | 0xF900..=0xFDCF | 0xFDF0..=0xFFFD
                | 0x10000..=0xEFFFF)
    };
    let may_follow = |c: char| {
        matches!(c, '0'..='9' | '-' | '.' | '·' | '\u{300}'..='\u{36F}' | '‿' | '⁀') || may_start(c)
    };
    match name.starts_with(may_start) && name.chars().all(may_follow) && name != "xmlns" {
        true => Ok(()),
        false => Err(Error::config(format!("{} cannot be a name in XML", quoted(name)))),
    }
}

/// The file's prefixes at one place in it. They are kept only if the job has namespaces.
pub(super) struct Scopes(Option<NamespaceResolver>);

impl Scopes {
    pub fn enter(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let entered = self.0.iter_mut().try_for_each(|scopes| scopes.push(tag));
        entered.map_err(|error| Error::new(class::PARSE, error.to_string()))
    }

    pub fn leave(&mut self) {
        self.0.iter_mut().for_each(NamespaceResolver::pop);
    }

    /// As attributes, the declarations that the element just entered has from its ancestors.
    pub fn inherited(&self, tag: &BytesStart<'_>) -> String {
        use quick_xml::name::PrefixDeclaration::{Default, Named};

        let own: Vec<_> =
            tag.attributes().flatten().filter_map(|it| it.key.as_namespace_binding()).collect();
        let all = self.0.iter().flat_map(NamespaceResolver::bindings);
        let inherited = all.filter(|(prefix, _)| !own.contains(prefix)).map(|(prefix, name)| {
            let name = name.0.replace('"', "&quot;");
            match prefix {
                Default => format!(" xmlns=\"{name}\""),
                Named(prefix) => format!(" xmlns:{prefix}=\"{name}\""),
            }
        });
        inherited.collect()
    }

    pub fn are_kept(&self) -> bool {
        self.0.is_some()
    }
}

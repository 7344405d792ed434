//! One setting of a bean. Each way to read it gives `None` only after it has reported why.

use std::rc::Rc;

use super::{Bean, Element, Shape, Text, Value, expression};
use crate::table::literal;
use crate::translator::Translator;
use crate::{Finding, Spot};

#[derive(Clone)]
pub(crate) struct Property<'t> {
    pub translator: &'t Translator<'t>,
    name: String,
    value: Value,
}

impl<'t> Property<'t> {
    pub(super) fn of(translator: &'t Translator<'t>, name: &str, value: &Value) -> Option<Self> {
        // A reference may lead to `<util:list>` and its like.
        let referred = if let Shape::Reference(name) = &value.shape {
            translator.context.find(name)
        } else {
            None
        };
        let value = referred
            .filter(|element| element.space == "util")
            .map_or_else(|| value.clone(), Value::of);
        (!matches!(value.shape, Shape::Null)).then(|| Self {
            translator,
            name: name.to_owned(),
            value,
        })
    }

    /// The bean of this name, which Spring takes by default, if there is one.
    pub fn by_default(translator: &'t Translator<'t>, name: &str) -> Option<Self> {
        let spot = &translator.context.find(name)?.spot;
        Self::of(translator, name, &Value::new(Shape::Reference(name.to_owned()), spot))
    }

    pub fn spot(&self) -> &Spot {
        &self.value.spot
    }

    pub fn shape(&self) -> &Shape {
        &self.value.shape
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Option<T> {
        self.translator.report(Finding::new(self.spot(), message));
        None
    }

    /// See [`Bean::note`].
    pub fn note(&self, message: impl Into<String>) {
        self.translator.notes.borrow_mut().push(Finding::new(self.spot(), message));
    }

    pub fn must_be<T>(&self, expected: &str) -> Option<T> {
        self.refuse(format!("`{}` must be {expected}", self.name))
    }

    /// With its placeholders filled in, and its expressions as variables.
    pub fn text(&self) -> Option<Text> {
        let Shape::Text(written) = self.shape() else { return self.wrapped()?.text() };
        let (filled, unset) = self.translator.fill_anyway(written);
        for problem in unset {
            let hint =
                "give it a value in a property file, in the environment, or with `-D name=value`";
            self.translator.report(Finding::new(self.spot(), problem).with_hint(hint));
        }
        expression::bind(filled, self.translator)
            .map_err(|problems| {
                let hint = "only `jobParameters['x']`, the two contexts, the job's and the \
                 step's name, and text joined by `+` are";
                problems.into_iter().for_each(|problem| {
                    self.translator.report(Finding::new(self.spot(), problem).with_hint(hint))
                });
            })
            .ok()
    }

    /// The one value that a bean such as a `String` or a `FileSystemResource` stands for.
    fn wrapped(&self) -> Option<Self> {
        if matches!(self.shape(), Shape::List(_) | Shape::Map(_)) {
            return self.must_be("a single value");
        }
        self.bean(|bean| {
            let prefix = match bean.stock() {
                "FileSystemResource" | "PathResource" | "FileUrlResource" => "file:",
                "ClassPathResource" => "classpath:",
                "UrlResource" | "ExitStatus" | "java.io.File" => "",
                class if class.starts_with("java.lang.") => "",
                _ => return bean.unported(),
            };
            let mut inner = bean.argument(0).or_else(|| bean.lacks("constructor-arg"))?;
            let Shape::Text(text) = &mut inner.value.shape else { return inner.must_be("text") };
            text.insert_str(0, prefix);
            Some(inner)
        })
    }

    /// As a setting of a job file, which may be bound late.
    pub fn template(&self) -> Option<String> {
        self.text().map(|text| text.template())
    }

    /// For a setting that must be known now.
    pub fn literal(&self) -> Option<String> {
        let reported = self.translator.findings.borrow().len();
        match self.text()?.literal() {
            Ok(text) => Some(text),
            Err(_) if self.translator.findings.borrow().len() > reported => None,
            Err(why) => self.refuse(format!("`{}`: {why}", self.name)),
        }
    }

    pub fn flag(&self) -> Option<bool> {
        match self.literal()?.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => self.must_be("true or false"),
        }
    }

    pub fn integer(&self) -> Option<i64> {
        self.literal()?.trim().parse().ok().or_else(|| self.must_be("a whole number"))
    }

    /// A whole number, or text that becomes one when the step starts.
    pub fn late_integer(&self) -> Option<toml::Value> {
        let text = self.text()?.trimmed();
        match text.0.iter().all(|piece| matches!(piece, super::Piece::Literal(_))) {
            true => self.integer().map(Into::into),
            false => Some(text.template().into()),
        }
    }

    /// The members of a list. Any other value is a list of one.
    pub fn list(&self) -> Vec<Self> {
        match self.shape() {
            Shape::List(members) => members
                .iter()
                .filter_map(|member| Self::of(self.translator, &self.name, member))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    /// An array of strings: a list, or one text with commas.
    pub fn texts(&self) -> Option<Vec<Text>> {
        match self.shape() {
            Shape::List(_) => all(self.list().iter().map(Self::text)),
            _ => {
                let text = self.text()?;
                // A converted job keeps its variables, and cannot cut them.
                let text =
                    if self.translator.is_converting() { text } else { text.with_environment() };
                Some(text.split(|c| c == ','))
            }
        }
    }

    /// An array of resources, each of which may be a pattern.
    pub fn resources(&self) -> Option<Vec<String>> {
        let paths = |text: &Text| {
            let path = text.template();
            if path
                .rsplit_once('/')
                .is_some_and(|(folder, _)| folder.replace("classpath*:", "").contains(['*', '?']))
            {
                return self
                    .refuse("only the last part of a path can be a pattern; list the folders");
            }
            if path.rsplit(['/', ':']).next().is_some_and(|name| name.ends_with('*')) {
                self.note("this pattern passes over hidden files, and those that end in `.part`");
            }
            if !path.trim_start().starts_with("classpath*:") {
                return Some(vec![path]);
            }
            let name = text
                .literal()
                .ok()
                .or_else(|| self.refuse("`classpath*:` cannot be bound late"))?;
            let found = self.translator.context.resources.all_on_classpath(&name);
            let urls = found
                .iter()
                .map(|path| literal(&format!("file:{}", path.display()).replace('%', "%25")));
            Some(if found.len() > 1 { urls.collect() } else { vec![path] })
        };
        all(self.texts()?.iter().map(paths)).map(|paths| paths.concat())
    }

    /// Whether it names a bean that is being read.
    pub fn leads_back(&self) -> bool {
        let Shape::Reference(name) = self.shape() else { return false };
        self.translator.context.find(name).is_some_and(|it| self.translator.is_open(it))
    }

    /// As [`texts`](Self::texts), for names that must be known now.
    pub fn names(&self) -> Option<Vec<String>> {
        let name = |text: &Text| {
            text.literal().map_or_else(
                |why| self.refuse(format!("`{}`: {why}", self.name)),
                |name| Some(name.trim().to_owned()),
            )
        };
        all(self.texts()?.iter().map(name))
    }

    /// The keys and values of a map, in the order written.
    pub fn map(&self) -> Option<Vec<(Self, Self)>> {
        let Shape::Map(entries) = self.shape() else { return self.must_be("a map") };
        let of = |value| Self::of(self.translator, &self.name, value);
        all(entries.iter().map(|(key, value)| {
            of(key).zip(of(value)).or_else(|| self.must_be("a map without nulls"))
        }))
    }

    /// The element of the bean that it names or holds.
    pub fn element(&self) -> Option<Rc<Element>> {
        let name = match self.shape() {
            Shape::Bean(element) => return Some(Rc::clone(element)),
            Shape::Text(name) | Shape::Reference(name) => name,
            _ => return self.must_be("a bean"),
        };
        let name = Self { value: Value::text(name, self.spot()), ..self.clone() }.literal()?;
        let found = self.translator.context.find(name.trim()).cloned();
        found.or_else(|| self.refuse(format!("there is no bean `{}`", name.trim())))
    }

    /// See [`Bean::with`].
    pub fn bean<T>(&self, read: impl FnOnce(&Bean<'t>) -> Option<T>) -> Option<T> {
        Bean::with(self.translator, &self.element()?, read)
    }
}

/// Goes on after a faulty item, so that the others get to report theirs.
pub(crate) fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

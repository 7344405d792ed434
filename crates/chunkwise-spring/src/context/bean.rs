//! A bean that remembers which of its settings were asked for. Asking for one is what supports it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use super::definition::Definition;
use super::{Element, Property, Shape};
use crate::translator::Translator;
use crate::{Finding, Role, Spot};

pub(crate) struct Bean<'t> {
    pub translator: &'t Translator<'t>,
    pub element: Rc<Element>,
    definition: Definition,
    asked: RefCell<HashSet<String>>,
    /// Whether it was dealt with as a whole.
    is_settled: Cell<bool>,
}

impl<'t> Bean<'t> {
    /// Hands `read` the bean that `element` defines, and then reports each setting that it has not asked for.
    /// So `read` must ask for all of them before it gives up on one.
    pub fn with<T>(
        translator: &'t Translator<'t>,
        element: &Rc<Element>,
        read: impl FnOnce(&Self) -> Option<T>,
    ) -> Option<T> {
        let definition = translator
            .context
            .define(element)
            .map_err(|finding| translator.report(finding))
            .ok()?;
        let bean = Self {
            translator,
            element: Rc::clone(element),
            definition,
            asked: RefCell::default(),
            is_settled: Cell::new(true),
        };
        if bean.definition.is_abstract {
            return bean
                .refuse(format!("{} is abstract, so it can only be a parent", bean.subject()));
        }
        let read = translator.within(element, || {
            bean.is_settled.set(false);
            read(&bean)
        });
        let names = bean.definition.properties.iter().map(|(name, value)| (name.clone(), value));
        let arguments = bean
            .definition
            .arguments
            .iter()
            .enumerate()
            .map(|(index, (_, value))| (argument_name(index), value));
        for (name, value) in names.chain(arguments).filter(|_| !bean.is_settled.get()) {
            if !bean.asked.borrow().contains(&name) && !matches!(value.shape, Shape::Null) {
                translator.report(Finding::new(
                    &value.spot,
                    format!("`{name}` of {} has no counterpart", bean.subject()),
                ));
            }
        }
        read
    }

    pub fn id(&self) -> Option<&str> {
        self.definition.id.as_deref()
    }

    pub fn spot(&self) -> &Spot {
        &self.element.spot
    }

    /// Its class's full name, or for another namespace a tag such as `<task:executor>`.
    pub fn class(&self) -> &str {
        &self.definition.class
    }

    /// The simple name of its class if that is one of Spring's, whose packages differ between versions. Else as [`class`](Self::class).
    pub fn stock(&self) -> &str {
        let class = self.class();
        let is_a_sample = class.contains(".sample");
        class
            .rsplit('.')
            .next()
            .filter(|_| class.starts_with("org.springframework.") && !is_a_sample)
            .unwrap_or(class)
    }

    /// What a message calls it.
    pub fn subject(&self) -> String {
        match (self.id(), self.class()) {
            (Some(id), "") => format!("bean `{id}`"),
            (Some(id), tag) if tag.starts_with('<') => format!("{tag} `{id}`"),
            (Some(id), class) => format!("bean `{id}` ({class})"),
            (None, tag) if tag.starts_with('<') => format!("this {tag}"),
            (None, class) => format!("this bean ({class})"),
        }
    }

    /// The property of this name, or the constructor's argument. `<null/>` is none.
    pub fn get(&self, name: &str) -> Option<Property<'t>> {
        self.ignore(&[name]);
        let named =
            self.definition.arguments.iter().position(|(known, _)| known.as_deref() == Some(name));
        let argument = named.and_then(|index| self.argument(index));
        self.definition
            .property(name)
            .and_then(|value| Property::of(self.translator, name, value))
            .or(argument)
    }

    /// As [`get`](Self::get), or else the constructor's argument at `index` if that has no name.
    pub fn get_or_argument(&self, name: &str, index: usize) -> Option<Property<'t>> {
        let is_nameless =
            self.definition.arguments.get(index).is_some_and(|(name, _)| name.is_none());
        self.get(name).or_else(|| is_nameless.then(|| self.argument(index)).flatten())
    }

    pub fn argument(&self, index: usize) -> Option<Property<'t>> {
        let name = argument_name(index);
        self.ignore(&[&name]);
        Property::of(self.translator, &name, &self.definition.arguments.get(index)?.1)
    }

    pub fn require(&self, name: &str) -> Option<Property<'t>> {
        self.get(name).or_else(|| self.lacks(name))
    }

    pub fn lacks<T>(&self, name: &str) -> Option<T> {
        self.translator
            .report(Finding::new(self.spot(), format!("{} needs `{name}`", self.subject())));
        None
    }

    /// Accepts properties that change no result.
    pub fn ignore(&self, names: &[&str]) {
        self.asked.borrow_mut().extend(names.iter().map(|name| (*name).to_owned()));
    }

    pub fn ignore_the_rest(&self) {
        self.is_settled.set(true);
    }

    /// Every property, and then every argument by its name or as `arg0` and so on.
    pub fn all(&self) -> Vec<(String, Property<'t>)> {
        self.ignore_the_rest();
        self.settings()
    }

    /// As [`all`](Self::all), without asking for them.
    pub fn settings(&self) -> Vec<(String, Property<'t>)> {
        let arguments = self.definition.arguments.iter().enumerate();
        let arguments = arguments
            .map(|(index, (name, value))| (name.clone().unwrap_or(format!("arg{index}")), value));
        let all = self
            .definition
            .properties
            .iter()
            .map(|(name, value)| (name.clone(), value))
            .chain(arguments);
        all.filter_map(|(name, value)| {
            Some((name.clone(), Property::of(self.translator, &name, value)?))
        })
        .collect()
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Option<T> {
        self.ignore_the_rest();
        self.translator.report(Finding::new(self.spot(), message));
        None
    }

    /// Reports a class that we have nothing for. Within a stock component, that makes the whole of it one to port.
    pub fn unported<T>(&self) -> Option<T> {
        self.ignore_the_rest();
        let mut finding =
            Finding::new(self.spot(), format!("{} has no counterpart", self.subject()));
        if let Some((role, name)) = self.translator.component.borrow().last() {
            finding = finding.with_hint(how_to_port(*role, name));
            finding.port = Some(*role);
        }
        self.translator.report(finding);
        None
    }

    /// Tells its author of a difference that need not stop the job.
    pub fn note(&self, message: impl Into<String>) {
        self.translator.notes.borrow_mut().push(Finding::new(self.spot(), message));
    }
}

fn argument_name(index: usize) -> String {
    format!("constructor argument {index}")
}

fn how_to_port(role: Role, name: &str) -> String {
    match role.in_rust() {
        (_, method) if role == Role::Decider => format!(
            "write a Rust closure, and register it with `Components::{method}(\"{name}\", ...)`"
        ),
        _ if role == Role::StepListener => format!(
            "implement the Rust trait `StepListener`, or `ItemListener` for calls about items, \
             and register it with `Components::step_listener(\"{name}\", ...)` or \
             `item_listener`"
        ),
        (trait_name, method) => format!(
            "implement the Rust trait `{trait_name}`, and register it with \
             `Components::{method}(\"{name}\", ...)`"
        ),
    }
}

//! Fills in late-bound settings with what is known by now, and collects what is wrong with them.

use std::env::{self, VarError};
use std::path::PathBuf;

use chunkwise_core::partition::Partition;
use chunkwise_core::{ChunkContext, Error, JobParameters, Result, Schema, Scope};
use chunkwise_row::{Variable, Variables, Verb};
use chunkwise_sql::Reach;

use crate::Problem;
use crate::document::{Node, Place};
use crate::late::{Binding, Late, Setting};
use crate::parameters::Parameters;
use crate::rehearsal::Rehearsal;
use crate::template::{Namespace, Piece, Reference, Template};

/// When settings are filled in, which decides what may still be unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Nothing outside the file is looked at.
    Load,
    /// Anything may be unknown.
    Review,
    /// The contexts are unknown.
    BeforeRun,
    /// Everything must be known.
    Use,
}

/// Text whose variables are filled in.
pub(crate) struct Filled {
    pub text: String,
    /// Whether a secret parameter or the environment had a part in it.
    pub confidential: bool,
}

/// Its methods give `None` for a value that is wrong or not known yet, and record which it was.
/// So ask for all of a component's settings before giving up on one.
pub(crate) struct Binder<'a> {
    pub stage: Stage,
    scope: &'a Scope,
    /// The job's name.
    pub job: &'a str,
    /// Gives the types of parameters that have no value yet.
    declared: Option<&'a Parameters>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    /// If databases may be asked: the tables that the steps so far create or alter.
    pub defined: Option<Vec<String>>,
    pub rehearsal: Option<&'a Rehearsal>,
    /// The names by which the step at hand calls columns. A header's columns take their spelling.
    pub called: Vec<String>,
}

impl<'a> Binder<'a> {
    pub fn new(stage: Stage, scope: &'a Scope, declared: Option<&'a Parameters>) -> Self {
        Self {
            stage,
            scope,
            job: scope.job_name(),
            declared,
            problems: Vec::new(),
            notes: Vec::new(),
            defined: None,
            rehearsal: None,
            called: Vec::new(),
        }
    }

    /// What `build` makes when everything must be known, or else its first problem.
    pub fn for_use<T>(scope: &'a Scope, build: impl FnOnce(&mut Self) -> Option<T>) -> Result<T> {
        let mut binder = Self::new(Stage::Use, scope, None);
        let built = build(&mut binder);
        match binder.problems.into_iter().next() {
            Some(problem) => Err(problem.into_error()),
            None => built.ok_or_else(|| Error::internal("a setting has no value and no problem")),
        }
    }

    /// Reports at `node` what `bind` finds wrong with the values that the file spells out.
    pub fn try_out<T>(node: Node<'_>, bind: impl FnOnce(&mut Binder<'_>) -> T) {
        let nothing = Scope::default();
        let mut binder = Binder::new(Stage::Load, &nothing, None);
        bind(&mut binder);
        node.reading.problems.borrow_mut().extend(binder.problems);
    }

    /// What `bind` makes with the context that the `first` of a step's partitions begins with.
    pub fn in_partition<T>(
        &mut self,
        first: &Partition,
        bind: impl FnOnce(&mut Binder<'_>) -> T,
    ) -> T {
        let mut scope = self.scope.clone();
        first.begin(0, ChunkContext::detached(&mut scope).step_context_mut());
        let (problems, notes, called) = Default::default();
        let defined = self.defined.take();
        let mut own = Binder { scope: &scope, problems, notes, called, defined, ..*self };
        let bound = bind(&mut own);
        self.problems.extend(own.problems);
        self.notes.extend(own.notes);
        self.defined = own.defined;
        bound
    }

    /// Those that have a value by now.
    pub fn parameters(&self) -> &'a JobParameters {
        self.scope.parameters()
    }

    pub fn get<T: Setting>(&mut self, late: &Late<T>) -> Option<T> {
        match &late.binding {
            Binding::Known(value) => Some(value.clone()),
            Binding::Pending(template) => {
                let filled = self.fill(template, &late.place)?;
                self.accept(&late.place, late.parse(&filled.text, filled.confidential))
            }
        }
    }

    /// The inner `None` is a setting that the file leaves out.
    pub fn optional<T: Setting>(&mut self, late: &Option<Late<T>>) -> Option<Option<T>> {
        self.if_any(late, |late, binder| binder.get(late))
    }

    /// As [`optional`](Binder::optional), for a table of settings.
    pub fn if_any<P, T>(
        &mut self,
        plan: &Option<P>,
        bind: impl FnOnce(&P, &mut Self) -> Option<T>,
    ) -> Option<Option<T>> {
        plan.as_ref().map_or(Some(None), |plan| bind(plan, self).map(Some))
    }

    pub fn list<T: Setting>(&mut self, list: &[Late<T>]) -> Option<Vec<T>> {
        self.each(list, Self::get)
    }

    pub fn entries<T: Setting>(&mut self, map: &[(String, Late<T>)]) -> Option<Vec<(String, T)>> {
        self.each(map, |binder, (key, late)| Some((key.clone(), binder.get(late)?)))
    }

    /// Binds every item, also after one has failed.
    pub fn each<I, T>(
        &mut self,
        items: &[I],
        mut bind: impl FnMut(&mut Self, &I) -> Option<T>,
    ) -> Option<Vec<T>> {
        items.iter().map(|item| bind(self, item)).collect::<Vec<_>>().into_iter().collect()
    }

    /// A setting that the checkpoint will hold, and that therefore cannot use a secret.
    pub fn stored<T: Setting>(&mut self, late: &Late<T>) -> Option<T> {
        let is_secret = |name: &str| {
            self.scope.parameters().iter().any(|(known, given)| known == name && given.secret)
        };
        if let Binding::Pending(Template(pieces)) = &late.binding
        && pieces.iter().any(|piece| matches!(piece, Piece::Variable(Reference { namespace: Namespace::Params, name }) if is_secret(name)))
    {
        let error = Error::config("the checkpoint stores this setting, so it cannot use a secret");
        return self.accept(&late.place, Err(error));
    }
        self.get(late)
    }

    /// A path, which is relative to the job file.
    pub fn path(&mut self, late: &Late<String>) -> Option<PathBuf> {
        self.get(late).map(|path| late.place.resolve(&path))
    }

    /// What is filled in is never looked at again, so a value cannot name a variable.
    pub fn fill(&mut self, template: &Template, place: &Place) -> Option<Filled> {
        let pieces = self.each(&template.0, |binder, piece| match piece {
            Piece::Text(text) => Some(Filled { text: text.clone(), confidential: false }),
            Piece::Variable(reference) => binder.look_up(reference, place),
        })?;
        let confidential = pieces.iter().any(|piece| piece.confidential);
        Some(Filled { text: pieces.into_iter().map(|piece| piece.text).collect(), confidential })
    }

    fn look_up(&mut self, reference: &Reference, place: &Place) -> Option<Filled> {
        let Reference { namespace, name } = reference;
        if self.stage == Stage::Load {
            return None;
        }
        if *namespace == Namespace::Env {
            return self.environment(name, place).map(|text| Filled { text, confidential: true });
        }
        if let Some(value) = self.scope.variable(namespace.name(), name).filter(|v| !v.is_null()) {
            let mut secrets = self.scope.parameters().iter().filter(|(_, given)| given.secret);
            let confidential = secrets.any(|(_, secret)| secret.value == *value);
            return Some(Filled { text: value.to_string(), confidential });
        }
        match (self.stage, namespace) {
            (Stage::Use, _) => {
                self.report(place, Error::config(format!("`{reference}` has no value")))
            }
            (_, Namespace::Params) => self.unchecked(format!("parameter `{name}` is not given")),
            _ => self.unchecked(format!("`{reference}` is known only when the step starts")),
        }
        None
    }

    fn environment(&mut self, name: &str, place: &Place) -> Option<String> {
        let subject = format!("environment variable `{name}`");
        match env::var(name) {
            Ok(text) => return Some(text),
            Err(VarError::NotPresent) if self.stage == Stage::Review => {
                self.unchecked(format!("{subject} is not set"));
            }
            Err(VarError::NotPresent) => {
                let error = Error::config(format!("{subject} is not set"));
                self.report(place, error.with_hint(format!("set it, as in `export {name}=...`")));
            }
            Err(VarError::NotUnicode(_)) => {
                self.report(place, Error::config(format!("{subject} is not UTF-8")));
            }
        }
        None
    }

    /// The columns behind `verb`, unless it has problems or they are not known yet.
    pub fn follow(&mut self, place: &Place, verb: &Verb, input: &Schema) -> Option<Schema> {
        let output =
            verb.check(input, self).map(|output| output.of_groups(input.members().cloned()));
        output.map_err(|errors| errors.into_iter().for_each(|error| self.report(place, error))).ok()
    }

    /// Notes the tables that SQL of these `reaches` creates or alters.
    pub fn define(&mut self, reaches: Vec<Reach>) {
        if let Some(defined) = &mut self.defined {
            defined.extend(reaches.into_iter().flat_map(|reach| reach.defined));
        }
    }

    /// What a database answers about SQL of this `reach`, if it may be asked and has no complaint.
    pub fn inquire<T>(
        &mut self,
        place: &Place,
        reach: &Reach,
        ask: impl FnOnce(&Scope) -> Result<T, Vec<Error>>,
    ) -> Option<T> {
        let may_change = reach.names_any(self.defined.as_ref()?);
        let is_unknown = |name: &&String| {
            name.split_once('.')
                .is_some_and(|(namespace, key)| self.scope.variable(namespace, key).is_none())
        };
        if let Some(name) = reach.placeholders.iter().find(is_unknown) {
            self.unchecked(format!("`:{name}` has no value yet"));
            return None;
        }
        let answer = ask(self.scope);
        for error in answer.as_ref().err().into_iter().flatten() {
            let error = error.place().into_iter().fold(error.clone(), Error::about);
            match may_change && !error.is("transient") {
                true => self.note(format!(
                    "unless earlier SQL of the job sees to it, {place} fails: {}",
                    error.message()
                )),
                false => self.report(place, error),
            }
        }
        answer.ok()
    }

    pub fn accept<T>(&mut self, place: &Place, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(place, error)).ok()
    }

    pub fn report(&mut self, place: &Place, error: Error) {
        self.problems.push(Problem::new(place, self.scope.parameters().hide_secrets(error)));
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(self.scope.parameters().without_secrets(&note));
    }

    fn unchecked(&mut self, why: String) {
        self.notes.push(format!("{why}, so what depends on it is not checked"));
    }
}

/// A check's findings, as an answer to [`Binder::inquire`].
pub(crate) fn no_problems(problems: Vec<Error>) -> Result<(), Vec<Error>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

impl Variables for Binder<'_> {
    fn get(&self, namespace: &str, name: &str) -> Option<Variable> {
        if let Some(value) = self.scope.variable(namespace, name) {
            return Some(Variable::Value(value.clone()));
        }
        // Loading has made sure that the variable can exist.
        let declared = self.declared.filter(|_| namespace == Namespace::Params.name());
        Some(Variable::Unknown(declared.and_then(|declared| declared.type_of(name))))
    }
}

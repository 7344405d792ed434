//! `job`: a step that runs the job of another file.

use chunkwise_core::{Error, JobParameters, Step};

use super::{Target, Work};
use crate::binder::{Binder, Stage};
use crate::confinement::{PathSetting, Role};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Place, quoted};
use crate::late::{Late, Scalar};
use crate::parameters::{Arguments, Parameters};
use crate::report::Delivery;
use crate::step::Roles;
use crate::{JobFile, Problem, template};

struct ChildPlan {
    file: JobFile,
    /// Where the file is named.
    place: Place,
    given: Vec<(String, Late<Scalar>)>,
    /// The parameters that it takes from the job around it.
    inherited: Vec<String>,
}

pub(super) fn read(node: Node<'_>, outer: &Parameters) -> Option<Box<dyn Work>> {
    node.table("`job`", |table| {
        let file = table.required("file", |name| Some((load(name)?, name.place())));
        let given = table.get("parameters").map_or(Some(Vec::new()), |given| {
            given.entries(|node| {
                let takes = file
                    .as_ref()
                    .filter(|(file, _)| !file.is_spring())
                    .map(|(file, _)| file.declared());
                if let Some(takes) = takes.filter(|takes| takes.type_of(node.key()).is_none()) {
                    let error = template::undeclared_parameter(node.key(), takes.names());
                    node.report(&node.key_place(), error);
                    return None;
                }
                let value = Late::read(node)?;
                if takes.is_some_and(|takes| takes.is_path(node.key())) {
                    PathSetting::note(node, Role::Path);
                }
                Some((node.key().to_owned(), value))
            })
        });
        let ((file, place), given) = (file?, given?);
        let inherited = inherited(node, file.declared(), outer, &given);
        Some(Box::new(ChildPlan { file, place, given, inherited }) as _)
    })
}

fn load(name: Node<'_>) -> Option<JobFile> {
    let reading = name.reading;
    // What is only a draft here may be meant for a job in another folder.
    if reading.is_draft() || reading.files.is_spent() {
        return None;
    }
    let (source, chain) = reading.files.follow(name, &reading.chain)?;
    let file = JobFile::read_source(reading.files, reading.components, &source, chain);
    file.map_err(|problems| reading.problems.borrow_mut().extend(problems)).ok()
}

/// The parameters of `child` that `outer` has too, and that are not `given`.
fn inherited(
    node: Node<'_>,
    child: &Parameters,
    outer: &Parameters,
    given: &[(String, Late<Scalar>)],
) -> Vec<String> {
    let mut inherited = Vec::new();
    for name in child.accepted().filter(|name| given.iter().all(|(given, _)| given != name)) {
        let shown = quoted(name);
        let is_shared = match child.is_required(name) {
            true => node.reading.uses_parameter(name),
            false => outer.type_of(name).is_some(),
        };
        if is_shared && outer.is_secret(name) && !child.is_secret(name) {
            let error = Error::config(format!("that job would store the secret parameter {shown}"));
            node.refuse::<()>(error.with_hint("declare it `secret` there too"));
        } else if is_shared {
            if child.is_path(name) && !outer.is_path(name) {
                PathSetting::note_inherited(node, name);
            }
            inherited.push(name.to_owned());
        } else if child.is_required(name) {
            let error = Error::config(format!("that job needs the parameter {shown}"));
            node.refuse::<()>(
                error.with_hint("give it in `parameters`, or declare it in this job"),
            );
        }
    }
    inherited
}

impl ChildPlan {
    fn arguments(&self, binder: &mut Binder<'_>) -> Arguments {
        let (declared, mut arguments) = (self.file.declared(), Arguments::default());
        // A job of Spring's gets all of its parent's.
        let all = binder.parameters().iter().filter(|(name, parameter)| {
            self.file.is_spring()
                && !parameter.secret
                && !self.inherited.iter().any(|own| own == name)
                && self.given.iter().all(|(given, _)| given != name)
        });
        all.for_each(|(name, parameter)| arguments.add(name, Some(parameter.value.to_string())));
        for name in &self.inherited {
            arguments.add(name, binder.parameters().value(name).map(ToString::to_string));
        }
        for (name, late) in &self.given {
            let value =
                if declared.is_secret(name) { binder.get(late) } else { binder.stored(late) };
            let text = value.map(|Scalar(text)| match declared.is_path(name) && !text.is_empty() {
                true => late.place.folder().join(text).display().to_string(),
                false => text,
            });
            arguments.add(name, text);
        }
        arguments
    }
}

fn adopt(problems: Vec<Problem>, binder: &mut Binder<'_>) {
    let outer = binder.parameters();
    binder.problems.extend(problems.into_iter().map(|problem| problem.hiding_secrets(outer)));
}

impl Target for ChildPlan {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, _: &Roles<'_>) -> Delivery {
        let job = self.file.name();
        match self.file.weak_step() {
            Some((step, Delivery { reason, remedy })) => {
                Delivery { reason: format!("in step `{step}` of job `{job}`, {reason}"), remedy }
            }
            None => Delivery::exactly_once(format!("so is each step of job `{job}`")),
        }
    }
}

impl Work for ChildPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, _: &Connections) -> Option<Step> {
        let arguments = self.arguments(binder);
        let (parameters, problems) = self.file.resolve(&arguments, binder.stage);
        adopt(problems, binder);
        // With their Java classes, on which the child's identity depends.
        let is_passed_on =
            |name: &str| self.file.is_spring() && self.given.iter().all(|(given, _)| given != name);
        let outer = binder.parameters().iter().filter(|(name, _)| is_passed_on(name));
        let parameters = outer
            .fold(parameters, |all, (name, parameter)| all.with_parameter(name, parameter.clone()));
        Some(Step::job_with(name, self.file.job(), move |_| Ok(parameters.clone())))
    }

    fn check(&self, binder: &mut Binder<'_>, _: &Connections, is_first_step: bool) {
        let (job, arguments) = (self.file.name(), self.arguments(binder));
        let (reports, problems) =
            self.file.examine(&arguments, binder.stage, is_first_step, &mut binder.defined);
        adopt(problems, binder);
        if binder.stage == Stage::Review && self.file.names_a_repository() {
            let place = &self.place;
            binder
                .note(format!("the job at {place} runs in this job's repository, not in its own"));
        }
        for report in reports {
            for note in report.notes {
                binder.note(format!("step `{}` of job `{job}`: {note}", report.name));
            }
        }
    }

    fn child(&self, binder: &mut Binder<'_>) -> Option<(&JobFile, JobParameters)> {
        Some((&self.file, self.file.resolve(&self.arguments(binder), binder.stage).0))
    }

    fn keeps_state_in_the_repository(&self, binder: &mut Binder<'_>) -> bool {
        self.child(binder)
            .is_some_and(|(file, parameters)| file.keeps_state_in_the_repository(&parameters))
    }

    fn resumes_midway(&self) -> bool {
        true
    }
}

//! What all parts of one job share while it is translated.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::context::{Context, Element, Text};
use crate::stock::Reading;
use crate::table::{Item, Table};
use crate::{Finding, Role, Spot, batch};

/// How deep beans may name one another, and how often in all.
const MAX_DEPTH: usize = 48;
const MAX_VISITS: usize = 100_000;

/// What the text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To be read at once. It holds passwords, and a step that has findings is a stand-in.
    Run,
    /// To be kept. It holds no password, and lists the findings, so that it refuses to run.
    Convert,
}

/// The text of one job file.
pub struct Document {
    /// The job's name.
    pub job: String,
    /// The name of the file, by which the jobs that run it as a step call it.
    pub file: String,
    /// TOML.
    pub text: String,
    /// For each of its lines, what that was made from.
    pub spots: Vec<Spot>,
    /// What keeps it from running.
    pub findings: Vec<Finding>,
    /// Differences that do not.
    pub notes: Vec<Finding>,
}

/// A job, and behind it those that it runs as steps.
pub type Translation = Vec<Document>;

pub(crate) struct Translator<'t> {
    pub context: &'t Context,
    pub purpose: Purpose,
    pub is_registered: &'t dyn Fn(Role, &str) -> bool,
    pub job: String,
    pub step_name: RefCell<Text>,
    pub reading: RefCell<Reading>,
    pub findings: RefCell<Vec<Finding>>,
    pub notes: RefCell<Vec<Finding>>,
    /// The components that are being read, each with the name under which a port would be registered.
    pub component: RefCell<Vec<(Role, String)>>,
    /// The jobs that it runs as steps.
    pub children: RefCell<Vec<String>>,
    pub flows: RefCell<Vec<(String, Option<Table>)>>,
    connections: RefCell<Vec<(String, String, Spot)>>,
    open: RefCell<Vec<Rc<Element>>>,
    visits: Cell<usize>,
}

impl Context {
    /// The names of its jobs that can run, in the order written.
    pub fn jobs(&self) -> Vec<String> {
        let jobs = self.top_level.iter().filter(|element| batch::is_job(self, element));
        let is_current = |(id, element): &(&str, &Rc<Element>)| {
            self.find(id).is_some_and(|found| Rc::ptr_eq(found, element))
        };
        jobs.filter_map(|element| Some((element.attribute("id")?, element)))
            .filter(is_current)
            .map(|(id, _)| id.to_owned())
            .collect()
    }

    /// Translates one of its [jobs](Self::jobs). `is_registered` says which components the program has.
    pub fn translate(
        &self,
        job: &str,
        purpose: Purpose,
        is_registered: &dyn Fn(Role, &str) -> bool,
    ) -> Translation {
        let (mut documents, mut pending) = (Translation::new(), vec![job.to_owned()]);
        while let Some(job) = pending.pop() {
            let Some(element) =
                self.find(&job).filter(|_| documents.iter().all(|done| done.job != job))
            else {
                continue;
            };
            let translator = Translator {
                context: self,
                purpose,
                is_registered,
                job,
                findings: RefCell::new(self.findings.clone()),
                step_name: RefCell::default(),
                reading: RefCell::default(),
                notes: RefCell::default(),
                component: RefCell::default(),
                children: RefCell::default(),
                flows: RefCell::default(),
                connections: RefCell::default(),
                open: RefCell::default(),
                visits: Cell::default(),
            };
            documents.push(translator.document(batch::job(&translator, element)));
            pending.extend(translator.children.take());
        }
        documents
    }
}

/// The name of the file of the job `name`.
pub(crate) fn file_name(name: &str) -> String {
    let safe = name.chars().map(|c| {
        if c.is_alphanumeric() || "-_".contains(c) {
            c.to_string()
        } else {
            format!("%{:02X}", u32::from(c))
        }
    });
    format!("{}.toml", safe.collect::<String>())
}

impl Translator<'_> {
    pub fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    pub fn is_converting(&self) -> bool {
        self.purpose == Purpose::Convert
    }

    pub fn fill(&self, text: &str) -> Result<Text, Vec<String>> {
        self.context.placeholders.fill(text, self.is_converting())
    }

    pub fn fill_anyway(&self, text: &str) -> (Text, Vec<String>) {
        self.context.placeholders.fill_anyway(text, self.is_converting())
    }

    /// Adds `url`, which is a setting of a job file, to `[connections]`. Returns its name there, which is
    /// `wanted` unless that is taken or the URL has another.
    pub fn connection(&self, wanted: &str, url: String, spot: &Spot) -> String {
        let mut connections = self.connections.borrow_mut();
        if let Some((name, ..)) = connections.iter().find(|(_, known, _)| *known == url) {
            return name.clone();
        }
        let names = (2..).map(|number| format!("{wanted}-{number}"));
        let free = [wanted.to_owned()]
            .into_iter()
            .chain(names)
            .find(|name| connections.iter().all(|(known, ..)| known != name));
        let name = free.unwrap_or_default();
        connections.push((name.clone(), url, spot.clone()));
        name
    }

    pub fn is_open(&self, element: &Rc<Element>) -> bool {
        self.open.borrow().iter().any(|open| Rc::ptr_eq(open, element))
    }

    /// Runs `read` on the bean of `element`, unless that is already being read.
    pub fn within<T>(&self, element: &Rc<Element>, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let is_cycle = self.is_open(element);
        let visits = self.visits.replace(self.visits.get() + 1);
        if is_cycle || self.open.borrow().len() == MAX_DEPTH || visits >= MAX_VISITS {
            let why = if is_cycle {
                "this bean leads back to itself"
            } else {
                "beans name one another too deeply or too often"
            };
            (visits <= MAX_VISITS).then(|| self.report(Finding::new(&element.spot, why)));
            return None;
        }
        self.open.borrow_mut().push(Rc::clone(element));
        let read = read();
        self.open.borrow_mut().pop();
        read
    }

    fn document(&self, (mut job, steps): (Table, Vec<Table>)) -> Document {
        let [findings, notes] = [&self.findings, &self.notes].map(|list| {
            let mut list = list.take();
            list.sort();
            list.dedup();
            list
        });
        if self.is_converting() && !findings.is_empty() {
            let short = |it: &Finding| {
                format!(
                    "{}:{}: {}",
                    it.spot.file.file_name().unwrap_or_default().display(),
                    it.spot.line.unwrap_or(1),
                    it.message
                )
            };
            job.set("unported", findings.iter().map(short).collect::<Vec<_>>());
        }
        for (name, url, spot) in self.connections.take() {
            job.set_within("connections", &name, url, &spot);
        }
        job.set("step", Item::Tables(steps));
        for (name, flow) in
            self.flows.take().into_iter().filter_map(|(name, flow)| Some((name, flow?)))
        {
            job.set_within("flow", &name, Item::Table(flow.clone()), &flow.spot);
        }
        let (mut text, mut spots) = (String::new(), Vec::new());
        job.write("", &mut text, &mut spots);
        Document { job: self.job.clone(), file: file_name(&self.job), text, spots, findings, notes }
    }
}

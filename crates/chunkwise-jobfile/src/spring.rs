//! Spring Batch's XML, which is read as the job files that it translates to, and their table `[spring]`.

use std::path::{Path, PathBuf};

use chunkwise_core::Error;
use chunkwise_spring::{Context, Document, Finding, Purpose, Resources, Role, Spot};
pub use chunkwise_spring::{XmlOptions, is_spring_xml};

use crate::document::{Chain, Files, Node, Place};
use crate::{Components, JobFile, LoadOptions, Problem, Problems, suggest};

/// Reads `[spring]`, and gives the parameters that it requires.
pub(crate) fn read(node: Node<'_>) -> Option<Vec<String>> {
    let folder = node.place().folder().to_owned();
    let (classpath, required) = node.table("`spring`", |table| {
        let classpath = table
            .optional("classpath", |list| list.any_number(|it| Some(folder.join(it.string()?))));
        let required =
            table.optional("required", |list| list.any_number(|it| it.string().map(str::to_owned)));
        Some((classpath.unwrap_or_default(), required.unwrap_or_default()))
    })?;
    let working_directory = node.accept(std::env::current_dir().map_err(Error::from))?;
    node.reading.source.follow_spring(working_directory, Resources { classpath });
    Some(required)
}

/// `unported`: each line is a reason not to run.
pub(crate) fn refuse_unported(node: Node<'_>) -> Option<Vec<()>> {
    node.any_number(|line| {
        let error = Error::config(format!("this is left to port: {}", line.string()?));
        line.refuse(error.with_hint("take this line out once that is done"))
    })
}

fn problem(Finding { spot, message, hint, .. }: &Finding) -> Problem {
    Problem::new(&Place::of_xml(spot), hint.iter().fold(Error::config(message), Error::with_hint))
}

fn about_file(path: &Path, error: Error) -> Problem {
    Problem::new(&Place::of_xml(&Spot { file: path.into(), line: None }), error)
}

fn context(path: &Path, options: &LoadOptions) -> Result<Context, Problems> {
    Context::load(path, &options.xml, options.max_bytes).map_err(|finding| problem(&finding).into())
}

impl Components {
    fn has(&self, role: Role, name: &str) -> bool {
        match role {
            Role::Reader => self.readers.has(name),
            Role::Processor => self.processors.has(name),
            Role::Writer => self.writers.has(name),
            Role::Tasklet => self.tasklets.has(name),
            Role::Partitioner => self.partitioners.has(name),
            Role::StepListener => self.step_listeners.has(name),
            Role::ItemListener => self.item_listeners.has(name),
            Role::JobListener => self.job_listeners.has(name),
            Role::Decider => self.deciders.has(name),
        }
    }
}

/// The names of the jobs in a file of Spring's and its imports. Other XML has none.
pub fn jobs_in_xml(path: &Path, options: &LoadOptions) -> Result<Vec<String>, Problems> {
    let context = context(path, options)?;
    // The import that is missing may be the one with the jobs.
    let jobs = context.jobs();
    Problems::or(context.findings().iter().filter(|_| jobs.is_empty()).map(problem).collect(), jobs)
}

impl JobFile {
    /// Reads a job of Spring Batch's XML, which needs no name if it is the only one there.
    pub fn load_xml(
        path: &Path,
        job: Option<&str>,
        options: &LoadOptions,
    ) -> Result<Self, Problems> {
        let context = context(path, options)?;
        let job = choose(&context.jobs(), job).map_err(|error| {
            Problems::new(
                context.findings().iter().map(problem).chain([about_file(path, error)]).collect(),
            )
        })?;
        let documents =
            context.translate(&job, Purpose::Run, &|role, name| options.components.has(role, name));
        let mut problems: Vec<_> =
            documents.iter().flat_map(|it| &it.findings).map(problem).collect();
        let remarks = documents.iter().flat_map(|it| &it.notes).map(ToString::to_string).collect();
        match Self::read_translation(path, documents, options) {
            Ok(file) => Problems::or(problems, file.made_of(context.files().to_vec(), remarks)),
            Err(more) => {
                // A table that was made of a faulty bean has nothing to add.
                let known: Vec<_> =
                    problems.iter().map(|it| (it.file().to_owned(), it.line())).collect();
                problems.extend(
                    more.into_iter()
                        .filter(|it| !known.contains(&(it.file().to_owned(), it.line()))),
                );
                Err(Problems::new(problems))
            }
        }
    }

    fn read_translation(
        path: &Path,
        documents: Vec<Document>,
        options: &LoadOptions,
    ) -> Result<Self, Vec<Problem>> {
        let first = PathBuf::from(documents.first().map_or("", |first| &first.file));
        let files = Files::new(options.max_bytes).of_xml(path, documents);
        let source = files.open(&first).map_err(|problem| vec![problem])?;
        Self::read_source(&files, &options.components, &source, Chain::starting_at(&first))
            .map(|file| file.with_all_of(&files))
    }
}

fn choose(jobs: &[String], wanted: Option<&str>) -> Result<String, Error> {
    let names = jobs.iter().map(String::as_str);
    match (jobs, wanted) {
        ([], _) => Err(Error::config("the file has no job of Spring Batch")),
        (_, Some(name)) if jobs.iter().any(|job| job == name) => Ok(name.to_owned()),
        (_, Some(name)) => {
            Err(Error::config(format!("the file has no job {}", crate::document::quoted(name)))
                .with_hint(suggest::hint(name, "jobs", names)))
        }
        ([only], None) => Ok(only.clone()),
        (_, None) => Err(Error::config("the file has several jobs")
            .with_hint(format!("name one of {}", jobs.join(", ")))),
    }
}

/// The job files that an XML file becomes. They hold no password.
#[non_exhaustive]
pub struct Conversion {
    /// The name and the text of each.
    pub files: Vec<(String, String)>,
    /// What is left to port, in Markdown.
    pub report: String,
    /// How many things that is.
    pub left: usize,
    /// Whether it is nothing.
    pub is_complete: bool,
}

chunkwise_core::opaque_debug!(Conversion);

/// Translates each job of a file. It fails only if the file cannot be read, or has none.
pub fn convert_xml(path: &Path, options: &LoadOptions) -> Result<Conversion, Problems> {
    let context = context(path, options)?;
    let is_registered = |role, name: &str| options.components.has(role, name);
    let mut documents = Vec::new();
    for job in context.jobs() {
        let translate = |purpose| context.translate(&job, purpose, &is_registered);
        let mut translation = translate(Purpose::Convert);
        let is_whole = translation.iter().all(|it| it.findings.is_empty());
        let mut own = translation.swap_remove(0);
        if !is_whole && own.findings.is_empty() {
            let message = "a job that it runs as a step has work left".to_owned();
            let spot = Spot { file: path.into(), line: None };
            own.findings.push(Finding { spot, message, hint: None, port: None });
        }
        // What only the reader of job files finds makes the file refuse to run by itself.
        let review = || {
            let file = JobFile::read_translation(path, translate(Purpose::Run), options);
            file.map_err(Problems::new)?.check(&[], crate::Purpose::Review)
        };
        if is_whole && let Err(problems) = review() {
            own.findings.extend(problems.iter().map(|problem| Finding {
                spot: Spot { file: problem.file().into(), line: problem.line() },
                message: problem.message().to_owned(),
                hint: problem.hint().map(str::to_owned),
                port: None,
            }));
        }
        documents.push(own);
    }
    if documents.is_empty() {
        let none = about_file(path, Error::config("the file has no job of Spring Batch"));
        return Err(Problems::new(context.findings().iter().map(problem).chain([none]).collect()));
    }
    let (report, left) =
        (chunkwise_spring::report(&documents), documents.iter().map(|it| it.findings.len()).sum());
    let origin =
        path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    let files = documents
        .into_iter()
        .map(|it| (it.file, format!("# Converted from {origin}.\n{}", it.text)))
        .collect();
    Ok(Conversion { files, report, left, is_complete: left == 0 })
}

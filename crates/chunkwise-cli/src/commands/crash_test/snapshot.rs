//! What a run has left behind. Rows go to disk, so that their number costs no memory.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use chunkwise::partition::manager_of;
use chunkwise::repository::Query;
use chunkwise::sql::Database;
use chunkwise::{
    Error, ExecutionContext, Explorer, JobExecution, Reject, Result, StepExecution, Value,
};

use super::at;
use super::rig::Rig;
use super::scratch::{Scratch, has_tables, is_sqlite, sqlite, walk};
use crate::report::value_json;

const REJECT_COLUMNS: [&str; 6] = ["phase", "class", "source", "line", "raw", "message"];
/// What SQLite and our leases put behind a database's name.
const BESIDE_A_DATABASE: [&str; 4] = ["-wal", "-shm", "-journal", "-locks"];

/// In the order in which they are compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Table(String),
    File(String),
    Rejects(String),
    Total(String),
}

pub enum Content {
    Rows(Rows),
    /// Its path within the snapshot's `files`.
    File(PathBuf),
    Text(String),
}

/// Rows in no order.
pub struct Rows {
    pub columns: Vec<String>,
    /// Has a JSON array on each line.
    pub list: PathBuf,
    pub count: u64,
    /// The sum of the lines' hashes.
    pub digest: u64,
}

pub struct Snapshot {
    pub contents: BTreeMap<Subject, Content>,
    /// The folder that stands for `/`.
    pub files: PathBuf,
    /// What is not compared, though the user has not said so.
    pub left_out: BTreeSet<String>,
    lists: PathBuf,
}

impl Snapshot {
    /// It replaces any earlier one of this `name`.
    pub fn take(rig: &Rig<'_>, name: &str) -> Result<Self> {
        let lists = rig.scratch.folder().join(format!("{name}-rows"));
        fs::create_dir_all(&lists).map_err(at(&lists))?;
        let (contents, left_out) = Default::default();
        let mut snapshot = Self { contents, files: rig.scratch.work.clone(), left_out, lists };
        snapshot.add_files(rig)?;
        for remote in &rig.disposable {
            match &remote.database {
                Some(database) => {
                    snapshot.add_tables(rig, database, &format!("`{}`", remote.name))?
                }
                None => _ = snapshot.left_out.insert(format!("what went to `{}`", remote.name)),
            }
        }
        snapshot.add_history(rig)?;
        Ok(snapshot)
    }

    /// Keeps its files from the next run.
    pub fn set_aside(self, scratch: &Scratch) -> Result<Self> {
        Ok(Self { files: scratch.move_work_to("expected")?, ..self })
    }

    fn add_files(&mut self, rig: &Rig<'_>) -> Result<()> {
        let (mut databases, mut others) = (Vec::new(), Vec::new());
        for entry in walk(&rig.scratch.work) {
            let (path, kind) = entry?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if kind.is_dir() || rig.ignores(&name) || rig.ignores(&rig.scratch.name_of(&path)) {
                databases.extend(kind.is_file().then_some((path, false)));
            } else if kind.is_file() && is_sqlite(&self.files.join(&path))? {
                databases.push((path, true));
            } else {
                others.push((path, kind));
            }
        }
        let beside = databases.iter().flat_map(|(path, _)| {
            BESIDE_A_DATABASE.map(|ending| PathBuf::from(format!("{}{ending}", path.display())))
        });
        let beside: HashSet<_> = beside.collect();
        others.retain(|(path, _)| !path.ancestors().any(|part| beside.contains(part)));
        for (path, kind) in others {
            let (name, file) = (rig.scratch.name_of(&path), self.files.join(&path));
            let content = match file.read_link() {
                Ok(target) => Content::Text(format!("a link to {}", target.display())),
                Err(_) if kind.is_file() => Content::File(path),
                Err(_) => continue,
            };
            self.contents.insert(Subject::File(name), content);
        }
        // Opening a database removes its log, so the walk must be over by then.
        for (path, _) in databases.into_iter().filter(|(_, is_compared)| *is_compared) {
            let (name, file) = (rig.scratch.name_of(&path), self.files.join(&path));
            if has_tables(&file)? {
                self.add_tables(rig, &sqlite(&file)?, &name)?;
            } else {
                self.contents.insert(Subject::File(name), Content::File(path));
            }
        }
        Ok(())
    }

    fn add_tables(&mut self, rig: &Rig<'_>, database: &Database, place: &str) -> Result<()> {
        let inventory = rig.inventory(database)?;
        for mut table in inventory.data().filter(|table| !rig.ignores(&table.name)) {
            let qualified = |column: &String| format!("{}.{column}", table.name);
            table.columns.retain(|column| !rig.ignores(&qualified(column)));
            self.left_out
                .extend(table.volatile.iter().map(|it| format!("column {}", qualified(it))));
            let schema = match &*table.schema {
                "" | "public" => String::new(),
                schema => format!("{schema}."),
            };
            let subject = Subject::Table(format!("`{schema}{}` in {place}", table.name));
            let mut list = self.list(table.columns.clone())?;
            inventory.read(&table, |row| list.push(row))?;
            self.contents.insert(subject, list.finish()?);
        }
        Ok(())
    }

    /// The repository has no executions but this run's, and those of the jobs that it ran.
    fn add_history(&mut self, rig: &Rig<'_>) -> Result<()> {
        let repository = rig.repository.open_existing().map_err(|failure| failure.into_error())?;
        let explorer = Explorer::new(repository.ok_or(Error::internal("no run is recorded"))?);
        let mut instances = BTreeMap::<_, Vec<JobExecution>>::new();
        for execution in explorer.executions(&Query::default()) {
            let execution = execution?;
            instances.entry(execution.instance.id).or_default().push(execution);
        }
        for (index, executions) in instances.values().enumerate() {
            let Some(last) = executions.first() else { continue };
            let job = match index {
                0 => "the job".to_owned(),
                _ => format!("child job {index}, `{}`", last.instance.job),
            };
            let ending = [("exit_code".to_owned(), last.exit.code.clone())];
            let totals = ending.into_iter().chain(own_values(&last.context));
            self.add_totals(rig, &last.instance.job, &job, totals);
            let of = if index == 0 { String::new() } else { format!(" of {job}") };
            // The newest attempt at each pass comes first, and has the totals of them all.
            let mut seen = BTreeSet::new();
            let steps = executions.iter().flat_map(|execution| execution.flow_steps().rev());
            for step in steps.filter(|step| seen.insert((step.name.clone(), step.details.pass))) {
                let pass = match step.details.pass {
                    0 => String::new(),
                    earlier => format!(" (pass {})", earlier + 1),
                };
                let (owner, totals) =
                    (format!("step `{}`{pass}{of}", step.name), self.totals(rig, step));
                self.add_totals(rig, &step.name, &owner, totals.into_iter());
            }
            self.add_rejects(rig, &explorer, last, &of)?;
        }
        Ok(())
    }

    fn totals(&mut self, rig: &Rig<'_>, step: &StepExecution) -> Vec<(String, String)> {
        let totals = step.totals();
        let mut counters = vec![
            ("written", totals.written),
            ("read_skips", totals.read_skips),
            ("process_skips", totals.process_skips),
            ("write_skips", totals.write_skips),
        ];
        // A message that comes twice is read twice, and `dedup` filters it.
        match rig.disposable.iter().any(|remote| remote.is_broker) {
            true => _ = self.left_out.insert("the counters read and filtered".to_owned()),
            false => counters.extend([("read", totals.read), ("filtered", totals.filtered)]),
        }
        let counters = counters.into_iter().map(|(name, count)| (name, count.to_string()));
        let all = counters.chain([("exit_code", step.exit.code.clone())]);
        all.map(|(name, text)| (name.to_owned(), text)).chain(own_values(&step.context)).collect()
    }

    fn add_totals(
        &mut self,
        rig: &Rig<'_>,
        name: &str,
        owner: &str,
        totals: impl Iterator<Item = (String, String)>,
    ) {
        for (key, text) in totals {
            let bare = key.trim_start_matches("context.");
            if let Entry::Vacant(entry) =
                self.contents.entry(Subject::Total(format!("`{key}` of {owner}")))
                && !rig.ignores(&format!("{name}.{bare}"))
            {
                entry.insert(Content::Text(text));
            }
        }
    }

    fn add_rejects(
        &mut self,
        rig: &Rig<'_>,
        explorer: &Explorer,
        last: &JobExecution,
        of: &str,
    ) -> Result<()> {
        let is_compared = REJECT_COLUMNS.map(|column| !rig.ignores(&format!("rejects.{column}")));
        let columns = chosen(REJECT_COLUMNS.map(str::to_owned), is_compared);
        // Which of a queue's consumers meets a record is chance, so partitions count as their step.
        let mut steps = BTreeMap::<String, Vec<String>>::new();
        for step in last.steps_so_far() {
            let whole = manager_of(&step).map_or(&*step, |(manager, _)| manager).to_owned();
            steps.entry(whole).or_default().push(step);
        }
        for (whole, parts) in steps {
            let mut list = self.list(columns.clone())?;
            for reject in parts.iter().flat_map(|step| explorer.rejects(&last.instance, step)) {
                list.push(&chosen(reject_values(reject?), is_compared))?;
            }
            self.contents.insert(Subject::Rejects(format!("step `{whole}`{of}")), list.finish()?);
        }
        Ok(())
    }

    fn list(&self, columns: Vec<String>) -> Result<List> {
        let list = self.lists.join(self.contents.len().to_string());
        let file = BufWriter::new(File::create(&list).map_err(at(&list))?);
        Ok(List { rows: Rows { columns, list, count: 0, digest: 0 }, file })
    }
}

impl Rig<'_> {
    fn ignores(&self, name: &str) -> bool {
        self.args.ignore.iter().any(|pattern| pattern.matches(name))
    }
}

struct List {
    rows: Rows,
    file: BufWriter<File>,
}

impl List {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        let line = row.iter().map(value_json).collect::<serde_json::Value>().to_string();
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&line);
        self.rows.count += 1;
        self.rows.digest = self.rows.digest.wrapping_add(hash);
        writeln!(self.file, "{line}").map_err(at(&self.rows.list))
    }

    fn finish(mut self) -> Result<Content> {
        self.file.flush().map_err(at(&self.rows.list))?;
        Ok(Content::Rows(self.rows))
    }
}

/// Totals and saved values. The keys in which components keep their place have a dot.
fn own_values(context: &ExecutionContext) -> impl Iterator<Item = (String, String)> {
    let own = context.iter().filter(|(key, value)| !key.contains('.') && !value.is_null());
    own.map(|(key, value)| (format!("context.{key}"), value.to_string()))
}

fn reject_values(reject: Reject) -> [Value; 6] {
    let raw = reject.raw.map(|raw| match String::from_utf8(raw) {
        Ok(text) => Value::from(text),
        Err(error) => error.into_bytes().into(),
    });
    [
        reject.phase.to_string().into(),
        reject.class.into(),
        reject.source.into(),
        reject.line.map(|line| line as i64).into(),
        raw.unwrap_or_default(),
        reject.message.into(),
    ]
}

fn chosen<T, const N: usize>(all: [T; N], is_chosen: [bool; N]) -> Vec<T> {
    all.into_iter().zip(is_chosen).filter_map(|(one, is_chosen)| is_chosen.then_some(one)).collect()
}

//! The keys of every reader of files.

use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::listener::after_step;
use chunkwise_core::{
    BatchStatus, Column, ExitStatus, Repeat, Result, Schema, Step, Type, listener,
};
use chunkwise_files::{Divisible, Files, Input, matching_files};
use chunkwise_row::GroupBy;

use super::intake::{IntakePlan, LISTED};
use super::partition::{NewFiles, has_records, partitioner};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::step::Roles;
use crate::step::partition::{Cut, NewPartitioner};
use crate::step::{Declared, Downstream, ReaderPlan};
use crate::template::Namespace;

/// In the context of a step that found no file at its first start.
const NO_FILES: &str = "no_files";

/// Makes the reader of one file.
pub(super) type Opener<R> = Arc<dyn Fn(Input) -> R + Send + Sync>;

/// Applies the settings that only one format has for its set of files.
pub(super) type Arrange<R> = Box<dyn Fn(Files<R>) -> Files<R> + Send + Sync>;

/// The settings of one format's reader.
pub(super) trait InputFormat: Send + Sync + 'static {
    type Reader: Divisible;

    fn bind(&self, binder: &mut Binder<'_>) -> Option<Opener<Self::Reader>>;

    fn arrange(&self, _: &mut Binder<'_>) -> Option<Arrange<Self::Reader>> {
        Some(Box::new(|files| files))
    }

    /// What the job file says about the columns.
    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared>;

    /// What the start of a regular file says about them, if it has a say.
    fn header(_reader: Self::Reader) -> Option<Result<Schema>> {
        None
    }

    /// Whether the reader's file shows no columns, for want of records.
    fn is_empty(_reader: &Self::Reader) -> bool {
        false
    }

    /// The reader of a further file, with what it takes from one that is `open`.
    fn following(reader: Self::Reader, _open: &Self::Reader) -> Self::Reader {
        reader
    }
}

struct InputPlan<F> {
    format: F,
    path: Late<String>,
    gzip: Option<Late<bool>>,
    force_encoding: Option<Late<bool>>,
    allow_no_files: Option<Late<bool>>,
    max_files: Option<Late<NonZeroUsize>>,
    file_column: Option<Late<String>>,
    line_column: Option<Late<String>>,
    intake: Option<IntakePlan>,
}

/// `format` has asked `table` for its own keys.
pub(super) fn file_reader(
    format: Option<impl InputFormat>,
    table: &mut Table<'_>,
) -> Option<Box<dyn ReaderPlan>> {
    let path = table.required("path", Late::read_path);
    Some(Box::new(InputPlan {
        gzip: table.optional("gzip", Late::read),
        force_encoding: table.optional("force-encoding", Late::read),
        allow_no_files: table.optional("allow-no-files", Late::read),
        max_files: table.optional("max-files", Late::read),
        file_column: table.optional("file-column", Late::read),
        line_column: table.optional("line-column", Late::read),
        intake: table.optional("intake", IntakePlan::read),
        path: path?,
        format: format?,
    }))
}

impl<F: InputFormat> InputPlan<F> {
    fn opener(
        &self,
        binder: &mut Binder<'_>,
    ) -> Option<impl Fn(&Path) -> F::Reader + Clone + Send + Sync + use<F>> {
        let force = binder.optional(&self.force_encoding)? == Some(true);
        let (open, gzip) = (self.format.bind(binder), binder.optional(&self.gzip)?);
        open.map(|open| {
            move |path: &Path| {
                open(with(Input::from(path).force_encoding(force), gzip, Input::gzip))
            }
        })
    }

    fn files(&self, binder: &mut Binder<'_>) -> Option<NewFiles<F::Reader>> {
        let (path, open, max_files) =
            (binder.path(&self.path), self.opener(binder), binder.optional(&self.max_files));
        let (file_column, line_column) =
            (binder.optional(&self.file_column), binder.optional(&self.line_column));
        let arrange = self.format.arrange(binder)?;
        let (path, open, max_files, file_column, line_column) =
            (path?, open?, max_files?, file_column?, line_column?);
        let is_intake = self.intake.is_some();
        Some(Arc::new(move || {
            let files = Files::matching(&path, open.clone())
                .following(F::following)
                .led_by_filled(F::is_empty);
            let files = with(arrange(files), max_files, |files, max| files.max_files(max.get()));
            let files = with(files, file_column.clone(), Files::file_column);
            let files = with(files, line_column.clone(), Files::line_column);
            with(files, is_intake.then_some(LISTED), Files::listed_under)
        }))
    }

    /// `step` with its `intake` and `allow-no-files`. Those are a manager's, unless each of its partitions
    /// has a path of its own.
    fn awaited(
        &self,
        step: Option<Step>,
        is_manager: bool,
        binder: &mut Binder<'_>,
    ) -> Option<Step> {
        let (path, may_be_none) = (binder.path(&self.path), binder.optional(&self.allow_no_files));
        let intake = binder
            .if_any(&self.intake, |intake, binder| intake.bind(binder.path(&self.path), binder));
        let (step, path, may_be_none) = (step?, path?, may_be_none? == Some(true));
        let mut intake = intake?.filter(|_| binder.rehearsal.is_none());
        if intake.is_none() && !may_be_none {
            return Some(step);
        }
        if let Some(intake) = intake.as_mut().filter(|_| is_manager) {
            let files = self.files(binder)?;
            intake.has_records = Some(Arc::new(move |scope| has_records(files(), scope)));
        }
        binder.accept(&self.path.place, step.check())?;
        let is_shared = !self.path.uses(Namespace::Step);
        Some(Step::late(step.name().to_owned(), move |scope| {
            if scope.is_replay() || (is_shared && scope.partition().is_some()) {
                return Ok(step.clone());
            }
            intake.iter().try_for_each(|intake| intake.wait(scope))?;
            let has_none = match scope.is_first_start() {
                true => {
                    may_be_none
                        && path.exists() == path.is_file()
                        && matching_files(&path)?.is_empty()
                }
                false => scope.step_context().value(NO_FILES).is_some(),
            };
            Ok(if has_none {
                without_input(step.name())
            } else {
                with(step.clone(), intake.clone(), Step::listener)
            })
        }))
    }

    /// The columns that stand behind those of the format.
    fn added(&self, binder: &mut Binder<'_>) -> Option<Vec<Column>> {
        let (file, line) = (binder.optional(&self.file_column), binder.optional(&self.line_column));
        let added = [(file?, Type::Text), (line?, Type::Integer)].into_iter();
        Some(added.filter_map(|(name, ty)| Some(Column::new(name?, ty))).collect())
    }
}

fn extended(schema: &Schema, added: Vec<Column>) -> Result<Schema> {
    Schema::new(schema.columns().iter().cloned().chain(added))
}

impl<F: InputFormat> ReaderPlan for InputPlan<F> {
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        _: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step> {
        let files = self.files(binder)?;
        Some(downstream?.behind(move |scope| files().share_of(scope)))
    }

    fn around(&self, step: Option<Step>, binder: &mut Binder<'_>) -> Option<Step> {
        self.awaited(step, false, binder)
    }

    fn around_manager(
        &self,
        manager: Option<Step>,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<Step> {
        if self.path.uses(Namespace::Step) { manager } else { self.awaited(manager, true, binder) }
    }

    fn partitioner(
        &self,
        cut: &Cut,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<NewPartitioner> {
        partitioner(self.files(binder), None, cut, binder)
    }

    fn partitioner_of_groups(
        &self,
        by: &GroupBy,
        cut: &Cut,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<NewPartitioner> {
        partitioner(self.files(binder), Some(by.clone()), cut, binder)
    }

    fn keeps_state(&self, _: &Roles<'_>) -> bool {
        self.intake.is_some()
    }

    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared> {
        let (declared, added) = (self.format.declared(binder), self.added(binder)?);
        Some(match declared? {
            Declared::All(schema) => {
                Declared::All(binder.accept(&self.path.place, extended(&schema, added))?)
            }
            Declared::Typed(columns) => Declared::Typed([columns, added].concat()),
            Declared::Surveyed => Declared::Surveyed,
        })
    }

    fn path(&self) -> Option<&Late<String>> {
        Some(&self.path)
    }

    fn header(&self, binder: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)> {
        let path = binder.path(&self.path)?;
        let files = matching_files(&path).unwrap_or_default();
        let filled = self
            .opener(binder)
            .and_then(|open| files.iter().find(|file| !F::is_empty(&open(file))));
        let first = filled.or(files.first()).cloned().unwrap_or(path);
        // Looking into a pipe would wait for its writer, and take what the step must read.
        let obstacle = match first.metadata() {
            Ok(_) if self.intake.as_ref().is_some_and(|intake| intake.is_waiting(binder)) => {
                "has no done-marker yet".to_owned()
            }
            Ok(found) if found.is_file() => {
                let (header, added) =
                    (F::header(self.opener(binder)?(&first))?, self.added(binder)?);
                return Some((
                    header.and_then(|header| extended(&header, added)),
                    &self.path.place,
                ));
            }
            Ok(_) => "is not a regular file".to_owned(),
            Err(error) if error.kind() == ErrorKind::NotFound => "does not exist".to_owned(),
            Err(error) => format!("cannot be read: {error}"),
        };
        binder.note(format!("{} {obstacle}, so its columns are not checked", first.display()));
        None
    }
}

/// With no file there are no columns, so no processor or writer could even open.
fn without_input(name: &str) -> Step {
    Step::from_fn(name, |_| Ok(Repeat::Finished))
        .listener(listener::before_step(|cx| {
            cx.step_context_mut().put(NO_FILES, true);
            Ok(())
        }))
        .listener(after_step(|step, _| {
            Ok((step.status == BatchStatus::Completed).then(|| ExitStatus::new("NO INPUT")))
        }))
}

//! The keys of every writer of files.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{Schema, Scope};
use chunkwise_files::{FileOutput, FileWriter, Format};

use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::footprint::Meaning;
use crate::late::{Late, with};
use crate::report::Delivery;
use crate::step::Roles;
use crate::step::partition::NewGather;
use crate::step::{NewWriter, Target, WriterPlan};

/// Makes a format's writer of one path.
pub(super) type Creator<F> = Box<dyn Fn(&Path) -> FileWriter<F> + Send + Sync>;

/// `B` fills in the format's own settings.
pub(super) struct OutputPlan<B> {
    format: B,
    path: Late<String>,
    overwrite: Option<Late<bool>>,
    gzip: Option<Late<bool>>,
    split_by: Option<Late<String>>,
    split_rows: Option<Late<NonZeroUsize>>,
    max_files: Option<Late<NonZeroUsize>>,
}

impl<F: Format, B: Fn(&mut Binder<'_>) -> Option<Creator<F>> + Send + Sync + 'static>
    OutputPlan<B>
{
    /// The format has asked `table` for its own keys.
    pub fn read(format: Option<B>, table: &mut Table<'_>) -> Option<Box<dyn WriterPlan>> {
        let may_exist = ["overwrite", "append"].iter().any(|key| table.node.entry(key).is_some());
        let meaning = if may_exist { Meaning::Path } else { Meaning::NewFile };
        let path = table.required("path", |node| Late::read_path_as(node, meaning));
        Some(Box::new(Arc::new(Self {
            overwrite: table.optional("overwrite", Late::read),
            gzip: table.optional("gzip", Late::read),
            split_by: table.optional("split-by", Late::read),
            split_rows: table.optional("split-rows", Late::read),
            max_files: table.optional("max-files", Late::read),
            path: path?,
            format: format?,
        })))
    }

    fn writer(
        &self,
        binder: &mut Binder<'_>,
    ) -> Option<impl Fn() -> FileWriter<F> + Send + Sync + use<F, B>> {
        let path = binder.stored(&self.path).map(|path| self.path.place.resolve(&path));
        let (create, overwrite, gzip) =
            ((self.format)(binder), binder.optional(&self.overwrite), binder.optional(&self.gzip));
        let (column, rows) = (binder.optional(&self.split_by), binder.optional(&self.split_rows));
        let max_files = binder.optional(&self.max_files)?;
        let (path, create, overwrite, gzip, column) = (path?, create?, overwrite?, gzip?, column?);
        let rows = rows?.and_then(|rows| NonZeroU64::try_from(rows).ok());
        Some(move || {
            let writer =
                with(with(create(&path), overwrite, FileWriter::overwrite), gzip, FileWriter::gzip);
            let writer = with(
                with(writer, column.clone(), FileWriter::split_by),
                rows,
                FileWriter::split_rows,
            );
            with(writer, max_files, |writer, max| writer.max_files(max.get()))
        })
    }
}

impl<B: Send + Sync> Target for Arc<OutputPlan<B>> {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        let decider = roles.decider();
        Delivery::exactly_once(format!(
            "the checkpoint commits in {decider}, and a restart cuts the file back to it"
        ))
    }
}

impl<F: Format, B: Fn(&mut Binder<'_>) -> Option<Creator<F>> + Send + Sync + 'static> WriterPlan
    for Arc<OutputPlan<B>>
{
    fn only_adds(&self, _: &mut Binder<'_>) -> bool {
        true
    }

    fn path(&self) -> Option<&Late<String>> {
        Some(&self.path)
    }

    fn called(&self, binder: &mut Binder<'_>) -> Vec<String> {
        let own = (self.format)(binder).map(|create| create(Path::new("")).called());
        own.into_iter().flatten().chain(binder.optional(&self.split_by).flatten()).collect()
    }

    fn inquire(
        &self,
        rows: Option<&Schema>,
        place: &Place,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) {
        if let Some((rows, create)) = rows.zip((self.format)(binder)) {
            let checked = create(Path::new("")).check(rows, binder);
            binder.accept(place, checked);
        }
    }

    fn bind(&self, binder: &mut Binder<'_>, _: &Connections) -> Option<NewWriter> {
        let build = self.writer(binder)?;
        Some(Box::new(move |_| Ok(Box::new(build()))))
    }

    fn gatherer(&self, _: &mut Binder<'_>) -> Option<Option<NewGather>> {
        let plan = Arc::clone(self);
        let of_partition =
            move |scope: &Scope| Binder::for_use(scope, |binder| Some(plan.writer(binder)?()));
        Some(Some(Arc::new(move |_| Ok(Box::new(FileOutput::new(of_partition.clone()))))))
    }
}

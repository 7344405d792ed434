//! Data sources, and the readers and the writer of JDBC.

use crate::context::Bean;
use crate::table::Table;

/// The URL of a data source, as a setting of a job file.
pub(crate) fn url(bean: &Bean<'_>) -> Option<String> {
    bean.unported()
}

/// The name of a data source under `[connections]`.
pub(crate) fn connection(bean: &Bean<'_>) -> Option<String> {
    Some(bean.translator.connection(bean.id().unwrap_or("database"), url(bean)?, bean.spot()))
}

pub(super) fn reader(bean: &Bean<'_>) -> Option<Table> {
    bean.unported()
}

pub(super) fn writer(bean: &Bean<'_>) -> Option<Table> {
    bean.unported()
}

//! Flat files.

use crate::context::Bean;
use crate::table::Table;

pub(super) fn reader(bean: &Bean<'_>) -> Option<Table> {
    bean.unported()
}

pub(super) fn writer(bean: &Bean<'_>) -> Option<Table> {
    bean.unported()
}

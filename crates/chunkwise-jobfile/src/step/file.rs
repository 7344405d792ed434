//! The `file` tasklet.

use std::path::PathBuf;

use chunkwise_core::{Error, Step};
use chunkwise_system::{FileTasklet, WaitForFile};

use super::{Target, Work};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::Table;
use crate::footprint::Meaning;
use crate::late::{Late, TimeLimit, with};
use crate::report::Delivery;
use crate::step::Roles;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Wait,
    Move,
    Copy,
    Delete,
}

/// Each with the keys that it takes besides `path`.
const ACTIONS: &[(&str, (Action, &[&str]))] = &[
    ("wait", (Action::Wait, &["timeout"])),
    ("move", (Action::Move, &["to", "overwrite", "allow-missing"])),
    ("copy", (Action::Copy, &["to", "overwrite", "allow-missing"])),
    ("delete", (Action::Delete, &["allow-missing"])),
];

struct FilePlan {
    action: Action,
    path: Late<String>,
    to: Option<Late<String>>,
    overwrite: Option<Late<bool>>,
    allow_missing: Option<Late<bool>>,
    timeout: Option<Late<TimeLimit>>,
}

pub(super) fn tasklet(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let action = table.required("action", |node| Some((node.choice("action", ACTIONS)?, node)));
    let path = table.required("path", Late::read_path);
    let keys = ["to", "overwrite", "allow-missing", "timeout"].map(|key| table.get(key));
    let ((action, takes), name) = action?;
    for node in keys.iter().flatten().filter(|node| !takes.contains(&node.key())) {
        let message = format!("the action `{}` has no `{}`", name.string()?, node.key());
        node.report(&node.key_place(), Error::config(message));
    }
    let [to, overwrite, allow_missing, timeout] = keys;
    if to.is_none() && takes.contains(&"to") {
        return table.needs_one_of(&["to"]);
    }
    let meaning = if overwrite.is_some() { Meaning::Path } else { Meaning::NewFile };
    Some(Box::new(FilePlan {
        action,
        to: to.and_then(|node| Late::read_path_as(node, meaning)),
        overwrite: overwrite.and_then(Late::read),
        allow_missing: allow_missing.and_then(Late::read),
        timeout: timeout.and_then(Late::read),
        path: path?,
    }))
}

impl Target for FilePlan {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, roles: &Roles<'_>) -> Delivery {
        let decider = roles.decider();
        let reason = match self.action {
            Action::Wait => "waiting changes nothing".to_owned(),
            _ => {
                format!("its files are listed in {decider} first, and a restart finishes that list")
            }
        };
        Delivery::exactly_once(reason)
    }
}

impl Work for FilePlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, _: &Connections) -> Option<Step> {
        let (path, to) = (stored_path(&self.path, binder), binder.if_any(&self.to, stored_path));
        let overwrite = binder.optional(&self.overwrite);
        let allow_missing = binder.optional(&self.allow_missing);
        let timeout = binder.optional(&self.timeout);
        let tasklet = match self.action {
            Action::Wait => {
                let wait = with(WaitForFile::new(path?), timeout?, |wait, t| wait.timeout(t.0));
                return Some(Step::tasklet(name, wait));
            }
            Action::Move => FileTasklet::move_to(path?, to??),
            Action::Copy => FileTasklet::copy_to(path?, to??),
            Action::Delete => FileTasklet::delete(path?),
        };
        let tasklet = with(tasklet, overwrite?, FileTasklet::overwrite);
        Some(Step::tasklet(name, with(tasklet, allow_missing?, FileTasklet::allow_missing)))
    }
}

fn stored_path(late: &Late<String>, binder: &mut Binder<'_>) -> Option<PathBuf> {
    binder.stored(late).map(|path| late.place.resolve(&path))
}

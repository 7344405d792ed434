//! Gives each record its type, and sees that it stands where that type may.

use std::sync::Arc;

use chunkwise_core::{Error, Result, class};

use super::outline::FILE;
use super::plan::Plan;
use super::{Role, bad_file};

/// How much of an unknown record a message shows: enough for a type's code, and too little for a secret.
const SHOWN_BYTES: usize = 4;

pub(super) struct Walk {
    plan: Arc<Plan>,
    /// An export of rejects has the headers before each item, and no trailers.
    is_replay: bool,
    /// The file, the sections and the item in which the last record stands.
    open: Vec<usize>,
    /// For each type, the line of its last record in the section or item that was opened last.
    seen: Vec<Option<u64>>,
}

impl Walk {
    pub fn new(plan: &Arc<Plan>, is_replay: bool) -> Self {
        Self {
            plan: Arc::clone(plan),
            is_replay,
            open: vec![FILE],
            seen: vec![None; plan.nodes.len()],
        }
    }

    /// The type of the next record, if it may stand here.
    pub fn choose(&self, raw: &[u8]) -> Result<usize> {
        let mut fault = None;
        for kind in self.plan.choices.of(raw) {
            match self.admit(kind) {
                // Nothing else reads it, and one that is too long may hold another record.
                Ok(()) if self.plan.nodes[kind].role == Role::Ignored => {
                    let is_whole = self.plan.kinds[kind].layout.read(raw, &[], &mut []);
                    return is_whole.map(|()| kind).map_err(|error| self.plan.about(kind, error));
                }
                Ok(()) => return Ok(kind),
                Err(error) => drop(fault.get_or_insert(error)),
            }
        }
        Err(fault.unwrap_or_else(|| {
            let start = raw[..raw.len().min(SHOWN_BYTES)].escape_ascii();
            Error::new(class::PARSE, format!("the record, which starts with `{start}`, is of no known type"))
                .with_hint("declare its type, perhaps with `role = \"ignored\"`; for a title, set `skip-lines`; \
                     or check how the file is encoded and cut")
        }))
    }

    /// Leaves one section or item that cannot hold a record of `kind`.
    pub fn leave_for(&mut self, kind: usize) -> Option<usize> {
        let node = &self.plan.nodes[kind];
        self.open.pop_if(|open| node.role != Role::Ignored && *open != node.parent)
    }

    /// Takes the record in, and returns what it closes.
    pub fn enter(&mut self, kind: usize, line: u64) -> Option<usize> {
        let node = &self.plan.nodes[kind];
        self.seen[kind] = Some(line);
        node.children.iter().for_each(|child| self.seen[*child] = None);
        match node.role {
            Role::Header | Role::Item => self.open.push(kind),
            Role::Trailer | Role::End => return self.open.pop(),
            Role::Part | Role::Ignored => {}
        }
        None
    }

    /// What the end of the file closes, from the inside.
    pub fn end(&mut self) -> Result<Vec<usize>> {
        for open in self.open.iter().rev() {
            self.require_complete(*open, None).map_err(|error| {
                error.about("the file ends too soon").with_hint("it may be cut off")
            })?;
        }
        Ok(self.open.drain(..).rev().collect())
    }

    fn admit(&self, kind: usize) -> Result<()> {
        let node = &self.plan.nodes[kind];
        if node.role == Role::Ignored {
            return Ok(());
        }
        let misplaced =
            |error: Error| error.about(format_args!("record `{}` is out of place", node.name));
        let depth = self.open.iter().rposition(|open| *open == node.parent);
        let depth = depth.ok_or_else(|| misplaced(bad_file(self.why_closed(node.parent))))?;
        for open in self.open[depth + 1..].iter().rev() {
            self.require_complete(*open, None).map_err(misplaced)?;
        }
        if let Some(line) =
            self.seen[kind].filter(|_| !node.occurs.repeats() && self.is_strict(node.parent))
        {
            let error =
                bad_file(format!("{} has one already, on line {line}", self.name(node.parent)));
            return Err(misplaced(error).with_hint("if it may repeat, set `occurs = \"any\"`"));
        }
        match node.role {
            Role::Trailer | Role::End => {
                self.require_complete(node.parent, Some(kind)).map_err(misplaced)
            }
            _ => Ok(()),
        }
    }

    fn why_closed(&self, section: usize) -> String {
        let nodes = &self.plan.nodes;
        let closer = nodes[section].children.iter().find_map(|child| {
            let line = self.seen[*child]
                .filter(|_| matches!(nodes[*child].role, Role::Trailer | Role::End))?;
            Some(format!("it stands behind the `{}` of line {line}", nodes[*child].name))
        });
        closer.unwrap_or_else(|| format!("it needs a record `{}` before it", nodes[section].name))
    }

    fn require_complete(&self, open: usize, closer: Option<usize>) -> Result<()> {
        let nodes = &self.plan.nodes;
        let is_missing = |child: &&usize| {
            nodes[**child].occurs.is_required()
                && self.seen[**child].is_none()
                && Some(**child) != closer
        };
        match nodes[open].children.iter().find(is_missing).filter(|_| self.is_strict(open)) {
            Some(child) => {
                Err(bad_file(format!("{} has no record `{}`", self.name(open), nodes[*child].name)))
            }
            None => Ok(()),
        }
    }

    fn is_strict(&self, open: usize) -> bool {
        !self.is_replay || self.plan.nodes[open].role == Role::Item
    }

    fn name(&self, open: usize) -> String {
        match self.seen[open] {
            Some(line) => format!("the `{}` of line {line}", self.plan.nodes[open].name),
            None => "the file".to_owned(),
        }
    }
}

//! Partitions of whole files.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use chunkwise_core::{Error, Result, Scope, class};
use serde::{Deserialize, Serialize};

use super::groups::{is_break, torn_group};
use super::range::fingerprint;
use super::{Divisible, FilePartitioner, Share, unplanned};
use crate::failure::cannot;
use crate::input::{Prefix, changed};

/// A file of the plan.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Planned {
    /// Empty for a single file, which may move.
    pub name: String,
    /// A pipe has none, and a range its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bytes: Option<Prefix>,
}

impl Planned {
    pub(super) fn unread(name: String) -> Self {
        Self { name, bytes: None }
    }

    /// Fails unless it is at `path`.
    pub fn require(&self, path: &Path) -> Result<()> {
        match self.bytes {
            Some(_) if !path.exists() => Err(Error::new(class::IO, "the step's plan has this file, and it is not there")
                .at(path.display())
                .with_hint("put it back, if need be without its records; each worker must see it under this path")),
            Some(bytes) if bytes != whole(path)? => Err(unplanned(path)),
            _ => Ok(()),
        }
    }

    /// An empty file takes some time too.
    fn weight(&self) -> u64 {
        self.bytes.map_or(0, |bytes| bytes.offset) + 1
    }
}

fn whole(path: &Path) -> Result<Prefix> {
    File::open(path).and_then(fingerprint).map_err(cannot("read the input file", path))
}

fn weight(files: &[Planned]) -> u64 {
    files.iter().map(Planned::weight).sum()
}

/// Joins `units` that follow one another, into `count` runs of about equal size.
fn balanced(units: Vec<Vec<Planned>>, count: usize) -> Vec<Vec<Planned>> {
    let mut rest: u64 = units.iter().map(|unit| weight(unit)).sum();
    let (mut units, mut runs) = (units.into_iter().peekable(), Vec::new());
    while let Some(mut run) = units.next() {
        let (left, mut size) = (count - runs.len(), weight(&run));
        let even = rest / left as u64;
        while units.len() >= left
            && let Some(unit) = units.next_if(|unit| left == 1 || size + weight(unit) / 2 < even)
        {
            size += weight(&unit);
            run.extend(unit);
        }
        rest -= size;
        runs.push(run);
    }
    runs
}

impl<R: Divisible> FilePartitioner<R> {
    pub(super) fn runs(&mut self, all: Share, scope: &Scope) -> Result<Vec<Share>> {
        let (breaks, mut units) = (self.breaks(&all, scope)?, Vec::<Vec<_>>::new());
        let Share { files, columns, .. } = all;
        for (Planned { name, .. }, is_break) in files.into_iter().zip(breaks) {
            let file = Planned { bytes: Some(whole(&self.files.path_of(&name))?), name };
            match units.last_mut().filter(|_| is_break != Some(true)) {
                Some(unit) => unit.push(file),
                None => units.push(vec![file]),
            }
        }
        let runs = self.count.into_iter().fold(units, |units, count| balanced(units, count.get()));
        Ok(runs
            .into_iter()
            .map(|files| Share { files, range: None, columns: columns.clone() })
            .collect())
    }

    /// For each file, whether a partition may begin with it. One with no records does not tell.
    fn breaks(&mut self, all: &Share, scope: &Scope) -> Result<Vec<Option<bool>>> {
        if self.grouping.is_none() || all.files.len() == 1 {
            return Ok(vec![Some(true); all.files.len()]);
        }
        let (mut breaks, mut last) = (Vec::new(), None);
        for file in &all.files {
            let one =
                Share { files: vec![file.clone()], range: None, columns: all.columns.clone() };
            let mut is_new = None;
            for member in self.members(one, scope)? {
                let member = member?;
                is_new.get_or_insert_with(|| {
                    last.as_ref().is_none_or(|last| is_break(last, &member))
                });
                last = Some(member);
            }
            breaks.push(is_new);
        }
        Ok(breaks)
    }

    /// Takes up the files that were mended. Those of complete partitions may be gone, but not changed.
    pub(super) fn refit_runs(
        &mut self,
        shares: &mut [Share],
        is_complete: &[bool],
        scope: &Scope,
    ) -> Result<()> {
        let (mut present, mut owners, mut is_mended) = (Share::default(), Vec::new(), false);
        for (index, (share, is_complete)) in shares.iter_mut().zip(is_complete).enumerate() {
            for Planned { name, bytes } in &mut share.files {
                let path = self.files.path_of(name);
                if !path.is_file() {
                    continue;
                }
                let found = whole(&path)?;
                let has_changed = bytes.replace(found).is_some_and(|planned| planned != found);
                if has_changed && *is_complete {
                    let message = "the file has changed since all of it was committed";
                    return Err(changed(message.to_owned()).at(path.display()));
                }
                is_mended |= has_changed;
                present.files.push(Planned::unread(name.clone()));
                owners.push(index);
            }
        }
        if !is_mended || shares.len() == 1 {
            return Ok(());
        }
        present.columns = shares.first().and_then(|first| first.columns.clone());
        self.open(present.clone(), scope)?;
        let mut begun = HashSet::new();
        for ((is_break, owner), file) in
            self.breaks(&present, scope)?.into_iter().zip(owners).zip(&present.files)
        {
            if is_break.is_some_and(|is_break| begun.insert(owner) && !is_break) {
                return Err(torn_group(self.files.path_of(&file.name).display()));
            }
        }
        Ok(())
    }

    pub(super) fn warn_of_newcomers(&self, shares: &[Share], scope: &Scope) {
        let planned: HashSet<_> =
            shares.iter().flat_map(|share| &share.files).map(|file| &file.name).collect();
        // Only the warning depends on this listing.
        let listed = self.files.list(scope).unwrap_or_default();
        let mut newcomers = listed.iter().filter(|(name, _)| !planned.contains(name));
        // A launch also asks before it has an execution.
        if let Some((_, first)) = newcomers.next().filter(|_| scope.execution_id() != 0) {
            let more = match newcomers.count() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            tracing::warn!(
                "{}{more} came after the partitions were planned, and this instance does not read such files",
                first.display()
            );
        }
    }
}

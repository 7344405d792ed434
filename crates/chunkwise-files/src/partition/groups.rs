//! Where a step that groups can be cut.

use chunkwise_core::{ChunkContext, Error, Key, Reader, Result, Scope, Value, class};

use super::{Divisible, FilePartitioner, Range, Share};
use crate::input::Prefix;

/// A record's line, and the key of its group if that can be told.
pub(super) type Member = (u64, Option<Key>);

/// A record with no key joins the groups on both sides. Keys that are out of order stay together too, so that
/// one partition meets both, and fails as the whole step would.
pub(super) fn is_break((_, before): &Member, (_, behind): &Member) -> bool {
    before.as_ref().zip(behind.as_ref()).is_some_and(|(before, behind)| before < behind)
}

pub(super) fn torn_group(place: impl std::fmt::Display) -> Error {
    let message = "a partition begins here, and since the input was changed a new group does not";
    Error::new(class::CHANGED_INPUT, message).at(place).with_hint(
        "keep each group's records in the partition that had them, and the keys in order",
    )
}

impl<R: Divisible> FilePartitioner<R> {
    /// The records of `share`, as the step's grouping sees them.
    pub(super) fn members(
        &mut self,
        share: Share,
        scope: &Scope,
    ) -> Result<impl Iterator<Item = Result<Member>>> {
        self.open(share, scope)?;
        let (Self { files, grouping, .. }, mut scope) = (self, scope.clone());
        let grouping =
            grouping.as_mut().ok_or_else(|| Error::internal("the step has no groups"))?;
        grouping.open(files.schema().as_ref(), &scope)?;
        Ok(std::iter::from_fn(move || {
            let key = match files.read(&mut ChunkContext::detached(&mut scope)).transpose()? {
                Ok(row) => grouping.key(&row).ok(),
                Err(error) if error.is("data") => (files.remains())
                    .and_then(|remains| grouping.key(&remains).ok())
                    .filter(|key| !key.0.iter().any(Value::is_null)),
                Err(error) => return Some(Err(error)),
            };
            Some(Ok((files.origin().map_or(0, |origin| origin.line), key)))
        }))
    }

    /// The first two records from the start of `from` on, and behind it, that are `wanted`.
    fn find_pair(
        &mut self,
        all: &Share,
        from: Range,
        scope: &Scope,
        wanted: impl Fn(&Member, &Member) -> bool,
    ) -> Result<Option<[Member; 2]>> {
        let bytes = Prefix { offset: from.file_size.saturating_sub(from.start), xxh3: 0 };
        let rest = Share { range: Some(Range { bytes, is_probe: true, ..from }), ..all.clone() };
        let mut last = None;
        for member in self.members(rest, scope)? {
            let member = member?;
            if let Some(before) = last.take().filter(|before| wanted(before, &member)) {
                return Ok(Some([before, member]));
            }
            last = Some(member);
        }
        Ok(None)
    }

    /// The line of the first group that begins behind the first record of `from`.
    pub(super) fn next_group(
        &mut self,
        all: &Share,
        from: Range,
        scope: &Scope,
    ) -> Result<Option<u64>> {
        Ok(self.find_pair(all, from, scope, is_break)?.map(|[_, (line, _)]| line))
    }

    /// Fails if a group runs over the start of `line`, which lies behind the start of `from`.
    pub(super) fn require_break(
        &mut self,
        all: &Share,
        from: Range,
        line: u64,
        scope: &Scope,
    ) -> Result<()> {
        match self.find_pair(all, from, scope, |_, (behind, _)| *behind >= line)? {
            Some([before, behind]) if before.0 < line && !is_break(&before, &behind) => {
                Err(torn_group(format_args!(
                    "{}:{}",
                    self.files.path_of(all.name()).display(),
                    behind.0
                )))
            }
            _ => Ok(()),
        }
    }
}

//! The chunk loop: fill, write, commit.

use std::any::TypeId;

use super::chain::Chain;
use super::chunk::{Chunk, Limits};
use super::execute::transact;
use super::source::{Filler, Source};
use super::{Factory, Work};
use crate::protocol::Committer;
use crate::{
    BatchStatus, ChunkContext, Error, NoRestart, Reader, Result, SavedState, Scope, Writer,
};

pub(super) struct ChunkWork<R: Reader, O> {
    pub limits: Limits,
    pub reader: Factory<R>,
    pub chain: Factory<Box<dyn Chain<R::Item, O>>>,
    pub writer: Factory<Box<dyn Writer<O>>>,
}

impl<R: Reader, O: Send + 'static> Work for ChunkWork<R, O> {
    fn run(&self, committer: &mut Committer<'_>) -> Result<BatchStatus> {
        let mut writer = (self.writer)(committer.scope())?;
        if !committer.is_complete() {
            let mut source = self.open(&mut writer, committer)?;
            let mut chunk = Chunk::new();
            while !committer.is_complete() {
                if committer.run.stop_requested() {
                    return Ok(BatchStatus::Stopped);
                }
                transact(committer, &mut writer, |writer, cx| {
                    source.refill(&mut chunk, cx)?;
                    if !chunk.is_empty() {
                        writer.write(&chunk.outputs, cx).map_err(|e| chunk.blame_output(e))?;
                    }
                    Ok(chunk.advance())
                })?;
            }
        }
        committer.publish(&mut writer.participants())?;
        Ok(BatchStatus::Completed)
    }

    fn verify(&self, scope: &mut Scope, position: &SavedState) -> Result<()> {
        if !R::VERIFIES_INPUT {
            return Ok(());
        }
        (self.reader)(scope)?.open(Some(position.restore()?), &mut ChunkContext::detached(scope))
    }
}

impl<R: Reader, O: Send + 'static> ChunkWork<R, O> {
    fn open(
        &self,
        writer: &mut Box<dyn Writer<O>>,
        committer: &mut Committer<'_>,
    ) -> Result<Source<R, O>> {
        if self.limits.records == 0 {
            return Err(Error::config("a chunk holds at least one record"));
        }
        let position = committer.position().map(SavedState::restore).transpose()?;
        if position.is_some() && TypeId::of::<R::Position>() == TypeId::of::<NoRestart>() {
            return Err(Error::config(
                "part of the input is committed, and the reader cannot resume",
            )
            .with_hint("undo that part, and run the job as a new instance"));
        }
        let mut reader = (self.reader)(committer.scope())?;
        let mut chain = (self.chain)(committer.scope())?;
        let cx = &mut committer.cx();
        reader.open(position, cx)?;
        let schema = chain.open(reader.schema(), cx)?;
        writer.open(schema.as_ref(), cx)?;
        committer.open(&mut writer.participants())?;
        let filler = Filler { reader, chain, limits: self.limits, inputs: Vec::new() };
        Source::start(filler, committer.scope())
    }
}

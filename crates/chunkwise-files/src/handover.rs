//! What Spring Batch's stock readers and writers have saved in a step that failed under it.

use chunkwise_core::{ChunkContext, Error, ExecutionContext, Reader, Result, class};

/// The items that a fault-tolerant step has committed one by one, behind its reader's saved count.
const SCANNED: &str = "org.springframework.batch.core.step.item.ChunkMonitor.OFFSET";

/// The number under `NAME.key`, for the first of `names` that has one. Spring's -1 for "not begun" is 0.
pub(crate) fn saved(
    context: &ExecutionContext,
    names: &[String],
    key: &str,
) -> Result<Option<u64>> {
    let mut found =
        names.iter().map(|name| context.get::<i64>(&format!("{name}.{key}")).transpose());
    // No record is to blame, so no step may skip it.
    let number = found
        .find_map(|number| number)
        .transpose()
        .map_err(|error| Error::config(error.message()))?;
    Ok(number.map(|number| number.max(0).unsigned_abs()))
}

/// The names under which Spring has saved a reader's position.
#[derive(Default)]
pub(crate) struct SpringReader {
    pub names: Vec<String>,
    /// Those of a `MultiResourceItemReader` around it.
    pub files_names: Vec<String>,
    /// The count at which the reader began.
    pub first: u64,
}

/// What Spring has committed of an input.
#[derive(Clone, Copy)]
pub(crate) struct Committed {
    /// Whole files.
    pub files: usize,
    /// Attempts to read the next: its records, good or bad, and one more if it came to the end.
    reads: u64,
    /// Good records behind those.
    scanned: u64,
}

impl SpringReader {
    pub fn committed(&self, context: &ExecutionContext) -> Result<Option<Committed>> {
        let files = match self.files_names.is_empty() {
            true => Some(0),
            false => saved(context, &self.files_names, "resourceIndex")?,
        };
        let scanned = context.get::<i64>(SCANNED)?.map_or(0, i64::unsigned_abs);
        let reads = saved(context, &self.names, "read.count")?;
        Ok(files.zip(reads).map(|(files, reads)| Committed {
            files: usize::try_from(files).unwrap_or(usize::MAX),
            reads: reads.saturating_sub(self.first),
            scanned,
        }))
    }
}

impl Committed {
    /// Takes the reader of the file that Spring stood in to Spring's count.
    pub fn pass_reads(self, reader: &mut impl Reader, cx: &mut ChunkContext<'_>) -> Result<()> {
        match pass(reader, self.reads, cx)? {
            found if found + 1 < self.reads => Err(shorter(format!(
                "Spring Batch has read {} records of the file, and it now has {found}",
                self.reads
            ))),
            _ => Ok(()),
        }
    }

    /// Passes the scanned records, which may go on into further files.
    pub fn pass_scanned(self, reader: &mut impl Reader, cx: &mut ChunkContext<'_>) -> Result<()> {
        let mut left = self.scanned;
        while left > 0 {
            match reader.read(cx) {
                Ok(Some(_)) => left -= 1,
                Ok(None) => {
                    return Err(shorter(format!(
                        "{left} records that Spring Batch has committed are gone"
                    )));
                }
                Err(error) if error.is("data") => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Passes at most `count` records, good or bad, and returns how many there were.
pub(crate) fn pass(reader: &mut impl Reader, count: u64, cx: &mut ChunkContext<'_>) -> Result<u64> {
    for passed in 0..count {
        match reader.read(cx) {
            Ok(None) => return Ok(passed),
            Err(error) if !error.is("data") => return Err(error),
            _ => {}
        }
    }
    Ok(count)
}

pub(crate) fn shorter(message: String) -> Error {
    Error::new(class::CHANGED_INPUT, message)
        .with_hint("put back the input that Spring Batch has read")
}

//! Batch jobs that land every record exactly once, however often they are killed.

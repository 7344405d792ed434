//! Turns chunkwise job files into checked jobs.

//! File readers and writers for chunkwise.

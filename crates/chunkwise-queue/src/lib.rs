//! The queue readers and writers of chunkwise.

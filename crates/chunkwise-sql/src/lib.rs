//! The repository, checkpoints and table writers of chunkwise on SQL databases.

//! The chunkwise command: runs TOML job files exactly once.

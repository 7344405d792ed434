//! `threads`.

use chunkwise_core::ChunkBuilder;
use toml::de::DeValue;

use crate::late::Setting;

#[derive(Clone, Copy)]
pub(super) struct Threads(pub usize);

const _: () = assert!(ChunkBuilder::MAX_THREADS == 256, "the message names the limit");

impl Setting for Threads {
    const EXPECTED: &str = "a whole number from 1 to 256";

    fn from_text(text: &str) -> Option<Self> {
        let threads = text.trim_ascii().parse().ok()?;
        (1..=ChunkBuilder::MAX_THREADS).contains(&threads).then_some(Self(threads))
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer()
    }
}

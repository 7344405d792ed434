//! How job files are loaded.

use crate::{Components, XmlOptions};

/// What loading a job file or Spring Batch's XML needs besides its path.
#[derive(Clone)]
#[must_use]
pub struct LoadOptions {
    pub(crate) max_bytes: u64,
    pub(crate) components: Components,
    pub(crate) xml: XmlOptions,
}

chunkwise_core::opaque_debug!(LoadOptions);

impl Default for LoadOptions {
    fn default() -> Self {
        Self { max_bytes: 8 << 20, components: Components::new(), xml: XmlOptions::default() }
    }
}

impl LoadOptions {
    /// The size of the largest file that is read. 8 MiB unless it is set.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Lets the files name a program's own components.
    pub fn components(self, components: Components) -> Self {
        Self { components, ..self }
    }

    /// The class path and the properties of XML.
    pub fn xml(self, xml: XmlOptions) -> Self {
        Self { xml, ..self }
    }
}

//! `partition.files`: a partition for each file.

use std::sync::Arc;

use chunkwise_core::Scope;
use chunkwise_core::partition::Partition;
use chunkwise_files::matching_files;

use super::NewPartitioner;
use crate::binder::Binder;
use crate::document::Node;
use crate::late::Late;

pub(super) struct FilesPlan {
    patterns: Vec<Late<String>>,
    /// Where a partition's context has its file.
    pub key: String,
    /// Spring's partitions have a URL there.
    is_url: bool,
}

impl FilesPlan {
    pub fn read(node: Node<'_>, key: Option<Node<'_>>) -> Option<Self> {
        let key = key.map_or(Some("file"), Node::string);
        Some(Self {
            patterns: node.one_or_more(Late::read_path)?,
            key: key?.to_owned(),
            is_url: node.reading.is_spring(),
        })
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<NewPartitioner> {
        let patterns = binder
            .each(&self.patterns, |binder, late| Some(late.place.resolve(&binder.stored(late)?)))?;
        let (key, is_url) = (self.key.clone(), self.is_url);
        let partitioner = move |_: &Scope| {
            let mut files = Vec::new();
            for pattern in &patterns {
                let found = matching_files(pattern)?;
                // A file that is named and missing fails its partition.
                let is_named = found.is_empty() && !pattern.to_string_lossy().contains(['*', '?']);
                files.extend(found.into_iter().chain(is_named.then(|| pattern.clone())));
            }
            let names = files.iter().map(|file| file.display().to_string());
            let names =
                names.map(
                    |name| if is_url { format!("file:{}", name.replace('%', "%25")) } else { name },
                );
            Ok(names.map(|name| Partition::new().with(&key, name)).collect())
        };
        Some(Arc::new(move |_| Ok(Box::new(partitioner.clone()))))
    }
}

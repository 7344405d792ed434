//! Which of a chain's links has used the step's state, and so may not be able to run out of order.

use std::sync::atomic::{AtomicUsize, Ordering};

/// A link is known by the number of links before it. A clone has seen nothing.
#[derive(Debug)]
pub(crate) struct Usage {
    /// The one that is at work.
    pub link: usize,
    /// The first that asked for a transaction which was not there, or changed a context.
    pub changer: Option<usize>,
    /// Atomic only because contexts are read through a shared reference.
    reader: AtomicUsize,
}

impl Usage {
    pub fn note_change(&mut self) {
        self.changer.get_or_insert(self.link);
    }

    pub fn note_read(&self) {
        if self.link < self.reader.load(Ordering::Relaxed) {
            self.reader.store(self.link, Ordering::Relaxed);
        }
    }

    /// The earliest in the chain that has read a context.
    pub fn reader(&self) -> Option<usize> {
        Some(self.reader.load(Ordering::Relaxed)).filter(|link| *link != usize::MAX)
    }
}

impl Default for Usage {
    fn default() -> Self {
        Self { link: 0, changer: None, reader: AtomicUsize::new(usize::MAX) }
    }
}

impl Clone for Usage {
    fn clone(&self) -> Self {
        Self::default()
    }
}

//! What becomes of blank lines. In a file of one column they look the same as rows that are NULL.

use std::sync::Arc;

pub(super) struct BlankLines {
    pub keep: bool,
    source: Arc<str>,
    watch: Watch,
}

#[derive(Clone, Copy)]
enum Watch {
    Off,
    On,
    /// The blank line that was passed over. As the file's last line it is only a spare line end.
    Passed(u64),
}

impl BlankLines {
    pub fn new(setting: Option<bool>, columns: usize, source: Arc<str>) -> Self {
        let watch = if setting.is_none() && columns == 1 { Watch::On } else { Watch::Off };
        Self { keep: setting == Some(true), source, watch }
    }

    /// Takes note of each record and each blank line, in the file's order.
    pub fn note(&mut self, line: u64, is_blank: bool) {
        match self.watch {
            Watch::On if is_blank => self.watch = Watch::Passed(line),
            Watch::Passed(blank) => {
                self.watch = Watch::Off;
                tracing::warn!(
                    "{}:{blank}: blank lines are passed over, and in a file of one column they may \
                     be rows that are NULL: set `keep-blank-lines` to true to read them, or to false",
                    self.source
                );
            }
            Watch::On | Watch::Off => {}
        }
    }
}

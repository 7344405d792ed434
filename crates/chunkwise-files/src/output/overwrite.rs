//! Whether an output may take the place of a file that is already there.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overwrite {
    Yes,
    No,
    /// As in a replay, whatever the setting.
    Never,
}

impl Overwrite {
    /// `advice` on a file that is in the way, and the setting if that would help too.
    pub fn hint(self, advice: &str) -> String {
        match self {
            Self::No => format!("{advice}, or set `overwrite = true` to replace it"),
            Self::Yes | Self::Never => advice.to_owned(),
        }
    }
}

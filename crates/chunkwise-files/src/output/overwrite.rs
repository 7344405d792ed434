//! Whether an output may take the place of a file that is already there.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overwrite {
    Yes,
    No,
    /// The output continues the file of its name. The unfinished output of another run stays.
    Continued,
    /// As in a replay, whatever the setting.
    Never,
}

impl Overwrite {
    pub fn replaces_published(self) -> bool {
        matches!(self, Self::Yes | Self::Continued)
    }

    /// `advice` on a file that is in the way, and the setting if that would help too.
    pub fn hint(self, advice: &str) -> String {
        match self {
            Self::No => format!("{advice}, or set `overwrite = true` to replace it"),
            Self::Yes | Self::Continued | Self::Never => advice.to_owned(),
        }
    }
}

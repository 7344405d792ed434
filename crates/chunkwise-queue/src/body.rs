//! The forms that a row can have in a message.

/// What a message's body is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Body {
    /// A JSON object with a key for each column. A reader takes a JMS `MapMessage` for one too.
    #[default]
    Json,
    /// The text of the row's only column.
    Text,
    /// A JMS `MapMessage` with an entry for each column. Other brokers get a JSON object.
    Map,
    /// Text for rows of one column, and else a map.
    Plain,
}

impl Body {
    /// What it is for rows of this many columns.
    pub(crate) fn of(self, columns: usize) -> Self {
        match (self, columns) {
            (Self::Plain, 1) => Self::Text,
            (Self::Plain, _) => Self::Map,
            _ => self,
        }
    }
}

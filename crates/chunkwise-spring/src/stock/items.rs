//! What Java's items would be in the step at hand, since that decides what a writer makes of one.

use crate::context::Bean;

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Items {
    #[default]
    Unknown,
    Text,
    Map,
    FieldSet,
    /// Of a class that is none of these.
    Of(String),
}

impl Items {
    pub(super) fn of_class(class: &str) -> Self {
        match class.trim() {
            "java.lang.String" => Self::Text,
            class if class.starts_with("java.util.") && class.ends_with("Map") => Self::Map,
            class => Self::Of(class.to_owned()),
        }
    }

    /// Those of a mapper that names their class by this property, or by its constructor.
    pub(super) fn named_by(mapper: &Bean<'_>, name: &str) -> Self {
        let class = mapper.get_or_argument(name, 0).and_then(|class| class.literal());
        class.map_or(Self::Unknown, |class| Self::of_class(&class))
    }

    /// Their class, if it is a user's, whose methods the XML does not show.
    pub(super) fn users_class(&self) -> Option<&str> {
        let Self::Of(class) = self else { return None };
        Some(class.as_str()).filter(|it| !it.starts_with("java.") && !it.contains("jms."))
    }
}

/// What a step's components have told one another.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub items: Items,
    /// Whether a row is one JSON column, which holds its record's fields.
    pub is_packed: bool,
    /// Whether a processor, or a user's mapper, stands between them.
    pub is_processed: bool,
    /// Whether a mapper gives the fields of a file the types of a user's class.
    pub converts_fields: bool,
    /// Whether Spring Batch would start one of its output files over on a restart.
    pub has_forgetful_file: bool,
}

impl Reading {
    /// The items that the writers get.
    pub(super) fn written(&self) -> Items {
        if self.is_processed { Items::Unknown } else { self.items.clone() }
    }
}

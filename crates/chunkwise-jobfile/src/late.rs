//! Settings whose values may be known only when their step starts.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::time::Duration;

use chunkwise_core::{Error, Result, Type, Value};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use toml::de::DeValue;

use crate::confinement::{PathSetting, Role};
use crate::document::{Node, Place, quoted};
use crate::footprint::{Meaning, Mention};
use crate::job_file::MAX_NAME;
use crate::suggest;
use crate::template::{Namespace, Piece, Template};

/// A type that a setting can have. Every one can be written as text, so every one can be late.
pub(crate) trait Setting: Clone {
    /// Completes "`key` must be ...".
    const EXPECTED: &str;

    fn from_text(text: &str) -> Option<Self>;

    /// Whether `value`, which is no string, is this type's own TOML form.
    fn is_native(_value: &DeValue<'_>) -> bool {
        false
    }

    /// What to write instead of `text`.
    fn hint(_text: &str) -> Option<String> {
        None
    }
}

/// A setting of type `T`. [`Binder::get`](crate::binder::Binder::get) gives its value.
pub(crate) struct Late<T> {
    key: String,
    pub place: Place,
    pub binding: Binding<T>,
}

pub(crate) enum Binding<T> {
    Known(T),
    Pending(Template),
}

impl<T: Setting> Late<T> {
    pub fn read(node: Node<'_>) -> Option<Self> {
        Self::read_from(node, Namespace::ALL)
    }

    /// Reads a setting that is needed when only the `allowed` namespaces are known.
    pub fn read_from(node: Node<'_>, allowed: &[Namespace]) -> Option<Self> {
        let (key, place) = (node.key(), node.place());
        let known = |text: &str| node.accept(parse(key, text, || place.is_quotable()));
        let binding = match node.value() {
            DeValue::String(_) => {
                let template = Template::read(node, allowed)?;
                match template.literal() {
                    Some(text) => Binding::Known(known(text)?),
                    None => Binding::Pending(template),
                }
            }
            value if T::is_native(value) => Binding::Known(known(&node.digits())?),
            _ => return node.must_be(T::EXPECTED),
        };
        Some(Self { key: key.to_owned(), place, binding })
    }

    /// What a key that is left out at `place` means.
    pub fn by_default(value: T, place: Place) -> Self {
        Self { key: String::new(), place, binding: Binding::Known(value) }
    }

    /// The value, if it is written out in the job file.
    pub fn known(&self) -> Option<&T> {
        match &self.binding {
            Binding::Known(value) => Some(value),
            Binding::Pending(_) => None,
        }
    }

    /// Whether it names a variable of `namespace`.
    pub fn uses(&self, namespace: Namespace) -> bool {
        let is_of =
            |piece: &Piece| matches!(piece, Piece::Variable(own) if own.namespace == namespace);
        matches!(&self.binding, Binding::Pending(Template(pieces)) if pieces.iter().any(is_of))
    }

    /// The value of the filled-in `text`.
    pub fn parse(&self, text: &str, confidential: bool) -> Result<T> {
        parse(&self.key, text, || !confidential && self.place.is_quotable())
    }
}

fn parse<T: Setting>(key: &str, text: &str, is_quotable: impl FnOnce() -> bool) -> Result<T> {
    T::from_text(text).ok_or_else(|| {
        let found = match text {
            "" => ", but it is empty".to_owned(),
            _ if is_quotable() => format!(", not {}", quoted(text)),
            _ => String::new(),
        };
        let error = Error::config(format!("{} must be {}{found}", quoted(key), T::EXPECTED));
        T::hint(text).into_iter().fold(error, Error::with_hint)
    })
}

/// Applies a setting, if the job file has it. Otherwise the component's own default holds.
pub(crate) fn with<C, T>(component: C, setting: Option<T>, apply: impl FnOnce(C, T) -> C) -> C {
    match setting {
        Some(value) => apply(component, value),
        None => component,
    }
}

impl Late<String> {
    /// Reads a setting that names a file or a folder.
    pub fn read_path(node: Node<'_>) -> Option<Self> {
        Self::read_path_as(node, Meaning::Path)
    }

    pub fn read_path_as(node: Node<'_>, meaning: Meaning) -> Option<Self> {
        let path = Self::read(node)?;
        PathSetting::note(node, Role::Path);
        Mention::note(node, meaning);
        Some(path)
    }
}

impl Setting for String {
    const EXPECTED: &str = "some text";

    fn from_text(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| text.to_owned())
    }
}

/// Text that may be empty.
#[derive(Clone)]
pub(crate) struct AnyText(pub String);

impl Setting for AnyText {
    const EXPECTED: &str = "text";

    fn from_text(text: &str) -> Option<Self> {
        (!text.contains('\0')).then(|| Self(text.to_owned()))
    }
}

/// A value of any type, as the text that a command line would give for it.
#[derive(Clone)]
pub(crate) struct Scalar(pub String);

impl Setting for Scalar {
    const EXPECTED: &str = "a single value";

    fn from_text(text: &str) -> Option<Self> {
        Some(Self(text.to_owned()))
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        !value.is_array() && !value.is_table()
    }
}

/// The name of a job or a step, or an exit code, as the repository can hold it.
#[derive(Clone)]
pub(crate) struct Name(pub String);

impl Setting for Name {
    const EXPECTED: &str = "1 to 100 printable characters";

    fn from_text(text: &str) -> Option<Self> {
        let fits = (1..=MAX_NAME).contains(&text.chars().count());
        (fits && !text.contains(char::is_control)).then(|| Self(text.to_owned()))
    }
}

macro_rules! whole_numbers {
    ($($ty:ty => $range:literal),* $(,)?) => {$(
        impl Setting for $ty {
            const EXPECTED: &str = concat!("a whole number ", $range);

            fn from_text(text: &str) -> Option<Self> {
                text.trim_ascii().parse().ok()
            }

            fn is_native(value: &DeValue<'_>) -> bool {
                value.is_integer()
            }
        }
    )*};
}

whole_numbers! {
    NonZeroUsize => "of at least 1",
    NonZeroU32 => "from 1 to 4294967295",
    NonZeroU16 => "from 1 to 65535",
    u64 => "of at least 0",
    u8 => "from 0 to 255",
}

impl Setting for f64 {
    const EXPECTED: &str = "a number";

    fn from_text(text: &str) -> Option<Self> {
        text.trim_ascii().parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_integer() || value.is_float()
    }
}

impl Setting for Duration {
    const EXPECTED: &str = r#"a duration such as "500ms", "30s" or "5m""#;

    fn from_text(text: &str) -> Option<Self> {
        text.trim_ascii().parse::<SignedDuration>().ok()?.try_into().ok()
    }
}

/// A duration that something may take. Servers read one that rounds to zero as "no limit".
#[derive(Clone, Copy)]
pub(crate) struct TimeLimit(pub Duration);

impl Setting for TimeLimit {
    const EXPECTED: &str = r#"a duration of at least 1ms, such as "500ms", "30s" or "5m""#;

    fn from_text(text: &str) -> Option<Self> {
        Duration::from_text(text).filter(|limit| limit.as_millis() > 0).map(Self)
    }
}

/// How long something is kept. A day has 24 hours.
#[derive(Clone, Copy)]
pub(crate) struct Retention(pub Duration);

impl Setting for Retention {
    const EXPECTED: &str = r#"a duration such as "12h" or "7d""#;

    fn from_text(text: &str) -> Option<Self> {
        let signed = text
            .trim_ascii()
            .parse::<Span>()
            .ok()?
            .to_duration(SpanRelativeTo::days_are_24_hours());
        Duration::try_from(signed.ok()?).ok().filter(|kept| !kept.is_zero()).map(Self)
    }
}

impl Setting for bool {
    const EXPECTED: &str = "true or false";

    fn from_text(text: &str) -> Option<Self> {
        Value::from(text).get().ok()
    }

    fn is_native(value: &DeValue<'_>) -> bool {
        value.is_bool()
    }
}

impl Setting for Type {
    const EXPECTED: &str = "the name of a type";

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn hint(text: &str) -> Option<String> {
        Some(suggest::hint(text, "types", Type::ALL.iter().map(|ty| ty.name())))
    }
}

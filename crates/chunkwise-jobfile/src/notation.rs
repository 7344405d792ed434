//! Spring Batch's ways to write a parameter, whose class and flag are part of an instance's identity.

use chunkwise_core::{Error, JobParameter, Result, spring};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::JobFile;
use crate::document::holds_credentials;

const STRING: &str = "java.lang.String";

/// A parameter whose value is still text.
pub(crate) struct Notation {
    value: String,
    class: String,
    identifying: bool,
}

/// What Spring's JsonJobParametersConverter reads.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Json<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
    r#type: Option<String>,
    #[serde(borrow)]
    identifying: Option<&'a RawValue>,
}

impl Notation {
    fn new(value: &str, class: &str, identifying: bool) -> Self {
        Self { value: value.to_owned(), class: class.to_owned(), identifying }
    }

    /// Text that does not unmistakably name a class or a flag is a string, commas and all.
    pub fn of(text: &str) -> Self {
        let typed = Self::from_json(text).or_else(|| Self::from_tail(text));
        typed.unwrap_or_else(|| Self::new(text, STRING, true))
    }

    fn from_json(text: &str) -> Option<Self> {
        let Json { value, r#type, identifying } =
            serde_json::from_str(text).ok().filter(|_| text.starts_with('{'))?;
        let scalar = |raw: &RawValue| match raw.get() {
            other if other.starts_with(['{', '[']) || other == "null" => None,
            quoted if quoted.starts_with('"') => serde_json::from_str::<String>(quoted).ok(),
            bare => Some(bare.to_owned()),
        };
        let flag = identifying.map_or(Some(String::new()), scalar)?;
        let identifying = flag.is_empty() || flag.eq_ignore_ascii_case("true");
        Some(Self::new(&scalar(value)?, r#type.as_deref().unwrap_or(STRING), identifying))
    }

    /// `VALUE,CLASS` or `VALUE,CLASS,FLAG`.
    fn from_tail(text: &str) -> Option<Self> {
        let (head, last) = text.rsplit_once(',')?;
        let flag = last.to_ascii_lowercase().parse::<bool>().ok();
        let (value, class) = if flag.is_some() { head.rsplit_once(',')? } else { (head, last) };
        let (package, name) = class.rsplit_once('.')?;
        let is_class = ["java.lang", "java.math", "java.time", "java.util", "java.sql"]
            .contains(&package)
            && name.chars().all(char::is_alphanumeric);
        is_class.then(|| Self::new(value, class, flag.unwrap_or(true)))
    }

    /// As CommandLineJobRunner reads it. The name of the older form loses its sign and its type.
    fn of_argument<'n>(name: &'n str, text: &str) -> (&'n str, Result<Self>) {
        let bare = name.strip_prefix(['-', '+']).unwrap_or(name);
        let typed = bare.strip_suffix(')').and_then(|open| open.rsplit_once('('));
        let Some((bare, ty)) = typed.or((bare != name).then_some((bare, "string"))) else {
            return (name, Self::from_json(text).map_or_else(|| Self::from_fields(text), Ok));
        };
        let new = |value: &str, class| Self::new(value, class, !name.starts_with('-'));
        let notation = match ty.to_ascii_lowercase().as_str() {
            "string" => Ok(new(text, STRING)),
            "long" => Ok(new(text, "java.lang.Long")),
            "double" => Ok(new(text, "java.lang.Double")),
            "date" => midnight(text).map(|instant| new(&instant, "java.util.Date")),
            _ => Err(Error::config("its type is none of string, long, double and date")),
        };
        (bare, notation)
    }

    /// Spring splits at every comma, and takes any flag but `true` for false.
    fn from_fields(text: &str) -> Result<Self> {
        let mut fields = text.split(',');
        let (value, class) = (fields.next().unwrap_or_default(), fields.next().unwrap_or(STRING));
        let identifying = fields.next().is_none_or(|flag| flag.eq_ignore_ascii_case("true"));
        if !class.starts_with("java.") || fields.next().is_some() {
            let hint =
                "write VALUE,java.lang.Long[,false], or a text with commas as NAME(string)=VALUE";
            return Err(
                Error::config("what follows its comma is no Java class and flag").with_hint(hint)
            );
        }
        Ok(Self::new(value, class, identifying))
    }

    /// For a declared parameter, whose declaration gives the type and the flag.
    pub fn into_value(self) -> String {
        self.value
    }

    pub fn parameter(&self) -> Result<JobParameter> {
        spring::parameter(&self.value, &self.class, self.identifying).map_err(|error| {
            match holds_credentials(&self.value) {
                true => Error::config(format!("its value is not a {}", self.class)),
                false => error,
            }
        })
    }

    /// The form that any value survives.
    fn to_json(&self) -> String {
        let Self { value, class, identifying } = self;
        json!({ "value": value, "type": class, "identifying": identifying }).to_string()
    }
}

/// Where that day begins in this process's zone, as it does for Spring.
fn midnight(text: &str) -> Result<String> {
    let start =
        Date::strptime("%Y/%m/%d", text).and_then(|day| day.to_zoned_datetime(TimeZone::system()));
    let start = start.map_err(|_| Error::config("its value is not a date as yyyy/MM/dd"))?;
    Ok(start.timestamp().to_string())
}

impl JobFile {
    /// The `NAME=VALUE` pair that gives this job what an argument of Spring's CommandLineJobRunner means.
    #[doc(hidden)]
    pub fn spring_argument(&self, name: &str, text: &str) -> Result<(String, String)> {
        let (name, notation) = Notation::of_argument(name, text);
        let notation = notation.map_err(|error| error.about(format_args!("parameter `{name}`")))?;
        let is_day = self.parameters.type_of(name) == Some(chunkwise_core::Type::Date);
        let text = match Date::strptime("%Y/%m/%d", text) {
            Ok(day) if is_day => day.to_string(),
            _ if self.is_spring() => notation.to_json(),
            _ => notation.value,
        };
        Ok((name.to_owned(), text))
    }

    /// The text that gives this job `parameter` again: for a Spring job, with its class and its flag.
    #[doc(hidden)]
    pub fn text_of(&self, parameter: &JobParameter) -> String {
        if !self.is_spring() {
            return parameter.value.to_string();
        }
        let value = spring::stored_text(&parameter.value);
        Notation::new(&value, parameter.java_class(), parameter.identifying).to_json()
    }
}

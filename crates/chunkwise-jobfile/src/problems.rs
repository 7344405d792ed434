//! What is wrong with a job file or its parameters, and how that is shown.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use chunkwise_core::{Error, JobParameters};

use crate::document::Place;

/// One thing that is wrong. It never shows a password or a secret parameter's value.
#[derive(Clone)]
pub struct Problem {
    place: Place,
    error: Error,
    is_unknown_word: bool,
}

impl Problem {
    pub(crate) fn new(place: &Place, error: Error) -> Self {
        Self { place: place.clone(), error, is_unknown_word: false }
    }

    /// A key or a choice that does not exist, which no context can put right.
    pub(crate) fn unknown_word(place: &Place, error: Error) -> Self {
        Self { is_unknown_word: true, ..Self::new(place, error) }
    }

    pub(crate) fn is_unknown_word(&self) -> bool {
        self.is_unknown_word
    }

    pub(crate) fn hiding_secrets(self, parameters: &JobParameters) -> Self {
        Self { error: parameters.hide_secrets(self.error), ..self }
    }

    /// The cause.
    pub fn message(&self) -> &str {
        self.error.message()
    }

    /// What to do about it, if there is more to say than "mend the cause".
    pub fn hint(&self) -> Option<&str> {
        self.error.hint()
    }

    /// The file in which the faulty text is written, as it was named when it was loaded.
    pub fn file(&self) -> &Path {
        self.place.file()
    }

    /// The line, counted from 1, if the problem belongs to one.
    pub fn line(&self) -> Option<usize> {
        self.place.line()
    }

    /// The problem as the failure of a step.
    pub(crate) fn into_error(self) -> Error {
        self.error.at(self.place)
    }

    fn location(&self) -> Element<'_> {
        let file = self.file().to_string_lossy();
        match (self.line(), self.place.excerpt()) {
            (Some(line), Some((text, span))) => Snippet::source(text)
                .path(file)
                .line_start(line)
                .annotation(AnnotationKind::Primary.span(span))
                .into(),
            (Some(line), None) => Origin::path(file).line(line).into(),
            (None, _) => Origin::path(file).into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = Level::ERROR
            .primary_title(self.message())
            .element(self.location())
            .elements(self.hint().map(|hint| Level::HELP.message(hint)));
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message())
    }
}

/// One or more [`Problem`]s, in the order of the file. They display with their source lines.
#[derive(Clone, Debug)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub(crate) fn new(mut found: Vec<Problem>) -> Self {
        // Several steps may trip over one connection or template.
        let mut seen = HashSet::new();
        found.retain(|problem| {
            let cause = (!problem.is_unknown_word).then(|| problem.message().to_owned());
            seen.insert((problem.place.identity(), cause))
        });
        found.sort_by_key(|problem| problem.place.offset());
        Self(found)
    }

    /// `value`, unless something was `found`.
    pub(crate) fn or<T>(found: Vec<Problem>, value: T) -> Result<T, Self> {
        if found.is_empty() { Ok(value) } else { Err(Self::new(found)) }
    }

    /// Each problem.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Problem> {
        self.0.iter()
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.iter().enumerate() {
            write!(f, "{}{problem}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

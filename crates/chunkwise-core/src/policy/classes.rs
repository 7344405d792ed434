use crate::{Error, Result, class};

/// Faults of the job or the process. No record is to blame, and no second try goes better.
const HOPELESS: [&str; 4] = [class::CONFIG, class::INTERNAL, class::FENCED, class::SKIP_LIMIT];

pub(crate) fn is_hopeless(error: &Error) -> bool {
    HOPELESS.iter().any(|class| error.is(class))
}

/// Error classes to include and to exclude. The longest one that an error lies in decides.
#[derive(Clone, Debug, Default)]
pub(crate) struct Classes(Vec<(String, bool)>);

impl Classes {
    pub fn with(mut self, class: String, included: bool) -> Self {
        self.0.push((class, included));
        self
    }

    pub fn cover(&self, error: &Error) -> bool {
        let listed = self.0.iter().filter(|(class, _)| class == ANY || error.is(class));
        listed
            .max_by_key(|(class, _)| (class != ANY, class.len()))
            .is_some_and(|(_, included)| *included)
    }

    /// `verb` says what the classes are for.
    pub fn check(&self, verb: &str) -> Result<()> {
        if !self.0.iter().any(|(_, included)| *included) {
            return Err(Error::config(format!(
                "there is a limit, but no class of errors to {verb}"
            )));
        }
        for (class, included) in &self.0 {
            let why = if class != ANY
                && class.split('.').any(|part| part.is_empty() || part.contains(['*', ' ']))
            {
                "is not a dotted class, such as `data` or `data.parse`"
            } else if *included && is_hopeless(&Error::new(class.clone(), "")) {
                "errors always fail the step"
            } else if self.0.contains(&(class.clone(), !included)) {
                "is both included and excluded"
            } else {
                continue;
            };
            return Err(Error::config(format!("`{class}` {why}")));
        }
        Ok(())
    }
}

/// Covers every class that no other covers.
const ANY: &str = "*";

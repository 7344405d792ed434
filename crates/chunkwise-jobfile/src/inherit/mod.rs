//! `parent` and `merge`: a step inherits from a template, and a job from another file.

mod merge;
mod parents;
mod templates;

pub(crate) use self::parents::with_parents;
pub(crate) use self::templates::Templates;

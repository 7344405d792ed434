//! Text of which parts are known only when a step starts.

use super::is_secret;
use crate::table;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Text(pub Vec<Piece>);

#[derive(Clone, PartialEq)]
pub(crate) enum Piece {
    Literal(String),
    /// A variable as a job file names it, such as `params.day`, `job.total` or `step.file`.
    Late(String),
    /// An environment variable.
    Env(String),
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        let mut whole = Self::default();
        whole.push(Piece::Literal(text.to_owned()));
        whole
    }
}

impl Text {
    pub fn push(&mut self, piece: Piece) {
        match (self.0.last_mut(), piece) {
            (_, Piece::Literal(more)) if more.is_empty() => {}
            (Some(Piece::Literal(text)), Piece::Literal(more)) => *text += &more,
            (_, piece) => self.0.push(piece),
        }
    }

    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|piece| self.push(piece));
    }

    /// As a setting of a job file.
    pub fn template(&self) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Literal(text) => table::literal(text),
            Piece::Late(name) => format!("${{{name}}}"),
            Piece::Env(name) => format!("${{env.{name}}}"),
        });
        pieces.collect()
    }

    /// The text as it is now, or why that is not known.
    pub fn literal(&self) -> Result<String, String> {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Literal(text) => Ok(text.clone()),
            Piece::Late(_) => Err("this setting cannot be bound late".to_owned()),
            Piece::Env(name) => {
                std::env::var(name).map_err(|_| format!("environment variable `{name}` is not set"))
            }
        });
        pieces.collect()
    }

    /// With the values of the environment variables that are set.
    pub fn with_environment(self) -> Self {
        let mut filled = Self::default();
        for piece in self.0 {
            let value = if let Piece::Env(name) = &piece {
                std::env::var(name).ok().filter(|_| !is_secret(name))
            } else {
                None
            };
            filled.push(value.map_or(piece, Piece::Literal));
        }
        filled
    }

    /// Its parts between the separators that are written out, trimmed and without empty ones.
    pub fn split(&self, is_separator: impl Fn(char) -> bool) -> Vec<Self> {
        let mut parts = vec![Self::default()];
        for piece in &self.0 {
            let pieces: Vec<_> = match piece {
                Piece::Literal(text) => {
                    text.split(&is_separator).map(|part| Piece::Literal(part.to_owned())).collect()
                }
                other => vec![other.clone()],
            };
            for (index, piece) in pieces.into_iter().enumerate() {
                parts.extend((index > 0).then(Self::default));
                parts.last_mut().into_iter().for_each(|last| last.push(piece.clone()));
            }
        }
        parts.into_iter().map(Self::trimmed).filter(|part| !part.0.is_empty()).collect()
    }

    pub fn trimmed(mut self) -> Self {
        if let Some(Piece::Literal(first)) = self.0.first_mut() {
            *first = first.trim_start().to_owned();
        }
        if let Some(Piece::Literal(last)) = self.0.last_mut() {
            *last = last.trim_end().to_owned();
        }
        self.0.retain(|piece| *piece != Piece::Literal(String::new()));
        self
    }
}

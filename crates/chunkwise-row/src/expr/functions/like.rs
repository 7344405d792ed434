//! `LIKE` and `ILIKE`.

use chunkwise_core::{Error, Result};

use super::Function;
use super::text::lower;

pub(super) const FUNCTIONS: &[Function] = functions! {
    "LIKE"(text: Text, pattern: Text, escape: Text = "\\") -> Boolean
        with like = Like::new(pattern, escape) { like.matches(text) }
    "ILIKE"(text: Text, pattern: Text, escape: Text = "\\") -> Boolean
        with like = Like::in_lower_case(pattern, escape) { like.matches(&lower(text)) }
};

struct Like(Vec<Piece>);

enum Piece {
    Text(String),
    One,
    Many,
}

impl Like {
    fn new(pattern: &str, escape: &str) -> Result<Self> {
        if escape.chars().count() > 1 {
            return Err(Error::conversion("ESCAPE takes one character, or none"));
        }
        let dangling = || Error::conversion("a LIKE pattern cannot end with its escape character");
        let (mut pieces, mut characters) = (Vec::new(), pattern.chars());
        while let Some(character) = characters.next() {
            let plain = match character {
                _ if escape.contains(character) => characters.next().ok_or_else(dangling)?,
                '%' | '_' => {
                    pieces.push(if character == '%' { Piece::Many } else { Piece::One });
                    continue;
                }
                _ => character,
            };
            match pieces.last_mut() {
                Some(Piece::Text(text)) => text.push(plain),
                _ => pieces.push(Piece::Text(plain.into())),
            }
        }
        Ok(Self(pieces))
    }

    fn in_lower_case(pattern: &str, escape: &str) -> Result<Self> {
        let pieces = Self::new(pattern, escape)?.0.into_iter().map(|piece| match piece {
            Piece::Text(text) => Piece::Text(lower(&text).into()),
            wildcard => wildcard,
        });
        Ok(Self(pieces.collect()))
    }

    /// Only the latest `%` ever needs to take more, so no pattern takes exponential time.
    fn matches(&self, mut text: &str) -> bool {
        let mut pieces = self.0.as_slice();
        let mut retry = None;
        loop {
            let rest = match pieces {
                [Piece::Many] => return true,
                [] if text.is_empty() => return true,
                [] => None,
                [Piece::Many, Piece::Text(suffix)] => return text.ends_with(suffix),
                [Piece::Many, after @ ..] => {
                    if let [Piece::Text(next), ..] = after {
                        let Some(start) = text.find(next) else { return false };
                        text = &text[start..];
                    }
                    retry = after_first(text).map(|later| (pieces, later));
                    Some(text)
                }
                [Piece::One, ..] => after_first(text),
                [Piece::Text(prefix), ..] => text.strip_prefix(prefix),
            };
            (pieces, text) = match (rest, retry) {
                (Some(rest), _) => (&pieces[1..], rest),
                (None, Some(retry)) => retry,
                (None, None) => return false,
            };
        }
    }
}

fn after_first(text: &str) -> Option<&str> {
    text.strip_prefix(|_| true)
}

//! Who is calling: by a token, or by the cookie that signing in with one has set.

use axum::http::{HeaderMap, header};
use chunkwise_core::{Error, Result};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

pub(crate) const COOKIE: &str = "chunkwise";
pub(crate) const SIGN_IN_SECONDS: i64 = 12 * 60 * 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Right {
    Read,
    Full,
}

/// The digest of each token, which can be compared without its timing giving the token away.
pub(crate) struct Tokens(Vec<([u8; 32], Right)>);

impl Tokens {
    pub fn new(full: Option<String>, reading: Option<String>) -> Result<Self> {
        if reading.is_some() && (full.is_none() || full == reading) {
            return Err(Error::config(
                "a read-only token needs another token that may do everything",
            ));
        }
        let tokens = [(full, Right::Full), (reading, Right::Read)].into_iter();
        let tokens =
            tokens.filter_map(|(token, right)| Some((token?, right))).map(|(token, right)| {
                match token.trim() {
                    "" => Err(Error::config("a token cannot be empty")),
                    token if !token.is_ascii() => {
                        Err(Error::config("a token must be ASCII to fit in a header"))
                    }
                    token => Ok((Sha256::digest(token).into(), right)),
                }
            });
        tokens.collect::<Result<_>>().map(Self)
    }

    pub fn are_needed(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn right_of(&self, headers: &HeaderMap) -> Option<Right> {
        if !self.are_needed() {
            return Some(Right::Full);
        }
        let texts =
            |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let mut credentials =
            texts(header::AUTHORIZATION).filter_map(|value| value.split_once(' '));
        if let Some((_, token)) =
            credentials.find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        {
            return self.find(token).map(|(_, right)| *right);
        }
        let cookies = texts(header::COOKIE).flat_map(|all| all.split(';'));
        let mut passes =
            cookies.filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='));
        passes.find_map(|pass| self.right_of_pass(pass))
    }

    /// A cookie's value that stands for `token` for a while, on each server that has that token.
    pub fn pass_for(&self, token: &str) -> Option<String> {
        let expires = Timestamp::now().as_second() + SIGN_IN_SECONDS;
        let seal = seal(&self.find(token)?.0, expires)?.finalize().into_bytes();
        Some(format!("{expires}.{}", hex::encode(seal)))
    }

    fn right_of_pass(&self, pass: &str) -> Option<Right> {
        let (expires, given) = pass.split_once('.')?;
        let expires =
            expires.parse().ok().filter(|expires| *expires > Timestamp::now().as_second())?;
        let given = hex::decode(given).ok()?;
        let fits = |key| seal(key, expires).is_some_and(|seal| seal.verify_slice(&given).is_ok());
        self.0.iter().find(|(key, _)| fits(key)).map(|(_, right)| *right)
    }

    fn find(&self, token: &str) -> Option<&([u8; 32], Right)> {
        let digest: [u8; 32] = Sha256::digest(token.trim()).into();
        self.0.iter().find(|(known, _)| *known == digest)
    }
}

fn seal(key: &[u8; 32], expires: i64) -> Option<Hmac<Sha256>> {
    Some(Hmac::new_from_slice(key).ok()?.chain_update(expires.to_be_bytes()))
}

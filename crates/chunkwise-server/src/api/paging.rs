//! Lists, a page at a time.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::refusal::{Answer, Refusal};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 1000;

#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// The most items on the page.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    pub limit: Option<usize>,
}

impl Paging {
    pub fn cursor<T: FromStr>(&self) -> Answer<Option<T>> {
        let cursor = self.cursor.as_deref().map(str::parse).transpose();
        cursor.map_err(|_| Refusal::bad_request("`cursor` is not the `next` of an earlier page"))
    }

    /// One more than the page holds, which shows whether another follows.
    pub fn to_fetch(&self) -> Answer<usize> {
        match self.limit.unwrap_or(DEFAULT_LIMIT) {
            limit @ 1..=MAX_LIMIT => Ok(limit + 1),
            _ => Err(Refusal::bad_request(format!("`limit` is from 1 to {MAX_LIMIT}"))),
        }
    }

    /// Cuts what was fetched to the page, and gives the cursor of the next.
    pub fn cut<F, C: ToString>(
        &self,
        fetched: &mut Vec<F>,
        cursor: impl Fn(&F) -> C,
    ) -> Option<String> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let has_more = fetched.len() > limit;
        fetched.truncate(limit);
        fetched.last().filter(|_| has_more).map(|last| cursor(last).to_string())
    }
}

impl<T> Page<T> {
    pub fn new(items: impl IntoIterator<Item = T>, next: Option<String>) -> Self {
        Self { items: items.into_iter().collect(), next }
    }
}

/// No repository holds a NUL, and PostgreSQL refuses to look for one.
pub(super) fn searchable(text: Option<String>) -> Answer<Option<String>> {
    match text {
        Some(text) if text.contains('\0') => {
            Err(Refusal::bad_request("a query cannot hold a NUL character"))
        }
        text => Ok(text),
    }
}

//! The rejects of an instance: by cause, to download and to replay.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, State};
use chunkwise_control::json::Reject;
use chunkwise_control::{ChosenRejects, Selection};
use chunkwise_core::JobExecution;
use maud::{Markup, html};
use serde::Deserialize;

use super::frame::{Pace, frame};
use super::words::{encoded, execution_link, file_name, identity, job_link, number};
use super::{Page, Visit, forms};
use crate::app::{App, execution};
use crate::catalog::{Entry, Served};
use crate::causes::{self, Filter, MAX_CAUSES, RejectCause};

const PAGE: usize = 25;
/// How much of a record or a message is shown. A download has all of it.
const SHOWN: usize = 500;

#[derive(Deserialize)]
pub(super) struct Narrowed {
    step: Option<String>,
    cause: Option<String>,
    cursor: Option<String>,
    #[serde(default)]
    exact: bool,
}

pub(super) async fn rejects(
    State(app): State<Arc<App>>,
    Extension(visit): Extension<Visit>,
    Path(id): Path<i64>,
    Query(query): Query<Narrowed>,
) -> Page {
    app.read(move |app, launcher| {
        let shown = execution(launcher, id)?;
        let chosen = ChosenRejects::new(launcher, &shown, Selection { step: query.step.clone(), only: Vec::new() })?;
        let mut causes = causes::causes(launcher, &chosen, query.exact)?;
        causes.retain(|found| query.cause.as_ref().is_none_or(|cause| found.cause == *cause));
        let own = format!("{}/rejects", execution_link(id));
        let body = match causes.first().filter(|_| query.cause.is_some()) {
            Some(cause) => {
                let filter = Filter::Open(Some(&cause.cause));
                let page = causes::page(launcher, &chosen, filter, query.cursor.as_deref(), PAGE + 1)?;
                let next = (page.len() > PAGE).then(|| causes::cursor(&page[PAGE - 1]));
                let rejects = page.iter().take(PAGE).map(|(step, reject)| Reject::new(step, reject));
                html! {
                    p { a href=(own) { "All causes" } }
                    section.card { (heading(&own, cause)) @for reject in rejects { (record(&reject)) } }
                    @if let Some(next) = next { p { a.button href={ (own) "?" (narrowing(cause)) "&cursor=" (encoded(&next)) } { "Next" } } }
                }
            }
            None => {
                let served = app.catalog.listing().get(&shown.instance.job).and_then(Entry::served).cloned();
                by_cause(&own, &shown, &causes, served.as_deref().filter(|_| visit.may_act))
            }
        };
        Ok(frame(&visit, &format!("Rejects of {} #{id}", shown.instance.job), Pace::Still, html! {
            header.title {
                h1 {
                    "Rejects of " a.plain href=(job_link(&shown.instance.job)) { (shown.instance.job) }
                    " " a.muted href=(execution_link(id)) { "#" (id) }
                }
                p.muted { (identity(&shown)) "Those of all attempts that no replay has resolved." }
            }
            (body)
        }))
    })
    .await
}

fn narrowing(cause: &RejectCause) -> String {
    format!("step={}&cause={}", encoded(&cause.step), cause.cause)
}

fn by_cause(
    own: &str,
    shown: &JobExecution,
    causes: &[RejectCause],
    served: Option<&Served>,
) -> Markup {
    let mut steps: Vec<_> = causes.iter().map(|cause| cause.step.as_str()).collect();
    steps.sort_unstable();
    steps.dedup();
    html! {
        @if causes.is_empty() { p.card { "No reject is open." } } @else { div.columns {
            div {
                @for cause in causes {
                    section.card.group {
                        (heading(own, cause))
                        (record(&cause.first))
                        @if cause.count > 1 { p { a href={ (own) "?" (narrowing(cause)) } { "List them" } } }
                    }
                }
                @if causes.len() >= MAX_CAUSES { p.muted { "At most " (MAX_CAUSES) " causes of a step are shown. A download has all of them." } }
            }
            aside {
                section.card {
                    h2 { "Download" }
                    div.buttons {
                        @for step in &steps {
                            a.button.download href={ "api/" (own) "/export?step=" (encoded(step)) } download {
                                "To mend" @if steps.len() > 1 { ": " (step) }
                            }
                        }
                        a.button href={ "api/" (own) "/export?format=report" } download { "As a report" }
                    }
                    p.muted { "The file to mend has the input's own format. The report is CSV with each cause, and safe to open in a spreadsheet." }
                }
                @if served.is_some() { section.card { h2 { "Replay" } (replay_form(own, shown, &steps, served)) } }
            }
        } }
    }
}

fn heading(own: &str, cause: &RejectCause) -> Markup {
    html! { header {
        h2 { span.count { (number(cause.count)) @if !cause.exact { "+" } } " " (cause.first.class) }
        p.muted {
            "In the " (cause.first.phase) " phase of " code { (cause.step) } " · "
            a href={ "api/" (own) "/export?format=report&" (narrowing(cause)) } download { "Download a report of these" }
            @if !cause.exact { " · " a href={ (own) "?exact=true" } { "Count them all" } }
        }
    } }
}

fn record(reject: &Reject) -> Markup {
    let cut = |text: &str| {
        html! {
            (&text[..text.floor_char_boundary(SHOWN)]) @if text.len() > SHOWN { " …" }
        }
    };
    html! { div.record {
        p { (cut(&reject.message)) }
        @if let Some(text) = reject.mended.as_ref().or(reject.raw.as_ref()) { pre tabindex="0" { (cut(text)) } }
        p.muted { small {
            "Reject " (reject.number) " of " (reject.step)
            @if let (Some(source), Some(line)) = (&reject.source, reject.line) {
                span title=(source) { ", at line " (number(line)) " of " (file_name(source)) }
            }
        } }
    } }
}

fn replay_form(own: &str, shown: &JobExecution, steps: &[&str], served: Option<&Served>) -> Markup {
    forms::action(
        &format!("{}/replay", own.trim_end_matches("/rejects")),
        html! {
            label.field { span { "Mended file " small.muted { "or none, to replay them as they are" } } input type="file" name="mended"; }
            @if steps.len() > 1 {
                label.field { span { "Step" } select name="step" { option value="" { "all" } @for step in steps { option { (step) } } } }
            }
            label.field {
                span { "Only these numbers " small.muted { "optional" } }
                input name="only" pattern="[0-9, ]*" placeholder="3, 17";
            }
            (forms::further(served, shown))
            button.primary #replay { "Replay" }
        },
    )
}

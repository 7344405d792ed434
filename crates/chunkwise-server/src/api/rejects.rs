//! Reading and downloading rejects.

use std::fs::File;
use std::io::Seek;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use chunkwise_control::json::Reject;
use chunkwise_control::{ChosenRejects, Selection};
use chunkwise_core::{Error, Launcher};
use serde::Deserialize;
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};

use super::Shared;
use super::paging::{Page, Paging, searchable};
use crate::app::execution;
use crate::causes::{self, Filter, RejectCause};
use crate::refusal::{Answer, Refusal};

fn choose(launcher: &Launcher, id: i64, step: Option<String>) -> Answer<ChosenRejects<'_>> {
    Ok(ChosenRejects::new(
        launcher,
        &execution(launcher, id)?,
        Selection { step, only: Vec::new() },
    )?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Listed {
    /// Only those of this step or partition.
    step: Option<String>,
    /// Only the open ones with this cause.
    cause: Option<String>,
    /// Also those that a replay has resolved.
    all: Option<bool>,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The most items on the page.
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<usize>,
}

/// The records that an execution's instance has skipped, over all its attempts.
#[utoipa::path(get, path = "/api/executions/{id}/rejects", params(Listed), responses(
    (status = 200, description = "A page.", body = Page<Reject>),
))]
pub(super) async fn rejects(
    State(app): Shared,
    Path(id): Path<i64>,
    Query(query): Query<Listed>,
) -> Answer<Json<Page<Reject>>> {
    app.read(move |_, launcher| {
        let (paging, cause) =
            (Paging { cursor: query.cursor, limit: query.limit }, searchable(query.cause)?);
        let filter = match (query.all, cause.as_deref()) {
            (Some(true), Some(_)) => {
                return Err(Refusal::invalid("only open rejects have a `cause`"));
            }
            (Some(true), None) => Filter::ResolvedToo,
            (_, cause) => Filter::Open(cause),
        };
        let chosen = choose(launcher, id, query.step)?;
        let mut page =
            causes::page(launcher, &chosen, filter, paging.cursor.as_deref(), paging.to_fetch()?)?;
        let next = paging.cut(&mut page, causes::cursor);
        Ok(Json(Page::new(page.iter().map(|(step, reject)| Reject::new(step, reject)), next)))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Counted {
    /// Only those of this step or partition.
    step: Option<String>,
    /// Count on past 1,000 of one cause.
    exact: Option<bool>,
}

/// Its open rejects by cause, at most 50 causes of each step, the most frequent first.
#[utoipa::path(get, path = "/api/executions/{id}/rejects/causes", params(Counted), responses(
    (status = 200, description = "The causes.", body = Vec<RejectCause>),
))]
pub(super) async fn causes(
    State(app): Shared,
    Path(id): Path<i64>,
    Query(query): Query<Counted>,
) -> Answer<Json<Vec<RejectCause>>> {
    app.read(move |_, launcher| {
        Ok(Json(causes::causes(
            launcher,
            &choose(launcher, id, query.step)?,
            query.exact == Some(true),
        )?))
    })
    .await
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    /// As they stood in their input, to mend and replay.
    #[default]
    Original,
    /// A table with each one's place and cause, in which no cell is a formula.
    Report,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Exported {
    /// Only those of this step or partition. The original format needs it if several steps have any.
    step: Option<String>,
    /// Only those with this cause.
    cause: Option<String>,
    format: Option<Format>,
}

/// Its open rejects as a file.
#[utoipa::path(get, path = "/api/executions/{id}/rejects/export", params(Exported), responses(
    (status = 200, description = "The file.", content(("application/octet-stream"), ("text/csv"))),
))]
pub(super) async fn export(
    State(app): Shared,
    Path(id): Path<i64>,
    Query(query): Query<Exported>,
) -> Answer<impl IntoResponse> {
    let format = query.format.unwrap_or_default();
    // Through a file, so that a failure is an error and not a download that ends early.
    let file = app.act(move |app| {
        let (launcher, mut file) = (app.reader()?, tempfile::tempfile()?);
        let chosen = choose(&launcher, id, query.step)?;
        let steps = match format {
            Format::Original => chosen.only_input()?,
            Format::Report => chosen.steps.iter().map(String::as_str).collect(),
        };
        let rejects = steps
            .into_iter()
            .flat_map(|step| chosen.of(step, false).map(move |reject| Ok((step, reject?))));
        let has_cause = |reject: &chunkwise_core::Reject| {
            query.cause.as_ref().is_none_or(|cause| reject.cause() == *cause)
        };
        let rejects =
            rejects.filter(|found| found.as_ref().map_or(true, |(_, reject)| has_cause(reject)));
        match format {
            Format::Original => {
                chunkwise_control::export(&file, rejects.map(|found| Ok(found?.1))).map(drop)
            }
            Format::Report => report(
                &file,
                rejects.map(|found| found.map(|(step, reject)| Reject::new(step, &reject))),
            ),
        }
        .map_err(Refusal::of_action)?;
        file.rewind()?;
        Ok(file)
    });
    let file = tokio::fs::File::from_std(file.await?);
    // The original cannot be defused, so its name keeps spreadsheets from opening it.
    let (kind, ending) = match format {
        Format::Original => ("application/octet-stream", "txt"),
        Format::Report => ("text/csv; charset=utf-8", "csv"),
    };
    let headers = [
        (header::CONTENT_TYPE, kind.to_owned()),
        (header::CONTENT_LENGTH, file.metadata().await?.len().to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"rejects-{id}.{ending}\"")),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, 1 << 16))))
}

fn report(file: &File, rejects: impl Iterator<Item = Result<Reject, Error>>) -> Result<(), Error> {
    // Every cell in quotes, since a spreadsheet may take `;` for the delimiter.
    let mut table =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(file);
    let mut write =
        |cells: [String; 8]| table.write_record(cells.map(defused)).map_err(std::io::Error::from);
    write(
        ["step", "number", "source", "line", "phase", "class", "message", "record"]
            .map(str::to_owned),
    )?;
    for reject in rejects {
        let Reject { step, number, source, line, phase, class, message, raw, mended, .. } = reject?;
        let (line, record) = (line.map(|line| line.to_string()), mended.or(raw));
        let [source, line, record] = [source, line, record].map(Option::unwrap_or_default);
        write([step, number.to_string(), source, line, phase, class, message, record])?;
    }
    Ok(table.flush()?)
}

fn defused(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

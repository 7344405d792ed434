//! `chunkwise serve`.

use std::env::{self, VarError};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::atomic::Ordering;
use std::time::Duration;

use chunkwise::jobfile::JobFile;
use chunkwise::server::{Server, ServerBuilder, job_files_in};
use chunkwise::{Error, Launcher, Result};
use serde_json::json;

use super::launch::stop_on_signals;
use crate::args::{Global, Serve};
use crate::crash::Crash;
use crate::outcome::{Failure, Outcome, Status};
use crate::report;
use crate::repository::Location;

const SIGNAL_POLL: Duration = Duration::from_millis(50);

pub fn serve(global: &Global, args: &Serve) -> Outcome {
    let stop = stop_on_signals().map_err(Error::from)?;
    let builder = configured(global, args)?;
    let listener = TcpListener::bind(&*addresses(&args.listen).map_err(Failure::usage)?);
    let listener =
        listener.map_err(|error| Error::from(error).about("cannot listen").at(&args.listen))?;
    let server = builder.start().map_err(Failure::usage)?;
    let url = format!("http://{}", listener.local_addr().map_err(Error::from)?);
    report::say(format!("listening on {url}"));
    report::print_after_the_fact(if global.json { json!({ "url": url }).to_string() } else { url });

    let served = std::thread::scope(|threads| {
        // It answers until the last run has stopped, so that its end can be watched.
        let (has_ended, end) = tokio::sync::oneshot::channel::<()>();
        let router = server.router();
        let http = threads.spawn(|| answer(listener, router, end));
        while !stop.load(Ordering::Relaxed) && !http.is_finished() {
            std::thread::sleep(SIGNAL_POLL);
        }
        server.shut_down();
        drop(has_ended);
        http.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    Ok(served.map(|()| Status::COMPLETED).map_err(Error::from)?)
}

fn answer(
    listener: TcpListener,
    router: axum::Router,
    end: tokio::sync::oneshot::Receiver<()>,
) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let serving = tokio::spawn(axum::serve(listener, service).into_future());
        let _ = end.await;
        serving.abort();
        std::io::Result::Ok(())
    })?;
    // A request may be waiting for a repository that is away.
    runtime.shutdown_timeout(Duration::from_secs(1));
    Ok(())
}

fn addresses(listen: &str) -> Result<Vec<SocketAddr>> {
    let unfit =
        |error| Error::from(error).at(listen).with_hint("write HOST:PORT, such as 127.0.0.1:8080");
    let addresses: Vec<_> = listen.to_socket_addrs().map_err(unfit)?.collect();
    if token("CHUNKWISE_TOKEN")?.is_none()
        && !addresses.iter().all(|address| address.ip().is_loopback())
    {
        let error = Error::config("whoever reaches this address could launch jobs").at(listen);
        return Err(error.with_hint("set CHUNKWISE_TOKEN, or listen on 127.0.0.1"));
    }
    Ok(addresses)
}

fn token(variable: &str) -> Result<Option<String>> {
    match env::var(variable) {
        Err(VarError::NotPresent) => Ok(None),
        Ok(token) if !token.is_empty() => Ok(Some(token)),
        _ => Err(Error::config(format!("{variable} is empty, or is not UTF-8"))),
    }
}

fn configured(global: &Global, args: &Serve) -> Outcome<ServerBuilder> {
    let location = repository(global, args)?;
    let (own, is_chosen_by_files) = (location.clone(), global.repository.is_none());
    let is_prefixed_by_files = global.table_prefix.is_none();
    let database = location.database.to_string();
    report::say(format!("executions are recorded in {database}"));
    let crashes = Crash::from_environment().map_err(Failure::usage)?;
    let open = move || {
        let launcher = Launcher::new(location.clone().open().map_err(Failure::into_error)?);
        Ok(crashes.iter().cloned().fold(launcher, Launcher::observer))
    };
    let mut builder = Server::builder(open)
        .jobs(global.own.jobs.clone())
        .folder(&args.folder)
        .components(global.own.components.clone())
        .xml_options(global.xml_options())
        .max_job_file_bytes(global.max_job_file_bytes)
        .accept_files_if(move |file| {
            if is_prefixed_by_files {
                shares_tables(file, &own)?;
            }
            fits(file, &own, is_chosen_by_files).map_err(Failure::into_error)
        });
    builder = args.allow_path.iter().fold(builder, ServerBuilder::allow_path);
    builder =
        database.strip_prefix("sqlite:").into_iter().fold(builder, ServerBuilder::withhold_path);
    builder = args.max_running.into_iter().fold(builder, ServerBuilder::max_running);
    builder = args.max_queued.into_iter().fold(builder, ServerBuilder::max_queued);
    builder = args.name.iter().fold(builder, ServerBuilder::name);
    let [full, reading] =
        ["CHUNKWISE_TOKEN", "CHUNKWISE_READ_TOKEN"].map(|name| token(name).map_err(Failure::usage));
    builder = full?.into_iter().fold(builder, ServerBuilder::token);
    Ok(reading?.into_iter().fold(builder, ServerBuilder::read_token))
}

/// The command line's or the environment's, else the first that a job file names, else the default one.
fn repository(global: &Global, args: &Serve) -> Outcome<Location> {
    let files = job_files_in(&args.folder).map_err(Failure::usage)?;
    let named = files.iter().filter_map(|path| Location::with_file(global, Some(path)).ok());
    let location = named.min_by_key(|it| (it.is_default, it.table_prefix.is_none()));
    let location = location.map_or_else(|| Location::of(global, None), Ok)?;
    location.check_settings().map(|()| location)
}

fn fits(file: &JobFile, location: &Location, is_chosen_by_files: bool) -> Outcome<()> {
    let defaults = file.known_parameters(&[])?;
    let named = is_chosen_by_files.then(|| file.repository(&defaults)).transpose()?.flatten();
    if let Some(named) = named.filter(|named| named.to_string() != location.database.to_string()) {
        let message =
            format!("its repository is {named}, and the server's is {}", location.database);
        let hint = "serve it from another folder, or name one repository for all with --repository";
        return Err(Error::config(message).with_hint(hint).into());
    }
    if file.has_workers() {
        location.require_server()?;
    }
    location.clone().fit_for(Some((file, &defaults))).map(drop)
}

/// A job that ran in other tables than it does from the command line would run its instances twice.
fn shares_tables(file: &JobFile, location: &Location) -> Result<()> {
    let [wanted, own] =
        [file.table_prefix(), location.table_prefix.as_deref()].map(|it| it.unwrap_or("BATCH_"));
    if wanted == own {
        return Ok(());
    }
    let message = format!("its table prefix is {wanted}, and the server's is {own}");
    let hint = "serve it from another folder, or name one prefix for all with --table-prefix";
    Err(Error::config(message).with_hint(hint))
}

//! One step: a chunk, a tasklet, a job, a flow or partitions.

use super::{component, faults, flow, partition};
use crate::context::{Bean, Property, all};
use crate::stock::Reading;
use crate::table::{Item, Table, inline, literal};
use crate::translator::file_name;
use crate::{Role, stock};

const STEPS: [&str; 7] = [
    "<step>",
    "TaskletStep",
    "SimpleStepFactoryBean",
    "FaultTolerantStepFactoryBean",
    "JobStep",
    "StepParserStepFactoryBean",
    "",
];
/// The most records of a chunk that only time or the input's end closes.
const LARGE_CHUNK: i64 = 1_000_000;

pub(super) fn step(bean: &Bean<'_>, name: &str) -> Table {
    *bean.translator.step_name.borrow_mut() = name.into();
    let mut table = Table::new(bean.spot()).with("name", literal(name));
    fill(bean, &mut table);
    table
}

/// Adds what `bean` does to `table`, which may be its manager's.
pub(super) fn fill(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    if !STEPS.contains(&bean.stock()) {
        return bean.refuse(format!(
            "{} is a step of its own kind, which has no counterpart; write it as a tasklet",
            bean.subject()
        ));
    }
    bean.ignore(&["jobRepository", "name", "observationRegistry", "meterRegistry"]);
    let is_worker = table.get("partition").is_some();
    // Spring does not look at a worker's start limit.
    let limit = bean
        .get("startLimit")
        .and_then(|it| it.late_integer())
        .filter(|it| !is_worker && it.as_integer().is_none_or(|it| it > 0));
    table.set_some("start-limit", limit);
    table.set_some(
        "allow-start-if-complete",
        bean.get("allowStartIfComplete").and_then(|it| it.flag()).filter(|it| *it),
    );

    let [reader, tasklet, job, inner, partition] =
        ["itemReader", "tasklet", "job", "flow", "partition"].map(|name| bean.get(name));
    let done = match (partition, job, inner) {
        (Some(partition), ..) if is_worker => {
            return partition.refuse("a partition cannot have partitions");
        }
        (Some(partition), ..) => return partition::manager(bean, &partition, table),
        (_, _, Some(inner)) if is_worker => {
            return inner.refuse(
                "a flow cannot be partitioned; make it a job, and partition a step that runs that",
            );
        }
        (_, _, Some(inner)) => {
            bean.ignore(&["transactionManager"]);
            bean.note("a step that runs a flow is not recorded itself, only the steps in it are");
            let name = flow::named(
                bean.translator,
                &inner.element()?,
                table.text("name").unwrap_or_default(),
            )?;
            table.set("flow", name);
            return Some(());
        }
        (_, Some(job), _) => child(bean, &job, table),
        _ if tasklet.is_some() => self::tasklet(bean, tasklet, table),
        _ if reader.is_some() || bean.get("itemWriter").is_some() => chunk(bean, table),
        _ => {
            return bean.refuse(format!(
                "{} has neither a tasklet, nor a chunk with a reader",
                bean.subject()
            ));
        }
    };
    listeners(bean, table);
    transaction(bean, table).and(done)
}

fn tasklet(bean: &Bean<'_>, tasklet: Option<Property<'_>>, table: &mut Table) -> Option<()> {
    // A parent's settings for chunks mean nothing to it, and an executor only repeats it until it is finished.
    bean.ignore(&[
        "method",
        "commitInterval",
        "skipLimit",
        "skippableExceptionClasses",
        "retryLimit",
        "retryableExceptionClasses",
        "taskExecutor",
        "throttleLimit",
    ]);
    table.set_tables("tasklet", component(Role::Tasklet, &tasklet?));
    Some(())
}

fn chunk(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    match (bean.get("commitInterval"), bean.get("chunkCompletionPolicy")) {
        (Some(interval), None) => table.set_at(
            "commit-interval",
            interval.late_integer().unwrap_or(1.into()),
            interval.spot(),
        ),
        (None, None) => table.set("commit-interval", 1),
        // The interval can only be a parent's.
        (_, Some(policy)) => {
            table.set("commit-interval", LARGE_CHUNK);
            policy.bean(|policy| completion(policy, table));
        }
    }
    if let Some(executor) = bean.get("taskExecutor") {
        let throttle = bean.get("throttleLimit").and_then(|it| it.integer()).unwrap_or(4);
        let threads = flow::threads(Some(executor))
            .map(|it| it.and_then(|it| it.as_integer()).map_or(throttle, |it| it.min(throttle)));
        table.set_some("threads", threads.filter(|threads| *threads > 1));
    }
    bean.ignore(&["throttleLimit"]);
    let tables =
        |role, it: Option<Property<'_>>| it.map(|it| component(role, &it)).unwrap_or_default();
    let processors = tables(Role::Processor, bean.get("itemProcessor"));
    let reading = Reading { is_processed: !processors.is_empty(), ..Reading::default() };
    bean.translator.reading.replace(reading);
    let mut reader = tables(Role::Reader, bean.require("itemReader"));
    let mappers = reader.split_off(reader.len().min(1));
    let writers = tables(Role::Writer, bean.require("itemWriter"));
    // Our files never start over, so a query that did would write its rows twice.
    if let Some(query) = reader.first_mut().filter(|it| it.text("resume") == Some("top"))
        && bean.translator.reading.borrow().has_forgetful_file
    {
        match query.get("key") {
            Some(_) => query.remove(&["resume"]),
            None => query.set("resume", "count"),
        }
    }
    table.set_tables("reader", reader);
    table.set_tables("processor", [mappers, processors].concat());
    table.set_tables("writer", writers);
    faults::tolerate(bean, table)
}

fn completion(policy: &Bean<'_>, table: &mut Table) -> Option<()> {
    match policy.stock() {
        "SimpleCompletionPolicy" => table.set(
            "commit-interval",
            policy
                .get_or_argument("chunkSize", 0)
                .map_or(Some(5.into()), |it| it.late_integer())?,
        ),
        "TimeoutTerminationPolicy" => {
            let timeout = policy
                .get_or_argument("timeout", 0)
                .map_or(Some("30000".to_owned()), |it| it.template())?;
            table.set("max-chunk-time", format!("{}ms", timeout.trim()));
        }
        "CompositeCompletionPolicy" => {
            _ = all(policy
                .require("policies")?
                .list()
                .iter()
                .map(|it| it.bean(|it| completion(it, table))))?
        }
        "DefaultResultCompletionPolicy" => policy.note(
            "a chunk also closes at a million records or 64 MiB, so a \
             large input is not one transaction",
        ),
        _ => {
            return policy.refuse(format!(
                "{} has no counterpart; a job file closes chunks by count, bytes and \
             time, and Rust has the trait `CompletionPolicy`",
                policy.subject()
            ));
        }
    }
    Some(())
}

fn child(bean: &Bean<'_>, job: &Property<'_>, table: &mut Table) -> Option<()> {
    let (mut element, mut extractor) = (job.element()?, bean.get("jobParametersExtractor"));
    bean.ignore(&["jobLauncher", "jobOperator"]);
    if element.attribute("ref").is_some() {
        element = job.bean(|job| {
            job.ignore(&["jobLauncher", "jobOperator"]);
            extractor = job.get("jobParametersExtractor").or(extractor.take());
            job.require("ref")?.element()
        })?;
    }
    let id = element.attribute("id").filter(|_| super::is_job(bean.translator.context, &element));
    let id = id.or_else(|| job.must_be("a job that has an id, and is not abstract"))?;
    bean.translator.children.borrow_mut().push(id.to_owned());
    let keys = extractor.map_or(Some(Vec::new()), |extractor| {
        extractor.bean(|it| extracted(it, bean, table.get("partition").is_some()))
    })?;
    let given: toml::Table =
        keys.into_iter().map(|key| (key.clone(), format!("${{step.{key}}}").into())).collect();
    table.set_at(
        "job",
        inline([
            ("file", Some(file_name(id).into())),
            ("parameters", (!given.is_empty()).then(|| given.into())),
        ]),
        job.spot(),
    );
    Some(())
}

/// The keys of the step context that become parameters. Those of the job's own parameters are passed on anyway.
fn extracted(extractor: &Bean<'_>, step: &Bean<'_>, is_partitioned: bool) -> Option<Vec<String>> {
    if extractor.stock() != "DefaultJobParametersExtractor" {
        return extractor.refuse(format!(
            "{} has no counterpart; a job file gives a child its `parameters`",
            extractor.subject()
        ));
    }
    let keys = extractor.get("keys").map_or(Some(Vec::new()), |keys| keys.names());
    if let Some(all) = extractor.get("useAllParentParameters").filter(|it| it.flag() == Some(false))
    {
        return all.refuse("a child job of Spring's gets all of its parent's parameters here");
    }
    match keys? {
        keys if is_partitioned => Some(keys),
        keys if !keys.is_empty() && step.get("listeners").is_some() => extractor.refuse(
            "a child's parameters are fixed before the step's listeners \
                 can put these keys into its context",
        ),
        _ => Some(Vec::new()),
    }
}

/// A component that listens, or is a stream, is called without being listed.
pub(super) fn listeners(bean: &Bean<'_>, table: &mut Table) {
    let own: Vec<_> = ["itemReader", "itemProcessor", "itemWriter", "tasklet"]
        .iter()
        .filter_map(|name| bean.get(name)?.element())
        .collect();
    let is_own = |listener: &Property<'_>| {
        listener.element().is_none_or(|it| own.iter().any(|own| std::rc::Rc::ptr_eq(own, &it)))
    };
    let lists = ["listeners", "stepExecutionListeners", "chunkListeners", "retryListeners"]
        .map(|name| bean.get(name));
    let streams = bean.get("streams").map(|streams| streams.list()).unwrap_or_default();
    let streams =
        streams.into_iter().filter(|stream| !is_own(stream) && !component::is_a_delegate(stream));
    let listeners: Vec<_> = lists
        .iter()
        .flatten()
        .flat_map(Property::list)
        .filter(|it| !is_own(it))
        .chain(streams)
        .collect();
    for (key, role) in [("listeners", Role::StepListener), ("item-listeners", Role::ItemListener)] {
        // A tasklet has no items.
        if role == Role::ItemListener && table.get("reader").is_none() {
            continue;
        }
        let listeners = listeners.iter().filter(|it| component::roles_of(it).contains(&role));
        let added: Vec<_> = listeners.flat_map(|listener| component(role, listener)).collect();
        let all = [table.tables(key), &added].concat();
        table.set_some(key, (!all.is_empty()).then_some(Item::Tables(all)));
    }
}

fn transaction(bean: &Bean<'_>, table: &mut Table) -> Option<()> {
    let word = |name| {
        bean.get(name)
            .and_then(|it| Some((it.literal()?.trim().to_lowercase().replace('_', "-"), it)))
    };
    for (key, usual) in [("propagation", "required"), ("isolation", "default")] {
        if let Some((word, at)) = word(key).filter(|(word, _)| word != usual) {
            table.set_within("transaction", key, word, at.spot());
        }
    }
    if let Some(timeout) = bean.get("transactionTimeout")
        && let Some(seconds) = timeout.integer().filter(|seconds| *seconds > 0)
    {
        table.set_within("transaction", "timeout", format!("{seconds}s"), timeout.spot());
    }
    let manager = bean
        .get("transactionManager")
        .or_else(|| Property::by_default(bean.translator, "transactionManager"));
    manager.map_or(Some(()), |manager| {
        manager.bean(|manager| stock::transactions::manage(manager, table))
    })
}

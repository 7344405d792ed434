//! Jobs, flows and steps as the tables of a job file.

mod component;
mod exceptions;
mod faults;
mod flow;
mod partition;
mod settings;
mod step;
mod surroundings;

use std::rc::Rc;

pub(crate) use self::component::{component, components, of_bean};
use crate::context::{Bean, Context, Element, Property, all};
use crate::table::{Item, Table, inline, literal};
use crate::translator::Translator;
use crate::{Role, stock};

pub(crate) fn is_job(context: &Context, element: &Rc<Element>) -> bool {
    let is_a_plain_one = || {
        let has_steps = |child: &Rc<Element>| child.attribute("name") == Some("steps");
        // Its parent, which has the class, may be in an import that is missing.
        context.define(element).map_or_else(
            |_| element.children.iter().any(has_steps),
            |it| it.class == "<job>" || it.class.ends_with(".job.SimpleJob"),
        )
    };
    element.attribute("abstract") != Some("true")
        && (element.is("batch", "job") || is_a_plain_one())
}

/// The job's own keys, and its steps.
pub(crate) fn job<'t>(
    translator: &'t Translator<'t>,
    element: &Rc<Element>,
) -> (Table, Vec<Table>) {
    let mut job = Table::new(&element.spot).with("name", literal(&translator.job));
    job.set_some("description", element.description.clone());
    let classpath =
        translator.context.resources.classpath.iter().map(|folder| folder.display().to_string());
    job.set(
        "spring",
        Item::Table(Table::new(&element.spot).with("classpath", classpath.collect::<Vec<_>>())),
    );
    surroundings::check(translator);
    surroundings::exit_statuses(translator, &mut job);
    let listed = Bean::with(translator, element, |bean| {
        settings(bean, &mut job);
        bean.get("steps").map(|steps| steps.list().iter().filter_map(listed_step).collect())
    });
    (job, listed.unwrap_or_else(|| flow::nodes(translator, element)))
}

fn listed_step(step: &Property<'_>) -> Option<Table> {
    step.bean(|bean| {
        let name =
            bean.get("name").and_then(|name| name.literal()).or(bean.id().map(str::to_owned));
        Some(step::step(bean, &name.or_else(|| bean.lacks("id"))?))
    })
}

fn settings(bean: &Bean<'_>, job: &mut Table) {
    job.set_some(
        "name",
        bean.get("name").and_then(|name| name.literal()).map(|name| literal(&name)),
    );
    job.set_some(
        "restartable",
        bean.get("restartable").and_then(|it| it.flag()).filter(|is_restartable| !is_restartable),
    );
    let repository = bean
        .get("jobRepository")
        .or_else(|| Property::by_default(bean.translator, "jobRepository"));
    repository.map(|repository| repository.bean(|bean| self::repository(bean, job)));
    let counts = bean.get("jobParametersIncrementer").and_then(|it| it.bean(incrementer));
    job.set_some("incrementer", counts.map(|()| inline([("type", Some("run-id".into()))])));
    if let Some(validator) = bean.get("jobParametersValidator")
        && let Some(keys) = validator.bean(required_keys).filter(|keys| !keys.is_empty())
    {
        job.set_within("spring", "required", keys, validator.spot());
    }
    let listeners =
        bean.get("jobExecutionListeners").map(|list| components(Role::JobListener, &list.list()));
    job.set_tables("listeners", listeners.unwrap_or_default());
    bean.ignore(&["observationRegistry", "meterRegistry"]);
}

fn repository(bean: &Bean<'_>, job: &mut Table) -> Option<()> {
    match bean.stock() {
        "<job-repository>" | "JobRepositoryFactoryBean" | "JdbcJobRepositoryFactoryBean" => {}
        "ResourcelessJobRepository" | "MapJobRepositoryFactoryBean" => {
            bean.ignore_the_rest();
            bean.note(
                "this repository stores nothing, but ours does, and so \
                 refuses to run an instance twice",
            );
            return Some(());
        }
        _ => return bean.unported(),
    }
    // The database itself shows its kind, and the form of its contexts.
    bean.ignore(&[
        "transactionManager",
        "isolationLevelForCreate",
        "isolationLevelForCreateEnum",
        "databaseType",
    ]);
    bean.ignore(&[
        "lobHandler",
        "jdbcOperations",
        "maxVarCharLength",
        "maxVarcharLength",
        "validateTransactionState",
    ]);
    if let Some(serializer) = bean.get("serializer") {
        serializer.note(
            "contexts get the form of the newest execution's, so let Spring \
             Batch run a job in this repository first",
        );
    }
    if let Some(prefix) = bean.get("tablePrefix")
        && let Some(text) = prefix.literal()
    {
        job.set_at("table-prefix", text.trim(), prefix.spot());
    }
    let source =
        bean.get("dataSource").or_else(|| Property::by_default(bean.translator, "dataSource"));
    let source = source.or_else(|| bean.lacks("data-source"))?;
    source.bean(|source| {
        if ["<jdbc:embedded-database>", "EmbeddedDatabaseFactoryBean"].contains(&source.stock()) {
            source.ignore_the_rest();
            source.note(
                "the repository is an embedded database, so the default one \
                 takes its place, and outlasts the run",
            );
        } else {
            job.set_at("repository", stock::jdbc::url(source)?, source.spot());
        }
        Some(())
    })
}

fn incrementer(bean: &Bean<'_>) -> Option<()> {
    match (bean.stock(), bean.get("key")) {
        ("RunIdIncrementer", Some(key)) if key.literal()? != "run.id" => key.must_be("`run.id`"),
        ("RunIdIncrementer", _) => Some(()),
        _ => bean.refuse(format!(
            "{} has no counterpart; a job file can count `run.id` or days, \
             and a Rust job has the trait `Incrementer`",
            bean.subject()
        )),
    }
}

fn required_keys(bean: &Bean<'_>) -> Option<Vec<String>> {
    match bean.stock() {
        "DefaultJobParametersValidator" => {
            // Spring only warns of a key that is in neither list.
            bean.get_or_argument("optionalKeys", 1);
            bean.get_or_argument("requiredKeys", 0).map_or(Some(Vec::new()), |keys| keys.names())
        }
        "CompositeJobParametersValidator" => {
            all(bean.require("validators")?.list().iter().map(|it| it.bean(required_keys)))
                .map(|keys| keys.concat())
        }
        _ => bean.refuse(format!(
            "{} has no counterpart; a job file has `validators`, and a \
             Rust job `JobBuilder::validator`",
            bean.subject()
        )),
    }
}

//! The beans that Spring ships, as our components.

mod address;
mod commands;
mod files;
mod items;
pub(crate) mod jdbc;
mod jms;
mod listeners;
pub(crate) mod transactions;

use self::items::Items;
pub(crate) use self::items::Reading;
use crate::Role;
use crate::batch::{component, components, of_bean};
use crate::context::Bean;
use crate::table::{Table, literal};

/// The tables that do the work of `bean`. `None` once it has reported why there are none.
pub(crate) fn map(role: Role, bean: &Bean<'_>) -> Option<Vec<Table>> {
    use Role::{ItemListener, JobListener, Processor, Reader, StepListener, Tasklet, Writer};
    let one = |table: Option<Table>| table.map(|table| vec![table]);
    let inner =
        |name| Some(component(role, &bean.get_or_argument(name, 0).or_else(|| bean.lacks(name))?));
    let each = |name| {
        Some(components(role, &bean.get_or_argument(name, 0).or_else(|| bean.lacks(name))?.list()))
    };
    match (role, bean.stock()) {
        (Reader, "FlatFileItemReader" | "MultiResourceItemReader") => files::reader(bean),
        (Reader, "ListItemReader") => one(files::list(bean)),
        (Writer, "ListItemWriter") => one(Some(Table::of_type("discard", bean.spot()))),
        (Writer, "FlatFileItemWriter" | "MultiResourceItemWriter") => one(files::writer(bean)),
        (Reader, "JdbcCursorItemReader" | "JdbcPagingItemReader") => jdbc::reader(bean),
        (Writer, "JdbcBatchItemWriter") => one(jdbc::writer(bean)),
        (Reader, "JmsItemReader") => one(jms::reader(bean)),
        (Writer, "JmsItemWriter") => one(jms::writer(bean)),
        (Tasklet, "SystemCommandTasklet") => one(commands::tasklet(bean)),
        (StepListener, "ExecutionContextPromotionListener") => one(listeners::promotion(bean)),
        (StepListener, "NoWorkFoundStepExecutionListener") => one(Some(listeners::no_work(bean))),
        (Processor, "PassThroughItemProcessor") => Some(Vec::new()),

        (
            Reader,
            "SynchronizedItemStreamReader"
            | "SynchronizedItemReader"
            | "SingleItemPeekableItemReader",
        )
        | (Writer, "SynchronizedItemStreamWriter" | "SynchronizedItemWriter") => inner("delegate"),
        (Processor, "CompositeItemProcessor") | (Writer, "CompositeItemWriter") => {
            bean.ignore(&["ignoreItemStream"]);
            each("delegates")
        }
        (Reader, "CompositeItemReader") => {
            let delegates =
                bean.get_or_argument("delegates", 0).or_else(|| bean.lacks("delegates"))?;
            files::joined(bean, delegates.list().iter().map(|it| component(role, it)).collect())
        }
        (StepListener, "CompositeStepExecutionListener" | "CompositeChunkListener")
        | (JobListener, "CompositeJobExecutionListener") => each("listeners"),

        // A port of the user's object is called as its trait says, whatever its methods were named.
        (StepListener | ItemListener, "<step-listener>") | (JobListener, "<job-listener>") => {
            Some(inner("ref")).inspect(|_| bean.ignore_the_rest())?
        }
        (StepListener | ItemListener, "StepListenerFactoryBean")
        | (JobListener, "JobListenerFactoryBean") => {
            Some(inner("delegate")).inspect(|_| bean.ignore_the_rest())?
        }
        (Reader, "ItemReaderAdapter")
        | (Processor, "ItemProcessorAdapter")
        | (Writer, "ItemWriterAdapter")
        | (Tasklet, "MethodInvokingTaskletAdapter")
            if bean.get("arguments").is_none() =>
        {
            bean.ignore(&["targetMethod"]);
            inner("targetObject")
        }
        (Tasklet, "CallableTaskletAdapter") => inner("callable"),
        _ => bean.unported(),
    }
}

/// The port of a user's mapper, which is a processor behind the stock reader.
fn users_mapper(mapper: &Bean<'_>) -> Vec<Table> {
    mapper.translator.reading.borrow_mut().is_processed = true;
    of_bean(Role::Processor, mapper)
}

/// Spring Batch 5 calls a reader or writer that has no name by its class, and 6 by its bean.
fn spring_names(bean: &Bean<'_>) -> Option<Vec<String>> {
    if let Some(name) = bean.get("name") {
        return name.template().map(|name| vec![name]);
    }
    let of_bean =
        bean.id().into_iter().flat_map(|id| [literal(id), format!("scopedTarget.{}", literal(id))]);
    Some(of_bean.chain([bean.stock().to_owned()]).collect())
}

/// How many threads it has. The inner `None` is no limit.
pub(crate) fn executor(bean: &Bean<'_>) -> Option<Option<toml::Value>> {
    let count = |name| bean.get(name).map(|count| count.late_integer());
    let threads = match bean.stock() {
        "SyncTaskExecutor" => Some(Some(1.into())),
        "SimpleAsyncTaskExecutor" | "VirtualThreadTaskExecutor" => count("concurrencyLimit"),
        // It grows past its core only when its queue is full.
        "ThreadPoolTaskExecutor" => count("maxPoolSize")
            .filter(|_| bean.get("queueCapacity").is_some())
            .or(count("corePoolSize"))
            .or(Some(Some(1.into()))),
        "<task:executor>" => bean.get("poolSize").map(|size| {
            let most = size.literal()?.rsplit('-').next()?.trim().parse::<i64>().ok();
            most.map(Into::into).or_else(|| size.must_be("a number or a range"))
        }),
        _ => {
            return bean.refuse(format!(
                "{} has no counterpart; a job file says how many `threads` there are",
                bean.subject()
            ));
        }
    };
    bean.ignore_the_rest();
    threads.map_or(Some(None), |count| {
        Some(Some(count?).filter(|count| count.as_integer().is_none_or(|count| count > 0)))
    })
}

//! The beans that Spring ships, as our components.

mod address;
mod commands;
mod files;
pub(crate) mod jdbc;
mod jms;
mod listeners;
pub(crate) mod transactions;

use crate::Role;
use crate::batch::{component, components};
use crate::context::Bean;
use crate::table::Table;

/// The tables that do the work of `bean`. `None` once it has reported why there are none.
pub(crate) fn map(role: Role, bean: &Bean<'_>) -> Option<Vec<Table>> {
    use Role::{JobListener, Processor, Reader, StepListener, Tasklet, Writer};
    let one = |table: Option<Table>| table.map(|table| vec![table]);
    let inner =
        |name| Some(component(role, &bean.get_or_argument(name, 0).or_else(|| bean.lacks(name))?));
    let each = |name| {
        Some(components(role, &bean.get_or_argument(name, 0).or_else(|| bean.lacks(name))?.list()))
    };
    match (role, bean.stock()) {
        (Reader, "FlatFileItemReader" | "MultiResourceItemReader" | "ListItemReader") => {
            one(files::reader(bean))
        }
        (Writer, "FlatFileItemWriter" | "MultiResourceItemWriter") => one(files::writer(bean)),
        (Reader, "JdbcCursorItemReader" | "JdbcPagingItemReader") => one(jdbc::reader(bean)),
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
        (Reader, "CompositeItemReader") => match each("delegates")? {
            readers if readers.len() == 1 => Some(readers),
            _ => bean.unported(),
        },
        (StepListener, "CompositeStepExecutionListener" | "CompositeChunkListener")
        | (JobListener, "CompositeJobExecutionListener") => each("listeners"),

        // A port of the user's object is called as its trait says, whatever its methods were named.
        (StepListener, "<step-listener>") | (JobListener, "<job-listener>") => {
            Some(inner("ref")).inspect(|_| bean.ignore_the_rest())?
        }
        (StepListener, "StepListenerFactoryBean") | (JobListener, "JobListenerFactoryBean") => {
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

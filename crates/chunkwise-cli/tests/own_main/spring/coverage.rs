//! The jobs between them use all that XML is said to run with.

use std::fs;

use super::scenario::{self, Scenario};
use super::{compat, files_in};

const ELEMENTS: &str = "
    batch:job batch:step batch:tasklet batch:chunk batch:reader batch:processor batch:writer
    batch:next batch:end batch:fail batch:stop batch:decision batch:split batch:flow
    batch:partition batch:handler batch:listeners batch:listener batch:job-listener
    batch:step-listener batch:streams batch:skippable-exception-classes
    batch:retryable-exception-classes batch:no-rollback-exception-classes batch:include
    batch:exclude batch:transaction-attributes batch:validator batch:job-repository
    import bean constructor-arg list map props context:property-placeholder
    util:list util:map util:properties util:constant";

const TEXTS: &str = r#"
    next=" parent=" abstract="true" merge="true" restartable="false" start-limit="
    allow-start-if-complete="true" reader-transactional-queue="true" incrementer=" table-prefix="
    job-parameters-extractor=" propagation=" isolation=" timeout=" schema/p" schema/c" ="classpath:
    scope="step" scope="job" #{jobParameters[ #{jobExecutionContext[ #{stepExecutionContext[
    sessionTransacted="true" ${"#;

const BEANS: &str = "
    FlatFileItemReader DefaultLineMapper PassThroughLineMapper PatternMatchingCompositeLineMapper
    DelimitedLineTokenizer FixedLengthTokenizer RegexLineTokenizer
    PatternMatchingCompositeLineTokenizer BeanWrapperFieldSetMapper RecordFieldSetMapper
    PassThroughFieldSetMapper FlatFileItemWriter DelimitedLineAggregator FormatterLineAggregator
    PassThroughLineAggregator BeanWrapperFieldExtractor RecordFieldExtractor
    PassThroughFieldExtractor MultiResourceItemReader MultiResourceItemWriter
    MultiResourcePartitioner SimplePartitioner JdbcCursorItemReader JdbcPagingItemReader
    JdbcBatchItemWriter JmsItemReader JmsItemWriter JmsTemplate CompositeItemReader
    CompositeItemProcessor CompositeItemWriter SystemCommandTasklet DriverManagerDataSource
    ExecutionContextPromotionListener RunIdIncrementer DefaultJobParametersValidator
    DataSourceTransactionManager ResourcelessTransactionManager JtaTransactionManager";

pub fn each_element_and_bean_is_in_a_job() {
    let mut files: Vec<_> =
        scenario::names().iter().map(|name| Scenario::named(name).config).collect();
    files.sort();
    files.dedup();
    assert!(files.len() >= 10);
    let paths =
        files.iter().map(|name| compat("jobs").join(name)).chain(files_in(&compat("jobs/common")));
    let xml: String = paths.map(|path| fs::read_to_string(path).unwrap()).collect();

    let has_element =
        |name: &&str| [' ', '>'].iter().any(|end| xml.contains(&format!("<{name}{end}")));
    let missing: Vec<_> = (ELEMENTS.split_whitespace().filter(|name| !has_element(name)))
        .chain(TEXTS.split_whitespace().filter(|text| !xml.contains(text)))
        .chain(BEANS.split_whitespace().filter(|name| !xml.contains(&format!(".{name}\""))))
        .collect();
    assert!(missing.is_empty(), "no job has {missing:?}");
}

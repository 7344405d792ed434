//! Spring's JDBC and JMS beans, and its transaction managers.

use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{JobExecution, Launcher, class};
use chunkwise_jobfile::{
    Guarantee, JobFile, LoadOptions, Problems, Purpose, XmlOptions, convert_xml,
};

use crate::{Folder, given};

const SQLITE: &str =
    r#"<bean id="db" class="org.sqlite.SQLiteDataSource" p:url="jdbc:sqlite:${folder}/shop.db"/>"#;
const MAPS: &str = r#"<bean id="rows" class="org.springframework.jdbc.core.ColumnMapRowMapper"/>"#;

/// A job of one step, from the bean `in` to the bean `out`. `S.` stands for Spring's packages.
fn job(beans: &[&str]) -> Folder {
    let xml = format!(
        r#"<beans xmlns="http://www.springframework.org/schema/beans" xmlns:b="http://www.springframework.org/schema/batch"
            xmlns:p="http://www.springframework.org/schema/p" xmlns:c="http://www.springframework.org/schema/c">
            <b:job id="job"><b:step id="step"><b:tasklet><b:chunk reader="in" writer="out" commit-interval="2"/></b:tasklet></b:step></b:job>
            {}
        </beans>"#,
        beans.join("\n").replace("\"S.", "\"org.springframework.batch.")
    );
    Folder::with_job("").and("job.xml", xml)
}

fn cursor(sql: &str, more: &str) -> String {
    format!(
        r#"<bean id="in" class="S.JdbcCursorItemReader" scope="step" p:dataSource-ref="db" p:rowMapper-ref="rows" p:sql="{sql}" {more}/>"#
    )
}

fn writer(sql: &str) -> String {
    format!(
        r#"<bean id="out" class="S.JdbcBatchItemWriter" scope="step" p:dataSource-ref="db" p:sql="{sql}"/>"#
    )
}

impl Folder {
    pub fn xml_options(&self) -> XmlOptions {
        XmlOptions::default().property("folder", self.path("").display().to_string())
    }

    pub fn load_options(&self) -> LoadOptions {
        LoadOptions::default().xml(self.xml_options())
    }

    fn load_spring(&self) -> Result<JobFile, Problems> {
        JobFile::load_xml(&self.path("job.xml"), None, &self.load_options())
    }

    /// The job file and the report, of a job that leaves nothing to port.
    fn converted(&self) -> (String, String) {
        let conversion = convert_xml(&self.path("job.xml"), &self.load_options());
        let mut conversion = conversion.unwrap_or_else(|problems| panic!("{problems}"));
        assert!(conversion.is_complete, "{}", conversion.report);
        (conversion.files.remove(0).1, conversion.report)
    }

    fn with_orders(self) -> Self {
        for sql in [
            "CREATE TABLE orders (order_id integer, buyer text, done integer)",
            "CREATE TABLE copy (id integer CONSTRAINT blocked CHECK (id > 0), note text)",
            "INSERT INTO orders VALUES (3, 'o''hara', 0), (1, 'ann', 0), (4, 'otto', 0), (2, 'o''hara', 0), (5, 'bo', 0)",
        ] {
            self.query("shop.db", sql);
        }
        self
    }

    fn run_spring(&self, launcher: &Launcher, arguments: &[&str]) -> JobExecution {
        let file = self.load_spring().unwrap_or_else(|problems| panic!("{problems}"));
        launcher.run(&file.job(), file.parse_parameters(&given(arguments)).unwrap()).unwrap()
    }

    fn copied(&self, arguments: &[&str]) -> Vec<String> {
        let execution = self.run_spring(&Launcher::new(MemoryRepository::new()), arguments);
        assert_eq!(execution.failures().next(), None);
        self.query("shop.db", "SELECT * FROM copy ORDER BY rowid")
    }
}

#[track_caller]
fn refusal(beans: &[&str]) -> String {
    job(beans).load_spring().expect_err("a problem").to_string()
}

#[test]
fn what_spring_pastes_into_sql_is_bound_as_a_value() {
    let sql = "SELECT order_id, buyer FROM orders WHERE buyer LIKE '#{jobParameters['name']}%' \
        AND order_id + 0 >= #{jobParameters[least]} AND buyer != 'it''s ?' ORDER BY order_id DESC";
    let rows = r#"<bean id="rows" class="org.springframework.jdbc.core.BeanPropertyRowMapper" c:_0="shop.Order"/>"#;
    let out = writer("INSERT INTO copy VALUES (:orderId, :Buyer || ' for #{jobParameters[name]}')");
    let folder = || job(&[SQLITE, rows, &cursor(sql, ""), &out]).with_orders();
    assert_eq!(folder().copied(&["name=o'h", "least=2"]), ["3|o'hara for o'h", "2|o'hara for o'h"]);
    assert_eq!(folder().copied(&["name=x' OR '' = '", "least=2"]), [""; 0]);

    let folder = folder();
    let refused =
        folder.load_spring().unwrap().check(&given(&["name=o", "least=0 OR 1"]), Purpose::Run);
    assert!(refused.unwrap_err().to_string().contains("never read as SQL"));
}

#[test]
fn an_expression_that_is_no_value_in_sql_is_a_problem() {
    for sql in [
        "SELECT * FROM #{jobParameters[t]}",
        "SELECT * FROM orders_#{jobParameters[t]}",
        "SELECT * FROM orders ORDER BY id, #{jobParameters[t]}",
        "SELECT &quot;#{jobParameters[t]}&quot; FROM orders",
        "SELECT INTERVAL '#{jobParameters[t]}' DAY",
        "#{jobParameters[t]}",
    ] {
        let problem =
            refusal(&[SQLITE, MAPS, &cursor(sql, ""), &writer("DELETE FROM t WHERE id = :id")]);
        assert!(
            problem.contains("job.xml:6") && problem.contains("takes no value"),
            "{sql}: {problem}"
        );
    }
    let (toml, _) = job(&[
        SQLITE,
        MAPS,
        &cursor("SELECT date '#{jobParameters[d]}'", ""),
        &writer("CALL p(:a)"),
    ])
    .converted();
    assert!(toml.contains("SELECT CAST(:bound_1 AS DATE)"), "{toml}");
    assert!(
        refusal(&[SQLITE, MAPS, &cursor("SELECT ?", ""), &writer("CALL p(:a)")])
            .contains("has 1 `?`, and is given 0")
    );
}

#[test]
fn pages_are_read_by_their_sort_keys_and_maps_are_written_by_position() {
    let pages = r##"<bean id="in" class="S.JdbcPagingItemReader" scope="step" c:_0-ref="db" p:rowMapper-ref="rows" p:maxItemCount="3">
        <constructor-arg index="1"><bean class="S.SqlitePagingQueryProvider" p:selectClause="select o.order_id, buyer"
            p:fromClause="orders o" p:whereClause="where buyer IN (:buyers) AND order_id >= :least">
            <property name="sortKeys"><map><entry key="BUYER" value="DESCENDING"/><entry key="o.order_id" value="ASCENDING"/></map></property>
        </bean></constructor-arg>
        <property name="parameterValues"><map>
            <entry key="least" value="#{jobParameters['least.id']}"/>
            <entry key="buyers"><list><value>o'hara</value><value>bo</value><value>otto</value></list></entry>
        </map></property></bean>"##;
    let out = r#"<bean id="out" class="S.JdbcBatchItemWriter" p:dataSource-ref="db" p:sql="INSERT INTO copy VALUES (?, ? || '?')">
        <property name="itemPreparedStatementSetter"><bean class="S.ColumnMapItemPreparedStatementSetter"/></property></bean>"#;
    assert_eq!(
        job(&[SQLITE, MAPS, pages, out]).with_orders().copied(&["least.id=2"]),
        ["4|otto?", "2|o'hara?", "3|o'hara?"]
    );
}

#[test]
fn a_cursor_whose_job_takes_rows_out_of_it_loses_none_on_a_restart() {
    let sql = "SELECT order_id FROM orders WHERE done = 0 ORDER BY order_id";
    let out =
        writer("UPDATE orders SET done = done + 1 WHERE order_id = :order_id AND buyer != 'otto'");
    for (state, guarantee, done) in
        [("true", Guarantee::ExactlyOnce, "2"), ("false", Guarantee::AtLeastOnce, "5")]
    {
        let folder = job(&[SQLITE, MAPS, &cursor(sql, &format!("p:saveState='{state}'")), &out])
            .with_orders();
        let steps = folder.load_spring().unwrap().check(&[], Purpose::Review).unwrap();
        assert_eq!(steps[0].guarantee, guarantee);
        let launcher = Launcher::new(MemoryRepository::new());
        assert!(folder.run_spring(&launcher, &[]).failures().all(|error| error.is(class::MISSING)));
        folder.query("shop.db", "UPDATE orders SET buyer = 'anybody'");
        let again = folder.run_spring(&launcher, &[]);
        assert_eq!(again.failures().any(|error| error.is(class::CHANGED_INPUT)), state == "true");
        assert_eq!(folder.query("shop.db", "SELECT count(*) FROM orders WHERE done = 1"), [done]);
    }
}

fn with_source(source: &str) -> Folder {
    job(&[source, MAPS, &cursor("SELECT 1", ""), &writer("CALL p(:a)")])
}

#[test]
fn data_sources_become_urls_without_their_passwords() {
    for (source, url) in [
        (
            r#"<bean id="db" class="com.zaxxer.hikari.HikariDataSource" destroy-method="close"><constructor-arg>
                <bean class="com.zaxxer.hikari.HikariConfig" p:jdbcUrl="jdbc:postgresql://db:5433/shop?currentSchema=a,b&amp;ssl=true"
                    p:username="me@corp" p:password="hunter2" p:maximumPoolSize="9" p:connectionTestQuery="SELECT 1"/></constructor-arg></bean>"#,
            "postgres://me%40corp:${env.DB_PASSWORD}@db:5433/shop?sslmode=verify-full&options=-c%20search_path%3Da%2Cb",
        ),
        (
            r#"<bean id="db" class="org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy" c:_0-ref="real.one"/>
            <bean id="real.one" class="org.apache.commons.dbcp2.BasicDataSource" p:maxTotal="5" p:driverClassName="com.mysql.cj.jdbc.Driver"
                p:url="jdbc:mysql://db/shop?user=me&amp;password=hunter2&amp;useSSL=false&amp;rewriteBatchedStatements=true"/>"#,
            "mysql://me:${env.REAL_ONE_PASSWORD}@db/shop?ssl-mode=disabled",
        ),
        (
            r#"<bean id="db" class="com.atomikos.jdbc.AtomikosDataSourceBean" init-method="init" p:uniqueResourceName="x"
                p:xaDataSourceClassName="org.postgresql.xa.PGXADataSource"><property name="xaProperties"><props>
                <prop key="serverName">db</prop><prop key="databaseName">shop</prop><prop key="user">me</prop>
                <prop key="password">hunter2</prop></props></property></bean>"#,
            "postgres://me:${env.DB_PASSWORD}@db/shop",
        ),
        (
            r#"<bean id="db" class="org.springframework.jdbc.datasource.SimpleDriverDataSource" c:_1="jdbc:mariadb://db:1/shop" c:_2="me" c:_3="">
                <constructor-arg index="0"><bean class="org.mariadb.jdbc.Driver"/></constructor-arg></bean>"#,
            "mysql://me@db:1/shop",
        ),
    ] {
        let folder = with_source(source);
        folder.load_spring().unwrap_or_else(|problems| panic!("{problems}"));
        let (toml, report) = folder.converted();
        assert!(toml.contains(&format!("db = \"{url}\"")), "{toml}");
        assert!(!(toml + &report).contains("hunter2"));
    }
}

#[test]
fn a_data_source_with_no_counterpart_is_a_problem_that_shows_no_password() {
    let plain = |more| {
        format!(
            r#"<bean id="db" class="org.springframework.jdbc.datasource.DriverManagerDataSource" p:password="hunter2" {more}/>"#
        )
    };
    for (source, words) in [
        (plain("p:url='jdbc:oracle:thin:me/hunter2@db:1521:x'"), "`jdbc:oracle` has no counterpart"),
        (plain("p:url='me:hunter2@db'"), "no JDBC URL"),
        (plain("p:url='jdbc:sqlite::memory:'"), "in memory"),
        (plain("p:url='jdbc:postgresql://db/x?hunter2'"), "lacks its `=`"),
        (plain("p:url='jdbc:postgresql://db:hunter2/x'"), "malformed"),
        (plain("p:url='jdbc:mysql://db/x?zeroDateTimeBehavior=hunter2' p:username='me'"), "`zeroDateTimeBehavior`"),
        (plain("p:url='jdbc:postgresql://db/x' p:connectionInitSql='SET ROLE hunter2'"), "`connectionInitSql`"),
        (plain("p:url='#{jobParameters[url]}'"), "cannot be bound late"),
        (r#"<bean id="db" class="org.springframework.jndi.JndiObjectFactoryBean" p:jndiName="x"/>"#.to_owned(), "JNDI"),
    ] {
        let problem = with_source(&source).load_spring().expect_err(&source).to_string();
        assert!(problem.contains(words) && problem.contains("job.xml:4") && !problem.contains("hunter2"), "{problem}");
    }
}

const BROKER: &str = r#"<bean id="mq" class="org.springframework.jms.connection.CachingConnectionFactory" p:sessionCacheSize="3"><constructor-arg>
    <bean class="org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory" c:_0="(tcp://mq:61616)?ha=true" c:_1="me" c:_2="hunter2"/>
    </constructor-arg></bean>
    <bean id="db" class="org.postgresql.ds.PGSimpleDataSource" p:url="jdbc:postgresql://db/shop"/>"#;

fn template(more: &str) -> String {
    format!(
        r#"<bean id="jms" class="org.springframework.jms.core.JmsTemplate" c:_0-ref="mq" p:defaultDestinationName="orders"
        p:receiveTimeout="2000" p:sessionTransacted="true" {more}/>"#
    )
}

#[test]
fn a_transacted_session_is_best_effort_and_jta_commits_in_two_phases() {
    let (jms, out) = (template(""), writer("INSERT INTO t VALUES (:id, :note)"));
    let reader = r#"<bean id="in" class="S.JmsItemReader" p:jmsTemplate-ref="jms"/>"#;
    for (manager, guarantee) in [
        ("jdbc.support.JdbcTransactionManager\" c:_0-ref=\"db", Guarantee::AtLeastOnce),
        ("transaction.jta.JtaTransactionManager", Guarantee::ExactlyOnce),
    ] {
        let manager =
            format!(r#"<bean id="transactionManager" class="org.springframework.{manager}"/>"#);
        let folder = job(&[BROKER, &jms, reader, &out, &manager]);
        let steps = folder.load_spring().unwrap().check(&[], Purpose::Review).unwrap();
        assert_eq!(steps[0].guarantee, guarantee, "{}", steps[0].reason);
        let (toml, _) = folder.converted();
        assert!(
            toml.contains("mq = \"amqp10://me:${env.MQ_PASSWORD}@mq:61616\"")
                && toml.contains("idle-timeout = \"2000ms\""),
            "{toml}"
        );
    }
}

#[test]
fn a_message_has_the_form_that_java_would_give_its_item() {
    let (reader, out) = (
        cursor("SELECT 1 AS id", ""),
        r#"<bean id="out" class="S.JmsItemWriter" p:jmsTemplate-ref="jms"/>"#,
    );
    let beans = r#"<bean id="rows" class="org.springframework.jdbc.core.DataClassRowMapper" c:mappedClass="shop.Order"/>
        <bean id="json" class="org.springframework.jms.support.converter.MappingJackson2MessageConverter" p:typeIdPropertyName="_type"/>"#;
    assert!(
        job(&[BROKER, &template(""), MAPS, &reader, out]).converted().0.contains("body = \"map\"")
    );
    let (toml, _) =
        job(&[BROKER, &template("p:messageConverter-ref='json'"), beans, &reader, out]).converted();
    assert!(toml.contains("_type = \"shop.Order\""), "{toml}");
    assert!(refusal(&[BROKER, &template(""), beans, &reader, out]).contains("serialized by Java"));
    assert!(
        refusal(&[BROKER, &template("p:pubSubDomain='true'"), MAPS, &reader, out])
            .contains("topic")
    );
}

#[test]
fn a_query_and_a_file_that_both_save_no_state_write_no_row_twice() {
    let reader = cursor("SELECT order_id, buyer FROM orders ORDER BY 1", r#"p:saveState="false""#);
    let file = r#"<bean id="out" class="S.FlatFileItemWriter" p:resource="file:${folder}/out.txt" p:saveState="false">
        <property name="lineAggregator"><bean class="S.FormatterLineAggregator" p:format="%d"/></property></bean>"#;
    let reader = reader.replace(
        "order_id, buyer",
        "CASE buyer WHEN 'otto' THEN buyer ELSE '' || order_id END AS id",
    );
    let folder = job(&[SQLITE, MAPS, &reader.replace("ORDER BY 1", "ORDER BY order_id"), file])
        .with_orders();
    let launcher = Launcher::new(MemoryRepository::new());
    assert!(folder.run_spring(&launcher, &[]).failures().next().is_some());
    folder.query("shop.db", "UPDATE orders SET buyer = 'ann' WHERE order_id = 4");
    assert_eq!(folder.run_spring(&launcher, &[]).failures().next(), None);
    assert_eq!(folder.read("out.txt"), "1\n2\n3\n4\n5\n");
}

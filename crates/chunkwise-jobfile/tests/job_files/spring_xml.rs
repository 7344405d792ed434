//! Spring's container and its batch namespace, and what is said about XML that cannot run.

use std::sync::{Arc, Mutex};

use chunkwise_core::listener::ItemListener;
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{BatchStatus, ChunkContext, JobExecution, Launcher, Processor, Result, Value};
use chunkwise_jobfile::{Components, JobFile, Problems, Purpose, convert_xml};
use chunkwise_row::Row;

use crate::{Folder, assert_problems, given, marked, unmarked};

const COPY: &str = r#"<b:job id="job"><b:step id="copy"><b:tasklet><b:chunk reader="in" writer="out" commit-interval="2"/></b:tasklet></b:step></b:job>"#;
const OUT: &str = r#"<bean id="out" class="S.FlatFileItemWriter" p:resource="file:${folder}/out.txt"><property name="lineAggregator"><bean class="S.DelimitedLineAggregator" p:delimiter="|"/></property></bean>"#;

/// `content` begins on the first line. `S.` stands for Spring's packages.
fn beans(content: &str) -> String {
    let spaces = [
        ("", "beans"),
        (":b", "batch"),
        (":p", "p"),
        (":c", "c"),
        (":util", "util"),
        (":context", "context"),
    ];
    let spaces = spaces.map(|(prefix, name)| {
        format!(r#" xmlns{prefix}="http://www.springframework.org/schema/{name}""#)
    });
    format!(
        "<beans{}>{}</beans>",
        spaces.concat(),
        content.replace("\"S.", "\"org.springframework.batch.")
    )
}

fn xml(content: &str) -> Folder {
    Folder::with_job("").and("job.xml", beans(content))
}

/// A copy of `in.txt`, through this line mapper and with these further attributes of the reader.
fn copy(attributes: &str, mapper: &str) -> Folder {
    xml(&format!(
        r#"{COPY}{OUT}<bean id="in" class="S.FlatFileItemReader" scope="step" p:resource="classpath:in.txt" {attributes}>
        <property name="lineMapper">{mapper}</property></bean>"#
    ))
}

fn fields(tokenizer: &str, mapper: &str) -> String {
    format!(
        r#"<bean class="S.DefaultLineMapper"><property name="lineTokenizer"><bean {tokenizer}/></property>
        <property name="fieldSetMapper"><bean class="{mapper}"/></property></bean>"#
    )
}

impl Folder {
    fn read_xml(&self, components: &Components) -> Result<JobFile, Problems> {
        JobFile::load_xml(
            &self.path("job.xml"),
            None,
            &self.load_options().components(components.clone()),
        )
    }

    #[track_caller]
    fn launch_xml(&self, components: &Components, arguments: &[&str]) -> JobExecution {
        let file = self.read_xml(components).unwrap_or_else(|problems| panic!("{problems}"));
        let given = given(arguments);
        file.check(&given, Purpose::Run).unwrap_or_else(|problems| panic!("{problems}"));
        let launcher = Launcher::new(MemoryRepository::new());
        launcher.run(&file.job(), file.parse_parameters(&given).unwrap()).unwrap()
    }

    #[track_caller]
    fn output_of(self, input: &str, components: &Components) -> String {
        let folder = self.and("in.txt", input);
        let execution = folder.launch_xml(components, &[]);
        assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.failures().next());
        folder.read("out.txt")
    }
}

#[track_caller]
fn assert_xml_refused(content: &str) {
    let problems = xml(&unmarked(content)).read_xml(&Components::new()).err().unwrap();
    assert_problems(&problems, &marked(content));
}

#[test]
fn tokenizers_and_readers_have_springs_defaults() {
    let cut = |attributes, tokenizer, input| {
        let mapper = fields(tokenizer, "S.PassThroughFieldSetMapper");
        copy(attributes, &mapper).output_of(input, &Components::new())
    };
    let commas = r#"class="S.DelimitedLineTokenizer""#;
    assert_eq!(cut("", commas, "#no\na, b\n\"c,d\",e,f\n"), "a| b\nc,d|e|f\n");
    assert_eq!(
        cut(r#"p:comments="//,;" p:maxItemCount="2""#, commas, "//\n;\n#a\nb\nc\n"),
        "#a\nb\n"
    );
    let some = r#"class="S.DelimitedLineTokenizer" c:_0=";" p:includedFields="2,0" p:names="a,c""#;
    assert_eq!(cut(r#"p:linesToSkip="1""#, some, "head\n1;2;3\n"), "1|3\n");
    let starts = r#"class="S.FixedLengthTokenizer" p:columns="4,1,2-2""#;
    assert_eq!(cut("", starts, "abcdef\n"), "def|a|b\n");
}

#[derive(Clone)]
struct Shout;

impl Processor<Row> for Shout {
    type Output = Row;

    fn process(&mut self, row: &Row, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let mut row = row.clone();
        row.0[0] = Value::from(row.0[0].to_string().to_uppercase());
        Ok(Some(row))
    }
}

#[test]
fn a_users_mapper_is_a_processor_behind_the_stock_reader() {
    let mapper = fields(r#"class="S.DelimitedLineTokenizer" p:names="a,b""#, "shop.Shout");
    let problems = copy("", &mapper).read_xml(&Components::new()).err().unwrap();
    assert_problems(
        &problems,
        &[(3, "(shop.Shout) has no counterpart; implement the Rust trait `Processor`")],
    );
    let ported = Components::new().processor("Shout", |(), _| Ok(Shout)).unwrap();
    assert_eq!(copy("", &mapper).output_of("x,y\n", &ported), "X|y\n");
    assert_eq!(copy("", r#"<bean class="shop.Shout"/>"#).output_of("x,y\n", &ported), "X,Y\n");
}

struct Overhear(Arc<Mutex<Vec<String>>>);

impl ItemListener<Row, Row> for Overhear {
    fn after_read(&mut self, row: &Row, _: &mut ChunkContext<'_>) -> Result<()> {
        self.0.lock().unwrap().push(row.0[0].to_string());
        Ok(())
    }
}

#[test]
fn a_listener_of_items_is_found_by_its_class() {
    let listened = COPY.replace(
        "</b:tasklet>",
        r#"</b:tasklet><b:listeners><b:listener ref="ear"/></b:listeners>"#,
    );
    let folder = xml(&format!(
        r#"{listened}{OUT}<bean id="ear" class="shop.Ear"/>
        <bean id="in" class="S.ListItemReader"><constructor-arg><list><value>a</value><value>#{{jobParameters[more]}}</value></list></constructor-arg></bean>"#
    ));
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ear = Arc::clone(&heard);
    let components =
        Components::new().item_listener("shop.Ear", move |(), _| Ok(Overhear(Arc::clone(&ear))));
    folder.launch_xml(&components.unwrap(), &["more=b"]);
    assert_eq!(*heard.lock().unwrap(), ["a", "b"]);
    assert_eq!(folder.read("out.txt"), "a\nb\n");
}

#[test]
fn all_problems_are_listed_at_once_with_their_lines() {
    assert_xml_refused(
        r##"<b:job id="job">
          <b:step id="a" next="b"><b:tasklet ref="nowhere"/></b:step> #! there is no bean `nowhere`
          <b:step id="b" next="c"><b:tasklet ref="own"/></b:step>
          <b:step id="c"><b:tasklet><b:chunk reader="in" writer="out"/></b:tasklet></b:step>
        </b:job>
        <import resource="gone.xml"/> #! cannot import `gone.xml`
        <bean id="own" class="shop.Own"/> #! (shop.Own) has no counterpart; implement the Rust trait `Tasklet`
        <bean id="in" class="S.FlatFileItemReader"
          p:resource="#{new java.io.File('x')}" #! is not supported
          p:encoding="${unset.name}" #! the placeholder `${unset.name}` has no value
          p:colour="red"> #! `colour` of bean `in`
          <property name="lineMapper"><bean class="S.PassThroughLineMapper"/></property>
          <property name="comments"><util:constant static-field="shop.Formats.COMMENT"/></property> #! has no counterpart
        </bean>
        <bean id="out" class="S.ListItemWriter"/>"##,
    );
}

#[test]
fn cycles_are_problems() {
    assert_xml_refused(
        r#"<b:job id="job"><b:step id="a" next="b"><b:tasklet ref="hen"/></b:step>
          <b:step id="b"><b:tasklet><b:chunk reader="in" writer="all"/></b:tasklet></b:step></b:job>
        <import resource="job.xml"/> #! the imports form a cycle
        <bean id="hen" parent="egg"/>
        <bean id="egg" parent="hen"/> #! leads back here
        <bean id="all" class="S.CompositeItemWriter" p:delegates-ref="all"/> #! leads back to itself
        <bean id="in" class="S.ListItemReader" c:_0="a"/>"#,
    );
}

#[test]
fn malformed_xml_gets_its_line_and_no_entity_is_fetched() {
    let said = |text: String| {
        let folder = Folder::with_job("private").and("job.xml", text);
        let problems = folder.read_xml(&Components::new()).err().unwrap();
        assert!(!problems.to_string().contains("private"));
        problems
    };
    assert_problems(&said(beans("\n\n<bean></bin>")), &[(3, "not valid XML")]);
    let outer = r#"<!DOCTYPE beans [<!ENTITY x SYSTEM "job.toml">]>"#;
    assert_problems(
        &said(format!("{outer}\n{}", beans("<bean id='&x;'/>"))),
        &[(2, "not valid XML")],
    );
    let doubling =
        (1..40).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect::<String>();
    let bomb = format!("<!DOCTYPE beans [<!ENTITY e0 'x'>{doubling}]>{}", beans("&e39;"));
    assert_problems(&said(bomb), &[(1, "not valid XML")]);
    let deep = "<list>".repeat(50_000) + &"</list>".repeat(50_000);
    assert_problems(&said(beans(&deep)), &[(1, "nested more than 128 deep")]);
}

#[test]
fn properties_come_in_their_configurers_order_and_from_named_tables() {
    let folder = xml(&format!(
        r##"{COPY}{OUT}<context:property-placeholder location="late.properties" order="2"/>
        <context:property-placeholder location="classpath:early.properties" order="1"/>
        <util:properties id="words" location="late.properties"/>
        <bean id="in" class="S.ListItemReader"><constructor-arg><list>
          <value>${{word}}</value><value>${{other:none}}</value><value>#{{words['word']}}</value>
        </list></constructor-arg></bean>"##
    ));
    let folder = folder.and("late.properties", "word=late").and("early.properties", "word: early");
    assert_eq!(folder.output_of("", &Components::new()), "early\nnone\nlate\n");
}

#[test]
fn a_conversion_with_work_left_says_so_and_refuses_to_run() {
    let folder = xml(&format!(
        r#"{COPY}<import resource="gone.xml"/><bean id="in" class="shop.Orders" p:limit="${{unset.limit}}"/>
        <bean id="out" class="S.ListItemWriter"/>"#
    ));
    let converted = convert_xml(&folder.path("job.xml"), &folder.load_options());
    let converted = converted.unwrap();
    assert_eq!((converted.left, converted.is_complete), (3, false), "{}", converted.report);
    for part in ["gone.xml", "unset.limit", "shop.Orders", "`Reader`"] {
        assert!(converted.report.contains(part), "{}", converted.report);
    }
    let problems = Folder::with_job(&converted.files[0].1).try_load().err().unwrap();
    assert_eq!(problems.to_string().matches("this is left to port").count(), 3, "{problems}");
}

#[test]
fn a_property_file_goes_over_its_defaults() {
    let folder = xml(&format!(
        r#"{COPY}{OUT}<context:property-placeholder location="own.properties" properties-ref="usual"/>
        <util:properties id="usual"><prop key="word">usual</prop></util:properties>
        <bean id="in" class="S.ListItemReader" c:_0="${{word}}" depends-on="usual"/>"#
    ));
    assert_eq!(folder.and("own.properties", "word=own").output_of("", &Components::new()), "own\n");
}

#[test]
fn every_folder_of_the_classpath_gives_its_files() {
    let folder = xml(&format!(
        r#"{COPY}{OUT}<bean id="in" class="S.MultiResourceItemReader" p:resources="classpath*:data/*.txt">
        <property name="delegate"><bean class="S.FlatFileItemReader" p:encoding="UTF-16">
          <property name="lineMapper"><bean class="S.PassThroughLineMapper"/></property>
        </bean></property></bean>"#
    ));
    let folder = folder.and("data/2.txt", b"\0b\0\n").and("lib/data/1.txt", b"\xff\xfea\0\n\0");
    let options = folder.xml_options().classpath(folder.path("lib"));
    let file =
        JobFile::load_xml(&folder.path("job.xml"), None, &folder.load_options().xml(options));
    let job = file.unwrap_or_else(|problems| panic!("{problems}")).job();
    Launcher::new(MemoryRepository::new()).run(&job, Default::default()).unwrap();
    assert_eq!(folder.read("out.txt"), "a\nb\n");
}

#[test]
fn what_acts_beside_the_job_is_mapped_or_refused() {
    let list = r#"<bean id="in" class="S.ListItemReader" c:_0="a"/>"#;
    let mapper = r#"<bean class="S.SimpleJvmExitCodeMapper"><property name="mapping"><map><entry key="SKIPS" value="7"/></map></property></bean>"#;
    let file = xml(&format!("{COPY}{OUT}{list}{mapper}")).read_xml(&Components::new());
    assert_eq!(file.ok().unwrap().exit_status("SKIPS"), Some(7));
    assert_xml_refused(&format!(
        r#"{COPY}{OUT}{list}
        <bean class="org.acme.Init" init-method="truncate"/> #! runs whenever Spring starts
        <bean class="org.acme.OwnExitCodeMapper"/> #! has no counterpart
        <beans profile="eu&amp;test"/> #! only be a list of names"#
    ));
}

#[test]
fn a_ports_settings_are_converted_without_their_secrets() {
    let folder = xml(&format!(
        r#"{COPY}{OUT}<bean id="in" class="shop.Fetch" p:password="hunter1" p:from="sftp://u:hunter2@host" p:tokenizer="plain" p:service-ref="hen"/>
        <bean id="hen" class="shop.Hen" p:egg-ref="egg"><property name="settings"><props><prop key="mail.pass">hunter3</prop></props></property></bean>
        <bean id="egg" class="org.acme.JmsConnectionFactory" p:hen-ref="hen" c:_0="tcp://host" c:_1="user" c:_2="hunter4"/>"#
    ));
    let converted = convert_xml(&folder.path("job.xml"), &folder.load_options()).unwrap();
    let (text, report) = (&converted.files[0].1, &converted.report);
    assert!(!format!("{text}{report}").contains("hunter") && text.contains("plain"), "{text}");
    assert!(converted.left == 1 && report.contains("`MAIL_PASS_2`"), "{report}");
}

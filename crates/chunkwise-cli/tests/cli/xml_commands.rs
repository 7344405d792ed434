//! Our own commands, given Spring XML.

use serde_json::json;

use crate::world::{Ended, KILLED, Kind, World};

/// Notes `${word}` in the file `runs`, and fails while there is a file `fail`.
pub const NOTE: &str = r#"
<context:property-placeholder/>
<bean id="note" class="org.springframework.batch.core.step.tasklet.SystemCommandTasklet">
  <property name="command"><list>
    <value>sh</value><value>-c</value><value>echo $0 >> runs; test ! -e fail</value><value>${word:ran}</value>
  </list></property>
  <property name="timeout" value="60000"/>
</bean>
<bean id="counter" class="org.springframework.batch.core.launch.support.RunIdIncrementer"/>"#;

pub fn beans(content: &str) -> String {
    format!(
        r#"<beans xmlns="http://www.springframework.org/schema/beans"
  xmlns:batch="http://www.springframework.org/schema/batch"
  xmlns:context="http://www.springframework.org/schema/context">{content}
</beans>"#
    )
}

/// A job of one step, which runs the bean `tasklet`.
pub fn job(name: &str, attributes: &str, tasklet: &str) -> String {
    format!(
        r#"
<batch:job id="{name}" {attributes}>
  <batch:step id="{name}-step"><batch:tasklet ref="{tasklet}"/></batch:step>
</batch:job>"#
    )
}

/// `jobs.xml` has the jobs `daily`, with an incrementer, and `weekly`. The target is the repository.
pub fn two_jobs() -> World {
    let world = World::new(Kind::Sqlite).with_repository_in_target();
    let jobs = job("daily", r#"incrementer="counter""#, "note") + &job("weekly", "", "note");
    world.write("jobs.xml", beans(&format!("{NOTE}{jobs}")));
    world
}

/// As Spring would read them: name, class, value and flag.
pub fn stored(world: &World, execution: i64) -> Vec<String> {
    let rows = world.sql(&format!(
        "SELECT PARAMETER_NAME, PARAMETER_TYPE, PARAMETER_VALUE, IDENTIFYING \
         FROM BATCH_JOB_EXECUTION_PARAMS WHERE JOB_EXECUTION_ID = {execution} ORDER BY 1"
    ));
    rows.lines().map(str::to_owned).collect()
}

#[test]
fn run_needs_the_jobs_name_only_among_several() {
    let world = two_jobs();
    world.run("run jobs.xml").expect(2).says(&["daily", "weekly"]);
    world.run("run jobs.xml monthly").expect(2).says(&["daily"]);
    assert_eq!(world.run("run jobs.xml weekly --json").expect(0).json()["job"], "weekly");
    world.run("run jobs.xml weekly").expect(4);
    world.write("one.xml", beans(&format!("{NOTE}{}", job("only", "", "note"))));
    world.run("run one.xml day=1").expect(0);
    world.run("state jobs.xml daily").expect(0);
    assert_eq!(world.read("runs"), "ran\nran\n");
}

#[test]
fn check_lists_the_problems_of_every_job_once() {
    let world = two_jobs();
    let sound = world.run("check jobs.xml --json").expect(0).json();
    assert_eq!([&sound["jobs"][0]["job"], &sound["jobs"][1]["job"]], ["daily", "weekly"]);

    let own = r#"
<bean id="audit" class="com.example.Audit"/>
<bean id="mail" class="com.example.Mail"/>"#;
    let jobs = [("a", "audit"), ("b", "audit"), ("c", "note"), ("d", "mail")];
    let jobs = jobs.map(|(name, tasklet)| job(name, "", tasklet)).concat();
    world.write("jobs.xml", beans(&format!("{NOTE}{own}{jobs}")));
    let checked =
        world.run("check jobs.xml").expect(2).says(&["com.example.Audit", "com.example.Mail"]);
    assert!(checked.stdout.contains("job `c` has no problems"), "{checked:?}");
    let listed = world.run("check jobs.xml --json").expect(2).json();
    assert_eq!(listed["errors"].as_array().unwrap().len(), 2, "{listed}");
    assert_eq!(listed["jobs"][1]["errors"], json!([listed["errors"][0]]));
    world.run("check jobs.xml c").expect(0);
}

#[test]
fn types_and_flags_survive_a_restart_and_a_takeover() {
    let world = two_jobs();
    world.write("fail", "");
    let given = r#"n=7,java.lang.Long ids=1,2,3 rate=1e7,java.lang.Double,false odd={"value":"1,java.lang.Long"}"#;
    world.run(&format!("run jobs.xml daily --next {given}")).expect(1);
    let mut expected = vec![
        "ids|java.lang.String|1,2,3|Y",
        "n|java.lang.Long|7|Y",
        "odd|java.lang.String|1,java.lang.Long|Y",
        "rate|java.lang.Double|1.0E7|N",
        "run.id|java.lang.Long|1|Y",
    ];
    assert_eq!(stored(&world, 1), expected);
    world.run_to("launched:1", "restart 1").expect(KILLED);
    assert_eq!(stored(&world, 2), expected);
    world.run("recover 2").expect(0);
    world.run("restart 2 n=8").expect(2).says(&["identifies the instance"]);

    std::fs::remove_file(world.path("fail")).unwrap();
    let ended = world.run("restart 2 rate=0.5,java.lang.Double --json").expect(0).json();
    assert_eq!(ended["instance"], 1);
    expected[3] = "rate|java.lang.Double|0.5|N";
    assert_eq!(stored(&world, 3), expected);
    world.run("run jobs.xml weekly n=x,java.lang.Long").expect(2).says(&["parameter `n`"]);
    world.run("run jobs.xml weekly n=1 n=2").expect(2).says(&["given twice"]);
}

#[test]
fn a_restart_in_another_folder_must_be_meant() {
    let world = two_jobs();
    world.write("fail", "");
    world.run("run jobs.xml daily").expect(1);
    std::fs::create_dir(world.path("other")).unwrap();
    let elsewhere = |words| Ended::of(world.command(words).current_dir(world.path("other")));
    elsewhere("restart 1").expect(2).says(&["relative paths", "--file"]);
    elsewhere("show 1").expect(0);
    assert!(!world.path("other/runs").exists());
    elsewhere("restart 1 --file ../jobs.xml").expect(0);
    assert_eq!(world.read("other/runs"), "ran\n");
}

#[test]
fn the_class_path_and_properties_come_from_options_and_no_value_is_echoed() {
    let mut world = World::new(Kind::Sqlite);
    std::fs::create_dir(world.path("lib")).unwrap();
    world.write("lib/note.xml", beans(&NOTE.replace("${word:ran}", "${first}-${second}")));
    let import = r#"<import resource="classpath:note.xml"/>"#;
    world.write("job.xml", beans(&format!("{import}{}", job("daily", "", "note"))));
    world.run("check job.xml").expect(2).says(&["note.xml"]);

    world.write("fail", "");
    let failed =
        world.run("-D first=hunter2 run job.xml --classpath none:lib -Dsecond=sesame").expect(1);
    let failed = failed.says(&["first=***", "-Dsecond=***"]);
    assert_eq!(world.read("runs"), "hunter2-sesame\n");
    let misused = world.run("run job.xml -D first=hunter2 -Dsecond=sesame --nxet").expect(2);
    world.env.push(("CHUNKWISE_CLASSPATH", "none:lib".to_owned()));
    let checked = world.run("check job.xml -D first=hunter2 -Dsecond=sesame").expect(0);
    let said = format!("{:?}", [failed, misused, checked, world.run("show 1").expect(0)]);
    assert!(!said.contains("hunter2") && !said.contains("sesame"), "{said}");
}

#[test]
fn the_jobs_table_prefix_holds_unless_another_is_given() {
    let world = two_jobs();
    world.edit(
        "jobs.xml",
        "<batch:job ",
        r#"<bean id="dataSource" class="org.sqlite.SQLiteDataSource"><property name="url" value="jdbc:sqlite:unused.db"/></bean>
        <batch:job-repository id="jobRepository" table-prefix="OLD_"/><batch:job "#,
    );
    world.run("run jobs.xml daily").expect(0);
    world.run("run jobs.xml weekly --table-prefix NEW_").expect(0);
    assert_eq!(world.sql("SELECT JOB_NAME FROM OLD_JOB_INSTANCE"), "daily");
    assert_eq!(world.sql("SELECT JOB_NAME FROM NEW_JOB_INSTANCE"), "weekly");
    assert_eq!(world.run("show 1 --file jobs.xml --json").expect(0).json()["job"], "daily");
}

#[test]
fn convert_overwrites_nothing_and_succeeds_with_work_left() {
    let world = two_jobs();
    let done = world.run("convert jobs.xml --json").expect(0).json();
    assert_eq!(done["complete"], true, "{done}");
    let daily = done["files"][0].as_str().unwrap();
    world.run(&format!("spring {daily} daily -next n=1,java.lang.Long")).expect(0);
    world.run("run jobs.xml daily n=1,java.lang.Long run.id=1,java.lang.Long").expect(4);

    world.write(daily, "# mine");
    let again = world.run("convert jobs.xml").expect(0);
    assert!(again.stdout.contains("PORTING.md is up to date"), "{again:?}");
    assert_eq!(world.read(daily), "# mine");
    assert!(world.read(&format!("{daily}.2")).contains("daily-step"));

    let own = r#"<bean id="audit" class="com.example.Audit"/>"#;
    world.write("own.xml", beans(&format!("{own}{}", job("own", "", "audit"))));
    let left = world.run("convert own.xml").expect(0);
    assert!(left.stdout.contains("not ready to run"), "{left:?}");
    assert!(world.read("PORTING-2.md").contains("com.example.Audit"));
    let left = world.run("convert own.xml --out new/folder --json").expect(0).json();
    assert_eq!(left["report"], "new/folder/PORTING.md");
    world.run(&format!("run {}", left["files"][0].as_str().unwrap())).expect(2);

    world.write("torn.xml", &beans("")[..100]);
    world.run("convert torn.xml --out none").expect(2).says(&["torn.xml"]);
    assert!(!world.path("none").exists());
}

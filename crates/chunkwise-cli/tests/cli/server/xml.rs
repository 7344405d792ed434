//! Spring XML in the folder that is served.

use serde_json::{Value, json};

use super::Serving;
use super::browser::{Browser, ENTER};
use crate::world::{KILLED, Kind, World, eventually};
use crate::xml_commands::{NOTE, beans, job, stored};

fn folder() -> World {
    let world = World::new(Kind::Sqlite).with_repository_in_target();
    std::fs::create_dir(world.path("jobs")).unwrap();
    world.write("jobs/daily.xml", beans(&format!("{NOTE}{}", job("daily", "", "note"))));
    world
}

fn served(server: &Serving) -> Value {
    server.items("/api/jobs").iter().map(|job| json!([job["name"], job["served"]])).collect()
}

#[test]
fn each_job_is_served_with_its_own_beans_and_follows_the_files_that_it_imports() {
    let world = folder();
    let properties = r#"<context:property-placeholder location="classpath:words.cfg"/>"#;
    world.write("jobs/words.cfg", "word=first");
    world.write(
        "jobs/beans.xml",
        beans(&NOTE.replace("<context:property-placeholder/>", properties)),
    );
    world.write("jobs/inner.xml", beans(&(job("weekly", "", "note") + &job("yearly", "", "note"))));
    world.write(
        "jobs/outer.xml",
        beans(r#"<import resource="beans.xml"/><import resource="inner.xml"/>"#),
    );
    world.write("jobs/own.xml", beans(&job("own", "", "missing")));
    world.write("jobs/orders.xml", format!("<orders>{}</orders>", "<order/>".repeat(2 << 20)));
    let server = Serving::start(&world, "");
    let all = json!([["daily", true], ["own", false], ["weekly", true], ["yearly", true]]);
    assert_eq!(served(&server), all);
    server.post("/api/jobs/own/executions", "").refuses(422, "");
    server.get("/jobs/own").has(&["missing", "own.xml"]);

    let run = |job, n: u8| {
        server.await_status(server.launch(job, json!({ "parameters": { "n": n } })), "COMPLETED")
    };
    run("daily", 1);
    run("weekly", 1);
    world.write("jobs/words.cfg", "word=second");
    run("weekly", 2);
    world.edit("jobs/beans.xml", "echo $0", "echo the $0");
    run("yearly", 1);
    assert_eq!(world.read("runs"), "ran\nfirst\nsecond\nthe second\n");

    world.edit("jobs/daily.xml", "</beans>", "");
    eventually(|| served(&server)[0] == json!(["daily", false]));
}

#[test]
fn types_and_flags_survive_a_kill_of_the_server_and_a_restart() {
    let world = folder();
    world.write("fail", "");
    let mut command = world.command("serve jobs --listen 127.0.0.1:0");
    let server = Serving::of(command.env("CHUNKWISE_KILL_AT", "claimed:1"));
    let limit = json!({ "value": 5, "type": "java.lang.Long", "identifying": false });
    let body = json!({ "parameters": { "day": "2024-01-31,java.time.LocalDate", "limit": limit } });
    // The kill may come before the answer.
    let client = server.with("content-type", "application/json");
    let _ = client.try_send("POST", "/api/jobs/daily/next", &body.to_string());
    server.await_death().expect(KILLED);

    let server = Serving::start(&world, "");
    server.await_status(1, "FAILED");
    eventually(|| server.get("/api/executions/2").text.contains(r#""status":"FAILED""#));
    let mut expected = [
        "day|java.time.LocalDate|2024-01-31|Y",
        "limit|java.lang.Long|5|N",
        "run.id|java.lang.Long|1|Y",
    ];
    assert_eq!(stored(&world, 2), expected);
    std::fs::remove_file(world.path("fail")).unwrap();
    let further = json!({ "parameters": { "limit": "9,java.lang.Long" } });
    eventually(|| server.post("/api/executions/2/restart", &further).status == 202);
    server.await_status(1, "COMPLETED");
    expected[1] = "limit|java.lang.Long|9|N";
    assert_eq!(stored(&world, 3), expected);
}

#[test]
fn a_callers_resource_is_confined_like_any_path() {
    let world = folder();
    let copy = r##"
<context:property-placeholder location="classpath:words.cfg"/>
<bean id="in" class="org.springframework.batch.item.file.FlatFileItemReader" scope="step">
  <property name="resource" value="#{jobParameters['in']}"/>
  <property name="lineMapper"><bean class="org.springframework.batch.item.file.mapping.PassThroughLineMapper"/></property>
</bean>
<bean id="out" class="org.springframework.batch.item.file.FlatFileItemWriter" scope="step">
  <property name="resource" value="file:#{jobParameters['out']}"/>
  <property name="lineAggregator"><bean class="org.springframework.batch.item.file.transform.PassThroughLineAggregator"/></property>
</bean>
<batch:job id="copy"><batch:step id="lines"><batch:tasklet>
  <batch:chunk reader="in" writer="out" commit-interval="10"/>
</batch:tasklet></batch:step></batch:job>"##;
    world.write("jobs/copy.xml", beans(copy));
    world.write("jobs/words.cfg", "password=hunter2");
    world.write("jobs/beans.xml", beans(""));
    world.write("jobs/orders.xml", "<orders/>\n");
    world.write("private.txt", "private\n");
    let server = Serving::start(&world, "");
    let body = |from: &str, to: &str| json!({ "parameters": { "in": from, "out": to } });
    let refuses = |from: &str, to: &str, why| {
        server.post("/api/jobs/copy/executions", body(from, to)).refuses(422, why);
    };
    let private = world.path("private.txt").display().to_string();
    for outside in [
        "private.txt",
        &format!("file:{private}"),
        &format!("file://{private}"),
        "file:jobs/../private.txt",
        "classpath:../private.txt",
        "classpath:private.txt",
        "private.txt,java.lang.String",
    ] {
        refuses(outside, "jobs/out.txt", "leads out of the allowed folders");
    }
    for definition in ["jobs/daily.xml", "classpath:beans.xml", "file:jobs/words.cfg"] {
        refuses(definition, "jobs/out.txt", "a job file");
    }
    refuses("jobs/orders.xml", &private, "leads out of the allowed folders");
    refuses("jobs/orders.xml", "jobs/new.xml", "a job file");
    for (n, inside) in ["file:jobs/orders.xml", "classpath:orders.xml"].into_iter().enumerate() {
        let out = format!("jobs/{n}.txt");
        server.await_status(server.launch("copy", body(inside, &out)), "COMPLETED");
        assert_eq!(world.read(&out), "<orders/>\n");
    }
}

#[test]
fn the_console_takes_parameters_one_a_line() {
    let world = folder();
    let Some(browser) = Browser::start(&world) else { return };
    let server = Serving::start(&world, "");
    browser.open(&format!("{}/jobs/daily", server.url));
    browser.tab_to("[name=lines]").press(&format!("n=5,java.lang.Long,false{ENTER}name"));
    browser.tab_to("#launch").press(ENTER);
    browser.sees("output", &["is not name=value"]);
    browser.inspect("spring-job");
    browser.tab_to("[name=lines]").press("=a=b");
    browser.tab_to("#launch").press(ENTER);
    browser.sees("#status", &["COMPLETED"]);
    assert_eq!(stored(&world, 1), ["n|java.lang.Long|5|N", "name|java.lang.String|a=b|Y"]);
}

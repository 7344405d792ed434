//! `chunkwise spring`, as the scripts call it that were written for CommandLineJobRunner.

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;

use crate::world::{Ended, KILLED, World};
use crate::xml_commands::{stored, two_jobs};

fn statuses(world: &World) -> String {
    let all = "SELECT JOB_INSTANCE_ID, STATUS FROM BATCH_JOB_EXECUTION ORDER BY JOB_EXECUTION_ID";
    world.sql(all).replace('\n', " ")
}

#[test]
fn each_notation_gives_springs_types_and_flags() {
    let mut world = two_jobs();
    world.env.push(("TZ", "EST5".to_owned()));
    let words = [
        "a=plain b=5,java.lang.Long c=2024-01-31,java.time.LocalDate,FALSE d=x,java.lang.String,TRUE",
        r#"e={"value":"1,2","identifying":false} f(long)=7 -g(double)=2 +h(string)=3,4"#,
        "i(date)=2024/01/31 -Day=Monday j= a=last k=5,java.lang.Integer run.id=today",
    ];
    world.run(&format!("spring -Dword=given jobs.xml daily {} --json", words.join(" "))).expect(0);
    let expected = [
        "Day|java.lang.String|Monday|N",
        "a|java.lang.String|last|Y",
        "b|java.lang.Long|5|Y",
        "c|java.time.LocalDate|2024-01-31|N",
        "d|java.lang.String|x|Y",
        "e|java.lang.String|1,2|N",
        "f|java.lang.Long|7|Y",
        "g|java.lang.Double|2.0|N",
        "h|java.lang.String|3,4|Y",
        "i|java.util.Date|2024-01-31T05:00:00Z|Y",
        "j|java.lang.String||Y",
        "k|java.lang.Integer|5|Y",
        "run.id|java.lang.String|today|Y",
    ];
    assert_eq!(stored(&world, 1), expected);
    assert_eq!(world.read("runs"), "given\n");
}

#[test]
fn every_refusal_and_mistake_gives_1() {
    let world = two_jobs();
    world.run("spring classpath:/jobs.xml weekly n=1 stray").expect(0).says(&["passed over"]);
    for (words, cause) in [
        ("file:jobs.xml weekly n=1", "already complete"),
        ("jobs.xml", "at least two arguments"),
        ("jobs.xml monthly", "monthly"),
        ("com.example.Config daily", "not a Java class"),
        ("jobs.xml daily stray", "not NAME=VALUE"),
        ("jobs.xml daily n=5,long", "parameter `n`"),
        ("jobs.xml daily n=five,java.lang.Long", "parameter `n`"),
        ("jobs.xml daily n=3000000000,java.lang.Integer", "parameter `n`"),
        ("jobs.xml daily n(date)=2024-01-31", "yyyy/MM/dd"),
        ("jobs.xml daily --nxet", "--nxet"),
        ("jobs.xml weekly -next", "no incrementer"),
        ("jobs.xml weekly -restart", "no failed or stopped execution"),
        ("jobs.xml weekly -stop", "no running execution"),
        ("jobs.xml 1 -abandon", "no stopped or failed execution"),
    ] {
        world.run(&format!("spring {words}")).expect(1).says(&[cause]);
    }
    assert_eq!(statuses(&world), "1|COMPLETED");
}

#[test]
fn the_status_goes_by_the_exit_code_alone() {
    let world = two_jobs();
    world.edit(
        "jobs.xml",
        "</batch:step>",
        r#"<batch:end on="*" exit-code="${code}"/></batch:step>"#,
    );
    for (code, status) in [("COMPLETED", 0), ("COMPLETED_LATE", 1), ("NO_SUCH_JOB", 2)] {
        world.run(&format!("spring jobs.xml daily -next -D code={code}")).expect(status);
    }
    assert_eq!(statuses(&world), "1|COMPLETED 2|COMPLETED 3|COMPLETED");
}

#[test]
fn standard_input_adds_arguments_unless_it_stays_silent() {
    let world = two_jobs();
    let mut child = world.command("spring jobs.xml").stdin(Stdio::piped()).spawn().unwrap();
    let lines = b"# tonight\ndaily\n\n-next\r\nname = Ada Lovelace\n";
    child.stdin.take().unwrap().write_all(lines).unwrap();
    Ended::from(child.wait_with_output().unwrap()).expect(0);
    assert_eq!(
        stored(&world, 1),
        ["name|java.lang.String|Ada Lovelace|Y", "run.id|java.lang.Long|1|Y"]
    );

    let mut child = world.command("spring jobs.xml weekly").stdin(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    Ended::from(child.wait_with_output().unwrap()).expect(0);

    world.write("data", "n=1\n".repeat(300_000));
    let data = std::fs::File::open(world.path("data")).unwrap();
    Ended::of(world.command("spring jobs.xml daily").stdin(data)).expect(1).says(&["more than"]);
}

#[test]
fn next_goes_on_from_the_newest_instance_but_resumes_one_that_was_cut_short() {
    let world = two_jobs();
    world.run("spring -next jobs.xml daily day=1 limit=5,java.lang.Long,false").expect(0);
    world.write("fail", "");
    world.run("spring jobs.xml daily -next day=2").expect(1);
    std::fs::remove_file(world.path("fail")).unwrap();
    let command = "spring jobs.xml -next daily";
    world.run_to("launched:1", command).expect(KILLED).says(&["execution 2 stays FAILED"]);
    world.pause_at("launched:1", command).signal(Signal::TERM).resume().expect(1);
    world.run(command).expect(0);
    assert_eq!(statuses(&world), "1|COMPLETED 2|FAILED 3|FAILED 3|STOPPED 3|COMPLETED");
    let expected =
        ["day|java.lang.String|2|Y", "limit|java.lang.Long|5|N", "run.id|java.lang.Long|3|Y"];
    assert_eq!(stored(&world, 5), expected);
}

#[test]
fn restart_takes_the_newest_failure_with_its_own_parameters() {
    let world = two_jobs();
    world.write("fail", "");
    world.run("spring jobs.xml weekly week=1 -note=kept").expect(1);
    world.run_to("launched:1", "spring jobs.xml weekly week=2").expect(KILLED);
    std::fs::remove_file(world.path("fail")).unwrap();
    world.run("spring jobs.xml weekly -restart week=3").expect(0);
    world.run("spring jobs.xml weekly -restart").expect(1).says(&["already complete"]);
    world.run("spring jobs.xml 1 -restart").expect(0);
    assert_eq!(statuses(&world), "1|FAILED 2|FAILED 2|COMPLETED 1|COMPLETED");
    assert_eq!(stored(&world, 4), stored(&world, 1));
}

#[test]
fn stop_and_abandon_take_every_execution_of_the_job() {
    let world = two_jobs();
    let running =
        [1, 2].map(|n| world.pause_at("launched:1", &format!("spring jobs.xml weekly n={n}")));
    world.run("spring jobs.xml daily -stop").expect(1);
    world.run("spring jobs.xml 2 -stop").expect(0);
    assert_eq!(statuses(&world), "1|STARTED 2|STOPPING");
    world.run("spring jobs.xml weekly -stop").expect(0);
    for run in running {
        run.resume().expect(1);
    }
    assert_eq!(statuses(&world), "1|STOPPED 2|STOPPED");
    world.run("spring jobs.xml weekly -abandon").expect(0);
    assert_eq!(statuses(&world), "1|ABANDONED 2|ABANDONED");
    world.run("spring jobs.xml weekly -abandon").expect(1);
    world.run("spring jobs.xml weekly n=1").expect(1).says(&["ABANDONED"]);
}

#[test]
fn a_job_that_was_rewritten_by_hand_keeps_its_script() {
    let world = two_jobs();
    let job = r#"
name = "daily"
parameters = { day = { type = "date" }, key = { type = "text", secret = true } }
exit-codes = { ALREADY_COMPLETE = 0 }
step = [{ name = "note", tasklet = { type = "command", argv = ["test", "!", "-e", "fail"] } }]"#;
    world.write("daily.toml", job);
    world.write("fail", "");
    let command = "spring daily.toml daily day=2024-01-31,java.time.LocalDate -key(string)=hunter2";
    let failed = world.run(command).expect(1);
    assert!(!failed.stderr.contains("hunter2"), "{failed:?}");
    std::fs::remove_file(world.path("fail")).unwrap();
    world.run("spring daily.toml daily -restart key=hunter2").expect(0);
    world.run(command).expect(0).says(&["already complete"]);
    assert_eq!(stored(&world, 2), ["day|java.time.LocalDate|2024-01-31|Y"]);
}

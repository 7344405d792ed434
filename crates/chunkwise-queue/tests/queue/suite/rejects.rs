use chunkwise_core::{JobExecution, JobParameters, Phase, RejectExport, Replay, Step, class};

use super::{Message, Rig, new_instance, skipping, succeeded};

fn export(rig: &Rig, execution: &JobExecution) -> String {
    let mut text = Vec::new();
    let mut export = RejectExport::new(&mut text);
    rig.rejects(execution).iter().for_each(|reject| export.add(reject).unwrap());
    export.finish().unwrap();
    String::from_utf8_lossy(&text).into()
}

fn replay(rig: &Rig, step: Step, of: &JobExecution, mended: &str) -> Option<JobExecution> {
    let path = rig.folder.path().join("mended.jsonl");
    std::fs::write(&path, mended).unwrap();
    let replay = Replay::new(&of.instance, "load", path);
    rig.launcher.replay(&rig.job(step), replay, JobParameters::new()).unwrap().map(succeeded)
}

pub fn bad_messages_are_rejects_and_dead_letters(rig: &Rig) {
    let long = format!(r#"{{"n":7,"note":"{}"}}"#, "x".repeat(2000));
    let deep = format!(r#"{{"n":8,"other":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let bad = [
        ("not json", class::PARSE),
        ("", class::PARSE),
        ("[1]", class::PARSE),
        ("{\"n\":5,\"note\":\"two\nlines\"}", class::PARSE),
        (r#"{"n":"six"}"#, class::CONVERSION),
        (r#"{"note":"no key"}"#, class::MISSING),
        (r#"{"n":null}"#, class::MISSING),
        (&long, class::VALIDATION),
        (&deep, class::PARSE),
    ];
    rig.publish_numbers([1]);
    rig.publish(bad.map(|(body, _)| body));
    rig.publish_numbers([2]);
    let dead = rig.fixture.queue();
    let reader = rig.reader().dedup_by(["n"]).max_record_bytes(1500).dead_letter(&dead);
    let execution = rig.run(skipping(rig.load(reader)));

    rig.assert_taken([1, 2]);
    let (rejects, letters) = (rig.rejects(&execution), rig.fixture.drain(&dead));
    assert_eq!((rejects.len(), letters.len()), (bad.len(), bad.len()));
    for ((reject, letter), (body, class)) in rejects.iter().zip(&letters).zip(bad) {
        assert_eq!((reject.phase, reject.class.as_str()), (Phase::Read, class), "{body}");
        assert_eq!(
            (&*letter.body, letter.header("chunkwise_error_class")),
            (body.as_bytes(), Some(class))
        );
    }
    assert_eq!(export(rig, &execution).lines().count(), bad.len());
    rig.assert_nothing_left();
}

pub fn a_bad_message_fails_a_step_that_skips_nothing_and_stays(rig: &Rig) {
    rig.publish([r#"{"n":1}"#, r#"{"n":"two"}"#, r#"{"n":3}"#]);
    let instance = new_instance();
    let failed = rig.launcher.run(&rig.job(rig.load(rig.reader())), instance.clone()).unwrap();
    let error = failed.failures().next().unwrap().to_string();
    assert!(error.contains(&format!("{}:2: column `n`", rig.queue)), "{error}");

    let mended =
        succeeded(rig.launcher.run(&rig.job(skipping(rig.load(rig.reader()))), instance).unwrap());
    rig.assert_taken([1, 3]);
    assert_eq!(export(rig, &mended), "{\"n\":\"two\"}\n");
}

pub fn a_refused_message_costs_no_other_its_write(rig: &Rig) {
    rig.publish_numbers((0..25).map(|n| if n % 10 == 4 { -n } else { n }));
    let dead = rig.fixture.queue();
    let execution =
        rig.run(skipping(rig.load(rig.reader().transactional(true).dead_letter(&dead))));
    rig.assert_taken((0..25).filter(|n| n % 10 != 4));
    assert_eq!(execution.steps[0].counters.write_skips, 3);
    let letters: Vec<_> = rig.fixture.drain(&dead).into_iter().map(|letter| letter.body).collect();
    assert_eq!(letters, [&br#"{"n":-4}"#[..], br#"{"n":-14}"#, br#"{"n":-24}"#]);
    rig.assert_nothing_left();
}

pub fn a_replay_writes_mended_messages_once(rig: &Rig) {
    let bodies = [
        r#"{"n":1}"#,
        "{\n  \"n\": 2,\n  \"note\": [\"mend\"]\n}",
        // Its key is that of the reject before it.
        r#"{"n":2}"#,
        r#"{"n":"three"}"#,
        r#"{"n":"one"}"#,
        "broken\nlines",
    ];
    let messages: Vec<_> =
        bodies.iter().zip('a'..).map(|(body, id)| Message::of(body).with_id(id)).collect();
    rig.fixture.publish(&rig.queue, &messages);
    // A reject with no key is known by its id.
    rig.fixture.publish(&rig.queue, &messages[3..]);
    let step = || skipping(rig.load(rig.reader().dedup_by(["n"]).id_column("id")));
    let execution = rig.run(step());
    assert_eq!(execution.steps[0].counters.filtered, 4);
    let exported = export(rig, &execution);
    let expected = r#"{"$message-id":"b","n": 2,"note": ["mend"]}
{"$message-id":"d","n":"three"}
{"$message-id":"e","n":"one"}
{"$message-id":"f","$unreadable":"broken\nlines"}
"#;
    assert_eq!(exported, expected);

    rig.publish_numbers([9]);
    let mended =
        exported.replace(r#"["mend"]"#, "null").replace(r#""three""#, "3").replace(r#""one""#, "1");
    let counters = replay(rig, step(), &execution, &mended).unwrap().steps[0].counters;
    assert_eq!((counters.written, counters.filtered, counters.read_skips), (2, 1, 1));
    replay(
        rig,
        step(),
        &execution,
        &mended.replace(r#""$unreadable":"broken\nlines""#, r#""n":4"#),
    );
    assert_eq!(rig.taken("n, id"), ["1|a", "2|b", "3|d", "4|f"]);

    rig.publish_numbers([3]);
    rig.run(step());
    rig.assert_taken([1, 2, 3, 4, 9]);
}

pub fn a_mask_hides_columns_in_rejects(rig: &Rig) {
    rig.publish([r#"{"n":-1,"note":"4111"}"#, r#"{"n":2,"note":"4111""#, "4111\n4111"]);
    let execution = rig.run(skipping(rig.load(rig.reader())).mask(["note"]));
    assert_eq!(
        export(rig, &execution),
        "{\"n\":-1,\"note\":\"***\"}\n\"***\"\n{\"$unreadable\":\"***\"}\n"
    );
    assert!(rig.rejects(&execution).iter().all(|reject| !reject.message.contains("4111")));
}

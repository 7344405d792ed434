use chunkwise_core::{Decimal, Step, adapter, class};
use chunkwise_queue::QueueWriter;
use chunkwise_row::WriteTyped;
use serde::{Deserialize, Serialize};

use super::{Rig, skipping};

#[derive(Clone, Serialize, Deserialize)]
pub struct Payment {
    pub number: Option<i64>,
    pub amount: Decimal,
    pub payee: String,
}

pub fn payments(count: i64) -> Vec<Payment> {
    let payment = |n| Payment {
        number: Some(n),
        amount: Decimal::new(n * 10, 2),
        payee: "O'Hara \"ü\"".into(),
    };
    (0..count).map(payment).collect()
}

pub fn send(payments: Vec<Payment>, writer: QueueWriter) -> Step {
    Step::chunk("send", 500)
        .reader(move |_| Ok(adapter::iter(payments.clone())))
        .writer(writer.typed())
}

pub fn rows_are_sent_in_order_with_ids_and_headers(rig: &Rig) {
    let writer = rig.fixture.broker().writer(&rig.queue).id("number").headers(["payee"]);
    assert_eq!(writer.check().problems, []);
    rig.run(send(payments(700), writer));
    let sent = rig.fixture.drain(&rig.queue);
    assert!(
        sent.iter().map(|message| message.id.clone()).eq((0..700).map(|n| Some(n.to_string())))
    );
    assert_eq!(
        str::from_utf8(&sent[1].body),
        Ok(r#"{"number":1,"amount":0.10,"payee":"O'Hara \"ü\""}"#)
    );
    assert_eq!(sent[1].header("payee"), Some("O'Hara \"ü\""));
}

pub fn a_row_that_cannot_be_sent_is_skipped_alone(rig: &Rig) {
    let mut payments = payments(5);
    (payments[1].number, payments[3].payee) = (None, "x".repeat(200));
    let writer = rig.fixture.broker().writer(&rig.queue).id("number").max_record_bytes(100);
    let execution = rig.run(skipping(send(payments, writer)));
    let classes: Vec<_> = rig.rejects(&execution).into_iter().map(|reject| reject.class).collect();
    assert_eq!(classes, [class::MISSING, class::VALIDATION]);
    let ids: Vec<_> =
        rig.fixture.drain(&rig.queue).into_iter().filter_map(|message| message.id).collect();
    assert_eq!(ids, ["0", "2", "4"]);
}

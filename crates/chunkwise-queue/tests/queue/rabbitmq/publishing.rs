use chunkwise_core::class;
use lapin::types::AMQPValue;

use super::{Rabbit, assert_fails, node, table, text};
use crate::suite::writing::{payments, send};
use crate::suite::{Fixture, Rig, skipping};

#[test]
fn a_message_that_no_queue_takes_fails_the_step() {
    let rabbit = Rabbit::plain();
    let (rig, broker) = (Rig::new(&rabbit), rabbit.broker());
    let bounded = [("x-max-length", AMQPValue::LongInt(2)), ("x-overflow", text("reject-publish"))];
    let failing = [
        (broker.writer("absent"), "config", "no queue 'absent'"),
        (broker.writer("key").exchange("absent"), "config", "no exchange 'absent'"),
        (
            broker.writer("unbound").exchange("amq.direct"),
            "config",
            "no queue for the key `unbound`",
        ),
        (broker.writer(node().queue_with(table(bounded))), "transient", "refused"),
    ];
    for (writer, class, words) in failing {
        let execution = rig.attempt(skipping(send(payments(5), writer)));
        assert_fails(&execution, class, words);
        assert_eq!(execution.steps[0].counters.written, 0);
    }
}

#[test]
fn an_exchange_routes_by_the_key() {
    let rabbit = Rabbit::plain();
    let rig = Rig::new(&rabbit);
    node().client(async |channel| {
        let (queue, exchange) = (rig.queue.as_str().into(), "amq.topic".into());
        channel.queue_bind(queue, exchange, "paid.*".into(), Default::default(), table([])).await
    });
    rig.run(send(payments(3), rabbit.broker().writer("paid.today").exchange("amq.topic")));
    assert_eq!(node().count(&rig.queue), 3);
}

#[test]
fn an_id_that_amqp_cannot_carry_is_a_reject() {
    let rabbit = Rabbit::plain();
    let (rig, mut payments) = (Rig::new(&rabbit), payments(3));
    payments[1].payee = "x".repeat(256);
    let execution =
        rig.run(skipping(send(payments, rabbit.broker().writer(&rig.queue).id("payee"))));
    assert_eq!(rig.rejects(&execution)[0].class, class::VALIDATION);
    assert_eq!(node().count(&rig.queue), 2);
}

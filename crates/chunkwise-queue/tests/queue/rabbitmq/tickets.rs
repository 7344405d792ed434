//! Managers and the workers' loop, in one process.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use chunkwise_core::partition::{Partition, Partitioning, Worker};
use chunkwise_core::repository::MemoryRepository;
use chunkwise_core::{
    BatchStatus, Job, JobParameters, Launcher, Repeat, Result, RunningJob, Scope, Step,
};
use chunkwise_queue::{Broker, TicketQueue};

use super::node;

/// Partitions that each wait until the gate is open.
#[derive(Clone)]
struct Works {
    job: Job,
    launcher: Launcher,
    begun: Arc<AtomicUsize>,
    is_open: Arc<AtomicBool>,
    stop: Arc<AtomicBool>,
}

impl Works {
    fn new() -> Self {
        let (begun, is_open) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let (count, gate) = (Arc::clone(&begun), Arc::clone(&is_open));
        let step = Step::from_fn("wait", move |_| {
            count.fetch_add(1, SeqCst);
            eventually(|| gate.load(SeqCst));
            Ok(Repeat::Finished)
        });
        let step = step.partitioned(|scope| {
            let plan =
                |scope: &Scope| Ok(vec![Partition::new(); scope.param::<i64>("count")? as usize]);
            let dispatcher = tickets(&scope.param::<String>("queue")?).dispatcher("work");
            Ok(Partitioning::new(plan).workers(dispatcher, Duration::from_secs(120)))
        });
        let job = Job::builder("works").step(step).build().unwrap();
        Self {
            job,
            launcher: Launcher::new(MemoryRepository::new()),
            begun,
            is_open,
            stop: Arc::default(),
        }
    }

    fn start(&self, queue: &str, count: i64) -> RunningJob {
        self.launcher
            .start(&self.job, JobParameters::new().with("queue", queue).with("count", count))
            .unwrap()
    }

    /// Returns what stops it.
    fn serve(&self, queues: &[&str], threads: usize) -> impl FnOnce() -> Result<()> + use<> {
        let (Self { job, launcher, stop, .. }, flag) = (self.clone(), Arc::clone(&self.stop));
        let (queues, threads) = (
            queues.iter().copied().map(tickets).collect::<Vec<_>>(),
            NonZeroUsize::new(threads).unwrap(),
        );
        let worker = Worker::new(launcher, "worker");
        let serving = std::thread::spawn(move || {
            TicketQueue::serve(&queues, threads, &stop, |ticket| worker.work(&job, ticket))
        });
        move || {
            flag.store(true, SeqCst);
            serving.join().unwrap()
        }
    }
}

fn tickets(queue: &str) -> TicketQueue {
    Broker::parse(&node().url()).unwrap().tickets(queue).unwrap()
}

/// A message whose id is not UTF-8, which our client can neither send nor receive.
fn publish_unparsable(queue: &str) {
    let mut socket = TcpStream::connect(node().url().rsplit('@').next().unwrap()).unwrap();
    socket.write_all(b"AMQP\0\0\x09\x01").unwrap();
    let publish =
        [b"\0\x3c\0\x28\0\0\0", &[queue.len() as u8][..], queue.as_bytes(), b"\0"].concat();
    // Whether it answers a frame of the broker's, its type, its channel, and its payload.
    let frames: [(bool, u8, u8, &[u8]); 6] = [
        (true, 1, 0, b"\0\x0a\0\x0b\0\0\0\0\x05PLAIN\0\0\0\x0c\0guest\0guest\x05en_US"),
        (true, 1, 0, b"\0\x0a\0\x1f\0\x01\0\x02\0\0\0\0"),
        (false, 1, 0, b"\0\x0a\0\x28\x01/\0\0"),
        (true, 1, 1, b"\0\x14\0\x0a\0"),
        (true, 1, 1, &publish),
        (false, 2, 1, b"\0\x3c\0\0\0\0\0\0\0\0\0\0\0\x80\x01\xff"),
    ];
    for (answers, kind, channel, payload) in frames {
        if answers {
            let mut head = [0; 7];
            socket.read_exact(&mut head).unwrap();
            socket
                .read_exact(&mut vec![0; usize::from(u16::from_be_bytes([head[5], head[6]])) + 1])
                .unwrap();
        }
        let head = [kind, 0, channel, 0, 0, 0, payload.len() as u8];
        socket.write_all(&[&head, payload, b"\xce"].concat()).unwrap();
    }
    eventually(|| node().look_at(queue).message_count() == 1);
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(100);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_large_plan_neither_floods_slow_workers_nor_keeps_another_manager_waiting() {
    let (works, queue) = (Works::new(), node().queue());
    let large = works.start(&queue, 1000);
    eventually(|| node().look_at(&queue).message_count() == 4);
    let stop = works.serve(&[&queue], 3);
    eventually(|| works.begun.load(SeqCst) == 3);
    let small = works.start(&queue, 2);
    for _ in 0..30 {
        let found = node().look_at(&queue);
        assert!(found.consumer_count() == 0 && found.message_count() <= 15, "{found:?}");
        std::thread::sleep(Duration::from_millis(100));
    }

    works.is_open.store(true, SeqCst);
    let small = small.join();
    eventually(|| works.begun.load(SeqCst) >= 100);
    large.stop();
    let large = large.join();
    assert_eq!([small.status, large.status], [BatchStatus::Completed, BatchStatus::Stopped]);
    assert!(small.steps[2].id < large.steps[20].id);
    stop().unwrap();
}

#[test]
fn tickets_that_no_manager_wants_any_more_expire() {
    let (works, queue) = (Works::new(), node().queue());
    let manager = works.start(&queue, 10);
    eventually(|| node().look_at(&queue).message_count() > 0);
    manager.stop();
    assert_eq!(manager.join().status, BatchStatus::Stopped);
    eventually(|| node().look_at(&queue).message_count() == 0);
}

#[test]
fn one_thread_serves_several_queues_whatever_is_done_to_them() {
    let (works, [jammed, deleted]) = (Works::new(), [(); 2].map(|()| node().queue()));
    publish_unparsable(&jammed);
    works.is_open.store(true, SeqCst);
    let stop = works.serve(&[&jammed, &deleted], 1);
    eventually(|| node().look_at(&deleted).consumer_count() == 1);
    node().client(async |channel| {
        channel.queue_delete(deleted.as_str().into(), Default::default()).await
    });

    let managers = [&jammed, &deleted].map(|queue| works.start(queue, 10));
    assert_eq!(managers.map(|manager| manager.join().status), [BatchStatus::Completed; 2]);
    stop().unwrap();
}

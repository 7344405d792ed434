//! The manager's end. It keeps only as many tickets in the queue as its workers will soon take, so a
//! large plan floods nothing, and managers that share a queue take turns.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use chunkwise_core::partition::{Demand, Dispatcher};
use chunkwise_core::{Error, Result, class};
use lapin::options::BasicPublishOptions;
use lapin::{BasicProperties, Queue};

use super::{Complaint, TicketQueue, consumers};
use crate::rabbitmq::link::Link;

/// After this the broker drops a ticket, and a manager that still wants it sends it again.
const LIFETIME: Duration = Duration::from_secs(15);
/// How long a worker may take from a ticket to its partition's start, before another gets one too.
const GRACE: Duration = Duration::from_secs(2);
const MIN_QUEUED: usize = 4;

pub(super) struct Offers {
    queue: TicketQueue,
    command: String,
    link: Option<Link>,
    /// Those whose partitions still wait, oldest first.
    sent: Vec<Sent>,
    /// Whether a ticket has left the queue since a partition last started.
    is_spurned: bool,
    has_connected: bool,
    complaint: Complaint,
}

struct Sent {
    partition: usize,
    at: Instant,
    /// When it was first missed in the queue.
    gone_at: Option<Instant>,
}

impl Offers {
    pub fn new(queue: TicketQueue, command: String) -> Self {
        Self {
            queue,
            command,
            link: None,
            sent: Vec::new(),
            is_spurned: false,
            has_connected: false,
            complaint: Complaint::default(),
        }
    }

    fn look(&mut self) -> Result<(Link, Queue)> {
        let link = self.link.take().filter(Link::is_sound).map_or_else(|| self.queue.open(), Ok)?;
        self.has_connected = true;
        let found = link.look_at(&link.channel, &self.queue.name).map_err(|error| {
            match link.is_blocked() {
                true => error
                    .with_hint("it blocks publishers, since it is short of memory or disk space"),
                false => error,
            }
        })?;
        Ok((link, found))
    }

    fn top_up(&mut self, demand: &Demand) -> Result<()> {
        let (link, found) = self.look()?;
        let started = self.forget(demand, found.message_count() as usize);
        // Twice what was taken since the last offer lets the supply grow until no worker runs dry.
        let wanted = found.consumer_count() as usize + demand.running.len() + 2 * started;
        let queued = self.sent.iter().filter(|sent| sent.gone_at.is_none()).count();
        let offered: HashSet<_> = self.sent.iter().map(|sent| sent.partition).collect();
        let unoffered = demand.waiting.iter().filter(|partition| !offered.contains(partition));
        for &partition in unoffered.take(wanted.max(MIN_QUEUED).saturating_sub(queued)) {
            self.sent.push(Sent { partition, at: Instant::now(), gone_at: None });
            let properties = BasicProperties::default()
                .with_content_type("application/json".into())
                .with_expiration(LIFETIME.as_millis().to_string().into());
            link.ask(link.channel.basic_publish(
                "".into(),
                self.queue.name.clone(),
                BasicPublishOptions::default(),
                demand.ticket(partition).to_string().as_bytes(),
                properties,
            ))?;
        }
        self.link = Some(link);
        Ok(())
    }

    /// Forgets the tickets that have served, expired or been lost, and says how many have served.
    fn forget(&mut self, demand: &Demand, in_queue: usize) -> usize {
        let (waiting, before) = (demand.waiting.iter().collect::<HashSet<_>>(), self.sent.len());
        self.sent.retain(|sent| waiting.contains(&sent.partition));
        let started = before - self.sent.len();
        self.sent.retain(|sent| {
            sent.at.elapsed() < LIFETIME && sent.gone_at.is_none_or(|gone| gone.elapsed() < GRACE)
        });
        // The queue keeps its order, so only the newest can still be in it.
        let gone = self.sent.len().saturating_sub(in_queue);
        self.sent[..gone]
            .iter_mut()
            .for_each(|sent| _ = sent.gone_at.get_or_insert_with(Instant::now));
        self.is_spurned = started == 0 && (self.is_spurned || gone > 0);
        started
    }
}

impl Dispatcher for Offers {
    fn offer(&mut self, demand: &Demand) -> Result<()> {
        if demand.waiting.is_empty() {
            self.sent.clear();
            return Ok(());
        }
        let Err(error) = self.top_up(demand) else {
            self.complaint.settle();
            return Ok(());
        };
        // A broker that restarts may refuse for a while what it has allowed before.
        let passing = Error::new(class::CONNECTION, error.cause());
        let error = match self.has_connected {
            true => error.hint().into_iter().fold(passing, Error::with_hint),
            false => error,
        };
        let error = self.queue.placed(error);
        if error.is("transient") {
            self.complaint.make("the partitions wait for the broker", error.clone());
        }
        Err(error)
    }

    fn explain_absence(&mut self, _: &Demand) -> String {
        let state = match self.look() {
            Ok((_, found)) => format!("has {}", consumers(&found)),
            Err(error) => format!("cannot be seen ({error})"),
        };
        let Self { queue, command, .. } = self;
        let advice = match self.is_spurned {
            true => {
                "tickets were taken in vain, so see in the workers' logs why they refuse them, such as for another job file or repository"
            }
            false => "if the workers are busy with other runs, raise `start-timeout`",
        };
        format!("{queue} {state}: start workers with `{command}`; {advice}")
    }
}

//! Runs the partitions of a step as the pods of Kubernetes' Indexed Jobs.
//!
//! ```no_run
//! # use chunkwise_core::partition::{Partitioner, Partitioning};
//! # use chunkwise_kubernetes::{Kubernetes, PodTemplate};
//! # fn cut(partitioner: impl Partitioner) -> chunkwise_core::Result<Partitioning> {
//! let cluster = Kubernetes::new(PodTemplate::read("pod.yaml")?).namespace("batch")?;
//! Ok(Partitioning::new(partitioner).workers(cluster.dispatcher(), std::time::Duration::from_secs(600)))
//! # }
//! ```
//!
//! Each container finds a [`Ticket`](chunkwise_core::partition::Ticket) in `CHUNKWISE_TICKET`, and a
//! list such as `3,17,40-45` in `CHUNKWISE_PARTITIONS`. Its partition is the one at the position
//! `JOB_COMPLETION_INDEX` of that list, which is how `chunkwise worker` reads them.

mod api;
mod dispatcher;
mod fleet;
mod ranges;
mod reasons;
mod survey;
mod template;

use std::num::NonZeroU16;
use std::time::Duration;

use chunkwise_core::partition::Dispatcher;
use chunkwise_core::{Error, Result};

use self::api::Api;
use self::fleet::Fleet;
pub use self::template::PodTemplate;

/// Where and how a step's pods run.
///
/// The cluster is the one that `KUBECONFIG` names. Without that variable it is that of
/// `~/.kube/config`, or else the one in which this process runs.
///
/// It turns on `k8s-openapi`'s feature `latest`, so a program that uses that crate itself must
/// choose the same.
#[derive(Clone)]
#[must_use]
pub struct Kubernetes {
    template: PodTemplate,
    namespace: Option<String>,
    parallelism: usize,
    start_grace: Duration,
}

chunkwise_core::opaque_debug!(Kubernetes);

impl Kubernetes {
    /// Pods made from `template`, ten at once, in the namespace of the credentials.
    pub fn new(template: PodTemplate) -> Self {
        Self { template, namespace: None, parallelism: 10, start_grace: Duration::from_secs(300) }
    }

    /// Runs so many pods at once. Those that replace lost ones run beside them, up to as many again.
    pub fn parallelism(self, parallelism: NonZeroU16) -> Self {
        Self { parallelism: parallelism.get().into(), ..self }
    }

    /// Runs them in this namespace. It fails if no namespace can have that name.
    pub fn namespace(self, name: impl Into<String>) -> Result<Self> {
        let name = name.into();
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if !(1..=63).contains(&name.len())
            || !name.chars().all(is_allowed)
            || name.trim_matches('-') != name
        {
            return Err(Error::config(
                "a namespace's name is 1 to 63 small letters, digits and inner hyphens",
            ));
        }
        Ok(Self { namespace: Some(name), ..self })
    }

    /// How long a pod may run without taking its partition before it is replaced. It is five minutes
    /// unless it is set, and should be less than the step's patience.
    pub fn start_grace(self, start_grace: Duration) -> Self {
        Self { start_grace, ..self }
    }

    /// Asks the cluster which rights are missing, and whether it would accept the Job. It changes nothing.
    pub fn check(&self) -> Vec<Error> {
        let ask = || {
            let api = Api::connect(self.namespace.as_deref())?;
            let missing = api.missing_rights()?;
            if missing.is_empty() {
                api.rehearse_job(&Fleet::sample().job(self, 1, &[0], "{}"))?;
            }
            Ok(missing)
        };
        // The caller may be inside a runtime, where no other one can block.
        let asked = std::thread::scope(|scope| scope.spawn(ask).join());
        let asked = asked.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        asked.unwrap_or_else(|error| vec![error])
    }

    /// For one execution of a manager. It connects when it is first used.
    pub fn dispatcher(self) -> impl Dispatcher {
        dispatcher::Jobs::new(self)
    }
}

//! `workers.type = "kubernetes"`: a pod for each partition.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::{Error, Result};
use chunkwise_kubernetes::{Kubernetes, PodTemplate};

use super::workers::{DispatcherPlan, NewDispatcher};
use crate::binder::{Binder, Stage};
use crate::connections::Connections;
use crate::document::{Place, Table};
use crate::late::{Late, TimeLimit, with};

/// Enough for a cluster to add a node and pull an image.
const PATIENCE: Duration = Duration::from_secs(600);

struct KubernetesPlan {
    place: Place,
    template: Late<String>,
    parallelism: Option<Late<NonZeroU16>>,
    namespace: Option<Late<String>>,
    patience: Option<Late<TimeLimit>>,
}

pub(super) fn read(table: &mut Table<'_>) -> Option<Box<dyn DispatcherPlan>> {
    let template = table.required("template", Late::read_path);
    Some(Box::new(KubernetesPlan {
        place: table.node.place(),
        parallelism: table.optional("parallelism", Late::read),
        namespace: table.optional("namespace", Late::read),
        // Whatever its type, `workers` has asked for this key.
        patience: table.node.entry("start-timeout").and_then(Late::read),
        template: template?,
    }))
}

struct Settings {
    template: PathBuf,
    parallelism: Option<NonZeroU16>,
    namespace: Option<String>,
    patience: Duration,
}

impl Settings {
    fn with_template(&self, template: PodTemplate) -> Result<Kubernetes> {
        // It leaves the pod that replaces a stuck one time to start.
        let cluster = Kubernetes::new(template).start_grace(self.patience / 2);
        let cluster = with(cluster, self.parallelism, Kubernetes::parallelism);
        self.namespace.iter().try_fold(cluster, Kubernetes::namespace)
    }
}

impl KubernetesPlan {
    fn settings(&self, binder: &mut Binder<'_>) -> Option<Settings> {
        let (template, parallelism) =
            (binder.path(&self.template), binder.optional(&self.parallelism));
        let (namespace, patience) =
            (binder.optional(&self.namespace), binder.optional(&self.patience));
        Some(Settings {
            template: template?,
            parallelism: parallelism?,
            namespace: namespace?,
            patience: patience?.map_or(PATIENCE, |limit| limit.0),
        })
    }

    fn cluster(&self, binder: &mut Binder<'_>) -> Option<Kubernetes> {
        let settings = self.settings(binder)?;
        let with_place = |error: Error| error.place().into_iter().fold(error.clone(), Error::about);
        let template = PodTemplate::read(&settings.template).map_err(with_place);
        let template = binder.accept(&self.template.place, template)?;
        let place = self.namespace.as_ref().map_or(&self.place, |namespace| &namespace.place);
        binder.accept(place, settings.with_template(template))
    }
}

impl DispatcherPlan for KubernetesPlan {
    fn bind(&self, binder: &mut Binder<'_>, _: &Connections) -> Option<NewDispatcher> {
        let settings = self.settings(binder)?;
        Some(Arc::new(move |_| {
            let cluster = settings.with_template(PodTemplate::read(&settings.template)?)?;
            Ok(Box::new(cluster.dispatcher()))
        }))
    }

    fn check(&self, binder: &mut Binder<'_>, _: &Connections) {
        // Before a run, an earlier step may still write the template, and a worker needs none.
        if binder.stage == Stage::Review
            && let Some(cluster) = self.cluster(binder)
            && binder.defined.is_some()
        {
            cluster.check().into_iter().for_each(|error| binder.report(&self.place, error));
        }
    }

    fn patience(&self) -> Duration {
        PATIENCE
    }
}

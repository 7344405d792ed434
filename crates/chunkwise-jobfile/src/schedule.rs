//! `[schedule]`: when a server launches a job.

use chunkwise_core::{Error, Result, Type, Value};
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use croner::{Cron, JobType};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::binder::Stage;
use crate::document::{Node, Place, quoted};
use crate::late::{Late, Scalar};
use crate::parameters::{Arguments, Parameters};

/// The times at which a server launches a job, each as an instance of its own.
///
/// A time of day that a clock change leaves out runs at the end of the gap, and one that it repeats
/// runs once. An expression with `*` or `/` in its time of day follows the clock instead.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
    /// The identifying `date`, `timestamp` or `timestamptz` parameter that gets the scheduled time.
    pub parameter: String,
    /// Further parameters, as a command line would give them.
    pub parameters: Vec<(String, String)>,
    /// What becomes of times that have passed.
    pub missed: Missed,
    /// What becomes of a time at which the job is still running.
    pub overlap: Overlap,
}

/// What becomes of the times that passed while no server could launch the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Missed {
    /// Only the latest runs.
    #[default]
    Last,
    /// Each runs, in order.
    All,
    /// None runs that is more than a minute ago.
    Skip,
}

/// What becomes of a time at which an execution of the job is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// It waits for that one's end, and then counts as missed.
    #[default]
    Wait,
    /// It never runs.
    Skip,
    /// It runs beside that one.
    Allow,
}

impl Schedule {
    /// `cron` has five fields, or six with the seconds first. `time_zone` is a name such as `Europe/Berlin`.
    pub fn new(cron: &str, time_zone: &str, parameter: impl Into<String>) -> Result<Self> {
        Ok(Self::of(parse_cron(cron)?, parse_zone(time_zone)?, parameter.into()))
    }

    fn of(cron: Cron, zone: TimeZone, parameter: String) -> Self {
        let (parameters, missed, overlap) = Default::default();
        Self { cron, zone, parameter, parameters, missed, overlap }
    }

    /// Its cron expression.
    pub fn cron(&self) -> &str {
        self.cron.as_str()
    }

    /// The name of its time zone.
    pub fn time_zone(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// Its first time after `instant`.
    pub fn after(&self, instant: Timestamp) -> Option<Timestamp> {
        let from =
            Timestamp::from_second(instant.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
        Some(self.cron.find_next_occurrence(&from, false).ok()?.timestamp())
    }

    /// The value of a parameter of type `ty` for the run at `time`.
    #[doc(hidden)]
    pub fn value(&self, time: Timestamp, ty: Type) -> Result<Value> {
        match ty {
            Type::Date => Ok(self.zone.to_datetime(time).date().into()),
            Type::Timestamp => Ok(self.zone.to_datetime(time).into()),
            Type::Timestamptz => Ok(time.into()),
            _ => Err(self.unfit_parameter()),
        }
    }

    /// Fails unless an identifying parameter of type `ty` tells its runs apart.
    #[doc(hidden)]
    pub fn check(&self, ty: Option<Type>) -> Result<()> {
        let ty = ty.ok_or_else(|| self.unfit_parameter())?;
        let mut times = std::iter::successors(Some(Timestamp::now()), |time| self.after(*time));
        // A day's runs lie together, and the first day may have only one left.
        let values = times.by_ref().skip(1).take(3).map(|time| self.value(time, ty));
        let values = values.collect::<Result<Vec<_>>>()?;
        let has_changes = self.zone.following(Timestamp::now()).next().is_some();
        if ty == Type::Timestamp
            && has_changes
            && !matches!(self.cron.determine_job_type(), JobType::FixedTime)
        {
            let error = Error::config("a timestamp cannot tell the runs of a repeated hour apart");
            return Err(error.with_hint("declare the parameter as `timestamptz`"));
        }
        if ty == Type::Date && values.windows(2).any(|pair| pair[0] == pair[1]) {
            let error = Error::config("a date cannot tell the runs of one day apart");
            return Err(error.with_hint("declare the parameter as `timestamptz`"));
        }
        Ok(())
    }

    fn unfit_parameter(&self) -> Error {
        Error::config(format!(
            "the schedule needs {} to be an identifying parameter of type date, timestamp or timestamptz",
            quoted(&self.parameter)
        ))
    }

    pub(crate) fn read(node: Node<'_>, declared: &Parameters, file: &Place) -> Option<Self> {
        let missed = [("last", Missed::Last), ("all", Missed::All), ("skip", Missed::Skip)];
        let overlap = [("wait", Overlap::Wait), ("skip", Overlap::Skip), ("allow", Overlap::Allow)];
        let schedule = node.table("`schedule`", |table| {
            let cron = table.required("cron", |node| node.accept(parse_cron(node.string()?)));
            let zone = table.required("time-zone", |node| node.accept(parse_zone(node.string()?)));
            let parameter = table.required("parameter", Node::string);
            let parameters = table.optional("parameters", |node| node.entries(read_parameter));
            let missed = table.optional("missed", |node| node.choice("rule", &missed));
            let overlap = table.optional("overlap", |node| node.choice("rule", &overlap));
            Some(Self {
                parameters: parameters.unwrap_or_default(),
                missed: missed.unwrap_or_default(),
                overlap: overlap.unwrap_or_default(),
                ..Self::of(cron?, zone?, parameter?.to_owned())
            })
        })?;
        let name = &schedule.parameter;
        let ty =
            declared.type_of(name).filter(|ty| declared.unless_identifying(name, *ty).is_none());
        node.entry("parameter")?.accept(schedule.check(ty))?;
        if let Some(twice) = node.entry("parameters").and_then(|given| given.entry(name)) {
            return twice
                .refuse(Error::config(format!("{} gets the scheduled time", quoted(name))));
        }
        let parameters = schedule.with_paths_in(node, declared);
        let is_given =
            |known: &str| known == name || parameters.iter().any(|(name, _)| name == known);
        for missing in
            declared.accepted().filter(|name| declared.is_required(name) && !is_given(name))
        {
            let error = Error::config(format!(
                "a scheduled run would lack the parameter {}",
                quoted(missing)
            ));
            node.refuse::<()>(
                error.with_hint("give it a default, or a value in `schedule.parameters`"),
            );
        }
        let (_, problems) = declared.resolve(&Arguments::of(&parameters), Stage::Load, file);
        node.reading
            .problems
            .borrow_mut()
            .extend(problems.into_iter().filter(|_| !parameters.is_empty()));
        Some(Self { parameters, ..schedule })
    }

    /// Its further parameters, with paths relative to the file that has them.
    fn with_paths_in(&self, node: Node<'_>, declared: &Parameters) -> Vec<(String, String)> {
        let placed = self.parameters.iter().map(|(name, text)| match declared.is_path(name) {
            true => (name.clone(), node.place().folder().join(text).display().to_string()),
            false => (name.clone(), text.clone()),
        });
        placed.collect()
    }
}

fn read_parameter(node: Node<'_>) -> Option<(String, String)> {
    node.accept(crate::template::declared_parameter(node.reading, node.key()))?;
    let Scalar(text) = Late::<Scalar>::read_from(node, &[])?.known()?.clone();
    Some((node.key().to_owned(), text))
}

fn parse_cron(text: &str) -> Result<Cron> {
    let parser = CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed);
    let hint = "write minute, hour, day, month and weekday, as in `30 2 * * MON-FRI`";
    let invalid = |why: String| Error::config(why).with_hint(hint);
    let cron = parser.fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(text);
    let cron = cron.map_err(|error| invalid(format!("this is no cron expression: {error}")))?;
    let first =
        cron.find_next_occurrence(&Timestamp::now().to_zoned_datetime(TimeZone::UTC), false);
    first.map(|_| cron).map_err(|_| invalid("no date fits this cron expression".to_owned()))
}

fn parse_zone(name: &str) -> Result<TimeZone> {
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or_else(|| {
        Error::config(format!("this machine knows no time zone {}", quoted(name)))
            .with_hint("write a name such as `Europe/Berlin` or `UTC`")
    })
}

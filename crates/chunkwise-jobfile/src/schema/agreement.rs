//! Holds the schema against the reader. For each place that the schema describes, the reader gets
//! job files with one value there, and must ask for the same keys, refuse the same kinds of value,
//! and offer the same choices.

use std::cell::RefCell;
use std::collections::BTreeSet;

use toml::{Table, Value};

use super::job::JOB;
use super::shape::{Key, Role, Shape, Type};
use crate::JobFile;

/// The key that marks the table whose keys are wanted.
const PROBE: &str = "probe";

thread_local! {
    static ASKED: RefCell<BTreeSet<&'static str>> = RefCell::default();
}

/// The reader reports here on each table that it has read.
pub(crate) fn note(table: crate::document::Node<'_>, asked: &[&'static str]) {
    if table.entry(PROBE).is_some() {
        ASKED.with_borrow_mut(|all| all.extend(asked));
    }
}

/// Places whose values the reader does not judge by themselves.
const UNJUDGED: &[&str] = &[
    // It goes by the parameter's type.
    "parameters.x.default",
    // A draft's faults show only in a step that uses it. Its keys are a step's.
    "template.x",
    // A job cannot have these listeners, and a step's have the same keys.
    "listeners(promote)",
    "listeners(exit-code)",
    #[cfg(not(feature = "kubernetes"))]
    "step.partition.workers(kubernetes)",
];

/// The way from the top of a job file down to one value.
#[derive(Clone, Default)]
struct Place {
    name: String,
    /// Each is a key with the entries beside it, or else a list.
    around: Vec<Option<(&'static str, Table)>>,
}

impl Place {
    fn under(&self, key: &'static str, beside: Table) -> Self {
        let name = format!("{}.{key}", self.name).trim_start_matches('.').to_owned();
        Self { name, around: [self.around.clone(), vec![Some((key, beside))]].concat() }
    }

    fn in_list(&self) -> Self {
        Self { name: self.name.clone(), around: [self.around.clone(), vec![None]].concat() }
    }

    fn job_with(&self, value: Value) -> Table {
        let job = self.around.iter().rev().fold(value, |value, around| match around.clone() {
            Some((key, mut table)) => {
                table.insert(key.to_owned(), value);
                table.into()
            }
            None => vec![value].into(),
        });
        // Every name in a sample is `x`.
        let mut whole: Table =
            "template.x = {}\nparameters.x.type = 'text'\nstep = [{ name = 'x', flow = 'x' }]"
                .parse()
                .unwrap();
        whole.extend(job.as_table().unwrap().clone());
        whole
    }
}

/// A value of each kind, under the reader's name for that kind.
fn kinds() -> [(&'static str, Value); 6] {
    [
        ("a string", "x".into()),
        ("a whole number", 1.into()),
        ("a fraction", 1.5.into()),
        ("a boolean", false.into()),
        ("a list", vec!["x"].into()),
        ("a table", Table::new().into()),
    ]
}

impl Shape {
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Text | Self::Choice(_) | Self::LateChoice(_) => value.is_str(),
            Self::Boolean => value.is_bool(),
            Self::Integer => value.is_integer(),
            Self::Scalar => !value.is_array() && !value.is_table(),
            Self::LateBoolean => value.is_str() || value.is_bool(),
            Self::LateInteger => value.is_str() || value.is_integer(),
            Self::LateNumber => value.is_str() || value.is_integer() || value.is_float(),
            Self::List(_) => value.is_array(),
            Self::Several(member) => value.is_array() || member.admits(value),
            Self::Map(_) | Self::Table(_) | Self::Component(_) => value.is_table(),
            Self::Either(shapes) => shapes.iter().any(|shape| shape.admits(value)),
        }
    }

    fn samples(&self) -> Vec<Value> {
        match self {
            Self::Choice(words) => words.iter().map(|&word| word.into()).collect(),
            Self::List(member) => {
                member.samples().into_iter().map(|one| vec![one].into()).collect()
            }
            _ => kinds()
                .into_iter()
                .map(|kind| kind.1)
                .filter(|it| self.admits(it))
                .take(1)
                .collect(),
        }
    }
}

struct Comparison {
    folder: tempfile::TempDir,
    /// The tables whose values have been compared.
    seen: BTreeSet<&'static str>,
    differences: Vec<String>,
}

impl Comparison {
    /// Each problem with its hint.
    fn read(&self, place: &Place, value: Value) -> Vec<(String, String)> {
        let path = self.folder.path().join("job.toml");
        std::fs::write(&path, place.job_with(value).to_string()).unwrap();
        let Err(problems) = JobFile::load(&path) else { return Vec::new() };
        let texts = problems.iter().map(|it| (it.message(), it.hint().unwrap_or_default()));
        texts.map(|(message, hint)| (message.to_string(), hint.to_string())).collect()
    }

    fn refused_kinds(&self, place: &Place) -> BTreeSet<&'static str> {
        let key = place.around.iter().flatten().next_back().unwrap().0;
        let refused = kinds().into_iter().filter(|(kind, value)| {
            let (start, ending) = (format!("`{key}` must be "), format!(", not {kind}"));
            self.read(place, value.clone())
                .iter()
                .any(|(message, _)| message.starts_with(&start) && message.ends_with(&ending))
        });
        refused.map(|(kind, _)| kind).collect()
    }

    fn same(&mut self, place: &Place, what: &str, schema: BTreeSet<&str>, reader: BTreeSet<&str>) {
        for (side, words) in [("schema", &schema - &reader), ("reader", &reader - &schema)] {
            if !words.is_empty() {
                self.differences.push(format!("{}: only the {side} {what} {words:?}", place.name));
            }
        }
    }

    fn value(&mut self, place: &Place, shape: &Shape) {
        if !UNJUDGED.contains(&&*place.name) {
            let refused = kinds().into_iter().filter(|(_, value)| !shape.admits(value));
            let refused = refused.map(|(kind, _)| kind).collect();
            self.same(place, "refuses", refused, self.refused_kinds(place));
            self.inside(place, shape);
        }
    }

    fn inside(&mut self, place: &Place, shape: &Shape) {
        match shape {
            Shape::Choice(words) | Shape::LateChoice(words) => self.choices(place, words),
            Shape::List(member) | Shape::Several(member) => self.value(&place.in_list(), member),
            Shape::Map(entry) => {
                let key = if place.name.ends_with("outcomes") { "3" } else { "x" };
                self.value(&place.under(key, Table::new()), entry);
            }
            Shape::Either(shapes) => shapes.iter().for_each(|shape| self.inside(place, shape)),
            Shape::Table(table) => {
                let keys: Vec<_> = table.keys.iter().copied().flatten().collect();
                let is_new = self.seen.insert(table.name);
                self.table(place, &Table::new(), &keys, is_new);
            }
            Shape::Component(role) => self.component(place, role),
            _ => {}
        }
    }

    fn choices(&mut self, place: &Place, words: &[&str]) {
        const WRONG: &str = "0123456789";
        let complaint = |word: &str| {
            let problems = self.read(place, word.into()).into_iter();
            let mut own = problems.filter(|(message, _)| message.ends_with(&format!("`{word}`")));
            own.find(|(message, _)| {
                !message.starts_with("unknown key")
                    && (message.starts_with("unknown") || message.contains(" must be "))
            })
        };
        let (message, hint) = complaint(WRONG).unwrap_or_default();
        let offer = message.split_once(" must be ").unwrap_or_default().1.to_owned() + &hint;
        let offered = offer.split('`').skip(1).step_by(2).filter(|word| *word != WRONG);
        // It also takes words that it does not offer, unless it takes just any.
        let taken =
            words.iter().copied().filter(|word| !offer.is_empty() && complaint(word).is_none());
        let taken = taken.chain(offered).collect();
        self.same(place, "takes", words.iter().copied().collect(), taken);
    }

    fn component(&mut self, place: &Place, role: &Role) {
        let is_new = self.seen.insert(role.name);
        if !role.plain.is_empty() {
            self.table(place, &Table::new(), &role.plain.iter().collect::<Vec<_>>(), is_new);
        }
        if !role.types.is_empty() {
            let names: Vec<_> = role.types.iter().map(|ty| ty.0).collect();
            self.choices(&place.under("type", Table::new()), &names);
        }
        for Type(name, _, keys) in role.types {
            let place = Place { name: format!("{}({name})", place.name), ..place.clone() };
            let keys: Vec<_> = role.common.iter().chain(keys.iter().copied().flatten()).collect();
            let fixed = Table::from_iter([("type".to_owned(), (*name).into())]);
            self.table(&place, &fixed, &keys, is_new && !UNJUDGED.contains(&&*place.name));
        }
    }

    fn table(&mut self, place: &Place, fixed: &Table, keys: &[&Key], with_values: bool) {
        // The reader asks for some keys, and looks at some values, only beside another key.
        let mut settings = vec![fixed.clone()];
        for Key(key, shape, _) in keys {
            for sample in shape.samples() {
                settings
                    .push(fixed.clone().into_iter().chain([(key.to_string(), sample)]).collect());
            }
        }
        for setting in &settings {
            self.read(&place.under(PROBE, setting.clone()), true.into());
        }
        let described: BTreeSet<_> = keys.iter().map(|key| key.0).collect();
        assert_eq!(described.len(), keys.len(), "{} has a key twice", place.name);
        let mut asked = ASKED.take();
        // A component's `type` is not among its keys.
        if !described.contains("type") {
            asked.remove("type");
        }
        self.same(place, "has", described, asked);

        for Key(key, shape, _) in keys.iter().filter(|_| with_values) {
            let mut places = settings.iter().map(|setting| place.under(key, setting.clone()));
            let judged = places.find(|place| !self.refused_kinds(place).is_empty());
            self.value(&judged.unwrap_or_else(|| place.under(key, fixed.clone())), shape);
        }
    }
}

#[test]
fn the_schema_and_the_reader_agree() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("x"), "abstract = true").unwrap();
    let mut comparison = Comparison { folder, seen: BTreeSet::new(), differences: Vec::new() };
    comparison.inside(&Place::default(), &Shape::Table(&JOB));
    assert!(comparison.differences.is_empty(), "{}", comparison.differences.join("\n"));
}

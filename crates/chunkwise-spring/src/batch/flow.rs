//! The nodes of a job or a flow, and the ways between them.

use std::rc::Rc;

use crate::context::{Bean, Element, Property};
use crate::table::{Item, Table, inline, literal};
use crate::translator::Translator;
use crate::{Finding, Role, stock};

const NODES: [&str; 4] = ["step", "decision", "split", "flow"];

pub(super) fn nodes<'t>(translator: &'t Translator<'t>, flow: &Element) -> Vec<Table> {
    let is_node =
        |child: &&Rc<Element>| child.space == "batch" && NODES.contains(&child.name.as_str());
    let nodes: Vec<_> = flow.children.iter().filter(is_node).collect();
    if nodes.is_empty() {
        translator.report(Finding::new(&flow.spot, format!("this {} has no step", flow.tag())));
    }
    let tables = nodes.iter().enumerate().filter_map(|(index, element)| {
        let missing = || {
            translator
                .report(Finding::new(&element.spot, format!("this {} needs `id`", element.tag())))
        };
        let id = element.attribute("id").ok_or_else(missing).ok()?;
        let reported = translator.findings.borrow().len();
        let mut table = node(translator, element, id);
        // The ways around it can still be checked.
        if translator.findings.borrow().len() > reported && !translator.is_converting() {
            table = None;
        }
        let stand_in = || {
            Table::new(&element.spot).with("name", literal(id)).with(
                "tasklet",
                inline([("type", Some("command".into())), ("argv", Some(vec!["false"].into()))]),
            )
        };
        let mut table = table.unwrap_or_else(stand_in);
        let following = nodes.get(index + 1).and_then(|next| next.attribute("id"));
        table.set_some("on", transitions(translator, element, following).map(Item::Table));
        Some(table)
    });
    tables.collect()
}

fn node<'t>(translator: &'t Translator<'t>, element: &Rc<Element>, id: &str) -> Option<Table> {
    let table = Table::new(&element.spot).with("name", literal(id));
    match element.name.as_str() {
        "step" => Bean::with(translator, element, |bean| Some(super::step::step(bean, id))),
        "flow" => Some(table.with("flow", named(translator, element, id)?)),
        "decision" => Bean::with(translator, element, |bean| {
            let mut table = table;
            table.set_tables("decider", super::component(Role::Decider, &bean.require("decider")?));
            Some(table)
        }),
        _ => {
            let flows = element.children.iter().filter(|child| child.is("batch", "flow")).zip(1..);
            let names = crate::context::all(
                flows.map(|(flow, number)| named(translator, flow, &format!("{id}-{number}"))),
            );
            Bean::with(translator, element, |bean| {
                bean.ignore(&["flow"]);
                let threads = threads(bean.get("taskExecutor"))?;
                let mut table = table.with("split", names?);
                table.set_some("threads", threads);
                Some(table)
            })
        }
    }
}

/// How many threads an executor has. The inner `None` is no limit, and no executor has one.
pub(super) fn threads(executor: Option<Property<'_>>) -> Option<Option<toml::Value>> {
    executor.map_or(Some(Some(1.into())), |executor| executor.bean(stock::executor))
}

/// The name under `[flow]` of the flow that `element` holds or names.
pub(super) fn named<'t>(
    translator: &'t Translator<'t>,
    element: &Rc<Element>,
    own_name: &str,
) -> Option<String> {
    let refuse = |message: String| translator.report(Finding::new(&element.spot, message));
    let has_nodes = element.children.iter().any(|child| NODES.contains(&child.name.as_str()));
    let (name, flow) = match element.attribute("parent").filter(|_| !has_nodes) {
        Some(name) => (
            name,
            translator
                .context
                .find(name)
                .ok_or_else(|| refuse(format!("there is no flow `{name}`")))
                .ok()?,
        ),
        None => (own_name, element),
    };
    if !flow.is("batch", "flow") {
        refuse(format!("`{name}` is not a <flow>"));
        return None;
    }
    // A flow that contains itself is left to the reader of job files.
    if translator.flows.borrow().iter().all(|(known, _)| known != name) {
        let place = translator.flows.borrow().len();
        translator.flows.borrow_mut().push((name.to_owned(), None));
        let steps = translator.within(flow, || Some(nodes(translator, flow)))?;
        let table =
            Table::new(&flow.spot).with("keep-names", true).with("step", Item::Tables(steps));
        translator.flows.borrow_mut()[place].1 = Some(table);
    }
    Some(name.to_owned())
}

/// `None` if it goes on to the node that is `following`, or ends the flow, as a job file does by itself.
fn transitions(
    translator: &Translator<'_>,
    node: &Element,
    following: Option<&str>,
) -> Option<Table> {
    let name = |element: &Element, attribute| {
        let filled = translator
            .fill(element.attribute(attribute)?)
            .and_then(|text| text.literal().map_err(|why| vec![why]));
        filled
            .map_err(|problems| {
                problems
                    .into_iter()
                    .for_each(|why| translator.report(Finding::new(&element.spot, why)))
            })
            .ok()
    };
    let value = |text: Option<String>| text.map(|text| literal(&text).into());
    let (mut on, next) = (Table::new(&node.spot), name(node, "next"));
    for way in node.children.iter().filter(|child| {
        child.space == "batch" && ["next", "end", "fail", "stop"].contains(&child.name.as_str())
    }) {
        let pattern = literal(&name(way, "on").unwrap_or("*".to_owned()));
        let (known, then): (&[_], _) = match way.name.as_str() {
            "next" => (&["on", "to"], None),
            "stop" => (&["on", "restart", "exit-code"], Some("stop".into())),
            ending => (&["on", "exit-code"], Some(ending.into())),
        };
        let unknown = way.attributes.iter().find(|it| !known.contains(&it.name.as_str()));
        let problem = match unknown {
            Some(attribute) => Some(format!("{} has no `{}`", way.tag(), attribute.name)),
            None if on.get(&pattern).is_some() => {
                Some(format!("the pattern `{pattern}` stands twice"))
            }
            None => next
                .as_ref()
                .map(|_| "a node has the attribute `next` or transitions, not both".to_owned()),
        };
        problem.into_iter().for_each(|problem| translator.report(Finding::new(&way.spot, problem)));
        let [to, restart, code] =
            ["to", "restart", "exit-code"].map(|attribute| value(name(way, attribute)));
        on.set_at(
            &pattern,
            inline([("next", to), ("then", then), ("restart", restart), ("exit-code", code)]),
            &way.spot,
        );
    }
    if on.is_empty() && (next.as_deref() != following || node.name == "decision") {
        on.set("FAILED", inline([("then", Some("fail".into()))]));
        on.set(
            "*",
            inline([("then", next.is_none().then(|| "end".into())), ("next", value(next))]),
        );
    }
    (!on.is_empty()).then_some(on)
}

//! A bean in one of a step's roles: a stock one, or a user's that the program has registered.

use super::settings::{data_source, setting};
use crate::context::{Bean, Property};
use crate::table::Table;
use crate::{Role, stock};

pub(super) const ROLES: [Role; 9] = [
    Role::Reader,
    Role::Processor,
    Role::Writer,
    Role::Tasklet,
    Role::Partitioner,
    Role::StepListener,
    Role::ItemListener,
    Role::JobListener,
    Role::Decider,
];

/// The tables that do its work, of which a composite has several. One that cannot be made is the table
/// that its port will need.
pub(crate) fn component(role: Role, property: &Property<'_>) -> Vec<Table> {
    property.bean(|bean| Some(of_bean(role, bean))).unwrap_or_default()
}

pub(crate) fn components(role: Role, properties: &[Property<'_>]) -> Vec<Table> {
    properties.iter().flat_map(|property| component(role, property)).collect()
}

/// Whether it is a stock reader or writer, which is listed as a stream only since another holds it.
pub(super) fn is_a_delegate(stream: &Property<'_>) -> bool {
    let is_one = |bean: &Bean<'_>| {
        bean.ignore_the_rest();
        let is_stock = bean.stock() != bean.class()
            && ["ItemReader", "ItemWriter"].iter().any(|end| bean.stock().ends_with(end));
        Some(
            is_stock
                || [Role::Reader, Role::Processor, Role::Writer]
                    .iter()
                    .any(|role| registered(*role, bean).is_some()),
        )
    };
    stream.bean(is_one).unwrap_or(true)
}

/// The roles in which a step's listener is registered, and else that of a step listener.
pub(super) fn roles_of(listener: &Property<'_>) -> Vec<Role> {
    let roles = listener.bean(|bean| {
        bean.ignore_the_rest();
        match bean.stock() {
            "<step-listener>" => Some(roles_of(&bean.get("ref")?)),
            "StepListenerFactoryBean" => Some(roles_of(&bean.get("delegate")?)),
            _ => {
                let roles = [Role::StepListener, Role::ItemListener].into_iter();
                Some(roles.filter(|role| registered(*role, bean).is_some()).collect())
            }
        }
    });
    roles.filter(|roles| !roles.is_empty()).unwrap_or(vec![Role::StepListener])
}

/// Its id, its class, and its class's simple name, as a job file's `type` can spell them.
fn names(bean: &Bean<'_>) -> Vec<String> {
    let class = Some(bean.class())
        .filter(|class| bean.stock() == *class && !class.is_empty() && !class.starts_with('<'));
    let names = bean
        .id()
        .into_iter()
        .chain(class)
        .chain(class.and_then(|class| class.rsplit(['.', '$']).next()));
    names
        .map(|name| name.replace(|c: char| !c.is_alphanumeric() && !"_-.".contains(c), "_"))
        .collect()
}

fn registered(role: Role, bean: &Bean<'_>) -> Option<String> {
    names(bean).into_iter().find(|name| (bean.translator.is_registered)(role, name))
}

pub(crate) fn of_bean(role: Role, bean: &Bean<'_>) -> Vec<Table> {
    let translator = bean.translator;
    let name = names(bean)
        .into_iter()
        .next()
        .unwrap_or_else(|| bean.stock().trim_matches(['<', '>']).to_owned());
    let (reported, noted) = (translator.findings.borrow().len(), translator.notes.borrow().len());
    translator.component.borrow_mut().push((role, name.clone()));
    let tables = stock::map(role, bean).filter(|_| {
        translator.findings.borrow().len() == reported || registered(role, bean).is_none()
    });
    translator.component.borrow_mut().pop();
    if let Some(tables) = tables {
        return tables;
    }
    // Only now, so that another file's bean of the same id does not take a stock one's place.
    let port = registered(role, bean);
    if port.is_some() {
        translator.findings.borrow_mut().truncate(reported);
        translator.notes.borrow_mut().truncate(noted);
    }
    let (mut table, kept) = (
        Table::of_type(port.as_ref().unwrap_or(&name), bean.spot()),
        translator.findings.borrow().len(),
    );
    let is_stock = bean.stock() != bean.class();
    let settings = if is_stock && port.is_none() { bean.settings() } else { bean.all() };
    for (name, property) in settings.into_iter().filter(|(name, _)| !name.contains('-')) {
        match data_source(&property) {
            Some(connection) if table.get("connection").is_none() => {
                table.set_some("connection", connection)
            }
            _ => setting(&name, &property).into_iter().for_each(|value| {
                table.set_at(
                    if name == "type" { "javaType" } else { &name },
                    value,
                    property.spot(),
                )
            }),
        }
    }
    if is_stock && port.is_none() {
        // Its mapper has said what is wrong with them.
        translator.findings.borrow_mut().truncate(kept);
    }
    vec![table]
}

//! A bean's properties as the settings of its port.

use toml::Value;

use crate::context::{Bean, Property, Shape, all, is_secret, variable_of};
use crate::stock;

/// If it is one, the name of its connection.
pub(super) fn data_source(property: &Property<'_>) -> Option<Option<String>> {
    if !matches!(property.shape(), Shape::Bean(_) | Shape::Reference(_)) || property.leads_back() {
        return None;
    }
    property.bean(|bean| {
        match bean.class().contains("DataSource") && !bean.class().ends_with("TransactionManager") {
            true => Some(stock::jdbc::connection(bean)),
            false if bean.stock().ends_with("JdbcTemplate") => {
                let source = bean.get_or_argument("dataSource", 0);
                bean.ignore_the_rest();
                data_source(&source?)
            }
            false => {
                bean.ignore_the_rest();
                None
            }
        }
    })
}

/// The setting `name`. A bean within it becomes a table of its own properties.
pub(super) fn setting(name: &str, property: &Property<'_>) -> Option<Value> {
    let entry = |(key, value): &(Property<'_>, Property<'_>)| {
        let key = key.literal()?;
        setting(&key, value).map(|value| (key, value))
    };
    match property.shape() {
        Shape::List(_) => all(property.list().iter().map(|it| setting(name, it))).map(Value::from),
        Shape::Map(_) => {
            all(property.map()?.iter().map(entry)).map(|it| Value::Table(it.into_iter().collect()))
        }
        Shape::Text(_) | Shape::Null => text(name, property),
        // Java's objects may hold one another.
        _ if property.leads_back() => None,
        Shape::Bean(_) | Shape::Reference(_) => match data_source(property) {
            Some(connection) => connection.map(Value::from),
            None => property.bean(|bean| Some(table(bean)))?.or_else(|| text(name, property)),
        },
    }
}

/// `None` for a bean that stands for one value.
fn table(bean: &Bean<'_>) -> Option<Value> {
    let properties = bean.all();
    if bean.stock().ends_with("Resource") || bean.class().starts_with("java.lang.") {
        return None;
    }
    let entry = |(name, property): &(String, Property<'_>)| {
        // The constructors of connection factories take a password last.
        let is_a_password = bean.class().ends_with("ConnectionFactory")
            && properties.len() > 1
            && *name
                == format!(
                    "arg{}",
                    properties
                        .iter()
                        .filter(|(name, _)| name.starts_with("arg"))
                        .count()
                        .saturating_sub(1)
                );
        Some((name.clone(), setting(if is_a_password { "password" } else { name }, property)?))
    };
    Some(Value::Table(properties.iter().filter_map(entry).collect()))
}

/// A converted job takes a secret from the environment, under its name and its line.
fn text(name: &str, property: &Property<'_>) -> Option<Value> {
    let (text, translator) = (property.template()?, property.translator);
    let is_a_variable = text.starts_with("${") && text.ends_with('}');
    let has_credentials = text.split_once("://").is_some_and(|(_, rest)| {
        let user = rest.split_once('@').map_or("", |(user, _)| user);
        user.contains(':')
            || rest
                .split(['?', '&', ';'])
                .skip(1)
                .any(|it| is_secret(it.split('=').next().unwrap_or(it)))
    });
    if !translator.is_converting()
        || is_a_variable
        || text.is_empty()
        || !(is_secret(name) || has_credentials)
    {
        return Some(text.into());
    }
    let line = property.spot().line.unwrap_or(1);
    Some(format!("${{env.{}_{line}}}", variable_of(name)).into())
}

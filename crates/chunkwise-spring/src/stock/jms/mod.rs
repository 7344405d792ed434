//! `JmsItemReader` and `JmsItemWriter`, with their `JmsTemplate`.

mod factory;

pub(super) use self::factory::connection;
use super::Items;
use crate::context::{Bean, Property, all};
use crate::table::{Table, literal};

/// For a template that does not wait at all. Messages that are there still take a moment to arrive.
const LEAST_WAIT: i64 = 250;
const SERIALIZED: &str = "would be serialized by Java, which has no counterpart; give the \
     template a `MappingJackson2MessageConverter`";

/// How a template turns items into messages.
enum Converter {
    Simple,
    Json {
        /// The header that names an item's class, and each name that is not the class's own.
        type_header: Option<String>,
        names: Vec<(String, String)>,
    },
}

pub(super) fn reader(bean: &Bean<'_>) -> Option<Table> {
    let class = bean.get("itemType");
    let (mut table, converter) = queue(bean, true)?;
    let items = class
        .as_ref()
        .map_or(Some(Items::Unknown), |class| Some(Items::of_class(&class.literal()?)))?;
    let is_text =
        |class: &str| class.ends_with("jms.Message") || class.ends_with("jms.TextMessage");
    bean.translator.reading.borrow_mut().items = items.clone();
    let body = match (items, converter) {
        (Items::Text, Converter::Simple) => "text",
        (Items::Of(class), Converter::Simple) if is_text(&class) => "text",
        (Items::Map, _) | (_, Converter::Json { .. }) => "map",
        (Items::Of(name), _) if name != "java.lang.Object" => {
            return class?.refuse(format!("a `{name}` {SERIALIZED}"));
        }
        // The names that the writers use are then those of the processor's columns.
        _ if bean.translator.reading.borrow().is_processed => "text",
        _ => "plain",
    };
    table.set("body", body);
    // Spring closes a chunk only when it is full, or no message comes.
    Some(table.with("max-wait", "1h"))
}

pub(super) fn writer(bean: &Bean<'_>) -> Option<Table> {
    let (table, converter) = queue(bean, false)?;
    let items = bean.translator.reading.borrow().written();
    match (converter, &items) {
        (Converter::Simple, Items::Map) => Some(table.with("body", "map")),
        (Converter::Simple, _) if let Some(class) = items.users_class() => {
            bean.refuse(format!("the items of {}, each a `{class}`, {SERIALIZED}", bean.subject()))
        }
        (Converter::Simple, _) => Some(table.with("body", "plain")),
        (Converter::Json { type_header: None, .. }, _) => Some(table),
        (Converter::Json { type_header: Some(header), names }, items) => {
            let name = match (items, &names[..]) {
                (Items::Of(class), _) => names
                    .iter()
                    .find(|(_, known)| known == class)
                    .map_or(class, |(name, _)| name)
                    .clone(),
                (Items::Text, _) => "java.lang.String".to_owned(),
                (_, [(only, _)]) => only.clone(),
                (Items::Map, _) => "java.util.LinkedHashMap".to_owned(),
                _ => return bean.refuse(format!(
                    "{} must send its items' class as `{header}`, and the XML does not tell it; \
                     give the converter `typeIdMappings` with that one class",
                    bean.subject()
                )),
            };
            Some(
                table.with(
                    "fixed-headers",
                    toml::Table::from_iter([(header, literal(&name).into())]),
                ),
            )
        }
    }
}

fn queue(bean: &Bean<'_>, is_read: bool) -> Option<(Table, Converter)> {
    let template = bean.get_or_argument("jmsTemplate", 0).or_else(|| bean.lacks("jmsTemplate"))?;
    template.bean(|template| {
        if template.stock() != "JmsTemplate" {
            return template.unported();
        }
        // Messages are always persistent, and are acknowledged or sent with their chunk.
        template.ignore(&[
            "sessionTransacted",
            "sessionAcknowledgeMode",
            "sessionAcknowledgeModeName",
            "explicitQosEnabled",
            "deliveryPersistent",
            "deliveryMode",
            "messageIdEnabled",
            "messageTimestampEnabled",
        ]);
        let factory = template
            .get_or_argument("connectionFactory", 0)
            .or_else(|| template.lacks("connectionFactory"));
        let connection = factory.and_then(|factory| factory.bean(connection));
        let converter = template
            .get("messageConverter")
            .map_or(Some(Converter::Simple), |it| it.bean(converter));
        let timeout = template
            .get("receiveTimeout")
            .filter(|_| is_read)
            .map(|timeout| idle_timeout(&timeout));
        let name = destination(template);
        let mut table = Table::of_type("queue", bean.spot())
            .with("connection", connection?)
            .with("queue", name?);
        table.set_some("idle-timeout", timeout.map_or(Some(None), |timeout| timeout.map(Some))?);
        Some((table, converter?))
    })
}

fn idle_timeout(timeout: &Property<'_>) -> Option<String> {
    match timeout.late_integer()? {
        toml::Value::Integer(0) => timeout.refuse("a reader's template cannot wait for ever"),
        toml::Value::Integer(millis) => Some(format!("{}ms", millis.max(LEAST_WAIT))),
        late => Some(format!("{}ms", late.as_str()?)),
    }
}

fn destination(template: &Bean<'_>) -> Option<String> {
    const TOPIC: &str = "a JMS topic has no counterpart, only a queue";
    let (name, bean) = (template.get("defaultDestinationName"), template.get("defaultDestination"));
    if let Some(topics) = template.get("pubSubDomain").filter(|it| it.flag() == Some(true)) {
        return topics.refuse(TOPIC);
    }
    let Some(bean) = bean else {
        return name.or_else(|| template.lacks("defaultDestinationName"))?.template();
    };
    bean.bean(|queue| match queue.class().rsplit('.').next() {
        Some("ActiveMQQueue" | "JmsQueue") => {
            let name = ["physicalName", "address", "name"]
                .iter()
                .find_map(|name| queue.get_or_argument(name, 0));
            name.or_else(|| queue.lacks("constructor-arg"))?.template()
        }
        Some("ActiveMQTopic" | "JmsTopic") => queue.refuse(TOPIC),
        _ => queue.refuse(format!(
            "{} has no counterpart; give the template a `defaultDestinationName`",
            queue.subject()
        )),
    })
}

fn converter(bean: &Bean<'_>) -> Option<Converter> {
    match bean.stock() {
        "SimpleMessageConverter" => Some(Converter::Simple),
        "MappingJackson2MessageConverter" | "JacksonJsonMessageConverter" => {
            // Jackson reads text and bytes alike, whichever it sends.
            bean.ignore(&["targetType", "encodingPropertyName"]);
            let header =
                bean.get("typeIdPropertyName").map_or(Some(None), |name| name.literal().map(Some));
            let entry =
                |(name, class): &(Property<'_>, Property<'_>)| name.literal().zip(class.literal());
            let names = bean
                .get("typeIdMappings")
                .map_or(Some(Vec::new()), |names| all(names.map()?.iter().map(entry)));
            Some(Converter::Json { type_header: header?, names: names? })
        }
        _ => bean.unported(),
    }
}

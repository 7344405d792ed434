//! Connection factories as `amqp10://` URLs.

use crate::context::Bean;
use crate::stock::address::{Address, Setting};

const WRAPPED: &[&str] = &["targetConnectionFactory", "connectionFactory", "xaConnectionFactory"];
const KNOWN: &str =
    "the factories are those of Artemis, ActiveMQ and Qpid, whose brokers speak AMQP 1.0";
/// Stands among the settings for the class of the factory.
const CLASSIC: &str = "is ActiveMQ Classic";

/// The name of a broker under `[connections]`.
pub(in crate::stock) fn connection(bean: &Bean<'_>) -> Option<String> {
    Some(bean.translator.connection(bean.id().unwrap_or("broker"), url(bean)?, bean.spot()))
}

fn url(bean: &Bean<'_>) -> Option<String> {
    let mut address = Address::new(bean, "broker");
    gather(&mut address, bean)?;
    let is_classic = address.take(&[CLASSIC]).is_some();
    let Some(url) = address.take(&["url", "brokerURL", "remoteURI"]) else {
        return address
            .refuse(bean.spot(), format!("{} needs the URL of its broker", bean.subject()));
    };
    if address.is_variable(&url.value) {
        return address.unknown(&url);
    }
    let (scheme, rest) = first_server(&url, &address).split_once("://").unwrap_or_default();
    let server = address.split(&rest.replace(';', "&"), &url.spot);
    let mut server = server.trim_end_matches('/').to_owned();
    let has_tls =
        match scheme {
            "tcp" | "nio" | "amqp" => address.flag("sslEnabled") == Some(true),
            "ssl" | "amqps" => true,
            _ => return address.refuse(
                &url.spot,
                "only a broker at `tcp://`, `ssl://`, `amqp://` or `amqps://` has a counterpart",
            ),
        };
    if is_classic {
        address.note(
            &url.spot,
            "ActiveMQ Classic is reached over AMQP 1.0, so it needs that connector: on port \
             5672 in the place of 61616, and else on the port that is named",
        );
        server = server.replace(":61616", ":5672").replace(":61617", ":5671");
    }
    address.take(&[
        "clientId",
        "jms.clientID",
        "trustAllPackages",
        "trustedPackages",
        "ha",
        "useAsyncSend",
        "watchTopicAdvisories",
    ]);
    let credentials = address.credentials();
    let url = format!(
        "amqp10{}://{credentials}{server}{}",
        if has_tls { "s" } else { "" },
        if is_classic { "?management=off" } else { "" }
    );
    address.finish(&url)
}

/// The first of `failover:(A,B)` or `(A,B)`. What stands behind the list says how to choose among them.
fn first_server<'u>(Setting { value, spot, .. }: &'u Setting, address: &Address<'_>) -> &'u str {
    let url = value.trim();
    let Some(list) = url.strip_prefix("failover:").or(url.starts_with('(').then_some(url)) else {
        return url;
    };
    let list = list.trim_start_matches(['/', '(']);
    if list.contains(',') {
        address.note(spot, "only the first of these brokers is used");
    }
    list.split([',', ')']).next().unwrap_or(list)
}

fn gather<'t>(address: &mut Address<'t>, bean: &Bean<'t>) -> Option<()> {
    let is_in = |package| bean.class().starts_with(package);
    let arguments: &[&str] = match bean.stock() {
        "CachingConnectionFactory"
        | "SingleConnectionFactory"
        | "DelegatingConnectionFactory"
        | "TransactionAwareConnectionFactoryProxy"
        | "UserCredentialsConnectionFactoryAdapter" => {
            address.gather(bean, &["targetConnectionFactory"], WRAPPED, gather)?;
            address.take(&["synchedLocalTransactionAllowed"]);
            return Some(());
        }
        "<jee:jndi-lookup>" | "JndiObjectFactoryBean" => {
            return bean.refuse(format!(
                "{} is looked up in JNDI, which is not there outside Java; \
                 define a connection factory with a URL",
                bean.subject()
            ));
        }
        _ if is_in("com.atomikos.") || is_in("org.messaginghub.") => &[],
        _ if is_in("org.apache.activemq.artemis.") => &["url", "user", "password"],
        _ if is_in("org.apache.activemq.") || is_in("org.apache.qpid.jms.") => {
            if is_in("org.apache.activemq.") && !bean.class().contains(".pool.") {
                address.set(CLASSIC, "true".to_owned(), bean.spot());
            }
            if bean.argument(2).is_some() { &["user", "password", "url"] } else { &["url"] }
        }
        _ => return bean.refuse(format!("{} has no counterpart; {KNOWN}", bean.subject())),
    };
    address.gather(bean, arguments, WRAPPED, gather)
}

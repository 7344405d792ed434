//! Definitions that no job names, and that act all the same when Spring starts.

use std::rc::Rc;

use crate::Finding;
use crate::context::{Bean, Element};
use crate::table::Table;
use crate::translator::Translator;

const ACTIVE_ELEMENTS: [(&str, &str); 6] = [
    ("<aop:config>", "wraps other beans"),
    ("<aop:aspectj-autoproxy>", "wraps other beans"),
    ("<jdbc:initialize-database>", "runs SQL whenever Spring starts"),
    ("<context:property-override>", "changes other beans"),
    ("<task:scheduled-tasks>", "runs beans by the clock"),
    ("<jms:listener-container>", "takes messages"),
];

const ACTIVE_CLASSES: [(&str, &str); 7] = [
    ("DataSourceInitializer", "runs SQL whenever Spring starts"),
    ("PropertyOverrideConfigurer", "changes other beans"),
    ("CustomEditorConfigurer", "changes how settings are read"),
    ("AutoProxyCreator", "wraps other beans"),
    ("SpringLiquibase", "runs SQL whenever Spring starts"),
    ("MethodInvokingFactoryBean", "calls Java whenever Spring starts"),
    ("MethodInvokingBean", "calls Java whenever Spring starts"),
];

/// How the classes begin whose `init-method` only readies a pool, a broker's client or a coordinator.
const PLUMBING: [&str; 9] = [
    "<",
    "org.springframework.",
    "org.apache.",
    "org.messaginghub.",
    "org.postgresql.",
    "com.zaxxer.",
    "com.atomikos.",
    "com.mchange.",
    "bitronix.",
];

/// What the beans that CommandLineJobRunner would find say about exit statuses.
pub(super) fn exit_statuses(translator: &Translator<'_>, job: &mut Table) {
    let is_a_mapper = |element: &&Rc<Element>| {
        translator.context.define(element).is_ok_and(|it| {
            it.class.ends_with("ExitCodeMapper") && !it.class.contains("Process") && !it.is_abstract
        })
    };
    for element in translator.context.top_level.iter().filter(is_a_mapper) {
        Bean::with(translator, element, |bean| {
            if bean.stock() != "SimpleJvmExitCodeMapper" {
                return bean.refuse(format!(
                    "{} has no counterpart; a job file has `[exit-codes]`",
                    bean.subject()
                ));
            }
            for (code, status) in bean.get("mapping")?.map()? {
                job.set_within("exit-codes", &code.literal()?, status.integer()?, status.spot());
            }
            Some(())
        });
    }
}

pub(super) fn check(translator: &Translator<'_>) {
    for element in &translator.context.top_level {
        let Ok(definition) = translator.context.define(element) else { continue };
        let class = definition.class.as_str();
        let is_disabled = element.attribute("enabled").is_some_and(|it| {
            translator.fill(it).is_ok_and(|it| it.literal().as_deref() == Ok("false"))
        });
        let is_users = !PLUMBING.iter().any(|start| class.starts_with(start));
        let known = ACTIVE_ELEMENTS
            .iter()
            .chain(&ACTIVE_CLASSES)
            .find(|(name, _)| class.ends_with(name))
            .map(|(_, does)| *does);
        let does = known.or_else(|| match is_users {
            true if class.ends_with("PostProcessor") => Some("changes other beans"),
            true => definition
                .property("init-method")
                .map(|_| "has a method that runs whenever Spring starts"),
            false => None,
        });
        // What a program has registered under its name sees to that.
        let is_ported = || {
            [definition.id.as_deref().unwrap_or(class), class].iter().any(|name| {
                super::component::ROLES.iter().any(|role| (translator.is_registered)(*role, name))
            })
        };
        if let Some(does) = does.filter(|_| !definition.is_abstract && !is_disabled && !is_ported())
        {
            let finding =
                Finding::new(&element.spot, format!("{class} {does}, which has no counterpart"));
            translator.report(finding.with_hint(
                "if this job does not need it, put it under a profile, or into \
                 a file that this one does not import",
            ));
        }
    }
}

//! The `command` tasklet, and the settings that it shares with the listener of that name.

use std::path::Path;

use chunkwise_core::{Error, Step};
use chunkwise_system::Command;

use super::{Target, Work};
use crate::binder::Binder;
use crate::confinement::{PathSetting, Role};
use crate::connections::{Connection, Connections};
use crate::document::{Node, Table};
use crate::footprint::{Meaning, Mention};
use crate::late::{AnyText, Late, Name, TimeLimit, with};
use crate::report::Delivery;
use crate::scratch;
use crate::step::Roles;
use crate::template::{Namespace, Template};

pub(crate) struct Program {
    argv: Vec<Late<AnyText>>,
    env: Vec<(String, Late<AnyText>)>,
    folder: Option<Late<String>>,
    timeout: Option<Late<TimeLimit>>,
}

impl Program {
    pub fn read(table: &mut Table<'_>) -> Option<Self> {
        let argv = table.required("argv", |node| node.list(word));
        if table.node.entry("folder").is_none()
            && let Some(argv) = table.node.entry("argv")
        {
            Mention::note_as(argv, Template(Vec::new()), Meaning::Folder);
        }
        let env = table.optional("env", |node| node.entries(variable)).unwrap_or_default();
        let timeout = table.optional("timeout", Late::read);
        let folder = table.optional("folder", |node| Late::read_path_as(node, Meaning::Folder));
        argv.map(|argv| Self { argv, env, folder, timeout })
    }

    pub fn bind(&self, binder: &mut Binder<'_>) -> Option<Command> {
        let (argv, env) = (binder.list(&self.argv), binder.entries(&self.env));
        let timeout = binder.optional(&self.timeout);
        let folder = binder.if_any(&self.folder, |folder, binder| binder.path(folder));
        let filled = argv.iter().flatten().zip(&self.argv);
        let filled =
            filled.chain(env.iter().flatten().zip(&self.env).map(|(it, own)| (&it.1, &own.1)));
        for (text, word) in
            filled.filter(|(_, it)| it.uses(Namespace::Job) || it.uses(Namespace::Step))
        {
            binder.accept(&word.place, scratch::confine_late(&text.0))?;
        }
        let mut argv = argv?.into_iter().map(|word| word.0);
        let (program, home) = (argv.next()?, self.argv.first()?.place.folder());
        // A copy of a program that is installed elsewhere would miss what lies beside it.
        let is_own = Path::new(&program).starts_with(home);
        let program = if is_own { scratch::word(program) } else { program };
        let folder = folder?.unwrap_or_else(|| scratch::path(home.to_owned()));
        let command = Command::new(program, argv.map(scratch::word)).in_folder(folder);
        let command = env?
            .into_iter()
            .fold(command, |command, (name, value)| command.env(name, scratch::word(value.0)));
        Some(with(command, timeout?, |command, limit| command.timeout(limit.0)))
    }
}

fn variable(node: Node<'_>) -> Option<(String, Late<AnyText>)> {
    if node.key().is_empty() || node.key().contains(['=', '\0']) {
        return node.refuse(Error::config("this is not the name of an environment variable"));
    }
    Some((node.key().to_owned(), word(node)?))
}

/// A program can take any word for a path.
fn word(node: Node<'_>) -> Option<Late<AnyText>> {
    let word = Late::read(node)?;
    PathSetting::note(node, Role::Unknown);
    Mention::note(node, Meaning::WordOf("commands"));
    Some(word)
}

struct CommandPlan {
    program: Program,
    outcomes: Vec<(u8, Late<Name>)>,
}

pub(super) fn tasklet(table: &mut Table<'_>) -> Option<Box<dyn Work>> {
    let program = Program::read(table);
    let outcome = |node: Node<'_>| match node.key().parse() {
        Ok(status) => Some((status, Late::read(node)?)),
        Err(_) => node.refuse(Error::config("the keys of `outcomes` are statuses from 0 to 255")),
    };
    let outcomes = table.optional("outcomes", |node| node.entries(outcome)).unwrap_or_default();
    Some(Box::new(CommandPlan { program: program?, outcomes }))
}

impl Target for CommandPlan {
    fn connection(&self) -> Option<&Connection> {
        None
    }

    fn delivery(&self, _: &Roles<'_>) -> Delivery {
        Delivery::at_least_once(
            "no transaction covers a command, so a kill can repeat it",
            "nothing here can: make the command safe to repeat",
        )
    }
}

impl Work for CommandPlan {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, _: &Connections) -> Option<Step> {
        let command = self.program.bind(binder);
        let outcomes = binder
            .each(&self.outcomes, |binder, (status, code)| Some((*status, binder.get(code)?)));
        let add = |command: Command, (status, code): (u8, Name)| command.outcome(status, code.0);
        Some(Step::tasklet(name, outcomes?.into_iter().fold(command?, add)))
    }
}

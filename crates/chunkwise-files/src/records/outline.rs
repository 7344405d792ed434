//! Which type of record stands in which, by the order in which they are declared.

use chunkwise_core::{Error, Result};

use super::{Occurs, RecordType, Role};

/// The index of the file itself, which stands before the declared types.
pub(super) const FILE: usize = 0;

pub(super) struct Node {
    pub name: String,
    pub role: Role,
    pub occurs: Occurs,
    pub parent: usize,
    pub children: Vec<usize>,
}

pub(super) fn outline<L>(types: &[RecordType<L>]) -> Result<Vec<Node>> {
    let (name, role, occurs) = ("file".to_owned(), Role::Header, Occurs::Once);
    let mut nodes = vec![Node { name, role, occurs, parent: FILE, children: Vec::new() }];
    let (mut sections, mut item) = (vec![FILE], None);
    for declared in types {
        let (index, role) = (nodes.len(), declared.role);
        let wrong = |why: &str| Error::config(format!("record `{}` {why}", declared.name));
        if nodes[1..].iter().any(|node| node.name == declared.name) {
            return Err(wrong("is declared twice"));
        }
        if let Some(of) = &declared.of {
            let depth = sections.iter().rposition(|section| nodes[*section].name == *of);
            let depth = depth.filter(|_| matches!(role, Role::Header | Role::Item | Role::Trailer));
            let hint = "on a header, an item or a trailer, `of` names a header whose section is still open";
            sections.truncate(
                1 + depth.ok_or_else(|| wrong(&format!("cannot be of `{of}`")).with_hint(hint))?,
            );
        }
        let parent = match role {
            Role::Part | Role::End => item.ok_or_else(|| {
                wrong("belongs to no item")
                    .with_hint("declare it behind its item, and before that one's end")
            })?,
            Role::Ignored => FILE,
            _ => *sections.last().ok_or_else(|| wrong("is declared behind the file's trailer"))?,
        };
        let occurs = match (role, declared.occurs) {
            (Role::Header | Role::Item | Role::Part, Some(occurs)) => occurs,
            (_, Some(_)) => return Err(wrong("is no header, item or part, so it has no `occurs`")),
            (Role::Header, None) if parent != FILE => Occurs::Any,
            (Role::Item | Role::Ignored, None) => Occurs::Any,
            (_, None) => Occurs::Once,
        };
        match role {
            Role::Header => sections.push(index),
            Role::Trailer => drop(sections.pop()),
            _ => {}
        }
        if !matches!(role, Role::Part | Role::Ignored) {
            item = (role == Role::Item).then_some(index);
        }
        nodes[parent].children.push(index);
        nodes.push(Node {
            name: declared.name.clone(),
            role,
            occurs,
            parent,
            children: Vec::new(),
        });
    }
    match nodes.iter().any(|node| node.role == Role::Item) {
        true => Ok(nodes),
        false => Err(Error::config("no type of record is an item, so there would be no rows")),
    }
}

/// `kind` and what it stands in, from the inside, without the file.
pub(super) fn lineage(nodes: &[Node], kind: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(kind), |kind| Some(nodes[*kind].parent))
        .take_while(|kind| *kind != FILE)
}

//! What a crate exports: an item on each line, and its members indented below it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::docs::{Definition, Docs, Item, list, text, variant};
use super::syntax::{Names, Syntax, UNNAMED};

/// Traits that the compiler implements, and that stable code cannot name.
const UNSTABLE: [&str; 2] = ["StructuralPartialEq", "TrivialClone"];

/// The text for each of `packages`.
pub fn of(docs: &Docs, packages: &[&str]) -> Vec<String> {
    let mut names = Names::default();
    let mut exports = Vec::new();
    for (number, package) in packages.iter().enumerate() {
        let prefix = if number == 0 { String::new() } else { package.replace('-', "_") + "::" };
        let mut found = Vec::new();
        docs.root(package).into_iter().for_each(|root| collect(docs, root, &prefix, &mut found));
        found.sort_by_key(|(path, _)| (path.len(), path.clone()));
        for (path, definition) in &found {
            names.public.entry(definition.clone()).or_insert_with(|| path.clone());
        }
        exports.push(found);
    }
    let mut listed = BTreeSet::new();
    let text_of = |mut found: Vec<(String, Definition)>| {
        let mut blocks = BTreeMap::new();
        while !found.is_empty() {
            for (path, definition) in found {
                let block = match docs.find(&definition) {
                    Some(item) => Syntax { item, names: &names }.block(&path),
                    None if definition.is_ours() => continue,
                    None => format!("use {} as {path}\n", definition.path[0]),
                };
                let module = path.rsplit_once("::").map_or("", |(module, _)| module).to_owned();
                blocks.insert((path.starts_with(UNNAMED), module, path, block.clone()), block);
            }
            // A type that has no public name is API all the same, once a signature leads to it.
            let unnamed = names.unnamed.take().into_iter();
            found = unnamed.filter(|(_, definition)| listed.insert(definition.clone())).collect();
        }
        blocks.into_values().collect()
    };
    exports.into_iter().map(text_of).collect()
}

/// Adds what `module` exports to `found`, by its public path.
fn collect(docs: &Docs, module: Item<'_>, prefix: &str, found: &mut Vec<(String, Definition)>) {
    for item in module.each(&module.inner().1["items"]) {
        let (name, id, is_glob) = match item.inner() {
            ("use", used) => (text(&used["name"]), &used["id"], used["is_glob"] == true),
            _ => (item.name(), &item.json["id"], false),
        };
        let Some(definition) = item.definition_of(id) else {
            // A private module has no path, and may still be re-exported as a whole.
            item.beside(id).into_iter().for_each(|inner| collect(docs, inner, prefix, found));
            continue;
        };
        match item.beside(id).or(docs.find(&definition)).filter(|it| it.inner().0 == "module") {
            Some(inner) if is_glob => collect(docs, inner, prefix, found),
            Some(inner) => collect(docs, inner, &format!("{prefix}{name}::"), found),
            None => found.push((format!("{prefix}{name}"), definition)),
        }
    }
}

impl Syntax<'_> {
    fn block(self, path: &str) -> String {
        let (kind, inner) = self.item.inner();
        let mut lines = vec![self.declaration(path)];
        match kind {
            "struct" => lines.extend(self.fields(&inner["kind"])),
            // Their order shows in a derived `Ord`.
            "enum" => lines.extend(self.item.each(&inner["variants"]).map(|item| {
                let fields = Self { item, ..self }.fields(&item.inner().1["kind"]).join(", ");
                let fields = if fields.is_empty() { fields } else { format!(" {{ {fields} }}") };
                format!("{}{fields}{}", item.name(), openness(item))
            })),
            "trait" => lines.extend(self.members(&inner["items"], true)),
            _ => {}
        }
        let of_others = self.item.each(&inner["implementations"]).filter(|item| {
            let target = item.definition_of(&item.inner().1["for"]["resolved_path"]["id"]);
            !target.is_some_and(|target| target.is_ours())
        });
        lines.extend(self.impls(self.item.each(&inner["impls"]).chain(of_others), path));
        lines.join("\n    ") + "\n"
    }

    fn declaration(self, name: &str) -> String {
        let (kind, inner) = self.item.inner();
        let (parameters, conditions) = self.generics(&inner["generics"]);
        let with =
            |sign, text: String| if text.is_empty() { text } else { format!("{sign}{text}") };
        let rest = with(": ", self.bounds(&inner["bounds"])) + &conditions;
        match kind {
            "function" => {
                let marks = ["const", "async"].into_iter();
                let marks = marks.filter(|mark| inner["header"][format!("is_{mark}")] == true);
                let marks: String = marks.flat_map(|mark| [mark, " "]).collect();
                format!("{marks}fn {name}{parameters}{}{rest}", self.signature(&inner["sig"]))
            }
            "constant" | "assoc_const" | "static" => {
                let kind = if kind == "static" { kind } else { "const" };
                format!("{kind} {name}: {}", self.ty(&inner["type"]))
            }
            "type_alias" | "assoc_type" => {
                format!("type {name}{parameters}{rest}{}", with(" = ", self.ty(&inner["type"])))
            }
            _ => {
                let is_dyn = if inner["is_dyn_compatible"] == true { " (dyn)" } else { "" };
                format!("{kind} {name}{parameters}{rest}{}{is_dyn}", openness(self.item))
            }
        }
    }

    /// Those of a struct or a variant, with `..` for the ones that are private.
    fn fields(self, kind: &Value) -> Vec<String> {
        let (_, content) = variant(kind);
        let ids = list(content.get("fields").unwrap_or(content)).iter();
        let fields: Vec<_> = ids.map(|id| self.item.beside(id)).collect();
        let has_private =
            content["has_stripped_fields"] == true || fields.iter().any(Option::is_none);
        let public = fields.into_iter().flatten();
        let public = public.map(|field| format!("{}: {}", field.name(), self.ty(field.inner().1)));
        public.chain(has_private.then(|| "..".to_owned())).collect()
    }

    fn members(self, ids: &Value, is_trait: bool) -> BTreeSet<String> {
        let members = list(ids).iter().filter_map(|id| self.item.beside(id));
        let line = |item: Item<'_>| {
            let (_, of) = item.inner();
            let is_provided = is_trait && (of["has_body"] == true || !of["value"].is_null());
            Syntax { item, names: self.names }.declaration(item.name())
                + if is_provided { " { .. }" } else { "" }
        };
        members.map(line).collect()
    }

    /// The traits that need no more than their name share one line.
    fn impls<'a>(self, impls: impl Iterator<Item = Item<'a>>, path: &str) -> Vec<String> {
        let mut traits = BTreeSet::new();
        let mut blocks = BTreeMap::<String, BTreeSet<String>>::new();
        for (_, of) in impls.map(Item::inner).filter(|(_, of)| of["blanket_impl"].is_null()) {
            let name = if of["trait"].is_null() { String::new() } else { self.path(&of["trait"]) };
            if of["is_synthetic"] == true {
                let counts = ["Send", "Sync"].contains(&&*name) && of["is_negative"] != true;
                traits.extend(counts.then_some(name));
                continue;
            }
            let (target, (parameters, conditions)) =
                (self.ty(&of["for"]), self.generics(&of["generics"]));
            let mut members = self.members(&of["items"], false);
            let is_plain = target == path && parameters.is_empty();
            members.retain(|member| name.is_empty() || member.starts_with("type "));
            let heading = match name.as_str() {
                name if UNSTABLE.contains(&name) => continue,
                "" if members.is_empty() => continue,
                "" if is_plain => String::new(),
                "" => format!("impl{parameters} {target}{conditions}"),
                _ if is_plain && members.is_empty() => {
                    traits.insert(name);
                    continue;
                }
                _ => format!("impl{parameters} {name} for {target}{conditions}"),
            };
            blocks.entry(heading).or_default().extend(members);
        }
        let mut lines = Vec::new();
        if !traits.is_empty() {
            lines.push(format!("is {}", Vec::from_iter(traits).join(", ")));
        }
        for (heading, members) in blocks {
            let indent = if heading.is_empty() { "" } else { "    " };
            lines.extend(Some(heading).filter(|heading| !heading.is_empty()));
            lines.extend(members.iter().map(|member| format!("{indent}{member}")));
        }
        lines
    }
}

fn openness(item: Item<'_>) -> &'static str {
    if item.json["attrs"].to_string().contains("non_exhaustive") { " (non_exhaustive)" } else { "" }
}

//! Types, bounds and signatures as Rust writes them. A form that is not known here stays JSON.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::docs::{Definition, Item, list, text, variant};

/// Stands before a type of ours that users can hold but not name.
pub const UNNAMED: &str = "_::";

/// Our items go by their public paths, so that moving one among private modules changes nothing.
#[derive(Default)]
pub struct Names {
    pub public: HashMap<Definition, String>,
    /// Those that were met without one.
    pub unnamed: RefCell<BTreeSet<(String, Definition)>>,
}

impl Names {
    fn of(&self, definition: Definition) -> String {
        let (first, last) = (&definition.path[0], &definition.path[definition.path.len() - 1]);
        if !definition.is_ours() {
            return match first.as_str() {
                // Several have these names.
                "std" | "core" | "alloc" if ["Error", "Result"].contains(&&**last) => {
                    let module = &definition.path[1];
                    if module == "result" { last.clone() } else { format!("{module}::{last}") }
                }
                "std" | "core" | "alloc" => last.clone(),
                other => format!("{}::{last}", other.trim_end_matches("_core")),
            };
        }
        self.public.get(&definition).cloned().unwrap_or_else(|| {
            let name = format!("{UNNAMED}{last}");
            self.unnamed.borrow_mut().insert((name.clone(), definition.clone()));
            name
        })
    }
}

/// Writes what stands within `item`.
#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub item: Item<'a>,
    pub names: &'a Names,
}

fn joined(json: &Value, separator: &str, each: impl Fn(&Value) -> String) -> String {
    list(json).iter().map(each).collect::<Vec<_>>().join(separator)
}

fn enclosed(open: &str, parts: impl Iterator<Item = String>, close: &str) -> String {
    let parts = parts.collect::<Vec<_>>().join(", ");
    if parts.is_empty() { parts } else { format!("{open}{parts}{close}") }
}

impl Syntax<'_> {
    pub fn ty(self, json: &Value) -> String {
        match variant(json) {
            _ if json.is_null() => String::new(),
            ("resolved_path", path) => self.path(path),
            ("generic" | "primitive" | "lifetime", name) => text(name).to_owned(),
            ("type", ty) => self.ty(ty),
            ("tuple", types) => format!("({})", joined(types, ", ", |ty| self.ty(ty))),
            ("slice", ty) => format!("[{}]", self.ty(ty)),
            ("array", of) => format!("[{}; {}]", self.ty(&of["type"]), text(&of["len"])),
            ("impl_trait", bounds) => format!("impl {}", self.bounds(bounds)),
            ("function_pointer", of) => format!("fn{}", self.signature(&of["sig"])),
            ("borrowed_ref", to) => {
                let lifetime = to["lifetime"].as_str().map(|it| format!("{it} "));
                let mutable = if to["is_mutable"] == true { "mut " } else { "" };
                format!("&{}{mutable}{}", lifetime.unwrap_or_default(), self.ty(&to["type"]))
            }
            ("dyn_trait", of) => {
                let traits = joined(&of["traits"], " + ", |each| self.path(&each["trait"]));
                let lifetime = of["lifetime"].as_str().map(|it| format!(" + {it}"));
                format!("dyn {traits}{}", lifetime.unwrap_or_default())
            }
            ("qualified_path", of) => {
                format!("{}::{}", self.ty(&of["self_type"]), text(&of["name"]))
            }
            _ => json.to_string(),
        }
    }

    pub fn path(self, path: &Value) -> String {
        let name = self.item.definition_of(&path["id"]).map(|it| self.names.of(it));
        let name = name.unwrap_or_else(|| format!("{UNNAMED}{}", text(&path["path"])));
        name + &match variant(&path["args"]) {
            ("parenthesized", of) => {
                format!("({}){}", joined(&of["inputs"], ", ", |ty| self.ty(ty)), self.output(of))
            }
            (_, of) => {
                let constraints = list(&of["constraints"]).iter().map(|constraint| {
                    let name = text(&constraint["name"]);
                    match variant(&constraint["binding"]) {
                        ("equality", ty) => format!("{name} = {}", self.ty(ty)),
                        (_, bounds) => format!("{name}: {}", self.bounds(bounds)),
                    }
                });
                let arguments = list(&of["args"]).iter().map(|ty| self.ty(ty));
                enclosed("<", arguments.chain(constraints), ">")
            }
        }
    }

    pub fn bounds(self, bounds: &Value) -> String {
        joined(bounds, " + ", |bound| match variant(bound) {
            ("trait_bound", of) => {
                let maybe = if of["modifier"] == "maybe" { "?" } else { "" };
                format!("{maybe}{}", self.path(&of["trait"]))
            }
            ("outlives", lifetime) => text(lifetime).to_owned(),
            ("use", captured) => {
                format!("use<{}>", joined(captured, ", ", |it| text(variant(it).1).to_owned()))
            }
            _ => bound.to_string(),
        })
    }

    /// The parameters, and the `where` clause.
    pub fn generics(self, generics: &Value) -> (String, String) {
        let parameters = list(&generics["params"]).iter().filter_map(|parameter| {
            let (_, of) = variant(&parameter["kind"]);
            let bounds = self.bounds(&of["bounds"]) + &self.ty(&of["type"]);
            let parts = [(": ", bounds), (" = ", self.ty(&of["default"]))].into_iter();
            let parts = parts.filter(|(_, part)| !part.is_empty());
            let rest: String = parts.map(|(sign, part)| format!("{sign}{part}")).collect();
            (of["is_synthetic"] != true).then(|| format!("{}{rest}", text(&parameter["name"])))
        });
        let conditions = list(&generics["where_predicates"]).iter().map(|it| match variant(it) {
            ("bound_predicate", of) => {
                format!("{}: {}", self.ty(&of["type"]), self.bounds(&of["bounds"]))
            }
            _ => it.to_string(),
        });
        (enclosed("<", parameters, ">"), enclosed(" where ", conditions, ""))
    }

    /// The names of arguments are no part of the API.
    pub fn signature(self, signature: &Value) -> String {
        let inputs = joined(&signature["inputs"], ", ", |input| match self.ty(&input[1]) {
            ty if input[0] != "self" => ty,
            ty if ty.ends_with("Self") => ty.replace("Self", "self"),
            ty => format!("self: {ty}"),
        });
        format!("({inputs}){}", self.output(signature))
    }

    fn output(self, of: &Value) -> String {
        enclosed(
            " -> ",
            of.get("output").filter(|ty| !ty.is_null()).map(|ty| self.ty(ty)).into_iter(),
            "",
        )
    }
}

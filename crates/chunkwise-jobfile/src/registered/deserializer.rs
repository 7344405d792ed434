//! Turns a registered component's settings into its own type, with a place for each problem.

use std::any::type_name;
use std::cell::RefCell;
use std::fmt;
use std::path::PathBuf;
use std::vec::IntoIter;

use chunkwise_core::{Error, Value};
use chunkwise_row::{SerdeError, ValueDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};

use super::settings::{Bound, Shape};
use crate::binder::Binder;
use crate::document::quoted;
use crate::{Problem, suggest};

/// [`check`] for one type of settings.
pub(super) type Check = fn(&Bound, &str, &mut Binder<'_>);

pub(super) fn check<S: DeserializeOwned>(settings: &Bound, what: &str, binder: &mut Binder<'_>) {
    deserialize::<S>(settings, what, binder);
}

/// `None` if a value is not known yet, or once a problem is reported. Messages call them `what`.
pub(super) fn deserialize<S: DeserializeOwned>(
    settings: &Bound,
    what: &str,
    binder: &mut Binder<'_>,
) -> Option<S> {
    let problems = RefCell::default();
    let setting = Setting { tree: settings, component: Some(what), problems: &problems };
    let read = setting.placing(S::deserialize).ok();
    let (problems, parameters) = (problems.into_inner(), binder.parameters());
    binder.problems.extend(problems.into_iter().map(|problem| problem.hiding_secrets(parameters)));
    read
}

#[derive(Debug)]
enum Fault {
    /// There is no more to say: it has been reported, or a value is not known yet.
    Settled,
    Missing(&'static str),
    /// The words of the user's type or of serde, which may quote a value in any form.
    Foreign(String),
}

type Result<T> = std::result::Result<T, Fault>;

impl de::Error for Fault {
    fn custom<T: fmt::Display>(words: T) -> Self {
        Self::Foreign(words.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }
}

impl From<SerdeError> for Fault {
    fn from(error: SerdeError) -> Self {
        Self::Foreign(error.to_string())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settled => f.write_str("a setting has no value"),
            Self::Missing(key) => write!(f, "`{key}` is missing"),
            Self::Foreign(words) => f.write_str(words),
        }
    }
}

impl std::error::Error for Fault {}

#[derive(Clone, Copy)]
struct Setting<'a> {
    tree: &'a Bound,
    /// What to call it, if it is the component's whole table.
    component: Option<&'a str>,
    problems: &'a RefCell<Vec<Problem>>,
}

impl<'a> Setting<'a> {
    fn subject(self) -> String {
        self.component.map_or_else(|| quoted(&self.tree.key), str::to_owned)
    }

    /// Reports here what `read` finds wrong, unless that has a more exact place.
    fn placing<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let message = match read(self) {
            Err(Fault::Missing(key)) => format!("{} needs `{key}`", self.subject()),
            Err(Fault::Foreign(words)) if self.tree.is_quotable() => {
                format!("{}: {words}", self.subject())
            }
            Err(Fault::Foreign(_)) => {
                format!("{} cannot take the value that it is given", self.subject())
            }
            settled => return settled,
        };
        self.problems.borrow_mut().push(Problem::new(&self.tree.place, Error::config(message)));
        Err(Fault::Settled)
    }

    /// `None` for a list or a table.
    fn leaf(self) -> Result<Option<&'a Value>> {
        match &self.tree.shape {
            Shape::Leaf(leaf) => leaf.as_ref().map(|leaf| Some(&leaf.value)).ok_or(Fault::Settled),
            Shape::List(_) | Shape::Table(_) => Ok(None),
        }
    }

    fn parts(self, trees: impl IntoIterator<Item = &'a Bound>) -> Parts<'a> {
        let rest: Vec<_> =
            trees.into_iter().map(|tree| Self { tree, component: None, ..self }).collect();
        Parts { rest: rest.into_iter(), keyed: None }
    }

    fn report_unknown(self, entry: &Bound, keys: &[&str]) {
        let message = format!("unknown key {} in {}", quoted(&entry.key), self.subject());
        let hint = match keys {
            [] => "it has no settings".to_owned(),
            _ => suggest::hint(&entry.key, "keys", keys.iter().copied()),
        };
        let problem =
            Problem::unknown_word(&entry.key_place, Error::config(message).with_hint(hint));
        self.problems.borrow_mut().push(problem);
    }
}

macro_rules! from_leaf {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            match self.leaf()? {
                Some(value) => Ok(ValueDeserializer::new(value).$method(visitor)?),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Setting<'a> {
    type Error = Fault;

    from_leaf!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    from_leaf!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    from_leaf!(deserialize_bool deserialize_f32 deserialize_f64 deserialize_char deserialize_str);
    from_leaf!(deserialize_bytes deserialize_byte_buf deserialize_identifier);

    serde::forward_to_deserialize_any! { <V: Visitor<'a>> seq tuple tuple_struct map ignored_any }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match &self.tree.shape {
            Shape::Table(entries) => visitor.visit_map(self.parts(entries)),
            Shape::List(members) => {
                let mut members = self.parts(members);
                let list = visitor.visit_seq(&mut members)?;
                let too_long = || Fault::Foreign("the list is too long".to_owned());
                members.rest.next().is_none().then_some(list).ok_or_else(too_long)
            }
            Shape::Leaf(_) => Ok(match self.leaf()?.ok_or(Fault::Settled)? {
                number @ Value::Decimal(_) => {
                    ValueDeserializer::new(number).deserialize_f64(visitor)?
                }
                other => ValueDeserializer::new(other).deserialize_any(visitor)?,
            }),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        // serde knows a path only as a string.
        let is_path = type_name::<V::Value>() == type_name::<PathBuf>();
        match self.leaf()?.filter(|_| is_path).map(Value::to_string) {
            Some(path) if path.is_empty() => {
                Err(Fault::Foreign("a path cannot be empty".to_owned()))
            }
            Some(path) => visitor.visit_str(&self.tree.place.resolve(&path).to_string_lossy()),
            None => self.deserialize_str(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Shape::Table(entries) = &self.tree.shape else { return self.deserialize_any(visitor) };
        let (known, unknown): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| keys.contains(&entry.key.as_str()));
        unknown.iter().for_each(|entry| self.report_unknown(entry, keys));
        let meant = |entry: &&Bound| suggest::nearest(&entry.key, keys.iter().copied());
        match visitor.visit_map(self.parts(known)) {
            // A misspelt key is one problem, not also a missing one.
            Err(Fault::Missing(key))
                if unknown.iter().filter_map(meant).any(|meant| meant == key) =>
            {
                Err(Fault::Settled)
            }
            read => read,
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match (self.leaf()?, &self.tree.shape) {
            (Some(value), _) => {
                Ok(ValueDeserializer::new(value).deserialize_enum(name, variants, visitor)?)
            }
            (_, Shape::Table(entries)) if entries.len() == 1 => {
                visitor.visit_enum(self.parts(entries))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let Shape::Table(entries) = &self.tree.shape else { return self.deserialize_any(visitor) };
        entries.iter().for_each(|entry| self.report_unknown(entry, &[]));
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }
}

/// The members of a list, or the entries of a table.
struct Parts<'a> {
    rest: IntoIter<Setting<'a>>,
    /// The entry whose key was read last.
    keyed: Option<Setting<'a>>,
}

impl<'a> Parts<'a> {
    fn value(&mut self) -> Result<Setting<'a>> {
        self.keyed.take().ok_or_else(|| Fault::Foreign("a value has no key".to_owned()))
    }
}

impl<'a> SeqAccess<'a> for Parts<'a> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.rest.next().map(|member| member.placing(|member| seed.deserialize(member))).transpose()
    }
}

impl<'a> MapAccess<'a> for Parts<'a> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.keyed = self.rest.next();
        let key =
            |entry: Setting<'a>| seed.deserialize(entry.tree.key.as_str().into_deserializer());
        self.keyed.map(|entry| entry.placing(key)).transpose()
    }

    fn next_value_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<T::Value> {
        self.value()?.placing(|entry| seed.deserialize(entry))
    }
}

/// serde's own adapter would read a variant's fields as a map, and so let an unknown key pass.
impl<'a> EnumAccess<'a> for Parts<'a> {
    type Error = Fault;
    type Variant = Setting<'a>;

    fn variant_seed<V: DeserializeSeed<'a>>(mut self, seed: V) -> Result<(V::Value, Setting<'a>)> {
        let name = self.next_key_seed(seed)?;
        Ok((name.ok_or_else(|| Fault::Foreign("the table is empty".to_owned()))?, self.value()?))
    }
}

impl<'a> VariantAccess<'a> for Setting<'a> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        self.placing(de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value> {
        self.placing(|value| seed.deserialize(value))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.placing(|list| list.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'a>>(
        self,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.placing(|table| table.deserialize_struct("", keys, visitor))
    }
}

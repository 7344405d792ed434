//! The terms in which the keys of job files are described.

use crate::Components;

/// What a value may be. A late one may also be text with `${...}` in it.
pub(super) enum Shape {
    Text,
    Boolean,
    Integer,
    /// Anything but a list or a table.
    Scalar,
    Choice(&'static [&'static str]),
    LateBoolean,
    LateInteger,
    LateNumber,
    LateChoice(&'static [&'static str]),
    List(&'static Shape),
    /// A list, or its only member.
    Several(&'static Shape),
    /// A table whose keys are the user's own names.
    Map(&'static Shape),
    Either(&'static [Shape]),
    Table(&'static Table),
    Component(&'static Role),
}

/// A key, its value, and what it means.
pub(super) struct Key(pub &'static str, pub Shape, pub &'static str);

/// In groups, since many tables share some.
pub(super) type Keys = &'static [&'static [Key]];

pub(super) struct Table {
    /// Unique among tables and roles.
    pub name: &'static str,
    pub keys: Keys,
}

/// A table whose `type` says what its other keys are.
pub(super) struct Role {
    pub name: &'static str,
    /// The keys of every built-in type.
    pub common: &'static [Key],
    pub types: &'static [Type],
    /// Its keys if it has no `type` and needs none.
    pub plain: &'static [Key],
    /// Whether it may have its `type` from a parent.
    pub inherits: bool,
    /// The types that a program has added.
    pub registered: fn(&Components) -> Vec<&str>,
}

/// A built-in type, what it does, and its keys.
pub(super) struct Type(pub &'static str, pub &'static str, pub Keys);

impl Role {
    pub const EMPTY: Self = Self {
        name: "",
        common: &[],
        types: &[],
        plain: &[],
        inherits: false,
        registered: |_| Vec::new(),
    };
}

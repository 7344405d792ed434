//! Flat files, as the `lines` reader and writer.

mod mapper;
mod reader;
mod tokenizer;
mod writer;

pub(super) use self::reader::{joined, list, reader};
pub(super) use self::writer::writer;
use crate::context::{Bean, Property};
use crate::table::Table;

/// Sets `key` to what `read` makes of the property `name`, if the bean has that.
fn carry<'t, T: Into<toml::Value>>(
    (bean, name): (&Bean<'t>, &str),
    (table, key): (&mut Table, &str),
    read: impl FnOnce(&Property<'t>) -> Option<T>,
) {
    if let Some(property) = bean.get(name)
        && let Some(value) = read(&property)
    {
        table.set_at(key, value, property.spot());
    }
}

fn flag(bean: &Bean<'_>, name: &str) -> Option<bool> {
    bean.get(name)?.flag()
}

/// To Java it is big-endian, unless a byte-order mark says otherwise.
fn is_plain_utf16(encoding: &str) -> bool {
    encoding.trim().replace(['-', '_'], "").eq_ignore_ascii_case("utf16")
}

/// The names under which Spring Batch saves the position of `bean`.
fn name_position(bean: &Bean<'_>, table: &mut Table, key: &str) {
    if flag(bean, "saveState") == Some(false) {
        bean.note("a restart goes on behind the last commit, where Spring Batch starts over");
    }
    table.set_some(key, super::spring_names(bean));
}

/// Reports the user's code in these properties, which only a port of the whole component can hold.
fn refuse_callbacks(bean: &Bean<'_>, names: &[&str]) {
    for callback in names.iter().filter_map(|name| bean.get(name)) {
        callback.bean(Bean::unported::<()>);
    }
}

//! Column names beside the names of a Java bean's properties.

/// Whether two names differ only in case and punctuation, as `customer_id` and `customerId` do.
pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(one).eq(letters(other))
}

/// The first of the `wanted` names that is like `column`, or else `column` in camel case.
pub(crate) fn property(column: &str, wanted: &[String]) -> String {
    if let Some(name) = wanted.iter().find(|name| are_alike(name, column)) {
        return name.clone();
    }
    let has_humps = column.contains(char::is_lowercase) && !column.contains('_');
    let mut name = String::new();
    for word in column.split(['_', ' ']) {
        let word = if has_humps { word.to_owned() } else { word.to_lowercase() };
        let mut letters = word.chars();
        match letters.next() {
            Some(first) if name.is_empty() => name.extend(first.to_lowercase()),
            first => name.extend(first.into_iter().flat_map(char::to_uppercase)),
        }
        name.extend(letters);
    }
    if name.is_empty() { column.to_owned() } else { name }
}

//! Fields as people and spreadsheets write them.

use crate::base::Error;

/// Returns a field without its double quotes, if it stands in a pair of them and any inside are
/// doubled.
pub fn unquoted(field: &str) -> String {
    let inner = field
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.replace("\"\"", "").contains('"'));
    inner.map_or_else(|| field.into(), |inner| inner.replace("\"\"", "\""))
}

/// Tells whether two fields are the header `input⇥output` of a table of pairs.
pub fn is_header_of_pairs(first: &str, second: &str) -> bool {
    let is_named = |field: &str, name: &str| unquoted(field).trim().eq_ignore_ascii_case(name);
    is_named(first, "input") && is_named(second, "output")
}

/// Makes the error for a field that should be a number.
pub fn not_a_number(field: &str) -> Error {
    Error::format(format!("`{field}` is not a number"))
}

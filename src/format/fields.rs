//! Fields as spreadsheets save them.

/// Without its double quotes, if it stands in a pair of them and any inside are doubled.
pub fn unquoted(field: &str) -> String {
    let inner = field
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.replace("\"\"", "").contains('"'));
    inner.map_or_else(|| field.into(), |inner| inner.replace("\"\"", "\""))
}

/// Whether every line starts with a quoted field. Only then are quotes in a file without a header no symbols.
pub fn are_quoted<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
    lines.into_iter().filter_map(|line| line.split('\t').next()).all(|first| unquoted(first) != first)
}

/// Without the empty ones at the end, beyond the first `least`.
pub fn tab_separated(line: &str, least: usize) -> Vec<&str> {
    let mut fields: Vec<&str> = line.split('\t').collect();
    while fields.len() > least && fields.pop_if(|field| field.trim().is_empty()).is_some() {}
    fields
}

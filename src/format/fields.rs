//! Fields as spreadsheets save them.

/// A header is looked for below this many lines of titles.
pub const MOST_TITLES: usize = 50;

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

/// How many of a file's filled lines are its header `input⇥output` and the titles above that.
pub fn pair_header(lines: &[(usize, &str)]) -> Option<usize> {
    let is_header = |line: &str| {
        tab_separated(line, 0).iter().map(|name| unquoted(name).trim().to_lowercase()).take(2).eq(["input", "output"])
    };
    let titles = lines.iter().take(MOST_TITLES).take_while(|(_, line)| tab_separated(line, 0).len() == 1).count();
    lines.get(titles).filter(|(_, line)| is_header(line)).map(|_| titles + 1)
}

//! Graphviz's language.

/// A quoted label that shows these lines as they are. Graphviz would read `\N` and `&amp;` in it as
/// codes.
pub fn label(lines: &[impl AsRef<str>]) -> String {
    let escape = |line: &str| {
        super::visible(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!(
        "\"{}\"",
        lines.iter().map(|line| escape(line.as_ref())).collect::<Vec<_>>().join("\\n")
    )
}

pub fn graph(statements: impl IntoIterator<Item = String>) -> String {
    let fonts = ["graph", "node", "edge"].map(|kind| format!("{kind} [fontname=Helvetica]"));
    format!(
        "digraph {{\n{}}}\n",
        fonts
            .into_iter()
            .chain(statements)
            .map(|statement| format!("  {statement};\n"))
            .collect::<String>()
    )
}

//! Graphviz's language.

use super::visible;

/// Returns a quoted label that shows these lines as they are.
pub fn label(lines: &[impl AsRef<str>]) -> String {
    let lines: Vec<String> = lines.iter().map(|line| escape(line.as_ref())).collect();
    format!("\"{}\"", lines.join("\\n"))
}

/// Escapes a line of a label. Graphviz would read `\N` and `&amp;` in it as codes.
fn escape(line: &str) -> String {
    visible(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Returns the statement that gives a graph or a cluster its caption.
pub fn caption(text: &str) -> String {
    format!("label={}", label(&[text]))
}

/// Returns a whole file with these statements.
pub fn graph(statements: &[String]) -> String {
    let mut text = String::from("digraph {\n");
    for kind in ["graph", "node", "edge"] {
        text += &format!("  {kind} [fontname=Helvetica];\n");
    }
    for statement in statements {
        text += &format!("  {statement};\n");
    }
    text + "}\n"
}

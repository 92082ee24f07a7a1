//! The keywords, operators and symbols that the REPL and the language server complete and explain.

use wfst::{SemiringKind, Tokens, editing};

const LANGUAGE: &str = include_str!("../../docs/language.md");
const STRINGS: &str = include_str!("../../docs/strings.md");

/// An operator or a constant that has a symbol.
pub struct Operator {
    /// Its symbol.
    pub symbol: &'static str,
    /// The names that complete to the symbol after a backslash.
    pub names: &'static [&'static str],
    /// Another way to write it, if the symbol is not ASCII.
    ascii: &'static str,
    meaning: &'static str,
}

/// The operators, those that bind tightest first.
#[rustfmt::skip]
pub const OPERATORS: [Operator; 14] = [
    Operator { symbol: "Σ", names: &["Sigma", "any"], ascii: "any",
        meaning: "any one symbol" },
    Operator { symbol: "ε", names: &["eps", "epsilon"], ascii: "eps",
        meaning: "the empty string" },
    Operator { symbol: ":", names: &[], ascii: "",
        meaning: "A:B reads a string of A and writes one of B" },
    Operator { symbol: "*", names: &[], ascii: "",
        meaning: "X* is zero or more; X? is zero or one; X{m,n} is m to n" },
    Operator { symbol: "⁺", names: &["plus"], ascii: "{1,}",
        meaning: "one or more" },
    Operator { symbol: "⁻¹", names: &["inv"], ascii: "^-1",
        meaning: "the inverse: input and output swapped" },
    Operator { symbol: "^", names: &[], ascii: "",
        meaning: "X^λ raises each path's weight to a power" },
    Operator { symbol: "·", names: &["cdot", "times"], ascii: ".",
        meaning: "concatenation, or a product with a number" },
    Operator { symbol: "@", names: &[], ascii: "",
        meaning: "X @ w is X with the weight w" },
    Operator { symbol: "∘", names: &["circ"], ascii: ">>",
        meaning: "composition, the left machine first" },
    Operator { symbol: "∩", names: &["cap"], ascii: "&",
        meaning: "intersection; A \\ B is A without the strings of B" },
    Operator { symbol: "▷", names: &["rhd", "triangleright"], ascii: "|>",
        meaning: "M ▷ A weighs M's output by A" },
    Operator { symbol: "◁", names: &["lhd", "triangleleft"], ascii: "<|",
        meaning: "A ◁ M weighs M's input by A" },
    Operator { symbol: "+", names: &[], ascii: "|",
        meaning: "the sum" },
];

/// The names that complete to a symbol after a backslash, besides those of the operators.
const SYMBOLS: [(&str, &str); 16] = [
    ("approx", "≈"),
    ("to", "→"),
    ("le", "≤"),
    ("ge", "≥"),
    ("ne", "≠"),
    ("alpha", "α"),
    ("beta", "β"),
    ("gamma", "γ"),
    ("delta", "δ"),
    ("theta", "θ"),
    ("lambda", "λ"),
    ("mu", "μ"),
    ("rho", "ρ"),
    ("sigma", "σ"),
    ("tau", "τ"),
    ("phi", "φ"),
];

impl Operator {
    /// Returns its row in the table of operators.
    pub fn line(&self) -> String {
        let name = self.names.first().map(|name| format!("\\{name}")).unwrap_or_default();
        format!("  {:3} {:5} {name:7} {}", self.symbol, self.ascii, self.meaning)
    }
}

/// Lists the words of the language that no definition has.
pub fn words() -> Vec<&'static str> {
    let mut words = editing::KEYWORDS.to_vec();
    words.extend(SemiringKind::ALL.map(SemiringKind::name));
    words.extend(Tokens::ALL.map(Tokens::name));
    words.push("exact");
    words
}

/// Lists the names after a backslash that have some start, each with its symbol.
pub fn symbols(typed: &str) -> Vec<(&'static str, &'static str)> {
    let mut fitting = Vec::new();
    for operator in &OPERATORS {
        fitting.extend(operator.names.iter().map(|&name| (name, operator.symbol)));
    }
    fitting.extend(SYMBOLS);
    fitting.retain(|(name, _)| name.starts_with(typed));
    fitting
}

/// Returns the help on a keyword or an operator.
pub fn help(word: &str) -> Option<String> {
    if editing::KEYWORDS.contains(&word) {
        return Some(section(word).into());
    }
    let is_written = |operator: &&Operator| operator.symbol == word || operator.ascii == word;
    OPERATORS.iter().find(is_written).map(Operator::line)
}

/// Returns the part of the manual that describes a keyword.
fn section(keyword: &str) -> &'static str {
    let heading = match keyword {
        "semiring" => "Semirings",
        "rewrite" | "when" => "Rewrite rules",
        "start" | "final" => "`transducer`",
        "let" | "print" | "assert" | "import" | "as" | "tokens" => "Statements",
        "for" | "in" | "do" => "Loops",
        "transducer" | "wta" | "grammar" | "wtt" | "stag" | "scftg" => &format!("`{keyword}`"),
        "true" | "false" => "Values",
        _ => "Operators",
    };
    let mut sections = [LANGUAGE, STRINGS].into_iter().flat_map(|page| page.split("\n##"));
    let section = sections
        .find(|section| section.lines().next().is_some_and(|first| first.contains(heading)));
    section.unwrap_or_default().trim_start_matches('#').trim()
}

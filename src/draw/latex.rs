//! Text that LaTeX prints as it stands, and never runs.
//!
//! ASCII, Greek and the signs of this language are spelt so that pdfLaTeX needs no package for them.
//! Any other character is left as UTF-8, for the document's fonts to provide.

/// The commands for the letters from α to ω, in the order of Unicode.
const SMALL_GREEK: [&str; 25] = [
    "\\alpha",
    "\\beta",
    "\\gamma",
    "\\delta",
    "\\varepsilon",
    "\\zeta",
    "\\eta",
    "\\theta",
    "\\iota",
    "\\kappa",
    "\\lambda",
    "\\mu",
    "\\nu",
    "\\xi",
    "o",
    "\\pi",
    "\\rho",
    "\\varsigma",
    "\\sigma",
    "\\tau",
    "\\upsilon",
    "\\varphi",
    "\\chi",
    "\\psi",
    "\\omega",
];

/// The commands for the letters from Α to Ω. Unicode has a gap where a final sigma would be.
const CAPITAL_GREEK: [&str; 25] = [
    "A",
    "B",
    "\\Gamma",
    "\\Delta",
    "E",
    "Z",
    "H",
    "\\Theta",
    "I",
    "K",
    "\\Lambda",
    "M",
    "N",
    "\\Xi",
    "O",
    "\\Pi",
    "P",
    "\\Sigma",
    "\\Sigma",
    "T",
    "\\Upsilon",
    "\\Phi",
    "X",
    "\\Psi",
    "\\Omega",
];

/// Returns the source for a line of text that has no control characters.
pub fn escape(text: &str) -> String {
    let mut source = String::new();
    for character in text.chars() {
        if let Some(formula) = formula(character) {
            source += &format!("\\ensuremath{{{formula}}}");
            continue;
        }
        match character {
            '#' | '$' | '%' | '&' | '_' => source += &format!("\\{character}"),
            // The default fonts have these only in typewriter type, and babel makes some active.
            '"' | '^' | '~' => source += &format!("{{\\ttfamily\\char{}}}", character as u32),
            // These would join their neighbours in a ligature, such as a dash.
            '-' | '`' | '\'' | '!' | '?' => source += &format!("{character}\\kern0pt{{}}"),
            ' ' => source += "\\ ",
            '␣' => source += "\\textvisiblespace{}",
            '…' => source += "\\dots{}",
            '–' => source += "\\textendash{}",
            _ => source.push(character),
        }
    }
    source
}

/// Returns the formula for a character that the fonts for text lack.
fn formula(character: char) -> Option<String> {
    let after = |first: char| character as usize - first as usize;
    let formula = match character {
        'α'..='ω' => SMALL_GREEK[after('α')],
        'Α'..='Ω' => return Some(format!("\\mathsf{{{}}}", CAPITAL_GREEK[after('Α')])),
        '₀'..='₉' => return Some(format!("{{}}_{{{}}}", after('₀'))),
        '\\' => "\\backslash",
        '{' => "\\lbrace",
        '}' => "\\rbrace",
        '<' => "<",
        '>' => ">",
        '|' => "\\vert",
        '⟨' => "\\langle",
        '⟩' => "\\rangle",
        '→' => "\\rightarrow",
        '⇒' => "\\Rightarrow",
        '↓' => "\\downarrow",
        '∗' => "\\ast",
        '·' => "\\cdot",
        '×' => "\\times",
        '−' => "-",
        '≤' => "\\leq",
        '≥' => "\\geq",
        '∞' => "\\infty",
        '∘' => "\\circ",
        '▷' => "\\triangleright",
        '◁' => "\\triangleleft",
        '∩' => "\\cap",
        '∪' => "\\cup",
        '⊥' => "\\bot",
        '⊤' => "\\top",
        '∅' => "\\emptyset",
        '≈' => "\\approx",
        'ϵ' => "\\epsilon",
        'ϕ' => "\\phi",
        '⁺' => "{}^+",
        '⁻' => "{}^-",
        '′' => "{}^\\prime",
        _ => return None,
    };
    Some(formula.into())
}

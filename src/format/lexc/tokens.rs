//! The tokens of a regular expression in Xerox's notation.

use super::scanner::{Scanner, unescaped};
use crate::base::Error;

/// These operators are known, but refused. They are looked for first, as some start like others.
const UNSUPPORTED: [&str; 26] = [
    "(->)", "(<-)", "@->", "@>", "->", "<->", "<-", "<=>", "<=", "=>", "<>", "||", "$.", "$?",
    "./.", "/", ".O.", ".P.", ".p.", ".-u.", ".-l.", ".#.", ".f", "[.", "\\\\\\", "`",
];

/// These are the operators and brackets.
const OPERATORS: [&str; 20] = [
    ".o.", ".x.", ".i", ".u", ".l", ".r", "|", "&", "-", ":", "*", "+", "~", "\\", "$", "(", ")",
    "[", "]", "?",
];

/// Tells whether a character ends a symbol that has no quotes.
fn is_reserved(character: char) -> bool {
    "-|<>!,.^:\";@~\\&?$+*/_(){}[]`".contains(character)
}

/// The least part of an expression.
#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// This is one of [`OPERATORS`].
    Operator(&'static str),
    /// This is the name of a definition, or else of one symbol.
    Name(String),
    /// This is the name of one symbol, or of ε if it is empty.
    Symbol(String),
    /// This is a string of characters, from between braces.
    Characters(&'a str),
    /// This repeats its operand, as `^{2,3}` does.
    Power {
        /// There are at least so many copies.
        min: usize,
        /// There are at most so many.
        max: Option<usize>,
    },
    /// This numeral, from after `::`, is a cost.
    Cost(&'a str),
}

/// A regular expression that is not yet parsed.
pub struct Expression<'a> {
    /// These are its tokens, each with the number of its line.
    pub tokens: Vec<(Token<'a>, usize)>,
    /// It ends on this line.
    pub last_line: usize,
}

impl<'a> Expression<'a> {
    /// Reads tokens up to some character, and moves past that.
    pub fn read(scanner: &mut Scanner<'a>, end: char) -> Result<Self, Error> {
        let first_line = scanner.line;
        let mut tokens = Vec::new();
        loop {
            match scanner.peek() {
                Some(next) if next == end => {
                    scanner.take(1);
                    return Ok(Self { tokens, last_line: scanner.line });
                }
                None | Some(';') => {
                    let message = format!("this regular expression lacks its closing `{end}`");
                    return Err(Error::format(message).at(first_line));
                }
                Some(next) => tokens.push((token(scanner, next)?, scanner.line)),
            }
        }
    }

    /// Lists the names in it.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|(token, _)| match token {
            Token::Name(name) | Token::Symbol(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// Reads the token that starts with the next character.
fn token<'a>(scanner: &mut Scanner<'a>, next: char) -> Result<Token<'a>, Error> {
    if let Some(operator) = UNSUPPORTED.iter().find(|&own| scanner.rest.starts_with(own)) {
        return Err(scanner
            .error(format!("the operator `{operator}` is not supported in a lexc file"))
            .with_hint("compile the file with foma or hfst-lexc, and load what that writes"));
    }
    if scanner.skip("::") {
        let is_numeric = |own: char| matches!(own, '0'..='9' | '.');
        let sign = usize::from(scanner.rest.starts_with(['-', '+']));
        let digits = scanner.rest[sign..].chars().take_while(|&own| is_numeric(own)).count();
        return Ok(Token::Cost(scanner.take(sign + digits)));
    }
    if let Some(operator) = OPERATORS.iter().find(|own| scanner.skip(own)) {
        return Ok(Token::Operator(operator));
    }
    match next {
        '"' => quoted(scanner).map(Token::Symbol),
        '{' => scanner.enclosed('}').map(Token::Characters),
        '^' => power(scanner).ok_or_else(|| {
            scanner
                .error("a power is written ^2, ^{2,4}, ^<3 or ^>1")
                .with_hint("write %^ for the character itself")
        }),
        _ if next == '#' || is_reserved(next) => Err(scanner
            .error(format!("`{next}` cannot stand here in a regular expression"))
            .with_hint(format!("write %{next} for the character, or put its symbol in quotes"))),
        _ => Ok(match scanner.word(is_reserved)? {
            "0" => Token::Symbol(String::new()),
            word => Token::Name(unescaped(word)),
        }),
    }
}

/// Reads a symbol in quotes, in which a backslash escapes.
fn quoted(scanner: &mut Scanner) -> Result<String, Error> {
    let mut name = String::new();
    let mut rest = scanner.rest[1..].chars();
    loop {
        let character = match rest.next() {
            None | Some('\n') => return Err(scanner.unclosed("\"")),
            Some('"') => break,
            Some('\\') => escape(&mut rest).ok_or_else(|| {
                scanner.error(r#"the escapes in quotes are \\, \", \n, \r, \t and \u0000"#)
            })?,
            Some(other) => other,
        };
        name.push(character);
    }
    scanner.take(scanner.rest.len() - rest.as_str().len());
    Ok(name)
}

/// Reads what follows a backslash, unless it is no escape.
fn escape(rest: &mut std::str::Chars) -> Option<char> {
    match rest.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'u' => {
            let digits: String = rest.take(4).collect();
            char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
        }
        same @ ('\\' | '"') => Some(same),
        _ => None,
    }
}

/// Reads a power from its `^` on, unless it is malformed.
fn power<'a>(scanner: &mut Scanner<'a>) -> Option<Token<'a>> {
    let number = |scanner: &mut Scanner| {
        let length = scanner.rest.bytes().take_while(u8::is_ascii_digit).count();
        scanner.take(length).parse::<usize>().ok()
    };
    if scanner.skip("^<") {
        return Some(Token::Power { min: 0, max: Some(number(scanner)?.checked_sub(1)?) });
    }
    if scanner.skip("^>") {
        return Some(Token::Power { min: number(scanner)?.checked_add(1)?, max: None });
    }
    scanner.skip("^");
    let has_braces = scanner.skip("{");
    let min = number(scanner)?;
    let max = if scanner.skip(",") { number(scanner)? } else { min };
    let is_whole = !has_braces || scanner.skip("}");
    (is_whole && min <= max).then_some(Token::Power { min, max: Some(max) })
}

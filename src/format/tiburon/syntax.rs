//! The parts of one line: its comment, weight and tie, its tokens, and its trees.

use smallvec::SmallVec;

use crate::base::Error;
use crate::symbol::Symbol;
use crate::trees::Tree;

/// A symbol, a state or a variable, with its quotes if it has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name<'a>(pub &'a str);

impl<'a> Name<'a> {
    /// Returns the name without its quotes.
    pub fn text(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(self.0)
    }

    /// Returns the label that the name stands for.
    pub fn symbol(self) -> Symbol {
        if self.0 == "*e*" { Symbol::EPSILON } else { Symbol::named(self.text()) }
    }
}

/// A piece of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// This is a name.
    Name(Name<'a>),
    /// This is `(`.
    Open,
    /// This is `)`.
    Close,
    /// This is `->`.
    Arrow,
    /// This is the `.` after a state.
    Dot,
    /// This is the `:` after a variable.
    Colon,
    /// This is such a colon with a label right after it.
    Constraint,
}

/// Which characters, besides brackets, are no part of a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    /// There are no others, as in a grammar or an example.
    Plain,
    /// Dots and colons are marks, as on the left of a transducer's rule.
    Left,
    /// Dots are marks, as on the right of one.
    Right,
}

/// A node of a tree or a symbol of a string.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// This is a name and its number of children.
    Node(Name<'a>, u32),
    /// This is `x1:`, or `x1:NP` with the label that its root must have.
    Variable(Name<'a>, Option<Symbol>),
    /// This is `q.x1`.
    Call {
        /// This state goes on with the subtree.
        state: Name<'a>,
        /// This names the subtree.
        variable: Name<'a>,
    },
}

/// Returns the length of the quoted name at the start of a text, if it is closed. Three quotes name
/// the quote itself.
fn quoted_length(text: &str) -> Option<usize> {
    if text.starts_with("\"\"\"") { Some(3) } else { Some(text[1..].find('"')? + 2) }
}

/// Returns a line without its comment and the spaces round it.
pub fn without_comment(line: &str) -> &str {
    let mut end = 0;
    while let Some(offset) = memchr::memchr2(b'%', b'"', &line.as_bytes()[end..]) {
        end += offset;
        if line[end..].starts_with('%') {
            return line[..end].trim_ascii();
        }
        let Some(length) = quoted_length(&line[end..]) else { break };
        end += length;
    }
    line.trim_ascii()
}

/// Returns a line without its comment, and without the weight that a k-best list puts after a tree.
pub fn without_weight(line: &str) -> &str {
    RuleText::of(without_comment(line)).sides.trim_ascii()
}

/// A rule's line, cut at the marks that only its end can have.
pub struct RuleText<'a> {
    /// This holds both sides and the arrow.
    pub sides: &'a str,
    /// This follows the `#`.
    pub weight: Option<&'a str>,
    /// This follows the `@`.
    pub tie: Option<u64>,
}

impl<'a> RuleText<'a> {
    /// Cuts a line that has no comment. Elsewhere in it, `#` and `@` are parts of symbols.
    pub fn of(line: &'a str) -> Self {
        let mut text = Self { sides: line, weight: None, tie: None };
        if let Some((before, after)) = line.rsplit_once('@')
            && let Ok(tie) = after.trim_ascii().parse()
        {
            text.sides = before;
            text.tie = Some(tie);
        }
        if let Some((before, after)) = text.sides.rsplit_once('#')
            && !after.trim_ascii().is_empty()
            && !after.contains([')', '"', '>'])
        {
            text.sides = before;
            text.weight = Some(after.trim_ascii());
        }
        text
    }
}

/// Tells whether a text is empty, or starts with something that is no part of a name without
/// quotes.
fn ends_name(text: &[u8], marks: Marks) -> bool {
    match text {
        [] | [b'(' | b')' | b'"', ..] | [b'-', b'>', ..] => true,
        [b'.', ..] => marks != Marks::Plain,
        [b':', ..] => marks == Marks::Left,
        [byte, ..] => byte.is_ascii_whitespace(),
    }
}

/// Returns the token at the start of a text, and its length. The text must not be empty or start
/// with a space.
#[inline(always)]
pub fn first_token(text: &str, marks: Marks) -> Result<(Token<'_>, usize), Error> {
    let bytes = text.as_bytes();
    let length = match bytes {
        [b'(', ..] => return Ok((Token::Open, 1)),
        [b')', ..] => return Ok((Token::Close, 1)),
        [b'-', b'>', ..] => return Ok((Token::Arrow, 2)),
        [b'.', ..] if marks != Marks::Plain => return Ok((Token::Dot, 1)),
        [b':', rest @ ..] if marks == Marks::Left => {
            let has_label = rest.starts_with(b"\"") || !ends_name(rest, marks);
            return Ok((if has_label { Token::Constraint } else { Token::Colon }, 1));
        }
        [b'"', ..] => {
            quoted_length(text).ok_or_else(|| Error::format("a quote is never closed"))?
        }
        _ => (1..bytes.len()).find(|&end| ends_name(&bytes[end..], marks)).unwrap_or(bytes.len()),
    };
    if &text[..length] == "\"\"" {
        return Err(
            Error::format("a quoted symbol is empty").with_hint("the empty string is written *e*")
        );
    }
    Ok((Token::Name(Name(&text[..length])), length))
}

/// Replaces `tokens` by those of a text.
pub fn tokenize<'a>(
    text: &'a str,
    mut marks: Marks,
    tokens: &mut Vec<Token<'a>>,
) -> Result<(), Error> {
    tokens.clear();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let (token, length) = first_token(rest, marks)?;
        if token == Token::Arrow && marks == Marks::Left {
            marks = Marks::Right;
        }
        tokens.push(token);
        rest = rest[length..].trim_ascii_start();
    }
    Ok(())
}

/// Replaces `items` by those of some trees, in pre-order, and returns the number of trees.
pub fn parse<'a>(mut tokens: &[Token<'a>], items: &mut Vec<Item<'a>>) -> Result<u32, Error> {
    let mut open: SmallVec<[usize; 8]> = SmallVec::new();
    let mut roots = 0;
    items.clear();
    while !tokens.is_empty() {
        let (item, length) = match *tokens {
            [Token::Close, ..] => {
                open.pop().ok_or_else(|| Error::format("a `)` closes nothing"))?;
                tokens = &tokens[1..];
                continue;
            }
            [Token::Name(name), Token::Colon, ..] => (Item::Variable(name, None), 2),
            [Token::Name(name), Token::Constraint, Token::Name(label), ..] => {
                (Item::Variable(name, Some(label.symbol())), 3)
            }
            [Token::Name(state), Token::Dot, Token::Name(variable), ..] => {
                (Item::Call { state, variable }, 3)
            }
            [Token::Name(name), Token::Open, ..] => (Item::Node(name, 0), 2),
            [Token::Name(name), ..] => (Item::Node(name, 0), 1),
            _ => {
                return Err(Error::format("a `(`, `.`, `:` or `->` stands where a symbol should")
                    .with_hint("quote symbols that hold one"));
            }
        };
        match open.last().map(|&parent| &mut items[parent]) {
            Some(Item::Node(_, arity)) => *arity += 1,
            _ => roots += 1,
        }
        if tokens[length - 1] == Token::Open {
            open.push(items.len());
        }
        items.push(item);
        tokens = &tokens[length..];
    }
    if open.is_empty() { Ok(roots) } else { Err(Error::format("a `(` is never closed")) }
}

/// Returns the number of trees in a text, and their nodes in pre-order.
fn read_nodes(text: &str) -> Result<(u32, Vec<(Symbol, u32)>), Error> {
    let mut tokens = Vec::new();
    let mut items = Vec::new();
    tokenize(without_comment(text), Marks::Plain, &mut tokens)?;
    let count = parse(&tokens, &mut items)?;
    let mut nodes = Vec::new();
    for item in items {
        if let Item::Node(name, arity) = item {
            nodes.push((name.symbol(), arity));
        }
    }
    Ok((count, nodes))
}

/// Reads a tree written as `S(NP(I) sleep)`.
pub fn read_tree(text: &str) -> Result<Tree, Error> {
    match read_nodes(text)? {
        (1, nodes) => Ok(Tree(nodes)),
        (count, _) => Err(Error::format(format!("expected one tree, but found {count}"))),
    }
}

/// Reads a string, whose words may be quoted.
pub fn read_words(text: &str) -> Result<Vec<Symbol>, Error> {
    let (count, nodes) = read_nodes(text)?;
    if count as usize != nodes.len() {
        return Err(Error::format("expected a string, but found a tree")
            .with_hint("quote words that hold a bracket"));
    }
    Ok(nodes.into_iter().map(|(word, _)| word).filter(|&word| word != Symbol::EPSILON).collect())
}

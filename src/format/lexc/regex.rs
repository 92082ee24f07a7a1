//! The machines of regular expressions in Xerox's notation.
//!
//! These are the operators, from the loosest to the tightest, as in foma's `regex.y`:
//!
//! | operators | meaning |
//! | --- | --- |
//! | `.o.` `.x.` | Composition and the cross product. |
//! | `\|` `&` `-` | Union, intersection and difference. |
//! | a space | Concatenation. |
//! | `~` `$` | The complement, and the strings that contain one of the operand's. |
//! | `*` `+` `^` `.i` `.u` `.l` `.r` `:` `::` | Repetition, the inverse, the two sides, the reverse, the cross product and a cost. |
//! | `\` | Any other single symbol. |

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tokens::{Expression, Token};
use crate::base::{Error, deep, limits};
use crate::format::Scale;
use crate::format::xerox::{EPSILONS, Others};
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::{Label, Symbol, Tokens};
use crate::weight::Weight;

/// What names and `?` stand for.
pub struct Environment<W> {
    /// These are the definitions so far.
    definitions: FxHashMap<String, StringMachine<W>>,
    /// This accepts any one symbol that is no flag.
    any: StringMachine<W>,
}

impl<W: Weight> Environment<W> {
    /// Starts without definitions, for a file with these flags.
    pub fn new(flags: &[Symbol]) -> Self {
        let Others(any) = Others::than(flags.iter().copied());
        Self {
            definitions: FxHashMap::default(),
            any: Transducer::path([(any, Label::COPY)]).into(),
        }
    }

    /// Gives an expression a name.
    pub fn define(&mut self, name: &str, expression: &Expression) -> Result<(), Error> {
        let machine = self.evaluate(expression)?.optimize();
        let machine = machine.map_err(|failure| Error::from(failure).at(expression.last_line))?;
        self.definitions.insert(name.into(), machine.into());
        Ok(())
    }

    /// Returns the trim transducer of an expression.
    pub fn evaluate(&self, expression: &Expression) -> Result<Arc<Transducer<W>>, Error> {
        let mut parser = Parser { environment: self, rest: &expression.tokens, depth: 0 };
        parser.whole().map_err(|error| {
            error.at(parser.rest.first().map_or(expression.last_line, |&(_, line)| line))
        })
    }
}

/// Parses an expression by recursive descent, and evaluates it on the way.
struct Parser<'a, W> {
    /// This says what names stand for.
    environment: &'a Environment<W>,
    /// These tokens are still to be read.
    rest: &'a [(Token<'a>, usize)],
    /// So many brackets and prefixes are open.
    depth: usize,
}

/// The machine of a part of an expression.
type Parsed<W> = Result<StringMachine<W>, Error>;

impl<'a, W: Weight> Parser<'a, W> {
    /// Returns the next token.
    fn peek(&self) -> Option<&'a Token<'a>> {
        self.rest.first().map(|(token, _)| token)
    }

    /// Moves past the next token.
    fn advance(&mut self) {
        self.rest.split_off_first();
    }

    /// Moves past the next token if it is one of some operators, and returns that.
    fn operator(&mut self, among: &[&str]) -> Option<&'static str> {
        let &Token::Operator(operator) = self.peek()? else { return None };
        if !among.contains(&operator) {
            return None;
        }
        self.advance();
        Some(operator)
    }

    /// Makes the error for a place that has something other than what is `wanted`.
    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek() {
            None => "its end".into(),
            Some(Token::Operator(operator)) => format!("`{operator}`"),
            Some(Token::Power { .. }) => "`^`".into(),
            Some(Token::Cost(_)) => "`::`".into(),
            Some(_) => "a symbol".into(),
        };
        Error::format(format!("this regular expression has {found} where it needs {wanted}"))
    }

    /// Parses a part within another.
    fn nested(&mut self, part: fn(&mut Self) -> Parsed<W>) -> Parsed<W> {
        self.depth += 1;
        limits::within(self.depth, &limits::NESTING, "open brackets")?;
        let machine = deep(|| part(self))?;
        self.depth -= 1;
        Ok(machine)
    }

    /// Parses all tokens.
    fn whole(&mut self) -> Result<Arc<Transducer<W>>, Error> {
        let machine = self.composition()?;
        if !self.rest.is_empty() {
            return Err(self.unexpected("its end"));
        }
        Ok(machine.build()?)
    }

    /// Parses the operands of `.o.` and `.x.`.
    fn composition(&mut self) -> Parsed<W> {
        let mut left = self.union()?;
        while let Some(operator) = self.operator(&[".o.", ".x."]) {
            let right = self.union()?;
            left = if operator == ".o." { left.compose(&right) } else { left.cross(&right)? };
        }
        Ok(left)
    }

    /// Parses the operands of `|`, `&` and `-`.
    fn union(&mut self) -> Parsed<W> {
        let mut terms = vec![self.concatenation()?];
        while let Some(operator) = self.operator(&["|", "&", "-"]) {
            let right = self.concatenation()?;
            if operator == "|" {
                terms.push(right);
                continue;
            }
            let left = StringMachine::sum(terms);
            let role = "each side of `&` and `-`";
            left.require_acceptor(role)?;
            right.require_acceptor(role)?;
            terms =
                vec![if operator == "&" { left.compose(&right) } else { left.difference(&right)? }];
        }
        Ok(StringMachine::sum(terms))
    }

    /// Parses parts that follow each other.
    fn concatenation(&mut self) -> Parsed<W> {
        let mut parts = vec![self.prefixed()?];
        while let Some(
            Token::Operator("~" | "$" | "\\" | "(" | "[" | "?")
            | Token::Name(_)
            | Token::Symbol(_)
            | Token::Characters(_),
        ) = self.peek()
        {
            parts.push(self.prefixed()?);
        }
        Ok(StringMachine::concat(parts))
    }

    /// Parses an operand with any `~` and `$` before it.
    fn prefixed(&mut self) -> Parsed<W> {
        let Some(operator) = self.operator(&["~", "$"]) else { return self.suffixed() };
        let operand = self.nested(Self::prefixed)?;
        let everything = self.environment.any.star();
        if operator == "$" {
            return Ok(StringMachine::concat(vec![everything.clone(), operand, everything]));
        }
        Ok(everything.difference(operand.require_acceptor("the operand of `~`")?)?)
    }

    /// Parses an operand with any operators after it.
    fn suffixed(&mut self) -> Parsed<W> {
        let mut machine = self.atom()?;
        loop {
            machine = match self.peek() {
                Some(Token::Operator(":")) => {
                    self.advance();
                    machine = machine.cross(&self.atom()?)?;
                    continue;
                }
                Some(Token::Operator("*")) => machine.star(),
                Some(Token::Operator("+")) => machine.repeat(1, None)?,
                Some(Token::Operator(".i")) => machine.inverse(),
                Some(Token::Operator(".u")) => machine.project(Side::Input)?,
                Some(Token::Operator(".l")) => machine.project(Side::Output)?,
                Some(Token::Operator(".r")) => machine.reverse()?,
                Some(&Token::Power { min, max }) => machine.repeat(min, max)?,
                Some(Token::Cost(numeral)) => machine.scale(Scale::Costs.weight(numeral)?),
                _ => return Ok(machine),
            };
            self.advance();
        }
    }

    /// Parses a symbol, a name or what brackets hold, with any `\` before it.
    fn atom(&mut self) -> Parsed<W> {
        let any = &self.environment.any;
        match self.operator(&["\\", "?", "[", "("]) {
            Some("\\") => {
                let operand = self.nested(Self::atom)?;
                return Ok(any.difference(&operand)?);
            }
            Some("[") => return self.bracketed("]"),
            Some("(") => return Ok(self.bracketed(")")?.repeat(0, Some(1))?),
            Some(_) => return Ok(any.clone()),
            None => {}
        }
        let machine = match self.peek() {
            Some(Token::Name(name)) => match self.environment.definitions.get(name) {
                Some(defined) => defined.clone(),
                None => symbol(name),
            },
            Some(Token::Symbol(name)) => symbol(name),
            Some(Token::Characters(text)) => {
                StringMachine::string(&Tokens::Chars.cut_as_written(text))
            }
            _ => return Err(self.unexpected("an operand")),
        };
        self.advance();
        Ok(machine)
    }

    /// Parses what stands before a closing bracket, which may be nothing.
    fn bracketed(&mut self, closing: &str) -> Parsed<W> {
        if self.operator(&[closing]).is_some() {
            return Ok(StringMachine::string(&[]));
        }
        let inside = self.nested(Self::composition)?;
        self.operator(&[closing]).ok_or_else(|| self.unexpected(&format!("`{closing}`")))?;
        Ok(inside)
    }
}

/// Returns the acceptor of the symbol with a name, which may be that of ε.
fn symbol<W: Weight>(name: &str) -> StringMachine<W> {
    if name.is_empty() || EPSILONS.contains(&name) {
        return StringMachine::string(&[]);
    }
    StringMachine::string(&[Symbol::named(name)])
}

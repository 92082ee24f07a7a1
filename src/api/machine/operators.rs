//! The operators of the language, as methods. Each keeps paths apart, and most only record an
//! expression.

use std::sync::Arc;

use crate::api::{Result, Text};
use crate::base::{Error, Failure};
use crate::format::model;
use crate::machine::{Machine, Power, Typed};
use crate::strings::{Side, StringMachine};
use crate::symbol::{self, Tokens};
use crate::trees::TreeMachine;
use crate::weight::{Number, Semiring, Weight, with_weight};

impl Machine {
    /// Returns the sum `A + B + …` of one or more machines.
    pub fn sum(terms: &[Self]) -> Result<Self> {
        let first =
            terms.first().ok_or_else(|| Error::argument("a sum of machines needs a term"))?;
        let tokens = terms.iter().find_map(|term| term.tokens);
        with_weight!(first.semiring(), |W| {
            let typed =
                terms.iter().map(|term| term.typed::<W>().cloned()).collect::<Result<_, _>>()?;
            Ok(Self::new(Typed::sum(typed)?, tokens))
        })
    }

    /// Returns the concatenation `A · B · …` of one or more string machines.
    pub fn concat(parts: &[Self]) -> Result<Self> {
        let first = parts
            .first()
            .ok_or_else(|| Error::argument("a concatenation of machines needs a part"))?;
        let tokens = parts.iter().find_map(|part| part.tokens);
        with_weight!(first.semiring(), |W| {
            let typed = parts
                .iter()
                .map(|part| part.string_machine::<W>("concatenation"))
                .collect::<Result<_>>()?;
            Ok(Self::new(Typed::String(StringMachine::concat(typed)), tokens))
        })
    }

    /// Returns the closure `X*`.
    pub fn star(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.string_machine::<W>("repetition")?.star())
        ))
    }

    /// Returns `X{least,most}`, or `X{least,}` if there is no most.
    pub fn repeat(&self, least: usize, most: Option<usize>) -> Result<Self> {
        if let Some(most) = most
            && most < least
        {
            return Err(Error::argument(format!(
                "a repetition cannot go from {least} down to {most}"
            )));
        }
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.string_machine::<W>("repetition")?.repeat(least, most)?)
        ))
    }

    /// Returns the inverse `X⁻¹`, with input and output swapped.
    pub fn inverse(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(self.result(self.typed::<W>()?.inverse()?)))
    }

    /// Returns `X @ w`, in which each path is multiplied by a weight of the machine's semiring.
    pub fn scale(&self, weight: &Number) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.typed::<W>()?.scale(W::from_number(weight)?)?)
        ))
    }

    /// Returns `X / w`, in which each path is divided by a weight of the machine's semiring.
    pub fn divide(&self, weight: &Number) -> Result<Self> {
        fn reciprocal<W: Weight>(weight: &Number) -> Result<W, Failure> {
            let divisor = W::from_number(weight)?;
            if divisor.is_zero() {
                Err(Failure::DivisionByZero)
            } else {
                Ok(W::one().divide(&divisor))
            }
        }
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.typed::<W>()?.scale(reciprocal(weight)?)?)
        ))
    }

    /// Returns `-X`, which only the real semiring has.
    pub fn negate(&self) -> Result<Self> {
        if !self.semiring().is_real() {
            let semiring = self.semiring().to_string();
            let error =
                Error::from(Failure::NeedsReal { operation: "subtracting a machine", semiring });
            return Err(error.with_hint("`A \\ B` is A without the strings of B"));
        }
        self.scale(&Number::whole(-1, true))
    }

    /// Returns `X^λ`, in which the weight of each path is raised to a power of at least zero.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        if exponent.is_negative() || !exponent.is_finite() {
            return Err(Failure::NegativeExponent(exponent.to_string()).into());
        }
        if exponent.to_integer() == Some(1) {
            return Ok(self.clone());
        }
        with_weight!(self.semiring(), |W| {
            let typed = self.typed::<W>()?;
            let mut raised = self.result(typed.power(exponent)?);
            if let Typed::String(_) = typed {
                raised.raised_from = self.as_base(exponent).map(Arc::new);
            }
            Ok(raised)
        })
    }

    /// Describes a power of this machine, unless its exponent in all is out of range.
    fn as_base(&self, exponent: &Number) -> Option<Power> {
        let Some(inner) = &self.raised_from else {
            return Some(Power { base: self.clone(), exponent: exponent.clone() });
        };
        Some(Power { base: inner.base.clone(), exponent: inner.exponent.times(exponent).ok()? })
    }

    /// Returns `A:B`, which pairs every string of this acceptor with every string of the other.
    pub fn cross(&self, other: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(self.joint_result(
                other,
                self.string_machine::<W>("`:`")?.cross(&other.string_machine("`:`")?)?,
            ))
        })
    }

    /// Returns `A \ B`: this acceptor without any string or tree that has a path or a derivation in
    /// the other.
    pub fn without(&self, other: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            if let (Typed::Tree(own), Typed::Tree(excluded)) = (self.typed::<W>()?, other.typed()?)
            {
                return Ok(self.joint_result(other, own.difference(excluded)?));
            }
            Ok(self.joint_result(
                other,
                self.string_machine::<W>("`\\`")?.difference(&other.string_machine("`\\`")?)?,
            ))
        })
    }

    /// Returns the composition `X ∘ Y`, in which this machine comes first.
    pub fn compose(&self, other: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.joint_result(other, self.typed::<W>()?.compose(other.typed()?)?)
        ))
    }

    /// Returns the intersection `A ∩ B` of two acceptors.
    pub fn intersect(&self, other: &Self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.joint_result(other, self.typed::<W>()?.intersect(other.typed()?)?)
        ))
    }

    /// Returns this machine with one side weighted by an acceptor: `A ◁ M` for the input, and `M ▷
    /// A` for the output.
    pub fn product(&self, side: Side, acceptor: &Self) -> Result<Self> {
        let role = match side {
            Side::Input => "the left side of `◁`",
            Side::Output => "the right side of `▷`",
        };
        with_weight!(self.semiring(), |W| {
            Ok(self
                .joint_result(acceptor, self.typed::<W>()?.product(side, acceptor.typed()?, role)?))
        })
    }

    /// Returns the acceptor of one side, in which each string or tree is weighted by the sum over
    /// the other side.
    pub fn project(&self, side: Side) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(self.result(self.typed::<W>()?.project(side)?)))
    }

    /// Returns the string machine that reads and writes its strings backwards.
    pub fn reverse(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.string_machine::<W>("`reverse`")?.reverse()?)
        ))
    }

    /// Returns the tree automaton of all trees whose yield is in this string acceptor.
    pub fn yields(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            let acceptor = self.string_machine::<W>("`yields`")?;
            Ok(self.result(match self.raised_from.as_deref() {
                Some(Power { base, exponent }) => {
                    let base = base.string_machine("`yields`")?;
                    TreeMachine::yields_of_power(&base, exponent, &acceptor)?
                }
                None => TreeMachine::yields(&acceptor)?,
            }))
        })
    }

    /// Returns the machine in another semiring. Between probabilities and costs, p becomes −ln p
    /// and back.
    pub fn convert(&self, target: Semiring) -> Result<Self> {
        if self.semiring() == target {
            return Ok(self.clone());
        }
        model::convert(self, target, &|weight| self.semiring().convert(weight, target))
    }

    /// Spells a string as one side of this machine does, where Unicode has several spellings for
    /// it. Plain text is cut as the machine says, and under longest match any characters are.
    pub fn respell(&self, text: &Text, side: Side) -> Text {
        // Characters are quicker to look at than the words that they are cut into.
        let is_ascii = symbol::is_ascii(&text.symbols);
        let text = &*text.cut_for(self.tokens());
        let is_longest = self.tokens() == Tokens::Longest && !text.spaced;
        if !is_longest && is_ascii {
            return text.clone();
        }
        with_weight!(self.semiring(), |W| match self.typed::<W>() {
            Ok(Typed::String(machine)) => {
                let spelling = machine.spelling(side);
                let mut symbols = spelling.respell(&text.symbols);
                if is_longest {
                    symbols = spelling.long_symbols().join(symbols);
                }
                Text { symbols: symbols.into(), ..*text }
            }
            _ => text.clone(),
        })
    }
}

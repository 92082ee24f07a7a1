//! Paths of string machines and derivations of tree machines, as one kind of value.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::{Item, Result, Text, View};
use crate::base::{self, counted};
use crate::draw::{self, PictureFormat};
use crate::strings::{Path, Side};
use crate::symbol::{Symbol, Tokens};
use crate::trees::{History, TreeDerivation};
use crate::weight::{Number, Semiring, Weight};

/// A path or a derivation, such as [`Machine::best`](crate::Machine::best) finds.
///
/// It prints as its input, its output if that differs, and its weight.
#[derive(Clone)]
pub struct Derivation {
    details: Arc<dyn Details>,
    /// How its machine cuts text.
    tokens: Tokens,
}

/// One step of a derivation.
#[derive(Clone, Debug)]
pub struct Step {
    /// The symbol that a path reads, or the input tree so far.
    pub input: Item,
    /// The symbol that a path writes, or the output tree so far.
    pub output: Item,
}

/// The parts of a derivation in some semiring, which are worked out when asked for.
pub(super) trait Details: Send + Sync + 'static {
    fn semiring(&self) -> Semiring;
    fn weight(&self) -> Number;
    fn side(&self, side: Side) -> Item;
    fn steps(&self) -> base::Result<Vec<Step>>;
    fn rules(&self) -> Vec<Vec<String>>;
    fn shares(&self) -> Vec<Number>;
    fn picture(&self, format: PictureFormat) -> base::Result<String>;
    /// Returns what a picture of a run or of steps needs, which only a tree derivation has.
    fn history(&self) -> base::Result<Option<History<'_>>>;
}

impl Derivation {
    /// Wraps a path or a tree derivation.
    pub(super) fn new(details: impl Details, tokens: Tokens) -> Self {
        Self { details: Arc::new(details), tokens }
    }

    /// Returns what it reads or writes.
    fn side(&self, side: Side) -> Item {
        match self.details.side(side) {
            Item::Text(text) => text.shown(self.tokens).into(),
            other => other,
        }
    }

    /// Returns the semiring of its weight.
    pub fn semiring(&self) -> Semiring {
        self.details.semiring()
    }

    /// Returns its weight.
    pub fn weight(&self) -> Number {
        self.details.weight()
    }

    /// Returns the string or tree that it reads.
    pub fn input(&self) -> Item {
        self.side(Side::Input)
    }

    /// Returns the string or tree that it writes.
    pub fn output(&self) -> Item {
        self.side(Side::Output)
    }

    /// Lists its steps: the transitions of a path, or both trees after each rule.
    pub fn steps(&self) -> Result<Vec<Step>> {
        Ok(self.details.steps()?)
    }

    /// Lists, for each tree model in its machine's expression, the rules of that model that it
    /// uses.
    pub fn rules(&self) -> Vec<Vec<String>> {
        self.details.rules()
    }

    /// Lists the factors of its weight: one for each tree model, and a last for all lattices and
    /// coefficients.
    pub fn shares(&self) -> Vec<Number> {
        self.details.shares()
    }

    /// Draws it.
    pub fn draw(&self, format: PictureFormat) -> Result<String> {
        Ok(self.details.picture(format)?)
    }

    /// Draws a tree derivation as a run, or in steps.
    pub fn draw_view(&self, view: View, format: PictureFormat) -> Result<String> {
        let history = || self.details.history()?.ok_or_else(|| view.refusal());
        Ok(match view {
            View::Run => draw::run(&history()?, format)?,
            View::Steps => draw::steps(&history()?, format)?,
            View::Step(applied) => draw::step(&history()?, applied, format)?,
            View::Chart => return Err(view.refusal()),
        })
    }

    /// Describes it on several lines, with each model's rules and share.
    pub fn explain(&self) -> String {
        let mut text = self.to_string();
        let shares: Vec<String> =
            self.shares().iter().map(|share| self.semiring().spell(share)).collect();
        for (number, (rules, share)) in (1..).zip(self.rules().iter().zip(&shares)) {
            let _ = write!(text, "\nmodel {number}: {share}");
            for rule in rules {
                let _ = write!(text, "\n  {rule}");
            }
        }
        if let [_, .., rest] = &shares[..] {
            let _ = write!(text, "\nlattices and coefficients: {rest}");
        }
        text
    }

    /// Returns a number that two values share exactly if one is a clone of the other.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.details).addr()
    }
}

impl fmt::Display for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let input = self.input().quoted();
        let output = self.output().quoted();
        f.write_str(&input)?;
        if output != input {
            write!(f, " : {output}")?;
        }
        write!(f, " @ {}", self.semiring().spell(&self.weight()))
    }
}

impl fmt::Debug for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<W: Weight> Details for Path<W> {
    fn semiring(&self) -> Semiring {
        W::SEMIRING
    }

    fn weight(&self) -> Number {
        self.weight.to_number()
    }

    fn side(&self, side: Side) -> Item {
        Text::of_symbols(Path::side(self, side)).into()
    }

    fn steps(&self) -> base::Result<Vec<Step>> {
        let string = |symbol: Symbol| {
            let symbols = if symbol == Symbol::EPSILON { Vec::new() } else { vec![symbol] };
            Item::Text(Text::of_symbols(symbols))
        };
        Ok(self
            .steps
            .iter()
            .map(|&[input, output]| Step { input: string(input), output: string(output) })
            .collect())
    }

    fn rules(&self) -> Vec<Vec<String>> {
        Vec::new()
    }

    fn shares(&self) -> Vec<Number> {
        vec![self.weight.to_number()]
    }

    fn picture(&self, format: PictureFormat) -> base::Result<String> {
        draw::path(self, format)
    }

    fn history(&self) -> base::Result<Option<History<'_>>> {
        Ok(None)
    }
}

impl<W: Weight> Details for TreeDerivation<W> {
    fn semiring(&self) -> Semiring {
        W::SEMIRING
    }

    fn weight(&self) -> Number {
        self.weight.to_number()
    }

    fn side(&self, side: Side) -> Item {
        Item::of_tree_or_string(self.tree(side))
    }

    fn steps(&self) -> base::Result<Vec<Step>> {
        let mut steps = Vec::new();
        for [input, output] in TreeDerivation::steps(self)? {
            steps.push(Step {
                input: Item::of_tree_or_string(input),
                output: Item::of_tree_or_string(output),
            });
        }
        Ok(steps)
    }

    fn rules(&self) -> Vec<Vec<String>> {
        let mut models = Vec::new();
        for (model, rules) in TreeDerivation::rules(self) {
            models.push(rules.iter().map(|rule| model.rule_text(rule)).collect());
        }
        models
    }

    fn shares(&self) -> Vec<Number> {
        TreeDerivation::shares(self).iter().map(W::to_number).collect()
    }

    fn picture(&self, format: PictureFormat) -> base::Result<String> {
        draw::derivation(self, format)
    }

    fn history(&self) -> base::Result<Option<History<'_>>> {
        draw::check_size(self.use_count(), || counted(self.use_count(), "rule"))?;
        Ok(Some(TreeDerivation::history(self)))
    }
}

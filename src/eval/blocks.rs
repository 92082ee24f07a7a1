//! Evaluates the expressions inside a block, and hands their values to [`compile`].

use super::call::{Argument, Call};
use super::expression::Frame;
use super::{Interpreter, Result, Value};
use crate::compile;
use crate::machine::{Machine, Typed};
use crate::strings::StringMachine;
use crate::syntax::ast::{BlockKind, Edge, Item, Name, Rewriting, TreeRule};
use crate::weight::{Weight, with_weight};

/// What follows the `@` of each item of a block, if it has one.
struct Weights(Vec<Option<Argument>>);

impl Weights {
    /// Returns them in a semiring. An item without a weight has the weight one.
    fn typed<W: Weight>(&self) -> Result<Vec<W>> {
        let mut weights = Vec::with_capacity(self.0.len());
        for weight in &self.0 {
            weights.push(match weight {
                Some(weight) => {
                    weight.read(|value| Ok(W::from_number(&value.to_weight(W::SEMIRING)?)?))?
                }
                None => W::one(),
            });
        }
        Ok(weights)
    }
}

/// Returns every operand as a string machine. `role` says, in the error, what they are.
fn string_machines<W: Weight>(call: &Call, role: &'static str) -> Result<Vec<StringMachine<W>>> {
    let read = |value: &Value| Ok(value.to_machine(W::SEMIRING)?.string_machine(role)?);
    call.arguments.iter().map(|argument| argument.read(read)).collect()
}

/// Makes the value of a block, which cuts its data as the mode says, or else as its operands do.
fn value<W: Weight>(call: &Call, machine: impl Into<Typed<W>>) -> Value {
    call.wrap(Machine::new(machine.into(), call.machines().find_map(|machine| machine.tokens)))
}

impl Interpreter {
    fn weights<R>(&mut self, frame: &mut Frame, items: &[Item<R>]) -> Result<Weights> {
        let mut weights = Vec::with_capacity(items.len());
        for item in items {
            weights.push(self.arguments(frame, item.weight.as_slice())?.pop());
        }
        Ok(Weights(weights))
    }

    /// Evaluates `transducer { … }`.
    pub(super) fn transducer_block(
        &mut self,
        frame: &mut Frame,
        items: &[Item<Edge>],
    ) -> Result<Value> {
        let weights = self.weights(frame, items)?;
        let labels: Vec<_> =
            items.iter().filter_map(Item::rule).map(|transition| transition.label).collect();
        let call = self.operands(frame, &labels)?;
        with_weight!(call.semiring(), |W| {
            let labels = string_machines::<W>(&call, "a transition's label")?;
            Ok(value(&call, compile::transducer(items, weights.typed()?, &labels)?))
        })
    }

    /// Evaluates `rewrite { … }`.
    pub(super) fn rewrite_block(
        &mut self,
        frame: &mut Frame,
        modifiers: &[Name],
        items: &[Item<Rewriting>],
    ) -> Result<Value> {
        let weights = self.weights(frame, items)?;
        let rules: Vec<&Rewriting> = items.iter().filter_map(Item::rule).collect();
        let parts: Vec<_> = rules.iter().flat_map(|rule| rule.parts).flatten().collect();
        let call = self.operands(frame, &parts)?;
        with_weight!(call.semiring(), |W| rewrite::<W>(modifiers, &rules, &weights, &call))
    }

    /// Evaluates `grammar { … }` and the other blocks of tree rules.
    pub(super) fn tree_block(
        &mut self,
        frame: &mut Frame,
        kind: BlockKind,
        items: &[Item<TreeRule>],
    ) -> Result<Value> {
        let weights = self.weights(frame, items)?;
        with_weight!(self.mode.semiring, |W| {
            let grammar =
                compile::tree_block::<W>(&frame.module.script, kind, items, weights.typed()?);
            let grammar = grammar.map_err(|mut errors| errors.swap_remove(0))?;
            Ok(Machine::new(Typed::Tree(grammar.into()), self.mode.tokens).into())
        })
    }
}

/// Makes the machine of some rewrite rules. The operands of the call are the parts of all the
/// rules.
fn rewrite<W: Weight>(
    modifiers: &[Name],
    rules: &[&Rewriting],
    weights: &Weights,
    call: &Call,
) -> Result<Value> {
    let mut parts = string_machines::<W>(call, "a rewrite rule")?.into_iter();
    let mut lowered = Vec::new();
    for (rule, weight) in rules.iter().zip(weights.typed::<W>()?) {
        let own = parts.by_ref().take(rule.parts.iter().flatten().count()).collect();
        lowered
            .push(compile::rewrite_rule(rule, weight, own).map_err(|error| error.at(rule.span))?);
    }
    Ok(value(call, compile::rewrite_block(modifiers, &lowered)?))
}

//! Evaluates the loops and the expressions in a block of rules, and hands the values to [`compile`].

use super::call::{Argument, Call};
use super::expression::Frame;
use super::value::shortened;
use super::{Interpreter, Result, Value};
use crate::base::limits;
use crate::compile::{self, Substitute, Terms};
use crate::machine::{Machine, Typed};
use crate::strings::StringMachine;
use crate::syntax::ast::Name;
use crate::syntax::rules::{BlockKind, Edge, Item, ItemKind, Rewriting, Rule, TreeRule};
use crate::weight::{Weight, with_weight};

/// A trace shows so many characters of a rule.
const SHOWN_OF_RULE: usize = 100;

/// The names of a line's loops, with their values on one turn.
struct Bound<'a> {
    names: &'a [&'a Name],
    values: &'a [Value],
}

impl Bound<'_> {
    /// Returns what a word stands for, if it is one of the names.
    fn substitute(&self, word: &str) -> Result<Option<Substitute>> {
        let Some(at) = self.names.iter().rposition(|name| name.text == word) else {
            return Ok(None);
        };
        match &self.values[at] {
            Value::Tree(tree) => Ok(Some(Substitute::Tree(tree.clone()))),
            value @ (Value::Function(_) | Value::Machine(_) | Value::Svm(_)) => {
                Err(value.is_not("a string or a number, to be a label or a state"))
            }
            value => Ok(Some(Substitute::Word(value.to_string()))),
        }
    }

    /// Returns the state that a written one stands for.
    fn state(&self, written: &Name) -> Result<Name> {
        let text = match self.substitute(&written.text).map_err(|error| error.at(written.span))? {
            Some(Substitute::Word(word)) => word,
            Some(Substitute::Tree(tree)) => tree.to_string(),
            None => written.text.clone(),
        };
        Ok(Name { text, span: written.span })
    }

    /// Returns the line that a written one stands for, given what its rule does.
    fn line<R>(
        &self,
        written: &ItemKind<R>,
        instance: impl FnOnce(&R) -> Result<R>,
    ) -> Result<ItemKind<R>> {
        Ok(match written {
            ItemKind::Start(state) => ItemKind::Start(self.state(state)?),
            ItemKind::Final(state) => ItemKind::Final(self.state(state)?),
            ItemKind::Rule(rule) => ItemKind::Rule(instance(rule)?),
        })
    }

    /// Returns a rule's text on one line, with the values of the names.
    fn describe(&self, written: &str) -> String {
        let lines: Vec<&str> = written.lines().map(str::trim).collect();
        let mut text = shortened(lines.join(" "), SHOWN_OF_RULE);
        for (at, (name, value)) in self.names.iter().zip(self.values).enumerate() {
            text.extend([
                if at == 0 { ", where " } else { ", " },
                &name.text,
                " = ",
                &value.excerpt(),
            ]);
        }
        text
    }
}

/// A block whose loops have run.
struct Expanded<Line> {
    /// One line for each turn of each written one.
    lines: Vec<Line>,
    /// What follows the `@` of each line, if it has one.
    weights: Vec<Option<Argument>>,
    /// The values of the expressions in all lines.
    operands: Vec<Option<Argument>>,
}

/// Returns the weights of some lines in a semiring. A line without a weight has the weight one.
fn typed<W: Weight>(written: &[Option<Argument>]) -> Result<Vec<W>> {
    let mut weights = Vec::with_capacity(written.len());
    for weight in written {
        weights.push(match weight {
            Some(weight) => {
                weight.read(|value| Ok(W::from_number(&value.to_weight(W::SEMIRING)?)?))?
            }
            None => W::one(),
        });
    }
    Ok(weights)
}

/// Returns every operand as a string machine. `role` says, in the error, what they are.
fn string_machines<W: Weight>(call: &Call, role: &'static str) -> Result<Vec<StringMachine<W>>> {
    let read = |value: &Value| Ok(value.to_machine(W::SEMIRING)?.string_machine(role)?);
    call.arguments.iter().flatten().map(|argument| argument.read(read)).collect()
}

/// Makes the value of a block, which cuts its data as the mode says, or else as its operands do.
fn value<W: Weight>(call: &Call, machine: impl Into<Typed<W>>) -> Value {
    call.wrap(Machine::new(machine.into(), call.machines().find_map(|machine| machine.tokens)))
}

impl Interpreter {
    /// Runs the loops of each line of a block. `make` gives the line for one turn.
    fn expand<'a, R: Rule, Line>(
        &mut self,
        frame: &mut Frame,
        items: &'a [Item<R>],
        mut make: impl FnMut(&Self, &'a ItemKind<R>, &Bound) -> Result<Line>,
    ) -> Result<Expanded<Line>> {
        let module = frame.module;
        let outer = frame.locals.len();
        let mut block = Expanded { lines: Vec::new(), weights: Vec::new(), operands: Vec::new() };
        for item in items {
            let names = module.script.loop_names(&item.clauses);
            let operands = item.operands();
            self.each(frame, &item.clauses, &mut |own, frame| {
                for &operand in &operands {
                    block.operands.push(Some(own.argument(frame, operand)?));
                }
                block.weights.push(item.weight.map(|id| own.argument(frame, id)).transpose()?);
                let bound = Bound { names: &names, values: &frame.locals[outer..] };
                block.lines.push(make(own, &item.kind, &bound)?);
                Ok(limits::within(block.lines.len(), &limits::GRAMMAR_SIZE, "rules in a block")?)
            })?;
        }
        Ok(block)
    }

    /// Evaluates `transducer { … }`.
    pub(super) fn transducer_block(
        &mut self,
        frame: &mut Frame,
        items: &[Item<Edge>],
    ) -> Result<Value> {
        let Expanded { lines, weights, operands } =
            self.expand(frame, items, |_, line, bound| {
                bound.line(line, |Edge { from, to, label }| {
                    Ok(Edge { from: bound.state(from)?, to: bound.state(to)?, label: *label })
                })
            })?;
        if items.iter().all(|item| item.clauses.is_empty()) {
            compile::check_state_names(&lines)?;
        }
        let call = self.operation(operands);
        with_weight!(call.semiring(), |W| {
            let labels = string_machines::<W>(&call, "a transition's label")?;
            Ok(value(&call, compile::transducer(&lines, typed(&weights)?, &labels)?))
        })
    }

    /// Evaluates `rewrite { … }`.
    pub(super) fn rewrite_block(
        &mut self,
        frame: &mut Frame,
        modifiers: &[Name],
        items: &[Item<Rewriting>],
    ) -> Result<Value> {
        let mut texts = Vec::new();
        let Expanded { lines, weights, operands } =
            self.expand(frame, items, |own, line, bound| {
                texts.extend(line.rule().map(|rule| bound.describe(own.text_at(rule.span))));
                Ok(line.rule())
            })?;
        let rules: Vec<&Rewriting> = lines.into_iter().flatten().collect();
        let call = self.operation(operands);
        with_weight!(call.semiring(), |W| {
            let mut parts = string_machines::<W>(&call, "a rewrite rule")?.into_iter();
            let mut lowered = Vec::new();
            for (rule, weight) in rules.iter().zip(typed::<W>(&weights)?) {
                let own = compile::rewrite_rule(rule, weight, &mut parts);
                lowered.push(own.map_err(|error| error.at(rule.span))?);
            }
            Ok(value(&call, compile::rewrite_block(modifiers, &lowered, &texts)?))
        })
    }

    /// Evaluates `grammar { … }` and the other blocks of tree rules.
    pub(super) fn tree_block(
        &mut self,
        frame: &mut Frame,
        kind: BlockKind,
        items: &[Item<TreeRule>],
    ) -> Result<Value> {
        let module = frame.module;
        let mut terms = Terms::new(&module.script, kind);
        let Expanded { lines, weights, .. } = self.expand(frame, items, |_, line, bound| {
            if bound.names.is_empty() {
                return Ok(line.clone());
            }
            bound.line(line, |rule| terms.instance(rule, &|word| bound.substitute(word)))
        })?;
        with_weight!(self.mode.semiring, |W| {
            let grammar = compile::tree_block::<W>(&terms, kind, &lines, typed(&weights)?);
            let grammar = grammar.map_err(|mut errors| errors.swap_remove(0))?;
            Ok(Machine::new(Typed::Tree(grammar.into()), self.mode.tokens).into())
        })
    }
}

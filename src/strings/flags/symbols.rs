//! Flags as other tools have them: symbols such as `@U.case.nom@`, on either tape or on both.
//!
//! Those tools obey the flags of the tape that they read. Here a machine means the same in both
//! directions, so a path must pass the flags of each tape.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flag, Flagged, Flags, Operation};
use crate::base::Result;
use crate::strings::{Builder, StateId, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// What `@D.F.V@` does after `@N.F.W@` with another value, which is all that the tools differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disallowing {
    /// It bars the path, since the feature could have that value. This is so in foma.
    WhatIsPossible,
    /// It lets the path go on. This is so in HFST, and here.
    WhatIsSet,
}

/// Returns the distinct words among some labels.
pub(super) fn words(labels: &mut dyn Iterator<Item = Label>) -> FxHashSet<Label> {
    labels.filter(|label| label.symbol().is_some_and(Symbol::is_word)).collect()
}

/// Returns the flag that each of some labels names, if it names one.
fn named_flags(labels: FxHashSet<Label>) -> Result<FxHashMap<Label, Flag>> {
    let mut flags = FxHashMap::default();
    for symbol in labels.into_iter().filter_map(Label::symbol) {
        if let Some(flag) = Flag::named(&symbol.name())? {
            flags.insert(symbol.into(), flag);
        }
    }
    Ok(flags)
}

impl<W: Weight> Flagged<W> {
    /// Makes a flag of each symbol of a trim transducer that is named like one.
    pub fn of_symbols(machine: Arc<Transducer<W>>, disallowing: Disallowing) -> Result<Self> {
        let named = named_flags(words(&mut machine.labels()))?;
        if named.is_empty() {
            return Ok(machine.into());
        }
        let mut all: BTreeSet<Flag> = named.values().cloned().collect();
        let inputs: FxHashMap<Label, Label> =
            named.iter().map(|(&symbol, flag)| (symbol, flag.label())).collect();
        let flag_of = |label: Label| {
            if label.symbol().is_some_and(Symbol::is_word) { inputs.get(&label) } else { None }
        };
        let is_named = |label: Label| flag_of(label).is_some();
        let is_in_step = |own: &Transition<W>| {
            own.input == own.output || !(is_named(own.input) || is_named(own.output))
        };

        let with_flags = if machine.all_transitions().iter().all(is_in_step) {
            let change = |own: &Transition<W>| match flag_of(own.input) {
                Some(&flag) => own.relabeled(Label::EPSILON, flag),
                None => own.clone(),
            };
            match Arc::try_unwrap(machine) {
                Ok(unshared) => unshared.into_mapped(change),
                Err(shared) => shared.map_transitions(change),
            }
        } else if machine.all_transitions().iter().any(|own| is_named(own.input)) {
            // The flags of one tape must not see those of the other, so each has its own features.
            let suffix = Flags::new(all.clone()).fresh_suffix();
            let mut outputs = FxHashMap::default();
            for (&symbol, flag) in &named {
                let own = flag.with_suffix(&suffix);
                outputs.insert(symbol, own.label());
                all.insert(own);
            }
            with_flags_of_each_tape(&machine, &inputs, &outputs)
        } else {
            with_flags_of_each_tape(&machine, &inputs, &inputs)
        };
        let flagged = Self::with_flags(with_flags.into(), all);
        Ok(match disallowing {
            Disallowing::WhatIsPossible => flagged.portable(disallowing),
            Disallowing::WhatIsSet => flagged,
        })
    }

    /// Returns the transducer that has each flag as a symbol on both tapes, for a tool that reads
    /// them in some way.
    pub fn to_symbols(&self, disallowing: Disallowing) -> Transducer<W> {
        let flagged = match disallowing {
            Disallowing::WhatIsPossible => self.portable(Disallowing::WhatIsSet),
            Disallowing::WhatIsSet => self.clone(),
        };
        let symbol = |flag: &Flag| Label::from(Symbol::named(&flag.to_string()));
        let symbols: FxHashMap<Label, Label> =
            flagged.flags.all.iter().map(|flag| (flag.label(), symbol(flag))).collect();
        // A class must not gain the symbols that now stand for flags.
        let taken = Class::of_symbols(symbols.values().filter_map(|label| label.symbol()));
        let narrowed = |label: Label| {
            let class = label.class().and_then(|class| Label::of_class(class.difference(&taken)));
            class.unwrap_or(label)
        };
        flagged.machine.map_transitions(|transition| match symbols.get(&transition.output) {
            Some(&symbol) => transition.relabeled(symbol, symbol),
            None => transition.relabeled(narrowed(transition.input), narrowed(transition.output)),
        })
    }

    /// Returns a machine that means to every tool what this one means to some. Each feature that
    /// they differ on gets a *shadow*, which has the value that it was last set negatively to.
    fn portable(&self, meant: Disallowing) -> Self {
        let features = |operation: Operation| -> BTreeSet<&str> {
            let all = self.flags.all.iter();
            let chosen = all.filter(|flag| flag.operation == operation && !flag.value.is_empty());
            chosen.map(|flag| flag.feature.as_str()).collect()
        };
        let disputed = &features(Operation::Negative) & &features(Operation::Disallow);
        if disputed.is_empty() {
            return self.clone();
        }
        let suffix = self.flags.fresh_suffix();
        let mut ways = FxHashMap::default();
        for flag in self.flags.all.iter().filter(|flag| disputed.contains(flag.feature.as_str())) {
            ways.insert(flag.label(), with_shadow(flag, &suffix, meant));
        }

        let mut builder = self.machine.skeleton();
        for (state, transition) in self.machine.edges() {
            let Some(ways) = ways.get(&transition.output) else {
                builder.add(state, transition.clone());
                continue;
            };
            for way in ways {
                let silent = transition.relabeled(Label::EPSILON, Label::EPSILON);
                add_with_flags(&mut builder, state, silent, way);
            }
        }
        Self::new(builder.finish())
    }
}

/// Returns the machine in which some labels of each tape have become flags, on transitions of their
/// own.
fn with_flags_of_each_tape<W: Weight>(
    machine: &Transducer<W>,
    inputs: &FxHashMap<Label, Label>,
    outputs: &FxHashMap<Label, Label>,
) -> Transducer<W> {
    let mut builder = machine.skeleton();
    for (state, transition) in machine.edges() {
        let read = inputs.get(&transition.input).copied();
        let written = outputs.get(&transition.output).copied();
        let input = read.map_or(transition.input, |_| Label::EPSILON);
        let output = written.map_or(transition.output, |_| Label::EPSILON);
        let own: Vec<Label> = read.into_iter().chain(written).collect();
        add_with_flags(&mut builder, state, transition.relabeled(input, output), &own);
    }
    builder.finish()
}

/// Returns the runs of flags that take the place of one, of which a path can pass at most one.
fn with_shadow(flag: &Flag, suffix: &str, meant: Disallowing) -> Vec<Vec<Label>> {
    let name = format!("{}{suffix}", flag.feature);
    let shadow = |operation: Operation, value: &str| Flag::new(operation, &name, value).label();
    match flag.operation {
        Operation::Negative => vec![vec![flag.label(), shadow(Operation::Positive, &flag.value)]],
        Operation::Positive | Operation::Clear | Operation::Unify => {
            vec![vec![flag.label(), shadow(Operation::Clear, "")]]
        }
        Operation::Disallow if !flag.value.is_empty() => {
            let value = if meant == Disallowing::WhatIsPossible { &flag.value } else { "" };
            let if_not_negative = vec![shadow(Operation::Disallow, ""), flag.label()];
            vec![if_not_negative, vec![shadow(Operation::Require, value)]]
        }
        Operation::Disallow | Operation::Require => vec![vec![flag.label()]],
    }
}

/// Adds a transition after some flags. If it neither reads nor writes, it is the last flag.
fn add_with_flags<W: Weight>(
    builder: &mut Builder<W>,
    mut source: StateId,
    mut transition: Transition<W>,
    mut flags: &[Label],
) {
    if transition.is_epsilon()
        && let Some(&last) = flags.split_off_last()
    {
        transition.output = last;
    }
    for &flag in flags {
        let next = builder.add_state();
        builder.add(source, Transition::new(Label::EPSILON, flag, W::one(), next));
        source = next;
    }
    builder.add(source, transition);
}

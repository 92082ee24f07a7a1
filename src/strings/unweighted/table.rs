//! A transducer without weights, over numbered sets of symbols.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Groups;
use crate::strings::subset::disjoint;
use crate::strings::{Side, StateId, Transducer, Transition};
use crate::symbol::{Class, Label};
use crate::weight::Weight;

/// Finding the atoms may try a class against a label so many times.
const MOST_TESTS: usize = 1_000_000;

/// The number of a set of symbols that no label splits.
pub type Atom = u16;
/// The number that stands for ε.
pub const EPSILON: Atom = 0;

/// A transition. It copies if its two atoms are the same, and otherwise writes one symbol or none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// What it reads.
    pub input: Atom,
    /// What it writes.
    pub output: Atom,
    /// The state that it leads to.
    pub next: u32,
}

/// The atoms of some machines.
pub struct Alphabet {
    /// The label of each atom.
    labels: Vec<Label>,
    /// The atoms that make up each label of the machines.
    atoms: FxHashMap<Label, Vec<Atom>>,
}

impl Alphabet {
    /// Splits some labels into atoms, unless they are too many.
    pub fn new(labels: &mut dyn Iterator<Item = Label>) -> Option<Self> {
        let distinct: FxHashSet<Label> = labels.filter(|label| !label.is_epsilon()).collect();
        let class_count = distinct.iter().filter(|label| label.is_class()).count();
        if distinct.len() > usize::from(Atom::MAX) || class_count * distinct.len() > MOST_TESTS {
            return None;
        }
        let mut alphabet = Self { labels: vec![Label::EPSILON], atoms: FxHashMap::default() };
        alphabet.atoms.insert(Label::EPSILON, vec![EPSILON]);
        for (part, covering) in disjoint(distinct.into_iter().map(|label| (label, label))) {
            let atom = Atom::try_from(alphabet.labels.len()).ok()?;
            alphabet.labels.push(part);
            for label in covering {
                alphabet.atoms.entry(label).or_default().push(atom);
            }
        }
        Some(alphabet)
    }

    /// Returns how many transitions a machine has once its classes are split.
    pub fn step_count<W: Weight>(&self, machine: &Transducer<W>) -> usize {
        machine.all_transitions().iter().map(|own| self.atoms[&own.input].len()).sum()
    }

    /// Returns the machine that copies any string of atoms.
    pub fn identity(&self) -> Table {
        let atoms = (1..self.labels.len()).map(|atom| atom as Atom);
        let loops = atoms.map(|atom| Step { input: atom, output: atom, next: 0 });
        Table { initial: vec![0], finals: vec![true], steps: Groups::from_iter([loops]) }
    }

    /// Returns the label for all symbols of some atoms.
    fn union(&self, atoms: &[Atom]) -> Option<Label> {
        let labels = atoms.iter().map(|&atom| self.labels[usize::from(atom)]);
        let named = Class::of_symbols(labels.clone().filter_map(Label::symbol));
        Label::of_class(labels.filter_map(Label::class).fold(named, |all, own| all.union(own)))
    }

    /// Lists the labels and the destinations of a state's transitions. Those that do the same as
    /// one that reads a class join it. `unions` is a cache.
    fn labeled(
        &self,
        steps: &[Step],
        unions: &mut FxHashMap<Vec<Atom>, Option<Label>>,
    ) -> Vec<(Label, Label, StateId)> {
        let label = |atom: Atom| self.labels[usize::from(atom)];
        let effect = |step: &Step| {
            let output = if step.input == step.output { Label::COPY } else { label(step.output) };
            (output, StateId(step.next))
        };
        let reading_classes = steps.iter().filter(|step| label(step.input).is_class());
        let effects: BTreeSet<_> = reading_classes.map(effect).collect();

        let mut labeled = Vec::with_capacity(steps.len());
        let mut joining = Vec::new();
        for step in steps {
            let (output, next) = effect(step);
            if step.input != EPSILON && effects.contains(&(output, next)) {
                joining.push((output, next, step.input));
            } else {
                labeled.push((label(step.input), output, next));
            }
        }
        joining.sort_unstable();
        for alike in joining.chunk_by(|one, other| one.0 == other.0 && one.1 == other.1) {
            let atoms = alike.iter().map(|&(_, _, atom)| atom).collect();
            let input = *unions.entry(atoms).or_insert_with_key(|atoms| self.union(atoms));
            labeled.extend(input.map(|input| (input, alike[0].0, alike[0].1)));
        }
        labeled
    }
}

/// A transducer whose weights are all one.
pub struct Table {
    /// The initial states.
    pub initial: Vec<u32>,
    /// Whether each state is final.
    pub finals: Vec<bool>,
    /// The transitions of each state, in order.
    pub steps: Groups<Step>,
}

impl Table {
    /// Whether a machine has only the weight one, and writes a class only by copying it.
    pub fn can_hold<W: Weight>(machine: &Transducer<W>) -> bool {
        let one = W::one();
        let mut outputs = machine.all_transitions().iter().map(|transition| transition.output);
        machine.weights().all(|weight| *weight == one)
            && outputs.all(|output| output == Label::COPY || !output.is_class())
    }

    /// Converts a machine that it can hold.
    pub fn of<W: Weight>(machine: &Transducer<W>, alphabet: &Alphabet) -> Self {
        let mut steps = Groups::with_room(machine.state_count(), alphabet.step_count(machine));
        let mut own = Vec::new();
        for state in machine.states() {
            for transition in machine.transitions(state) {
                let written = alphabet.atoms[&transition.label(Side::Output)][0];
                for &input in &alphabet.atoms[&transition.input] {
                    let output = if transition.output == Label::COPY { input } else { written };
                    own.push(Step { input, output, next: transition.next.0 });
                }
            }
            own.sort_unstable();
            steps.push(own.drain(..));
        }
        Self {
            initial: machine.initial().iter().map(|(state, _)| state.0).collect(),
            finals: machine.states().map(|state| machine.is_final(state)).collect(),
            steps,
        }
    }

    /// Converts it back. No state may have two transitions with the same atoms.
    pub fn to_transducer<W: Weight>(&self, alphabet: &Alphabet) -> Transducer<W> {
        let mut unions = FxHashMap::default();
        let mut transitions = Groups::with_room(self.finals.len(), self.steps.items().len());
        for steps in self.steps.iter() {
            let labeled = alphabet.labeled(steps, &mut unions).into_iter();
            transitions.push(
                labeled.map(|(input, output, next)| Transition::new(input, output, W::one(), next)),
            );
        }
        let weight = |&is_final: &bool| if is_final { W::one() } else { W::zero() };
        let initial = self.initial.iter().map(|&state| (StateId(state), W::one())).collect();
        Transducer::new(initial, self.finals.iter().map(weight).collect(), transitions)
    }

    /// Returns the number of states plus the number of transitions.
    pub fn size(&self) -> usize {
        self.finals.len() + self.steps.items().len()
    }
}

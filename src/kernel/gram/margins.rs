//! Kernels that weigh each window by what lies before and after it, such as by its position.
//!
//! A *margin* is what a machine reads of one string, at one end, before it touches the other. If all
//! paths go on alike from wherever they leave it, the margin is a factor of its own: an acceptor
//! that gives a weight to each prefix, or suffix, of that string. Skipping is the margin whose
//! weights are all one. A core between four margins is then one that may start and end anywhere,
//! with each window counted by the product of its two weights.

use super::corpus::Corpus;
use super::frame::{End, Frame, Skips};
use super::steps::{Step, Steps};
use super::windows::WindowWeights;
use crate::base::{Groups, deep, limits, post_order};
use crate::kernel::Sides;
use crate::kernel::factors::Factors;
use crate::strings::{Builder, Side, StateId, StringMachine, Transducer, Transition, summed};
use crate::weight::{Real, Weight};

/// The size of the largest machine in which margins are looked for.
const LARGEST_MACHINE: usize = 2_000_000;
/// The greatest weight of a prefix or a suffix. Four larger ones could magnify what another lost to
/// underflow.
const LARGEST_WEIGHT: f64 = 1e12;

/// The two margins of one string. Each reads on its input side, from the string's end inwards.
pub struct Margins {
    /// The weights of the prefixes.
    before: Transducer<Real>,
    /// The weights of the reversed suffixes.
    after: Transducer<Real>,
}

/// A kernel as a core between margins.
pub struct Weighted {
    /// The core, which may lie anywhere.
    pub frame: Frame,
    /// The margins of x.
    in_x: Margins,
    /// The margins of y.
    in_y: Margins,
}

impl Weighted {
    /// Splits a kernel, if it has all four margins.
    pub fn of(kernel: &StringMachine<Real>) -> Option<Self> {
        let Some(Factors { left, right }) = Factors::of_composition(kernel) else {
            return Self::of_whole(built(kernel)?);
        };
        // Composing first would interleave one string's margin with the other's first steps.
        let (in_x, left) = Margins::cut_from(&left)?;
        let (in_y, right) = Margins::cut_from(&right)?;
        let core = left.compose(&right.inverse()).build_if_small().ok()??;
        Some(Self { frame: Frame::around(Skips::BOTH, &core)?, in_x, in_y })
    }

    /// Splits a machine that has the margins of the two strings one after the other at each end.
    fn of_whole(mut core: Transducer<Real>) -> Option<Self> {
        let [x_before, y_before] = cut_both_sides(&mut core, End::Start)?;
        let [x_after, y_after] = cut_both_sides(&mut core, End::Finish)?;
        Some(Self {
            frame: Frame::around(Skips::BOTH, &core)?,
            in_x: Margins { before: x_before, after: x_after },
            in_y: Margins { before: y_before, after: y_after },
        })
    }

    /// Weighs every prefix and suffix of the data, unless some weight is too large.
    pub fn weigh(&self, corpus: &Corpus) -> Option<Places> {
        Some(Places { in_x: self.in_x.weigh(corpus)?, in_y: self.in_y.weigh(corpus)? })
    }
}

impl Margins {
    /// Returns the two margins of a machine's input, and the machine without them.
    fn cut_from(machine: &StringMachine<Real>) -> Option<(Self, StringMachine<Real>)> {
        if let Some(whole) = built(machine)
            && let Some(first) = Cut::new(&whole, End::Start, Side::Input)
            && let Some(second) = Cut::new(&first.rest, End::Finish, Side::Input)
        {
            return Some((Self { before: first.margin, after: second.margin }, second.rest.into()));
        }
        // What the later machines of a cascade write unprompted can hide the margins of the first.
        let (first, later) = machine.factors()?;
        let (margins, rest) = deep(|| Self::cut_from(&first))?;
        Some((margins, rest.compose(&later)))
    }

    /// Weighs every prefix and suffix of the data.
    fn weigh(&self, corpus: &Corpus) -> Option<Affixes> {
        Some(Affixes {
            prefixes: weights_by_length(&self.before, End::Start, corpus)?,
            suffixes: weights_by_length(&self.after, End::Finish, corpus)?,
        })
    }
}

/// Returns the states of a machine, unless they are too many.
fn built(machine: &StringMachine<Real>) -> Option<Transducer<Real>> {
    let built = machine.build_if_small().ok()??;
    (built.size() <= LARGEST_MACHINE).then(|| built.merge_alike())
}

/// Removes a margin of each string from one end, in either order. Returns that of x and that of y.
fn cut_both_sides(core: &mut Transducer<Real>, end: End) -> Option<[Transducer<Real>; 2]> {
    for side in Side::BOTH {
        if let Some(first) = Cut::new(core, end, side)
            && let Some(second) = Cut::new(&first.rest, end, side.other())
        {
            *core = second.rest;
            let mut margins = [first.margin, second.margin];
            margins.rotate_left(side.index());
            return Some(margins);
        }
    }
    None
}

/// A machine that is cut behind one margin.
struct Cut {
    /// The margin, which reads on its input side from the string's end inwards.
    margin: Transducer<Real>,
    /// What is left of the machine.
    rest: Transducer<Real>,
}

impl Cut {
    /// Cuts off the margin of one side at one end, if there is one that reads anything.
    fn new(machine: &Transducer<Real>, end: End, side: Side) -> Option<Self> {
        if end == End::Finish {
            let Self { margin, rest } =
                Self::new(&machine.reverse().contract(0), End::Start, side)?;
            return Some(Self { margin, rest: rest.reverse().contract(0) });
        }
        if side == Side::Output {
            let Self { margin, rest } = Self::new(&machine.inverse(), end, Side::Input)?;
            return Some(Self { margin, rest: rest.inverse() });
        }

        // With one new start and one new end, initial and final weights are transitions like others.
        let mut builder = Builder::with_states(1);
        builder.add_final(StateId(0), Real::one());
        let start = builder.embed(machine, StateId(0)).ok()?;
        builder.initial.push((start, Real::one()));
        Self::of_input(&builder.finish(), start)
    }

    /// Cuts off the input's margin at the start, which nothing leads back to. State zero is the only
    /// final one.
    fn of_input(machine: &Transducer<Real>, start: StateId) -> Option<Self> {
        let is_past = states_past_margin(machine);
        let mut margin = Builder::with_states(machine.state_count());
        margin.initial.push((start, Real::one()));
        let mut rest = machine.skeleton();
        let mut exits = Vec::new();
        for state in machine.states() {
            let mut leaving = Vec::new();
            for transition in machine.transitions(state).iter().cloned() {
                if is_past[state.index()] {
                    rest.add(state, transition);
                } else if is_past[transition.next.index()] {
                    leaving.push(transition);
                } else {
                    margin.add(state, transition);
                }
            }
            if !leaving.is_empty() {
                exits.push((state, summed(&leaving, |next| next)));
            }
        }

        // Whole weights let the strategies for windows count exactly.
        let is_whole = |transition: &Transition<Real>| transition.weight.0.to_f64().fract() == 0.0;
        let whole = exits.iter().find(|(_, leaving)| leaving.iter().all(is_whole));
        let (_, common) = whole.or(exits.first())?;
        for (state, leaving) in &exits {
            margin.add_final(*state, ratio(leaving, common)?);
        }
        for transition in common {
            rest.add(start, transition.clone());
        }
        let margin = margin.finish().trim();
        let reads = margin.all_transitions().iter().any(|transition| !transition.is_epsilon());
        reads.then(|| Self { margin, rest: rest.finish().contract(0) })
    }
}

/// Tells for each state whether it is state zero, or some path into it has written anything.
fn states_past_margin(machine: &Transducer<Real>) -> Vec<bool> {
    let mut is_past = vec![false; machine.state_count()];
    let writing = machine.all_transitions().iter().filter(|each| !each.output.is_epsilon());
    let roots = writing.map(|each| each.next.index()).chain([0]);
    let onward =
        |state| machine.transitions(StateId::at(state)).iter().map(|each| each.next.index());
    let (reached, _) = post_order(machine.state_count(), roots, onward);
    for state in reached {
        is_past[state] = true;
    }
    is_past
}

/// Returns the factor by which the weights of some sorted transitions differ from others', if
/// nothing else does.
fn ratio(own: &[Transition<Real>], common: &[Transition<Real>]) -> Option<Real> {
    let first = common.first()?;
    if own.len() != common.len() || first.weight.is_zero() {
        return None;
    }
    let factor = own[0].weight.divide(&first.weight);
    let is_multiple = |(own, common): (&Transition<Real>, &Transition<Real>)| {
        own.redirected((), own.next) == common.redirected((), common.next)
            && own.weight.distance(&factor.times(&common.weight)) <= 8.0 * f64::EPSILON
    };
    own.iter().zip(common).all(is_multiple).then_some(factor)
}

/// Returns for each string the weight that a margin gives to each number of symbols from one end.
fn weights_by_length(margin: &Transducer<Real>, end: End, corpus: &Corpus) -> Option<Groups<f64>> {
    let core = margin.remove_epsilon(&limits::TRANSDUCER_SIZE).ok()?;
    let steps = Steps::new(&Frame { skips: Skips::NONE, core }, &corpus.alphabet)?;
    let mut weights = Groups::with_capacity(corpus.codes.items().len() + corpus.codes.len());
    if steps.edges.items().iter().all(|edge| edge.step.constant().is_some()) {
        let by_position = forward(&steps, &vec![0; corpus.longest()])?;
        for string in corpus.codes.iter() {
            weights.push(by_position[..=string.len()].iter().copied());
        }
        return Some(weights);
    }

    for string in corpus.codes.iter() {
        let mut classes: Vec<u32> =
            string.iter().map(|&code| steps.classes[code as usize]).collect();
        if end == End::Finish {
            classes.reverse();
        }
        weights.push(forward(&steps, &classes)?);
    }
    Some(weights)
}

/// Returns the weight of each prefix of a string of classes, under steps that all read it. Returns
/// `None` if some weight is too large, or has been tiny and then grows.
fn forward(steps: &Steps, classes: &[u32]) -> Option<Vec<f64>> {
    /// A weight below this may be about to underflow.
    const TINY: f64 = 1e-200;
    let starts = steps.initial.iter().copied().enumerate();
    let mut paths: Vec<(usize, f64)> = starts.filter(|&(_, weight)| weight != 0.0).collect();
    let ending = |paths: &[(usize, f64)]| -> f64 {
        paths.iter().map(|&(state, weight)| weight * steps.finals[state]).sum()
    };
    let mut weights = vec![ending(&paths)];
    let mut may_have_underflowed = false;
    for &class in classes {
        let mut next = Vec::new();
        for &(state, weight) in &paths {
            for edge in &steps.edges[state] {
                let Step::Left(table) = &edge.step else { return None };
                let factor = table[class as usize];
                if may_have_underflowed && factor.abs() > 1.0 {
                    return None;
                }
                if factor != 0.0 {
                    may_have_underflowed |= (weight * factor).abs() < TINY;
                    next.push((edge.to, weight * factor));
                }
            }
        }
        next.sort_by_key(|&(state, _)| state);
        let alike = next.chunk_by(|one, other| one.0 == other.0);
        paths = alike.map(|paths| (paths[0].0, paths.iter().map(|path| path.1).sum())).collect();
        weights.push(ending(&paths));
    }
    let is_modest = |weight: &f64| weight.abs() < LARGEST_WEIGHT;
    weights.iter().chain(&steps.finals).all(is_modest).then_some(weights)
}

/// The weights of the prefixes and suffixes of each operand, by their lengths.
struct Affixes {
    /// The weights of the prefixes.
    prefixes: Groups<f64>,
    /// The weights of the suffixes.
    suffixes: Groups<f64>,
}

impl Affixes {
    /// Returns for each operand the weight of each window of a length, by its start.
    fn of_windows(&self, length: usize) -> Groups<f64> {
        let mut weights = Groups::with_capacity(self.prefixes.items().len());
        for (prefixes, suffixes) in self.prefixes.iter().zip(self.suffixes.iter()) {
            let after = suffixes.iter().rev().skip(length);
            weights.push(prefixes.iter().zip(after).map(|(before, after)| before * after));
        }
        weights
    }
}

/// What the margins of a kernel make of the data.
pub struct Places {
    /// The weights for an operand as x.
    in_x: Affixes,
    /// The weights for an operand as y.
    in_y: Affixes,
}

impl Places {
    /// Returns the weights of the windows of a length.
    pub fn of_windows(&self, length: usize) -> WindowWeights {
        let in_x = self.in_x.of_windows(length);
        let in_y = self.in_y.of_windows(length);
        if in_x.items() == in_y.items() { Sides::same(in_x) } else { Sides::new(in_x, Some(in_y)) }
    }
}

//! A kernel split into the parts that only skip and the core between them.
//!
//! Nearly every sequence kernel skips any prefix of both strings, compares something, and skips the
//! rest. Finding that in the states, however it was written, is what lets the strategies treat the
//! core alone. Skipping is a loop (Σ:ε)* or (ε:Σ)* of weight one that every path goes through
//! first, or last. One function peels such a loop from the input's start, and reversing or
//! inverting the machine brings the other three there.

use crate::base::{Failure, Result};
use crate::strings::{
    Builder, Shape, Side, StateId, StringMachine, Transducer, Transition, summed,
};
use crate::symbol::{Label, Symbol};
use crate::weight::{Real, Weight};

/// The size of the largest machine in which it is worth comparing every state's transitions with
/// its neighbour's.
const LARGEST_CORE: usize = 400_000;

/// The ends at which a kernel skips any part of both strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skips {
    /// Whether the core may start at any pair of positions.
    pub prefixes: bool,
    /// Whether the core may end at any pair of positions.
    pub suffixes: bool,
}

impl Skips {
    /// The core may lie anywhere in the two strings.
    pub const BOTH: Self = Self { prefixes: true, suffixes: true };
    /// The core reads both strings whole.
    pub const NONE: Self = Self { prefixes: false, suffixes: false };
    /// The core starts where the strings do, and may end anywhere.
    pub const SUFFIXES: Self = Self { prefixes: false, suffixes: true };
}

/// A kernel as a core, and the skipping around it.
pub struct Frame<W = Real> {
    /// The skipping.
    pub skips: Skips,
    /// What is left of the kernel without it.
    pub core: Transducer<W>,
}

impl<W: Weight> Frame<W> {
    /// Returns a frame that equals the kernel on strings over the alphabet, or `None` if the core
    /// is too large to build.
    pub fn of(kernel: &StringMachine<W>, alphabet: &[Symbol]) -> Option<Self> {
        let whole = exposed(kernel, alphabet).ok()?.build_if_small().ok()??;
        let mut core = Self::around(Skips::NONE, &whole)?.core;
        let prefixes = peel_both_sides(&mut core, End::Start, alphabet);
        let suffixes = peel_both_sides(&mut core, End::Finish, alphabet);
        Some(Self { skips: Skips { prefixes, suffixes }, core: core.merge_alike() })
    }

    /// Returns the frame of a core that is known, with its states in the form that the strategies
    /// look for. Returns `None` if it is too large, or its sums over ε-cycles diverge.
    pub fn around(skips: Skips, core: &Transducer<W>) -> Option<Self> {
        if core.size() > LARGEST_CORE {
            return None;
        }
        // No strategy can put the states of an ε-cycle in order.
        let core = match core.epsilon_ranks() {
            Some(_) => relinked(core),
            None => relinked(&core.remove_epsilon(LARGEST_CORE).ok()?),
        };
        Some(Self { skips, core: core.merge_alike() })
    }

    /// Returns the sum of frames that skip alike, each with a coefficient.
    pub fn sum(terms: &[(W, &Self)]) -> Option<Self> {
        let skips = terms.first()?.1.skips;
        let mut builder = Builder::with_states(1);
        builder.add_final(StateId(0), W::one());
        for (coefficient, frame) in terms {
            debug_assert_eq!(frame.skips, skips);
            // With coefficients at the end, the terms' beginnings stay alike and can merge.
            let end = builder.add_state();
            builder.add(end, Transition::epsilon(coefficient.clone(), StateId(0)));
            let start = builder.embed(&frame.core, end).ok()?;
            builder.initial.push((start, W::one()));
        }
        Some(Self { skips, core: builder.finish().contract(0).merge_alike() })
    }
}

/// An end of a machine's paths.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// The end at the initial states.
    Start,
    /// The end at the final states.
    Finish,
}

/// Returns the same kernel, with what the factors of each composition skip moved out of it. Left
/// inside, one side's skipping would be interleaved with the other side's first steps.
fn exposed<W: Weight>(kernel: &StringMachine<W>, alphabet: &[Symbol]) -> Result<StringMachine<W>> {
    let Some((left, right)) = kernel.factors() else {
        let is_outermost = |machine: &StringMachine<W>| machine.factors().is_some();
        return kernel.replace(&is_outermost, &mut |composition| exposed(composition, alphabet));
    };

    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut cores = Vec::new();
    for (factor, side) in [(left, Side::Input), (right, Side::Output)] {
        let Some(built) = factor.build_if_small()? else { return Ok(kernel.clone()) };
        let mut core = built.merge_alike();
        for (end, skipped) in [(End::Start, &mut before), (End::Finish, &mut after)] {
            if let Some(rest) = peeled(&core, end, side, alphabet) {
                core = rest;
                skipped.push(StringMachine::skip(side));
            }
        }
        cores.push(StringMachine::from(core));
    }

    let Some(core) = cores[0].compose(&cores[1]).build_if_small()? else {
        let what = "states and transitions in the core of a kernel";
        return Err(Failure::TooLarge { what, cap: LARGEST_CORE.into() });
    };
    let mut parts = before;
    parts.push(Shape::Leaf(core).into());
    parts.append(&mut after);
    Ok(StringMachine::concat(parts))
}

/// Removes the skipping of both strings from one end, in either order. Returns whether it was
/// there.
fn peel_both_sides<W: Weight>(core: &mut Transducer<W>, end: End, alphabet: &[Symbol]) -> bool {
    for (first, second) in [(Side::Input, Side::Output), (Side::Output, Side::Input)] {
        if let Some(half) = peeled(core, end, first, alphabet)
            && let Some(rest) = peeled(&half, end, second, alphabet)
        {
            *core = rest;
            return true;
        }
    }
    false
}

/// Returns the machine without the (Σ:ε)* or (ε:Σ)* at one end, if all its paths have that.
fn peeled<W: Weight>(
    machine: &Transducer<W>,
    end: End,
    side: Side,
    alphabet: &[Symbol],
) -> Option<Transducer<W>> {
    if end == End::Finish {
        let rest = peeled(&machine.reverse().contract(0), End::Start, side, alphabet)?;
        return Some(rest.reverse().contract(0));
    }
    if side == Side::Output {
        return Some(peeled(&machine.inverse(), end, Side::Input, alphabet)?.inverse());
    }

    let is_opening = opening_states(machine, alphabet)?;
    machine.epsilon_ranks()?;
    let mut builder = machine.skeleton();
    for (state, transition) in machine.edges() {
        let is_skip = is_opening[state.index()] && transition.next == state;
        if !is_skip {
            builder.add(state, transition.clone());
        }
    }
    Some(builder.finish().contract(0))
}

/// Follows ε:ε transitions from the start to the states that skip the input, and marks all states
/// on the way. Returns `None` if a path gets past without such a state, or can come back to them.
fn opening_states<W: Weight>(machine: &Transducer<W>, alphabet: &[Symbol]) -> Option<Vec<bool>> {
    let mut unexplained = machine.ways_in();
    let mut pending: Vec<StateId> = machine.initial().iter().map(|&(state, _)| state).collect();
    let mut visited = vec![false; machine.state_count()];
    while let Some(state) = pending.pop() {
        unexplained[state.index()] -= 1;
        if std::mem::replace(&mut visited[state.index()], true) {
            continue;
        }
        let transitions = machine.transitions(state);
        if transitions.iter().all(Transition::is_epsilon) && !machine.is_final(state) {
            pending.extend(transitions.iter().map(|transition| transition.next));
        } else {
            unexplained[state.index()] -= skipping_loops(machine, state, alphabet)?;
        }
    }
    let is_reentered = visited.iter().zip(&unexplained).any(|(&seen, &ways)| seen && ways > 0);
    (!is_reentered).then_some(visited)
}

/// Returns the number of a state's loops, if together they are Σ:ε with a weight of one.
fn skipping_loops<W: Weight>(
    machine: &Transducer<W>,
    state: StateId,
    alphabet: &[Symbol],
) -> Option<u32> {
    let is_loop = |transition: &&Transition<W>| transition.next == state;
    let loops: Vec<_> = machine.transitions(state).iter().filter(is_loop).collect();
    let only_read = loops.iter().all(|each| !each.input.is_epsilon() && each.output.is_epsilon());
    if loops.is_empty() || !only_read {
        return None;
    }

    let is_skipped = |&symbol: &Symbol| {
        let reading = machine.reading(state, symbol).filter(is_loop);
        reading.fold(W::zero(), |sum, transition| sum.plus(&transition.weight)) == W::one()
    };
    let skips_any =
        matches!(loops[..], [only] if only.input == Label::ANY && only.weight == W::one());
    (skips_any || alphabet.iter().all(is_skipped)).then_some(loops.len() as u32)
}

/// Returns the same machine with its loops on x and on y in a row.
///
/// Composition writes "loop on x, then loop on y" as two states that both have the onward
/// transitions. Here the first gets one ε:ε transition to the second, its *twin*, instead.
fn relinked<W: Weight>(machine: &Transducer<W>) -> Transducer<W> {
    let mut builder = Builder::with_states(machine.state_count());
    builder.initial = machine.initial().to_vec();
    for state in machine.states() {
        let transitions = machine.transitions(state).iter().cloned();
        let (loops, onward): (Vec<_>, Vec<_>) = transitions.partition(|each| each.next == state);
        let onward = summed(&onward, |next| next);

        let is_twin = |twin: &StateId| {
            machine.final_weight(*twin) == machine.final_weight(state)
                && summed(machine.transitions(*twin), |next| next) == onward
        };
        let one_sided =
            onward.iter().filter(|each| each.input.is_epsilon() != each.output.is_epsilon());
        if let Some(twin) = one_sided.map(|transition| transition.next).take(4).find(is_twin) {
            builder.add(state, Transition::epsilon(W::one(), twin));
        } else {
            builder.add_final(state, machine.final_weight(state).clone());
            for transition in onward {
                builder.add(state, transition);
            }
        }
        for transition in loops {
            builder.add(state, transition);
        }
    }
    builder.finish().trim()
}

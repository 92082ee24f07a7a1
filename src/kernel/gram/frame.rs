//! A kernel split into the parts that only skip and the core between them.
//!
//! Nearly every sequence kernel skips any prefix of both strings, compares something, and skips the
//! rest. Finding that in the states, however it was written, is what lets the strategies treat the
//! core alone.

use crate::base::Result;
use crate::strings::{
    Builder, Shape, Side, StateId, StringMachine, Transducer, Transition, summed,
};
use crate::symbol::{Label, Symbol};
use crate::weight::{Real, Weight};

/// Comparing every state's transitions with its neighbour's is only worth it in machines this
/// small.
const LARGEST_CORE: usize = 400_000;

pub struct Frame {
    /// Whether the core may start, and whether it may end, at any pair of positions.
    pub skips: [bool; 2],
    pub core: Transducer<Real>,
}

impl Frame {
    /// Equal to the kernel on strings over the alphabet. `None` if the core is too large to build.
    pub fn of(kernel: &StringMachine<Real>, alphabet: &[Symbol]) -> Option<Self> {
        let whole = exposed(kernel, alphabet).ok()?.build_if_small().ok()??;
        let mut core = (whole.size() <= LARGEST_CORE).then(|| relinked(&whole).merge_alike())?;
        let skips = [End::Start, End::Finish].map(|end| {
            let both = |[first, second]: [Side; 2]| {
                peeled(&peeled(&core, end, first, alphabet)?, end, second, alphabet)
            };
            both([Side::Input, Side::Output])
                .or_else(|| both([Side::Output, Side::Input]))
                .map(|rest| core = rest)
                .is_some()
        });
        Some(Self { skips, core: core.merge_alike() })
    }

    /// The sum of frames that skip alike, each with a coefficient.
    pub fn sum(terms: &[(Real, &Self)]) -> Option<Self> {
        let mut builder = Builder::with_states(1);
        builder.add_final(StateId(0), Real::one());
        for (coefficient, frame) in terms {
            // With coefficients at the end, the terms' beginnings stay alike and can merge.
            let end = builder.add_state();
            builder.add(end, Transition::epsilon(*coefficient, StateId(0)));
            let start = builder.embed(&frame.core, end).ok()?;
            builder.initial.push((start, Real::one()));
        }
        Some(Self {
            skips: terms.first()?.1.skips,
            core: builder.finish().contract(0).merge_alike(),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Start,
    Finish,
}

/// The same kernel, with what the factors of each composition skip moved out of it. Left inside,
/// one side's skipping would be interleaved with the other side's first steps.
fn exposed(kernel: &StringMachine<Real>, alphabet: &[Symbol]) -> Result<StringMachine<Real>> {
    let Some((left, right)) = kernel.factors() else {
        let is_outermost = |machine: &StringMachine<Real>| machine.factors().is_some();
        return kernel.replace(&is_outermost, &mut |composition| exposed(composition, alphabet));
    };
    let (mut before, mut after, mut cores) = (Vec::new(), Vec::new(), Vec::new());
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
    let Some(core) = cores[0].compose(&cores[1]).build_if_small()? else { return Err(too_large()) };
    Ok(StringMachine::concat(
        before.into_iter().chain([Shape::Leaf(core).into()]).chain(after).collect(),
    ))
}

fn too_large() -> crate::base::Failure {
    crate::base::Failure::TooLarge {
        what: "states and transitions in the core of a kernel",
        cap: LARGEST_CORE.into(),
    }
}

/// The machine without the (Σ:ε)* or (ε:Σ)* at one end, if all its paths have that.
fn peeled(
    machine: &Transducer<Real>,
    end: End,
    side: Side,
    alphabet: &[Symbol],
) -> Option<Transducer<Real>> {
    if end == End::Finish {
        return Some(
            peeled(&machine.reverse().contract(0), End::Start, side, alphabet)?
                .reverse()
                .contract(0),
        );
    }
    if side == Side::Output {
        return Some(peeled(&machine.inverse(), end, Side::Input, alphabet)?.inverse());
    }
    // Follow ε:ε transitions from the start to the looping states. Nothing else may lead to any
    // state on the way.
    let mut unexplained = machine.ways_in();
    let mut pending: Vec<StateId> = machine.initial().iter().map(|&(state, _)| state).collect();
    let mut visited = vec![false; machine.state_count()];
    while let Some(state) = pending.pop() {
        unexplained[state.index()] -= 1;
        if std::mem::replace(&mut visited[state.index()], true) {
            continue;
        }
        let (transitions, is_loop) =
            (machine.transitions(state), |t: &&Transition<Real>| t.next == state);
        if transitions.iter().all(Transition::is_epsilon) && !machine.is_final(state) {
            pending.extend(transitions.iter().map(|t| t.next));
            continue;
        }
        let loops: Vec<_> = transitions.iter().filter(is_loop).collect();
        let skips = |&symbol: &Symbol| {
            machine
                .reading(state, symbol)
                .filter(is_loop)
                .fold(Real::zero(), |sum, t| sum.plus(&t.weight))
                == Real::one()
        };
        let skips_all = matches!(loops[..], [t] if t.input == Label::ANY && t.weight == Real::one())
            || alphabet.iter().all(skips);
        if loops.is_empty()
            || !skips_all
            || loops.iter().any(|t| t.input.is_epsilon() || !t.output.is_epsilon())
        {
            return None;
        }
        unexplained[state.index()] -= loops.len() as u32;
    }
    if machine.states().any(|state| visited[state.index()] && unexplained[state.index()] > 0)
        || machine.epsilon_ranks().is_none()
    {
        return None;
    }
    let mut builder = machine.skeleton();
    machine
        .edges()
        .filter(|(state, t)| !(visited[state.index()] && t.next == *state))
        .for_each(|(state, t)| builder.add(state, t.clone()));
    Some(builder.finish().contract(0))
}

/// Composition writes "loop on x, then loop on y" as two states that both have the onward
/// transitions. Here the first gets one ε:ε transition to the second instead.
fn relinked(machine: &Transducer<Real>) -> Transducer<Real> {
    let mut builder = Builder::with_states(machine.state_count());
    builder.initial = machine.initial().to_vec();
    for state in machine.states() {
        let (loops, onward): (Vec<_>, Vec<_>) =
            machine.transitions(state).iter().cloned().partition(|t| t.next == state);
        let onward = summed(&onward, |next| next);
        let is_twin = |twin: &StateId| {
            machine.final_weight(*twin) == machine.final_weight(state)
                && summed(machine.transitions(*twin), |next| next) == onward
        };
        let one_sided =
            onward.iter().filter(|t| t.input.is_epsilon() != t.output.is_epsilon()).map(|t| t.next);
        match one_sided.take(4).find(is_twin) {
            Some(twin) => builder.add(state, Transition::epsilon(Real::one(), twin)),
            None => {
                builder.add_final(state, *machine.final_weight(state));
                onward.into_iter().for_each(|transition| builder.add(state, transition));
            }
        }
        loops.into_iter().for_each(|transition| builder.add(state, transition));
    }
    builder.finish().trim()
}

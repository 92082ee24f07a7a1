//! A quick proof that a machine has no dead state, as those in files nearly never have.
//!
//! Trimming reverses every transition and jumps about in memory, which takes as long as parsing. But
//! tools number states roughly along the paths, so a few sweeps in order reach them all from the
//! start, and a few in reverse order from the final states. The sweeps give up after linear time.

use crate::base::Groups;
use crate::strings::Transition;

/// The sweeps of one direction may look at each state so many times on average.
const VISITS: usize = 16;

/// Tells whether it is quickly seen that each state is on a path. A final cost is infinite where a
/// state is not final.
pub fn is_plainly_trim(start: u32, finals: &[f32], transitions: &Groups<Transition<f32>>) -> bool {
    let states = 0..finals.len() as u32;
    let budget = VISITS * (finals.len() + transitions.items().len());

    let mut is_reached = vec![false; finals.len()];
    is_reached[start as usize] = true;
    let are_reached = sweep(states.clone().collect(), budget, |state, work| {
        if is_reached[state] {
            for transition in &transitions[state] {
                is_reached[transition.next.index()] = true;
            }
        }
        *work += 1;
        is_reached[state]
    });

    let mut can_end: Vec<bool> = finals.iter().map(|cost| cost.is_finite()).collect();
    are_reached
        && sweep(states.rev().collect(), budget, |state, work| {
            let leaving = &transitions[state];
            *work += 1 + leaving.len();
            can_end[state] = can_end[state] || leaving.iter().any(|own| can_end[own.next.index()]);
            can_end[state]
        })
}

/// Goes through the pending states again and again, and tells whether `settle` accepts each at some
/// time. That function counts its work, which must stay within a budget.
fn sweep(
    mut pending: Vec<u32>,
    budget: usize,
    mut settle: impl FnMut(usize, &mut usize) -> bool,
) -> bool {
    let mut work = 0;
    while !pending.is_empty() {
        let before = pending.len();
        pending.retain(|&state| !settle(state as usize, &mut work));
        if pending.len() == before || work > budget {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::{Builder, StateId};
    use crate::weight::{Boolean, Weight};

    #[test]
    fn it_agrees_with_trimming_on_small_machines() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut trim_count = 0;
        for _ in 0..500 {
            let count = random.u32(1..6);
            let start = random.u32(..count);
            let mut builder = Builder::with_states(count as usize);
            builder.initial.push((StateId(start), Boolean::one()));
            let mut finals = vec![f32::INFINITY; count as usize];
            let mut transitions = Groups::default();
            for state in (0..count).map(StateId) {
                if random.u8(..3) == 0 {
                    finals[state.index()] = 0.0;
                    builder.add_final(state, Boolean::one());
                }
                let mut leaving = Vec::new();
                for _ in 0..random.usize(..4) {
                    let next = StateId(random.u32(..count));
                    leaving.push(Transition::epsilon(0.0, next));
                    builder.add(state, Transition::epsilon(Boolean::one(), next));
                }
                transitions.push(leaving);
            }
            let is_trim = builder.finish().trim().state_count() == count as usize;
            assert_eq!(is_plainly_trim(start, &finals, &transitions), is_trim);
            trim_count += usize::from(is_trim);
        }
        assert!((50..450).contains(&trim_count), "{trim_count}");
    }
}

//! A proof that two floating acceptors are equivalent, from their structure.
//!
//! Each state is scaled by the weight of its shortest strings. States are then *lumped* if they
//! have the same final weight, and for each symbol the same total weight into each lump (Buchholz,
//! "Bisimulation relations for weighted automata"). Machines that start in each lump with the same
//! weight are equivalent. Every comparison is relative and concerns one step of a path, so a
//! string's error is at most the tolerance for each of its symbols.
//!
//! The same is tried on the reversed machines, and on what lumping leaves of them. That covers what
//! pushing, removing ε and merging states do. The machines have no ε-transitions. A round takes O(E
//! log E), and most machines need few.

use std::collections::VecDeque;

use super::{TOLERANCE, TOLERANCE_PER_SYMBOL};
use crate::base::{Groups, Numbering, Result, limits};
use crate::strings::Transducer;
use crate::strings::atoms::Atoms;
use crate::symbol::Label;
use crate::weight::{Real, Weight, Wide};

/// The machines are lumped and reversed this often.
const PASSES: usize = 4;
/// Each pass may change both machines, and all changes together stay within the tolerance of a
/// symbol.
const STEP_TOLERANCE: f64 = TOLERANCE_PER_SYMBOL / (2 * PASSES) as f64;

/// A transition that reads one of the sets of symbols that no label splits.
#[derive(Clone, Copy)]
struct Edge {
    /// The state that it leaves.
    from: usize,
    /// Its set of symbols.
    atom: Label,
    /// The state that it enters.
    to: usize,
    /// Its weight, which is not zero.
    weight: Wide,
}

/// An acceptor in a form that is easy to reverse.
#[derive(Clone)]
struct Graph {
    /// Each state's initial weight.
    initial: Vec<Wide>,
    /// Each state's final weight.
    finals: Vec<Wide>,
    /// All transitions, in any order.
    edges: Vec<Edge>,
}

/// A partition of states into those whose futures are proportional.
struct Lumps {
    /// The number of each state's lump. Lumps are numbered in the order of their first states.
    of_state: Vec<u32>,
    /// The factor by which each state's future exceeds that of its lump.
    scales: Vec<Wide>,
    /// The number of lumps.
    count: usize,
}

/// Whether lumping shows the machines to be equivalent. If not, they still may be.
pub(super) fn proves_equivalent(machines: [&Transducer<Real>; 2]) -> Result<bool> {
    let transitions = machines.iter().flat_map(|machine| machine.all_transitions());
    let atoms = Atoms::new(transitions.map(|transition| transition.input).collect());
    let forward = [Graph::of(machines[0], &atoms)?, Graph::of(machines[1], &atoms)?];
    let backward = forward.clone().map(Graph::reversed);
    for [mut left, mut right] in [forward, backward] {
        for _ in 0..PASSES {
            if left.starts_like(&right)? {
                return Ok(true);
            }
            left = left.lumped()?.reversed();
            right = right.lumped()?.reversed();
        }
    }
    Ok(false)
}

impl Graph {
    /// Converts a machine, given the atoms of its labels.
    fn of(machine: &Transducer<Real>, atoms: &Atoms) -> Result<Self> {
        let mut initial = vec![Wide::ZERO; machine.state_count()];
        for (state, weight) in machine.initial() {
            initial[state.index()] = initial[state.index()] + weight.0;
        }
        let mut edges = Vec::new();
        for (state, transition) in machine.edges() {
            for &atom in atoms.of(transition.input) {
                edges.push(Edge {
                    from: state.index(),
                    atom,
                    to: transition.next.index(),
                    weight: transition.weight.0,
                });
            }
            limits::within(
                edges.len(),
                &limits::TRANSDUCER_SIZE,
                "transitions in comparing two acceptors",
            )?;
        }
        let finals = machine.states().map(|state| machine.final_weight(state).0).collect();
        Ok(Self { initial, finals, edges })
    }

    /// Returns the acceptor of the reversed strings.
    fn reversed(mut self) -> Self {
        for edge in &mut self.edges {
            std::mem::swap(&mut edge.from, &mut edge.to);
        }
        Self { initial: self.finals, finals: self.initial, edges: self.edges }
    }

    /// Whether the two start in each lump of their union with the same weight.
    fn starts_like(&self, other: &Self) -> Result<bool> {
        let offset = self.finals.len();
        let mut union = self.clone();
        union.initial.extend(&other.initial);
        union.finals.extend(&other.finals);
        for edge in &other.edges {
            union.edges.push(Edge { from: edge.from + offset, to: edge.to + offset, ..*edge });
        }

        let lumps = union.lumps()?;
        let mut masses = vec![[Wide::ZERO; 2]; lumps.count];
        for (state, &weight) in union.initial.iter().enumerate() {
            let mass = &mut masses[lumps.of_state[state] as usize][usize::from(state >= offset)];
            *mass = *mass + weight * lumps.scales[state];
        }
        let agree = |&[left, right]: &[Wide; 2]| {
            Real::from(left).distance(&right.into()) <= TOLERANCE / 2.0
        };
        Ok(masses.iter().all(agree))
    }

    /// Returns the acceptor with one state for each lump.
    fn lumped(&self) -> Result<Self> {
        let lumps = self.lumps()?;
        let mut initial = vec![Wide::ZERO; lumps.count];
        let mut finals = Vec::new();
        let mut is_first = vec![false; self.finals.len()];
        for (state, &lump) in lumps.of_state.iter().enumerate() {
            initial[lump as usize] =
                initial[lump as usize] + self.initial[state] * lumps.scales[state];
            if lump as usize == finals.len() {
                is_first[state] = true;
                finals.push(self.finals[state] / lumps.scales[state]);
            }
        }
        let mut edges = self.edges_into(&lumps);
        edges.retain(|edge| is_first[edge.from]);
        for edge in &mut edges {
            edge.from = lumps.of_state[edge.from] as usize;
        }
        Ok(Self { initial, finals, edges })
    }

    /// Returns, for each state and set of symbols in order, its scaled total into each lump.
    fn edges_into(&self, lumps: &Lumps) -> Vec<Edge> {
        let mut edges = self.edges.clone();
        for edge in &mut edges {
            edge.weight = edge.weight * lumps.scales[edge.to] / lumps.scales[edge.from];
            edge.to = lumps.of_state[edge.to] as usize;
        }
        let key = |edge: &Edge| (edge.from, edge.atom, edge.to);
        edges.sort_by_key(key);
        edges.dedup_by(|later, kept| {
            let is_parallel = key(later) == key(kept);
            if is_parallel {
                kept.weight = kept.weight + later.weight;
            }
            is_parallel
        });
        edges.retain(|edge| !edge.weight.is_zero());
        edges
    }

    /// Splits the states until those of a lump behave alike. If that takes too long, each stays
    /// alone.
    fn lumps(&self) -> Result<Lumps> {
        let size = self.finals.len();
        let (lengths, scales) = self.shortest_strings();
        let scaled: Vec<Wide> = (0..size).map(|state| self.finals[state] / scales[state]).collect();
        let endings = clusters(&scaled);
        let mut kinds = Numbering::default();
        let of_state =
            (0..size).map(|state| kinds.number((lengths[state], endings[state]))).collect();
        let mut lumps = Lumps { of_state, scales, count: kinds.len() };
        for _ in 0..=limits::SUBSET_SIZE.get() / (self.edges.len() + size + 1) {
            limits::proceed()?;
            let edges = self.edges_into(&lumps);
            let weights = clusters(&edges.iter().map(|edge| edge.weight).collect::<Vec<_>>());
            let steps = edges
                .iter()
                .zip(&weights)
                .map(|(edge, &weight)| (edge.from, (edge.atom, edge.to, weight)));
            let behaviours = Groups::collect(size, steps);
            let mut kinds = Numbering::default();
            for (state, lump) in lumps.of_state.iter_mut().enumerate() {
                *lump = kinds.number((*lump, &behaviours[state]));
            }
            if kinds.len() == lumps.count {
                return Ok(lumps);
            }
            lumps.count = kinds.len();
        }
        Ok(Lumps { of_state: (0..size as u32).collect(), count: size, ..lumps })
    }

    /// Returns, for each state, the length of its shortest strings and the magnitude of their
    /// paths, or one if it has none.
    fn shortest_strings(&self) -> (Vec<usize>, Vec<Wide>) {
        let size = self.finals.len();
        let entering =
            Groups::collect(size, self.edges.iter().enumerate().map(|(at, edge)| (edge.to, at)));
        let mut lengths = vec![usize::MAX; size];
        let mut scales = vec![Wide::ONE; size];
        let mut queue: VecDeque<usize> =
            (0..size).filter(|&state| !self.finals[state].is_zero()).collect();
        for &state in &queue {
            lengths[state] = 0;
            scales[state] = self.finals[state].abs();
        }
        while let Some(state) = queue.pop_front() {
            for edge in entering[state].iter().map(|&at| &self.edges[at]) {
                if lengths[edge.from] == usize::MAX {
                    lengths[edge.from] = lengths[state] + 1;
                    scales[edge.from] = Wide::ZERO;
                    queue.push_back(edge.from);
                }
                if lengths[edge.from] == lengths[state] + 1 {
                    scales[edge.from] = scales[edge.from] + edge.weight.abs() * scales[state];
                }
            }
        }
        (lengths, scales)
    }
}

/// Numbers values so that those with one number are within the tolerance of each other. Unlike
/// rounding, sorting does not part two close values that lie on either side of a boundary.
fn clusters(values: &[Wide]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by_key(|&at| values[at]);
    let mut numbers = vec![0; values.len()];
    let mut least = order.first().copied().unwrap_or(0);
    for at in order {
        if Real::from(values[least]).distance(&values[at].into()) > STEP_TOLERANCE {
            least = at;
        }
        numbers[at] = least;
    }
    numbers
}

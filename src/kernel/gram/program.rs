//! Any core, compiled to a dynamic program over the grid of positions in x and y. [`super::sweep`]
//! runs it.
//!
//! Each *node* holds one row of the grid. A state that loops on x followed by one that loops on y
//! is a single node, since the two loops commute. Nodes that each hang on the one before by an
//! equal pair form a *chain*, which is swept in one pass with its running values in registers.

use std::sync::Arc;

use super::corpus::Corpus;
use super::steps::{Step, Steps, uniform};
use crate::base::{Groups, post_order};

pub const LONGEST_CHAIN: usize = 5;
/// The node that holds the initial weight: one at each cell where the core may start.
pub const SOURCE: usize = 0;
/// Vectors in the rows of all nodes together.
const MOST_VECTORS: usize = 8 << 20;

/// Tables are by class. Absent loops and exits have tables of zeros.
#[derive(Clone)]
pub struct Node {
    pub left_loop: Vec<f64>,
    pub right_loop: Vec<f64>,
    /// For an equal pair after which the core ends.
    pub exit: Vec<f64>,
    pub last: f64,
    /// The nodes that lead here, and how. In a chain, all but the first have only the equal pair
    /// from the one before.
    pub inputs: Vec<(usize, Step)>,
}

pub struct Program {
    pub skips: [bool; 2],
    /// For each symbol of the alphabet.
    pub classes: Vec<u32>,
    pub class_count: usize,
    pub nodes: Vec<Node>,
    /// Each after those that it needs within a row.
    pub chains: Vec<Vec<usize>>,
    pub codes: Arc<Groups<u32>>,
}

fn is_within_row(step: &Step) -> bool {
    matches!(step, Step::Stay(_) | Step::Right(_))
}

fn scaled(step: &Step, factor: f64) -> Step {
    let times = |table: &[f64]| table.iter().map(|weight| weight * factor).collect();
    match step {
        Step::Stay(weight) => Step::Stay(weight * factor),
        Step::Left(table) => Step::Left(times(table)),
        Step::Right(table) => Step::Right(times(table)),
        Step::Equal(table) => Step::Equal(times(table)),
        Step::Pair(table) => Step::Pair(times(table)),
    }
}

impl Program {
    /// `None` if several states form a cycle that reads nothing of x, or the rows would not fit in
    /// memory.
    pub fn new(steps: &Steps, skips: [bool; 2], corpus: &Corpus) -> Option<Self> {
        let (states, zeros) = (steps.state_count(), vec![0.0; steps.class_count()]);
        let from = Groups::collect(
            states,
            steps.steps.iter().map(|(from, to, step)| (*from, (*to, step))),
        );
        let mut ways_in = vec![0; states];
        steps
            .steps
            .iter()
            .filter(|(from, to, _)| from != to)
            .for_each(|(_, to, _)| ways_in[*to] += 1);
        let loops = |state: usize| {
            from[state]
                .iter()
                .filter(move |(to, _)| *to == state)
                .map(|(_, step)| *step)
                .collect::<Vec<_>>()
        };

        // Each state is a node times a factor on the way in or on the way out.
        let empty = Node {
            left_loop: zeros.clone(),
            right_loop: zeros.clone(),
            exit: zeros,
            last: 0.0,
            inputs: Vec::new(),
        };
        let (mut nodes, mut places) = (vec![empty.clone()], vec![None; states]);
        let mut fused = vec![false; states];
        for state in 0..states {
            let onward: Vec<_> = from[state].iter().filter(|(to, _)| *to != state).collect();
            if let [&(second, &Step::Stay(weight))] = onward[..]
                && let ([Step::Left(left)], [Step::Right(right)])
                | ([Step::Right(right)], [Step::Left(left)]) =
                    (&loops(state)[..], &loops(second)[..])
                && (ways_in[second], steps.initial[second], steps.finals[state]) == (1, 0.0, 0.0)
                && (places[state], places[second]) == (None, None)
            {
                (places[state], places[second], fused[state]) =
                    (Some((nodes.len(), 1.0)), Some((nodes.len(), weight)), true);
                nodes.push(Node {
                    left_loop: left.clone(),
                    right_loop: right.clone(),
                    ..empty.clone()
                });
            }
        }
        let mut is_plain = vec![false; states];
        for state in (0..states).filter(|&state| places[state].is_none()).collect::<Vec<_>>() {
            let is_source = ways_in[state] == 0 && loops(state).is_empty();
            places[state] =
                Some(if is_source { (SOURCE, steps.initial[state]) } else { (nodes.len(), 1.0) });
            nodes.extend((!is_source).then(|| empty.clone()));
            is_plain[state] = true;
        }
        let places: Vec<(usize, f64)> = places.into_iter().flatten().collect();
        for (state, &(node, factor)) in places.iter().enumerate() {
            if node != SOURCE && steps.initial[state] != 0.0 {
                nodes[node].inputs.push((SOURCE, Step::Stay(steps.initial[state])));
            }
            nodes[node].last += factor * steps.finals[state];
            // A state with both loops counts their interleavings, so only one of them can be the
            // node's own.
            let loops_on_y = loops(state).iter().any(|step| matches!(step, Step::Right(_)));
            for &(to, step) in from[state]
                .iter()
                .filter(|(to, _)| !fused[state] && (is_plain[state] || *to != state))
            {
                match step {
                    Step::Right(table) if to == state => nodes[node].right_loop.clone_from(table),
                    Step::Left(table) if to == state && !loops_on_y => {
                        nodes[node].left_loop.clone_from(table)
                    }
                    Step::Equal(table)
                        if skips[1] && from[to].is_empty() && (node != SOURCE || skips[0]) =>
                    {
                        nodes[node]
                            .exit
                            .iter_mut()
                            .zip(table)
                            .for_each(|(exit, weight)| *exit += factor * weight * steps.finals[to]);
                    }
                    _ => nodes[places[to].0].inputs.push((node, scaled(step, factor))),
                }
            }
        }
        let chains = chains(&nodes)?;
        let longest = corpus.codes.iter().map(<[u32]>::len).max().unwrap_or(0) + 1;
        let program = Self {
            skips,
            classes: steps.classes.clone(),
            class_count: steps.class_count(),
            nodes,
            chains,
            codes: corpus.codes.clone(),
        };
        let profiles = program
            .nodes
            .iter()
            .flat_map(|node| &node.inputs)
            .filter(|(_, step)| matches!(step, Step::Pair(table) if uniform(table).is_none()))
            .count();
        ((3 * program.nodes.len() + profiles * program.class_count) * longest <= MOST_VECTORS)
            .then_some(program)
    }

    /// Whether a chain only hangs on the source by an equal pair, where the source is one
    /// everywhere.
    pub fn starts_anywhere(&self, chain: &[usize]) -> bool {
        self.skips[0] && matches!(self.nodes[chain[0]].inputs[..], [(SOURCE, Step::Equal(_))])
    }

    pub fn cost(&self, corpus: &Corpus) -> [f64; 2] {
        let chain_cost = |chain: &Vec<usize>| {
            let ends =
                chain.iter().filter(|&&node| self.skips[1] && self.nodes[node].last != 0.0).count();
            let inputs =
                if self.starts_anywhere(chain) { 0 } else { self.nodes[chain[0]].inputs.len() };
            (0.2 + 0.45 * chain.len() as f64).max(1.1) + 0.4 * (inputs + ends) as f64
        };
        let cell_cost = 0.2 + self.chains.iter().map(chain_cost).sum::<f64>();
        let row_overhead = 12.0 / corpus.windows(0)[1].max(1.0);
        [
            0.0,
            corpus.vector_cells(super::sweep::LANES) * cell_cost * (1.0 + row_overhead)
                + 10.0 * corpus.pairs(),
        ]
    }
}

fn chains(nodes: &[Node]) -> Option<Vec<Vec<usize>>> {
    let needs = |node: usize| {
        nodes[node].inputs.iter().filter(|(_, step)| is_within_row(step)).map(|&(from, _)| from)
    };
    let (order, cyclic) = post_order(nodes.len(), 0..nodes.len(), needs);
    let mut is_needed = vec![false; nodes.len()];
    (0..nodes.len()).flat_map(needs).for_each(|node| is_needed[node] = true);
    let is_even = |node: usize| uniform(&nodes[node].right_loop).is_some();
    let (mut followers, mut follows) = (vec![None; nodes.len()], vec![false; nodes.len()]);
    for node in 1..nodes.len() {
        if let [(before, Step::Equal(_))] = nodes[node].inputs[..]
            && before != SOURCE
            && is_even(before)
            && is_even(node)
            && !is_needed[node]
            && followers[before].is_none()
        {
            (followers[before], follows[node]) = (Some(node), true);
        }
    }
    // A node that nothing leads to stays zero, and so do its followers.
    let heads = order.into_iter().filter(|&node| !follows[node] && !nodes[node].inputs.is_empty());
    let whole = heads
        .map(|head| std::iter::successors(Some(head), |&node| followers[node]).collect::<Vec<_>>());
    (!cyclic).then(|| {
        whole
            .flat_map(|chain| {
                chain.chunks(LONGEST_CHAIN).map(<[usize]>::to_vec).collect::<Vec<_>>()
            })
            .collect()
    })
}

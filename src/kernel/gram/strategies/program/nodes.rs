//! Compiles a core's states into the nodes of a dynamic program.
//!
//! Each *node* holds one row of the grid. A state that loops on x followed by one that loops on y
//! is a single node, since the two loops commute. Nodes that each hang on the one before by an
//! equal pair form a *chain*, which is swept in one pass with its running values in registers.

use std::sync::Arc;

use crate::base::{Groups, post_order};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::steps::{Edge, Step, Steps, uniform};

/// The most nodes in a chain, for which there are enough registers.
pub const LONGEST_CHAIN: usize = 5;
/// The node that holds the initial weight: one at each cell where the core may start.
pub const SOURCE: usize = 0;

/// One or two states of the core. Its tables are by class, and are zeros for what it lacks.
pub struct Node {
    /// The weights of its loop on x.
    pub left_loop: Vec<f64>,
    /// The weights of its loop on y.
    pub right_loop: Vec<f64>,
    /// The weights of an equal pair after which the core ends. That saves a node for the last
    /// state.
    pub exit: Vec<f64>,
    /// The weight with which the core ends here.
    pub final_weight: f64,
    /// The steps into it. In a chain, all but the first have only the equal pair from the one
    /// before.
    pub inputs: Vec<Input>,
}

/// A step into a node.
pub struct Input {
    /// The node that it comes from.
    pub from: usize,
    /// What it reads and weighs.
    pub step: Step,
}

/// A compiled core, and the strings to run it on.
pub struct Program {
    /// The skipping around the core.
    pub skips: Skips,
    /// The class of each symbol of the alphabet.
    pub classes: Vec<u32>,
    /// The number of classes.
    pub class_count: usize,
    /// The nodes, from the [`SOURCE`] on.
    pub nodes: Vec<Node>,
    /// The nodes of each chain. A chain comes after those that it needs within a row.
    pub chains: Vec<Vec<usize>>,
    /// The operands.
    pub codes: Arc<Groups<u32>>,
}

impl Program {
    /// Compiles a core, unless several of its states form a cycle that reads nothing of x.
    pub fn new(steps: &Steps, codes: Arc<Groups<u32>>) -> Option<Self> {
        let mut compiler = Compiler::new(steps);
        let places = compiler.place_states();
        for state in 0..steps.state_count() {
            compiler.connect(state, &places);
        }
        Some(Self {
            skips: steps.skips,
            classes: steps.classes.clone(),
            class_count: steps.class_count(),
            chains: chains(&compiler.nodes)?,
            nodes: compiler.nodes,
            codes,
        })
    }

    /// Returns whether a chain hangs only on the source, by an equal pair, and the source is one
    /// everywhere.
    pub fn starts_anywhere(&self, chain: &[usize]) -> bool {
        let inputs = &self.nodes[chain[0]].inputs[..];
        self.skips.prefixes && matches!(inputs, [Input { from: SOURCE, step: Step::Equal(_) }])
    }
}

/// The node that stands for a state.
#[derive(Clone, Copy)]
struct Place {
    /// The number of the node.
    node: usize,
    /// The state's weight as a multiple of the node's.
    factor: f64,
    /// How much of the node the state is.
    part: Part,
}

/// How much of a node a state is.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// It is all of the node, or is one of the states that the source stands for.
    Whole,
    /// It is the first of two. Its loop and its one step onward are within the node.
    First,
    /// It is the second of two. Its loop is within the node.
    Second,
}

/// A program's nodes while they are being made.
struct Compiler<'a> {
    /// The core.
    steps: &'a Steps,
    /// The number of steps into each state from other states.
    ways_in: Vec<usize>,
    /// The nodes so far.
    nodes: Vec<Node>,
}

impl<'a> Compiler<'a> {
    /// Starts with only the source.
    fn new(steps: &'a Steps) -> Self {
        let mut ways_in = vec![0; steps.state_count()];
        for (from, edge) in steps.edges.pairs() {
            if edge.to != from {
                ways_in[edge.to] += 1;
            }
        }
        let mut compiler = Self { steps, ways_in, nodes: Vec::new() };
        compiler.add_node();
        compiler
    }

    /// Adds a node that has no steps yet, and returns its number.
    fn add_node(&mut self) -> usize {
        let zeros = vec![0.0; self.steps.class_count()];
        self.nodes.push(Node {
            left_loop: zeros.clone(),
            right_loop: zeros.clone(),
            exit: zeros,
            final_weight: 0.0,
            inputs: Vec::new(),
        });
        self.nodes.len() - 1
    }

    /// Returns the steps from a state to itself.
    fn loops(&self, state: usize) -> Vec<&'a Step> {
        let edges = self.steps.edges[state].iter();
        edges.filter(|edge| edge.to == state).map(|edge| &edge.step).collect()
    }

    /// Gives each state a node: first the pairs that can share one, and then the others.
    fn place_states(&mut self) -> Vec<Place> {
        let mut fused = vec![None; self.steps.state_count()];
        for state in 0..fused.len() {
            self.fuse(state, &mut fused);
        }
        let place = |(state, place): (usize, Option<Place>)| {
            place.unwrap_or_else(|| self.place_alone(state))
        };
        fused.into_iter().enumerate().map(place).collect()
    }

    /// Makes one node of a state and the next, if they loop on different strings and every path
    /// through either goes through both.
    fn fuse(&mut self, first: usize, places: &mut [Option<Place>]) {
        let steps = self.steps;
        let onward: Vec<&Edge> =
            steps.edges[first].iter().filter(|edge| edge.to != first).collect();
        let [&Edge { to: second, step: Step::Stay(weight) }] = onward[..] else { return };
        let (left, right) = match (&self.loops(first)[..], &self.loops(second)[..]) {
            (&[Step::Left(left)], &[Step::Right(right)])
            | (&[Step::Right(right)], &[Step::Left(left)]) => (left, right),
            _ => return,
        };
        let go_together =
            self.ways_in[second] == 1 && steps.initial[second] == 0.0 && steps.finals[first] == 0.0;
        if !go_together || places[first].is_some() || places[second].is_some() {
            return;
        }

        let node = self.add_node();
        self.nodes[node].left_loop.clone_from(left);
        self.nodes[node].right_loop.clone_from(right);
        places[first] = Some(Place { node, factor: 1.0, part: Part::First });
        places[second] = Some(Place { node, factor: weight, part: Part::Second });
    }

    /// Gives a state a node of its own, or the source if it only ever has its initial weight.
    fn place_alone(&mut self, state: usize) -> Place {
        if self.ways_in[state] == 0 && self.loops(state).is_empty() {
            Place { node: SOURCE, factor: self.steps.initial[state], part: Part::Whole }
        } else {
            Place { node: self.add_node(), factor: 1.0, part: Part::Whole }
        }
    }

    /// Adds a state's initial and final weights, and its steps, to the nodes.
    fn connect(&mut self, state: usize, places: &[Place]) {
        let steps = self.steps;
        let Place { node, factor, part } = places[state];
        if node != SOURCE && steps.initial[state] != 0.0 {
            let step = Step::Stay(steps.initial[state]);
            self.nodes[node].inputs.push(Input { from: SOURCE, step });
        }
        self.nodes[node].final_weight += factor * steps.finals[state];

        // A state with both loops counts their interleavings, so only one can be the node's own.
        let loops_on_y = self.loops(state).iter().any(|step| matches!(step, Step::Right(_)));
        let may_exit = steps.skips.suffixes && (node != SOURCE || steps.skips.prefixes);
        for &Edge { to, ref step } in &steps.edges[state] {
            let is_loop = to == state;
            if part == Part::First || (part == Part::Second && is_loop) {
                continue;
            }
            let own = &mut self.nodes[node];
            match step {
                Step::Right(table) if is_loop => own.right_loop.clone_from(table),
                Step::Left(table) if is_loop && !loops_on_y => own.left_loop.clone_from(table),
                Step::Equal(table) if may_exit && steps.edges[to].is_empty() => {
                    for (exit, weight) in own.exit.iter_mut().zip(table) {
                        *exit += factor * weight * steps.finals[to];
                    }
                }
                _ => {
                    let input = Input { from: node, step: step.scaled(factor) };
                    self.nodes[places[to].node].inputs.push(input);
                }
            }
        }
    }
}

/// Links nodes into chains, in an order in which a row can be computed, if there is one.
fn chains(nodes: &[Node]) -> Option<Vec<Vec<usize>>> {
    let needs = |node: usize| {
        let inputs = nodes[node].inputs.iter();
        let within_row =
            inputs.filter(|input| matches!(input.step, Step::Stay(_) | Step::Right(_)));
        within_row.map(|input| input.from)
    };
    let (order, is_cyclic) = post_order(nodes.len(), 0..nodes.len(), needs);
    if is_cyclic {
        return None;
    }
    let mut is_needed = vec![false; nodes.len()];
    for needed in (0..nodes.len()).flat_map(needs) {
        is_needed[needed] = true;
    }

    // A follower is computed when its chain's head is, so nothing may need it within the row.
    let is_even = |node: usize| uniform(&nodes[node].right_loop).is_some();
    let mut followers = vec![None; nodes.len()];
    let mut is_follower = vec![false; nodes.len()];
    for node in 1..nodes.len() {
        if let [Input { from, step: Step::Equal(_) }] = nodes[node].inputs[..]
            && from != SOURCE
            && is_even(from)
            && is_even(node)
            && !is_needed[node]
            && followers[from].is_none()
        {
            followers[from] = Some(node);
            is_follower[node] = true;
        }
    }

    let mut chains = Vec::new();
    for head in order {
        // A node that nothing leads to stays zero, and so do its followers.
        if is_follower[head] || nodes[head].inputs.is_empty() {
            continue;
        }
        let whole: Vec<usize> =
            std::iter::successors(Some(head), |&node| followers[node]).collect();
        chains.extend(whole.chunks(LONGEST_CHAIN).map(<[usize]>::to_vec));
    }
    Some(chains)
}

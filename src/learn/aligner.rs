//! The paths of a transducer that read one string and write another.
//!
//! A model of alignments is often a sum of thousands of short pairs of strings under a star. Many of
//! them begin alike, and a search by single transitions would enter all of those at each place.
//!
//! So the machine is first cut into *runs*: paths from one *junction* to the next, through states
//! that nothing else leads to. The runs of a junction are kept in a trie of their labels. A *cell* is
//! a junction with the numbers of symbols read and written, and its runs are found by walking that
//! trie along the two strings. The work for a pair of strings is then in proportion to the runs that
//! fit it, and only those on a whole path are kept.

use rustc_hash::FxHashMap;

use super::examples::Derivations;
use crate::base::{Failure, Groups, Numbering, Result, limits, post_order};
use crate::forest::{Forest, NodeId};
use crate::strings::{StateId, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::{Real, Tropical, Weight};

/// A run has at most so many transitions, which keeps the runs of a tree linear in its size.
const LONGEST_RUN: usize = 8;

/// Costs are rounded to multiples of this, so that their sums are exact. The same runs in another
/// order, as for a doubled letter, then tie, and such ties are settled alike in every pair.
const GRAIN: f64 = 1.0 / (1_u64 << 36) as f64;

/// How far a path has come in a pair of strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Progress {
    /// The path has read this many symbols.
    pub read: u32,
    /// It has written this many.
    pub written: u32,
}

/// A junction that a path is in, with how far it has come.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    progress: Progress,
    state: StateId,
}

/// A run that fits at some cell, or the start or the end of a path.
#[derive(Clone, Copy)]
struct Link {
    /// The number of the cell that it leaves. That of the start is zero.
    from: u32,
    /// The number of the cell that it leads to, unless it is an end.
    to: Option<u32>,
    /// Its place in [`Aligner::parameters`].
    run: u32,
}

/// A transducer that is ready for many pairs of strings. No class of it may match their symbols.
pub struct Aligner<'a> {
    machine: &'a Transducer<Real>,
    /// The branches of the tries. A junction's root has the number of that state.
    branches: FxHashMap<(u32, Label, Label), u32>,
    /// The runs that end at each node of the tries, each with the junction that it leads to.
    endings: Groups<(u32, StateId)>,
    /// The parameters of each state's final weight, then of each initial weight, then of each run.
    parameters: Groups<u32>,
}

impl<'a> Aligner<'a> {
    /// Cuts a machine into runs, in linear time.
    pub fn new(machine: &'a Transducer<Real>) -> Self {
        let first_final = machine.all_transitions().len();
        let ends = machine.state_count() + machine.initial().len();
        let mut parameters: Groups<u32> = (0..ends).map(|at| [(first_final + at) as u32]).collect();
        let mut branches = FxHashMap::default();
        let mut endings = Vec::new();

        let ways_in = machine.ways_in();
        let mut is_junction = vec![false; machine.state_count()];
        // Each entry is a state, its node in a trie, and the transitions of the run so far.
        let mut pending: Vec<(StateId, u32, Vec<u32>)> = Vec::new();
        let mut meet = |state: StateId, pending: &mut Vec<_>| {
            if !std::mem::replace(&mut is_junction[state.index()], true) {
                pending.push((state, state.0, Vec::new()));
            }
        };
        for (state, _) in machine.initial() {
            meet(*state, &mut pending);
        }
        while let Some((state, parent, before)) = pending.pop() {
            for transition in machine.transitions(state) {
                let mut node = parent;
                if !transition.is_epsilon() {
                    let fresh = (machine.state_count() + branches.len()) as u32;
                    node = *branches
                        .entry((parent, transition.input, transition.output))
                        .or_insert(fresh);
                }
                let run = [&before[..], &[machine.position(transition) as u32]].concat();
                let next = transition.next;
                if ways_in[next.index()] == 1 && !machine.is_final(next) && run.len() < LONGEST_RUN
                {
                    pending.push((next, node, run));
                } else {
                    endings.push((node as usize, (parameters.len() as u32, next)));
                    parameters.push(run);
                    meet(next, &mut pending);
                }
            }
        }
        let endings =
            Groups::collect(machine.state_count() + branches.len(), endings.iter().copied());
        Self { machine, branches, endings, parameters }
    }

    /// Returns the paths for a pair of strings, with the parameters of each edge.
    pub(super) fn derivations(&self, input: &[Symbol], output: &[Symbol]) -> Result<Derivations> {
        let (links, _) = self.links(input, output)?;
        let run = |link: &Link| &self.parameters[link.run as usize];
        let mut parameters =
            Groups::with_room(links.len(), links.iter().map(|link| run(link).len()).sum());
        for link in &links {
            parameters.push(run(link).iter().copied());
        }
        Ok(Derivations { forest: forest(&links, std::iter::repeat(Real::one())), parameters })
    }

    /// Returns the places at which the best path for a pair of strings is in a final state, if there
    /// is a path.
    pub fn best_cuts(&self, input: &[Symbol], output: &[Symbol]) -> Result<Option<Vec<Progress>>> {
        let (links, cells) = self.links(input, output)?;
        let mut costs = Vec::with_capacity(links.len());
        for link in &links {
            let mut weight = Real::one();
            for &parameter in &self.parameters[link.run as usize] {
                weight = weight.times(self.weight(parameter as usize));
            }
            if weight.is_negative() {
                return Err(Failure::NegativeRank);
            }
            let cost = (-weight.score() / GRAIN).round() * GRAIN;
            costs.push(Tropical::from_number(&cost.into())?);
        }
        let Some((_, edges)) = forest(&links, costs).best(1)?.pop() else { return Ok(None) };
        let mut cuts = Vec::new();
        for edge in edges {
            if let Some(cell) = cells[links[edge.index()].from as usize]
                && self.machine.is_final(cell.state)
            {
                cuts.push(cell.progress);
            }
        }
        Ok(Some(cuts))
    }

    /// Returns the machine's own weight for a parameter.
    fn weight(&self, parameter: usize) -> &Real {
        let machine = self.machine;
        let Some(state) = parameter.checked_sub(machine.all_transitions().len()) else {
            return &machine.all_transitions()[parameter].weight;
        };
        match state.checked_sub(machine.state_count()) {
            None => machine.final_weight(StateId::at(state)),
            Some(initial) => &machine.initial()[initial].1,
        }
    }

    /// Returns the links of all whole paths for a pair of strings, and their cells by number.
    fn links(&self, input: &[Symbol], output: &[Symbol]) -> Result<(Vec<Link>, Vec<Option<Cell>>)> {
        // The first number stands for the start, which is no cell.
        let mut cells: Numbering<Option<Cell>> = Numbering::default();
        cells.number(None);
        let mut links = Vec::new();
        for (at, &(state, _)) in self.machine.initial().iter().enumerate() {
            let to = cells.number(Some(Cell { progress: Progress::default(), state }));
            let run = (self.machine.state_count() + at) as u32;
            links.push(Link { from: 0, to: Some(to), run });
        }

        let end = Progress { read: input.len() as u32, written: output.len() as u32 };
        let mut walks = Vec::new();
        let mut from = 1;
        while let Some(&Some(cell)) = cells.keys().get(from as usize) {
            if cell.progress == end && self.machine.is_final(cell.state) {
                links.push(Link { from, to: None, run: cell.state.0 });
            }
            walks.push((cell.state.0, cell.progress));
            while let Some((node, progress)) = walks.pop() {
                for &(run, state) in &self.endings[node as usize] {
                    let to = cells.number(Some(Cell { progress, state }));
                    links.push(Link { from, to: Some(to), run });
                }
                let reads = input.get(progress.read as usize).map(|&symbol| Label::from(symbol));
                let writes =
                    output.get(progress.written as usize).map(|&symbol| Label::from(symbol));
                let nothing = Some(Label::EPSILON);
                // The last is walked first, and so wins ties: of two equal letters, the first is paired.
                for labels in [(nothing, writes), (reads, nothing), (reads, writes)] {
                    if let (Some(reads), Some(writes)) = labels
                        && let Some(&below) = self.branches.get(&(node, reads, writes))
                    {
                        let read = progress.read + u32::from(!reads.is_epsilon());
                        let written = progress.written + u32::from(!writes.is_epsilon());
                        walks.push((below, Progress { read, written }));
                    }
                }
            }
            limits::within(links.len(), &limits::FOREST_SIZE, "edges in a forest of alignments")?;
            from += 1;
        }
        Ok(without_dead_ends(links, cells.keys()))
    }
}

/// Keeps the start, and the cells and links from which a path can end.
fn without_dead_ends(
    mut links: Vec<Link>,
    cells: &[Option<Cell>],
) -> (Vec<Link>, Vec<Option<Cell>>) {
    let reversed = links.iter().filter_map(|link| Some((link.to? as usize, link.from as usize)));
    let sources = Groups::collect(cells.len(), reversed);
    let ends = links.iter().filter(|link| link.to.is_none()).map(|link| link.from as usize);
    let (live, _) =
        post_order(cells.len(), [0].into_iter().chain(ends), |cell| sources[cell].iter().copied());

    let mut numbers = vec![None; cells.len()];
    for (&cell, number) in live.iter().zip(0..) {
        numbers[cell] = Some(number);
    }
    links.retain(|link| link.to.is_none_or(|to| numbers[to as usize].is_some()));
    for link in &mut links {
        link.from = numbers[link.from as usize].unwrap_or_default();
        link.to = link.to.and_then(|to| numbers[to as usize]);
    }
    (links, live.iter().map(|&cell| cells[cell]).collect())
}

/// Returns the forest with an edge for each link, whose goal is the start.
fn forest<W: Weight>(links: &[Link], weights: impl IntoIterator<Item = W>) -> Forest<W> {
    let mut forest = Forest::with_capacity(links.len());
    for (link, weight) in links.iter().zip(weights) {
        forest.add_edge(NodeId(link.from), weight, link.to.map(NodeId));
    }
    forest
}

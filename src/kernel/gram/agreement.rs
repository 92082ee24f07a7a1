//! Cores that read both strings in step, and care only whether the two symbols are equal.
//!
//! Such a core is an automaton over the two letters "equal" and "different". It is recognized in
//! two passes. The first joins steps into *moves*, each of which reads one symbol of either string,
//! at once or one after the other. The second checks that each move's table has one weight for all
//! different pairs and one for all equal pairs, apart from symbols with a special [`Role`].

use std::collections::BTreeMap;

use super::steps::{Edge, Step, Steps, uniform};
use crate::base::Groups;

/// The most steps, or masks, that are handled while a core is analysed.
pub const MOST_WORK: usize = 4_000_000;
/// The relative error that is put down to rounding.
pub const ROUNDING: f64 = 1e-14;

/// What a core does with a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// No path reads it.
    Unread,
    /// It counts as different from every symbol, itself included.
    Unmatched,
    /// It counts as equal to itself.
    Compared,
}

/// A transition that reads one symbol of each string.
#[derive(Clone, Copy)]
pub struct Move {
    /// The state that it leads to.
    pub to: usize,
    /// Its weight for any pair of symbols.
    pub any: f64,
    /// What an equal pair adds to that weight.
    pub bonus: f64,
}

/// A weighted automaton over the two letters "equal" and "different".
pub struct Agreement {
    /// The initial weight of each state.
    pub initial: Vec<f64>,
    /// The final weight of each state.
    pub finals: Vec<f64>,
    /// The moves out of each state.
    pub moves: Groups<Move>,
    /// What the core does with each symbol of the alphabet.
    pub roles: Vec<Role>,
}

impl Agreement {
    /// Returns the automaton that equals a core, if there is one and it is found in time.
    pub fn new(steps: &Steps) -> Option<Self> {
        let joined = Joined::new(steps)?;
        let read: Vec<usize> = (0..steps.class_count())
            .filter(|&class| joined.tables.values().any(|table| table.reads(class)))
            .collect();
        let mut different_weights = Vec::new();
        for table in joined.tables.values() {
            different_weights.push(table.different_weight(&read, &steps.class_sizes)?);
        }

        let mut class_roles = vec![Role::Unread; steps.class_count()];
        let mut compared = Vec::new();
        for &class in &read {
            let mut weights = joined.tables.values().zip(&different_weights);
            if weights.all(|(table, &any)| table.against_itself(class) == any) {
                class_roles[class] = Role::Unmatched;
            } else {
                class_roles[class] = Role::Compared;
                compared.push(class);
            }
        }

        let mut moves = Vec::new();
        for ((&(from, to), table), &any) in joined.tables.iter().zip(&different_weights) {
            moves.push((from, Move { to, any, bonus: table.bonus(&compared, any)? }));
        }
        Some(Self {
            initial: steps.initial.clone(),
            finals: joined.finals,
            moves: Groups::collect(steps.state_count(), moves.iter().copied()),
            roles: steps.classes.iter().map(|&class| class_roles[class as usize]).collect(),
        })
    }

    /// Returns the greatest factor by which the two parts of an equal pair's weight exceed their
    /// sum, where that is not zero.
    pub fn cancellation(&self) -> f64 {
        let mut worst: f64 = 1.0;
        for &Move { any, bonus, .. } in self.moves.items() {
            if any + bonus != 0.0 {
                worst = worst.max((any.abs() + bonus.abs()) / (any + bonus).abs());
            }
        }
        worst
    }

    /// Returns whether all moves weigh whole numbers.
    pub fn is_whole(&self) -> bool {
        self.moves.items().iter().all(|each| each.any.fract() == 0.0 && each.bonus.fract() == 0.0)
    }
}

/// The weights of a move, before it is known to depend only on equality.
struct Table {
    /// The weight for any two symbols, by the class in x and then that in y.
    pair: Vec<f64>,
    /// The further weight for a symbol against itself, by its class.
    equal: Vec<f64>,
}

impl Table {
    /// Returns the weight for two different symbols of some classes.
    fn between(&self, in_x: usize, in_y: usize) -> f64 {
        self.pair[in_x * self.equal.len() + in_y]
    }

    /// Returns the weight for a symbol of some class against itself.
    fn against_itself(&self, class: usize) -> f64 {
        self.between(class, class) + self.equal[class]
    }

    /// Returns whether the move can read a class, in either string.
    fn reads(&self, class: usize) -> bool {
        let meets = |other| self.between(class, other) != 0.0 || self.between(other, class) != 0.0;
        self.equal[class] != 0.0 || (0..self.equal.len()).any(meets)
    }

    /// Returns the weight of two different symbols of the classes that are `read`, if it is always
    /// the same.
    fn different_weight(&self, read: &[usize], class_sizes: &[usize]) -> Option<f64> {
        let mut weights = Vec::new();
        for &in_x in read {
            for &in_y in read {
                if in_x != in_y || class_sizes[in_x] > 1 {
                    weights.push(self.between(in_x, in_y));
                }
            }
        }
        uniform(&weights)
    }

    /// Returns what an equal pair of the `compared` classes adds to `any`, if that is always the
    /// same.
    fn bonus(&self, compared: &[usize], any: f64) -> Option<f64> {
        let weights: Vec<f64> = compared.iter().map(|&class| self.against_itself(class)).collect();
        let same = if weights.is_empty() { any } else { uniform(&weights)? };
        // A difference loses the weight of an equal pair if that is much the smaller.
        let bonus = same - any;
        if (any + bonus - same).abs() > same.abs() * ROUNDING { None } else { Some(bonus) }
    }
}

/// A core whose steps are joined into moves.
struct Joined {
    /// The weights of the move between each two states.
    tables: BTreeMap<(usize, usize), Table>,
    /// The weight with which the core can end from each state, without reading.
    finals: Vec<f64>,
    /// The states that moves lead to, which are still to be left.
    pending: Vec<usize>,
    /// The work done so far.
    work: usize,
}

/// The beginning of a move.
struct Path<'a> {
    /// The state that it has reached.
    state: usize,
    /// The product of its steps that read nothing.
    weight: f64,
    /// The step by which it has read a symbol of one string, if it has.
    half: Option<&'a Step>,
}

impl Joined {
    /// Returns `None` if one string can get ahead of the other, or steps that read nothing form a
    /// cycle.
    fn new(steps: &Steps) -> Option<Self> {
        let states = steps.state_count();
        if steps.silent_order().is_none() || steps.class_count().pow(2) > MOST_WORK {
            return None;
        }

        let mut joined = Self {
            tables: BTreeMap::new(),
            finals: vec![0.0; states],
            pending: (0..states).filter(|&state| steps.initial[state] != 0.0).collect(),
            work: 0,
        };
        let mut visited = vec![false; states];
        while let Some(source) = joined.pending.pop() {
            if !std::mem::replace(&mut visited[source], true) {
                joined.leave(source, steps)?;
            }
        }
        Some(joined)
    }

    /// Follows every path from a state until it has read one symbol of each string.
    fn leave(&mut self, source: usize, steps: &Steps) -> Option<()> {
        let classes = steps.class_count();
        let mut paths = vec![Path { state: source, weight: 1.0, half: None }];
        while let Some(Path { state, weight, half }) = paths.pop() {
            if half.is_some() && steps.finals[state] != 0.0 {
                return None;
            }
            self.finals[source] += weight * steps.finals[state];

            for &Edge { to, ref step } in &steps.edges[state] {
                self.work += 1 + classes * classes / 16;
                if self.work > MOST_WORK {
                    return None;
                }
                match (half, step) {
                    (_, Step::Stay(factor)) => {
                        paths.push(Path { state: to, weight: weight * factor, half });
                    }
                    (None, Step::Left(_) | Step::Right(_)) => {
                        paths.push(Path { state: to, weight, half: Some(step) });
                    }
                    (None, Step::Pair(values)) => {
                        add(&mut self.arrive(source, to, classes).pair, weight, values);
                    }
                    (None, Step::Equal(values)) => {
                        add(&mut self.arrive(source, to, classes).equal, weight, values);
                    }
                    (Some(Step::Left(in_x)), Step::Right(in_y))
                    | (Some(Step::Right(in_y)), Step::Left(in_x)) => {
                        let table = &mut self.arrive(source, to, classes).pair;
                        for (row, x) in table.chunks_exact_mut(classes).zip(in_x) {
                            for (sum, y) in row.iter_mut().zip(in_y) {
                                *sum += weight * (x * y);
                            }
                        }
                    }
                    _ => return None,
                }
            }
        }
        Some(())
    }

    /// Notes a move between two states, and returns its table.
    fn arrive(&mut self, from: usize, to: usize, classes: usize) -> &mut Table {
        self.pending.push(to);
        let empty = || Table { pair: vec![0.0; classes * classes], equal: vec![0.0; classes] };
        self.tables.entry((from, to)).or_insert_with(empty)
    }
}

/// Adds a multiple of some values to their sums.
fn add(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

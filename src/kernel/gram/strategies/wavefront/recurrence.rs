//! Rewrites a core as a recurrence: for each *node*, the terms that its value at a cell is the sum
//! of.
//!
//! A state that is entered only by steps that read nothing is replaced by its own terms wherever
//! that leaves no more work. This is ε-removal, one state at a time, and it turns an alignment that
//! is written with optional gaps into the three equations of Gotoh, "An improved algorithm for
//! matching biological sequences", 1982.

use rustc_hash::FxHashMap;

use crate::base::{Numbering, acyclic_post_order};
use crate::kernel::gram::algebra::Algebra;
use crate::kernel::gram::spans::Shift;
use crate::kernel::gram::steps::{Edge, Step, Steps, uniform};

/// The node that is one at each cell where the core may start.
pub const SOURCE: usize = 0;
/// The node that has the weight of the paths that end at a cell.
pub const SINK: usize = 1;
/// The node of the core's first state.
const FIRST_STATE: usize = 2;

/// One summand of a node's value at a cell.
#[derive(Clone, Copy)]
pub struct Term {
    /// The node that it takes a value from.
    pub from: usize,
    /// The step from the cell that it takes the value from.
    pub shift: Shift,
    /// The number of the table that multiplies the value, if the symbols matter.
    pub table: Option<usize>,
    /// The constant that multiplies the value.
    pub factor: f64,
}

/// Weights that depend on the last symbols read of x and of y.
pub struct Table {
    /// The distinct rows, each with a weight for each class of y.
    pub rows: Vec<Vec<f64>>,
    /// The row for each class of x.
    pub row_of_class: Vec<usize>,
    /// The weight by class that takes the row's place where the two symbols are equal.
    pub equal: Option<Vec<f64>>,
}

impl Table {
    /// Makes a table from the row for each class of x.
    fn new(rows: impl Iterator<Item = Vec<f64>>, equal: Option<Vec<f64>>) -> Self {
        let mut table = Self { rows: Vec::new(), row_of_class: Vec::new(), equal };
        let mut numbers = Numbering::default();
        for row in rows {
            let number = numbers.number(bits(&row)) as usize;
            if number == table.rows.len() {
                table.rows.push(row);
            }
            table.row_of_class.push(number);
        }
        table
    }

    /// Makes a table in which every class of x has the same row.
    fn of_row(row: Vec<f64>, equal: Option<Vec<f64>>) -> Self {
        Self { row_of_class: vec![0; row.len()], rows: vec![row], equal }
    }

    /// Lists its weights.
    pub fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.rows.iter().chain(&self.equal).flatten().copied()
    }

    /// Returns whether the symbol of x matters.
    pub fn depends_on_x(&self) -> bool {
        self.rows.len() > 1 || self.equal.is_some()
    }
}

/// Returns the bits of some weights, which unlike the weights can be hashed.
fn bits(weights: &[f64]) -> Vec<u64> {
    weights.iter().map(|weight| weight.to_bits()).collect()
}

/// A core as equations between the cells of a grid.
pub struct Recurrence {
    /// The operations in the equations.
    pub algebra: Algebra,
    /// The terms of each node. A node that has been replaced has none, and no term uses it.
    pub terms: Vec<Vec<Term>>,
    /// The distinct tables.
    pub tables: Vec<Table>,
    /// All nodes, each after those that it needs at the same cell.
    pub order: Vec<usize>,
}

impl Recurrence {
    /// Rewrites a core, unless steps that read nothing form a cycle.
    pub fn new(steps: &Steps) -> Option<Self> {
        let algebra = steps.algebra;
        let mut tables = Tables { steps, list: Vec::new(), numbers: FxHashMap::default() };
        let mut terms = vec![Vec::new(); FIRST_STATE + steps.state_count()];
        for state in 0..steps.state_count() {
            let node = FIRST_STATE + state;
            let staying = |from, factor| Term { from, shift: Shift::Stay, table: None, factor };
            if steps.initial[state] != algebra.zero() {
                terms[node].push(staying(SOURCE, steps.initial[state]));
            }
            if steps.finals[state] != algebra.zero() {
                terms[SINK].push(staying(node, steps.finals[state]));
            }
            let move_alike = |one: &Edge, other: &Edge| {
                one.to == other.to && Shift::of(&one.step) == Shift::of(&other.step)
            };
            for edges in steps.edges[state].chunk_by(move_alike) {
                terms[FIRST_STATE + edges[0].to].push(tables.term(node, edges));
            }
        }

        let mut recurrence = Self { algebra, terms, tables: tables.list, order: Vec::new() };
        recurrence.order = recurrence.ordered()?;
        recurrence.replace_relays();
        recurrence.order = recurrence.ordered()?;
        Some(recurrence)
    }

    /// Orders the nodes, if they can be. Those that look furthest back come early and the source
    /// late, so that a value is overwritten only after its last use.
    fn ordered(&self) -> Option<Vec<usize>> {
        let mut roots: Vec<usize> = (FIRST_STATE..self.terms.len()).collect();
        roots.sort_by_key(|&node| self.terms[node].iter().map(|term| term.shift).min());
        roots.extend([SINK, SOURCE]);
        let needs = |node: usize| {
            let staying = self.terms[node].iter().filter(|term| term.shift == Shift::Stay);
            staying.map(|term| term.from)
        };
        acyclic_post_order(self.terms.len(), roots, needs)
    }

    /// Replaces each node that only adds up others at the same cell, where that saves work.
    fn replace_relays(&mut self) {
        let mut users = vec![Vec::new(); self.terms.len()];
        for (node, terms) in self.terms.iter().enumerate() {
            for term in terms {
                users[term.from].push(node);
            }
        }
        // A relay's own terms come from earlier nodes, so the users of later ones do not change.
        for relay in self.order.clone() {
            let terms = &self.terms[relay];
            let uses = users[relay].len();
            let is_relay =
                relay >= FIRST_STATE && terms.iter().all(|term| term.shift == Shift::Stay);
            if is_relay && terms.len() * uses <= terms.len() + uses + 1 {
                users[relay].dedup();
                self.replace(relay, &users[relay]);
            }
        }
    }

    /// Puts a relay's terms in its place, unless some factor would be beyond `f64`.
    fn replace(&mut self, relay: usize, users: &[usize]) -> Option<()> {
        let mut rewritten = Vec::new();
        for &user in users {
            let mut terms = Vec::new();
            for term in &self.terms[user] {
                if term.from != relay {
                    terms.push(*term);
                    continue;
                }
                for inner in &self.terms[relay] {
                    let factor = self.algebra.times(inner.factor, term.factor)?;
                    terms.push(Term { from: inner.from, factor, ..*term });
                }
            }
            rewritten.push(self.collected(terms));
        }
        for (&user, terms) in users.iter().zip(rewritten) {
            self.terms[user] = terms;
        }
        self.terms[relay].clear();
        Some(())
    }

    /// Adds up the terms that differ only in their factors.
    fn collected(&self, mut terms: Vec<Term>) -> Vec<Term> {
        let key = |term: &Term| (term.from, term.shift, term.table);
        terms.sort_by_key(key);
        terms.dedup_by(|later, kept| {
            let is_alike = key(later) == key(kept);
            if is_alike {
                kept.factor = self.algebra.plus(kept.factor, later.factor);
            }
            is_alike
        });
        terms
    }

    /// Lists all factors, and the weights in all tables.
    pub fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        let factors = self.terms.iter().flatten().map(|term| term.factor);
        factors.chain(self.tables.iter().flat_map(Table::weights))
    }

    /// Returns a bound on the sum of some measure over the weights of one step, and of those after
    /// it that read nothing. Only steps with certain shifts count.
    pub fn most_for_step(&self, shifts: &[Shift], measure: &dyn Fn(f64) -> f64) -> f64 {
        let largest = |table: &Table| table.weights().map(measure).fold(0.0, f64::max);
        let of_tables: Vec<f64> = self.tables.iter().map(largest).collect();
        let mut for_reading: f64 = 0.0;
        let mut for_staying = vec![0.0_f64; self.terms.len()];
        for &node in &self.order {
            for term in &self.terms[node] {
                let own = measure(term.factor) + term.table.map_or(0.0, |table| of_tables[table]);
                if term.shift == Shift::Stay {
                    for_staying[node] = for_staying[node].max(own + for_staying[term.from]);
                } else if shifts.contains(&term.shift) {
                    for_reading = for_reading.max(own);
                }
            }
        }
        for_reading + for_staying.into_iter().fold(0.0, f64::max)
    }
}

/// The tables of a core while they are being collected.
struct Tables<'a> {
    /// The core.
    steps: &'a Steps,
    /// The distinct tables so far.
    list: Vec<Table>,
    /// The number of each, by its weights and its rows' numbers.
    numbers: FxHashMap<(Vec<u64>, Vec<usize>), usize>,
}

impl Tables<'_> {
    /// Returns the term for the edges that move alike from one node to another.
    fn term(&mut self, from: usize, edges: &[Edge]) -> Term {
        let algebra = self.steps.algebra;
        let classes = self.steps.class_count();
        let first = &edges[0].step;
        let last = &edges[edges.len() - 1].step;
        if let Some(factor) = first.constant() {
            return Term { from, shift: Shift::of(first), table: None, factor };
        }

        let mut factor = algebra.one();
        let table = match (first, last) {
            (Step::Equal(equal), Step::Pair(pairs)) => self.with_equal(pairs, equal),
            (Step::Equal(equal), _) => {
                // With the constant outside, all such steps share one table.
                let mut equal = equal.clone();
                if let Some(weight) = uniform(&equal) {
                    factor = weight;
                    equal.fill(algebra.one());
                }
                Table::of_row(vec![algebra.zero(); classes], Some(equal))
            }
            (Step::Left(weights), _) => {
                Table::new(weights.iter().map(|&weight| vec![weight; classes]), None)
            }
            (Step::Right(weights), _) => Table::of_row(weights.clone(), None),
            (Step::Pair(pairs), _) => Table::new(pairs.chunks(classes).map(<[f64]>::to_vec), None),
            (Step::Stay(_), _) => unreachable!("a step that reads nothing is constant"),
        };

        let key = (table.weights().map(f64::to_bits).collect(), table.row_of_class.clone());
        let number = *self.numbers.entry(key).or_insert(self.list.len());
        if number == self.list.len() {
            self.list.push(table);
        }
        Term { from, shift: Shift::of(first), table: Some(number), factor }
    }

    /// Returns the table of the weights for any pair plus those for an equal one.
    fn with_equal(&self, pairs: &[f64], equal: &[f64]) -> Table {
        let algebra = self.steps.algebra;
        let mut rows: Vec<Vec<f64>> = pairs.chunks(equal.len()).map(<[f64]>::to_vec).collect();
        let mut sums = Vec::new();
        let mut is_told_by_class = true;
        for (class, row) in rows.iter().enumerate() {
            sums.push(algebra.plus(row[class], equal[class]));
            is_told_by_class &= self.steps.class_sizes[class] == 1 || sums[class] == row[class];
        }
        if !is_told_by_class {
            return Table::new(rows.into_iter(), Some(sums));
        }
        // A substitution matrix names every symbol, so no codes need to be compared.
        for (class, row) in rows.iter_mut().enumerate() {
            row[class] = sums[class];
        }
        Table::new(rows.into_iter(), None)
    }
}

//! Cores that first go to a pair of positions without looking at the symbols, and then compare the
//! strings in step.
//!
//! The *lead* is the states that every path reaches by *blind* steps alone, which weigh all symbols
//! alike. The weight of its paths depends only on the cell that they reach, so one table serves for
//! all pairs of strings. A kernel that allows shifts has a table that is zero outside a band, and
//! usually constant along each diagonal.

use super::spans::{Interval, Link, Shift, Span, spans};
use super::steps::{Edge, Step, Steps};
use crate::base::{Groups, acyclic_post_order, post_order};

/// The most cells in the tables of all states of a lead.
const MOST_CELLS: usize = 8 << 20;

/// A core that is split after its lead.
pub struct Lead {
    /// The core without the steps of the lead. It starts in each state that the lead can be left
    /// from, with a weight of one.
    pub rest: Steps,
    /// The steps of the lead. They begin at the last state of `rest`, which is new.
    links: Vec<Link>,
    /// The weight of each of those steps.
    weights: Vec<f64>,
}

/// The weights of the paths of a lead into one state.
pub struct Arrivals {
    /// The cells that they can reach.
    pub cells: Span,
    /// The weight at each, by the position in x and then the delay.
    weights: Vec<f64>,
}

impl Arrivals {
    /// Returns the place of a cell's weight, if it has one.
    fn place(&self, in_x: i64, delay: i64) -> Option<usize> {
        let Span { x, delay: delays, .. } = self.cells;
        if !x.contains(in_x) || !delays.contains(delay) {
            return None;
        }
        Some((in_x - x.low) as usize * delays.len() + (delay - delays.low) as usize)
    }

    /// Returns the weight at a cell.
    pub fn at(&self, in_x: i64, delay: i64) -> f64 {
        self.place(in_x, delay).map_or(0.0, |place| self.weights[place])
    }

    /// Adds to the weight at a cell, unless that is outside the grid.
    fn add(&mut self, in_x: i64, delay: i64, weight: f64) {
        if let Some(place) = self.place(in_x, delay) {
            self.weights[place] += weight;
        }
    }
}

impl Lead {
    /// Splits a core in `real` that starts where the strings do.
    pub fn new(steps: &Steps) -> Self {
        let is_past = states_past_lead(steps);
        let start = steps.state_count();
        let mut starting = Vec::new();
        for (to, &weight) in steps.initial.iter().enumerate() {
            if weight != 0.0 {
                starting.push(Edge { to, step: Step::Stay(weight) });
            }
        }

        let mut finals = steps.finals.clone();
        finals.push(0.0);
        let mut links = Vec::new();
        let mut weights = Vec::new();
        let mut initial = Vec::new();
        let mut edges = Groups::default();
        for (from, own) in steps.edges.iter().chain([&starting[..]]).enumerate() {
            edges.push(own.iter().filter(|edge| is_past[edge.to]).cloned());
            for edge in own {
                if !is_past[edge.to] {
                    links.push(Link { from, to: edge.to, shift: Shift::of(&edge.step) });
                    weights.extend(edge.step.constant());
                }
            }
            let is_in_lead = from == start || !is_past[from];
            let is_left = finals[from] != 0.0 || !edges[from].is_empty();
            initial.push(f64::from(is_in_lead && is_left));
        }
        let rest = Steps {
            algebra: steps.algebra,
            skips: steps.skips,
            classes: steps.classes.clone(),
            class_sizes: steps.class_sizes.clone(),
            initial,
            finals,
            edges,
        };
        Self { rest, links, weights }
    }

    /// Returns the arrivals at each state, for strings of up to some length. Returns `None` if they
    /// take too much memory, or `f64` cannot hold them.
    pub fn arrivals(&self, longest: usize) -> Option<Vec<Arrivals>> {
        let mut arrivals = self.empty_tables(longest as i64)?;
        let start = arrivals.len() - 1;
        arrivals[start].add(0, 0, 1.0);

        let numbered = self.links.iter().enumerate().map(|(number, link)| (link.from, number));
        let leaving = Groups::collect(arrivals.len(), numbered);
        let staying = |state: usize| {
            let links = leaving[state].iter().map(|&number| self.links[number]);
            links.filter(|link| link.shift == Shift::Stay).map(|link| link.to)
        };
        let mut order = acyclic_post_order(arrivals.len(), 0..arrivals.len(), staying)?;
        order.reverse();

        for front in 0..=2 * longest as i64 {
            order.retain(|&state| front <= arrivals[state].cells.fronts().high);
            for &state in &order {
                let positions = arrivals[state].cells.on_front(front);
                for in_y in positions.low..=positions.high {
                    let in_x = front - in_y;
                    let weight = arrivals[state].at(in_x, in_y - in_x);
                    for &number in &leaving[state] {
                        let Link { to, shift, .. } = self.links[number];
                        let delay = in_y - in_x + shift.delay();
                        arrivals[to].add(in_x + shift.in_x(), delay, weight * self.weights[number]);
                    }
                }
            }
        }
        // A weight that underflows must not be made large again, by the lead or after it.
        let all = || arrivals.iter().flat_map(|table| &table.weights).map(|weight| weight.abs());
        let may_grow = self.weights.iter().any(|weight| weight.abs() > 1.0);
        let has_tiny = all().any(|weight| weight != 0.0 && weight < 1e-200);
        let is_safe = self.weights.iter().all(|weight| weight.abs() > 1e-100) || !may_grow;
        (all().all(|weight| weight < 1e100) && is_safe && !(may_grow && has_tiny))
            .then_some(arrivals)
    }

    /// Returns tables of zeros for the cells that each state can reach, if they fit in memory.
    fn empty_tables(&self, longest: i64) -> Option<Vec<Arrivals>> {
        let mut starts = vec![Span::EMPTY; self.rest.state_count()];
        starts[self.rest.state_count() - 1] = Span::ORIGIN;
        let positions = Interval::new(0, longest);
        let grid = Span { x: positions, y: positions, delay: positions.minus(positions) };

        let all: Vec<Span> =
            spans(&starts, &self.links).iter().map(|span| span.meet(grid)).collect();
        let size = |cells: &Span| cells.x.len().saturating_mul(cells.delay.len());
        if all.iter().map(size).fold(0, usize::saturating_add) > MOST_CELLS {
            return None;
        }
        Some(
            all.iter()
                .map(|cells| Arrivals { cells: *cells, weights: vec![0.0; size(cells)] })
                .collect(),
        )
    }
}

/// Tells for each state whether some path into it has looked at a symbol.
fn states_past_lead(steps: &Steps) -> Vec<bool> {
    let mut is_past = vec![false; steps.state_count()];
    let looking = steps.edges.items().iter().filter(|edge| edge.step.constant().is_none());
    let onward = |state: usize| steps.edges[state].iter().map(|edge| edge.to);
    let (reached, _) = post_order(steps.state_count(), looking.map(|edge| edge.to), onward);
    for state in reached {
        is_past[state] = true;
    }
    is_past
}

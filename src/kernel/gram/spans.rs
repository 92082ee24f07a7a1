//! Where in the grid of two strings a state can be.
//!
//! A path that has read i symbols of x and j of y is at the cell (i, j), and its *delay* is j − i.
//! Each of these three numbers is a sum over the path's steps, so bounds on it follow from the
//! states alone. A state whose delay is bounded lives in a band around a diagonal, and one that no
//! cycle leads to lives in a corner. Finding the bounds takes time linear in the steps.

use petgraph::graph::DiGraph;

use super::steps::Step;
use crate::base::Groups;

/// The way that a step moves through the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    /// It reads a symbol of each string.
    Both,
    /// It reads a symbol of x.
    Left,
    /// It reads a symbol of y.
    Right,
    /// It reads nothing.
    Stay,
}

impl Shift {
    /// Returns the way that a step moves.
    #[inline]
    pub fn of(step: &Step) -> Self {
        match step {
            Step::Stay(_) => Self::Stay,
            Step::Left(_) => Self::Left,
            Step::Right(_) => Self::Right,
            Step::Equal(_) | Step::Pair(_) => Self::Both,
        }
    }

    /// Returns the number of symbols that it reads of x.
    pub fn in_x(self) -> i64 {
        i64::from(matches!(self, Self::Left | Self::Both))
    }

    /// Returns the number of symbols that it reads of y.
    pub fn in_y(self) -> i64 {
        i64::from(matches!(self, Self::Right | Self::Both))
    }

    /// Returns what it adds to the delay.
    pub fn delay(self) -> i64 {
        self.in_y() - self.in_x()
    }
}

/// The whole numbers between two bounds, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The least of them.
    pub low: i64,
    /// The greatest of them.
    pub high: i64,
}

impl Interval {
    /// The magnitude that stands for no bound. Sums of lengths stay far below half of it.
    const FAR: i64 = 1 << 50;
    /// The interval of no number.
    pub const EMPTY: Self = Self { low: Self::FAR, high: -Self::FAR };
    /// The interval of every number.
    pub const ALL: Self = Self { low: -Self::FAR, high: Self::FAR };

    /// Returns the interval from one number to another.
    #[inline]
    pub fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    /// Returns whether it has no number.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Returns how many numbers it has.
    #[inline]
    pub fn len(self) -> usize {
        (self.high - self.low + 1).max(0) as usize
    }

    /// Returns whether it has a number.
    #[inline]
    pub fn contains(self, number: i64) -> bool {
        self.low <= number && number <= self.high
    }

    /// Returns whether it has both bounds.
    pub fn is_bounded(self) -> bool {
        self.low > -Self::FAR / 2 && self.high < Self::FAR / 2
    }

    /// Returns the least interval that holds both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        if self.is_empty() {
            other
        } else if other.is_empty() {
            self
        } else {
            Self::new(self.low.min(other.low), self.high.max(other.high))
        }
    }

    /// Returns the numbers that are in both.
    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Returns its numbers plus another.
    #[inline]
    pub fn plus(self, amount: i64) -> Self {
        Self::new(self.low + amount, self.high + amount)
    }

    /// Returns the differences between one of its numbers and one of another interval.
    #[inline]
    pub fn minus(self, other: Self) -> Self {
        Self::new(self.low - other.high, self.high - other.low)
    }
}

/// Bounds on what some paths have read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The number of symbols of x.
    pub x: Interval,
    /// The number of symbols of y.
    pub y: Interval,
    /// The second less the first.
    pub delay: Interval,
}

impl Span {
    /// The span of no path.
    pub const EMPTY: Self = Self { x: Interval::EMPTY, y: Interval::EMPTY, delay: Interval::EMPTY };
    /// The span of paths that have read nothing.
    pub const ORIGIN: Self = {
        let zero = Interval { low: 0, high: 0 };
        Self { x: zero, y: zero, delay: zero }
    };
    /// The span of paths that may have read anything.
    pub const ANYWHERE: Self = {
        let any = Interval { low: 0, high: Interval::FAR };
        Self { x: any, y: any, delay: Interval::ALL }
    };

    /// Returns whether it is that of no path.
    pub fn is_empty(self) -> bool {
        self.x.is_empty() || self.y.is_empty() || self.delay.is_empty()
    }

    /// Returns the least span that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            x: self.x.hull(other.x),
            y: self.y.hull(other.y),
            delay: self.delay.hull(other.delay),
        }
    }

    /// Returns the cells that are in both.
    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self {
            x: self.x.meet(other.x),
            y: self.y.meet(other.y),
            delay: self.delay.meet(other.delay),
        }
    }

    /// Returns the positions in y of its cells on a *wavefront*, where i + j is some number.
    #[inline(always)]
    pub fn on_front(&self, front: i64) -> Interval {
        let by_x = Interval::new(front - self.x.high, front - self.x.low);
        let by_delay =
            Interval::new((front + self.delay.low + 1) >> 1, (front + self.delay.high) >> 1);
        self.y.meet(by_x).meet(by_delay)
    }

    /// Returns the wavefronts that its cells can lie on.
    pub fn fronts(&self) -> Interval {
        if self.is_empty() {
            return Interval::EMPTY;
        }
        Interval::new(self.x.low + self.y.low, self.x.high + self.y.high)
    }

    /// Returns the span after one more step.
    pub fn after(self, shift: Shift) -> Self {
        Self {
            x: self.x.plus(shift.in_x()),
            y: self.y.plus(shift.in_y()),
            delay: self.delay.plus(shift.delay()),
        }
    }
}

/// A step between two states, as far as their spans depend on it.
#[derive(Clone, Copy)]
pub struct Link {
    /// The state that it leaves.
    pub from: usize,
    /// The state that it leads to.
    pub to: usize,
    /// The way that it moves.
    pub shift: Shift,
}

/// Returns a span for each state that holds every path into it. `starts` has, for each state, the
/// span of the paths that start there.
pub fn spans(starts: &[Span], links: &[Link]) -> Vec<Span> {
    let graph = Graph::new(starts.len(), links);
    let in_x = graph.sums(starts.iter().map(|span| span.x).collect(), Shift::in_x);
    let in_y = graph.sums(starts.iter().map(|span| span.y).collect(), Shift::in_y);
    let delays = graph.sums(starts.iter().map(|span| span.delay).collect(), Shift::delay);
    (0..starts.len()).map(|at| Span { x: in_x[at], y: in_y[at], delay: delays[at] }).collect()
}

/// Some states, divided into strongly connected components.
struct Graph {
    /// The links out of each state.
    links: Groups<Link>,
    /// The states of each component. A component comes after those that lead to it.
    components: Groups<usize>,
    /// The component of each state.
    component_of: Vec<usize>,
}

impl Graph {
    /// Finds the components.
    fn new(state_count: usize, links: &[Link]) -> Self {
        let mut graph = DiGraph::<(), ()>::default();
        for _ in 0..state_count {
            graph.add_node(());
        }
        graph.extend_with_edges(links.iter().map(|link| (link.from as u32, link.to as u32)));

        let mut components = Groups::default();
        let mut component_of = vec![0; state_count];
        for component in petgraph::algo::kosaraju_scc(&graph).into_iter().rev() {
            for node in &component {
                component_of[node.index()] = components.len();
            }
            components.push(component.iter().map(|node| node.index()));
        }
        let links = Groups::collect(state_count, links.iter().map(|link| (link.from, *link)));
        Self { links, components, component_of }
    }

    /// Extends the bounds on a sum from where paths start to all states.
    fn sums(&self, mut bounds: Vec<Interval>, amount: fn(Shift) -> i64) -> Vec<Interval> {
        let mut offsets = vec![None; bounds.len()];
        for states in self.components.iter() {
            let drift = self.drift(states, amount, &mut offsets);
            // If every cycle sums to zero, the states' sums differ by their offsets alone.
            let offset =
                |state: usize| if drift.is_none() { offsets[state].unwrap_or(0) } else { 0 };
            let mut common = Interval::EMPTY;
            for &state in states {
                common = common.hull(bounds[state].plus(-offset(state)));
            }
            if common.is_empty() {
                continue;
            }
            if let Some(amounts) = drift {
                if amounts.low < 0 {
                    common.low = Interval::ALL.low;
                }
                if amounts.high > 0 {
                    common.high = Interval::ALL.high;
                }
            }

            for &state in states {
                bounds[state] = common.plus(offset(state));
                for link in &self.links[state] {
                    if self.component_of[link.to] != self.component_of[state] {
                        let after = bounds[state].plus(amount(link.shift));
                        bounds[link.to] = bounds[link.to].hull(after);
                    }
                }
            }
        }
        bounds
    }

    /// Gives each state of a component the sum along some path from its first. If some cycle does
    /// not sum to zero, returns the range of what the component's links add.
    fn drift(
        &self,
        states: &[usize],
        amount: fn(Shift) -> i64,
        offsets: &mut [Option<i64>],
    ) -> Option<Interval> {
        let mut amounts = Interval::EMPTY;
        let mut drifts = false;
        let mut pending = vec![(states[0], 0)];
        offsets[states[0]] = Some(0);
        while let Some((state, offset)) = pending.pop() {
            for link in &self.links[state] {
                if self.component_of[link.to] != self.component_of[state] {
                    continue;
                }
                let added = amount(link.shift);
                amounts = amounts.hull(Interval::new(added, added));
                if let Some(known) = offsets[link.to] {
                    drifts |= known != offset + added;
                } else {
                    offsets[link.to] = Some(offset + added);
                    pending.push((link.to, offset + added));
                }
            }
        }
        drifts.then_some(amounts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_that_catches_up_keeps_its_band() {
        let link = |from, to, shift| Link { from, to, shift };
        let links = [
            link(0, 0, Shift::Both),
            link(0, 1, Shift::Right),
            link(1, 0, Shift::Left),
            link(1, 2, Shift::Right),
            link(2, 2, Shift::Left),
        ];
        let found = spans(&[Span::ORIGIN, Span::EMPTY, Span::EMPTY, Span::EMPTY], &links);
        assert_eq!(found[0].delay, Interval::new(0, 0));
        assert_eq!(found[1].delay, Interval::new(1, 1));
        assert_eq!(found[2].delay.high, 2);
        assert!(!found[2].delay.is_bounded() && !found[1].x.is_bounded());
        assert!(found[3].is_empty());
    }
}

//! Divides a recurrence into the passes that each wavefront takes, and finds where each applies.
//!
//! A *pass* adds up a few terms that share their table, at every cell of a wavefront that they can
//! reach, and multiplies the sum by that table.

use super::recurrence::{Recurrence, SINK, SOURCE, Term};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::spans::{Interval, Link, Shift, Span, spans};

/// The most terms in a pass.
pub const MOST_TERMS: usize = 4;

/// One loop over the cells of a wavefront.
pub struct Pass {
    /// The node that it computes.
    pub node: usize,
    /// Whether it adds to the node's cells, which the first pass for a state overwrites instead.
    pub adds: bool,
    /// The terms that it sums. The source's pass has none.
    pub terms: Vec<Term>,
    /// The table of those terms.
    pub table: Option<usize>,
    /// What the paths through it have read.
    before: Span,
    /// What they have yet to read.
    after: Span,
}

impl Pass {
    /// Returns the cells that it has to compute, for an x of some length against ys of some lengths.
    pub fn cells(&self, x_length: i64, y_lengths: Interval) -> Span {
        let x_length = Interval::new(x_length, x_length);
        let leading_to_end = Span {
            x: x_length.minus(self.after.x),
            y: y_lengths.minus(self.after.y),
            delay: y_lengths.minus(x_length).minus(self.after.delay),
        };
        let grid = Span {
            x: Interval::new(0, x_length.high),
            y: Interval::new(0, y_lengths.high),
            delay: Interval::ALL,
        };
        self.before.meet(leading_to_end).meet(grid)
    }
}

/// How much of the grid some cells cover as the strings grow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// They grow with both strings.
    Plane,
    /// They lie in a band or along an edge.
    Strip,
    /// They lie in a corner.
    Corner,
}

impl Extent {
    /// Returns the extent of a span.
    fn of(span: Span) -> Self {
        match [span.x, span.y, span.delay].iter().filter(|bounds| bounds.is_bounded()).count() {
            0 => Self::Plane,
            1 => Self::Strip,
            _ => Self::Corner,
        }
    }
}

/// The work of one wavefront.
pub struct Schedule {
    /// The passes, in order. Those of one node are adjacent.
    pub passes: Vec<Pass>,
    /// For each node, the number of wavefronts that are kept of it.
    pub kept: Vec<usize>,
    /// The delays at which any node can be.
    pub delays: Interval,
}

impl Schedule {
    /// Schedules the nodes that lie on some path.
    pub fn new(recurrence: &Recurrence, skips: Skips) -> Self {
        let mut links = Vec::new();
        for (to, terms) in recurrence.terms.iter().enumerate() {
            links.extend(terms.iter().map(|term| Link { from: term.from, to, shift: term.shift }));
        }
        let spans_from = |node: usize, is_anywhere: bool, links: &[Link]| {
            let mut starts = vec![Span::EMPTY; recurrence.terms.len()];
            starts[node] = if is_anywhere { Span::ANYWHERE } else { Span::ORIGIN };
            spans(&starts, links)
        };
        let before = spans_from(SOURCE, skips.prefixes, &links);
        for link in &mut links {
            std::mem::swap(&mut link.from, &mut link.to);
        }
        let after = spans_from(SINK, skips.suffixes, &links);

        let mut passes = Vec::new();
        let mut delays = Interval::new(0, 0);
        for &node in &recurrence.order {
            if !before[node].is_empty() && !after[node].is_empty() {
                passes.extend(passes_of(node, &recurrence.terms[node], &before, after[node]));
                delays = delays.hull(before[node].delay);
            }
        }
        Self { kept: fronts_to_keep(&passes, recurrence.terms.len()), passes, delays }
    }
}

/// Returns the passes for one node. `before` has the span of the paths into each node.
fn passes_of(node: usize, terms: &[Term], before: &[Span], after: Span) -> Vec<Pass> {
    if node == SOURCE {
        let terms = Vec::new();
        return vec![Pass { node, adds: false, terms, table: None, before: before[node], after }];
    }

    // Terms that reach only a few cells get passes of their own, so as not to slow the others.
    let reach = |term: &Term| before[term.from].after(term.shift);
    let key = |term: &Term| (Extent::of(reach(term)), term.table);
    let mut terms = terms.to_vec();
    terms.retain(|term| !reach(term).is_empty());
    terms.sort_by_key(key);

    let mut passes = Vec::new();
    for alike in terms.chunk_by(|one, other| key(one) == key(other)) {
        for terms in alike.chunks(MOST_TERMS) {
            let adds = node == SINK || !passes.is_empty();
            let reached = terms.iter().map(reach).fold(Span::EMPTY, Span::hull);
            passes.push(Pass {
                node,
                adds,
                terms: terms.to_vec(),
                table: terms[0].table,
                before: if adds { reached.meet(before[node]) } else { before[node] },
                after,
            });
        }
    }
    passes
}

/// Returns for each node how many of its wavefronts are in use at once.
fn fronts_to_keep(passes: &[Pass], node_count: usize) -> Vec<usize> {
    let mut kept = vec![0; node_count];
    let mut overwritten_by = vec![0; node_count];
    for (at, pass) in passes.iter().enumerate().rev() {
        kept[pass.node] = 1;
        overwritten_by[pass.node] = at;
    }
    for (at, pass) in passes.iter().enumerate() {
        for term in &pass.terms {
            // A diagonal step reads the very place that its own pass is about to write.
            let is_in_time = at < overwritten_by[term.from]
                || (at == overwritten_by[term.from] && term.shift == Shift::Both);
            let age = (term.shift.in_x() + term.shift.in_y()) as usize;
            kept[term.from] = kept[term.from].max(age + usize::from(!is_in_time));
        }
    }
    kept
}

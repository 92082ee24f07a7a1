//! The scores of the trie's prefixes over spans.
//!
//! The chart keeps none of them, since the trie is far larger than the set of nonterminals. The few
//! that extraction needs are computed again, for all ends at once, by the same additions.

use rustc_hash::FxHashMap;

use super::fill::Chart;
use super::score::IMPOSSIBLE;
use super::trie::ROOT;
use crate::base::deep;

/// A position at which a prefix can end.
#[derive(Clone, Copy)]
pub struct Ending {
    /// The position.
    pub position: usize,
    /// The best score of the prefix up to there.
    pub score: f32,
}

/// The scores of prefixes that have been asked for so far.
pub struct PrefixScores<'a> {
    /// The scores of categories, from which those of prefixes follow.
    chart: &'a Chart<'a>,
    /// The endings of each node of the trie from each start.
    rows: FxHashMap<(u32, usize), Vec<Ending>>,
}

impl<'a> PrefixScores<'a> {
    /// Starts with nothing computed.
    pub fn new(chart: &'a Chart<'a>) -> Self {
        Self { chart, rows: FxHashMap::default() }
    }

    /// Returns the best score of a prefix over a span.
    pub fn score(&mut self, node: u32, start: usize, end: usize) -> f32 {
        let chart = self.chart;
        let prefix = chart.tables.prefixes[node as usize];
        if start == end {
            return prefix.empty;
        }
        if node == ROOT || !chart.has(prefix.category) {
            return IMPOSSIBLE;
        }
        let mut best = IMPOSSIBLE;
        for middle in self.endings(prefix.parent, start) {
            if middle.position >= end {
                best = best.max(chart.score(prefix.category, middle.position, end) + middle.score);
            }
        }
        best
    }

    /// Returns where a prefix can end from a start, lowest position first.
    pub fn endings(&mut self, node: u32, start: usize) -> &[Ending] {
        if !self.rows.contains_key(&(node, start)) {
            let row = self.compute_endings(node, start);
            self.rows.insert((node, start), row);
        }
        &self.rows[&(node, start)]
    }

    /// Extends each ending of a prefix's parent by the prefix's last category.
    fn compute_endings(&mut self, node: u32, start: usize) -> Vec<Ending> {
        if node == ROOT {
            return vec![Ending { position: start, score: 0.0 }];
        }
        let chart = self.chart;
        let prefix = chart.tables.prefixes[node as usize];
        if !chart.has(prefix.category) {
            return Vec::new();
        }
        let middles = deep(|| self.endings(prefix.parent, start));
        let Some(highest) = middles.last() else { return Vec::new() };

        let unreached = |position| Ending { position, score: IMPOSSIBLE };
        let mut row: Vec<Ending> = (0..highest.position + 1).map(unreached).collect();
        for middle in middles {
            for (position, end) in row[..=middle.position].iter_mut().enumerate() {
                let last = chart.score(prefix.category, middle.position, position);
                end.score = end.score.max(last + middle.score);
            }
        }
        row.retain(|end| end.score > IMPOSSIBLE);
        row
    }
}

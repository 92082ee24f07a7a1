//! The weights of the splits of rules, with the sums of all that reads no word worked out beforehand.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Count;
use super::rows::Floor;
use crate::base::Groups;
use crate::forest::{Forest, Trainable};
use crate::trees::RuleId;
use crate::trees::chart::score::IMPOSSIBLE;
use crate::trees::chart::tables::{Category, Tables};
use crate::trees::chart::trie::ROOT;
use crate::weight::{Real, Weight, Wide};

/// The sums over a cycle of unary rules are a dense matrix, which is kept for at most so many states.
const LARGEST_CYCLE: usize = 500;

/// A cycle of unary rules that weighs nearly one is left to the general code, which judges it.
const HEAVIEST_CYCLE: f64 = 1.0 - 1e-4;

/// One way to apply a rule.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// The rule.
    rule: RuleId,
    /// The position of the corner in the rule's yield.
    corner_at: u32,
    /// The corner.
    pub corner: Category,
    /// For a unary use the head, and else its position among the corner's heads.
    pub head: u32,
    /// The weight of the rule, and of all in it that derives nothing.
    weight: Wide,
}

/// The uses of all rules, with their true weights.
#[derive(Debug)]
pub struct Splits {
    /// The weight of each rule.
    rules: Vec<Real>,
    /// The rules that can derive nothing.
    vanishing: Vec<RuleId>,
    /// For each nonterminal, the sum of its ways to derive nothing.
    pub empty: Vec<Wide>,
    /// For each node of the trie, the uses whose rest it is.
    pub completions: Groups<Use>,
    /// For each corner, the uses in which it derives all that the rule does.
    pub unary: Groups<Use>,
}

impl Splits {
    /// Weighs the splits of a grammar, unless the ways to derive nothing have no sum.
    pub fn new(tables: &Tables, weights: &[Real]) -> Option<Self> {
        let can_vanish = |own: &Category| {
            tables.empty.get(*own as usize).is_some_and(|&score| score > IMPOSSIBLE)
        };
        let vanishes = |rule: &usize| {
            !weights[*rule].is_zero() && tables.rules.yields[*rule].iter().all(can_vanish)
        };
        let mut all = Self {
            rules: weights.to_vec(),
            vanishing: (0..weights.len()).filter(vanishes).map(RuleId::at).collect(),
            empty: vec![Wide::ZERO; tables.nonterminal_count],
            completions: Groups::default(),
            unary: Groups::default(),
        };
        if !all.vanishing.is_empty() {
            let totals = all.empty_forest(tables).totals().ok()?;
            all.empty = totals[1..].iter().map(|total| total.0).collect();
        }

        let times_empty = |weight: Wide, categories: &[Category]| {
            let empty =
                |own: &Category| all.empty.get(*own as usize).copied().unwrap_or(Wide::ZERO);
            categories.iter().map(empty).fold(weight, |product, factor| product * factor)
        };
        let mut completions = Vec::new();
        let mut unary = Vec::new();
        for (&(corner, head), splits) in &tables.splits {
            for split in splits {
                let (before, rest) =
                    tables.rules.yields[split.rule.index()].split_at(split.skipped as usize);
                let weight = times_empty(weights[split.rule.index()].0, before);
                let own = Use {
                    rule: split.rule,
                    corner_at: split.skipped,
                    corner,
                    head: head.0,
                    weight,
                };
                if split.rest != ROOT && !weight.is_zero() {
                    let slot = tables.heads[corner as usize].binary_search(&head).ok()?;
                    completions.push((split.rest as usize, Use { head: slot as u32, ..own }));
                }
                let weight = times_empty(weight, &rest[1..]);
                if !weight.is_zero() {
                    unary.push((corner as usize, Use { weight, ..own }));
                }
            }
        }
        all.completions = Groups::collect(tables.prefixes.len(), completions.iter().copied());
        all.unary = Groups::collect(tables.category_count(), unary.iter().copied());
        Some(all)
    }

    /// Returns the forest of the ways to derive nothing.
    fn empty_forest(&self, tables: &Tables) -> Forest<Real> {
        let rules = self.vanishing.iter().map(|&rule| (rule, self.rules[rule.index()]));
        tables.rules.empty_forest(tables.nonterminal_count, rules)
    }

    /// Reports the expected uses of each rule, given the derivatives of the logarithm of the total.
    pub fn count(&self, tables: &Tables, derivatives: Derivatives, count: Count) -> Option<()> {
        let mut counts = Vec::new();
        // For each nonterminal, this is how often it is expected to derive nothing.
        let mut vanishings: Vec<Wide> = Vec::new();
        for (&derivative, &sum) in derivatives.empty.iter().zip(&self.empty) {
            vanishings.push(sum * derivative.into());
        }

        let yield_of = |own: &Use| &tables.rules.yields[own.rule.index()];
        let mut add = |own: &Use, derivative: f64, empty_rest: &[Category]| {
            let uses = own.weight * derivative.into();
            counts.push((own.rule, Real::from(uses)));
            let skipped = &yield_of(own)[..own.corner_at as usize];
            for &category in skipped.iter().chain(empty_rest) {
                vanishings[category as usize] = vanishings[category as usize] + uses;
            }
        };
        for (own, &derivative) in self.completions.items().iter().zip(&derivatives.completions) {
            if derivative > 0.0 {
                add(own, derivative, &[]);
            }
        }
        for (own, &derivative) in self.unary.items().iter().zip(&derivatives.unary) {
            if derivative > 0.0 {
                add(own, derivative, &yield_of(own)[own.corner_at as usize + 1..]);
            }
        }

        if vanishings.iter().any(|uses| !uses.is_zero()) {
            counts.extend(self.vanishing_counts(tables, &vanishings)?);
        }
        for (rule, uses) in counts {
            count(rule, uses);
        }
        Some(())
    }

    /// Returns the expected uses of rules in deriving nothing, given how often each nonterminal does.
    fn vanishing_counts(
        &self,
        tables: &Tables,
        vanishings: &[Wide],
    ) -> Option<Vec<(RuleId, Real)>> {
        // The goal chooses each nonterminal as often as that is expected to derive nothing.
        let first_rule = tables.nonterminal_count;
        let weight = |edge: usize| match vanishings.get(edge) {
            Some(uses) if uses.is_zero() => Real::zero(),
            Some(&uses) => Real::from(uses / self.empty[edge]),
            None => self.rules[self.vanishing[edge - first_rule].index()],
        };
        let all = Real::from(vanishings.iter().fold(Wide::ZERO, |sum, &uses| sum + uses));
        let mut counts = Vec::new();
        let count = |edge: usize, uses: Real| {
            if let Some(at) = edge.checked_sub(first_rule) {
                counts.push((self.vanishing[at], uses.times(&all)));
            }
        };
        Trainable::new(self.empty_forest(tables)).expect(weight, count).ok()?;
        Some(counts)
    }
}

/// A derivative for each weight of [`Splits`].
pub struct Derivatives {
    /// Those by the sums of deriving nothing.
    pub empty: Vec<f64>,
    /// Those by the weights of the completions.
    pub completions: Vec<f64>,
    /// Those by the weights of the unary uses.
    pub unary: Vec<f64>,
}

/// A use as the passes read it.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// The corner of the use.
    pub corner: Category,
    /// Its head, as [`Use::head`] gives it.
    pub head: u32,
    /// Its weight.
    pub weight: f64,
}

/// Some nonterminals that unary rules lead round among, or else just one.
#[derive(Debug)]
pub struct Component {
    /// The nonterminals.
    pub members: Vec<u32>,
    /// For each two members, the sum over the unary paths from the first up to the second. It is empty
    /// if there is no cycle.
    pub paths: Vec<f64>,
}

/// The weights of [`Splits`] in double precision.
#[derive(Debug)]
pub struct Weights {
    /// The floor that they have been through.
    pub floor: Floor,
    /// For each nonterminal, the sum of its ways to derive nothing.
    pub empty: Vec<f64>,
    /// For each node of the trie, the uses whose rest it is.
    pub completions: Groups<Factor>,
    /// For each corner, the uses in which it derives all that the rule does.
    pub unary: Groups<Factor>,
    /// The components of the unary rules, corners first.
    pub components: Vec<Component>,
    /// The number of each nonterminal's component.
    pub component_of: Vec<u32>,
}

impl Weights {
    /// Narrows the weights, unless a cycle of unary rules is too large or too heavy.
    pub fn new(tables: &Tables, splits: &Splits, mut floor: Floor) -> Option<Self> {
        let mut narrowed = |uses: &Groups<Use>| {
            let mut factors = Groups::with_room(uses.len(), uses.items().len());
            for group in uses.iter() {
                factors.push(group.iter().map(|own| Factor {
                    corner: own.corner,
                    head: own.head,
                    weight: floor.narrowed(own.weight),
                }));
            }
            factors
        };
        let completions = narrowed(&splits.completions);
        let unary = narrowed(&splits.unary);
        let empty = splits.empty.iter().map(|&sum| floor.narrowed(sum)).collect();

        let count = tables.nonterminal_count;
        let mut graph = DiGraph::<(), ()>::with_capacity(count, 0);
        let nodes: Vec<_> = (0..count).map(|_| graph.add_node(())).collect();
        for factor in unary.iter().take(count).flatten() {
            graph.add_edge(nodes[factor.head as usize], nodes[factor.corner as usize], ());
        }
        let mut components = Vec::new();
        let mut component_of = vec![0; count];
        for nodes in kosaraju_scc(&graph) {
            let members: Vec<u32> = nodes.iter().map(|node| node.index() as u32).collect();
            for &member in &members {
                component_of[member as usize] = components.len() as u32;
            }
            let paths = unary_paths(&members, &unary, &mut floor)?;
            components.push(Component { members, paths });
        }
        Some(Self { floor, empty, completions, unary, components, component_of })
    }
}

/// Returns [`Component::paths`], by the algorithm of Floyd, Warshall and Kleene.
fn unary_paths(members: &[u32], unary: &Groups<Factor>, floor: &mut Floor) -> Option<Vec<f64>> {
    let size = members.len();
    if size > LARGEST_CYCLE {
        return None;
    }
    let mut paths = vec![0.0; size * size];
    for (from, &member) in members.iter().enumerate() {
        for factor in &unary[member as usize] {
            if let Some(to) = members.iter().position(|&own| own == factor.head) {
                paths[from * size + to] += factor.weight;
            }
        }
    }
    if paths == [0.0] {
        return Some(Vec::new());
    }
    for middle in 0..size {
        let turn = paths[middle * size + middle];
        if !(0.0..HEAVIEST_CYCLE).contains(&turn) {
            return None;
        }
        let onwards: Vec<f64> =
            paths[middle * size..][..size].iter().map(|sum| sum / (1.0 - turn)).collect();
        for row in paths.chunks_exact_mut(size) {
            let before = row[middle];
            for (sum, after) in row.iter_mut().zip(&onwards) {
                *sum = floor.kept(*sum + before * after);
            }
        }
    }
    for member in 0..size {
        paths[member * size + member] += 1.0;
    }
    Some(paths)
}

//! A derivation of a grammar, and the trees that it stands for.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::grammar::{children, subterm_ends};
use super::parses::Parses;
use super::{Grammar, Node, Rule, RuleId, Tree};
use crate::base::{Budget, Numbering, Result, limits};
use crate::forest::{EdgeId, Selected};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Which derivations are wanted.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    Best(usize),
    /// The best of those whose trees on one side differ or, if `leaves`, whose yields do.
    Distinct {
        count: usize,
        side: Side,
        leaves: bool,
    },
    Sample {
        count: usize,
        seed: u64,
    },
}

impl Query {
    pub fn count(self) -> usize {
        let (Self::Best(count) | Self::Distinct { count, .. } | Self::Sample { count, .. }) = self;
        count
    }
}

#[derive(Clone, Debug)]
pub struct TreeDerivation<W> {
    pub weight: W,
    grammar: Arc<Grammar<W>>,
    /// The start's first.
    uses: Vec<Use>,
    /// The sides of the grammar that are this derivation's source and target.
    pub(super) sides: [Side; 2],
    /// What the rules' origins refer to.
    pub(super) models: Arc<[Arc<Grammar<W>>]>,
}

/// A rule and, for each of its links, the position of the use that derives it.
#[derive(Clone, Debug)]
struct Use {
    rule: RuleId,
    links: SmallVec<[u32; 4]>,
}

impl<W: Weight> Parses<W> {
    pub fn select(&self, query: Query) -> Result<Vec<TreeDerivation<W>>> {
        let selected = match query {
            Query::Best(count) => self.forest.best(count)?,
            Query::Sample { count, seed } => self.forest.sample(count, seed)?,
            Query::Distinct { count, side, leaves } => {
                let mut results = Results {
                    parses: self,
                    side,
                    leaves,
                    terms: Numbering::default(),
                    lists: Numbering::default(),
                };
                self.forest.best_distinct(count, &mut |edge, tails| results.of(edge, tails))?
            }
        };
        let models: Arc<[_]> = Arc::new([]);
        let derivation = |(weight, edges): Selected<W>| TreeDerivation {
            weight,
            grammar: self.grammar.clone(),
            uses: self.uses(&edges),
            sides: Side::BOTH,
            models: models.clone(),
        };
        Ok(selected.into_iter().map(derivation).collect())
    }

    fn uses(&self, edges: &[EdgeId]) -> Vec<Use> {
        // Going backwards, the uses found and not yet linked are a stack with the first link on
        // top.
        let rules = edges.iter().filter_map(|edge| self.rules[edge.index()]);
        let mut uses: Vec<Use> = rules
            .map(|rule| Use { rule, links: smallvec![0; self.grammar.rule(rule).links.len()] })
            .collect();
        let mut unlinked = SmallVec::<[u32; 16]>::new();
        for (at, own) in uses.iter_mut().enumerate().rev() {
            self.grammar
                .rule(own.rule)
                .links_in_source_order()
                .for_each(|link| own.links[link as usize] = unlinked.pop().unwrap_or_default());
            unlinked.push(at as u32);
        }
        uses
    }
}

impl<W: Weight> TreeDerivation<W> {
    fn rule(&self, at: usize) -> &Rule<W> {
        self.grammar.rule(self.uses[at].rule)
    }

    pub fn tree(&self, side: Side) -> Tree {
        self.relabelled_tree(side, &mut |_, label| label)
    }

    /// Both trees, with the source's leaves that are `stand_in` replaced by `words` in order. A
    /// rule that also writes the stand-in writes the words that it read, in order, and the last
    /// again if they run out.
    pub fn restored_trees(&self, stand_in: Symbol, words: &[Symbol]) -> [Tree; 2] {
        let (mut words, mut read) =
            (words.iter().copied(), vec![SmallVec::<[Symbol; 2]>::new(); self.uses.len()]);
        let source = self.relabelled_tree(Side::Input, &mut |at, label| {
            let word =
                if label == stand_in { words.next().unwrap_or(label) } else { return label };
            read[at].push(word);
            word
        });
        let target = self.relabelled_tree(Side::Output, &mut |at, label| match read[at][..] {
            [last] if label == stand_in => last,
            [_, _, ..] if label == stand_in => read[at].remove(0),
            _ => label,
        });
        [source, target]
    }

    /// `leaf` is given the position of the use that makes each leaf, and its label.
    fn relabelled_tree(&self, side: Side, leaf: &mut dyn FnMut(usize, Symbol) -> Symbol) -> Tree {
        let mut nodes = Vec::with_capacity(2 * self.uses.len());
        self.walk(side, self.uses.len(), |user, label, arity| {
            nodes.push((if arity == 0 { leaf(user, label) } else { label }, arity))
        });
        Tree(nodes)
    }

    /// One side in pre-order: the step that makes each node, its label, and its number of children.
    pub fn nodes(&self, side: Side) -> Vec<(usize, Symbol, u32)> {
        let mut nodes = Vec::new();
        self.walk(side, self.uses.len(), |user, label, arity| nodes.push((user, label, arity)));
        nodes
    }

    /// Both sides before the first rule and after each, leftmost first, with `⟨q⟩` for a state
    /// still to be rewritten. Rules that change neither side are left out.
    pub fn steps(&self) -> Result<Vec<[Tree; 2]>> {
        let (mut steps, mut budget) =
            (Vec::new(), Budget::new("nodes in the steps of a derivation", &limits::STRING_LENGTH));
        for applied in 0..=self.uses.len() {
            let mut sides = Side::BOTH.map(|_| Tree(Vec::new()));
            for (Tree(nodes), side) in sides.iter_mut().zip(Side::BOTH) {
                self.walk(side, applied, |_, label, arity| nodes.push((label, arity)));
                budget.spend(nodes.len())?;
            }
            steps.push(sides);
        }
        steps.dedup();
        Ok(steps)
    }

    /// The name that the first model which takes part in a use gives its state.
    fn state(&self, at: usize) -> Symbol {
        let rule = self.rule(at);
        let own = rule.origins.iter().find_map(|origin| {
            self.models.get(origin.model as usize).map(|model| (&**model, model.rule(origin.rule)))
        });
        let (grammar, rule) = own.unwrap_or((&self.grammar, rule));
        Symbol::named(&format!("⟨{}⟩", grammar.names[rule.head.index()]))
    }

    /// Visits the nodes of one side in pre-order, each with the use that makes it. Only so many
    /// uses are applied.
    fn walk(&self, side: Side, applied: usize, mut visit: impl FnMut(usize, Symbol, u32)) {
        if applied == 0 {
            return visit(0, self.state(0), 0);
        }
        let term = |at: usize| self.rule(at).term(self.sides[side.index()]);
        // For each use, the use and the position of the link that calls it, whose children are its
        // arguments.
        let mut callers = vec![(0, 0); self.uses.len()];
        // Each entry is a use, a position in its term, and how many subterms are to be read from
        // there.
        let mut pending = Vec::with_capacity(16);
        pending.push((0, 0, 1));
        while let Some((user, at, count)) = pending.pop() {
            let node = match term(user)[at] {
                Node::Link(link, arity)
                    if self.uses[user].links[link as usize] as usize >= applied =>
                {
                    Node::Label(self.state(self.uses[user].links[link as usize] as usize), arity)
                }
                node => node,
            };
            let rest = match node {
                Node::Link(_, 1..) => (subterm_ends(term(user))[at] as usize, count - 1),
                _ => (at + 1, count - 1 + node.arity()),
            };
            pending.extend((rest.1 > 0).then_some((user, rest.0, rest.1)));
            match node {
                Node::Label(label, arity) => visit(user, label, arity),
                Node::Link(link, _) => {
                    let callee = self.uses[user].links[link as usize] as usize;
                    callers[callee] = (user, at);
                    pending.push((callee, 0, 1));
                }
                Node::Parameter(index) => {
                    let (caller, call) = callers[user];
                    pending.extend(
                        children(term(caller), &subterm_ends(term(caller)), call)
                            .nth(index as usize)
                            .map(|at| (caller, at, 1)),
                    );
                }
            }
        }
    }

    /// For each model that the machine was built from, the rules of it that the derivation uses.
    pub fn rules(&self) -> Vec<(&Grammar<W>, Vec<&Rule<W>>)> {
        let mut all: Vec<_> = self.models.iter().map(|model| (&**model, Vec::new())).collect();
        for origin in (0..self.uses.len()).flat_map(|at| &self.rule(at).origins) {
            let (model, rules) = &mut all[origin.model as usize];
            rules.push(model.rule(origin.rule));
        }
        all
    }

    /// Each model's factor of the weight, and last that of everything else: lattices and
    /// coefficients.
    pub fn shares(&self) -> Vec<W> {
        let product = |weights: &mut dyn Iterator<Item = &W>| {
            weights.fold(W::one(), |product, weight| product.times(weight))
        };
        let mut shares: Vec<W> = self
            .rules()
            .iter()
            .map(|(_, rules)| product(&mut rules.iter().map(|rule| &rule.weight)))
            .collect();
        let rest = self.weight.divide(&product(&mut shares.iter()));
        shares.push(if rest.nearly(&W::one()) { W::one() } else { rest });
        shares
    }
}

/// Numbers what the derivations of a forest's nodes produce: for each, a list of terms, one unless
/// the node is glue.
struct Results<'a, W> {
    parses: &'a Parses<W>,
    side: Side,
    leaves: bool,
    terms: Numbering<Vec<Node>>,
    lists: Numbering<SmallVec<[u32; 4]>>,
}

impl<W: Weight> Results<'_, W> {
    fn of(&mut self, edge: EdgeId, tails: &[u32]) -> u32 {
        let mut list: SmallVec<[u32; 4]> = tails
            .iter()
            .flat_map(|&tail| self.lists.keys()[tail as usize].iter().copied())
            .collect();
        if let Some(rule) = self.parses.rules[edge.index()].map(|id| self.parses.grammar.rule(id)) {
            let mut links = list.clone();
            rule.links_in_source_order()
                .zip(&list)
                .for_each(|(link, &term)| links[link as usize] = term);
            let term = self.substitute(rule.term(self.side), &links);
            list = smallvec![self.terms.number(term)];
        }
        self.lists.number(list)
    }

    fn substitute(&self, term: &[Node], links: &[u32]) -> Vec<Node> {
        let mut done: Vec<Vec<Node>> = Vec::new();
        for &node in term.iter().rev() {
            let mut arguments = done.split_off(done.len() - node.arity());
            arguments.reverse();
            done.push(match node {
                Node::Link(link, _) => {
                    let filled =
                        self.terms.keys()[links[link as usize] as usize].iter().map(|node| {
                            match node {
                                Node::Parameter(index) => &arguments[*index as usize][..],
                                _ => std::slice::from_ref(node),
                            }
                        });
                    filled.flatten().copied().collect()
                }
                Node::Label(label, arity)
                    if self.leaves && (arity > 0 || label == Symbol::EPSILON) =>
                {
                    arguments.concat()
                }
                _ => std::iter::once(node).chain(arguments.into_iter().flatten()).collect(),
            });
        }
        done.swap_remove(0)
    }
}

//! Rules that copy or delete a subtree of their input.
//!
//! Each copy is a link of its own, under a [`Node::Copies`], and a deleted subtree is a
//! [`Node::Deleted`]. So whatever works on weights or on the other side needs no case for them.
//!
//! # Idea
//! The links of one subtree must all derive the same tree, which a grammar cannot say. It holds by
//! construction once the input is given: a nonterminal (q, n) of the result is the state q at the
//! node n, and its rules are those of q that match there. Each copy then makes its own choices.
//!
//! With an automaton in place of the tree, the result is in general not regular: from all trees t, a
//! rule makes the pairs f(t, t). So that product is refused.
//!
//! # Cost
//! Each pair of a state and a node is made once, and tries the rules whose first leaf the tree has.
//!
//! # Source
//! Graehl, Knight and May, "Training tree transducers" (2008).

use smallvec::SmallVec;

use super::grammar::Operand;
use super::names::{Compounds, Part};
use super::notation::joint_notation;
use super::rule::{Links, check_rule_count};
use super::siblings::MORE_CHILDREN;
use super::{Grammar, Node, NonterminalId, Rule, RuleId};
use crate::base::{Failure, Groups, Numbering, Result};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A left side as it is written, with a variable for each subtree.
pub struct LeftSide {
    /// Its nodes, in which each link is a variable.
    pub nodes: Vec<Node>,
    /// For each link of the rule, the variable that it reads.
    pub variables: Vec<u32>,
    /// The deleted variables whose root must have a label.
    pub roots: Vec<(u32, Symbol)>,
}

impl LeftSide {
    /// Takes the source of a rule that has some number of links.
    pub fn of(source: &[Node], link_count: usize) -> Self {
        let variables = (0..link_count as u32).collect();
        let mut side = Self { nodes: Vec::new(), variables, roots: Vec::new() };
        let mut unused = link_count as u32;
        let mut nodes = source.iter().copied();
        while let Some(node) = nodes.next() {
            match node {
                Node::Copies(count) => {
                    let copies = nodes.by_ref().take(count as usize);
                    let links: Vec<u32> = copies.filter_map(Node::link).collect();
                    for &link in &links {
                        side.variables[link as usize] = links[0];
                    }
                    side.nodes.push(Node::Link(links[0], 0));
                }
                Node::Deleted(root) => {
                    side.roots.extend(root.map(|label| (unused, label)));
                    side.nodes.push(Node::Link(unused, 0));
                    unused += 1;
                }
                other => side.nodes.push(other),
            }
        }
        side
    }

    /// Returns the number that each variable is written with, from one at the left.
    pub fn numbers(&self) -> Vec<usize> {
        let mut numbers = vec![0; self.variables.len() + self.nodes.len()];
        for (number, variable) in (1..).zip(self.nodes.iter().filter_map(|node| node.link())) {
            numbers[variable as usize] = number;
        }
        numbers
    }

    /// Returns the label that the root of a variable must have.
    pub fn root(&self, variable: u32) -> Option<Symbol> {
        self.roots.iter().find(|(own, _)| *own == variable).map(|&(_, label)| label)
    }

    /// Appends the nodes for a variable that some links read. If none does, its root may be given.
    pub fn push_variable(nodes: &mut Vec<Node>, links: &[u32], root: Option<Symbol>) {
        match links.len() {
            0 => nodes.push(Node::Deleted(root)),
            1 => {}
            count => nodes.push(Node::Copies(count as u32)),
        }
        nodes.extend(links.iter().map(|&link| Node::Link(link, 0)));
    }
}

/// A term that matches at a node of a given tree.
struct Match {
    /// The term, with each deleted subtree written out.
    term: Vec<Node>,
    /// For each link, the node that it reads. A silent link reads none.
    places: SmallVec<[Option<NonterminalId>; 4]>,
}

impl<W: Weight> Grammar<W> {
    /// Tells whether some rule copies or deletes a subtree of one side.
    pub fn copies(&self, side: Side) -> bool {
        self.survey(side).copies
    }

    /// Tells whether some rule copies or deletes a subtree of either side.
    pub(super) fn has_copies(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.copies(side))
    }

    /// Tells whether it is the automaton of a tree, or a weighted sum of those. Each nonterminal is
    /// then a node, and has the rule with its own number.
    pub(super) fn is_list_of_trees(&self) -> bool {
        let is_node = |(id, rule): (RuleId, &Rule<W>)| {
            rule.head.0 == id.0
                && rule.is_flat()
                && rule.weight == W::one()
                && rule.links.iter().all(|child| *child < rule.head)
        };
        self.rules.len() == self.nonterminal_count() && self.numbered_rules().all(is_node)
    }

    /// Fails if a side has rules that copy or delete, and no tree has been given for it.
    pub(super) fn check_applied(&self) -> Result<()> {
        for side in Side::BOTH {
            let known = &self.caches.sides[side.index()].has_fixed_trees;
            if self.copies(side) && !*known.get_or_init(|| self.has_fixed_trees(side)) {
                return Err(Failure::Copying("it has derivations only for a given tree"));
            }
        }
        Ok(())
    }

    /// Tells whether each nonterminal derives just one tree on a side, as all copies of it do.
    fn has_fixed_trees(&self, side: Side) -> bool {
        let mut trees = Numbering::default();
        let mut fixed = vec![None; self.nonterminal_count()];
        let forest = self.forest();
        let first_edges = forest.first_edges();
        let useful = forest.useful_edges();
        // The first edges give each nonterminal a tree before any rule needs it.
        for edge in first_edges.iter().chain(useful.items()) {
            let Some(rule) = self.rules.get(edge.index()) else { continue };
            let Some(tree) = number_tree(&mut trees, rule.term(side), &rule.links, &fixed) else {
                return false;
            };
            if *fixed[rule.head.index()].get_or_insert(tree) != tree {
                return false;
            }
        }
        true
    }

    /// Returns the root of one of a list of trees, with its children.
    fn node(&self, node: NonterminalId) -> (Symbol, &Links) {
        let rule = &self.rules[node.index()];
        (rule.label(), &rule.links)
    }

    /// Matches a term with some number of links at a node of a list of trees.
    fn matched(&self, term: &[Node], link_count: usize, root: NonterminalId) -> Option<Match> {
        let mut found = Match { term: Vec::new(), places: smallvec::smallvec![None; link_count] };
        let mut pending: SmallVec<[NonterminalId; 8]> = smallvec::smallvec![root];
        for &wanted in term {
            let node = pending.pop()?;
            let (label, children) = self.node(node);
            match wanted {
                Node::Label(..) if wanted == Node::Label(label, children.len() as u32) => {
                    pending.extend(children.iter().rev().copied())
                }
                Node::Link(link, _) => found.places[link as usize] = Some(node),
                Node::Copies(count) => pending.extend(std::iter::repeat_n(node, count as usize)),
                Node::Deleted(root)
                    if label == root.unwrap_or(label) && label != *MORE_CHILDREN =>
                {
                    self.write_subtree(node, &mut found.term);
                    continue;
                }
                _ => return None,
            }
            found.term.push(wanted);
        }
        Some(found)
    }

    /// Appends the subtree at a node of a list of trees.
    fn write_subtree(&self, root: NonterminalId, term: &mut Vec<Node>) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let (label, children) = self.node(node);
            term.push(Node::Label(label, children.len() as u32));
            pending.extend(children.iter().rev());
        }
    }
}

/// Returns the number of the tree that a term derives, given those of the nonterminals. Returns
/// `None` if it is not just one tree.
fn number_tree(
    trees: &mut Numbering<(Symbol, Vec<u32>)>,
    term: &[Node],
    links: &[NonterminalId],
    fixed: &[Option<u32>],
) -> Option<u32> {
    let mut done: Vec<u32> = Vec::new();
    for &node in term.iter().rev() {
        let children = done.split_off(done.len() - node.arity());
        done.push(match node {
            Node::Label(label, _) => trees.number((label, children)),
            Node::Link(link, 0) => fixed[links[link as usize].index()]?,
            Node::Copies(_) if children.iter().all(|&copy| copy == children[0]) => children[0],
            _ => return None,
        });
    }
    done.pop()
}

/// Weighs a side with rules that copy or delete by a list of trees. The result is trim.
pub fn apply<W: Weight>(machine: Operand<W>, side: Side, trees: Operand<W>) -> Result<Grammar<W>> {
    let grammar = machine.grammar;
    let written = joint_notation(machine, trees);
    let is_tree_first = trees.model_offset < machine.model_offset;
    let trees = trees.grammar;
    if !trees.is_list_of_trees() || grammar.has_parameters() {
        return Err(Failure::Copying(
            "its product with an automaton on that side does not exist in general: the copies of a \
             subtree would all have to choose the same tree, and a deleted one would choose none",
        ));
    }

    let index = grammar.root_index(side);
    let mut leaves: Vec<Symbol> = trees.words(Side::Input).collect();
    leaves.sort_unstable();
    leaves.dedup();
    let lexical = leaves.iter().flat_map(|&leaf| index.with_first_leaf(leaf));
    let by_head = lexical.map(|&each| (grammar.rule(each.rule).head.index(), each));
    let lexical = Groups::collect(grammar.nonterminal_count(), by_head);

    let mut keys = Numbering::default();
    let mut starts = Vec::new();
    for (state, weight) in &grammar.starts {
        for (root, factor) in &trees.starts {
            starts.push((NonterminalId(keys.number((*state, Some(*root)))), weight.times(factor)));
        }
    }
    let mut names = Compounds::new(vec![grammar.names.clone(), trees.names.clone()]);
    let mut rules = Vec::new();
    while let Some(&(state, node)) = keys.keys().get(names.len()) {
        let head = NonterminalId::at(names.len());
        let candidates = index.without_leaves(state).iter().chain(&lexical[state.index()]);
        let ids: Vec<RuleId> = match node {
            Some(_) => candidates.map(|each| each.rule).collect(),
            None => grammar.rules_of(state).to_vec(),
        };
        for rule in ids.into_iter().map(|id| grammar.rule(id)) {
            let term = rule.term(side);
            let found = match node {
                Some(node) => trees.matched(term, rule.links.len(), node),
                None => {
                    Some(Match { term: term.to_vec(), places: vec![None; rule.links.len()].into() })
                }
            };
            let Some(Match { term, places }) = found else { continue };
            let links = rule.links.iter().copied().zip(places);
            let mut applied = Rule {
                head,
                links: links.map(|key| NonterminalId(keys.number(key))).collect(),
                origins: rule.origins_after(machine.model_offset).collect(),
                ..rule.clone()
            };
            *applied.term_mut(side) = term.into();
            rules.push(applied);
            check_rule_count(rules.len())?;
        }
        let own = Part::State(0, state);
        match node {
            Some(node) if is_tree_first => names.push([Part::State(1, node), own]),
            Some(node) => names.push([own, Part::State(1, node)]),
            None => names.push([own]),
        }
    }
    let model_count = grammar.model_count + trees.model_count;
    Ok(Grammar::combined(names.into(), starts, rules, model_count).written_as(written).trim())
}

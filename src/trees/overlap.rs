//! Which rules of a state compete for the same input.
//!
//! Each source is read as a *pattern*: its nodes in pre-order, with a variable for each link and
//! parameter. Of what a variable can match, only the root is looked at. All patterns go into one
//! trie, and each is then walked down it, where a variable on either side swallows a whole subterm
//! of the other. A walk visits only the patterns that fit so far, so rules with different words are
//! never compared.

use super::term::subterm_ends;
use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, Numbering};
use crate::strings::Side;
use crate::weight::Weight;

/// The parent of the trie's nodes for states, which is itself no node.
const ABOVE_STATES: u32 = u32::MAX;

/// The number of the set that allows any root, which is what a parameter may have.
const ANY_ROOT: u32 = 0;

/// A step down the trie of all left sides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// The head of the rule, which is the first step.
    State(NonterminalId),
    /// A label and its number of children.
    Label(Node),
    /// A subtree with a root in the set of this number.
    Variable(u32),
}

impl Part {
    /// Returns the number of subterms that follow as its children.
    fn arity(self) -> usize {
        if let Self::Label(node) = self { node.arity() } else { 0 }
    }
}

/// The sets of roots that variables can have.
struct RootSets {
    /// The distinct sets, each sorted. The empty one stands for any root.
    sets: Numbering<Vec<Node>>,
    /// The number of each nonterminal's set.
    of_nonterminal: Vec<u32>,
}

impl RootSets {
    /// Starts with only the set that allows any root.
    fn new() -> Self {
        let mut sets = Numbering::default();
        let first = sets.number(Vec::new());
        debug_assert_eq!(first, ANY_ROOT);
        Self { sets, of_nonterminal: Vec::new() }
    }

    /// Records the roots of the next nonterminal.
    fn push(&mut self, mut roots: Vec<Node>) {
        roots.sort_unstable();
        roots.dedup();
        let is_open = roots.iter().any(|root| !matches!(root, Node::Label(..)));
        self.of_nonterminal.push(if is_open { ANY_ROOT } else { self.sets.number(roots) });
    }

    /// Tells whether a set has a root.
    fn allows(&self, set: u32, root: Node) -> bool {
        set == ANY_ROOT || self.sets.keys()[set as usize].binary_search(&root).is_ok()
    }

    /// Tells whether two sets have a root in common.
    fn meet(&self, first: u32, second: u32) -> bool {
        first == second
            || first == ANY_ROOT
            || self.sets.keys()[first as usize].iter().any(|&root| self.allows(second, root))
    }
}

/// The left side of a rule.
struct Pattern {
    /// The first rule that has it.
    rule: RuleId,
    /// The node of the trie for that rule's head.
    top: u32,
    /// The steps from there.
    parts: Vec<Part>,
}

/// A branch of the trie.
#[derive(Clone, Copy)]
struct Branch {
    /// The step that it takes.
    part: Part,
    /// The node that it leads to.
    child: u32,
}

/// How far one pattern has been matched with the trie.
struct Position<'a> {
    /// The node of the trie.
    node: u32,
    /// The parts of the pattern that are still to be matched.
    parts: &'a [Part],
    /// The number of subterms of the trie that a variable of the pattern still swallows.
    covered: usize,
}

/// The trie of the patterns of all rules.
struct Patterns {
    /// The roots that variables can have.
    sets: RootSets,
    /// The parent of each node, and the step from there.
    trie: Numbering<(u32, Part)>,
    /// For each node, the first rule whose pattern ends there.
    owners: Vec<Option<RuleId>>,
    /// The distinct patterns.
    distinct: Vec<Pattern>,
}

impl<W: Weight> Grammar<W> {
    /// Reports enough pairs to connect any two rules of a state whose left sides may match one
    /// tree. Rules that read nothing are passed over.
    pub fn overlapping_sources(&self, mut report: impl FnMut(RuleId, RuleId)) {
        let mut sets = RootSets::new();
        for nonterminal in self.names.states() {
            sets.push(self.root_index(Side::Input).roots(nonterminal).collect());
        }

        let trie = Numbering::default();
        let mut patterns = Patterns { sets, trie, owners: Vec::new(), distinct: Vec::new() };
        for (id, rule) in self.numbered_rules() {
            if matches!(rule.source[0], Node::Label(..))
                && let Some(same) = patterns.insert(id, rule.head, &rule.source, &rule.links)
            {
                report(same, id);
            }
        }
        patterns.report_overlaps(&mut report);
    }
}

impl Patterns {
    /// Adds the pattern of a rule, or returns the earlier rule that has the very same one.
    fn insert(
        &mut self,
        rule: RuleId,
        head: NonterminalId,
        source: &[Node],
        links: &[NonterminalId],
    ) -> Option<RuleId> {
        let ends = subterm_ends(source);
        let mut parts = Vec::new();
        let mut at = 0;
        while let Some(&node) = source.get(at) {
            parts.push(match node {
                Node::Label(..) => Part::Label(node),
                Node::Link(link, _) => {
                    Part::Variable(self.sets.of_nonterminal[links[link as usize].index()])
                }
                Node::Parameter(_) | Node::Copies(_) | Node::Deleted(_) => Part::Variable(ANY_ROOT),
            });
            at = if let Node::Label(..) = node { at + 1 } else { ends[at] as usize };
        }

        let top = self.trie.number((ABOVE_STATES, Part::State(head)));
        let mut end = top;
        for &part in &parts {
            end = self.trie.number((end, part));
        }
        self.owners.resize(self.trie.len(), None);
        let earlier = self.owners[end as usize];
        if earlier.is_none() {
            self.owners[end as usize] = Some(rule);
            self.distinct.push(Pattern { rule, top, parts });
        }
        earlier
    }

    /// Returns, for each node of the trie, its branches whose step is `wanted`.
    fn branches(&self, wanted: fn(Part) -> bool) -> Groups<Branch> {
        let mut branches = Vec::new();
        for (child, &(parent, part)) in (0..).zip(self.trie.keys()) {
            if parent != ABOVE_STATES && wanted(part) {
                branches.push((parent as usize, Branch { part, child }));
            }
        }
        Groups::collect(self.trie.len(), branches.iter().copied())
    }

    /// Reports each pattern's rule with that of each pattern that may match the same tree.
    fn report_overlaps(&self, report: &mut dyn FnMut(RuleId, RuleId)) {
        let branches = self.branches(|_| true);
        let variables = self.branches(|part| matches!(part, Part::Variable(_)));
        for pattern in &self.distinct {
            let mut pending =
                vec![Position { node: pattern.top, parts: &pattern.parts, covered: 0 }];
            while let Some(Position { node, parts, covered }) = pending.pop() {
                let below = &branches[node as usize];
                if covered > 0 {
                    for &Branch { part, child } in below {
                        let covered = covered - 1 + part.arity();
                        pending.push(Position { node: child, parts, covered });
                    }
                } else if let [Part::Variable(set), rest @ ..] = parts {
                    self.match_variable(*set, rest, below, &mut pending);
                } else if !parts.is_empty() {
                    self.match_label(node, parts, &variables[node as usize], &mut pending);
                } else if let Some(other) = self.owners[node as usize] {
                    report(pattern.rule, other);
                }
            }
        }
    }

    /// Goes down each branch that a variable of the pattern can swallow.
    fn match_variable<'a>(
        &self,
        set: u32,
        rest: &'a [Part],
        branches: &[Branch],
        pending: &mut Vec<Position<'a>>,
    ) {
        for &Branch { part, child } in branches {
            let fits = match part {
                Part::Label(root) => self.sets.allows(set, root),
                Part::Variable(other) => self.sets.meet(set, other),
                Part::State(_) => false,
            };
            if fits {
                pending.push(Position { node: child, parts: rest, covered: part.arity() });
            }
        }
    }

    /// Goes down the branch with the label that `parts` begins with, and down each variable that
    /// can swallow that label's subterm.
    fn match_label<'a>(
        &self,
        node: u32,
        parts: &'a [Part],
        variables: &[Branch],
        pending: &mut Vec<Position<'a>>,
    ) {
        if let Some(child) = self.trie.find(&(node, parts[0])) {
            pending.push(Position { node: child, parts: &parts[1..], covered: 0 });
        }
        for &Branch { part, child } in variables {
            if let Part::Variable(set) = part
                && let Part::Label(root) = parts[0]
                && self.sets.allows(set, root)
            {
                pending.push(Position { node: child, parts: after_subterm(parts), covered: 0 });
            }
        }
    }
}

/// Returns what follows the first subterm of some parts.
fn after_subterm(mut parts: &[Part]) -> &[Part] {
    let mut missing = 1;
    while missing > 0
        && let Some((part, rest)) = parts.split_first()
    {
        missing = missing - 1 + part.arity();
        parts = rest;
    }
    parts
}

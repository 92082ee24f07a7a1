//! A derivation of a grammar, and the trees that it stands for.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::algebra::Facing;
use super::names::inside_brackets;
use super::siblings::{Made, spliced};
use super::term::{children, subterm_ends};
use super::{Grammar, Names, Node, Notation, Rule, RuleId, Tree};
use crate::base::{Budget, Result, limits};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A tree of rules, which derives a source and a target.
#[derive(Clone, Debug)]
pub struct TreeDerivation<W> {
    /// The product of the weights of its start, its rules and its paths through lattices.
    pub weight: W,
    /// The grammar that the rules belong to.
    grammar: Arc<Grammar<W>>,
    /// The uses of rules in pre-order, so the start's is first.
    uses: Vec<Use>,
    /// The sides of the grammar that are this derivation's source and target.
    pub(super) facing: Facing,
    /// The grammars that the rules' origins refer to.
    pub(super) models: Arc<[Arc<Grammar<W>>]>,
}

/// One application of a rule.
#[derive(Clone, Debug)]
struct Use {
    /// The rule.
    rule: RuleId,
    /// For each of its links, the position of the use that derives it.
    links: SmallVec<[u32; 4]>,
}

/// What a walk over one side meets, in pre-order.
#[derive(Clone, Copy)]
pub enum Visit {
    /// The term of the use at this position comes next.
    Enter(usize),
    /// A node of the tree.
    Label(Made),
    /// A use that is not applied, and so shows as its state.
    Pending {
        /// The position of the use.
        user: usize,
        /// The number of its arguments, which come next.
        arity: u32,
    },
}

/// A node in the term of one use.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The position of the use in the derivation.
    user: usize,
    /// The position of the node in the term.
    at: usize,
}

/// Some subterms in a row, which a walk has still to read.
struct Stretch {
    /// The root of the first.
    first: Place,
    /// The number of subterms.
    count: usize,
}

impl Stretch {
    /// Returns the one subterm at a position in the term of a use.
    #[inline]
    fn one(user: usize, at: usize) -> Self {
        Self { first: Place { user, at }, count: 1 }
    }
}

impl<W: Weight> TreeDerivation<W> {
    /// Returns the derivation that applies some rules in pre-order, with links in the source's order.
    pub(super) fn of_rules(
        grammar: &Arc<Grammar<W>>,
        weight: W,
        rules: impl Iterator<Item = RuleId>,
        models: Arc<[Arc<Grammar<W>>]>,
    ) -> Self {
        let grammar = grammar.clone();
        let mut uses = Vec::new();
        for rule in rules {
            uses.push(Use { rule, links: smallvec![0; grammar.rule(rule).links.len()] });
        }

        // Going backwards, the uses found and not yet linked are a stack with the first link on
        // top.
        let mut unlinked = SmallVec::<[u32; 16]>::new();
        for (at, own) in uses.iter_mut().enumerate().rev() {
            debug_assert!(own.links.len() <= unlinked.len(), "every link is derived");
            for link in grammar.rule(own.rule).links_in_source_order() {
                own.links[link as usize] = unlinked.pop().unwrap_or_default();
            }
            unlinked.push(at as u32);
        }
        Self { weight, grammar, uses, facing: Facing::FORWARD, models }
    }

    /// Returns the rule of the use at a position.
    pub(super) fn rule(&self, user: usize) -> &Rule<W> {
        self.grammar.rule(self.uses[user].rule)
    }

    /// Returns the number of its uses of rules.
    pub fn use_count(&self) -> usize {
        self.uses.len()
    }

    /// Returns the position of the use that derives each link of a use.
    pub(super) fn callees(&self, user: usize) -> &[u32] {
        &self.uses[user].links
    }

    /// Returns the names of the states of its rules.
    pub(super) fn names(&self) -> &Names {
        &self.grammar.names
    }

    /// Returns the notation of its machine.
    pub(super) fn notation(&self) -> Notation {
        self.grammar.notation_facing(self.facing)
    }

    /// Returns the tree on one side.
    pub fn tree(&self, side: Side) -> Tree {
        self.relabelled_tree(side, &mut |_, label| label)
    }

    /// Returns both trees, with the source's leaves that are among `stand_ins` replaced by `words` in
    /// order. A rule that also writes a stand-in writes the words that it read, in order, and the
    /// last again if they run out.
    pub fn restored_trees(&self, stand_ins: &[Symbol], words: &[Symbol]) -> [Tree; 2] {
        let mut words = words.iter().copied();
        let mut read = vec![SmallVec::<[Symbol; 2]>::new(); self.uses.len()];
        let source = self.relabelled_tree(Side::Input, &mut |user, label| {
            if !stand_ins.contains(&label) {
                return label;
            }
            let word = words.next().unwrap_or(label);
            read[user].push(word);
            word
        });
        let target = self.relabelled_tree(Side::Output, &mut |user, label| match read[user][..] {
            [last] if stand_ins.contains(&label) => last,
            [_, _, ..] if stand_ins.contains(&label) => read[user].remove(0),
            _ => label,
        });
        [source, target]
    }

    /// Returns the tree on one side with new leaves. `leaf` is given the position of the use that
    /// makes each leaf, and its label.
    fn relabelled_tree(&self, side: Side, leaf: &mut dyn FnMut(usize, Symbol) -> Symbol) -> Tree {
        let mut relabel = |Made { step, label, arity }| {
            (if arity == 0 { leaf(step, label) } else { label }, arity)
        };
        Tree(self.walk(side, self.uses.len()).into_iter().map(&mut relabel).collect())
    }

    /// Returns one side in pre-order: the step that makes each node, its label, and its number of
    /// children.
    pub fn nodes(&self, side: Side) -> Vec<(usize, Symbol, u32)> {
        let nodes = self.walk(side, self.uses.len());
        nodes.into_iter().map(|node| (node.step, node.label, node.arity)).collect()
    }

    /// Returns both sides before the first rule and after each, leftmost first, with `⟨q⟩` for a
    /// state still to be rewritten. Rules that change neither side are left out.
    pub fn steps(&self) -> Result<Vec<[Tree; 2]>> {
        let mut budget = Budget::new("nodes in the steps of a derivation", &limits::STRING_LENGTH);
        let mut partial_tree = |side, applied| -> Result<Tree> {
            let nodes = self.walk(side, applied);
            budget.spend(nodes.len())?;
            Ok(Tree(nodes.into_iter().map(|node| (node.label, node.arity)).collect()))
        };

        let mut steps = Vec::new();
        for applied in 0..=self.uses.len() {
            let source = partial_tree(Side::Input, applied)?;
            let target = partial_tree(Side::Output, applied)?;
            steps.push([source, target]);
        }
        steps.dedup();
        Ok(steps)
    }

    /// Returns the label for the state of a use, as the first model that takes part names it. The node
    /// of a given tree counts only if there is no other state.
    fn state(&self, user: usize) -> Symbol {
        let rule = self.rule(user);
        let in_model = rule.origins.iter().find_map(|origin| {
            let model = self.models.get(origin.model as usize)?;
            model.names.states_text(model.rule(origin.rule).head)
        });
        let name = in_model.unwrap_or_else(|| self.grammar.names.text(rule.head));
        Symbol::named(&format!("⟨{}⟩", inside_brackets(&name).unwrap_or(&name)))
    }

    /// Returns the nodes of one side in pre-order. Only the first `applied` uses are applied, and the
    /// others show as states.
    fn walk(&self, side: Side, applied: usize) -> Vec<Made> {
        let mut nodes = Vec::with_capacity(2 * applied);
        let is_pending = |user| user >= applied;
        self.visit(side, 0, is_pending, |visit| match visit {
            Visit::Enter(_) => {}
            Visit::Label(made) => nodes.push(made),
            Visit::Pending { user, arity } => {
                nodes.push(Made { step: user, label: self.state(user), arity });
            }
        });
        spliced(nodes)
    }

    /// Reports what a use without parameters derives on one side, down to the uses that are pending.
    pub(super) fn visit(
        &self,
        side: Side,
        root: usize,
        is_pending: impl Fn(usize) -> bool,
        mut report: impl FnMut(Visit),
    ) {
        if is_pending(root) {
            return report(Visit::Pending { user: root, arity: 0 });
        }
        report(Visit::Enter(root));
        let side = self.facing.side(side);
        // For each use, the link that calls it, whose children are its arguments.
        let mut callers = vec![Place::default(); self.uses.len()];
        let mut pending = Vec::with_capacity(16);
        pending.push(Stretch::one(root, 0));
        while let Some(Stretch { first: Place { user, at }, count }) = pending.pop() {
            let term = self.rule(user).term(side);
            let callee_of = |link: u32| self.uses[user].links[link as usize] as usize;
            let node = term[at];
            let stays = matches!(node, Node::Link(link, _) if is_pending(callee_of(link)));

            // A label's children come next, but a call's arguments wait for their parameters.
            let rest = if !stays && matches!(node, Node::Link(_, 1..) | Node::Copies(_)) {
                let at = subterm_ends(term)[at] as usize;
                Stretch { first: Place { user, at }, count: count - 1 }
            } else {
                Stretch { first: Place { user, at: at + 1 }, count: count - 1 + node.arity() }
            };
            if rest.count > 0 {
                pending.push(rest);
            }

            match node {
                Node::Label(label, arity) => {
                    report(Visit::Label(Made { step: user, label, arity }))
                }
                // All copies derive the same tree.
                Node::Copies(_) => pending.push(Stretch::one(user, at + 1)),
                Node::Deleted(_) => {
                    unreachable!("a machine has been applied before it is searched")
                }
                Node::Link(link, arity) if stays => {
                    report(Visit::Pending { user: callee_of(link), arity })
                }
                Node::Link(link, _) => {
                    let callee = callee_of(link);
                    report(Visit::Enter(callee));
                    callers[callee] = Place { user, at };
                    pending.push(Stretch::one(callee, 0));
                }
                Node::Parameter(index) => {
                    let call = callers[user];
                    let term = self.rule(call.user).term(side);
                    let ends = subterm_ends(term);
                    if let Some(argument) = children(term, &ends, call.at).nth(index as usize) {
                        pending.push(Stretch::one(call.user, argument));
                    }
                }
            }
        }
    }

    /// Returns the rules of one of its machine's models that it uses, once for each use.
    pub(super) fn rules_from(&self, model: &Arc<Grammar<W>>) -> impl Iterator<Item = RuleId> {
        let origins = (0..self.uses.len()).flat_map(|user| &self.rule(user).origins);
        origins
            .filter(|own| Arc::ptr_eq(&self.models[own.model as usize], model))
            .map(|own| own.rule)
    }

    /// Returns each model that the machine was built from, with its rules that the derivation uses.
    pub fn rules(&self) -> Vec<(&Grammar<W>, Vec<&Rule<W>>)> {
        let mut all: Vec<_> = self.models.iter().map(|model| (&**model, Vec::new())).collect();
        for user in 0..self.uses.len() {
            for origin in &self.rule(user).origins {
                let (model, rules) = &mut all[origin.model as usize];
                rules.push(model.rule(origin.rule));
            }
        }
        all
    }

    /// Returns each model's factor of the weight, and last that of everything else: lattices and
    /// coefficients.
    pub fn shares(&self) -> Vec<W> {
        let mut shares = Vec::new();
        let mut all_models = W::one();
        for (_, rules) in self.rules() {
            let mut share = W::one();
            for rule in rules {
                share = share.times(&rule.weight);
            }
            all_models = all_models.times(&share);
            shares.push(share);
        }
        let rest = self.weight.divide(&all_models);
        shares.push(if rest.nearly(&W::one()) { W::one() } else { rest });
        shares
    }
}

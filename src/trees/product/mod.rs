//! The input and output product of a tree machine with a tree automaton.
//!
//! The product weighs each derivation of the machine by what the automaton gives to its tree on one
//! side. Intersecting two automata and applying a transducer to a tree are special cases.
//!
//! # Idea
//! A nonterminal (q, p) of the product derives what q derives in the machine, while the automaton
//! reads the tree on the chosen side from state p. Its rules are those of q, each paired with each
//! *run* of the automaton on that rule's term: a choice of a state for every node, with p at the
//! root. The states that the run gives to the links say which pairs come next. For example:
//!
//! ```text
//! machine:    q → f(g(A), B)            weight w
//! automaton:  p → f(r, t),  r → g(s)    weights u and v
//! product:    (q, p) → f(g((A, s)), (B, t))    weight w·u·v
//! ```
//!
//! Three things need more than that:
//! - **Parameters.** The tree of a nonterminal with parameters has holes, at which the run goes on
//!   in the caller's arguments. So the pair also holds a state for each parameter. The caller
//!   guesses those states, and the callee's run must reach each parameter in the state guessed.
//! - **Chain rules.** The automaton may go from state to state without reading, even in a cycle.
//!   The ways to do so may be infinitely many, so they cannot be folded into the rule that uses
//!   them. They become a silent link, to a nonterminal that derives exactly those ways.
//! - **Silent links** of either operand are carried over, with their rules.
//!
//! So derivations of the result correspond one to one to pairs of a derivation and a run, which is
//! what keeps sums and k-best lists right.
//!
//! # Search
//! Pairs are made top-down from the starts, so only reachable ones appear. Runs are found by
//! backtracking along the automaton's own rules ([`runs`]), and a child is tried only in states
//! that can read its root, so a rule with dozens of children costs what its real runs cost. A rule
//! whose first leaf the automaton cannot read is never looked at.
//!
//! # Preconditions
//! The chosen side and the automaton have trees, not strings, and the automaton has no parameters.
//!
//! # Cost
//! With |P| states in the automaton, a rule with k links and no parameters has up to |P|ᵏ⁺¹ choices
//! of states for its head and links, and each parameter or argument adds one to the exponent. Most
//! automata allow very few of these. The limit on a grammar's size stops the rest.
//!
//! # Sources
//! Maletti, "Input and output products for weighted extended top-down tree transducers" (2010).
//! Büchse, Nederhof and Vogler, "Tree parsing with synchronous tree-adjoining grammars" (2011).

mod operands;
mod runs;

use smallvec::SmallVec;

pub use runs::RunIndex;

use super::grammar::Operand;
use super::names::{Compounds, Part};
use super::notation::joint_notation;
use super::rule::{Origins, check_rule_count};
use super::term::{SubtermEnds, children, subterm_ends};
use super::{Grammar, Node, NonterminalId, Rule, copying};
use crate::base::{Numbering, Result, deep};
use crate::strings::Side;
use crate::weight::Weight;
use operands::Operands;
use runs::{Root, matching};

/// Some states of the automaton, one for each parameter.
type States = SmallVec<[NonterminalId; 2]>;

/// A nonterminal of the product.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// A nonterminal of the machine, whose tree the automaton reads.
    Pair {
        /// The machine's nonterminal.
        nonterminal: NonterminalId,
        /// The automaton's state at the root.
        state: NonterminalId,
        /// The automaton's state at each parameter.
        parameters: States,
    },
    /// A silent nonterminal of the machine.
    Machine(NonterminalId),
    /// A silent nonterminal of the automaton.
    Automaton(NonterminalId),
    /// The sequences of the automaton's chain rules between two states.
    Chains {
        /// The state before the first chain rule.
        from: NonterminalId,
        /// The state after the last.
        to: NonterminalId,
    },
}

impl Key {
    /// Returns the pair for a nonterminal without parameters.
    #[inline]
    fn pair(nonterminal: NonterminalId, state: NonterminalId) -> Self {
        Self::Pair { nonterminal, state, parameters: States::new() }
    }

    /// Names the nonterminal by its states. The machine's names are the first operand of `names`, and
    /// the automaton's the second.
    fn add_name(&self, names: &mut Compounds, order: Order) {
        let of_automaton = |state: &NonterminalId| Part::State(1, *state);
        match self {
            Self::Pair { nonterminal, state, parameters } => {
                let own = [Part::State(0, *nonterminal)];
                let states = std::iter::once(state).chain(parameters).map(of_automaton);
                match order {
                    Order::MachineFirst => names.push(own.into_iter().chain(states)),
                    Order::AutomatonFirst => names.push(states.chain(own)),
                }
            }
            Self::Machine(nonterminal) => names.push([Part::State(0, *nonterminal)]),
            Self::Automaton(state) | Self::Chains { from: state, .. } => {
                names.push([of_automaton(state)]);
            }
        }
    }
}

/// The order in which the operands were written, which the parts of a name keep.
#[derive(Clone, Copy)]
enum Order {
    /// The machine stands before the automaton.
    MachineFirst,
    /// The automaton stands before the machine.
    AutomatonFirst,
}

/// A subterm that the automaton is to read.
#[derive(Clone, Copy)]
struct Task {
    /// The position of the subterm.
    at: usize,
    /// The state to read it from.
    state: NonterminalId,
}

/// A run in the making, on one term of one rule.
struct Run<'a, W> {
    /// The pair whose rules are being made.
    head: NonterminalId,
    /// The machine's rule.
    rule: &'a Rule<W>,
    /// Its term on the side that is read.
    term: &'a [Node],
    /// Where each subterm of that ends.
    ends: SubtermEnds,
    /// The state in which each parameter must be reached.
    parameters: &'a [NonterminalId],
    /// The subterms still to be read.
    pending: Vec<Task>,
    /// The rule's links, and after them the silent ones that the run adds.
    links: Vec<Key>,
    /// The origins of the machine's rule and of the automaton's rules so far.
    origins: Origins,
}

/// The children of the node that is being read.
struct Children<'a> {
    /// The position of each in the term.
    positions: SmallVec<[usize; 8]>,
    /// The sorted states from which each might be read.
    candidates: SmallVec<[&'a [NonterminalId]; 8]>,
}

/// A product in the making.
struct Product<'a, W> {
    /// The two grammars and their indexes.
    operands: &'a Operands<'a, W>,
    /// The nonterminals so far, which are also the agenda.
    keys: Numbering<Key>,
    /// The rules so far.
    rules: Vec<Rule<W>>,
}

/// Weighs one side of a machine by an automaton. The result is trim.
pub fn product<W: Weight>(
    machine: Operand<W>,
    side: Side,
    automaton: Operand<W>,
) -> Result<Grammar<W>> {
    machine.grammar.require_trees(side)?;
    automaton.grammar.require_trees(Side::Input)?;
    if machine.grammar.copies(side) {
        return copying::apply(machine, side, automaton);
    }
    let operands = Operands::new(machine, side, automaton);
    let written = joint_notation(machine, automaton);
    let order = if machine.model_offset < automaton.model_offset {
        Order::MachineFirst
    } else {
        Order::AutomatonFirst
    };
    let machine = machine.grammar;
    let automaton = automaton.grammar;
    let mut product =
        Product { operands: &operands, keys: Numbering::default(), rules: Vec::new() };

    let mut starts = Vec::new();
    for (nonterminal, machine_weight) in &machine.starts {
        for (state, automaton_weight) in &automaton.starts {
            let start = product.nonterminal(Key::pair(*nonterminal, *state));
            starts.push((start, machine_weight.times(automaton_weight)));
        }
    }

    let mut names = Compounds::new(vec![machine.names.clone(), operands.index.names.clone()]);
    while let Some(key) = product.keys.keys().get(names.len()).cloned() {
        product.add_rules(NonterminalId::at(names.len()), &key)?;
        key.add_name(&mut names, order);
    }
    let model_count = machine.model_count + automaton.model_count;
    Ok(Grammar::combined(names.into(), starts, product.rules, model_count)
        .written_as(written)
        .trim())
}

impl<W: Weight> Product<'_, W> {
    /// Returns the nonterminal for a key, which goes on the agenda if it is new.
    fn nonterminal(&mut self, key: Key) -> NonterminalId {
        NonterminalId(self.keys.number(key))
    }

    /// Adds all rules of one nonterminal of the product.
    fn add_rules(&mut self, head: NonterminalId, key: &Key) -> Result<()> {
        let Operands { machine, automaton, .. } = *self.operands;
        match *key {
            Key::Machine(silent) => self.copy_silent(head, machine, silent, Key::Machine),
            Key::Automaton(silent) => self.copy_silent(head, automaton, silent, Key::Automaton),
            Key::Chains { from, to } => self.add_chains(head, from, to),
            Key::Pair { nonterminal, state, ref parameters } => {
                self.add_runs(head, nonterminal, state, parameters)?
            }
        }
        Ok(())
    }

    /// Adds a silent rule with the weight and the origins of an operand's rule.
    fn add_silent(
        &mut self,
        head: NonterminalId,
        original: &Rule<W>,
        model_offset: u32,
        links: impl Iterator<Item = Key>,
    ) {
        let links = links.map(|key| self.nonterminal(key)).collect();
        let origins = original.origins_after(model_offset).collect();
        self.rules.push(Rule { origins, ..Rule::silent(head, original.weight.clone(), links) });
    }

    /// Copies the rules of an operand's silent nonterminal. `key` is the kind of its links.
    fn copy_silent(
        &mut self,
        head: NonterminalId,
        operand: Operand<W>,
        silent: NonterminalId,
        key: fn(NonterminalId) -> Key,
    ) {
        for &id in operand.grammar.rules_of(silent) {
            let rule = operand.grammar.rule(id);
            self.add_silent(head, rule, operand.model_offset, rule.links.iter().copied().map(key));
        }
    }

    /// Adds the rules for the chains between two states: stop if there, or take one step more.
    fn add_chains(&mut self, head: NonterminalId, from: NonterminalId, to: NonterminalId) {
        let operands = self.operands;
        if from == to {
            self.rules.push(Rule::silent(head, W::one(), SmallVec::new()));
        }
        for chain in operands.index.chains(from) {
            let rule = operands.automaton.grammar.rule(chain.rule);
            let silent = rule.silent_nonterminals().map(Key::Automaton);
            let links = silent.chain([Key::Chains { from: chain.next, to }]);
            self.add_silent(head, rule, operands.automaton.model_offset, links);
        }
    }

    /// Adds a rule for each run from a state on each rule of one of the machine's nonterminals.
    fn add_runs(
        &mut self,
        head: NonterminalId,
        nonterminal: NonterminalId,
        state: NonterminalId,
        parameters: &[NonterminalId],
    ) -> Result<()> {
        let operands = self.operands;
        // These two are handed from run to run, so that they are allocated once.
        let mut pending = vec![Task { at: 0, state }];
        let mut links = Vec::new();
        for same_root in operands.readable_rules(nonterminal, state) {
            for rooted in same_root {
                let rule = operands.machine.grammar.rule(rooted.rule);
                let term = rule.term(operands.side);
                let ends = subterm_ends(term);
                let origins = rule.origins_after(operands.machine.model_offset).collect();

                // The run makes pairs of the written links, and leaves the silent ones as they are.
                links.clear();
                links.extend(rule.links.iter().copied().map(Key::Machine));
                let mut run = Run { head, rule, term, ends, parameters, pending, links, origins };
                self.extend(&mut run, rule.weight.clone())?;
                pending = run.pending;
                links = run.links;
                debug_assert!(pending.len() == 1 && links.len() == rule.links.len());
            }
        }
        Ok(())
    }

    /// Completes a run in every possible way, adding a rule for each, and leaves `run.pending` as
    /// it was. `weight` is that of the rule and of the run so far.
    fn extend(&mut self, run: &mut Run<W>, weight: W) -> Result<()> {
        let Some(task) = run.pending.pop() else { return self.add_finished(run, weight) };
        let operands = self.operands;
        let positions: SmallVec<[usize; 8]> = children(run.term, &run.ends, task.at).collect();
        let candidates = positions
            .iter()
            .map(|&child| operands.candidates(run.term[child], run.rule, run.parameters))
            .collect();
        let children = Children { positions, candidates };

        match run.term[task.at] {
            Node::Label(label, arity) => {
                self.read_label(run, Root { label, arity }, task.state, &children, &weight)?
            }
            Node::Link(link, _) => self.read_call(run, link, task.state, &children, &weight)?,
            Node::Parameter(index) => {
                if run.parameters[index as usize] == task.state {
                    deep(|| self.extend(run, weight))?;
                }
            }
            Node::Copies(_) | Node::Deleted(_) => unreachable!("such a side is only applied"),
        }
        run.pending.push(task);
        Ok(())
    }

    /// Adds the rule for a run that has read its whole term.
    fn add_finished(&mut self, run: &Run<W>, weight: W) -> Result<()> {
        let links = run.links.iter().map(|key| self.nonterminal(key.clone())).collect();
        self.rules.push(Rule {
            head: run.head,
            weight,
            links,
            source: run.rule.source.clone(),
            target: run.rule.target.clone(),
            origins: run.origins.clone(),
        });
        check_rule_count(self.rules.len())
    }

    /// Goes on with each step that reads a label from a state, at once or after chain rules.
    #[inline]
    fn read_label(
        &mut self,
        run: &mut Run<W>,
        root: Root,
        state: NonterminalId,
        children: &Children,
        weight: &W,
    ) -> Result<()> {
        let Operands { automaton, index, .. } = *self.operands;
        let link_count = run.links.len();
        let origin_count = run.origins.len();
        let has_chains = !index.chains(state).is_empty();
        for end in index.chain_ends(state) {
            let mut steps = Vec::new();
            matching(index.steps(end, root), 0, &children.candidates, &mut steps);
            for step in steps {
                if has_chains {
                    run.links.push(Key::Chains { from: state, to: end });
                }
                if let Some(id) = step.rule {
                    let rule = automaton.grammar.rule(id);
                    if index.has_silent_links {
                        run.links.extend(rule.silent_nonterminals().map(Key::Automaton));
                    }
                    run.origins.extend(rule.origins_after(automaton.model_offset));
                }
                self.descend(run, children, &step.children, weight.times(&step.weight))?;
                run.origins.truncate(origin_count);
                run.links.truncate(link_count);
            }
        }
        Ok(())
    }

    /// Goes on with each guess of the states in which a link's callee reaches its arguments.
    fn read_call(
        &mut self,
        run: &mut Run<W>,
        link: u32,
        state: NonterminalId,
        arguments: &Children,
        weight: &W,
    ) -> Result<()> {
        let mut guess_count: usize = 1;
        for states in &arguments.candidates {
            guess_count = guess_count.saturating_mul(states.len());
        }
        check_rule_count(guess_count)?;

        let nonterminal = run.rule.link(link);
        for guess in 0..guess_count {
            // A guess is a number with one digit for each argument.
            let mut digits = guess;
            let mut states = States::new();
            for candidates in &arguments.candidates {
                states.push(candidates[digits % candidates.len()]);
                digits /= candidates.len();
            }
            run.links[link as usize] = Key::Pair { nonterminal, state, parameters: states.clone() };
            self.descend(run, arguments, &states, weight.clone())?;
        }
        Ok(())
    }

    /// Gives a state to each child of a node, and completes the run from there.
    fn descend(
        &mut self,
        run: &mut Run<W>,
        children: &Children,
        states: &[NonterminalId],
        weight: W,
    ) -> Result<()> {
        debug_assert_eq!(children.positions.len(), states.len());
        let depth = run.pending.len();
        for (&at, &state) in children.positions.iter().zip(states) {
            if let Node::Link(link, 0) = run.term[at] {
                // There is nothing to choose here, so no task is needed.
                run.links[link as usize] = Key::pair(run.rule.link(link), state);
            } else {
                run.pending.push(Task { at, state });
            }
        }
        deep(|| self.extend(run, weight))?;
        run.pending.truncate(depth);
        Ok(())
    }
}

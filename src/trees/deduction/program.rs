//! The yields of a grammar's rules, compiled to operations with at most two operands.
//!
//! The yield of `S → f(A, "b", C)` is `Concat(Concat(A, "b"), C)`. Equal operations get one number,
//! so rules that begin alike share their first operations, as dotted items in a trie would.
//!
//! A parameter leaves a *hole* in a yield, and a call fills the holes of its callee one at a time:
//! `A(x) → "a" x "b"` is `Concat(Concat("a", Hole), "b")`, and `A("c")` is `Fill(A, "c")`.

use crate::base::{Groups, Numbering, id};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, RuleId};
use crate::weight::Weight;

id! {
    /// An operation of a program.
    OperationId
}

impl From<NonterminalId> for OperationId {
    /// The nonterminals are the first operations, in their own order.
    fn from(nonterminal: NonterminalId) -> Self {
        Self(nonterminal.0)
    }
}

/// A description of some strings, which may have holes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// What the rules of a nonterminal yield.
    Nonterminal(NonterminalId),
    /// One word.
    Word(Symbol),
    /// The empty string.
    Empty,
    /// Any span, left as a hole.
    Hole,
    /// One operand followed by the other.
    Concat(OperationId, OperationId),
    /// The left operand with its first hole filled by the right one, whose holes go last.
    Fill(OperationId, OperationId),
}

/// One end of a span.
#[derive(Clone, Copy)]
enum End {
    /// Where it begins.
    Left,
    /// Where it stops.
    Right,
}

/// The operations of a grammar, with the indexes that deduction looks them up in.
#[derive(Debug)]
pub struct Program {
    /// Every operation, each after its operands.
    operations: Numbering<Operation>,
    /// For each operation, the binary ones that have it on the left, apart from those that add a word.
    pub continuations: Groups<OperationId>,
    /// For each operation, whether one that adds a word has it on the left.
    pub is_before_word: Vec<bool>,
    /// For each operation, whether one of the continuations has it on the right.
    pub is_right_operand: Vec<bool>,
    /// For each operation, the rules whose whole yield it is.
    pub completions: Groups<RuleId>,
    /// For each operation, whether anything can stand before it. If not, only its spans from the
    /// beginning of the lattice are made, so a left-linear grammar has a forest of linear size.
    pub can_be_preceded: Vec<bool>,
    /// For each operation, whether anything can stand after it, which does the same for a
    /// right-linear grammar.
    pub can_be_followed: Vec<bool>,
}

impl Program {
    /// Compiles the sources of a grammar's rules.
    pub fn new<W: Weight>(grammar: &Grammar<W>) -> Self {
        let mut compiler = Compiler::new(grammar.nonterminal_count());
        // A translator has many rules in a row with one source, which is compiled once.
        let have_one_source =
            |one: &Rule<W>, other: &Rule<W>| one.source == other.source && one.links == other.links;
        for alike in grammar.rules.chunk_by(have_one_source) {
            let first = &alike[0];
            let written_links = first.silent_links().start as usize;
            let body = compiler.add_rule(first.head, &first.source, &first.links, written_links);
            for rule in &alike[1..] {
                compiler.rules.push(CompiledRule { head: rule.head, body });
            }
        }
        compiler.finish()
    }

    /// Returns every operation, in the order of their numbers.
    #[inline]
    pub fn operations(&self) -> &[Operation] {
        self.operations.keys()
    }

    /// Tells whether an operation is one word.
    pub fn is_word(&self, operation: OperationId) -> bool {
        matches!(self.operations()[operation.index()], Operation::Word(_))
    }

    /// Returns the number of an operation, if some rule uses it.
    pub fn find(&self, operation: Operation) -> Option<OperationId> {
        self.operations.find(&operation).map(OperationId)
    }
}

/// A rule, as far as its yield goes.
struct CompiledRule {
    /// The head of the rule.
    head: NonterminalId,
    /// The operation for its whole yield.
    body: OperationId,
}

/// A program in the making.
struct Compiler {
    /// The operations so far.
    operations: Numbering<Operation>,
    /// The rules so far, in the grammar's order.
    rules: Vec<CompiledRule>,
    /// For each nonterminal, whether it is a silent link of some rule.
    is_silent: Vec<bool>,
}

impl Compiler {
    /// Starts with an operation for each nonterminal.
    fn new(nonterminal_count: usize) -> Self {
        let mut operations = Numbering::default();
        for nonterminal in (0..nonterminal_count).map(NonterminalId::at) {
            operations.number(Operation::Nonterminal(nonterminal));
        }
        Self { operations, rules: Vec::new(), is_silent: vec![false; nonterminal_count] }
    }

    /// Returns the number of an operation, which may be new.
    fn add(&mut self, operation: Operation) -> OperationId {
        OperationId(self.operations.number(operation))
    }

    /// Returns the concatenation of some parts, which are listed from right to left.
    fn join(&mut self, mut parts: Vec<OperationId>) -> OperationId {
        let Some(mut joined) = parts.pop() else { return self.add(Operation::Empty) };
        while let Some(next) = parts.pop() {
            joined = self.add(Operation::Concat(joined, next));
        }
        joined
    }

    /// Compiles a rule, and returns its yield. Its links after the first `written_links` are silent,
    /// and go last.
    fn add_rule(
        &mut self,
        head: NonterminalId,
        source: &[Node],
        links: &[NonterminalId],
        written_links: usize,
    ) -> OperationId {
        // Going backwards meets children before their parent. The yield of each subterm is a list
        // of parts from right to left, which is joined only where a call needs it whole.
        let mut yields: Vec<Vec<OperationId>> = Vec::new();
        for &node in source.iter().rev() {
            let children = yields.split_off(yields.len() - node.arity());
            let parts = match node {
                Node::Label(word, 0) if word != Symbol::EPSILON => {
                    vec![self.add(Operation::Word(word))]
                }
                Node::Label(..) => children.concat(),
                Node::Parameter(_) => vec![self.add(Operation::Hole)],
                Node::Copies(_) | Node::Deleted(_) => unreachable!("such a side is never parsed"),
                Node::Link(link, _) => {
                    let mut call = OperationId::from(links[link as usize]);
                    for argument in children.into_iter().rev() {
                        let argument = self.join(argument);
                        call = self.add(Operation::Fill(call, argument));
                    }
                    vec![call]
                }
            };
            yields.push(parts);
        }
        debug_assert_eq!(yields.len(), 1, "a term has one root");

        let mut parts = Vec::new();
        for &silent in links[written_links..].iter().rev() {
            self.is_silent[silent.index()] = true;
            parts.push(silent.into());
        }
        parts.extend(yields.into_iter().flatten());
        let body = self.join(parts);
        self.rules.push(CompiledRule { head, body });
        body
    }

    /// Builds the indexes.
    fn finish(self) -> Program {
        let count = self.operations.len();
        let mut continuations = Vec::new();
        let mut is_before_word = vec![false; count];
        let mut is_right_operand = vec![false; count];
        for (at, operation) in self.operations.keys().iter().enumerate() {
            if let Operation::Concat(left, right) = operation
                && let Operation::Word(_) = self.operations.keys()[right.index()]
            {
                is_before_word[left.index()] = true;
            } else if let Operation::Concat(left, right) | Operation::Fill(left, right) = operation
            {
                continuations.push((left.index(), OperationId::at(at)));
                is_right_operand[right.index()] = true;
            }
        }

        let rules = self.rules.iter();
        let by_head = rules.clone().map(|rule| (rule.head.index(), rule.body));
        let by_body = rules.enumerate().map(|(at, rule)| (rule.body.index(), RuleId::at(at)));
        let bodies = Groups::collect(count, by_head);
        Program {
            continuations: Groups::collect(count, continuations.iter().copied()),
            is_before_word,
            is_right_operand,
            completions: Groups::collect(count, by_body),
            can_be_preceded: self.with_neighbor(&bodies, End::Left),
            can_be_followed: self.with_neighbor(&bodies, End::Right),
            operations: self.operations,
        }
    }

    /// Tells for each operation whether anything can stand next to it at one end. `bodies` has the
    /// yields of each nonterminal's rules.
    fn with_neighbor(&self, bodies: &Groups<OperationId>, end: End) -> Vec<bool> {
        let operations = self.operations.keys();
        if self.operations.find(&Operation::Hole).is_some() {
            // A hole can put anything anywhere.
            return vec![true; operations.len()];
        }

        let mut pending = Vec::new();
        for &operation in operations {
            let Operation::Concat(left, right) = operation else { continue };
            let (neighbor, inner) = match end {
                End::Left => (left, right),
                End::Right => (right, left),
            };
            // A silent link takes no room, so it is no neighbour.
            if self.is_silent.get(neighbor.index()) != Some(&true) {
                pending.push(inner);
            }
        }

        // Whatever is part of something with a neighbour has one too.
        let mut has_neighbor = vec![false; operations.len()];
        while let Some(operation) = pending.pop() {
            if has_neighbor[operation.index()] {
                continue;
            }
            has_neighbor[operation.index()] = true;
            pending.extend(&bodies[operation.index()]);
            if let Operation::Concat(left, right) = operations[operation.index()] {
                pending.extend([left, right]);
            }
        }
        has_neighbor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The only nonterminal of the grammars here.
    const START: NonterminalId = NonterminalId(0);

    /// Compiles rules whose yields are the letters of some strings, in which `S` is the link.
    fn compile(rules: &[&str]) -> Program {
        let mut compiler = Compiler::new(1);
        for rule in rules {
            let mut term = vec![Node::Label(Symbol::EPSILON, rule.len() as u32)];
            let mut links = Vec::new();
            for letter in rule.chars() {
                if letter == 'S' {
                    term.push(Node::Link(links.len() as u32, 0));
                    links.push(START);
                } else {
                    term.push(Node::Label(Symbol::of_char(letter), 0));
                }
            }
            compiler.add_rule(START, &term, &links, links.len());
        }
        compiler.finish()
    }

    #[test]
    fn rules_share_the_operations_of_a_common_prefix() {
        let program = compile(&["abc", "abd"]);
        let is_concat = |operation: &&Operation| matches!(operation, Operation::Concat(..));
        assert_eq!(program.operations().iter().filter(is_concat).count(), 3);
    }

    #[test]
    fn a_linear_grammar_has_neighbors_on_one_side_only() {
        let right_linear = compile(&["aS", "a"]);
        assert!(right_linear.can_be_preceded[START.index()]);
        assert!(!right_linear.can_be_followed[START.index()]);

        let left_linear = compile(&["Sa", "a"]);
        assert!(!left_linear.can_be_preceded[START.index()]);
        assert!(left_linear.can_be_followed[START.index()]);
    }
}

//! From a machine to the model's layout. Tables are in order of first use, so the same script gives
//! the same bytes.

use rustc_hash::FxHashMap;

use super::layout::{self, Model, Node, NodeIndex, WeightIndex};
use crate::base::{Numbering, Result, deep};
use crate::kernel::{Kernel, KernelShape, Operand};
use crate::learn::svm::Svm;
use crate::machine::Typed;
use crate::strings::{Shape, Side, StringMachine, Transducer};
use crate::symbol::{Label, Symbol, Tokens};
use crate::trees::{self, Grammar, TreeMachine, TreeShape};
use crate::weight::{Number, Weight};

struct Store<W> {
    words: Numbering<Symbol>,
    classes: Numbering<Label>,
    weights: Numbering<W>,
    nodes: Vec<Node>,
    /// By the identity of the expression.
    stored: FxHashMap<usize, NodeIndex>,
}

pub fn describe<W: Weight>(machine: &Typed<W>, tokens: Option<Tokens>) -> Result<Model> {
    model(tokens, |store| match machine {
        Typed::String(machine) => store.string(machine),
        Typed::Tree(machine) => store.tree(machine),
        Typed::Kernel(kernel) => store.kernel(kernel),
    })
}

pub fn describe_svm(svm: &Svm, tokens: Option<Tokens>) -> Result<Model> {
    model(tokens, |store| {
        let stored = layout::Svm {
            kernel: store.kernel(&svm.kernel)?,
            normalize: svm.normalize,
            folds_case: svm.folds_case,
            columns: [svm.columns.records.clone(), svm.columns.labels.clone()],
            classes: svm.classes.clone(),
            support: svm.support.iter().map(|operand| store.operand(operand)).collect(),
            decisions: svm
                .decisions
                .iter()
                .map(|decision| (decision.bias, decision.terms.clone()))
                .collect(),
        };
        Ok(store.push(Node::Svm(stored)))
    })
}

fn model<W: Weight>(
    tokens: Option<Tokens>,
    fill: impl FnOnce(&mut Store<W>) -> Result<NodeIndex>,
) -> Result<Model> {
    let (words, classes, weights, nodes, stored) = Default::default();
    let mut store = Store { words, classes, weights, nodes, stored };
    fill(&mut store)?;
    let classes = store.classes.keys().to_vec().into_iter().filter_map(Label::class).map(|class| {
        layout::Class {
            characters: class
                .char_ranges()
                .into_iter()
                .map(|(first, last)| (first.into(), last.into()))
                .collect(),
            open: class.is_open(),
            words: class.listed_words().into_iter().map(|word| store.label(word.into())).collect(),
        }
    });
    let weight = |weight: &W| match weight.to_number() {
        _ if weight.is_zero() => layout::Weight::Zero,
        Number::Float(value) => layout::Weight::Float(value.decode().0, value.decode().1),
        Number::Exact(value) => layout::Weight::Exact(
            value.numerator().to_signed_bytes_le(),
            value.denominator().to_signed_bytes_le(),
        ),
    };
    Ok(Model {
        semiring: W::SEMIRING.kind().name().into(),
        exact: W::SEMIRING.is_exact(),
        tokens: tokens.map_or("", Tokens::name).into(),
        classes: classes.collect(),
        words: store.words.keys().iter().map(|word| word.name().into()).collect(),
        weights: store.weights.keys().iter().map(weight).collect(),
        nodes: store.nodes,
    })
}

impl<W: Weight> Store<W> {
    fn weight(&mut self, weight: &W) -> WeightIndex {
        self.weights.number(weight.clone())
    }

    fn label(&mut self, label: Label) -> layout::Label {
        let (kind, number) = match label.symbol() {
            _ if label.is_epsilon() => return layout::EPSILON,
            _ if label == Label::COPY => return layout::COPY,
            Some(symbol) => symbol.as_char().map_or_else(
                || (layout::WORD, self.words.number(symbol)),
                |c| (layout::CHARACTER, c.into()),
            ),
            None => (layout::CLASS, self.classes.number(label)),
        };
        kind + layout::LABEL_KINDS * number
    }

    fn push(&mut self, node: Node) -> NodeIndex {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    fn once(
        &mut self,
        identity: usize,
        describe: impl FnOnce(&mut Self) -> Result<Node>,
    ) -> Result<NodeIndex> {
        if let Some(&index) = self.stored.get(&identity) {
            return Ok(index);
        }
        let node = deep(|| describe(self))?;
        let index = self.push(node);
        self.stored.insert(identity, index);
        Ok(index)
    }

    fn string(&mut self, machine: &StringMachine<W>) -> Result<NodeIndex> {
        self.once(machine.identity(), |store| {
            Ok(match machine.shape() {
                Shape::Leaf(leaf) => Node::Transducer(store.transducer(leaf)),
                Shape::Sum(terms) => {
                    Node::Sum(terms.iter().map(|term| store.string(term)).collect::<Result<_>>()?)
                }
                Shape::Concat(parts) => Node::Concat(
                    parts.iter().map(|part| store.string(part)).collect::<Result<_>>()?,
                ),
                Shape::Star(body) => Node::Star(store.string(body)?),
                Shape::Scale(weight, body) => {
                    Node::Scale(store.weight(weight), store.string(body)?)
                }
                Shape::Compose(left, right) => {
                    Node::Compose(store.string(left)?, store.string(right)?)
                }
                Shape::Inverse(body) => Node::Inverse(store.string(body)?),
            })
        })
    }

    fn transducer(&mut self, machine: &Transducer<W>) -> layout::Transducer {
        layout::Transducer {
            initial: machine
                .initial()
                .iter()
                .map(|(state, weight)| (state.0, self.weight(weight)))
                .collect(),
            states: machine
                .states()
                .map(|state| {
                    (
                        self.weight(machine.final_weight(state)),
                        machine.transitions(state).len() as u32,
                    )
                })
                .collect(),
            transitions: machine
                .all_transitions()
                .iter()
                .map(|t| {
                    (self.label(t.input), self.label(t.output), self.weight(&t.weight), t.next.0)
                })
                .collect(),
        }
    }

    fn operand(&mut self, operand: &Operand<W>) -> layout::Operand {
        match operand {
            Operand::String(symbols) => layout::Operand::String(
                symbols.iter().map(|&symbol| self.label(symbol.into())).collect(),
            ),
            Operand::Automaton(automaton) => layout::Operand::Automaton(self.transducer(automaton)),
            Operand::Tree(tree) => layout::Operand::Tree(
                tree.nodes()
                    .iter()
                    .map(|&(label, arity)| (self.label(label.into()), arity))
                    .collect(),
            ),
        }
    }

    fn tree(&mut self, machine: &TreeMachine<W>) -> Result<NodeIndex> {
        self.once(machine.identity(), |store| {
            Ok(match machine.shape() {
                TreeShape::Leaf(grammar) => Node::Grammar(store.grammar(grammar)),
                TreeShape::Yields(acceptor) => Node::Yields(store.string(acceptor)?),
                TreeShape::Product(machine, side, automaton) => Node::TreeProduct(
                    store.tree(machine)?,
                    *side == Side::Output,
                    store.tree(automaton)?,
                ),
                TreeShape::Sum(terms) => {
                    Node::TreeSum(terms.iter().map(|term| store.tree(term)).collect::<Result<_>>()?)
                }
                TreeShape::Scale(weight, body) => {
                    Node::TreeScale(store.weight(weight), store.tree(body)?)
                }
                TreeShape::Inverse(body) => Node::TreeInverse(store.tree(body)?),
                TreeShape::Project(side, body) => {
                    Node::TreeProject(*side == Side::Output, store.tree(body)?)
                }
                TreeShape::Compose(first, second) => {
                    Node::TreeCompose(store.tree(first)?, store.tree(second)?)
                }
            })
        })
    }

    fn grammar(&mut self, grammar: &Grammar<W>) -> layout::Grammar {
        let mut terms = Numbering::default();
        let mut rules = Vec::new();
        for rule in &grammar.rules {
            let (links, [source, target]) = (
                rule.links.iter().map(|link| link.0).collect(),
                Side::BOTH.map(|side| terms.number(rule.term(side))),
            );
            rules.push(layout::Rule {
                head: rule.head.0,
                weight: self.weight(&rule.weight),
                links,
                source,
                target,
            });
        }
        let starts =
            grammar.starts.iter().map(|(start, weight)| (start.0, self.weight(weight))).collect();
        let mut node = |node: &trees::Node| match *node {
            trees::Node::Label(label, arity) => {
                layout::TermNode::Label(self.label(label.into()), arity)
            }
            trees::Node::Link(link, arity) => layout::TermNode::Link(link, arity),
            trees::Node::Parameter(index) => layout::TermNode::Parameter(index),
        };
        let terms = terms.keys().iter().map(|term| term.iter().map(&mut node).collect()).collect();
        layout::Grammar { names: grammar.names.clone(), starts, terms, rules }
    }

    fn kernel(&mut self, kernel: &Kernel<W>) -> Result<NodeIndex> {
        let node = deep(|| {
            Ok(match kernel.shape() {
                KernelShape::Rational(machine) => Err(self.string(machine)?),
                KernelShape::Sum(terms) => Ok(Node::KernelSum(
                    terms
                        .iter()
                        .map(|(c, term)| Ok((self.weight(c), self.kernel(term)?)))
                        .collect::<Result<_>>()?,
                )),
                KernelShape::Hadamard(factors) => Ok(Node::Hadamard(
                    factors
                        .iter()
                        .map(|(factor, n)| Ok((self.kernel(factor)?, *n)))
                        .collect::<Result<_>>()?,
                )),
                KernelShape::BothWays(kernel, rewrite) => {
                    Ok(Node::BothWays(self.kernel(kernel)?, self.string(rewrite)?))
                }
                KernelShape::SubsetTree(decay) => Ok(Node::SubsetTree(self.weight(decay))),
            })
        })?;
        Ok(node.map_or_else(|stored| stored, |node| self.push(node)))
    }
}

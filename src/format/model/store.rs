//! From a machine to the model's layout. Tables are in order of first use, so the same script gives
//! the same bytes.

use rustc_hash::FxHashMap;

use super::layout::{self, Model, Node, NodeIndex, TermNode, WeightIndex};
use crate::base::{Numbering, Result, deep};
use crate::kernel::{Function, Kernel, KernelShape, Operand, TreeKernel};
use crate::learn::svm::{Sigmoid, Svm};
use crate::machine::Typed;
use crate::strings::backoff::Backoff;
use crate::strings::{Shape, Side, StringMachine, Transducer};
use crate::symbol::{Class, Label, Symbol, Tokens};
use crate::trees::{self, Grammar, TreeMachine, TreeShape};
use crate::weight::{Number, Weight};

/// The tables of a model that is being written.
struct Store<W> {
    words: Numbering<Symbol>,
    classes: Numbering<Label>,
    weights: Numbering<W>,
    nodes: Vec<Node>,
    /// The node of each expression so far, by its identity.
    stored: FxHashMap<usize, NodeIndex>,
}

/// Lays out a machine.
pub fn describe<W: Weight>(machine: &Typed<W>, tokens: Option<Tokens>) -> Result<Model> {
    let mut store = Store::new();
    match machine {
        Typed::String(machine) => store.string(machine)?,
        Typed::Tree(machine) => store.tree(machine)?,
        Typed::Kernel(kernel) => store.kernel(kernel)?,
    };
    Ok(store.finish(tokens))
}

/// Lays out a support vector machine.
pub fn describe_svm(svm: &Svm, tokens: Option<Tokens>) -> Result<Model> {
    let mut store = Store::new();
    let mut decisions = Vec::new();
    for decision in &svm.decisions {
        decisions.push(layout::Decision { bias: decision.bias, terms: decision.terms.clone() });
    }
    let stored = layout::Svm {
        kernel: store.kernel(&svm.kernel)?,
        normalize: svm.normalize,
        folds_case: svm.folds_case,
        record_column: svm.columns.records.clone(),
        label_column: svm.columns.labels.clone(),
        classes: svm.classes.clone(),
        support: svm.support.iter().map(|operand| store.operand(operand)).collect(),
        decisions,
    };
    store.push(svm_node(svm, stored));
    Ok(store.finish(tokens))
}

/// Returns the kind of node that a support vector machine needs.
fn svm_node(svm: &Svm, stored: layout::Svm) -> Node {
    if svm.sigmoids.is_empty() {
        return Node::Svm(stored);
    }
    let sigmoid = |own: &Sigmoid| layout::Sigmoid { slope: own.slope, offset: own.offset };
    Node::CalibratedSvm(stored, svm.sigmoids.iter().map(sigmoid).collect())
}

fn stored_features(features: &trees::Features) -> layout::Features {
    layout::Features {
        lambdas: features.names.iter().cloned().zip(features.lambdas.iter().copied()).collect(),
        counts: features.values.iter().map(|values| values.len() as u32).collect(),
        values: features.values.items().iter().map(|own| (own.feature, own.value)).collect(),
    }
}

fn stored_weight<W: Weight>(weight: &W) -> layout::Weight {
    match weight.to_number() {
        _ if weight.is_zero() => layout::Weight::Zero,
        Number::Float(value) => {
            let (mantissa, exponent) = value.decode();
            layout::Weight::Float { mantissa, exponent }
        }
        Number::Exact(value) => layout::Weight::Exact {
            numerator: value.numerator().to_signed_bytes_le(),
            denominator: value.denominator().to_signed_bytes_le(),
        },
    }
}

impl<W: Weight> Store<W> {
    fn new() -> Self {
        Self {
            words: Numbering::default(),
            classes: Numbering::default(),
            weights: Numbering::default(),
            nodes: Vec::new(),
            stored: FxHashMap::default(),
        }
    }

    fn finish(mut self, tokens: Option<Tokens>) -> Model {
        // The classes come first, since they may name more words.
        let labels = std::mem::take(&mut self.classes);
        let classes = labels
            .keys()
            .iter()
            .filter_map(|label| label.class())
            .map(|class| self.class(class))
            .collect();
        Model {
            semiring: W::SEMIRING.kind().name().into(),
            exact: W::SEMIRING.is_exact(),
            tokens: tokens.map_or("", Tokens::name).into(),
            classes,
            words: self.words.keys().iter().map(|word| word.name().into()).collect(),
            weights: self.weights.keys().iter().map(stored_weight).collect(),
            nodes: self.nodes,
        }
    }

    fn class(&mut self, class: &Class) -> layout::Class {
        let characters = class
            .char_ranges()
            .into_iter()
            .map(|(first, last)| (first.into(), last.into()))
            .collect();
        let words = class.listed_words().into_iter().map(|word| self.label(word.into())).collect();
        layout::Class { characters, open: class.is_open(), words }
    }

    fn weight(&mut self, weight: &W) -> WeightIndex {
        self.weights.number(weight.clone())
    }

    fn label(&mut self, label: Label) -> layout::Label {
        let numbered = |kind, number| kind + layout::LABEL_KINDS * number;
        match label.symbol() {
            None if label.is_epsilon() => layout::EPSILON,
            None if label == Label::COPY => layout::COPY,
            None => numbered(layout::CLASS, self.classes.number(label)),
            Some(symbol) => match symbol.as_char() {
                Some(character) => numbered(layout::CHARACTER, character.into()),
                None => numbered(layout::WORD, self.words.number(symbol)),
            },
        }
    }

    fn push(&mut self, node: Node) -> NodeIndex {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// Stores an expression, unless an earlier part of the machine shares it.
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
        self.once(machine.identity(), |store| store.string_node(machine.shape()))
    }

    fn strings(&mut self, machines: &[StringMachine<W>]) -> Result<Vec<NodeIndex>> {
        machines.iter().map(|machine| self.string(machine)).collect()
    }

    fn string_node(&mut self, shape: &Shape<W, StringMachine<W>>) -> Result<Node> {
        Ok(match shape {
            Shape::Leaf(leaf) => Node::Transducer(self.transducer(leaf)),
            Shape::Flagged(flagged) => Node::Flagged(self.transducer(flagged.machine())),
            Shape::Model(model) => self.backoff(model),
            Shape::Sum(terms) => Node::Sum(self.strings(terms)?),
            Shape::Concat(parts) => Node::Concat(self.strings(parts)?),
            Shape::Star(body) => Node::Star(self.string(body)?),
            Shape::Scale(weight, body) => Node::Scale(self.weight(weight), self.string(body)?),
            Shape::Compose(left, right) => Node::Compose(self.string(left)?, self.string(right)?),
            Shape::Inverse(body) => Node::Inverse(self.string(body)?),
        })
    }

    fn backoff(&mut self, model: &Backoff<W>) -> Node {
        let one = W::one();
        let mut grams = Vec::with_capacity(model.trie.len());
        for gram in model.trie.ids() {
            grams.push(layout::Gram {
                history: model.trie[gram].history.0,
                word: self.label(model.trie[gram].word.into()),
                weight: self.weight(&model.weights[gram.index()]),
                back_weight: self.weight(model.back_weights.get(gram.index()).unwrap_or(&one)),
            });
        }
        Node::Backoff { order: model.order as u32, grams }
    }

    fn transducer(&mut self, machine: &Transducer<W>) -> layout::Transducer {
        let initial = machine
            .initial()
            .iter()
            .map(|(state, weight)| (state.0, self.weight(weight)))
            .collect();
        let mut states = Vec::with_capacity(machine.state_count());
        for state in machine.states() {
            states.push(layout::State {
                final_weight: self.weight(machine.final_weight(state)),
                transition_count: machine.transitions(state).len() as u32,
            });
        }
        let mut transitions = Vec::with_capacity(machine.all_transitions().len());
        for transition in machine.all_transitions() {
            transitions.push(layout::Transition {
                input: self.label(transition.input),
                output: self.label(transition.output),
                weight: self.weight(&transition.weight),
                next: transition.next.0,
            });
        }
        layout::Transducer { initial, states, transitions }
    }

    fn operand(&mut self, operand: &Operand<W>) -> layout::Operand {
        match operand {
            Operand::String(symbols) => layout::Operand::String(
                symbols.iter().map(|&symbol| self.label(symbol.into())).collect(),
            ),
            Operand::Automaton(automaton) => layout::Operand::Automaton(self.transducer(automaton)),
            Operand::Tree(tree) => {
                let nodes =
                    tree.nodes().iter().map(|&(label, arity)| (self.label(label.into()), arity));
                layout::Operand::Tree(nodes.collect())
            }
        }
    }

    fn tree(&mut self, machine: &TreeMachine<W>) -> Result<NodeIndex> {
        self.once(machine.identity(), |store| store.tree_node(machine.shape()))
    }

    fn tree_node(&mut self, shape: &TreeShape<W>) -> Result<Node> {
        Ok(match shape {
            TreeShape::Leaf(grammar) => match &grammar.features {
                Some(features) => Node::LogLinear(self.grammar(grammar), stored_features(features)),
                None => Node::Grammar(self.grammar(grammar)),
            },
            TreeShape::RaisedYields(acceptor, lambda) => {
                Node::RaisedYields { acceptor: self.string(acceptor)?, exponent: *lambda }
            }
            TreeShape::Yields(acceptor) => Node::Yields(self.string(acceptor)?),
            TreeShape::Product(machine, side, automaton) => Node::TreeProduct {
                machine: self.tree(machine)?,
                on_output: *side == Side::Output,
                automaton: self.tree(automaton)?,
            },
            TreeShape::Sum(terms) => {
                Node::TreeSum(terms.iter().map(|term| self.tree(term)).collect::<Result<_>>()?)
            }
            TreeShape::Scale(weight, body) => {
                Node::TreeScale(self.weight(weight), self.tree(body)?)
            }
            TreeShape::Inverse(body) => Node::TreeInverse(self.tree(body)?),
            TreeShape::Project(side, body) => {
                Node::TreeProject { on_output: *side == Side::Output, machine: self.tree(body)? }
            }
            TreeShape::Compose(first, second) => {
                Node::TreeCompose(self.tree(first)?, self.tree(second)?)
            }
        })
    }

    fn grammar(&mut self, grammar: &Grammar<W>) -> layout::Grammar {
        let mut terms = Numbering::default();
        let mut rules = Vec::new();
        for rule in &grammar.rules {
            rules.push(layout::Rule {
                head: rule.head.0,
                weight: self.weight(&rule.weight),
                links: rule.links.iter().map(|link| link.0).collect(),
                source: terms.number(rule.term(Side::Input)),
                target: terms.number(rule.term(Side::Output)),
            });
        }
        let starts =
            grammar.starts.iter().map(|(start, weight)| (start.0, self.weight(weight))).collect();
        let terms = terms.keys().iter().map(|term| self.term(term)).collect();
        layout::Grammar {
            names: grammar.names.texts(),
            starts,
            terms,
            rules,
            written: grammar.written,
        }
    }

    fn term(&mut self, nodes: &[trees::Node]) -> Vec<TermNode> {
        let stored = nodes.iter().map(|node| match *node {
            trees::Node::Label(label, arity) if label == *trees::MORE_CHILDREN => {
                TermNode::MoreChildren(arity)
            }
            trees::Node::Copies(count) => TermNode::Copies(count),
            trees::Node::Deleted(root) => TermNode::Deleted(root.map(|own| self.label(own.into()))),
            trees::Node::Label(label, arity) => TermNode::Label(self.label(label.into()), arity),
            trees::Node::Link(link, arity) => TermNode::Link(link, arity),
            trees::Node::Parameter(index) => TermNode::Parameter(index),
        });
        stored.collect()
    }

    fn kernel(&mut self, kernel: &Kernel<W>) -> Result<NodeIndex> {
        let node = match kernel.shape() {
            KernelShape::Rational(machine) => return self.string(machine),
            KernelShape::Sum(terms) => {
                let mut stored = Vec::new();
                for (coefficient, term) in terms {
                    stored.push((self.weight(coefficient), deep(|| self.kernel(term))?));
                }
                Node::KernelSum(stored)
            }
            KernelShape::Hadamard(factors) => {
                let mut stored = Vec::new();
                for (factor, power) in factors {
                    stored.push((deep(|| self.kernel(factor))?, *power));
                }
                Node::Hadamard(stored)
            }
            KernelShape::BothWays(kernel, rewrite) => Node::BothWays {
                kernel: deep(|| self.kernel(kernel))?,
                rewrite: self.string(rewrite)?,
            },
            KernelShape::Mapped(kernel, function) => {
                let kernel = deep(|| self.kernel(kernel))?;
                match function {
                    Function::Normalized => Node::Normalized(kernel),
                    Function::Exponential => Node::Exponential(kernel),
                    Function::Gaussian(width) => {
                        Node::Gaussian { kernel, width: self.weight(width) }
                    }
                }
            }
            KernelShape::Trees(TreeKernel::SubsetTree(decay)) => {
                Node::SubsetTree(self.weight(decay))
            }
            KernelShape::Trees(TreeKernel::Subtree(decay)) => Node::Subtree(self.weight(decay)),
            KernelShape::Trees(TreeKernel::PartialTree { gap, node }) => {
                Node::PartialTree { gap: self.weight(gap), node: self.weight(node) }
            }
            KernelShape::Moments(moments) => Node::Moments {
                alphabet: self.class(&moments.alphabet),
                length: moments.length as u64,
                order: moments.order as u64,
            },
        };
        Ok(self.push(node))
    }
}

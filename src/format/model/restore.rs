//! From the model's layout to a machine, trusting nothing in it.

use num_bigint::BigInt;
use num_traits::Signed;

use super::layout::{self, Model, Node, NodeIndex, TermNode, WeightIndex};
use crate::base::{self, Error, Groups};
use crate::kernel::{Function, Kernel, KernelShape, Moments, Operand, TreeKernel};
use crate::learn::svm::{Columns, Decision, Sigmoid, Svm};
use crate::machine::Typed;
use crate::strings::backoff::{BATCH, Backoff, Gram, GramId, MOST_WORDS, Trie};
use crate::strings::{Flagged, Side, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::trees::{self, Grammar, NonterminalId, Rule, Term, Tree, TreeMachine, TreeShape};
use crate::weight::{Number, Rational, Real, Weight, Wide};

type Result<T> = std::result::Result<T, Error>;

/// What is done to each stored weight but zero, to bring it into the wanted semiring.
type Conversion<'a> = &'a dyn Fn(Number) -> base::Result<Number>;

/// Makes the error for a part that we cannot have written.
fn invalid(what: &str) -> Error {
    Error::format(format!("it has an invalid {what}"))
}

/// Looks up an index that may be out of range.
fn pick<'a, T>(table: &'a [T], index: u32, what: &str) -> Result<&'a T> {
    table.get(index as usize).ok_or_else(|| invalid(what))
}

/// Restores each of some stored things.
fn each<S, T>(stored: &[S], restore: impl FnMut(&S) -> Result<T>) -> Result<Vec<T>> {
    stored.iter().map(restore).collect()
}

/// Restores the machine of a model.
pub fn machine<W: Weight>(model: &Model, convert: Conversion) -> Result<Typed<W>> {
    Tables::new(model, convert)?.nodes.pop().ok_or_else(|| invalid("list of machines"))
}

/// Restores the support vector machine of a model, if it has one.
pub fn svm(model: &Model) -> Result<Option<Svm>> {
    let (stored, sigmoids) = match model.nodes.last() {
        Some(Node::Svm(stored)) => (stored, &[][..]),
        Some(Node::CalibratedSvm(stored, sigmoids)) if has_sound_sigmoids(stored, sigmoids) => {
            (stored, &sigmoids[..])
        }
        Some(Node::CalibratedSvm(..)) => return Err(invalid("sigmoid")),
        _ => return Ok(None),
    };
    let tables = Tables::<Real>::new(model, &Ok)?;
    if model.semiring() != Some(Real::SEMIRING) || !has_sound_decisions(stored) {
        return Err(invalid("support vector machine"));
    }
    let mut decisions = Vec::new();
    for decision in &stored.decisions {
        decisions.push(Decision { bias: decision.bias, terms: decision.terms.clone() });
    }
    Ok(Some(Svm {
        kernel: tables.kernel(stored.kernel)?,
        normalize: stored.normalize,
        folds_case: stored.folds_case,
        columns: Columns {
            records: stored.record_column.clone(),
            labels: stored.label_column.clone(),
        },
        classes: stored.classes.clone(),
        support: each(&stored.support, |operand| tables.operand(operand))?,
        decisions,
        sigmoids: sigmoids
            .iter()
            .map(|own| Sigmoid { slope: own.slope, offset: own.offset })
            .collect(),
    }))
}

/// Tells whether an SVM is a classifier with a finite sigmoid for each decision.
fn has_sound_sigmoids(svm: &layout::Svm, sigmoids: &[layout::Sigmoid]) -> bool {
    !svm.classes.is_empty()
        && sigmoids.len() == svm.decisions.len()
        && sigmoids.iter().all(|sigmoid| sigmoid.slope.is_finite() && sigmoid.offset.is_finite())
}

/// Tells whether an SVM has as many decisions as its classes need, all finite and over its own
/// support vectors.
fn has_sound_decisions(svm: &layout::Svm) -> bool {
    let needed = match svm.classes.len() {
        0 => 1,
        1 => return false,
        classes => classes * (classes - 1) / 2,
    };
    let is_term = |&(vector, coefficient): &(u32, f64)| {
        (vector as usize) < svm.support.len() && coefficient.is_finite()
    };
    let is_sound = |decision: &layout::Decision| {
        decision.bias.is_finite() && decision.terms.iter().all(is_term)
    };
    svm.decisions.len() == needed && svm.decisions.iter().all(is_sound)
}

fn weight<W: Weight>(stored: &layout::Weight, convert: Conversion) -> Result<W> {
    let number = match stored {
        layout::Weight::Zero => return Ok(W::zero()),
        layout::Weight::Float { mantissa, exponent } => {
            Number::Float(Wide::shifted(*mantissa as f64, *exponent))
        }
        layout::Weight::Exact { numerator, denominator } => {
            let denominator = BigInt::from_signed_bytes_le(denominator);
            if !denominator.is_positive() {
                return Err(invalid("weight"));
            }
            Number::Exact(Rational::new(BigInt::from_signed_bytes_le(numerator), denominator))
        }
    };
    Ok(W::from_number(&convert(number)?)?)
}

fn features(stored: &layout::Features) -> Result<trees::Features> {
    let is_sound = |&(feature, value): &(u32, f64)| {
        (feature as usize) < stored.lambdas.len() && value.is_finite()
    };
    if !stored.values.iter().all(is_sound) || stored.lambdas.iter().any(|own| !own.1.is_finite()) {
        return Err(invalid("feature"));
    }
    let mut values = Groups::with_room(stored.counts.len(), stored.values.len());
    let mut rest = &stored.values[..];
    for &count in &stored.counts {
        let own = rest.split_off(..count as usize).ok_or_else(|| invalid("count of features"))?;
        values.push(own.iter().map(|&(feature, value)| trees::FeatureValue { feature, value }));
    }
    let (names, lambdas) = stored.lambdas.iter().cloned().unzip();
    Ok(trees::Features { names, lambdas, values: values.into() })
}

/// Tells whether some nodes in pre-order make exactly one tree.
fn is_one_tree(nodes: &[(layout::Label, u32)]) -> bool {
    let mut missing: u64 = 1;
    for &(_, arity) in nodes {
        if missing == 0 {
            return false;
        }
        missing = missing - 1 + u64::from(arity);
    }
    missing == 0
}

/// The symbols of a model, which are the same in any semiring.
struct Symbols {
    words: Vec<Symbol>,
    classes: Vec<Label>,
}

impl Symbols {
    fn new(model: &Model) -> Result<Self> {
        let words: Vec<Symbol> = model.words.iter().map(|name| Symbol::named(name)).collect();
        if !words.iter().all(|word| word.is_word()) {
            return Err(invalid("word"));
        }
        let mut symbols = Self { words, classes: Vec::new() };
        symbols.classes =
            each(&model.classes, |class| symbols.class(class).ok_or_else(|| invalid("class")))?;
        Ok(symbols)
    }

    fn class(&self, stored: &layout::Class) -> Option<Label> {
        Label::of_class(self.members(stored)?)
    }

    fn members(&self, stored: &layout::Class) -> Option<Class> {
        let mut ranges = Vec::new();
        for &(first, last) in &stored.characters {
            ranges.push((char::from_u32(first)?, char::from_u32(last)?));
        }
        let listed = Class::of_symbols(each(&stored.words, |&word| self.symbol(word)).ok()?);
        let words = if stored.open { Class::all_words().difference(&listed) } else { listed };
        Some(Class::of_chars(ranges).union(&words))
    }

    #[inline]
    fn label(&self, label: layout::Label) -> Result<Label> {
        let Some(rest) = label.checked_sub(layout::CHARACTER) else {
            return Ok(if label == layout::COPY { Label::COPY } else { Label::EPSILON });
        };
        let number = rest / layout::LABEL_KINDS;
        Ok(match layout::CHARACTER + rest % layout::LABEL_KINDS {
            layout::CHARACTER => {
                Symbol::of_char(char::from_u32(number).ok_or_else(|| invalid("character"))?).into()
            }
            layout::WORD => (*pick(&self.words, number, "word")?).into(),
            _ => *pick(&self.classes, number, "class")?,
        })
    }

    fn symbol(&self, label: layout::Label) -> Result<Symbol> {
        self.label(label)?.symbol().ok_or_else(|| invalid("label"))
    }

    /// Restores the label of a tree's node, which may be ε.
    fn node_label(&self, label: layout::Label) -> Result<Symbol> {
        if label == layout::EPSILON { Ok(Symbol::EPSILON) } else { self.symbol(label) }
    }

    fn trie(&self, order: usize, grams: &[layout::Gram]) -> Result<Trie> {
        let mut trie = Trie::with_capacity(grams.len());
        let mut batch = Vec::new();
        let mut found = Vec::new();
        for stored in grams.chunks(BATCH) {
            for gram in stored {
                batch.push(Gram { history: GramId(gram.history), word: self.symbol(gram.word)? });
            }
            let first = trie.len();
            trie.insert_all(&batch, &mut found);
            let has_history = |(gram, id): (Gram, &GramId)| gram.history < *id;
            if trie.len() != first + batch.len() || !batch.drain(..).zip(&found).all(has_history) {
                return Err(invalid("n-gram"));
            }
        }
        if order > MOST_WORDS
            || trie.lengths().into_iter().any(|length| usize::from(length) > order)
        {
            return Err(invalid("order of n-grams"));
        }
        trie.settle();
        Ok(trie)
    }

    fn term(&self, nodes: &[TermNode]) -> Result<Term> {
        let restored = nodes.iter().map(|node| match *node {
            TermNode::Label(label, arity) => Ok(trees::Node::Label(self.node_label(label)?, arity)),
            TermNode::Link(link, arity) => Ok(trees::Node::Link(link, arity)),
            TermNode::Parameter(index) => Ok(trees::Node::Parameter(index)),
            TermNode::Copies(count) => Ok(trees::Node::Copies(count)),
            TermNode::Deleted(root) => {
                Ok(trees::Node::Deleted(root.map(|label| self.node_label(label)).transpose()?))
            }
            TermNode::MoreChildren(arity) => Ok(trees::Node::Label(*trees::MORE_CHILDREN, arity)),
        });
        restored.collect()
    }
}

/// The tables of a model, and the machine of each of its nodes so far.
struct Tables<W> {
    symbols: Symbols,
    weights: Vec<W>,
    nodes: Vec<Typed<W>>,
}

impl<W: Weight> Tables<W> {
    fn new(model: &Model, convert: Conversion) -> Result<Self> {
        let symbols = Symbols::new(model)?;
        let weights = each(&model.weights, |stored| weight(stored, convert))?;
        let mut tables = Self { symbols, weights, nodes: Vec::new() };
        for node in &model.nodes {
            let machine = tables.node(node)?;
            tables.nodes.push(machine);
        }
        Ok(tables)
    }

    fn weight(&self, index: WeightIndex) -> Result<W> {
        pick(&self.weights, index, "weight").cloned()
    }

    fn string(&self, index: NodeIndex) -> Result<StringMachine<W>> {
        Ok(pick(&self.nodes, index, "operand")?.string("an operation on string machines")?)
    }

    fn tree(&self, index: NodeIndex) -> Result<TreeMachine<W>> {
        match pick(&self.nodes, index, "operand")? {
            Typed::Tree(machine) => Ok(machine.clone()),
            Typed::String(_) | Typed::Kernel(_) => Err(invalid("operand")),
        }
    }

    fn kernel(&self, index: NodeIndex) -> Result<Kernel<W>> {
        Ok(pick(&self.nodes, index, "operand")?.kernel("an operation on kernels")?)
    }

    fn node(&self, node: &Node) -> Result<Typed<W>> {
        let strings = |indices: &[NodeIndex]| each(indices, |&index| self.string(index));
        let side = |on_output| if on_output { Side::Output } else { Side::Input };
        let tree = |shape: TreeShape<W>| Typed::Tree(shape.into());
        let kernel = |shape| Kernel::new(shape).map(Typed::Kernel);
        let on_trees = |trees| kernel(KernelShape::Trees(trees));
        Ok(match *node {
            Node::Transducer(ref stored) => self.transducer(stored)?.into(),
            Node::Flagged(ref stored) => {
                StringMachine::from(Flagged::new(self.transducer(stored)?)).into()
            }
            Node::Backoff { order, ref grams } => {
                StringMachine::from(self.backoff(order as usize, grams)?).into()
            }
            Node::Sum(ref terms) => StringMachine::sum(strings(terms)?).into(),
            Node::Concat(ref parts) => StringMachine::concat(strings(parts)?).into(),
            Node::Star(body) => self.string(body)?.star().into(),
            Node::Scale(weight, body) => self.string(body)?.scale(self.weight(weight)?).into(),
            Node::Compose(left, right) => {
                let left = self.string(left)?;
                let right = self.string(right)?;
                let model = super::repeated::recover(&left, &right);
                model.map_or_else(|| left.compose(&right), StringMachine::from).into()
            }
            Node::Inverse(body) => self.string(body)?.inverse().into(),

            Node::Grammar(ref stored) => Typed::Tree(self.grammar(stored)?.into()),
            Node::LogLinear(ref stored, ref values) => {
                Typed::Tree(self.grammar(stored)?.with_features(Some(features(values)?)).into())
            }
            Node::RaisedYields { acceptor, exponent }
                if exponent.is_finite() && exponent >= 0.0 =>
            {
                let acceptor = self.string(acceptor)?.require_acceptor("a language model")?.clone();
                tree(TreeShape::RaisedYields(acceptor, exponent))
            }
            Node::RaisedYields { .. } => return Err(invalid("exponent")),
            Node::Yields(acceptor) => TreeMachine::yields(&self.string(acceptor)?)?.into(),
            Node::TreeProduct { machine, on_output, automaton } => {
                self.tree(machine)?.product(side(on_output), &self.tree(automaton)?)?.into()
            }
            Node::TreeSum(ref terms) => tree(TreeShape::Sum(each(terms, |&term| self.tree(term))?)),
            Node::TreeScale(weight, body) => {
                tree(TreeShape::Scale(self.weight(weight)?, self.tree(body)?))
            }
            Node::TreeInverse(body) => tree(TreeShape::Inverse(self.tree(body)?)),
            Node::TreeProject { on_output, machine } => {
                self.tree(machine)?.project(side(on_output)).into()
            }
            Node::TreeCompose(first, second) => {
                self.tree(first)?.compose(&self.tree(second)?)?.into()
            }

            Node::KernelSum(ref terms) => {
                let terms = each(terms, |&(coefficient, term)| {
                    Ok((self.weight(coefficient)?, self.kernel(term)?))
                })?;
                kernel(KernelShape::Sum(terms))?
            }
            Node::Hadamard(ref factors) => {
                let factors = each(factors, |&(factor, power)| Ok((self.kernel(factor)?, power)))?;
                kernel(KernelShape::Hadamard(factors))?
            }
            Node::BothWays { kernel: body, rewrite } => {
                kernel(KernelShape::BothWays(self.kernel(body)?, self.string(rewrite)?))?
            }
            Node::Normalized(body) => {
                kernel(KernelShape::Mapped(self.kernel(body)?, Function::Normalized))?
            }
            Node::Exponential(body) => {
                kernel(KernelShape::Mapped(self.kernel(body)?, Function::Exponential))?
            }
            Node::Gaussian { kernel: body, width } => kernel(KernelShape::Mapped(
                self.kernel(body)?,
                Function::Gaussian(self.weight(width)?),
            ))?,
            Node::SubsetTree(decay) => on_trees(TreeKernel::SubsetTree(self.weight(decay)?))?,
            Node::Subtree(decay) => on_trees(TreeKernel::Subtree(self.weight(decay)?))?,
            Node::PartialTree { gap, node } => on_trees(TreeKernel::PartialTree {
                gap: self.weight(gap)?,
                node: self.weight(node)?,
            })?,
            Node::Moments { ref alphabet, length, order } => {
                let alphabet = match self.symbols.members(alphabet) {
                    Some(alphabet) if length > 0 && order > 0 => alphabet,
                    _ => return Err(invalid("moment kernel")),
                };
                kernel(KernelShape::Moments(Moments {
                    alphabet,
                    length: length as usize,
                    order: order as usize,
                }))?
            }
            Node::Svm(ref stored) | Node::CalibratedSvm(ref stored, _) => {
                pick(&self.nodes, stored.kernel, "kernel")?.clone()
            }
        })
    }

    fn backoff(&self, order: usize, grams: &[layout::Gram]) -> Result<Backoff<W>> {
        let trie = self.symbols.trie(order, grams)?.into();
        let mut model =
            Backoff { trie, order, weights: vec![W::one()], back_weights: vec![W::one()] };
        for gram in grams {
            model.weights.push(self.weight(gram.weight)?);
            model.back_weights.push(self.weight(gram.back_weight)?);
        }
        Ok(model)
    }

    fn operand(&self, stored: &layout::Operand) -> Result<Operand<W>> {
        match stored {
            layout::Operand::String(labels) => {
                Ok(Operand::String(each(labels, |&label| self.symbols.symbol(label))?.into()))
            }
            layout::Operand::Automaton(stored) => {
                let lattice = self.transducer(stored)?;
                if lattice.is_acceptor() {
                    Ok(Operand::Automaton(lattice.into()))
                } else {
                    Err(invalid("lattice"))
                }
            }
            layout::Operand::Tree(nodes) if is_one_tree(nodes) => {
                let nodes =
                    each(nodes, |&(label, arity)| Ok((self.symbols.node_label(label)?, arity)))?;
                Ok(Operand::Tree(Tree(nodes)))
            }
            layout::Operand::Tree(_) => Err(invalid("tree")),
        }
    }

    fn transducer(&self, stored: &layout::Transducer) -> Result<Transducer<W>> {
        let state = |number: u32| pick(&stored.states, number, "state").map(|_| StateId(number));
        let mut transitions = Groups::with_capacity(stored.transitions.len());
        let mut leaving = Vec::new();
        let mut rest = &stored.transitions[..];
        for source in &stored.states {
            let own = rest.split_off(..source.transition_count as usize);
            for transition in own.ok_or_else(|| invalid("count of transitions"))? {
                if transition.input == layout::COPY {
                    return Err(invalid("label"));
                }
                let input = self.symbols.label(transition.input)?;
                let output = self.symbols.label(transition.output)?;
                let weight = self.weight(transition.weight)?;
                let next = state(transition.next)?;
                if !weight.is_zero() {
                    leaving.push(Transition::new(input, output, weight, next));
                }
            }
            transitions.push(leaving.drain(..));
        }
        if !rest.is_empty() {
            return Err(invalid("count of transitions"));
        }
        let initial =
            each(&stored.initial, |&(number, weight)| Ok((state(number)?, self.weight(weight)?)))?;
        let finals = each(&stored.states, |state| self.weight(state.final_weight))?;
        Ok(Transducer::new(initial, finals, transitions).trim())
    }

    fn grammar(&self, stored: &layout::Grammar) -> Result<Grammar<W>> {
        let terms = each(&stored.terms, |term| self.symbols.term(term))?;
        let mut rules = Vec::with_capacity(stored.rules.len());
        for rule in &stored.rules {
            let source = pick(&terms, rule.source, "term")?.clone();
            let target = pick(&terms, rule.target, "term")?.clone();
            let links = rule.links.iter().copied().map(NonterminalId).collect();
            rules.push(Rule::new(
                NonterminalId(rule.head),
                self.weight(rule.weight)?,
                links,
                source,
                target,
            ));
        }
        let starts = each(&stored.starts, |&(start, weight)| {
            Ok((NonterminalId(start), self.weight(weight)?))
        })?;
        let grammar = Grammar::new(stored.names.clone(), starts, rules).written_as(stored.written);
        if grammar.is_well_formed() { Ok(grammar) } else { Err(invalid("tree rule")) }
    }
}

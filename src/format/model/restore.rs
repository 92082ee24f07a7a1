//! From the model's layout to a machine, trusting nothing in it.

use num_bigint::BigInt;
use num_traits::Signed;

use super::layout::{self, Model, Node, NodeIndex, TermNode};
use crate::base::{Error, Groups, Result};
use crate::kernel::{Kernel, KernelShape, Operand};
use crate::learn::svm::{Columns, Decision, Svm};
use crate::machine::Typed;
use crate::strings::{Side, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::trees::{self, Grammar, NonterminalId, Rule, Term, Tree, TreeMachine, TreeShape};
use crate::weight::{Number, Rational, Real, Weight, Wide};

fn invalid(what: &str) -> Error {
    Error::format(format!("it has an invalid {what}"))
}

fn pick<'a, T>(table: &'a [T], index: u32, what: &str) -> Result<&'a T, Error> {
    table.get(index as usize).ok_or_else(|| invalid(what))
}

struct Tables<W> {
    words: Vec<Symbol>,
    classes: Vec<Label>,
    weights: Vec<W>,
    nodes: Vec<Typed<W>>,
}

pub fn machine<W: Weight>(
    model: &Model,
    convert: &dyn Fn(Number) -> Result<Number>,
) -> Result<Typed<W>, Error> {
    tables(model, convert)?.nodes.pop().ok_or_else(|| invalid("list of machines"))
}

pub fn svm(model: &Model) -> Result<Option<Svm>, Error> {
    let Some(Node::Svm(stored)) = model.nodes.last() else { return Ok(None) };
    let (tables, classes) = (tables::<Real>(model, &Ok)?, stored.classes.len());
    let is_sound = |(bias, terms): &(f64, Vec<(u32, f64)>)| {
        bias.is_finite()
            && terms.iter().all(|&(at, a)| (at as usize) < stored.support.len() && a.is_finite())
    };
    let pairs = if classes == 0 { 1 } else { classes * (classes - 1) / 2 };
    if model.semiring() != Some(Real::SEMIRING)
        || classes == 1
        || stored.decisions.len() != pairs
        || !stored.decisions.iter().all(is_sound)
    {
        return Err(invalid("support vector machine"));
    }
    Ok(Some(Svm {
        kernel: tables.kernel(stored.kernel)?,
        normalize: stored.normalize,
        folds_case: stored.folds_case,
        columns: Columns { records: stored.columns[0].clone(), labels: stored.columns[1].clone() },
        classes: stored.classes.clone(),
        support: stored
            .support
            .iter()
            .map(|operand| tables.operand(operand))
            .collect::<Result<_, _>>()?,
        decisions: stored
            .decisions
            .iter()
            .map(|(bias, terms)| Decision { bias: *bias, terms: terms.clone() })
            .collect(),
    }))
}

fn tables<W: Weight>(
    model: &Model,
    convert: &dyn Fn(Number) -> Result<Number>,
) -> Result<Tables<W>, Error> {
    let weight = |stored: &layout::Weight| {
        let number = match stored {
            layout::Weight::Zero => return Ok(W::zero()),
            layout::Weight::Float(mantissa, twos) => {
                Number::Float(Wide::shifted(*mantissa as f64, *twos))
            }
            layout::Weight::Exact(numerator, denominator) => {
                let denominator = Some(BigInt::from_signed_bytes_le(denominator))
                    .filter(BigInt::is_positive)
                    .ok_or_else(|| invalid("weight"))?;
                Number::Exact(Rational::new(BigInt::from_signed_bytes_le(numerator), denominator))
            }
        };
        Ok(W::from_number(&convert(number)?)?)
    };
    let word = |name: &String| {
        Some(Symbol::named(name)).filter(|word| word.is_word()).ok_or_else(|| invalid("word"))
    };
    let (words, weights) = (
        model.words.iter().map(word).collect::<Result<_, _>>()?,
        model.weights.iter().map(weight).collect::<Result<_, Error>>()?,
    );
    let mut tables = Tables { words, weights, classes: Vec::new(), nodes: Vec::new() };
    tables.classes = model
        .classes
        .iter()
        .map(|class| tables.class(class).ok_or_else(|| invalid("class")))
        .collect::<Result<_, _>>()?;
    for node in &model.nodes {
        let machine = tables.node(node)?;
        tables.nodes.push(machine);
    }
    Ok(tables)
}

impl<W: Weight> Tables<W> {
    fn label(&self, label: layout::Label) -> Result<Label, Error> {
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

    fn class(&self, stored: &layout::Class) -> Option<Label> {
        let ranges = stored
            .characters
            .iter()
            .map(|&(first, last)| char::from_u32(first).zip(char::from_u32(last)));
        let listed = Class::of_symbols(
            stored
                .words
                .iter()
                .map(|&word| self.label(word).ok()?.symbol())
                .collect::<Option<Vec<_>>>()?,
        );
        let words = if stored.open { Class::all_words().difference(&listed) } else { listed };
        Label::of_class(Class::of_chars(ranges.collect::<Option<Vec<_>>>()?).union(&words))
    }

    fn weight(&self, index: u32) -> Result<W, Error> {
        pick(&self.weights, index, "weight").cloned()
    }

    fn string(&self, index: NodeIndex) -> Result<StringMachine<W>, Error> {
        Ok(pick(&self.nodes, index, "operand")?.string("an operation on string machines")?)
    }

    fn tree(&self, index: NodeIndex) -> Result<TreeMachine<W>, Error> {
        if let Typed::Tree(machine) = pick(&self.nodes, index, "operand")? {
            Ok(machine.clone())
        } else {
            Err(invalid("operand"))
        }
    }

    fn kernel(&self, index: NodeIndex) -> Result<Kernel<W>, Error> {
        Ok(pick(&self.nodes, index, "operand")?.kernel("an operation on kernels")?)
    }

    fn node(&self, node: &Node) -> Result<Typed<W>, Error> {
        let strings = |list: &[NodeIndex]| {
            list.iter().map(|&at| self.string(at)).collect::<Result<Vec<_>, _>>()
        };
        let side = |output| if output { Side::Output } else { Side::Input };
        let tree = |shape: TreeShape<W>| Typed::Tree(shape.into());
        let kernel = |shape| Kernel::new(shape).map(Typed::Kernel);
        Ok(match *node {
            Node::Transducer(ref stored) => Typed::String(self.transducer(stored)?.into()),
            Node::Sum(ref terms) => Typed::String(StringMachine::sum(strings(terms)?)),
            Node::Concat(ref parts) => Typed::String(StringMachine::concat(strings(parts)?)),
            Node::Star(body) => Typed::String(self.string(body)?.star()),
            Node::Scale(weight, body) => {
                Typed::String(self.string(body)?.scale(self.weight(weight)?))
            }
            Node::Compose(left, right) => {
                Typed::String(self.string(left)?.compose(&self.string(right)?))
            }
            Node::Inverse(body) => Typed::String(self.string(body)?.inverse()),
            Node::Grammar(ref stored) => Typed::Tree(self.grammar(stored)?.into()),
            Node::Yields(acceptor) => Typed::Tree(TreeMachine::yields(&self.string(acceptor)?)?),
            Node::TreeProduct(machine, output, automaton) => {
                Typed::Tree(self.tree(machine)?.product(side(output), &self.tree(automaton)?)?)
            }
            Node::TreeSum(ref terms) => tree(TreeShape::Sum(
                terms.iter().map(|&at| self.tree(at)).collect::<Result<_, _>>()?,
            )),
            Node::TreeScale(weight, body) => {
                tree(TreeShape::Scale(self.weight(weight)?, self.tree(body)?))
            }
            Node::TreeInverse(body) => tree(TreeShape::Inverse(self.tree(body)?)),
            Node::TreeProject(output, body) => Typed::Tree(self.tree(body)?.project(side(output))),
            Node::TreeCompose(first, second) => {
                Typed::Tree(self.tree(first)?.compose(&self.tree(second)?)?)
            }
            Node::KernelSum(ref terms) => kernel(KernelShape::Sum(
                terms
                    .iter()
                    .map(|&(c, term)| Ok((self.weight(c)?, self.kernel(term)?)))
                    .collect::<Result<_, Error>>()?,
            ))?,
            Node::Hadamard(ref factors) => kernel(KernelShape::Hadamard(
                factors
                    .iter()
                    .map(|&(factor, n)| Ok((self.kernel(factor)?, n)))
                    .collect::<Result<_, Error>>()?,
            ))?,
            Node::BothWays(body, rewrite) => {
                kernel(KernelShape::BothWays(self.kernel(body)?, self.string(rewrite)?))?
            }
            Node::Svm(ref stored) => pick(&self.nodes, stored.kernel, "kernel")?.clone(),
            Node::SubsetTree(decay) => kernel(KernelShape::SubsetTree(self.weight(decay)?))?,
        })
    }

    fn symbol(&self, label: layout::Label) -> Result<Symbol, Error> {
        self.label(label)?.symbol().ok_or_else(|| invalid("label"))
    }

    fn node_label(&self, label: layout::Label) -> Result<Symbol, Error> {
        if label == layout::EPSILON { Ok(Symbol::EPSILON) } else { self.symbol(label) }
    }

    fn operand(&self, stored: &layout::Operand) -> Result<Operand<W>, Error> {
        Ok(match stored {
            layout::Operand::String(labels) => Operand::String(
                labels.iter().map(|&label| self.symbol(label)).collect::<Result<_, _>>()?,
            ),
            layout::Operand::Automaton(stored) => Operand::Automaton(
                Some(self.transducer(stored)?)
                    .filter(Transducer::is_acceptor)
                    .ok_or_else(|| invalid("lattice"))?
                    .into(),
            ),
            layout::Operand::Tree(nodes) => {
                let missing = nodes.iter().try_fold(1_u64, |missing, &(_, arity)| {
                    Some(missing.checked_sub(1)? + u64::from(arity))
                });
                let nodes = nodes
                    .iter()
                    .map(|&(label, arity)| Ok((self.node_label(label)?, arity)))
                    .collect::<Result<_, Error>>()?;
                Operand::Tree(
                    (missing == Some(0)).then_some(Tree(nodes)).ok_or_else(|| invalid("tree"))?,
                )
            }
        })
    }

    fn transducer(&self, stored: &layout::Transducer) -> Result<Transducer<W>, Error> {
        let state = |number: u32| pick(&stored.states, number, "state").map(|_| StateId(number));
        let (mut transitions, mut own, mut rest) =
            (Groups::with_capacity(stored.transitions.len()), Vec::new(), &stored.transitions[..]);
        for &(_, count) in &stored.states {
            for &(input, output, weight, next) in
                rest.split_off(..count as usize).ok_or_else(|| invalid("count of transitions"))?
            {
                let input = Some(self.label(input)?)
                    .filter(|&input| input != Label::COPY)
                    .ok_or_else(|| invalid("label"))?;
                own.extend(
                    Some(Transition::new(
                        input,
                        self.label(output)?,
                        self.weight(weight)?,
                        state(next)?,
                    ))
                    .filter(|t| !t.weight.is_zero()),
                );
            }
            transitions.push(own.drain(..));
        }
        let initial = stored
            .initial
            .iter()
            .map(|&(at, weight)| Ok((state(at)?, self.weight(weight)?)))
            .collect::<Result<_, Error>>()?;
        let finals = stored
            .states
            .iter()
            .map(|&(weight, _)| self.weight(weight))
            .collect::<Result<_, _>>()?;
        if rest.is_empty() {
            Ok(Transducer::new(initial, finals, transitions).trim())
        } else {
            Err(invalid("count of transitions"))
        }
    }

    fn grammar(&self, stored: &layout::Grammar) -> Result<Grammar<W>, Error> {
        let node = |node: &TermNode| {
            Ok(match *node {
                TermNode::Label(label, arity) => trees::Node::Label(self.node_label(label)?, arity),
                TermNode::Link(link, arity) => trees::Node::Link(link, arity),
                TermNode::Parameter(index) => trees::Node::Parameter(index),
            })
        };
        let terms = stored
            .terms
            .iter()
            .map(|term| term.iter().map(node).collect())
            .collect::<Result<Vec<Term>, Error>>()?;
        let rule = |rule: &layout::Rule| {
            let (source, target) = (
                pick(&terms, rule.source, "term")?.clone(),
                pick(&terms, rule.target, "term")?.clone(),
            );
            let links = rule.links.iter().copied().map(NonterminalId).collect();
            Ok(Rule::new(
                NonterminalId(rule.head),
                self.weight(rule.weight)?,
                links,
                source,
                target,
            ))
        };
        let starts = stored
            .starts
            .iter()
            .map(|&(start, weight)| Ok((NonterminalId(start), self.weight(weight)?)))
            .collect::<Result<_, Error>>()?;
        let grammar = Grammar::new(
            stored.names.clone(),
            starts,
            stored.rules.iter().map(rule).collect::<Result<_, Error>>()?,
        );
        if grammar.is_well_formed() { Ok(grammar) } else { Err(invalid("tree rule")) }
    }
}

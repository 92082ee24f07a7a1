//! The payload of a model, versions 1 and 2, in postcard's wire format.
//!
//! Postcard writes fields in their order and variants by their position, but no names. So anything
//! here may be renamed, and nothing may be moved. Version 2 only adds kinds of node, and a way
//! to cut text.

use serde::{Deserialize, Serialize};

use crate::symbol::Tokens;
use crate::trees::Notation;
use crate::weight::{Semiring, SemiringKind};

/// A whole payload: tables that all its machines share, and an expression.
#[derive(Default, Serialize, Deserialize)]
pub struct Model {
    /// The name of the semiring.
    pub semiring: String,
    /// Whether the weights are rationals.
    pub exact: bool,
    /// This is `chars`, `words`, since version 2 `longest`, or empty if the script did not say.
    pub tokens: String,
    /// The names of the words that labels refer to.
    pub words: Vec<String>,
    /// The classes that labels refer to.
    pub classes: Vec<Class>,
    /// The distinct weights.
    pub weights: Vec<Weight>,
    /// The parts of the expression. Each refers only to earlier ones, and the last is the machine.
    pub nodes: Vec<Node>,
}

impl Model {
    /// Returns the first version of the format that can hold it.
    pub fn version(&self) -> u32 {
        let least = 1 + u32::from(self.tokens() == Some(Tokens::Longest));
        self.nodes.iter().map(Node::version).fold(least, u32::max)
    }

    /// Returns its semiring, if that is known.
    pub fn semiring(&self) -> Option<Semiring> {
        Some(Semiring::new(SemiringKind::named(&self.semiring)?, self.exact))
    }

    /// Returns how its data is cut, if its script said so.
    pub fn tokens(&self) -> Option<Tokens> {
        Tokens::named(&self.tokens)
    }
}

/// A label. The n-th character, word or class is its kind plus n times [`LABEL_KINDS`].
pub type Label = u32;
/// A position in [`Model::weights`].
pub type WeightIndex = u32;
/// A position in [`Model::nodes`].
pub type NodeIndex = u32;

/// The label ε.
pub const EPSILON: Label = 0;
/// The output label that copies the input.
pub const COPY: Label = 1;
/// The kind of a label that is a code point.
pub const CHARACTER: Label = 2;
/// The kind of a label that is a position in [`Model::words`].
pub const WORD: Label = 3;
/// The kind of a label that is a position in [`Model::classes`].
pub const CLASS: Label = 4;
/// The number of those kinds.
pub const LABEL_KINDS: Label = 3;

/// A set of symbols.
#[derive(Serialize, Deserialize)]
pub struct Class {
    /// Its characters, as inclusive ranges of code points.
    pub characters: Vec<(u32, u32)>,
    /// Whether it holds every word but those listed, and not only those.
    pub open: bool,
    /// The listed words.
    pub words: Vec<Label>,
}

/// A weight.
#[derive(Serialize, Deserialize)]
pub enum Weight {
    /// The semiring's zero.
    Zero,
    /// A mantissa times a power of two.
    Float { mantissa: i64, exponent: i64 },
    /// A fraction, with both parts in little-endian two's complement.
    Exact { numerator: Vec<u8>, denominator: Vec<u8> },
}

/// One operation of an expression.
#[derive(Serialize, Deserialize)]
pub enum Node {
    /// A string machine with states.
    Transducer(Transducer),
    /// A sum of string machines.
    Sum(Vec<NodeIndex>),
    /// A concatenation.
    Concat(Vec<NodeIndex>),
    /// A closure.
    Star(NodeIndex),
    /// A string machine times a weight.
    Scale(WeightIndex, NodeIndex),
    /// A composition of string machines.
    Compose(NodeIndex, NodeIndex),
    /// The inverse of a string machine.
    Inverse(NodeIndex),
    /// A tree machine with rules.
    Grammar(Grammar),
    /// The trees whose yield a string acceptor has.
    Yields(NodeIndex),
    /// A tree machine with one side weighted by an automaton.
    TreeProduct { machine: NodeIndex, on_output: bool, automaton: NodeIndex },
    /// A sum of tree machines.
    TreeSum(Vec<NodeIndex>),
    /// A tree machine times a weight.
    TreeScale(WeightIndex, NodeIndex),
    /// The inverse of a tree machine.
    TreeInverse(NodeIndex),
    /// A sum of kernels, each with its coefficient.
    KernelSum(Vec<(WeightIndex, NodeIndex)>),
    /// A product of kernels, each with its power.
    Hadamard(Vec<(NodeIndex, u32)>),
    /// A kernel summed over each argument and its rewritten reversal.
    BothWays { kernel: NodeIndex, rewrite: NodeIndex },
    /// The subset tree kernel with this decay.
    SubsetTree(WeightIndex),
    /// One side of a tree machine.
    TreeProject { on_output: bool, machine: NodeIndex },
    /// A composition of tree transducers.
    TreeCompose(NodeIndex, NodeIndex),
    /// A support vector machine. As a machine, it stands for its kernel.
    Svm(Svm),
    /// A kernel divided by the roots of its values for each argument alone. It is new in version 2,
    /// as are all that follow.
    Normalized(NodeIndex),
    /// The exponential of a kernel's values.
    Exponential(NodeIndex),
    /// The Gaussian of a kernel's distance, with its σ.
    Gaussian { kernel: NodeIndex, width: WeightIndex },
    /// The subtree kernel with this decay.
    Subtree(WeightIndex),
    /// The partial tree kernel, with its λ and its μ.
    PartialTree { gap: WeightIndex, node: WeightIndex },
    /// A classifier that gives probabilities, with a sigmoid for each of its decisions.
    CalibratedSvm(Svm, Vec<Sigmoid>),
    /// The moment kernel of some order over the n-grams of some length.
    Moments { alphabet: Class, length: u64, order: u64 },
    /// A back-off model, with the greatest length that its n-grams may have.
    Backoff { order: u32, grams: Vec<Gram> },
    /// A tree machine whose rules keep their features.
    LogLinear(Grammar, Features),
    /// The trees whose yield a string acceptor has, with its weights to a power.
    RaisedYields { acceptor: NodeIndex, exponent: f64 },
    /// A string machine with states, in which a transition that reads nothing and writes a word such
    /// as `flag @U.case.nom@` is that flag diacritic.
    Flagged(Transducer),
}

impl Node {
    /// Returns the first version of the format that has this kind of node.
    fn version(&self) -> u32 {
        match self {
            Self::Normalized(_)
            | Self::Exponential(_)
            | Self::Gaussian { .. }
            | Self::Subtree(_)
            | Self::PartialTree { .. }
            | Self::CalibratedSvm(..)
            | Self::Moments { .. }
            | Self::Backoff { .. }
            | Self::LogLinear(..)
            | Self::RaisedYields { .. }
            | Self::Flagged(_) => 2,
            Self::Grammar(grammar) if grammar.terms.iter().flatten().any(TermNode::is_new) => 2,
            _ => 1,
        }
    }
}

/// A support vector machine.
#[derive(Serialize, Deserialize)]
pub struct Svm {
    /// Its kernel.
    pub kernel: NodeIndex,
    /// Whether the kernel's values are normalized.
    pub normalize: bool,
    /// Whether its training data was folded to upper case.
    pub folds_case: bool,
    /// The column that held the records, if it was named.
    pub record_column: Option<String>,
    /// The column that held the labels, if it was named.
    pub label_column: Option<String>,
    /// The names of its classes. Regression has none.
    pub classes: Vec<String>,
    /// Its support vectors.
    pub support: Vec<Operand>,
    /// One function for each pair of classes in order, or one for regression.
    pub decisions: Vec<Decision>,
}

/// A decision function.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    /// Its constant term.
    pub bias: f64,
    /// Positions among the support vectors, each with its coefficient.
    pub terms: Vec<(u32, f64)>,
}

/// The probability 1 / (1 + exp(−(slope · value + offset))) of a decision's later class.
#[derive(Serialize, Deserialize)]
pub struct Sigmoid {
    /// The factor of the decision value.
    pub slope: f64,
    /// The constant term.
    pub offset: f64,
}

/// A support vector.
#[derive(Serialize, Deserialize)]
pub enum Operand {
    /// A string.
    String(Vec<Label>),
    /// A lattice.
    Automaton(Transducer),
    /// A tree, as each node's label and number of children, in pre-order.
    Tree(Vec<(Label, u32)>),
}

/// The states of a string machine.
#[derive(Serialize, Deserialize)]
pub struct Transducer {
    /// The states that paths start in, with their weights.
    pub initial: Vec<(u32, WeightIndex)>,
    /// The states, by number.
    pub states: Vec<State>,
    /// The transitions, state by state.
    pub transitions: Vec<Transition>,
}

/// An n-gram of a back-off model.
#[derive(Serialize, Deserialize)]
pub struct Gram {
    /// The position of an earlier n-gram with all its words but the last, counting from one; or zero
    /// if it has one word.
    pub history: u32,
    /// Its last word.
    pub word: Label,
    /// The weight of that word after the others.
    pub weight: WeightIndex,
    /// The weight of backing off from all its words.
    pub back_weight: WeightIndex,
}

/// A state.
#[derive(Serialize, Deserialize)]
pub struct State {
    /// The weight of ending there.
    pub final_weight: WeightIndex,
    /// The number of transitions that leave it.
    pub transition_count: u32,
}

/// A transition.
#[derive(Serialize, Deserialize)]
pub struct Transition {
    /// What it reads.
    pub input: Label,
    /// What it writes.
    pub output: Label,
    /// Its weight.
    pub weight: WeightIndex,
    /// The state that it leads to.
    pub next: u32,
}

/// The rules of a tree machine.
#[derive(Serialize, Deserialize)]
pub struct Grammar {
    /// The names of the nonterminals, by number.
    pub names: Vec<String>,
    /// The nonterminals that derivations start from, with their weights.
    pub starts: Vec<(u32, WeightIndex)>,
    /// The distinct sides of rules, each in pre-order.
    pub terms: Vec<Vec<TermNode>>,
    /// The rules.
    pub rules: Vec<Rule>,
    /// The notation that its author chose. Files lack it, but a change of semiring keeps it.
    #[serde(skip)]
    pub written: Option<Notation>,
}

/// The features of a tree machine's rules.
#[derive(Serialize, Deserialize)]
pub struct Features {
    /// The name and the λ of each feature.
    pub lambdas: Vec<(String, f64)>,
    /// For each rule, the number of its values.
    pub counts: Vec<u32>,
    /// Positions among the features, each with its value, rule by rule.
    pub values: Vec<(u32, f64)>,
}

/// A rule.
#[derive(Serialize, Deserialize)]
pub struct Rule {
    /// The nonterminal that it rewrites.
    pub head: u32,
    /// Its weight.
    pub weight: WeightIndex,
    /// The nonterminals that it goes on with.
    pub links: Vec<u32>,
    /// The position of its input side among the grammar's terms.
    pub source: u32,
    /// The position of its output side.
    pub target: u32,
}

/// A node of one side of a rule.
#[derive(Serialize, Deserialize)]
pub enum TermNode {
    /// A label, and its number of children.
    Label(Label, u32),
    /// A position among the rule's links, and its number of arguments.
    Link(u32, u32),
    /// A position among the head's parameters.
    Parameter(u32),
    /// A subtree that so many links read. It is new in version 2, as are all that follow.
    Copies(u32),
    /// A subtree that no link reads, and the label that its root must have.
    Deleted(Option<Label>),
    /// A node that stands for so many children of its parent.
    MoreChildren(u32),
}

impl TermNode {
    /// Tells whether version 1 lacks this kind of node.
    fn is_new(&self) -> bool {
        !matches!(self, Self::Label(..) | Self::Link(..) | Self::Parameter(_))
    }
}

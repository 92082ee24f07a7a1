//! The payload of a model, version 1, in postcard's wire format.

use serde::{Deserialize, Serialize};

use crate::symbol::Tokens;
use crate::weight::{Semiring, SemiringKind};

#[derive(Default, Serialize, Deserialize)]
pub struct Model {
    pub semiring: String,
    pub exact: bool,
    /// `chars`, `words`, or empty if the script did not say.
    pub tokens: String,
    pub words: Vec<String>,
    pub classes: Vec<Class>,
    pub weights: Vec<Weight>,
    /// Each refers only to earlier ones, and the last is the machine.
    pub nodes: Vec<Node>,
}

impl Model {
    pub fn semiring(&self) -> Option<Semiring> {
        Some(Semiring::new(SemiringKind::named(&self.semiring)?, self.exact))
    }

    pub fn tokens(&self) -> Option<Tokens> {
        Tokens::named(&self.tokens)
    }
}

/// 0 is ε and 1 is "copy the input". From 2 on, 2 + 3n is code point n, 3 + 3n is word n, and 4 +
/// 3n is class n.
pub type Label = u32;
pub type WeightIndex = u32;
pub type NodeIndex = u32;

pub const EPSILON: Label = 0;
pub const COPY: Label = 1;
pub const CHARACTER: Label = 2;
pub const WORD: Label = 3;
pub const CLASS: Label = 4;
pub const LABEL_KINDS: Label = 3;

#[derive(Serialize, Deserialize)]
pub struct Class {
    /// Inclusive ranges of code points.
    pub characters: Vec<(u32, u32)>,
    /// If set, the class holds every word but those listed; if not, only those.
    pub open: bool,
    pub words: Vec<Label>,
}

#[derive(Serialize, Deserialize)]
pub enum Weight {
    /// The semiring's zero.
    Zero,
    /// A mantissa and an exponent of two.
    Float(i64, i64),
    /// A numerator and a denominator, in little-endian two's complement.
    Exact(Vec<u8>, Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub enum Node {
    Transducer(Transducer),
    Sum(Vec<NodeIndex>),
    Concat(Vec<NodeIndex>),
    Star(NodeIndex),
    Scale(WeightIndex, NodeIndex),
    Compose(NodeIndex, NodeIndex),
    Inverse(NodeIndex),
    Grammar(Grammar),
    Yields(NodeIndex),
    /// A machine, whether it is its output that is weighted, and the automaton.
    TreeProduct(NodeIndex, bool, NodeIndex),
    TreeSum(Vec<NodeIndex>),
    TreeScale(WeightIndex, NodeIndex),
    TreeInverse(NodeIndex),
    KernelSum(Vec<(WeightIndex, NodeIndex)>),
    Hadamard(Vec<(NodeIndex, u32)>),
    BothWays(NodeIndex, NodeIndex),
    SubsetTree(WeightIndex),
    /// Whether it is the output that is kept, and the machine.
    TreeProject(bool, NodeIndex),
    TreeCompose(NodeIndex, NodeIndex),
    /// As a machine, it stands for its kernel.
    Svm(Svm),
}

#[derive(Serialize, Deserialize)]
pub struct Svm {
    pub kernel: NodeIndex,
    pub normalize: bool,
    pub folds_case: bool,
    /// Of the records and of their labels, if they were named.
    pub columns: [Option<String>; 2],
    /// Empty for regression.
    pub classes: Vec<String>,
    pub support: Vec<Operand>,
    /// For each pair of classes in order, or for regression: the bias, and support vectors with
    /// their coefficients.
    pub decisions: Vec<(f64, Vec<(u32, f64)>)>,
}

#[derive(Serialize, Deserialize)]
pub enum Operand {
    String(Vec<Label>),
    Automaton(Transducer),
    /// Each node's label and number of children, in pre-order.
    Tree(Vec<(Label, u32)>),
}

#[derive(Serialize, Deserialize)]
pub struct Transducer {
    pub initial: Vec<(u32, WeightIndex)>,
    /// Each state's final weight and number of transitions.
    pub states: Vec<(WeightIndex, u32)>,
    /// Input, output, weight and next state, state by state.
    pub transitions: Vec<(Label, Label, WeightIndex, u32)>,
}

#[derive(Serialize, Deserialize)]
pub struct Grammar {
    pub names: Vec<String>,
    pub starts: Vec<(u32, WeightIndex)>,
    /// In pre-order.
    pub terms: Vec<Vec<TermNode>>,
    pub rules: Vec<Rule>,
}

#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub head: u32,
    pub weight: WeightIndex,
    pub links: Vec<u32>,
    /// Positions in the grammar's terms.
    pub source: u32,
    pub target: u32,
}

#[derive(Serialize, Deserialize)]
pub enum TermNode {
    Label(Label, u32),
    Link(u32, u32),
    Parameter(u32),
}

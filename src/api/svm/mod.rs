//! Support vector machines over any kernel, and the choice and the learning of kernels.

mod align;
mod candidate;
mod effects;
mod inspect;
mod judge;
mod predict;
mod search;
mod train;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

pub use align::{Alignment, KernelWeight, align};
pub use candidate::Candidate;
pub use effects::{Effect, Scanned, Windows};
pub use inspect::{Fold, HeavyFeature};
pub use judge::Evaluation;
pub use predict::{Predictions, Predictor};
pub use search::{CrossValidation, HeldOut, Search, Trial};
pub use train::{ClassWeights, SvmOptions};

use super::data::Alphabet;
use super::{Item, Model, Result, Text};
use crate::base::{Error, counted};
use crate::format::{self, MachineFormat, model};
use crate::kernel::Operand;
use crate::learn::svm;
pub use crate::learn::svm::Solver;
pub use crate::learn::{Measure, Scores};
use crate::machine::Machine;
use crate::strings::{Shape, StringMachine};
use crate::symbol::Tokens;

/// A trained support vector machine: a classifier or a regressor, with its kernel. Cloning one
/// copies nothing.
///
/// `examples/svm.rs` trains one and predicts with it.
#[derive(Clone)]
pub struct Svm {
    model: Arc<svm::Svm>,
    /// How its data is cut into symbols.
    tokens: Tokens,
    /// What a script gave as its labels, and so gets back. A file does not hold this.
    pub label_kind: LabelKind,
    /// The place of each support vector in the training data, unless the model was loaded.
    support_indices: Option<Arc<[usize]>>,
    /// What has been worked out about it so far.
    known: Arc<Known>,
}

/// One decision of a support vector machine: the bias, plus the sum of each coefficient times the
/// kernel's value for its support vector. That value is normalized if the model is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DecisionFunction<'a> {
    /// The constant term.
    pub bias: f64,
    /// Places among [`Svm::support_vectors`], each with its dual coefficient, which is not zero.
    pub coefficients: &'a [(u32, f64)],
}

/// What the labels of a model were, before they became the names of its classes.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum LabelKind {
    /// They were strings.
    #[default]
    Strings,
    /// They were numbers.
    Numbers,
    /// They were `true` and `false`.
    Conditions,
}

/// What is worked out about a model only once.
#[derive(Default)]
struct Known {
    /// The symbols of its support vectors.
    alphabet: OnceLock<Alphabet>,
    /// What [`Svm::predict`] has prepared, unless a call is using it.
    predictor: Mutex<Option<svm::Predictor>>,
}

impl fmt::Display for Svm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let vectors = counted(self.support_count(), "support vector");
        match self.classes().len() {
            0 => write!(f, "<SVM for regression: {vectors}>"),
            classes => write!(f, "<SVM for {classes} classes: {vectors}>"),
        }
    }
}

impl Svm {
    /// Wraps a trained model.
    pub(super) fn new(model: svm::Svm, tokens: Tokens) -> Self {
        Self {
            model: Arc::new(model),
            tokens,
            label_kind: LabelKind::default(),
            support_indices: None,
            known: Arc::default(),
        }
    }

    /// Returns a number that two live values share exactly if they are the same model.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.model).addr()
    }

    /// Reads a model from a file, which must hold an SVM.
    pub fn load(path: &Path) -> Result<Self> {
        match Model::load(path)? {
            Model::Svm(svm) => Ok(svm),
            Model::Machine(_) => {
                Err(Error::argument("this model holds a machine, but no trained SVM").in_file(path))
            }
        }
    }

    /// Returns the bytes of its model.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        model::encode_svm(&self.model, Some(self.tokens))
    }

    /// Writes its model to a `.wfm` file. An earlier file is replaced only by a complete one.
    pub fn save(&self, path: &Path) -> Result<()> {
        MachineFormat::require_model(path)?;
        format::write(path, &self.to_bytes()?)
    }

    /// Returns the same model, for which data is cut into symbols in another way.
    pub fn with_tokens(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    /// Returns its kernel.
    pub fn kernel(&self) -> Machine {
        Machine::new(self.model.kernel.clone().into(), Some(self.tokens))
    }

    /// Tells whether it divides K(x, y) by √(K(x, x) K(y, y)).
    pub fn is_normalized(&self) -> bool {
        self.model.normalize
    }

    /// Tells whether it was trained to give probabilities.
    pub fn has_probabilities(&self) -> bool {
        !self.model.sigmoids.is_empty()
    }

    /// Returns the version of the format that its model has.
    pub(super) fn version(&self) -> Result<u32> {
        model::version_of_svm(&self.model)
    }

    /// Lists its classes. Of two, the last is the positive one. A regressor has none.
    pub fn classes(&self) -> &[String] {
        &self.model.classes
    }

    /// Returns the number of its support vectors.
    pub fn support_count(&self) -> usize {
        self.model.support.len()
    }

    /// Lists its support vectors.
    pub fn support_vectors(&self) -> Vec<Item> {
        let item = |operand: &Operand<_>| match operand {
            Operand::String(symbols) if self.tokens == Tokens::Words => {
                Text::of_words(symbols.clone()).into()
            }
            Operand::String(symbols) => Text::of_symbols(symbols.clone()).into(),
            Operand::Automaton(lattice) => {
                let lattice = StringMachine::from(Shape::Leaf(lattice.clone()));
                Machine::new(lattice.into(), Some(self.tokens)).into()
            }
            Operand::Tree(tree) => tree.clone().into(),
        };
        self.model.support.iter().map(item).collect()
    }

    /// Lists the place of each support vector in the training data, counting from zero. A model
    /// that was loaded does not know them.
    pub fn support_indices(&self) -> Option<&[usize]> {
        self.support_indices.as_deref()
    }

    /// Lists its decisions. With classes a, b and c they are for (a, b), (a, c) and (b, c), and
    /// positive for the later of each pair. A regressor has one.
    pub fn decision_functions(&self) -> Vec<DecisionFunction<'_>> {
        let decisions = self.model.decisions.iter();
        decisions.map(|own| DecisionFunction { bias: own.bias, coefficients: &own.terms }).collect()
    }
}

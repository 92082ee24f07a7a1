//! Fitting a machine's weights to examples, by expectation maximisation.

use std::path::Path;

use super::places::Places;
use super::{Item, Result};
use crate::base::{Error, context, counted};
use crate::format::corpus::{self, Kind, Layout};
use crate::format::file;
use crate::kernel::Operand;
use crate::learn::{self, Model, Needed, Normalization};
use crate::machine::{Machine, Typed};
use crate::strings::Side;
use crate::symbol::Tokens;
use crate::trees::Annotations;
use crate::weight::{Real, Semiring, Weight};

/// How to train a machine.
#[derive(Clone, Copy, Debug)]
pub struct TrainOptions {
    /// How many times the weights are improved. The default is ten.
    pub iterations: usize,
    /// Which weights sum to one. The default is those of each state.
    pub normalization: Normalization,
    /// Whether examples that the machine cannot derive are left out. By default they are an error.
    pub skip_underivable: bool,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self { iterations: 10, normalization: Normalization::Joint, skip_underivable: false }
    }
}

/// How to read a file of examples. What is left unsaid must be shown by the machine or by the first
/// example.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExampleOptions {
    /// How the examples are laid out.
    pub layout: Option<Layout>,
    /// What the inputs are.
    pub input: Option<Kind>,
    /// What the outputs are.
    pub output: Option<Kind>,
    /// How text is cut. The default is words for a tree machine, and else the machine's own way.
    pub tokens: Option<Tokens>,
}

/// A string or a tree for an acceptor, or a pair of them for a transducer.
#[derive(Clone, Debug)]
pub struct Example {
    /// What the machine reads.
    pub input: Item,
    /// What a transducer writes for it.
    pub output: Option<Item>,
    /// How often it was seen.
    pub count: f64,
}

/// The examples that a machine is fitted to.
pub struct Examples {
    examples: Vec<learn::Example>,
    places: Places,
}

impl Examples {
    /// Takes a list of examples.
    pub fn new(given: &[Example]) -> Result<Self> {
        let mut examples = Vec::new();
        for Example { input, output, count } in given {
            if !(count.is_finite() && *count > 0.0) {
                return Err(Error::argument(format!(
                    "the count of an example must be above zero, not {count}"
                )));
            }
            let output = output.as_ref().map(Item::operand).transpose()?;
            examples.push(learn::Example {
                input: input.operand()?,
                output,
                count: Real::of(*count),
            });
        }
        Ok(Self { examples, places: Places::Listed("example") })
    }

    /// Fails if some examples have no derivation, unless the user has chosen to do without them. No
    /// weights could make them possible, and the usual cause is a file that is not what the machine
    /// was written for.
    fn check_derivable(&self, underivable: &[usize], options: &TrainOptions) -> Result<()> {
        let Some(&first) = underivable.first() else { return Ok(()) };
        let example = &self.examples[first];
        let mut kinds = Vec::new();
        for side in std::iter::once(&example.input).chain(&example.output) {
            kinds.push(if side.as_string().is_some() { "a string" } else { "a tree" });
        }
        let cause =
            format!("the machine has no derivation of this, read as {}", kinds.join(" and "));
        let error = |message: String| self.places.place(first, Error::argument(message));
        if underivable.len() == self.examples.len() {
            return Err(error(format!("{cause}, or of any other example")));
        }
        let share = format!("{} of {}", underivable.len(), counted(self.examples.len(), "example"));
        if !options.skip_underivable {
            let hint = "to train on the others, pass ⟦skip-underivable⟧";
            return Err(error(format!("{cause}; it lacks one for {share}")).with_hint(hint));
        }
        context::note(error(format!("{cause}; leaving out {share}")));
        Ok(())
    }
}

/// A machine that is ready to be fitted to examples.
///
/// ```
/// use wfst::{Example, Examples, Machine, Semiring, TrainOptions, Trainer};
///
/// let trainer = Trainer::new(&Machine::regex("[ab]*", Semiring::default())?, TrainOptions::default())?;
/// let examples = ["aab", "a"].map(|text| Example { input: text.into(), output: None, count: 1.0 });
/// let trained = trainer.fit(&Examples::new(&examples)?, |_, _| Ok(()))?;
/// assert!((trained.weigh(&"a".into())?.to_f64() - 1.0 / 6.0).abs() < 1e-12);
/// # Ok::<(), wfst::Error>(())
/// ```
pub struct Trainer {
    /// The machine as it was given, whose semiring the result gets.
    original: Machine,
    /// The same machine, with its weights as probabilities.
    model: Model,
    is_acceptor: bool,
    options: TrainOptions,
}

impl Trainer {
    /// Prepares a string or tree machine. Training is in the floating real semiring.
    ///
    /// A machine does not hold the ties of a Tiburon file, so pass each file that it comes from to
    /// [`Self::check_untied`].
    pub fn new(machine: &Machine, options: TrainOptions) -> Result<Self> {
        let real = machine.convert(Real::SEMIRING)?;
        let (model, is_acceptor) = match real.typed::<Real>()? {
            Typed::Tree(machine) => (Model::of_tree_machine(machine)?, machine.is_automaton()),
            other => {
                let machine = other.string("training")?;
                (Model::String(machine.build()?), machine.is_acceptor()?)
            }
        };
        if options.normalization == Normalization::Conditional && is_acceptor {
            return Err(Error::argument(
                "conditional training needs a transducer, but this machine's output is its input",
            )
            .with_hint("leave out ⟦conditional⟧ to make the weights of each state sum to one"));
        }
        Ok(Self { original: machine.clone(), model, is_acceptor, options })
    }

    /// Refuses a file that a machine was read from, if it ties the weights of rules. Training would
    /// part them.
    pub fn check_untied(path: &Path) -> Result<()> {
        crate::format::grammars::check_untied(path)
    }

    /// Returns how the text of an example is cut: into words for a tree machine, and else in the
    /// machine's own way.
    pub fn tokens(&self) -> Tokens {
        if matches!(self.model, Model::Tree(..)) { Tokens::Words } else { self.original.tokens() }
    }

    /// Reads a file of examples for the machine. Trees lose the annotations that it has none of.
    pub fn read(&self, path: &Path, options: &ExampleOptions) -> Result<Examples> {
        let corpus_options = corpus::Options {
            extension: &file::extension(path),
            has_pairs: !self.is_acceptor,
            input: self.kind(Side::Input, options.input)?,
            output: self.kind(Side::Output, options.output)?,
            layout: options.layout,
        };
        let entries = file::parse(path, |text| corpus::read(text, &corpus_options))?;
        let tokens = options.tokens.unwrap_or(self.tokens());
        let operand = |item: corpus::Item, annotations: Annotations| match item {
            corpus::Item::Text(text) => Operand::String(tokens.cut(&text).into()),
            corpus::Item::Words(words) => Operand::String(words.into()),
            corpus::Item::Tree(tree) => Operand::Tree(tree.keeping(annotations).unwrap_or(tree)),
        };
        let input_annotations = self.annotations(Side::Input);
        let output_annotations = self.annotations(Side::Output);
        let mut examples = Vec::new();
        let mut lines = Vec::new();
        for entry in entries {
            lines.push(entry.line);
            examples.push(learn::Example {
                input: operand(entry.input, input_annotations),
                output: entry.output.map(|item| operand(item, output_annotations)),
                count: entry.count,
            });
        }
        Ok(Examples { examples, places: Places::InFile { path: path.into(), lines } })
    }

    /// Returns what one side of the examples holds, if the user or the machine says.
    fn kind(&self, side: Side, chosen: Option<Kind>) -> Result<Option<Kind>> {
        let has_only_strings = match &self.model {
            Model::String(_) => true,
            Model::Tree(_, grammar) => grammar.has_strings(side),
        };
        if has_only_strings && chosen == Some(Kind::Trees) {
            let name = if side == Side::Input { "input" } else { "output" };
            return Err(Error::argument(format!(
                "the {name} is to be read as trees, but this machine's is a string"
            )));
        }
        Ok(if has_only_strings { Some(Kind::Strings) } else { chosen })
    }

    /// Returns the kinds of treebank annotation that the machine has on one side.
    fn annotations(&self, side: Side) -> Annotations {
        match &self.model {
            Model::String(_) => Annotations::default(),
            Model::Tree(_, grammar) => Annotations::among(grammar.inner_labels(side)),
        }
    }

    /// Returns the machine that fitting starts from, so that a caller can see beforehand whether it
    /// can be saved.
    pub fn start(&self, examples: &Examples) -> Result<Machine> {
        self.machine(
            &self.model.clone().for_examples(&examples.examples, self.options.normalization)?,
        )
    }

    /// Fits the weights, and returns the machine in the floating form of its own semiring.
    ///
    /// `report` gets the number of each iteration from zero, and the natural logarithm of the
    /// likelihood after it.
    pub fn fit(
        &self,
        examples: &Examples,
        mut report: impl FnMut(usize, f64) -> Result<()>,
    ) -> Result<Machine> {
        if examples.examples.is_empty() {
            return Err(Error::argument("there are no examples to train on"));
        }
        if !self.is_acceptor
            && let Some(at) = examples.examples.iter().position(|own| own.output.is_none())
        {
            let error = Error::argument("an example for a transducer needs an output");
            return Err(examples.places.place(at, error));
        }
        let model =
            self.model.clone().for_examples(&examples.examples, self.options.normalization)?;
        let mut trainer =
            learn::Trainer::new(&model, &examples.examples, self.options.normalization)?;
        for iteration in 0..=self.options.iterations {
            let is_last = iteration == self.options.iterations;
            let needed = if is_last { Needed::Likelihood } else { Needed::Counts };
            let expectation = trainer
                .expect(needed)
                .map_err(|(at, failure)| examples.places.place(at, failure.into()))?;
            if iteration == 0 {
                examples.check_derivable(&expectation.underivable, &self.options)?;
            }
            report(iteration, expectation.likelihood)?;
            if !is_last {
                trainer.maximize(&expectation);
            }
        }
        self.machine(&model.with_weights(&trainer.weights)?)
    }

    fn machine(&self, model: &Model) -> Result<Machine> {
        let typed = match model {
            Model::String(transducer) => Typed::String(transducer.clone().into()),
            Model::Tree(machine, _) => Typed::Tree(machine.clone()),
        };
        Machine::new(typed, self.original.tokens)
            .convert(Semiring::new(self.original.semiring().kind(), false))
    }
}

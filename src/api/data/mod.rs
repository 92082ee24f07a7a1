//! The records that kernels compare, with where they come from and what their labels are.

mod classes;
mod labelled;
mod libsvm;
mod mismatch;
mod read;
mod regions;
mod source;

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use classes::Spellings;
pub(super) use classes::{Classes, number};
pub use labelled::{LabelOptions, Labelled};
pub(super) use libsvm::libsvm_labels;
pub(super) use mismatch::{Alphabet, Training};
pub use read::{Case, DataOptions, ScriptRunner};
pub(super) use read::{Reading, check_one_input};
pub(super) use regions::{Allele, Locus};
pub(super) use source::classes_of;
pub use source::{LabelSource, Source};

use super::{Item, Result, Text};
use crate::base::{Error, context, counted, file_name};
use crate::kernel::{Kernel, Operand};
use crate::symbol::Tokens;
use crate::trees::Tree;
use crate::weight::Weight;

/// Where a record is.
#[derive(Clone, Debug)]
enum Place {
    /// It starts on this line of a file.
    Line(Arc<Path>, usize),
    /// It is a whole file.
    File(Arc<Path>),
    /// It was given in a list, at this place from one.
    Position(usize),
}

/// What is known of a record besides itself. It prints as its place.
#[derive(Clone, Debug)]
pub struct Origin {
    place: Place,
    name: Option<String>,
    /// Its label, from a column or from `label=` in its header.
    stated_label: Option<String>,
    /// Where it is, if it is a region of a genome.
    locus: Option<Box<Locus>>,
}

impl Origin {
    /// Returns the first word of the record's header, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Returns the label, if the record states one as such.
    pub(super) fn stated_label(&self) -> Option<&str> {
        self.stated_label.as_deref()
    }

    /// Returns where the record is, if it is a region of a genome.
    pub(super) fn locus(&self) -> Option<&Locus> {
        self.locus.as_deref()
    }

    /// Gives an error the record's place.
    pub fn place(&self, error: Error) -> Error {
        match &self.place {
            Place::Line(file, line) => error.at(*line).in_file(file),
            Place::File(file) => error.in_file(file),
            Place::Position(_) => {
                let message = format!("{self}: {}", error.message());
                error.with_message(message)
            }
        }
    }

    /// Makes an error about the record.
    pub(super) fn error(&self, message: impl fmt::Display) -> Error {
        self.place(match self.place {
            Place::Position(_) => Error::argument(message.to_string()),
            Place::Line(..) | Place::File(_) => Error::format(message.to_string()),
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Place::Line(file, line) => write!(f, "{}:{line}", file_name(file)),
            Place::File(file) => f.write_str(&file_name(file)),
            Place::Position(position) => write!(f, "record {position}"),
        }
    }
}

/// Records for a kernel: strings, trees or lattices, from a list or from a file.
#[derive(Clone, Debug, Default)]
pub struct Data {
    items: Vec<Item>,
    origins: Vec<Origin>,
    /// The files that it was read from. It has none if it was given as a list.
    files: Vec<PathBuf>,
    /// Whether its text was folded to upper case.
    is_folded: bool,
    /// Whether its file holds biological sequences.
    holds_sequences: bool,
    /// What the user said about letter case.
    case: Option<Case>,
    /// What the user said about the spellings of labels.
    spellings: Option<Spellings>,
}

impl Data {
    /// Takes some items as they are. Plain text is cut into symbols as each kernel's tokens say.
    pub fn new(items: impl IntoIterator<Item: Into<Item>>) -> Self {
        let items: Vec<Item> = items.into_iter().map(Into::into).collect();
        let origin = |position| Origin {
            place: Place::Position(position),
            name: None,
            stated_label: None,
            locus: None,
        };
        Self { origins: (1..=items.len()).map(origin).collect(), items, ..Self::default() }
    }

    /// Says how to take labels of its records that may or may not be one class.
    pub fn with_label_spellings(self, spellings: Spellings) -> Self {
        Self { spellings: Some(spellings), ..self }
    }

    /// Returns what the user has said about letter case.
    pub(super) fn case(&self) -> Option<Case> {
        self.case
    }

    /// Returns the number of records.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Tells whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Returns the records.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Returns where each record comes from.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// Lists the files that were read for it, which an output must not replace.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Lists each record's label: a stated one if any record has that, and else the first word of
    /// its header.
    pub fn labels(&self) -> Vec<Option<&str>> {
        let are_stated = self.origins.iter().any(|origin| origin.stated_label.is_some());
        self.origins
            .iter()
            .map(|origin| if are_stated { origin.stated_label() } else { origin.name() })
            .collect()
    }

    /// Lists the label of each record, with one spelling for each class. All must have one.
    pub fn classes(&self) -> Result<Vec<String>> {
        labelled::own_labels(self)?;
        self.class_names()
    }

    /// Tells whether some record is a string of words.
    pub(super) fn has_words(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Text(text) if text.has_words()))
    }

    /// Lists the class of each record, or its number if no record has a label.
    pub(super) fn class_names(&self) -> Result<Vec<String>> {
        let labels = self.labels();
        if labels.iter().all(Option::is_none) {
            return Ok((1..=self.len()).map(|number| number.to_string()).collect());
        }
        let mut classes = Classes::new(&[], self.spellings);
        let mut names = Vec::new();
        for (label, origin) in labels.into_iter().zip(&self.origins) {
            let class = classes.add(label.unwrap_or_default(), origin)?;
            names.push(classes.names()[class.index()].clone());
        }
        Ok(names)
    }

    /// Tells whether its text was folded to upper case.
    pub(super) fn is_folded(&self) -> bool {
        self.is_folded
    }

    /// Returns the data as something learnt from other data takes it: in upper case if that was
    /// folded, unless the user has said otherwise.
    pub(super) fn cased(&self, was_folded: bool) -> Cow<'_, Self> {
        if was_folded && self.case != Some(Case::Keep) {
            self.folded()
        } else {
            Cow::Borrowed(self)
        }
    }

    /// Returns the same data with its text in upper case.
    pub(super) fn folded(&self) -> Cow<'_, Self> {
        if self.is_folded {
            return Cow::Borrowed(self);
        }
        let mut folded = Self { is_folded: true, ..self.clone() };
        for item in &mut folded.items {
            if let Item::Text(text) = item {
                let tokens = if text.has_words() { Tokens::Words } else { Tokens::Chars };
                *text = Text {
                    is_uncut: text.is_uncut,
                    ..Text::cut(&text.to_string().to_uppercase(), tokens)
                };
            }
        }
        Cow::Owned(folded)
    }

    /// Adds the records of more data from the same job.
    fn append(&mut self, mut other: Self) {
        self.items.append(&mut other.items);
        self.origins.append(&mut other.origins);
        self.files.append(&mut other.files);
    }

    /// Returns the records as operands, if a kernel can take them.
    pub(super) fn operands<W: Weight>(
        &self,
        kernel: &Kernel<W>,
        tokens: Tokens,
    ) -> Result<Vec<Operand<W>>> {
        let mut operands = Vec::with_capacity(self.len());
        for (item, origin) in self.items.iter().zip(&self.origins) {
            operands.push(match item {
                // An SVM computes in floating point, even with a kernel and lattices that are
                // exact.
                Item::Lattice(lattice) if lattice.semiring().kind() == W::SEMIRING.kind() => {
                    Item::Lattice(lattice.convert(W::SEMIRING)?).operand()?
                }
                // As in a file, plain text for a tree kernel is a tree in brackets.
                Item::Text(text) if text.is_uncut && kernel.compares_trees() => {
                    let placed = |error: Error| origin.error(error.message());
                    Operand::Tree(Tree::parse(&text.to_string()).map_err(placed)?)
                }
                other => other.cut(tokens).operand()?,
            });
        }
        kernel.check(&operands)?;
        Ok(operands)
    }

    /// Says how many records have a K(x, x) of zero, what follows from that, and where the first
    /// is.
    pub(super) fn note_nulls(count: usize, consequence: &str, first: Option<&Origin>) {
        if let Some(first) = first {
            context::note(format!(
                "K(x, x) is 0 for {}, {consequence}; the first is {first}",
                counted(count, "record")
            ));
        }
    }
}

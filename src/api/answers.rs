//! What a prepared machine makes of lines of text, one at a time or many in parallel.

use rayon::prelude::*;

use super::Result;
use crate::base::{Error, Numbering, limits};
use crate::strings::Wanted;
use crate::trees::Tree;
use crate::weight::Number;

impl Wanted {
    /// Refuses a count of zero, or one that no list could hold.
    pub(super) fn check(self) -> Result<()> {
        if self.count == 0 {
            return Err(Error::setting("at least one result must be wanted"));
        }
        Ok(limits::within(self.count, &limits::LIST_LENGTH, "results for a line")?)
    }
}

/// One result for a line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hypothesis {
    /// The weight of its derivation.
    pub weight: Number,
    /// The output or the translation, or the parse in bracket form.
    pub text: String,
    /// The tree of a parse or of a translation.
    pub tree: Option<Tree>,
    /// The value of each of the decoder's [features](super::Decoder::feature_names).
    pub features: Box<[f64]>,
}

/// What a machine makes of a line.
#[derive(Clone, Debug)]
pub enum Answer {
    /// The line has these results, best first.
    Found(Vec<Hypothesis>),
    /// The line has no result, for this reason.
    Rejected(String),
}

impl Answer {
    /// Returns the results, best first.
    pub fn hypotheses(&self) -> &[Hypothesis] {
        match self {
            Self::Found(hypotheses) => hypotheses,
            Self::Rejected(_) => &[],
        }
    }

    /// Returns the text of the best result.
    pub fn best(&self) -> Option<&str> {
        self.hypotheses().first().map(|hypothesis| hypothesis.text.as_str())
    }
}

/// Answers lines in parallel, so many to a task. A task gives the answers to its lines, up to its
/// first error.
///
/// The list ends at the first error, so an error's place in it is that of its line.
pub(super) fn in_parallel<T: Sync>(
    lines: &[T],
    lines_per_task: usize,
    task: &(dyn Fn(&[T]) -> Vec<Result<Answer>> + Sync),
) -> Vec<Result<Answer>> {
    let parts: Vec<_> = lines.par_chunks(lines_per_task).with_max_len(1).map(task).collect();
    let mut answers = Vec::with_capacity(lines.len());
    for mut part in parts {
        answers.append(&mut part);
        if matches!(answers.last(), Some(Err(_))) {
            break;
        }
    }
    answers
}

/// Answers each distinct line once, with a function whose list ends at the first error. So does the
/// result.
pub(super) fn once_each(
    lines: &[&str],
    answer: &dyn Fn(&[&str]) -> Vec<Result<Answer>>,
) -> Vec<Result<Answer>> {
    let mut distinct = Numbering::default();
    let numbers: Vec<u32> = lines.iter().map(|&line| distinct.number(line)).collect();
    let mut fresh = answer(distinct.keys()).into_iter();
    let mut answers: Vec<Result<Answer>> = Vec::with_capacity(lines.len());
    let mut first_places: Vec<usize> = Vec::with_capacity(distinct.len());
    for number in numbers {
        if let Some(&place) = first_places.get(number as usize) {
            answers.push(answers[place].clone());
            continue;
        }
        first_places.push(answers.len());
        answers.extend(fresh.next());
        if matches!(answers.last(), Some(Err(_))) {
            break;
        }
    }
    answers
}

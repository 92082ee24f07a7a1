//! `apply`, `parse` and `translate`, which answer one line or a list of them.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyList, PyString, PyTuple};
use wfst::{
    Answer, DecodeOptions, Decoder, Error, Goal, Hypothesis, Item, Machine, Rewriter, Semiring,
    Text, Tokens, Wanted,
};

use crate::arguments;
use crate::errors::wrong_argument;
use crate::job::{self, lock};
use crate::results::{self, Object};
use crate::tree::Tree;

/// A line of at most so many bytes is first tried on the calling thread.
const SHORT_LINE: usize = 10_000;

/// What a call asks for.
pub struct Request<'a, 'py> {
    py: Python<'py>,
    lines: Vec<Cow<'a, str>>,
    /// The trees or lattices, which it gives in place of lines.
    items: Vec<Item>,
    /// Whether it gave one line, and not a list.
    is_single: bool,
    /// Whether its lines are strings of words, as the results then are.
    has_words: bool,
    /// The number of results for each line, unless just the best is wanted, without its weight.
    count: Option<usize>,
    distinct: bool,
}

impl<'a, 'py> Request<'a, 'py> {
    /// Reads a string, a tuple of words, a tree, a lattice, or a list of one of those kinds.
    pub fn new(
        lines: &'a Bound<'py, PyAny>,
        count: Option<usize>,
        distinct: bool,
    ) -> PyResult<Self> {
        let py = lines.py();
        let mut request = Self {
            py,
            lines: Vec::new(),
            items: Vec::new(),
            is_single: true,
            has_words: false,
            count,
            distinct,
        };
        if let Ok(line) = lines.cast::<PyString>() {
            request.lines.push(line.to_str()?.into());
            return Ok(request);
        }
        request.is_single = lines.is_instance_of::<PyTuple>()
            || lines.is_instance_of::<Tree>()
            || lines.is_instance_of::<crate::machine::Machine>();
        // Most lists hold only strings, which need not be cut twice.
        if !request.is_single
            && lines.is_instance_of::<PyList>()
            && let Ok(strings) = lines.extract::<Vec<String>>()
        {
            request.lines = strings.into_iter().map(Cow::Owned).collect();
            return Ok(request);
        }
        let items = if request.is_single {
            vec![arguments::item(lines)?]
        } else {
            arguments::items(lines)?
        };
        if items.iter().all(|item| !matches!(item, Item::Text(_))) {
            request.has_words = items.iter().any(Item::has_words);
            request.items = items;
            return Ok(request);
        }
        for item in &items {
            let Item::Text(text) = item else {
                return Err(wrong_argument(
                    "expected a string or a tuple of words, or a list of those",
                ));
            };
            if !request.lines.is_empty() && request.has_words != text.has_words() {
                return Err(wrong_argument("the list holds both strings and tuples of words"));
            }
            request.has_words = text.has_words();
            let line = text.to_string();
            if request.has_words && Text::words(&line).len() != text.len() {
                return Err(wrong_argument(format!("a word of {} holds a space", text.quoted())));
            }
            request.lines.push(line.into());
        }
        Ok(request)
    }

    fn wanted(&self) -> Wanted {
        Wanted { count: self.count.unwrap_or(1), distinct: self.distinct }
    }

    /// Answers all its lines with a function that stops at the first error.
    fn answer_all(
        &self,
        answer: impl FnOnce(&[&str], Wanted) -> wfst::Result<Vec<wfst::Result<Answer>>> + Send,
    ) -> PyResult<Vec<Answer>> {
        let lines: Vec<&str> = self.lines.iter().map(AsRef::as_ref).collect();
        let wanted = self.wanted();
        let is_single = self.is_single;
        job::run(self.py, || {
            let numbered = (1..).zip(answer(&lines, wanted)?);
            let placed = |number, error: Error| if is_single { error } else { error.at(number) };
            numbered
                .map(|(number, answer)| answer.map_err(|error| placed(number, error)))
                .collect::<Result<_, _>>()
        })
    }

    /// Converts the answers, with a function that converts one result.
    fn reply(
        &self,
        answers: &[Answer],
        semiring: Semiring,
        features: &[String],
        result: impl Fn(&Hypothesis) -> Object<'py>,
    ) -> Object<'py> {
        let py = self.py;
        let reply = |answer: &Answer| {
            if self.count.is_none() {
                return answer.hypotheses().first().map(&result).transpose()?.into_bound_py_any(py);
            }
            let mut rows = Vec::new();
            for hypothesis in answer.hypotheses() {
                let mut row =
                    vec![result(hypothesis)?, results::weight(py, &hypothesis.weight, semiring)?];
                if !features.is_empty() {
                    row.push(
                        features.iter().zip(&hypothesis.features).into_py_dict(py)?.into_any(),
                    );
                }
                rows.push(PyTuple::new(py, row)?);
            }
            rows.into_bound_py_any(py)
        };
        if self.is_single {
            return reply(&answers[0]);
        }
        answers.iter().map(reply).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    }

    /// Converts a result's text to what the lines were given as.
    fn text(&self, hypothesis: &Hypothesis) -> Object<'py> {
        if self.has_words {
            return results::text(self.py, &Text::words(&hypothesis.text));
        }
        hypothesis.text.as_str().into_bound_py_any(self.py)
    }
}

/// What one machine has prepared for earlier calls.
#[derive(Default)]
pub struct Prepared {
    /// The rewriter for a `str`, which is cut as the machine says.
    for_text: OnceLock<Rewriter>,
    /// The rewriter for a tuple of words.
    for_words: OnceLock<Rewriter>,
    /// The decoder of the last call, with its options.
    decoder: Mutex<Option<(DecodeOptions, Arc<Decoder>)>>,
}

impl Prepared {
    /// Answers with a string machine.
    pub fn rewrite<'py>(
        &self,
        machine: &Machine,
        beam: Option<usize>,
        request: &Request<'_, 'py>,
    ) -> Object<'py> {
        let slot = if request.has_words { &self.for_words } else { &self.for_text };
        let rewriter = match slot.get() {
            Some(rewriter) => rewriter,
            None => {
                let mut machine = machine.clone();
                if request.has_words {
                    machine = machine.with_tokens(Tokens::Words);
                }
                let rewriter = job::run(request.py, || Rewriter::new(&machine))?;
                slot.get_or_init(|| rewriter)
            }
        };

        let wanted = request.wanted();
        let items = &request.items;
        let answers = match &request.lines[..] {
            [] => request
                .answer_all(|_, wanted| Ok(rewriter.with_beam(beam)?.apply_items(items, wanted))),
            [line] if request.is_single && line.len() <= SHORT_LINE => {
                job::run_briefly(request.py, || {
                    Ok(vec![rewriter.with_beam(beam)?.apply(line, wanted)?])
                })
            }
            _ => request
                .answer_all(|lines, wanted| Ok(rewriter.with_beam(beam)?.apply_all(lines, wanted))),
        };
        request.reply(&answers?, machine.semiring(), &[], |hypothesis| request.text(hypothesis))
    }

    /// Answers with a tree machine.
    pub fn decode<'py>(
        &self,
        machine: &Machine,
        mut options: DecodeOptions,
        request: &Request<'_, 'py>,
    ) -> Object<'py> {
        if options.features && request.count.is_none() {
            return Err(wrong_argument("`features` needs `k`"));
        }
        if !request.has_words {
            options.tokens = crate::settings::language(request.py)?.tokens;
        }
        let goal = options.goal;
        let items = &request.items;
        let mut names = Vec::new();
        let answers = request.answer_all(|lines, wanted| {
            let decoder = self.decoder(machine, options)?;
            names = decoder.feature_names().to_vec();
            Ok(match lines {
                [] => decoder.decode_items(items, wanted),
                _ => decoder.decode_all(lines, wanted),
            })
        })?;
        request.reply(&answers, machine.semiring(), &names, |hypothesis| match &hypothesis.tree {
            Some(tree) if goal == Goal::Parse => {
                Tree(tree.clone().into()).into_bound_py_any(request.py)
            }
            _ => request.text(hypothesis),
        })
    }

    fn decoder(&self, machine: &Machine, options: DecodeOptions) -> wfst::Result<Arc<Decoder>> {
        if let Some((own, decoder)) = &*lock(&self.decoder)
            && *own == options
        {
            return Ok(decoder.clone());
        }
        let decoder = Arc::new(Decoder::new(machine, &options)?);
        *lock(&self.decoder) = Some((options, decoder.clone()));
        Ok(decoder)
    }
}

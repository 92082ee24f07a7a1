//! How close results come to their references.

use rapidfuzz::distance::levenshtein;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::corpus::{Corpus, First, is_blank};
use crate::api::{Item, Result};
use crate::base::{Error, context, counted};
use crate::learn::metrics::{BleuCounts, BracketCounts, Bracketing, References};
use crate::symbol::{Symbol, spell};
use crate::trees::with_known_brackets;

/// A figure for some results. All but the counts and the length ratio are percentages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// BLEU, as sacreBLEU computes it without tokenizing.
    Bleu,
    /// The words of the results over those of the references.
    LengthRatio,
    /// The edits of words, over the words of the references.
    WordErrors,
    /// The same for characters, with one space between words.
    CharacterErrors,
    /// The results that equal no reference.
    SentenceErrors,
    /// The harmonic mean of the precision and the recall of brackets.
    F1,
    /// The brackets of the parses that are right.
    Precision,
    /// The right brackets that the parses have.
    Recall,
    /// The parses that have just the right brackets.
    Exact,
    /// The number of sentences that the figures are for.
    Sentences,
    /// The number of others that are not too long, but have no parse or one with other punctuation.
    Skipped,
}

impl Metric {
    /// Each metric, with its name.
    pub const NAMES: [(&str, Self); 11] = [
        ("bleu", Self::Bleu),
        ("length_ratio", Self::LengthRatio),
        ("wer", Self::WordErrors),
        ("cer", Self::CharacterErrors),
        ("ser", Self::SentenceErrors),
        ("f1", Self::F1),
        ("precision", Self::Precision),
        ("recall", Self::Recall),
        ("exact", Self::Exact),
        ("sentences", Self::Sentences),
        ("skipped", Self::Skipped),
    ];

    /// Returns its name.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// What to score.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScoreOptions {
    /// Only this figure is wanted.
    pub by: Option<Metric>,
    /// Only the sentences whose first reference has at most so many words count.
    pub longest: Option<usize>,
}

/// Returns the words of a sentence or a tree, cut at every kind of space as sacreBLEU cuts them.
pub(super) fn words(item: &Item) -> Vec<Symbol> {
    let is_whole = |word: &Symbol| !word.name().contains(char::is_whitespace);
    let text = match item {
        Item::Text(text) if text.has_words() && text.symbols.iter().all(is_whole) => {
            return text.symbols.to_vec();
        }
        Item::Tree(tree) => tree.words().to_string(),
        other => other.to_string(),
    };
    text.split_whitespace().map(Symbol::named).collect()
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Compares results with one or more references for each, and returns the main figure first.
///
/// Trees are compared with trees by their brackets, and anything else by its words.
///
/// ```
/// use wfst::{Corpus, Metric, ScoreOptions, score};
///
/// let references = [Corpus::new(["a b c d e"])];
/// let figures = score(&Corpus::new(["a b c d"]), &references, ScoreOptions::default())?;
/// assert!(figures.contains(&(Metric::WordErrors, 20.0)));
/// # Ok::<(), wfst::Error>(())
/// ```
pub fn score(
    results: &Corpus,
    references: &[Corpus],
    options: ScoreOptions,
) -> Result<Vec<(Metric, f64)>> {
    let texts: Vec<&Corpus> = [results].into_iter().chain(references).collect();
    for text in &texts {
        if let Some(at) = text.items().iter().position(|item| matches!(item, Item::Lattice(_))) {
            return Err(text.place(at, Error::argument("only sentences and trees can be scored")));
        }
        text.refuse_columns()?;
    }
    let positions = Corpus::in_step(&texts, First::Results)?;
    let longest = options.longest.unwrap_or(usize::MAX);
    let figures = match references {
        [] => return Err(Error::argument("scoring needs a reference")),
        [gold] if results.has_trees() && gold.has_trees() => {
            score_trees(results, gold, &positions, longest)?
        }
        _ if texts.iter().all(|text| text.has_trees()) => {
            return Err(Error::argument("a parse has only one right tree"));
        }
        [first, ..] => {
            check_ending(results, first, &positions)?;
            score_sentences(&texts, &positions, longest, options.by)
        }
    };
    if figures.contains(&(Metric::Sentences, 0.0)) {
        return Err(Error::argument("no sentence is left to score"));
    }
    let Some(by) = options.by else { return Ok(figures) };
    let Some(&figure) = figures.iter().find(|figure| figure.0 == by) else {
        let kind = if figures[0].0 == Metric::F1 { "trees" } else { "sentences" };
        return Err(Error::argument(format!("`{}` is no figure for {kind}", by.name())));
    };
    Ok(vec![figure])
}

/// Results count as shifted only if that gains them at least so many words of their references.
const LEAST_GAIN: usize = 3;

/// Looks into a file of results that ends with an empty line where a reference has a sentence.
///
/// Either the last result is missing, or a line was lost further up and the empty one hides that. This
/// fails if the results from some line on plainly fit later references, and otherwise warns.
fn check_ending(results: &Corpus, reference: &Corpus, positions: &[Vec<usize>]) -> Result<()> {
    let count = positions[0].len();
    let empty = positions[0].iter().rev().take_while(|&&at| results.has_empty_line(at)).count();
    if empty == 0 {
        return Ok(());
    }
    let shared = |result: usize, right: usize| {
        let known = FxHashSet::from_iter(words(&reference.items()[positions[1][right]]));
        let found = words(&results.items()[positions[0][result]]);
        found.iter().filter(|word| known.contains(word)).count()
    };
    let mut in_place = 0;
    let mut shifted = 0;
    let mut best_gain = LEAST_GAIN;
    let mut first_shifted = None;
    for at in (0..count - empty).rev() {
        in_place += shared(at, at);
        shifted += shared(at, at + empty);
        if shifted > 2 * in_place && shifted - in_place >= best_gain {
            best_gain = shifted - in_place;
            first_shifted = Some(at);
        }
    }
    if let Some(at) = first_shifted {
        let error = Error::argument(
            "a line seems to be missing: from about here the results fit later references, and the \
             file ends with an empty line",
        );
        let hint = "a sentence without a result needs an empty line in its own place";
        return Err(results.place(positions[0][at], error.with_hint(hint)));
    }
    let error = Error::argument("this last line is empty, and counts as a missing result");
    context::warn(results.place(positions[0][count - 1], error));
    Ok(())
}

/// Says where the words of a parse first differ from those of its reference, if they do.
fn first_difference(found: &[Symbol], expected: &[Symbol]) -> Option<String> {
    for (number, (&word, &right)) in (1..).zip(found.iter().zip(expected)) {
        if with_known_brackets(word, |own| own == right) != right {
            return Some(format!("word {number} is `{word}`, not `{right}`"));
        }
    }
    (found.len() != expected.len())
        .then(|| format!("it has {}, not {}", counted(found.len(), "word"), expected.len()))
}

/// The edits that turn results into their closest references, and the lengths of those.
#[derive(Clone, Copy, Default)]
struct Edits {
    count: usize,
    length: usize,
}

impl Edits {
    /// Adds a result and its references, each as the numbers of its symbols. Returns its edits.
    fn add(&mut self, result: &[u32], references: &[Vec<u32>]) -> usize {
        let edits = |reference: &Vec<u32>| Self {
            count: levenshtein::distance(result.iter().copied(), reference.iter().copied()),
            length: reference.len(),
        };
        let closest = references.iter().map(edits).min_by_key(|own| own.count).unwrap_or_default();
        self.join(closest);
        closest.count
    }

    fn join(&mut self, other: Self) {
        self.count += other.count;
        self.length += other.length;
    }
}

/// What the figures of some sentences are made of.
#[derive(Clone, Copy, Default)]
struct Totals {
    ngrams: BleuCounts,
    words: Edits,
    characters: Edits,
    wrong_sentences: usize,
    sentences: usize,
}

impl Totals {
    /// Adds a result, which its references follow. With `by`, only what that needs is counted.
    fn add(&mut self, texts: &[Vec<Symbol>], by: Option<Metric>) {
        let needs = |metrics: &[Metric]| by.is_none_or(|metric| metrics.contains(&metric));
        self.sentences += 1;
        if needs(&[Metric::Bleu, Metric::LengthRatio]) {
            self.ngrams += References::new(&texts[1..]).compare(&texts[0]);
        }
        if needs(&[Metric::WordErrors, Metric::SentenceErrors]) {
            let numbers = |text: &Vec<Symbol>| text.iter().map(|word| word.number()).collect();
            let texts: Vec<Vec<u32>> = texts.iter().map(numbers).collect();
            self.wrong_sentences += usize::from(self.words.add(&texts[0], &texts[1..]) > 0);
        }
        if needs(&[Metric::CharacterErrors]) {
            let numbers = |text: &Vec<Symbol>| spell(text, true).chars().map(u32::from).collect();
            let texts: Vec<Vec<u32>> = texts.iter().map(numbers).collect();
            self.characters.add(&texts[0], &texts[1..]);
        }
    }

    fn joined(mut self, other: Self) -> Self {
        self.ngrams += other.ngrams;
        self.words.join(other.words);
        self.characters.join(other.characters);
        self.wrong_sentences += other.wrong_sentences;
        self.sentences += other.sentences;
        self
    }
}

/// Returns the figures for sentences, of which only that of `by` counts if it is given.
fn score_sentences(
    texts: &[&Corpus],
    positions: &[Vec<usize>],
    longest: usize,
    by: Option<Metric>,
) -> Vec<(Metric, f64)> {
    let add = |mut totals: Totals, at: usize| {
        let words: Vec<Vec<Symbol>> =
            texts.iter().zip(positions).map(|(text, own)| words(&text.items()[own[at]])).collect();
        if words[1].len() <= longest && !words.iter().all(Vec::is_empty) {
            totals.add(&words, by);
        }
        totals
    };
    let parts = (0..positions[0].len()).into_par_iter().fold(Totals::default, add);
    let totals = parts.reduce(Totals::default, Totals::joined);
    vec![
        (Metric::Bleu, totals.ngrams.bleu()),
        (Metric::LengthRatio, totals.ngrams.length_ratio()),
        (Metric::WordErrors, percent(totals.words.count, totals.words.length)),
        (Metric::CharacterErrors, percent(totals.characters.count, totals.characters.length)),
        (Metric::SentenceErrors, percent(totals.wrong_sentences, totals.sentences)),
        (Metric::Sentences, totals.sentences as f64),
    ]
}

fn score_trees(
    parses: &Corpus,
    golds: &Corpus,
    positions: &[Vec<usize>],
    longest: usize,
) -> Result<Vec<(Metric, f64)>> {
    let bracketing = |text: &Corpus, at: usize| match &text.items()[at] {
        Item::Tree(tree) => Ok(Some(Bracketing::of(tree))),
        item if is_blank(item) => Ok(None),
        _ => Err(text.place(at, Error::argument("this is a sentence among trees"))),
    };
    let mut counts = BracketCounts::default();
    let mut skipped = 0;
    for (&at, &gold_at) in positions[0].iter().zip(&positions[1]) {
        let parse = bracketing(parses, at)?;
        let gold = bracketing(golds, gold_at)?;
        let expected = gold.as_ref().map_or(&[][..], |own| &own.words);
        if let Some(parse) = &parse
            && let Some(difference) = first_difference(&parse.words, expected)
        {
            let message = format!("this parse has other words than its reference: {difference}");
            return Err(parses.place(at, Error::argument(message)));
        }
        if let Some(gold) = gold.filter(|own| own.words.len() <= longest)
            && !parse.is_some_and(|own| counts.add(&own, &gold))
        {
            skipped += 1;
        }
    }
    Ok(vec![
        (Metric::F1, percent(2 * counts.matched, counts.found + counts.expected)),
        (Metric::Precision, percent(counts.matched, counts.found)),
        (Metric::Recall, percent(counts.matched, counts.expected)),
        (Metric::Exact, percent(counts.exact, counts.sentences)),
        (Metric::Sentences, counts.sentences as f64),
        (Metric::Skipped, f64::from(skipped)),
    ])
}

//! A string machine prepared for finding the best outputs of many lines.
//!
//! A line goes through the stages of the cascade one at a time. As long as a stage has only one
//! path for it, Viterbi's search hands one string to the next. From the first stage that has
//! several, all their paths are composed, as they are for a lattice from the start. A search whose
//! beam has dropped every path that could end is repeated with a wider one.
//!
//! Where all outputs are wanted, or the machine has flags, the paths are first listed by a lookup in
//! each stage. Only a line with very many paths then goes the other way.

use super::search::{GivenUp, Outcome, Scratch};
use super::spelt_words::{SpeltWords, long_symbols};
use super::stage::Stage;
use super::{Beam, Side, StringMachine, Trace, Transducer, cascade};
use crate::base::{Failure, Result, keep_first_of_each, limits};
use crate::symbol::{LongSymbols, Symbol, Tokens, composed, decomposed};
use crate::weight::Weight;

/// A string machine, and how lines are cut into symbols for it.
pub struct Rewriter<W> {
    /// The whole machine, which knows how it spells its input.
    machine: StringMachine<W>,
    /// Whether lines are cut into characters or words.
    tokens: Tokens,
    /// The parts whose composition is the machine.
    stages: Vec<Stage<W>>,
    /// Where lines are cut into words, this finds those that the machine expects as characters.
    spelt_words: Option<SpeltWords>,
    /// Where lines are cut into characters, these are the longer symbols to find among them.
    long_symbols: LongSymbols,
}

/// Why a line has no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// No path reads the symbol that follows these, or none ends where the line does.
    Stuck {
        /// The symbols that some path reads.
        read: Vec<Symbol>,
        /// The next symbol, unless the line ends there.
        next: Option<Symbol>,
    },
    /// The first machine of a cascade reads the line, but a later one rejects all its outputs.
    Later,
    /// No path reads the line, and it is not known where they get stuck.
    Line,
    /// The input is a lattice, and none of its strings has an output.
    Lattice,
}

/// Which results are wanted for each line. The default is the best one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// The greatest number of results.
    pub count: usize,
    /// Whether each result is given only once, with its best derivation.
    pub distinct: bool,
}

impl Wanted {
    /// Every distinct output of a string machine, with the weight of its best path. Of infinitely
    /// many, the best [`Self::OF_ENDLESS`] are listed, with a warning.
    pub const ALL: Self = Self { count: usize::MAX, distinct: true };
    /// So many outputs stand for infinitely many.
    pub const OF_ENDLESS: usize = 100;
}

impl Default for Wanted {
    fn default() -> Self {
        Self { count: 1, distinct: false }
    }
}

/// Outputs with their weights, best first, or the reason that there are none.
pub type Outputs<W> = Result<Vec<(W, Vec<Symbol>)>, Rejection>;

impl<W: Weight> Rewriter<W> {
    /// Prepares a machine. Without `tokens` lines are cut into characters, which is refused if it
    /// reads words.
    pub fn new(machine: &StringMachine<W>, tokens: Option<Tokens>) -> Result<Self> {
        let parts = cascade::parts(machine);
        let has_words = tokens == Some(Tokens::Words);
        let mut longer = LongSymbols::default();
        if tokens == Some(Tokens::Longest) {
            longer = machine.spelling(Side::Input).long_symbols().clone();
        } else if !has_words {
            // A model of words would take each character for an unknown word.
            if let Some(model) = parts[0].as_model()
                && let Some(word) = model
                    .trie
                    .vocabulary()
                    .find(|&own| own.is_word() && own != model.trie.marks.unknown)
            {
                return Err(Failure::ReadsWords(word.to_string()));
            }
            longer = long_symbols(&cascade::built(&parts)?, tokens)?;
        }
        let stages = cascade::stages(&parts)?;
        let spelt_words = has_words.then(|| SpeltWords::new(&stages));
        Ok(Self {
            machine: machine.clone(),
            tokens: tokens.unwrap_or_default(),
            stages,
            spelt_words,
            long_symbols: longer,
        })
    }

    /// Makes the memory that one thread reuses from line to line, for searches with some beam.
    pub fn scratch(&self, beam: Beam) -> Scratch<'_, W> {
        Scratch::new(beam)
    }

    /// Finds the best outputs of a lattice, with its own weights multiplied in.
    pub fn of_lattice<'a>(
        &'a self,
        lattice: &Transducer<W>,
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let outputs =
            widening(scratch, |scratch| composed_outputs(&self.stages, lattice, wanted, scratch))?;
        Ok(outputs.map_err(|_| Rejection::Lattice))
    }

    /// Finds the best outputs of a line. Under longest match, different symbols may be joined to the
    /// same text. So it is then left to the caller to make a list of all outputs distinct.
    pub fn outputs<'a>(
        &'a self,
        line: &str,
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        Ok(self.read(line, wanted, scratch)?.1)
    }

    /// Cuts a line into symbols, and finds their best outputs.
    fn read<'a>(
        &'a self,
        line: &str,
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<(Vec<Symbol>, Outputs<W>)> {
        let as_written = |text: &str| self.long_symbols.join(self.tokens.cut_as_written(text));
        let input = if line.is_ascii() {
            as_written(line)
        } else {
            self.long_symbols.join(self.machine.spelling(Side::Input).cut(line, self.tokens))
        };
        let outputs = self.of_symbols(&input, wanted, scratch)?;
        if outputs.is_ok() || line.is_ascii() {
            return Ok((input, outputs));
        }
        // A machine may spell a letter one way in one word, and another way in the next.
        let mut tried = Vec::new();
        for spelling in [line, &composed(line), &decomposed(line)] {
            let other = as_written(spelling);
            if other == input || tried.contains(&other) {
                continue;
            }
            if let found @ Ok(_) = self.of_symbols(&other, wanted, scratch)? {
                return Ok((other, found));
            }
            tried.push(other);
        }
        Ok((input, outputs))
    }

    /// Follows a line through each machine of the cascade, to the output that it is given.
    pub fn trace(&self, line: &str, beam: Beam) -> Result<Trace> {
        let (input, outputs) = self.read(line, Wanted::default(), &mut self.scratch(beam))?;
        let output = outputs.ok().and_then(|mut outputs| outputs.pop()).map(|(_, output)| output);
        StringMachine::string(&input).compose(&self.machine).trace(output)
    }

    /// Finds the outputs of a line that is cut into symbols, and refuses one whose words the
    /// machine expects as characters.
    fn of_symbols<'a>(
        &'a self,
        input: &[Symbol],
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let input = match &self.stages[0] {
            Stage::Model { model, .. } => model.trie.marks.stripped(input),
            Stage::Machine(_) => input,
        };
        let is_listed = wanted == Wanted::ALL || self.machine.has_flags();
        let listed = if is_listed { self.paths(input, scratch) } else { Err(GivenUp) };
        let outputs = match listed {
            Ok(paths) if paths.is_empty() => Err(Rejection::Line),
            Ok(paths) => {
                let is_compared_later = wanted == Wanted::ALL && self.tokens == Tokens::Longest;
                Ok(chosen(
                    paths,
                    Wanted { distinct: wanted.distinct && !is_compared_later, ..wanted },
                ))
            }
            Err(GivenUp) => widening(scratch, |scratch| self.search(input, wanted, scratch))?,
        };
        if let (Ok(_), Some(spelt_words)) = (&outputs, &self.spelt_words) {
            spelt_words.check(&self.stages, input)?;
        }
        Ok(outputs)
    }

    /// Lists the weight and the output of each path that reads a string.
    fn paths(
        &self,
        input: &[Symbol],
        scratch: &mut Scratch<W>,
    ) -> Result<Vec<(W, Vec<Symbol>)>, GivenUp> {
        let trail = &mut scratch.trail;
        trail.steps = 0;
        trail.is_passed_on = self.stages.len() > 1;
        let mut paths = Vec::new();
        self.stages[0].lookup().ok_or(GivenUp)?.paths(&W::one(), input, trail, &mut paths)?;
        for (at, stage) in self.stages.iter().enumerate().skip(1) {
            trail.is_passed_on = at + 1 < self.stages.len();
            for (weight, string) in std::mem::take(&mut paths) {
                stage.lookup().ok_or(GivenUp)?.paths(&weight, &string, trail, &mut paths)?;
            }
        }
        Ok(paths)
    }

    /// Passes a string through the stages.
    fn search<'a>(
        &'a self,
        input: &[Symbol],
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let mut so_far = W::one();
        let mut string: Option<Vec<Symbol>> = None;
        for (at, stage) in self.stages.iter().enumerate() {
            let current = string.as_deref().unwrap_or(input);
            let needs_only_best = wanted.count == 1 && at + 1 == self.stages.len();
            match stage.best(current, scratch) {
                Outcome::Stuck(read) if at == 0 => {
                    return Ok(Err(Rejection::Stuck {
                        read: input[..read].to_vec(),
                        next: input.get(read).copied(),
                    }));
                }
                Outcome::Stuck(_) => return Ok(Err(Rejection::Later)),
                Outcome::Found { weight, output, is_only } if is_only || needs_only_best => {
                    so_far = so_far.times(&weight);
                    string = Some(output);
                }
                _ => {
                    let lattice = Transducer::string(current);
                    let mut outputs =
                        composed_outputs(&self.stages[at..], &lattice, wanted, scratch)?;
                    for (weight, _) in outputs.iter_mut().flatten() {
                        *weight = so_far.times(weight);
                    }
                    return Ok(outputs);
                }
            }
        }
        so_far.check_range()?;
        Ok(Ok(vec![(so_far, string.unwrap_or_default())]))
    }
}

/// Picks the wanted results from those of all paths.
#[inline]
fn chosen<W: Weight>(mut paths: Vec<(W, Vec<Symbol>)>, wanted: Wanted) -> Vec<(W, Vec<Symbol>)> {
    if paths.len() > 1 {
        paths.sort_by(|first, second| second.0.rank(&first.0));
        if wanted.distinct {
            keep_first_of_each(&mut paths, |(_, output)| output);
        }
        paths.truncate(wanted.count);
    }
    paths
}

/// Repeats a search with ever wider beams, until it finds something or has dropped nothing.
#[inline]
fn widening<'a, W>(
    scratch: &mut Scratch<'a, W>,
    search: impl Fn(&mut Scratch<'a, W>) -> Result<Outputs<W>>,
) -> Result<Outputs<W>> {
    let beam = scratch.beam;
    if beam.is_full() {
        return search(scratch);
    }
    let mut outputs = search(scratch);
    while matches!(outputs, Ok(Err(_))) && scratch.beam.has_cut {
        scratch.beam = scratch.beam.widened();
        outputs = search(scratch);
    }
    scratch.beam = beam;
    outputs
}

/// Builds the paths of a lattice through some stages, and picks the best.
fn composed_outputs<'a, W: Weight>(
    stages: &'a [Stage<W>],
    lattice: &Transducer<W>,
    wanted: Wanted,
    scratch: &mut Scratch<'a, W>,
) -> Result<Outputs<W>> {
    let Wanted { mut count, distinct } = wanted;
    let mut product = None;
    for (at, stage) in stages.iter().enumerate() {
        let so_far = product.as_ref().unwrap_or(lattice);
        if count == 1
            && let Some(best) = decided_by_model(&stages[at..], so_far, scratch)
        {
            return Ok(Ok(vec![best]));
        }
        product = Some(stage.after(so_far, &mut scratch.beam)?);
    }
    let all = product.as_ref().unwrap_or(lattice);
    if wanted == Wanted::ALL {
        count = match all.strings(Side::Output, &limits::LIST_LENGTH) {
            Err(Failure::Infinite(_)) => {
                scratch.is_endless = true;
                Wanted::OF_ENDLESS
            }
            strings => strings?.len().max(1),
        };
    }
    let paths = if distinct { all.best_outputs(count)? } else { all.best_paths(count)? };
    if paths.is_empty() {
        return Ok(Err(Rejection::Later));
    }
    Ok(Ok(paths.iter().map(|path| (path.weight.clone(), path.side(Side::Output))).collect()))
}

/// Returns the best output of a lattice, if the first stage is a model that decides it. That is so
/// if the later stages take nothing from the model's best path, and could add nothing to another.
fn decided_by_model<'a, W: Weight>(
    stages: &'a [Stage<W>],
    lattice: &Transducer<W>,
    scratch: &mut Scratch<'a, W>,
) -> Option<(W, Vec<Symbol>)> {
    let [Stage::Model { model, is_signed: false }, later @ ..] = stages else { return None };
    if !later.iter().all(Stage::cannot_gain) {
        return None;
    }
    let (weight, mut string) = model.best_after(lattice, &mut scratch.beam)?;
    for stage in later {
        match stage.best(&string, scratch) {
            Outcome::Found { weight, output, .. } if weight == W::one() => string = output,
            _ => return None,
        }
    }
    Some((weight, string))
}

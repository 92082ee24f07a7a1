//! A string machine prepared for finding the best outputs of many lines.
//!
//! A line goes through the stages of the cascade one at a time. As long as a stage has only one
//! path for it, Viterbi's search hands one string to the next. From the first stage that has
//! several, all their paths are composed.

use super::search::{Outcome, Scratch, Search};
use super::spelt_words::{SpeltWords, check_reads_characters};
use super::{Side, StringMachine, Transducer, cascade};
use crate::base::Result;
use crate::symbol::{Symbol, Tokens};
use crate::weight::Weight;

/// A string machine, and how lines are cut into symbols for it.
pub struct Rewriter<W> {
    /// The whole machine, which knows how it spells its input.
    machine: StringMachine<W>,
    /// Whether lines are cut into characters or words.
    tokens: Tokens,
    /// The transducers whose composition is the machine.
    stages: Vec<Search<W>>,
    /// Where lines are cut into words, this finds those that the machine expects as characters.
    spelt_words: Option<SpeltWords>,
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
}

/// Which outputs of a line are asked for.
#[derive(Clone, Copy)]
struct Wanted {
    /// The most outputs to find.
    count: usize,
    /// Whether only the best path of each output counts.
    distinct: bool,
}

/// Outputs with their weights, best first, or the reason that there are none.
pub type Outputs<W> = Result<Vec<(W, Vec<Symbol>)>, Rejection>;

impl<W: Weight> Rewriter<W> {
    /// Prepares a machine. Without `tokens` lines are cut into characters, which is refused if it
    /// reads words.
    pub fn new(machine: &StringMachine<W>, tokens: Option<Tokens>) -> Result<Self> {
        let stages: Vec<Search<W>> =
            cascade::stages(machine)?.into_iter().map(Search::new).collect();
        if tokens != Some(Tokens::Words) {
            check_reads_characters(&stages, tokens)?;
        }
        let spelt_words = (tokens == Some(Tokens::Words)).then(|| SpeltWords::new(&stages));
        Ok(Self {
            machine: machine.clone(),
            tokens: tokens.unwrap_or_default(),
            stages,
            spelt_words,
        })
    }

    /// Makes the memory that one thread reuses from line to line.
    pub fn scratch(&self) -> Scratch<'_, W> {
        let sizes = self.stages.iter().map(|stage| stage.machine().state_count());
        Scratch::new(sizes.max().unwrap_or(0))
    }

    /// Finds up to `count` outputs of a line: those of the best paths or, if `distinct`, the best
    /// different ones.
    pub fn outputs<'a>(
        &'a self,
        line: &str,
        count: usize,
        distinct: bool,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let wanted = Wanted { count, distinct };
        if line.is_ascii() {
            return self.of_symbols(&self.tokens.cut_as_written(line), wanted, scratch);
        }
        let respelt = self.machine.spelling(Side::Input).cut(line, self.tokens);
        let outputs = self.of_symbols(&respelt, wanted, scratch)?;
        if outputs.is_err() {
            // A machine may spell a letter one way in one word, and another way in the next.
            for input in [self.tokens.cut_as_written(line), self.tokens.cut(line)] {
                if input != respelt
                    && let found @ Ok(_) = self.of_symbols(&input, wanted, scratch)?
                {
                    return Ok(found);
                }
            }
        }
        Ok(outputs)
    }

    /// Finds the outputs of a line that is cut into symbols, and refuses one whose words the
    /// machine expects as characters.
    fn of_symbols<'a>(
        &'a self,
        input: &[Symbol],
        wanted: Wanted,
        scratch: &mut Scratch<'a, W>,
    ) -> Result<Outputs<W>> {
        let outputs = self.search(input, wanted, scratch)?;
        if let (Ok(_), Some(spelt_words)) = (&outputs, &self.spelt_words) {
            spelt_words.check(&self.stages, input)?;
        }
        Ok(outputs)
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
                    return composed_outputs(&self.stages[at..], current, &so_far, wanted);
                }
            }
        }
        so_far.check_range()?;
        Ok(Ok(vec![(so_far, string.unwrap_or_default())]))
    }
}

/// Builds all paths of a string through some stages, and picks the best. `so_far` is the weight of
/// the string.
fn composed_outputs<W: Weight>(
    stages: &[Search<W>],
    string: &[Symbol],
    so_far: &W,
    Wanted { count, distinct }: Wanted,
) -> Result<Outputs<W>> {
    let mut all = Transducer::string(string);
    for stage in stages {
        all = all.compose(stage.machine())?;
    }
    let paths = if distinct { all.best_outputs(count)? } else { all.best_paths(count)? };
    if paths.is_empty() {
        return Ok(Err(Rejection::Later));
    }
    Ok(Ok(paths.iter().map(|path| (so_far.times(&path.weight), path.side(Side::Output))).collect()))
}

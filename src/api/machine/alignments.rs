//! The best alignments of many pairs of strings.

use rayon::prelude::*;

use crate::api::{Result, Text};
use crate::kernel::Operand;
use crate::learn::{Aligner, Example, Normalization, Progress, spell_out};
use crate::machine::Machine;
use crate::weight::{Real, Weight};

/// A string that a machine reads, with one that it writes.
#[derive(Clone, Debug, PartialEq)]
pub struct TextPair {
    /// What is read.
    pub input: Text,
    /// What is written.
    pub output: Text,
}

/// Returns some of a string's symbols, which print as it does.
fn part(text: &Text, from: u32, to: u32) -> Text {
    let symbols = text.symbols[from as usize..to as usize].into();
    Text { symbols, spaced: text.has_words(), is_uncut: false }
}

impl Machine {
    /// Finds the best path of a string machine for each pair, in parallel, and cuts the pair into
    /// pieces wherever that path could end. A pair without a path gives `None`.
    pub fn alignments(&self, pairs: &[TextPair]) -> Result<Vec<Option<Vec<TextPair>>>> {
        let operand = |text: &Text| Operand::String(text.symbols.clone());
        let mut examples = Vec::with_capacity(pairs.len());
        for TextPair { input, output } in pairs {
            examples.push(Example {
                input: operand(input),
                output: Some(operand(output)),
                count: Real::one(),
            });
        }
        let mut machine = self.convert(Real::SEMIRING)?.built::<Real>("`alignments`")?;
        if machine.has_classes() {
            machine = spell_out(&machine, &examples, Normalization::Joint)?.into();
        }

        let aligner = Aligner::new(&machine);
        let align = |TextPair { input, output }: &TextPair| {
            let Some(cuts) = aligner.best_cuts(&input.symbols, &output.symbols)? else {
                return Ok(None);
            };
            let mut pieces = Vec::new();
            let mut start = Progress::default();
            for end in cuts {
                if end != start {
                    pieces.push(TextPair {
                        input: part(input, start.read, end.read),
                        output: part(output, start.written, end.written),
                    });
                }
                start = end;
            }
            Ok(Some(pieces))
        };
        pairs.par_iter().map(align).collect()
    }
}

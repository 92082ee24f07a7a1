//! What a model makes of each place in a sequence: substitutions, variants and windows.

use std::collections::BTreeSet;
use std::path::Path;

use super::Predictor;
use crate::api::data::{Allele, Locus};
use crate::api::{Data, DataOptions, Item, Origin, Result};
use crate::base::{Error, context, counted};
use crate::draw::{self, PictureFormat};
use crate::format::genome::vcf;
use crate::format::records::DataFormat;
use crate::kernel::Operand;
use crate::learn::svm::Substitution;
use crate::symbol::Symbol;
use crate::weight::Real;

/// The effects of this many substitutions are computed at once.
const SUBSTITUTIONS_AT_ONCE: usize = 1 << 16;
/// Windows with about this many symbols in all are predicted at once.
const SYMBOLS_AT_ONCE: usize = 1 << 21;
/// A longer sequence is not drawn.
const LONGEST_DRAWN: usize = 5_000;

/// What one change to a sequence does to its decision values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Effect<'a> {
    /// The name of the record or, for a place in a genome, of the genome's sequence.
    pub name: &'a str,
    /// The position of the first symbol that changes, counting from one.
    pub position: u64,
    /// What was there.
    pub old: &'a str,
    /// What is there instead.
    pub new: &'a str,
    /// How much each decision value rises.
    pub changes: &'a [f64],
}

/// The decision values of one window of a sequence.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scanned<'a> {
    /// The name of the record or, for a region of a genome, of the genome's sequence.
    pub name: &'a str,
    /// The number of symbols before the window.
    pub start: u64,
    /// The number of symbols up to its end.
    pub end: u64,
    /// Its decision values.
    pub decisions: &'a [f64],
}

/// The windows of a scan.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    /// The number of symbols in each.
    pub length: usize,
    /// The distance from the start of one to that of the next.
    pub step: usize,
}

impl Origin {
    /// Returns where a record's positions count from.
    fn start(&self) -> Locus {
        let name = || self.name().map_or_else(|| self.to_string(), String::from);
        self.locus().cloned().unwrap_or_else(|| Locus { sequence: name().into(), start: 0 })
    }
}

impl Predictor {
    /// Returns some records as the model takes them, which must all be strings.
    fn strings(&self, data: &Data) -> Result<Vec<Operand<Real>>> {
        if let Some(at) = data.items().iter().position(|item| !matches!(item, Item::Text(_))) {
            return Err(data.origins()[at].error("only a string has positions, and this is none"));
        }
        self.operands(data)
    }

    /// Tells `report` what each single substitution in each record does, in the order of the records
    /// and of their positions.
    ///
    /// The new symbols are those of the support vectors. If those are bases, unknown and
    /// ambiguous ones are left out.
    pub fn substitutions(
        &mut self,
        data: &Data,
        report: &mut dyn FnMut(Effect) -> Result<()>,
    ) -> Result<()> {
        let strings = self.strings(data)?;
        let known = self.svm().alphabet();
        let substitutes = known.substitutes();
        let mut alphabet: BTreeSet<Symbol> = known.symbols().collect();
        for string in &strings {
            alphabet.extend(string.as_string().unwrap_or_default());
        }
        let alphabet = Vec::from_iter(alphabet);

        let mut pending = Vec::new();
        for (string, operand) in strings.iter().enumerate() {
            for (position, &old) in operand.as_string().unwrap_or_default().iter().enumerate() {
                let others = substitutes.iter().filter(|&&symbol| symbol != old);
                pending.extend(others.map(|&symbol| Substitution { string, position, symbol }));
                if pending.len() >= SUBSTITUTIONS_AT_ONCE {
                    self.report_effects(
                        data,
                        &strings,
                        std::mem::take(&mut pending),
                        &alphabet,
                        report,
                    )?;
                }
            }
        }
        self.report_effects(data, &strings, pending, &alphabet, report)
    }

    /// Computes and reports the effects of some substitutions, which are in the order of the strings.
    fn report_effects(
        &mut self,
        data: &Data,
        strings: &[Operand<Real>],
        mut substitutions: Vec<Substitution>,
        alphabet: &[Symbol],
        report: &mut dyn FnMut(Effect) -> Result<()>,
    ) -> Result<()> {
        let (Some(first), Some(last)) = (substitutions.first(), substitutions.last()) else {
            return Ok(());
        };
        let records = first.string..last.string + 1;
        for substitution in &mut substitutions {
            substitution.string -= records.start;
        }
        let strings = &strings[records.clone()];
        let starts: Vec<Locus> = data.origins()[records].iter().map(Origin::start).collect();
        let effects = self.prepared().effects(strings, &substitutions, alphabet)?;
        for (own, changes) in
            substitutions.iter().zip(effects.chunks(effects.len() / substitutions.len()))
        {
            let Locus { sequence, start } = &starts[own.string];
            let old = strings[own.string].as_string().unwrap_or_default()[own.position];
            let position = start + own.position as u64 + 1;
            report(Effect {
                name: sequence,
                position,
                old: &old.name(),
                new: &own.symbol.name(),
                changes,
            })?;
        }
        Ok(())
    }

    /// Tells `report` of the effects in a file as it arrives: of its [variants](Self::variants) if it
    /// is VCF or there is a `window`, and else of each single substitution.
    pub fn effects(
        &mut self,
        path: &Path,
        options: &DataOptions,
        window: Option<usize>,
        report: &mut dyn FnMut(Effect) -> Result<()>,
    ) -> Result<()> {
        let is_vcf = match options.format {
            Some(format) => format == DataFormat::Vcf,
            None => vcf::is_file(path),
        };
        if window.is_some() || is_vcf {
            return self.variants(path, options, window, report);
        }
        let svm = self.svm().clone();
        svm.each_batch(path, options, &mut |data| self.substitutions(&data, report))
    }

    /// Tells `report` what each allele of a VCF file does, in the genome that the options name.
    ///
    /// A variant is scored in the middle of `window` bases. By default that is the median length of
    /// the support vectors.
    pub fn variants(
        &mut self,
        path: &Path,
        options: &DataOptions,
        window: Option<usize>,
        report: &mut dyn FnMut(Effect) -> Result<()>,
    ) -> Result<()> {
        let Some(genome) = &options.genome else {
            return Err(Error::setting(
                "the variants of a VCF file need their genome; name it with ⟦genome⟧",
            ));
        };
        let svm = self.svm().clone();
        let mut lengths: Vec<usize> = svm.model.support.iter().map(Operand::size).collect();
        lengths.sort_unstable();
        let window =
            window.unwrap_or(lengths.get(lengths.len() / 2).map_or(1, |&median| median.max(1)));
        if window == 0 {
            return Err(Error::setting("⟦window⟧ must be at least 1"));
        }

        let kernel = svm.kernel();
        let reading = svm.reading(&kernel, options);
        let folds = svm.training(options.case).folds(true);
        reading.variants(path, genome, window, &mut |alleles, batch| {
            let predictions = self.predict(&reading.cut(batch, folds))?;
            for (at, Allele { locus, old, new }) in alleles.iter().enumerate() {
                let pairs =
                    predictions.decisions(2 * at + 1).iter().zip(predictions.decisions(2 * at));
                let changes: Vec<f64> = pairs.map(|(after, before)| after - before).collect();
                report(Effect {
                    name: &locus.sequence,
                    position: locus.start + 1,
                    old,
                    new,
                    changes: &changes,
                })?;
            }
            Ok(())
        })
    }

    /// Draws the effects of all substitutions in one record. The model must have one decision.
    pub fn draw_effects(&mut self, data: &Data, format: PictureFormat) -> Result<String> {
        let strings = self.strings(data)?;
        let [string] = &strings[..] else {
            let records = counted(strings.len(), "record");
            return Err(Error::argument(format!(
                "a picture shows one record, but there are {records}"
            )));
        };
        if self.svm().model.decisions.len() > 1 {
            return Err(Error::argument(
                "a picture shows one decision, but this model has more than two classes",
            ));
        }
        if !(1..=LONGEST_DRAWN).contains(&string.size()) {
            let size = string.size();
            return Err(Error::argument(format!(
                "a picture shows 1 to {LONGEST_DRAWN} symbols, not {size}"
            )));
        }
        let Locus { sequence, start } = data.origins()[0].start();
        let mut track = draw::Track {
            title: sequence.to_string(),
            start,
            sequence: string
                .as_string()
                .unwrap_or_default()
                .iter()
                .map(Symbol::to_string)
                .collect(),
            rows: self.svm().alphabet().substitutes().iter().map(Symbol::to_string).collect(),
            cells: Vec::new(),
        };
        self.substitutions(data, &mut |effect| {
            let row = track.rows.iter().position(|name| name == effect.new).unwrap_or(0);
            let column = (effect.position - start - 1) as usize;
            track.cells.push(draw::TrackCell { row, column, value: effect.changes[0] });
            Ok(())
        })?;
        Ok(track.draw(format)?)
    }

    /// Tells `report` of each whole window of each record, in order.
    pub fn scan(
        &mut self,
        data: &Data,
        windows: Windows,
        report: &mut dyn FnMut(Scanned) -> Result<()>,
    ) -> Result<()> {
        let Windows { length, step } = windows;
        if length == 0 || step == 0 {
            return Err(Error::setting("⟦window⟧ and ⟦step⟧ must be at least 1"));
        }
        let strings = self.strings(data)?;
        let starts: Vec<Locus> = data.origins().iter().map(Origin::start).collect();
        let symbols = |record: usize| strings[record].as_string().unwrap_or_default();
        let mut places = (0..strings.len()).flat_map(|record| {
            let offsets = 0..(symbols(record).len() + 1).saturating_sub(length);
            offsets.step_by(step).map(move |offset| (record, offset))
        });
        let mut null_count = 0;
        loop {
            let batch: Vec<(usize, usize)> =
                places.by_ref().take(SYMBOLS_AT_ONCE / length + 1).collect();
            if batch.is_empty() {
                break;
            }
            let window = |&(record, offset): &(usize, usize)| {
                Operand::String(symbols(record)[offset..][..length].into())
            };
            let (values, nulls) = self.prepared().decide(batch.iter().map(window).collect())?;
            null_count += nulls.len();
            for (&(record, offset), decisions) in
                batch.iter().zip(values.chunks(values.len() / batch.len()))
            {
                let start = starts[record].start + offset as u64;
                report(Scanned {
                    name: &starts[record].sequence,
                    start,
                    end: start + length as u64,
                    decisions,
                })?;
            }
        }

        if null_count > 0 {
            let windows = counted(null_count, "window");
            context::note(format!("K(x, x) is 0 for {windows}, whose value is the bias alone"));
        }
        let short: Vec<usize> =
            (0..strings.len()).filter(|&at| strings[at].size() < length).collect();
        if let Some(&first) = short.first() {
            let records = counted(short.len(), "record");
            context::note(format!(
                "no whole window fits {records}; the first is {}",
                data.origins()[first]
            ));
        }
        Ok(())
    }

    /// Does the same for the records of a file, as they arrive.
    pub fn scan_file(
        &mut self,
        path: &Path,
        options: &DataOptions,
        windows: Windows,
        report: &mut dyn FnMut(Scanned) -> Result<()>,
    ) -> Result<()> {
        let svm = self.svm().clone();
        svm.each_batch(path, options, &mut |data| self.scan(&data, windows, report))
    }
}

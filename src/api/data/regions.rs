//! Records that are places in a genome.

use std::path::Path;
use std::sync::Arc;

use super::read::{Batch, Reading};
use crate::api::Result;
use crate::base::{Error, context, counted};
use crate::format::file;
use crate::format::genome::{self, Genome, bed, vcf};
use crate::format::records::{Content, DataFormat, Record};

/// Where a record starts in a genome.
#[derive(Clone, Debug)]
pub struct Locus {
    /// The name of the sequence.
    pub sequence: Arc<str>,
    /// The number of bases before it there.
    pub start: u64,
}

/// The bases that an allele replaces, and its own.
pub struct Allele {
    /// Where it is.
    pub locus: Locus,
    /// What the genome has.
    pub old: String,
    /// What it has instead.
    pub new: String,
}

/// A batch ends once it has this many bases, since a short line may stand for many.
const BASES_AT_ONCE: usize = 2 << 20;

impl Reading<'_> {
    /// Returns the genome, if a file is to be read as places in it.
    pub fn genome_for(&self, path: &Path) -> Option<&Path> {
        match self.options.format.or(DataFormat::of_extension(&file::extension(path))) {
            None | Some(DataFormat::Bed | DataFormat::Vcf) => self.options.genome.as_deref(),
            Some(_) => None,
        }
    }

    /// Hands on the regions of a BED file as sequences.
    pub(super) fn regions(
        &self,
        path: &Path,
        genome: &Path,
        consume: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        if file::extension(path) == "vcf" || self.options.format == Some(DataFormat::Vcf) {
            return Err(bed::is_vcf().in_file(path));
        }
        let mut genome = Genome::open(genome)?;
        let mut batch = Batch::of_sequences(path);
        let mut size = 0;
        let mut count = 0;
        genome::lines(path, self.batch_bytes, &mut |lines| {
            for &(line, text) in lines {
                let placed = |error: Error| error.at(line).in_file(path);
                let Some(region) = bed::region(text, count == 0).map_err(placed)? else { continue };
                let bed::Region { sequence, bases, name } = region;
                genome.check(sequence, &bases).map_err(placed)?;
                let name = name.map_or_else(
                    || format!("{sequence}:{}-{}", bases.start, bases.end),
                    String::from,
                );
                batch.loci.push(Locus { sequence: sequence.into(), start: bases.start });
                let bases = genome.bases(sequence, bases)?;
                size += bases.len();
                count += 1;
                batch.records.push(Record {
                    line,
                    name: Some(name),
                    label: None,
                    content: Content::Text(bases),
                });
                if self.batch_bytes.is_some()
                    && (size >= BASES_AT_ONCE || Some(&(line, text)) == lines.last())
                {
                    size = 0;
                    consume(std::mem::replace(&mut batch, Batch::of_sequences(path)))?;
                }
            }
            Ok(())
        })?;
        if count == 0 {
            return Err(Error::format("there are no regions in this file").in_file(path));
        }
        if batch.records.is_empty() { Ok(()) } else { consume(batch) }
    }

    /// Hands on the alleles of a VCF file. Each has two records: the `window` bases around it as they
    /// are in the genome, and then with the allele in place.
    pub fn variants(
        &self,
        path: &Path,
        genome: &Path,
        window: usize,
        consume: &mut dyn FnMut(&[Allele], Batch) -> Result<()>,
    ) -> Result<()> {
        let mut genome = Genome::open(genome)?;
        let mut count = 0;
        let mut unspelt = 0;
        let mut first_unspelt = None;
        genome::lines(path, self.batch_bytes, &mut |lines| {
            for lines in lines.chunks(BASES_AT_ONCE / window + 1) {
                let mut alleles = Vec::new();
                let mut batch = Batch::of_sequences(path);
                for &(line, text) in lines {
                    let placed = |error: Error| error.at(line).in_file(path);
                    let Some(variant) = vcf::variant(text).map_err(placed)? else { continue };
                    count += 1;
                    unspelt += variant.unspelt;
                    if variant.unspelt > 0 {
                        first_unspelt.get_or_insert(line);
                    }
                    // Callers of structural variants write N for REF.
                    if variant.alleles.is_empty() {
                        continue;
                    }
                    let [before, own, after] =
                        surroundings(&mut genome, &variant, window, &placed)?;
                    for &allele in &variant.alleles {
                        // Letter case has no meaning in VCF, so the allele takes that of the genome.
                        let is_lower = own.starts_with(char::is_lowercase);
                        let new =
                            if is_lower { allele.to_lowercase() } else { allele.to_uppercase() };
                        for middle in [&own, &new] {
                            let content = Content::Text(format!("{before}{middle}{after}"));
                            batch.records.push(Record { line, name: None, label: None, content });
                        }
                        let locus =
                            Locus { sequence: variant.sequence.into(), start: variant.bases.start };
                        alleles.push(Allele {
                            locus,
                            old: variant.reference.into(),
                            new: allele.into(),
                        });
                    }
                }
                consume(&alleles, batch)?;
            }
            Ok(())
        })?;
        if count == 0 {
            return Err(Error::format("there are no variants in this file").in_file(path));
        }
        if let Some(line) = first_unspelt {
            let message = format!(
                "skipped {} whose bases are not spelt out; the first is here",
                counted(unspelt, "allele")
            );
            context::note(Error::format(message).at(line).in_file(path));
        }
        Ok(())
    }
}

/// Reads the bases before a variant, its own and those after it, which make a window unless the
/// sequence ends first. `placed` gives an error the variant's place.
fn surroundings(
    genome: &mut Genome,
    variant: &vcf::Variant,
    window: usize,
    placed: &dyn Fn(Error) -> Error,
) -> Result<[String; 3]> {
    let vcf::Variant { sequence, ref bases, reference, .. } = *variant;
    genome.check(sequence, bases).map_err(placed)?;
    // A long deletion has as much on each side as a single base does.
    let start = bases.start.saturating_sub((window as u64 - 1) / 2);
    let end = bases.end.saturating_add(window as u64 / 2).min(genome.length(sequence)?);
    genome.check(sequence, &(start..end)).map_err(placed)?;
    let mut before = genome.bases(sequence, start..end)?;
    let after = before.split_off((bases.end - start) as usize);
    let own = before.split_off((bases.start - start) as usize);
    if !own.eq_ignore_ascii_case(reference) {
        let message = format!(
            "REF is `{reference}`, but the genome has `{own}` at {sequence}:{}",
            bases.start + 1
        );
        return Err(placed(
            Error::format(message).with_hint("the two files may be of different assemblies"),
        ));
    }
    Ok([before, own, after])
}

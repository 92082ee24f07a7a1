//! VCF: a place in a genome on each line, with the bases there and those that may replace them.

use std::ops::Range;
use std::path::Path;

use super::{fields, position};
use crate::base::Error;
use crate::format::file;

/// One line.
pub struct Variant<'a> {
    /// The name of the sequence that it lies in.
    pub sequence: &'a str,
    /// The bases that it replaces, counting from zero.
    pub bases: Range<u64>,
    /// What the genome should have there.
    pub reference: &'a str,
    /// The alleles that are spelt out.
    pub alleles: Vec<&'a str>,
    /// The number of the others, such as `<DEL>`, `*` or a breakend.
    pub unspelt: usize,
}

/// Tells whether a field is some bases.
fn is_spelt(field: &str) -> bool {
    !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Reads a line, unless it is part of the header.
pub fn variant(line: &str) -> Result<Option<Variant<'_>>, Error> {
    // A spreadsheet puts quotes around the lines of the header that hold commas.
    if line.trim_start_matches('"').starts_with('#') {
        return Ok(None);
    }
    let [sequence, place, _, reference, alleles, ..] = fields(line)[..] else {
        return Err(Error::format("a line of VCF needs CHROM, POS, ID, REF and ALT"));
    };
    if place.eq_ignore_ascii_case("POS") {
        return Ok(None);
    }
    let Some(start) = position(place, "POS")?.checked_sub(1) else {
        return Err(Error::format("POS counts from 1, so 0 is no base"));
    };
    if !is_spelt(reference) {
        return Err(Error::format(format!("REF must be one or more bases, not `{reference}`")));
    }
    let mut variant = Variant {
        sequence,
        bases: start..start + reference.len() as u64,
        reference,
        alleles: Vec::new(),
        unspelt: 0,
    };
    for allele in alleles.trim_matches('"').split(',') {
        if allele == "NA" {
            return Err(Error::format("ALT is `NA`, which may be two bases or a missing value")
                .with_hint("write `.` for a missing value, or `na` for the bases"));
        } else if is_spelt(allele) {
            variant.alleles.push(allele);
        } else if allele.contains(['<', '[', ']', '*', '.']) {
            variant.unspelt += 1;
        } else {
            return Err(Error::format(format!("ALT must be one or more bases, not `{allele}`"))
                .with_hint("VCF writes an insertion or a deletion with the base before it, in REF and in ALT"));
        }
    }
    Ok(Some(variant))
}

/// Tells whether a file's extension or its first line shows VCF. A pipe is not looked into.
pub fn is_file(path: &Path) -> bool {
    file::extension(path) == "vcf"
        || file::beginning(path).is_some_and(|text| text.starts_with("##fileformat=VCF"))
}

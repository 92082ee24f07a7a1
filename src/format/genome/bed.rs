//! BED: a region of a genome on each line.

use std::ops::Range;

use super::{fields, position};
use crate::base::Error;

/// One region.
pub struct Region<'a> {
    /// The name of the sequence that it lies in.
    pub sequence: &'a str,
    /// Its bases, counting from zero.
    pub bases: Range<u64>,
    /// Its own name, if it has one.
    pub name: Option<&'a str>,
}

/// Reads a line, unless it is a comment or a setting for a browser. `is_first` says whether it may
/// still be a header that names the columns.
pub fn region(line: &str, is_first: bool) -> Result<Option<Region<'_>>, Error> {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    if first_word.starts_with("##fileformat=VCF") || line.starts_with("#CHROM\tPOS") {
        return Err(is_vcf());
    }
    if first_word.starts_with('#') || ["track", "browser"].contains(&first_word) {
        return Ok(None);
    }
    let fields = fields(line);
    let [sequence, start, end, ref rest @ ..] = fields[..] else {
        return Err(Error::format("a line of BED needs a sequence's name, a start and an end")
            .with_hint(
                "with ⟦genome⟧, a file is BED unless its extension or ⟦format⟧ says otherwise",
            ));
    };
    let is_title = |field: &str, title| field.to_lowercase().ends_with(title);
    if is_first && is_title(start, "start") && (is_title(end, "end") || is_title(end, "stop")) {
        return Ok(None);
    }
    let bases = position(start, "the start")?..position(end, "the end")?;
    if bases.start > bases.end {
        return Err(Error::format(format!(
            "this region starts at {start}, after its end at {end}"
        )));
    }
    let name = rest.first().copied().filter(|&name| !name.is_empty() && name != ".");
    Ok(Some(Region { sequence, bases, name }))
}

/// Makes the error for VCF where regions are wanted.
pub fn is_vcf() -> Error {
    Error::format("this is VCF, which holds variants and not regions")
        .with_hint("`svm effects` prints a line for each variant; a pipe needs ⟦format vcf⟧")
}

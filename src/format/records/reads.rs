//! FASTA and FASTQ.

use super::{Content, Record};
use crate::format::Fault;
use crate::format::file::filled_lines;

fn headed(line: usize, header: &str, sequence: String) -> Record {
    let words = || header.split_whitespace();
    let key = words().find(|word| word.get(..6).is_some_and(|key| key.eq_ignore_ascii_case("label=")));
    let label = key.map(|word| {
        let rest = &header[word.as_ptr().addr() - header.as_ptr().addr() + 6..];
        rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')).map_or(&word[6..], |(label, _)| label)
    });
    Record {
        line,
        name: words().next().map(String::from),
        label: label.filter(|label| !label.is_empty()).map(String::from),
        content: Content::Text(sequence),
    }
}

fn append_folded(sequence: &mut String, line: &str) {
    line.split_whitespace().for_each(|piece| sequence.push_str(&piece.to_uppercase()));
}

/// Whether a line could be part of a sequence.
pub fn is_sequence(line: &str) -> bool {
    line.chars().all(|c| c.is_ascii_alphabetic() || matches!(c, '*' | '-' | '.'))
}

/// Whether a line is much more like a sequence than like words: all capitals, or all bases.
pub fn is_plain_sequence(line: &str) -> bool {
    let all = |is_letter: fn(char) -> bool| line.chars().all(|c| is_letter(c) || " *-.".contains(c));
    all(|c| c.is_ascii_uppercase()) || all(|c| "acgtunACGTUN".contains(c)) || (line.len() >= 20 && is_sequence(line))
}

pub fn is_comment(line: &str) -> bool {
    line.starts_with([';', '#'])
}

pub fn fasta(text: &str) -> Result<Vec<Record>, Fault> {
    let mut records: Vec<Record> = Vec::new();
    for (number, line) in filled_lines(text).filter(|(_, line)| !is_comment(line)) {
        match (line.strip_prefix('>'), records.last_mut().map(|record| &mut record.content)) {
            (Some(header), _) => records.push(headed(number, header, String::new())),
            (None, Some(_)) if line.contains('>') => {
                return Err(Fault::new("a `>` stands inside a sequence")
                    .at(number)
                    .hint("a header needs a line of its own"));
            }
            (None, Some(Content::Text(sequence))) => append_folded(sequence, line),
            (None, _) => {
                return Err(Fault::new("FASTA must start with a `>` header")
                    .at(number)
                    .hint("for one sequence a line, pass --format lines"));
            }
        }
    }
    Ok(records)
}

pub fn fastq(text: &str) -> Result<Vec<Record>, Fault> {
    let (mut records, mut lines) = (Vec::new(), filled_lines(text));
    while let Some((number, line)) = lines.next() {
        let header =
            line.strip_prefix('@').ok_or_else(|| Fault::new("a FASTQ record must start with `@`").at(number))?;
        let (mut sequence, cut_short) =
            (String::new(), || Fault::new("this FASTQ record is cut short").at(number).unfinished());
        while let Some(line) = Some(lines.next().ok_or_else(cut_short)?.1).filter(|line| !line.starts_with('+')) {
            append_folded(&mut sequence, line);
        }
        // Qualities may themselves start with `@` or `+`, so only their length tells where they end.
        let mut missing = sequence.len();
        while missing > 0 {
            let (number, qualities) = lines.next().ok_or_else(cut_short)?;
            missing = missing
                .checked_sub(qualities.len())
                .ok_or_else(|| Fault::new("the qualities are not as long as their sequence").at(number))?;
        }
        records.push(headed(number, header, sequence));
    }
    Ok(records)
}

//! Training examples: trees or strings, alone or in pairs.

use super::fields::{are_quoted, pair_header, tab_separated, unquoted};
use super::file::untrimmed_lines;
use super::records::{self, Content, Record};
use super::{Fault, brackets, tiburon, weight};
use crate::base::counted;
use crate::weight::{Real, Weight};

pub struct Entry {
    pub line: usize,
    pub items: Vec<Content>,
    pub count: Real,
}

fn looks_like_tree(field: &str) -> bool {
    field.trim_end().ends_with(')') && field.split_whitespace().next().is_some_and(|first| first.contains('('))
}

/// A line without the `# 3` after its last bracket, and that number's text.
fn split_count(line: &str) -> (&str, Option<&str>) {
    let is_count =
        |(before, after): &(&str, &str)| before.trim_end().ends_with(')') && after.trim().parse::<f64>().is_ok();
    line.rsplit_once('#')
        .filter(is_count)
        .map_or((line, None), |(before, after)| (before.trim_end(), Some(after.trim())))
}

fn count(text: Option<&str>) -> Result<Real, Fault> {
    let count = text.map_or(Ok(Real::one()), weight::<Real>)?;
    if count.is_zero() || count.is_negative() { Err(Fault::new("a count must be more than zero")) } else { Ok(count) }
}

/// Examples of `width` items, which tabs separate. A column holds trees if at least half of it looks like `(S a b)` or
/// `S(a b)`. A treebank on its own may spread its trees over lines. As in Tiburon, a file with trees may have `%`
/// comments and a count after a tree; among sentences alone, `%` and `#` are words.
pub fn read(text: &str, width: usize, may_be_trees: bool) -> Result<Vec<Entry>, Fault> {
    let mut lines: Vec<(usize, &str)> = untrimmed_lines(text).collect();
    if width > 1 {
        lines.drain(..pair_header(&lines).unwrap_or(0));
    } else if let Some(reads) = records::reads(text) {
        let entry = |Record { line, content, .. }| Entry { line, items: vec![content], count: Real::one() };
        return Ok(reads?.into_iter().map(entry).collect());
    }
    let is_comment = |line: &str| line.starts_with('%') && (width == 1 || !line.contains('\t'));
    let bare: Vec<&str> =
        lines.iter().filter(|(_, line)| !is_comment(line)).map(|(_, line)| split_count(line).0).collect();
    let half_are = |test: &dyn Fn(&str) -> bool| {
        may_be_trees && 2 * bare.iter().filter(|line| test(line)).count() >= bare.len().max(1)
    };
    let has_brackets = |line: &str| line.contains(['(', ')']);
    let is_balanced = |line: &&str| line.matches('(').count() == line.matches(')').count();
    // Where no tree spans lines, a line without brackets is an example of its own.
    let is_treebank = width == 1
        && bare.first().is_some_and(|line| line.trim_start().starts_with('('))
        && (half_are(&has_brackets) || (may_be_trees && is_balanced(&text)))
        && (bare.iter().all(|line| has_brackets(line)) || !bare.iter().all(is_balanced));
    let has_trees: Vec<bool> =
        (0..width).map(|column| half_are(&|line| line.split('\t').nth(column).is_some_and(looks_like_tree))).collect();
    lines.retain(|(_, line)| !(is_comment(line) && (is_treebank || has_trees.contains(&true))));
    if lines.is_empty() {
        return Err(Fault::new("there are no examples in this file"));
    } else if is_treebank {
        return treebank(&lines);
    }
    let is_quoted = width > 1 && are_quoted(lines.iter().map(|&(_, line)| line));
    let example = |number: usize, line: &str| {
        let (line, times) = if has_trees.last() == Some(&true) { split_count(line) } else { (line, None) };
        let fields: Vec<&str> = if width == 1 { vec![line] } else { tab_separated(line, width) };
        if fields.len() != width {
            return Err(Fault::new(format!(
                "expected an input and an output with a tab between, but found {}",
                counted(fields.len(), "field")
            )));
        }
        let item = |(field, &is_tree): (&&str, &bool)| match field.trim() {
            text if !is_tree
                || (!has_brackets(text) && !text.starts_with('"') && text.contains(' ') && !text.contains('#')) =>
            {
                Ok(Content::Text(if is_quoted { unquoted(text) } else { text.into() }))
            }
            text if text.starts_with('(') => brackets::read_one(text).map(Content::Tree),
            text => tiburon::read_tree(text).map(Content::Tree),
        };
        let items = fields.iter().zip(&has_trees).map(item).collect::<Result<_, _>>()?;
        Ok(Entry { line: number, items, count: count(times)? })
    };
    lines.iter().map(|&(number, line)| example(number, line).map_err(|fault| fault.at(number))).collect()
}

/// A count belongs to the tree that ends before it.
fn treebank(lines: &[(usize, &str)]) -> Result<Vec<Entry>, Fault> {
    let (mut text, mut counts, mut last) = (String::new(), Vec::new(), 1);
    for &(number, line) in lines {
        let (line, times) = split_count(line);
        text.extend(std::iter::repeat_n('\n', number - std::mem::replace(&mut last, number)));
        text += line;
        counts.extend(times.map(|times| (number, times)));
    }
    let entry = |(line, tree)| Entry { line, items: vec![Content::Tree(tree)], count: Real::one() };
    let mut entries: Vec<Entry> = brackets::read_all(&text)?.into_iter().map(entry).collect();
    for (number, times) in counts {
        let before = entries.partition_point(|entry| entry.line <= number);
        if let Some(entry) = entries[..before].last_mut() {
            entry.count = count(Some(times)).map_err(|fault| fault.at(number))?;
        }
    }
    Ok(entries)
}

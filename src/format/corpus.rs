//! Training examples: trees or strings, alone or in pairs.

use super::{Fault, brackets, tiburon};
use crate::base::counted;
use crate::trees::Tree;

pub enum Item {
    Tree(Tree),
    Text(String),
}

/// Each example's line, and its `width` items, which tabs separate. A column holds trees if most of it looks like
/// `(S a b)` or `S(a b)`. A treebank on its own may spread its trees over lines.
pub fn read(text: &str, width: usize, may_be_trees: bool) -> Result<Vec<(usize, Vec<Item>)>, Fault> {
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
    let looks_like_tree =
        |field: &str| field.ends_with(')') && field.split_whitespace().next().is_some_and(|first| first.contains('('));
    let is_mostly_trees = |column: usize| {
        2 * lines
            .iter()
            .filter(|(_, line)| line.split('\t').nth(column).is_some_and(|field| looks_like_tree(field.trim())))
            .count()
            > lines.len()
    };
    let opens_treebank =
        lines.first().ok_or_else(|| Fault::new("there are no examples in this file"))?.1.trim_start().starts_with('(');
    if may_be_trees
        && width == 1
        && opens_treebank
        && 2 * lines.iter().filter(|(_, line)| line.contains(['(', ')'])).count() > lines.len()
    {
        return Ok(brackets::read_all(text)?.into_iter().map(|(line, tree)| (line, vec![Item::Tree(tree)])).collect());
    }
    let has_trees: Vec<bool> = (0..width).map(|column| may_be_trees && is_mostly_trees(column)).collect();
    let example = |line: &str| {
        let fields: Vec<&str> = if width == 1 { vec![line] } else { line.split('\t').collect() };
        if fields.len() != width {
            return Err(Fault::new(format!(
                "expected an input and an output with a tab between, but found {}",
                counted(fields.len(), "field")
            )));
        }
        let item = |(field, &is_tree): (&&str, &bool)| match field.trim() {
            text if !is_tree => Ok(Item::Text(text.into())),
            text if text.starts_with('(') => brackets::read_one(text).map(Item::Tree),
            text => tiburon::read_tree(text).map(Item::Tree),
        };
        fields.iter().zip(&has_trees).map(item).collect()
    };
    lines.iter().map(|&(number, line)| Ok((number, example(line).map_err(|fault| fault.at(number))?))).collect()
}

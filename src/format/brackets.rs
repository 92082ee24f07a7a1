//! Trees in bracket form, as treebanks lay them out.

use super::Fault;
use crate::symbol::Symbol;
use crate::trees::Tree;

/// All trees of a text, each with the line that it starts on. A tree may span lines and have an unlabelled outer
/// bracket, and `(x)` is the leaf x. Between trees, a line that starts with `%` is a comment.
pub fn read_all(text: &str) -> Result<Vec<(usize, Tree)>, Fault> {
    let (mut trees, mut nodes) = (Vec::new(), Vec::<(Symbol, u32)>::new());
    // For each open bracket, the position of its node once it has a label.
    let mut open: Vec<Option<usize>> = Vec::new();
    let (mut wants_label, mut first_line, has_brackets) = (false, 0, text.contains('('));
    for (number, line) in (1..).zip(text.lines()) {
        if open.is_empty() && has_brackets && line.starts_with('%') {
            continue;
        }
        for token in tokens(line) {
            if open.is_empty() {
                first_line = number;
            }
            match token {
                "(" if wants_label && open.len() > 1 => {
                    return Err(Fault::new("a bracket inside a tree has no label").at(number));
                }
                "(" => open.push(None),
                ")" if wants_label => return Err(Fault::new("a pair of brackets is empty").at(number)),
                ")" => _ = open.pop().ok_or_else(|| Fault::new("this `)` closes nothing").at(number))?,
                label => {
                    match open.iter().rev().nth(usize::from(wants_label)) {
                        Some(&Some(parent)) => nodes[parent].1 += 1,
                        _ if !nodes.is_empty() => {
                            return Err(Fault::new("an unlabelled bracket holds more than one tree").at(number));
                        }
                        _ => {}
                    }
                    if let Some(own) = open.last_mut().filter(|_| wants_label) {
                        *own = Some(nodes.len());
                    }
                    nodes.push((if label == "ε" { Symbol::EPSILON } else { Symbol::named(label) }, 0));
                }
            }
            wants_label = token == "(";
            if open.is_empty() {
                trees.push((first_line, Tree(std::mem::take(&mut nodes))));
            }
        }
    }
    if open.is_empty() {
        Ok(trees)
    } else {
        Err(Fault::new("a `(` of this tree is never closed").at(first_line).unfinished())
    }
}

pub fn read_one(text: &str) -> Result<Tree, Fault> {
    match <[_; 1]>::try_from(read_all(text).map_err(|fault| Fault { line: None, is_unfinished: false, ..fault })?) {
        Ok([(_, tree)]) => Ok(tree),
        Err(trees) => Err(Fault::new(format!("expected one tree, but found {}", trees.len()))
            .hint("a tree is written (S (NP I) (VP sleep))")),
    }
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let pieces = line.split_whitespace().flat_map(|word| word.split_inclusive(['(', ')']));
    pieces
        .flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.len() - usize::from(piece.ends_with(['(', ')'])))))
        .filter(|token| !token.is_empty())
}

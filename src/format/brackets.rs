//! Trees in bracket form, as treebanks lay them out.

use super::tiburon;
use crate::base::{Error, limits};
use crate::symbol::{Symbol, composed, split_words};
use crate::trees::Tree;

/// Reads all trees of a text, each with the line that it starts on. A tree may span lines and have
/// an unlabelled outer bracket, and `(x)` is the leaf x. Between trees, a line that starts with `%`
/// is a comment.
pub fn read_all(text: &str) -> Result<Vec<(usize, Tree)>, Error> {
    let has_brackets = text.contains('(');
    read_skipping(text, |_, line| has_brackets && line.starts_with('%'))
}

/// Reads the trees of a treebank's file. Between them may be headers, `#` comments, and lines of
/// markup such as `<S ID=1>`.
pub fn read_treebank(text: &str) -> Result<Vec<(usize, Tree)>, Error> {
    read_skipping(text, |_, line| is_aside(line))
}

/// Reads a treebank, or what a parser has written, in the order of the lines. A line of its own may also
/// hold a tree in Tiburon's notation, or a failed parse, which gives `None`.
pub fn read_parses(text: &str) -> Result<Vec<(usize, Option<Tree>)>, Error> {
    let mut own_lines = Vec::new();
    let trees = read_skipping(text, |number, line| {
        if is_aside(line) {
            return true;
        }
        let stands_alone = is_failed_parse(line) || starts_as_tiburons(line);
        if stands_alone {
            own_lines.push((number, line));
        }
        stands_alone
    })?;
    for pair in trees.windows(2) {
        if pair[0].0 == pair[1].0 && pair.iter().any(|(_, tree)| tree.nodes().len() == 1) {
            return Err(Error::format(
                "expected a bracketed tree, but found words outside any bracket",
            )
            .at(pair[0].0)
            .with_hint("a tree is written (S (NP I) sleep), or S(NP(I) sleep)"));
        }
    }

    let mut parses: Vec<_> = trees.into_iter().map(|(line, tree)| (line, Some(tree))).collect();
    for (number, line) in own_lines {
        if is_failed_parse(line) {
            parses.push((number, None));
        } else {
            let line = composed(line);
            let tree = tiburon::read_tree(tiburon::without_weight(&line));
            parses.push((number, Some(tree.map_err(|error| error.at(number))?)));
        }
    }
    parses.sort_by_key(|&(line, _)| line);
    Ok(parses)
}

/// Tells whether a line starts with a bracket, or looks like a whole tree in Tiburon's notation.
pub fn looks_like_tree(line: &str) -> bool {
    line.starts_with('(')
        || (starts_as_tiburons(line) && tiburon::without_weight(line).ends_with(')'))
}

/// Tells whether a line starts with a label that a bracket follows at once, as `S(a b)` does.
fn starts_as_tiburons(line: &str) -> bool {
    let first = split_words(line).next().unwrap_or_default();
    first.contains('(') && !first.starts_with(['(', ')'])
}

/// Tells whether a line is what parsers write for a sentence without a parse.
fn is_failed_parse(line: &str) -> bool {
    matches!(
        tokens(line).take(6).collect::<Vec<_>>()[..],
        ["(", ")"] | ["(", "(", ")", ")"] | ["(", "TOP" | "ROOT" | "S1", "(", ")", ")"]
    )
}

/// Tells whether a line between the trees of a treebank is a header, a comment or markup.
fn is_aside(line: &str) -> bool {
    let line = line.trim();
    is_header(line) || line.starts_with('#') || is_markup(line)
}

/// Tells whether a line between trees is a `%` comment, or one of the Penn Treebank's own: a line
/// of its copyright notice, the mark that ends a text, or an utterance's name such as `(
/// @0y0012sx-a-11 )`.
pub fn is_header(line: &str) -> bool {
    let line = line.trim();
    if line.starts_with('%') || line.starts_with("*x*") {
        return true;
    }
    match tokens(line).take(5).collect::<Vec<_>>()[..] {
        ["(", "END_OF_TEXT_UNIT", ")"] | ["(", "TOP", "END_OF_TEXT_UNIT", ")"] => true,
        ["(", name, ")"] => name.len() > 1 && name.starts_with('@'),
        _ => false,
    }
}

/// Tells whether a line starts and ends with a tag, and has no tree between.
fn is_markup(line: &str) -> bool {
    let has_tree = line.split('>').any(|after_tag| after_tag.trim_start().starts_with('('));
    line.starts_with('<') && line.ends_with('>') && !has_tree
}

/// Reads a text that holds exactly one tree.
pub fn read_one(text: &str) -> Result<Tree, Error> {
    let mut trees = read_all(text).map_err(Error::without_line)?;
    if trees.len() != 1 {
        return Err(Error::format(format!("expected one tree, but found {}", trees.len()))
            .with_hint("a tree is written (S (NP I) (VP sleep))"));
    }
    Ok(trees.remove(0).1)
}

/// Reads all trees of a text, passing over the lines between trees that `is_skipped` picks. That is
/// given each with its number.
fn read_skipping<'a>(
    text: &'a str,
    mut is_skipped: impl FnMut(usize, &'a str) -> bool,
) -> Result<Vec<(usize, Tree)>, Error> {
    let mut trees = Vec::new();
    let mut tree = PartialTree::default();
    let mut first_line = 0;
    for (number, line) in (1..).zip(text.lines()) {
        if tree.open.is_empty() && is_skipped(number, line) {
            continue;
        }
        for token in tokens(line) {
            if tree.open.is_empty() {
                first_line = number;
            }
            tree.add(token).map_err(|error| error.at(number))?;
            if tree.open.is_empty() {
                trees.push((first_line, Tree(std::mem::take(&mut tree.nodes))));
            }
        }
    }
    if !tree.open.is_empty() {
        return Err(Error::format("a `(` of this tree is never closed").at(first_line));
    }
    Ok(trees)
}

/// A tree whose tokens are still arriving.
#[derive(Default)]
struct PartialTree {
    /// These are its labels so far, each with its number of children.
    nodes: Vec<(Symbol, u32)>,
    /// This holds, for each open bracket, the position of its node once it has a label.
    open: Vec<Option<usize>>,
    /// The last token was `(`.
    wants_label: bool,
}

impl PartialTree {
    /// Takes the next bracket or label.
    fn add(&mut self, token: &str) -> Result<(), Error> {
        match token {
            "(" if self.wants_label && self.open.len() > 1 => {
                return Err(Error::format("a bracket inside a tree has no label"));
            }
            "(" => self.open.push(None),
            ")" if self.wants_label => return Err(Error::format("a pair of brackets is empty")),
            ")" => {
                self.open.pop().ok_or_else(|| Error::format("this `)` closes nothing"))?;
            }
            label => self.add_node(label)?,
        }
        self.wants_label = token == "(";
        Ok(())
    }

    /// Adds a leaf, or the node of the bracket just opened.
    fn add_node(&mut self, label: &str) -> Result<(), Error> {
        limits::STRING_LENGTH.check(self.nodes.len() + 1, "nodes in a tree")?;
        let enclosing = &self.open[..self.open.len() - usize::from(self.wants_label)];
        if let Some(&Some(parent)) = enclosing.last() {
            self.nodes[parent].1 += 1;
        } else if !self.nodes.is_empty() {
            return Err(Error::format("an unlabelled bracket holds more than one tree"));
        }
        if self.wants_label {
            self.open.pop();
            self.open.push(Some(self.nodes.len()));
        }
        let symbol = if label == "ε" { Symbol::EPSILON } else { Symbol::named(&composed(label)) };
        self.nodes.push((symbol, 0));
        Ok(())
    }
}

/// Returns the brackets and the labels of a line.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let mut words = split_words(line);
    let mut rest = "";
    std::iter::from_fn(move || {
        if rest.is_empty() {
            rest = words.next()?;
        }
        let length = rest.find(['(', ')']).unwrap_or(rest.len()).max(1);
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(token)
    })
}

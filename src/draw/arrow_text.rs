//! What is written on the arrows of a string machine, kept to a few short lines.

use super::{symbol_text, weight_text};
use crate::base::Numbering;
use crate::strings::Transition;
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// The most lines on one arrow.
const MOST_LINES: usize = 8;
/// The most ranges and words that are shown of one class.
const MOST_PARTS: usize = 6;
/// The most transitions that are listed one by one although they differ only in the symbol read.
const MOST_ALIKE: usize = 4;

/// What the labels of one machine can leave out.
#[derive(Clone, Copy)]
pub struct Brevity {
    /// Whether every transition writes what it reads, so that outputs are not shown.
    pub is_acceptor: bool,
    /// Whether some weight is not one, so that weights are shown.
    pub is_weighted: bool,
}

impl Brevity {
    /// Returns a text with `/weight` after it, if weights are shown.
    pub fn weighed<W: Weight>(self, text: String, weight: &W) -> String {
        if self.is_weighted { format!("{text}/{}", weight_text(weight)) } else { text }
    }

    /// Returns the lines of an arrow. Many transitions that differ only in the symbol read become
    /// one, on a class.
    pub fn lines<W: Weight>(self, transitions: &[&Transition<W>]) -> Vec<String> {
        // One line more than fits is enough to show that there are too many.
        let mut lines = Vec::new();
        for group in alike(transitions).iter().take(MOST_LINES + 1) {
            let class = Class::of_symbols(group.iter().filter_map(|member| member.input.symbol()));
            if group.len() > MOST_ALIKE && class.size() == Some(group.len()) {
                lines.push(self.class_line(class_text(&class), group[0]));
            } else {
                lines.extend(group.iter().take(MOST_LINES + 1).map(|member| self.line(member)));
            }
        }

        if lines.len() > MOST_LINES {
            lines.truncate(MOST_LINES - 1);
            lines.push(format!("… {} in all", transitions.len()));
        }
        lines
    }

    /// Returns the line for one transition.
    fn line<W: Weight>(self, transition: &Transition<W>) -> String {
        let input = label_text(transition.input);
        if self.is_acceptor || transition.input.is_class() {
            self.class_line(input, transition)
        } else {
            self.pair_line(&input, transition)
        }
    }

    /// Returns the line for an input that stands alone if it is copied, as a class does.
    fn class_line<W: Weight>(self, input: String, transition: &Transition<W>) -> String {
        if transition.is_identity() {
            self.weighed(input, &transition.weight)
        } else {
            self.pair_line(&input, transition)
        }
    }

    /// Returns the line `input:output/weight`.
    fn pair_line<W: Weight>(self, input: &str, transition: &Transition<W>) -> String {
        self.weighed(format!("{input}:{}", label_text(transition.output)), &transition.weight)
    }
}

/// Groups the transitions that differ only in the symbol read, in the order of their first members.
fn alike<'a, W: Weight>(transitions: &[&'a Transition<W>]) -> Vec<Vec<&'a Transition<W>>> {
    let mut kinds = Numbering::default();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for &transition in transitions {
        let reads_symbol = transition.input.symbol().is_some();
        let output = if transition.is_identity() { Label::COPY } else { transition.output };
        let kind = kinds.number((reads_symbol, output, &transition.weight));
        groups.resize_with(kinds.len(), Vec::new);
        groups[kind as usize].push(transition);
    }
    groups
}

/// Returns the text for a symbol, a class or ε.
fn label_text(label: Label) -> String {
    match label.class() {
        Some(class) => class_text(class),
        None => symbol_text(label.symbol().unwrap_or_default()),
    }
}

/// Returns a class as a regular expression writes it, cut short if it is long.
fn class_text(class: &Class) -> String {
    let listed = class.listed();
    let ranges = listed.char_ranges().into_iter().map(|(first, last)| range_text(first, last));
    let words = listed.listed_words().into_iter().map(|word| format!(" '{word}'"));
    let mut parts: Vec<String> = ranges.chain(words).take(MOST_PARTS + 1).collect();
    if parts.is_empty() {
        return "Σ".into();
    }
    if let Some(excess) = parts.get_mut(MOST_PARTS) {
        *excess = "…".into();
    }
    let negation = if class.is_open() { "^" } else { "" };
    format!("[{negation}{}]", parts.concat().trim_start())
}

/// Returns a range of characters as it stands in a class.
fn range_text(first: char, last: char) -> String {
    let escaped = |character: char| {
        if "-]^\\'".contains(character) {
            format!("\\{character}")
        } else {
            symbol_text(Symbol::of_char(character))
        }
    };
    match u32::from(last) - u32::from(first) {
        0 => escaped(first),
        1 => format!("{}{}", escaped(first), escaped(last)),
        _ => format!("{}-{}", escaped(first), escaped(last)),
    }
}

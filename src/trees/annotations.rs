//! What the Penn Treebank adds to its categories and words: traces, indices and function tags.

use super::Tree;
use crate::symbol::Symbol;

/// The label above a trace or another empty element.
pub const EMPTY_ELEMENT: &str = "-NONE-";

/// A choice among the kinds of annotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    /// Whether `-NONE-` nodes are chosen, with the constituents that hold nothing else.
    pub traces: bool,
    /// Whether the numbers in `NP-1`, `NP=2` and `*T*-1` are chosen.
    pub indices: bool,
    /// Whether the other suffixes of a label are chosen, as in `NP-SBJ`.
    pub function_tags: bool,
}

/// Splits a label into its category and its suffixes, each of which starts with `-` or `=`. A label
/// such as `-LRB-`, which starts or ends with one of those, is all category.
fn split(label: &str) -> (&str, Vec<&str>) {
    const MARKS: [char; 2] = ['-', '='];
    let mut category = label;
    let mut suffixes = Vec::new();
    if !label.starts_with(MARKS) && !label.ends_with(MARKS) {
        while let Some(at) = category.rfind(MARKS) {
            suffixes.push(&category[at..]);
            category = &category[..at];
        }
    }
    suffixes.reverse();
    (category, suffixes)
}

/// Tells whether a suffix is an index, and not a function tag.
fn is_index(suffix: &str) -> bool {
    suffix.len() > 1 && suffix[1..].bytes().all(|byte| byte.is_ascii_digit())
}

impl Annotations {
    /// Returns the kinds that occur in some labels of inner nodes.
    pub(crate) fn among(labels: impl IntoIterator<Item = Symbol>) -> Self {
        let mut found = Self::default();
        for label in labels {
            let name = label.name();
            found.traces |= name == EMPTY_ELEMENT;
            let (_, suffixes) = split(&name);
            for suffix in suffixes {
                found.indices |= is_index(suffix);
                found.function_tags |= !is_index(suffix);
            }
        }
        found
    }

    /// Returns a label with only these kinds of suffix.
    fn label(self, label: Symbol) -> Symbol {
        let name = label.name();
        let (category, suffixes) = split(&name);
        if suffixes.is_empty() {
            return label;
        }
        let mut kept = category.to_owned();
        for suffix in suffixes {
            let is_wanted = if is_index(suffix) { self.indices } else { self.function_tags };
            if is_wanted {
                kept += suffix;
            }
        }
        Symbol::named(&kept)
    }
}

impl Tree {
    /// Returns the tree with only some kinds of annotation, unless nothing is left of it. Words
    /// stay as they are.
    pub(crate) fn keeping(&self, kept: Annotations) -> Option<Self> {
        let empty_element = Symbol::named(EMPTY_ELEMENT);
        // Going backwards meets children before their parent, and `sizes` holds how many nodes are
        // left of each.
        let mut reversed: Vec<(Symbol, u32)> = Vec::with_capacity(self.0.len());
        let mut sizes: Vec<usize> = Vec::new();
        for &(label, arity) in self.0.iter().rev() {
            if arity == 0 {
                reversed.push((label, 0));
                sizes.push(1);
                continue;
            }

            let mut below = 0;
            let mut children = 0;
            for size in sizes.drain(sizes.len() - arity as usize..) {
                below += size;
                children += u32::from(size > 0);
            }
            let first_below = reversed.len() - below;
            if children == 0 || (label == empty_element && !kept.traces) {
                reversed.truncate(first_below);
                sizes.push(0);
                continue;
            }

            if label == empty_element {
                // A trace is a word, so only its index may go.
                for (trace, _) in &mut reversed[first_below..] {
                    *trace = Annotations { function_tags: true, ..kept }.label(*trace);
                }
            }
            reversed.push((kept.label(label), children));
            sizes.push(below + 1);
        }
        reversed.reverse();
        if reversed.is_empty() { None } else { Some(Self(reversed)) }
    }
}

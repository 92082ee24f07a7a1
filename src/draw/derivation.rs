//! Trees, and derivations and paths with their two sides aligned.

use std::collections::BTreeSet;

use super::canvas::{Anchor, Canvas, Colour, Stroke, TextStyle, text_width};
use super::sketch::{Growth, Mark, Sketch, colour};
use super::{PictureFormat, check_count, dot, symbol_text, weight_caption};
use crate::base::Result;
use crate::strings::{Path, Side};
use crate::symbol::Symbol;
use crate::trees::{Tree, TreeDerivation};
use crate::weight::Weight;

/// The distance from the last line of a picture down to its caption.
const CAPTION_GAP: f64 = 32.0;

/// Draws a tree.
pub fn tree(tree: &Tree, format: PictureFormat) -> Result<String> {
    check_count(tree.nodes().len(), "node")?;
    let marks = tree.nodes().iter().map(|&(label, arity)| Mark::label(label, arity, None));
    Ok(one_tree(&Sketch::new(marks.collect()), None, format))
}

/// Draws a derivation. The source grows down and the target up, unless they are the same tree. What
/// one rule makes has one colour, and its words are joined.
pub fn derivation<W: Weight>(
    derivation: &TreeDerivation<W>,
    format: PictureFormat,
) -> Result<String> {
    let source = derivation.nodes(Side::Input);
    let target = derivation.nodes(Side::Output);
    let caption = weight_caption(&derivation.weight.to_number());
    if source == target {
        check_count(source.len(), "node")?;
        return Ok(one_tree(&coloured_by_step(&source), Some(&caption), format));
    }

    check_count(source.len() + target.len(), "node")?;
    let pair = TreePair {
        source: coloured_by_step(&source).with_aligned_leaves(),
        target: coloured_by_step(&target).with_aligned_leaves(),
        caption,
    };
    Ok(match format {
        PictureFormat::Dot => pair.as_dot(),
        PictureFormat::Svg | PictureFormat::Tikz => pair.paint().finish(format),
    })
}

/// Draws a path. Each symbol read stands above the one written with it.
pub fn path<W: Weight>(path: &Path<W>, format: PictureFormat) -> Result<String> {
    check_count(path.steps.len(), "step")?;
    let caption = weight_caption(&path.weight.to_number());
    Ok(match format {
        PictureFormat::Dot => path_as_dot(&path.steps, &caption),
        PictureFormat::Svg | PictureFormat::Tikz => {
            paint_path(&path.steps, &caption).finish(format)
        }
    })
}

/// Lays out one side of a derivation, given the step, label and arity of each node.
fn coloured_by_step(nodes: &[(usize, Symbol, u32)]) -> Sketch {
    let marks = nodes.iter().map(|&(step, label, arity)| Mark::label(label, arity, Some(step)));
    Sketch::new(marks.collect())
}

/// Draws a tree by itself.
pub fn one_tree(sketch: &Sketch, caption: Option<&str>, format: PictureFormat) -> String {
    if format == PictureFormat::Dot {
        let mut statements = sketch.statements("n", Growth::Down);
        statements.extend(caption.map(dot::caption));
        return dot::graph(&statements);
    }

    let mut canvas = Canvas::default();
    sketch.paint(&mut canvas, [0.0; 2], Growth::Down);
    if let Some(caption) = caption {
        canvas.text([sketch.width / 2.0, sketch.height() + CAPTION_GAP], Anchor::Middle, caption);
    }
    canvas.finish(format)
}

/// The two sides of a derivation, whose leaves face each other.
struct TreePair {
    /// The tree read.
    source: Sketch,
    /// The tree written.
    target: Sketch,
    /// The text below them.
    caption: String,
}

/// A line between two words that one rule makes.
struct WordLink {
    /// The word's position among the marks of the source.
    from: usize,
    /// The word's position among the marks of the target.
    to: usize,
    /// The rule's colour.
    ink: Colour,
}

impl TreePair {
    /// Joins the words of each rule. A rule does not say which of them go together, so they are
    /// paired in order.
    fn links(&self) -> Vec<WordLink> {
        let groups: BTreeSet<_> = self.source.marks.iter().map(|mark| mark.group).collect();
        let mut links = Vec::new();
        for group in groups {
            let words = |sketch: &Sketch| -> Vec<usize> {
                sketch.leaves().filter(|&at| sketch.marks[at].group == group).collect()
            };
            let read = words(&self.source);
            let written = words(&self.target);
            if read.is_empty() || written.is_empty() {
                continue;
            }
            let count = read.len().max(written.len());
            for at in 0..count {
                links.push(WordLink {
                    from: read[at * read.len() / count],
                    to: written[at * written.len() / count],
                    ink: colour(group),
                });
            }
        }
        links
    }

    /// Returns the picture as DOT.
    fn as_dot(&self) -> String {
        let mut statements = self.source.statements("s", Growth::Down);
        statements.extend(self.target.statements("t", Growth::Up));
        for WordLink { from, to, ink } in self.links() {
            statements.push(format!("s{from} -> t{to} [dir=none, style=dashed, color=\"{ink}\"]"));
        }
        for (prefix, sketch) in [("s", &self.source), ("t", &self.target)] {
            let leaves: String = sketch.leaves().map(|at| format!(" {prefix}{at};")).collect();
            statements.push(format!("{{ rank=same;{leaves} }}"));
        }
        statements.push(dot::caption(&self.caption));
        dot::graph(&statements)
    }

    /// Lays the picture out.
    fn paint(&self) -> Canvas {
        let Self { source, target, caption } = self;
        let mut canvas = Canvas::default();
        let height = source.height() + target.height() + 90.0;
        let above = source.paint(&mut canvas, [-source.width / 2.0, 0.0], Growth::Down);
        let below = target.paint(&mut canvas, [-target.width / 2.0, height], Growth::Up);

        for link in self.links() {
            let [x, y] = above[link.from];
            let [to_x, to_y] = below[link.to];
            let points = [[x, y + 11.0], [x, y + 40.0], [to_x, to_y - 40.0], [to_x, to_y - 11.0]];
            canvas.curve(&points, link.ink, Stroke::Dashed);
        }
        canvas.text([0.0, height + CAPTION_GAP], Anchor::Middle, caption);
        canvas
    }
}

/// Draws the steps of a path as a chain of states.
fn path_as_dot(steps: &[[Symbol; 2]], caption: &str) -> String {
    let mut statements =
        vec!["rankdir=LR".into(), "node [shape=circle]".into(), "0".into(), dot::caption(caption)];
    for (at, step) in steps.iter().enumerate() {
        let [read, written] = step.map(symbol_text);
        let label = dot::label(&[format!("{read}:{written}")]);
        statements.push(format!("{at} -> {} [label={label}]", at + 1));
    }
    dot::graph(&statements)
}

/// Draws the steps of a path as columns, in colour where they change the symbol.
fn paint_path(steps: &[[Symbol; 2]], caption: &str) -> Canvas {
    let mut canvas = Canvas::default();
    let mut left = 0.0;
    for step in steps {
        let [read, written] = step.map(symbol_text);
        let width = text_width(&read).max(text_width(&written)) + 14.0;
        let x = left + width / 2.0;
        let ink = colour(if read == written { None } else { Some(1) });
        let style = TextStyle::plain(ink);
        canvas.styled_text([x, 0.0], Anchor::Middle, &read, style);
        canvas.line([x, 11.0], [x, 33.0], ink);
        canvas.styled_text([x, 44.0], Anchor::Middle, &written, style);
        left += width;
    }
    canvas.text([left / 2.0, 44.0 + CAPTION_GAP], Anchor::Middle, caption);
    canvas
}

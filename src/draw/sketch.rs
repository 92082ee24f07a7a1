//! A tree of labels, each subtree in a vertical strip of its own.
//!
//! Strips do not overlap, so neither do labels. Three linear passes find their widths bottom-up,
//! place them top-down, and move each parent between its children. None recurses, so a tree may
//! have any depth.

use super::svg::{Anchor, Canvas, INK, Point, text_width};
use super::{dot, symbol_text};
use crate::symbol::Symbol;

/// The distance from a node down to its children.
pub const LEVEL_HEIGHT: f64 = 44.0;
/// The least distance between two labels.
const GAP: f64 = 16.0;
/// Colours that are dark enough for text, and apart in hue.
const COLOURS: [&str; 8] =
    ["#0b62b0", "#c2490b", "#0a7d55", "#a03c9a", "#8a6d00", "#c0213c", "#00778a", "#5b4bc4"];

/// Returns the colour of a group of marks, or plain ink for none.
pub fn colour(group: Option<usize>) -> &'static str {
    group.map_or(INK, |group| COLOURS[group % COLOURS.len()])
}

/// A node of a tree, as it is shown.
pub struct Mark {
    /// What is written for it.
    pub text: String,
    /// The number of its children.
    pub arity: usize,
    /// The group whose colour it shares.
    pub group: Option<usize>,
    /// Whether it is a state, and not a label.
    pub is_state: bool,
}

impl Mark {
    /// Returns the mark for a label. An ε above children joins them into a string.
    pub fn label(label: Symbol, arity: u32, group: Option<usize>) -> Self {
        let is_sequence = label == Symbol::EPSILON && arity > 0;
        let text = if is_sequence { "·".into() } else { symbol_text(label) };
        Self { text, arity: arity as usize, group, is_state: false }
    }
}

/// The way in which a tree grows from its root.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    /// The root is at the top.
    Down,
    /// The root is at the bottom.
    Up,
}

/// Where a mark stands in its sketch.
#[derive(Clone, Copy)]
struct Place {
    /// The distance of its middle from the left.
    x: f64,
    /// Its level, the root's being zero.
    level: usize,
}

/// The room that a subtree takes.
#[derive(Clone, Copy, Default)]
struct Strip {
    /// The width of its label or of its children, whichever is greater.
    width: f64,
    /// The width of its children's strips, which are centred in it.
    children: f64,
}

/// A tree that has been laid out.
pub struct Sketch {
    /// The nodes, in pre-order.
    pub marks: Vec<Mark>,
    /// The parent of each mark.
    parents: Vec<Option<usize>>,
    /// The place of each mark.
    places: Vec<Place>,
    /// The width of the whole.
    pub width: f64,
    /// The last level.
    depth: usize,
}

impl Sketch {
    /// Lays out a tree, given its nodes in pre-order.
    pub fn new(marks: Vec<Mark>) -> Self {
        let parents = parents(&marks);
        let strips = strips(&marks, &parents);
        let mut places = place_in_strips(&parents, &strips);
        centre_parents(&mut places, &marks, &parents, &strips);

        let width = strips.first().map_or(0.0, |root| root.width);
        let depth = places.iter().map(|place| place.level).max().unwrap_or(0);
        Self { marks, parents, places, width, depth }
    }

    /// Moves all leaves to the last level.
    pub fn with_aligned_leaves(mut self) -> Self {
        for (place, mark) in self.places.iter_mut().zip(&self.marks) {
            if mark.arity == 0 {
                place.level = self.depth;
            }
        }
        self
    }

    /// Returns the distance from the root to the last level.
    pub fn height(&self) -> f64 {
        self.depth as f64 * LEVEL_HEIGHT
    }

    /// Returns the positions of the marks that have no children, from the left.
    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        (0..self.marks.len()).filter(|&at| self.marks[at].arity == 0)
    }

    /// Draws the tree, and returns the point of each mark. `corner` is at the left, level with the
    /// root.
    pub fn paint(&self, canvas: &mut Canvas, corner: Point, growth: Growth) -> Vec<Point> {
        let sign = if growth == Growth::Down { 1.0 } else { -1.0 };
        let point = |x: f64, level: usize, offset: f64| {
            [corner[0] + x, corner[1] + sign * (level as f64 * LEVEL_HEIGHT + offset)]
        };

        let mut points = Vec::new();
        for (at, mark) in self.marks.iter().enumerate() {
            let Place { x, level } = self.places[at];
            let centre = point(x, level, 0.0);
            paint_mark(canvas, mark, centre);
            points.push(centre);

            let Some(parent) = self.parents[at] else { continue };
            let above = self.places[parent];
            let ink = colour(self.marks[parent].group);
            let bend = point(x, above.level + 1, -11.0);
            canvas.line(point(above.x, above.level, 10.0), bend, ink);
            // The branch to an aligned leaf goes straight on inside the leaf's own strip.
            if level > above.level + 1 {
                canvas.line(bend, point(x, level, -11.0), ink);
            }
        }
        points
    }

    /// Returns the tree as DOT statements. Its nodes are named by the prefix and their position.
    pub fn statements(&self, prefix: &str, growth: Growth) -> Vec<String> {
        let ordering = if growth == Growth::Up { "in" } else { "out" };
        let mut statements = Vec::new();
        for (at, mark) in self.marks.iter().enumerate() {
            let label = dot::label(&[&mark.text]);
            let shape = if mark.is_state { "ellipse" } else { "plaintext" };
            let ink = colour(mark.group);
            statements.push(format!(
                "{prefix}{at} [label={label}, shape={shape}, fontcolor=\"{ink}\", \
                 ordering={ordering}]"
            ));
            if let Some(parent) = self.parents[at] {
                statements.push(match growth {
                    Growth::Down => format!("{prefix}{parent} -> {prefix}{at} [dir=none]"),
                    Growth::Up => format!("{prefix}{at} -> {prefix}{parent} [dir=none]"),
                });
            }
        }
        statements
    }
}

/// Returns the parent of each mark.
fn parents(marks: &[Mark]) -> Vec<Option<usize>> {
    let mut parents = Vec::new();
    // A mark stands here once for each child that it still lacks.
    let mut open = Vec::new();
    for (at, mark) in marks.iter().enumerate() {
        parents.push(open.pop());
        open.extend(std::iter::repeat_n(at, mark.arity));
    }
    debug_assert!(open.is_empty(), "every mark has its children");
    parents
}

/// Returns the strip of each mark.
fn strips(marks: &[Mark], parents: &[Option<usize>]) -> Vec<Strip> {
    let mut strips = vec![Strip::default(); marks.len()];
    for at in (0..marks.len()).rev() {
        let width = (text_width(&marks[at].text) + GAP).max(strips[at].children);
        strips[at].width = width;
        if let Some(parent) = parents[at] {
            strips[parent].children += width;
        }
    }
    strips
}

/// Puts the strips of siblings side by side, and each mark in the middle of its own.
fn place_in_strips(parents: &[Option<usize>], strips: &[Strip]) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    // For each mark, this is where the strip of its next child starts.
    let mut cursors: Vec<f64> = Vec::new();
    for (&parent, strip) in parents.iter().zip(strips) {
        let mut left = 0.0;
        let mut level = 0;
        if let Some(parent) = parent {
            left = cursors[parent];
            level = places[parent].level + 1;
            cursors[parent] += strip.width;
        }
        cursors.push(left + (strip.width - strip.children) / 2.0);
        places.push(Place { x: left + strip.width / 2.0, level });
    }
    places
}

/// Moves each parent midway between its outer children, as far as its strip allows.
fn centre_parents(
    places: &mut [Place],
    marks: &[Mark],
    parents: &[Option<usize>],
    strips: &[Strip],
) {
    let mut leftmost = vec![f64::INFINITY; marks.len()];
    let mut rightmost = vec![f64::NEG_INFINITY; marks.len()];
    for at in (0..marks.len()).rev() {
        let x = &mut places[at].x;
        if marks[at].arity > 0 {
            let play = ((strips[at].width - text_width(&marks[at].text) - GAP) / 2.0).max(0.0);
            *x = ((leftmost[at] + rightmost[at]) / 2.0).clamp(*x - play, *x + play);
        }
        if let Some(parent) = parents[at] {
            leftmost[parent] = leftmost[parent].min(*x);
            rightmost[parent] = rightmost[parent].max(*x);
        }
    }
}

/// Writes a mark: a leaf in italics, and a state in italics in a rounded box.
fn paint_mark(canvas: &mut Canvas, mark: &Mark, [x, y]: Point) {
    let ink = colour(mark.group);
    if mark.is_state {
        let width = text_width(&mark.text) + 10.0;
        let style = format!(r##" rx="10" fill="#f3f3f3" stroke="{ink}""##);
        canvas.rectangle([x - width / 2.0, y - 10.0], [width, 20.0], &style);
    }
    let font = if mark.is_state || mark.arity == 0 { r#" font-style="italic""# } else { "" };
    canvas.styled_text([x, y], Anchor::Middle, &mark.text, &format!(r#" fill="{ink}"{font}"#));
}

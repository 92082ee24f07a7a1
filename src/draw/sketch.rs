//! A tree of labels, each subtree in a vertical strip of its own.
//!
//! Strips do not overlap, so neither do labels. Linear passes find their widths bottom-up,
//! place them top-down, and bring each parent between its children. None recurses, so a tree may
//! have any depth.

use super::canvas::{
    Anchor, BoxStyle, Canvas, Colour, Font, INK, Point, TextStyle, WHITE, text_width,
};
use super::{dot, symbol_text};
use crate::symbol::Symbol;

/// The distance from a node down to its children.
const LEVEL_HEIGHT: f64 = 44.0;
/// The distance from a tag down to the node that it sits on.
const TAG_HEIGHT: f64 = 21.0;
/// The least distance between two labels.
const GAP: f64 = 16.0;
/// The ground of a state's box.
const STATE_GROUND: Colour = Colour(0xf3f3f3);
/// Colours that are dark enough for text, and apart in hue.
const COLOURS: [u32; 8] =
    [0x0b62b0, 0xc2490b, 0x0a7d55, 0xa03c9a, 0x8a6d00, 0xc0213c, 0x00778a, 0x5b4bc4];

/// Returns the colour of a group of marks, or plain ink for none.
pub fn colour(group: Option<usize>) -> Colour {
    group.map_or(INK, |group| Colour(COLOURS[group % COLOURS.len()]))
}

/// What a mark stands for, which decides its look.
#[derive(Clone, Copy, PartialEq)]
pub enum MarkKind {
    /// A label is plain, or in italics if it is a leaf.
    Label,
    /// A variable or a foot is bold.
    Sign,
    /// A state is in a rounded box.
    State,
    /// A tag is a state that sits right on its one child.
    Tag,
}

/// A node of a tree, as it is shown.
pub struct Mark {
    /// What is written for it.
    pub text: String,
    /// The number of its children.
    pub arity: usize,
    /// The group whose colour it shares.
    pub group: Option<usize>,
    /// What it stands for.
    pub kind: MarkKind,
    /// The number, shown in a square, that links it to a node of another tree.
    pub link: Option<usize>,
}

impl Mark {
    /// Returns the mark for a label. An ε above children joins them into a string.
    pub fn label(label: Symbol, arity: u32, group: Option<usize>) -> Self {
        let is_sequence = label == Symbol::EPSILON && arity > 0;
        let text = if is_sequence { "·".into() } else { symbol_text(label) };
        Self { text, arity: arity as usize, group, kind: MarkKind::Label, link: None }
    }

    /// Returns the mark for a sign of the notation.
    pub fn sign(text: String, arity: usize, group: Option<usize>) -> Self {
        Self { text, arity, group, kind: MarkKind::Sign, link: None }
    }

    /// Returns the mark for a state.
    pub fn state(name: String, arity: usize, group: Option<usize>) -> Self {
        Self { text: name, arity, group, kind: MarkKind::State, link: None }
    }

    /// Tells whether it is drawn in a box.
    fn is_state(&self) -> bool {
        matches!(self.kind, MarkKind::State | MarkKind::Tag)
    }

    /// Returns the width that its link's square adds.
    fn link_width(&self) -> f64 {
        self.link.map_or(0.0, |link| text_width(&link.to_string()) + 9.0)
    }

    /// Returns the width that it needs, with the gap to its neighbours.
    fn width(&self) -> f64 {
        text_width(&self.text) + self.link_width() + GAP
    }

    /// Returns the distance down to its children.
    fn drop_height(&self) -> f64 {
        if self.kind == MarkKind::Tag { TAG_HEIGHT } else { LEVEL_HEIGHT }
    }

    /// Draws it round a point.
    fn paint(&self, canvas: &mut Canvas, [middle, y]: Point) {
        let ink = colour(self.group);
        let x = middle - self.link_width() / 2.0;
        let width = text_width(&self.text) + 10.0;
        if self.is_state() {
            let style = BoxStyle { fill: Some(STATE_GROUND), border: Some(ink), rounding: 10.0 };
            canvas.rectangle([x - width / 2.0, y - 10.0], [width, 20.0], style);
        }
        let font = match self.kind {
            MarkKind::Label if self.arity == 0 => Font::Italic,
            MarkKind::Sign => Font::Bold,
            _ => Font::Plain,
        };
        canvas.styled_text([x, y], Anchor::Middle, &self.text, TextStyle { colour: ink, font });

        if let Some(link) = self.link {
            let left = x + width / 2.0 + 2.0;
            let side = self.link_width() - 2.0;
            let style = BoxStyle { fill: Some(WHITE), border: Some(ink), rounding: 0.0 };
            canvas.rectangle([left, y - 8.0], [side, 16.0], style);
            let style = TextStyle { colour: ink, font: Font::Small };
            canvas.styled_text(
                [left + side / 2.0, y - 0.5],
                Anchor::Middle,
                &link.to_string(),
                style,
            );
        }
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
    /// Its distance from the root's level.
    y: f64,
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
    /// The distance from the root to the last level.
    height: f64,
}

impl Sketch {
    /// Lays out a tree, given its nodes in pre-order.
    pub fn new(marks: Vec<Mark>) -> Self {
        let parents = parents(&marks);
        let strips = strips(&marks, &parents);
        let mut places = place_in_strips(&marks, &parents, &strips);
        centre_parents(&mut places, &marks, &parents, &strips);

        let width = strips.first().map_or(0.0, |root| root.width);
        let height = places.iter().map(|place| place.y).fold(0.0, f64::max);
        Self { marks, parents, places, width, height }
    }

    /// Moves all leaves to the last level.
    pub fn with_aligned_leaves(mut self) -> Self {
        for (place, mark) in self.places.iter_mut().zip(&self.marks) {
            if mark.arity == 0 {
                place.y = self.height;
            }
        }
        self
    }

    /// Returns the distance from the root to the last level.
    pub fn height(&self) -> f64 {
        self.height
    }

    /// Returns the positions of the marks that have no children, from the left.
    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        (0..self.marks.len()).filter(|&at| self.marks[at].arity == 0)
    }

    /// Draws the tree, and returns the point of each mark. `corner` is at the left, level with the
    /// root.
    pub fn paint(&self, canvas: &mut Canvas, corner: Point, growth: Growth) -> Vec<Point> {
        let sign = if growth == Growth::Down { 1.0 } else { -1.0 };
        let point = |x: f64, y: f64| [corner[0] + x, corner[1] + sign * y];

        let mut points = Vec::new();
        for (at, mark) in self.marks.iter().enumerate() {
            let Place { x, y } = self.places[at];
            let centre = point(x, y);
            mark.paint(canvas, centre);
            points.push(centre);

            let Some(parent) = self.parents[at] else { continue };
            if self.marks[parent].kind == MarkKind::Tag {
                continue;
            }
            let above = self.places[parent];
            let ink = colour(self.marks[parent].group);
            let bend = point(x, above.y + LEVEL_HEIGHT - 11.0);
            canvas.line(point(above.x, above.y + 10.0), bend, ink);
            // The branch to an aligned leaf goes straight on inside the leaf's own strip.
            if y > above.y + LEVEL_HEIGHT {
                canvas.line(bend, point(x, y - 11.0), ink);
            }
        }
        points
    }

    /// Returns the tree as DOT statements. Its nodes are named by the prefix and their position.
    pub fn statements(&self, prefix: &str, growth: Growth) -> Vec<String> {
        let ordering = if growth == Growth::Up { "in" } else { "out" };
        let mut statements = Vec::new();
        for (at, mark) in self.marks.iter().enumerate() {
            let link = mark.link.map(|link| format!("[{link}]")).unwrap_or_default();
            let label = dot::label(&[format!("{}{link}", mark.text)]);
            let shape = if mark.is_state() { "ellipse" } else { "plaintext" };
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
        let width = marks[at].width().max(strips[at].children);
        strips[at].width = width;
        if let Some(parent) = parents[at] {
            strips[parent].children += width;
        }
    }
    strips
}

/// Puts the strips of siblings side by side, and each mark in the middle of its own.
fn place_in_strips(marks: &[Mark], parents: &[Option<usize>], strips: &[Strip]) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    // For each mark, this is where the strip of its next child starts.
    let mut cursors: Vec<f64> = Vec::new();
    for (&parent, strip) in parents.iter().zip(strips) {
        let mut left = 0.0;
        let mut y = 0.0;
        if let Some(parent) = parent {
            left = cursors[parent];
            y = places[parent].y + marks[parent].drop_height();
            cursors[parent] += strip.width;
        }
        cursors.push(left + (strip.width - strip.children) / 2.0);
        places.push(Place { x: left + strip.width / 2.0, y });
    }
    places
}

/// Moves each parent midway between its outer children, as far as its strip allows. Under a label that
/// fills its strip, the children move instead.
fn centre_parents(
    places: &mut [Place],
    marks: &[Mark],
    parents: &[Option<usize>],
    strips: &[Strip],
) {
    let mut leftmost = vec![f64::INFINITY; marks.len()];
    let mut rightmost = vec![f64::NEG_INFINITY; marks.len()];
    // For each mark, this is how far everything below it moves.
    let mut shifts = vec![0.0; marks.len()];
    for at in (0..marks.len()).rev() {
        let x = &mut places[at].x;
        if marks[at].arity > 0 {
            let play = ((strips[at].width - marks[at].width()) / 2.0).max(0.0);
            let middle = (leftmost[at] + rightmost[at]) / 2.0;
            *x = middle.clamp(*x - play, *x + play);
            let slack = (strips[at].width - strips[at].children) / 2.0;
            shifts[at] = (*x - middle).clamp(-slack, slack);
        }
        if let Some(parent) = parents[at] {
            leftmost[parent] = leftmost[parent].min(*x);
            rightmost[parent] = rightmost[parent].max(*x);
        }
    }

    for (at, &parent) in parents.iter().enumerate() {
        if let Some(parent) = parent {
            places[at].x += shifts[parent];
            shifts[at] += shifts[parent];
        }
    }
}

//! Rows of framed panels, each with some trees side by side. A panel is a rule or a step.

use super::canvas::{Anchor, BoxStyle, Canvas, FRAME, Point, text_width};
use super::sketch::{Growth, Sketch};
use super::{PictureFormat, dot};

/// The width after which panels go into a new row.
const ROW_WIDTH: f64 = 900.0;
/// The space between two panels.
const GAP: f64 = 12.0;
/// The space between a panel's frame and its contents, at each side.
const PADDING: f64 = 8.0;

/// One of the things that stand side by side in a panel.
pub enum Piece {
    /// Some text, level with the roots of the trees.
    Text(String),
    /// A tree.
    Tree(Sketch),
}

/// The contents of one frame, from left to right.
pub struct Panel(pub Vec<Piece>);

/// Draws some panels with a caption.
pub fn draw(panels: &[Panel], caption: &str, format: PictureFormat) -> String {
    if format == PictureFormat::Dot {
        return as_dot(panels, caption);
    }
    let mut canvas = Canvas::default();
    canvas.text([0.0; 2], Anchor::Start, caption);

    let mut left = 0.0;
    let mut top = 24.0;
    let mut bottom = 0.0_f64;
    for panel in panels {
        let [width, height] = panel.size();
        if left > 0.0 && left + width > ROW_WIDTH {
            left = 0.0;
            top = bottom + GAP;
        }
        panel.paint(&mut canvas, [left, top]);
        left = left + width + GAP;
        bottom = bottom.max(top + height);
    }
    canvas.finish(format)
}

/// Draws each panel as a cluster.
fn as_dot(panels: &[Panel], caption: &str) -> String {
    let mut statements = Vec::new();
    for (number, Panel(pieces)) in panels.iter().enumerate() {
        // A cluster would otherwise repeat the caption of the whole.
        let mut inside = vec![dot::caption("")];
        let mut roots = Vec::new();
        for (at, piece) in pieces.iter().enumerate() {
            let prefix = format!("r{number}p{at}n");
            match piece {
                Piece::Text(text) => {
                    let label = dot::label(&[text]);
                    inside.push(format!("{prefix}0 [label={label}, shape=plaintext, width=0.1]"));
                }
                Piece::Tree(sketch) => inside.extend(sketch.statements(&prefix, Growth::Down)),
            }
            roots.push(format!("{prefix}0"));
        }
        if roots.len() > 1 {
            // Invisible edges keep the pieces in their order.
            inside.push(format!("{{ rank=same; {} [style=invis] }}", roots.join(" -> ")));
        }
        statements.push(format!("subgraph cluster{number} {{ {} }}", inside.join("; ")));
    }
    statements.push(dot::caption(caption));
    dot::graph(&statements)
}

impl Piece {
    /// Returns its width, with some space at each side.
    fn width(&self) -> f64 {
        match self {
            Self::Text(text) => text_width(text) + 6.0,
            Self::Tree(sketch) => sketch.width,
        }
    }
}

impl Panel {
    /// Returns the width and the height of its frame.
    fn size(&self) -> [f64; 2] {
        let mut width = 2.0 * PADDING;
        let mut height = 0.0_f64;
        for piece in &self.0 {
            width += piece.width();
            if let Piece::Tree(sketch) = piece {
                height = height.max(sketch.height());
            }
        }
        [width, height + 40.0]
    }

    /// Draws it from its top left corner.
    fn paint(&self, canvas: &mut Canvas, corner: Point) {
        let style = BoxStyle { fill: None, border: Some(FRAME), rounding: 6.0 };
        canvas.rectangle(corner, self.size(), style);
        let mut left = corner[0] + PADDING;
        let y = corner[1] + 20.0;
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => {
                    canvas.text([left + piece.width() / 2.0, y], Anchor::Middle, text);
                }
                Piece::Tree(sketch) => {
                    sketch.paint(canvas, [left, y], Growth::Down);
                }
            }
            left += piece.width();
        }
    }
}

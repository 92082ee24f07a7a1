//! Shapes and text on a canvas that grows to hold them. `svg` and `tikz` each write it out.

use unicode_width::UnicodeWidthChar;

use super::{PictureFormat, svg, tikz, visible};

/// A position, as `[x, y]`.
pub type Point = [f64; 2];

/// The height of a line of text.
pub const LINE_HEIGHT: f64 = 16.0;
/// The size of ordinary text.
pub const FONT_SIZE: f64 = 14.0;
/// The size of small text.
pub const SMALL_FONT_SIZE: f64 = 12.0;
/// The width of an ordinary line.
pub const LINE_WIDTH: f64 = 1.2;
/// The colour of whatever has no other.
pub const INK: Colour = Colour(0x222222);
/// The colour of what matters less.
pub const FAINT: Colour = Colour(0x888888);
/// The colour of a frame.
pub const FRAME: Colour = Colour(0xcccccc);
/// The colour of the ground.
pub const WHITE: Colour = Colour(0xffffff);
/// The blank space around a picture.
const MARGIN: f64 = 12.0;

/// A colour, as `0xrrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour(pub u32);

impl Colour {
    /// Returns the colour that lies a part of the way from this one to another.
    pub fn towards(self, other: Self, along: f64) -> Self {
        let mut channels = self.0.to_be_bytes();
        for (own, other) in channels.iter_mut().zip(other.0.to_be_bytes()) {
            *own = (f64::from(*own) + (f64::from(other) - f64::from(*own)) * along) as u8;
        }
        Self(u32::from_be_bytes(channels))
    }
}

impl std::fmt::Display for Colour {
    /// Writes it as SVG and DOT do.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}

/// Returns the width of a text at 14 pixels, in any common sans-serif font, erring on the wide
/// side.
pub fn text_width(text: &str) -> f64 {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' => 5.0,
        ' ' | '.' | ',' | ':' | '/' | '\'' | '(' | ')' | '[' | ']' => 5.0,
        'm' | 'w' | 'M' | 'W' => 13.0,
        '@' | '→' | '⇒' => 14.0,
        'A'..='Z' => 10.0,
        _ => 8.6 * character.width().unwrap_or(4) as f64,
    };
    text.chars().map(width).sum()
}

/// The part of a text that stands at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// Its left end.
    Start,
    /// Its middle.
    Middle,
    /// Its right end.
    End,
}

/// The kind of letters that a text has.
#[derive(Clone, Copy, PartialEq)]
pub enum Font {
    /// They are upright.
    Plain,
    /// They are slanted.
    Italic,
    /// They are heavy.
    Bold,
    /// They are upright and small.
    Small,
}

/// The look of a text.
#[derive(Clone, Copy)]
pub struct TextStyle {
    /// Its colour.
    pub colour: Colour,
    /// Its letters.
    pub font: Font,
}

impl TextStyle {
    /// Returns the style of upright text in a colour.
    pub fn plain(colour: Colour) -> Self {
        Self { colour, font: Font::Plain }
    }
}

/// The look of a rectangle.
#[derive(Clone, Copy, Default)]
pub struct BoxStyle {
    /// The colour inside it, if it has one.
    pub fill: Option<Colour>,
    /// The colour of its border, if it has one.
    pub border: Option<Colour>,
    /// The radius of its corners.
    pub rounding: f64,
}

/// The look of a curve.
#[derive(Clone, Copy, PartialEq)]
pub enum Stroke {
    /// It is unbroken.
    Solid,
    /// It is made of dashes.
    Dashed,
}

/// One thing on a canvas.
pub enum Shape {
    /// A line of text, whose point is on its baseline.
    Text { point: Point, anchor: Anchor, text: String, style: TextStyle },
    /// A circle in ink, with the width of its line.
    Circle { centre: Point, radius: f64, line_width: f64 },
    /// A rectangle from its top left corner.
    Rectangle { corner: Point, size: [f64; 2], style: BoxStyle },
    /// Rows of squares in one colour. Each row is a corner and a number of squares.
    Runs { runs: Vec<(Point, usize)>, side: f64, colour: Colour },
    /// A curve, as its first point and then two controls and an end for each cubic piece.
    Curve { points: Vec<Point>, colour: Colour, stroke: Stroke },
    /// The head of an arrow, which is a triangle in ink.
    Head([Point; 3]),
}

/// A picture being drawn.
#[derive(Default)]
pub struct Canvas {
    /// The shapes so far. Later ones cover earlier ones.
    pub shapes: Vec<Shape>,
    /// The least coordinates of anything drawn.
    top_left: Point,
    /// The greatest coordinates of anything drawn.
    bottom_right: Point,
}

impl Canvas {
    /// Grows the picture to hold a rectangle.
    pub fn cover(&mut self, [x, y]: Point, [width, height]: [f64; 2]) {
        // The picture need not hold the origin.
        if self.shapes.is_empty() && self.top_left == self.bottom_right {
            self.top_left = [x, y];
            self.bottom_right = [x, y];
        }
        let [left, top] = self.top_left;
        let [right, bottom] = self.bottom_right;
        self.top_left = [left.min(x), top.min(y)];
        self.bottom_right = [right.max(x + width), bottom.max(y + height)];
    }

    /// Writes a line of text, whose middle is at the height of the point.
    pub fn text(&mut self, point: Point, anchor: Anchor, text: &str) {
        self.styled_text(point, anchor, text, TextStyle::plain(INK));
    }

    /// Writes a line of text in a style.
    pub fn styled_text(&mut self, [x, y]: Point, anchor: Anchor, text: &str, style: TextStyle) {
        let text = visible(text);
        let width = text_width(&text);
        let left = match anchor {
            Anchor::Start => x,
            Anchor::Middle => x - width / 2.0,
            Anchor::End => x - width,
        };
        self.cover([left, y - LINE_HEIGHT / 2.0], [width, LINE_HEIGHT]);
        self.shapes.push(Shape::Text { point: [x, y + 5.0], anchor, text, style });
    }

    /// Draws a circle.
    pub fn circle(&mut self, centre: Point, radius: f64, line_width: f64) {
        self.cover(centre.map(|middle| middle - radius), [2.0 * radius; 2]);
        self.shapes.push(Shape::Circle { centre, radius, line_width });
    }

    /// Draws a rectangle from its top left corner.
    pub fn rectangle(&mut self, corner: Point, size: [f64; 2], style: BoxStyle) {
        self.cover(corner, size);
        self.shapes.push(Shape::Rectangle { corner, size, style });
    }

    /// Fills rows of squares with one colour. Each row is a corner and a number of squares. The
    /// picture does not grow to hold them.
    pub fn runs(&mut self, runs: Vec<(Point, usize)>, side: f64, colour: Colour) {
        self.shapes.push(Shape::Runs { runs, side, colour });
    }

    /// Draws a straight line.
    pub fn line(&mut self, from: Point, to: Point, colour: Colour) {
        self.curve(&[from, from, to, to], colour, Stroke::Solid);
    }

    /// Draws a curve, given its first point and then two controls and an end for each cubic piece.
    pub fn curve(&mut self, points: &[Point], colour: Colour, stroke: Stroke) {
        debug_assert!(points.len() >= 4 && points.len() % 3 == 1);
        for &point in points.iter().step_by(3) {
            self.cover(point, [0.0; 2]);
        }
        self.shapes.push(Shape::Curve { points: points.to_vec(), colour, stroke });
    }

    /// Draws a [`Self::curve`] with a head at its end.
    pub fn arrow(&mut self, points: &[Point]) {
        self.curve(points, INK, Stroke::Solid);

        let tip @ [x, y] = points[points.len() - 1];
        let [back_x, back_y] = direction(tip, points[points.len() - 2]);
        let barb = |side: f64| [x + 9.0 * back_x + side * back_y, y + 9.0 * back_y - side * back_x];
        self.shapes.push(Shape::Head([tip, barb(3.5), barb(-3.5)]));
    }

    /// Returns the top left corner and the size of the whole picture, with its margin.
    pub fn frame(&self) -> (Point, [f64; 2]) {
        let [left, top] = self.top_left.map(|least| (least - MARGIN).floor());
        let [right, bottom] = self.bottom_right.map(|greatest| (greatest + MARGIN).ceil());
        ([left, top], [right - left, bottom - top])
    }

    /// Returns the whole file. Graphviz lays a picture out itself, so DOT is not made from a canvas.
    pub fn finish(&self, format: PictureFormat) -> String {
        debug_assert!(format != PictureFormat::Dot);
        if format == PictureFormat::Tikz { tikz::write(self) } else { svg::write(self) }
    }
}

/// Returns the vector of length one from a point to a different one.
fn direction(from: Point, to: Point) -> [f64; 2] {
    let across = to[0] - from[0];
    let down = to[1] - from[1];
    let length = across.hypot(down);
    [across / length, down / length]
}

/// Returns the point at some distance from one point, on the way to a different one.
pub fn towards(from: Point, to: Point, distance: f64) -> Point {
    let [across, down] = direction(from, to);
    [from[0] + distance * across, from[1] + distance * down]
}

//! Shapes and text on a canvas that grows to hold them.

use unicode_width::UnicodeWidthChar;

use super::visible;

/// A position, as `[x, y]`.
pub type Point = [f64; 2];

/// The height of a line of text.
pub const LINE_HEIGHT: f64 = 16.0;
/// The colour of whatever has no other.
pub const INK: &str = "#222222";
/// The blank space around a picture.
const MARGIN: f64 = 12.0;

/// Returns the width of a text at 14 pixels, in any common sans-serif font, erring on the wide
/// side.
pub fn text_width(text: &str) -> f64 {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' => 5.0,
        ' ' | '.' | ',' | ':' | '/' | '\'' | '(' | ')' | '[' | ']' => 5.0,
        'm' | 'w' | 'M' | 'W' => 13.0,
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

/// A picture being drawn. Its methods take further SVG attributes as a `style`, each after a space.
#[derive(Default)]
pub struct Canvas {
    /// The elements so far, one to a line.
    body: String,
    /// The least coordinates of anything drawn.
    top_left: Point,
    /// The greatest coordinates of anything drawn.
    bottom_right: Point,
}

impl Canvas {
    /// Grows the picture to hold a rectangle.
    fn cover(&mut self, [x, y]: Point, [width, height]: [f64; 2]) {
        // The picture need not hold the origin.
        if self.body.is_empty() && self.top_left == self.bottom_right {
            self.top_left = [x, y];
            self.bottom_right = [x, y];
        }
        let [left, top] = self.top_left;
        let [right, bottom] = self.bottom_right;
        self.top_left = [left.min(x), top.min(y)];
        self.bottom_right = [right.max(x + width), bottom.max(y + height)];
    }

    /// Adds an element.
    fn add(&mut self, element: &str) {
        self.body.push_str(element);
        self.body.push('\n');
    }

    /// Writes a line of text, whose middle is at the height of the point.
    pub fn text(&mut self, point: Point, anchor: Anchor, text: &str) {
        self.styled_text(point, anchor, text, "");
    }

    /// Writes a line of text with further attributes.
    pub fn styled_text(&mut self, [x, y]: Point, anchor: Anchor, text: &str, style: &str) {
        let text = visible(text);
        let width = text_width(&text);
        let (anchor, left) = match anchor {
            Anchor::Start => ("start", x),
            Anchor::Middle => ("middle", x - width / 2.0),
            Anchor::End => ("end", x - width),
        };
        self.cover([left, y - LINE_HEIGHT / 2.0], [width, LINE_HEIGHT]);

        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let baseline = y + 5.0;
        self.add(&format!(
            r#"<text x="{x:.1}" y="{baseline:.1}" text-anchor="{anchor}"{style}>{escaped}</text>"#
        ));
    }

    /// Draws a circle with a line of the width `stroke`.
    pub fn circle(&mut self, [x, y]: Point, radius: f64, stroke: f64) {
        self.cover([x - radius, y - radius], [2.0 * radius; 2]);
        let style = format!(r#"fill="none" stroke="{INK}" stroke-width="{stroke}""#);
        self.add(&format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" {style}/>"#));
    }

    /// Draws a rectangle from its top left corner.
    pub fn rectangle(&mut self, [x, y]: Point, [width, height]: [f64; 2], style: &str) {
        self.cover([x, y], [width, height]);
        self.add(&format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}"{style}/>"#
        ));
    }

    /// Fills rows of squares with one colour. Each row is a corner and a number of squares. The
    /// picture does not grow to hold them.
    pub fn runs(&mut self, runs: &[(Point, usize)], side: f64, colour: &str) {
        let mut path = String::new();
        for &([x, y], count) in runs {
            let width = count as f64 * side;
            path += &format!("M{x} {y}h{width}v{side}h-{width}z");
        }
        self.add(&format!(r#"<path fill="{colour}" shape-rendering="crispEdges" d="{path}"/>"#));
    }

    /// Draws a straight line.
    pub fn line(&mut self, from: Point, to: Point, colour: &str) {
        self.curve(&[from, from, to, to], colour, "");
    }

    /// Draws a curve, given its first point and then two controls and an end for each cubic piece.
    pub fn curve(&mut self, points: &[Point], colour: &str, style: &str) {
        debug_assert!(points.len() >= 4 && points.len() % 3 == 1);
        for &point in points.iter().step_by(3) {
            self.cover(point, [0.0; 2]);
        }
        let points: Vec<String> = points.iter().copied().map(coordinates).collect();
        let path = format!("M{}C{}", points[0], points[1..].join(" "));
        self.add(&format!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"{style}/>"#
        ));
    }

    /// Draws a [`Self::curve`] with a head at its end.
    pub fn arrow(&mut self, points: &[Point]) {
        self.curve(points, INK, "");

        let tip @ [x, y] = points[points.len() - 1];
        let [back_x, back_y] = direction(tip, points[points.len() - 2]);
        let barb = |side: f64| {
            coordinates([x + 9.0 * back_x + side * back_y, y + 9.0 * back_y - side * back_x])
        };
        self.add(&format!(r#"<path d="M{}L{} {}z"/>"#, coordinates(tip), barb(3.5), barb(-3.5)));
    }

    /// Returns the whole file, on a white ground.
    pub fn finish(self) -> String {
        let [x, y] = self.top_left.map(|least| (least - MARGIN).floor());
        let [right, bottom] = self.bottom_right.map(|greatest| (greatest + MARGIN).ceil());
        let width = right - x;
        let height = bottom - y;
        let size = format!(r#"width="{width}" height="{height}""#);
        let body = self.body;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"{x} {y} {width} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"14\" fill=\"{INK}\">\n\
             <rect x=\"{x}\" y=\"{y}\" {size} fill=\"#fff\"/>\n\
             {body}</svg>\n"
        )
    }
}

/// Returns a point as a path writes it.
fn coordinates([x, y]: Point) -> String {
    format!("{x:.1} {y:.1}")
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

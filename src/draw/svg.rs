//! Shapes and text on a canvas that grows to hold them.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

pub type Point = [f64; 2];

pub const LINE_HEIGHT: f64 = 16.0;
pub const INK: &str = "#222222";
const MARGIN: f64 = 12.0;

/// At 14 pixels, in any common sans-serif font, erring on the wide side.
pub fn text_width(text: &str) -> f64 {
    let width = |c: char| match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '/' | '\'' | '('
        | ')' | '[' | ']' => 5.0,
        'm' | 'w' | 'M' | 'W' => 13.0,
        'A'..='Z' => 10.0,
        _ => 8.6 * c.width().unwrap_or(4) as f64,
    };
    text.chars().map(width).sum()
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Canvas {
    body: String,
    corners: [Point; 2],
}

impl Canvas {
    pub fn new() -> Self {
        Self { body: String::new(), corners: [[0.0; 2]; 2] }
    }

    fn cover(&mut self, [x, y]: Point, [width, height]: Point) {
        let [low, high] = if self.body.is_empty() && self.corners[0] == self.corners[1] {
            [[x, y]; 2]
        } else {
            self.corners
        };
        self.corners =
            [[low[0].min(x), low[1].min(y)], [high[0].max(x + width), high[1].max(y + height)]];
    }

    /// `y` is the middle of the line. `style` holds more attributes.
    pub fn text(&mut self, [x, y]: Point, anchor: Anchor, text: &str, style: &str) {
        let (text, name) = (super::visible(text), ["start", "middle", "end"][anchor as usize]);
        let width = text_width(&text);
        self.cover(
            [x - width * anchor as usize as f64 / 2.0, y - LINE_HEIGHT / 2.0],
            [width, LINE_HEIGHT],
        );
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let _ = writeln!(
            self.body,
            r#"<text x="{x:.1}" y="{:.1}" text-anchor="{name}"{style}>{escaped}</text>"#,
            y + 5.0
        );
    }

    pub fn circle(&mut self, [x, y]: Point, radius: f64, stroke: f64) {
        self.cover([x - radius, y - radius], [2.0 * radius; 2]);
        let _ = writeln!(
            self.body,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="none" stroke="{INK}" stroke-width="{stroke}"/>"#
        );
    }

    pub fn rectangle(
        &mut self,
        corner @ [x, y]: Point,
        size @ [width, height]: Point,
        style: &str,
    ) {
        self.cover(corner, size);
        let _ = writeln!(
            self.body,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}"{style}/>"#
        );
    }

    /// Squares of one colour, as rows of them: a corner and a number of squares.
    pub fn runs(&mut self, runs: &[(Point, usize)], side: f64, colour: &str) {
        let run = |&([x, y], count): &(Point, usize)| {
            format!("M{x} {y}h{0}v{side}h-{0}z", count as f64 * side)
        };
        let _ = writeln!(
            self.body,
            r#"<path fill="{colour}" shape-rendering="crispEdges" d="{}"/>"#,
            runs.iter().map(run).collect::<String>()
        );
    }

    pub fn line(&mut self, from: Point, to: Point, colour: &str) {
        self.curve(&[from, from, to, to], colour, "");
    }

    /// A first point, then two controls and an end for each cubic piece.
    pub fn curve(&mut self, points: &[Point], colour: &str, style: &str) {
        points.iter().step_by(3).for_each(|&point| self.cover(point, [0.0; 2]));
        let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1} {y:.1}")).collect();
        let _ = writeln!(
            self.body,
            r#"<path d="M{}C{}" fill="none" stroke="{colour}" stroke-width="1.2"{style}/>"#,
            points[0],
            points[1..].join(" ")
        );
    }

    /// Like [`Self::curve`], with a head at its end.
    pub fn arrow(&mut self, points: &[Point]) {
        self.curve(points, INK, "");
        let (tip, back) = (
            points[points.len() - 1],
            direction(points[points.len() - 1], points[points.len() - 2]),
        );
        let corner = |side: f64| {
            format!(
                "{:.1} {:.1}",
                tip[0] + 9.0 * back[0] + side * back[1],
                tip[1] + 9.0 * back[1] - side * back[0]
            )
        };
        let _ = writeln!(
            self.body,
            r#"<path d="M{:.1} {:.1}L{} {}z"/>"#,
            tip[0],
            tip[1],
            corner(3.5),
            corner(-3.5)
        );
    }

    pub fn finish(self) -> String {
        let [[x, y], [right, bottom]] = [
            self.corners[0].map(|low| (low - MARGIN).floor()),
            self.corners[1].map(|high| (high + MARGIN).ceil()),
        ];
        let size = format!(r#"width="{}" height="{}""#, right - x, bottom - y);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"{x} {y} {} {}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"14\" fill=\"{INK}\">\n\
             <rect x=\"{x}\" y=\"{y}\" {size} fill=\"#fff\"/>\n{}</svg>\n",
            right - x,
            bottom - y,
            self.body
        )
    }
}

/// Of length one, between two different points.
pub fn direction(from: Point, to: Point) -> Point {
    let length = (to[0] - from[0]).hypot(to[1] - from[1]);
    [0, 1].map(|axis| (to[axis] - from[axis]) / length)
}

pub fn towards(from: Point, to: Point, distance: f64) -> Point {
    [0, 1].map(|axis| from[axis] + distance * direction(from, to)[axis])
}

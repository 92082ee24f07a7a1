//! A canvas as a `tikzpicture`, for `\input` in a paper or on a slide.
//!
//! It needs the package `tikz` and no library of that. Text is set in the document's sans-serif font,
//! at 10 points.

use std::collections::BTreeSet;

use super::canvas::{
    Anchor, BoxStyle, Canvas, Colour, FONT_SIZE, Font, INK, LINE_WIDTH, Point, SMALL_FONT_SIZE,
    Shape, Stroke, TextStyle,
};
use super::latex::escape;

/// The length of a pixel in points, at which ordinary text has 10 points.
const PIXEL: f64 = 10.0 / FONT_SIZE;
/// TeX has no length above 16,384 points, so a picture longer than this is scaled down.
const LONGEST_SIDE: f64 = 8000.0;

/// Returns the whole file.
pub fn write(canvas: &Canvas) -> String {
    let (origin, [width, height]) = canvas.frame();
    let pixel = PIXEL.min(LONGEST_SIDE / width.max(height));
    let mut writer = Writer { origin, pixel, colours: BTreeSet::new() };
    let corner = writer.point([origin[0] + width, origin[1] + height]);
    let mut body = format!("\\useasboundingbox (0,0) rectangle {corner};\n");
    for shape in &canvas.shapes {
        body += &writer.command(shape);
        body.push('\n');
    }

    let mut file = String::from("% This picture needs \\usepackage{tikz}.\n");
    file += "\\begin{tikzpicture}[x=1pt, y=1pt, inner sep=0pt, outer sep=0pt,\n";
    file += "  font={\\normalfont\\fontsize{10}{12}\\sffamily}]\n";
    for colour in writer.colours {
        let [_, red, green, blue] = colour.0.to_be_bytes();
        file += &format!("\\definecolor{{{}}}{{RGB}}{{{red},{green},{blue}}}\n", name(colour));
    }
    // The comment sign keeps the end of the line from becoming a space beside the picture.
    file + &body + "\\end{tikzpicture}%\n"
}

/// Returns the name under which a colour is defined.
fn name(colour: Colour) -> String {
    format!("wfst{:06x}", colour.0)
}

/// What the commands of one picture share.
struct Writer {
    /// The top left corner of the canvas.
    origin: Point,
    /// The length of a pixel in points.
    pixel: f64,
    /// The colours that have been used.
    colours: BTreeSet<Colour>,
}

impl Writer {
    /// Returns the command for a shape.
    fn command(&mut self, shape: &Shape) -> String {
        match shape {
            Shape::Text { point, anchor, text, style } => self.text(*point, *anchor, text, *style),
            Shape::Circle { centre, radius, line_width } => {
                let pen = self.pen(INK, *line_width);
                let radius = self.length(*radius);
                format!("\\path[{pen}] {} circle[radius={radius}];", self.point(*centre))
            }
            Shape::Rectangle { corner, size, style } => self.rectangle(*corner, *size, style),
            Shape::Runs { runs, side, colour } => self.runs(runs, *side, *colour),
            Shape::Curve { points, colour, stroke } => self.curve(points, *colour, *stroke),
            Shape::Head(corners) => {
                let corners = corners.map(|corner| self.point(corner)).join(" -- ");
                format!("\\path[fill={}] {corners} -- cycle;", self.colour(INK))
            }
        }
    }

    /// Returns the command for a line of text.
    fn text(&mut self, point: Point, anchor: Anchor, text: &str, style: TextStyle) -> String {
        let anchor = match anchor {
            Anchor::Start => "base west",
            Anchor::Middle => "base",
            Anchor::End => "base east",
        };
        let mut options = format!("anchor={anchor}, text={}", self.colour(style.colour));
        let size = if style.font == Font::Small { SMALL_FONT_SIZE } else { FONT_SIZE };
        let scale = size / FONT_SIZE * self.pixel / PIXEL;
        if scale < 1.0 {
            options += &format!(", scale={scale:.4}");
        }
        let font = match style.font {
            Font::Plain | Font::Small => "",
            Font::Italic => "\\slshape ",
            Font::Bold => "\\bfseries ",
        };
        format!("\\node[{options}] at {} {{{font}{}}};", self.point(point), escape(text))
    }

    /// Returns the command for a rectangle.
    fn rectangle(&mut self, [x, y]: Point, [width, height]: [f64; 2], style: &BoxStyle) -> String {
        let mut options = Vec::new();
        if let Some(colour) = style.fill {
            options.push(format!("fill={}", self.colour(colour)));
        }
        if let Some(colour) = style.border {
            options.push(self.pen(colour, 1.0));
        }
        if style.rounding > 0.0 {
            // TikZ draws loops where two corners overlap.
            let radius = style.rounding.min(width / 2.0).min(height / 2.0);
            options.push(format!("rounded corners={}", self.length(radius)));
        }
        let from = self.point([x, y]);
        let to = self.point([x + width, y + height]);
        format!("\\path[{}] {from} rectangle {to};", options.join(", "))
    }

    /// Returns the command for rows of squares. They are TeX's own rules, since a heat map may have
    /// 40,000, and as many paths would not fit in TeX's memory.
    fn runs(&mut self, runs: &[(Point, usize)], side: f64, colour: Colour) -> String {
        let mut command = format!("\\node[text={}] at (0,0) {{", self.colour(colour));
        command += "\\setlength{\\unitlength}{1pt}\\begin{picture}(0,0)%\n";
        let height = self.length(side);
        for &([x, y], count) in runs {
            let width = self.length(count as f64 * side);
            let corner = self.point([x, y + side]);
            command += &format!("\\put{corner}{{\\vrule width{width} height{height}}}%\n");
        }
        command + "\\end{picture}};"
    }

    /// Returns the command for a curve.
    fn curve(&mut self, points: &[Point], colour: Colour, stroke: Stroke) -> String {
        let mut options = self.pen(colour, LINE_WIDTH);
        if stroke == Stroke::Dashed {
            options += &format!(", dash pattern=on {} off {}", self.length(4.0), self.length(3.0));
        }
        let mut path = self.point(points[0]);
        for piece in points.windows(4).step_by(3) {
            let [first, second, end] = [1, 2, 3].map(|at| self.point(piece[at]));
            if piece[0] == piece[1] && piece[2] == piece[3] {
                path += &format!(" -- {end}");
            } else {
                path += &format!(" .. controls {first} and {second} .. {end}");
            }
        }
        format!("\\path[{options}] {path};")
    }

    /// Returns the options that draw a line.
    fn pen(&mut self, colour: Colour, width: f64) -> String {
        format!("draw={}, line width={}", self.colour(colour), self.length(width))
    }

    /// Returns the name of a colour, which will be defined.
    fn colour(&mut self, colour: Colour) -> String {
        self.colours.insert(colour);
        name(colour)
    }

    /// Returns a length with its unit.
    fn length(&self, pixels: f64) -> String {
        format!("{:.2}pt", pixels * self.pixel)
    }

    /// Returns the coordinates of a point. In TikZ, y grows upwards.
    fn point(&self, [x, y]: Point) -> String {
        let across = (x - self.origin[0]) * self.pixel;
        let up = (self.origin[1] - y) * self.pixel;
        format!("({across:.2},{up:.2})")
    }
}

//! A canvas as SVG, with one element to a line.

use super::canvas::{
    Anchor, BoxStyle, Canvas, FONT_SIZE, Font, INK, LINE_WIDTH, Point, SMALL_FONT_SIZE, Shape,
    Stroke, TextStyle,
};

/// Returns the whole file, on a white ground.
pub fn write(canvas: &Canvas) -> String {
    let ([x, y], [width, height]) = canvas.frame();
    let size = format!(r#"width="{width}" height="{height}""#);
    let mut file = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"{x} {y} {width} {height}\" \
         font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{FONT_SIZE}\" fill=\"{INK}\">\n\
         <rect x=\"{x}\" y=\"{y}\" {size} fill=\"#fff\"/>\n"
    );
    for shape in &canvas.shapes {
        file += &element(shape);
        file.push('\n');
    }
    file + "</svg>\n"
}

/// Returns the element for a shape.
fn element(shape: &Shape) -> String {
    match shape {
        Shape::Text { point, anchor, text, style } => text_element(*point, *anchor, text, *style),
        Shape::Circle { centre: [x, y], radius, line_width } => {
            let style = format!(r#"fill="none" stroke="{INK}" stroke-width="{line_width}""#);
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" {style}/>"#)
        }
        Shape::Rectangle { corner: [x, y], size: [width, height], style } => {
            let style = box_attributes(style);
            format!(
                r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}"{style}/>"#
            )
        }
        Shape::Runs { runs, side, colour } => {
            let mut path = String::new();
            for &([x, y], count) in runs {
                let width = count as f64 * side;
                path += &format!("M{x} {y}h{width}v{side}h-{width}z");
            }
            format!(r#"<path fill="{colour}" shape-rendering="crispEdges" d="{path}"/>"#)
        }
        Shape::Curve { points, colour, stroke } => {
            let points: Vec<String> = points.iter().copied().map(coordinates).collect();
            let path = format!("M{}C{}", points[0], points[1..].join(" "));
            let dashes = if *stroke == Stroke::Dashed { r#" stroke-dasharray="4 3""# } else { "" };
            let style = format!(r#"stroke="{colour}" stroke-width="{LINE_WIDTH}"{dashes}"#);
            format!(r#"<path d="{path}" fill="none" {style}/>"#)
        }
        Shape::Head(corners) => {
            let [tip, left, right] = corners.map(coordinates);
            format!(r#"<path d="M{tip}L{left} {right}z"/>"#)
        }
    }
}

/// Returns the element for a line of text.
fn text_element([x, y]: Point, anchor: Anchor, text: &str, style: TextStyle) -> String {
    let anchor = match anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    let mut attributes = format!(r#"x="{x:.1}" y="{y:.1}" text-anchor="{anchor}""#);
    if style.colour != INK {
        attributes += &format!(r#" fill="{}""#, style.colour);
    }
    match style.font {
        Font::Plain => {}
        Font::Italic => attributes += r#" font-style="italic""#,
        Font::Bold => attributes += r#" font-weight="bold""#,
        Font::Small => attributes += &format!(r#" font-size="{SMALL_FONT_SIZE}""#),
    }
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text {attributes}>{escaped}</text>")
}

/// Returns the attributes for the look of a rectangle, each after a space.
fn box_attributes(style: &BoxStyle) -> String {
    let mut attributes = String::new();
    if style.rounding > 0.0 {
        attributes += &format!(r#" rx="{}""#, style.rounding);
    }
    match style.fill {
        Some(colour) => attributes += &format!(r#" fill="{colour}""#),
        None => attributes += r#" fill="none""#,
    }
    if let Some(colour) = style.border {
        attributes += &format!(r#" stroke="{colour}""#);
    }
    attributes
}

/// Returns a point as a path writes it.
fn coordinates([x, y]: Point) -> String {
    format!("{x:.1} {y:.1}")
}

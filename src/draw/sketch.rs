//! A tree of labels, each subtree in a strip of its own.

use super::dot;
use super::svg::{Anchor, Canvas, INK, Point, text_width};

pub const LEVEL_HEIGHT: f64 = 44.0;
const GAP: f64 = 16.0;
/// Dark enough for text, and apart in hue.
const COLOURS: [&str; 8] =
    ["#0b62b0", "#c2490b", "#0a7d55", "#a03c9a", "#8a6d00", "#c0213c", "#00778a", "#5b4bc4"];

pub fn colour(group: Option<usize>) -> &'static str {
    group.map_or(INK, |group| COLOURS[group % COLOURS.len()])
}

pub struct Mark {
    pub text: String,
    pub arity: usize,
    /// Marks of one group share a colour.
    pub group: Option<usize>,
    /// Whether it is a state, and not a label.
    pub is_state: bool,
}

pub struct Sketch {
    /// In pre-order.
    pub marks: Vec<Mark>,
    parents: Vec<Option<usize>>,
    /// Each mark's distance from the left, and its level.
    places: Vec<(f64, usize)>,
    pub width: f64,
    pub depth: usize,
}

impl Sketch {
    /// With `aligned`, all leaves are on the last level.
    pub fn new(marks: Vec<Mark>, aligned: bool) -> Self {
        let (mut parents, mut open) = (Vec::new(), Vec::new());
        for (at, mark) in marks.iter().enumerate() {
            parents.push(open.pop());
            open.extend(std::iter::repeat_n(at, mark.arity));
        }
        // A strip is as wide as its label or its children's strips, which are centred in it.
        let (mut strips, mut inner) = (vec![0.0_f64; marks.len()], vec![0.0; marks.len()]);
        for at in (0..marks.len()).rev() {
            strips[at] = (text_width(&marks[at].text) + GAP).max(inner[at]);
            parents[at].into_iter().for_each(|parent: usize| inner[parent] += strips[at]);
        }
        let (mut places, mut cursors) = (Vec::<(f64, usize)>::new(), Vec::new());
        for at in 0..marks.len() {
            let (left, level) =
                parents[at].map_or((0.0, 0), |parent| (cursors[parent], places[parent].1 + 1));
            parents[at].into_iter().for_each(|parent| cursors[parent] += strips[at]);
            cursors.push(left + (strips[at] - inner[at]) / 2.0);
            places.push((left + strips[at] / 2.0, level));
        }
        // Then each parent moves between its outer children, as far as its strip allows.
        let mut reach = vec![(f64::INFINITY, f64::NEG_INFINITY); marks.len()];
        for at in (0..marks.len()).rev() {
            let (x, play) = (
                &mut places[at].0,
                ((strips[at] - text_width(&marks[at].text) - GAP) / 2.0).max(0.0),
            );
            if marks[at].arity > 0 {
                *x = ((reach[at].0 + reach[at].1) / 2.0).clamp(*x - play, *x + play);
            }
            parents[at].into_iter().for_each(|parent| {
                reach[parent] = (reach[parent].0.min(*x), reach[parent].1.max(*x))
            });
        }
        let depth = places.iter().map(|&(_, level)| level).max().unwrap_or(0);
        places
            .iter_mut()
            .zip(&marks)
            .filter(|(_, mark)| aligned && mark.arity == 0)
            .for_each(|(place, _)| place.1 = depth);
        Self { marks, parents, places, width: strips.first().copied().unwrap_or(0.0), depth }
    }

    /// `corner` is at the left, level with the root. A `direction` of −1 grows upwards. Returns the
    /// marks' points.
    pub fn paint(&self, canvas: &mut Canvas, corner: Point, direction: f64) -> Vec<Point> {
        let point = |x: f64, level: usize, offset: f64| {
            [corner[0] + x, corner[1] + direction * (level as f64 * LEVEL_HEIGHT + offset)]
        };
        for ((mark, &(x, level)), parent) in self.marks.iter().zip(&self.places).zip(&self.parents)
        {
            let (ink, font) = (
                colour(mark.group),
                if mark.is_state || mark.arity == 0 { r#" font-style="italic""# } else { "" },
            );
            if mark.is_state {
                let ([x, y], width) = (point(x, level, 0.0), text_width(&mark.text) + 10.0);
                canvas.rectangle(
                    [x - width / 2.0, y - 10.0],
                    [width, 20.0],
                    &format!(r##" rx="10" fill="#f3f3f3" stroke="{ink}""##),
                );
            }
            canvas.text(
                point(x, level, 0.0),
                Anchor::Middle,
                &mark.text,
                &format!(r#" fill="{ink}"{font}"#),
            );
            if let Some(parent) = *parent {
                let ((above, first), ink) = (self.places[parent], colour(self.marks[parent].group));
                canvas.line(point(above, first, 10.0), point(x, first + 1, -11.0), ink);
                if level > first + 1 {
                    canvas.line(point(x, first + 1, -11.0), point(x, level, -11.0), ink);
                }
            }
        }
        self.places.iter().map(|&(x, level)| point(x, level, 0.0)).collect()
    }

    /// Its nodes are named by the prefix and their position.
    pub fn statements(&self, prefix: &str, upwards: bool) -> Vec<String> {
        let mut statements = Vec::new();
        for (at, (mark, parent)) in self.marks.iter().zip(&self.parents).enumerate() {
            let (label, shape) =
                (dot::label(&[&mark.text]), if mark.is_state { "ellipse" } else { "plaintext" });
            let ordering = if upwards { "in" } else { "out" };
            statements.push(format!(
                "{prefix}{at} [label={label}, shape={shape}, fontcolor=\"{}\", ordering={ordering}]",
                colour(mark.group)
            ));
            statements.extend(parent.map(|parent| {
                let (from, to) = if upwards { (at, parent) } else { (parent, at) };
                format!("{prefix}{from} -> {prefix}{to} [dir=none]")
            }));
        }
        statements
    }
}

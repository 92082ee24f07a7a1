//! A matrix as a heat map, its rows and columns in the order of their labels. A large one is
//! averaged as its rows come, so the picture takes constant memory.

use std::collections::BTreeMap;

use super::svg::{Anchor, Canvas, LINE_HEIGHT, text_width};
use crate::base::{Failure, Result};
use crate::weight::Number;

const MOST_CELLS: usize = 200;
const SIDE: usize = 600;
const SHADES: i32 = 48;
/// Up to this many rows and columns, each cell shows its number.
const MOST_NUMBERED: usize = 12;

/// Fewer classes than this have lines between them.
const MOST_DIVIDED: usize = 30;

struct Axis {
    /// For each row or column, its cell.
    cells: Vec<usize>,
    /// For each cell, how many it holds.
    sizes: Vec<usize>,
    /// Each label, and the range of cells that it covers.
    groups: Vec<(String, f64, f64)>,
}

impl Axis {
    /// Labels that are all different are names, and keep their order.
    fn new(labels: &[String]) -> Self {
        let (count, mut order): (_, Vec<usize>) =
            (labels.len().min(MOST_CELLS), (0..labels.len()).collect());
        if labels.iter().collect::<std::collections::BTreeSet<_>>().len() < labels.len() {
            let value = |at: usize| labels[at].parse::<f64>().unwrap_or(f64::INFINITY);
            order.sort_by(|&a, &b| {
                value(a).total_cmp(&value(b)).then_with(|| labels[a].cmp(&labels[b]))
            });
        }
        let (mut cells, mut sizes, mut end) = (vec![0; labels.len()], vec![0; count], 0.0);
        order.iter().enumerate().for_each(|(place, &at)| cells[at] = place * count / labels.len());
        cells.iter().for_each(|&cell| sizes[cell] += 1);
        let group = |same: &[usize]| {
            let start = end;
            end += (same.len() * count) as f64 / labels.len() as f64;
            (labels[same[0]].chars().take(30).collect(), start, end)
        };
        Self {
            groups: order.chunk_by(|&a, &b| labels[a] == labels[b]).map(group).collect(),
            cells,
            sizes,
        }
    }
}

pub struct HeatMap {
    rows: Axis,
    columns: Axis,
    sums: Vec<f64>,
    is_square: bool,
}

/// From white to blue for shares up to one, and to red for negative ones.
fn shade(share: f64) -> String {
    let [middle, end] = if share < 0.0 {
        [[244.0, 140.0, 100.0], [130.0, 10.0, 30.0]]
    } else {
        [[100.0, 170.0, 215.0], [8.0, 40.0, 100.0]]
    };
    let (from, to, along) = if share.abs() < 0.5 {
        ([255.0; 3], middle, 2.0 * share.abs())
    } else {
        (middle, end, 2.0 * share.abs() - 1.0)
    };
    (0..3).fold("#".into(), |text, at| {
        format!("{text}{:02x}", (from[at] + (to[at] - from[at]) * along) as u8)
    })
}

impl HeatMap {
    /// A label for each row and, unless they are the same, for each column. There is at least one
    /// of each.
    pub fn new(rows: &[String], columns: Option<&[String]>) -> Self {
        let (is_square, rows, columns) =
            (columns.is_none(), Axis::new(rows), Axis::new(columns.unwrap_or(rows)));
        Self { sums: vec![0.0; rows.sizes.len() * columns.sizes.len()], rows, columns, is_square }
    }

    pub fn add_row(&mut self, row: usize, values: &[f64]) {
        let sums = &mut self.sums[self.rows.cells[row] * self.columns.sizes.len()..];
        values.iter().zip(&self.columns.cells).for_each(|(value, &cell)| sums[cell] += value);
    }

    pub fn finish(self) -> Result<String> {
        let (height, width) = (self.rows.sizes.len(), self.columns.sizes.len());
        let mean = |at: usize| {
            self.sums[at] / (self.rows.sizes[at / width] * self.columns.sizes[at % width]) as f64
        };
        if self.sums.iter().any(|sum| !sum.is_finite()) {
            return Err(Failure::WrongKind {
                operation: "a heat map",
                operand: "infinite values".into(),
            });
        }
        // A diagonal would take the whole scale, and leave the rest pale.
        let is_numbered = height.max(width) <= MOST_NUMBERED;
        let bounds = |has_diagonal: bool| {
            let scaled =
                (0..height * width).filter(|at| has_diagonal || at / width != at % width).map(mean);
            scaled.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
                (low.min(value), high.max(value))
            })
        };
        let (whole, rest) = (bounds(true), bounds(is_numbered || !self.is_square));
        let (low, high) = if rest.0 == whole.0 && rest.0 < rest.1 { rest } else { whole };
        let (origin, range) = if low < 0.0 || is_numbered || low == high {
            (0.0, high.max(-low))
        } else {
            (low, high - low)
        };
        let share = |value: f64| {
            ((value - origin) / range.max(f64::MIN_POSITIVE))
                .clamp(if low < 0.0 { -1.0 } else { 0.0 }, 1.0)
        };
        let (side, mut canvas) = ((SIDE / height.max(width)).min(56) as f64, Canvas::new());
        let (right, bottom) = (width as f64 * side, height as f64 * side);
        let mut runs: BTreeMap<i32, Vec<_>> = BTreeMap::new();
        for row in 0..height {
            let levels: Vec<(usize, i32)> = (0..width)
                .map(|column| {
                    (column, (share(mean(row * width + column)) * f64::from(SHADES)).round() as i32)
                })
                .collect();
            for run in levels.chunk_by(|a, b| a.1 == b.1) {
                runs.entry(run[0].1)
                    .or_default()
                    .push(([run[0].0 as f64 * side, row as f64 * side], run.len()));
            }
        }
        runs.iter().for_each(|(&level, runs)| {
            canvas.runs(runs, side, &shade(f64::from(level) / f64::from(SHADES)))
        });
        canvas.rectangle([0.0; 2], [right, bottom], r##" fill="none" stroke="#888""##);
        let number = |value: f64| {
            Some(Number::from(value).rounded(3))
                .filter(|text| text.len() <= 7)
                .unwrap_or_else(|| format!("{value:.1e}"))
        };
        for at in (0..height * width).filter(|_| is_numbered) {
            let (point, is_dark) = (
                [at % width, at / width].map(|cell| (cell as f64 + 0.5) * side),
                share(mean(at)).abs() > 0.6,
            );
            canvas.text(
                point,
                Anchor::Middle,
                &number(mean(at)),
                if is_dark { r##" font-size="12" fill="#fff""## } else { r#" font-size="12""# },
            );
        }
        for (axis, is_rows) in [(&self.rows, true), (&self.columns, false)] {
            let point =
                |along: f64, across: f64| if is_rows { [across, along] } else { [along, across] };
            // A label is left out where it would run into the one before.
            let mut taken = f64::NEG_INFINITY;
            for (label, start, end) in &axis.groups {
                let (middle, half) = (
                    (start + end) / 2.0 * side,
                    if is_rows { LINE_HEIGHT } else { text_width(label) + 4.0 } / 2.0,
                );
                if middle - half >= taken {
                    canvas.text(
                        point(middle, if is_rows { -8.0 } else { -14.0 }),
                        if is_rows { Anchor::End } else { Anchor::Middle },
                        label,
                        "",
                    );
                    taken = middle + half;
                }
                if axis.groups.len() < axis.cells.len().min(MOST_DIVIDED) {
                    canvas.line(
                        point(end * side, -4.0),
                        point(end * side, if is_rows { right } else { bottom }),
                        "#888",
                    );
                }
            }
        }
        let (least, bar) = (if low < 0.0 { -1.0 } else { 0.0 }, bottom.max(100.0));
        for step in 0..SHADES {
            let (part, colour) = (
                bar / f64::from(SHADES),
                shade(1.0 - (1.0 - least) * f64::from(step) / f64::from(SHADES - 1)),
            );
            canvas.rectangle(
                [right + 20.0, f64::from(step) * part],
                [14.0, part + 0.5],
                &format!(r#" fill="{colour}""#),
            );
        }
        let is_clipped = whole.1 > origin + range && whole.1 > high;
        canvas.text(
            [right + 40.0, 6.0],
            Anchor::Start,
            &format!("{}{}", if is_clipped { "≥ " } else { "" }, number(origin + range)),
            "",
        );
        canvas.text([right + 40.0, bar - 6.0], Anchor::Start, &number(origin + least * range), "");
        let (rows, columns) = (self.rows.cells.len(), self.columns.cells.len());
        if rows > height || columns > width {
            canvas.text(
                [right / 2.0, bottom + 20.0],
                Anchor::Middle,
                &format!("{rows} × {columns}; each cell is the mean of a block"),
                "",
            );
        }
        Ok(canvas.finish())
    }
}

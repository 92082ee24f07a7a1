//! A matrix as a heat map, its rows and columns in the order of their labels. A large one is
//! averaged as its rows come, so the picture takes constant memory.

use std::collections::{BTreeMap, BTreeSet};

use super::canvas::{
    Anchor, BoxStyle, Canvas, Colour, FAINT, Font, INK, LINE_HEIGHT, Point, TextStyle, WHITE,
    text_width,
};
use super::{PictureFormat, require_canvas};
use crate::base::{Failure, Result};
use crate::weight::Number;

/// The most cells along each axis.
const MOST_CELLS: usize = 200;
/// The greatest length of the longer axis.
const SIDE: usize = 600;
/// The greatest side of one cell.
const LARGEST_CELL: usize = 56;
/// The number of shades from white to the darkest.
const SHADES: i32 = 48;
/// Up to this many rows and columns, each cell shows its number.
const MOST_NUMBERED: usize = 12;
/// Fewer classes than this have lines between them.
const MOST_DIVIDED: usize = 30;
/// The most characters of a label that are shown.
const LONGEST_LABEL: usize = 30;

/// How the rows, or the columns, of the matrix fall into cells.
struct Axis {
    /// For each row or column, its cell.
    cells: Vec<usize>,
    /// For each cell, how many it holds.
    sizes: Vec<usize>,
    /// The stretch of each label, in order.
    bands: Vec<Band>,
}

/// The stretch of an axis that has one label.
struct Band {
    /// The label.
    label: String,
    /// Where it starts, counted in cells.
    start: f64,
    /// Where it ends, counted in cells.
    end: f64,
}

/// Drops the middle of a long label, since labels often differ only at one end.
fn shortened(label: &str) -> String {
    let characters: Vec<char> = label.chars().collect();
    if characters.len() <= LONGEST_LABEL {
        return label.into();
    }
    let start = &characters[..LONGEST_LABEL / 2];
    let end = &characters[characters.len() + 1 - LONGEST_LABEL / 2..];
    start.iter().chain(&['…']).chain(end).collect()
}

impl Axis {
    /// Divides an axis, given the label of each row or column.
    fn new(labels: &[String]) -> Self {
        let order = display_order(labels);
        let count = labels.len().min(MOST_CELLS);
        let mut cells = vec![0; labels.len()];
        let mut sizes = vec![0; count];
        for (place, &at) in order.iter().enumerate() {
            let cell = place * count / labels.len();
            cells[at] = cell;
            sizes[cell] += 1;
        }
        debug_assert!(!sizes.contains(&0), "every cell has a mean");

        let mut bands = Vec::new();
        let mut start = 0.0;
        for same in order.chunk_by(|&one, &other| labels[one] == labels[other]) {
            let label = shortened(&labels[same[0]]);
            let end = start + (same.len() * count) as f64 / labels.len() as f64;
            bands.push(Band { label, start, end });
            start = end;
        }
        Self { cells, sizes, bands }
    }

    /// Writes the labels, and the lines between them, for cells of some side. The lines reach
    /// `depth` into the map.
    fn paint(&self, canvas: &mut Canvas, edge: Edge, side: f64, depth: f64) {
        let has_lines = self.bands.len() < self.cells.len().min(MOST_DIVIDED);
        // The labels of a few columns all show, since one that has no room moves up a line.
        let is_stacked = matches!(edge, Edge::Top) && self.bands.len() <= MOST_NUMBERED;
        let line_count = if is_stacked { self.bands.len() } else { 1 };
        // For each line of labels, this is where its last one ends.
        let mut taken = vec![f64::NEG_INFINITY; line_count];
        for Band { label, start, end } in &self.bands {
            let middle = (start + end) / 2.0 * side;
            let (length, offset, anchor) = match edge {
                Edge::Left => (LINE_HEIGHT, -8.0, Anchor::End),
                Edge::Top => (text_width(label) + 4.0, -14.0, Anchor::Middle),
            };
            // A label is left out where it would run into the one before on every line.
            if let Some(line) = taken.iter().position(|&last| last <= middle - length / 2.0) {
                canvas.text(edge.point(middle, offset - line as f64 * LINE_HEIGHT), anchor, label);
                taken[line] = middle + length / 2.0;
            }
            if has_lines {
                canvas.line(edge.point(end * side, -4.0), edge.point(end * side, depth), FAINT);
            }
        }
    }
}

/// Returns the places of the labels in the order shown: numbers by value, and then the rest. Labels
/// that are all different are names, and keep their order.
fn display_order(labels: &[String]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    let distinct: BTreeSet<_> = labels.iter().collect();
    if distinct.len() < labels.len() {
        let value = |at: usize| labels[at].parse::<f64>().unwrap_or(f64::INFINITY);
        order.sort_by(|&one, &other| {
            value(one).total_cmp(&value(other)).then_with(|| labels[one].cmp(&labels[other]))
        });
    }
    order
}

/// An edge of the map, along which labels stand.
#[derive(Clone, Copy)]
enum Edge {
    /// The edge with the labels of the rows.
    Left,
    /// The edge with the labels of the columns.
    Top,
}

impl Edge {
    /// Returns the point at some distance along this edge, and some way into the map.
    fn point(self, along: f64, inwards: f64) -> Point {
        match self {
            Self::Left => [inwards, along],
            Self::Top => [along, inwards],
        }
    }
}

/// Which value gets which shade.
struct Scale {
    /// The value that is white.
    origin: f64,
    /// The distance from the origin at which the shade is darkest.
    range: f64,
    /// The least share: −1 if there are negative values, and otherwise 0.
    least_share: f64,
    /// Whether some values lie beyond the darkest shade.
    is_clipped: bool,
}

impl Scale {
    /// Returns where a value lies on the scale, from the least share up to one.
    fn share(&self, value: f64) -> f64 {
        ((value - self.origin) / self.range.max(f64::MIN_POSITIVE)).clamp(self.least_share, 1.0)
    }

    /// Draws the scale as a bar, to the right of `x`.
    fn paint(&self, canvas: &mut Canvas, x: f64, height: f64) {
        let part = height / f64::from(SHADES);
        for step in 0..SHADES {
            let share = 1.0 - (1.0 - self.least_share) * f64::from(step) / f64::from(SHADES - 1);
            let style = BoxStyle { fill: Some(shade(share)), ..BoxStyle::default() };
            canvas.rectangle([x + 20.0, f64::from(step) * part], [14.0, part + 0.5], style);
        }

        let sign = if self.is_clipped { "≥ " } else { "" };
        let greatest = format!("{sign}{}", short_number(self.origin + self.range));
        let least = short_number(self.origin + self.least_share * self.range);
        canvas.text([x + 40.0, 6.0], Anchor::Start, &greatest);
        canvas.text([x + 40.0, height - 6.0], Anchor::Start, &least);
    }
}

/// Returns the colour of a share: from white to blue up to one, and to red for negative ones.
fn shade(share: f64) -> Colour {
    /// The colours of the shares ½ and 1.
    const BLUES: [Colour; 2] = [Colour(0x64aad7), Colour(0x082864)];
    /// The colours of the shares −½ and −1.
    const REDS: [Colour; 2] = [Colour(0xf48c64), Colour(0x820a1e)];

    let [light, dark] = if share < 0.0 { REDS } else { BLUES };
    if share.abs() < 0.5 {
        WHITE.towards(light, 2.0 * share.abs())
    } else {
        light.towards(dark, 2.0 * share.abs() - 1.0)
    }
}

/// Returns a number short enough for a cell.
fn short_number(value: f64) -> String {
    let rounded = Number::from(value).rounded(3);
    if rounded.len() <= 7 { rounded } else { format!("{value:.1e}") }
}

/// A heat map that takes its matrix a row at a time.
pub struct HeatMap {
    /// The vertical axis.
    rows: Axis,
    /// The horizontal axis.
    columns: Axis,
    /// The sum of the values in each cell, row by row.
    sums: Vec<f64>,
    /// Whether the rows and the columns are the same things, so that there is a diagonal.
    is_square: bool,
}

impl HeatMap {
    /// Starts a map, given a label for each row and, unless they are the same, for each column.
    /// There is at least one of each.
    pub fn new(row_labels: &[String], column_labels: Option<&[String]>) -> Self {
        let rows = Axis::new(row_labels);
        let columns = Axis::new(column_labels.unwrap_or(row_labels));
        let sums = vec![0.0; rows.sizes.len() * columns.sizes.len()];
        Self { rows, columns, sums, is_square: column_labels.is_none() }
    }

    /// Adds the values of one row of the matrix.
    pub fn add_row(&mut self, row: usize, values: &[f64]) {
        let first = self.rows.cells[row] * self.width();
        let sums = &mut self.sums[first..];
        for (value, &cell) in values.iter().zip(&self.columns.cells) {
            sums[cell] += value;
        }
    }

    /// Returns the picture.
    pub fn finish(self, format: PictureFormat) -> Result<String> {
        require_canvas("a heat map", format)?;
        if self.sums.iter().any(|sum| !sum.is_finite()) {
            let operand = "infinite values".into();
            return Err(Failure::WrongKind { operation: "a heat map", operand });
        }
        let scale = self.scale();
        let side = (SIDE / self.height().max(self.width())).min(LARGEST_CELL) as f64;
        let right = self.width() as f64 * side;
        let bottom = self.height() as f64 * side;

        let mut canvas = Canvas::default();
        self.paint_cells(&mut canvas, &scale, side);
        canvas.rectangle(
            [0.0; 2],
            [right, bottom],
            BoxStyle { border: Some(FAINT), ..BoxStyle::default() },
        );
        if self.is_numbered() {
            self.paint_numbers(&mut canvas, &scale, side);
        }
        self.rows.paint(&mut canvas, Edge::Left, side, right);
        self.columns.paint(&mut canvas, Edge::Top, side, bottom);
        scale.paint(&mut canvas, right, bottom.max(100.0));

        let rows = self.rows.cells.len();
        let columns = self.columns.cells.len();
        if rows > self.height() || columns > self.width() {
            let caption = format!("{rows} × {columns}; each cell is the mean of a block");
            canvas.text([right / 2.0, bottom + 20.0], Anchor::Middle, &caption);
        }
        Ok(canvas.finish(format))
    }

    /// Returns the number of rows of cells.
    fn height(&self) -> usize {
        self.rows.sizes.len()
    }

    /// Returns the number of columns of cells.
    fn width(&self) -> usize {
        self.columns.sizes.len()
    }

    /// Returns whether the cells are few enough to show their numbers.
    fn is_numbered(&self) -> bool {
        self.height().max(self.width()) <= MOST_NUMBERED
    }

    /// Returns the mean of the values in a cell.
    fn mean(&self, row: usize, column: usize) -> f64 {
        let count = self.rows.sizes[row] * self.columns.sizes[column];
        self.sums[row * self.width() + column] / count as f64
    }

    /// Returns the least and the greatest mean among the cells that `counts` accepts, by their row
    /// and column.
    fn bounds(&self, counts: impl Fn(usize, usize) -> bool) -> (f64, f64) {
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for row in 0..self.height() {
            for column in 0..self.width() {
                if counts(row, column) {
                    low = low.min(self.mean(row, column));
                    high = high.max(self.mean(row, column));
                }
            }
        }
        (low, high)
    }

    /// Chooses the scale.
    fn scale(&self) -> Scale {
        let (low, greatest) = self.bounds(|_, _| true);
        let mut high = greatest;
        // A diagonal would take the whole scale, and leave the rest pale.
        if self.is_square && !self.is_numbered() {
            let (rest_low, rest_high) = self.bounds(|row, column| row != column);
            if rest_low == low && rest_low < rest_high {
                high = rest_high;
            }
        }

        let starts_at_zero = low < 0.0 || self.is_numbered() || low == high;
        let origin = if starts_at_zero { 0.0 } else { low };
        let range = if starts_at_zero { high.max(-low) } else { high - low };
        Scale {
            origin,
            range,
            least_share: if low < 0.0 { -1.0 } else { 0.0 },
            is_clipped: greatest > origin + range && greatest > high,
        }
    }

    /// Fills the cells. All those of one shade make one element, which keeps the file small.
    fn paint_cells(&self, canvas: &mut Canvas, scale: &Scale, side: f64) {
        let level_of = |value: f64| (scale.share(value) * f64::from(SHADES)).round() as i32;
        let mut runs: BTreeMap<i32, Vec<_>> = BTreeMap::new();
        for row in 0..self.height() {
            let levels: Vec<i32> =
                (0..self.width()).map(|column| level_of(self.mean(row, column))).collect();
            let mut column = 0;
            for run in levels.chunk_by(i32::eq) {
                let corner = [column as f64 * side, row as f64 * side];
                runs.entry(run[0]).or_default().push((corner, run.len()));
                column += run.len();
            }
        }
        for (level, runs) in runs {
            canvas.runs(runs, side, shade(f64::from(level) / f64::from(SHADES)));
        }
    }

    /// Writes each cell's number in it, in white where it is dark.
    fn paint_numbers(&self, canvas: &mut Canvas, scale: &Scale, side: f64) {
        for row in 0..self.height() {
            for column in 0..self.width() {
                let value = self.mean(row, column);
                let centre = [(column as f64 + 0.5) * side, (row as f64 + 0.5) * side];
                let colour = if scale.share(value).abs() > 0.6 { WHITE } else { INK };
                let style = TextStyle { colour, font: Font::Small };
                canvas.styled_text(centre, Anchor::Middle, &short_number(value), style);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_sorted_by_value_and_names_keep_their_order() {
        assert_eq!(display_order(&["10", "a", "9", "10"].map(String::from)), [2, 0, 3, 1]);
        assert_eq!(display_order(&["10", "a", "9"].map(String::from)), [0, 1, 2]);
    }

    #[test]
    fn a_cell_of_a_large_matrix_is_the_mean_of_its_block() {
        let labels: Vec<String> = (0..2 * MOST_CELLS).map(|at| at.to_string()).collect();
        let mut map = HeatMap::new(&labels, Some(&labels[..1]));
        for row in 0..labels.len() {
            map.add_row(row, &[row as f64]);
        }
        assert_eq!(map.mean(3, 0), 6.5);
    }
}

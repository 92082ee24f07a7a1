//! Values along a sequence: a row of cells for each symbol that might stand at each position, red
//! above zero and blue below. A long sequence is broken into lines.

use super::canvas::{Anchor, BoxStyle, Canvas, Colour, LINE_HEIGHT, WHITE, text_width};
use super::{PictureFormat, require_canvas};
use crate::base::Result;
use crate::weight::Number;

/// The width of a line, apart from its labels.
const WIDTH: f64 = 900.0;
/// The colours of the greatest value, and of its negative.
const COLOURS: [Colour; 2] = [Colour(0xb2182b), Colour(0x2166ac)];
/// The colour of the lines between cells.
const GRID: Colour = Colour(0xdddddd);

/// One value.
pub struct TrackCell {
    /// The place of its symbol among the rows.
    pub row: usize,
    /// Its place in the sequence.
    pub column: usize,
    /// The value.
    pub value: f64,
}

/// A sequence with its values.
pub struct Track {
    /// The name of the sequence.
    pub title: String,
    /// The number of positions before its first.
    pub start: u64,
    /// The name of each of its symbols.
    pub sequence: Vec<String>,
    /// The name of each row.
    pub rows: Vec<String>,
    /// The values.
    pub cells: Vec<TrackCell>,
}

impl Track {
    /// Returns its picture.
    pub fn draw(&self, format: PictureFormat) -> Result<String> {
        require_canvas("a picture of effects", format)?;
        let side = self.sequence.iter().map(|name| text_width(name) + 4.0).fold(15.0, f64::max);
        let per_line = ((WIDTH / side) as usize / 10 * 10).max(1);
        let corner = |row: usize, column: usize| {
            let line = column / per_line * (self.rows.len() + 3);
            [(column % per_line) as f64 * side, (line + row + 1) as f64 * LINE_HEIGHT]
        };
        let greatest = self.cells.iter().map(|cell| cell.value.abs()).fold(0.0, f64::max);

        let mut canvas = Canvas::default();
        let range = Number::from(greatest).rounded(3);
        let title = format!(
            "{}: a substitution raises (red) or lowers (blue) the decision by up to {range}",
            self.title
        );
        canvas.text([0.0, -1.5 * LINE_HEIGHT], Anchor::Start, &title);
        for &TrackCell { row, column, value } in &self.cells {
            let share = if greatest > 0.0 { value.abs() / greatest } else { 0.0 };
            let fill = WHITE.towards(COLOURS[usize::from(value < 0.0)], share);
            let style = BoxStyle { fill: Some(fill), border: Some(GRID), rounding: 0.0 };
            canvas.rectangle(corner(row, column), [side, LINE_HEIGHT], style);
        }
        for (column, name) in self.sequence.iter().enumerate() {
            let [x, y] = corner(0, column);
            canvas.text([x + side / 2.0, y - LINE_HEIGHT / 2.0], Anchor::Middle, name);
            if column % per_line == 0 {
                let position = self.start + column as u64 + 1;
                canvas.text([-6.0, y - LINE_HEIGHT / 2.0], Anchor::End, &position.to_string());
                for (row, name) in self.rows.iter().enumerate() {
                    canvas.text([-6.0, y + (row as f64 + 0.5) * LINE_HEIGHT], Anchor::End, name);
                }
            }
        }
        Ok(canvas.finish(format))
    }
}

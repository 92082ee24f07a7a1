//! A parse chart as a pyramid. Each cell stands above the middle of the words that it spans, and lists
//! the states that derive them.

use std::collections::BTreeMap;

use super::canvas::{
    Anchor, BoxStyle, Canvas, Colour, FAINT, FRAME, Font, INK, LINE_HEIGHT, Point, TextStyle,
    text_width,
};
use super::sketch::colour;
use super::{PictureFormat, check_count, require_canvas, symbol_text, weighed};
use crate::base::Result;
use crate::trees::{Chart, ChartItem, Usage};

/// The ground of a cell that the best parse uses.
const BEST_CELL: Colour = Colour(0xe8f1fa);
/// The space between a cell's border and its text.
const PADDING: f64 = 5.0;
/// The distance between the items of a cell.
const ITEM_HEIGHT: f64 = LINE_HEIGHT + 2.0;

/// Fails if the chart of so many words could not be read, so that they need not be parsed.
pub fn check_sentence(words: usize) -> Result<()> {
    let spans = words.saturating_mul(words + 1) / 2;
    check_count(spans, "cell")
}

/// Draws a chart. The items of the best parse are bold, and those of no parse are grey.
pub fn chart(chart: &Chart, format: PictureFormat) -> Result<String> {
    require_canvas("a chart", format)?;
    let Chart { words, items } = chart;
    check_count(items.len(), "item")?;

    let words: Vec<String> = words.iter().copied().map(symbol_text).collect();
    let mut width = 48.0_f64;
    for word in &words {
        width = width.max(text_width(word) + 2.0 * PADDING);
    }
    let mut cells: BTreeMap<[usize; 2], Vec<&ChartItem>> = BTreeMap::new();
    for item in items {
        // Bold letters are a little wider.
        width = width.max(1.15 * text_width(&item_text(item)) + 2.0 * PADDING);
        cells.entry([item.from, item.to]).or_default().push(item);
    }

    let mut canvas = Canvas::default();
    paint_sentence(&mut canvas, &words, width);
    // The empty spans get a row only if some state derives nothing.
    let shortest = usize::from(items.iter().all(|item| item.from < item.to));
    let mut bottom = 0.0;
    for length in shortest..=words.len() {
        let items_from = |from| cells.get(&[from, from + length]).map_or(&[][..], Vec::as_slice);
        let starts = 0..=words.len() - length;
        let most_items = starts.clone().map(|from| items_from(from).len()).max().unwrap_or(0);
        let height = LINE_HEIGHT + most_items as f64 * ITEM_HEIGHT + 2.0 * PADDING;
        bottom -= height;
        for from in starts {
            let left = (from as f64 + (length as f64 - 1.0) / 2.0) * width;
            let cell = Cell { from, to: from + length, items: items_from(from) };
            cell.paint(&mut canvas, [left, bottom], [width, height]);
        }
    }
    if items.iter().all(|item| item.usage == Usage::Unused) {
        canvas.text([words.len() as f64 * width / 2.0, 48.0], Anchor::Middle, "no parse");
    }
    Ok(canvas.finish(format))
}

/// Returns what is written for an item: its state, the spans of its holes, and its weight.
fn item_text(item: &ChartItem) -> String {
    let mut text = item.state.clone();
    if !item.holes.is_empty() {
        let holes: Vec<String> =
            item.holes.iter().map(|[from, to]| format!("{from}–{to}")).collect();
        text += &format!("({})", holes.join(", "));
    }
    weighed(text, Some(&item.weight))
}

/// Writes the words below the cells, and the positions between them.
fn paint_sentence(canvas: &mut Canvas, words: &[String], width: f64) {
    let word_style = TextStyle { colour: INK, font: Font::Italic };
    for (at, word) in words.iter().enumerate() {
        canvas.styled_text([(at as f64 + 0.5) * width, 22.0], Anchor::Middle, word, word_style);
    }
    let number_style = TextStyle { colour: FAINT, font: Font::Small };
    for at in 0..=words.len() {
        canvas.styled_text([at as f64 * width, 8.0], Anchor::Middle, &at.to_string(), number_style);
    }
}

/// The items over one span.
struct Cell<'a> {
    /// The position before the span.
    from: usize,
    /// The position after it.
    to: usize,
    /// The items.
    items: &'a [&'a ChartItem],
}

impl Cell<'_> {
    /// Draws it from its top left corner.
    fn paint(&self, canvas: &mut Canvas, corner: Point, size: [f64; 2]) {
        let is_best = self.items.iter().any(|item| item.usage == Usage::Best);
        let style =
            BoxStyle { fill: is_best.then_some(BEST_CELL), border: Some(FRAME), rounding: 0.0 };
        canvas.rectangle(corner, size, style);

        let x = corner[0] + size[0] / 2.0;
        let mut y = corner[1] + PADDING + LINE_HEIGHT / 2.0 - 2.0;
        let span = format!("{}–{}", self.from, self.to);
        canvas.styled_text(
            [x, y],
            Anchor::Middle,
            &span,
            TextStyle { colour: FAINT, font: Font::Small },
        );
        for item in self.items {
            let style = match item.usage {
                Usage::Best => TextStyle { colour: colour(Some(0)), font: Font::Bold },
                Usage::Other => TextStyle::plain(INK),
                Usage::Unused => TextStyle::plain(FAINT),
            };
            y += ITEM_HEIGHT;
            canvas.styled_text([x, y], Anchor::Middle, &item_text(item), style);
        }
    }
}

//! A whole table as rows of fields, where no name of a column is known in advance.
//!
//! The separator is the one under which the most of the first rows have the same number of fields,
//! and that more than one. If there is none, each line is one field. Rows above the first full one
//! are titles.

use super::row::{self, Separator};
use super::{MOST_TITLES, skipped_titles};
use crate::base::{Error, counted, limits};

/// So many rows are looked at to find the separator.
const SAMPLE: usize = 200;

/// What a user has said about a table.
#[derive(Clone, Copy)]
pub struct Layout {
    /// What stands between its fields.
    pub separator: Option<Separator>,
    /// The number of lines above its first row.
    pub skip: Option<usize>,
}

/// Rows that all have the same number of fields.
pub struct Grid {
    /// The fields, one after another.
    text: String,
    /// Where each field starts, and then where the last one ends.
    offsets: Vec<usize>,
    width: usize,
    /// The number of titles that were left out.
    titles: usize,
    /// The line of the first row.
    first_line: usize,
}

impl Grid {
    /// Returns the number of rows.
    pub fn height(&self) -> usize {
        (self.offsets.len() - 1) / self.width
    }

    /// Lists the fields of a row.
    pub fn row(&self, at: usize) -> impl Iterator<Item = &str> {
        let offsets = &self.offsets[at * self.width..][..=self.width];
        offsets.windows(2).map(|ends| &self.text[ends[0]..ends[1]])
    }

    /// Says what the user should hear about the titles, if there were any.
    pub fn notice(&self) -> Option<Error> {
        (self.titles > 0).then(|| skipped_titles(self.titles, self.first_line))
    }
}

/// A row that is not blank.
struct Row {
    /// The line that it starts on.
    line: usize,
    fields: Vec<String>,
    /// Whether a field starts with a quote that is never closed.
    is_open: bool,
}

impl Row {
    /// Returns the number of its fields without the empty ones at the end.
    fn filled(&self) -> usize {
        row::filled_length(&self.fields)
    }
}

/// Cuts numbered lines into rows. Only in CSV may a quoted field span lines.
fn rows<'a>(
    mut lines: impl Iterator<Item = (usize, &'a str)>,
    separator: Option<Separator>,
) -> impl Iterator<Item = Row> {
    let next_row = move || {
        let (line, first) = lines.next()?;
        let mut cut = row::split(first, separator);
        if cut.is_open && separator.is_some_and(Separator::is_csv) {
            let mut text = first.to_owned();
            let mut quotes = first.matches('"').count();
            while quotes % 2 == 1
                && let Some((_, more)) = lines.next()
            {
                quotes += more.matches('"').count();
                text.extend(["\n", more]);
            }
            cut = row::split(&text, separator);
            return Some(Row { line, fields: cut.fields, is_open: cut.is_open });
        }
        Some(Row { line, fields: cut.fields, is_open: false })
    };
    std::iter::from_fn(next_row).filter(|row| row.filled() > 0)
}

/// How well a separator fits the first rows.
struct Fit {
    separator: Separator,
    /// The commonest number of fields.
    width: usize,
    /// The number of rows that have it.
    rows: usize,
}

/// Finds the commonest width above one, if most of the rows from the first such one have it.
fn fit<'a>(lines: impl Iterator<Item = (usize, &'a str)>, separator: Separator) -> Option<Fit> {
    let widths: Vec<usize> = rows(lines, Some(separator)).map(|row| row.fields.len()).collect();
    let count = |width: usize| widths.iter().filter(|&&own| own == width).count();
    // Of two widths that are as common, the header's comes first, and so must be met last.
    let width =
        widths.iter().rev().copied().filter(|&own| own > 1).max_by_key(|&own| count(own))?;
    let titles = widths.iter().position(|&own| own == width)?;
    let is_table = 2 * count(width) >= widths.len() - titles && (titles == 0 || count(width) > 1);
    (is_table && titles <= MOST_TITLES).then(|| Fit { separator, width, rows: count(width) })
}

/// Picks the separator and the number of columns. A tab is hardly ever part of a field, so it wins
/// a tie.
fn best_fit<'a>(
    sample: impl Iterator<Item = (usize, &'a str)> + Clone,
    chosen: Option<Separator>,
) -> Result<Option<Fit>, Error> {
    let separators = chosen.map_or(Separator::ALL.to_vec(), |separator| vec![separator]);
    let mut fits: Vec<Fit> =
        separators.into_iter().filter_map(|own| fit(sample.clone(), own)).collect();
    fits.sort_by_key(|fit| std::cmp::Reverse(fit.rows));
    if let [first, second, ..] = &fits[..]
        && first.rows == second.rows
        && first.separator != Separator::Tab
    {
        let message = format!(
            "both `{}` and `{}` could separate the columns",
            first.separator.character(),
            second.separator.character()
        );
        return Err(Error::format(message).with_hint("say which, with ⟦separator⟧"));
    }
    Ok(fits.into_iter().next())
}

/// Counts the rows above the header. A title that is padded to the table's width looks like a row
/// whose other fields are empty, and is taken for a title only if a blank line follows.
fn count_titles(first_rows: &[Row], width: usize) -> Result<usize, Error> {
    let is_full = |row: &Row| row.fields.len() >= width && (row.filled() > 1 || width == 1);
    let Some(header) = first_rows.iter().position(is_full) else { return Ok(0) };
    let Some(last) = first_rows[..header].last() else { return Ok(0) };
    let is_set_off = first_rows[header].line > last.line + 1;
    if is_set_off || last.fields.len() == 1 {
        return Ok(header);
    }
    Err(doubt(last.line, "a title, or a row whose other fields are empty"))
}

/// Makes the error for a line above the table that could be part of it.
fn doubt(line: usize, readings: &str) -> Error {
    let hint = format!("to leave it out, pass `skip = {line}`; to keep it, `skip = 0`");
    Error::format(format!("this could be {readings}")).at(line).with_hint(hint)
}

/// Where the rows of a table are, and how they are cut.
struct Shape {
    separator: Option<Separator>,
    /// The line of the first row.
    first_line: usize,
    /// The number of titles and comments above it.
    titles: usize,
    /// Whether every row has spaces around a separator, as people type them.
    is_spaced: bool,
}

impl Shape {
    /// Works it out from the first rows.
    fn of(text: &str, mut layout: Layout) -> Result<Self, Error> {
        let mut skipped = layout.skip.unwrap_or(0);
        // Excel names the separator in a first line of its own.
        let names =
            |own: &Separator| text.lines().next() == Some(&format!("sep={}", own.character()));
        if let Some(named) = Separator::ALL.into_iter().find(names) {
            layout.separator = Some(named);
            skipped = skipped.max(1);
        }
        let lines = (1..).zip(text.lines()).skip(skipped);
        let is_comment =
            |(_, line): &(usize, &str)| layout.skip.is_none() && line.starts_with("# ");
        let comments: Vec<(usize, &str)> = lines.clone().take_while(is_comment).collect();
        let sample =
            lines.skip(comments.len()).filter(|(_, line)| !line.trim().is_empty()).take(SAMPLE);

        let fit = best_fit(sample.clone(), layout.separator)?;
        let has_tab = sample.clone().any(|(_, line)| line.contains('\t'));
        let separator = fit
            .as_ref()
            .map(|fit| fit.separator)
            .or(layout.separator)
            .or(has_tab.then_some(Separator::Tab));
        let width = fit.map_or(1, |fit| fit.width);
        if let Some(&(line, comment)) = comments.last()
            && width > 1
            && row::split(comment, separator).fields.len() == width
        {
            return Err(doubt(line, "a comment, or the first row"));
        }

        let first_rows: Vec<Row> = rows(sample, separator).collect();
        let titles = if layout.skip.is_some() { 0 } else { count_titles(&first_rows, width)? };
        let has_spaces = |row: &Row| row.fields.iter().any(|field| field.trim() != field);
        Ok(Self {
            separator,
            first_line: first_rows.get(titles).map_or(usize::MAX, |row| row.line),
            titles: comments.len() + titles,
            is_spaced: separator != Some(Separator::Tab)
                && first_rows[titles..].iter().all(has_spaces),
        })
    }
}

/// Reads a table.
pub fn read(text: &str, layout: Layout) -> Result<Grid, Error> {
    let Shape { separator, first_line, titles, is_spaced } = Shape::of(text, layout)?;
    let all = || rows((1..).zip(text.lines()).skip(first_line - 1), separator);
    let mut width = all().next().map_or(1, |first| first.fields.len());
    // A spreadsheet may pad every row with empty columns. A second one stays, for rules that delete.
    if all().next().is_some_and(|first| first.filled() < width) {
        width = width.min(all().map(|row| row.filled()).fold(2, usize::max));
    }

    let mut grid = Grid { text: String::new(), offsets: vec![0], width, titles, first_line };
    for row in all() {
        limits::proceed()?;
        if row.is_open {
            return Err(Error::format("a quote in this row is never closed").at(row.line));
        }
        if row.filled() > width || row.fields.len() < width {
            let fields = counted(row.fields.len(), "field");
            let hint = "an empty field still needs its separator, and a field that holds the \
                        separator must be in double quotes";
            let error = Error::format(format!("this row has {fields}, but the first has {width}"));
            return Err(error.at(row.line).with_hint(hint));
        }
        for field in &row.fields[..width] {
            grid.text += if is_spaced { field.trim() } else { field };
            grid.offsets.push(grid.text.len());
        }
    }
    Ok(grid)
}

//! Substitution matrices, in the layout of NCBI's BLOSUM and PAM files.

use super::weights;
use crate::base::Error;
use crate::symbol::{Symbol, composed, is_space};
use crate::weight::Number;

/// Returns each row's symbol, each column's symbol, and their score. A line of column symbols comes
/// first, then a line for each symbol; `#` starts a comment line.
pub fn read(text: &str, exact: bool) -> Result<Vec<(Symbol, Symbol, Number)>, Error> {
    let text = composed(text);
    let mut lines = (1..)
        .zip(text.lines().map(fields))
        .filter(|(_, fields)| fields.first().is_some_and(|first| !first.starts_with('#')));
    let (_, columns) =
        lines.next().ok_or_else(|| Error::format("there is no matrix in this file"))?;
    let mut scores = Vec::new();
    let mut rows = Vec::new();
    for (number, fields) in lines {
        let fault = |message: String| Error::format(message).at(number);
        if fields.len() != columns.len() + 1 {
            let found = fields.len();
            return Err(fault(format!(
                "expected a symbol and {} scores, but found {found} fields",
                columns.len()
            )));
        }
        let row = fields[0];
        if rows.contains(&row) || !columns.contains(&row) {
            return Err(fault(format!("`{row}` is repeated, or is not one of the columns")));
        }
        rows.push(row);
        for (column, field) in columns.iter().zip(&fields[1..]) {
            let score = weights::parse(field, exact).map_err(|error| error.at(number))?;
            scores.push((Symbol::named(row), Symbol::named(column), score));
        }
    }
    if rows.len() != columns.len() {
        return Err(Error::format(format!(
            "the matrix has {} columns but {} rows",
            columns.len(),
            rows.len()
        )));
    }
    Ok(scores)
}

/// Cuts a line at white space, commas and semicolons.
fn fields(line: &str) -> Vec<&str> {
    let is_separator =
        |character: char| is_space(character) || character == ',' || character == ';';
    line.split(is_separator).filter(|field| !field.is_empty()).collect()
}

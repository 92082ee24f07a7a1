//! Substitution matrices, in the layout of NCBI's BLOSUM and PAM files.

use super::Fault;
use crate::symbol::Symbol;
use crate::weight::Number;

/// Each row's symbol, each column's symbol, and their score. A line of column symbols comes first, then a line for
/// each symbol; `#` starts a comment line.
pub fn read(text: &str, exact: bool) -> Result<Vec<(Symbol, Symbol, Number)>, Fault> {
    let fields = |line| {
        str::split(line, |c: char| c.is_whitespace() || c == ',' || c == ';')
            .filter(|field| !field.is_empty())
            .collect::<Vec<_>>()
    };
    let mut lines = (1..)
        .zip(text.lines().map(fields))
        .filter(|(_, fields)| fields.first().is_some_and(|first| !first.starts_with('#')));
    let (_, columns) = lines.next().ok_or_else(|| Fault::new("there is no matrix in this file"))?;
    let (mut scores, mut rows) = (Vec::new(), Vec::new());
    for (number, fields) in lines {
        let fault = |message: String| Fault::new(message).at(number);
        if fields.len() != columns.len() + 1 {
            return Err(fault(format!(
                "expected a symbol and {} scores, but found {} fields",
                columns.len(),
                fields.len()
            )));
        }
        if rows.contains(&fields[0]) || !columns.contains(&fields[0]) {
            return Err(fault(format!("`{}` is repeated, or is not one of the columns", fields[0])));
        }
        rows.push(fields[0]);
        for (column, field) in columns.iter().zip(&fields[1..]) {
            let score = Number::parse(field, exact).map_err(|error| Fault::from(error).at(number))?;
            scores.push((
                Symbol::named(fields[0]),
                Symbol::named(column),
                score.ok_or_else(|| fault(format!("`{field}` is not a number")))?,
            ));
        }
    }
    if rows.len() == columns.len() {
        Ok(scores)
    } else {
        Err(Fault::new(format!("the matrix has {} columns but {} rows", columns.len(), rows.len())))
    }
}

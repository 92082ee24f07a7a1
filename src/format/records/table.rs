//! CSV and TSV with a header, below any titles and with any separator.

use super::header::{Header, Positions, Wanted};
use super::row::{self, Separator, filled_length};
use super::{Content, Found, MOST_TITLES, Record};
use crate::base::Error;
use crate::symbol::is_space;

/// A quoted field may span so many lines.
const LONGEST_FIELD: usize = 100_000;
/// With one column, a quote that is still open after so many lines is taken to be text, and the
/// rows go on.
const LONGEST_LONE_FIELD: usize = 1_000;

/// The parser of a table.
pub struct Table {
    wanted: Wanted,
    state: State,
}

enum State {
    /// No line has named the column yet.
    Titles(Titles),
    /// This line names it, but so may the next, which would make this one a title.
    Named(Candidate),
    Rows(Rows),
}

/// The lines above the header.
#[derive(Default)]
struct Titles {
    /// The number of the first.
    first_line: Option<usize>,
    /// Their texts, and an empty one for each run of blank lines.
    lines: Vec<String>,
}

impl Titles {
    /// Tells whether a line that names the column is more likely a row of the table above it.
    fn have_rows_like(&self, header: &Header) -> bool {
        if !header.could_be_row() {
            return false;
        }
        if header.separator.is_none() {
            return self
                .lines
                .last()
                .is_some_and(|line| !line.is_empty() && !line.starts_with('#'));
        }
        self.lines.iter().any(|line| {
            let fields = row::fields(line, header.separator);
            let filled = fields.iter().filter(|field| !field.trim().is_empty()).count();
            // A title that is padded to the table's width has one field, and a sentence has spaces.
            filled > 1
                && filled_length(&fields) >= header.names.len()
                && !line.starts_with('#')
                && !row::is_spaced(line, header.separator)
        })
    }

    /// Makes the error for a table in which no line is the header.
    fn lack_header(&self, wanted: &Wanted) -> Error {
        let first = self.lines.iter().find(|line| !line.is_empty());
        wanted.no_header(first.map(String::as_str)).at(self.first_line.unwrap_or(1))
    }
}

/// A line that may be the header.
struct Candidate {
    header: Header,
    line: usize,
    is_quoted: bool,
}

impl Table {
    /// Makes a parser that looks for some columns.
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, state: State::Titles(Titles::default()) }
    }

    /// Whether the column of records is one of biological sequences.
    pub fn holds_sequences(&self) -> bool {
        matches!(&self.state, State::Rows(rows) if rows.header.holds_sequences(rows.positions.records))
    }

    /// Takes the next line, and adds any records that it completes.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        if let State::Rows(rows) = &mut self.state {
            return rows.feed(number, line, found);
        }
        let is_blank =
            line.trim_matches(|own: char| own.is_whitespace() || ",;|".contains(own)).is_empty();
        let is_quoted = line.starts_with('"');
        let candidate =
            self.wanted.header(line).map(|header| Candidate { header, line: number, is_quoted });
        let state = std::mem::replace(&mut self.state, State::Titles(Titles::default()));
        self.state = match (state, candidate) {
            (State::Titles(mut titles), _) if is_blank => {
                if titles.lines.last().is_some_and(|last| !last.is_empty()) {
                    titles.lines.push(String::new());
                }
                State::Titles(titles)
            }
            (State::Titles(titles), Some(candidate)) => {
                if titles.have_rows_like(&candidate.header) {
                    return Err(titles.lack_header(&self.wanted));
                }
                State::Named(candidate)
            }
            (State::Titles(mut titles), None) => {
                titles.first_line.get_or_insert(number);
                titles.lines.push(line.into());
                found.titles += 1;
                if found.titles > MOST_TITLES {
                    return Err(titles.lack_header(&self.wanted));
                }
                State::Titles(titles)
            }
            (state @ State::Named(_), _) if line.trim().is_empty() => state,
            (State::Named(earlier), Some(later)) if later.header.rank() > earlier.header.rank() => {
                found.titles += 1;
                State::Named(later)
            }
            (State::Named(candidate), _) => {
                found.header_line = candidate.line;
                let mut rows = Rows::new(candidate, &self.wanted, line)?;
                rows.feed(number, line, found)?;
                State::Rows(rows)
            }
            (rows @ State::Rows(_), _) => rows,
        };
        Ok(())
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        match &mut self.state {
            State::Titles(titles) if titles.first_line.is_some() => {
                Err(titles.lack_header(&self.wanted))
            }
            State::Titles(_) | State::Named(_) => Ok(()),
            State::Rows(rows) => rows.give_up_quote(found),
        }
    }
}

/// The rows below a header.
struct Rows {
    header: Header,
    positions: Positions,
    /// Whether each row starts with a name that the header lacks, as R's `write.table` has it.
    has_row_names: bool,
    /// The lines of a row in which a quote is open.
    open: Option<OpenRow>,
    /// The line of a quote that was taken to be text, while no other quote has followed.
    stray_quote: Option<usize>,
    /// The line at which the next row is due.
    next_line: usize,
}

struct OpenRow {
    text: String,
    first_line: usize,
}

impl Rows {
    fn new(candidate: Candidate, wanted: &Wanted, first_row: &str) -> Result<Self, Error> {
        let Candidate { mut header, line, is_quoted } = candidate;
        let positions = wanted.positions(&header).map_err(|error| error.at(line))?;
        // R quotes both its header and its row names, which tells them from a row that is simply
        // too long.
        let separators =
            header.separator.map_or(Separator::ALL.to_vec(), |separator| vec![separator]);
        let after_row_name = separators.into_iter().find(|&separator| {
            let fields = row::fields(first_row, Some(separator));
            let start = format!("\"{}\"{}", fields[0], separator.character());
            is_quoted
                && first_row.starts_with(&start)
                && filled_length(&fields) == header.names.len() + 1
        });
        header.separator = after_row_name.or(header.separator);
        let has_row_names = after_row_name.is_some();
        Ok(Self {
            header,
            positions,
            has_row_names,
            open: None,
            stray_quote: None,
            next_line: line + 1,
        })
    }

    fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        // R escapes a quote where others double it.
        let doubled = self.has_row_names.then(|| line.replace("\\\"", "\"\""));
        let line = doubled.as_deref().unwrap_or(line);
        let closing = if self.open.is_some() || self.stray_quote.is_some() {
            row::closing_quote(line)
        } else {
            None
        };
        let ends_field = closing.is_some_and(|at| {
            let after = line[at + 1..].trim_start_matches(' ');
            after.trim().is_empty()
                || self.header.separator.is_some_and(|own| after.starts_with(own.character()))
        });
        if let Some(stray) = self.stray_quote.take_if(|_| closing.is_some())
            && ends_field
        {
            let message = format!(
                "this quote closes one that was opened on line {stray}, too far above for one field"
            );
            return Err(Error::format(message)
                .with_hint("quote each of the two records, and double the quote inside it"));
        }
        let Some(open) = &mut self.open else { return self.start_row(number, line, found) };
        let longest =
            if self.header.separator.is_some() { LONGEST_FIELD } else { LONGEST_LONE_FIELD };
        if (closing.is_some() && !ends_field) || number - open.first_line > longest {
            self.give_up_quote(found)?;
            return self.feed(number, line, found);
        }
        open.text.extend(["\n", line]);
        if ends_field {
            let row = row::split(&open.text, self.header.separator);
            if !row.is_open {
                let first_line = open.first_line;
                self.open = None;
                self.add(first_line, number, row.fields, found)
                    .map_err(|error| error.at(first_line))?;
            }
        }
        Ok(())
    }

    fn start_row(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        if line.trim().is_empty() {
            return Ok(());
        }
        let separator = self.header.separator;
        // TSV has no rule for quotes, so there they hide a separator only if the row would
        // otherwise be too long.
        if let Some(separator) = separator.filter(|separator| !separator.is_csv()) {
            let plain: Vec<String> = line
                .split(separator.character())
                .flat_map(|field| row::fields(field, None))
                .collect();
            let fields = if filled_length(&plain) > self.width() {
                row::fields(line, Some(separator))
            } else {
                plain
            };
            return self.add(number, number, fields, found);
        }
        let row = row::split(line, separator);
        if row.is_open {
            self.open = Some(OpenRow { text: line.into(), first_line: number });
            return Ok(());
        }
        self.add(number, number, row.fields, found)
    }

    /// Decides that the open quote, if there is one, will not be closed.
    fn give_up_quote(&mut self, found: &mut Found) -> Result<(), Error> {
        let Some(OpenRow { text, first_line }) = self.open.take() else { return Ok(()) };
        if self.header.separator.is_some() {
            return Err(Error::format("a quote in this row is never closed").at(first_line));
        }
        // None of the later lines has a quote that could open a field.
        for (number, line) in
            (first_line..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
        {
            self.add(number, number, row::fields(line, None), found)?;
        }
        self.stray_quote = Some(first_line);
        Ok(())
    }

    /// The number of fields in a row.
    fn width(&self) -> usize {
        self.header.names.len() + usize::from(self.has_row_names)
    }

    fn add(
        &mut self,
        first_line: usize,
        last_line: usize,
        mut fields: Vec<String>,
        found: &mut Found,
    ) -> Result<(), Error> {
        let filled = filled_length(&fields);
        // With one column, a row that gets here and is empty had quotes to say so.
        if self.header.separator.is_none() {
            found.skip_blanks(first_line - self.next_line, first_line);
            self.next_line = last_line + 1;
        } else if filled == 0 {
            return Ok(());
        }
        if filled > self.width() || fields.len() < self.width() {
            return Err(self.wrong_width(fields.len().min(filled.max(self.width()))));
        }
        let fields = &mut fields[usize::from(self.has_row_names)..];
        let names = &self.header.names;
        // In one column, `text` may well be a record.
        if (names.len() > 1 || self.header.holds_sequences(0))
            && fields.iter().zip(names).all(|(field, name)| field.trim().eq_ignore_ascii_case(name))
        {
            return Err(Error::format("this row repeats the header")
                .with_hint("when joining files, keep only the first one's header"));
        }
        let label =
            self.positions.labels.map(|at| fields[at].trim()).filter(|label| !label.is_empty());
        let content = Content::Text(fields[self.positions.records].trim_matches(is_space).into());
        found
            .records
            .push(Record { label: label.map(String::from), ..Record::plain(first_line, content) });
        Ok(())
    }

    fn wrong_width(&self, count: usize) -> Error {
        let hint = if count > self.width() {
            "a field that holds the separator must be in double quotes, and a column of row names \
             needs a header too"
        } else if self.header.separator.is_some_and(Separator::is_csv) {
            "an empty field still needs its separator"
        } else {
            "an empty field still needs its separator, and only in CSV may a field span lines"
        };
        Error::format(format!("this row has {count} fields, but the header has {}", self.width()))
            .with_hint(hint)
    }
}

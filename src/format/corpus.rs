//! Training examples: trees or strings, alone or in pairs.
//!
//! A flag, or else the first line, picks the layout and tells for each side whether it holds trees.
//! A file that could as well be read in another way is refused, with the flag that settles it.

use super::fields::{is_header_of_pairs, unquoted};
use super::records::{self, Content};
use super::{brackets, tiburon, weight};
use crate::base::{Error, counted};
use crate::symbol::{Symbol, is_space, split_words};
use crate::trees::Tree;
use crate::weight::{Real, Weight};

/// What one side of the examples holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It holds strings, in which brackets, `%` and `#` are symbols.
    Strings,
    /// It holds trees. Among them one word is a leaf, and several words without brackets are a
    /// sentence.
    Trees,
}

/// What is known of a file before it is read.
pub struct Options<'a> {
    /// This is the file's extension.
    pub extension: &'a str,
    /// Each example has an input and an output.
    pub has_pairs: bool,
    /// This is what the inputs are, if a flag or the machine says.
    pub input: Option<Kind>,
    /// This is what the outputs are, if a flag or the machine says.
    pub output: Option<Kind>,
    /// This is how the examples are laid out, if a flag says.
    pub layout: Option<Layout>,
}

/// How the examples of a file are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each example has a line, with a tab between the sides of a pair. A bracketed tree alone may
    /// have several.
    Lines,
    /// As in Tiburon, each side has a line, and so has the count before them if the first example
    /// has one.
    Tiburon,
}

/// One side of an example.
pub enum Item {
    /// This text is still to be cut into symbols.
    Text(String),
    /// These words were told apart by their file.
    Words(Vec<Symbol>),
    /// This is a tree.
    Tree(Tree),
}

/// An example.
pub struct Entry {
    /// It starts on this line.
    pub line: usize,
    /// This is its first or only side.
    pub input: Item,
    /// This is the second side of a pair.
    pub output: Option<Item>,
    /// It was seen this often.
    pub count: Real,
}

/// A line that holds something.
#[derive(Clone, Copy)]
struct Line<'a> {
    /// Lines count from one.
    number: usize,
    /// This is the line as written.
    text: &'a str,
}

/// Reads the examples of a file, of which there must be some.
pub fn read(text: &str, options: &Options) -> Result<Vec<Entry>, Error> {
    if !options.has_pairs
        && options.layout.is_none()
        && let Some(reads) = records::reads(text)
    {
        return Ok(reads?
            .into_iter()
            .map(|record| single(record.line, record.content.into()))
            .collect());
    }
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(text.lines()) {
        if !trimmed(text).is_empty() {
            lines.push(Line { number, text });
        }
    }
    let layout = match options.layout {
        Some(layout) => layout,
        None => layout_of(&lines, options)?,
    };
    let entries = match layout {
        Layout::Tiburon => read_tiburon(&lines, options)?,
        Layout::Lines if options.has_pairs => read_pairs(&lines, options)?,
        Layout::Lines => read_singles(&lines, options)?,
    };
    if entries.is_empty() {
        Err(Error::format("there are no examples in this file"))
    } else {
        Ok(entries)
    }
}

impl From<Content> for Item {
    fn from(content: Content) -> Self {
        match content {
            Content::Lattice(_) => unreachable!("FASTA and FASTQ hold only text"),
            Content::Text(text) => Self::Text(text),
            Content::Tree(tree) => Self::Tree(tree),
        }
    }
}

/// Returns an example of one side that was seen once.
fn single(line: usize, input: Item) -> Entry {
    Entry { line, input, output: None, count: Real::one() }
}

/// Returns a text without the spaces round it.
fn trimmed(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Tells whether a text is one number.
fn is_number(text: &str) -> bool {
    trimmed(text).parse::<f64>().is_ok_and(f64::is_finite)
}

/// Tells whether a text starts as `(S a b)` or `S(a b)` does, and ends with a bracket or leaves one
/// open.
fn looks_like_tree(text: &str) -> bool {
    let text = trimmed(split_count(text).0);
    let starts_with_node = split_words(text).next().is_some_and(|first| first.contains('('));
    starts_with_node && (text.ends_with(')') || (text.starts_with('(') && open_brackets(text) > 0))
}

/// Returns how many more brackets a text opens than it closes.
fn open_brackets(text: &str) -> isize {
    text.matches('(').count() as isize - text.matches(')').count() as isize
}

/// Splits the `# 3` after its last bracket from a text.
fn split_count(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('#') {
        Some((before, after)) if trimmed(before).ends_with(')') && is_number(after) => {
            (before, Some(after))
        }
        _ => (text, None),
    }
}

/// Reads how often an example was seen, which is once if that is not written.
fn count(text: Option<&str>) -> Result<Real, Error> {
    let Some(text) = text else { return Ok(Real::one()) };
    let count = weight::<Real>(trimmed(text))?;
    if count.is_zero() || count.is_negative() {
        Err(Error::format("a count must be more than zero"))
    } else {
        Ok(count)
    }
}

/// Picks the layout by the first line, and refuses a plain file that could as well be something
/// else.
fn layout_of(lines: &[Line], options: &Options) -> Result<Layout, Error> {
    if options.input == Some(Kind::Strings) {
        if !options.has_pairs {
            check_plain(lines, options.extension)?;
        }
        return Ok(Layout::Lines);
    }
    let content = without_comments(lines);
    let Some(first) = content.first() else { return Ok(Layout::Lines) };
    let has_counts = is_number(first.text);
    let first_item = content.get(usize::from(has_counts)).map_or("", |line| line.text);
    let starts_with_tree =
        looks_like_tree(first_item) && !first_item.contains('\t') && options.extension != "tsv";
    if starts_with_tree && (has_counts || options.has_pairs) {
        return Ok(Layout::Tiburon);
    }
    if !options.has_pairs
        && content.len() > 1
        && content.iter().step_by(2).all(|line| is_number(line.text))
    {
        return Err(Error::format(
            "every other line is a number, which could be a sentence or the next line's count",
        )
        .at(first.number)
        .with_hint("pass ⟦format lines⟧ for sentences, or ⟦format tiburon⟧ for counts"));
    }
    Ok(Layout::Lines)
}

/// Fails if a file of strings could as well be a table or sequences with names.
fn check_plain(lines: &[Line], extension: &str) -> Result<(), Error> {
    let hint = "give one string on each line; to take each line as it stands, pass ⟦format lines⟧";
    if extension == "csv" {
        return Err(Error::format(
            "this is a table by its name, but an acceptor's examples have no columns",
        )
        .with_hint(hint));
    }
    for line in lines {
        let cause = if trimmed(line.text).contains('\t') {
            "this line has a tab, as in a table, but an acceptor's examples have no columns"
        } else if line.text.starts_with('>') {
            "this line could be a string or a FASTA header"
        } else {
            continue;
        };
        return Err(Error::format(cause).at(line.number).with_hint(hint));
    }
    Ok(())
}

/// Returns the lines that hold more than one of Tiburon's comments, each without its comment.
fn without_comments<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let mut kept = Vec::new();
    for line in lines {
        // Among bracketed trees and in tables, a `%` inside a line is a word.
        let is_tiburons = !line.text.contains('\t') && !trimmed(line.text).starts_with('(');
        let text = if is_tiburons { tiburon::without_comment(line.text) } else { line.text };
        if !text.is_empty() {
            kept.push(Line { text, ..*line });
        }
    }
    kept
}

/// Tells what a side holds from its first example. `flag_value` is what limits a flag to that side.
fn kind_of<'a>(mut side: impl Iterator<Item = Line<'a>>, flag_value: &str) -> Result<Kind, Error> {
    if side.next().is_some_and(|first| looks_like_tree(first.text)) {
        return Ok(Kind::Trees);
    }
    match side.find(|line| looks_like_tree(line.text)) {
        None => Ok(Kind::Strings),
        Some(line) => Err(Error::format("this looks like a tree, but the first example does not")
            .at(line.number)
            .with_hint(format!("pass ⟦trees{flag_value}⟧ or ⟦strings{flag_value}⟧"))),
    }
}

/// Reads one side of an example on a side that holds trees.
fn tree_item(text: &str) -> Result<Item, Error> {
    let text = trimmed(text);
    let is_sentence =
        !text.contains(['(', ')']) && !text.starts_with('"') && split_words(text).count() != 1;
    let item = if is_sentence {
        Ok(Item::Text(text.into()))
    } else if text.starts_with('(') || !text.contains(['(', ')', '"']) {
        brackets::read_one(text).map(Item::Tree)
    } else {
        tiburon::read_tree(text).map(Item::Tree)
    };
    item.map_err(|error| {
        error.with_hint("this is read as a tree; if the examples are sentences, pass ⟦strings⟧")
    })
}

/// Reads examples of one side, each of which starts on a new line.
fn read_singles(lines: &[Line], options: &Options) -> Result<Vec<Entry>, Error> {
    let kind = match options.input {
        Some(kind) => kind,
        None => kind_of(lines.iter().copied().filter(|line| !brackets::is_header(line.text)), "")?,
    };
    if kind == Kind::Strings {
        return Ok(lines
            .iter()
            .map(|line| single(line.number, Item::Text(trimmed(line.text).into())))
            .collect());
    }
    let mut entries = Vec::new();
    let mut lines = lines.iter();
    while let Some(first) = lines.next() {
        if brackets::is_header(first.text) {
            continue;
        }
        let mut text = trimmed(first.text).to_owned();
        let mut open = if text.starts_with('(') { open_brackets(&text) } else { 0 };
        while open > 0
            && let Some(line) = lines.next()
        {
            text.push(' ');
            text += line.text;
            open += open_brackets(line.text);
        }
        add_trees(&text, first.number, &mut entries).map_err(|error| error.at(first.number))?;
    }
    Ok(entries)
}

/// Adds the examples that start on one line of a file of trees. A count belongs to the last of
/// them.
fn add_trees(text: &str, line: usize, entries: &mut Vec<Entry>) -> Result<(), Error> {
    let (text, times) = split_count(text);
    if text.starts_with('(') && trimmed(text).ends_with(')') {
        for (_, tree) in brackets::read_all(text).map_err(Error::without_line)? {
            entries.push(single(line, Item::Tree(tree)));
        }
    } else {
        entries.push(single(line, tree_item(text)?));
    }
    if let Some(last) = entries.last_mut() {
        last.count = count(times)?;
    }
    Ok(())
}

/// The two sides of a line of a table.
struct Row<'a> {
    /// This is what stands before the tab.
    input: Line<'a>,
    /// This is what stands after it.
    output: Line<'a>,
}

impl<'a> Row<'a> {
    /// Cuts a line at its tab. Spreadsheets may add empty fields after the last.
    fn of(line: Line<'a>) -> Result<Self, Error> {
        let mut fields: Vec<&str> = line.text.split('\t').map(trimmed).collect();
        while fields.len() > 2 && fields.last() == Some(&"") {
            fields.pop();
        }
        let [input, output] = fields[..] else {
            let found = counted(fields.len(), "field");
            let fault = Error::format(format!(
                "expected an input and an output with a tab between, but found {found}"
            ));
            let hint = "if each side has a line of its own, pass ⟦format tiburon⟧";
            return Err(
                if fields.len() == 1 { fault.with_hint(hint) } else { fault }.at(line.number)
            );
        };
        Ok(Self { input: Line { text: input, ..line }, output: Line { text: output, ..line } })
    }

    /// Tells whether this is the header `input⇥output`.
    fn is_header(&self) -> bool {
        is_header_of_pairs(self.input.text, self.output.text)
    }

    /// Tells whether both fields stand in quotes.
    fn is_quoted(&self) -> bool {
        unquoted(self.input.text) != self.input.text
            && unquoted(self.output.text) != self.output.text
    }
}

/// Reads pairs with a tab between their sides.
fn read_pairs(mut lines: &[Line], options: &Options) -> Result<Vec<Entry>, Error> {
    // Only a file that is a table by its name may have titles, and only above a header.
    if options.extension == "tsv"
        && let Some(first_row) = lines.iter().position(|line| trimmed(line.text).contains('\t'))
        && Row::of(lines[first_row]).is_ok_and(|row| row.is_header())
    {
        lines = &lines[first_row..];
    }
    let may_have_trees =
        options.input != Some(Kind::Strings) || options.output != Some(Kind::Strings);
    let mut rows = Vec::new();
    for &line in lines {
        let is_comment = may_have_trees && line.text.starts_with('%') && !line.text.contains('\t');
        if !is_comment {
            rows.push(Row::of(line)?);
        }
    }
    let is_quoted = rows.first().is_some_and(Row::is_quoted);
    if rows.first().is_some_and(Row::is_header) {
        rows.remove(0);
    }
    let input_kind =
        options.input.map_or_else(|| kind_of(rows.iter().map(|row| row.input), "=input"), Ok)?;
    let output_kind =
        options.output.map_or_else(|| kind_of(rows.iter().map(|row| row.output), "=output"), Ok)?;
    let item = |text: &str, kind: Kind| {
        let text = if is_quoted { unquoted(text) } else { text.into() };
        if kind == Kind::Trees { tree_item(&text) } else { Ok(Item::Text(text)) }
    };
    let mut entries = Vec::new();
    for row in rows {
        let line = row.input.number;
        let (output, times) = if output_kind == Kind::Trees {
            split_count(row.output.text)
        } else {
            (row.output.text, None)
        };
        entries.push(Entry {
            line,
            input: item(row.input.text, input_kind).map_err(|error| error.at(line))?,
            output: Some(item(output, output_kind).map_err(|error| error.at(line))?),
            count: count(times).map_err(|error| error.at(line))?,
        });
    }
    Ok(entries)
}

/// Reads examples in Tiburon's layout.
fn read_tiburon(lines: &[Line], options: &Options) -> Result<Vec<Entry>, Error> {
    let lines = without_comments(lines);
    let has_counts = lines.first().is_some_and(|first| is_number(first.text));
    let input_at = usize::from(has_counts);
    let length = input_at + 1 + usize::from(options.has_pairs);
    // A string of Tiburon's has no bracket outside quotes, so one tree shows what its whole side
    // holds. A side of pairs that has only single words holds leaves.
    let kind_at = |at: usize| {
        let side = || lines.iter().skip(at).step_by(length);
        let are_leaves =
            options.has_pairs && side().all(|line| tiburon::read_tree(line.text).is_ok());
        if are_leaves || side().any(|line| looks_like_tree(line.text)) {
            Kind::Trees
        } else {
            Kind::Strings
        }
    };
    let input_kind = options.input.unwrap_or_else(|| kind_at(input_at));
    let output_kind = options.output.unwrap_or_else(|| kind_at(input_at + 1));
    let item = |line: Line, kind: Kind| {
        let item = match kind {
            Kind::Strings => tiburon::read_words(line.text).map(Item::Words),
            Kind::Trees if trimmed(line.text).starts_with('(') => {
                brackets::read_one(line.text).map(Item::Tree)
            }
            Kind::Trees => tiburon::read_tree(line.text).map(Item::Tree),
        };
        item.map_err(|error| error.at(line.number))
    };
    let mut entries = Vec::new();
    for example in lines.chunks(length) {
        let line = example[0].number;
        if example.len() < length {
            return Err(Error::format(format!(
                "the file ends inside this example, which should have {length} lines"
            ))
            .at(line)
            .with_hint(
                "an example is an input and an output with a tab between, or has a line for \
                     each of its parts",
            ));
        }
        entries.push(Entry {
            line,
            count: count(has_counts.then_some(example[0].text)).map_err(|error| error.at(line))?,
            input: item(example[input_at], input_kind)?,
            output: example
                .get(input_at + 1)
                .map(|&output| item(output, output_kind))
                .transpose()?,
        });
    }
    Ok(entries)
}

//! Bracketed trees as records. In a plain file a tree may span lines.

use super::{Content, Found, Record};
use crate::base::Error;
use crate::format::brackets;

/// The parser of a plain file of trees.
#[derive(Default)]
pub struct Trees {
    /// The lines since the last tree ended.
    pending: String,
    /// The number of lines before those.
    lines_before: usize,
    /// The brackets that are open at the end of them.
    depth: usize,
}

impl Trees {
    /// Takes the next line, and adds any records that it completes.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        if self.pending.is_empty() {
            self.lines_before = number - 1;
        }
        let is_comment = self.depth == 0 && line.starts_with('%');
        self.pending.extend([if is_comment { "" } else { line }, "\n"]);
        if is_comment {
            return Ok(());
        }
        let closed = line.matches(')').count();
        self.depth = (self.depth + line.matches('(').count()).saturating_sub(closed);
        if closed > 0 && self.depth == 0 { self.finish(found) } else { Ok(()) }
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        let trees =
            brackets::read_all(&self.pending).map_err(|error| error.after(self.lines_before))?;
        for (line, tree) in trees {
            found.records.push(Record::plain(self.lines_before + line, Content::Tree(tree)));
        }
        self.pending.clear();
        Ok(())
    }
}

/// Reads a record's text as a tree, and refuses a lone word.
pub fn convert(record: &mut Record) -> Result<(), Error> {
    if let Content::Text(text) = &record.content {
        record.content =
            Content::Tree(brackets::read_one(text).map_err(|error| error.at(record.line))?);
    }
    match &record.content {
        Content::Tree(tree) if tree.nodes().len() == 1 => {
            let message =
                format!("`{tree}` is not a bracketed tree, which is what this kernel compares");
            Err(Error::format(message).at(record.line))
        }
        _ => Ok(()),
    }
}

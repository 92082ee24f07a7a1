//! Positions as editors count them, and the bytes of a script that they stand for.
//!
//! A script is parsed with its letters joined to their marks, so a line may be shorter there than it
//! was typed.

use crate::symbol::with_marks_joined;

/// A place between two characters of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The number of lines before it.
    pub line: u32,
    /// The number of UTF-16 code units before it in its line.
    pub column: u32,
}

/// A script as it was typed and as it was parsed. Both have the same lines.
pub struct Lines<'a> {
    /// What the editor shows.
    pub typed: &'a str,
    /// What the spans refer to.
    pub parsed: &'a str,
}

/// Returns the byte at which a line starts, or the end of a text that has fewer.
fn start_of(text: &str, line: usize) -> usize {
    let Some(before) = line.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes()).nth(before).map_or(text.len(), |at| at + 1)
}

impl Lines<'_> {
    /// Returns a line as it was typed.
    fn typed_line(&self, line: usize) -> &str {
        self.typed[start_of(self.typed, line)..].lines().next().unwrap_or_default()
    }

    /// Returns the byte of the parsed text for a position. One past the end of its line is that end.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.typed_line(position.line as usize);
        let mut before = String::new();
        let mut column = 0;
        for character in line.chars() {
            column += character.len_utf16();
            if column > position.column as usize {
                break;
            }
            before.push(character);
        }
        let mut offset =
            start_of(self.parsed, position.line as usize) + with_marks_joined(&before).len();
        while !self.parsed.is_char_boundary(offset) {
            offset -= 1;
        }
        offset
    }

    /// Returns the position of a byte of the parsed text.
    pub fn position(&self, offset: usize) -> Position {
        let line = memchr::memchr_iter(b'\n', &self.parsed.as_bytes()[..offset]).count();
        let parsed = &self.parsed[start_of(self.parsed, line)..offset];
        let typed = self.typed_line(line);
        let mut before = parsed;
        if !typed.starts_with(parsed) {
            let ends: Vec<usize> =
                typed.char_indices().map(|(at, own)| at + own.len_utf8()).collect();
            let fits = |&end: &usize| with_marks_joined(&typed[..end]).len() <= parsed.len();
            before = &typed[..ends[..ends.partition_point(fits)].last().map_or(0, |&end| end)];
        }
        Position { line: line as u32, column: before.encode_utf16().count() as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_the_code_units_that_were_typed() {
        let typed = "a\n𝒜 e\u{301} x\n";
        let lines = Lines { typed, parsed: &with_marks_joined(typed) };
        let offset = lines.parsed.find('x').unwrap();
        let position = Position { line: 1, column: 6 };
        assert_eq!((lines.position(offset), lines.offset(position)), (position, offset));
        assert_eq!(lines.offset(Position { line: 0, column: 9 }), 1);
        assert_eq!(lines.offset(Position { line: 9, column: 0 }), lines.parsed.len());
    }
}

//! The characters of a lexc file: white space, comments and escapes.

use crate::base::Error;

/// A position in a text.
#[derive(Clone)]
pub struct Scanner<'a> {
    /// This is still to be read.
    pub rest: &'a str,
    /// That starts on the line with this number.
    pub line: usize,
    /// This tells whether nothing but white space has been read on that line.
    pub is_at_line_start: bool,
}

/// Tells whether a character separates words. Only those of ASCII do.
pub fn is_blank(character: char) -> bool {
    character.is_ascii_whitespace()
}

impl<'a> Scanner<'a> {
    /// Starts on the first line.
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, is_at_line_start: true }
    }

    /// Makes an error on the current line.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::format(message).at(self.line)
    }

    /// Takes so many bytes.
    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        self.is_at_line_start = false;
        taken
    }

    /// Moves past a text if it comes next, and tells whether it did.
    pub fn skip(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    /// Moves past white space and comments, and returns the next character.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            let next = self.rest.chars().next()?;
            match next {
                '\n' => {
                    self.take(1);
                    self.is_at_line_start = true;
                }
                '!' => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                _ if is_blank(next) => self.rest = &self.rest[1..],
                _ => return Some(next),
            }
        }
    }

    /// Tells whether the current line has nothing more but a comment.
    pub fn is_at_line_end(&self) -> bool {
        let mut ahead = self.clone();
        ahead.peek().is_none() || ahead.line > self.line
    }

    /// Takes a word as it is written, up to white space or a reserved character without a `%`.
    pub fn word(&mut self, is_reserved: impl Fn(char) -> bool) -> Result<&'a str, Error> {
        let mut characters = self.rest.char_indices();
        while let Some((at, character)) = characters.next() {
            if character == '%' {
                if matches!(characters.next(), None | Some((_, '\n'))) {
                    return Err(self
                        .error("this `%` has no character to escape")
                        .with_hint("write %% for a percent sign"));
                }
            } else if is_blank(character) || is_reserved(character) {
                return Ok(self.take(at));
            }
        }
        Ok(self.take(self.rest.len()))
    }

    /// Takes what stands between the next character and a closing one on the same line.
    pub fn enclosed(&mut self, closing: char) -> Result<&'a str, Error> {
        let opening = self.take(1);
        match self.rest.find([closing, '\n']) {
            Some(length) if self.rest[length..].starts_with(closing) => {
                let inside = self.take(length);
                self.take(1);
                Ok(inside)
            }
            _ => Err(self.unclosed(opening)),
        }
    }

    /// Makes the error for a quote or a brace that its line does not close.
    pub fn unclosed(&self, opening: &str) -> Error {
        self.error(format!("this `{opening}` is not closed on its line"))
            .with_hint(format!("write %{opening} for the character itself"))
    }
}

/// A character of a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Written {
    /// This is the character.
    pub character: char,
    /// This tells whether a `%` stood before it.
    pub is_escaped: bool,
}

impl Written {
    /// Tells whether it is some character, without an escape.
    pub fn is_bare(self, character: char) -> bool {
        self == Self { character, is_escaped: false }
    }
}

/// Lists the characters of a word.
pub fn characters(word: &str) -> impl Iterator<Item = Written> {
    let mut rest = word.chars();
    std::iter::from_fn(move || {
        let first = rest.next()?;
        let is_escaped = first == '%';
        Some(Written { character: if is_escaped { rest.next()? } else { first }, is_escaped })
    })
}

/// Returns a word without its escapes.
pub fn unescaped(word: &str) -> String {
    characters(word).map(|written| written.character).collect()
}

//! Places in scripts, and errors that have one.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::base::{Error, ErrorKind, Failure, id, nearest};

id! {
    /// A script that has been read.
    FileId
}

/// A range of bytes in a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The script.
    pub file: FileId,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// Returns the span from the start of this one to the end of a later one.
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    /// Returns its part of its script's text.
    pub fn of(self, source: &str) -> &str {
        &source[self.start..self.end]
    }
}

/// An [`Error`] with the places in scripts that it concerns.
/// [`Interpreter::report`](crate::Interpreter::report) lays it out with their lines.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

/// The fields of a [`Diagnostic`], which are boxed to keep results small.
#[derive(Clone, Debug)]
pub struct Details {
    /// What went wrong.
    pub(crate) error: Error,
    /// The expression that failed.
    pub(crate) span: Option<Span>,
    /// The name of that expression's script, and its line there.
    pub(crate) place: Option<(String, usize)>,
    /// Other places that matter, such as the calls that led there.
    pub(crate) labels: Vec<(Span, String)>,
    /// A remark on how the error arose.
    pub(crate) note: Option<String>,
    /// Whether more lines could mend it.
    pub(crate) is_unfinished: bool,
}

impl Diagnostic {
    /// Makes an error of a script itself.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Script, message).into()
    }

    /// Returns what sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.error.kind()
    }

    /// Returns the error, without its places in scripts.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// Tells whether it has a place in a script.
    pub fn is_in_script(&self) -> bool {
        self.span.is_some()
    }

    /// Returns the name of its script and its line there, if it has a place.
    pub fn place(&self) -> Option<(&str, usize)> {
        self.place.as_ref().map(|(script, line)| (script.as_str(), *line))
    }

    /// Returns the byte of its script at which its place starts.
    pub fn offset(&self) -> Option<usize> {
        self.span.map(|span| span.start)
    }

    /// Replaces the hint.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.error = self.error.clone().with_hint(hint);
        self
    }

    /// Adds a remark on how the error arose, unless it has one.
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.note.get_or_insert_with(|| note.into());
        self
    }

    /// Hints at the candidate nearest to a misspelt name, if one is near.
    pub fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(near) => self.with_hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Lays it out with its note and its hint, but without lines of scripts.
    pub fn report(&self) -> String {
        match &self.place {
            Some((script, line)) => self.report_at(&format!("{script}:{line}: ")),
            None => self.report_at(""),
        }
    }

    /// Does as [`Self::report`] does, with a place before the message.
    pub(crate) fn report_at(&self, place: &str) -> String {
        let mut text = format!("Error: {place}{self}\n");
        if let Some(note) = &self.note {
            text += &format!("Note: {note}\n");
        }
        if let Some(hint) = self.error.hint() {
            text += &format!("Help: {hint}\n");
        }
        text
    }

    /// Sets its place, unless it has one.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    /// Says whether more lines could mend it.
    pub(crate) fn unfinished(mut self, is_unfinished: bool) -> Self {
        self.is_unfinished = is_unfinished;
        self
    }

    /// Adds another place that matters.
    pub(crate) fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }
}

#[doc(hidden)]
impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

#[doc(hidden)]
impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for Diagnostic {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self(Box::new(Details {
            error,
            span: None,
            place: None,
            labels: Vec::new(),
            note: None,
            is_unfinished: false,
        }))
    }
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Self {
        Error::from(failure).into()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let Details { error, place, .. } = *diagnostic.0;
        match place {
            // An error about a file that the script reads keeps its place in that file.
            Some((script, line)) if error.path().is_none() => {
                error.at(line).in_file(script.as_ref())
            }
            _ => error,
        }
    }
}

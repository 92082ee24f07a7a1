//! Places in scripts, and errors that have one.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::base::{Error, id, nearest};
use crate::format::{Fault, FileError};

id! {
    /// A script that has been read.
    FileId
}

/// A range of bytes in a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }
}

/// An error in a script or a file. `Interpreter::report` lays it out with its place.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub message: String,
    pub span: Option<Span>,
    pub hint: Option<String>,
    /// Other places that matter, such as the calls that led here.
    pub labels: Vec<(Span, String)>,
    pub note: Option<String>,
    /// Whether the reader of standard output has gone, as `head` does, which is no fault.
    pub is_closed_pipe: bool,
    /// Whether more lines could mend it.
    pub is_unfinished: bool,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    pub(crate) fn from_output(error: &std::io::Error) -> Self {
        let mut diagnostic = Self::new(format!("cannot write the output: {error}"));
        diagnostic.is_closed_pipe = error.kind() == std::io::ErrorKind::BrokenPipe;
        diagnostic
    }

    /// The first place given stays.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn unfinished(mut self, is_unfinished: bool) -> Self {
        self.is_unfinished = is_unfinished;
        self
    }

    pub(crate) fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Hints at the candidate nearest to a name, if one is near.
    pub(crate) fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(near) => self.with_hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        Self(Box::new(Details { message: fault.message, hint: fault.hint, ..Details::default() }))
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Fault::from(error).into()
    }
}

impl From<FileError> for Diagnostic {
    fn from(error: FileError) -> Self {
        Fault { message: error.to_string(), ..error.fault }.into()
    }
}

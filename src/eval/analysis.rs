//! What an editor asks about a script. The answers come from the check that `wfst check` does.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::check::{Findings, Referent};
use super::globals::Global;
use super::positions::{Lines, Position};
use super::{Entry, Interpreter, Settings, Value};
use crate::compile::GlobalId;
use crate::format::file;
use crate::syntax::{Diagnostic, FileId, Signature, Span, cursor};

/// An error, where an editor should mark it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// The part of the script. An error in an imported file is marked at the `import`.
    pub range: Range<Position>,
    /// What is wrong, and on further lines any note and hint.
    pub message: String,
}

/// A part of some file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The file, unless it is the script itself.
    pub path: Option<PathBuf>,
    /// The part.
    pub range: Range<Position>,
}

/// A name, a keyword or an operator in a script.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Word {
    /// How it is written.
    pub text: String,
    /// Its signature and its help, if it names a global definition.
    pub entry: Option<Entry>,
    /// Where a script defines it.
    pub definition: Option<Place>,
}

/// What could complete the name before a cursor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completions {
    /// Where that name starts.
    pub start: Position,
    /// What has been typed of it.
    pub typed: String,
    /// Whether a backslash stands before it.
    pub is_after_backslash: bool,
    /// The names that start so in any case, in order. Those of global definitions have entries.
    pub names: Vec<(String, Option<Entry>)>,
}

/// A script that has been checked, with all that it imports. Nothing in it has run.
///
/// ```
/// use wfst::editing::{Analysis, Position};
///
/// let analysis = Analysis::new("let K = spectrum(2)\nprint L", "a.wfst".as_ref(), []);
/// assert!(analysis.problems()[0].message.starts_with("unknown name `L`"));
/// let word = analysis.word_at(Position { line: 0, column: 10 }).unwrap();
/// assert!(word.entry.unwrap().signature.starts_with("spectrum("));
/// ```
pub struct Analysis {
    /// This holds the definitions and the texts.
    interpreter: Interpreter,
    /// What the check found.
    findings: Findings,
    /// The script's number among the interpreter's texts.
    file: FileId,
    /// The script as it was typed, with plain line ends.
    typed: String,
}

impl Analysis {
    /// Checks a text as if a file held it. Each of `unsaved` stands for a file that it may import.
    pub fn new<'a>(
        text: &str,
        path: &Path,
        unsaved: impl IntoIterator<Item = (&'a Path, &'a str)>,
    ) -> Self {
        let mut findings = Findings::default();
        for (path, text) in unsaved {
            findings.unsaved.extend(path.canonicalize().ok().map(|path| (path, text.into())));
        }
        let mut interpreter = Interpreter::new(Settings::default(), std::io::sink());
        let file = FileId::at(interpreter.sources.len());
        let _keeps_definitions = interpreter.checkpoint();
        let findings = interpreter.inspect(findings, |own| own.run_unsaved(text, path));
        let typed = file::normalize(text.into()).unwrap_or_default();
        Self { interpreter, findings, file, typed }
    }

    /// Lists the errors.
    pub fn problems(&self) -> Vec<Problem> {
        self.findings.errors.iter().map(|error| self.problem(error)).collect()
    }

    fn problem(&self, error: &Diagnostic) -> Problem {
        let (span, report) = match error.span {
            Some(span) if span.file != self.file => {
                (self.findings.imports.get(&span.file).copied(), error.report())
            }
            span => (span, error.report_at("")),
        };
        Problem {
            range: span.map(|span| self.range(span)).unwrap_or_default(),
            message: report.trim_start_matches("Error: ").trim_end().into(),
        }
    }

    /// Returns the word that a cursor is on, or just after.
    pub fn word_at(&self, position: Position) -> Option<Word> {
        let lines = self.lines(self.file);
        let range = cursor::word_at(lines.parsed, lines.offset(position))?;
        let text = &lines.parsed[range.clone()];
        let (entry, definition) = match self.referent(range) {
            Some(Referent::Global(id)) => (
                Some(self.interpreter.entry_of(text, id)),
                self.findings.definitions.get(&id).copied(),
            ),
            Some(Referent::Local(span)) => (None, Some(span)),
            None => (None, None),
        };
        Some(Word { text: text.into(), entry, definition: definition.map(|span| self.place(span)) })
    }

    /// Returns the function in whose brackets a cursor is, its help, and the position of the
    /// parameter that is being given.
    pub fn call_at(&self, position: Position) -> Option<(&Signature, Entry, Option<usize>)> {
        let lines = self.lines(self.file);
        let call = cursor::open_call(&lines.parsed[..lines.offset(position)])?;
        let name = cursor::name_start(&lines.parsed[..call.name_end])..call.name_end;
        let Referent::Global(id) = self.referent(name.clone())? else { return None };
        let Global::Value(Value::Function(function)) = &self.interpreter.globals[id] else {
            return None;
        };
        let signature = function.interface();
        let parameter = call.parameter.map_or(Some(call.position), |name| signature.position(name));
        Some((signature, self.interpreter.entry_of(&lines.parsed[name], id), parameter))
    }

    /// Returns up to `most` ways to complete the name before a cursor, unless that is in a string or
    /// a comment.
    pub fn completions(&self, position: Position, most: usize) -> Option<Completions> {
        let lines = self.lines(self.file);
        let before = &lines.parsed[..lines.offset(position)];
        if cursor::ends_in_prose(before) {
            return None;
        }
        let (earlier, typed) = before.split_at(cursor::name_start(before));
        let mut known = FxHashMap::default();
        // The locals of a half-typed statement are not resolved, but they are among its names.
        known.extend(cursor::names_in_last_statement(earlier).into_iter().map(|name| (name, None)));
        known.extend(self.globals_before(earlier.len()).map(|(name, id)| (name, Some(id))));

        let lower = typed.to_lowercase();
        let mut fitting: Vec<_> = known.into_iter().collect();
        fitting.retain(|(name, _)| name.to_lowercase().starts_with(&lower));
        fitting.sort_unstable();
        let mut names = Vec::new();
        for (name, id) in fitting.into_iter().take(most) {
            names.push((name.into(), id.map(|id| self.interpreter.entry_of(name, id))));
        }
        Some(Completions {
            start: lines.position(earlier.len()),
            typed: typed.into(),
            is_after_backslash: earlier.ends_with('\\'),
            names,
        })
    }

    /// Lists the names that have come into force before some byte, oldest first.
    fn globals_before(&self, offset: usize) -> impl Iterator<Item = (&str, GlobalId)> {
        let library = self.interpreter.library.names().iter().map(|(name, &id)| (&**name, id));
        let introductions = self.findings.introductions.iter();
        let own =
            introductions.filter(move |own| own.span.file == self.file && own.span.end < offset);
        library.chain(own.map(|own| (&*own.name, own.id)))
    }

    /// Returns what the name at some bytes stands for. Where the check has not said, as in a
    /// statement with an error of syntax, that is the last global of that name.
    fn referent(&self, range: Range<usize>) -> Option<Referent> {
        let span = Span { file: self.file, start: range.start, end: range.end };
        let resolved = |span: Span| self.findings.names.iter().find(|(own, _)| *own == span);
        if let Some(&(_, referent)) = resolved(span) {
            // A function's own name is local in its body.
            let Referent::Local(definition) = referent else { return Some(referent) };
            return Some(resolved(definition).map_or(referent, |&(_, global)| global));
        }
        if self
            .findings
            .names
            .iter()
            .any(|(_, own)| matches!(own, Referent::Local(at) if *at == span))
        {
            return Some(Referent::Local(span));
        }
        let name = self.interpreter.text_at(span);
        let (_, id) = self.globals_before(range.start).filter(|(own, _)| *own == name).last()?;
        Some(Referent::Global(id))
    }

    /// Returns the lines of the script, or of a file that it imports.
    fn lines(&self, file: FileId) -> Lines<'_> {
        // A script that is not text has no source.
        let parsed = self.interpreter.sources.get(file.index()).map_or("", |source| &source.text);
        Lines { typed: if file == self.file { &self.typed } else { parsed }, parsed }
    }

    fn range(&self, span: Span) -> Range<Position> {
        let lines = self.lines(span.file);
        lines.position(span.start)..lines.position(span.end)
    }

    fn place(&self, span: Span) -> Place {
        let path = self.findings.paths.get(&span.file).filter(|_| span.file != self.file);
        Place { path: path.cloned(), range: self.range(span) }
    }
}

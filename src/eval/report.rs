//! Lays an error out with its place in the script.

use std::ops::Range;

use ariadne::{Color, Config, FnCache, IndexType, Label, Report, ReportKind};

use super::Interpreter;
use super::interpreter::Source;
use crate::syntax::{Diagnostic, FileId, Span};

/// A line longer than this is not quoted.
const LONGEST_LINE: usize = 2_000;

/// A script as ariadne knows it. It prints as its name, which several pieces of code may share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Named(FileId, String);

impl std::fmt::Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

impl Interpreter {
    /// Lays out one of its errors as the command line shows it, with or without colour.
    pub fn report(&self, error: &Diagnostic, color: bool) -> String {
        let is_known = |span: &Span| {
            self.sources
                .get(span.file.index())
                .is_some_and(|source| source.text.get(span.start..span.end).is_some())
        };
        let Some(span) = error.span.filter(is_known) else { return error.report() };
        let source = self.source(span);
        let text = &source.text;
        let line_start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[span.start..].find('\n').map_or(text.len(), |at| span.start + at);
        if line_end - line_start > LONGEST_LINE {
            let line = self.line_of(span);
            let column = text[line_start..span.start].chars().count() + 1;
            return error.report_at(&format!("{}:{line}:{column}: ", source.name));
        }

        let mut report = Report::build(ReportKind::Error, self.first_line(span))
            .with_config(Config::new().with_index_type(IndexType::Byte).with_color(color))
            .with_message(error)
            .with_label(
                Label::new(self.first_line(span)).with_message("here").with_color(Color::Red),
            );
        let mut texts = vec![self.quotable(span)];
        for (other, message) in error.labels.iter().filter(|(other, _)| is_known(other)) {
            report.add_label(
                Label::new(self.first_line(*other)).with_message(message).with_color(Color::Blue),
            );
            texts.push(self.quotable(*other));
        }
        report.with_notes(&error.note);
        report.with_helps(error.error().hint());
        let cache = FnCache::new(|_: &Named| Err(())).with_sources(texts.into_iter().collect());
        let mut bytes = Vec::new();
        match report.finish().write(cache, &mut bytes) {
            Ok(()) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(_) => error.report(),
        }
    }

    /// Gives an error the name of its script and its line, which mean something without this
    /// interpreter.
    pub(super) fn located(&self, mut error: Diagnostic) -> Diagnostic {
        if let Some(span) = error.span {
            error.place = Some((self.source(span).name.clone(), self.line_of(span)));
        }
        error
    }

    /// Returns the line at which a span starts, from one.
    fn line_of(&self, span: Span) -> usize {
        let source = self.source(span);
        source.lines_before + source.text[..span.start].matches('\n').count() + 1
    }

    /// Returns the code at a place.
    pub(super) fn text_at(&self, span: Span) -> &str {
        span.of(&self.source(span).text)
    }

    fn source(&self, span: Span) -> &Source {
        &self.sources[span.file.index()]
    }

    /// Returns the part of a span that is marked, which is only its first line.
    fn first_line(&self, span: Span) -> (Named, Range<usize>) {
        let source = self.source(span);
        let length = source.text[span.start..span.end].find('\n').unwrap_or(span.end - span.start);
        (Named(span.file, source.name.clone()), span.start..span.start + length)
    }

    /// Returns the script of a span in the form that ariadne quotes from.
    fn quotable(&self, span: Span) -> (Named, ariadne::Source<&str>) {
        let source = self.source(span);
        let text =
            ariadne::Source::from(&*source.text).with_display_line_offset(source.lines_before);
        (Named(span.file, source.name.clone()), text)
    }
}

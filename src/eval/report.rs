//! Lays an error out with its place in the script.

use ariadne::{Color, Config, FnCache, IndexType, Label, Report, ReportKind};

use super::Interpreter;
use super::interpreter::Source;
use crate::syntax::{Diagnostic, FileId, Span};

/// A line longer than this is not quoted.
const LONGEST_LINE: usize = 2_000;

/// Several pieces of code may have one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Named(FileId, String);

impl std::fmt::Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

impl Interpreter {
    /// The error as the command line shows it, with or without colour.
    pub fn report(&self, error: &Diagnostic, color: bool) -> String {
        let source = |span: Span| &self.sources[span.file.index()];
        let plain = |place: String| {
            let extras = error
                .note
                .iter()
                .map(|note| format!("Note: {note}\n"))
                .chain(error.hint.iter().map(|hint| format!("Help: {hint}\n")));
            format!("Error: {place}{}\n{}", error.message, extras.collect::<String>())
        };
        let Some(span) = error.span else { return plain(String::new()) };
        let text = &source(span).text;
        let line_start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[span.start..].find('\n').map_or(text.len(), |at| span.start + at);
        if line_end - line_start > LONGEST_LINE {
            let (line, column) = (
                source(span).lines_before + text[..line_start].matches('\n').count() + 1,
                text[line_start..span.start].chars().count() + 1,
            );
            return plain(format!("{}:{line}:{column}: ", source(span).name));
        }
        // Only the first line of a long expression is marked.
        let located = |span: Span| {
            let length = source(span).text[span.start..span.end].find('\n').unwrap_or(span.end - span.start);
            (Named(span.file, source(span).name.clone()), span.start..span.start + length)
        };
        let mut report = Report::build(ReportKind::Error, located(span))
            .with_config(Config::new().with_index_type(IndexType::Byte).with_color(color))
            .with_message(&error.message)
            .with_label(Label::new(located(span)).with_message("here").with_color(Color::Red))
            .with_labels(
                error
                    .labels
                    .iter()
                    .map(|(span, text)| Label::new(located(*span)).with_message(text).with_color(Color::Blue)),
            );
        report.with_notes(&error.note);
        report.with_helps(&error.hint);
        let files = std::iter::once(span).chain(error.labels.iter().map(|&(span, _)| span));
        let texts = files.map(|span| {
            let Source { name, text, lines_before, .. } = source(span);
            (Named(span.file, name.clone()), ariadne::Source::from(&**text).with_display_line_offset(*lines_before))
        });
        let (cache, mut bytes) = (FnCache::new(|_: &Named| Err(())).with_sources(texts.collect()), Vec::new());
        let written = report.finish().write(cache, &mut bytes);
        written.map_or_else(|_| plain(String::new()), |()| String::from_utf8_lossy(&bytes).into_owned())
    }
}

//! An analysis in the protocol's terms.

use std::ops::Range;

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionOptions, Diagnostic,
    DiagnosticSeverity, Documentation, Hover, HoverContents, Location, MarkupContent, MarkupKind,
    OneOf, ParameterInformation, ParameterLabel, ServerCapabilities, SignatureHelp,
    SignatureHelpOptions, SignatureInformation, TextDocumentPositionParams, TextDocumentSyncKind,
    TextDocumentSyncOptions, TextEdit,
};
use wfst::Entry;
use wfst::editing::{Analysis, Position};

use super::uri::uri_of;
use crate::cli::vocabulary;

/// A list of completions has at most so many names. The editor asks again as more is typed.
const MOST_NAMES: usize = 400;

/// Says what the server can do.
pub fn capabilities() -> ServerCapabilities {
    let changes = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(lsp_types::SaveOptions::default().into()),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(changes.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec!["\\".into()]),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(vec!["(".into(), ",".into()]),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// Returns the position that a question is about.
fn cursor(at: &TextDocumentPositionParams) -> Position {
    Position { line: at.position.line, column: at.position.character }
}

fn range(range: Range<Position>) -> lsp_types::Range {
    let position = |own: Position| lsp_types::Position::new(own.line, own.column);
    lsp_types::Range::new(position(range.start), position(range.end))
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// Returns some code as a block of Markdown.
fn fenced(code: &str) -> String {
    format!("```wfst\n{code}\n```\n")
}

/// Returns the help and the example of a definition, as Markdown.
fn help(entry: &Entry) -> String {
    if entry.example.is_empty() {
        return entry.help.clone();
    }
    format!("{}\n{}", entry.help, fenced(&entry.example))
}

/// Lists the errors.
pub fn diagnostics(analysis: &Analysis) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for problem in analysis.problems() {
        diagnostics.push(Diagnostic {
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("wfst".into()),
            ..Diagnostic::new_simple(range(problem.range), problem.message)
        });
    }
    diagnostics
}

/// Explains a name, a keyword or an operator.
pub fn hover(analysis: &Analysis, at: &TextDocumentPositionParams) -> Option<Hover> {
    let word = analysis.word_at(cursor(at))?;
    let text = match (&word.entry, &word.definition) {
        (Some(entry), _) => fenced(&entry.signature) + &help(entry),
        (None, Some(place)) => {
            format!("{}A local name, from line {}.", fenced(&word.text), place.range.start.line + 1)
        }
        (None, None) => vocabulary::help(&word.text)?.trim().into(),
    };
    Some(Hover { contents: HoverContents::Markup(markdown(text)), range: None })
}

/// Finds where a name is defined.
pub fn definition(analysis: &Analysis, at: &TextDocumentPositionParams) -> Option<Location> {
    let place = analysis.word_at(cursor(at))?.definition?;
    let uri = match &place.path {
        Some(path) => uri_of(path)?,
        None => at.text_document.uri.clone(),
    };
    Some(Location::new(uri, range(place.range)))
}

/// Shows the parameters of the call that is being typed.
pub fn signature(analysis: &Analysis, at: &TextDocumentPositionParams) -> Option<SignatureHelp> {
    let (signature, entry, active) = analysis.call_at(cursor(at))?;
    let length = |text: &str| text.encode_utf16().count() as u32;
    // A parameter is given by its place in the label, since its name may also be part of another.
    let mut start = length(&signature.name) + length("(");
    let mut parameters = Vec::new();
    for parameter in &signature.parameters {
        let end = start + length(&parameter.to_string());
        let label = ParameterLabel::LabelOffsets([start, end]);
        parameters.push(ParameterInformation { label, documentation: None });
        start = end + length(", ");
    }
    let active_parameter = active.map(|position| position as u32);
    let only = SignatureInformation {
        label: signature.to_string(),
        documentation: Some(Documentation::MarkupContent(markdown(help(&entry)))),
        parameters: Some(parameters),
        active_parameter,
    };
    Some(SignatureHelp { signatures: vec![only], active_signature: Some(0), active_parameter })
}

/// Offers names and keywords, and after a backslash symbols too.
pub fn completions(analysis: &Analysis, at: &TextDocumentPositionParams) -> Option<CompletionList> {
    let found = analysis.completions(cursor(at), MOST_NAMES)?;
    let item =
        |label: &str, kind: CompletionItemKind, start: Position, text: &str| CompletionItem {
            label: label.into(),
            kind: Some(kind),
            text_edit: Some(TextEdit::new(range(start..cursor(at)), text.into()).into()),
            ..Default::default()
        };
    let mut items = Vec::new();
    if found.is_after_backslash {
        let backslash = Position { column: found.start.column - 1, ..found.start };
        for (name, symbol) in vocabulary::symbols(&found.typed) {
            let own = item(&format!("\\{name}"), CompletionItemKind::OPERATOR, backslash, symbol);
            items.push(CompletionItem { detail: Some(symbol.into()), ..own });
        }
    }
    // With no such symbol, a backslash is the difference `A\B`.
    if !items.is_empty() {
        return Some(CompletionList { is_incomplete: true, items });
    }
    for (name, entry) in &found.names {
        let is_function = entry.as_ref().is_some_and(|entry| entry.signature.ends_with(')'));
        let kind =
            if is_function { CompletionItemKind::FUNCTION } else { CompletionItemKind::VARIABLE };
        items.push(CompletionItem {
            detail: entry.as_ref().map(|entry| entry.signature.clone()),
            documentation: entry
                .as_ref()
                .map(|own| Documentation::MarkupContent(markdown(help(own)))),
            ..item(name, kind, found.start, name)
        });
    }
    for word in vocabulary::words() {
        if word.starts_with(&found.typed) && !found.names.iter().any(|(name, _)| name == word) {
            items.push(item(word, CompletionItemKind::KEYWORD, found.start, word));
        }
    }
    Some(CompletionList { is_incomplete: true, items })
}

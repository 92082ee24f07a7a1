//! `wfst lsp`: the messages of the Language Server Protocol, and the documents that are open.
//!
//! An editor sends the whole text on each change. A document is analysed when something is first
//! asked about it, and errors are sent whenever no message is waiting. So fast typing is not held up.

mod answers;
mod uri;

use std::collections::BTreeMap;
use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notices, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{PublishDiagnosticsParams, TextDocumentPositionParams, Uri};
use serde_json::{Value, from_value, to_value};
use wfst::Diagnostic;
use wfst::editing::Analysis;

use crate::cli::terminal::notify;
use crate::cli::{Result, Status, failure};

/// A text that the editor has open.
struct Document {
    /// Its address.
    uri: Uri,
    /// Its file. A text that has none imports from the current folder.
    path: PathBuf,
    /// What it holds now.
    text: String,
    /// The editor's number for that text.
    version: i32,
    /// Its analysis, unless some document has changed since.
    analysis: Option<Analysis>,
}

/// The state of the conversation with an editor.
struct Server {
    /// The messages in both directions.
    connection: Connection,
    /// The open documents, by their addresses.
    documents: BTreeMap<String, Document>,
    /// The documents whose errors are still to be sent. The last goes first.
    unreported: Vec<String>,
}

/// Makes the error for a conversation that cannot go on.
fn broken(cause: impl std::fmt::Display) -> Diagnostic {
    failure(format!("cannot talk to the editor: {cause}"))
}

/// Serves one editor, until it says to stop.
pub fn run() -> Result<Status> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(to_value(answers::capabilities()).map_err(broken)?).map_err(broken)?;
    let mut server = Server { connection, documents: BTreeMap::new(), unreported: Vec::new() };
    let status = server.serve()?;
    drop(server);
    threads.join().map_err(broken)?;
    Ok(status)
}

impl Server {
    /// Takes messages until the last. The protocol counts an end without `shutdown` as a failure.
    fn serve(&mut self) -> Result<Status> {
        while let Ok(message) = self.connection.receiver.recv() {
            match message {
                Message::Request(request) => {
                    if self.connection.handle_shutdown(&request).map_err(broken)? {
                        return Ok(Status::Success);
                    }
                    let response = self.respond(request);
                    self.send(response)?;
                }
                Message::Notification(notice) => {
                    if let Err(cause) = self.take_note(notice) {
                        notify(format!("a message of the editor is malformed: {cause}"));
                    }
                }
                Message::Response(_) => {}
            }
            while self.connection.receiver.is_empty()
                && let Some(address) = self.unreported.pop()
            {
                self.report(&address)?;
            }
        }
        Ok(Status::Failure)
    }

    fn send(&self, message: impl Into<Message>) -> Result<()> {
        self.connection.sender.send(message.into()).map_err(broken)
    }

    /// Follows a change of the documents.
    fn take_note(&mut self, notice: Notification) -> serde_json::Result<()> {
        let Notification { method, params } = notice;
        let uri = match &*method {
            notices::DidOpenTextDocument::METHOD => {
                let opened =
                    from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                self.store(opened.uri, opened.text, opened.version)
            }
            notices::DidChangeTextDocument::METHOD => {
                let mut changed: lsp_types::DidChangeTextDocumentParams = from_value(params)?;
                let Some(change) = changed.content_changes.pop() else { return Ok(()) };
                self.store(changed.text_document.uri, change.text, changed.text_document.version)
            }
            notices::DidCloseTextDocument::METHOD => {
                let uri =
                    from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.remove(uri.as_str());
                uri
            }
            // A file that is saved for the first time can now be imported.
            notices::DidSaveTextDocument::METHOD => {
                from_value::<lsp_types::DidSaveTextDocumentParams>(params)?.text_document.uri
            }
            _ => return Ok(()),
        };
        // Any document may import the one that has changed.
        for (address, document) in &mut self.documents {
            document.analysis = None;
            if !self.unreported.contains(address) {
                self.unreported.push(address.clone());
            }
        }
        self.unreported.retain(|address| address != uri.as_str());
        self.unreported.push(uri.as_str().into());
        Ok(())
    }

    /// Keeps the text of a document, and returns its address.
    fn store(&mut self, uri: Uri, text: String, version: i32) -> Uri {
        let path = uri::path_of(&uri).unwrap_or_else(|| "untitled".into());
        let document = Document { uri: uri.clone(), path, text, version, analysis: None };
        self.documents.insert(uri.as_str().into(), document);
        uri
    }

    /// Returns the analysis of a document, if that is open.
    fn analysis(&mut self, address: &str) -> Option<&Analysis> {
        let document = self.documents.get(address)?;
        if document.analysis.is_none() {
            let others = self.documents.values().filter(|other| other.uri != document.uri);
            let unsaved = others.map(|other| (&*other.path, &*other.text));
            let analysis = Analysis::new(&document.text, &document.path, unsaved);
            self.documents.get_mut(address)?.analysis = Some(analysis);
        }
        self.documents[address].analysis.as_ref()
    }

    /// Sends the errors of a document. One that has been closed has none.
    fn report(&mut self, address: &str) -> Result<()> {
        let errors = PublishDiagnosticsParams {
            uri: address.parse().map_err(broken)?,
            diagnostics: self.analysis(address).map(answers::diagnostics).unwrap_or_default(),
            version: self.documents.get(address).map(|document| document.version),
        };
        self.send(Notification::new(notices::PublishDiagnostics::METHOD.into(), errors))
    }

    /// Answers a question. Each that is known is about a position in a document.
    fn respond(&mut self, request: Request) -> Response {
        type Answer = fn(&Analysis, &TextDocumentPositionParams) -> serde_json::Result<Value>;
        let Request { id, method, params } = request;
        let answer: Answer = match &*method {
            requests::HoverRequest::METHOD => |own, at| to_value(answers::hover(own, at)),
            requests::Completion::METHOD => |own, at| to_value(answers::completions(own, at)),
            requests::SignatureHelpRequest::METHOD => {
                |own, at| to_value(answers::signature(own, at))
            }
            requests::GotoDefinition::METHOD => |own, at| to_value(answers::definition(own, at)),
            _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
        };
        let result = from_value(params).and_then(|at: TextDocumentPositionParams| {
            let analysis = self.analysis(at.text_document.uri.as_str());
            analysis.map_or(Ok(Value::Null), |analysis| answer(analysis, &at))
        });
        match result {
            Ok(result) => Response::new_ok(id, result),
            Err(cause) => Response::new_err(id, ErrorCode::InvalidParams as i32, cause.to_string()),
        }
    }
}

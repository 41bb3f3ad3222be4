//! What the server offers, and which code answers each request.

use std::rc::Rc;
use std::time::Duration;

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{Location, Position, PrepareRenameResponse, Uri};
use serde::Serialize;
use serde_json::{Value as Json, from_value, json};

use super::analysis::Analysis;
use super::document::Document;
use super::symbols::{self, Occurrence};
use super::worker::Worker;
use super::{completion, formatting, hover, outline, publishing, rename, signature};

/// How long the M behind a hover or a completion may take.
const LIMIT: Duration = Duration::from_secs(1);

pub fn capabilities() -> Json {
    json!({
        "positionEncoding": "utf-16",
        // Each change is the whole text.
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["[", "\"", "."] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentFormattingProvider": true,
        "documentSymbolProvider": true,
        "inlayHintProvider": true,
        "semanticTokensProvider": { "legend": { "tokenTypes": outline::TOKEN_TYPES, "tokenModifiers": [] }, "full": true },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

/// What a request is about.
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub document: Rc<Document>,
    pub offset: usize,
}

type Answer = Result<Json, (ErrorCode, String)>;

fn found(answer: impl Serialize) -> Answer {
    Ok(json!(answer))
}

impl Worker {
    pub fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        match self.dispatch(&method, &params) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, why)) => Response::new_err(id, code as i32, why),
        }
    }

    fn dispatch(&mut self, method: &str, params: &Json) -> Answer {
        let unknown = || Err((ErrorCode::MethodNotFound, format!("pqfold does not answer {method}")));
        let Some(uri) = params["textDocument"]["uri"].as_str() else { return unknown() };
        let uri: Uri = uri.parse().map_err(|_| (ErrorCode::InvalidParams, format!("{uri} is no URI")))?;
        let path = self.client.path(&uri);
        // Its edits go to closed files too, so they must be as they are now.
        if method == requests::Rename::METHOD {
            self.forget_disk();
        }
        self.load();
        let Some(checking) = self.checking(&path) else { return Ok(Json::Null) };
        let Some(document) = checking.analysis.document(&path) else { return Ok(Json::Null) };
        let position: Position = from_value(params["position"].clone()).unwrap_or_default();
        let cursor = &Cursor { analysis: &checking.analysis, offset: document.lines.offset(position), document };
        let location = |found: &Occurrence| {
            Some(Location::new(self.client.uri(&found.document.path)?, found.document.lines.range(&found.range)))
        };
        let refused = |why| (ErrorCode::RequestFailed, why);
        match method {
            requests::HoverRequest::METHOD => {
                found(self.inbox.evaluate(LIMIT, false, || hover::at(cursor, self.client.can.shows_markdown)))
            }
            requests::Completion::METHOD => found(self.inbox.evaluate(LIMIT, false, || completion::at(cursor))),
            requests::SignatureHelpRequest::METHOD => found(signature::at(cursor)),
            requests::GotoDefinition::METHOD => {
                found(Vec::from_iter(symbols::definitions(cursor).iter().filter_map(location)))
            }
            requests::References::METHOD => {
                let declarations = if params["context"]["includeDeclaration"] == true {
                    symbols::definitions(cursor)
                } else {
                    Vec::new()
                };
                found(Vec::from_iter(declarations.iter().chain(&symbols::references(cursor)).filter_map(location)))
            }
            requests::PrepareRenameRequest::METHOD => {
                let (range, placeholder) = rename::prepare(cursor).map_err(refused)?;
                found(PrepareRenameResponse::RangeWithPlaceholder {
                    range: cursor.document.lines.range(&range),
                    placeholder,
                })
            }
            requests::Rename::METHOD => {
                let edits = rename::edits(cursor, params["newName"].as_str().unwrap_or_default());
                found(edits.and_then(|edits| edits.for_editor(cursor.analysis, &self.client)).map_err(refused)?)
            }
            requests::Formatting::METHOD => found(formatting::edits(cursor)),
            requests::DocumentSymbolRequest::METHOD => found(outline::symbols(&cursor.document)),
            requests::SemanticTokensFullRequest::METHOD => found(outline::colours(&cursor.document)),
            requests::InlayHintRequest::METHOD => {
                let range: Option<lsp_types::Range> = from_value(params["range"].clone()).ok();
                let is_asked = |line| range.is_none_or(|range| (range.start.line..=range.end.line).contains(&line));
                let marks = publishing::marks(checking, &cursor.document).into_iter();
                found(Vec::from_iter(marks.filter(|mark| is_asked(mark.position.line))))
            }
            _ => unknown(),
        }
    }
}

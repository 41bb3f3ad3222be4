//! The process that the editor talks to. It keeps what a new worker needs to go on where the last one stopped.

use std::io::{self, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;

use indexmap::{IndexMap, IndexSet};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument, Exit,
    Notification as _, PublishDiagnostics, ShowMessage,
};
use lsp_types::request::{RegisterCapability, Request as _, Shutdown};
use serde_json::{Value as Json, json};

use super::client::Abilities;
use super::{CHECKING, START, requests};

/// `None` is the end of its output.
enum Event {
    Editor(Option<Message>),
    Worker(Option<Message>),
}

struct Supervisor {
    editor: Connection,
    events: Sender<Event>,
    command: Command,
    worker: Option<Child>,
    initialize: Json,
    /// The parameters of a `didOpen` for each open text, as it is now. The one that was changed last is last.
    open: IndexMap<String, Json>,
    unanswered: IndexMap<RequestId, Request>,
    /// The files that have diagnostics.
    shown: IndexSet<String>,
    /// The query that the worker is checking, and whether a text has changed since it began.
    checking: Option<(String, bool)>,
    given_up: IndexSet<String>,
}

/// Serves one editor on the standard streams, and tells whether that asked for the end before it left.
pub fn serve(command: Command) -> io::Result<bool> {
    let (editor, threads) = Connection::stdio();
    let (id, initialize) = editor.initialize_start().map_err(io::Error::other)?;
    let server = json!({ "name": "pqfold", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": requests::capabilities(), "serverInfo": server });
    editor.initialize_finish(id, result).map_err(io::Error::other)?;

    let (events, received) = mpsc::channel();
    let (from_editor, forward) = (editor.receiver.clone(), events.clone());
    thread::Builder::new().spawn(move || {
        from_editor.into_iter().map(Some).chain([None]).all(|message| forward.send(Event::Editor(message)).is_ok())
    })?;
    let (open, unanswered, shown, checking, given_up, worker) = Default::default();
    let mut supervisor =
        Supervisor { editor, events, command, worker, initialize, open, unanswered, shown, checking, given_up };
    supervisor.watch_files();
    let mut is_shut_down = false;
    for event in received {
        match event {
            Event::Editor(None) => break,
            Event::Editor(Some(Message::Notification(last))) if last.method == Exit::METHOD => break,
            Event::Editor(Some(Message::Request(request))) if is_shut_down => {
                supervisor.refuse(request.id, ErrorCode::InvalidRequest, "the server is shut down");
            }
            _ if is_shut_down => {}
            Event::Editor(Some(Message::Request(request))) if request.method == Shutdown::METHOD => {
                is_shut_down = true;
                for id in std::mem::take(&mut supervisor.unanswered).into_keys() {
                    supervisor.refuse(id, ErrorCode::RequestCanceled, "the server is shut down");
                }
                supervisor.tell(Response::new_ok(request.id, ()));
            }
            Event::Editor(Some(message)) => supervisor.pass_on(message),
            Event::Worker(Some(message)) => supervisor.pass_back(message),
            Event::Worker(None) => supervisor.replace_worker(),
        }
    }
    // The worker ends with its input.
    drop(supervisor);
    threads.join().map(|()| is_shut_down)
}

impl Supervisor {
    /// If the editor has gone, its end of the channel says so too.
    fn tell(&self, message: impl Into<Message>) {
        let _ = self.editor.sender.send(message.into());
    }

    fn refuse(&self, id: RequestId, code: ErrorCode, why: &str) {
        self.tell(Response::new_err(id, code as i32, why.to_owned()));
    }

    fn complain(&self, message: &str) {
        self.tell(Notification::new(ShowMessage::METHOD.into(), json!({ "type": 1, "message": message })));
    }

    /// Queries read data files too, so any file may matter.
    fn watch_files(&self) {
        if Abilities::of(&self.initialize).watches_files {
            let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
            let watch = json!({ "id": "files", "method": DidChangeWatchedFiles::METHOD, "registerOptions": options });
            self.tell(Request::new(0.into(), RegisterCapability::METHOD.into(), json!({ "registrations": [watch] })));
        }
    }

    fn pass_on(&mut self, message: Message) {
        match &message {
            Message::Request(request) => drop(self.unanswered.insert(request.id.clone(), request.clone())),
            Message::Notification(notification) if notification.method != Cancel::METHOD => self.note(notification),
            _ => return,
        }
        match self.worker {
            Some(_) => self.send(message),
            None => self.start_worker(),
        }
    }

    fn note(&mut self, Notification { method, params }: &Notification) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let opened = match method.as_str() {
            DidOpenTextDocument::METHOD => Some(params.clone()),
            DidCloseTextDocument::METHOD => None,
            DidChangeTextDocument::METHOD => {
                let Some(change) = params["contentChanges"].as_array().and_then(|changes| changes.last()) else {
                    return;
                };
                self.checking.iter_mut().for_each(|(_, is_outdated)| *is_outdated = true);
                let version = &params["textDocument"]["version"];
                Some(
                    json!({ "textDocument": { "uri": uri, "languageId": "", "version": version, "text": change["text"] } }),
                )
            }
            _ => return,
        };
        self.open.shift_remove(uri);
        self.open.extend(opened.map(|opened| (uri.to_owned(), opened)));
    }

    /// If the worker has gone, the end of its output says so too.
    fn send(&mut self, message: Message) {
        if let Some(input) = self.worker.as_mut().and_then(|worker| worker.stdin.as_mut()) {
            let _ = message.write(input);
        }
    }

    fn pass_back(&mut self, message: Message) {
        match &message {
            Message::Notification(Notification { method, params }) if method == CHECKING => {
                self.checking = params["query"].as_str().map(|query| (query.to_owned(), false));
                self.checking.iter().for_each(|(query, _)| _ = self.given_up.shift_remove(query));
                return;
            }
            Message::Notification(Notification { method, params }) if method == PublishDiagnostics::METHOD => {
                let uri = params["uri"].as_str().unwrap_or_default().to_owned();
                _ = if params["diagnostics"][0].is_null() {
                    self.shown.swap_remove(&uri)
                } else {
                    self.shown.insert(uri)
                };
            }
            Message::Response(response) => drop(self.unanswered.shift_remove(&response.id)),
            _ => {}
        }
        self.tell(message);
    }

    fn start_worker(&mut self) {
        if let Err(error) = self.spawn() {
            let why = format!("pqfold cannot start its worker process: {error}");
            self.complain(&why);
            std::mem::take(&mut self.unanswered)
                .into_keys()
                .for_each(|id| self.refuse(id, ErrorCode::InternalError, &why));
            return;
        }
        let start = json!({ "initialize": self.initialize, "givenUp": Vec::from_iter(&self.given_up) });
        let mut messages: Vec<Message> = vec![Notification::new(START.into(), start).into()];
        messages
            .extend(self.open.values().map(|open| Notification::new(DidOpenTextDocument::METHOD.into(), open).into()));
        messages.extend(self.unanswered.values().cloned().map(Message::from));
        messages.into_iter().for_each(|message| self.send(message));
    }

    fn spawn(&mut self) -> io::Result<()> {
        let mut worker = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(worker.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let events = self.events.clone();
        thread::Builder::new().spawn(move || {
            let messages = std::iter::from_fn(|| Message::read(&mut output).ok().flatten());
            messages.map(Some).chain([None]).all(|message| events.send(Event::Worker(message)).is_ok())
        })?;
        self.worker = Some(worker);
        Ok(())
    }

    /// Whatever ended the worker is not given to the next one, so this cannot go on for ever.
    fn replace_worker(&mut self) {
        let has_retired =
            self.worker.take().is_some_and(|mut worker| worker.wait().is_ok_and(|status| status.success()));
        for uri in std::mem::take(&mut self.shown) {
            self.tell(Notification::new(PublishDiagnostics::METHOD.into(), json!({ "uri": uri, "diagnostics": [] })));
        }
        match self.checking.take() {
            _ if has_retired => {}
            Some((query, is_outdated)) => self.given_up.extend((!is_outdated).then_some(query)),
            None => match self.unanswered.shift_remove_index(0) {
                Some((id, _)) => self.refuse(id, ErrorCode::RequestCanceled, "it needs too much time or memory"),
                // The next message starts another.
                None => {
                    return self.complain("pqfold has stopped while it read the project. Try `pqfold check` on it.");
                }
            },
        }
        self.start_worker();
    }
}

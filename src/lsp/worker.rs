//! The process that does the work. It answers each message at once, and checks queries while there is none.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use indexmap::IndexMap;
use lsp_server::{Message, Notification, Request};
use lsp_types::notification::{self as events, Notification as _};
use lsp_types::request::{InlayHintRefreshRequest, Request as _};
use lsp_types::{PublishDiagnosticsParams, TextDocumentItem, Uri};
use serde_json::{Value as Json, from_value, json};

use super::analysis::{Analysis, Root, RootKind};
use super::buffers::Buffers;
use super::checking::Checking;
use super::client::Client;
use super::inbox::Inbox;
use super::publishing::{self, Shown};
use super::{CHECKING, START};
use crate::runtime::OpenProject;
use crate::workspace::{Options, is_skipped};

/// If the editor does not tell of changes on the disk, that is read again after the first message this much later.
const DISK_TRUSTED: Duration = Duration::from_secs(3);
/// M that refers to itself is never freed, and holds its project. A worker with this many makes way for a new one.
const MOST_LEAKED: usize = 25;

pub struct Worker {
    options: Options,
    pub inbox: Inbox,
    pub client: Client,
    buffers: Buffers,
    roots: IndexMap<Root, Checking>,
    given_up: Vec<String>,
    /// Whether a text has changed since the projects were loaded.
    is_stale: bool,
    is_disk_changed: bool,
    disk_read: Instant,
    /// What the editor shows, under which name, and for which version of the text.
    published: HashMap<PathBuf, PublishDiagnosticsParams>,
    is_unpublished: bool,
    marks: Json,
    /// Freeing them takes time, so it waits until the user has seen the diagnostics.
    outdated: Vec<Analysis>,
    replaced: Vec<Weak<OpenProject>>,
}

/// If the supervisor has gone, the end of the standard input says so too.
pub fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

fn announce(query: Option<String>) {
    send(Notification::new(CHECKING.into(), json!({ "query": query })));
}

pub fn work(options: Options) -> io::Result<()> {
    let (client, buffers, roots, given_up, published, marks, outdated, replaced) = Default::default();
    let (is_stale, is_disk_changed, is_unpublished) = Default::default();
    let (inbox, disk_read) = (Inbox::open()?, Instant::now());
    let mut worker = Worker {
        options,
        inbox,
        client,
        buffers,
        roots,
        given_up,
        is_stale,
        is_disk_changed,
        disk_read,
        published,
        is_unpublished,
        marks,
        outdated,
        replaced,
    };
    let mut may_read_disk = false;
    loop {
        let message = match worker.inbox.take() {
            Some(message) => message,
            None if worker.advance() => continue,
            None if std::mem::take(&mut may_read_disk) && worker.doubts_disk() => {
                worker.forget_disk();
                continue;
            }
            None => {
                worker.replaced.retain(|project| project.strong_count() > 0);
                let Some(message) = (worker.replaced.len() < MOST_LEAKED).then(|| worker.inbox.wait()).flatten() else {
                    return Ok(());
                };
                message
            }
        };
        may_read_disk = true;
        match message {
            Message::Request(request) => send(worker.answer(request)),
            // The protocol has no answer to a notification, however wrong.
            Message::Notification(notification) => _ = worker.take_note(notification),
            Message::Response(_) => {}
        }
    }
}

impl Worker {
    fn take_note(&mut self, Notification { method, mut params }: Notification) -> Option<()> {
        let uri = |item: &Json| item["uri"].as_str()?.parse::<Uri>().ok();
        match method.as_str() {
            START => {
                self.client = Client::new(&params["initialize"]);
                self.given_up = from_value(params["givenUp"].take()).ok()?;
            }
            events::DidOpenTextDocument::METHOD => {
                let TextDocumentItem { uri, version, text, .. } = from_value(params["textDocument"].take()).ok()?;
                self.set_text(uri, version, &text);
                if !self.client.can.watches_files {
                    self.forget_disk();
                }
            }
            events::DidChangeTextDocument::METHOD => {
                let (item, text) = (&params["textDocument"], &params["contentChanges"].as_array()?.last()?["text"]);
                self.set_text(uri(item)?, item["version"].as_i64()?.try_into().ok()?, text.as_str()?);
            }
            events::DidCloseTextDocument::METHOD => {
                let path = self.client.path(&uri(&params["textDocument"])?);
                self.client.open.shift_remove(&path);
                self.buffers.close(&path);
                self.forget_disk();
            }
            events::DidSaveTextDocument::METHOD => self.disk_has_changed(),
            events::DidChangeWatchedFiles::METHOD => {
                let paths = Vec::from_iter(
                    params["changes"].as_array()?.iter().filter_map(uri).map(|uri| self.client.path(&uri)),
                );
                if paths.iter().any(|path| self.may_matter(path)) {
                    self.disk_has_changed();
                }
            }
            events::DidChangeWorkspaceFolders::METHOD => {
                let uris = |key: &str| params["event"][key].as_array().into_iter().flatten().filter_map(uri);
                uris("removed").for_each(|uri| self.client.remove_folder(uri.as_str()));
                uris("added").for_each(|uri| self.client.add_folder(uri.as_str()));
                self.is_stale = true;
            }
            _ => {}
        }
        Some(())
    }

    fn set_text(&mut self, uri: Uri, version: i32, text: &str) {
        let path = self.client.path(&uri);
        self.buffers.set(&path, text);
        self.client.open.shift_remove(&path);
        self.client.open.insert(path, (uri, version));
        self.is_stale = true;
    }

    /// Git and `pqfold refresh` write much in hidden folders.
    fn may_matter(&self, path: &Path) -> bool {
        let root = self.roots.keys().find(|root| path.starts_with(&root.folder));
        root.is_none_or(|root| !path.ancestors().skip(1).take_while(|folder| *folder != root.folder).any(is_skipped))
    }

    fn doubts_disk(&self) -> bool {
        !self.client.can.watches_files && self.disk_read.elapsed() > DISK_TRUSTED
    }

    pub fn forget_disk(&mut self) {
        self.buffers.forget_disk();
        (self.is_stale, self.disk_read) = (true, Instant::now());
    }

    fn disk_has_changed(&mut self) {
        self.forget_disk();
        self.is_disk_changed = true;
    }

    /// The project of an open file, as it was last loaded.
    pub fn checking(&self, path: &Path) -> Option<&Checking> {
        self.roots.values().find(|checking| checking.analysis.open.iter().any(|open| open == path))
    }

    pub fn load(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let has_settings = |root: &&Root| {
            root.kind == RootKind::Project
                && self.buffers.files().project_of(&root.folder).as_ref() == Some(&root.folder)
        };
        let mut wanted: IndexMap<Root, Vec<PathBuf>> =
            self.roots.keys().filter(has_settings).map(|root| (root.clone(), Vec::new())).collect();
        for path in self.client.open.keys() {
            let root = Root::of(path, &self.buffers, &self.client, &self.options);
            // The root that was changed last is last.
            let open = wanted.shift_remove(&root).into_iter().flatten().chain([path.clone()]).collect();
            wanted.insert(root, open);
        }
        let (mut known, is_disk_changed) = (std::mem::take(&mut self.roots), std::mem::take(&mut self.is_disk_changed));
        for (root, open) in wanted {
            let checking = match known.swap_remove(&root) {
                Some(checking) if checking.analysis.is_current(&self.buffers, &open) => Ok(checking),
                Some(mut checking) => {
                    Analysis::load(&root, &self.buffers, open, &self.options, Some(&checking.analysis)).map(
                        |analysis| {
                            self.outdated.push(checking.update(analysis, is_disk_changed));
                            checking
                        },
                    )
                }
                None => Analysis::load(&root, &self.buffers, open, &self.options, None)
                    .map(|analysis| Checking::new(analysis, &self.given_up)),
            };
            match checking {
                Ok(checking) => drop(self.roots.insert(root, checking)),
                Err(problem) => {
                    let message = format!("pqfold cannot read {}: {problem}", root.folder.display());
                    send(Notification::new(
                        events::LogMessage::METHOD.into(),
                        json!({ "type": 1, "message": message }),
                    ));
                }
            }
        }
        self.is_unpublished = true;
    }

    /// Does a little of what is to be done, if there is anything.
    fn advance(&mut self) -> bool {
        self.load();
        let quick = self.roots.values().rposition(Checking::has_quick_work);
        let next = quick.or_else(|| self.roots.values().rposition(Checking::has_work).filter(|_| !self.is_unpublished));
        if let Some(at) = next {
            self.roots[at].run(&self.inbox, &|query| announce(Some(query)));
            announce(None);
        }
        let has_changed = std::mem::take(&mut self.is_unpublished) || next.is_some();
        if has_changed {
            self.publish();
            self.replaced.extend(self.outdated.drain(..).map(|analysis| Rc::downgrade(&analysis.project)));
        }
        has_changed
    }

    fn publish(&mut self) {
        let mut shown: Shown =
            self.client.open.keys().chain(self.published.keys()).map(|path| (path.clone(), Vec::new())).collect();
        self.roots.values().for_each(|checking| publishing::diagnostics(checking, &self.client, &mut shown));
        let notify = |params: &PublishDiagnosticsParams| {
            send(Notification::new(events::PublishDiagnostics::METHOD.into(), params))
        };
        let mut shown = Vec::from_iter(shown);
        shown.sort_by_key(|(path, _)| std::cmp::Reverse(self.client.open.get_index_of(path)));
        for (path, diagnostics) in shown {
            let (last, version) = (self.published.remove(&path), self.client.version(&path));
            let is_known = last.as_ref().is_some_and(|last| last.version == version && last.diagnostics == diagnostics);
            // A file keeps its name when it is closed.
            let uri = last
                .as_ref()
                .filter(|_| version.is_none())
                .map(|last| last.uri.clone())
                .or_else(|| self.client.uri(&path));
            let Some(params) = uri.map(|uri| PublishDiagnosticsParams { uri, diagnostics, version }) else { continue };
            if let Some(last) = last.filter(|last| last.uri != params.uri) {
                notify(&PublishDiagnosticsParams::new(last.uri, Vec::new(), None));
            }
            if !is_known {
                notify(&params);
            }
            if version.is_some() || !params.diagnostics.is_empty() {
                self.published.insert(path, params);
            }
        }
        self.refresh_marks();
    }

    /// The editor asks for marks after an edit, which is before they are known.
    fn refresh_marks(&mut self) {
        let of_root = |checking: &Checking| {
            let documents = checking.analysis.open.iter().filter_map(|path| checking.analysis.document(path));
            Vec::from_iter(documents.flat_map(|document| publishing::marks(checking, &document)))
        };
        let marks = json!(Vec::from_iter(self.roots.values().flat_map(of_root)));
        if self.client.can.refreshes_hints && std::mem::replace(&mut self.marks, marks) != self.marks {
            send(Request::new(uuid::Uuid::new_v4().to_string().into(), InlayHintRefreshRequest::METHOD.into(), ()));
        }
    }
}
